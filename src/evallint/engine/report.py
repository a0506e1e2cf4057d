"""The result of a check."""

from collections.abc import Mapping
from typing import NamedTuple

from evallint.engine.rules import Rule
from evallint.findings import SEVERITY, Finding, Level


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

    def plus(self, other: "Summary") -> "Summary":
        return Summary(*map(sum, zip(self, other, strict=True)))


class Report(NamedTuple):
    findings: tuple[Finding, ...]
    summary: Summary
    fail_on: Level = "error"
    rules: Mapping[str, Rule] = {}
    files: tuple[str, ...] = ()
    """The files that were checked, named as the findings name them."""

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
