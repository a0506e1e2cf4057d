"""Writing today's findings to a baseline."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from evallint.commands.check import check_session, collector_paused, sessions_of
from evallint.core.files import confined
from evallint.engine.filters.baseline import (
    DEFAULT_NAME,
    Coverage,
    Entry,
    baseline_text,
    entries_of,
    matched,
    read_baseline,
)
from evallint.engine.settings.options import Options


class Recording(NamedTuple):
    path: str
    text: str
    recorded: int
    kept: int
    """Earlier entries for files or rules that this run did not look at."""
    refused: int
    is_in_settings: bool


def record(operands: Sequence[str], options: Options, output: str | None) -> Recording:
    path: str | None = None
    earlier: list[Entry] | None = None
    entries: list[Entry] = []
    is_in_settings, refused = False, 0
    with collector_paused():
        for session in sessions_of(operands, options._replace(use_baseline=False)):
            policy = session.policy
            configured, default = policy.baseline, os.path.join(policy.settings.folder, DEFAULT_NAME)
            path = path or confined(output or configured or default, policy.settings.boundary or session.root)
            is_in_settings |= path == configured
            if earlier is None:
                earlier = read_baseline(path) if os.path.isfile(path) and os.path.getsize(path) else []
            report = check_session(session)
            # A fault in a template is found through its heirs, though the template itself was not looked at.
            earlier = matched(report.findings, earlier, path, policy)[1]
            coverage = Coverage(policy, report, path, session.home.folders)
            earlier = [entry for entry in earlier if not coverage.covers(entry)]
            accepted = [finding for finding in report.findings if finding.rule not in policy.unread]
            entries += entries_of(accepted, path)
            refused += len(report.findings) - len(accepted)
    kept = earlier or []
    return Recording(
        str(path), baseline_text(entries + kept), len(entries), len(kept), refused, is_in_settings
    )
