"""SARIF 2.1.0, with what GitHub code scanning needs of it."""

import os
from typing import Any
from urllib.parse import quote

from evallint.core.findings import Finding, Location
from evallint.core.resources import __version__
from evallint.engine.packs.rules import Rule
from evallint.engine.report import Report
from evallint.language.syntax import template_text
from evallint.output.escaping import json_text, visible
from evallint.output.summary import explanation, with_unique_ids

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
# In a message, `[text](target)` is a link and `{0}` a placeholder.
_NO_LINK = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]"})


def render(report: Report, *, colour: bool = False) -> str:
    indexes = {rule_id: index for index, rule_id in enumerate(sorted({f.rule for f in report.findings}))}
    driver = {
        "name": "evallint",
        "version": __version__,
        "rules": [_rule(report.rules[name]) for name in indexes],
    }
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(f, unique_id, indexes[f.rule]) for f, unique_id in with_unique_ids(report.findings)
        ],
        "properties": report.summary._asdict(),
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "shortDescription": {"text": _literal(visible(rule.headline))},
        "fullDescription": {"text": _literal(visible(rule.why or rule.headline))},
        "help": {"text": _literal(visible(template_text(rule.help) or rule.headline))},
        "defaultConfiguration": {"level": _LEVELS[rule.level]},
    }


def _result(finding: Finding, unique_id: str, rule_index: int) -> dict[str, Any]:
    text = "\n".join(explanation(finding._replace(related=())))
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.level],
        "message": {"text": _literal(text)},
        "locations": [_place(finding.location)],
        "relatedLocations": [
            {"id": number, "message": {"text": _literal(visible(note))}, **_place(location)}
            for number, (note, location) in enumerate(finding.related, 1)
        ],
        "partialFingerprints": {"evallint/v2": unique_id},
    }


def _literal(text: str) -> str:
    return (text.translate(_NO_LINK) if "](" in text else text).replace("{", "{{").replace("}", "}}")


def _place(location: Location) -> dict[str, Any]:
    region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), location[1:5], strict=True))
    return {
        "physicalLocation": {"artifactLocation": {"uri": quote(os.fsencode(location.file))}, "region": region}
    }
