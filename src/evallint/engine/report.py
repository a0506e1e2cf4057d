"""The result of a check, and its file names as a reader wants them."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from evallint.core.findings import SEVERITY, Finding, Level, Location, Related
from evallint.engine.packs.rules import Rule

type Namer = Callable[[str], str]


def namer(folder: str) -> Namer:
    """Names files relative to `folder`, with forward slashes."""
    prefix = os.path.join(os.path.realpath(folder), "")
    outside = cache(lambda path: os.path.relpath(path, prefix))
    return lambda path: (path[len(prefix) :] if path.startswith(prefix) else outside(path)).replace(
        os.sep, "/"
    )


def renamed_location(location: Location, name: Namer) -> Location:
    return Location(name(location.file), *location[1:])


def renamed_finding(finding: Finding, name: Namer) -> Finding:
    related = tuple(Related(note, renamed_location(place, name)) for note, place in finding.related)
    return finding._replace(location=renamed_location(finding.location, name), related=related)


def relative_to(folder: str, report: Report) -> Report:
    name = namer(folder)
    findings = tuple(renamed_finding(finding, name) for finding in report.findings)
    return report._replace(findings=findings, files=tuple(map(name, report.files)))


class Summary(NamedTuple):
    """How much was checked, so that "nothing applied" is not mistaken for "all passed"."""

    files: int = 0
    configs: int = 0
    """The documents to which some rule applied."""
    checks: int = 0
    """How many times an assertion ran."""
    excluded: int = 0
    suppressed: int = 0
    baselined: int = 0
    mended: int = 0
    """Baseline entries whose fault is gone."""
    fixed: int = 0
    recomputed: int = 0
    """Stated figures that were held against their data or their counts."""
    not_recomputed: int = 0

    def plus(self, other: Summary) -> Summary:
        return Summary(*map(sum, zip(self, other, strict=True)))


class Usage(NamedTuple):
    """How often a rule ran, and how often it fired."""

    ran: int
    fired: int


class Report(NamedTuple):
    findings: tuple[Finding, ...]
    summary: Summary
    fail_on: Level = "error"
    rules: Mapping[str, Rule] = frozendict()
    files: tuple[str, ...] = ()
    """The files that were checked, named as the findings name them."""
    replaced: tuple[str, ...] = ()
    """The built-in rules in whose place the project has its own."""
    statistics: Mapping[str, Usage] = frozendict()
    """By rule, if they were asked for."""

    def plus(self, other: Report) -> Report:
        ids = {**self.statistics, **other.statistics}
        counts = ([each.statistics.get(i, (0, 0)) for each in (self, other)] for i in ids)
        return Report(
            tuple(sorted(self.findings + other.findings, key=reading_order)),
            self.summary.plus(other.summary),
            other.fail_on,
            {**self.rules, **other.rules},
            self.files + other.files,
            tuple(dict.fromkeys(self.replaced + other.replaced)),
            {i: Usage(*map(sum, zip(*pair, strict=True))) for i, pair in zip(ids, counts, strict=True)},
        )

    @property
    def errors(self) -> int:
        return self._count("error")

    @property
    def warnings(self) -> int:
        return self._count("warning")

    @property
    def infos(self) -> int:
        return self._count("info")

    @property
    def ok(self) -> bool:
        return not any(map(self.fails, self.findings))

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 1

    def fails(self, finding: Finding) -> bool:
        return SEVERITY[finding.level] >= SEVERITY[self.fail_on]

    def _count(self, level: Level) -> int:
        return sum(finding.level == level for finding in self.findings)


def reading_order(finding: Finding) -> tuple[Any, ...]:
    return finding.location[:3], finding.rule, finding.message
