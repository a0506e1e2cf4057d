"""Units, and amounts such as `200 ms`, as they are written in a config."""

import math
import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from evallint.core import store
from evallint.language.context import Context
from evallint.units.dimensions import DIMENSIONLESS, Dimension, dimension_of, si_unit
lazy from evallint.units.pint_units import parse_unit


def from_cache(kind: str, key: str, read: Callable[[], list[Any]]) -> list[Any]:
    """What a slow library made of a text, kept so that a later run need not import it."""
    # The cache holds a bounded number of entries, and a flood of odd units must not push out the rest.
    shelf = store.digest(key.encode(errors="replace"))[:1]
    readings: dict[str, list[Any]] = store.load(kind, shelf) or {}
    if key not in readings:
        modules, fresh = len(sys.modules), {key: read()}
        # A full shelf makes room only for a reading that cost an import.
        if len(readings) > _MOST_ON_A_SHELF and len(sys.modules) == modules:
            return fresh[key]
        # Loaded again, since another worker may have added to the shelf during that slow reading.
        readings = dict(list((store.load(kind, shelf) or {}).items())[-_MOST_ON_A_SHELF:]) | fresh
        store.save(kind, shelf, readings)
    return readings[key]


NUMBER = r"[-+−]?(?:\d{1,3}(?:[,_]\d{3})+(?:\.\d*)?|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
MULTIPLIER = r"[kM]\b"
_MOST_ON_A_SHELF = 50
_MULTIPLES = {"": 1, "k": 1e3, "M": 1e6}


class Unit(NamedTuple):
    factor: float
    """One of it, in the coherent SI unit."""
    dimension: Dimension = DIMENSIONLESS
    is_si: bool = True
    """SI, or accepted beside it."""
    is_relative: bool = False
    """A share of something, such as %; percentage points are not one."""
    offset: float = 0.0
    """Where its zero lies, as for °C. Differences and uncertainties do without it."""

    def show_in_si(self, number: float, *, is_difference: bool) -> str:
        converted = number * self.factor + (0 if is_difference else self.offset)
        return f"{converted:.6g} {si_unit(self.dimension)}".strip()


class BadUnit(NamedTuple):
    reason: str
    help: str


class Amount(NamedTuple):
    number: float
    unit: str


PURE_NUMBER = Unit(1.0)
_TIME: Dimension = (("time", 1),)
# Starting pint takes half a second, which a CI job with an empty cache would pay on every run.
EVERYDAY_UNITS = {
    **dict.fromkeys(("", "1", "-", "–", "—"), PURE_NUMBER),
    "%": Unit(0.01, is_relative=True),
    "pp": Unit(0.01),
    "s": Unit(1.0, _TIME),
    "ms": Unit(1e-3, _TIME),
    "us": Unit(1e-6, _TIME),
    "µs": Unit(1e-6, _TIME),
    "J": Unit(1.0, (("length", 2), ("mass", 1), ("time", -2))),
    "W": Unit(1.0, (("length", 2), ("mass", 1), ("time", -3))),
    "tokens": Unit(1.0, (("token", 1),)),
    "tokens/s": Unit(1.0, (("time", -1), ("token", 1))),
}


class Units:
    """The units of a project: everyone's, and its own counts."""

    def __init__(self, counts: tuple[str, ...]) -> None:
        self._counts = counts
        self._known: dict[str, Unit | BadUnit] = dict(EVERYDAY_UNITS)

    def read(self, written: Any) -> Unit | BadUnit | None:
        """None for a value that is no unit at all, which is for the schema to report."""
        if not isinstance(written, str):
            return PURE_NUMBER if written == 1 and written is not True else None
        if written not in self._known:
            text = written.strip()
            self._known[written] = self._known.get(text) or self._look_up(text)
        return self._known[written]

    def find(self, written: Any) -> Unit | None:
        unit = self.read(written)
        return unit if isinstance(unit, Unit) else None

    def is_si(self, written: Any) -> bool:
        unit = (type(written) is str and self._known.get(written)) or self.read(written)
        return type(unit) is Unit and unit.is_si

    def _look_up(self, text: str) -> Unit | BadUnit:
        def ask_pint() -> list[Any]:
            return list(parse_unit(text, self._counts))

        reading = from_cache("unit", repr((text, self._counts)), ask_pint)
        if len(reading) == len(BadUnit._fields):
            return BadUnit(*reading)
        factor, powers, *rest = reading
        return Unit(factor, dimension_of(powers), *rest)


def units_of(context: Context) -> Units:
    return context.workspace.once(Units, lambda: Units(tuple(context.settings.get("units", ()))))


def read_amount(text: str) -> Amount | None:
    """None unless the text starts with a finite number, such as `-0.5`, `1,000` or `10k`."""
    found = re.match(f"({NUMBER})({MULTIPLIER}|)", text := text.strip())
    if found is None:
        return None
    number = float(found[1].replace(",", "").replace("_", "").replace("−", "-")) * _MULTIPLES[found[2]]
    return Amount(number, text[found.end() :].strip()) if math.isfinite(number) else None
