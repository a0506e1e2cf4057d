"""What the formats for CI services share: a finding as one text, and an id that is unique in the report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from evallint.findings import SEVERITY, Finding
from evallint.output.escaping import visible
from evallint.store import digest_of


def explanation(finding: Finding) -> list[str]:
    """Safe lines: the message, what was expected, the related places and the help."""
    label = f" ({finding.label})" if finding.label not in finding.message else ""
    places = [f"{note}: {place.file}:{place.line}:{place.column}" for note, place in finding.related]
    return list(
        map(visible, [finding.message + label, *places, *([f"help: {finding.help}"] * bool(finding.help))])
    )


def with_unique_ids(findings: Iterable[Finding]) -> Iterator[tuple[Finding, str]]:
    seen: Counter[tuple[str, str]] = Counter()
    for finding in findings:
        key = (finding.file, finding.fingerprint)
        seen[key] += 1
        yield finding, digest_of(key, seen[key])


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -SEVERITY[finding.level])
