"""A metric card: what a number measures. It may come from any source, and knows nothing of files."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from evallint.core.findings import Location

_REQUIRED: dict[str, tuple[str, ...]] = {
    "event": ("event", "numerator"),
    "unit": ("unit",),
    "eligibility": ("denominator",),
    "query_frame": ("query_frame",),
    "surface": ("surfaces",),
    "time": ("blocks",),
    "missingness": ("missing_states", "retry"),
    "aggregation": ("aggregation", "weights"),
    "uncertainty": ("uncertainty",),
}
UNKNOWN_KEYS = "unknown_keys"
"""The card field that holds a written card's unknown keys."""
_OPTIONAL = {
    "event": ("column", "range", "direction", "claim_set", UNKNOWN_KEYS),
    "eligibility": ("exposure_rule",),
    "aggregation": ("strata",),
}
ALIGNMENT_FIELDS = {name: parts + _OPTIONAL.get(name, ()) for name, parts in _REQUIRED.items()}
"""The nine, each with the card fields that it comes from."""

DECIDING_FIELDS = tuple(parts[0] for parts in ALIGNMENT_FIELDS.values())
CARD_FIELDS = (*(part for parts in _REQUIRED.values() for part in parts), "repeats", "ceiling")
ALIASES = {parts[0]: name for name, parts in ALIGNMENT_FIELDS.items() if name != parts[0]}
"""The other key under which a card may state a field."""

OTHERS = "other_settings"
"""An Unrecorded entry that marks a mapping as partial: what only one card has is then no difference."""


class Verbatim(NamedTuple):
    """A value in which every character and the order of items matter, such as a prompt."""

    value: Any
    excerpt: Any = None
    """The part of it that some sources record in its place. That shows neither agreement nor a difference."""


class Unrecorded(NamedTuple):
    """A field, or an entry of a mapping in one, that the source does not record. It never agrees."""

    reason: str = ""


class Incidental(NamedTuple):
    """An entry of a mapping whose difference is only worth a note, such as a seed."""

    value: Any


class Default(NamedTuple):
    """What holds where a card is silent, or None if nothing does. It is held only against a stated value."""

    value: Any = None


class Score(NamedTuple):
    value: float
    standard_error: float | None = None


class Hashed(NamedTuple):
    """A hash of what really ran. An entry is a card field, or a path in one, such as `denominator.split`."""

    digest: str
    field: str
    """The card field that differs if two digests do, and nothing explains it."""
    difference: str
    """What is said then."""
    settles: tuple[str, ...] = ()
    """The entries that equal digests settle. A difference in one of them explains unequal digests."""
    moved_by: tuple[str, ...] = ()
    """Further entries whose difference explains them."""
    setup: Mapping[str, object] = frozendict()
    """What else goes into the hash and is in no field, by name. Its difference makes theirs only a note."""
    doubt: str = ""
    """Why unequal digests may mean nothing, which makes the field unknown."""
    parts: Callable[[], Sequence[Any]] = tuple
    """Finer hashes, read only for unequal digests. If one of them differs, those after it may."""


class Card(NamedTuple):
    name: str
    fields: Mapping[str, Any]
    """By card field. A value is plain data, and may be or hold Verbatim, Unrecorded and Incidental."""
    label: str = ""
    subject: str = ""
    """Cards that have one, such as `gsm8k/exact_match`, meet only other sources' cards with the same."""
    score: Score | None = None
    proofs: Mapping[str, str] = frozendict()
    """By card field, or by a path in one. Equal proofs settle it; unequal ones say nothing."""
    notes: tuple[str, ...] = ()
    locate: Callable[[str], Location] | None = None
    """Where a card field is stated; for the empty name, where the card is."""
    hashed: Hashed | None = None
    written: Mapping[str, Any] = frozendict()
    """By card field, the author's own words, to show in place of what they were read as."""

    @property
    def task(self) -> str:
        return self.subject.partition("/")[0]


def alignment_field(name: str) -> str | None:
    """The one of the nine that a user's word means: its own name, or that of a card field in its row."""
    word = name.strip().lower().replace("-", "_").replace(" ", "_")
    return next((field for field, parts in ALIGNMENT_FIELDS.items() if word == field or word in parts), None)
