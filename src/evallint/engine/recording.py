"""Writing today's findings to a baseline."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from evallint.engine import baseline
from evallint.engine.options import Options
from evallint.engine.project import projects_of
from evallint.engine.rules import UNREAD
from evallint.engine.run import check_project, collector_paused


class Recording(NamedTuple):
    path: str
    text: str
    recorded: int
    kept: int
    """Earlier entries for files or rules that this run did not look at."""
    refused: int
    is_in_settings: bool


def record(operands: Sequence[str], options: Options, output: str | None) -> Recording:
    path = os.path.realpath(output) if output else None
    earlier: list[baseline.Entry] | None = None
    entries: list[baseline.Entry] = []
    is_in_settings = False
    with collector_paused():
        for project in projects_of(operands or [os.curdir], options._replace(use_baseline=False)):
            configured = baseline.baseline_path(project)
            path = path or configured or os.path.join(project.policy.settings.folder, baseline.DEFAULT_NAME)
            is_in_settings |= path == configured
            if earlier is None:
                earlier = (
                    baseline.read_baseline(path) if os.path.isfile(path) and os.path.getsize(path) else []
                )
            report = check_project(project)
            scope = baseline.Scope(project, report, path, project.folders)
            earlier = [entry for entry in earlier if not scope.covers(entry)]
            entries += baseline.entries_of(report.findings, path)
    accepted = [entry for entry in entries if entry.rule not in UNREAD]
    # A fault in a template is found through its heirs, though the template itself was not looked at.
    found = {entry.key for entry in accepted}
    kept = [entry for entry in earlier or () if entry.key not in found]
    text = baseline.baseline_text(accepted + kept)
    return Recording(str(path), text, len(accepted), len(kept), len(entries) - len(accepted), is_in_settings)
