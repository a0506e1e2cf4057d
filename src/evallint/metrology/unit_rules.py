"""Rule functions about the units that a config names, and their dimensions."""

from collections.abc import Iterator
from typing import NamedTuple

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.values import show
from evallint.metrology.blocks import blocks, metric_name, symbol_units
from evallint.metrology.budget import Scale, budget_of, mismatch
from evallint.metrology.thresholds import bounds_of
from evallint.metrology.units import Amount, BadUnit, Unit, Units, read_amount, units_of


class Doubtful(NamedTuple):
    """A use of a unit that is unknown or not SI."""

    node: Node
    amount: Amount
    unit: Unit | BadUnit
    is_difference: bool


@check(piecewise=True)
def units_parse(context: Context, root: Node) -> Iterator[Failure]:
    for node, _, unit, _ in _doubtful_units(context, root):
        if isinstance(unit, BadUnit):
            yield Failure(node, unit.reason, "unknown unit", unit.help)


@check(piecewise=True)
def units_are_si(context: Context, root: Node) -> Iterator[Failure]:
    if root["metrology"]["units"].value == "SI":
        for node, (number, name), unit, is_difference in _doubtful_units(context, root):
            if isinstance(unit, Unit):
                converted = unit.show_in_si(number, is_difference=is_difference)
                written = f"{'a difference of ' * (is_difference and bool(unit.offset))}{number:.12g} {name}"
                yield Failure(node, f"{show(name)} is not an SI unit: {written} is {converted}", "not SI")


@check(piecewise=True)
def dimensions_agree(context: Context, block: Node) -> list[Failure]:
    """Of an uncertainty block, or of a list of metrics."""
    if block.key == "uncertainty":
        faults = budget_of(context, block).mismatches()
        if faults and context.is_silenced(block["measurand"].path):
            return []
        return [f for f in faults if not context.is_silenced((*f.node.path[:-1], "sensitivity"))]
    units = units_of(context)
    bounded = [metric for metric in block.children() if "thresholds" in metric.mapping]
    return [failure for metric in bounded for failure in threshold_faults(metric, units)]


def threshold_faults(metric: Node, units: Units) -> Iterator[Failure]:
    own = units.find(metric["unit"].value)
    title = f"the metric {show(name)}" if (name := metric_name(metric)) else "the metric"
    anchor = Scale(metric["unit"], own, title) if own else None
    for node, amount, is_absolute in bounds_of(metric):
        unit = units.find(amount.unit)
        if unit is None or (unit.is_relative and not is_absolute):
            continue
        subject = f"the threshold {amount.number:.12g} {amount.unit}"
        anchor = anchor or Scale(node, unit, subject)
        if unit.dimension != anchor.unit.dimension:
            yield mismatch(node, subject, unit.dimension, anchor)


def _doubtful_units(context: Context, root: Node) -> list[Doubtful]:
    return context.once((Doubtful, root), lambda: list(_find_doubtful(root, units_of(context))))


def _find_doubtful(root: Node, units: Units) -> Iterator[Doubtful]:
    def judge(node: Node, number: float, name: object, *, is_difference: bool = False) -> Iterator[Doubtful]:
        if (unit := units.read(name)) and not units.is_si(name):
            yield Doubtful(node, Amount(number, str(name)), unit, is_difference)

    for metrics in blocks(root, "metrics"):
        for metric in metrics.children():
            fields = metric.mapping
            if not units.is_si(fields.get("unit")):
                yield from judge(metric["unit"], 1, fields.get("unit"))
            for bound in bounds_of(metric) if "thresholds" in fields else ():
                yield from judge(bound.node, *bound.amount)
    for block in blocks(root, "uncertainty"):
        for part in block["components"].items():
            fields = part.mapping
            if not units.is_si(fields.get("unit")):
                yield from judge(
                    part["unit"], part["value"].number or 1, fields.get("unit"), is_difference=True
                )
            if "sensitivity" in fields and (amount := read_amount(part["sensitivity"].text or "")):
                yield from judge(part["sensitivity"], *amount, is_difference=True)
        if "result" in block.mapping:
            result = block["result"]
            yield from judge(result["unit"], result["value"].number or 1, result["unit"].value)
    for symbol in symbol_units(root):
        yield from judge(symbol, 1, symbol.value)
