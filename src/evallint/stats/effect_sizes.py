"""Standardised sizes of candidate minus baseline."""

import math

import numpy as np
from numpy.typing import ArrayLike

from evallint.stats.arrays import as_sample, rounding_noise
from evallint.stats.design import Design, arm, point_estimate
from evallint.stats.guards import StatsError
from evallint.stats.student import clustered_estimate, pooled_deviation


def cohens_d(candidate: ArrayLike, baseline: ArrayLike) -> float:
    """The difference of means over the pooled standard deviation."""
    x, y = as_sample(candidate, 2), as_sample(baseline, 2)
    return _standardise(point_estimate(Design(arm(x), arm(y))), pooled_deviation(x, y))


def cohens_dz(candidate: ArrayLike, baseline: ArrayLike) -> float:
    """The mean of paired differences over their standard deviation."""
    design = Design(arm(candidate), arm(baseline), paired=True)
    value, error, _ = clustered_estimate(design)
    return _standardise(value, error * math.sqrt(len(design.candidate.totals)))


def cliffs_delta(candidate: ArrayLike, baseline: ArrayLike) -> float:
    """P(candidate > baseline) - P(candidate < baseline), over every pair of values."""
    x, y = as_sample(candidate), np.sort(as_sample(baseline))
    noise = rounding_noise(x, y)
    wins = np.searchsorted(y, x - noise, side="left").sum()
    losses = (len(y) - np.searchsorted(y, x + noise, side="right")).sum()
    return int(wins - losses) / (len(x) * len(y))


def _standardise(difference: float, deviation: float) -> float:
    if not deviation:
        raise StatsError("the values do not vary, so there is no standardised effect")
    return difference / deviation
