"""The smallest difference between two values of one card field, in words."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from evallint.comparability.card import Incidental, Unrecorded, Verbatim
from evallint.comparability.meaning import Lexicon
from evallint.language.values import show
from evallint.spelling import listing

_SHORT_TEXT = 60
_CONTEXT = 20
_MOST_TOLD = 12


class Remark(NamedTuple):
    kind: Literal["differs", "unknown", "note"]
    topic: str
    """The field or entry concerned, by which many pairs' remarks are summarised."""
    text: str
    shared_gap: str | None = None
    """When neither card states it, why not."""


def in_words(found: Iterable[Remark]) -> str:
    """What neither card states for one reason is said once."""
    texts: list[str] = []
    gaps: dict[str, list[str]] = {}
    for remark in found:
        if remark.shared_gap is None:
            texts.append(remark.text)
        else:
            gaps.setdefault(remark.shared_gap, []).append(remark.topic)
    texts += [f"neither states {listing(topics, 'or')}{why}" for why, topics in gaps.items()]
    return "; ".join(texts[:_MOST_TOLD]) + f"; and {len(texts) - _MOST_TOLD} more" * (len(texts) > _MOST_TOLD)


def remarks(topic: str, a: Any, b: Any, lexicon: Lexicon) -> Iterator[Remark]:
    """None is a value that one side's mapping does not have."""
    if isinstance(a, Unrecorded) or isinstance(b, Unrecorded):
        yield _not_recorded(topic, a, b)
    elif isinstance(a, Incidental) or isinstance(b, Incidental):
        a, b = (side.value if isinstance(side, Incidental) else side for side in (a, b))
        if a is not None and b is not None and lexicon.meaning(a) != lexicon.meaning(b):
            yield Remark("note", topic, f"{topic} is {_against(a, b)}")
    elif isinstance(a, Mapping) and isinstance(b, Mapping):
        ours, theirs = lexicon.entries(a), lexicon.entries(b)
        for name in sorted(ours.keys() | theirs.keys()):
            (key, mine), (other_key, yours) = ours.get(name, ("", None)), theirs.get(name, ("", None))
            yield from remarks(f"{topic}.{key or other_key}", mine, yours, lexicon)
    elif a is None or b is None or lexicon.meaning(a) != lexicon.meaning(b):
        is_set = (isinstance(a, list) or isinstance(b, list)) and a is not None and b is not None
        yield Remark(
            "differs",
            topic,
            _set_difference(topic, a, b, lexicon) if is_set else f"{topic} is {_against(a, b)}",
        )


def unwrapped(value: Any) -> Any:
    """A field's value as plain data."""
    if isinstance(value, Verbatim | Incidental):
        return unwrapped(value.value)
    if isinstance(value, Mapping):
        return {key: unwrapped(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(unwrapped, value))
    is_not_json = isinstance(value, float) and value - value != 0
    return None if isinstance(value, Unrecorded) else str(value) if is_not_json else value


def _not_recorded(topic: str, a: Any, b: Any) -> Remark:
    silent = [side for side in (a, b) if isinstance(side, Unrecorded)]
    why = "".join(f" ({reason})" for reason in dict.fromkeys(side.reason for side in silent) if reason)
    if len(silent) == 2:
        return Remark("unknown", topic, "", why)
    lacking, having, value = ("first", "second", b) if isinstance(a, Unrecorded) else ("second", "first", a)
    return Remark(
        "unknown",
        topic,
        f"the {lacking} does not state {topic}{why}, which the {having} gives as {_shown(value)}",
    )


def _set_difference(topic: str, a: Any, b: Any, lexicon: Lexicon) -> str:
    ours, theirs = (
        {lexicon.meaning(item): item for item in (s if isinstance(s, list) else [s])} for s in (a, b)
    )
    if len(ours) == len(theirs) == 1:
        (mine,), (yours,) = ours.values(), theirs.values()
        return f"{topic} is {_against(mine, yours)}"
    parts = [
        f"only the {side} has {listing(extra, most=5)}"
        for side, own, other in (("first", ours, theirs), ("second", theirs, ours))
        if (extra := [_shown(item) for meaning, item in own.items() if meaning not in other])
    ]
    return f"in {topic}, {', and '.join(parts)}"


def _against(a: Any, b: Any) -> str:
    a, b = unwrapped(a), unwrapped(b)
    if a is not None and b is not None and _shown(a) == _shown(b):
        a, b = (
            side if isinstance(side, str) else json.dumps(side, sort_keys=True, default=str)
            for side in (a, b)
        )
    if isinstance(a, str) and isinstance(b, str) and max(len(a), len(b)) > _SHORT_TEXT:
        start = _common_length(a, b)
        tail = _common_length(a[start:][::-1], b[start:][::-1])
        a, b = (_around(side, start, len(side) - tail) for side in (a, b))
    return f"{_shown(a)} against {_shown(b)}"


def _common_length(a: str, b: str) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _around(text: str, start: int, end: int) -> str:
    first, last = max(0, start - _CONTEXT), end + _CONTEXT
    return "…" * (first > 0) + text[first:last] + "…" * (last < len(text))


def _shown(value: Any) -> str:
    return "nothing" if value is None else show(unwrapped(value))
