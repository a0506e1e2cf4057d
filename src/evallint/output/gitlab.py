"""A GitLab code quality report."""

from evallint.engine.report import Report
from evallint.output.escaping import json_text
from evallint.output.summary import explanation, with_unique_ids

_SEVERITIES = {"error": "major", "warning": "minor", "info": "info"}


def render(report: Report, *, colour: bool = False) -> str:
    return json_text(
        [
            {
                "description": explanation(finding)[0],
                "check_name": finding.rule,
                "fingerprint": unique_id,
                "severity": _SEVERITIES[finding.level],
                "location": {"path": finding.file, "lines": {"begin": finding.line, "end": finding.end_line}},
            }
            for finding, unique_id in with_unique_ids(report.findings)
        ]
    )
