"""The nine-field alignment of two cards."""

from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple

from evallint.comparability.card import ALIGNMENT_FIELDS, Card, Incidental, Unrecorded
from evallint.comparability.difference import Remark, in_words, remarks, unwrapped
from evallint.comparability.meaning import Lexicon
from evallint.comparability.vocabulary import PLAIN
from evallint.language.values import show

Status = Literal["aligned", "differs", "unknown", "varied"]
Verdict = Literal["comparable", "undetermined", "not_directly_comparable"]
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


def align(a: Card, b: Card, varies: Collection[str] = (), lexicon: Lexicon = PLAIN) -> Alignment:
    fields: dict[str, FieldAlignment] = {}
    notes = list(dict.fromkeys(a.notes + b.notes))
    for name, parts in ALIGNMENT_FIELDS.items():
        found = [remark for part in parts for remark in _remarks_on(part, part == parts[0], a, b, lexicon)]
        notes += [remark.text for remark in found if remark.kind == "note"]
        fields[name] = _judge(found, _row(a, parts), _row(b, parts), may_vary=name in varies)
    for part in ("repeats", "higher_is_better"):
        ours, theirs = a.fields.get(part), b.fields.get(part)
        if ours is not None and theirs is not None:
            notes += [remark.text for remark in remarks(part, Incidental(ours), Incidental(theirs), lexicon)]
    first, second = (permitted_scopes(card.fields.get("ceiling"), lexicon) for card in (a, b))
    shared = None if first is None or second is None else tuple(scope for scope in first if scope in second)
    return Alignment(fields, tuple(notes), shared)


def permitted_scopes(ceiling: Any, lexicon: Lexicon = PLAIN) -> tuple[str, ...] | None:
    """`fixture` permits none. None when no ceiling is stated."""
    stated = lexicon.stated("ceiling", ceiling)
    if stated is None:
        return () if ceiling == [] else None
    named = {lexicon.meaning(scope) for scope in (stated if isinstance(stated, list) else [stated])}
    return tuple(scope for scope in SCOPES if lexicon.meaning(scope) in named)


def _remarks_on(part: str, is_deciding: bool, a: Card, b: Card, lexicon: Lexicon) -> Iterator[Remark]:
    ours, theirs = (lexicon.stated(part, card.fields.get(part)) for card in (a, b))
    if ours is None and theirs is None and not is_deciding:
        return
    ours, theirs = (Unrecorded() if side is None else side for side in (ours, theirs))
    found = remarks(part, ours, theirs, lexicon)
    is_proven = part in a.proofs and a.proofs[part] == b.proofs.get(part)
    yield from (remark for remark in found if remark.kind == "note" or not is_proven)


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
    return unwrapped(card.fields.get(parts[0]))
