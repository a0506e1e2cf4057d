"""Clustered data, alone or in a contrast: its estimate, standard error, gate and effect sizes.

An arm's estimate is Σ weight × (Σ totals / Σ counts) over its strata; an unweighted arm is one stratum.
`contrast` does the tests; this hands it the sums.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evallint.stats import StatsError
from evallint.stats.arrays import Floats, Indices, as_pairs, as_sample, rounding_noise
from evallint.stats.contrast import Contrast, Estimate, Stratum, Sums, contrast, robust_estimate, unpaired
from evallint.stats.p_values import Alternative

MAX_STRATA = 1_000


class Arm(NamedTuple):
    """One entry per cluster, in the order that they are resampled from. Build it with `arm`."""

    totals: Floats
    counts: Floats
    strata: Indices
    weights: Floats | None

    @property
    def means(self) -> Floats:
        """Of the clusters that have a row."""
        return self.totals[self.counts > 0] / self.counts[self.counts > 0]


class Design(NamedTuple):
    """One arm, or candidate minus baseline. Paired arms list the same clusters in the same order."""

    candidate: Arm
    baseline: Arm | None = None
    paired: bool = False
    stratified: bool = False

    @property
    def arms(self) -> list[Arm]:
        return [self.candidate] if self.baseline is None else [self.candidate, self.baseline]


class Frame(NamedTuple):
    """Clusters that are drawn together, and the arms that they feed, each with its sign in the contrast."""

    strata: Indices
    signed_arms: Sequence[tuple[int, Arm]]


def arm(
    totals: ArrayLike,
    counts: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    weights: ArrayLike | None = None,
) -> Arm:
    """Check and assemble an arm.

    With no `counts` the totals are cluster means. A cluster with count 0 has nothing in this arm.
    `strata` numbers each cluster's stratum from 0, and `weights` has an entry for each such number.
    """
    sums = as_sample(totals)
    sizes = np.ones(len(sums)) if counts is None else as_sample(counts)
    codes = np.zeros(len(sums), np.intp) if strata is None else np.asarray(strata, dtype=np.intp)
    if not len(sums) == len(sizes) == len(codes):
        raise StatsError("totals, counts and strata need one entry for each cluster")
    if codes.min() < 0 or codes.max() >= MAX_STRATA:
        raise StatsError(f"strata are numbered from 0, and there may be {MAX_STRATA:,} at most")
    if (sizes < 0).any() or sums[sizes == 0].any():
        raise StatsError("a cluster has a negative count, or a total with no rows")
    if not sizes.any():
        raise StatsError("no cluster has a row that counts")
    if weights is None:
        return Arm(sums, sizes, codes, None)
    shares = as_sample(weights)
    if codes.max() >= len(shares) or (shares < 0).any() or not shares.any():
        raise StatsError("each stratum needs a weight of zero or more, and not all may be zero")
    if shares[np.bincount(codes, sizes, len(shares)) == 0].any():
        raise StatsError("a weighted stratum has no row that counts")
    return Arm(sums, sizes, codes, shares)


def point_estimate(design: Design) -> float:
    value = sum(
        sign * float(weighted_ratio(one, *stratum_sums(one)))
        for frame in frames(design)
        for sign, one in frame.signed_arms
    )
    return value if abs(value) > design_noise(design) else 0.0


def frames(design: Design) -> list[Frame]:
    candidate, baseline = design.candidate, design.baseline
    if baseline is None:
        return [Frame(candidate.strata, [(1, candidate)])]
    if not design.paired:
        return [Frame(candidate.strata, [(1, candidate)]), Frame(baseline.strata, [(-1, baseline)])]
    if not np.array_equal(*as_pairs(candidate.strata, baseline.strata)):
        raise StatsError("paired arms need each cluster in the same stratum")
    return [Frame(candidate.strata, [(1, candidate), (-1, baseline)])]


def sampling_groups(frame: Frame, stratified: bool) -> list[Indices]:
    """The sets of clusters that vary independently. One cluster alone shows no variation, so is refused."""
    if any(np.count_nonzero(one.counts) < 2 for _, one in frame.signed_arms):
        raise StatsError("a single cluster says nothing about the variation between clusters")
    if not stratified:
        return [np.arange(len(frame.strata))]
    groups = [np.flatnonzero(frame.strata == code) for code in np.unique(frame.strata)]
    if any(len(group) < 2 for group in groups):
        raise StatsError("a stratum with a single cluster says nothing about the variation within it")
    return groups


def estimator_strata(one: Arm) -> tuple[Indices, Floats]:
    """Each cluster's stratum and each stratum's weight, as the estimator sees them."""
    if one.weights is None:
        return np.zeros_like(one.strata), np.ones(1)
    return one.strata, one.weights


def cluster_shares(one: Arm) -> Floats:
    """What each cluster adds to the arm's estimate."""
    codes, weights = estimator_strata(one)
    counts = stratum_sums(one)[1][codes]
    shares: Floats = one.totals * weights[codes] / weights.sum() / np.where(counts > 0, counts, 1)
    return shares


def cluster_residuals(one: Arm, mean: float | None = None) -> Floats:
    """How far each cluster pulls the arm's estimate from `mean`, or else from its stratum's own."""
    codes = estimator_strata(one)[0]
    totals, counts = stratum_sums(one)
    centres = (totals / np.maximum(counts, 1e-300))[codes] if mean is None else mean
    return cluster_shares(one._replace(totals=one.totals - one.counts * centres))


def stratum_sums(one: Arm) -> tuple[Floats, Floats]:
    codes, weights = estimator_strata(one)
    # np.sum adds pairwise; np.bincount's running sum would drift past `design_noise` on long tables.
    members = [codes == code for code in range(len(weights))]
    return (
        np.array([one.totals[member].sum() for member in members]),
        np.array([one.counts[member].sum() for member in members]),
    )


def weighted_ratio(one: Arm, totals: Floats, counts: Floats) -> Floats:
    """The estimate from sums by stratum (the last axis), over the strata that have rows; NaN if none has."""
    weights = (1.0 if one.weights is None else one.weights) * (counts > 0)
    ratios = totals / np.where(counts > 0, counts, 1)
    with np.errstate(invalid="ignore"):
        return np.asarray((weights * ratios).sum(axis=-1) / weights.sum(axis=-1))


def design_noise(design: Design) -> float:
    return rounding_noise(*(one.means for one in design.arms))


def clustered_estimate(design: Design) -> Estimate:
    """With its CR2 error. On cluster means this is the one-sample t, the paired t, or Welch's t."""
    found = [robust_estimate(_strata(frame, design.stratified)) for frame in frames(design)]
    _, error, df = found[0] if len(found) == 1 else unpaired(*found).estimate
    return Estimate(point_estimate(design), error, df)


def gate_test(design: Design, span: float = 0.0) -> Contrast:
    """The test that keeps its level on this design. `span` is the range of a bounded score."""
    found = [_strata(frame, design.stratified) for frame in frames(design)]
    if len(found) == 1:
        return contrast(found[0], span)
    welch = unpaired(*map(robust_estimate, found))
    welch.is_skewed = any(contrast(strata, span).is_skewed for strata in found)
    return welch


def pooled_estimate(candidate: ArrayLike, baseline: ArrayLike) -> Estimate:
    """The difference of two independent means whose variances are taken to be equal."""
    x, y = as_sample(candidate, 2), as_sample(baseline, 2)
    error = _pooled_deviation(x, y) * math.sqrt(1 / len(x) + 1 / len(y))
    return Estimate(point_estimate(Design(arm(x), arm(y))), error, len(x) + len(y) - 2)


def _pooled_deviation(x: Floats, y: Floats) -> float:
    deviation = math.sqrt((len(x) * x.var() + len(y) * y.var()) / (len(x) + len(y) - 2))
    return deviation if deviation > rounding_noise(x, y) else 0.0


def gate_p_value(p: float, test: Contrast, alternative: Alternative = "two-sided") -> float:
    """The p-value to promote on: the declared test's, but no less than that of `gate_test`.

    Alone, the percentile bootstrap exceeds alpha on few clusters, and t does where few items differ.
    """
    value, error, df = test.estimate
    if value and not error:
        # Every cluster agrees, so t is undefined. The sign test says how likely that is by chance.
        return max(p, (2 if alternative == "two-sided" else 1) * math.pow(0.5, df + 1))
    return max(p, test.p_value(alternative))


def _strata(frame: Frame, is_stratified: bool) -> list[Stratum]:
    arms = [one for _, one in frame.signed_arms]
    declared = arms[0].weights
    groups = sampling_groups(frame, is_stratified or declared is not None)
    if declared is not None:
        weights = declared[[frame.strata[group[0]] for group in groups]]
    else:
        weights, *others = (
            np.array([one.counts[g].sum() for g in groups]) / one.counts.sum() for one in arms
        )
        # Arms that weigh the strata differently have no common weights. To ignore strata errs on the safe side.
        if others and not np.allclose(weights, others[0], rtol=1e-12, atol=0):
            groups, weights = sampling_groups(frame, stratified=False), np.ones(1)
    return [
        Stratum(_sums(arms[0], group), _sums(arms[1], group) if len(arms) == 2 else None, float(weight))
        for group, weight in zip(groups, weights, strict=True)
        if weight
    ]


def _sums(one: Arm, clusters: Indices) -> Sums:
    counts = one.counts[clusters]
    return Sums(one.totals[clusters].tolist(), None if (counts == 1).all() else counts.tolist())


def cohens_d(candidate: ArrayLike, baseline: ArrayLike) -> float:
    """The difference of means over the pooled standard deviation."""
    x, y = as_sample(candidate, 2), as_sample(baseline, 2)
    return _standardise(point_estimate(Design(arm(x), arm(y))), _pooled_deviation(x, y))


def cohens_dz(candidate: ArrayLike, baseline: ArrayLike) -> float:
    """The mean of paired differences over their standard deviation."""
    design = Design(arm(candidate), arm(baseline), paired=True)
    value, error, _ = clustered_estimate(design)
    return _standardise(value, error * math.sqrt(len(design.candidate.totals)))


def cliffs_delta(candidate: ArrayLike, baseline: ArrayLike) -> float:
    """P(candidate > baseline) - P(candidate < baseline), over every pair of values."""
    x, y = as_sample(candidate), np.sort(as_sample(baseline))
    noise = rounding_noise(x, y)
    wins = np.searchsorted(y, x - noise, side="left").sum()
    losses = (len(y) - np.searchsorted(y, x + noise, side="right")).sum()
    return int(wins - losses) / (len(x) * len(y))


def _standardise(difference: float, deviation: float) -> float:
    if not deviation:
        raise StatsError("the values do not vary, so there is no standardised effect")
    return difference / deviation
