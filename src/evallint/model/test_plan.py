"""A `significance` block: the test, its family and its power. This is its one reader."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property, partial
from itertools import combinations
from typing import Any

from evallint.core.spelling import fold
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.model.benchmark import GATE_KEYS, beside, blocks, each_gate, has_flagged_name, metric_names
from evallint.model.field import (
    NoValue,
    Record,
    as_text,
    derived,
    flag,
    integer,
    one_of,
    probability,
    stated,
    whole_count,
)
from evallint.model.labels import label_key, label_of, labels_in
from evallint.stats import MAX_FAMILY, StatsError
lazy from evallint.model.figure import figure_value
lazy from evallint.model.power import PowerPlan, power_plan

DEFAULT_RESAMPLES = 10_000
EFFECT_SIZES = ("delta", "cohens_d", "cohens_dz", "cliffs_delta")
PROBABILITIES = ("p_value", "p_adjusted", "p_positive")
NO_SCALE = "`mde` has no scale: give `sd` or `baseline_rate`, or use `effect_size: cohens_d`"


USUAL_POWER = 0.8


def _amount(node: Node) -> float | None:
    """A positive number, or one such as `1 pp`."""
    value = figure_value(node)
    return value if value is not None and value > 0 else None


def _share(node: Node) -> float | None:
    value = _amount(node)
    return value if value is not None and value <= 1 else None


class TestPlan(Record):
    __test__ = False  # For pytest, which would take it for a class of tests.
    FIELDS = frozenset(
        """method B alpha tails correction effect_size seed strata online power mde n family_size
        corrected_alpha wanted_power reached_power best_power needed_n power_test power_conflict unstated_scale
        has_scale is_mde_in_percent""".split()  # noqa: SIM905
    )

    method = stated(one_of("bootstrap", "permutation", "t", "bayes"), "method", default="bootstrap")
    B = stated(whole_count, "B")
    alpha = stated(probability, "alpha")
    tails = stated(one_of("two", "one"), "tails", default="two")
    correction = stated(one_of("Holm-Bonferroni", "BH", "none"), "correction", default="Holm-Bonferroni")
    effect_size = stated(one_of(*EFFECT_SIZES), "effect_size", default="delta")
    seed = stated(integer, "seed")
    comparisons = stated(whole_count, "comparisons", default=1)
    online = stated(flag, "online", default=False)
    power = stated(probability, "power")
    mde = stated(_amount, "mde")
    n = stated(whole_count, "n")
    sd = stated(_amount, "sd")
    baseline_rate = stated(_share, "baseline_rate")
    paired = stated(flag, "paired", default=False)
    discordance = stated(_share, "discordance")

    @property
    def strata(self) -> list[str]:
        return [name for node in self.node["strata"].one_or_many() if (name := label_of(node))]

    @property
    def resamples(self) -> int:
        return self.B.value or DEFAULT_RESAMPLES

    @property
    def tail_count(self) -> int:
        return 1 if self.tails.value == "one" else 2

    @cached_property
    def family_size(self) -> int:
        """The comparisons that its claims make or were picked from, or the declared number if that is more."""
        return min(max(len(self._claimed) + self._unclaimed_strata, self.comparisons.value or 1), MAX_FAMILY)

    @property
    def family_counts_strata(self) -> bool:
        return self.family_size > max(len(self._claimed), self.comparisons.value or 1)

    @cached_property
    def _claimed(self) -> list[Node]:
        """A claim for each comparison."""
        claims = (self.node.parent or self.node)["claims"].items()
        return list({made: claim for claim in claims if (made := self.comparison_of(claim))}.values())

    @cached_property
    def _strata_levels(self) -> dict[str, int]:
        """By each name of a column. The table is read only if a claim may have picked one of its strata."""
        if self.node.path != ("significance",) or not self.strata:
            return {}
        if not any(claim["where"].mapping for claim in self._claimed):
            return {}
        columns = self.context.records("strata", self.node.document.root)
        return {name: column.levels for column in columns for name in column.names}

    @property
    def _unclaimed_strata(self) -> int:
        """A contrast within one stratum was picked from as many as there are strata."""
        claimed: Counter[tuple[Hashable, frozenset[str]]] = Counter()
        for claim in self._claimed:
            if chosen := frozenset(self._strata_levels.keys() & map(fold, claim["where"].mapping)):
                arms = frozenset(
                    (card, frozenset(entry for entry in rows if entry[0] not in chosen))
                    for card, rows in subjects_of(claim)
                )
                claimed[arms, chosen] += 1
        return sum(
            max(math.prod(self._strata_levels[name] for name in chosen) - count, 0)
            for (_, chosen), count in claimed.items()
        )

    def comparison_of(self, claim: Node) -> Hashable:
        """Equal for two claims that state one comparison, and None for a claim that makes none."""
        if claim["descriptive"].value is True:
            return None
        if not claim["contrast"].is_given:
            return claim.path if any(claim[key].is_given for key in PROBABILITIES) else None
        arms = subjects_of(claim)
        # With no table, only its p-value can show that a claim is the same test.
        has_table = claim.document.root["panel"]["data"].is_given
        p_value = None if has_table else _amount(claim["p_value"]) or claim.path
        return tuple(arms) if self.tail_count == 1 else frozenset(arms), p_value

    @derived
    def corrected_alpha(self) -> float:
        """What a lone real effect must reach, under Holm's correction and under BH alike."""
        return self.alpha.need() / (1 if self.correction.need() == "none" else self.family_size)

    @derived
    def power_plan(self) -> PowerPlan | None:
        return power_plan(self)

    @property
    def has_scale(self) -> bool:
        return self.power_plan.state != "absent"

    @property
    def is_mde_in_percent(self) -> bool:
        return (self.node["mde"].text or "").endswith("%")

    @derived
    def wanted_power(self) -> float:
        """As stated, or else the usual 0.8. An online test needs no less."""
        power = USUAL_POWER if self.power.state == "absent" else self.power.need()
        return max(power, USUAL_POWER) if self.online.value else power

    @derived
    def reached_power(self) -> float:
        return self._planned(lambda mde, plan: plan.power(mde, self.n.need()))

    @derived
    def best_power(self) -> float:
        """The most that it could be, whatever the scale that the block leaves out."""
        reached, plan = self.reached_power.need(), self.power_plan.need()
        if plan.at_best:
            return max(reached, plan.at_best(self.mde.need(), self.n.need()))
        return 1.0 if plan.unstated else reached

    @derived
    def needed_n(self) -> int:
        return int(self._planned(lambda mde, plan: plan.whole_n(mde, self.wanted_power.need())))

    @derived
    def power_conflict(self) -> str | None:
        """Why no test has the stated MDE and n."""
        fault = self.reached_power.fault
        return fault.reason if fault and self.n.value else None

    @derived
    def power_test(self) -> str:
        return self.power_plan.need().test

    @derived
    def unstated_scale(self) -> str:
        return self.power_plan.need().unstated

    def _planned(self, compute: Callable[[float, PowerPlan], float]) -> float:
        try:
            return compute(self.mde.need(), self.power_plan.need())
        except StatsError as error:
            raise NoValue(Failure(self.node["power"], str(error))) from None


def subjects_of(claim: Node) -> list[tuple[str, frozenset[tuple[str, Hashable]]]]:
    """The card and the rows of each arm, in a form that is equal for two claims about the same."""
    where = {fold(str(entry.key)): entry for entry in claim["where"].children()}
    sides = [{fold(str(at.key)): side} for at in claim["contrast"].children() for side in at.items()]
    return [
        (label_of(claim["card"]), frozenset((name, _levels(at)) for name, at in (where | side).items()))
        for side in sides or [{}]
    ]


def _levels(node: Node) -> Hashable:
    return frozenset(label_key(label_of(label)) for label in labels_in(node))


def plan_beside(block: Node, context: Context) -> TestPlan:
    """The test that goes with a block: its task's own, or else the document's."""
    return TestPlan.at(beside(block, "significance"), context)


class Gate(Record):
    FIELDS = frozenset((*GATE_KEYS, "test", "metrics_named", "known_metrics"))

    alpha = stated(probability, "alpha")
    B = stated(whole_count, "B")
    correction = stated(as_text, "correction")

    @property
    def metrics_named(self) -> list[Node]:
        named = (*self.node["metric"].one_or_many(), *self.node["metrics"].one_or_many())
        return [node for node in named if node.text]

    @derived
    def known_metrics(self) -> Node:
        """The names of the document's metrics, of its tasks' and of its cards."""
        root = self.node.document.root
        if any(has_flagged_name(self.context, block) for block in blocks(root, "metrics")):
            raise NoValue(state="invalid")
        return self.node.holding(
            self.context.once(("metric names", root.document), partial(metric_names, root))
        )

    @derived
    def test(self) -> TestPlan | None:
        """The one beside it. A gate over several tasks follows whichever of theirs it is most like."""
        gates = self.node if self.node.key == "gates" or self.node.parent is None else self.node.parent
        own = plan_beside(gates, self.context)
        if own.node.exists or gates.parent is None:
            return own if own.node.exists else None
        key: Any = (Gate, gates.document, gates.parent.path, self.context.invalid)
        alike = self.context.once(key, partial(_by_settings, gates.parent, self.context))
        return next(filter(None, map(alike.get, _settings_of(self))), None)


def _settings_of(record: Gate | TestPlan) -> Iterator[Hashable]:
    """Every choice among the three settings, the fullest first."""
    settings = [(key, getattr(record, key).value) for key in GATE_KEYS]
    return (chosen for size in range(len(settings), -1, -1) for chosen in combinations(settings, size))


def _by_settings(root: Node, context: Context) -> dict[Hashable, TestPlan]:
    return {chosen: test for test in reversed(plans_in(context, root)) for chosen in _settings_of(test)}


def plans_in(context: Context, root: Node) -> list[TestPlan]:
    return [
        TestPlan.at(block, context) for block in blocks(root, "significance") if type(block.value) is dict
    ]


def gates(context: Context, root: Node) -> list[Gate]:
    return [Gate(gate, context) for block in blocks(root, "gates") for gate in each_gate(block)]
