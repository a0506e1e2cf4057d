"""A page as Markdown."""

from collections.abc import Iterable

from evallint.model.audit import Cell, Link, Table
from evallint.output.escaping import markdown
from evallint.output.page import Block, Heading, Line, Verdict, cell_text, numeric_columns


def render_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"## {markdown(block.text)}"
    if isinstance(block, Line):
        return _paragraph(block.text)
    if isinstance(block, Verdict):
        return f"**{block.word}**" + (f": {markdown(block.detail)}" if block.detail else "")
    title = [f"### {markdown(block.title)}"] if block.title else []
    return "\n\n".join([*title, _table(block), *map(_paragraph, block.notes)])


def _paragraph(text: str) -> str:
    escaped = markdown(text.strip())
    return "\\" + escaped if escaped.startswith(("#", "-", "+", ":", "=")) else escaped


def _cell(cell: Cell) -> str:
    text = markdown(cell_text(cell))
    return f"[{text}]({cell.target})" if isinstance(cell, Link) else text


def _table(table: Table) -> str:
    numeric = numeric_columns(table)
    lines = [
        [markdown(heading) for heading in table.columns.values()],
        ["---:" if key in numeric else "---" for key in table.columns],
        *([_cell(row.get(key)) for key in table.columns] for row in table.rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
