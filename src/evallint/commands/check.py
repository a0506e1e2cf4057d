"""`check`: find the files, check them, and report."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce

from evallint.builtin import registry
from evallint.core.findings import EvallintError
from evallint.engine.report import Report
from evallint.engine.run.reporting import report_on
from evallint.engine.session import Session
from evallint.engine.settings.options import Options, homes_of
lazy from evallint.engine.run.changes import Change


def run(operands: Sequence[str], options: Options) -> Report:
    """Findings name their files by absolute path; `relative_to` is for showing them."""
    with collector_paused():
        return reduce(Report.plus, map(check_session, sessions_of(operands, options)))


def sessions_of(operands: Sequence[str], options: Options) -> Iterator[Session]:
    """One for each project that the paths lie in. With no path, the working folder."""
    plugins = registry()
    for home in homes_of(operands or ([] if options.changed else [os.curdir]), options):
        yield Session(home, options, plugins)


def check_session(session: Session) -> Report:
    if session.options.changed or session.options.changed_since is not None:
        change = Change(session)
        report, excluded = report_on(session, change.files, change), len(change.excluded)
        change.save_survey()
    else:
        named, folders, left_out = set(session.home.files), session.home.folders, session.policy.excluded
        wanted = sorted(path for path in named if path not in left_out) if left_out else sorted(named)
        session.check(wanted, is_named=True)
        files = {*wanted, *(path for folder in folders for path in _configs_in(session, folder))}
        report, excluded = report_on(session, sorted(files), folders=folders), len(named) - len(wanted)
    session.cache.save()
    return report._replace(summary=report.summary._replace(excluded=excluded))


def _configs_in(session: Session, folder: str) -> list[str]:
    if found := session.walk(folder):
        return found
    advice = (
        "evallint looks for YAML files and known results formats, and skips what git or `exclude` ignores"
    )
    raise EvallintError(f"there is nothing to check in {os.path.relpath(folder)}", help=advice)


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
