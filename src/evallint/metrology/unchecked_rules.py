"""The stated figures that no rule can judge, and the rule function that says so."""

from __future__ import annotations

from collections.abc import Iterator

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.values import show
from evallint.metrology.blocks import probability
from evallint.metrology.budget import budget_of
from evallint.metrology.composition import compose
from evallint.metrology.power_plans import NO_SCALE, power_plan, stated_power
from evallint.spelling import listing


@check(piecewise=True)
def recomputable(context: Context, stated: Node) -> Iterator[Failure]:
    """`stated` is a budget's `result`, or the `power` of a significance block."""
    block = stated.parent or stated
    return (unchecked_power if stated.key == "power" else unchecked_result)(context, block)


def unchecked_power(context: Context, block: Node) -> Iterator[Failure]:
    if (
        all(stated_power(block))
        and probability(block["alpha"])
        and power_plan(block) is None
        and not any(context.is_silenced(block[key].path) for key in ("sd", "baseline_rate", "effect_size"))
    ):
        yield Failure(block["power"], "'power' could not be recomputed from `mde` and `n`", help=NO_SCALE)


def unchecked_result(context: Context, block: Node) -> Iterator[Failure]:
    """A fault in the budget has its own finding, and is not told again."""
    keys = [key for key in ("u_c", "U", "interval") if block["result"][key].is_given]
    budget = budget_of(context, block)
    if not keys or budget.has_flagged_input() or (composed := compose(context, budget)).is_faulty:
        return
    if not composed.obstacle:
        needs_k = ("U",) if composed.simulated else ("U", "interval")
        keys = [key for key in keys if key in needs_k and not block["coverage_policy"]["k"].exists]
    if keys:
        why = composed.obstacle or "`coverage_policy` gives no k"
        yield Failure(block["result"][keys[0]], f"{listing(map(show, keys))} could not be recomputed: {why}")
