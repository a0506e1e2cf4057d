"""Permutation tests of a difference in cluster means: exact when small, else seeded."""

import math

import numpy as np
from numpy.typing import ArrayLike

from evallint.stats import require_seed
from evallint.stats.arrays import Floats, as_pairs, as_sample, batch_sizes, rounding_noise
from evallint.stats.p_values import (
    MAX_EXACT_ARRANGEMENTS,
    Alternative,
    ResampledP,
    p_from_counts,
    require_resamples,
)


def paired_permutation(
    candidate: ArrayLike,
    baseline: ArrayLike,
    resamples: int,
    seed: int,
    alternative: Alternative = "two-sided",
) -> ResampledP:
    """Swap the arms within each cluster."""
    x, y = as_pairs(candidate, baseline, 2)
    require_resamples(resamples, len(x))
    require_seed(seed)
    noise = rounding_noise(x, y)
    # Swapping equal values changes nothing, and leaving them out keeps more tests exact.
    differences = (x - y)[np.abs(x - y) > noise]
    size = len(differences)
    exact = 1 << size <= MAX_EXACT_ARRANGEMENTS
    # The statistic rises with the sum of the differences that keep their sign.
    if exact:
        sums = np.zeros(1)
        for difference in differences:
            sums = np.concatenate([sums, sums + difference])
    else:
        integers = np.random.default_rng(seed).integers
        sums = np.concatenate(
            [
                integers(2, size=(rows, size), dtype=bool) @ differences
                for rows in batch_sizes(resamples, size)
            ]
        )
    return _p_value(sums - differences.sum(), noise * size, alternative, exact)


def unpaired_permutation(
    candidate: ArrayLike,
    baseline: ArrayLike,
    resamples: int,
    seed: int,
    alternative: Alternative = "two-sided",
) -> ResampledP:
    """Deal all the clusters out again between the arms."""
    x, y = as_sample(candidate, 2), as_sample(baseline, 2)
    pool = np.concatenate([x, y])
    require_resamples(resamples, len(pool))
    require_seed(seed)
    # The smaller arm's sum fixes the statistic, and is the cheaper one to deal.
    sign, smaller = (1, x) if len(x) <= len(y) else (-1, y)
    size = len(smaller)
    # There are at least 2^size splits, so a large arm is settled without a huge binomial coefficient.
    exact = 1 << size <= MAX_EXACT_ARRANGEMENTS and math.comb(len(pool), size) <= MAX_EXACT_ARRANGEMENTS
    if exact:
        sums = _subset_sums(pool, size)
    else:
        choice = np.random.default_rng(seed).choice
        sums = np.array([choice(pool, size, replace=False, shuffle=False).sum() for _ in range(resamples)])
    return _p_value(sign * (sums - smaller.sum()), rounding_noise(pool) * size, alternative, exact)


def _subset_sums(pool: Floats, size: int) -> Floats:
    """The sum of every subset of this size."""
    # Sums stay ordered by their last member, so the subsets of the first i values are a prefix.
    sums = pool
    for chosen in range(1, size):
        sums = np.concatenate([sums[: math.comb(i, chosen)] + pool[i] for i in range(chosen, len(pool))])
    return sums


def _p_value(excess: Floats, noise: float, alternative: Alternative, exact: bool) -> ResampledP:
    """`excess` is each arrangement's statistic less the observed one. Ties count as extreme."""
    greater, less = int((excess >= -noise).sum()), int((excess <= noise).sum())
    return p_from_counts(greater, less, len(excess), alternative, exact=exact)
