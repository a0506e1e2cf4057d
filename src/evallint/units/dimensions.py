"""Dimensions, which are products of powers of base quantities, and the rule language's values that have one."""

import math
from collections.abc import Iterable

from evallint.language.values import EvaluationError, Measure, describe, is_number

type Dimension = tuple[tuple[str, float], ...]
"""Base quantities with their exponents, in order of name."""

DIMENSIONLESS: Dimension = ()
MAX_EXPONENT = 99
BASE_UNITS = {
    "length": "m",
    "mass": "kg",
    "time": "s",
    "current": "A",
    "temperature": "K",
    "substance": "mol",
    "luminosity": "cd",
    "information": "bit",
    "level": "dB",
    "power_level": "dBm",
}
_DERIVED_UNITS: dict[Dimension, str] = {
    (("length", 1), ("mass", 1), ("time", -2)): "N",
    (("length", -1), ("mass", 1), ("time", -2)): "Pa",
    (("length", 2), ("mass", 1), ("time", -2)): "J",
    (("length", 2), ("mass", 1), ("time", -3)): "W",
}
# Exponents are snapped to this grid, so that three thirds are exactly one.
_GRID = 720_720_000
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def dimension_of(powers: Iterable[tuple[str, float]]) -> Dimension:
    total: dict[str, float] = {}
    for base, exponent in powers:
        total[base] = total.get(base, 0) + exponent
    snapped = ((base, round(exponent * _GRID) / _GRID) for base, exponent in sorted(total.items()))
    return tuple(power for power in snapped if power[1])


def times(left: Dimension, right: Dimension) -> Dimension:
    return dimension_of(left + right) if left and right else left or right


def raised(dimension: Dimension, exponent: float) -> Dimension:
    return dimension_of((base, own * exponent) for base, own in dimension)


def show_dimension(dimension: Dimension) -> str:
    """`[length]²/[time]`."""
    return _quotient([(f"[{base}]", exponent) for base, exponent in dimension]) or "dimensionless"


def si_unit(dimension: Dimension) -> str:
    """The coherent unit, such as `m/s`; nothing for a pure number. A count is its own unit."""
    powers = [(BASE_UNITS.get(base, base), exponent) for base, exponent in dimension]
    return _DERIVED_UNITS.get(dimension) or _quotient(powers)


def _quotient(powers: list[tuple[str, float]]) -> str:
    above = "·".join(_power(name, exponent) for name, exponent in powers if exponent > 0)
    below = "".join(f"/{_power(name, -exponent)}" for name, exponent in powers if exponent < 0)
    return f"{above or 1}{below}" if below else above


def _power(name: str, exponent: float) -> str:
    if exponent != int(exponent):
        return f"{name}^{exponent:.4g}"
    return name if exponent == 1 else name + str(int(exponent)).translate(_SUPERSCRIPTS)


class Quantity(Measure):
    """A magnitude in coherent SI units. A plain number counts as a dimensionless one."""

    __slots__ = ("_written", "dimension", "magnitude")

    def __init__(self, magnitude: float, dimension: Dimension = DIMENSIONLESS, written: str = "") -> None:
        if not math.isfinite(magnitude):
            raise EvaluationError(f"{written or 'the result'} is not a finite quantity")
        # Fourteen digits, so that converting leaves 0.3 s equal to 300 ms.
        self.magnitude = float(f"{magnitude:.14g}")
        self.dimension = dimension
        self._written = written

    def __str__(self) -> str:
        return self._written or f"{self.magnitude:.12g} {si_unit(self.dimension)}".strip()

    def __hash__(self) -> int:
        return hash((self.magnitude, self.dimension) if self.dimension else self.magnitude)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Quantity):
            return (self.magnitude, self.dimension) == (other.magnitude, other.dimension)
        return is_number(other) and not self.dimension and self.magnitude == other

    def __lt__(self, other: object) -> bool:
        return self.magnitude < self._alike(other, "compare")

    def __le__(self, other: object) -> bool:
        return self.magnitude <= self._alike(other, "compare")

    def __gt__(self, other: object) -> bool:
        return self.magnitude > self._alike(other, "compare")

    def __ge__(self, other: object) -> bool:
        return self.magnitude >= self._alike(other, "compare")

    def __abs__(self) -> Quantity:
        return Quantity(abs(self.magnitude), self.dimension)

    def __add__(self, other: object) -> Quantity:
        return Quantity(self.magnitude + self._alike(other, "add"), self.dimension)

    def __sub__(self, other: object) -> Quantity:
        return Quantity(self.magnitude - self._alike(other, "subtract"), self.dimension)

    def __rsub__(self, other: object) -> Quantity:
        return _as_quantity(other) - self

    def __mul__(self, other: object) -> Quantity:
        factor = _as_quantity(other)
        return Quantity(self.magnitude * factor.magnitude, times(self.dimension, factor.dimension))

    def __truediv__(self, other: object) -> Quantity:
        divisor = _as_quantity(other)
        dimension = times(self.dimension, raised(divisor.dimension, -1))
        return Quantity(self.magnitude / divisor.magnitude, dimension)

    def __rtruediv__(self, other: object) -> Quantity:
        return _as_quantity(other) / self

    __radd__ = __add__
    __rmul__ = __mul__

    def _alike(self, other: object, verb: str) -> float:
        """The other's magnitude, if it has this dimension. A bare zero has any."""
        that = _as_quantity(other)
        if that.dimension != self.dimension and other != 0:
            own, its = show_dimension(self.dimension), show_dimension(that.dimension)
            raise EvaluationError(f"cannot {verb} {self} and {that}: the first is {own}, the second is {its}")
        return that.magnitude


def _as_quantity(value: object) -> Quantity:
    if isinstance(value, Quantity):
        return value
    if isinstance(value, int | float) and is_number(value):
        return Quantity(value)
    advice = "wrap it in quantity()" if isinstance(value, str) else ""
    raise EvaluationError(f"{describe(value)} is not a quantity", help=advice)
