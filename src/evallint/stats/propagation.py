"""Combine standard uncertainties to first order: rss, and sqrt(J Σ Jᵀ)."""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from evallint.stats.correlation import Matrix, require_correlation
from evallint.stats.guards import StatsError

# A variance this far below the sum of squares is what rounding leaves of an exact cancellation.
_CANCELLED = 1e-15


class Combined(NamedTuple):
    """u_c, and each component's share of its square. A share is negative where correlation cancels."""

    u_c: float
    shares: tuple[float, ...]


def combine(contributions: Sequence[float], correlation: Matrix | None = None) -> Combined:
    """A contribution is sensitivity times standard uncertainty, signed. With no correlation this is rss."""
    if not contributions:
        raise StatsError("there are no components to combine")
    rss = math.hypot(*contributions)
    if not math.isfinite(rss):
        raise StatsError("a component's uncertainty is not a finite number")
    # Scaling first keeps the squares of very large and very small units in range.
    scaled = [contribution / (rss or 1) for contribution in contributions]
    if correlation is None:
        parts = [own * own for own in scaled]
    else:
        require_correlation(correlation, len(scaled))
        parts = [own * math.fsum(map(mul, row, scaled)) for own, row in zip(scaled, correlation, strict=True)]
    variance = math.fsum(parts)
    if variance <= _CANCELLED:
        return Combined(0.0, (0.0,) * len(parts))
    return Combined(rss * math.sqrt(variance), tuple(part / variance for part in parts))
