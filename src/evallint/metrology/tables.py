"""Uncertainty budgets and power plans as tables for an audit."""

from __future__ import annotations

import math

from evallint.documents.nodes import Node, format_path
from evallint.language.context import Context
from evallint.language.values import plain
from evallint.metrology.budget import Budget, budget_of
from evallint.metrology.composition import Composition, Term, compose, reading_of
from evallint.metrology.power_plans import NO_SCALE, power_plan, stated_power
from evallint.sheets import Cell, Chart, Table
from evallint.stats.guards import StatsError


def budget_table(context: Context, block: Node) -> Table | None:
    budget = budget_of(context, block)
    if not budget.components:
        return None
    composed = compose(context, budget)
    columns = {
        "name": "Component",
        "value": "Value",
        "unit": "Unit",
        "reading": "Read as",
        "standard_uncertainty": "Standard uncertainty",
        "contribution": f"Contribution ({composed.unit})" if composed.unit else "Contribution",
        "share": "Share of variance",
    }
    rows = [*(_component_row(term, composed) for term in composed.terms), *_total_rows(budget, composed)]
    return Table(
        "budget",
        _title("Uncertainty budget", block),
        columns,
        [dict.fromkeys(columns) | row for row in rows],
        _notes(budget, composed),
        Chart("bars", "name", "share") if composed.u_c else None,
    )


def power_table(block: Node) -> Table | None:
    wanted, mde, n = stated = stated_power(block)
    if not any(stated):
        return None
    plan = power_plan(block)
    computed: list[float | None] = [None, None, None]
    note = f"each figure is computed from the other two, for {plan.test}" if plan else NO_SCALE
    try:
        if plan:
            computed[0] = plan.power(mde, n) if mde and n else None
            computed[1] = plan.mde(n, wanted) if n and wanted else None
            computed[2] = plan.whole_n(mde, wanted) if mde and wanted else None
    except StatsError as error:
        note = str(error)
    columns = {"figure": "Figure", "stated": "Stated", "computed": "Computed"}
    figures = zip(("power", "mde", "n"), stated, computed, strict=True)
    rows: list[dict[str, Cell]] = [dict(zip(columns, figure, strict=True)) for figure in figures]
    return Table("power", _title("Power", block), columns, rows, (note,))


def _component_row(term: Term, composed: Composition) -> dict[str, Cell]:
    node = term.component.node
    value = node["value"].number
    return {
        "name": node["name"].text,
        "value": value,
        "unit": plain(node["unit"].value) if node["unit"].is_given else None,
        "reading": reading_of(term),
        "standard_uncertainty": _finite(value / term.divisor) if value is not None and term.divisor else None,
        "contribution": None if composed.is_faulty else _finite(term.contribution),
        "share": term.share,
    }


def _total_rows(budget: Budget, composed: Composition) -> list[dict[str, Cell]]:
    """Their `value` is the figure that the config states, and their `contribution` the recomputed one."""
    u_c, k = composed.u_c, budget.k
    totals = [
        ("u_c", f"combined, {budget.method}" if budget.method else "combined", u_c),
        ("U", f"expanded by k = {k:g}" if k else "expanded", k * u_c if k and u_c is not None else None),
    ]
    return [
        {
            "name": name,
            "value": budget.block["result"][name].number,
            "unit": composed.unit or None,
            "reading": reading,
            "contribution": _finite(figure),
        }
        for name, reading, figure in totals
    ]


def _notes(budget: Budget, composed: Composition) -> tuple[str, ...]:
    notes = []
    if composed.u_c is None:
        notes.append(f"u_c is not computed: {composed.obstacle}")
    if composed.least:
        notes.append(f"the other components alone give {composed.show(f'{composed.least:.4g}')}")
    if composed.simulated:
        low, high = composed.simulated.interval
        notes.append(
            f"Monte Carlo puts the coverage interval at {composed.show(f'[{low:+.4g}, {high:+.4g}]')}"
        )
    if composed.u_c and budget.correlated_pair:
        notes.append("each share includes half of the component's covariances, and may be negative")
    return tuple(notes)


def _title(subject: str, block: Node) -> str:
    owner = block.parent
    return f"{subject} of {format_path(owner.path)[2:]}" if owner and owner.parent else subject


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None
