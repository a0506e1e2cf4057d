"""The blocks of a benchmark config, at its top and under each task: metrics, thresholds and gates."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.model.field import Record
from evallint.units.units import MULTIPLIER, NUMBER, Amount, BadUnit, Unit, Units, read_amount, units_of

GATE_KEYS = ("alpha", "B", "correction")


def owners(root: Node) -> list[Node]:
    """The mappings that may hold blocks."""
    return [root, *root["tasks"].children()] if "tasks" in root.mapping else [root]


def blocks(root: Node, name: str) -> list[Node]:
    if "tasks" not in (fields := root.mapping):
        return [root[name]] if name in fields else []
    return [owner[name] for owner in owners(root) if name in owner.mapping]


def beside(block: Node, name: str) -> Node:
    """The block of that name which goes with this one: its task's own, or else the document's."""
    own = (block.parent or block)[name]
    return own if own.exists else block.document.root[name]


def metric_name(metric: Node) -> str | None:
    return metric["name"].text or (metric.key if isinstance(metric.key, str) else None)


def metric_names(root: Node) -> dict[str, None]:
    """What a gate may name: a metric, also as `task/metric`, or a card. Nothing, where no metric is listed."""
    names = []
    for block in blocks(root, "metrics"):
        own = [metric_name(metric) or metric.text for metric in block.children()]
        task = block.parent and block.parent.parent and (metric_name(block.parent) or block.parent["id"].text)
        names += own + [f"{task}{mark}{name}" for name in own for mark in "/." if task]
    cards = (root["metric_card"], *root["metric_cards"].items()) if names else ()
    return dict.fromkeys(filter(None, (*names, *(card["id"].text for card in cards))))


def has_flagged_name(context: Context, metrics: Node) -> bool:
    """If so, a name that seems to be unknown may be meant for that very metric."""
    return any(context.is_invalid(metric["name"]) for metric in metrics.children())


def each_gate(gates: Node) -> list[Node]:
    """`gates` is a list, a mapping by name, or a single gate."""
    listed = [gate for gate in gates.children() if type(gate.value) is dict]
    is_single = any(key in gates.mapping for key in GATE_KEYS) or (gates.mapping and not listed)
    return [gates] if is_single else listed


def symbol_units(root: Node) -> list[Node]:
    symbols = root["metrology"]["symbols"]
    return symbols.children() if symbols.mapping else []


def promotions(root: Node) -> list[Node]:
    return [claim for claim in root["claims"].items() if claim["promote"].value is True]


def is_blank(node: Node) -> bool:
    """Absent, null or empty text."""
    return not node.is_given or (node.text is not None and not node.text.strip())


_CLAUSES = r"\b(?:and|or|AND|OR)\b|[&|;]|,(?!\d)"
_OPERANDS = r"[<>=≤≥±]+|!=|(?<=\s)[-+](?=\s)"
_NOT_UNITS = r"(?:for|on|at|over|of|vs|when|if|in \S+|baseline|th|st|nd|rd|xx)\b"
# The unit ends at the first space that no operator bridges. What follows is prose: `200 ms for 5 min`.
_UNIT = r"(?:/ ?)?(?:[^\W\d]|[%‰°$€])(?: ?(?:/|per ) ?(?:\d+[kKM]? )?|[^\s@().\[\]{}]|\.\d|\([^\s()]*\))*"
_RANGE_START = r"(?:[\d.]{1,30}[-–,])??"
_AMOUNT = rf"{_RANGE_START}((?>{NUMBER}(?:{MULTIPLIER})?) *(?!{_NOT_UNITS}){_UNIT})( ?(?:of|baseline)\b)?"
STATISTIC = r"[pPq][\d._]+|mean|avg|median|min|max|value"


class Bound(NamedTuple):
    node: Node
    amount: Amount
    is_absolute: bool
    """It bounds the metric's own value, as `p99 <= 5 %` does and `drop <= 5 %` or `5 % of x` does not."""


def bounds_of(metric: Node) -> Iterator[Bound]:
    """Only those that name a unit; a bare number is in the metric's."""
    for node in metric["thresholds"].children():
        for clause in re.split(_CLAUSES, node.text or ""):
            operands = [operand.strip().lstrip("(").strip() for operand in re.split(_OPERANDS, clause)]
            written = [re.match(_AMOUNT, operand) for operand in operands]
            subjects = [text for text, found in zip(operands, written, strict=True) if not found]
            is_absolute = len(subjects) == 1 and _is_own_value(subjects[0], metric)
            for found in filter(None, written):
                if amount := read_amount(found[1]):
                    yield Bound(node, amount, is_absolute and not found[2])


def _is_own_value(subject: str, metric: Node) -> bool:
    return subject == metric_name(metric) or re.fullmatch(STATISTIC, subject) is not None


class OddUnit(Record):
    """A use of a unit that is unknown or not SI."""

    FIELDS = ("unit", "amount", "in_si", "problem", "advice")

    def __init__(self, node: Node, amount: Amount, unit: Unit | BadUnit, is_difference: bool) -> None:
        super().__init__(node)
        self.unit = amount.unit
        self.amount = f"{amount.number:.12g} {amount.unit}"
        self.in_si: str | None = None
        self.problem: str | None = None
        self.advice: str | None = None
        if isinstance(unit, BadUnit):
            self.problem, self.advice = unit.reason, unit.help
            return
        self.in_si = unit.show_in_si(amount.number, is_difference=is_difference)
        if is_difference and unit.offset:
            self.amount = f"a difference of {self.amount}"


def odd_units(context: Context, root: Node) -> list[OddUnit]:
    return list(_odd_units(root, units_of(context)))


def _odd_units(root: Node, units: Units) -> Iterator[OddUnit]:
    def judge(node: Node, number: float, name: object, *, is_difference: bool = False) -> Iterator[OddUnit]:
        if (unit := units.read(name)) and not units.is_si(name):
            yield OddUnit(node, Amount(number, str(name)), unit, is_difference)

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
