"""What a domain gives to an audit: requirements to meet, and tables of figures."""

import math
from typing import Literal, NamedTuple

from evallint.core.findings import Location

type Cell = str | int | float | bool | list[float] | None
"""A list is an interval. Numbers are finite, and are rounded only when shown."""


class Shown(float):
    """A number that a page shows as `text`. JSON and charts get all its digits."""

    text: str

    def __new__(cls, value: float, text: str = "") -> Shown:
        shown = super().__new__(cls, value)
        shown.text = text
        return shown


class Link(str):
    """Text that leads to `target` on a page that has links."""

    target: str


def rounded(value: float, digits: int = 3, *, against: float | None = None) -> Shown:
    """With the decimals that give `against`, or else the value itself, so many significant digits."""
    size = abs(against or value)
    if not 1e-6 <= size < 1e15:
        return Shown(value, f"{value + 0.0:.{digits + 3 if against else digits}g}")
    decimals = max(0, digits - 1 - math.floor(math.log10(float(f"{size:.{digits}g}"))))
    return Shown(value, f"{value:z.{decimals}f}")


def percentage(share: float) -> Shown:
    return Shown(share, f"{share:.1%}" if abs(share) >= 0.001 else f"{rounded(share * 100, 1).text}%")


def linked(text: str, target: str) -> Link:
    link = Link(text)
    link.target = target
    return link


class Requirement(NamedTuple):
    """One line of a checklist. It fails when it `lacks` something or one of its `rules` reports an error."""

    id: str
    title: str
    source: str
    rules: tuple[str, ...]
    """Ids or prefixes; `*` is every rule."""
    location: Location
    met: str
    """What was found, to give as the reason for a pass."""
    lacks: str = ""
    unchecked: str = ""
    """Why it could not be checked."""
    warnings: tuple[str, ...] = ()
    """Rules that fail it even with a warning."""
    paths: tuple[str, ...] = ()
    """If given, only findings at or below these JSONPaths count."""
    applies: bool = True
    """False where the config has nothing that it asks about."""


class Chart(NamedTuple):
    """How to draw a table, by the keys of its columns.

    `forest`: a point and its interval per row, about zero. `lines`: `value` against `label`, one line
    per `series`. `bars`: a share between 0 and 1 per row.
    """

    kind: Literal["forest", "lines", "bars"]
    label: str
    value: str
    interval: str = ""
    series: str = ""


class Table(NamedTuple):
    id: str
    title: str
    columns: dict[str, str]
    """Each column's key, which JSON uses, and its heading."""
    rows: list[dict[str, Cell]]
    notes: tuple[str, ...] = ()
    chart: Chart | None = None

    def without_empty_columns(self) -> Table:
        filled = {key for row in self.rows for key, cell in row.items() if cell is not None}
        return self._replace(columns={key: title for key, title in self.columns.items() if key in filled})


class Checklist(NamedTuple):
    requirements: list[Requirement]
    tables: list[Table]
