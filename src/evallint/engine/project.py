"""One project in one run: its files' results, fresh or cached, and its facts."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from evallint.documents.workspace import Overlay, Workspace
from evallint.engine import discovery, git
from evallint.engine.operands import Home, homes_of
from evallint.engine.options import Options
from evallint.engine.policy import Policy
from evallint.engine.result_cache import ResultCache
from evallint.engine.results import FileResult
from evallint.engine.settings import Settings
from evallint.findings import Finding

if TYPE_CHECKING:
    from evallint.engine.checker import Checker
    from evallint.engine.workers import Check
    from evallint.language.facts import FactIndex


class Project:
    def __init__(self, home: Home, options: Options) -> None:
        root, git_top, settings, self.named, self.folders = home
        self.root = root
        self.git_top = git_top
        self.options = options
        self.policy = Policy(settings, options)
        self.workspace = Workspace(root, options.overlay)
        self.base_commit = git.fork_point(git_top, options.changed_since) if options.changed_since else None
        self.before = git.Revision(root, self.base_commit) if self.base_commit else options.before
        self.results: dict[str, FileResult] = {}
        fingerprint = f"{self.policy.fingerprint} {self.base_commit}"
        self.cache = ResultCache(self.workspace, fingerprint, is_on=options.cache)
        self.blamed_first: set[str] = set()
        """Files whose facts come last, so that a clash with a peer that is not reported is found in them."""
        self._walks: dict[str, list[str]] = {}

    @cached_property
    def checker(self) -> Checker:
        """Made on demand: a run that the cache answers needs no parser and no rule."""
        return make_checker(self.policy, self.workspace, self.before)

    @cached_property
    def former(self) -> Workspace | None:
        """The project before the change: at the base revision, or for the hook at HEAD."""
        if self.before is not None:
            return Workspace(self.root, self.before)
        commit = git.head(self.git_top) if self.options.changed and self.git_top else None
        return Workspace(self.root, git.Revision(self.root, commit)) if commit else None

    def settle(self, path: str) -> Iterator[tuple[list[Finding], set[Hashable]]]:
        """The findings of each of a file's checks that waited, and the files and facts that it used."""
        result = self.results[path]
        return self.checker.settle(path, result, self.index, self.former) if result.deferred else iter(())

    def walk(self, folder: str) -> list[str]:
        if folder not in self._walks:
            self._walks[folder] = discovery.walk(folder, self.root, self.policy.excluded)
        return self._walks[folder]

    def check(self, paths: Iterable[str], *, is_whole: bool = True, is_named: bool = False) -> None:
        """Add to `results`."""
        tasks = []
        for path in paths:
            if path in self.results and (self.results[path].is_whole or not is_whole):
                continue
            if result := self.cache.get(path, is_whole=is_whole):
                self.results[path] = result
            else:
                tasks.append((path, is_whole, is_named))
        if not tasks:
            return
        from evallint.engine.workers import check_all

        options = self.options._replace(progress=None)
        make = partial(_worker_check, self.root, self.policy.settings, options, self.before)
        fresh = check_all(tasks, self.checker.check, make, options.jobs)
        for done, ((path, _, _), result) in enumerate(zip(tasks, fresh, strict=True), 1):
            self.results[path] = result
            self.cache.put(path, result)
            if self.options.progress:
                self.options.progress(done, len(tasks))

    @cached_property
    def index(self) -> FactIndex:
        """The facts of every file in the project, whether or not it was asked for."""
        from evallint.language.facts import FactIndex

        peers = self.walk(self.root)
        if outsiders := self.results.keys() - set(peers):
            # A file that was named through a link must not meet itself as a peer.
            aliases = {os.path.realpath(path) for path in outsiders} - outsiders
            peers = [path for path in peers if path not in aliases]
        self.check(peers, is_whole=False)
        order = sorted(self.results.keys() - self.blamed_first) + sorted(self.blamed_first)
        return FactIndex([(path, self.results[path].facts) for path in order], self.checker.load_document)


def projects_of(operands: Sequence[str], options: Options) -> Iterator[Project]:
    return (Project(home, options) for home in homes_of(operands, options))


def make_checker(policy: Policy, workspace: Workspace, before: Overlay | None = None) -> Checker:
    from evallint.engine.checker import Checker

    return Checker(policy, workspace, None if before is None else Workspace(workspace.root, before))


def _worker_check(root: str, settings: Settings, options: Options, before: Overlay | None) -> Check:
    return make_checker(Policy(settings, options), Workspace(root, options.overlay), before).check
