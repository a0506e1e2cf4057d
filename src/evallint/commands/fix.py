"""`check --fix`: fixes are tried in memory against the whole project, and only then written."""

import os
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

from evallint.commands.check import check_session, collector_paused, sessions_of
from evallint.core.files import is_within, read_file, require_replaceable, write_atomically
from evallint.core.findings import EvallintError, Finding
from evallint.engine.report import Report
from evallint.engine.run.fixes import Contents, Sifting, Trial, as_unsafe
from evallint.engine.session import Session
from evallint.engine.settings.options import Options

_BUDGET = 200_000_000
# An unsafe fix may uncover a fault that has a fix of its own.
_ROUNDS = 10


class FixedFile(NamedTuple):
    path: str
    old: bytes
    new: bytes


class Fixes(NamedTuple):
    files: list[FixedFile]
    before: Report
    after: Report


def plan_fixes(operands: Sequence[str], options: Options, *, unsafe: bool = False) -> Fixes:
    """Nothing is written."""
    with collector_paused():
        parts = [_fix_session(session, unsafe) for session in sessions_of(operands, options)]
    before = reduce(Report.plus, (part.before for part in parts))
    after = reduce(Report.plus, (part.after for part in parts))
    return Fixes([file for part in parts for file in part.files], before, after)


def write_fixes(files: Iterable[FixedFile]) -> None:
    """None is written unless all can be."""
    files = list(files)
    try:
        for path, old, _ in files:
            require_replaceable(path)
            if read_file(path) != old:
                raise EvallintError(
                    f"{os.path.relpath(path)} changed while it was being fixed", help="run again"
                )
        for path, _, new in files:
            write_atomically(path, new)
    except OSError as error:
        advice = "`--diff` shows the changes without making them"
        raise EvallintError(f"cannot write {os.path.relpath(path)}: {error.strerror}", help=advice) from None


def _fix_session(session: Session, unsafe: bool) -> Fixes:
    before = report = check_session(session)
    originals: dict[str, bytes] = {}
    contents: dict[str, bytes] = {}
    fixed, rejected = 0, set[tuple[str, str, str]]()
    for _ in range(_ROUNDS):
        # Offsets are good only for the bytes that were checked, so those are pinned and checked again.
        files = {finding.file for finding in _wanted(report, session, unsafe)} - originals.keys()
        if pinned := {p: raw for p in files if isinstance(raw := session.workspace.read_untraced(p), bytes)}:
            originals |= pinned
            session.edit(pinned)
            report = check_session(session)
        wanted = [finding for finding in _wanted(report, session, unsafe) if finding.file in originals]
        if not wanted:
            break
        sifting = _sift(session, report, originals | contents, wanted, unsafe)
        rejected |= {(finding.file, finding.rule, finding.path) for finding in sifting.rejected}
        if not sifting.accepted:
            break
        fixed += len({(finding.file, finding.edits) for finding in sifting.accepted})
        contents |= sifting.contents
        session.edit(sifting.contents)
        report = check_session(session)
    left = tuple(as_unsafe(f) if (f.file, f.rule, f.path) in rejected else f for f in report.findings)
    changed = [FixedFile(path, originals[path], new) for path, new in sorted(contents.items())]
    return Fixes(
        changed, before, report._replace(findings=left, summary=report.summary._replace(fixed=fixed))
    )


def _wanted(report: Report, session: Session, unsafe: bool) -> list[Finding]:
    return [
        finding
        for finding in report.findings
        if (finding.fixable or (unsafe and finding.edits))
        and is_within(os.path.realpath(finding.file), session.root)
    ]


def _sift(
    session: Session, report: Report, contents: Contents, wanted: list[Finding], unsafe: bool
) -> Sifting:
    """A fault that a fix would cause counts in any file, and whether or not this run would show it."""
    options = session.options._replace(
        select_adds=bool(session.options.select), overlay=dict(session.workspace.overlay)
    )
    judge = Session(session.home, options._replace(progress=None), session.policy.registry)
    named = set(session.home.files)

    def evaluate(edited: Contents) -> list[Finding]:
        judge.edit({**contents, **edited})
        judge.check([path for path in report.files if path in named], is_named=True)
        files = {*report.files, *(judge.walk(judge.root) if judge.repository else ())}
        judge.check(sorted(files))
        return [finding for path in sorted(files) for finding in judge.findings_in(path)]

    findings, edits = evaluate({}), {(finding.file, finding.edits[0][:3]) for finding in wanted}
    judge.cache.save()
    fixes = [
        finding for finding in findings if finding.edits and (finding.file, finding.edits[0][:3]) in edits
    ]
    return Trial(contents, findings, evaluate, _BUDGET).sift(fixes, must_be_safe=not unsafe)
