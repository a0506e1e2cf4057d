"""Choosing the interval and the test that a card and `significance` declare, for one design."""

import numpy as np

from evallint.analysis.recompute.evidence import Bounds, bounds_of
from evallint.core.spelling import counted
from evallint.model.figure import Expected, exactly
from evallint.model.test_plan import TestPlan
from evallint.model.written_card import IntervalPlan
from evallint.stats import StatsError
from evallint.stats.arrays import Floats
from evallint.stats.bootstrap import bca_interval, bootstrap_p_value, consistent_bands, percentile_interval
from evallint.stats.contrast import Contrast, t_test
from evallint.stats.design import (
    Design,
    cliffs_delta,
    cluster_residuals,
    clustered_estimate,
    cohens_d,
    cohens_dz,
    pooled_estimate,
)
from evallint.stats.distributions import k_for_level
from evallint.stats.p_values import Alternative, ResampledP, p_tolerance
from evallint.stats.permutation import paired_permutation, unpaired_permutation
lazy from evallint.stats.bayes import beta_binomial_posterior, student_posterior

type NamedP = tuple[Expected, str]
"""A p-value, and the test that gives it."""


def clusters_in(design: Design) -> int:
    """In the arm that has fewer."""
    return min(_sizes(design))


def bootstrap_bounds(replicates: Floats, plan: IntervalPlan, resamples: int, design: Design) -> Bounds:
    if plan.method == "bca":
        ends, bands = bca_interval(replicates, design, plan.level, resamples)
    else:
        ends = percentile_interval(replicates, plan.level, plan.endpoints or "linear")
        bands = consistent_bands(replicates, plan.level, resamples)
    kind = "BCa bootstrap" if plan.method == "bca" else "bootstrap"
    name = f"the {plan.level * 100:g}% {kind} interval of {_clusters(design)}"
    low, high = (Expected(end, *band) for end, band in zip(ends, bands, strict=True))
    if plan.method != "bca" and None not in (plan.generator, plan.endpoints, plan.seed, plan.resamples):
        return Bounds(exactly(ends.low), exactly(ends.high), f"{name} with seed {plan.seed}", (low, high))
    return Bounds(low, high, name)


def student_bounds(design: Design, level: float, *, pooled: bool = False) -> Bounds:
    return bounds_of(_student(design, pooled).interval(level), level, f"{_pairing(design)}t interval")


def simple_cluster_bounds(design: Design, level: float) -> Bounds | None:
    """Where clusters differ in size: what CR1 and the jackknife give, whose errors lie near that of CR2."""
    (value, error, df), clusters = clustered_estimate(design), clusters_in(design)
    if df > clusters - 1 - 1e-6:
        return None
    reach = k_for_level(level, clusters - 1) * error
    low = Expected(value - reach, value - 1.1 * reach, value - 0.9 * reach)
    high = Expected(value + reach, value + 0.9 * reach, value + 1.1 * reach)
    return Bounds(
        low, high, "about what CR1 or the jackknife gives, which cover too little on unequal clusters"
    )


def gate_bounds(test: Contrast, level: float) -> Bounds:
    return bounds_of(test.interval(level), level, f"interval from {test.method}")


def posterior(design: Design, level: float, *, of_trials: bool) -> tuple[Bounds, float]:
    """The interval and P(Δ > 0). `of_trials` says that every cluster is a single binary row."""
    if of_trials and _has_plain_independent_arms(design):
        x, y = ((float(one.totals.sum()), float(one.counts.sum())) for one in design.arms)
        found = beta_binomial_posterior(x, y, level)
    else:
        found = student_posterior(clustered_estimate(design), level)
    return bounds_of(found.interval, level, "posterior interval"), found.p_positive


def student_test(design: Design, alternative: Alternative, *, pooled: bool = False) -> NamedP:
    method = "t"
    if not design.paired:
        method = "pooled t" if pooled else "Welch t"
    return exactly(_student(design, pooled).p_value(alternative)), _name(design, method, alternative)


def bootstrap_test(design: Design, alternative: Alternative, replicates: Floats, resamples: int) -> NamedP:
    found = bootstrap_p_value(replicates, alternative)
    return _band(found, resamples), _name(design, "bootstrap", alternative)


def permutation_test(design: Design, alternative: Alternative, test: TestPlan) -> NamedP:
    """Each cluster enters by its distance from the mean of both arms, so that large ones count for more."""
    if design.candidate.weights is not None and not design.paired:
        raise StatsError("a permutation test of weighted strata needs paired arms")
    totals = np.concatenate([one.totals for one in design.arms]).sum()
    counts = np.concatenate([one.counts for one in design.arms]).sum()
    resamples, seed = test.resamples, abs(test.seed.value or 0)
    if design.paired:
        x, y = (cluster_residuals(one, totals / counts) for one in design.arms)
        found = paired_permutation(x, y, resamples, seed, alternative)
    else:
        x, y = (one.totals - one.counts * totals / counts for one in design.arms)
        found = unpaired_permutation(x, y, resamples, seed, alternative)
    return _band(found, resamples), _name(design, "permutation", alternative)


def standardised_effect(design: Design, kind: str) -> float:
    if kind == "cohens_dz" and not design.paired:
        raise StatsError("Cohen's dz needs paired arms")
    of = {"cohens_d": cohens_d, "cohens_dz": cohens_dz, "cliffs_delta": cliffs_delta}[kind]
    return of(*(one.means for one in design.arms))


def _student(design: Design, pooled: bool) -> Contrast:
    """The pooled t is of cluster means, so it serves only where they are the estimator."""
    is_plain = _has_plain_independent_arms(design)
    if pooled and is_plain and not np.ptp(np.concatenate([one.counts for one in design.arms])):
        return t_test(pooled_estimate(*(one.means for one in design.arms)))
    return t_test(clustered_estimate(design))


def _has_plain_independent_arms(design: Design) -> bool:
    return design.baseline is not None and not design.paired and design.candidate.weights is None


def _band(found: ResampledP, their_resamples: int) -> Expected:
    slack = p_tolerance(found, their_resamples)
    return Expected(found.p, max(found.p - slack, 0.0), min(found.p + slack, 1.0))


def _sizes(design: Design) -> list[int]:
    return [int(np.count_nonzero(one.counts)) for one in design.arms]


def _clusters(design: Design) -> str:
    if design.baseline is None or design.paired:
        return counted(clusters_in(design), "cluster")
    return "{:,} and {:,} clusters".format(*_sizes(design))


def _pairing(design: Design) -> str:
    if design.baseline is None:
        return ""
    return "paired " if design.paired else "unpaired "


def _name(design: Design, method: str, alternative: Alternative) -> str:
    tails = "two" if alternative == "two-sided" else "one"
    return f"the {tails}-tailed {_pairing(design)}{method} test on {_clusters(design)}"
