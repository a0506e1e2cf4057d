"""The seeded cluster bootstrap of a design, and its p-value."""

from collections.abc import Callable

import numpy as np

from evallint.stats.arrays import Floats, Indices
from evallint.stats.design import (
    Arm,
    Design,
    cluster_shares,
    design_noise,
    estimator_strata,
    frames,
    sampling_groups,
    weighted_ratio,
)
from evallint.stats.draws import Generator, resample_positions
from evallint.stats.guards import StatsError
from evallint.stats.p_values import Alternative, ResampledP, p_from_counts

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
