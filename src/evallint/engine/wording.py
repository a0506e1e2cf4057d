"""Failures and reading problems to findings: the message, the help, the place and the fix."""

from __future__ import annotations

from typing import Any

from evallint.documents.edits import replace_value
from evallint.documents.nodes import Document, Node, format_path
from evallint.documents.problems import Problem
from evallint.documents.source import Source
from evallint.engine.fingerprints import Fingerprints
from evallint.engine.plan import Step
from evallint.findings import SEVERITY, Edit, Finding, Related
from evallint.language.context import Context
from evallint.language.explain import failures_of
from evallint.language.failures import Failure
from evallint.language.messages import template_text
from evallint.language.values import EvaluationError
from evallint.store import digest_of

_LONGEST_LABEL = 80


def failure_finding(
    step: Step,
    subject: Node,
    failure: Failure,
    context: Context,
    fingerprints: Fingerprints,
    *,
    is_placed: bool,
) -> Finding:
    """`is_placed` says that a function gave the failure, so its help is whole and not a mere suggestion."""
    rule, node, reason = step.rule, failure.node, failure.reason
    message, label = step.message.render(subject, context, reason) or reason, failure.label
    if reason not in message:
        message, label = (
            (f"{message}: {reason}", label) if failure.is_error else (message, label or _as_label(reason))
        )
    advice = failure.help
    # A suggestion says all that a built-in rule's help would, but a user's help may say anything.
    if not advice or (step.bit and not is_placed):
        own = step.help.render(subject, context, reason)
        advice = f"{own} ({advice})" if own and advice else own or advice
    return Finding(
        rule=rule.id,
        level=min(step.level, failure.level or "error", key=SEVERITY.__getitem__),
        message=message,
        location=node.locate(on_key=failure.on_key),
        path=format_path(node.path),
        label=label,
        help=advice,
        related=tuple(
            Related(note, at.locate() if isinstance(at, Node) else at) for note, at in failure.related
        ),
        edits=_declared_fix(step, subject, node, context) or failure.edits,
        fingerprint=fingerprints.of(rule.id + failure.unreported, node, reason),
        document=node.home.index,
    )


def problem_finding(step: Step, source: Source, problem: Problem, fingerprints: Fingerprints) -> Finding:
    location = source.locate(problem.start, problem.end)
    fingerprint = digest_of(problem.rule, problem.message, location.excerpt.strip())
    if problem.path and problem.document < len(source.data):
        node = Document(source, problem.document, source.data[problem.document]).at(problem.path)
        fingerprint = fingerprints.of(problem.rule, node, problem.message)
    return Finding(
        rule=problem.rule,
        level=step.level,
        message=problem.message,
        location=location,
        path=format_path(problem.path),
        help=problem.help or template_text(step.rule.help),
        related=tuple(Related(note, source.locate(start, end)) for note, start, end in problem.related),
        edits=problem.edits,
        fingerprint=fingerprint,
        document=problem.document,
    )


def _as_label(reason: str) -> str:
    return reason if len(reason) <= _LONGEST_LABEL else ""


def _declared_fix(step: Step, subject: Node, at_fault: Node, context: Context) -> tuple[Edit, ...]:
    if step.fix is None:
        return ()
    try:
        value = step.fix.evaluate(subject, context)
    except EvaluationError:
        return ()
    is_scalar = value is None or isinstance(value, str | int | float)
    if not is_scalar or _still_fails(step, subject, at_fault, value, context):
        return ()
    return replace_value(at_fault, value, safe=step.rule.fix_is_safe)


def _still_fails(step: Step, subject: Node, at_fault: Node, value: object, context: Context) -> bool:
    """A fix that does not mend its fault would be applied again on every run."""
    node = at_fault
    while node.parent is not None and node.path != subject.path:
        value, node = _with(node.parent.value, node.key, value), node.parent
    if node.path != subject.path:
        return False
    failures, _ = failures_of(step.assertion, subject.holding(value), context)
    return any(failure.node.path == at_fault.path for failure in failures)


def _with(container: Any, key: Any, value: object) -> Any:
    if isinstance(container, list):
        return [value if index == key else item for index, item in enumerate(container)]
    return {**container, key: value} if isinstance(container, dict) else container
