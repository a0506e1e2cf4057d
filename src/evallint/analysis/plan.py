"""Where a card departs from a study's plan. The plan's words are read as a card's are."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from evallint.core.spelling import fold
from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.model.field import integer
from evallint.model.labels import label_of
from evallint.model.meaning import interval_entries, lexicon_of
from evallint.model.written_card import WrittenCard, card_field, is_stated, policy_of, words_of

_SCOPES = {"fixture", "descriptive", "live", "population", "causal", "cross engine", "rank"}


class Departure(NamedTuple):
    key: str
    """The plan's field."""
    card: Node
    node: Node
    is_certain: bool
    """Otherwise the two are worded differently, and one of them is not understood."""


def departures(context: Context, plan: Node, card: Node, keys: Iterable[str]) -> list[Departure]:
    """A field that either leaves out is for the rules of completeness to report."""
    found, meaning = [], lexicon_of(context).meaning
    for key in keys:
        field, planned = PLAN_FIELDS[key], plan[key]
        if field.follows is None or not is_stated(key, planned):
            continue
        written = card_field(card, field.of_card)
        if not is_stated(field.of_card, written) or context.is_invalid(written):
            continue
        node = written[key] if key in written.mapping and field.of_card == "uncertainty" else written
        if meaning(planned.value) != meaning(node.value):
            follows = field.follows(planned, WrittenCard(card))
            found += [] if follows else [Departure(key, card, node, is_certain=follows is False)]
    return found


def _as_card(planned: Node, field: str) -> WrittenCard:
    return WrittenCard(planned.holding({field: planned.value}))


def _equal(planned: Any, done: Any) -> bool | None:
    return None if planned is None or done is None else bool(planned == done)


def _aggregation(planned: Node, card: WrittenCard) -> bool | None:
    return _equal(_as_card(planned, "aggregation").estimator.value, card.estimator.value)


def _weights(planned: Node, card: WrittenCard) -> bool | None:
    return _equal(_as_card(planned, "weights").parsed_weights, card.parsed_weights)


def _retry(planned: Node, card: WrittenCard) -> bool | None:
    return _equal(_as_card(planned, "retry").parsed_retry, card.parsed_retry)


def _missing_policy(planned: Node, card: WrittenCard) -> bool | None:
    wanted = _as_card(planned, "missing_states")
    # A plan may provide for a status that the card never meets.
    statuses = (card.policies.mapping or planned.mapping).keys() - {"policy"}
    pairs = [(wanted.policy(status), card.policy(status)) for status in statuses]
    return _all(_equal(*pair) for pair in pairs or [(policy_of(planned), policy_of(card.policies))])


def _blocks(planned: Node, card: WrittenCard) -> bool | None:
    def names(node: Node) -> set[str] | None:
        parts = [label_of(item) for item in node.items()] or label_of(node).split(",")
        is_prose = not node.items() and (len(parts) < 2 or any(" " in part.strip() for part in parts))
        return None if is_prose or not all(parts) else set(map(fold, parts))

    blocks = card_field(card.node, "blocks")
    done = names(blocks)
    if count := integer(planned):
        return _equal(count, len(done) if done else integer(blocks))
    if done and re.fullmatch(rf"{len(done)} \w+", label_of(planned)):
        return True
    return _equal(names(planned), done)


def _interval(planned: Node, card: WrittenCard) -> bool | None:
    if card.is_descriptive:
        return True
    wanted = _as_card(
        planned.holding(interval_entries(planned.text)) if planned.text else planned, "uncertainty"
    )
    ours, theirs = wanted.plan.value, card.plan.value
    agreed = [_equal(ours and ours.method, theirs and theirs.method)]
    if wanted.level.value and theirs:
        agreed.append(abs(wanted.level.value - theirs.level) < 1e-9)
    if ours and theirs and ours.resamples and theirs.resamples:
        agreed.append(ours.resamples == theirs.resamples)
    return _all(agreed)


def _cluster(planned: Node, card: WrittenCard) -> bool | None:
    if card.is_descriptive:
        return True
    panel = card.node.document.root["panel"]
    columns = panel["columns"]

    def column(node: Node) -> str:
        """`prompt` and `prompts` stand for `prompt_id`, and a role for its column."""
        name = label_of(columns[label_of(node)]) or label_of(node)
        return re.sub(r"(?<=.)(?:ids?|s)$", "", fold(name))

    by_row = WrittenCard(planned.holding({"uncertainty": {"cluster": planned.value}})).resampled_rows
    if by_row or card.resampled_rows:
        return bool(by_row) == bool(card.resampled_rows) if len(words_of(planned).split()) < 3 else None
    done = card.cluster if card.cluster.is_given else columns["cluster"]
    if not done.is_given or column(planned) == column(done):
        return True if done.is_given else None
    # `questions` may be a plan's word for the column `query_id`, so only another column is a departure.
    known = {
        *map(column, columns.children()),
        *(column(planned.holding(key)) for key in panel["design"].mapping),
    }
    return False if column(planned) in known or "_" in label_of(planned) else None


def _seed(planned: Node, card: WrittenCard) -> bool | None:
    seed = integer(card.node["uncertainty"]["seed"])
    return True if seed is None else _equal(integer(planned), seed)


def _ceiling(planned: Node, card: WrittenCard) -> bool | None:
    """A card may permit less than the plan does."""
    allowed, claimed = ({*map(words_of, node.one_or_many())} for node in (planned, card.node["ceiling"]))
    wider = claimed - allowed - {"fixture", "descriptive"}
    return not wider if not wider or allowed | claimed <= _SCOPES else None


def _all(answers: Iterable[bool | None]) -> bool | None:
    given = set(answers)
    return False if False in given else None if None in given else True


class PlanField(NamedTuple):
    of_card: str = ""
    follows: Callable[[Node, WrittenCard], bool | None] | None = None
    """None where that cannot be told."""
    axes: tuple[str, ...] = ()
    """A planned sensitivity on one of these lets a card other than the main one differ."""


PLAN_FIELDS = {
    "metric_cards": PlanField(),
    "weights": PlanField("weights", _weights, ("weights",)),
    "blocks": PlanField("blocks", _blocks, ("time_window", "incident_blocks")),
    "retry": PlanField("retry", _retry, ("missing_states",)),
    "missing_policy": PlanField("missing_states", _missing_policy, ("missing_states",)),
    "aggregation": PlanField("aggregation", _aggregation, ("weights", "missing_states")),
    "cluster": PlanField("uncertainty", _cluster, ("resampling",)),
    "interval": PlanField("uncertainty", _interval, ("resampling",)),
    "seed": PlanField("uncertainty", _seed, ("resampling",)),
    "ceiling": PlanField("ceiling", _ceiling),
}
