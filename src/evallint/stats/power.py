"""Power, minimum detectable effect and sample size, for means and for proportions.

`n` counts one arm, or the pairs. Sample sizes are fractional: round them up to report them.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

lazy from scipy.special import nctdtr

from evallint.stats import StatsError, require_between, require_positive, require_probability
from evallint.stats.distributions import quantile, solve_increasing, upper_tail

MAX_SAMPLE_SIZE = 10**15
_MAX_EFFECT = 10**4


class MeansTest(NamedTuple):
    """A planned test of means: a t test if `student`, else a z test, which needs no scipy."""

    alpha: float
    tails: int = 2
    paired: bool = False
    student: bool = False


def power_of_means(effect: float, n: float, test: MeansTest) -> float:
    """`effect` is in standard deviations (of the differences, if paired); its sign is ignored."""
    require_between("the standardised effect", effect, -_MAX_EFFECT, _MAX_EFFECT)
    require_between("the sample size", n, _least_n(test), MAX_SAMPLE_SIZE)
    arms = 1 if test.paired else 2
    df = arms * (n - 1) if test.student else None
    shift = abs(effect) * math.sqrt(n / arms)
    return _rejection_rate(shift, _critical_value(test.alpha, test.tails, df), test.tails, df)


def mde_of_means(n: float, power: float, test: MeansTest) -> float:
    return _reach(lambda effect: power_of_means(effect, n, test), power, test.alpha, 0, _MAX_EFFECT)


def sample_size_of_means(effect: float, power: float, test: MeansTest) -> float:
    require_positive("the size of the effect", abs(effect))
    return _reach(
        lambda n: power_of_means(effect, n, test), power, test.alpha, _least_n(test), MAX_SAMPLE_SIZE
    )


class RatesTest(NamedTuple):
    """A planned test of two rates. `discordance` is the share of pairs that disagree, if it is paired."""

    baseline: float
    alpha: float
    tails: int = 2
    discordance: float | None = None

    def spreads(self, gain: float) -> tuple[float, float]:
        """Standard deviation of the difference at n = 1: under the null, and under the effect."""
        if self.discordance is not None:  # McNemar's test, by Connor's formula.
            if abs(gain) > self.discordance:
                raise StatsError(f"a gain of {gain:g} needs at least that share of the pairs to disagree")
            return math.sqrt(self.discordance), math.sqrt(max(self.discordance - gain * gain, 1e-300))
        baseline, candidate = self.baseline, self.baseline + gain
        require_probability("the baseline rate", baseline)
        require_between("the candidate's rate", round(candidate, 12), 0, 1)
        pooled = (baseline + candidate) / 2
        return (
            math.sqrt(2 * pooled * (1 - pooled)),
            math.sqrt(baseline * (1 - baseline) + candidate * (1 - candidate)),
        )


def power_of_rates(gain: float, n: float, test: RatesTest) -> float:
    require_between("the sample size", n, 1, MAX_SAMPLE_SIZE)
    under_null, under_effect = test.spreads(gain)
    critical = _critical_value(test.alpha, test.tails) * under_null / under_effect
    return _rejection_rate(abs(gain) * math.sqrt(n) / under_effect, critical, test.tails)


def mde_of_rates(n: float, power: float, test: RatesTest) -> float:
    """The smallest absolute increase over the baseline rate that has this power."""
    most = test.discordance or 1 - test.baseline
    return _reach(lambda gain: power_of_rates(gain, n, test), power, test.alpha, 0, most)


def sample_size_of_rates(gain: float, power: float, test: RatesTest) -> float:
    """The usual closed form, which leaves out rejections in the wrong direction."""
    _require_power(power, test.alpha)
    under_null, under_effect = test.spreads(gain)
    require_positive("the difference between the rates", abs(gain))
    root = (_critical_value(test.alpha, test.tails) * under_null + quantile(power) * under_effect) / gain
    require_between("the sample size", root * root, 0, MAX_SAMPLE_SIZE)
    return root * root


def _least_n(test: MeansTest) -> int:
    return 2 if test.student else 1


def _critical_value(alpha: float, tails: int, df: float | None = None) -> float:
    require_probability("alpha", alpha)
    require_between("the number of tails", tails, 1, 2)
    return -quantile(alpha / tails, df)


def _rejection_rate(shift: float, critical: float, tails: int, df: float | None = None) -> float:
    return sum(_exceedance(signed, critical, df) for signed in (shift, -shift)[:tails])


def _exceedance(shift: float, critical: float, df: float | None) -> float:
    """P(statistic > critical), for a normal or noncentral t statistic."""
    if df is None:
        return upper_tail(critical - shift)
    exact = float(nctdtr(df, -shift, -critical))
    # scipy gives NaN far out in the tails, where the answer is 0 or 1.
    return float(shift > critical) if math.isnan(exact) else exact


def _require_power(power: float, alpha: float) -> None:
    require_probability("power", power)
    if power <= alpha:
        raise StatsError(f"power must exceed alpha ({alpha}), not be {power}")


def _reach(power_at: Callable[[float], float], power: float, alpha: float, low: float, high: float) -> float:
    """The least argument, from low to high, that gives this power."""
    _require_power(power, alpha)
    if power_at(low) >= power:
        return low
    # Widening from below keeps the search away from extreme arguments, where scipy is slow.
    bound = min(low + 1, high)
    while power_at(bound) < power:
        if bound == high:
            raise StatsError(f"a power of {power} is out of reach")
        low, bound = bound, min(2 * bound, high)
    return solve_increasing(power_at, power, low, bound)
