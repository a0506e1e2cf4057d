"""A study as written: its claims, and the flow to their denominator."""

import math
from collections.abc import Iterator
from functools import cached_property

from evallint.core.spelling import fold
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.language.values import name_of, show
from evallint.model.card import Card
from evallint.model.field import Field, NoValue, Record, whole_count
from evallint.model.figure import Counts, Figure, read_counts, read_figure
from evallint.model.labels import label_of, labels_in
from evallint.model.test_plan import EFFECT_SIZES, PROBABILITIES, TestPlan
from evallint.model.written_card import WrittenCard, card_field
lazy from evallint.model.panel import Panel
lazy from evallint.model.run import Result

_SINGLE_FIGURES = ("estimate", "variance", "score_norm", *PROBABILITIES)
FIGURE_KEYS = ("counts", "n", "estimate", "variance", "interval", "effect_size", *PROBABILITIES)
"""Those that data can confirm."""


class RunCard(WrittenCard):
    """A run's metric, named where a claim's card is expected."""

    def __init__(self, reference: Node, result: Result) -> None:
        direction = result.card.fields.get("higher_is_better")
        fields = {"id": reference.value, "uncertainty": "normal", "higher_is_better": direction is not False}
        super().__init__(reference.holding(fields))
        self.result = result

    def for_alignment(self) -> Card:
        return self.result.card


class Claim:
    def __init__(self, node: Node, card: WrittenCard, test: TestPlan) -> None:
        self.node = node
        self.card = card
        self.test = test
        self.name = label_of(node["id"]) or f"claim {int(node.key or 0) + 1}"
        self.is_promoted = node["promote"].value is True
        self.is_descriptive = node["descriptive"].value is True
        self.is_contrast = node["contrast"].is_given or any(map(self.states, PROBABILITIES))

    def states(self, key: str) -> bool:
        return self.node[key].is_given

    def figure(self, key: str) -> Figure | None:
        return self._figures.get(key)

    def probability(self, key: str) -> Figure | None:
        """One outside 0 to 1 is CLAIM.IMPOSSIBLE's."""
        figure = self.figure(key)
        return figure if figure and 0 <= figure.value <= 1 else None

    @cached_property
    def interval(self) -> tuple[Figure, Figure] | None:
        ends = [read_figure(end) for end in self.node["interval"].items()]
        return (ends[0], ends[1]) if len(ends) == 2 and ends[0] and ends[1] else None

    @cached_property
    def counts(self) -> list[Counts]:
        """One for each arm, or none."""
        counts = [read_counts(arm) for arm in labels_in(self.node["counts"])]
        found = [arm for arm in counts if arm]
        return found if len(found) == len(counts) == self._arms else []

    @cached_property
    def effect_sizes(self) -> dict[str, Figure]:
        """A bare number is of the kind that `significance` names."""
        node = self.node["effect_size"]
        named = {kind: node[kind] for kind in EFFECT_SIZES} if node.mapping else {}
        if not node.mapping and self.test.effect_size.value:
            named = {self.test.effect_size.value: node}
        return {kind: figure for kind, child in named.items() if (figure := read_figure(child))}

    @property
    def holds_zero_against_test(self) -> bool:
        """Whether zero is in an interval that a significant result would have to keep it out of."""
        plan, test, ends = self.card.plan.value, self.test, sorted(end.value for end in self.interval or ())
        if (
            not (ends and plan and test.alpha.value)
            or plan.method != test.method.value
            or plan.method == "bayes"
        ):
            return False
        return ends[0] < 0 < ends[1] and round(1 - plan.level, 12) >= test.alpha.value * 2 / test.tail_count

    @cached_property
    def rows_per_item(self) -> int | None:
        """The most rows that one item can have in an arm, if its card tells."""
        card = self.card
        repeats = whole_count(card.node["repeats"])
        if repeats is None and card.node["repeats"].is_given and not card.has_repeats:
            repeats = 1
        factors = [
            repeats,
            *(self._levels_pooled(card_field(card.node, key)) for key in ("surfaces", "blocks")),
        ]
        return None if None in factors else math.prod(filter(None, factors))

    def _levels_pooled(self, listed: Node) -> int | None:
        levels = {fold(label_of(level)) for level in labels_in(listed)}
        sides = [side for entry in self.node["contrast"].children() for side in entry.items()]
        for choices in (sides, *([entry] for entry in self.node["where"].children())):
            chosen = [{fold(label_of(level)) for level in labels_in(choice)} for choice in choices]
            if any(levels & each for each in chosen):
                return max(map(len, chosen))
        # Text such as `weekly` may stand for any number of levels.
        return len(levels) if listed.items() or levels <= {"1", "one", "once", "single", "none"} else None

    def no_value(self, key: str, reason: str, advice: str = "") -> NoValue:
        return NoValue(Failure(self.node[key], reason, help=advice))

    def illegible(self) -> Iterator[Failure]:
        """Text that is no figure. The schema knows only that a figure may be text."""
        unread = [self.node[key] for key in _SINGLE_FIGURES if not self.figure(key)]
        effect = self.node["effect_size"]
        parts = (*self.node["interval"].items(), effect, *effect.children())
        for node in unread + [part for part in parts if not read_figure(part)]:
            if node.text is not None:
                reason = f"{name_of(node)} is {show(node.text)}, which is not a number"
                yield Failure(
                    node, reason, help="write it with a decimal point and no unit, as in 0.483 or 48.3%"
                )
        if self.states("counts") and not self.counts:
            wanted = "[31/59, 28/58], candidate first" if self._arms == 2 else "28/58"
            reason = f"'counts' is {show(self.node['counts'].value)}; expected the form {wanted}"
            yield Failure(self.node["counts"], reason, help="counts are events out of rows")

    @cached_property
    def _figures(self) -> dict[str, Figure | None]:
        stated = (key for key in _SINGLE_FIGURES if key in self.node.mapping)
        return {key: read_figure(self.node[key], may_be_bound=key in PROBABILITIES) for key in stated}

    @property
    def _arms(self) -> int:
        return 2 if self.states("contrast") or len(self.node["counts"].items()) == 2 else 1


class Stage(Record):
    FIELDS = ("name", "before", "entered", "kept", "lost")

    def __init__(self, node: Node, name: str, before: int | None, entered: int) -> None:
        super().__init__(node)
        self.name, self.entered = name, entered
        self.before = before
        """What the stage before it kept."""
        self.kept: int = node["kept"].value
        self.excluded: dict[str, int] = node["excluded"].mapping
        self.lost = sum(self.excluded.values())


def stages(context: Context, root: Node) -> list[Stage]:
    return list(stages_of(root["flow"]))


class Study:
    """A document's claims whose cards were found, all its cards, its test and its table."""

    def __init__(
        self, root: Node, test: TestPlan, claims: list[Claim], cards: list[WrittenCard], panel: Field[Panel]
    ) -> None:
        self.root, self.test, self.claims, self.cards, self.panel = root, test, claims, cards, panel
        self.sensitivities = root["sensitivities"].items()

    @property
    def names_table(self) -> bool:
        return self.panel.state != "absent"


def stages_of(flow: Node) -> Iterator[Stage]:
    """A stage with no `in` takes what the last kept. One with a count that is not whole is left out."""
    before = None
    for number, node in enumerate(flow.items(), 1):
        kept, excluded = node["kept"].value, node["excluded"]
        entered = node["in"].value if node["in"].is_given else before
        counts = [kept, *excluded.mapping.values(), *([] if entered is None else [entered])]
        if all(type(count) is int for count in counts) and (
            type(excluded.value) is dict or not excluded.is_given
        ):
            entered = kept + sum(excluded.mapping.values()) if entered is None else entered
            yield Stage(node, label_of(node["stage"]) or f"stage {number}", before, entered)
        before = kept if type(kept) is int else None
