"""On clustered data with no true difference, no gate promotes more often than alpha allows.

Run this file as a script for the table in docs/methods.md.
"""

import math
from collections import Counter

import numpy as np
import pytest

from evallint.stats.bayes import student_posterior
from evallint.stats.bootstrap import bootstrap, bootstrap_p_value
from evallint.stats.contrast import t_test
from evallint.stats.design import Design, arm, clustered_estimate, gate_p_value, gate_test, pooled_estimate
from evallint.stats.permutation import paired_permutation, unpaired_permutation

ALPHA = 0.05


def null_arms(rng, clusters, paired):
    """Events and rows by cluster. Items differ in difficulty, and each arm has its own luck on each."""
    difficulty = rng.normal(size=(1 if paired else 2, clusters))
    rates = 1 / (1 + np.exp(difficulty + rng.normal(scale=0.7, size=(2, clusters))))
    rows = rng.integers(3, 13, size=(2, clusters))
    return rng.binomial(rows, rates), rows


def percentile_p(design, resamples, seed):
    return bootstrap_p_value(bootstrap(design, resamples, seed), "greater").p


def p_values(events, rows, paired, resamples, seed):
    """One-tailed, since then every rejection is a promotion and the whole of alpha is at stake."""
    x, y = events / rows
    means = Design(arm(x), arm(y), paired)
    ratios = Design(*map(arm, events, rows, strict=True), paired)
    estimate = clustered_estimate(means)
    percentile = percentile_p(means, resamples, seed)
    permutation = paired_permutation if paired else unpaired_permutation
    return {
        "percentile bootstrap": percentile,
        "bootstrap gate": gate_p_value(percentile, gate_test(means), "greater"),
        "bootstrap gate, row ratio": gate_p_value(
            percentile_p(ratios, resamples, seed), gate_test(ratios), "greater"
        ),
        "permutation": permutation(x, y, resamples, seed, "greater").p,
        "t": t_test(estimate).p_value("greater"),
        "bayes": 1 - student_posterior(estimate, 0.95).p_positive,
    } | ({} if paired else {"pooled t": t_test(pooled_estimate(x, y)).p_value("greater")})


def promotion_rates(clusters, paired, trials, resamples):
    rng = np.random.default_rng([clusters, paired])
    promoted = Counter()
    for seed in range(trials):
        for test, p in p_values(*null_arms(rng, clusters, paired), paired, resamples, seed).items():
            promoted[test] += p < ALPHA
    return {test: count / trials for test, count in promoted.items()}


def highest_chance_rate(trials):
    return ALPHA + 3 * math.sqrt(ALPHA * (1 - ALPHA) / trials)


def assert_only_the_gate_holds_alpha(designs, resampled_p):
    raw = np.array([resampled_p(design, seed) for seed, design in enumerate(designs)])
    gated = np.array(
        [gate_p_value(p, gate_test(design), "greater") for p, design in zip(raw, designs, strict=True)]
    )
    assert np.mean(gated < ALPHA) <= highest_chance_rate(len(designs)) < np.mean(raw < ALPHA)


@pytest.mark.parametrize(("clusters", "paired"), [(10, True), (20, True), (50, True), (20, False)])
def test_gates_hold_alpha(clusters, paired):
    rates = promotion_rates(clusters, paired, trials=300, resamples=200)
    del rates["percentile bootstrap"]
    assert min(rates.values()) > 0
    assert max(rates.values()) <= highest_chance_rate(300), rates


def test_the_bootstrap_needs_the_gate_when_clusters_are_few():
    rng = np.random.default_rng(0)
    designs = [Design(*map(arm, np.divide(*null_arms(rng, 10, True))), paired=True) for _ in range(2500)]
    assert_only_the_gate_holds_alpha(designs, lambda design, seed: percentile_p(design, 1000, seed))


def test_permutation_needs_the_gate_when_the_smaller_arm_is_noisier():
    rng = np.random.default_rng(0)
    designs = [Design(arm(rng.normal(0, 3, 10)), arm(rng.normal(0, 1, 40))) for _ in range(300)]

    def permutation_p(design, seed):
        return unpaired_permutation(design.candidate.totals, design.baseline.totals, 200, seed, "greater").p

    assert_only_the_gate_holds_alpha(designs, permutation_p)


if __name__ == "__main__":
    for paired in (True, False):
        for clusters in (10, 20, 50):
            print("paired" if paired else "unpaired", clusters, promotion_rates(clusters, paired, 4000, 1000))
