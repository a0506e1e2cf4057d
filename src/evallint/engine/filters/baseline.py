"""The baseline file: findings that a team has accepted for now."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from evallint.core.files import MAX_BYTES, is_within, read_file
from evallint.core.findings import EvallintError, Finding
from evallint.core.store import digest_of
from evallint.documents.text import decode
from evallint.engine.report import Report, namer
from evallint.engine.settings.policy import Policy

VERSION = 2
DEFAULT_NAME = ".evallint-baseline.json"
_TEXTS = ("file", "rule", "fingerprint", "message")
_NUMBER = r"(?<![\w.])\d+(?:\.\d+)?"


class Entry(NamedTuple):
    """The message is there for reviewers. Only format 1 made it part of the fingerprint."""

    file: str
    rule: str
    fingerprint: str
    message: str
    format: int = VERSION


def without_baselined(report: Report, policy: Policy, path: str, folders: Sequence[str]) -> Report:
    kept, unspent = matched(report.findings, read_baseline(path), path, policy)
    scope = Coverage(policy, report, path, folders)
    summary = report.summary._replace(
        baselined=len(report.findings) - len(kept), mended=sum(map(scope.covers, unspent))
    )
    return report._replace(findings=tuple(kept), summary=summary)


def matched(
    findings: Sequence[Finding], entries: list[Entry], path: str, policy: Policy
) -> tuple[list[Finding], list[Entry]]:
    """The findings and the entries that are left. Each entry hides one finding, so a second copy is new."""
    unspent: dict[tuple[str, str], dict[str, list[Entry]]] = {}
    for entry in entries:
        unspent.setdefault((entry.file, entry.rule), {}).setdefault(entry.fingerprint, []).append(entry)
    old_messages: dict[tuple[str, str], dict[str, None]] = {}
    for entry in (entry for entry in entries if entry.format == 1):
        old_messages.setdefault((entry.file, entry.rule), {})[entry.message] = None
    name, kept = namer(os.path.dirname(path)), []
    for finding in findings:
        # Accepting an unread file would accept whatever is later written in it.
        key = (name(finding.file), "" if finding.rule in policy.unread else finding.rule)
        own = unspent.get(key, {})
        candidates = chain([finding.fingerprint], _in_format_1(finding, old_messages.get(key, ())))
        if same := next(filter(None, map(own.get, candidates)), None):
            same.pop()
        else:
            kept.append(finding)
    return kept, [entry for own in unspent.values() for same in own.values() for entry in same]


def _in_format_1(finding: Finding, messages: Collection[str]) -> Iterator[str]:
    """The fingerprints that the finding had in format 1, if it was worded as one of these messages."""
    route, scalar, reason, hidden, lacking = finding.identity
    rule, line = finding.rule, finding.location.excerpt.strip()
    if messages:
        yield digest_of(rule + hidden, route, reason if scalar is None else scalar)
    figures = set(map(float, re.findall(_NUMBER, _without_count(finding.message))))
    for message in map(_without_count, messages):
        then = set(map(float, re.findall(_NUMBER, message)))
        # The words may have changed since, but other figures, or one more absent key, are another fault.
        if (figures <= then or then <= figures) and (
            " more" in message or all(key in message for key in lacking)
        ):
            yield from [digest_of(rule + hidden, route, message)] if scalar is None else []
            yield digest_of(rule, line, message)
            yield digest_of(rule, message, line)


def _without_count(message: str) -> str:
    return re.sub(r" \((?:inherited|used) by [\d,]+ \w+\)$", "", message)


class Coverage:
    """What a run looked at. It can say nothing of any other entry."""

    def __init__(self, policy: Policy, report: Report, path: str, folders: Sequence[str]) -> None:
        self._policy = policy
        self._home = os.path.dirname(path)
        self._folders = folders
        self._checked = set(report.files)
        self._unread = {finding.file for finding in report.findings if finding.rule in policy.unread}

    def covers(self, entry: Entry) -> bool:
        file = os.path.normpath(os.path.join(self._home, entry.file))
        was_seen = file in self._checked or any(is_within(file, folder) for folder in self._folders)
        has_run = entry.rule in self._policy.levels(self._policy.profile_of(file))
        return was_seen and has_run and file not in self._unread


def entries_of(findings: Iterable[Finding], path: str) -> list[Entry]:
    """Files are named from the baseline's own folder, so that it serves from any working folder."""
    name = namer(os.path.dirname(path))
    return [Entry(name(f.file), f.rule, f.fingerprint, f.message) for f in findings]


def baseline_text(entries: Iterable[Entry]) -> str:
    """One entry a line, sorted, so that a diff shows exactly what was accepted."""
    records = (
        {key: item for key, item in entry._asdict().items() if (key, item) != ("format", VERSION)}
        for entry in sorted(entries)
    )
    lines = ",\n".join(f"  {json.dumps(record)}" for record in records)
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
    if not isinstance(stored, dict) or type(version := stored.get("version")) is not int:
        raise ValueError("it has no version")
    if not 1 <= version <= VERSION:
        message = f"the baseline {name} has format version {version}, and this evallint reads up to {VERSION}"
        raise EvallintError(message, help="upgrade evallint")
    if not isinstance(stored.get("findings"), list) or "summary" in stored:
        raise ValueError("it has no list of accepted findings")
    for number, entry in enumerate(stored["findings"], 1):
        if not isinstance(entry, dict) or not all(isinstance(entry.get(field), str) for field in _TEXTS):
            raise ValueError(f"entry {number} lacks one of {', '.join(_TEXTS)}")
    return [
        Entry._make([*map(entry.get, _TEXTS), 1 if entry.get("format") == 1 else version])
        for entry in stored["findings"]
    ]
