"""Running rules on one document."""

from __future__ import annotations

import os
from functools import cached_property

from evallint.documents.edits import rename_key
from evallint.documents.nodes import Node
from evallint.engine.fingerprints import Fingerprints
from evallint.engine.plan import MISSPELT, Plan, Step
from evallint.engine.silencing import Fired
from evallint.engine.wording import failure_finding
from evallint.findings import Finding
from evallint.language.context import Context, NeedsProject
from evallint.language.explain import failures_of
from evallint.language.failures import Failure
from evallint.language.selectors import gaps, read_selector
from evallint.language.values import name_of, show
from evallint.spelling import listing
from evallint.store import digest_of

COULD_NOT_RUN = "this check could not run"


class Inspection:
    def __init__(self, context: Context, fired: Fired) -> None:
        self.findings: list[Finding] = []
        self.fired = fired
        self.deferred: list[tuple[Step, Node]] = []
        """The checks that wait for other files' facts."""
        self.checks = 0
        self.matched = 0
        self._context = context

    @cached_property
    def _waiting(self) -> Fired:
        return Fired()

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return Fingerprints()

    def run(self, plan: Plan, root: Node, misspelt: Step | None) -> None:
        if misspelt is not None:
            self._report_misspellings(misspelt, plan, root)
        matches = plan.selectors.matches(root)
        for index in plan.required:
            matches.setdefault(index, [])
        for index in sorted(matches):
            step, nodes = plan.steps[index], matches[index]
            if not step.is_muted:
                self.checks += len(nodes)
                self.matched |= step.bit
            for node in nodes:
                self.apply(step, node)
            if step.rule.required:
                self._report_gaps(step, root)

    def apply(self, step: Step, node: Node) -> None:
        fired, context = self.fired, self._context
        if step.unless and (fired.marks or self.deferred):
            if self.deferred and self._waiting.silences(step.unless, node.path):
                self._defer(step, node)
                return
            if step.is_piecewise:
                context.is_silenced = lambda path: fired.silences(step.unless, path, by_fault=True)
            elif fired.silences(step.unless, node.path):
                return
        try:
            failures, is_placed = failures_of(step.assertion, node, context)
            if failures:
                self._report(step, node, failures, is_placed=is_placed)
        except NeedsProject:
            self._defer(step, node)
        # One rule's defect must neither end the run nor look like a pass.
        except Exception as error:
            context.variables = {}
            self._report(step, node, [_defect(node, error)], is_placed=True)
        finally:
            context.is_silenced = _never

    def _defer(self, step: Step, node: Node) -> None:
        self.deferred.append((step, node))
        self._waiting.add(step.rule.id, node.path, node.path)

    def _report(self, step: Step, subject: Node, failures: list[Failure], *, is_placed: bool) -> None:
        kept = [failure for failure in failures if not self._context.is_silenced(failure.node.path)]
        self.findings += [
            failure_finding(step, subject, failure, self._context, self._fingerprints, is_placed=is_placed)
            for failure in (() if step.is_muted else kept)
        ]
        for fault in (failure.node.path for failure in kept):
            self.fired.add(step.rule.id, fault if is_placed else subject.path, fault)

    def _report_gaps(self, step: Step, root: Node) -> None:
        for text in step.rule.when:
            for gap in gaps(read_selector(text), root):
                self.checks += 1
                if gap.parent is not None and not self.fired.silences(step.unless, gap.path, by_fault=True):
                    wanted = "nothing that the selector matches" if gap.key == "*" else f"no {show(gap.key)}"
                    reason = f"{text} is required, but {name_of(gap.parent)} has {wanted}"
                    place = gap.parent if gap.key == "*" else gap
                    self._report(step, gap, [Failure(place, reason, is_error=True)], is_placed=False)

    def _report_misspellings(self, step: Step, plan: Plan, root: Node) -> None:
        for node, candidates, is_certain in plan.vocabulary.misspellings(root):
            meant = listing(map(show, candidates), "or")
            reason = f"{name_of(node)} looks like a misspelling of {meant}, so no rule checks it"
            failure = Failure(node, reason, "unknown key", f"did you mean {meant}?", on_key=True)._replace(
                edits=rename_key(node, candidates[0]) if is_certain else (), unreported=digest_of(node.value)
            )
            self._report(step, node, [failure], is_placed=True)
            for candidate in candidates:
                intended = (*node.path[:-1], candidate)
                self.fired.add(MISSPELT, intended, intended)


def _never(_path: object) -> bool:
    return False


def _defect(node: Node, error: Exception) -> Failure:
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    advice = f"this is a defect in evallint, at {place}; please report it"
    return Failure(
        node, f"{COULD_NOT_RUN}: {type(error).__name__}: {str(error)[:200]}", help=advice, is_error=True
    )
