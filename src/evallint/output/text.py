"""The default format, which reads like a compiler's."""

from collections.abc import Iterator

from evallint.core.findings import EvallintError, Finding, Location
from evallint.engine.report import Report
from evallint.output.escaping import LEVEL_STYLES, Piece, painted, visible, width
from evallint.output.summary import statistics, tally

_FRAME = "bold blue"


def render(report: Report, *, colour: bool = False) -> str:
    pieces = [piece for finding in report.findings for piece in (*finding_pieces(finding), ("\n", ""))]
    style = "bold red"
    if report.ok:
        style = "bold green" if report.summary.configs else "bold"
    return painted([*pieces, (statistics(report), ""), (tally(report), style), ("\n", "")], colour=colour)


def render_error(error: EvallintError, *, colour: bool = False) -> str:
    style = LEVEL_STYLES["error"]
    pieces = [("error", style), (f": {visible(error.message)}", "bold"), ("\n", "")]
    gutter = len(str(error.location.line)) if error.location else 1
    if error.location:
        pieces += _snippet(error.location, "", "^", style, gutter)
    return painted([*pieces, *_note("help", error.help, gutter)], colour=colour)


def finding_pieces(finding: Finding) -> Iterator[Piece]:
    style = LEVEL_STYLES[finding.level]
    gutter = len(str(max([finding.line, *(related.location.line for related in finding.related)])))
    yield f"{finding.level}[{visible(finding.rule)}]", style
    yield f": {visible(finding.message)}", "bold"
    yield "\n", ""
    yield from _snippet(finding.location, finding.label, "^", style, gutter)
    for note, location in finding.related:
        yield from _snippet(location, note, "-", _FRAME, gutter)
    yield from _note("help", finding.help, gutter)
    if finding.edits:
        yield from _note(
            "fix", "run with --fix" if finding.fixable else "run with --fix --unsafe-fixes", gutter
        )


def _snippet(location: Location, label: str, mark: str, style: str, gutter: int) -> Iterator[Piece]:
    margin = " " * gutter
    yield f"{margin}-->", _FRAME
    yield f" {visible(location.file)}:{location.line}:{location.column}\n", ""
    excerpt = location.excerpt.replace("\t", " ")
    if not excerpt.strip():
        yield from _note("note", label, gutter)
        return
    lead = "…" if location.excerpt_column > 1 else ""
    start = location.column - location.excerpt_column
    end = (
        location.end_column - location.excerpt_column if location.end_line == location.line else len(excerpt)
    )
    indent = width(visible(excerpt[:start]))
    length = max(1, width(visible(excerpt[:end])) - indent)
    yield f"{margin} |\n{location.line:>{gutter}} |", _FRAME
    yield f" {lead}{visible(excerpt)}\n", ""
    yield f"{margin} |", _FRAME
    yield f" {' ' * (len(lead) + indent)}{mark * length} {visible(label)}".rstrip(), style
    yield "\n", ""


def _note(kind: str, text: str, gutter: int) -> Iterator[Piece]:
    if text:
        yield f"{' ' * gutter} =", _FRAME
        yield f" {kind}:", "bold"
        yield f" {visible(text)}\n", ""
