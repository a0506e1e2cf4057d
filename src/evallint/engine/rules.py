"""Rules and packs as data, which can be stored as JSON and sent to a worker."""

from typing import Any, NamedTuple

from evallint.findings import Level, Location

UNREAD = ("YAML.SYNTAX", "YAML.LIMIT", "YAML.UNREADABLE")
"""These say that no other rule could run on a file."""

Bound = list[Any]
"""An expression's text and its checked tree."""
Template = list[Any]
"""Pieces of text, and a Bound for each field."""
Example = str | dict[str, str]
"""One file's text, or several files by name."""


class Rule(NamedTuple):
    id: str
    level: Level
    location: Location
    when: list[str]
    assertion: Bound | None
    """None for the rules that the engine raises itself."""
    message: Template
    help: Template
    required: bool
    unless: list[str]
    fix: Bound | None
    fix_is_safe: bool
    summary: str
    why: str
    see: str
    passing: list[Example]
    failing: list[Example]
    facts: list[str]
    """The kinds of fact that it looks up."""

    @property
    def headline(self) -> str:
        """A rule with no summary is described by what it asserts."""
        asserted = " ".join(self.assertion[0].split()) if self.assertion else ""
        return self.summary or f"At {', '.join(self.when)}: {asserted}"


class FactKind(NamedTuple):
    name: str
    when: list[str]
    key: Bound
    data: Bound


class Pack(NamedTuple):
    path: str
    digest: str
    is_builtin: bool
    title: str
    markers: list[str]
    applies: Bound | None
    facts: list[FactKind]
    rules: list[Rule]
    schemas: list[str]
    """The schema files that its rules name."""
    seeks_misspellings: bool

    @property
    def is_conditional(self) -> bool:
        return bool(self.markers or self.applies)


def files_of(example: Example) -> dict[str, str]:
    return {"example.yaml": example} if isinstance(example, str) else example


def revive_pack(stored: Any) -> Pack:
    pack = Pack(*stored)
    rules = [Rule(name, level, Location(*place), *rest) for name, level, place, *rest in stored[7]]
    return pack._replace(facts=[FactKind(*kind) for kind in pack.facts], rules=rules)


def names_rule(pattern: str, rule_id: str) -> bool:
    """A pattern is an id or a prefix of one, with or without a closing `*`, in any letter case."""
    return rule_id.upper().startswith(pattern.rstrip("*").upper())


def named_rules(pattern: str, known: list[str]) -> list[str]:
    """A whole id means that rule alone, although `CARD.WEIGHTS` also begins `CARD.WEIGHTS_SOURCE`."""
    exact = [rule_id for rule_id in known if rule_id.upper() == pattern.upper()]
    return exact or [rule_id for rule_id in known if names_rule(pattern, rule_id)]
