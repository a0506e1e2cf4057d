"""A whole check: discover, check each file, check across files, filter and sort."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from evallint.engine import git
from evallint.engine.baseline import baseline_path, without_baselined
from evallint.engine.options import Options
from evallint.engine.project import Project, projects_of
from evallint.engine.report import Report, Summary
from evallint.engine.rules import UNREAD
from evallint.errors import EvallintError
from evallint.findings import Finding, revive_finding
from evallint.spelling import counted
from evallint.store import digest_of

if TYPE_CHECKING:
    from evallint.engine.changes import Change

NEVER_MATCHED = "RULE.NEVER_MATCHED"


def run(operands: Sequence[str], options: Options) -> Report:
    """Findings name their files by absolute path; `relative_to` is for showing them."""
    report = Report((), Summary())
    operands = operands or ([] if options.changed else [os.curdir])
    with collector_paused():
        for project in projects_of(operands, options):
            part = check_project(project)
            findings, summary = report.findings + part.findings, report.summary.plus(part.summary)
            report = Report(
                findings, summary, part.fail_on, {**report.rules, **part.rules}, report.files + part.files
            )
    return report._replace(findings=tuple(sorted(report.findings, key=_reading_order)))


def check_project(project: Project) -> Report:
    options, policy = project.options, project.policy
    change = _change(project)
    files, excluded = (change.files, len(change.excluded)) if change else _check_operands(project)
    is_walk = change is None and bool(project.folders)
    if change is None and not baseline_path(project):
        project.blamed_first = set(files)
    raised = list(_gathered(project, files, change))
    project.cache.save()
    # A dependant counts as checked where a check across files found something in it.
    results = [project.results[path] for path in {*files, *(path for path, _ in raised)}]
    findings = _once_each(raised)
    if is_walk and not any(finding.rule in UNREAD for finding in findings):
        findings += _never_matched(project, files)
    found = len(findings)
    comments = [
        c for path in files + (change.others if change else []) for c in project.results[path].suppressions
    ]
    faults: list[Finding] = []
    if comments and not options.strict:
        from evallint.engine.suppressions import Suppressions

        suppressions = Suppressions(comments, policy)
        findings = [finding for finding in findings if not suppressions.hides(finding)]
        faults = [f for f in suppressions.faults(set(files), is_walk=is_walk) if not suppressions.hides(f)]
    configs, checks = sum(result.configs for result in results), sum(result.checks for result in results)
    summary = Summary(len(results), configs, checks, excluded, suppressed=found - len(findings))
    fail_on = options.fail_on or policy.settings.values.get("fail_on", "error")
    report = Report(
        tuple(sorted(findings + faults, key=_reading_order)), summary, fail_on, policy.rules, tuple(files)
    )
    if options.use_baseline and (path := baseline_path(project)):
        return without_baselined(report, project, path, project.folders if is_walk else [])
    return report


@contextmanager
def collector_paused() -> Iterator[None]:
    """Documents are trees, which need no cycle collector, and it would walk them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _change(project: Project) -> Change | None:
    if not project.options.changed and not project.base_commit:
        return None
    from evallint.engine.changes import Change

    if not project.options.changed:
        return Change(project, project.before or (), within=project.named + project.folders)
    named = project.named + [path for folder in project.folders for path in project.walk(folder)]
    deleted = git.staged_deletions(project.git_top) if project.git_top else []
    return Change(project, [*named, *deleted, *(project.before or ())])


def _check_operands(project: Project) -> tuple[list[str], int]:
    folders, named, excluded = project.folders, set(project.named), project.policy.excluded
    wanted = sorted(path for path in named if path not in excluded) if excluded else sorted(named)
    walked = [path for folder in folders for path in project.walk(folder)]
    for folder in folders:
        if not project.walk(folder):
            advice = "a walk takes .yaml and .yml files, less those that .gitignore or `exclude` leaves out"
            raise EvallintError(f"there is nothing to check in {os.path.relpath(folder)}", help=advice)
    project.check(wanted, is_named=True)
    project.check(walked)
    return sorted({*wanted, *walked}), len(named) - len(wanted)


def _gathered(project: Project, files: list[str], change: Change | None) -> Iterator[tuple[str, Finding]]:
    """Each finding, with the file whose check raised it."""
    for path in files:
        for stored in project.results[path].findings:
            yield path, stored if isinstance(stored, Finding) else revive_finding(stored)
        for findings, _ in project.settle(path):
            yield from ((path, finding) for finding in findings)
    for path in change.others if change else ():
        for findings, used in project.settle(path):
            if change and findings and change.reaches(used):
                yield from ((path, finding) for finding in findings)


def _once_each(raised: list[tuple[str, Finding]]) -> list[Finding]:
    """A fault under an anchor, or in a template, is met many times and is one fault."""
    first: dict[Any, Finding] = {}
    heirs: dict[Any, set[str]] = {}
    for path, finding in raised:
        key = (finding.rule, finding.location[:5], finding.message)
        first.setdefault(key, finding)
        if path != finding.location.file:
            heirs.setdefault(key, set()).add(path)
    for key, paths in heirs.items():
        finding, location = first[key], first[key].location
        # Its fingerprint must not depend on which of the heirs were checked.
        fingerprint = digest_of(finding.rule, location.excerpt.strip(), finding.message)
        relation = "used" if location.file.endswith(".py") else "inherited"
        message = f"{finding.message} ({relation} by {counted(len(paths), 'task')})"
        first[key] = finding._replace(message=message, fingerprint=fingerprint)
    return list(first.values())


def _never_matched(project: Project, files: list[str]) -> list[Finding]:
    policy = project.policy
    levels = policy.levels(())
    if not policy.own_ids or NEVER_MATCHED not in levels:
        return []
    matched = 0
    for bits in {project.results[path].matched for path in files}:
        matched |= int(bits, 16)
    return [
        Finding(
            NEVER_MATCHED,
            levels[NEVER_MATCHED],
            f"{rule_id} selected nothing in {counted(len(files), 'file')}, so it checked nothing",
            policy.rules[rule_id].location,
            help=f"check its `when` ({', '.join(policy.rules[rule_id].when)}) against your files",
            fingerprint=digest_of(NEVER_MATCHED, rule_id),
        )
        for index, rule_id in enumerate(policy.own_ids)
        if not matched >> index & 1 and rule_id in levels
    ]


def _reading_order(finding: Finding) -> tuple[Any, ...]:
    return finding.location[:3], finding.rule, finding.message
