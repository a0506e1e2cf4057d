"""The interval type, and Wilson's interval for a proportion."""

import math
from typing import NamedTuple

from evallint.stats.distributions import k_for_level
from evallint.stats.guards import require_counts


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
