"""`audit`: each config's requirements, judged by what the rules found."""

import os
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Literal, NamedTuple

from evallint.analysis.comparison import Comparison
from evallint.commands.audit.benchmark import benchmark_checklist
from evallint.commands.audit.study import cards_checklist, comparisons, study_checklist
from evallint.commands.check import check_session, collector_paused, sessions_of
from evallint.core.findings import Finding, Location
from evallint.documents.nodes import Document, Node, format_path
from evallint.engine.packs.rules import named_rules
from evallint.engine.report import Namer, Report, namer, renamed_finding, renamed_location
from evallint.engine.run.changes import Change
from evallint.engine.run.reporting import report_on
from evallint.engine.session import Session
from evallint.engine.settings.options import Options
from evallint.language.context import Context
from evallint.model.audit import Checklist, Requirement, Table

type Status = Literal["pass", "fail", "not_checked"]
_NOT_A_CONFIG = "it has no test, uncertainty or metrology block, and no metric card"


class Item(NamedTuple):
    id: str
    title: str
    source: str
    status: Status
    reason: str
    location: Location
    findings: tuple[Finding, ...] = ()
    applies: bool = True


class AuditedConfig(NamedTuple):
    file: str
    document: int
    items: list[Item]
    tables: list[Table]
    comparisons: list[tuple[str, Comparison]]

    @property
    def ok(self) -> bool:
        return all(item.status == "pass" for item in self.items)


class Audit(NamedTuple):
    configs: list[AuditedConfig]
    files: int
    date: date
    changed_since: str | None = None

    @property
    def ok(self) -> bool:
        """An audit of nothing is not a pass, though a change need not touch any config."""
        return bool(self.configs or self.changed_since) and all(config.ok for config in self.configs)

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 1


def audit_paths(operands: Sequence[str], options: Options) -> Audit:
    configs: list[AuditedConfig] = []
    files, name = 0, namer(os.curdir)
    with collector_paused():
        for session in sessions_of(operands, options._replace(strict=True, use_baseline=False)):
            report = check_session(session) if options.changed_since is None else _check_changed(session)
            files += len(report.files)
            configs += _audit_report(session, report, name)
    return Audit(configs, files, date.today(), options.changed_since)


def _audit_report(session: Session, report: Report, name: Namer) -> Iterator[AuditedConfig]:
    by_file: dict[str, list[Finding]] = {}
    for finding in report.findings:
        by_file.setdefault(finding.file, []).append(finding)
    named = set(session.home.files)
    for path in report.files:
        # A fault in a table, a log or a template counts against each config that reads it.
        elsewhere = dict.fromkeys(each for each in session.findings_in(path) if each.file != path)
        findings = [renamed_finding(each, name) for each in (*by_file.get(path, ()), *elsewhere)]
        unread = [finding for finding in findings if finding.rule in session.policy.unread]
        found = list(_audit_file(session, path, findings, name)) if session.results[path].configs else []
        if not found and (unread or path in named):
            found = [_unaudited(name(path), unread)]
        yield from found


def _check_changed(session: Session) -> Report:
    """`check` repeats only the checks that a change reaches. A checklist needs all of that file's."""
    change = Change(session)
    reached = [
        path for path in change.others if any(change.reaches(used) for _, used in session.settle(path))
    ]
    session.check(reached)
    return report_on(session, sorted({*change.files, *reached}))


def _audit_file(session: Session, path: str, findings: list[Finding], name: Namer) -> Iterator[AuditedConfig]:
    context, documents = session.context_for(path), session.checker.documents(path)
    by_document: dict[int, list[Finding]] = {}
    for finding in findings:
        by_document.setdefault(min(finding.document, len(documents) - 1), []).append(finding)
    for index, document in enumerate(documents):
        items, tables = _audit_document(session, document, context, by_document.get(index, []), name)
        if items:
            yield AuditedConfig(name(path), index, items, tables, comparisons(document, context))


def _audit_document(
    session: Session, document: Document, context: Context, findings: list[Finding], name: Namer
) -> tuple[list[Item], list[Table]]:
    items: list[Item] = []
    tables: list[Table] = []
    errors = [finding for finding in findings if finding.level == "error"]

    def add(checklist: Checklist | None) -> None:
        if checklist:
            items.extend(_judge(each, findings, session.policy.ids, name) for each in checklist.requirements)
            tables.extend(checklist.tables)

    def is_blocked(claim: Node) -> bool:
        """By an error in the claim itself, or by one in what all promotions rest on."""
        against_gates = (finding for item in items if item.id == "gates" for finding in item.findings)
        return any(_is_under(error, [format_path(claim.path)]) for error in errors) or any(
            not finding.path.startswith("$.claims[") for finding in against_gates
        )

    for root, _ in session.checker.configs_in(document, context):
        add(benchmark_checklist(root, context))
    add(cards_checklist(document))
    add(study_checklist(document, context, is_blocked))
    counted = {finding for item in items for finding in item.findings}
    if others := tuple(error for error in errors if error not in counted):
        title = "No other rule reports an error" if items else "No rule reports an error"
        items.append(_failed(Item("rules", title, "", "fail", "", others[0].location), others))
    return items, tables


def _judge(requirement: Requirement, findings: list[Finding], known: list[str], name: Namer) -> Item:
    item = Item(*requirement[:3], "pass", requirement.met, renamed_location(requirement.location, name))
    against = tuple(finding for finding in findings if _counts(finding, requirement, known))
    if requirement.lacks:
        return item._replace(status="fail", reason=requirement.lacks, findings=against)
    if against:
        return _failed(item, against)
    if requirement.unchecked:
        return item._replace(status="not_checked", reason=requirement.unchecked)
    return item._replace(applies=requirement.applies)


def _counts(finding: Finding, requirement: Requirement, known: list[str]) -> bool:
    patterns = requirement.warnings + (requirement.rules if finding.level == "error" else ())
    is_there = not requirement.paths or _is_under(finding, requirement.paths)
    return (
        is_there and finding.level != "info" and any(finding.rule in named_rules(p, known) for p in patterns)
    )


def _is_under(finding: Finding, paths: Sequence[str]) -> bool:
    return any(f"{finding.path}.".startswith((f"{path}.", f"{path}[")) for path in paths)


def _failed(item: Item, findings: tuple[Finding, ...]) -> Item:
    first = findings[0]
    more = f" (and {len(findings) - 1:,} more)" if len(findings) > 1 else ""
    return item._replace(
        status="fail",
        reason=f"{first.rule}: {first.message}{more}",
        location=first.location,
        findings=findings,
    )


def _unaudited(file: str, unread: list[Finding]) -> AuditedConfig:
    item = Item(
        "config", "The file is a config that can be audited", "", "not_checked", _NOT_A_CONFIG, Location(file)
    )
    return AuditedConfig(file, 0, [_failed(item, tuple(unread)) if unread else item], [], [])
