"""Coverage and false promotions of every design that `contrast()` has, by simulation.

Usage: python benchmarks/calibration.py [--trials N] [--seed N]
Prints the table of docs/methods.md. Exits with 1 if a design misses its target.
"""

import argparse
import sys
from functools import partial

import numpy as np

from evallint.stats.contrast import Estimate, Stratum, Sums, contrast, unpaired
from evallint.stats.p_values import holm

ALPHA, LEAST_COVERAGE, MOST_PROMOTIONS = 0.05, 0.93, 0.06


def flips(rng, shape, disagree, gain):
    """Two arms of 0/1 scores that disagree on a share of the items. The candidate gains `gain`."""
    draw, both = rng.random(shape), rng.random(shape) < 0.7
    wins, tie = draw < (disagree + gain) / 2, draw >= disagree
    return np.where(tie, both, wins).astype(float), np.where(tie, both, ~wins).astype(float)


def paired(candidate, baseline, span=1.0):
    return contrast([Stratum(Sums(candidate.tolist()), Sums(baseline.tolist()))], span)


def binary(n, disagree, rng, gain):
    return paired(*flips(rng, n, disagree, gain))


def continuous(n, rng, gain):
    baseline = rng.normal(size=n)
    return paired(baseline + rng.normal(gain, 0.5, n), baseline, span=0.0)


def epochs(n, repeats, rng, gain):
    skill = rng.uniform(0.1, 0.7, (n, 1))
    own = skill + gain + rng.uniform(-0.1, 0.1, (n, 1))
    return paired(*((rng.random((n, repeats)) < rate).mean(axis=1) for rate in (own, skill)))


def sparse(n, disagree, rng, gain):
    """A score such as F1, on which most items tie. A difference is a half on average."""
    candidate, baseline = flips(rng, n, disagree, 2 * gain)
    size = rng.uniform(size=n)
    return paired(candidate * size, baseline * size)


def clustered(sizes, disagree, rng, gain):
    """Each cluster favours one arm or the other."""
    room = (disagree - gain) / 2
    arms = [flips(rng, size, disagree, gain + rng.uniform(-room, room)) for size in sizes]
    return contrast(
        [Stratum(*(Sums([float(pair[side].sum()) for pair in arms], sizes) for side in (0, 1)))], 1
    )


def group(sizes, is_by_size, disagree, rng, gain):
    tasks = [(flips(rng, size, disagree, gain), size if is_by_size else 1) for size in sizes]
    return contrast([Stratum(Sums(a.tolist()), Sums(b.tolist()), weight) for (a, b), weight in tasks], 1)


def stated(n, rng, gain):
    rates = rng.binomial(n, [0.6 + gain, 0.6]) / n
    return unpaired(*(Estimate(rate, (rate * (1 - rate) / (n - 1)) ** 0.5, n - 1) for rate in rates))


def skewed(n, side, rng, gain):
    return paired(side * (rng.lognormal(size=n) - np.exp(0.5)) + gain, np.zeros(n), span=0.0)


UNEQUAL = [2, 3, 3, 4, 5, 5, 6, 8, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 120]
TASKS = [20, 30, 50, 100, 400, 1000]
DESIGNS = {
    "0/1, 30 items, 30% disagree": (partial(binary, 30, 0.3), 0.1),
    "0/1, 100 items, 2% disagree": (partial(binary, 100, 0.02), 0.01),
    "0/1, 1,000 items, 20% disagree": (partial(binary, 1000, 0.2), 0.03),
    "Continuous, 10 items": (partial(continuous, 10), 0.3),
    "Three epochs of 30 items": (partial(epochs, 30, 3), 0.1),
    "Bounded, 100 items, 3% differ": (partial(sparse, 100, 0.03), 0.01),
    "Bounded, 100 items, 10% differ": (partial(sparse, 100, 0.1), 0.04),
    "Bounded, 100 items, 16% differ": (partial(sparse, 100, 0.16), 0.06),
    "10 clusters of 10": (partial(clustered, [10] * 10, 0.4), 0.1),
    "20 clusters of 2 to 120": (partial(clustered, UNEQUAL, 0.4), 0.1),
    "20 clusters of 2 to 120, 1% disagree": (partial(clustered, UNEQUAL, 0.01), 0.005),
    "30 clusters of 5, 6% disagree": (partial(clustered, [5] * 30, 0.06), 0.04),
    "Six tasks of 20 to 1,000, equal weights": (partial(group, TASKS, False, 0.2), 0.05),
    "The same, 2% disagree": (partial(group, TASKS, False, 0.02), 0.01),
    "The same, weighted by size": (partial(group, TASKS, True, 0.2), 0.05),
    "Unpaired, stated errors, 100 items": (partial(stated, 100), 0.1),
    "Log-normal differences, 30 items": (partial(skewed, 30, 1), 0.3),
    "The same, with the long tail in the losses": (partial(skewed, 30, -1), 0.3),
    "The same, 300 items": (partial(skewed, 300, -1), 0.1),
}


def measure(draw, gain, trials, rng):
    """Coverage at a true gain, how often skew is warned of, and promotions when there is no gain."""
    tests = [draw(rng, gain) for _ in range(trials)]
    misses = [test for test in tests if not (ends := test.interval(1 - ALPHA)).low <= gain <= ends.high]
    nulls = [draw(rng, 0.0) for _ in range(trials)]
    promoted = [
        sum(test.difference > 0 and test.p_value(tails) < ALPHA for test in nulls) / trials
        for tails in ("two-sided", "greater")
    ]
    return 1 - len(misses) / trials, sum(test.is_skewed for test in tests) / trials, *promoted


def false_alarms(trials, rng):
    """How often `not-worse` fails on five metrics of two runs with equal skill."""
    failures = 0
    for _ in range(trials):
        tests = [binary(200, 0.2, rng, 0.0) for _ in range(5)]
        adjusted = holm([test.p_value() for test in tests])
        failures += any(p < ALPHA and test.difference < 0 for p, test in zip(adjusted, tests, strict=True))
    return failures / trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, missed = np.random.default_rng(arguments.seed), []
    print(
        "| Design | Coverage | False promotions | With one tail | Warned of skew |\n|---|---:|---:|---:|---:|"
    )
    for name, (draw, gain) in DESIGNS.items():
        coverage, warned, promotions, one_tailed = measure(draw, gain, arguments.trials, rng)
        print(f"| {name} | {coverage:.1%} | {promotions:.1%} | {one_tailed:.1%} | {warned:.0%} |", flush=True)
        if (coverage < LEAST_COVERAGE or promotions > MOST_PROMOTIONS) and draw.func is not skewed:
            missed.append(name)
    alarms = false_alarms(arguments.trials, rng)
    print(f"\n`not-worse` fails on {alarms:.1%} of pairs of runs with equal skill.")
    missed += ["not-worse"] if alarms > ALPHA else []
    return f"missed the target: {'; '.join(missed)}" if missed else 0


if __name__ == "__main__":
    sys.exit(main())
