"""The test whose power a `significance` block states, from the scale that the block gives."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from evallint.model.field import NoValue
from evallint.stats import power
lazy from evallint.model.test_plan import TestPlan


class PowerPlan(NamedTuple):
    """Each figure from the other two. They raise StatsError."""

    test: str
    power: Callable[[float, float], float]
    """From the MDE and n."""
    mde: Callable[[float, float], float]
    """From n and the power."""
    n: Callable[[float, float], float]
    """From the MDE and the power."""
    unstated: str = ""
    """The keys that would replace an assumption. With one, the real power may be higher."""
    at_best: Callable[[float, float], float] | None = None
    """The power that no value of those keys would exceed, where there is such a bound."""

    def whole_n(self, mde: float, wanted: float) -> int:
        return math.ceil(self.n(mde, wanted) - 1e-9)


_WIDEST_SD_OF_A_RATE = 0.5


def power_plan(block: TestPlan) -> PowerPlan | None:
    """With no scale given, an MDE under 1 is taken for a difference of rates; a larger one has no plan."""
    inputs = (block.sd, block.baseline_rate, block.discordance, block.paired, block.effect_size, block.tails)
    if any(field.is_invalid for field in inputs):
        raise NoValue(state="invalid")
    alpha, sd = block.corrected_alpha.need(), block.sd.value
    if block.discordance.value or (block.baseline_rate.value and not (sd and block.paired.value)):
        return _plan_for_rates(block, alpha)
    is_in_points = (block.node["mde"].text or "").endswith(("pp", "%"))
    if sd and sd > 1 and is_in_points:  # No share spreads that widely, so it is in points too.
        sd /= 100
    if sd or (block.effect_size.value == "cohens_d" and not is_in_points):
        return _plan_for_means(block, alpha, sd or 1, "means")
    if (block.mde.value or 1) >= 1:
        return None
    if block.paired.value:
        plan = _plan_for_means(block, alpha, _WIDEST_SD_OF_A_RATE * math.sqrt(2), "rates near 50%")
        return plan._replace(unstated="`discordance` or `sd`")
    plan = _plan_for_means(block, alpha, _WIDEST_SD_OF_A_RATE, "rates near 50%")
    return plan._replace(unstated="`sd` or `baseline_rate`")


def _plan_for_means(block: TestPlan, alpha: float, sd: float, subject: str) -> PowerPlan:
    test = power.MeansTest(alpha, block.tail_count, bool(block.paired.value), block.method.value == "t")
    arms = "paired" if test.paired else "two independent"
    return PowerPlan(
        _described(block, f"{'t' if test.student else 'z'} test of {arms} {subject}"),
        lambda mde, n: power.power_of_means(mde / sd, n, test),
        lambda n, wanted: sd * power.mde_of_means(n, wanted, test),
        lambda mde, wanted: power.sample_size_of_means(mde / sd, wanted, test),
    )


def _plan_for_rates(block: TestPlan, alpha: float) -> PowerPlan:
    rate, discordance = block.baseline_rate.value or 0, block.discordance.value
    test = power.RatesTest(rate, alpha, block.tail_count, discordance)
    name = f"test of two proportions, from a baseline rate of {rate:g}"
    plan = PowerPlan(
        _described(block, f"McNemar test, where {discordance:g} of pairs disagree" if discordance else name),
        partial(power.power_of_rates, test=test),
        partial(power.mde_of_rates, test=test),
        partial(power.sample_size_of_rates, test=test),
    )
    if discordance or not block.paired.value:
        return plan
    # Pairing helps most where the only pairs that disagree are those that the effect turns.
    return plan._replace(
        unstated="`discordance`",
        at_best=lambda mde, n: power.power_of_rates(mde, n, test._replace(discordance=mde)),
    )


def _described(block: TestPlan, test: str) -> str:
    described = f"a {block.tails.value}-tailed {test}"
    if block.corrected_alpha.value == block.alpha.value:
        return described
    return f"{described}, at alpha = {block.alpha.value:g} / {block.family_size:,} comparisons"
