"""The JSON report, whose fields are a contract."""

from typing import Any

from evallint.core.findings import Finding, Location
from evallint.engine.report import Report
from evallint.output.escaping import json_text


def render(report: Report, *, colour: bool = False) -> str:
    counts = {"errors": report.errors, "warnings": report.warnings, "infos": report.infos}
    findings = [finding_record(finding) for finding in report.findings]
    summary = report.summary._asdict() | counts | {"replaced": report.replaced}
    usage = {"statistics": {rule_id: each._asdict() for rule_id, each in report.statistics.items()}}
    return json_text(
        {"version": 1, "findings": findings, "summary": summary} | (usage if report.statistics else {})
    )


def finding_record(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "level": finding.level,
        "message": finding.message,
        "label": finding.label,
        "help": finding.help,
        **place_record(finding.location),
        "path": finding.path,
        "related": [{"message": note, **place_record(location)} for note, location in finding.related],
        "fixable": finding.fixable,
    }


def place_record(location: Location) -> dict[str, Any]:
    return dict(zip(Location._fields[:5], location, strict=False))
