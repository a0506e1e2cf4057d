"""The power, minimum detectable effect and sample size that a significance block implies."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from evallint.documents.nodes import Node
from evallint.metrology.blocks import positive, probability, tails_of, whole_count
from evallint.stats import power

NO_SCALE = "`mde` has no scale: give `sd` or `baseline_rate`, or use `effect_size: cohens_d`"


class PowerPlan(NamedTuple):
    """Each figure from the other two. They raise StatsError."""

    test: str
    power: Callable[[float, float], float]
    """From the MDE and n."""
    mde: Callable[[float, float], float]
    """From n and the power."""
    n: Callable[[float, float], float]
    """From the MDE and the power."""

    def whole_n(self, mde: float, wanted: float) -> int:
        return math.ceil(self.n(mde, wanted) - 1e-9)


def stated_power(block: Node) -> tuple[float | None, float | None, int | None]:
    """The power, the MDE and n, of those that are stated and can be read."""
    return probability(block["power"]), positive(block["mde"]), whole_count(block["n"])


def power_plan(block: Node) -> PowerPlan | None:
    """None where the block does not say what scale the effect is on."""
    alpha, tails = probability(block["alpha"]), tails_of(block)
    if alpha is None:
        return None
    sides = f"{'two' if tails == 2 else 'one'}-tailed"
    if rate := probability(block["baseline_rate"]):
        return PowerPlan(
            f"a {sides} test of two proportions, from a baseline rate of {rate:g}",
            lambda mde, n: power.power_of_proportions(rate, rate + mde, n, alpha, tails),
            partial(power.mde_of_proportions, rate, alpha=alpha, tails=tails),
            lambda mde, wanted: power.sample_size_of_proportions(rate, rate + mde, wanted, alpha, tails),
        )
    sd = positive(block["sd"]) or float(block["effect_size"].value == "cohens_d")
    if not sd:
        return None
    test = power.MeansTest(alpha, tails, block["paired"].value is True, block["method"].value == "t")
    arms = "paired" if test.paired else "two independent"
    return PowerPlan(
        f"a {sides} {'t' if test.student else 'z'} test of {arms} means",
        lambda mde, n: power.power_of_means(mde / sd, n, test),
        lambda n, wanted: sd * power.mde_of_means(n, wanted, test),
        lambda mde, wanted: power.sample_size_of_means(mde / sd, wanted, test),
    )
