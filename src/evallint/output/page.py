"""A report as headings, lines and tables, for the terminal, Markdown or HTML to draw."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from evallint.model.audit import Cell, Shown, Table
lazy from evallint.output.page_html import render_html
lazy from evallint.output.page_markdown import render_markdown
lazy from evallint.output.page_text import render_text

type Tone = Literal["good", "bad", "unsure", ""]
TONES: dict[object, Tone] = {
    **dict.fromkeys(("pass", "aligned", "agrees", "consistent", "comparable", "compliant"), "good"),
    **dict.fromkeys(("fail", "blocked", "differs", "not directly comparable", "not compliant"), "bad"),
    **dict.fromkeys(("not checked", "unknown", "truncated", "undetermined"), "unsure"),
    **dict.fromkeys(("better", "gate passed"), "good"),
    **dict.fromkeys(("worse", "gate failed"), "bad"),
    **dict.fromkeys(("assumed", "not tested", "gate inconclusive"), "unsure"),
}
"""Colour only repeats what these words say."""


class Heading(NamedTuple):
    text: str
    anchor: str = ""


class Line(NamedTuple):
    text: str


class Verdict(NamedTuple):
    word: str
    detail: str = ""


type Block = Heading | Line | Verdict | Table


def draw(
    blocks: Iterable[Block], medium: str, *, colour: bool = False, title: str = "Evaluation audit"
) -> str:
    """The medium is text, markdown or html. Only the last has a title."""
    if medium == "html":
        return render_html(blocks, title)
    if medium == "markdown":
        return render_markdown(blocks)
    return render_text(blocks, colour=colour)


def cell_text(cell: Cell) -> str:
    if isinstance(cell, list):
        return f"[{', '.join(map(cell_text, cell))}]"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, Shown):
        return cell.text
    if isinstance(cell, float):
        return f"{cell:.6g}"
    return "" if cell is None else str(cell)


def tone_of(column: str, cell: Cell) -> Tone:
    return (
        TONES.get(cell, "") if column in ("status", "verdict", "promotion") and isinstance(cell, str) else ""
    )


def numeric_columns(table: Table) -> set[str]:
    return {
        key
        for key in table.columns
        if all(isinstance(row.get(key), int | float | None) for row in table.rows)
    }
