"""Posterior intervals for a difference, and the probability that it is positive."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv

from evallint.stats import StatsError, require_counts, require_positive, require_probability
from evallint.stats.contrast import Estimate, t_test
from evallint.stats.distributions import Interval, solve_increasing, upper_tail

# Tanh-sinh quadrature on (0, 1), which copes with the steep ends of a quantile function.
_STEPS = np.linspace(-3, 3, 97)
_NODES = (1 + np.tanh(math.pi / 2 * np.sinh(_STEPS))) / 2
_WEIGHTS = np.cosh(_STEPS) / np.cosh(math.pi / 2 * np.sinh(_STEPS)) ** 2
_WEIGHTS /= _WEIGHTS.sum()


class Posterior(NamedTuple):
    """Of candidate minus baseline; the interval is equal-tailed."""

    mean: float
    interval: Interval
    p_positive: float


class _Beta(NamedTuple):
    a: float
    b: float

    @property
    def mean(self) -> float:
        return self.a / (self.a + self.b)

    @property
    def variance(self) -> float:
        return self.mean * (1 - self.mean) / (self.a + self.b + 1)


def student_posterior(estimate: Estimate, level: float) -> Posterior:
    """For cluster means, under a flat prior on the mean and on the log of the variance."""
    value, error, df = estimate
    if not error:
        raise StatsError("the clusters do not vary, so there is no posterior")
    return Posterior(value, t_test(estimate).interval(level), upper_tail(-value / error, df))


def beta_binomial_posterior(
    candidate: tuple[float, float],
    baseline: tuple[float, float],
    level: float,
    prior: tuple[float, float] = (1, 1),
) -> Posterior:
    """For independent binary trials. Each arm is (events, trials), and both have the same Beta prior."""
    require_probability("the level", level)
    x, y = _update(prior, *candidate), _update(prior, *baseline)
    low, high = (
        solve_increasing(lambda delta: _difference_cdf(x, y, delta), q, -1.0, 1.0)
        for q in ((1 - level) / 2, (1 + level) / 2)
    )
    return Posterior(x.mean - y.mean, Interval(low, high), _difference_cdf(y, x, 0.0))


def _update(prior: tuple[float, float], events: float, trials: float) -> _Beta:
    require_counts(events, trials)
    for parameter in prior:
        require_positive("a parameter of the prior", parameter)
    return _Beta(prior[0] + events, prior[1] + trials - events)


def _difference_cdf(x: _Beta, y: _Beta, delta: float) -> float:
    """P(X - Y <= delta), as the mean of P(X <= Y + delta) over the quantiles of Y."""
    if x.variance < y.variance:
        # Over the narrower variable the integrand is smooth. X - Y is also (1 - Y) - (1 - X).
        x, y = _Beta(y.b, y.a), _Beta(x.b, x.a)
    # Outside these quantiles the integrand is exactly 0 or 1, with a kink that quadrature would blur.
    first, last = betainc(*y, np.clip([-delta, 1 - delta], 0, 1))
    rates = betaincinv(*y, first + (last - first) * _NODES)
    inside = _WEIGHTS @ betainc(*x, np.clip(rates + delta, 0, 1))
    probability = float((last - first) * inside + (1 - last))
    if math.isnan(probability):
        raise StatsError("the counts or the prior are too extreme to integrate")
    return min(probability, 1.0)
