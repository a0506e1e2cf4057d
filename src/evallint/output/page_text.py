"""A page for the terminal."""

from __future__ import annotations

import io
import shutil
import sys
from collections.abc import Iterable
from itertools import islice

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from evallint.output.escaping import line_start, visible
from evallint.output.page import TONES, Block, Heading, Line, Verdict, cell_text, numeric_columns, tone_of
from evallint.output.styled import painted
from evallint.sheets import Table

_STYLES = {"good": "bold green", "bad": "bold red", "unsure": "bold yellow", "": ""}
_WIDTH_IN_A_PIPE = 140
_ROWS_AT_ONCE = 200
_RULED_IN_ASCII = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


def render_page(blocks: Iterable[Block], *, colour: bool) -> str:
    return "".join(_block(block, colour) for block in blocks).lstrip("\n")


def _block(block: Block, colour: bool) -> str:
    if isinstance(block, Heading):
        return painted([("\n", ""), (line_start(block.text), "bold"), ("\n", "")], colour=colour)
    if isinstance(block, Line):
        return line_start(block.text) + "\n"
    if isinstance(block, Verdict):
        detail = f": {visible(block.detail)}" if block.detail else ""
        return painted(
            [("\n", ""), (block.word, _STYLES[TONES.get(block.word, "")]), (detail + "\n", "")], colour=colour
        )
    title = _block(Heading(block.title), colour) if block.title else ""
    return title + _table(block, colour) + "".join(line_start(note) + "\n" for note in block.notes)


def _table(table: Table, colour: bool) -> str:
    is_terminal = sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if is_terminal else _WIDTH_IN_A_PIPE
    sink = io.StringIO()
    console = Console(
        file=sink, width=width, force_terminal=colour, color_system="standard" if colour else None
    )
    numeric, rows = numeric_columns(table), iter(table.rows)
    # rich holds a whole table's layout in memory, so a long one is drawn in parts.
    while part := list(islice(rows, _ROWS_AT_ONCE)):
        drawn = RichTable(
            box=box.SIMPLE_HEAD if is_terminal else _RULED_IN_ASCII, show_edge=False, pad_edge=False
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
    lines = (line.rstrip() for line in sink.getvalue().splitlines())
    # Wrapping can bring any part of a cell to the start of a line.
    return "".join((line_start(line) if line.lstrip().startswith("::") else line) + "\n" for line in lines)
