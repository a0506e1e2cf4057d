"""Percentile intervals of simulated values, and how far chance moves their endpoints."""

import math
from fractions import Fraction
from typing import Literal

from evallint.stats.arrays import Floats
from evallint.stats.guards import StatsError, require_positive, require_probability
from evallint.stats.intervals import Interval
from evallint.stats.p_values import ALLOWED_ERRORS

Endpoints = Literal["lower", "linear"]


def percentile_interval(ordered: Floats, level: float, endpoints: Endpoints = "linear") -> Interval:
    """The equal-tailed interval of values in ascending order."""
    return Interval(*(_quantile(ordered, q, endpoints) for q in _tail_probabilities(level)))


def consistent_bands(ordered: Floats, level: float, their_draws: int) -> tuple[Interval, Interval]:
    """Where the low and the high endpoint of an independent run of `their_draws` may lie."""
    require_positive("the number of resamples", their_draws)

    def band(q: Fraction) -> Interval:
        reach = ALLOWED_ERRORS * math.sqrt(q * (1 - q) * (1 / len(ordered) + 1 / their_draws))
        return Interval(
            _quantile(ordered, max(q - reach, 0), "linear"), _quantile(ordered, min(q + reach, 1), "linear")
        )

    low, high = _tail_probabilities(level)
    return band(low), band(high)


def _tail_probabilities(level: float) -> tuple[Fraction, Fraction]:
    require_probability("the level", level)
    # In floats (1 - 0.9) / 2 is just under 0.05, which can put the index one too low.
    tail = (1 - Fraction(level).limit_denominator(10**9)) / 2
    return tail, 1 - tail


def _quantile(ordered: Floats, q: Fraction | float, endpoints: Endpoints) -> float:
    position = q * (len(ordered) - 1)
    below, above = float(ordered[math.floor(position)]), float(ordered[math.ceil(position)])
    if endpoints == "lower":
        return below
    if endpoints == "linear":
        return below + float(position % 1) * (above - below)
    raise StatsError(f"the endpoint rule must be 'lower' or 'linear', not {endpoints!r}")
