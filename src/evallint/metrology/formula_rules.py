"""Rule functions about formulas, their notation, and the arrival time T_arr."""

from __future__ import annotations

import re
from collections.abc import Iterator

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.syntax import Tree, subtrees
from evallint.language.values import show
from evallint.metrology.blocks import has_flagged_name, is_blank, symbol_units
from evallint.metrology.budget import metrics_by_name
from evallint.metrology.dimensions import show_dimension
from evallint.metrology.formula_syntax import BadFormula, read_formula
from evallint.metrology.formulas import Symbols, formula_fault
from evallint.metrology.units import units_of
from evallint.spelling import listing

ARRIVAL_KEYS = ("delta_form", "path", "measure")
_TIME = (("time", 1),)
_ARRIVAL_TIME = r"(?<![A-Za-z0-9])T_arr(?![A-Za-z0-9])"
# Ideographs, and the full-width punctuation that comes with typing them.
_CHINESE = "[\u2e80-\u2fdf\u3000-\u303f\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U000323af]+"


@check(piecewise=True)
def formulas_sound(context: Context, formulas: Node) -> Iterator[Failure]:
    root = formulas.document.root
    declared = root["metrology"]["symbols"]
    if (not declared.mapping and context.is_silenced(declared.path)) or has_flagged_name(
        context, root["metrics"]
    ):
        return
    symbols = declared_symbols(context, root)
    faults = [
        Failure(formula, fault.reason, help=fault.help)
        for formula in formulas.children()
        if (text := formula.text) is not None
        and not _chinese_in(text)
        and (fault := formula_fault(text, symbols))
    ]
    yield from faults
    if not faults and (found := symbols.get("T_arr")) not in (None, _TIME) and declared["T_arr"].exists:
        reason = f"T_arr is {show_dimension(found or ())}, but an arrival time is [time]"
        yield Failure(declared["T_arr"], reason, "expected [time]")


@check(piecewise=True)
def notation_plain(context: Context, block: Node) -> Iterator[Failure]:
    for node in block.children():
        for text, on_key in ((node.key if block.key == "symbols" else None, True), (node.text, False)):
            if isinstance(text, str) and (found := _chinese_in(text)):
                reason = f"{show(found)} is Chinese, which formulas and symbols may not hold"
                yield Failure(node, reason, help="use Latin or Greek letters, and ASCII signs", on_key=on_key)
        if block.key == "formulas" and (tree := _tree_of(node)) and (bare := _unbracketed(tree)):
            kind = "integral" if bare[0] == "integral" else "division"
            text = node.value[bare[1] : bare[2]]
            reason = f"the {kind} {show(text)} has no parentheses"
            yield Failure(node, reason, help=f"write ( {text} )", level="warning")


@check(piecewise=True)
def arrival_registered(context: Context, root: Node) -> Iterator[Failure]:
    use = arrival_use(root)
    if use is None:
        return
    metrology = root["metrology"]
    arrival = metrology["arrival"]
    if arrival.is_given and type(arrival.value) is not dict:
        return
    if absent := [
        k for k in ARRIVAL_KEYS if is_blank(arrival[k]) and not context.is_silenced(arrival[k].path)
    ]:
        reason = f"T_arr appears, but `metrology.arrival` does not give {listing(map(show, absent), 'or')}"
        if metrology.exists:
            yield Failure(arrival[absent[0]], reason, related=(("T_arr appears here", use),))
        else:
            yield Failure(use, reason)
    elif measure := re.fullmatch(r"d ?(\w+)", (arrival["measure"].text or "").strip()):
        yield from _other_measures(metrology, measure[1])


def arrival_use(root: Node) -> Node | None:
    """The first key or text that has T_arr in it."""
    return _first_use(root) if "T_arr" in root.document.source.text else None


def declared_symbols(context: Context, root: Node) -> Symbols:
    """A metric's name is a symbol too."""
    units = units_of(context)
    written = {
        name: m["unit"] for name, m in metrics_by_name(context, root["metrics"]).items() if m["unit"].exists
    }
    written |= {str(symbol.key): symbol for symbol in symbol_units(root)}
    return {
        name: unit.dimension if (unit := units.find(node.value)) else None for name, node in written.items()
    }


def _first_use(node: Node) -> Node | None:
    if any(isinstance(text, str) and re.search(_ARRIVAL_TIME, text) for text in (node.key, node.value)):
        return node
    return next(filter(None, map(_first_use, node.children())), None)


def _other_measures(metrology: Node, variable: str) -> Iterator[Failure]:
    for formula in metrology["formulas"].children():
        if (tree := _tree_of(formula)) and re.search(_ARRIVAL_TIME, formula.value):
            used = [part[5][3] for part in subtrees(tree) if part[0] == "integral"]
            if used and variable not in used:
                reason = f"the measure is d {variable}, but T_arr is integrated over d {used[0]}"
                related = (("integrated here", formula),)
                yield Failure(
                    metrology["arrival"]["measure"], reason, help="name one variable in both", related=related
                )
                return


def _tree_of(formula: Node) -> Tree | None:
    if formula.text is None or _chinese_in(formula.text):
        return None
    tree = read_formula(formula.text)
    return None if isinstance(tree, BadFormula) else tree


def _unbracketed(tree: Tree) -> Tree | None:
    """The first division or integral that no parentheses enclose."""
    kind, _, _, _, *parts = tree
    if kind == "integral" or any(part[0] == "divisor" for part in parts):
        return tree
    return None if kind in ("group", "call") else next(filter(None, map(_unbracketed, parts)), None)


def _chinese_in(text: str) -> str:
    found = None if text.isascii() else re.search(_CHINESE, text)
    return found[0] if found else ""
