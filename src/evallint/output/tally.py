"""The closing line of a report: what was found, and how much was checked."""

from __future__ import annotations

from evallint.engine.report import Report
from evallint.spelling import counted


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
        "mended since the baseline": summary.mended,
        "excluded": summary.excluded,
    }
    rest = "".join(f"; {count:,} {what}" for what, count in asides.items() if count)
    return f"{found} in {counted(summary.files, 'file')} ({checked}){rest}"
