"""The report of `audit`."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, get_args
from urllib.parse import quote

from evallint.commands.audit import Audit, AuditedConfig, Item, Status
from evallint.core.files import top_of_repository
from evallint.core.findings import Location
from evallint.core.resources import __version__
from evallint.core.spelling import counted
from evallint.engine.report import namer
from evallint.model.audit import Cell, Table, linked
from evallint.output.comparison import comparison_blocks, comparison_record
from evallint.output.escaping import json_text, markup
from evallint.output.json import finding_record, place_record
from evallint.output.markdown import ROOM_IN_A_COMMENT
from evallint.output.page import Block, Heading, Line, Verdict, draw

type Linker = Callable[[str], str]
"""From a file's name to its address."""

_SUMMARY = {
    "verdict": "Verdict",
    "file": "File",
    "pass": "Passed",
    "fail": "Failed",
    "not_checked": "Not checked",
}
_CHECKLIST = {"status": "Status", "item": "Requirement", "reason": "Reason", "place": "Place"}
_FINDINGS = {"place": "Place", "rule": "Rule", "message": "Finding"}
_MOST_IN_A_COMMENT = 100
_HOSTS = {
    "GITHUB_WORKSPACE": "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/blob/{GITHUB_SHA}/",
    "CI_PROJECT_DIR": "{CI_PROJECT_URL}/-/blob/{CI_COMMIT_SHA}/",
}
"""Where a CI job's files are on the web, by the variable that names its checkout."""


def render(audit: Audit, name: str, *, colour: bool = False, folder: str = "") -> str:
    """`folder` is where the report will stand, which its links start from."""
    if name == "json":
        record = {"version": 1, "compliant": audit.ok, "files": audit.files, "evallint": __version__}
        record |= {"date": audit.date.isoformat(), "changed_since": audit.changed_since}
        return json_text(record | {"configs": list(map(_config_record, audit.configs))}, indent=2)
    configs, address = sorted(audit.configs, key=lambda config: config.ok), _linker(folder)
    if name == "markdown":
        return _comment(audit, configs, address)
    summary = (
        _summary(configs, [f"#config-{number}" for number in range(len(configs))]) if len(configs) > 1 else []
    )
    details: list[Block] = []
    for number, config in enumerate(configs):
        details += [
            Heading(_title(config), f"config-{number}"),
            *_checklist(config, address),
            *_figures(config),
        ]
    # A reviewer's page opens with the verdict; a terminal shows its end.
    if name == "text":
        return draw([_stamp(audit), *details, *summary, _verdict(audit)], name, colour=colour)
    return draw([_verdict(audit), _stamp(audit), *summary, *details], name)


def _config_record(config: AuditedConfig) -> dict[str, Any]:
    return {
        "file": config.file,
        "document": config.document,
        "compliant": config.ok,
        "items": [_item_record(item) for item in config.items],
        "tables": [{"id": t.id, "title": t.title, "rows": t.rows, "notes": t.notes} for t in config.tables],
        "comparisons": [
            {"id": name, **comparison_record(comparison)} for name, comparison in config.comparisons
        ],
    }


def _item_record(item: Item) -> dict[str, Any]:
    described = dict(zip(Item._fields[:5], item, strict=False))
    described["applies"] = item.applies
    return described | place_record(item.location) | {"findings": list(map(finding_record, item.findings))}


def _comment(audit: Audit, configs: list[AuditedConfig], address: Linker) -> str:
    """Markdown for a pull request: what fails is in view, the rest is folded, and it all fits in a comment."""
    listed = configs[:_MOST_IN_A_COMMENT]
    summary = _summary(listed, [address(config.file) for config in listed]) if listed else []
    parts: list[list[str]] = []
    for config in listed:
        checklist, figures = list(_checklist(config, address)), list(_figures(config))
        if config.ok:
            parts.append(["", _folded(_title(config), checklist + figures)])
        else:
            opened = draw([Heading(_title(config)), *checklist], "markdown")
            parts.append([opened, _folded(f"Figures of {_title(config)}", figures)])
    head = draw([_verdict(audit), _stamp(audit), *summary], "markdown")
    room, cut = ROOM_IN_A_COMMENT - len(head), set(range(len(listed), len(configs)))
    # Every failure has room before any table of figures does.
    for position in (0, 1):
        for number, texts in enumerate(parts):
            if number in cut or len(texts[position]) >= room:
                texts[position] = ""
                cut.add(number)
            room -= len(texts[position]) + 1
    note = f"The details of {counted(len(cut), 'config')} did not all fit in a comment. `--format html` has them.\n"
    return "\n".join(filter(None, [head, *(text for texts in parts for text in texts), note if cut else ""]))


def _folded(title: str, blocks: list[Block]) -> str:
    label = markup(title).replace("@", "@&#8288;")
    return (
        f"<details><summary>{label}</summary>\n\n{draw(blocks, 'markdown')}\n</details>\n" if blocks else ""
    )


def _linker(folder: str) -> Linker:
    """A comment cannot follow a relative link, so in CI a link leads to the commit on the host."""
    top, start, name = top_of_repository(os.getcwd()), "", namer(folder or os.curdir)
    for checkout, pattern in _HOSTS.items():
        if top and checkout in os.environ and os.path.realpath(os.environ[checkout]) == top:
            with suppress(KeyError):
                start, name = quote(pattern.format_map(os.environ), safe=":/"), namer(top)
    return lambda file: start + quote(name(os.path.abspath(file)), errors="surrogateescape")


def _summary(configs: list[AuditedConfig], targets: list[str]) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {"verdict": _word(config.ok), "file": linked(_title(config), target), **_tally([config])}
        for config, target in zip(configs, targets, strict=True)
    ]
    return [Table("summary", "Summary", _SUMMARY, rows)]


def _checklist(config: AuditedConfig, address: Linker) -> Iterator[Block]:
    def place(location: Location) -> Cell:
        text = f"line {location.line}" if location.file == config.file else f"{location.file}:{location.line}"
        return linked(text, f"{address(location.file)}#L{location.line}")

    rows: list[dict[str, Cell]] = [
        {
            "status": item.status.replace("_", " "),
            "item": item.title,
            "reason": item.reason,
            "place": place(item.location),
        }
        for item in sorted(config.items, key=lambda item: item.status)
        if item.applies
    ]
    yield Table("checklist", "Checklist", _CHECKLIST, rows)
    findings = {finding for item in config.items for finding in item.findings}
    if any(finding.message not in item.reason for item in config.items for finding in item.findings):
        rows = [
            {"place": place(finding.location), "rule": finding.rule, "message": finding.message}
            for finding in sorted(findings, key=lambda finding: (finding.location, finding))
        ]
        yield Table("findings", "Findings behind the failures", _FINDINGS, rows)


def _figures(config: AuditedConfig) -> Iterator[Block]:
    for name, comparison in config.comparisons:
        yield from comparison_blocks(comparison, f"Comparison {name}: ")
    for table in config.tables:
        rows = [row for row in table.rows if row.get("applies", True)]
        yield table._replace(rows=rows).without_empty_columns()


def _title(config: AuditedConfig) -> str:
    return f"{config.file}, document {config.document + 1}" if config.document else config.file


def _stamp(audit: Audit) -> Line:
    scope = f", of what changed since {audit.changed_since}" if audit.changed_since else ""
    return Line(f"Audit by evallint {__version__} on {audit.date.isoformat()}{scope}.")


def _verdict(audit: Audit) -> Verdict:
    if not audit.configs and audit.ok:
        return Verdict("nothing to audit", "the change reaches no config that has a checklist")
    if not audit.configs:
        return Verdict(_word(audit.ok), f"nothing could be audited in {counted(audit.files, 'file')}")
    counts = "{pass:,} passed, {fail:,} failed, {not_checked:,} not checked".format_map(_tally(audit.configs))
    return Verdict(_word(audit.ok), f"{counts} in {counted(len(audit.configs), 'config')}")


def _word(is_compliant: bool) -> str:
    return "compliant" if is_compliant else "not compliant"


def _tally(configs: list[AuditedConfig]) -> dict[str, int]:
    statuses = Counter(item.status for config in configs for item in config.items if item.applies)
    return {status: statuses[status] for status in get_args(Status.__value__)}
