"""Adjust p-values for multiple comparisons.

Results keep the input's order. Members of the family that are not listed count as p = 1.
"""

from collections.abc import Sequence
from itertools import accumulate

from evallint.stats.guards import require_between

MAX_FAMILY = 10**12


def holm(p_values: Sequence[float], family_size: int = 0) -> list[float]:
    order, size = _rank(p_values, family_size)
    scaled = [p_values[index] * (size - rank) for rank, index in enumerate(order)]
    return _in_input_order(order, list(accumulate(scaled, max)))


def benjamini_hochberg(p_values: Sequence[float], family_size: int = 0) -> list[float]:
    order, size = _rank(p_values, family_size)
    scaled = [p_values[index] * size / rank for rank, index in enumerate(order, 1)]
    return _in_input_order(order[::-1], list(accumulate(reversed(scaled), min)))


def _rank(p_values: Sequence[float], family_size: int) -> tuple[list[int], int]:
    require_between("the number of comparisons", family_size, 0, MAX_FAMILY)
    for p in p_values:
        require_between("a p-value", p, 0, 1)
    return sorted(range(len(p_values)), key=p_values.__getitem__), max(family_size, len(p_values))


def _in_input_order(order: list[int], adjusted: list[float]) -> list[float]:
    # Fifteen digits, so that a product equal to alpha cannot slip under a strict gate by rounding.
    return [min(1.0, float(f"{p:.15g}")) for _, p in sorted(zip(order, adjusted, strict=True))]
