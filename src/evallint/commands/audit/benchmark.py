"""A benchmark config's part of an audit: its checklist, budgets and power plans."""

import math

from evallint.analysis.budget import Composition, Contribution, compose
from evallint.checks.metrology import ARRIVAL_KEYS, arrival_use, checklist_gaps, describe_gap
from evallint.checks.uncertainty import unchecked_power, unchecked_result
from evallint.core.spelling import counted, listing
from evallint.documents.nodes import Node, format_path
from evallint.language.context import Context
from evallint.language.values import plain
from evallint.model.audit import Cell, Chart, Checklist, Requirement, Table, percentage, rounded
from evallint.model.benchmark import GATE_KEYS, blocks, each_gate, owners, promotions
from evallint.model.budget import Budget
from evallint.model.test_plan import NO_SCALE, TestPlan
from evallint.stats import StatsError

_SOURCE = "benchmark specification, §X"
_STRUCTURE = ("SCHEMA.", "KEY.")
# Where one of these fires, a promotion may not have been tested at all.
_BLOCK_A_VERDICT = ("CLAIM.UNCHECKED", "CARD.", "PANEL.", "PLAN.")
_EVIDENCE = ("$.panel", "$.metric_card", "$.metric_cards", "$.significance", "$.plan", "$.deviations")


def benchmark_checklist(root: Node, context: Context) -> Checklist | None:
    tests, budgets = blocks(root, "significance"), blocks(root, "uncertainty")
    if not (tests or budgets or root["metrology"].exists):
        return None
    requirements = [
        _significance(root, context),
        _uncertainty(root, context),
        _gates(root),
        _arrival(root),
        _clean(root),
    ]
    tables = [
        *(budget_table(context, block) for block in budgets),
        *(power_table(context, block) for block in tests),
    ]
    return Checklist(requirements, [table for table in tables if table])


def _significance(root: Node, context: Context) -> Requirement:
    found = blocks(root, "significance")
    unchecked = [f"{each.reason}; {each.help}" for block in found for each in unchecked_power(context, block)]
    return Requirement(
        "significance",
        "Significance states method, B, alpha, correction and effect size, and power where needed",
        _SOURCE,
        ("SIG.", *_STRUCTURE),
        _first(found, root).locate(),
        met=_summary(found, ("method", "B", "alpha", "correction", "effect_size", "power", "mde", "n")),
        lacks=_lacking(root, "significance"),
        unchecked="; ".join(dict.fromkeys(unchecked)),
        warnings=("SIG.POWER",),
        paths=_paths(root, "significance"),
    )


def _uncertainty(root: Node, context: Context) -> Requirement:
    found = blocks(root, "uncertainty")
    unchecked = [failure.reason for block in found for failure in unchecked_result(context, block)]
    components = counted(sum(len(block["components"].items()) for block in found), "component")
    return Requirement(
        "uncertainty",
        "The uncertainty budget is complete, in SI units, and passes check_dim",
        _SOURCE,
        ("UNC.", "METROLOGY.", "MATH.NOTATION", *_STRUCTURE),
        _first(found, root).locate(),
        met=f"{_summary(found, ('model',))} with {components}; the units are SI and the dimensions agree",
        lacks=_lacking(root, "uncertainty", "metrology"),
        unchecked="; ".join(unchecked),
        paths=_paths(root, "uncertainty", "metrology", "metrics"),
    )


def _gates(root: Node) -> Requirement:
    gates = [gate for block in blocks(root, "gates") for gate in each_gate(block)]
    claims, promoted = root["claims"].items(), promotions(root)
    agreement = f"the alpha, B and correction of {counted(len(gates), 'gate')} are those of `significance`"
    outcome = f"{counted(len(promoted), 'promotion')} passed the test" if promoted else "nothing is promoted"
    if promoted and not root["panel"].is_given:
        outcome += ", on stated figures alone"
    tests = blocks(root, "significance")
    settings = [format_path(test[key].path) for test in tests for key in GATE_KEYS]
    return Requirement(
        "gates",
        "Gates and ranks follow significance, and nothing is promoted without it",
        _SOURCE,
        ("GATE.", "SIG.", *_STRUCTURE, *(_BLOCK_A_VERDICT if promoted else ())),
        _first([*blocks(root, "gates"), *blocks(root, "claims")], root).locate(),
        met=f"{agreement}; {outcome}" if gates else outcome,
        lacks="there is no `significance` for them to follow" if (gates or promoted) and not tests else "",
        unchecked="" if gates or claims else "the document has no `gates` and no `claims` to check",
        paths=(*_paths(root, "gates", "claims"), *settings, *(_EVIDENCE if promoted else ())),
        applies=bool(gates or promoted) or any(claim["rank"].is_given for claim in claims),
    )


def _arrival(root: Node) -> Requirement:
    use, arrival = arrival_use(root), root["metrology"]["arrival"]
    absent = [key for key in ARRIVAL_KEYS if arrival[key].text is None]
    return Requirement(
        "arrival",
        "T_arr has delta_form, path and measure",
        _SOURCE,
        ("MATH.ARRIVAL", *(("METROLOGY.FORMULA", "MATH.NOTATION") if use else ())),
        (arrival if arrival.exists else use or root).locate(),
        met=_summary([arrival], ARRIVAL_KEYS) if use else "T_arr does not appear",
        lacks=f"`metrology.arrival` gives no {listing(absent, 'or')}" if use and absent else "",
        applies=bool(use),
    )


def _clean(root: Node) -> Requirement:
    references = root["export_manifest"]["references"]
    count = len(references.items())
    return Requirement(
        "lint",
        "No rule reports an error" + (", and references read Volume vX.Y:Anchor" if count else ""),
        _SOURCE,
        ("*",),
        (references if count else root).locate(),
        met=f"no error, and {counted(count, 'well-formed reference')}" if count else "no error",
        warnings=("REF.FORMAT",),
    )


def _first(found: list[Node], root: Node) -> Node:
    return found[0] if found else root


def _summary(found: list[Node], keys: tuple[str, ...]) -> str:
    if len(found) != 1:
        return counted(len(found), "complete block")
    return ", ".join(f"{key} {plain(found[0][key].value)}" for key in keys if found[0][key].is_given)


def _lacking(root: Node, *names: str) -> str:
    reasons = (describe_gap(owner, keys) for owner, keys in checklist_gaps(root, *names))
    return "; ".join(dict.fromkeys(reasons))


def _paths(root: Node, *names: str) -> tuple[str, ...]:
    return tuple(format_path(owner[name].path) for owner in owners(root) for name in names)


def budget_table(context: Context, block: Node) -> Table | None:
    budget = Budget.at(block, context)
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


def power_table(context: Context, block: Node) -> Table | None:
    test = TestPlan(block, context)
    wanted, mde, n = stated = test.power.value, test.mde.value, test.n.value
    if not any(stated):
        return None
    plan = test.power_plan.value
    computed: list[float | None] = [None, None, None]
    note = f"each figure is computed from the other two, for {plan.test}" if plan else NO_SCALE
    try:
        if plan:
            computed[0] = rounded(plan.power(mde, n)) if mde and n else None
            computed[1] = rounded(plan.mde(n, wanted)) if n and wanted else None
            computed[2] = plan.whole_n(mde, wanted) if mde and wanted else None
    except StatsError as error:
        note = str(error)
    columns = {"figure": "Figure", "stated": "Stated", "computed": "Computed"}
    figures = zip(("power", "mde", "n"), stated, computed, strict=True)
    rows: list[dict[str, Cell]] = [
        dict(zip(columns, figure, strict=True)) | _unless_blank(*figure[1:]) for figure in figures
    ]
    return Table("power", _title("Power", block), columns, rows, (note,))


def _component_row(term: Contribution, composed: Composition) -> dict[str, Cell]:
    node = term.component.node
    value = node["value"].number
    return {
        "name": node["name"].text,
        "value": value,
        "unit": plain(node["unit"].value) if node["unit"].is_given else None,
        "reading": term.reading,
        "standard_uncertainty": _finite(value / term.divisor) if value is not None and term.divisor else None,
        "contribution": None if composed.is_faulty else _finite(term.contribution),
        "share": None if term.share is None else percentage(term.share),
    }


def _total_rows(budget: Budget, composed: Composition) -> list[dict[str, Cell]]:
    u_c, k = composed.u_c, budget.k.value
    totals = [
        ("u_c", f"combined, {budget.method}" if budget.method else "combined", u_c),
        ("U", f"expanded by k = {k:g}" if k else "expanded", k * u_c if k and u_c is not None else None),
    ]
    return [
        {
            "name": name,
            "value": budget.node["result"][name].number,
            "unit": composed.unit or None,
            "reading": reading,
            "contribution": _finite(figure),
        }
        | _unless_blank(budget.node["result"][name].number, figure)
        for name, reading, figure in totals
    ]


def _unless_blank(stated: float | None, computed: float | None) -> dict[str, Cell]:
    return {"applies": False} if stated is None and computed is None else {}


def _notes(budget: Budget, composed: Composition) -> tuple[str, ...]:
    notes = []
    if composed.u_c:
        notes.append("For u_c and U, the value is the stated one and the contribution is recomputed.")
    if composed.u_c is None:
        notes.append(f"u_c is not computed: {composed.obstacle}")
    if composed.least:
        notes.append(f"the other components alone give {composed.show(f'{composed.least:.3g}')}")
    if composed.simulated:
        low, high = composed.simulated.interval
        notes.append(
            f"Monte Carlo puts the coverage interval at {composed.show(f'[{low:+.3g}, {high:+.3g}]')}"
        )
    if composed.u_c and budget.correlated_pair:
        notes.append("each share includes half of the component's covariances, and may be negative")
    return tuple(notes)


def _title(subject: str, block: Node) -> str:
    owner = block.parent
    return f"{subject} of {format_path(owner.path)[2:]}" if owner and owner.parent else subject


def _finite(number: float | None) -> float | None:
    return rounded(number) if number is not None and math.isfinite(number) else None
