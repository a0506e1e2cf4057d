import json
import math

import pytest
from scipy import stats

from evallint.stats import StatsError
from evallint.stats.contrast import Estimate, Stratum, Sums, contrast, unpaired
from evallint.stats.distributions import quantile, upper_tail


@pytest.fixture
def reference(shared):
    return json.loads((shared / "data" / "contrast-reference.json").read_text())


def flips(wins, losses, n, scale=1):
    ties = [0] * (n - wins - losses)
    return contrast(
        [Stratum(Sums([scale] * wins + [0] * losses + ties), Sums([0] * wins + [scale] * losses + ties))]
    )


def of_differences(differences, weight=1):
    return Stratum(Sums(differences), Sums([0] * len(differences)), weight)


def test_tango_against_the_reference(reference):
    for case in reference["paired_binary"]["cases"]:
        found = flips(case["wins"], case["losses"], case["n"])
        assert found.interval(0.95) == pytest.approx(case["interval"], abs=1e-6)
        assert found.p_value() == pytest.approx(case["p_value"], rel=1e-6)


def test_clusters_against_the_reference(reference):
    for case in reference["clustered"]["cases"]:
        sizes = list(map(len, case["differences"]))
        found = contrast(
            [Stratum(Sums(list(map(sum, case["differences"])), sizes), Sums([0] * len(sizes), sizes))], 1
        )
        assert found.estimate == pytest.approx((case["estimate"], case["standard_error"], case["df"]))
        assert (*found.interval(0.95), found.p_value()) == pytest.approx((*case["interval"], case["p_value"]))


def test_strata_against_the_reference(reference):
    for case in reference["stratified"]["cases"]:
        strata = [
            of_differences(task, len(task) if case["weights"] == "size" else 1)
            for task in case["differences"]
        ]
        assert contrast(strata, 1).estimate[:2] == pytest.approx((case["estimate"], case["standard_error"]))


@pytest.mark.parametrize(
    ("wins", "losses", "n"), [(0, 0, 30), (4, 0, 100), (3, 0, 100), (5, 0, 5), (0, 1, 1)]
)
def test_the_interval_and_the_p_value_agree(wins, losses, n):
    found = flips(wins, losses, n)
    low, high = found.interval(0.95)
    assert -1 <= low < high <= 1
    assert low <= found.difference <= high
    assert (found.p_value() < 0.05) == (low > 0 or high < 0)


def test_percent_is_the_same_test():
    assert flips(7, 1, 100, 100).interval(0.95) == pytest.approx([0.5946, 12.92516], abs=1e-3)
    assert flips(7, 1, 100, 100).p_value() == pytest.approx(flips(7, 1, 100).p_value())


def test_other_scores_get_the_paired_t():
    a, b = [3.1, 4.0, 2.2, 5.9, 4.4, 3.0], [2.0, 4.2, 1.0, 4.1, 4.0, 2.9]
    found, expected = contrast([Stratum(Sums(a), Sums(b))], 5), stats.ttest_rel(a, b)
    assert (found.method, found.p_value()) == ("paired t", pytest.approx(expected.pvalue))
    assert found.interval(0.95) == pytest.approx(tuple(expected.confidence_interval()))


def test_few_differences_get_two_pseudo_items():
    differences = [0.5, 0.25] + [0] * 48
    found, expected = contrast([of_differences(differences)], 1), stats.ttest_1samp([*differences, 1, -1], 0)
    assert found.difference == pytest.approx(0.015)
    assert found.interval(0.95) == pytest.approx(tuple(expected.confidence_interval()))


def test_a_group_that_agrees_on_every_item_still_has_an_interval():
    low, high = contrast([of_differences([0] * 20), of_differences([0] * 200)], 1).interval(0.95)
    assert low == pytest.approx(-high)
    assert high > 0.05


def test_a_task_of_one_item_does_not_stop_its_group():
    found = contrast([of_differences([0.5]), of_differences([0.1, 0.3, -0.1])])
    assert found.difference == pytest.approx(0.3)
    assert found.estimate.standard_error > 0


def test_one_cluster_cannot_be_tested():
    with pytest.raises(StatsError, match="single"):
        contrast([Stratum(Sums([3], [5]), Sums([1], [5]))], 1)


def test_one_arm_of_counts_gets_the_wilson_interval():
    expected = stats.binomtest(19, 20).proportion_ci(method="wilson")
    assert contrast([Stratum(Sums([1] * 19 + [0]))]).interval(0.95) == pytest.approx(tuple(expected))


def test_unpaired_is_welch():
    expected = stats.ttest_ind_from_stats(
        0.7, 0.1 * math.sqrt(10), 10, 0.4, 0.05 * math.sqrt(30), 30, equal_var=False
    )
    assert unpaired(Estimate(0.7, 0.1, 9), Estimate(0.4, 0.05, 29)).p_value() == pytest.approx(
        expected.pvalue
    )


def test_one_huge_difference_is_skew():
    assert contrast([of_differences([0.1, -0.2, 0.3, 0.1, -0.1, 0.2, 0.1, 0.3, -0.3, 40])]).is_skewed
    assert not contrast([of_differences([0.1, -0.2, 0.3, 0.1, -0.1, 0.2, 0.1, 0.3, -0.3, 0.4])]).is_skewed


@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_tail_is_skew_even_without_its_largest_values(sign):
    tail = [sign * value for value in stats.lognorm.ppf([(i + 0.5) / 31 for i in range(30)], 1)]
    assert 0.2 < abs(stats.skew(tail)) / math.sqrt(30) < 0.4
    assert contrast([of_differences(tail)]).is_skewed
    assert not contrast([of_differences(tail)], span=10).is_skewed


def test_one_stray_value_of_moderate_size_is_not_skew():
    values = [*stats.norm.ppf([(i + 0.5) / 29 for i in range(29)]), 5]
    assert 0.2 < stats.skew(values) / math.sqrt(30) < 0.4
    assert not contrast([of_differences(values)]).is_skewed


def test_a_cluster_in_two_strata_is_one_cluster():
    def stratum(totals, labels):
        return Stratum(Sums(totals, [2] * 3), Sums([0] * 3, [2] * 3), 1, labels)

    found = contrast([stratum([1, 4, 2], "abc"), stratum([3, 1, 9], "cba")])
    expected = stats.ttest_1samp([10 / 4, 5 / 4, 5 / 4], 0)
    assert found.interval(0.95) == pytest.approx(tuple(expected.confidence_interval()))


@pytest.mark.parametrize("df", [500, 1234.5, 10**6])
def test_the_series_for_many_degrees_of_freedom(df):
    for x in (-3, 0, 0.1, 2, 6):
        assert upper_tail(x, df) == pytest.approx(stats.t.sf(x, df), rel=1e-7)
    for p in (0.0001, 0.025, 0.8):
        assert quantile(p, df) == pytest.approx(stats.t.ppf(p, df), rel=1e-6)
