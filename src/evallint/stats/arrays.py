"""Turn input into checked arrays, and set the sizes that array work shares."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evallint.stats import StatsError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Fourth powers of anything smaller, summed over any table, stay finite.
MAX_MAGNITUDE = 1e60
# Results nearer than this, relative to the data, differ by rounding alone: 0.3 - 0.2 ties with 0.1.
_RELATIVE_NOISE = 1e-14
# Small enough for a batch to stay in the processor's cache.
_BATCH_CELLS = 1 << 16


def as_sample(values: ArrayLike, least: int = 1) -> Floats:
    sample = np.asarray(values, dtype=np.float64)
    if len(sample) == 0:
        raise StatsError("there are no values")
    if len(sample) < least:
        raise StatsError(f"at least {least} clusters are needed, and the data have {len(sample)}")
    if not (np.abs(sample) <= MAX_MAGNITUDE).all():
        raise StatsError(f"a value is not a number between -{MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}")
    return sample


def as_pairs(candidate: ArrayLike, baseline: ArrayLike, least: int = 1) -> tuple[Floats, Floats]:
    x, y = as_sample(candidate, least), as_sample(baseline, least)
    if len(x) != len(y):
        raise StatsError(f"paired arms need the same clusters, but they have {len(x)} and {len(y)}")
    return x, y


def rounding_noise(*samples: Floats) -> float:
    """The largest difference between means of these values that rounding explains."""
    return _RELATIVE_NOISE * max(float(np.abs(sample).max()) for sample in samples)


def batch_sizes(rows: int, width: int) -> Iterator[int]:
    """Split rows of the given width into batches, so that memory does not grow with their number."""
    step = max(1, _BATCH_CELLS // width)
    return (min(step, rows - start) for start in range(0, rows, step))
