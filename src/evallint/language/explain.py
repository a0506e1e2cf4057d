"""A failed assertion in words: the part that is false, the value found, and the rule's own message."""

from collections.abc import Callable

from evallint.core.spelling import listing
from evallint.documents.nodes import Node
from evallint.language.compiler import Compiler, Term, each_item, wanted_keys
from evallint.language.context import Context, Failed, Failure, not_among
from evallint.language.syntax import REASON, Template
from evallint.language.values import (
    EvaluationError,
    Skipped,
    UnknownField,
    describe,
    identity,
    name_of,
    plain,
    show,
    type_name,
)

_EXPECTATIONS = {
    "==": "",
    "!=": "anything but ",
    "<": "less than ",
    "<=": "at most ",
    ">": "more than ",
    ">=": "at least ",
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def failures_of(term: Term, node: Node, context: Context) -> list[Failure]:
    """None if the assertion holds, or does not apply."""
    try:
        outcome = term.test(node, context)
        if outcome is True:
            return []
        if isinstance(outcome, Failed):
            return outcome.failures
        derived = _EXPLAINERS.get(term.kind, _whole)(term, node, context)
        return [failure._replace(is_derived=True) for failure in derived]
    except Skipped, UnknownField:
        return []
    except EvaluationError as error:
        # A fault in the base revision is shown in today's file.
        is_here = error.node and error.node.document.source is node.document.source
        place = error.node if error.node and (is_here or context.base is None) else node
        if context.is_invalid(place):
            return []
        return [Failure(place, error.message, help=error.help, is_error=True, is_derived=True)]


def _subject(term: Term, node: Node, context: Context) -> str:
    """What to call the value of a term."""
    if term.kind == "name" and term.detail == "key":
        return "the key"
    if term.is_path and term.kind != "filter":
        return name_of(term.locate(node, context))
    if term.kind == "call" and term.detail[0] == "len":
        return f"the length of {_subject(term.parts[0], node, context)}"
    return f"`{term.text}`"


def _whole(term: Term, node: Node, context: Context) -> list[Failure]:
    place = term.culprit(node, context)
    if term.is_path:
        return [Failure(place, f"{name_of(place)} is false; expected true", "expected true")]
    return [Failure(place, f"`{term.text}` does not hold: {name_of(place)} is {show(place.value)}")]


def _comparison(term: Term, node: Node, context: Context) -> list[Failure]:
    (found, bound), symbol = term.parts, term.detail
    if next(found.fields(node, context), None) is None and next(bound.fields(node, context), None):
        found, bound, symbol = bound, found, _MIRRORED.get(symbol, symbol)
    value, limit = found.evaluate(node, context), bound.evaluate(node, context)
    say = show if type_name(value) == type_name(limit) else describe
    label = f"expected {_EXPECTATIONS[symbol]}{say(limit)}"
    source = f" (`{bound.text}`)" if next(bound.fields(node, context), None) else ""
    reason = f"{_subject(found, node, context)} is {say(value)}; {label}{source}"
    place = found.culprit(node, context)
    if symbol == "==" and _is_field(found):
        return [not_among(place, reason, [limit], label)]
    return [Failure(place, reason, label, found=value)]


def _membership(term: Term, node: Node, context: Context) -> list[Failure]:
    item, container = term.parts
    value, among = item.evaluate(node, context), container.evaluate(node, context)
    wanted = term.kind == "membership"
    if next(item.fields(node, context), None) is None or isinstance(among, str):
        verb = "does not contain" if wanted else "must not contain"
        return [
            Failure(term.culprit(node, context), f"{_subject(container, node, context)} {verb} {show(value)}")
        ]
    allowed = list(among)
    say = plain if isinstance(value, str) and all(isinstance(choice, str) for choice in allowed) else show
    choices = ", ".join(map(say, allowed[:20])) + (", …" if len(allowed) > 20 else "")
    label = f"expected {'one' if wanted else 'none'} of: {choices}"
    reason = f"{_subject(item, node, context)} is {show(value)}; {label}"
    place = item.culprit(node, context)
    return [
        not_among(place, reason, allowed, label)
        if wanted and _is_field(item)
        else Failure(place, reason, label)
    ]


def _is_field(term: Term) -> bool:
    """Whether the term's value is the very text at its place, so that an edit there changes it."""
    if term.kind in ("member", "index"):
        return term.parts[0].is_path and _is_field(term.parts[0])
    return (
        term.is_path
        and term.kind not in ("default", "filter")
        and (term.kind, term.detail) != ("name", "key")
    )


def _conjunction(term: Term, node: Node, context: Context) -> list[Failure]:
    """The first false part is reported. The later ones are noted, so that a baseline does not hide them."""
    first, *later = [each for part in term.parts if (each := failures_of(part, node, context))] or [[]]
    hidden = tuple(*each for each in later)
    return [failure._replace(hidden=failure.hidden + hidden) for failure in first]


def _disjunction(term: Term, node: Node, context: Context) -> list[Failure]:
    firsts = [failure for part in term.parts for failure in failures_of(part, node, context)[:1]]
    if len(firsts) < len(term.parts):  # One of them hangs on a field that is invalid.
        return []
    reasons = "; or ".join(f"({failure.reason})" for failure in firsts)
    return [Failure(firsts[-1].node, f"no alternative holds: {reasons}")]


def _implication(term: Term, node: Node, context: Context) -> list[Failure]:
    condition, consequence = term.parts
    failures = failures_of(consequence, node, context)
    return [failure._replace(reason=f"{failure.reason}, as `{condition.text}` holds") for failure in failures]


def _choice(term: Term, node: Node, context: Context) -> list[Failure]:
    condition, first, second = term.parts
    return failures_of(first if condition.test(node, context) else second, node, context)


def _negation(term: Term, node: Node, context: Context) -> list[Failure]:
    inner = term.parts[0]
    place = inner.culprit(node, context)
    if inner.kind == "has_keys":
        place = next(
            place[key] for key in wanted_keys(inner, node, context) or [""] if key in place.mapping or not key
        )
    if inner.kind in ("exists", "has_keys"):
        return [Failure(place, f"{name_of(place)} is not allowed here", on_key=True)]
    return [Failure(place, f"`{inner.text}` must not hold: {name_of(place)} is {show(place.value)}")]


def _exists(term: Term, node: Node, context: Context) -> list[Failure]:
    term.parts[0].evaluate(node, context)  # Raises the MissingField that says what is missing.
    return _whole(term, node, context)


def _has_keys(term: Term, node: Node, context: Context) -> list[Failure]:
    subject = term.parts[0].locate(node, context)
    absent = [key for key in wanted_keys(term, node, context) if key not in subject.mapping]
    missing = [key for key in absent if not context.is_invalid(subject[key])]
    if missing != absent and (not missing or term.detail == "any"):
        return []
    keys = listing(map(show, missing), "and" if term.detail == "all" else "or")
    if not missing or not (isinstance(subject.value, dict) or subject.value is None):
        return [
            Failure(
                subject, f"{name_of(subject)} is {describe(subject.value)}; expected a mapping with {keys}"
            )
        ]
    return [
        Failure(
            subject[missing[0]], f"{name_of(subject)} lacks {keys}", f"needs {keys}", lacking=tuple(missing)
        )
    ]


def _all(term: Term, node: Node, context: Context) -> list[Failure]:
    return [
        failure
        for _ in each_item(term, node, context)
        for failure in failures_of(term.parts[1], node, context)
    ]


def _any(term: Term, node: Node, context: Context) -> list[Failure]:
    items, body = term.parts
    return [
        Failure(
            items.culprit(node, context), f"no item of {_subject(items, node, context)} has `{body.text}`"
        )
    ]


def _call(term: Term, node: Node, context: Context) -> list[Failure]:
    name = term.detail[0]
    if name == "unique":
        return _repeats(term.parts[0], node, context)
    verbs = {
        "matches": "match",
        "contains_any": "contain any of",
        "starts_with": "start with",
        "ends_with": "end with",
    }
    if name not in verbs:
        return _whole(term, node, context)
    subject, wanted = term.parts
    label = f"expected to {verbs[name]} {show(wanted.evaluate(node, context))}"
    reason = f"{_subject(subject, node, context)} is {show(subject.evaluate(node, context))}; {label}"
    return [Failure(subject.culprit(node, context), reason, label)]


def _repeats(items: Term, node: Node, context: Context) -> list[Failure]:
    if items.kind == "map":
        body = items.parts[1]
        found = [
            (body.evaluate(node, context), body.culprit(node, context))
            for _ in each_item(items, node, context)
        ]
    else:
        owner = items.locate(node, context)
        found = [(item.value, item if items.is_path else owner) for item in owner.items()]
    first: dict[object, int] = {}
    return [
        Failure(place, f"{show(value)} is repeated", related=(("first given here", found[earlier][1]),))
        for position, (value, place) in enumerate(found)
        if (earlier := first.setdefault(identity(value), position)) != position
    ]


_EXPLAINERS: dict[str, Callable[[Term, Node, Context], list[Failure]]] = {
    "comparison": _comparison,
    "membership": _membership,
    "exclusion": _membership,
    "conjunction": _conjunction,
    "disjunction": _disjunction,
    "implication": _implication,
    "choice": _choice,
    "negation": _negation,
    "exists": _exists,
    "has_keys": _has_keys,
    "all": _all,
    "any": _any,
    "call": _call,
}


_LONGEST_COMPUTED = 1000


class Message:
    def __init__(self, template: Template, compiled: Compiler) -> None:
        self._pieces = [p if isinstance(p, str) else compiled(p) for p in template]

    def render(self, node: Node, context: Context, reason: str) -> str:
        outer, context.variables = context.variables, {**context.variables, REASON: node.holding(reason)}
        try:
            return "".join(p if isinstance(p, str) else _field(p, node, context) for p in self._pieces)
        finally:
            context.variables = outer


def _field(term: Term, node: Node, context: Context) -> str:
    try:
        found = term.locate(node, context)
    except EvaluationError, Skipped:
        return "(missing)"
    # What a file holds is cut short. What was put into words for this message is not.
    is_written = found.document.at(found.path).value is found.value
    return found.text[:_LONGEST_COMPUTED] if found.text and not is_written else plain(found.value)
