"""Rule functions about how an uncertainty budget is set out."""

from __future__ import annotations

from collections.abc import Iterator

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.values import show
from evallint.metrology.blocks import beside, has_flagged_name, is_blank, lacking, positive, probability
from evallint.metrology.budget import Component, budget_of
from evallint.metrology.shapes import divisor_of, factor_for, meant_distribution, shape_of
from evallint.spelling import counted, did_you_mean, listing
from evallint.stats.distributions import coverage_of_k, k_for_level

_NEEDED = ("name", "type", "unit", "distribution")
_COVERAGE_SLACK = 0.01


@check(piecewise=True)
def components_complete(context: Context, block: Node) -> Iterator[Failure]:
    first_named: dict[str, Component] = {}
    for component in budget_of(context, block).components:
        node, fields = component.node, component.node.value
        if type(fields) is not dict:
            continue
        if None in map(fields.get, _NEEDED):
            yield from lacking(context, node, _NEEDED, component.title)
        if meant := meant_distribution(component):
            reason = f"{component.title} has the unknown distribution {show(fields['distribution'])}"
            yield Failure(node["distribution"], reason, help=f"did you mean '{meant}'?")
        name = fields.get("name")
        if name and isinstance(name, str) and first_named.setdefault(name, component) is not component:
            related = (("first used here", first_named[name].node["name"]),)
            reason = f"two components are called {show(name)}"
            yield Failure(node["name"], reason, help="rename one, or remove the copy", related=related)


@check(piecewise=True)
def measurand_exists(context: Context, name: Node) -> Iterator[Failure]:
    budget = budget_of(context, name.parent or name)
    if budget.is_measurand_unknown and not has_flagged_name(context, beside(budget.block, "metrics")):
        names = budget.metrics
        advice = did_you_mean(name.text, names) or f"the metrics are {listing(map(show, sorted(names)))}"
        yield Failure(name, f"the measurand {show(name.value)} is not a metric", "no such metric", advice)


@check(piecewise=True)
def posture_holds(context: Context, block: Node) -> list[Failure]:
    budget = budget_of(context, block)
    faults = budget.correlation.posture_faults
    if faults and any(context.is_silenced(part.node["name"].path) for part in budget.components):
        return [fault for fault in faults if not isinstance(fault.node.key, int)]  # All but unknown members.
    return faults


@check(piecewise=True)
def correlation_possible(context: Context, block: Node) -> list[Failure]:
    return budget_of(context, block).correlation.value_faults


@check(piecewise=True)
def groups_take_effect(context: Context, block: Node) -> Iterator[Failure]:
    correlation = budget_of(context, block).correlation
    for group, members in () if correlation.posture_faults else correlation.groups:
        if len(members) < 2:
            title = f"the group {show(name)}" if (name := group["name"].text) else "this group"
            reach = counted(len(members), "component") if members else "no component"
            yield Failure(group["members"], f"{title} reaches {reach}, so its rho has no effect")


@check(piecewise=True)
def rss_is_independent(context: Context, block: Node) -> Iterator[Failure]:
    rule = block["propagation"]["rule"]
    if rule.value == "rss" and (pair := budget_of(context, block).correlated_pair):
        first, second, rho = pair
        reason = f"rss assumes independence, but {first.title} and {second.title} have a correlation of {rho}"
        yield Failure(rule, reason, "expected linear", related=(("stated here", block["correlation"]),))


@check(piecewise=True)
def samples_given(context: Context, block: Node) -> Iterator[Failure]:
    method, propagation = budget_of(context, block).method, block["propagation"]
    if method not in ("montecarlo", "bayes") or (propagation.exists and type(propagation.value) is not dict):
        return
    samples = propagation["samples"]
    if positive(samples) or (samples.is_given and samples.number is None):
        return
    found = f"'samples' is {show(samples.value)}"
    if method == "montecarlo":
        yield Failure(samples, f"montecarlo needs a positive number of samples, but {found}")
        return
    absent = [key for key in ("prior", "likelihood") if is_blank(propagation[key])]
    if absent and not any(context.is_silenced(propagation[key].path) for key in absent):
        lacking = listing(absent, "or")
        reason = f"bayes needs samples, or a prior and a likelihood, but {found} and there is no {lacking}"
        yield Failure(samples, reason, help="state `samples`, or both `prior` and `likelihood`")


@check(piecewise=True)
def k_reaches_level(context: Context, block: Node) -> Iterator[Failure]:
    budget, df = budget_of(context, block), block["coverage_policy"]["df"]
    k, level = budget.k, budget.level
    if k and level and (positive(df) or not df.is_given):
        covered = coverage_of_k(k, df.number)
        if covered < level - _COVERAGE_SLACK:
            under = f" under Student's t with {df.number:g} degrees of freedom" if df.number else ""
            reason = f"k = {k:g} covers {covered:.1%}{under}, but the target is {level:.0%}"
            needed = f"k = {k_for_level(level, df.number):.3g}"
            yield Failure(
                block["coverage_policy"]["k"], reason, f"expected {needed}", f"use {needed} or more"
            )
    for component in budget.components:
        coverage = component.node.mapping.get("coverage")
        if type(coverage) is dict and "level" in coverage and ("k" in coverage or coverage["level"] == 1):
            yield from _own_coverage(component)


def _own_coverage(component: Component) -> Iterator[Failure]:
    coverage, shape = component.node["coverage"], shape_of(component)
    k, level = positive(coverage["k"]), probability(coverage["level"])
    if k and level and level > _COVERAGE_SLACK and k < (factor_for(level - _COVERAGE_SLACK, shape) or 0):
        reason = f"k = {k:g} covers less of {component.title} than its level of {level:g}"
        yield Failure(coverage["k"], reason, help=f"that level needs k = {factor_for(level, shape):.3g}")
    elif "k" not in coverage.mapping and coverage["level"].number and divisor_of(component) is None:
        reason = f"no k reaches a level of 1, as the distribution of {component.title} has no bounds"
        yield Failure(coverage["level"], reason, help="state a level below 1, or a bounded distribution")
