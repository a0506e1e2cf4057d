"""The figures that a claim states, and the ones that they are held against."""

import re
from typing import NamedTuple

from evallint.documents.nodes import Node
from evallint.stats.digits import Typed, read_typed

_FIGURE = re.compile(r"(<=?|≤)?\s*(\S+?)\s*(%|pp)?")
_WHOLE = r"(\d{1,15}|\d{1,3}(?:,\d{3}){1,4})"
_COUNTS = re.compile(rf"{_WHOLE}\s*(?:/|of|out of)\s*{_WHOLE}")


class Expected(NamedTuple):
    """A recomputed figure. An honest run with other random draws may give anything from `low` to `high`."""

    value: float
    low: float
    high: float


def exactly(value: float) -> Expected:
    return Expected(value, value, value)


class Counts(NamedTuple):
    events: int
    trials: int

    def __str__(self) -> str:
        return f"{self.events}/{self.trials}"

    @property
    def is_possible(self) -> bool:
        return self.trials > 0 and self.events <= self.trials

    @property
    def rate(self) -> float:
        return self.events / self.trials


class Figure(NamedTuple):
    """`0.483`, `48.3%`, or for a p-value `<0.001`. A p-value of `0.000` is the bound `<0.0005`."""

    node: Node
    typed: Typed
    suffix: str
    is_bound: bool

    def __str__(self) -> str:
        return self.node.typed.strip()

    @property
    def value(self) -> float:
        return (self.typed.value or self.is_bound * self.typed.step / 2) / self._scale

    @property
    def span(self) -> Expected:
        """All the values that would be written so."""
        if self.is_bound:
            return Expected(self.value, 0.0, self.value)
        reach = self.typed.reach / self._scale
        return Expected(self.value, self.value - reach, self.value + reach)

    def agrees(self, expected: Expected) -> bool:
        return self.span.low <= expected.high and expected.low <= self.span.high

    def truncates(self, true: float) -> bool:
        return not self.is_bound and self.typed.truncates(true * self._scale)

    def like(self, true: float) -> str:
        """`true`, written as this figure is."""
        return self.typed.like(true * self._scale) + self.suffix

    @property
    def _scale(self) -> int:
        return 100 if self.suffix else 1


def read_figure(node: Node, *, may_be_bound: bool = False) -> Figure | None:
    if node.text is None and node.number is None:
        return None
    parts = _FIGURE.fullmatch(node.typed.strip()[:200])
    typed = read_typed(parts[2]) if parts else None
    if parts is None or typed is None or (parts[1] and not may_be_bound):
        return None
    return Figure(node, typed, parts[3] or "", bool(parts[1]) or (may_be_bound and not typed.value))


def read_counts(node: Node) -> Counts | None:
    parts = _COUNTS.fullmatch((node.text or "").strip())
    return Counts(*(int(part.replace(",", "")) for part in parts.groups())) if parts else None
