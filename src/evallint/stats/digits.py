"""Whether a figure is right at the digits typed: 0.400000 promises six, and 0.4 only one."""

import re
from decimal import Decimal
from typing import NamedTuple

_NUMBER = re.compile(r"[-+]?(?:\d{1,60}\.?\d{0,60}|\.\d{1,60})(?:[eE][-+]?\d{1,3})?")
# Sums in another order differ by about this much, and authors paste all seventeen digits.
_RELATIVE_NOISE = 1e-11
_ABSOLUTE_NOISE = 1e-14
_LEAST_TRUNCATED_DIGITS = 3


class Typed(NamedTuple):
    """A number with the digits that it was typed with."""

    number: Decimal

    @property
    def value(self) -> float:
        return float(self.number)

    @property
    def step(self) -> float:
        """One unit of the last digit."""
        return float(Decimal(1).scaleb(self._exponent))

    @property
    def digits(self) -> int:
        return len(self.number.as_tuple().digits)

    @property
    def reach(self) -> float:
        """How far a value may lie from this one and still round to it. A tie may go either way."""
        size = abs(self.value)
        return self.step / 2 + size * _RELATIVE_NOISE + min(_ABSOLUTE_NOISE, size * 1e-6)

    def rounds(self, low: float, high: float | None = None) -> bool:
        """Whether `low`, or any value from there to `high`, rounds to this."""
        return low - self.reach <= self.value <= (low if high is None else high) + self.reach

    def truncates(self, true: float) -> bool:
        """Whether this is `true` cut short at three or more significant digits, as papers do."""
        beyond = (true - self.value) * (-1 if self.number < 0 else 1)
        return self.digits >= _LEAST_TRUNCATED_DIGITS and 0 <= beyond < self.step * (1 - 1e-6)

    def like(self, true: float) -> str:
        """`true` with as many decimals, and with at least two significant digits."""
        exact = Decimal(f"{true:.12g}")
        exponent = min(self._exponent, exact.adjusted() - 1) if true else self._exponent
        if true and not -5 <= exact.adjusted() <= 15:
            return f"{exact:.{min(max(self.digits, 2), 12) - 1}e}"
        return f"{true + 0.0:.{min(max(-exponent, 0), 17)}f}"

    @property
    def _exponent(self) -> int:
        return int(self.number.as_tuple().exponent)


def read_typed(text: str) -> Typed | None:
    """None for text that is no finite decimal number."""
    plain = text.strip().replace("−", "-").replace("_", "")
    if not _NUMBER.fullmatch(plain) or abs(Decimal(plain).adjusted()) > 305:
        return None
    return Typed(Decimal(plain))
