"""Annotations for GitHub Actions."""

from evallint.core.findings import Finding
from evallint.engine.report import Report
from evallint.output.escaping import visible
from evallint.output.summary import explanation, statistics, tally, worst_first

_COMMANDS = {"error": "error", "warning": "warning", "info": "notice"}
_SHOWN_PER_LEVEL = 10
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report, *, colour: bool = False) -> str:
    lines = [_annotation(finding) for finding in worst_first(report.findings)]
    left_out = sum(
        max(0, count - _SHOWN_PER_LEVEL) for count in (report.errors, report.warnings, report.infos)
    )
    if left_out:
        lines.append(
            f"GitHub shows {_SHOWN_PER_LEVEL} annotations per level: {left_out:,} more are only in this log"
        )
    return "\n".join([*lines, statistics(report) + tally(report), ""])


def _annotation(finding: Finding) -> str:
    properties = {"file": finding.file, "line": finding.line, "endLine": finding.end_line}
    # GitHub refuses columns on an annotation that spans lines.
    if finding.line == finding.end_line:
        properties |= {"col": finding.column, "endColumn": finding.end_column}
    properties["title"] = finding.rule
    listed = ",".join(
        f"{name}={visible(str(value)).translate(_IN_PROPERTY)}" for name, value in properties.items()
    )
    message = "\n".join(explanation(finding)).translate(_IN_MESSAGE)
    return f"::{_COMMANDS[finding.level]} {listed}::{message}"
