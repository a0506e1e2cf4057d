"""Choosing the interval and the test that a card and `significance` declare, for one design."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter

import numpy as np

from evallint.analysis.recompute.evidence import Bounds, bounds_of
from evallint.core.spelling import counted
from evallint.model.figure import Expected, exactly
from evallint.model.written_card import IntervalPlan
from evallint.stats import StatsError
from evallint.stats.arrays import Floats
from evallint.stats.bootstrap import bca_interval, bootstrap_p_value, consistent_bands, percentile_interval
from evallint.stats.contrast import Contrast, t_test
from evallint.stats.design import (
    Arm,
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

NamedP = tuple[Expected, str]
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
    from evallint.stats.bayes import beta_binomial_posterior, student_posterior

    candidate, baseline = design.candidate, design.baseline
    if of_trials and baseline and not design.paired and candidate.weights is None:
        x, y = ((float(one.totals.sum()), float(one.counts.sum())) for one in (candidate, baseline))
        found = beta_binomial_posterior(x, y, level)
    else:
        found = student_posterior(clustered_estimate(design), level)
    return bounds_of(found.interval, level, "posterior interval"), found.p_positive


def student_test(design: Design, alternative: Alternative, *, pooled: bool) -> NamedP:
    method = "t" if design.paired else "pooled t" if pooled else "Welch t"
    return exactly(_student(design, pooled).p_value(alternative)), _name(design, method, alternative)


def bootstrap_test(design: Design, alternative: Alternative, replicates: Floats, resamples: int) -> NamedP:
    return _band(bootstrap_p_value(replicates, alternative), resamples), _name(
        design, "bootstrap", alternative
    )


def permutation_test(design: Design, alternative: Alternative, resamples: int, seed: int) -> NamedP:
    """Each cluster enters by its distance from the mean of both arms, so that large ones count for more."""
    if design.candidate.weights is not None and not design.paired:
        raise StatsError("a permutation test of weighted strata needs paired arms")
    totals, counts = (np.concatenate(_both(design, attrgetter(part))).sum() for part in ("totals", "counts"))
    if design.paired:
        x, y = _both(design, lambda one: cluster_residuals(one, totals / counts))
        found = paired_permutation(x, y, resamples, seed, alternative)
    else:
        x, y = _both(design, lambda one: one.totals - one.counts * totals / counts)
        found = unpaired_permutation(x, y, resamples, seed, alternative)
    return _band(found, resamples), _name(design, "permutation", alternative)


def standardised_effect(design: Design, kind: str) -> float:
    if kind == "cohens_dz" and not design.paired:
        raise StatsError("Cohen's dz needs paired arms")
    of = {"cohens_d": cohens_d, "cohens_dz": cohens_dz, "cliffs_delta": cliffs_delta}[kind]
    return of(*_both(design, _means))


def _student(design: Design, pooled: bool) -> Contrast:
    """The pooled t is of cluster means, so it serves only where they are the estimator."""
    is_plain = design.baseline and not design.paired and design.candidate.weights is None
    if pooled and is_plain and not np.ptp(np.concatenate(_both(design, attrgetter("counts")))):
        return t_test(pooled_estimate(*_both(design, _means)))
    return t_test(clustered_estimate(design))


def _band(found: ResampledP, their_resamples: int) -> Expected:
    slack = p_tolerance(found, their_resamples)
    return Expected(found.p, max(found.p - slack, 0.0), min(found.p + slack, 1.0))


def _both(design: Design, of: Callable[[Arm], Floats]) -> tuple[Floats, Floats]:
    assert design.baseline is not None
    return of(design.candidate), of(design.baseline)


def _means(one: Arm) -> Floats:
    return one.totals[one.counts > 0] / one.counts[one.counts > 0]


def _sizes(design: Design) -> list[int]:
    return [int(np.count_nonzero(one.counts)) for one in (design.candidate, design.baseline) if one]


def _clusters(design: Design) -> str:
    if design.baseline is None or design.paired:
        return counted(clusters_in(design), "cluster")
    return "{:,} and {:,} clusters".format(*_sizes(design))


def _pairing(design: Design) -> str:
    return "" if design.baseline is None else "paired " if design.paired else "unpaired "


def _name(design: Design, method: str, alternative: Alternative) -> str:
    tails = "two" if alternative == "two-sided" else "one"
    return f"the {tails}-tailed {_pairing(design)}{method} test on {_clusters(design)}"
