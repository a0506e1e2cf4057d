"""The normal and Student distributions. `df=None` is the normal, which needs no scipy."""

import math
from collections.abc import Sequence

from evallint.stats.guards import require_positive, require_probability


def upper_tail(x: float, df: float | None = None) -> float:
    """P(X > x)."""
    if df is None or df == math.inf:
        return math.erfc(x / math.sqrt(2)) / 2
    require_positive("the degrees of freedom", df)
    from scipy.special import stdtr

    return float(stdtr(df, -x))


def quantile(probability: float, df: float | None = None) -> float:
    require_probability("a quantile's probability", probability)
    if df is None or df == math.inf:
        from statistics import NormalDist

        return NormalDist().inv_cdf(probability)
    require_positive("the degrees of freedom", df)
    from scipy.special import stdtrit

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
