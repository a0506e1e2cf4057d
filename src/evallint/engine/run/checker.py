"""Checking files: each on its own, and then the checks that waited for the whole project."""

from __future__ import annotations

import gc
import json
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import starmap
from typing import Any

from evallint.core.files import top_of_repository
from evallint.core.findings import Finding
from evallint.core.store import digest
from evallint.documents.formats import JsonSource, read_source
from evallint.documents.nodes import Document, Node, documents_of
from evallint.documents.reader import Reader
from evallint.documents.source import IsMeantAsKey, Source
from evallint.documents.text import MARKDOWN, Path, Problem, Unreadable, is_yaml
from evallint.documents.workspace import OutsideProject, Workspace
from evallint.engine.run.cache import FileResult, Task, Waiting
from evallint.engine.run.inspection import Inspection, problem_findings
from evallint.engine.run.plan import Plan, Planner
from evallint.engine.settings.policy import Policy, Profile
from evallint.language.context import Context
from evallint.language.facts import FactIndex, StoredNode

_DOCUMENTS_KEPT = 512
_BYTES_READ_AHEAD = 40_000
_MOST_UNCOLLECTED = 50_000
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
        self.planner_for = lru_cache(maxsize=_DOCUMENTS_KEPT)(self._planner_for)
        self.documents = lru_cache(maxsize=_DOCUMENTS_KEPT)(self._documents)

    def check(self, tasks: Iterable[Task]) -> Iterator[FileResult]:
        """Files are parsed a few at a time, since taking turns with the rules cools the CPU's caches."""
        ahead: list[tuple[Task, Source | None, set[Hashable]]] = []
        size = 0
        for task in tasks:
            trace = self.workspace.trace = set()
            source = self._open(task)
            ahead.append((task, source, trace))
            size += len(source.raw) if source else 0
            if size > _BYTES_READ_AHEAD:
                yield from starmap(self._result, ahead)
                ahead, size = [], 0
                # The collector is paused. Now, all that is young is either a result or garbage.
                if gc.get_count()[0] > _MOST_UNCOLLECTED:
                    gc.collect(0)
        yield from starmap(self._result, ahead)

    def settle(self, context: Context, result: FileResult) -> Iterator[tuple[list[Finding], set[Hashable]]]:
        """The findings of each check that waited, and the files and facts that it used."""
        planner = self.planner_for(context.path)
        for document, marks, checks in result.waiting:
            inspection = Inspection(context, self.policy, planner, marks)
            for rule_id, position, path, name in checks:
                node = StoredNode((context.path, document, tuple(path)), self.load_document)
                if name is not None:
                    node.value = name
                used = self.workspace.trace = set()
                inspection.findings = []
                inspection.apply(planner.steps_of(rule_id)[position], (node,))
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
            schemas=self.policy.schema,
            index=index,
            former=former,
        )

    def _planner_for(self, path: str) -> Planner:
        profile = self.policy.profile_of(path)
        if profile not in self._planners:
            key = (tuple(self.policy.levels(profile).items()), profile._replace(overrides=()))
            if key not in self._by_rules:
                self._by_rules[key] = Planner(self.policy, profile)
            self._planners[profile] = self._by_rules[key]
        return self._planners[profile]

    def load_document(self, path: str, index: int) -> Document:
        documents = self.documents(path)
        return documents[index] if index < len(documents) else Document(Source(path, b""), index, None)

    def configs_in(self, document: Document, context: Context) -> list[tuple[Node, Plan]]:
        """The document itself, and each config that is nested in it."""
        planner, root = self.planner_for(context.path), document.root
        return [(root, planner.plan_for(root, context)), *planner.nested_configs(root)]

    def _documents(self, path: str) -> list[Document]:
        """Only the first to ask would be seen to read them. It is a fact that leads here, and that is traced."""
        outer, self.workspace.trace = self.workspace.trace, set()
        try:
            self.workspace.is_file(path)
            source = self._open(Task(path, is_named=True))
            return list(map(self.reader.view, documents_of(source))) if source else []
        except Unreadable:
            return []
        finally:
            self.workspace.trace = outer

    def _open(self, task: Task) -> Source | None:
        """None for a file that only an adapter could read, and that none wants."""
        path = task.path
        if self.workspace.is_link(path) and path not in self.workspace.overlay:
            try:
                self.workspace.resolve(os.path.basename(path), path)
            except OutsideProject:
                # Without a repository there is no telling where the project ends.
                if not task.is_named or top_of_repository(self.workspace.root):
                    message = "the file cannot be read: it is a link that leads out of the project"
                    return (
                        Source.failing(path, Problem("unreadable", message))
                        if task.is_named or is_yaml(path)
                        else None
                    )
        if self.reader.openers(path):
            self.workspace.is_file(path)
            try:
                if opened := self.reader.opened(path):
                    return opened
            except Unreadable as error:
                return Source.failing(path, error.problem)
            if not (task.is_named or path.lower().endswith((".json", *MARKDOWN))):
                return None
        raw = self.workspace.read_untraced(path)
        if path.lower().endswith(".json") and not task.is_named:
            source: Source = JsonSource(path, raw, is_strict=True)
            if source.is_readable or not self._is_damaged_config(source):
                source.is_foreign = not source.is_readable
                return source
        source = self._parse(path, raw)
        source.is_foreign = not (task.is_named or source.is_readable) and path.lower().endswith(MARKDOWN)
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

    def _result(self, task: Task, source: Source | None, trace: set[Hashable]) -> FileResult:
        self.workspace.trace = trace
        result = FileResult("", (), is_whole=True, is_foreign=True)
        if source and not source.is_foreign:
            result = self._inspect(source, task)
            if (
                result.findings
                and len(source.raw) <= _LARGEST_SCREENED
                and any(f.edits for f in result.findings)
            ):
                result = result._replace(findings=self._screened(source, task, list(result.findings)))
        own = ""
        if self.policy.options.cache and task.path in trace:
            own = self.workspace.digest(task.path)
        elif self.policy.options.cache and source and source.raw:
            own = digest(source.raw)
        return FileResult(own, self.workspace.dependencies() if trace else (), *result[2:])

    def _screened(self, source: Source, task: Task, findings: list[Finding]) -> list[Finding]:
        from evallint.engine.run.fixes import Trial, screened

        def evaluate(contents: Mapping[str, bytes]) -> list[Finding]:
            return list(self._inspect(self._parse(task.path, contents[task.path]), task).findings)

        return screened(
            findings, Trial({task.path: source.raw}, findings, evaluate, _SCREENING_BUDGET), task.path
        )

    def _inspect(self, source: Source, task: Task) -> FileResult:
        context, planner = self.context_for(source.path), self.planner_for(source.path)
        try:
            documents = [
                (view, self.configs_in(view, context)) for view in map(self.reader.view, documents_of(source))
            ]
        except Unreadable as error:
            documents, source.problems, source.is_readable = [], [error.problem], False
        if source.is_readable and not (task.is_named or planner.has_own_facts or is_yaml(task.path)):
            is_wanted = (view.adapter or plan.is_wanted for view, configs in documents for _, plan in configs)
            if not any(is_wanted):
                return FileResult("", (), is_whole=True, is_foreign=True)
        facts = [fact for view, _ in documents for fact in planner.facts_of(view.root, context)]
        if not task.is_whole:
            return FileResult("", (), is_whole=False, facts=facts, is_unread=not source.is_readable)
        findings: list[Finding] = []
        waiting: list[Waiting] = []
        ran: dict[str, int] = {}
        sources, configs = {source.path: source}, 0
        for view, nested in documents:
            is_config = bool(view.adapter)
            for root, plan in nested:
                inspection = Inspection(context, self.policy, planner)
                inspection.run(plan, root)
                findings += inspection.findings
                waiting += (
                    [Waiting(view.index, inspection.marks, inspection.waiting)] if inspection.waiting else []
                )
                ran = (
                    {i: ran.get(i, 0) + inspection.ran.get(i, 0) for i in ran | inspection.ran}
                    if ran
                    else inspection.ran
                )
                is_config |= bool(inspection.ran or plan.is_builtin_config)
            configs += is_config
            for origin in view.origins.values():
                sources.setdefault(origin.source.path, origin.source)
        suppressions: list[Any] = []
        for each in sources.values():
            plans = [plan for _, nested in documents for _, plan in nested] if each is source else []
            if each.problems or each.ambiguous:
                judged = {
                    view.index for view, nested in documents if any(p.is_builtin_config for _, p in nested)
                }
                findings += self._reading_findings(each, judged if each is source else None, findings)
            if "evallint" in each.text:
                from evallint.engine.filters.suppressions import read_suppressions

                suppressions += read_suppressions(each, [pack.path for plan in plans for pack in plan.packs])
        # Records and their context refer to each other, and the collector is paused.
        context.once.forget()
        own = self.policy.own_ids
        return FileResult(
            "",
            (),
            True,
            configs,
            sum(ran.values()),
            documents[0][0].noun if len(sources) > 1 or (self.workspace.trace and documents) else "",
            facts,
            waiting,
            ran if self.policy.options.statistics else {i: 1 for i in ran if i in own} if own else {},
            findings,
            suppressions,
            is_unread=not source.is_readable,
            figures=context.figures,
        )

    def _reading_findings(
        self, source: Source, judged: set[int] | None, found: list[Finding]
    ) -> list[Finding]:
        """A value that two versions of YAML read differently matters in a config, unless it has an error already."""
        errors = {finding.location[:3] for finding in found if finding.level == "error"}
        ambiguous = [
            problem
            for problem in source.ambiguous
            if (judged is None or problem.document in judged)
            and source.locate(problem.start, problem.end)[:3] not in errors
        ]
        return list(problem_findings(self.policy, source, source.problems + ambiguous))
