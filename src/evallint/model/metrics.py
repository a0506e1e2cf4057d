"""A benchmark's metrics: their directions, their thresholds, and the results held against those."""

import re
from collections.abc import Iterator
from functools import cached_property

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.model.benchmark import STATISTIC, blocks, metric_name
from evallint.model.budget import budgets
from evallint.model.field import Record, derived, flag, stated
from evallint.units.units import Unit, read_amount, units_of

_SIGN = "[<>≤≥]"
# A number that is no part of a name such as p99, or a comparison such as `>= baseline`.
_SAYS_SOMETHING = rf"(?<![\w.])\.?\d|{_SIGN}|="


class Threshold(Record):
    """`warn` or `block`."""

    FIELDS = ("name", "is_readable", "statistic", "limit", "is_on_result")

    def __init__(self, node: Node, metric: Metric) -> None:
        super().__init__(node, metric.context)
        self.name, self._metric = node.key, metric
        *subject, self._amount = re.split(f"{_SIGN}=?", node.text or "", maxsplit=1)
        self.statistic = "".join(subject).strip()
        """What it bounds, as in `p99 <= 200`. Empty where that is the metric itself."""
        if self.statistic in (metric.name, "value"):
            self.statistic = ""

    @property
    def is_readable(self) -> bool:
        return self.node.text is None or re.search(_SAYS_SOMETHING, self.node.text) is not None

    @property
    def is_on_result(self) -> bool:
        """Whether it bounds the statistic that the metric reports, as `p99` does for `latency_p99`."""
        words = re.split(r"[\s_-]", f"{self._metric.name} {self._metric.node['agg'].text}")
        return not self.statistic or self.statistic in words

    @derived
    def limit(self) -> float | None:
        """In the metric's unit. Absent unless it is one plain bound on the metric's own value."""
        if self.node.text is None:
            return self.node.number
        amount = read_amount(self._amount)
        if amount is None or (self.statistic and not re.fullmatch(STATISTIC, self.statistic)):
            return None
        return self._metric.in_own_unit(*amount) if " " not in amount.unit else None


class Metric(Record):
    FIELDS = ("name", "higher_is_better", "warn", "block", "bounds", "results", "namesake", "is_listed_twice")

    higher_is_better = stated(flag, "higher_is_better")

    def __init__(self, node: Node, context: Context, namesake: Node | None = None) -> None:
        super().__init__(node, context)
        self.name = _name_of(node)
        self.namesake = Metric(namesake, context) if namesake else None
        """An earlier metric of the same name, in `repeated_metrics`."""

    @property
    def is_listed_twice(self) -> bool:
        return self.namesake is not None and self.namesake.node.path[:-1] == self.node.path[:-1]

    @cached_property
    def bounds(self) -> list[Threshold]:
        nodes = (self.node["thresholds"][key] for key in ("warn", "block"))
        return [Threshold(node, self) for node in nodes if node.is_given and not self.is_invalid(node)]

    @property
    def warn(self) -> Threshold | None:
        return next((bound for bound in self.bounds if bound.name == "warn"), None)

    @property
    def block(self) -> Threshold | None:
        return next((bound for bound in self.bounds if bound.name == "block"), None)

    @cached_property
    def results(self) -> list[Node]:
        """The `result.value` of each budget whose measurand it is, in the metric's unit."""
        found = []
        by_metric = self.context.once(("results", self.node.document), self._results_by_metric)
        for result in by_metric.get(self.node.path, ()):
            unit = result["unit"].value if result["unit"].is_given else ""
            if (value := self.in_own_unit(result["value"].value, unit)) is not None:
                found.append(result["value"].holding(value))
        return found

    def _results_by_metric(self) -> dict[object, list[Node]]:
        found: dict[object, list[Node]] = {}
        for budget in budgets(self.context, self.node.document.root):
            if budget.measurand and budget.node["result"]["value"].number is not None:
                found.setdefault(budget.measurand.path, []).append(budget.node["result"])
        return found

    def in_own_unit(self, number: float, written: object) -> float | None:
        """A number with no unit is in the metric's already. None where the two do not convert."""
        if written == "":
            return number
        units = units_of(self.context)
        unit, own = units.find(written), self._unit
        if unit is None or own is None or unit.dimension != own.dimension:
            return None
        # Twelve digits, so that 0.45 s is exactly 450 ms.
        return float(f"{(number * unit.factor + unit.offset - own.offset) / own.factor:.12g}")

    @property
    def _unit(self) -> Unit | None:
        written = self.node["unit"]
        return units_of(self.context).find(written.value) if written.is_given else None


def _name_of(metric: Node) -> str | None:
    return metric_name(metric) or metric.text


def _each_metric(root: Node) -> Iterator[Node]:
    return (metric for block in blocks(root, "metrics") for metric in block.children())


def metrics(context: Context, root: Node) -> list[Metric]:
    return [Metric(node, context) for node in _each_metric(root) if node.mapping]


def _has_distinct_names(listed: object) -> bool:
    """The usual case, told without a node for each metric. False leaves it open."""
    if type(listed) is not list:
        return False
    names = {name for item in listed if type(item) is dict and type(name := item.get("name")) is str}
    return len(names) == len(listed)


def repeated_metrics(context: Context, root: Node) -> list[Metric]:
    """Each with its namesake in the same list, or else the first in the document that has a direction."""
    lists = blocks(root, "metrics")
    if len(lists) == 1 and _has_distinct_names(lists[0].value):
        return []
    found, directed = [], dict[str, Node]()
    for block in lists:
        listed: dict[str, Node] = {}
        for node in block.children():
            if name := _name_of(node):
                if namesake := listed.get(name) or directed.get(name):
                    found.append(Metric(node, context, namesake))
                listed.setdefault(name, node)
        directed = {
            name: node for name, node in listed.items() if "higher_is_better" in node.mapping
        } | directed
    return found
