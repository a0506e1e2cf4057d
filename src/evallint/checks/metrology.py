"""Dimensions, formulas and their notation, and the gaps in the compliance checklist."""

import re
from collections.abc import Iterator

from evallint.core.spelling import Suggester, fold, listing
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.language.syntax import Tree, subtrees
from evallint.language.values import name_of, show
from evallint.model.benchmark import (
    blocks,
    bounds_of,
    has_flagged_name,
    is_blank,
    metric_name,
    owners,
    symbol_units,
)
from evallint.model.budget import Budget, Yardstick, metrics_by_name, mismatch
from evallint.units.dimensions import show_dimension
from evallint.units.units import Units, units_of
lazy from evallint.units.formulas import BadFormula, Symbols, formula_fault, read_formula


def dimensions_agree(context: Context, block: Node) -> list[Failure]:
    """Of an uncertainty block, or of a list of metrics."""
    if block.key == "uncertainty":
        faults = Budget.at(block, context).mismatches()
        if faults and context.is_invalid(block["measurand"]):
            return []
        return [f for f in faults if not context.is_invalid((f.node.parent or f.node)["sensitivity"])]
    units = units_of(context)
    bounded = [metric for metric in block.children() if "thresholds" in metric.mapping]
    return [failure for metric in bounded for failure in threshold_faults(metric, units)]


def threshold_faults(metric: Node, units: Units) -> Iterator[Failure]:
    own = units.find(metric["unit"].value)
    title = f"the metric {show(name)}" if (name := metric_name(metric)) else "the metric"
    anchor = Yardstick(metric["unit"], own, title) if own else None
    for node, amount, is_absolute in bounds_of(metric):
        unit = units.find(amount.unit)
        if unit is None or (unit.is_relative and not is_absolute):
            continue
        subject = f"the threshold {amount.number:.12g} {amount.unit}"
        anchor = anchor or Yardstick(node, unit, subject)
        if unit.dimension != anchor.unit.dimension:
            yield mismatch(node, subject, unit.dimension, anchor)


ARRIVAL_KEYS = ("delta_form", "path", "measure")
_FORMS = {"general": "( ∫ ( n_eff / c_ref ) d ell )", "const-factor": "( 1 / c_ref ) * ( ∫ n_eff d ell )"}
_FORM_NAMED = {fold(name): name for name in _FORMS}
_FORM_NAMED |= dict.fromkeys(("const", "constant", "constantfactor", "factored"), "const-factor")
_TIME = (("time", 1),)
_ARRIVAL_TIME = r"(?<![A-Za-z0-9])T_arr(?![A-Za-z0-9])"
# Ideographs, and the full-width punctuation that comes with typing them.
_CHINESE = "[\u2e80-\u2fdf\u3000-\u303f\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U000323af]+"


def formulas_sound(context: Context, formulas: Node) -> Iterator[Failure]:
    root = formulas.document.root
    declared = root["metrology"]["symbols"]
    if (not declared.mapping and context.is_invalid(declared)) or has_flagged_name(context, root["metrics"]):
        return
    symbols = declared_symbols(context, root)
    suggest = Suggester(symbols) if len(formulas.children()) > 1 else None
    faults = [
        Failure(formula, fault.reason, help=fault.help)
        for formula in formulas.children()
        if (text := formula.text) is not None
        and not _chinese_in(text)
        and (fault := formula_fault(text, symbols, suggest))
    ]
    yield from faults
    if not faults and (found := symbols.get("T_arr")) not in (None, _TIME) and declared["T_arr"].exists:
        reason = f"T_arr is {show_dimension(found or ())}, but an arrival time is [time]"
        yield Failure(declared["T_arr"], reason, "expected [time]")


def notation_plain(context: Context, block: Node) -> Iterator[Failure]:
    for node in block.children():
        for text, on_key in ((node.key if block.key == "symbols" else None, True), (node.text, False)):
            if isinstance(text, str) and (found := _chinese_in(text)):
                reason = f"{show(found)} is Chinese, which formulas and symbols may not hold"
                yield Failure(node, reason, help="use Latin or Greek letters, and ASCII signs", on_key=on_key)
        if block.key == "formulas" and (tree := _tree_of(node)) and (bare := _unbracketed(tree)):
            kind = "integral" if bare.kind == "integral" else "division"
            text = bare.text
            reason = f"the {kind} {show(text)} has no parentheses"
            yield Failure(node, reason, help=f"write ( {text} )", level="warning")


def arrival_registered(context: Context, root: Node) -> Iterator[Failure]:
    use = arrival_use(root)
    if use is None:
        return
    metrology = root["metrology"]
    arrival = metrology["arrival"]
    if arrival.is_given and type(arrival.value) is not dict:
        return
    if absent := [k for k in ARRIVAL_KEYS if is_blank(arrival[k]) and not context.is_invalid(arrival[k])]:
        reason = f"T_arr appears, but `metrology.arrival` does not give {listing(map(show, absent), 'or')}"
        if metrology.exists:
            yield Failure(arrival[absent[0]], reason, related=(("T_arr appears here", use),))
        else:
            yield Failure(use, reason)
        return
    path, measure = ((arrival[key].text or "").strip() for key in ("path", "measure"))
    if path and not re.search(r"(?i)gamma|γ|\w\(\w+\)", path):
        yield Failure(
            arrival["path"], f"the path {show(path)} is not a curve", help="write it as `gamma(ell)`"
        )
    if variable := re.fullmatch(r"d[ _]?(\w+)", measure):
        yield from _other_measures(metrology, variable[1])
    elif measure:
        yield Failure(
            arrival["measure"],
            f"the measure {show(measure)} is not a differential",
            help="write it as `d ell`",
        )
    yield from _other_forms(context, metrology)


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
            used = [part.parts[1].detail for part in subtrees(tree) if part.kind == "integral"]
            if used and variable not in used:
                reason = f"the measure is d {variable}, but T_arr is integrated over d {used[0]}"
                related = (("integrated here", formula),)
                yield Failure(
                    metrology["arrival"]["measure"], reason, help="name one variable in both", related=related
                )
                return


def _other_forms(context: Context, metrology: Node) -> Iterator[Failure]:
    declared, forms = metrology["arrival"]["delta_form"], {}
    advice = f"the forms are {listing(f'{name}, `T_arr = {text}`' for name, text in _FORMS.items())}"
    for formula in metrology["formulas"].children():
        tree = _tree_of(formula)
        sides = [part.text for part in tree.parts] if tree and tree.detail in ("=", ":=", "≡") else []
        if (
            tree
            and "T_arr" in sides
            and not any(map(context.is_invalid, (formula, metrology["symbols"]["T_arr"])))
        ):
            if form := next(filter(None, map(_form_of, tree.parts)), None):
                forms[form] = formula
            else:
                yield Failure(formula, "T_arr has neither of its two forms here", help=advice)
    if declared.text is None:
        return
    named = _FORM_NAMED.get(fold(declared.text))
    if named is None:
        reason = f"the delta_form {show(declared.text)} is not a form of T_arr"
        yield Failure(declared, reason, f"expected {listing(_FORMS, 'or')}", advice)
    elif forms and named not in forms:
        form, formula = next(iter(forms.items()))
        reason = f"the delta_form is {show(declared.text)}, but the formula has the {form} form"
        yield Failure(declared, reason, f"expected {form}", advice, related=(("the formula", formula),))


def _form_of(tree: Tree) -> str | None:
    """Told by its shape, since the symbols may have other names."""
    above, below = _factors(tree)
    if [part.kind for part in above] != ["integral"]:
        return None
    inner_above, inner_below = _factors(above[0].parts[0])
    if len(inner_above) != 1 or any(
        part.kind not in ("symbol", "call") for part in (*below, *inner_above, *inner_below)
    ):
        return None
    return {(0, 1): "general", (1, 0): "const-factor"}.get((len(below), len(inner_below)))


def _factors(tree: Tree) -> tuple[list[Tree], list[Tree]]:
    """Those above the line and those below it, without any 1."""
    if tree.kind == "divisor":
        return _factors(tree.parts[0])[::-1]
    if tree.kind in ("product", "group"):
        parts = list(map(_factors, tree.parts))
        return [each for above, _ in parts for each in above], [each for _, below in parts for each in below]
    return [] if tree.text == "1" else [tree], []


def _tree_of(formula: Node) -> Tree | None:
    if formula.text is None or _chinese_in(formula.text):
        return None
    tree = read_formula(formula.text)
    return None if isinstance(tree, BadFormula) else tree


def _unbracketed(tree: Tree) -> Tree | None:
    """The first division or integral that no parentheses enclose."""
    kind, parts = tree.kind, tree.parts
    if kind == "integral" or any(part.kind == "divisor" for part in parts):
        return tree
    return None if kind in ("group", "call") else next(filter(None, map(_unbracketed, parts)), None)


def _chinese_in(text: str) -> str:
    found = None if text.isascii() else re.search(_CHINESE, text)
    return found[0] if found else ""


# B, alpha and the keys of `metrology` are for the normative rules to ask for.
_FIELDS = {
    "significance": ("method", "correction", "effect_size"),
    "uncertainty": ("model", "components", "correlation", "propagation", "coverage_policy"),
    "correlation": ("posture",),
    "propagation": ("rule",),
    "coverage_policy": ("target", "k"),
}
_SAMPLES = {
    "metrology": "{units: SI, check_dim: true}",
    "method": "bootstrap",
    "correction": "Holm-Bonferroni",
    "effect_size": "delta",
    "model": "linear",
    "correlation": "{posture: independent}",
    "propagation": "{rule: linear}",
    "coverage_policy": "{target: CI_95, k: 2.0}",
    "target": "CI_95",
    "k": "2.0",
}


def checklist_complete(context: Context, root: Node) -> Iterator[Failure]:
    for owner, keys in checklist_gaps(root, "significance", "uncertainty", "metrology"):
        # Only the audit needs a budget. One that is there needs its test and its units.
        if owner is root and "uncertainty" in keys:
            continue
        if keys := [key for key in keys if not context.is_invalid(owner[key])]:
            samples = [f"`{key}: {_SAMPLES[key]}`" for key in keys if key in _SAMPLES]
            advice = f"for example, add {listing(samples)}" if samples else ""
            yield Failure(owner[keys[0]], describe_gap(owner, keys), help=advice)


def checklist_gaps(root: Node, *names: str) -> Iterator[tuple[Node, list[str]]]:
    """Each mapping that lacks some of these blocks or of their fields, with the keys that it lacks."""
    found = {name: blocks(root, name) for name in names if name in _FIELDS}
    elsewhere = [name for name in names if name not in root.mapping]
    if nowhere := [name for name in elsewhere if not found.get(name)]:
        yield root, nowhere
    # A block that only tasks have is needed by each of them.
    for task in owners(root)[1:]:
        absent = [name for name in elsewhere if found.get(name) and name not in task.mapping]
        if absent and type(task.value) is dict:
            yield task, absent
    for each in found.values():
        for block in each:
            yield from _field_gaps(block)


def describe_gap(owner: Node, keys: list[str]) -> str:
    is_task = owner.parent is not None and owner.parent.key == "tasks"
    return f"{'this task' if is_task else name_of(owner)} lacks {listing(map(show, keys))}"


def _field_gaps(block: Node) -> Iterator[tuple[Node, list[str]]]:
    fields = block.value
    if type(fields) is not dict:
        return
    absent = [key for key in _FIELDS[str(block.key)] if key not in fields]
    # Samples give an interval with no coverage factor.
    if (
        "k" in absent
        and block.parent
        and block.parent["propagation"]["rule"].value in ("montecarlo", "bayes")
    ):
        absent.remove("k")
    if absent:
        yield block, absent
    for key in _FIELDS[str(block.key)]:
        if key in _FIELDS and key in fields:
            yield from _field_gaps(block[key])
