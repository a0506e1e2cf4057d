"""P-values: from resampled counts, with their Monte Carlo error, and adjusted for multiple comparisons."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from evallint.stats import MAX_FAMILY, require_between, require_positive

type Alternative = Literal["two-sided", "greater", "less"]

MAX_EXACT_ARRANGEMENTS = 1 << 20
MAX_RESAMPLES = 1_000_000
MAX_DRAWS = 2_000_000_000
# Standard errors by which two honest simulations may differ.
ALLOWED_ERRORS = 4


class ResampledP(NamedTuple):
    """A p-value, and the random resamples behind it: None when every arrangement was counted."""

    p: float
    tails: int
    resamples: int | None


def p_from_counts(
    greater: int, less: int, total: int, alternative: Alternative, *, exact: bool
) -> ResampledP:
    """The counts are of outcomes at least as extreme, for each one-sided alternative."""
    # The observed data count as one more resample, unless they are among the arrangements already.
    own = 0 if exact else 1
    tails = 2 if alternative == "two-sided" else 1
    count = {"two-sided": min(greater, less), "greater": greater, "less": less}[alternative]
    return ResampledP(min(1.0, tails * (count + own) / (total + own)), tails, None if exact else total)


def p_tolerance(ours: ResampledP, their_resamples: int) -> float:
    """How far from ours a p-value from an independent run of `their_resamples` may lie."""
    require_positive("the number of resamples", their_resamples)
    step = 1 / their_resamples + (1 / ours.resamples if ours.resamples else 0)
    tail = ours.p / ours.tails
    # The added step covers the "+ 1" of the formula, and tails too thin to have been hit.
    return ours.tails * (ALLOWED_ERRORS * math.sqrt((tail * (1 - tail) + step) * step) + step)


def require_resamples(resamples: int, clusters: int) -> None:
    most = min(MAX_RESAMPLES, MAX_DRAWS // clusters)
    require_between(f"the number of resamples of {clusters:,} clusters", resamples, 1, most)


def holm(p_values: Sequence[float], family_size: int = 0) -> list[float]:
    """In the order given. Members of the family that are not listed count as p = 1."""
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
