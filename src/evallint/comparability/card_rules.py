"""Rule functions about one card: that it is complete, and that its parts fit together."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator

from evallint.comparability.card import ALIASES, CARD_FIELDS, DECIDING_FIELDS
from evallint.comparability.meaning import Lexicon
from evallint.comparability.written_cards import card_field, card_id, contradicts_alias
from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.values import name_of, show
from evallint.spelling import listing

# Without the project's synonyms, which could turn a word that is looked for into another.
_PLAIN = Lexicon()
_EVENT_UNITS = {
    "mention": "entity-response",
    "citation": "source-response",
    "entailment": "claim-passage-response",
    "absorption": "distinctive claim-response",
    "referral": "user-source event",
    "action": "user-task outcome",
}
_EVENT_NEEDS = {
    "absorption": ("claim_set", "the claims that only this source makes"),
    "referral": ("exposure_rule", "which users count as exposed"),
    "composite": ("decision", "the decision that its weights serve"),
}
_WEIGHTED_MEANS = ("equal query", "equal stratum", "target weighted")
_ROWS = ("row", "rows", "none", "false", "response", "responses")
_SIDE_ROLES = ("descriptive", "sensitivity", "secondary")
_ZERO = re.compile(r"\b(?:zero|0|negative|failure|incorrect)$")
_NEGATED = re.compile(r"\b(?:not|never|no|exclud\w*)\b")
_COMPOUND = re.compile(r"\b(?:and|compound|designed)\b|[&+]")


@check(piecewise=True)
def card_is_complete(context: Context, card: Node) -> Iterator[Failure]:
    if type(card.value) is not dict:
        return
    subject = f"the card '{card_id(card)}'" if card_id(card) else "this card"
    absent = _unstated(context, ((name, card_field(card, name)) for name in CARD_FIELDS))
    if deciding := [name for name in absent if name in DECIDING_FIELDS]:
        reason = (
            f"{subject} does not state {listing(deciding, most=9)}, so it cannot be aligned with any other"
        )
        yield Failure(card_field(card, deciding[0]), reason)
    if others := [name for name in absent if name not in DECIDING_FIELDS]:
        yield Failure(card[others[0]], f"{subject} does not state {listing(others)}", level="warning")
    for name in (name for name in ALIASES if contradicts_alias(card, name)):
        reason = (
            f"{subject} gives both {name} and {ALIASES[name]}, which are one field, with different values"
        )
        yield Failure(
            card[ALIASES[name]], reason, help=f"write only {name}", related=(("the other", card[name]),)
        )


@check(implicit_value=True, piecewise=True)
def states_all(context: Context, block: Node, keys: Node) -> Iterator[Failure]:
    """Stricter than has_keys: null, empty and `TBD` state nothing."""
    if absent := _unstated(context, ((str(key.value), block[str(key.value)]) for key in keys.items())):
        yield Failure(block[absent[0]], f"{name_of(block)} does not state {listing(absent, most=14)}")


@check()
def unit_fits_event(context: Context, card: Node) -> Iterator[Failure]:
    event, unit = _words(card["event"]), _words(card["unit"])
    owner = next((name for name, usual in _EVENT_UNITS.items() if _PLAIN.words(usual) == unit), event)
    if event in _EVENT_UNITS and owner != event:
        reason = f"{show(card['unit'].value)} is the unit of {owner}, but this card's event is {event}"
        yield Failure(
            card["unit"], reason, f"expected {_EVENT_UNITS[event]}", related=(("the event", card["event"]),)
        )


@check()
def event_is_equipped(context: Context, card: Node) -> Iterator[Failure]:
    event = "composite" if _is_composite(card) else _words(card["event"])
    if event in _EVENT_NEEDS:
        key, purpose = _EVENT_NEEDS[event]
        if _unstated(context, [(key, card[key])]):
            yield Failure(card["event"], f"{event} needs `{key}`: {purpose}")
        elif event == "composite" and not card["weights"].mapping:
            yield Failure(card["event"], "a composite needs `weights`, with a number for each of its events")


@check()
def weights_are_sound(context: Context, card: Node) -> Iterator[Failure]:
    weights = card["weights"]
    parts = weights.children()
    if not weights.mapping and (parts or _words(card["aggregation"]) == "target weighted"):
        if _words(weights) != "equal":
            yield Failure(weights, "the weights do not name their strata", "expected stratum: weight")
        return
    numbers = [_number(part) for part in parts]
    for part, number in zip(parts, numbers, strict=True):
        if number is None or number < 0:
            yield Failure(part, f"the weight of {name_of(part)} is {show(part.value)}", "expected 0 or more")
            return
    values = [number for number in numbers if number is not None]
    if values and abs((total := math.fsum(values)) - 1) > _rounding_slack(values):
        yield Failure(weights, f"the weights sum to {total:.10g}; expected 1")
    elif values and (strata := _declared_strata(card)) and not _is_composite(card):
        named = {_PLAIN.words(key) for key in weights.mapping}
        if named != {_words(stratum) for stratum in strata}:
            known = listing(stratum.typed for stratum in strata)
            reason = f"the weights name {listing(weights.mapping)}, but the strata are {known}"
            yield Failure(weights, reason, related=(("the strata", strata[0]),))


@check()
def weights_have_source(context: Context, card: Node) -> Iterator[Failure]:
    if _has_unequal_weights(card) and _unstated(context, [("", card["weights_source"])]):
        yield Failure(
            card["weights"], "the weights are unequal, and no `weights_source` says where they come from"
        )


@check()
def zero_scoring_is_named(context: Context, card: Node) -> Iterator[Failure]:
    policies = card_field(card, "missing_states")
    zeros = [
        policy
        for policy in policies.children() or [policies]
        if _ZERO.search(words := _words(policy)) and not _NEGATED.search(words)
    ]
    zeros += [card["aggregation"]] * (_words(card["aggregation"]) == "designed event")
    event, column = _words(card["event"]), _words(card["column"])
    is_plain = event in (*_EVENT_UNITS, column) or not (column or _COMPOUND.search(event))
    if zeros and card["event"].text and is_plain:
        plain = card["event"].value
        reason = f"a missing response scores zero here, so this card does not measure {show(plain)}"
        advice = f"name the compound event, as in `event: response-and-{plain}` with `column: {plain}`"
        yield Failure(card["event"], reason, help=advice, related=(("noncompletion scores zero", zeros[0]),))


@check()
def resamples_clusters(context: Context, card: Node) -> Iterator[Failure]:
    method, cluster = _method(card), card["uncertainty"]["cluster"]
    words = _words(method).split()
    by_row = method if set(words) & set(_ROWS) else cluster if _words(cluster) in _ROWS else None
    is_primary = _words(card["uncertainty"]["role"]) not in _SIDE_ROLES
    is_by_query = _words(card["aggregation"]) == "equal query"
    if "bootstrap" in words and by_row and is_primary and is_by_query and _repeats(card) > 1:
        reason = "the interval resamples rows, but the estimate averages queries whose rows are repeats"
        yield Failure(by_row, reason, related=(("each query is repeated", card["repeats"]),))


@check()
def wilson_is_apt(context: Context, card: Node) -> Iterator[Failure]:
    method, aggregation = _method(card), card["aggregation"]
    if "wilson" not in _words(method).split():
        return
    if _words(aggregation) in _WEIGHTED_MEANS or _has_unequal_weights(card):
        reason = (
            "a Wilson interval is for a count out of a total, and this card's estimate is a weighted mean"
        )
        yield Failure(
            method, reason, help="use cluster_bootstrap or t", related=(("the estimator", aggregation),)
        )
    elif _repeats(card) > 1 and _words(card["uncertainty"]["role"]) != "descriptive":
        reason = "a Wilson interval takes rows to be independent, and this card's rows are repeats"
        yield Failure(
            method, reason, help="add `role: descriptive`, or use cluster_bootstrap", level="warning"
        )


@check(piecewise=True)
def bootstrap_is_repeatable(context: Context, card: Node) -> Iterator[Failure]:
    block, words = card["uncertainty"], _words(_method(card)).split()
    if "bootstrap" not in words:
        return
    needed = (
        ["cluster"] * set(words).isdisjoint(_ROWS) + ["seed"] + ["replicates"] * (not block["B"].is_given)
    )
    if absent := _unstated(context, ((key, block[key]) for key in needed)):
        yield Failure(
            block[absent[0]], f"the bootstrap does not state {listing(absent)}, so nobody can repeat it"
        )
    elif absent := _unstated(context, ((key, block[key]) for key in ("generator", "endpoints"))):
        reason = f"the bootstrap does not state {listing(absent)}, so it cannot be reproduced to the digit"
        advice = "state `generator` (python-random or numpy) and `endpoints` (lower or linear)"
        yield Failure(block[absent[0]], reason, help=advice, level="warning")


def _unstated(context: Context, fields: Iterable[tuple[str, Node]]) -> list[str]:
    """A field that is misspelt, or still a placeholder, has its own finding."""
    return [
        name
        for name, node in fields
        if (
            not node.exists
            or (_PLAIN.stated(name, node.value) is None and (name, node.value) != ("ceiling", []))
        )
        and not context.is_silenced(node.path)
    ]


def _words(node: Node) -> str:
    return _PLAIN.meaning(node.value) if isinstance(node.value, str | int | float) else ""


def _number(node: Node) -> float | None:
    try:
        number = float(_words(node))
    except ValueError:
        return None
    return number if abs(number) < 1e100 else None


def _method(card: Node) -> Node:
    return card["uncertainty"] if card["uncertainty"].text else card["uncertainty"]["method"]


def _repeats(card: Node) -> float:
    counted = re.match(r"\d{1,9}", _words(card["repeats"]))
    return int(counted[0]) if counted else 0


def _is_composite(card: Node) -> bool:
    return len(card["event"].items()) > 1 or "composite" in _words(card["event"]).split()


def _has_unequal_weights(card: Node) -> bool:
    return len({_number(weight) for weight in card["weights"].children()}) > 1


def _declared_strata(card: Node) -> list[Node]:
    panel = card.document.root["panel"]
    return card["strata"].items() or panel["design"][panel["columns"]["stratum"].text or "stratum"].items()


def _rounding_slack(weights: list[float]) -> float:
    """Thirds cannot be typed exactly, so weights that were plainly rounded may miss 1 by that rounding."""
    decimals = [len(f"{weight:.12f}".rstrip("0").partition(".")[2]) for weight in weights]
    fewest = 2 if len(set(weights)) == 1 else 3
    return 1e-9 + sum(0.5 * 10**-digits for digits in decimals if digits >= fewest)
