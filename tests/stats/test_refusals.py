"""Degenerate and oversized input is refused with a reason."""

import math

import pytest

from evallint.stats import StatsError, power
from evallint.stats.bayes import beta_binomial_posterior, student_posterior
from evallint.stats.bootstrap import bootstrap
from evallint.stats.contrast import t_test
from evallint.stats.correlation import Group, combine, correlation_from_groups, is_positive_semidefinite
from evallint.stats.design import (
    Design,
    arm,
    cliffs_delta,
    clustered_estimate,
    cohens_d,
    cohens_dz,
    point_estimate,
)
from evallint.stats.distributions import coverage_of_k, k_for_level, wilson_interval
from evallint.stats.montecarlo import simulate
from evallint.stats.p_values import holm
from evallint.stats.permutation import paired_permutation, unpaired_permutation

PLAIN = Design(arm([1, 2, 4]))
CONSTANT_GAIN = Design(arm([0.3, 0.2, 0.8]), arm([0.2, 0.1, 0.7]), paired=True)

REFUSALS = [
    ("no values", lambda: arm([])),
    ("no values", lambda: cliffs_delta([1], [])),
    ("not a number", lambda: arm([1, math.nan])),
    ("no cluster has a row", lambda: arm([0, 0], [0, 0])),
    ("one entry for each", lambda: arm([1, 2], [1])),
    ("weighted stratum has no row", lambda: arm([1, 2], None, [0, 0], [0.5, 0.5])),
    ("same clusters", lambda: point_estimate(Design(arm([1, 2]), arm([1]), paired=True))),
    ("single cluster", lambda: bootstrap(Design(arm([1])), 10, 1)),
    ("single cluster", lambda: bootstrap(Design(arm([1, 2, 3], None, [0, 0, 1]), stratified=True), 10, 1)),
    ("single cluster", lambda: clustered_estimate(Design(arm([1, 0], [1, 0])))),
    ("at least 2 clusters", lambda: paired_permutation([1], [0], 10, 1)),
    ("same in every cluster", lambda: t_test(clustered_estimate(CONSTANT_GAIN)).p_value()),
    ("do not vary", lambda: student_posterior(clustered_estimate(CONSTANT_GAIN), 0.95)),
    ("do not vary", lambda: cohens_d([0.1] * 3, [0.7] * 3)),
    ("do not vary", lambda: cohens_dz([0.3, 0.2], [0.2, 0.1])),
    ("and 1,000,000", lambda: bootstrap(PLAIN, 10**12, 1)),
    ("and 1,000,000", lambda: unpaired_permutation([1, 2], [3, 4], 0, 1)),
    ("and 400,000", lambda: bootstrap(Design(arm(range(5000))), 10**6, 1)),
    ("negative seed", lambda: bootstrap(PLAIN, 10, -1)),
    ("and 10,000,000", lambda: simulate([1], ["normal"], samples=10**12, seed=1, level=0.95)),
    ("cannot sample", lambda: simulate([1], ["cauchy"], samples=10, seed=1, level=0.95)),
    ("no components", lambda: combine([])),
    ("not a finite", lambda: combine([math.nan])),
    ("semidefinite", lambda: combine([1, 1], [[1, 2], [2, 1]])),
    ("diagonal", lambda: combine([1], [[2]])),
    ("1 rows for 2", lambda: combine([1, 1], [[1]])),
    ("not square", lambda: is_positive_semidefinite([[1, 0], [0]])),
    ("two groups", lambda: correlation_from_groups(2, [Group(0.1, [0, 1]), Group(0.2, [1, 0])])),
    ("rho must be", lambda: correlation_from_groups(2, [Group(1.5, [0, 1])])),
    ("level must", lambda: k_for_level(95)),
    ("degrees of freedom", lambda: coverage_of_k(2, 0)),
    ("trials must be", lambda: wilson_interval(0, 0, 0.95)),
    ("cannot come from", lambda: beta_binomial_posterior((3, 2), (1, 2), 0.95)),
    ("p-value must be", lambda: holm([math.nan])),
    ("size of the effect", lambda: power.sample_size_of_means(0, 0.8, power.MeansTest(0.05))),
    ("exceed alpha", lambda: power.mde_of_means(10, 0.01, power.MeansTest(0.05))),
    ("out of reach", lambda: power.mde_of_rates(5, 0.8, power.RatesTest(0.9, 0.05))),
]


@pytest.mark.parametrize(("reason", "call"), REFUSALS)
def test_refused_with_a_reason(reason, call):
    with pytest.raises(StatsError, match=reason):
        call()
