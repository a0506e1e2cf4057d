"""The baseline file: findings that a team has accepted for now."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from evallint.documents.problems import MAX_BYTES
from evallint.documents.text import decode
from evallint.documents.workspace import is_within, read_file
from evallint.engine.naming import namer
from evallint.engine.project import Project
from evallint.engine.report import Report
from evallint.engine.rules import UNREAD
from evallint.errors import EvallintError
from evallint.findings import Finding

VERSION = 1
DEFAULT_NAME = ".evallint-baseline.json"


class Entry(NamedTuple):
    """The message is there for reviewers, and plays no part in matching."""

    file: str
    rule: str
    level: str
    fingerprint: str
    message: str

    @property
    def key(self) -> tuple[str, ...]:
        return self[:4]


def baseline_path(project: Project) -> str | None:
    settings = project.policy.settings
    if project.options.baseline:
        return os.path.realpath(project.options.baseline)
    return settings.path(settings.values["baseline"]) if "baseline" in settings.values else None


def without_baselined(report: Report, project: Project, path: str, folders: list[str]) -> Report:
    """Each entry hides one finding, so a second fault of the same kind in the same place is new."""
    entries = read_baseline(path)
    unspent = Counter(entry.key for entry in entries)
    kept = []
    for finding, entry in zip(report.findings, entries_of(report.findings, path), strict=True):
        # Accepting an unread file would accept whatever is later written in it.
        if unspent[entry.key] and finding.rule not in UNREAD:
            unspent[entry.key] -= 1
        else:
            kept.append(finding)
    scope = Scope(project, report, path, folders)
    mended = sum(unspent.pop(entry.key, 0) for entry in entries if scope.covers(entry))
    summary = report.summary._replace(baselined=len(report.findings) - len(kept), mended=mended)
    return report._replace(findings=tuple(kept), summary=summary)


class Scope:
    """What a run looked at. It can say nothing of any other entry."""

    def __init__(self, project: Project, report: Report, path: str, folders: list[str]) -> None:
        self._policy = project.policy
        self._home = os.path.dirname(path)
        self._folders = folders
        self._checked = set(report.files)
        self._unread = {finding.file for finding in report.findings if finding.rule in UNREAD}

    def covers(self, entry: Entry) -> bool:
        file = os.path.normpath(os.path.join(self._home, entry.file))
        was_seen = file in self._checked or any(is_within(file, folder) for folder in self._folders)
        has_run = entry.rule in self._policy.levels(self._policy.profile_of(file))
        return was_seen and has_run and file not in self._unread


def entries_of(findings: Iterable[Finding], path: str) -> list[Entry]:
    """Files are named from the baseline's own folder, so that it serves from any working folder."""
    name = namer(os.path.dirname(path))
    return [Entry(name(f.file), f.rule, f.level, f.fingerprint, f.message) for f in findings]


def baseline_text(entries: Iterable[Entry]) -> str:
    """One entry a line, sorted, so that a diff shows exactly what was accepted."""
    lines = ",\n".join(f"  {json.dumps(entry._asdict())}" for entry in sorted(entries))
    return f'{{"version": {VERSION}, "findings": [\n{lines}\n]}}\n'.replace("\n\n", "\n")


def read_baseline(path: str) -> list[Entry]:
    raw, name = read_file(path), os.path.relpath(path)
    if isinstance(raw, OSError):
        raise EvallintError(
            f"the baseline {name} cannot be read: {raw.strerror}", help="`evallint baseline` writes one"
        )
    if len(raw) > MAX_BYTES:
        raise EvallintError(f"the baseline {name} is larger than {MAX_BYTES // 10**6} MB")
    try:
        return _entries(json.loads(decode(raw)), name)
    except (ValueError, RecursionError) as error:
        advice = "restore it from version control, or delete it and run `evallint baseline`"
        raise EvallintError(f"the baseline {name} is damaged: {error}", help=advice) from None


def _entries(stored: Any, name: str) -> list[Entry]:
    if not isinstance(stored, dict) or type(stored.get("version")) is not int:
        raise ValueError("it has no version")
    if stored["version"] != VERSION:
        message = (
            f"the baseline {name} has format version {stored['version']}, and this evallint reads {VERSION}"
        )
        raise EvallintError(message, help="upgrade evallint")
    if not isinstance(stored.get("findings"), list):
        raise ValueError("it has no list of findings")
    for number, entry in enumerate(stored["findings"], 1):
        if not isinstance(entry, dict) or not all(
            isinstance(entry.get(field), str) for field in Entry._fields
        ):
            raise ValueError(f"entry {number} lacks one of {', '.join(Entry._fields)}")
    return [Entry(*(entry[field] for field in Entry._fields)) for entry in stored["findings"]]
