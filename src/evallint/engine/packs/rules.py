"""Rules and packs as data, which can be stored as JSON and sent to a worker."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple, cast

from evallint.core.findings import Level, Location
from evallint.language.syntax import Expression, Template

EXAMPLE_FILE = "example.yaml"


class Example(NamedTuple):
    files: dict[str, str]
    line: int | None = None
    message: str = ""
    """What a failing example's finding must contain."""


class Check(NamedTuple):
    """One assertion of a rule, with its own level, place and message."""

    when: Sequence[str]
    """With `over`, what a document needs for the check to run."""
    over: str
    """A view of the typed model, in place of `when`."""
    assertion: Expression | None
    native: str
    """`module:function`, in place of `assertion`."""
    level: Level
    message: Template
    help: Template
    label: Template
    at: Expression | None
    related: Sequence[tuple[str, Expression]]
    loop: tuple[str, Expression] | None
    fix: Expression | None
    fix_is_safe: bool


class Rule(NamedTuple):
    id: str
    level: Level
    """The highest of its checks' levels."""
    location: Location
    checks: Sequence[Check] = ()
    selections: Sequence[tuple[Sequence[str], str]] = ()
    """The `when` and `over` of each check, by which a run tells whether it needs the checks at all."""
    event: str = ""
    """For a rule that the engine raises itself, what it reports."""
    help: Template = ()
    required: bool = False
    unless: Sequence[str] = ()
    validated_by: Sequence[str] = ()
    is_catch_all: bool = False
    """It leaves a fault to its `validated_by` even where those rules are off."""
    is_essential: bool = False
    files: Sequence[str] = ()
    summary: str = ""
    why: str = ""
    see: str = ""
    passing: Sequence[Example] = ()
    failing: Sequence[Example] = ()
    facts: Sequence[str] = ()
    """The kinds of fact that it looks up."""
    schemas: Sequence[str] = ()
    definition: str = ""
    """Its own text, less what is only for readers, so that `explain` gives something to copy."""

    @property
    def is_native(self) -> bool:
        return bool(self.event) or any(check.native for check in self.checks)

    @property
    def selection(self) -> str:
        return ", ".join(
            dict.fromkeys(text for when, over in self.selections for text in ([over] if over else when))
        )

    @property
    def headline(self) -> str:
        """A rule with no summary is described by what it asserts."""
        asserted = (" ".join(Expression(*c.assertion).text.split()) for c in self.checks if c.assertion)
        return self.summary or f"At {self.selection}: {'; '.join(asserted)}"


class FactKind(NamedTuple):
    name: str
    when: Sequence[str]
    files: Sequence[str]
    key: Expression
    data: Expression
    native: str
    """`module:function` that gives the key and the data, in their place."""


class Mistake(NamedTuple):
    """A fault in a pack. One in a rule matters only while that rule is on."""

    rule: str
    message: str
    location: Location
    help: str = ""


class Pack(NamedTuple):
    path: str
    digest: str
    is_builtin: bool
    """It comes from evallint or a plugin, and not from the project."""
    title: str
    rules: Sequence[Rule] = ()
    facts: Sequence[FactKind] = ()
    mistakes: Sequence[Mistake] = ()
    markers: Sequence[str] = ()
    applies: Expression | None = None
    native: str = ""
    """`module:function`, in place of `applies`."""
    adapters: Sequence[str] = ()
    files: Sequence[str] = ()
    seeks_misspellings: bool = True
    schemas: Sequence[str] = ()
    alike: str = ""
    """`module:function`. Its rules run once for all configs to which that gives the same key, unless it is None."""

    @property
    def is_conditional(self) -> bool:
        return bool(self.markers or self.applies or self.native or self.adapters)


class StoredChecks(Sequence[Check]):
    """Most rules select nothing in a run, so their checks stay JSON until one does."""

    def __init__(self, encoded: bytes) -> None:
        self._encoded = encoded

    @cached_property
    def _checks(self) -> list[Check]:
        return list(starmap(Check, json.loads(self._encoded)))

    def __getitem__(self, index: Any) -> Any:
        return self._checks[index]

    def __iter__(self) -> Iterator[Check]:
        return iter(self._checks)

    def __len__(self) -> int:
        return len(self._checks)


def as_stored(packs: Sequence[Pack]) -> list[object]:
    """The packs without their rules' checks, and then the checks of each rule."""
    bare = [pack._replace(rules=[rule._replace(checks=()) for rule in pack.rules]) for pack in packs]
    return [bare, *(rule.checks for pack in packs for rule in pack.rules)]


def revive_packs(lines: Sequence[bytes]) -> list[Pack]:
    """From the JSON of `as_stored`. Expressions are revived when they are compiled."""
    checks = map(StoredChecks, lines[1:])
    return [
        pack._replace(
            rules=[
                Rule(rule_id, level, Location._make(place), next(checks), *rest)
                for rule_id, level, place, _, *rest in cast(Any, pack.rules)
            ],
            facts=list(starmap(FactKind, pack.facts)),
            mistakes=[m._replace(location=Location(*m.location)) for m in starmap(Mistake, pack.mistakes)],
        )
        for pack in starmap(Pack, json.loads(lines[0]))
    ]


def names_rule(pattern: str, rule_id: str) -> bool:
    """A pattern is an id or a prefix of one, with or without a closing `*`, in any letter case."""
    return rule_id.upper().startswith(pattern.rstrip("*").upper())


def named_rules(pattern: str, known: list[str]) -> list[str]:
    """A whole id means that rule alone, although `CARD.WEIGHTS` also begins `CARD.WEIGHTS_SOURCE`."""
    exact = [rule_id for rule_id in known if rule_id.upper() == pattern.upper()]
    return exact or [rule_id for rule_id in known if names_rule(pattern, rule_id)]
