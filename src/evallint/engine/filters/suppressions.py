"""`# evallint: ignore[ID]` comments: reading them, applying them, and reporting the bad ones."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

from evallint.core.findings import Finding, Level, Location
from evallint.core.store import digest_of
from evallint.engine.packs.rules import named_rules
from evallint.engine.settings.policy import Policy, suggest_rule
lazy from evallint.documents.source import Source

WHOLE_FILE = 0
_GAP = r"[ \t]{0,20}"
_COMMENT = re.compile(
    rf"(?<!\S)#{_GAP}evallint{_GAP}:{_GAP}([\w-]{{0,40}}){_GAP}(?:\[([^\]\r\n]{{0,2000}})\])?"
)
_NAME = re.compile(r"[^,\s]+")
_COMMENT_LINE = re.compile(r"(?:---)?[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n)")
_OPENS_A_BLOCK = re.compile(r"[^#\r\n]{0,500}:[ \t]*(?:#|[\r\n])")
_DIRECTIVES = ("ignore", "ignore-file")
_HOW = "write `# evallint: ignore[ID] reason`, or `ignore-file[ID]` for the whole file"


class Suppression(NamedTuple):
    pattern: str
    """Empty for a comment that is not well formed."""
    lines: list[int]
    location: Location
    packs: list[str]
    """The packs that applied to the comment's file."""


def read_suppressions(source: Source, applied: Iterable[str]) -> Iterator[Suppression]:
    comments = list(_COMMENT.finditer(source.text))
    scalars = source.scalar_spans() if comments and source.is_readable else []
    packs = sorted(set(applied))
    skipped_to = 0
    for comment in comments:
        if _is_in_scalar(source.text, scalars, comment.start()):
            continue
        directive = comment[1].lower()
        names = list(_NAME.finditer(source.text, *comment.span(2))) if comment[2] else []
        if directive not in _DIRECTIVES or not names:
            # Prose such as "# evallint: settings for CI" is not an attempt at a suppression.
            if comment[2] is not None or directive.startswith(("ign", "disable", "skip", "noqa")):
                yield Suppression("", [], source.locate(*comment.span()), packs)
            continue
        lines = [WHOLE_FILE]
        if directive == "ignore":
            start = comment.start() - source.lines.position(comment.start())[1] + 1
            if start >= skipped_to:
                skipped_to = _past_comments(source.text, start)
            line = source.lines.position(skipped_to)[0]
            lines = [line, line + 1] if _OPENS_A_BLOCK.match(source.text, skipped_to) else [line]
        for name in names:
            yield Suppression(name[0], lines, source.locate(*name.span()), packs)


def _past_comments(text: str, start: int) -> int:
    while passed := _COMMENT_LINE.match(text, start):
        start = passed.end()
    return start


def _is_in_scalar(text: str, scalars: list[tuple[int, int]], offset: int) -> bool:
    """The line that opens a block scalar can carry a comment, although it lies within the span."""
    index = bisect_right(scalars, (offset, len(text))) - 1
    if index < 0 or offset >= scalars[index][1]:
        return False
    start = scalars[index][0]
    return text[start] not in "|>" or text.find("\n", start, offset) >= 0


class Suppressions:
    """All the suppressions of a run. One in a template serves the files that include it."""

    def __init__(self, stored: Iterable[Any], policy: Policy) -> None:
        self._policy = policy
        self._rule_id = policy.events.get("bad_suppression", "")
        self._named: dict[str, list[str]] = {}
        self._all: dict[Location, Suppression] = {}
        self._covering: dict[tuple[str, int, str], list[Location]] = {}
        self._used: set[Location] = set()
        for pattern, lines, place, packs in stored:
            location = Location(*place)
            if location not in self._all:
                for line, rule_id in product(lines, self._rules_of(pattern)):
                    self._covering.setdefault((location.file, line, rule_id), []).append(location)
            if packs or location not in self._all:
                self._all[location] = Suppression(pattern, lines, location, packs)

    def hides(self, finding: Finding) -> bool:
        file, line = finding.location[:2]
        covering = [c for at in (line, WHOLE_FILE) for c in self._covering.get((file, at, finding.rule), ())]
        self._used.update(covering)
        return bool(covering)

    def faults(self, checked: set[str], *, is_walk: bool) -> Iterator[Finding]:
        """Call it once every finding has been offered to `hides`."""
        for location, suppression in self._all.items():
            active = self._policy.levels(self._policy.profile_of(location.file))
            is_judged = location.file in checked and location not in self._used and self._rule_id in active
            if is_judged and (fault := self._fault(suppression, active, is_walk)):
                fingerprint = digest_of(self._rule_id, suppression.pattern, location.excerpt.strip())
                level = active[self._rule_id]
                yield Finding(
                    self._rule_id, level, fault[0], location, help=fault[1], fingerprint=fingerprint
                )

    def _fault(
        self, suppression: Suppression, active: dict[str, Level], is_walk: bool
    ) -> tuple[str, str] | None:
        pattern = suppression.pattern
        if not pattern:
            return "this comment suppresses nothing", _HOW
        named = self._rules_of(pattern)
        if not named:
            return f"no rule is called '{pattern}'", suggest_rule(pattern, self._policy.ids)
        # Checked alone, a template cannot tell whether the files that include it need the comment.
        applied = (
            rule.id for pack in self._policy.packs if pack.path in suppression.packs for rule in pack.rules
        )
        if (
            self._rule_id in named
            or not set(named) <= active.keys()
            or not (is_walk or set(named) & set(applied))
        ):
            return None
        where = "in this file" if suppression.lines == [WHOLE_FILE] else f"on line {suppression.lines[0]}"
        return f"{pattern} reports nothing {where}, so this suppression is unused", "remove it"

    def _rules_of(self, pattern: str) -> list[str]:
        if pattern not in self._named:
            self._named[pattern] = named_rules(pattern, self._policy.known_ids) if pattern else []
        return self._named[pattern]
