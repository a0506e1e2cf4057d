"""Running rules on configs, and wording what fails."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
lazy from traceback import extract_tb

from evallint.core.findings import SEVERITY, THROUGH_ALIAS, EvallintError, Finding, Identity, Level, Related
from evallint.core.spelling import listing
from evallint.core.store import digest_of
from evallint.documents.nodes import Document, Node, Places, Spot, format_path
from evallint.documents.source import Source
from evallint.documents.text import Path, Problem
from evallint.engine.filters.fingerprints import Fingerprints
from evallint.engine.run.cache import Mark, WaitingCheck
from evallint.engine.run.plan import Halves, Plan, Planner, Step
from evallint.engine.settings.policy import Policy
from evallint.language.compiler import items_of
from evallint.language.context import Context, Failure, NeedsProject
from evallint.language.selectors import gaps, read_selector
from evallint.language.syntax import template_text
from evallint.language.values import EvaluationError, MissingField, Skipped, name_of, show
lazy from evallint.documents.edits import rename_key, replace_value

COULD_NOT_RUN = "this check could not run"
_LONGEST_LABEL = 80
_MOST_TOGETHER = 200
"""A file may hold thousands of configs, whose nodes and records would all be kept at once."""


class Inspection:
    def __init__(self, context: Context, planner: Planner, marks: Iterable[Mark] = ()) -> None:
        self.findings: list[Finding] = []
        self.marks: list[Mark] = []
        self.waiting: list[WaitingCheck] = []
        """The checks that wait for other files' facts."""
        self.ran: dict[str, int] = {}
        self._context = context
        self._trace = context.workspace.trace
        self._planner = planner
        self._policy = planner.policy
        self._subjects: dict[str, Places] = {}
        self._faults: dict[str, Places] = {}
        self._pending: dict[str, Places] = {}
        self._knowing: dict[frozenset[str], Context] = {}
        self._records: dict[tuple[str, Context], list[Node]] = {}
        self._root_path: Path = ()
        for rule_id, subject, fault in marks:
            self._mark(rule_id, tuple(subject), tuple(fault))

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return Fingerprints()

    @staticmethod
    def run_together(configs: Iterable[tuple[Inspection, Node, Plan]]) -> None:
        """Each step runs on all the configs before the next, since a CPU is quicker at what it just did."""
        by_plan: dict[Plan, list[tuple[Inspection, Node]]] = {}
        for inspection, root, plan in configs:
            inspection._context.workspace.trace = inspection._trace
            if plan.halves and inspection._take_from_alike(plan.halves, root):
                plan = plan.halves.rest
            by_plan.setdefault(plan, []).append((inspection, root))
        for plan, group in by_plan.items():
            for start in range(0, len(group), _MOST_TOGETHER):
                Inspection._run(plan, group[start : start + _MOST_TOGETHER])

    def _take_from_alike(self, halves: Halves, root: Node) -> bool:
        """An outcome is shared only if it is final, and all its findings are in files that the config includes."""

        def outcome() -> tuple[list[Finding], list[Mark], dict[str, int]] | None:
            first = Inspection(self._context, self._planner)
            Inspection._run(halves.shared, [(first, root)])
            is_own = first.waiting or any(f.location.file == self._context.path for f in first.findings)
            return None if is_own else (first.findings, first.marks, first.ran)

        try:
            key = halves.likeness(self._context, root)
        except Exception:
            return False  # The rules will meet the same defect, and report it.
        if key is None or (shared := self._context.workspace.once((halves.shared, key), outcome)) is None:
            return False
        findings, marks, ran = shared
        self.findings += findings
        for mark in marks:
            if mark.rule in halves.rest.heeded:
                self._mark(*mark)
        self.ran.update(ran)
        return True

    @staticmethod
    def _run(plan: Plan, group: list[tuple[Inspection, Node]]) -> None:
        selections = [(each, root, plan.unselected | plan.selectors.matches(root)) for each, root in group]
        for inspection, root, selected in selections:
            inspection._root_path = root.path
            if plan.seeks_misspellings:
                inspection._report_misspellings(plan, root, is_related=any(selected.values()))
        Inspection._run_steps(plan, selections)

    @staticmethod
    def _run_steps(plan: Plan, selections: list[tuple[Inspection, Node, dict[int, list[Node]]]]) -> None:
        workspace = selections[0][0]._context.workspace
        large_reads = workspace.large_reads
        for index in sorted(set[int]().union(*(selected for _, _, selected in selections))):
            step = plan.step(index)
            for inspection, root, selected in selections:
                if index not in selected:
                    continue
                workspace.trace = inspection._trace
                count = inspection.apply(step, (root,) if step.over else selected[index])
                if step.is_required:
                    count += inspection._report_gaps(step, root)
                if count and step.level:
                    inspection.ran[step.id] = inspection.ran.get(step.id, 0) + count
                if workspace.large_reads != large_reads and len(selections) > 1:
                    inspection._finish_alone(plan, root, selected, index)
                    large_reads = workspace.large_reads
        for inspection, _, _ in selections:
            for scratch in (
                inspection._records,
                inspection._knowing,
                inspection._subjects,
                inspection._faults,
            ):
                scratch.clear()

    def _finish_alone(self, plan: Plan, root: Node, selected: dict[int, list[Node]], done: int) -> None:
        """It has read a table or a log, which is let go before another config reads its own."""
        Inspection._run_steps(plan, [(self, root, {i: nodes for i, nodes in selected.items() if i > done})])
        selected.clear()
        if len(root.document.source.data) == 1:
            self._context.once.forget()

    def apply(self, step: Step, nodes: Iterable[Node]) -> int:
        """On the selected nodes, or on the root for a check over the model. Gives how often it ran."""
        count = 0
        for node in nodes:
            found, marked = len(self.findings), len(self.marks)
            context = self._context_for(step) if marked else self._context
            try:
                if self._pending and self._must_wait(step, node):
                    raise NeedsProject
                subjects = self._records_of(step.over, node, context) if step.over else (node,)
                for subject in subjects:
                    if marked and step.unless and self._is_silenced(step, subject):
                        continue
                    if step.is_loop:
                        self._check_each(step, subject, context)
                    elif failures := step.failures(subject, context):
                        self._report(step, subject, failures, context)
                count += len(subjects)
                continue
            except NeedsProject:
                del self.findings[found:], self.marks[marked:]
                name = node.value if type(node.value) in (str, int) else None
                self.waiting.append(WaitingCheck(step.id, step.position, path := node.path, name))
                self._pending.setdefault(step.id, Places()).add(path)
            except EvallintError:
                raise
            # One rule's defect must neither end the run nor look like a pass.
            except Exception as error:
                context.variables = {}
                # Its own message may be what crashed, or use the variable of a loop that has ended.
                wordless = step.changed(message=(), help=(), label=(), at=None, related=(), fix=None)
                self._report(wordless, node, [_defect(node, error)], self._context)
            count += 1
        return count

    def _must_wait(self, step: Step, node: Node) -> bool:
        """Whether a rule that comes first here is itself waiting."""
        for rule_id, places in self._pending.items():
            if (rule_id in step.unless or rule_id in step.validated_by) and places.touches(node.path):
                return True
        return False

    def _check_each(self, step: Step, subject: Node, context: Context) -> None:
        variable, listed = step.loop
        try:
            items = items_of(listed, subject, context)
        except MissingField, Skipped:
            return None
        except EvaluationError as error:
            failure = Failure(error.node or subject, error.message, is_error=True, is_derived=True)
            return self._report(step, subject, [failure], context)
        try:
            for item in items:
                context.variables = {variable: item}
                if failures := step.failures(subject, context):
                    self._report(step, subject, failures, context)
        finally:
            context.variables = {}

    def _records_of(self, view: str, root: Node, context: Context) -> list[Node]:
        if (nodes := self._records.get((view, context))) is None:
            nodes = self._records[view, context] = [each.as_node() for each in context.records(view, root)]
        return nodes

    def _context_for(self, step: Step) -> Context:
        validators = step.validated_by.intersection(self._faults)
        if validators and validators not in self._knowing:
            invalid = Places(path for rule_id in validators for path in self._faults[rule_id].paths)
            self._knowing[validators] = self._context.knowing(invalid)
        return self._knowing.get(validators, self._context)

    def _is_silenced(self, step: Step, subject: Node) -> bool:
        return any(i in step.unless and places.touches(subject.path) for i, places in self._subjects.items())

    def _mark(self, rule_id: str, subject: Path, fault: Path) -> None:
        self.marks.append(Mark(rule_id, subject, fault))
        self._subjects.setdefault(rule_id, Places()).add(subject)
        self._faults.setdefault(rule_id, Places()).add(fault)
        if self._knowing:
            self._knowing = {ids: context for ids, context in self._knowing.items() if rule_id not in ids}

    def _report(self, step: Step, subject: Node, failures: list[Failure], context: Context) -> None:
        for failure in failures:
            if step.check.at and not failure.is_error:
                try:
                    place = step.compiled(step.check.at).place(subject, context)
                except EvaluationError, Skipped:
                    continue
                written = place.document.at(place.path)
                keys = failure.found if not written.is_given and isinstance(failure.found, list) else ()
                failure = failure._replace(
                    node=written,
                    edits=failure.edits if place.path == failure.node.path else (),
                    lacking=tuple(map(str, keys)),
                    hidden=(),
                )
            if context.is_invalid(failure.node):
                continue
            if step.level and failure.cause:
                self.findings += problem_findings(self._policy, failure.cause, failure.cause.problems)
            elif step.level:
                self.findings.append(
                    self._finding(step.id, step.level, _worded(step, subject, failure, context), failure)
                )
            # A rule on a whole config has fired where its finding is.
            is_whole = subject.path == self._root_path
            self._mark(step.id, failure.node.path if is_whole else subject.path, failure.node.path)

    def _report_gaps(self, step: Step, root: Node) -> int:
        found = [(text, gap) for text in step.check.when for gap in gaps(read_selector(text), root)]
        for text, gap in found:
            if gap.parent is not None and not self._is_silenced(step, gap):
                wanted = "nothing that the selector matches" if gap.key == "*" else f"no {show(gap.key)}"
                reason = f"{text} is required, but {name_of(gap.parent)} has {wanted}"
                failure = Failure(
                    gap.parent if gap.key == "*" else gap, reason, is_error=True, is_derived=True
                )
                # A fix gives the value of the selector's last key, and cannot add the blocks above it.
                is_last = gap.key == read_selector(text).steps[-1]
                self._report(
                    step if is_last else step.changed(fix=None), gap, [failure], self._context_for(step)
                )
        return len(found)

    def _report_misspellings(self, plan: Plan, root: Node, *, is_related: bool) -> None:
        rule_id = self._policy.events["misspelt_key"]
        for node, candidates, is_certain in plan.keys.misspellings(root):
            intended = [(*node.path[:-1], candidate) for candidate in candidates]
            is_builtin = plan.builtin_keys.find(intended[0][len(root.path) :]) is not None
            # A registry's `datasets` is no slip for a run's `dataset`.
            is_plural = str(node.key).rstrip("s") in (candidate.rstrip("s") for candidate in candidates)
            if not is_builtin and is_plural and (not is_related or type(node.value) is list):
                continue
            meant = listing(map(show, candidates), "or")
            reason = f"{name_of(node)} looks like a misspelling of {meant}, so no rule checks it"
            edits = rename_key(node, candidates[0], safe=is_builtin) if is_certain else ()
            failure = Failure(node, reason, "unknown key", f"did you mean {meant}?", edits=edits, on_key=True)
            if level := self._planner.levels.get(rule_id):
                # What stands under the key is unchecked, so a change to it is a new fault.
                hidden = (Failure(node, digest_of(node.value)),)
                self.findings.append(self._finding(rule_id, level, failure, failure._replace(hidden=hidden)))
            for path in (node.path, *intended):
                self._mark(rule_id, path, path)

    def _finding(self, rule_id: str, level: Level, worded: Failure, fault: Failure) -> Finding:
        node = worded.node
        location = node.locate(on_key=worded.on_key)
        related = [Related(note, at.locate() if isinstance(at, Node) else at) for note, at in worded.related]
        if not isinstance(node, Spot) and (alias_key := node.place.alias_key):
            related.append(Related(THROUGH_ALIAS, node.home.source.locate(*alias_key)))
        fingerprint, identity = self._fingerprints.of(rule_id, fault)
        return Finding(
            rule=rule_id,
            level=min(level, worded.level or "error", key=SEVERITY.__getitem__),
            message=worded.reason,
            location=location,
            path=format_path(node.path),
            label=worded.label,
            help=worded.help,
            related=tuple(related),
            edits=worded.edits,
            fingerprint=fingerprint,
            document=node.home.index,
            identity=identity,
        )


def problem_findings(policy: Policy, source: Source, problems: Iterable[Problem]) -> Iterator[Finding]:
    fingerprints = Fingerprints()
    for problem in problems:
        if raised := policy.raised(problem.kind, source.path):
            rule_id, level = raised
            location = source.locate(problem.start, problem.end)
            fingerprint, identity = digest_of(rule_id, location.excerpt.strip()), Identity()
            if problem.path and problem.document < len(source.data):
                node = Document(source, problem.document, source.data[problem.document]).at(problem.path)
                fingerprint, identity = fingerprints.of(rule_id, Failure(node, problem.message, on_key=True))
            yield Finding(
                rule=rule_id,
                level=level,
                message=problem.message,
                location=location,
                path=format_path(problem.path),
                help=problem.help or template_text(policy.rules[rule_id].help),
                related=tuple(
                    Related(note, source.locate(start, end)) for note, start, end in problem.related
                ),
                edits=problem.edits,
                fingerprint=fingerprint,
                document=problem.document,
                identity=identity,
            )


def _worded(step: Step, subject: Node, failure: Failure, context: Context) -> Failure:
    """The failure with its check's own message, help, label, related places and fix."""
    reason, label, advice = failure.reason, failure.label, failure.help
    own_message, own_help, own_label = (text.render(subject, context, reason) for text in step.texts)
    message = own_message or reason
    if failure.is_error and reason not in message:
        message = f"{message}: {reason}"
    elif step.check.label or step.check.at:
        label = own_label
    elif reason not in message and not label and len(reason) <= _LONGEST_LABEL:
        label = reason
    # A suggestion says all that a built-in rule's help would, but a user's help may say anything.
    if not advice or (failure.is_derived and step.is_own):
        advice = f"{own_help} ({advice})" if own_help and advice else own_help or advice
    related, edits = list(failure.related), failure.edits
    for note, place in step.check.related:
        with suppress(EvaluationError, Skipped):
            related.append((note, step.compiled(place).locate(subject, context)))
    if step.check.fix:
        with suppress(EvaluationError, Skipped):
            value = step.compiled(step.check.fix).evaluate(subject, context)
            if value is None or isinstance(value, str | int | float):
                edits = replace_value(failure.node, value, safe=step.check.fix_is_safe) or edits
    return failure._replace(reason=message, label=label, help=advice, related=tuple(related), edits=edits)


def _defect(node: Node, error: Exception) -> Failure:
    frame = extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    advice = f"this is a defect in evallint, at {place}; please report it"
    reason = f"{COULD_NOT_RUN}: {type(error).__name__}: {str(error)[:200]}"
    return Failure(node, reason, help=advice, is_error=True)
