"""Draw resamples in bulk, index for index as a plain loop over the named generator would."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evallint.stats.arrays import Indices, batch_sizes
from evallint.stats.guards import StatsError, require_between, require_seed
from evallint.stats.p_values import require_resamples

Generator = Literal["python-random", "numpy"]
# Gives the next `count` integers below `bound`, as draw(bound, count).
_Draw = Callable[[int, int], NDArray[np.integer]]
# Gives the draws of that many resamples.
_DrawRows = Callable[[int], NDArray[np.integer]]

# With python-random, groups of unequal size cost a Python call each, in every resample.
MAX_GROUP_DRAWS = 5_000_000
_REFILL_WORDS = 1 << 16


def resample_positions(
    sizes: Sequence[int], resamples: int, seed: int, generator: Generator
) -> Iterator[Indices]:
    """Batches with one resample per row. Groups lie end to end, and each is drawn from its own positions."""
    width = sum(sizes)
    require_resamples(resamples, width)
    if generator not in ("python-random", "numpy"):
        raise StatsError(f"the generator must be 'python-random' or 'numpy', not {generator!r}")
    draw = _numpy_rows(sizes, seed) if generator == "numpy" else _python_rows(sizes, resamples, seed)
    batches = (np.asarray(draw(rows), np.intp).reshape(rows, width) for rows in batch_sizes(resamples, width))
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    return (batch + starts for batch in batches) if len(sizes) > 1 else batches


def _numpy_rows(sizes: Sequence[int], seed: int) -> _DrawRows:
    require_seed(seed)
    integers, width = np.random.default_rng(seed).integers, sum(sizes)
    # One bound is faster than an array of them, and the stream is the same.
    bounds = sizes[0] if len(set(sizes)) == 1 else np.repeat(sizes, sizes)
    return lambda rows: integers(bounds, size=(rows, width))


def _python_rows(sizes: Sequence[int], resamples: int, seed: int) -> _DrawRows:
    runs = [(size, size * len(list(run))) for size, run in groupby(sizes)]
    require_between("resamples times strata", resamples * len(runs), 1, MAX_GROUP_DRAWS)
    draw = _python_randrange(seed)
    if len(runs) == 1:
        return lambda rows: draw(sizes[0], rows * sum(sizes))
    return lambda rows: np.concatenate([draw(size, count) for _ in range(rows) for size, count in runs])


def _python_randrange(seed: int) -> _Draw:
    """Both libraries have the same Mersenne Twister, so numpy can carry on from Python's seeded state."""
    *key, position = random.Random(seed).getstate()[1]
    twister = np.random.MT19937()
    twister.state = {"bit_generator": "MT19937", "state": {"key": np.array(key, np.uint32), "pos": position}}
    integers = np.random.Generator(twister).integers
    unused: NDArray[np.uint32] = np.empty(0, np.uint32)

    def draw(bound: int, count: int) -> NDArray[np.integer]:
        nonlocal unused
        # randrange keeps the top bit_length(bound) bits of a word, and rejects results of bound or more.
        shift = 32 - bound.bit_length()
        threshold = bound << shift
        window = (count << 32) // threshold
        while True:
            window += 4 * math.isqrt(window) + 8
            if len(unused) < window:
                fresh = integers(1 << 32, size=max(window - len(unused), _REFILL_WORDS), dtype=np.uint32)
                unused = np.concatenate([unused, fresh])
            accepted = (unused[:window] < threshold).nonzero()[0][:count]
            if len(accepted) == count:
                words, unused = unused.take(accepted), unused[accepted[-1] + 1 :]
                return words >> shift

    return draw
