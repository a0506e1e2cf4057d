"""What a card says about how its figures are computed."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from evallint.claims.figures import read_figure
from evallint.claims.labels import label_of, labels_in
from evallint.claims.obstacles import Obstacle, Topic, remembered
from evallint.comparability.meaning import REPLICATES
from evallint.comparability.vocabulary import (
    ESTIMATORS,
    EVENT_UNITS,
    estimator_of,
    means_rows,
    policy_of,
    words_of,
)
from evallint.comparability.written_cards import card_field, card_id
from evallint.documents.nodes import Node
from evallint.language.facts import address_of
from evallint.language.failures import Failure
from evallint.language.values import show
from evallint.spelling import did_you_mean, fold, listing, nearest

METHODS = ("wilson", "t", "pooled_t", "bootstrap", "bayes")

_METHOD_OF = {fold(name): name for name in METHODS} | {"bayesian": "bayes", "posterior": "bayes"}
_AROUND_METHOD = {"interval", "ci", "score", "percentile", "seeded", "student", "welch", "paired"}
_AROUND_METHOD |= {"query", "cluster", "clustered", "stratified", "row", "credible"}
_DRAWS = {"generator": ("python-random", "numpy"), "endpoints": ("lower", "linear")}
_WEIGHT_SLACK = 0.011


class IntervalPlan(NamedTuple):
    method: str
    level: float
    resamples: int | None
    seed: int | None
    generator: Literal["python-random", "numpy"] | None
    endpoints: Literal["lower", "linear"] | None
    by_row: bool
    stratified: bool


class Recipe:
    """Each part is read when a figure first needs it, so a card owes only what its claims use."""

    def __init__(self, card: Node, reference: Node) -> None:
        self.card = card
        self.name = card_id(card)
        self._reference = reference

    def fault(self, node: Node, reason: str, advice: str = "") -> Failure:
        """At the card's field, or at the reference when the card is in another document."""
        if address_of(node)[:2] == address_of(self._reference)[:2]:
            return Failure(node, reason, help=advice)
        return Failure(self._reference, reason, help=advice, related=(("in this card", node),))

    def obstacle(self, node: Node, reason: str, advice: str = "", topic: Topic = "claim") -> Obstacle:
        return Obstacle(self.fault(node, reason, advice), topic)

    @property
    def column(self) -> Node:
        return self.card["column"] if self.card["column"].is_given else self.card["event"]

    @property
    def direction(self) -> int | None:
        """The sign of a favourable contrast."""
        higher = self.card["higher_is_better"].value
        return (1 if higher else -1) if type(higher) is bool else None

    @property
    def range(self) -> tuple[float, float] | None:
        ends = [end.number for end in self.card["range"].items() if end.number is not None]
        return (min(ends), max(ends)) if len(ends) == 2 else None

    @property
    def has_binary_event(self) -> bool:
        return fold(label_of(self.column)) in EVENT_UNITS

    @property
    def cluster(self) -> Node:
        """The column that the card resamples, if it names one."""
        node = self.card["uncertainty"]["cluster"]
        return node.holding(None) if _is_row(node) else node

    @remembered
    def estimator(self) -> str:
        node = self.card["aggregation"]
        if name := estimator_of(node):
            return name
        raise self._unknown(node, "aggregation", "figures", ESTIMATORS)

    @remembered
    def weights(self) -> dict[str, float] | None:
        """By stratum; None where they are equal."""
        node = self.card["weights"]
        if _words(node)[:1] == ["equal"]:
            return None
        figures = {str(child.key): read_figure(child) for child in node.children() if node.mapping}
        weights = {name: figure.value for name, figure in figures.items() if figure and figure.value >= 0}
        if len(weights) < len(figures) or abs(sum(weights.values()) - 1) > _WEIGHT_SLACK:
            reason = f"card '{self.name}' is target_weighted, but has no usable weight for each stratum"
            raise self.obstacle(
                node, reason, "map each stratum to its share, as in {learn: 0.7, verify: 0.3}"
            )
        return weights

    @property
    def policies(self) -> Node:
        return card_field(self.card, "missing_states")

    def policy_node(self, status: str) -> Node:
        """One word under `missing_states` is the policy for every status."""
        states = self.policies
        return next((child for child in states.children() if fold(str(child.key)) == fold(status)), states)

    def policy(self, status: str) -> str | None:
        return policy_of(self.policy_node(status))

    @remembered
    def plan(self) -> IntervalPlan:
        node = self.card["uncertainty"]
        named = node["method"] if node.mapping else node
        words = _words(named)
        levels = [word for word in words if word[:1].isdigit()]
        name = "".join(word for word in words if word not in _AROUND_METHOD and word not in levels)
        if name not in _METHOD_OF:
            raise self._unknown(named, "interval method", "intervals", METHODS)
        generator, endpoints = (fold(label_of(node[key])) for key in ("generator", "endpoints"))
        sizes = [node[key].value for key in REPLICATES if type(node[key].value) is int]
        stated_levels = [node[key] for key in ("level", "confidence") if node[key].is_given]
        strata = {fold(label_of(at)) for key in ("strata", "stratified") for at in labels_in(node[key])}
        return IntervalPlan(
            _METHOD_OF[name],
            self._level(stated_levels[0] if stated_levels else named.holding([*levels, "0.95"][0])),
            sizes[0] if sizes else None,
            node["seed"].value if type(node["seed"].value) is int else None,
            "python-random" if generator == "pythonrandom" else "numpy" if generator == "numpy" else None,
            "lower" if endpoints == "lower" else "linear" if endpoints == "linear" else None,
            "row" in words or _is_row(node["cluster"]),
            "stratified" in words or bool(strata - {"", "false", "no", "none"}),
        )

    def misspelt_draws(self) -> Iterator[Failure]:
        """Any other generator or endpoint rule is allowed, and leaves a bootstrap merely consistent."""
        for key, known in _DRAWS.items():
            node = self.card["uncertainty"][key]
            if (meant := nearest(label_of(node), known, likeness=0.8)) and fold(meant) != fold(node.typed):
                reason = f"'{key}' is {show(node.value)}, so the bootstrap cannot be reproduced to the digit"
                yield self.fault(node, reason, f"did you mean '{meant}'?")._replace(level="warning")

    def _level(self, node: Node) -> float:
        figure = read_figure(node)
        level = figure.value if figure else 0
        if not 0 < level < 100 or level == 1:
            reason = f"card '{self.name}' has the level {show(node.value)}; expected one such as 0.95"
            raise self.obstacle(node, reason, "write it as 0.95 or as 95%")
        return level / 100 if level > 1 else level

    def _unknown(self, node: Node, what: str, figures: str, known: tuple[str, ...]) -> Obstacle:
        found = f"the unknown {what} {show(node.value)}" if node.is_given else f"no {what}"
        advice = did_you_mean(node.value, known) or f"the known ones are {listing(known)}"
        return self.obstacle(
            node, f"card '{self.name}' has {found}, so its {figures} cannot be recomputed", advice
        )


def _words(node: Node) -> list[str]:
    return words_of(node).translate(str.maketrans("(),", "   ")).split()


def _is_row(cluster: Node) -> bool:
    """`response_id` is a column, which may well have repeats."""
    return means_rows(cluster) and "id" not in _words(cluster)
