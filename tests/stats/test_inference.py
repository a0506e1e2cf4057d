"""Tests, posteriors, effect sizes, corrections and power, against independent calculations."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evallint.stats import permutation, power
from evallint.stats.bayes import beta_binomial_posterior, student_posterior
from evallint.stats.contrast import t_test
from evallint.stats.design import (
    Design,
    arm,
    cliffs_delta,
    clustered_estimate,
    cohens_d,
    cohens_dz,
    pooled_estimate,
)
from evallint.stats.distributions import wilson_interval
from evallint.stats.p_values import benjamini_hochberg, holm, p_tolerance

scores = st.lists(st.integers(0, 5), min_size=1, max_size=12)


def test_t_with_one_degree_of_freedom_is_cauchy():
    estimate = clustered_estimate(Design(arm([5, 8]), arm([4, 5]), paired=True))
    assert estimate == pytest.approx((2, 1, 1))
    assert t_test(estimate).p_value() == pytest.approx(1 - 2 * math.atan(2) / math.pi)
    assert t_test(estimate).interval(0.5) == pytest.approx((1, 3))
    assert t_test(estimate).interval(0.75, "greater") == pytest.approx((1, math.inf))
    assert student_posterior(estimate, 0.5).p_positive == pytest.approx(0.5 + math.atan(2) / math.pi)


def test_welch_and_pooled_coincide_on_arms_of_equal_size_and_spread():
    x, y = [3, 4, 8], [1, 2, 6]
    assert clustered_estimate(Design(arm(x), arm(y))) == pytest.approx(pooled_estimate(x, y))


def test_constant_data_have_a_point_interval():
    assert t_test(clustered_estimate(Design(arm([0.1] * 5000)))).interval(0.95) == pytest.approx(
        (0.1, 0.1), abs=1e-15
    )


@given(st.integers(0, 50), st.integers(0, 50))
def test_wilson_holds_its_rate(events, others):
    trials = max(events + others, 1)
    low, high = wilson_interval(events, trials, 0.95)
    assert 0 <= low <= events / trials <= high <= 1


def test_exact_permutation_counts_every_arrangement():
    assert permutation.paired_permutation([1] * 6 + [0] * 90, [0] * 96, 10, 0) == (2 / 64, 2, None)
    assert permutation.unpaired_permutation([7, 8, 9, 10], [1, 2], 10, 0, "greater") == (1 / 15, 1, None)


@pytest.mark.parametrize("test", [permutation.paired_permutation, permutation.unpaired_permutation])
@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_sampled_permutation_is_within_tolerance_of_exact(test, alternative, monkeypatch):
    x, y = np.random.default_rng(1).normal([[0.5], [0]], size=(2, 9))
    exact = test(x, y, 2000, 1, alternative)
    monkeypatch.setattr(permutation, "MAX_EXACT_ARRANGEMENTS", 1)
    sampled = test(x, y, 2000, 1, alternative)
    assert sampled.resamples == 2000
    assert abs(sampled.p - exact.p) <= p_tolerance(exact, 2000) < 0.1


def test_beta_binomial_matches_closed_forms():
    assert beta_binomial_posterior((1, 1), (0, 1), 0.95).p_positive == pytest.approx(5 / 6)
    # Against a rate known almost exactly, the posterior is the other arm's Beta(2, 1), shifted.
    lopsided = beta_binomial_posterior((1, 1), (500_000, 1_000_000), 0.9)
    assert lopsided.p_positive == pytest.approx(0.75, abs=1e-5)
    assert lopsided.interval == pytest.approx((0.05**0.5 - 0.5, 0.95**0.5 - 0.5), abs=1e-5)


def test_standardised_effects():
    assert cohens_d([2, 4, 6], [1, 3, 5]) == pytest.approx(0.5)
    assert cohens_dz([2, 4, 6], [1, 2, 3]) == pytest.approx(2)


@given(scores, scores)
def test_cliffs_delta_is_the_mean_sign(x, y):
    assert cliffs_delta(x, y) == pytest.approx(np.sign(np.subtract.outer(x, y)).mean())


def test_corrections_keep_the_order():
    assert holm([0.04, 0.01, 0.03]) == [0.06, 0.03, 0.06]
    assert benjamini_hochberg([0.04, 0.01, 0.03]) == [0.04, 0.03, 0.04]


@pytest.mark.parametrize("correct", [holm, benjamini_hochberg])
@given(st.lists(st.floats(0, 1), max_size=6), st.integers(0, 5))
def test_unlisted_comparisons_count_as_one(correct, listed, unlisted):
    assert correct(listed, len(listed) + unlisted) == correct(listed + [1.0] * unlisted)[: len(listed)]


def test_a_p_value_on_the_boundary_does_not_slip_under_alpha():
    for family in range(1, 100):
        resamples = 40 * family - 1
        assert holm([2 / (resamples + 1)], family) == [0.05]


@pytest.mark.parametrize("student", [False, True])
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("n", [2, 30, 1e8])
def test_power_mde_and_size_invert_each_other(student, paired, n):
    test = power.MeansTest(0.05, 2, paired, student)
    effect = power.mde_of_means(n, 0.8, test)
    assert power.power_of_means(effect, n, test) == pytest.approx(0.8)
    assert power.sample_size_of_means(effect, 0.8, test) == pytest.approx(n)
    assert power.power_of_means(0, n, test) == pytest.approx(0.05)
    assert power.power_of_means(1000, n, test) == pytest.approx(1)


def test_proportions_invert_each_other():
    test = power.RatesTest(0.3, 0.05, 1)
    gain = power.mde_of_rates(500, 0.8, test)
    assert power.power_of_rates(gain, 500, test) == pytest.approx(0.8)
    assert power.sample_size_of_rates(gain, 0.8, test) == pytest.approx(500)
