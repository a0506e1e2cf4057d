"""The normal and Student distributions, and the usual intervals for a proportion. `df=None` is the normal."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple
lazy from statistics import NormalDist

lazy from scipy.special import betaincinv, stdtr, stdtrit

from evallint.stats import require_counts, require_positive, require_probability

_NEARLY_NORMAL = 500
"""From here a short series gives Student's t to eight digits, and saves the 0.2 s of importing scipy."""


def upper_tail(x: float, df: float | None = None) -> float:
    """P(X > x)."""
    if df is None or df == math.inf:
        return math.erfc(x / math.sqrt(2)) / 2
    require_positive("the degrees of freedom", df)
    if df >= _NEARLY_NORMAL and math.isfinite(x * x):
        y = (df - 0.5) * math.log1p(x * x / df)  # Hill (1970), algorithm 395.
        return upper_tail(math.copysign(math.sqrt(y) * (1 + (y + 3) / (48 * (df - 0.5) ** 2)), x))
    return float(stdtr(df, -x))


def quantile(probability: float, df: float | None = None) -> float:
    require_probability("a quantile's probability", probability)
    if df is None or df == math.inf:
        return NormalDist().inv_cdf(probability)
    require_positive("the degrees of freedom", df)
    if df >= _NEARLY_NORMAL and abs(z := quantile(probability)) < 4:
        return z + (z**3 + z) / (4 * df) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * df**2)
    return float(stdtrit(df, probability))


def coverage_of_k(k: float, df: float | None = None) -> float:
    """The probability within k standard uncertainties of the centre."""
    require_positive("the coverage factor", k)
    return 1 - 2 * upper_tail(k, df)


def k_for_level(level: float, df: float | None = None) -> float:
    """The coverage factor of a two-sided interval."""
    require_probability("the level", level)
    return -quantile((1 - level) / 2, df)


def effective_df(variances: Sequence[float], dfs: Sequence[float]) -> float:
    """Welch-Satterthwaite degrees of freedom of a sum of independent terms; infinite if it is exact."""
    total = math.fsum(variances)
    inverse = math.fsum((part / total) ** 2 / df for part, df in zip(variances, dfs, strict=True) if part)
    return 1 / inverse if inverse else math.inf


class Interval(NamedTuple):
    low: float
    high: float


def wilson_interval(events: float, trials: float, level: float) -> Interval:
    require_counts(events, trials)
    z = k_for_level(level)
    centre = events + z * z / 2
    reach = z * math.sqrt(events * (1 - events / trials) + z * z / 4)
    # Rounding would otherwise leave a rate of 0 or 1 just outside its own interval.
    low = 0.0 if events == 0 else (centre - reach) / (trials + z * z)
    high = 1.0 if events == trials else (centre + reach) / (trials + z * z)
    return Interval(low, high)


PROPORTION_METHODS = {
    "wilson": "Wilson",
    "agresti_coull": "Agresti-Coull",
    "clopper_pearson": "Clopper-Pearson",
    "jeffreys": "Jeffreys",
    "bayes": "Beta(1, 1) posterior",
}
# What each adds to the events and to the other trials, at the lower end. The upper end swaps them.
_BETA_OFFSETS = {"clopper_pearson": (0.0, 1.0), "jeffreys": (0.5, 0.5), "bayes": (1.0, 1.0)}


def proportion_interval(method: str, events: int, trials: int, level: float) -> Interval:
    """`method` is a key of PROPORTION_METHODS."""
    if method == "wilson":
        return wilson_interval(events, trials, level)
    if method == "agresti_coull":
        z = k_for_level(level)
        centre = (events + z * z / 2) / (trials + z * z)
        reach = z * math.sqrt(centre * (1 - centre) / (trials + z * z))
        return Interval(max(centre - reach, 0.0), min(centre + reach, 1.0))

    def lower_end(count: int) -> float:
        a, b = _BETA_OFFSETS[method]
        return float(betaincinv(count + a, trials - count + b, (1 - level) / 2)) if count + a else 0.0

    return Interval(lower_end(events), 1 - lower_end(trials - events))


_HALVINGS = 100
_RELATIVE_WIDTH = 1e-13


def solve_increasing(function: Callable[[float], float], target: float, low: float, high: float) -> float:
    """Where the function reaches the target, or the nearer bound if it does not between them.

    Not scipy's `brentq`: importing `scipy.optimize` takes several times as long as checking a commit, and both
    Tango's interval and a plan's sample size come here.
    """
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if function(middle) < target:
            low = middle
        else:
            high = middle
        if high - low <= _RELATIVE_WIDTH * abs(middle):
            break
    return high
