"""Applying the findings' edits: first in memory, checking again after each round, and then on disk."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evallint.atomic import write_atomically
from evallint.documents.edits import apply_edits
from evallint.documents.source import Source
from evallint.documents.text import decode, encode_like
from evallint.documents.workspace import read_file
from evallint.engine.options import Options
from evallint.engine.report import Report
from evallint.engine.run import run
from evallint.errors import EvallintError
from evallint.findings import Edit, Finding

# One fix can uncover another: a misspelt key hides the letter case of its value.
_ROUNDS = 10


class MendedFile(NamedTuple):
    path: str
    old: bytes
    new: bytes


class Fixes(NamedTuple):
    files: list[MendedFile]
    before: Report
    after: Report


def plan_fixes(operands: Sequence[str], options: Options, *, unsafe: bool = False) -> Fixes:
    """Nothing is written."""
    before = report = run(operands, options)
    # Offsets are good only for the bytes that were checked, so those are pinned and checked again.
    files = {finding.file for finding in _wanted(report, unsafe)} - options.overlay.keys()
    originals = {path: raw for path in files if isinstance(raw := read_file(path), bytes)}
    if originals:
        report = run(operands, options._replace(overlay={**options.overlay, **originals}))
    originals |= {path: raw for path, raw in options.overlay.items() if raw is not None}
    contents, fixed = dict(originals), 0
    for _ in range(_ROUNDS):
        edits: dict[str, set[Edit]] = {}
        for finding in _wanted(report, unsafe):
            edits.setdefault(finding.file, set()).update(finding.edits)
        mended = {
            path: new
            for path in edits
            if path in contents and (new := _mend(path, contents[path], edits[path]))
        }
        if not mended:
            break
        fixed += sum(len(edits[path]) for path in mended)
        contents |= mended
        report = run(operands, options._replace(overlay=contents))
    changed = [
        MendedFile(path, old, contents[path])
        for path, old in sorted(originals.items())
        if contents[path] != old
    ]
    return Fixes(changed, before, report._replace(summary=report.summary._replace(fixed=fixed)))


def write_fixes(files: Iterable[MendedFile]) -> None:
    for path, old, new in files:
        if read_file(path) != old:
            raise EvallintError(f"{os.path.relpath(path)} changed while it was being fixed", help="run again")
        try:
            write_atomically(path, new)
        except OSError as error:
            raise EvallintError(f"cannot write {os.path.relpath(path)}: {error.strerror}") from None


def _wanted(report: Report, unsafe: bool) -> list[Finding]:
    return [finding for finding in report.findings if finding.fixable or (unsafe and finding.edits)]


def _mend(path: str, raw: bytes, edits: set[Edit]) -> bytes | None:
    """Edits are dropped if they would break the file, or make two keys of one name."""
    new = encode_like(apply_edits(decode(raw), edits), raw)
    after = Source(path, new)
    is_sound = after.is_readable and _repeats(after) <= _repeats(Source(path, raw))
    return new if is_sound and new != raw else None


def _repeats(source: Source) -> int:
    return sum(problem.rule == "YAML.DUPLICATE_KEY" for problem in source.problems)
