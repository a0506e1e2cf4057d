"""Code actions: the fixes of findings, and comments that suppress them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evallint.core.findings import Edit, Finding
from evallint.documents.edits import apply_edits
from evallint.documents.source import Source, read_source
from evallint.documents.text import decode, line_end_of
from evallint.engine.filters.suppressions import Suppressions, read_suppressions
from evallint.engine.run.fixes import Trial, screened
from evallint.language.values import show
from evallint.server.project import Buffer, Project

_BUDGET = 20_000_000


class Action(NamedTuple):
    title: str
    edits: tuple[Edit, ...]
    finding: Finding | None = None
    is_preferred: bool = False


def quick_fixes(project: Project, buffer: Buffer, findings: list[Finding]) -> Iterator[Action]:
    """Each fix is first tried against the other open files, and against the files that read this one."""
    source = project.session.workspace.source(buffer.path)
    for offered in findings:
        (finding,) = screened([offered], _trial(project, buffer), buffer.path)
        if finding.edits:
            change = ", ".join(_in_words(edit, source.text) for edit in finding.edits)
            title = f"{finding.rule}: {change}" + ("" if finding.fixable else " (unsafe)")
            yield Action(title, finding.edits, offered, is_preferred=finding.fixable)
    for finding in findings:
        yield from _suppression(project, source, finding)


def fix_all(project: Project, buffer: Buffer) -> Iterator[Action]:
    fixes = [finding for finding in project.findings if finding.fixable and finding.file == buffer.path]
    if fixed := _trial(project, buffer).sift(fixes).contents.get(buffer.path):
        yield Action("evallint: apply all safe fixes", (Edit(0, len(buffer.text), decode(fixed)),))


def _trial(project: Project, buffer: Buffer) -> Trial:
    return Trial({buffer.path: buffer.raw}, project.findings, project.findings_with, _BUDGET)


def _in_words(edit: Edit, text: str) -> str:
    old, new = text[edit.start : edit.end].strip(), edit.text.strip(", \r\n")
    if old and new:
        return f"change {show(old)} to {show(new)}"
    return f"remove {show(old)}" if old else f"add {show(new) if new else 'a space'}"


def _suppression(project: Project, source: Source, finding: Finding) -> Iterator[Action]:
    """Above the line if a comment can stand there, which it cannot within a text of several lines."""
    policy = project.session.policy
    has_comments = type(source) is Source and source.is_readable and not source.path.endswith(".py")
    if not has_comments or finding.rule == policy.events.get("bad_suppression"):
        return
    text, line_end = source.text, line_end_of(source.text)
    start, end = source.lines.span(finding.line)
    indent = re.split(r"\S", text[start:end], maxsplit=1)[0]
    for where, edit in (
        ("here", Edit(start, start, f"{indent}# evallint: ignore[{finding.rule}]{line_end}")),
        ("in this file", Edit(0, 0, f"# evallint: ignore-file[{finding.rule}]{line_end}")),
    ):
        edited = read_source(source.path, apply_edits(text, [edit]).encode())
        moved = finding._replace(location=finding.location._replace(line=finding.line + 1))
        if repr(edited.data) == repr(source.data) and Suppressions(
            read_suppressions(edited, ()), policy
        ).hides(moved):
            yield Action(f"{finding.rule}: suppress {where}", (edit,), finding)
            return
