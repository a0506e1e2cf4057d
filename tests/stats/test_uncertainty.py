"""Correlation, first-order propagation and Monte Carlo."""

import math
import subprocess
import sys

import numpy as np
import pytest

from evallint.stats.correlation import Group, combine, correlation_from_groups, is_positive_semidefinite
from evallint.stats.montecarlo import SHAPES, simulate


def test_the_paths_of_a_clean_run_import_no_numerics():
    script = """
import sys
from evallint.stats import correlation, distributions, p_values, power
correlation.combine([1, 2], correlation.correlation_from_groups(2, [correlation.Group(0.5, [0, 1])]))
distributions.coverage_of_k(2)
p_values.holm([0.1])
assert "statistics" not in sys.modules
distributions.wilson_interval(1, 2, 0.95)
power.sample_size_of_means(0.5, 0.8, power.MeansTest(0.05))
power.mde_of_rates(1000, 0.8, power.RatesTest(0.5, 0.05))
print(sorted({"numpy", "scipy"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_groups_fill_only_their_own_pairs():
    matrix = correlation_from_groups(3, [Group(0.6, [0, 2, 2]), Group(0.9, [1])])
    assert matrix == [[1, 0, 0.6], [0, 1, 0], [0.6, 0, 1]]


@pytest.mark.parametrize("size", [3, 30, 160])
def test_equal_correlations_are_possible_down_to_the_known_bound(size):
    def possible(rho):
        return is_positive_semidefinite(correlation_from_groups(size, [Group(rho, range(size))]))

    assert possible(1)
    assert possible(-1 / (size - 1))
    assert not possible(-1.001 / (size - 1))


@pytest.mark.parametrize("matrix", [[[1, 0.5], [0.4, 1]], [[1, math.nan], [math.nan, 1]], [[math.inf]]])
def test_asymmetric_or_infinite_matrices_fail(matrix):
    assert not is_positive_semidefinite(matrix)


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_rss_and_shares_at_any_scale(scale):
    u_c, shares = combine([3 * scale, -4 * scale])
    assert u_c / scale == pytest.approx(5)
    assert shares == pytest.approx((0.36, 0.64))


def test_shares_split_each_covariance_evenly():
    u_c, shares = combine([1, 2], [[1, 0.5], [0.5, 1]])
    assert u_c**2 == pytest.approx(7)
    assert shares == pytest.approx((2 / 7, 5 / 7))


def test_no_variance_gives_zeros():
    assert combine([0, 0]) == combine([0.3, -0.3], [[1, 1], [1, 1]]) == (0, (0, 0))
    assert simulate([0], ["uniform"], samples=10, seed=1, level=0.95).u_c_band == (0, 0)


@pytest.mark.parametrize(
    ("shape", "k"),
    [
        ("normal", 1.959964),
        ("uniform", 0.95 * math.sqrt(3)),
        ("triangular", (1 - math.sqrt(0.05)) * math.sqrt(6)),
        ("arcsine", math.sin(0.95 * math.pi / 2) * math.sqrt(2)),
    ],
)
def test_each_shape_has_its_known_interval(shape, k):
    run = simulate([2], [shape], samples=100_000, seed=1, level=0.95)
    assert run.u_c_band.low < 2 < run.u_c_band.high < 2.05
    assert run.interval == pytest.approx((-2 * k, 2 * k), rel=0.015)
    for endpoint, band in zip((-2 * k, 2 * k), run.endpoint_bands, strict=True):
        assert band.low < endpoint < band.high


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rho", [-0.6, 0.8])
def test_correlated_shapes_keep_the_stated_correlation(shape, rho):
    matrix = [[1, rho], [rho, 1]]
    run = simulate([1, -1], [shape, "arcsine"], matrix, samples=200_000, seed=2, level=0.95)
    assert run.u_c_band.low < combine([1, -1], matrix).u_c < run.u_c_band.high


def test_the_band_matches_the_spread_between_seeds():
    runs = [
        simulate([1, 1], ["normal", "uniform"], samples=1000, seed=seed, level=0.95) for seed in range(200)
    ]
    error = (runs[0].u_c_band.high - runs[0].u_c) / (4 * math.sqrt(2))
    assert np.std([run.u_c for run in runs]) == pytest.approx(error, rel=0.2)
    assert runs[0] == simulate([1, 1], ["normal", "uniform"], samples=1000, seed=0, level=0.95)
