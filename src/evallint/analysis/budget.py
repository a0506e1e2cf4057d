"""A budget's figures: each component in one unit, and the combined uncertainty."""

import math
from typing import NamedTuple

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.values import plain, show
from evallint.model.budget import Budget, Component, budgets
from evallint.model.field import NoValue, Record, derived, whole_count
from evallint.stats import StatsError
from evallint.stats.correlation import combine
from evallint.stats.distributions import coverage_of_k, effective_df, k_for_level
from evallint.units.dimensions import si_unit
from evallint.units.units import PURE_NUMBER
lazy from evallint.stats.montecarlo import Simulated, simulate

MOST_DRAWS = 1_000_000
_MOST_VARIATES = 10_000_000
_NEARLY_NORMAL = 1e9
"""Degrees of freedom that are as good as infinite."""


class Contribution(NamedTuple):
    component: Component
    divisor: float | None
    """What its value is divided by to give a standard uncertainty."""
    contribution: float | None
    """Sensitivity times standard uncertainty, signed, in the result's unit."""
    share: float | None = None

    @property
    def reading(self) -> str:
        """How a component's value was read."""
        value, coverage = self.component.node["value"], self.component.node["coverage"]
        if value.number is None or self.divisor is None:
            return "not readable" if value.is_given else "derived from data"
        if not coverage.mapping:
            return "standard"
        level = "" if "k" in coverage.mapping else f" for level {show(coverage['level'].value)}"
        return f"expanded by k = {self.divisor:.3g}{level}"


# A NamedTuple evaluates its annotations, which would import numpy. An alias is evaluated only on demand.
type _Simulation = Simulated | None


class Composition(NamedTuple):
    unit: str
    terms: list[Contribution]
    u_c: float | None = None
    least: float | None = None
    """What u_c cannot be below, where some terms are open."""
    simulated: _Simulation = None
    obstacle: str = ""
    """Why there is no u_c, or no way to compare it with the stated one."""
    is_faulty: bool = False
    """The obstacle is a fault, which has its own finding."""

    def show(self, figure: str) -> str:
        return f"{figure} {self.unit}".strip()


def compose(context: Context, budget: Budget) -> Composition:
    return context.once((Composition, budget), lambda: _compose(budget))


class Total(Record):
    """A budget with what its components add up to."""

    FIELDS = ("budget", "u_c", "effective_df", "least_df", "coverage", "least_coverage", "needed_k")

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget.node, budget.context)
        self.budget = budget

    @derived
    def u_c(self) -> float:
        composed = compose(self.context, self.budget)
        if composed.is_faulty or self.budget.has_flagged_input():
            raise NoValue(state="invalid")
        if composed.u_c is None:
            raise NoValue
        return composed.u_c

    @derived
    def least_df(self) -> float | None:
        """No mixture of the components has fewer degrees of freedom."""
        least = min((part.df.value or math.inf for part in self.budget.components), default=math.inf)
        return least if least < math.inf else None

    @derived
    def effective_df(self) -> float | None:
        """By Welch and Satterthwaite, where a component states its own."""
        if not self.least_df.value or not self.u_c.need():
            return None
        terms = compose(self.context, self.budget).terms
        shares = [((term.contribution or 0) / self.u_c.need()) ** 2 for term in terms]
        found = effective_df(shares, [term.component.df.value or math.inf for term in terms])
        return found if found < _NEARLY_NORMAL else None

    @derived
    def coverage(self) -> float:
        return coverage_of_k(self.budget.k.need(), self.effective_df.need())

    @derived
    def least_coverage(self) -> float:
        return coverage_of_k(self.budget.k.need(), self.least_df.need())

    @derived
    def needed_k(self) -> float:
        return k_for_level(self.budget.level.need(), self.effective_df.need())


def totals(context: Context, root: Node) -> list[Total]:
    return list(map(Total, budgets(context, root)))


def _compose(budget: Budget) -> Composition:
    unit, factor, is_certain = _result_unit(budget)
    terms = [_term(budget, part, factor) for part in budget.components]
    start = Composition(unit, terms)
    if _is_faulty(budget, terms):
        return start._replace(obstacle="the budget has a fault", is_faulty=True)
    if budget.method not in ("rss", "linear", "montecarlo"):
        why = (
            "a posterior cannot be had from a budget" if budget.method else "no rule of propagation is given"
        )
        return start._replace(obstacle=why)
    try:
        composed = _with_total(budget, start)
    except StatsError as error:
        return start._replace(obstacle=str(error))
    if is_certain or composed.obstacle:
        return composed if is_certain else composed._replace(least=None)
    return composed._replace(obstacle="the components are in several units, and `result.unit` names none")


def _with_total(budget: Budget, start: Composition) -> Composition:
    terms, matrix = start.terms, budget.correlation.matrix
    contributions = [term.contribution or 0.0 for term in terms]
    u_c, shares = combine(contributions, matrix)
    if unknown := [i for i, term in enumerate(terms) if term.contribution is None]:
        may_cancel = matrix is not None and any(sum(map(bool, matrix[i])) > 1 for i in unknown)
        first = terms[unknown[0]].component
        why = "is relative to `result.value`, which is absent"
        obstacle = f"{first.title} {why if first.node['value'].is_given else 'is derived from data'}"
        return start._replace(least=None if may_cancel else u_c, obstacle=obstacle)
    shared = [term._replace(share=share) for term, share in zip(terms, shares, strict=True)]
    simulated = _simulate(budget, contributions) if budget.method == "montecarlo" else None
    return start._replace(terms=shared, u_c=u_c, simulated=simulated)


def _simulate(budget: Budget, contributions: list[float]) -> Simulated:
    propagation = budget.node["propagation"]
    # Fewer draws than were stated only widen the bands, so no right figure is refused.
    most = min(MOST_DRAWS, _MOST_VARIATES // len(contributions))
    return simulate(
        contributions,
        [part.shape for part in budget.components],
        budget.correlation.matrix,
        samples=min(whole_count(propagation["samples"]) or most, most),
        seed=whole_count(propagation["seed"]) or 0,
        level=budget.level.value or 0.95,
    )


def _is_faulty(budget: Budget, terms: list[Contribution]) -> bool:
    def is_unreadable(term: Contribution) -> bool:
        part, value = term.component, term.component.node["value"]
        is_bad_value = value.is_given and (value.number is None or value.number < 0)
        return is_bad_value or None in (part.unit, part.sensitivity, term.divisor)

    metric_unit = [] if budget.measurand is None else [budget.measurand["unit"]]
    named = [unit for unit in (budget.node["result"]["unit"], *metric_unit) if unit.exists]
    return bool(
        not terms
        or any(map(is_unreadable, terms))
        or len(named) > len(budget.scales)
        or budget.is_measurand_unknown
        or budget.mismatches()
        or budget.correlation.is_unreadable
        or (budget.rule.exists and budget.method not in ("rss", "linear", "montecarlo", "bayes"))
        or (budget.method == "rss" and budget.correlated_pair)
        or (budget.method == "montecarlo" and not whole_count(budget.node["propagation"]["samples"]))
    )


def _result_unit(budget: Budget) -> tuple[str, float, bool]:
    """Its name, its size, and whether the stated result can be in no other."""
    if budget.scales:
        node, unit, _ = budget.scales[-1]
        return "" if unit == PURE_NUMBER else plain(node.value), unit.factor, True
    valued = [
        part for part in budget.components if part.dimension is not None and part.node["value"].is_given
    ]
    direct = [(part, part.unit) for part in valued if part.unit and part.unit.dimension == part.dimension]
    if not direct:
        return si_unit(valued[0].dimension or ()) if valued else "", 1.0, not valued
    first, unit = direct[0]
    name = "" if unit == PURE_NUMBER else plain(first.node["unit"].value)
    return name, unit.factor, all(other.factor == unit.factor for _, other in direct)


def _term(budget: Budget, component: Component, result_factor: float) -> Contribution:
    node, unit, sensitivity = component.node, component.unit, component.sensitivity
    value, divisor = node["value"].number, component.divisor
    measured = budget.node["result"]["value"].number
    scale = measured if budget.is_relative(component) else 1 / result_factor
    if value is None or divisor is None or unit is None or sensitivity is None or scale is None:
        return Contribution(component, divisor, None)
    contribution = value / divisor * unit.factor * sensitivity.factor * abs(scale)
    return Contribution(component, divisor, contribution)
