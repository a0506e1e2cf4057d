"""An uncertainty block as read: its components, and the dimension that they must share."""

import math
import re
from collections import ChainMap, Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

from evallint.core.spelling import nearest
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.language.values import plain, show
from evallint.model.benchmark import beside, blocks, has_flagged_name, metric_name
from evallint.model.correlations import Correlation, read_correlation
from evallint.model.field import NoValue, Record, derived, positive, stated, whole_count
from evallint.model.test_plan import TestPlan, plan_beside
from evallint.stats.distributions import coverage_of_k, k_for_level
from evallint.units.dimensions import Dimension, show_dimension, times
from evallint.units.units import PURE_NUMBER, Unit, Units, read_amount, units_of
lazy from evallint.model.figure import Typed, read_figure, read_typed

COVERAGE_SLACK = 0.01
_TARGET_LEVELS = {"CI_95": 0.95, "coverage_95": 0.95}
_NUMERIC_KEYS = ("value", "unit", "coverage", "sensitivity", "df")
_COMPONENT_KEYS = {"name", "type", "distribution", *_NUMERIC_KEYS}
_COVERAGE_KEYS = {"k", "level"}
_RESULT_KEYS = {"value", "u_c", "U", "interval", "unit"}
_RULE_OF_MODEL = {"GUM": "linear"}


class Component(Record):
    FIELDS = frozenset(
        ("title", "meant_distribution", "namesake", "k", "level", "df", "needed_k", "least_k", "divisor")
    )

    k = stated(positive, "coverage.k")
    level = stated(positive, "coverage.level")
    df = stated(positive, "df")

    def __init__(self, node: Node, context: Context, units: Units, namesakes: dict[str, Node]) -> None:
        super().__init__(node, context)
        fields = self.fields = node.mapping
        self.unit = units.find(fields.get("unit"))
        self.sensitivity = (
            _sensitivity(node["sensitivity"], units) if "sensitivity" in fields else PURE_NUMBER
        )
        """Its number is the factor. Either is None where it cannot be read."""
        name = fields.get("name")
        first = namesakes.setdefault(name, node) if name and isinstance(name, str) else node
        self.namesake = None if first is node else first
        """An earlier component of the same name."""

    @property
    def title(self) -> str:
        name = self.node["name"].text
        return show(name) if name else "a component"

    @cached_property
    def dimension(self) -> Dimension | None:
        """That of its contribution to the measurand, or None where that is open."""
        unit, sensitivity = self.unit, self.sensitivity
        if unit is None or sensitivity is None or not sensitivity.factor:
            return None
        # The template's `value: null, unit: "—"` takes its unit from the data, with its value.
        if unit == PURE_NUMBER and self.fields.get("value") is None:
            return None
        return times(unit.dimension, sensitivity.dimension) if sensitivity.dimension else unit.dimension

    @property
    def meant_distribution(self) -> str | None:
        """The known one that a typo stands for. A longer name, such as `lognormal`, is another distribution."""
        name = self.fields.get("distribution")
        if not isinstance(name, str) or name.lower() in _SHAPES:
            return None
        return nearest(name, [known for known in _SHAPES if abs(len(known) - len(name)) < 2], likeness=0.8)

    @property
    def shape(self) -> str:
        name = self.meant_distribution or (self.node["distribution"].text or "normal").lower()
        return _SHAPES.get(name, name)

    @property
    def needed_k(self) -> float | None:
        """The factor that gives its level."""
        return factor_for(self.level.value, self.shape, self.df.value) if self.level.value else None

    @property
    def least_k(self) -> float | None:
        level = (self.level.value or 0) - COVERAGE_SLACK
        return factor_for(level, self.shape, self.df.value) if 0 < level < 1 - COVERAGE_SLACK else None

    @property
    def divisor(self) -> float | None:
        """1 for a value with no `coverage`, which is standard already. None where it cannot be read."""
        coverage = self.node["coverage"]
        if "k" in coverage.mapping:
            return self.k.value
        if "level" in coverage.mapping:
            return self.needed_k
        return 1.0 if coverage.value == {} or not coverage.is_given else None


class CorrelationGroup(Record):
    FIELDS = ("size",)

    def __init__(self, node: Node, size: int) -> None:
        super().__init__(node)
        self.size = size


class ReportedFigure(Record):
    """One of the numbers under `result`."""

    FIELDS = ("digits", "step", "is_uncertainty")

    def __init__(self, node: Node, typed: Typed) -> None:
        super().__init__(node)
        self.digits, self.step, self.is_uncertainty = typed.digits, typed.step, node.key in ("u_c", "U")


class Yardstick(NamedTuple):
    """A unit that others must agree with, and what to call its owner."""

    node: Node
    unit: Unit
    owner: str


class Budget(Record):
    FIELDS = frozenset(
        """components method k df level coverage needed_k samples test is_gated metric metric_names groups correlated
        rho figures most_digits unread_figures""".split()  # noqa: SIM905
    )

    @derived
    def coverage(self) -> float:
        """The probability within ±k, under Student's t if `df` is given."""
        return coverage_of_k(self.k.need(), self.df.value if self.df.state == "absent" else self.df.need())

    @derived
    def needed_k(self) -> float:
        return k_for_level(self.level.need(), self.df.value)

    @property
    def test(self) -> TestPlan:
        return plan_beside(self.node, self.context)

    @property
    def is_gated(self) -> bool:
        return bool(beside(self.node, "gates").value)

    @derived
    def metric(self) -> Node | None:
        """The one that `measurand` names. A metric whose own name is at fault may be the one meant."""
        if self.measurand is None and has_flagged_name(self.context, beside(self.node, "metrics")):
            raise NoValue(state="invalid")
        return self.measurand

    @property
    def metric_names(self) -> Node:
        names = self.metrics
        return self.node["measurand"].holding(names if isinstance(names, dict) else dict(names))

    @cached_property
    def groups(self) -> list[CorrelationGroup]:
        placed = [] if self.correlation.posture_faults else self.correlation.groups
        return [CorrelationGroup(group, len(members)) for group, members in placed]

    @property
    def correlated(self) -> list[Component]:
        return list(pair[:2]) if (pair := self.correlated_pair) else []

    @property
    def rho(self) -> float | None:
        return pair[2] if (pair := self.correlated_pair) else None

    @cached_property
    def figures(self) -> list[ReportedFigure]:
        result = self.node["result"]
        nodes = (
            [result["u_c"], result["U"], result["value"], *result["interval"].items()]
            if result.exists
            else []
        )
        return [ReportedFigure(node, typed) for node in nodes if (typed := self.typed(node)) and typed.value]

    @cached_property
    def unread_figures(self) -> list[Node]:
        """Numbers under keys that nothing reads, in its components and its result."""
        found = _unread(self.node["result"], _RESULT_KEYS) if "result" in self.node.mapping else []
        for part in self.components:
            fields = part.fields
            if not fields.keys() <= _COMPONENT_KEYS:
                found += _unread(part.node, _COMPONENT_KEYS)
            if type(coverage := fields.get("coverage")) is dict and not coverage.keys() <= _COVERAGE_KEYS:
                found += _unread(part.node["coverage"], _COVERAGE_KEYS)
        return found

    def typed(self, node: Node) -> Typed | None:
        """Zeros that only fill a whole number out past the report's significant figures promise nothing."""
        figure, most = read_figure(node) if node.text is None else None, self.most_digits.value
        if figure and most and type(node.value) is int and figure.typed.digits > most:
            digits = max(most, len(str(abs(node.value)).rstrip("0")))
            return read_typed(f"{figure.typed.number:.{digits - 1}e}")
        return figure.typed if figure else None

    k = stated(positive, "coverage_policy.k")
    df = stated(positive, "coverage_policy.df")
    level = stated(lambda node: _TARGET_LEVELS.get(node.text or ""), "coverage_policy.target")
    samples = stated(lambda node: node.number, "propagation.samples")
    most_digits = stated(whole_count, "report.significant_figures")

    def __init__(self, block: Node, context: Context) -> None:
        super().__init__(block, context)
        self._units = units_of(context)
        namesakes: dict[str, Node] = {}
        self.components = [
            Component(node, context, self._units, namesakes) for node in block["components"].items()
        ]
        self.correlation: Correlation = read_correlation(block, self._variances)
        name = block.mapping.get("measurand")
        self.measurand = self.metrics.get(name) if name and isinstance(name, str) else None
        self.scales = self._scales() if self.measurand or "result" in block.mapping else []
        """The measurand's unit and then the result's, of those that are stated and can be read."""

    @cached_property
    def rule(self) -> Node:
        """Where the rule of propagation is stated: with none, the model decides."""
        rule = self.node["propagation"]["rule"]
        return rule if rule.exists else self.node["model"]

    @cached_property
    def method(self) -> str:
        written = self.rule.text or ""
        return _RULE_OF_MODEL.get(written, written) if self.rule.key == "model" else written

    @property
    def is_measurand_unknown(self) -> bool:
        """With no metrics listed, the name is only a label."""
        return bool(self.measurand is None and self.node["measurand"].text and self.metrics)

    @property
    def correlated_pair(self) -> tuple[Component, Component, float] | None:
        for i, row in enumerate(self.correlation.matrix or ()):
            for j in range(i):
                if row[j]:
                    return self.components[j], self.components[i], row[j]
        return None

    @property
    def metrics(self) -> Mapping[str, Node]:
        """Those that `measurand` may name."""
        shared, own = self.node.document.root["metrics"], beside(self.node, "metrics")
        by_name = metrics_by_name(self.context, shared)
        return by_name if own.value is shared.value else ChainMap(metrics_by_name(self.context, own), by_name)

    def _variances(self, position: int) -> list[float]:
        """In the component's own unit first, then in SI and in its fellows' units."""
        part = self.components[position] if position < len(self.components) else None
        if part is None or (value := part.node["value"].number) is None or not part.divisor or not part.unit:
            return []
        own = part.unit
        others = {
            each.unit.factor for each in self.components if each.unit and each.unit.dimension == own.dimension
        }
        spreads = (value / part.divisor * own.factor / factor for factor in (own.factor, 1, *others))
        return [spread * spread for spread in spreads]

    def _scales(self) -> list[Yardstick]:
        written = [(self.node["result"]["unit"], "the result")]
        if self.measurand is not None:
            written.insert(0, (self.measurand["unit"], f"the measurand {show(metric_name(self.measurand))}"))
        return [
            Yardstick(node, unit, owner) for node, owner in written if (unit := self._units.find(node.value))
        ]

    def has_flagged_input(self) -> bool:
        """Whether something that the figures rest on has a finding, such as a misspelt `coverage`."""
        block = self.node
        inputs = [block[key] for key in ("measurand", "correlation", "propagation", "coverage_policy")]
        inputs += [block["result"][key] for key in ("value", "unit")]
        inputs += [part.node[key] for part in self.components for key in _NUMERIC_KEYS]
        return self.is_invalid(*inputs, *self.unread_figures)

    def is_relative(self, component: Component) -> bool:
        """Whether it is a share of `result.value`, as 0.8 % of a latency is."""
        is_share = component.unit is not None and component.unit.is_relative and component.dimension == ()
        return is_share and bool(self.scales and self.scales[0].unit.dimension)

    def mismatches(self) -> list[Failure]:
        """Whichever of the measurand, the result and the components is not of the budget's dimension."""
        absolute = [part for part in self.components if not (self.scales and self.is_relative(part))]
        known = [(part, dimension) for part in absolute if (dimension := part.dimension) is not None]
        votes = [dimension for _, dimension in known] + [scale.unit.dimension for scale in self.scales]
        if len(set(votes)) < 2:
            return []
        usual, count = Counter(votes).most_common(1)[0]
        # The first scale decides, unless it stands alone against all the rest.
        if self.scales and not (count == len(votes) - 1 > 1 and self.scales[0].unit.dimension != usual):
            anchor = self.scales[0]
        else:
            first = next(part for part, dimension in known if dimension == usual)
            anchor = Yardstick(first.node["unit"], Unit(1.0, usual), first.title)
        wanted = anchor.unit.dimension
        others = [scale for scale in self.scales if scale.unit.dimension != wanted]
        return [
            mismatch(self._mention(scale), scale.owner, scale.unit.dimension, anchor) for scale in others
        ] + [self._stray(part, dimension, anchor) for part, dimension in known if dimension != wanted]

    def _mention(self, scale: Yardstick) -> Node:
        """Where this budget takes the scale on."""
        return scale.node if scale.node.path[:-2] == self.node.path else self.node["measurand"]

    def _stray(self, component: Component, dimension: Dimension, anchor: Yardstick) -> Failure:
        node = component.node
        subject = f"{component.title}, in {plain(node['unit'].value) or 'no unit'}"
        subject += " times its sensitivity," if node["sensitivity"].text else ","
        advice = "correct the unit, or give a `sensitivity` that converts it, as in `0.2 ms/MB`"
        if not self.scales and any(part.unit and part.unit.is_relative for part in self.components):
            advice = "name the `measurand`, so that a percentage is a share of its value, or correct the unit"
        return mismatch(node["unit"], subject, dimension, anchor)._replace(help=advice)


def budgets(context: Context, root: Node) -> list[Budget]:
    return [Budget.at(block, context) for block in blocks(root, "uncertainty") if type(block.value) is dict]


def components(context: Context, root: Node) -> list[Component]:
    return [
        part
        for budget in budgets(context, root)
        for part in budget.components
        if type(part.node.value) is dict
    ]


def metrics_by_name(context: Context, metrics: Node) -> dict[str, Node]:
    def index() -> dict[str, Node]:
        return {name: m for m in reversed(metrics.children()) if (name := metric_name(m) or m.text)}

    return context.once(("metrics", metrics.document.index, metrics.path), index)


def mismatch(node: Node, subject: str, found: Dimension, anchor: Yardstick) -> Failure:
    wanted = show_dimension(anchor.unit.dimension)
    return Failure(
        node,
        f"{subject} is {show_dimension(found)}, but {anchor.owner} is {wanted}",
        f"expected {wanted}",
        related=((f"this is {wanted}", anchor.node),),
    )


def _unread(block: Node, known: set[str]) -> list[Node]:
    others = (
        node for node in block.children() if node.key not in known and not str(node.key).startswith("x-")
    )
    return [node for node in others if block.mapping and any(map(_is_figure, node.one_or_many()))]


def _is_figure(node: Node) -> bool:
    """A number, alone or with a unit."""
    amount = read_amount((node.text or "").lstrip("±"))
    return node.number is not None or (
        amount is not None and re.fullmatch(r"(?:[^\W\d]|%)\S*|", amount.unit) is not None
    )


def _sensitivity(node: Node, units: Units) -> Unit | None:
    if node.number is not None:
        return Unit(node.number)
    amount = read_amount(node.text or "")
    unit = amount and units.find(amount.unit)
    return Unit(amount.number * unit.factor, unit.dimension) if amount and unit else None


_SHAPES = {name: name for name in ("normal", "uniform", "triangular", "arcsine")}
_SHAPES |= {"gaussian": "normal", "bootstrap": "normal", "rectangular": "uniform", "triangle": "triangular"}
_SHAPES |= {"u-shaped": "arcsine"}
_BOUNDED_FACTORS: dict[str, Callable[[float], float]] = {
    "uniform": lambda level: math.sqrt(3) * level,
    "triangular": lambda level: math.sqrt(6) * (1 - math.sqrt(1 - level)),
    "arcsine": lambda level: math.sqrt(2) * math.sin(level * math.pi / 2),
}
"""The coverage factor for a level, where that is not the normal one."""


def factor_for(level: float, shape: str, df: float | None = None) -> float | None:
    """None for a level that the shape cannot have."""
    if shape in _BOUNDED_FACTORS:
        return (_BOUNDED_FACTORS[shape](level) or None) if level <= 1 else None
    return (k_for_level(level, df) or None) if level < 1 else None
