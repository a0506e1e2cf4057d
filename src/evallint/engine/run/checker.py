"""Checking files: each on its own, and then the checks that waited for the whole project."""

import gc
import json
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from evallint.core.files import top_of_repository
from evallint.core.findings import Finding
from evallint.core.store import digest
from evallint.documents.nodes import Document, Node, documents_of
from evallint.documents.reader import Reader
from evallint.documents.source import IsMeantAsKey, Source, read_source
from evallint.documents.text import MARKDOWN, Path, Problem, Unreadable, is_yaml
from evallint.documents.workspace import OutsideProject, Workspace
from evallint.engine.run.cache import FileResult, Job, Waiting
from evallint.engine.run.inspection import Inspection, problem_findings
from evallint.engine.run.plan import Plan, Planner
from evallint.engine.settings.policy import Policy, Profile
from evallint.language.compiler import Compiler
from evallint.language.context import Context
lazy from evallint.documents.formats import JsonSource
lazy from evallint.engine.filters.suppressions import read_suppressions
lazy from evallint.engine.run.fixes import Trial, read_with_spaces, screened
lazy from evallint.language.facts import FactIndex, StoredFact, StoredNode

_DOCUMENTS_KEPT = 512
_BYTES_READ_AHEAD = 80_000
_MOST_GARBAGE, _LEAST_SHARE_OF_GARBAGE = 50_000, 0.03
# A plain check tries the fixes of a file this small, so that it offers only those that --fix will make.
_LARGEST_SCREENED = 200_000
_SCREENING_BUDGET = 600_000


class Checker:
    def __init__(self, policy: Policy, workspace: Workspace, base: Workspace | None = None) -> None:
        self.policy = policy
        self.workspace = workspace
        self.reader = Reader(workspace, policy.registry.adapters)
        self._base = Reader(base, policy.registry.adapters) if base else None
        self._planners: dict[Profile, Planner] = {}
        self._by_rules: dict[object, Planner] = {}
        self._compiled = Compiler()
        self._most_young: float = _MOST_GARBAGE
        self.planner_for = lru_cache(maxsize=_DOCUMENTS_KEPT)(self._planner_for)
        self.documents = lru_cache(maxsize=_DOCUMENTS_KEPT)(self._documents)

    def check(self, jobs: Iterable[Job]) -> Iterator[FileResult]:
        """A few files at a time, since taking turns between parsing and rules cools the CPU's caches."""
        batch: list[FileCheck] = []
        size, large_reads = 0, self.workspace.large_reads
        for job in jobs:
            self.workspace.trace = set()
            batch.append(FileCheck(self, job, self._open(job)))
            size += batch[-1].size
            if size > _BYTES_READ_AHEAD or self.workspace.large_reads != large_reads:
                yield from self._results(batch)
                batch.clear()
                self._collect(has_read_data=self.workspace.large_reads != large_reads)
                size, large_reads = 0, self.workspace.large_reads
        yield from self._results(batch)

    def settle(self, context: Context, result: FileResult) -> Iterator[tuple[list[Finding], set[Hashable]]]:
        """The findings of each check that waited, and the files and facts that it used."""
        planner = self.planner_for(context.path)
        for document, marks, checks in result.waiting:
            inspection = Inspection(context, planner, marks)
            for rule_id, position, path, name in checks:
                node = StoredNode((context.path, document, tuple(path)), self.load_document)
                if name is not None:
                    node.value = name
                used = self.workspace.trace = set()
                inspection.findings = []
                inspection.apply(planner.step(rule_id, position), (node,))
                yield inspection.findings, used

    def context_for(
        self, path: str, index: Callable[[], FactIndex] | None = None, former: Workspace | None = None
    ) -> Context:
        return Context(
            self.workspace,
            path,
            self.policy.function_settings(path),
            reader=self.reader,
            base=self._base,
            views=self.policy.registry.views,
            schemas=self.policy.schema,
            index=index,
            former=former,
        )

    def _collect(self, *, has_read_data: bool) -> None:
        """The collector is paused. It runs once as much garbage is likely as the last time's share suggests."""
        if (young := gc.get_count()[0]) > (_MOST_GARBAGE // 10 if has_read_data else self._most_young):
            share = gc.collect(0) / young
            self._most_young = _MOST_GARBAGE / max(share, _LEAST_SHARE_OF_GARBAGE)

    def _planner_for(self, path: str) -> Planner:
        profile = self.policy.profile_of(path)
        if profile not in self._planners:
            key = (tuple(self.policy.levels(profile).items()), profile._replace(overrides=()))
            if key not in self._by_rules:
                self._by_rules[key] = Planner(self.policy, profile, self._compiled)
            self._planners[profile] = self._by_rules[key]
        return self._planners[profile]

    def load_document(self, path: str, index: int) -> Document:
        documents = self.documents(path)
        return documents[index] if index < len(documents) else Document(Source(path, b""), index, None)

    def configs_in(self, document: Document, context: Context) -> list[tuple[Node, Plan]]:
        return self.planner_for(context.path).configs_in(document.root, context)

    def _documents(self, path: str) -> list[Document]:
        """Only the first to ask would be seen to read them. It is a fact that leads here, and that is traced."""
        outer, self.workspace.trace = self.workspace.trace, set()
        try:
            self.workspace.is_file(path)
            source = self._open(Job(path, is_named=True))
            return list(map(self.reader.view, documents_of(source))) if source else []
        except Unreadable:
            return []
        finally:
            self.workspace.trace = outer

    def _open(self, job: Job) -> Source | None:
        """None for a file that only an adapter could read, and that none wants."""
        path = job.path
        if (
            is_yaml(path)
            and not self.reader.openers(path)
            and (content := self.workspace.read_unlinked(path))
        ):
            return self._parse(path, content)
        if self.workspace.is_link(path) and path not in self.workspace.overlay:
            try:
                self.workspace.resolve(os.path.basename(path), path)
            except OutsideProject:
                # Without a repository there is no telling where the project ends.
                if not job.is_named or top_of_repository(self.workspace.root):
                    message = "the file cannot be read: it is a link that leads out of the project"
                    return (
                        Source.failing(path, Problem("unreadable", message))
                        if job.is_named or is_yaml(path)
                        else None
                    )
        if self.reader.openers(path):
            self.workspace.is_file(path)
            try:
                if opened := self.reader.opened(path):
                    return opened
            except Unreadable as error:
                return Source.failing(path, error.problem)
            if not (job.is_named or path.lower().endswith((".json", *MARKDOWN))):
                return None
        raw = self.workspace.read_untraced(path)
        if isinstance(raw, FileNotFoundError | NotADirectoryError) and not (
            job.is_named or self.workspace.is_link(path)
        ):
            return None  # git lists a file until its deletion is staged.
        if path.lower().endswith(".json") and not job.is_named:
            source: Source = JsonSource(path, raw, is_strict=True)
            if source.is_readable or not self._is_damaged_config(source):
                source.is_foreign = not source.is_readable
                return source
        source = self._parse(path, raw)
        source.is_foreign = not (job.is_named or source.is_readable) and path.lower().endswith(MARKDOWN)
        return source

    def _parse(self, path: str, raw: bytes | OSError) -> Source:
        return read_source(path, raw, is_meant_as_key=self._key_judge(path))

    def _key_judge(self, path: str) -> IsMeantAsKey:
        """A colon with no space is a fault only where a rule looks."""
        judged: dict[int, tuple[Any, list[tuple[Node, Plan]]]] = {}

        def is_meant_as_key(data: Any, key: Path, in_braces: bool) -> bool:
            if id(data) not in judged:
                document = Document(Source(path, json.dumps(data).encode()), 0, data)
                with suppress(Unreadable):
                    document = self.reader.view(document)
                judged[id(data)] = data, self.configs_in(document, self.context_for(path))
            for root, plan in judged[id(data)][1]:
                below = key[len(root.path) :]
                if key[: len(root.path)] == root.path and (
                    plan.keys.find(below)
                    or (in_braces and (root.document.adapter or (below[:-1] and plan.keys.find(below[:-1]))))
                    or (in_braces and plan.is_builtin_config and plan.builtin_keys.find(below[:1]))
                ):
                    return True
            return False

        return is_meant_as_key

    def _is_damaged_config(self, source: Source) -> bool:
        """Other people's JSON may have comments, or be JSON Lines, and is not ours to report."""
        if "Extra data" in source.problems[0].message:
            return False
        markers = {marker.rpartition(".")[2] for pack in self.policy.packs for marker in pack.markers}
        signs = [*((name,) for name in markers), *(a.signs for a in self.reader.adapters.values() if a.signs)]
        has_schema = bool(self.policy.function_settings(source.path).get("schemas"))
        return has_schema or any(all(f'"{key}"'.encode() in source.raw for key in keys) for keys in signs)

    def _results(self, batch: list[FileCheck]) -> Iterator[FileResult]:
        for file in FileCheck.run_together(batch):
            job, source, trace = file.job, file.source, file.trace
            self.workspace.trace, own = trace, ""
            findings = file.findings()
            if (
                source
                and findings
                and len(source.raw) <= _LARGEST_SCREENED
                and any(f.edits for f in findings)
            ):
                findings = self._screened(source, job, findings)
            if self.policy.options.cache and job.path in trace:
                own = self.workspace.digest(job.path)
            elif self.policy.options.cache and source and source.raw:
                own = digest(source.raw)
            yield file.result(own, findings)

    def _screened(self, source: Source, job: Job, findings: list[Finding]) -> list[Finding]:
        @lru_cache(maxsize=2)
        def parsed(path: str, raw: bytes) -> Source:
            return source if raw is source.raw else self._parse(path, raw)

        def evaluate(contents: Mapping[str, bytes]) -> list[Finding]:
            (file,) = FileCheck.run_together([FileCheck(self, job, parsed(job.path, contents[job.path]))])
            return file.findings()

        read = read_with_spaces if source.problems else parsed
        return screened(
            findings, Trial({job.path: source.raw}, findings, evaluate, _SCREENING_BUDGET, read), job.path
        )


class FileCheck:
    """One file on its way from a source to a result."""

    def __init__(self, checker: Checker, job: Job, source: Source | None) -> None:
        self.job, self.source, self.trace = job, source, checker.workspace.trace
        self.size = len(source.raw) if source else 0
        self._checker = checker
        self._is_foreign = source is None or source.is_foreign
        self._context, self._planner = checker.context_for(job.path), checker.planner_for(job.path)
        self._views: list[Document] = []
        self._configs: list[tuple[Inspection, Node, Plan]] = []
        self._sources: list[Source] = []
        """Its own, and those that it includes. Empty if only its facts are wanted."""
        self._facts: list[StoredFact] = []

    @staticmethod
    def run_together(files: list[FileCheck]) -> list[FileCheck]:
        """Each stage for all the files before the next, as `Inspection` does with its steps."""
        for stage in (FileCheck._view, FileCheck._plan, FileCheck._gather):
            for file in files:
                if not file._is_foreign:
                    file._checker.workspace.trace = file.trace
                    stage(file)
        Inspection.run_together(config for file in files for config in file._configs)
        return files

    def findings(self) -> list[Finding]:
        found = [finding for inspection, _, _ in self._configs for finding in inspection.findings]
        for source in self._sources:
            if source.problems or source.ambiguous:
                found += self._reading_findings(source, found)
        # Records and their context refer to each other, and the collector is paused.
        self._context.once.forget()
        return found

    def result(self, digest: str, findings: list[Finding]) -> FileResult:
        policy = self._checker.policy
        depends_on = self._checker.workspace.dependencies() if self.trace else ()
        if self._is_foreign or self.source is None:
            return FileResult(digest, depends_on, is_whole=True, is_foreign=True)
        is_unread = not self.source.is_readable
        if not self.job.is_whole:
            return FileResult(digest, depends_on, is_whole=False, facts=self._facts, is_unread=is_unread)
        configs, waiting = set(), []
        ran: dict[str, int] = {}
        for inspection, root, plan in self._configs:
            if inspection.ran or plan.is_builtin_config or root.document.adapter:
                configs.add(root.document.index)
            if inspection.waiting:
                waiting.append(Waiting(root.document.index, inspection.marks, inspection.waiting))
            ran = _added(ran, inspection.ran) if ran else inspection.ran
        checks = sum(ran.values())
        if not policy.options.statistics:
            ran = dict.fromkeys(policy.own_ids & ran.keys(), 1) if policy.own_ids else {}
        noun = self._views[0].noun if self._views and (len(self._sources) > 1 or self.trace) else ""
        return FileResult(
            digest,
            depends_on,
            True,
            len(configs),
            checks,
            noun,
            self._facts,
            waiting,
            ran,
            findings,
            self._suppressions(),
            False,
            is_unread,
            self._context.figures,
        )

    def _view(self) -> None:
        source = self.source
        assert source is not None
        try:
            self._views = list(map(self._checker.reader.view, documents_of(source)))
        except Unreadable as error:
            source.problems, source.is_readable = [error.problem], False

    def _plan(self) -> None:
        job, source, context, planner = self.job, self.source, self._context, self._planner
        assert source is not None
        configs = [config for view in self._views for config in planner.configs_in(view.root, context)]
        if source.is_readable and not (job.is_named or planner.has_own_facts or is_yaml(job.path)):
            self._is_foreign = not any(root.document.adapter or plan.is_wanted for root, plan in configs)
        if job.is_whole and not self._is_foreign:
            self._configs = [(Inspection(context, planner), root, plan) for root, plan in configs]
            sources = {source.path: source}
            for view in self._views:
                for origin in view.origins.values():
                    sources.setdefault(origin.source.path, origin.source)
            self._sources = list(sources.values())

    def _gather(self) -> None:
        for view in self._views:
            self._facts += self._planner.facts_of(view.root, self._context)

    def _suppressions(self) -> list[Any]:
        found: list[Any] = []
        for source in self._sources:
            if "evallint" in source.text:
                configs = self._configs if source is self.source else ()
                found += read_suppressions(
                    source, [pack.path for _, _, plan in configs for pack in plan.packs]
                )
        return found

    def _reading_findings(self, source: Source, found: list[Finding]) -> list[Finding]:
        """A value that two versions of YAML read differently matters in a config, unless it has an error already."""
        judged = {root.document.index for _, root, plan in self._configs if plan.is_builtin_config}
        errors = {finding.location[:3] for finding in found if finding.level == "error"}
        ambiguous = [
            problem
            for problem in source.ambiguous
            if (source is not self.source or problem.document in judged)
            and source.locate(problem.start, problem.end)[:3] not in errors
        ]
        return list(problem_findings(self._checker.policy, source, source.problems + ambiguous))


def _added(one: dict[str, int], other: dict[str, int]) -> dict[str, int]:
    return {key: one.get(key, 0) + other.get(key, 0) for key in one | other}
