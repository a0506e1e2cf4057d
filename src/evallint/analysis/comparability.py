"""The nine-field alignment of two cards, with the smallest difference in each field put into words."""

import json
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from evallint.core.spelling import listing
from evallint.language.values import show
from evallint.model.card import (
    ALIGNMENT_FIELDS,
    OTHERS,
    UNKNOWN_KEYS,
    Card,
    Default,
    Hashed,
    Incidental,
    Unrecorded,
    Verbatim,
)
from evallint.model.meaning import Lexicon
from evallint.model.written_card import PLAIN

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
    if len(texts) > _MOST_TOLD:
        texts[_MOST_TOLD:] = [f"and {len(texts) - _MOST_TOLD} more"]
    return "; ".join(texts)


def _remarks(topic: str, a: Any, b: Any, lexicon: Lexicon) -> Iterator[Remark]:
    """None is a value that one side's mapping does not have."""
    if isinstance(a, Default) or isinstance(b, Default):
        if not all(isinstance(side, Default | None) for side in (a, b)):
            a, b = ((side.value or Unrecorded()) if isinstance(side, Default) else side for side in (a, b))
            yield from _remarks(topic, a, b, lexicon)
    elif isinstance(a, Unrecorded) or isinstance(b, Unrecorded):
        yield _not_recorded(topic, a, b)
    elif isinstance(a, Incidental) or isinstance(b, Incidental):
        a, b = (side.value if isinstance(side, Incidental) else side for side in (a, b))
        if a is not None and b is not None and lexicon.meaning(a) != lexicon.meaning(b):
            yield Remark("note", topic, f"{topic} is {_against(a, b)}")
    elif isinstance(a, Mapping) and isinstance(b, Mapping):
        yield from _remarks_on_entries(topic, a, b, lexicon)
    elif a is not None and b is not None and lexicon.meaning(a) == lexicon.meaning(b):
        return
    elif _is_excerpt(a, b) or _is_excerpt(b, a):
        side = "first" if _is_excerpt(a, b) else "second"
        yield Remark("unknown", topic, f"the {side} records only part of {topic}, and that part is the same")
    elif (isinstance(a, list) or isinstance(b, list)) and a is not None and b is not None:
        yield Remark("differs", topic, _set_difference(topic, a, b, lexicon))
    else:
        yield Remark("differs", topic, f"{topic} is {_against(a, b)}")


def _remarks_on_entries(
    topic: str, a: Mapping[str, Any], b: Mapping[str, Any], lexicon: Lexicon
) -> Iterator[Remark]:
    ours, theirs = lexicon.entries(a), lexicon.entries(b)
    gaps = [gap for side in (a, b) if isinstance(gap := side.get(OTHERS), Unrecorded)]
    for name in sorted(ours.keys() | theirs.keys()):
        (key, mine), (other_key, yours) = ours.get(name, ("", None)), theirs.get(name, ("", None))
        key = key or other_key
        if not gaps or (key != OTHERS and mine is not None and yours is not None):
            yield from _remarks(f"{topic}.{key}", mine, yours, lexicon)
    if len(gaps) == 2:
        yield _not_recorded(f"{topic}.{OTHERS}", *gaps)
    elif gaps:
        side, why = "first" if OTHERS in a else "second", gaps[0].reason
        yield Remark("unknown", f"{topic}.{OTHERS}", f"the {side} states only part of {topic} ({why})")


def _is_excerpt(part: Any, whole: Any) -> bool:
    are_verbatim = isinstance(part, Verbatim) and isinstance(whole, Verbatim)
    return are_verbatim and whole.excerpt is not None and part.value == whole.excerpt


def _unwrapped(value: Any) -> Any:
    """A field's value as plain data."""
    if isinstance(value, Verbatim | Incidental | Default):
        return _unwrapped(value.value)
    if isinstance(value, Mapping):
        return {key: _unwrapped(item) for key, item in value.items() if key != OTHERS}
    if isinstance(value, list):
        return list(map(_unwrapped, value))
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return None if isinstance(value, Unrecorded) else value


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
    a, b = _unwrapped(a), _unwrapped(b)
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
    return ("…" if first else "") + text[first:last] + ("…" if last < len(text) else "")


def _shown(value: Any) -> str:
    return "nothing" if value is None else show(_unwrapped(value))


type Status = Literal["aligned", "differs", "unknown", "varied", "assumed"]
type Verdict = Literal["comparable", "undetermined", "not_directly_comparable"]
SCOPES = ("live", "population", "causal", "cross-engine", "rank")


class FieldAlignment(NamedTuple):
    status: Status
    a: Any
    b: Any
    reason: str
    remarks: tuple[Remark, ...] = ()
    """What the reason is made of."""


class Alignment(NamedTuple):
    fields: dict[str, FieldAlignment]
    notes: tuple[str, ...]
    ceiling: tuple[str, ...] | None
    """The scopes that both cards permit; None if either does not say."""

    @property
    def verdict(self) -> Verdict:
        if self.having("differs"):
            return "not_directly_comparable"
        return "undetermined" if self.having("unknown") else "comparable"

    def having(self, status: Status) -> list[str]:
        return [name for name, field in self.fields.items() if field.status == status]


def align(
    a: Card, b: Card, varies: Collection[str] = (), lexicon: Lexicon = PLAIN, assume: Collection[str] = ()
) -> Alignment:
    fields: dict[str, FieldAlignment] = {}
    notes = list(dict.fromkeys(a.notes + b.notes))
    remarked = _all_remarks(a, b, lexicon)
    for name, parts in ALIGNMENT_FIELDS.items():
        found = [remark for remark in remarked if _is_under(remark, parts)]
        notes += [remark.text for remark in found if remark.kind == "note"]
        fields[name] = _judge(found, _row(a, parts), _row(b, parts), may_vary=name in varies)
        if fields[name].status == "unknown" and name in assume:
            fields[name] = fields[name]._replace(status="assumed")
    # Between written cards the direction is no note, but a part of the event.
    for part in ("repeats",) if a.written and b.written else ("repeats", "higher_is_better"):
        ours, theirs = a.fields.get(part), b.fields.get(part)
        if ours is not None and theirs is not None:
            notes += [remark.text for remark in _remarks(part, Incidental(ours), Incidental(theirs), lexicon)]
    first, second = (_permitted_scopes(card.fields.get("ceiling"), lexicon) for card in (a, b))
    shared = None if first is None or second is None else tuple(scope for scope in first if scope in second)
    return Alignment(fields, tuple(notes), shared)


def _permitted_scopes(ceiling: Any, lexicon: Lexicon) -> tuple[str, ...] | None:
    """`fixture` permits none. None when no ceiling is stated."""
    stated = lexicon.stated("ceiling", ceiling)
    if stated is None:
        return () if ceiling == [] else None
    named = {lexicon.meaning(scope) for scope in (stated if isinstance(stated, list) else [stated])}
    return tuple(scope for scope in SCOPES if lexicon.meaning(scope) in named)


def _remarks_on(part: str, is_deciding: bool, a: Card, b: Card, lexicon: Lexicon) -> Iterator[Remark]:
    ours, theirs = (lexicon.stated(part, card.fields.get(part)) for card in (a, b))
    if not is_deciding and all(isinstance(side, Default | None) for side in (ours, theirs)):
        return
    if part == UNKNOWN_KEYS:
        for remark in _remarks("", ours or {}, theirs or {}, lexicon):
            yield Remark("unknown", part, f"the unknown key {remark.text.removeprefix('.')}")
        return
    if part == "missing_states":
        ours, theirs = _for_each_status(ours, theirs), _for_each_status(theirs, ours)
    ours, theirs = (Unrecorded() if side is None else side for side in (ours, theirs))
    yield from _remarks(part, ours, theirs, lexicon)


def _for_each_status(policy: Any, other: Any) -> Any:
    """One word is the policy for every status that the other card names."""
    return dict.fromkeys(other, policy) if isinstance(policy, str) and isinstance(other, Mapping) else policy


def _all_remarks(a: Card, b: Card, lexicon: Lexicon) -> list[Remark]:
    """What the cards' settings show, less what proofs and hashes settle, with what only the hashes show."""
    found = [
        remark
        for parts in ALIGNMENT_FIELDS.values()
        for part in parts
        for remark in _remarks_on(part, part == parts[0], a, b, lexicon)
    ]
    settled = {entry for entry, proof in a.proofs.items() if b.proofs.get(entry) == proof}
    for ours, theirs in _hashes(a.hashed, b.hashed):
        if ours.digest != theirs.digest:
            found = _unsettled(found, settled)
            return [*found, *_unequal(ours, theirs, found)]
        settled |= set(ours.settles) & set(theirs.settles)
    return _unsettled(found, settled)


def _hashes(a: Hashed | None, b: Hashed | None) -> list[tuple[Hashed, Hashed]]:
    if a is None or b is None or a.difference != b.difference:  # Each framework hashes in its own way.
        return []
    finer = list(zip(a.parts(), b.parts(), strict=False)) if a.digest != b.digest else []
    return finer or [(a, b)]


def _unequal(a: Hashed, b: Hashed, found: list[Remark]) -> Iterator[Remark]:
    causes = (*a.settles, *a.moved_by)
    if any(remark.kind == "differs" and _is_under(remark, causes) for remark in found):
        return
    topic, doubt = f"{a.field}.hash", a.doubt or b.doubt
    if excuses := [name for name in a.setup if a.setup[name] != b.setup.get(name)]:
        yield Remark("note", topic, f"{a.difference}, which {listing(excuses, 'or')} may explain")
    elif doubt:
        yield Remark("unknown", topic, f"{a.difference}, though {doubt}")
    else:
        yield Remark("differs", topic, f"{a.difference}, and no setting explains it")


def _unsettled(found: list[Remark], settled: Collection[str]) -> list[Remark]:
    return [remark for remark in found if remark.kind == "note" or not _is_under(remark, settled)]


def _is_under(remark: Remark, entries: Collection[str]) -> bool:
    return any(f"{remark.topic}.".startswith(f"{entry}.") for entry in entries)


def _judge(found: list[Remark], a: Any, b: Any, *, may_vary: bool) -> FieldAlignment:
    differences, gaps = (
        [remark for remark in found if remark.kind == kind] for kind in ("differs", "unknown")
    )
    # An axis that one card leaves out is not known to vary.
    is_varied = may_vary and not any("." not in gap.topic for gap in gaps)
    status: Status
    if is_varied and (differences or gaps):
        status, causes = "varied", differences or gaps
    elif differences and not may_vary:
        status, causes = "differs", differences
    elif gaps:
        status, causes = "unknown", gaps
    else:
        said = f"both state {show(a)}" if a == b else f"{show(a)} and {show(b)} mean the same"
        return FieldAlignment("aligned", a, b, said)
    return FieldAlignment(status, a, b, in_words(causes), tuple(causes))


def _row(card: Card, parts: tuple[str, ...]) -> Any:
    """The value of the row's first card field. A difference in its second is told in the reason."""
    return _unwrapped(card.written.get(parts[0], card.fields.get(parts[0])))
