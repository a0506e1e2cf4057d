"""The cluster bootstrap: its draws, its replicates, and the interval and p-value that they give."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evallint.stats import (
    StatsError,
    require_between,
    require_positive,
    require_probability,
    require_seed,
)
from evallint.stats.arrays import Floats, Indices, batch_sizes
from evallint.stats.design import (
    Arm,
    Design,
    cluster_residuals,
    cluster_shares,
    design_noise,
    estimator_strata,
    frames,
    point_estimate,
    sampling_groups,
    weighted_ratio,
)
from evallint.stats.distributions import Interval, quantile, upper_tail
from evallint.stats.p_values import ALLOWED_ERRORS, Alternative, ResampledP, p_from_counts, require_resamples

type Generator = Literal["python-random", "numpy"]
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


# An arm with its sign, the order of its clusters among the positions, and where they start.
_Term = tuple[int, Arm, Indices, int]


def bootstrap(design: Design, resamples: int, seed: int, generator: Generator = "numpy") -> Floats:
    """The resampled estimates in ascending order, less any in which an arm had no rows."""
    sizes: list[int] = []
    terms = []
    for frame in frames(design):
        groups = sampling_groups(frame, design.stratified)
        terms += [(sign, one, np.concatenate(groups), sum(sizes)) for sign, one in frame.signed_arms]
        sizes += map(len, groups)
    is_linear = all(
        (one.counts == 1).all() and (one.weights is None or design.stratified) for _, one, *_ in terms
    )
    of_positions = _as_sum(terms, sum(sizes)) if is_linear else _as_ratios(terms)
    values: Floats = np.concatenate(
        [of_positions(batch) for batch in resample_positions(sizes, resamples, seed, generator)]
    )
    values = values[~np.isnan(values)]
    if len(values) == 0:
        raise StatsError("no resample has a row that counts")
    values[np.abs(values) <= design_noise(design)] = 0.0
    values.sort()
    return values


def bootstrap_p_value(replicates: Floats, alternative: Alternative = "two-sided") -> ResampledP:
    """The percentile p-value, which is what authors state. To promote, pass it through `gate_p_value`."""
    against_greater, against_less = int((replicates <= 0).sum()), int((replicates >= 0).sum())
    return p_from_counts(against_greater, against_less, len(replicates), alternative, exact=False)


def _as_sum(terms: list[_Term], width: int) -> Callable[[Indices], Floats]:
    """Where every resample has the same denominators, each cluster drawn adds a fixed amount."""
    amounts = np.zeros(width)
    for sign, one, order, start in terms:
        amounts[start : start + len(order)] += sign * cluster_shares(one)[order]
    return lambda positions: amounts.take(positions).sum(axis=1)


def _as_ratios(terms: list[_Term]) -> Callable[[Indices], Floats]:
    estimators = [(sign, _estimator(one, order, start)) for sign, one, order, start in terms]

    def estimate(positions: Indices) -> Floats:
        times = _times_drawn(positions)
        return np.asarray(sum(sign * of(times) for sign, of in estimators))

    return estimate


def _times_drawn(positions: Indices) -> Floats:
    """How often each resample holds each cluster."""
    positions += np.arange(0, positions.size, positions.shape[1])[:, None]
    return (
        np.bincount(positions.ravel(), minlength=positions.size).reshape(positions.shape).astype(np.float64)
    )


def _estimator(one: Arm, order: Indices, start: int) -> Callable[[Floats], Floats]:
    """The arm's estimate as a function of times drawn, where its clusters lie in `order` from `start`."""
    codes, weights = estimator_strata(one)
    columns = np.stack([one.totals, one.counts], axis=1)[order]
    members = [np.flatnonzero(codes[order] == code) for code in range(len(weights))]
    strata = [(_as_view(start + member), columns[member]) for member in members]

    def estimate(times: Floats) -> Floats:
        sums = np.stack([times[:, where] @ values for where, values in strata], axis=-1)
        return weighted_ratio(one, sums[:, 0], sums[:, 1])

    return estimate


def _as_view(positions: Indices) -> Indices | slice:
    """Ascending positions as a slice where they are adjacent, since slicing copies nothing."""
    if len(positions) and positions[-1] - positions[0] == len(positions) - 1:
        return slice(positions[0], positions[-1] + 1)
    return positions


type Endpoints = Literal["lower", "linear"]


def percentile_interval(ordered: Floats, level: float, endpoints: Endpoints = "linear") -> Interval:
    """The equal-tailed interval of values in ascending order."""
    return Interval(*(_quantile(ordered, q, endpoints) for q in _tail_probabilities(level)))


def consistent_bands(ordered: Floats, level: float, their_draws: int) -> tuple[Interval, Interval]:
    """Where the low and the high endpoint of an independent run of `their_draws` may lie."""
    low, high = _tail_probabilities(level)
    return _band(ordered, low, their_draws), _band(ordered, high, their_draws)


def bca_interval(
    ordered: Floats, design: Design, level: float, their_draws: int
) -> tuple[Interval, tuple[Interval, Interval]]:
    """The bias-corrected and accelerated interval, and where another run's endpoints may lie."""
    estimate, noise = point_estimate(design), design_noise(design)
    below = float((ordered < estimate - noise).mean() + (ordered <= estimate + noise).mean()) / 2
    pulls = np.concatenate(
        [sum(sign * cluster_residuals(one) for sign, one in frame.signed_arms) for frame in frames(design)]
    )
    if not 0 < below < 1 or np.abs(pulls).max() <= noise:
        raise StatsError("the clusters do not vary, so there is no BCa interval")
    pulls /= np.abs(pulls).max()
    bias, acceleration = quantile(below), float((pulls**3).sum() / (pulls**2).sum() ** 1.5) / 6
    shifted = (bias + quantile(float(tail)) for tail in _tail_probabilities(level))
    low, high = (upper_tail(-bias - z / max(1 - acceleration * z, 1e-9)) for z in shifted)
    ends = Interval(_quantile(ordered, low, "linear"), _quantile(ordered, high, "linear"))
    # The bias is resampled too, which about doubles the variance of an endpoint.
    return ends, (_band(ordered, low, their_draws, 2), _band(ordered, high, their_draws, 2))


def _band(ordered: Floats, q: Fraction | float, their_draws: int, inflation: int = 1) -> Interval:
    require_positive("the number of resamples", their_draws)
    reach = ALLOWED_ERRORS * math.sqrt(inflation * q * (1 - q) * (1 / len(ordered) + 1 / their_draws))
    return Interval(
        _quantile(ordered, max(q - reach, 0), "linear"), _quantile(ordered, min(q + reach, 1), "linear")
    )


def _tail_probabilities(level: float) -> tuple[Fraction, Fraction]:
    require_probability("the level", level)
    # In floats (1 - 0.9) / 2 is just under 0.05, which can put the index one too low.
    tail = (1 - Fraction(level).limit_denominator(10**9)) / 2
    return tail, 1 - tail


def _quantile(ordered: Floats, q: Fraction | float, endpoints: Endpoints) -> float:
    position = q * (len(ordered) - 1)
    below, above = float(ordered[math.floor(position)]), float(ordered[math.ceil(position)])
    return below if endpoints == "lower" else below + float(position % 1) * (above - below)
