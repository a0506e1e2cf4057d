"""`quantity()` and `check_dim()`, for users' rules."""

import re
from collections.abc import Iterator

from evallint.checks.metrology import declared_symbols, threshold_faults
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure, check, function
from evallint.language.values import EvaluationError, describe, name_of, plain, show
from evallint.model.budget import Budget
from evallint.units.dimensions import BASE_UNITS, DIMENSIONLESS, Dimension, Quantity, show_dimension
from evallint.units.formulas import formula_fault
from evallint.units.units import BadUnit, Unit, read_amount, units_of


@function(nodes=True)
def quantity(context: Context, amount: Node, unit: Node | None = None) -> Quantity:
    """From `'200 ms'`, from a mapping with `value` and `unit`, or from a number and its unit."""
    if isinstance(amount.value, Quantity):
        return amount.value
    if "unit" in amount.mapping:
        amount, unit = amount["value"], amount["unit"]
    written = read_amount(amount.text or "")
    number = written.number if written else amount.number
    if number is None:
        reason = (
            f"quantity() needs a number with a unit, such as '200 ms', but found {describe(amount.value)}"
        )
        raise EvaluationError(reason, amount)
    if unit is None or (written and written.unit):
        unit = amount.holding(written.unit if written else "")
    found = _unit_at(context, unit)
    text = f"{number:.12g} {plain(unit.value)}".strip()
    return Quantity(number * found.factor + found.offset, found.dimension, text)


@check(implicit_value=True)
def check_dim(context: Context, first: Node, *others: Node) -> Iterator[Failure]:
    """That all arguments have one dimension; or that a budget, a metric or a formula is sound in itself."""
    if not others and "components" in first.mapping:
        for component in first["components"].items():
            _unit_at(context, component["unit"])
        yield from Budget.at(first, context).mismatches()
    elif not others and "thresholds" in first.mapping:
        _unit_at(context, first["unit"])
        yield from threshold_faults(first, units_of(context))
    elif not others and "=" in (first.text or ""):
        if fault := formula_fault(first.value, declared_symbols(context, first.document.root)):
            yield Failure(first, fault.reason, help=fault.help)
    else:
        yield from _unlike(context, [item for node in (first, *others) for item in node.items() or [node]])


def _unlike(context: Context, nodes: list[Node]) -> Iterator[Failure]:
    first, *others = (node["unit"] if type(node.value) is dict else node for node in nodes)
    wanted = _dimension_at(context, first)
    for node in others:
        if (found := _dimension_at(context, node)) != wanted:
            reason = f"{show(first.value)} is {show_dimension(wanted)}, but {show(node.value)} is "
            # A literal of the rule stands nowhere in the file.
            is_written = node.document.at(node.path).value is node.value
            yield Failure(node if is_written else first, reason + show_dimension(found))


def _dimension_at(context: Context, node: Node) -> Dimension:
    if isinstance(node.value, Quantity):
        return node.value.dimension
    if node.number is not None:
        return DIMENSIONLESS
    if node.text is not None:
        amount = read_amount(node.text)
        text = re.sub(r"\[(\w+)\]", lambda base: BASE_UNITS.get(base[1], base[1]), node.text)
        node = node.holding(amount.unit if amount else text)
    return _unit_at(context, node).dimension


def _unit_at(context: Context, node: Node) -> Unit:
    unit = units_of(context).read(node.value)
    if unit is None:
        found = describe(node.value) if node.exists else "absent"
        raise EvaluationError(f"a unit is needed, but {name_of(node)} is {found}", node)
    if isinstance(unit, BadUnit):
        raise EvaluationError(unit.reason, node, unit.help)
    return unit
