"""A page as one HTML file that needs no script and fetches nothing. Its charts are inline SVG."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from evallint.model.audit import Cell, Chart, Link, Table
from evallint.output.escaping import markup
from evallint.output.page import TONES, Block, Heading, Line, Verdict, cell_text, numeric_columns, tone_of

_MARKS = {"good": "✓", "bad": "✗", "unsure": "?", "": ""}
_SHORT_CELL, _LONG_CELL = 16, 40
_MOST_ROWS = 60
_ROW = 40
_PLOT_HEIGHT = 200
_DASHES = ("none", "7 4", "2 4", "10 4 2 4")
_Scale = Callable[[float], float]
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<main>
<h1>{title}</h1>
{body}
</main>
</body>
</html>
"""


def render_html(blocks: Iterable[Block], title: str) -> str:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    page = _PAGE.format(title=title, style=style, body="\n".join(map(_block, blocks)))
    # As ASCII, it survives any shell's redirection.
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        anchor = f' id="{markup(block.anchor)}"' if block.anchor else ""
        return f"<h2{anchor}>{markup(block.text)}</h2>"
    if isinstance(block, Line):
        return f'<p class="note">{markup(block.text)}</p>'
    if isinstance(block, Verdict):
        tone = TONES.get(block.word, "")
        return f'<p class="verdict {tone}">{_status(block.word, tone)} {markup(block.detail)}</p>'
    title = block.title and f"<h3>{markup(block.title)}</h3>"
    notes = [_block(Line(note)) for note in block.notes]
    return "\n".join(["<section>", title, _chart(block), _table(block), *notes, "</section>"])


def _status(word: str, tone: str) -> str:
    return (
        f'<strong class="{tone}"><span aria-hidden="true">{_MARKS[tone]}</span>&nbsp;{markup(word)}</strong>'
    )


def _table(table: Table) -> str:
    numeric = numeric_columns(table)
    has_prose = any(len(cell_text(cell)) > _LONG_CELL for row in table.rows for cell in row.values())

    def cell(key: str, value: Cell) -> str:
        text, tone = cell_text(value), tone_of(key, value)
        kind = "prose" if len(text) > _SHORT_CELL else "word"
        if key in numeric:
            kind = "number"
        content = _status(text, tone) if tone else markup(text)
        if isinstance(value, Link):
            content = f'<a href="{markup(value.target)}">{content}</a>'
        return f'<td class="{kind}" data-heading="{markup(table.columns[key])}">{content}</td>'

    headings = "".join(
        f'<th scope="col" class="{"number" if key in numeric else "word"}">{markup(heading)}</th>'
        for key, heading in table.columns.items()
    )
    rows = "\n".join(
        f"<tr>{''.join(cell(key, row.get(key)) for key in table.columns)}</tr>" for row in table.rows
    )
    return (
        f'<div class="scroll" role="region" tabindex="0" aria-label="{markup(table.title)}">'
        f'<table class="{"stacks" if has_prose else "figures"}">\n<thead><tr>{headings}</tr></thead>\n'
        f"<tbody>\n{rows}\n</tbody></table></div>"
    )


class _Point(NamedTuple):
    label: str
    value: float
    interval: list[float]
    series: str


def _chart(table: Table) -> str:
    """Nothing if there is nothing to draw. Widths are percentages, so text keeps its size on a narrow screen."""
    spec = table.chart
    points = [point for row in table.rows if spec and (point := _point(row, spec))]
    if spec is None or not points:
        return ""
    shapes, height = {"forest": _forest, "bars": _bars, "lines": _lines}[spec.kind](points[:_MOST_ROWS])
    label = markup(f"Chart of {table.title}. The table below gives its figures.")
    cut = _block(Line(f"The chart shows the first {_MOST_ROWS} rows.")) if len(points) > _MOST_ROWS else ""
    return f'<svg role="img" aria-label="{label}" height="{height}">{"".join(shapes)}</svg>{cut}'


def _point(row: dict[str, Cell], spec: Chart) -> _Point | None:
    value, interval = row.get(spec.value), row.get(spec.interval)
    if not isinstance(value, int | float):
        return None
    ends = interval if isinstance(interval, list) and len(interval) == 2 else []
    return _Point(cell_text(row.get(spec.label)), value, ends, cell_text(row.get(spec.series)))


def _forest(points: list[_Point]) -> tuple[list[str], int]:
    ticks = _ticks([0, *(number for point in points for number in (point.value, *point.interval))])
    x, bottom = _scale(ticks, 5, 95), len(points) * _ROW + 4
    shapes = []
    for tick in ticks:
        shapes += [_line(x(tick), 0, x(tick), bottom, "grid" if tick else "zero")]
        shapes += [_text(x(tick), bottom + 16, f"{tick:g}", "tick", "middle")]
    for row, point in enumerate(points):
        y = row * _ROW + 29
        shapes += [_line(0, y + 11, 100, y + 11, "grid")]
        ends = f" {cell_text(list(point.interval))}" if point.interval else ""
        shapes += [
            _text(0, y - 12, f"{_short(point.label)}: {cell_text(point.value)}{ends}"),
            _dot(x(point.value), y, 0),
        ]
        if point.interval:
            low, high = map(x, point.interval)
            strokes = ((low, y, high, y), (low, y - 5, low, y + 5), (high, y - 5, high, y + 5))
            shapes += [_line(*stroke, "data s0") for stroke in strokes]
    return shapes, bottom + 22


def _bars(points: list[_Point]) -> tuple[list[str], int]:
    shapes = []
    for row, point in enumerate(points):
        top = row * _ROW
        shapes += [_text(0, top + 14, f"{_short(point.label)}: {point.value:.1%}")]
        share = 100 * min(max(point.value, 0), 1)
        shapes += [f'<rect class="data s0" x="0" y="{top + 21}" width="{share:.2f}%" height="10"/>']
    return shapes, len(points) * _ROW


def _lines(points: list[_Point]) -> tuple[list[str], int]:
    labels = list(dict.fromkeys(point.label for point in points))
    ticks = _ticks([point.value for point in points])
    y = _scale(ticks, _PLOT_HEIGHT, 10)
    places = {label: 14 + 80 * (index + 0.5) / len(labels) for index, label in enumerate(labels)}
    shapes = []
    for tick in ticks:
        shapes += [
            _line(12, y(tick), 98, y(tick), "grid"),
            _text(10.5, y(tick) + 4, f"{tick:g}", "tick", "end"),
        ]
    for label in labels[:: math.ceil(len(labels) / 5)]:
        shapes += [_text(places[label], _PLOT_HEIGHT + 20, _short(label, 12), "tick", "middle")]
    names = list(dict.fromkeys(point.series for point in points))
    for number, name in enumerate(names):
        spots = [(places[point.label], y(point.value)) for point in points if point.series == name]
        shapes += _series(number, name, spots)
    return shapes, _PLOT_HEIGHT + 36 + 20 * len(names)


def _series(number: int, name: str, spots: list[tuple[float, float]]) -> Iterator[str]:
    """Series differ in their dashes as well as their colour."""
    style, dashes = f"data s{number % 4}", _DASHES[(number + number // 4) % 4]
    key = _PLOT_HEIGHT + 44 + 20 * number
    yield from (_line(*start, *end, style, dashes) for start, end in pairwise(spots))
    yield from (_dot(*spot, number % 4) for spot in spots)
    if name:
        yield _line(0, key, 10, key, style, dashes) + _text(12, key + 4, _short(name))


def _ticks(values: list[float]) -> list[float]:
    """Round numbers that enclose the values."""
    low, high = min(values), max(values)
    rough = (high - low) / 4 or abs(high) / 10 or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
    first = math.floor(low / step)
    return [index * step for index in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _scale(ticks: list[float], start: float, end: float) -> _Scale:
    return lambda value: start + (end - start) * (value - ticks[0]) / ((ticks[-1] - ticks[0]) or 1)


def _line(x1: float, y1: float, x2: float, y2: float, style: str, dashes: str = "") -> str:
    pattern = f' stroke-dasharray="{dashes}"' if dashes else ""
    return f'<line class="{style}" x1="{x1:.2f}%" y1="{y1:.1f}" x2="{x2:.2f}%" y2="{y2:.1f}"{pattern}/>'


def _dot(x: float, y: float, series: int) -> str:
    return f'<circle class="data s{series}" cx="{x:.2f}%" cy="{y:.1f}" r="3.5"/>'


def _text(x: float, y: float, text: str, style: str = "", anchor: str = "start") -> str:
    return f'<text class="{style}" x="{x:.2f}%" y="{y:.1f}" text-anchor="{anchor}">{markup(text)}</text>'


def _short(label: str, most: int = 28) -> str:
    return label if len(label) <= most else label[: most - 1] + "…"
