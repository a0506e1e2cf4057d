"""One project, with its settings, files, facts and cache. It takes edits, and checks again what they reach."""

import os
import re
from collections.abc import Collection, Hashable, Iterable, Iterator
from functools import cached_property, partial

from evallint.core.findings import EvallintError, Finding, revive_finding
from evallint.documents.workspace import Overlay, Workspace, may_find
from evallint.engine.plugins import Registry
from evallint.engine.run.cache import FileResult, Job, ResultCache
from evallint.engine.settings.options import Home, Options
from evallint.engine.settings.policy import Policy
lazy from evallint.engine.git import Repository
lazy from evallint.engine.run.checker import Checker
lazy from evallint.engine.run.discovery import Discovery
lazy from evallint.engine.run.survey import Survey
lazy from evallint.engine.run.workers import CheckFiles, check_all
lazy from evallint.language.context import Context
lazy from evallint.language.facts import FactIndex


class Session:
    def __init__(self, home: Home, options: Options, registry: Registry) -> None:
        self.home, self.options, self.root = home, options, home.root
        self.policy = Policy(home.settings, options, registry, home.root)
        self._overlay = dict(options.overlay)
        self.workspace = Workspace(home.root, self._overlay, home.settings.values)
        self.before, base_commit = options.before, ""
        """The files that differ from the base revision, as they were there."""
        if options.changed_since is not None:
            if self.repository is None:
                raise EvallintError("--changed-since needs a git repository")
            base_commit = self.repository.fork_point(options.changed_since)
            self.before = self.repository.at(base_commit)
        self.results: dict[str, FileResult] = {}
        self.cache = ResultCache(
            self.workspace, f"{self.policy.fingerprint} {base_commit}", is_on=options.cache
        )
        self.blamed_first: set[str] = set()
        """Files whose facts come last, so that a clash with a peer that is not reported is found in them."""
        self._index: FactIndex | None = None
        self._outdated: set[str] = set()
        """The files whose facts in the index are from before an edit."""
        self._survey: Survey | None = None
        self._named: set[str] = set()
        self._unread: set[str] = set()
        self._readers: dict[str, set[str]] | None = None
        """The results that rest on each file. Only a session that takes edits needs it."""
        self._late_figures: dict[str, dict[str, bool]] = {}

    @cached_property
    def checker(self) -> Checker:
        """Made on demand: a run that the cache answers needs no parser and no rule."""
        return make_checker(self.policy, self.workspace, self.before)

    @cached_property
    def repository(self) -> Repository | None:
        return Repository(self.home.git_top) if self.home.git_top else None

    @cached_property
    def discovery(self) -> Discovery:
        suffixes = tuple(suffix for adapter in self.policy.registry.adapters for suffix in adapter.suffixes)
        return Discovery(self.root, self.repository, self.policy.excluded, suffixes)

    @cached_property
    def hook_range(self) -> tuple[str, ...]:
        """What the hook compares, as arguments of `git diff`: pre-commit's range, or else the index."""
        start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
        if self.repository and start and end:
            return self.repository.fork_point(start, end), end
        return ("--cached",)

    @cached_property
    def hook_base(self) -> str | None:
        """The commit where the hook's range starts."""
        if len(self.hook_range) == 2:
            return self.hook_range[0]
        return self.repository.commit("HEAD") if self.repository else None

    @cached_property
    def former(self) -> Workspace | None:
        """The project before the change: at the base revision, or for the hook where its range starts."""
        if self.before is not None:
            return self.workspace.as_of(self.before)
        if not (self.options.changed and self.repository and self.hook_base):
            return None
        return self.workspace.as_of(self.repository.at(self.hook_base))

    def edit(self, contents: Overlay) -> set[str]:
        """Take these contents in place of what is on disk. Gives the files that must be checked again."""
        reached, digest = self.readers_of(contents), self.workspace.digest
        searches = {each: digest(each) for each in self._readers or () if may_find(each, contents)}
        self._overlay.update(contents)
        self._forget_reads(contents)
        reached |= self.readers_of(each for each, then in searches.items() if digest(each) != then)
        if self._survey:
            self.rely_on(None)
        return self._drop(reached | (contents.keys() & self.results.keys()))

    def reread(self, paths: Collection[str] = ()) -> None:
        """Take these files from the disk again, and with them whatever was saved, made or deleted there."""
        for path in paths:
            self._overlay.pop(path, None)
        self._forget_reads()
        before = self.discovery.walk(self.root)
        del self.repository, self.discovery
        peers, digest = self.discovery.walk(self.root), self.workspace.digest
        outsiders = self.results.keys() - set(peers) - self._overlay.keys()
        if outsiders or peers != before:
            self._index = None
        # Files that include one template share one list.
        lists = {id(result.depends_on): result.depends_on for result in self.results.values()}
        holds = {key: all(digest(file) == then for file, then in pairs) for key, pairs in lists.items()}
        stale = (p for p, r in self.results.items() if digest(p) != r.digest or not holds[id(r.depends_on)])
        self._drop(outsiders.union(stale))

    def rely_on(self, survey: Survey | None) -> None:
        """Take the facts of the files that are not in `results` from a survey, in place of checking them."""
        self._survey, self._index = survey, None
        self.cache.spare_bulk(survey is not None)

    def readers_of(self, paths: Iterable[str]) -> set[str]:
        """The checked files whose results rest on any of these."""
        if self._readers is None:
            self._readers = {}
            for path in self.results:
                self._note_reads(path)
        return {reader for path in paths for reader in self._readers.get(path, ())}

    def walk(self, folder: str) -> list[str]:
        """Its configs and other YAML files, which this checks."""
        found = self.discovery.walk(folder)
        self.check(found)
        return [path for path in found if not self.results[path].is_foreign]

    def check(self, paths: Iterable[str], *, is_whole: bool = True, is_named: bool = False) -> None:
        """Add to `results`."""
        jobs, results = [], self.results
        for path in paths:
            if is_named:
                self._named.add(path)
            known = results.get(path)
            if known and (known.is_whole or not is_whole) and not (is_named and known.is_foreign):
                continue
            job = Job(path, is_whole, path in self._named)
            if result := self.cache.get(job):
                self._keep(path, result)
            else:
                jobs.append(job)
        if not jobs:
            return
        options = self.options._replace(progress=None, overlay=self._overlay)
        make = partial(_worker_check, self.home, options, self.policy.registry, self.before)
        fresh = check_all(jobs, self.checker.check, make, options.jobs)
        for done, (job, result) in enumerate(zip(jobs, fresh, strict=True), 1):
            self._keep(job.path, result)
            self.cache.put(job.path, result)
            if self.options.progress:
                self.options.progress(done, len(jobs))

    def context_for(self, path: str) -> Context:
        return self.checker.context_for(path, self.index, self.former)

    def settle(self, path: str) -> Iterator[tuple[list[Finding], set[Hashable]]]:
        """The findings of each of a file's checks that waited, and the files and facts that it used."""
        if self.results[path].waiting:
            index = self.index()
            context = self.checker.context_for(path, lambda: index, self.former)
            self._late_figures[path] = context.figures
            for findings, used in self.checker.settle(context, self.results[path]):
                yield [cause for each in findings for cause in self._causes(each, used)], used

    def figures_in(self, path: str) -> list[bool]:
        """Whether each stated figure was recomputed, once the file's findings have been asked for."""
        result = self.results[path]
        late = self._late_figures.get(path, {}) if result.waiting else {}
        return [result.figures.get(key) or late.get(key, False) for key in {*result.figures, *late}]

    def findings_in(self, path: str) -> Iterator[Finding]:
        """All that checking a file finds, before anything is merged or hidden."""
        yield from map(revive_finding, self.results[path].findings)
        for findings, _ in self.settle(path):
            yield from findings

    def index(self) -> FactIndex:
        """The facts of every file in the project, whether or not it was asked for."""
        if self._index is None:
            if self._survey is None:
                peers = self.discovery.walk(self.root)
                outsiders = self.results.keys() - set(peers)
                # A file that was named through a link must not meet itself as a peer.
                if aliases := {os.path.realpath(path) for path in outsiders} - outsiders:
                    peers = [path for path in peers if path not in aliases]
                self.check(peers, is_whole=False)
            facts = {path: result.facts for path, result in self.results.items()}
            self._index = FactIndex(
                facts, self.checker.load_document, self._survey.facts if self._survey else None
            )
            self._outdated.clear()
        if outdated := sorted(self._outdated):
            self.check(outdated, is_whole=False)
            self._index.update({path: self.results[path].facts for path in outdated})
            self._outdated.clear()
        self._index.put_last(self.blamed_first)
        return self._index

    def _causes(self, finding: Finding, used: set[Hashable]) -> Iterable[Finding]:
        """A name that seems undefined may stand in a file that does not parse. That is then the one fault."""
        unread = sorted(self._unread.union(self._survey.unread if self._survey else ()))
        if not unread:
            return [finding]
        value = finding.identity.scalar or ""
        asked = [question for question in used if isinstance(question, tuple) and str(question[1]) in value]
        defined = {question[1] for question in asked if self.index().answer(question)}
        for name in sorted({name for _, name in asked if name} - defined, key=str):
            word = re.compile(rb"(?<![\w-])%s(?![\w-])" % re.escape(str(name).encode(errors="replace")))
            for path in unread:
                raw = self.workspace.read_untraced(path)
                if isinstance(raw, bytes) and word.search(raw):
                    used.add(path)
                    self.check([path])
                    return map(revive_finding, self.results[path].findings)
        return [finding]

    def _keep(self, path: str, result: FileResult) -> None:
        if self._index and path not in self._index.files and not self._survey:
            self._index = None
        self.results[path] = result
        if result.is_unread:
            self._unread.add(path)
        if self._readers is not None:
            self._note_reads(path)

    def _note_reads(self, path: str) -> None:
        assert self._readers is not None
        for file, _ in self.results[path].depends_on:
            self._readers.setdefault(file, set()).add(path)

    def _drop(self, paths: set[str]) -> set[str]:
        for path in paths:
            for file, _ in self.results.pop(path).depends_on:
                if self._readers is not None:
                    self._readers[file].discard(path)
                    # Or each half-typed name of an include would be kept for ever.
                    if not self._readers[file]:
                        del self._readers[file]
        self._outdated |= paths
        self._unread -= paths
        return paths

    def _forget_reads(self, edited: Collection[str] = ()) -> None:
        self.workspace.forget(edited)
        self.cache.forget()
        if "checker" in vars(self):
            self.checker.documents.cache_clear()


def make_checker(policy: Policy, workspace: Workspace, before: Overlay | None = None) -> Checker:
    return Checker(policy, workspace, None if before is None else workspace.as_of(before))


def _worker_check(home: Home, options: Options, registry: Registry, before: Overlay | None) -> CheckFiles:
    policy = Policy(home.settings, options, registry, home.root)
    return make_checker(policy, Workspace(home.root, options.overlay, home.settings.values), before).check
