"""What the formats of a check share: the closing line, a finding as one text, and unique ids."""

from collections import Counter
from collections.abc import Iterable, Iterator

from evallint.core.findings import SEVERITY, Finding
from evallint.core.spelling import counted, listing
from evallint.core.store import digest_of
from evallint.engine.report import Report
from evallint.output.escaping import visible


def tally(report: Report) -> str:
    summary = report.summary
    levels = ((report.errors, "error", ""), (report.warnings, "warning", ""), (report.infos, "info", "infos"))
    found = ", ".join(counted(*level) for level in levels if level[0]) or "no findings"
    checked = f"{counted(summary.configs, 'config')}, {counted(summary.checks, 'check')}"
    if not summary.configs:
        checked = "no evaluation config, so no rule applied"
    asides = {
        "fixed": summary.fixed,
        "fixable with --fix": sum(finding.fixable for finding in report.findings),
        "suppressed": summary.suppressed,
        "in the baseline": summary.baselined,
        "fixed since the baseline": summary.mended,
        "excluded": summary.excluded,
    }
    rest = "".join(f"; {count:,} {what}" for what, count in asides.items() if count)
    if summary.recomputed or summary.not_recomputed:
        rest = f"; {counted(summary.recomputed, 'figure')} recomputed, {summary.not_recomputed:,} not{rest}"
    if report.replaced:
        rest += f"; your own rules replace the built-in {listing(map(visible, report.replaced))}"
    return f"{found} in {counted(summary.files, 'file')} ({checked}){rest}"


def statistics(report: Report) -> str:
    """A line for each rule, those that fired most coming first. Empty unless they were asked for."""
    ordered = sorted(report.statistics.items(), key=lambda entry: (-entry[1].fired, -entry[1].ran, entry[0]))
    rows = [f"{ran:>9,}  {fired:>9,}  {visible(rule_id)}\n" for rule_id, (ran, fired) in ordered]
    return "".join([f"{'ran':>9}  {'fired':>9}  rule\n", *rows, "\n"]) if rows else ""


def explanation(finding: Finding) -> list[str]:
    """Safe lines: the message, what was expected, the related places and the help."""
    label = f" ({finding.label})" if finding.label not in finding.message else ""
    places = [f"{note}: {place.file}:{place.line}:{place.column}" for note, place in finding.related]
    advice = [f"help: {finding.help}"] if finding.help else []
    return list(map(visible, [finding.message + label, *places, *advice]))


def with_unique_ids(findings: Iterable[Finding]) -> Iterator[tuple[Finding, str]]:
    seen: Counter[tuple[str, str]] = Counter()
    for finding in findings:
        key = (finding.file, finding.fingerprint)
        seen[key] += 1
        yield finding, digest_of(key, seen[key])


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -SEVERITY[finding.level])
