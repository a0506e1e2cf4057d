"""Dates and versions as values of the rule language."""

import re
from datetime import UTC, datetime
from functools import total_ordering
from typing import Any

from evallint.documents.nodes import Node
from evallint.language.context import Context, function
from evallint.language.values import EvaluationError, Measure, describe, is_number, show
from evallint.model.labels import read_date
from evallint.units.dimensions import Quantity

_VERSION = re.compile(r"[vV]?(\d{1,18}(?:\.\d{1,18}){0,3})(?:-([0-9A-Za-z.-]{1,100}))?(?:\+[0-9A-Za-z.-]+)?")
_SECONDS = (("time", 1),)


@total_ordering
class _Ordered(Measure):
    def __init__(self, rank: Any, written: str) -> None:
        self.rank, self._written = rank, written

    def __str__(self) -> str:
        return self._written

    def __hash__(self) -> int:
        return hash(self.rank)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and bool(self.rank == other.rank)

    def __lt__(self, other: object) -> bool:
        return bool(self.rank < other.rank) if isinstance(other, type(self)) else NotImplemented


class Version(_Ordered):
    type_name = "version"


class Date(_Ordered):
    """Its rank is in seconds since 1970."""

    type_name = "date"

    def __sub__(self, other: object) -> Quantity | Date:
        if isinstance(other, Date):
            return Quantity(self.rank - other.rank, _SECONDS, f"{(self.rank - other.rank) / 86_400:g} days")
        return self + other * -1 if isinstance(other, Quantity) else NotImplemented

    def __add__(self, other: object) -> Date:
        if not isinstance(other, Quantity) or other.dimension != _SECONDS:
            return NotImplemented
        try:
            return _date_of(datetime.fromtimestamp(self.rank + other.magnitude, UTC))
        except ValueError, OSError:
            raise OverflowError from None

    __radd__ = __add__


@function()
def date_(value: Any) -> Date:
    if isinstance(value, Date):
        return value
    if moment := read_date(value) if isinstance(value, str) else None:
        return _date_of(moment)
    raise EvaluationError(
        f"{describe(value)} is not a clear date", help="write the year first, as in 2027-01-31"
    )


@function()
def is_date(value: Any) -> bool:
    return isinstance(value, str) and read_date(value) is not None


@function(nodes=True)
def today(context: Context) -> Date:
    return date_(context.workspace.today())


@function(nodes=True)
def semver(context: Context, node: Node) -> Version:
    """As typed, since 1.10 is not 1.1."""
    if isinstance(node.value, Version):
        return node.value
    is_written = is_number(node.value) and node.document.at(node.path).value is node.value
    written = node.typed if is_written or node.text is not None else show(node.value)
    if not (found := _VERSION.fullmatch(written.strip())):
        raise EvaluationError(f"{describe(node.value)} is not a version such as 1.2.3", node)
    release = [*map(int, found[1].split(".")), 0, 0, 0][:4]
    stages = [(0, int(s), "") if s.isdigit() else (1, 0, s) for s in (found[2] or "").split(".") if s]
    return Version((*release, not stages, *stages), written)


def _date_of(moment: datetime) -> Date:
    return Date(moment.timestamp(), moment.isoformat().removesuffix("T00:00:00+00:00"))
