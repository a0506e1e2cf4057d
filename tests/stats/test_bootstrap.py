"""The bootstrap against the plain loop that an author would write."""

import random
import tracemalloc

import numpy as np
import pytest

from evallint.stats.bootstrap import (
    bootstrap,
    bootstrap_p_value,
    consistent_bands,
    percentile_interval,
    resample_positions,
)
from evallint.stats.design import Design, arm, clustered_estimate, gate_p_value, gate_test, point_estimate

GENERATORS = ["python-random", "numpy"]
STRATA = np.array([2, 0, 1, 0, 0, 2, 1, 0, 1])
WEIGHTS = {"equal_stratum": [1, 1, 1], "target_weighted": [0.2, 0.5, 0.3]}
ESTIMATORS = ["complete_row", "designed_event", "equal_query", *WEIGHTS]


def one_at_a_time(generator, seed):
    return (
        random.Random(seed).randrange
        if generator == "python-random"
        else np.random.default_rng(seed).integers
    )


def make_rows(seed):
    rng = np.random.default_rng(seed)
    return [rng.random(rng.integers(1, 6)) for _ in STRATA]


def make_arm(estimator, rows):
    if estimator == "complete_row":
        return arm([sum(one) for one in rows], [len(one) for one in rows], STRATA)
    if estimator == "designed_event":
        return arm([sum(one) for one in rows], [5] * len(rows), STRATA)
    return arm([one.mean() for one in rows], None, STRATA, WEIGHTS.get(estimator))


def by_definition(estimator, rows, chosen):
    pooled = np.concatenate([rows[i] for i in chosen])
    if estimator == "complete_row":
        return pooled.mean()
    if estimator == "designed_event":
        return pooled.sum() / (5 * len(chosen))
    if estimator == "equal_query":
        return np.mean([rows[i].mean() for i in chosen])
    present = sorted(set(STRATA[chosen]))
    means = [np.mean([rows[i].mean() for i in chosen if STRATA[i] == code]) for code in present]
    return np.average(means, weights=[WEIGHTS[estimator][code] for code in present])


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("sizes", [[2], [20], [64], [5000], [5, 5, 5], [3, 8, 8, 1000, 2]])
@pytest.mark.parametrize("seed", [0, 2**70 + 1])
def test_draws_are_those_of_a_plain_loop(generator, sizes, seed):
    resamples = 1 + 70_000 // max(sum(sizes), 1000)
    draw = one_at_a_time(generator, seed)
    starts = np.cumsum(sizes) - sizes
    groups = list(zip(starts.tolist(), sizes, strict=True))
    expected = [[start + draw(size) for start, size in groups for _ in range(size)] for _ in range(resamples)]
    assert np.array_equal(
        np.concatenate(list(resample_positions(sizes, resamples, seed, generator))), expected
    )


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("contrast", [None, "paired", "unpaired"])
@pytest.mark.parametrize("stratified", [False, True])
def test_each_estimator_and_contrast_matches_a_plain_loop(estimator, contrast, stratified):
    x, y = make_rows(1), make_rows(2)
    everything = list(range(len(STRATA)))
    groups = [np.flatnonzero(code == STRATA) for code in range(3)] if stratified else [everything]
    draw = random.Random(7).randrange

    def resample():
        return [group[draw(len(group))] for group in groups for _ in group]

    def statistic(choose):
        chosen = choose()
        value = by_definition(estimator, x, chosen)
        if contrast:
            value -= by_definition(estimator, y, chosen if contrast == "paired" else choose())
        return value

    baseline = make_arm(estimator, y) if contrast else None
    design = Design(make_arm(estimator, x), baseline, contrast == "paired", stratified)
    assert point_estimate(design) == pytest.approx(statistic(lambda: everything))
    assert bootstrap(design, 40, 7, "python-random") == pytest.approx(
        sorted(statistic(resample) for _ in range(40))
    )


@pytest.mark.parametrize("estimator", [name for name in ESTIMATORS if name != "complete_row"])
def test_on_clusters_of_equal_weight_the_standard_error_is_the_jackknife(estimator):
    rows, everything = make_rows(3), np.arange(len(STRATA))
    left_out = np.array([by_definition(estimator, rows, np.delete(everything, i)) for i in everything])
    groups = [left_out[code == STRATA] for code in range(3)] if estimator in WEIGHTS else [left_out]
    variance = sum((len(group) - 1) * group.var() for group in groups)
    assert clustered_estimate(Design(make_arm(estimator, rows))).standard_error ** 2 == pytest.approx(
        variance
    )


def test_resamples_with_no_rows_are_left_out():
    values = bootstrap(Design(arm([1, 0, 0, 0], [1, 1, 0, 0])), 400, 1)
    assert 340 < len(values) < 400
    assert np.isfinite(values).all()


def test_memory_does_not_grow_with_the_draws():
    design = Design(arm(np.arange(5000.0)))
    tracemalloc.start()
    bootstrap(design, 1000, 1, "python-random")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


def test_the_lower_index_is_exact():
    assert percentile_interval(np.arange(101.0), 0.9, "lower") == (5, 95)
    assert percentile_interval(np.arange(11.0), 0.9, "linear") == (0.5, 9.5)


def test_bands_reach_four_standard_errors_and_stop_at_the_extremes():
    low, high = consistent_bands(np.linspace(0, 1, 5000), 0.95, 5000)
    assert low == pytest.approx((0.01251, 0.03749), abs=1e-5)
    assert high == pytest.approx((0.96251, 0.98749), abs=1e-5)
    assert consistent_bands(np.linspace(0, 1, 50), 0.95, 50)[0].low == 0


def test_p_counts_zero_against_both_sides():
    values = np.array([-1, 0, *range(1, 98)], dtype=float)
    assert [bootstrap_p_value(values, side).p for side in ("two-sided", "greater", "less")] == [
        0.06,
        0.03,
        0.99,
    ]


def test_rounding_noise_is_no_evidence():
    design = Design(arm([0.1 + 0.2] * 30), arm([0.3] * 30), paired=True)
    values = bootstrap(design, 200, 1)
    assert bootstrap_p_value(values).p == gate_p_value(bootstrap_p_value(values).p, gate_test(design)) == 1


def test_the_gate_does_not_promote_on_three_lucky_clusters():
    design = Design(arm([0.1, 0.9, 0.3]), arm([0, 0, 0]), paired=True)
    values = bootstrap(design, 1000, 1)
    assert (
        bootstrap_p_value(values).p
        < 0.01
        < 0.2
        < gate_p_value(bootstrap_p_value(values).p, gate_test(design))
    )
