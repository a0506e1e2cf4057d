"""A page for the terminal."""

import io
import shutil
import sys
from collections.abc import Iterable
from itertools import islice
from operator import add
from textwrap import wrap

lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table as RichTable
lazy from rich.text import Text

from evallint.model.audit import Table
from evallint.output.escaping import line_start, painted, visible, width
from evallint.output.page import TONES, Block, Heading, Line, Verdict, cell_text, numeric_columns, tone_of

_STYLES = {"good": "bold green", "bad": "bold red", "unsure": "bold yellow", "": ""}
_WIDTH_IN_A_PIPE = 140
_ROWS_AT_ONCE = 200
_RULED_IN_ASCII = "    \n    \n -- \n    \n    \n    \n    \n    \n"
_GUTTER = "   "


def render_text(blocks: Iterable[Block], *, colour: bool) -> str:
    return "".join(_block(block, colour) for block in blocks).lstrip("\n")


def _block(block: Block, colour: bool) -> str:
    if isinstance(block, Heading):
        return painted([("\n", ""), (line_start(block.text), "bold"), ("\n", "")], colour=colour)
    if isinstance(block, Line):
        return _wrapped(block.text)
    if isinstance(block, Verdict):
        detail = f": {visible(block.detail)}" if block.detail else ""
        return painted(
            [("\n", ""), (block.word, _STYLES[TONES.get(block.word, "")]), (detail + "\n", "")], colour=colour
        )
    title = _block(Heading(block.title), colour) if block.title else "\n"
    return title + _table(block, colour) + "".join(map(_wrapped, block.notes))


def _width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_IN_A_PIPE


def _wrapped(text: str) -> str:
    lines = wrap(
        visible(text),
        max(_width(), 20),
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return _joined(lines)


def _joined(lines: Iterable[str]) -> str:
    """Wrapping can bring any part of a text to the start of a line."""
    return "".join(
        (line_start(line) if line.lstrip().startswith("::") else line.rstrip()) + "\n" for line in lines
    )


def _table(table: Table, colour: bool) -> str:
    """rich takes half a millisecond for each row, so it draws only the tables whose cells must wrap."""
    numeric, columns = numeric_columns(table), []
    for key, heading in table.columns.items():
        cells = [row.get(key) for row in table.rows]
        texts = [visible(heading), *(visible(cell_text(cell)) for cell in cells)]
        sizes = list(map(width, texts))
        longest = max(sizes)
        pads = [" " * (longest - size) for size in sizes]
        padded: Iterable[str] = (
            map(add, pads, texts, strict=True) if key in numeric else map(add, texts, pads, strict=True)
        )
        if colour:
            styles = ["bold", *(_STYLES[tone_of(key, cell)] for cell in cells)]
            padded = (painted([piece], colour=True) for piece in zip(padded, styles, strict=True))
        columns.append((longest, list(padded)))
    total = sum(longest for longest, _ in columns) + len(_GUTTER) * (len(columns) - 1)
    if total > _width() or not (columns and table.rows):
        return _wrapped_table(table, colour)
    header, *lines = map(_GUTTER.join, zip(*(texts for _, texts in columns), strict=True))
    return _joined([header, ("─" if sys.stdout.isatty() else "-") * total, *lines])


def _wrapped_table(table: Table, colour: bool) -> str:
    is_terminal = sys.stdout.isatty()
    sink = io.StringIO()
    console = Console(
        file=sink, width=_width(), force_terminal=colour, color_system="standard" if colour else None
    )
    numeric, rows = numeric_columns(table), iter(table.rows)
    # rich holds a whole table's layout in memory, so a long one is drawn in parts.
    while part := list(islice(rows, _ROWS_AT_ONCE)):
        drawn = RichTable(
            box=box.SIMPLE_HEAD if is_terminal else box.Box(_RULED_IN_ASCII, ascii=True),
            show_edge=False,
            pad_edge=False,
        )
        for key, heading in table.columns.items():
            drawn.add_column(
                Text(visible(heading)), justify="right" if key in numeric else "left", overflow="fold"
            )
        for row in part:
            cells = ((key, row.get(key)) for key in table.columns)
            drawn.add_row(
                *(Text(visible(cell_text(cell)), _STYLES[tone_of(key, cell)]) for key, cell in cells)
            )
        console.print(drawn)
    return _joined(sink.getvalue().splitlines())
