"""Checking files: each on its own, and then the checks that waited for the whole project."""

from __future__ import annotations

import errno
import gc
import json
import os
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import starmap
from typing import Any

from evallint.documents.nodes import Document, Node, documents_of
from evallint.documents.source import Source
from evallint.documents.workspace import Workspace, is_within
from evallint.engine.fingerprints import Fingerprints
from evallint.engine.gathering import gather_facts
from evallint.engine.inspection import Inspection
from evallint.engine.plan import MISSPELT, Plan, Planner
from evallint.engine.policy import Policy, Profile
from evallint.engine.results import FileResult, Task
from evallint.engine.silencing import Fired
from evallint.engine.wording import problem_finding
from evallint.errors import EvallintError
from evallint.findings import Finding
from evallint.language.context import Context, NeedsProject
from evallint.language.facts import FactIndex, StoredNode
from evallint.lm_eval.reading import as_harness_reads
from evallint.store import digest

_DOCUMENTS_KEPT = 512
_BYTES_READ_AHEAD = 40_000
_MOST_UNCOLLECTED = 50_000


class Checker:
    def __init__(self, policy: Policy, workspace: Workspace, base: Workspace | None = None) -> None:
        self.policy = policy
        self.workspace = workspace
        self.base = base
        self._planners: dict[Profile, Planner] = {}
        self.load_document = lru_cache(maxsize=_DOCUMENTS_KEPT)(self._load_document)

    def check(self, tasks: Iterable[Task]) -> Iterator[FileResult]:
        """Files are parsed a few at a time, since taking turns with the rules cools the CPU's caches."""
        ahead: list[tuple[Source, bool]] = []
        size = 0
        for path, is_whole, is_named in tasks:
            ahead.append((Source(path, self._read(path, is_named)), is_whole))
            size += len(ahead[-1][0].raw)
            if size > _BYTES_READ_AHEAD:
                yield from starmap(self._inspect, ahead)
                ahead, size = [], 0
                # The collector is paused. Now, all that is young is either a result or garbage.
                if gc.get_count()[0] > _MOST_UNCOLLECTED:
                    gc.collect(0)
        yield from starmap(self._inspect, ahead)

    def settle(
        self, path: str, result: FileResult, index: FactIndex, former: Workspace | None
    ) -> Iterator[tuple[list[Finding], set[Hashable]]]:
        """The findings of each check that waited, and the files and facts that it used."""
        steps = self.planner_for(path).steps
        context = self.context_for(path, index, former)
        for document, marks, waiting in result.deferred:
            inspection = Inspection(context, Fired(marks))
            for rule_id, steps_to_node, *scalar in waiting:
                node = StoredNode((path, document, tuple(steps_to_node)), self.load_document)
                if scalar:
                    node.value = scalar[0]
                used = self.workspace.trace = set()
                inspection.findings = []
                inspection.apply(steps[rule_id], node)
                yield inspection.findings, used

    def context_for(
        self, path: str, index: FactIndex | None = None, former: Workspace | None = None
    ) -> Context:
        settings = self.policy.function_settings(path)
        return Context(self.workspace, settings, base=self.base, index=index, former=former)

    def planner_for(self, path: str) -> Planner:
        profile = self.policy.profile_of(path)
        if profile not in self._planners:
            self._planners[profile] = Planner(self.policy, profile)
        return self._planners[profile]

    def _load_document(self, path: str, index: int) -> Document:
        source = self.workspace.source(path)
        data = source.data[index] if index < len(source.data) else None
        return as_harness_reads(Document(source, index, data), self.workspace)

    def _read(self, path: str, is_named: bool) -> bytes | OSError:
        """A link that a walk found, and nobody named, is not followed out of the project."""
        if (
            not is_named
            and os.path.islink(path)
            and not is_within(os.path.realpath(path), self.workspace.root)
        ):
            return OSError(errno.EPERM, "it is a link that leads out of the project")
        return self.workspace.read_untraced(path)

    def _identity(self, source: Source) -> tuple[str, list[tuple[str, str]]]:
        """The digest of a file that has just been checked, and those of the files that it led to."""
        workspace = self.workspace
        own = digest(source.raw) if source.raw and self.policy.keeps_results else ""
        if not workspace.trace:
            return own, []
        return own, sorted(
            (file, workspace.digest(file)) for file in workspace.trace if isinstance(file, str)
        )

    def _inspect(self, source: Source, is_whole: bool) -> FileResult:
        self.workspace.trace = set()
        context = self.context_for(source.path)
        planner = self.planner_for(source.path)
        sources = {source.path: source}
        plans: list[Plan] = []
        findings: list[Finding] = []
        facts: list[Any] = []
        deferred: list[Any] = []
        configs = checks = matched = 0
        for written in documents_of(source):
            document = as_harness_reads(written, self.workspace)
            root = document.root
            plan = _plan(planner, root, context)
            plans.append(plan)
            facts += gather_facts(plan, root, context) if plan.has_facts else ()
            if not is_whole:
                continue
            inspection = Inspection(context, Fired())
            inspection.run(plan, root, planner.steps.get(MISSPELT))
            findings += inspection.findings
            if inspection.deferred:
                waiting = [
                    [step.rule.id, node.path, *_kept_value(node)] for step, node in inspection.deferred
                ]
                deferred.append([document.index, inspection.fired.marks, waiting])
            configs += bool(inspection.checks or plan.is_builtin_config)
            checks += inspection.checks
            matched |= inspection.matched
            for origin in document.origins.values():
                sources.setdefault(origin.source.path, origin.source)
        # Through JSON at once, so that a fresh fact and a cached one are the same.
        facts = json.loads(json.dumps(facts, default=str)) if facts else facts
        if not is_whole:
            return FileResult(*self._identity(source), is_whole, facts=facts)
        suppressions: list[Any] = []
        for each in sources.values():
            if each.problems or each.ambiguous:
                findings += _reading_findings(each, planner, plans, is_included=each is not source)
            if "evallint" in each.text:
                from evallint.engine.suppressions import read_suppressions

                suppressions += read_suppressions(each, plans if each is source else [])
        return FileResult(
            *self._identity(source),
            is_whole,
            configs,
            checks,
            f"{matched:x}",
            findings,
            facts,
            deferred,
            suppressions,
        )


def _plan(planner: Planner, root: Node, context: Context) -> Plan:
    try:
        return planner.plan_for(root, context)
    except NeedsProject:
        raise EvallintError(
            "a pack's `applies` cannot use facts", help="test them in each rule's `assert`"
        ) from None


def _kept_value(node: Node) -> list[Any]:
    """Most checks across files are about a name, and keeping it saves reading the file again."""
    return [node.value] if type(node.value) in (str, int) else []


def _reading_findings(
    source: Source, planner: Planner, plans: list[Plan], *, is_included: bool
) -> list[Finding]:
    ambiguous = [p for p in source.ambiguous if is_included or plans[p.document].is_builtin_config]
    fingerprints = Fingerprints()
    return [
        problem_finding(planner.steps[problem.rule], source, problem, fingerprints)
        for problem in source.problems + ambiguous
        if problem.rule in planner.steps and not planner.steps[problem.rule].is_muted
    ]
