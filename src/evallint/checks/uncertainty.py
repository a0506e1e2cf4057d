"""A budget's correlations, and its stated `result` held against the recomputed one."""

import math
from collections.abc import Iterator

from evallint.core.spelling import listing
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.language.values import name_of, show
from evallint.model.budget import Budget
from evallint.model.test_plan import NO_SCALE, TestPlan
from evallint.stats.distributions import k_for_level
lazy from evallint.analysis.budget import Composition, Total, compose
lazy from evallint.model.figure import Typed


def posture_holds(context: Context, block: Node) -> list[Failure]:
    budget = Budget.at(block, context)
    faults = budget.correlation.posture_faults
    if faults and any(context.is_invalid(part.node["name"]) for part in budget.components):
        return [fault for fault in faults if not isinstance(fault.node.key, int)]  # All but unknown members.
    return faults


def correlation_possible(context: Context, block: Node) -> list[Failure]:
    return Budget.at(block, context).correlation.value_faults


type Span = tuple[float, float]

_RULES = {"rss": "rss", "linear": "√(JΣJᵀ)", "montecarlo": "Monte Carlo"}
_UNIT_SLIPS = (1e-6, 1e-3, 1e-2, 1e2, 1e3, 1e6)
_LEAST_KEPT = 0.8
"""The share of an uncertainty that its rounding must leave. Otherwise `0` would agree with 0.46."""
_TOO_COARSE = "give it to two significant digits"
_DIGITS_OF_A_ROUNDED_K = 3


def combined_follows(context: Context, result: Node) -> Iterator[Failure]:
    budget = _budget_above(context, result)
    ends = [budget.typed(end) for end in result["interval"].items()]
    low, high = ends if len(ends) == 2 else (None, None)
    if low and high and low.value > high.value:
        yield Failure(result["interval"], "the interval is reversed", help="write it as [low, high]")
        low = None
    stated = _stated(budget, "u_c")
    if not (stated or (low and high)) or budget.has_flagged_input():
        return
    composed = _composed(budget)
    if stated and (failure := _wrong_u_c(budget, composed, stated)):
        yield failure
    elif low and high and not composed.obstacle:
        yield from _wrong_interval(budget, composed, low, high)


def expanded_follows(context: Context, result: Node) -> Iterator[Failure]:
    budget = _budget_above(context, result)
    k, stated, own = budget.k.value, _stated(budget, "U"), _stated(budget, "u_c")
    if not k or not stated or budget.has_flagged_input():
        return
    composed = _composed(budget)
    u_c = None if composed.obstacle else composed.u_c
    # Authors expand the exact u_c or their rounded one, and either is right.
    ranges = [_band(composed)] if u_c is not None else []
    if own and ranges and _states(own, *ranges[0]):
        ranges.append((own.value, own.value))
    elif own:
        ranges.append((own.value - own.reach, own.value + own.reach))
        u_c = own.value
    if u_c is None:
        return
    for least, most in _factors(budget, k):
        if any(_states(stated, least * low, most * high) for low, high in ranges):
            return
    yield _wrong_figure(result["U"], stated, k * u_c, f"k·u_c is {k:g} × {u_c:.4g} =", composed)


def _factors(budget: Budget, k: float) -> Iterator[Span]:
    """k as stated, and then what it may have been before it was rounded."""
    yield k, k
    if (typed := budget.typed(budget.k.node)) is None:
        return
    if typed.digits >= _DIGITS_OF_A_ROUNDED_K:
        yield k - typed.reach, k + typed.reach
    elif level := budget.level.value:
        # `2` would stand for anything from 1.5 to 2.5, so it is taken only for the target's own factor.
        exact = k_for_level(level, budget.df.value or Total(budget).effective_df.value)
        if typed.rounds(exact):
            yield exact, exact


def _states(stated: Typed, low: float, high: float) -> bool:
    """Whether it is an uncertainty from low to high: rounded to nearest, or up, as the GUM allows."""
    if stated.rounds(low, high):
        return stated.value >= _LEAST_KEPT * low
    return low < stated.value < high + stated.step and stated.step <= high


def _wrong_u_c(budget: Budget, composed: Composition, stated: Typed) -> Failure | None:
    node = budget.node["result"]["u_c"]
    if (
        composed.least is not None
        and min(stated.value + stated.step, stated.value / _LEAST_KEPT) < composed.least
    ):
        least = composed.show(stated.like(composed.least))
        reason = f"'u_c' is {composed.show(node.typed)}, but the known components alone give {least}"
        return Failure(node, reason, f"expected at least {least}", _readings(composed))
    if composed.u_c is None and not composed.is_faulty and not stated.value:
        return Failure(node, "'u_c' is 0, which claims a perfect measurement", help=_TOO_COARSE)
    if composed.u_c is None or composed.obstacle or _states(stated, *_band(composed)):
        return None
    failure = _wrong_figure(node, stated, composed.u_c, f"{_RULES[budget.method]} gives", composed)
    return failure._replace(help=failure.help or _likely_slip(stated, composed) + _readings(composed))


def _wrong_interval(budget: Budget, composed: Composition, low: Typed, high: Typed) -> Iterator[Failure]:
    result, k = budget.node["result"], budget.k.value
    reaches: Span
    accepted: list[tuple[Span, Span]]
    if composed.simulated:
        source, reaches = "Monte Carlo", composed.simulated.interval
        accepted = [composed.simulated.endpoint_bands]
    elif k and composed.u_c is not None:
        source, reaches = f"± {k:g}·u_c", (-k * composed.u_c, k * composed.u_c)
        # A wrong u_c or U has its own finding, so an interval may rest on either as stated.
        rounded = [(k, _stated(budget, "u_c")), (1, _stated(budget, "U"))]
        widths = [(factor * figure.value,) * 2 for factor, figure in rounded if figure]
        widths += [(least * composed.u_c, most * composed.u_c) for least, most in _factors(budget, k)]
        accepted = [((-most, -least), (least, most)) for least, most in widths]
    else:
        return
    value = budget.typed(result["value"])
    centre = value.value if value else (low.value + high.value) / 2
    # The interval may have been built on the value before that was rounded.
    slack = min(value.reach, low.reach) if value else 0
    is_coarse = False
    for lows, highs in accepted:
        # Each end may also be rounded outwards, at a digit that is small against the width.
        below, above = (end.step / 2 if 2 * end.step <= highs[1] - lows[0] else 0 for end in (low, high))
        if low.rounds(centre + lows[0] - slack - below, centre + lows[1] + slack) and high.rounds(
            centre + highs[0] - slack, centre + highs[1] + slack + above
        ):
            if high.value - low.value >= _LEAST_KEPT * (highs[0] - lows[1]):
                return
            is_coarse = True
    right = composed.show(f"[{low.like(centre + reaches[0])}, {high.like(centre + reaches[1])}]")
    reason = f"the interval is [{low.number}, {high.number}], but {source} about {centre:.12g} gives {right}"
    pairs = zip((low, high), reaches, strict=True)
    is_cut = all(end.truncates(centre + reach) or end.rounds(centre + reach) for end, reach in pairs)
    failure = Failure(result["interval"], reason, f"expected {right}", _readings(composed))
    if is_coarse:
        yield failure._replace(help="rounding has made it much narrower; give its ends more digits")
    else:
        yield _cut_short(failure) if is_cut else failure


def _wrong_figure(node: Node, stated: Typed, true: float, source: str, composed: Composition) -> Failure:
    right = composed.show(stated.like(true))
    reason = f"{name_of(node)} is {composed.show(node.typed)}, but {source} {right}"
    failure = Failure(node, reason, f"expected {right}")
    if stated.rounds(true):
        return failure._replace(help=f"rounding has lost too much of it; {_TOO_COARSE}")
    return _cut_short(failure) if stated.truncates(true) else failure


def _cut_short(failure: Failure) -> Failure:
    return failure._replace(level="warning", help="the last digit is cut off, not rounded; round it")


def _likely_slip(stated: Typed, composed: Composition) -> str:
    parts = [term.contribution or 0.0 for term in composed.terms]
    as_typed = [part * (term.divisor or 1) for part, term in zip(parts, composed.terms, strict=True)]
    slips = [
        (math.hypot(*parts), "that leaves out the correlations"),
        (sum(map(abs, parts)), "that is the plain sum of the components"),
        (math.hypot(*as_typed), "that takes expanded values for standard ones"),
        *(((composed.u_c or 0) * ratio, "that is the figure in another unit") for ratio in _UNIT_SLIPS),
    ]
    return next((f"{cause}; " for figure, cause in slips if stated.value and stated.rounds(figure)), "")


def _readings(composed: Composition) -> str:
    readings = [
        f"{term.component.title} {composed.show(f'{abs(term.contribution):.4g}')}"
        + (f" (its value is {term.reading})" if term.divisor != 1 else "")
        for term in composed.terms
        if term.contribution is not None
    ]
    return f"the standard uncertainties contribute: {listing(readings)}"


def _band(composed: Composition) -> Span:
    """Where a right u_c may lie. Only a simulation leaves any room."""
    exact = composed.u_c or 0.0
    low, high = composed.simulated.u_c_band if composed.simulated else (exact, exact)
    return min(low, exact), max(high, exact)


def _composed(budget: Budget) -> Composition:
    return compose(budget.context, budget)


def _budget_above(context: Context, result: Node) -> Budget:
    return Budget.at(result.parent or result, context)


def _stated(budget: Budget, key: str) -> Typed | None:
    typed = budget.typed(budget.node["result"][key])
    return typed if typed and typed.value >= 0 else None


def recomputable(context: Context, stated: Node) -> Iterator[Failure]:
    """`stated` is a budget's `result`, or the `power` of a significance block."""
    block = stated.parent or stated
    return (unchecked_power if stated.key == "power" else unchecked_result)(context, block)


def unchecked_power(context: Context, block: Node) -> Iterator[Failure]:
    test = TestPlan.at(block, context)
    if all(field.value for field in (test.power, test.mde, test.n)) and test.power_plan.state == "absent":
        yield Failure(block["power"], "'power' could not be recomputed from `mde` and `n`", help=NO_SCALE)


def unchecked_result(context: Context, block: Node) -> Iterator[Failure]:
    """A fault in the budget has its own finding, and is not told again."""
    keys = [key for key in ("u_c", "U", "interval") if block["result"][key].is_given]
    budget = Budget.at(block, context)
    if not keys or budget.has_flagged_input() or (composed := _composed(budget)).is_faulty:
        return
    if not composed.obstacle:
        needs_k = ("U",) if composed.simulated else ("U", "interval")
        keys = [key for key in keys if key in needs_k and not block["coverage_policy"]["k"].exists]
    if keys:
        why = composed.obstacle or "`coverage_policy` gives no k"
        yield Failure(block["result"][keys[0]], f"{listing(map(show, keys))} could not be recomputed: {why}")
