"""The chapter's part of an audit: its compliance checklist, with the tables of its figures."""

from __future__ import annotations

from evallint.documents.nodes import Document, Node, format_path
from evallint.language.context import Context
from evallint.language.values import plain
from evallint.metrology.blocks import GATE_KEYS, blocks, each_gate, owners, promotions
from evallint.metrology.checklist_rules import describe_gap, gaps
from evallint.metrology.formula_rules import ARRIVAL_KEYS, arrival_use
from evallint.metrology.tables import budget_table, power_table
from evallint.metrology.unchecked_rules import unchecked_power, unchecked_result
from evallint.sheets import Requirement, Sheet
from evallint.spelling import counted, listing

_SOURCE = "the chapter, §X"
_STRUCTURE = ("SCHEMA.", "KEY.")
# Where one of these fires, a promotion may not have been tested at all.
_BLOCK_A_VERDICT = ("CLAIM.UNCHECKED", "CARD.REFERENCE", "PANEL.")
_EVIDENCE = ("$.panel", "$.metric_card", "$.metric_cards")


def sheet(document: Document, context: Context) -> Sheet | None:
    root = document.root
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
    tables = [*(budget_table(context, block) for block in budgets), *map(power_table, tests)]
    return Sheet(requirements, [table for table in tables if table])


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
    reasons = [f"the alpha, B and correction of {counted(len(gates), 'gate')} are those of `significance`"]
    outcome = f"{counted(len(promoted), 'promotion')} passed the test" if promoted else "nothing is promoted"
    tests = blocks(root, "significance")
    settings = [format_path(test[key].path) for test in tests for key in GATE_KEYS]
    return Requirement(
        "gates",
        "Gates and ranks follow significance, and nothing is promoted without it",
        _SOURCE,
        ("GATE.", "SIG.", *_STRUCTURE, *(_BLOCK_A_VERDICT if promoted else ())),
        _first([*blocks(root, "gates"), *blocks(root, "claims")], root).locate(),
        met="; ".join([*reasons[: len(gates)], outcome]),
        lacks="there is no `significance` for them to follow" if (gates or promoted) and not tests else "",
        unchecked="" if gates or claims else "the document has no `gates` and no `claims` to check",
        paths=(*_paths(root, "gates", "claims"), *settings, *(_EVIDENCE if promoted else ())),
    )


def _arrival(root: Node) -> Requirement:
    use, arrival = arrival_use(root), root["metrology"]["arrival"]
    absent = [key for key in ARRIVAL_KEYS if arrival[key].text is None]
    return Requirement(
        "arrival",
        "T_arr, if it appears, has delta_form, path and measure",
        _SOURCE,
        ("MATH.ARRIVAL", *(("METROLOGY.FORMULA", "MATH.NOTATION") if use else ())),
        (arrival if arrival.exists else use or root).locate(),
        met=_summary([arrival], ARRIVAL_KEYS) if use else "T_arr does not appear",
        lacks=f"`metrology.arrival` gives no {listing(absent, 'or')}" if use and absent else "",
    )


def _clean(root: Node) -> Requirement:
    references = root["export_manifest"]["references"]
    count = len(references.items())
    return Requirement(
        "lint",
        "The config is lint-clean, and its references read Volume vX.Y:Anchor",
        _SOURCE,
        ("*",),
        (references if count else root).locate(),
        met=f"no error, and {counted(count, 'well-formed reference') if count else 'no reference to check'}",
        warnings=("REF.FORMAT",),
    )


def _first(found: list[Node], root: Node) -> Node:
    return found[0] if found else root


def _summary(found: list[Node], keys: tuple[str, ...]) -> str:
    if len(found) != 1:
        return counted(len(found), "complete block")
    return ", ".join(f"{key} {plain(found[0][key].value)}" for key in keys if found[0][key].is_given)


def _lacking(root: Node, *names: str) -> str:
    reasons = (describe_gap(owner, keys) for owner, keys in gaps(root, *names))
    return "; ".join(dict.fromkeys(reasons))


def _paths(root: Node, *names: str) -> tuple[str, ...]:
    return tuple(format_path(owner[name].path) for owner in owners(root) for name in names)
