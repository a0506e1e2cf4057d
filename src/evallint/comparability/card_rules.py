"""Rule functions about one card: that it is complete, and that its parts fit together."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator

from evallint.comparability.card import ALIASES, CARD_FIELDS, DECIDING_FIELDS
from evallint.comparability.meaning import REPLICATES, is_whole
from evallint.comparability.vocabulary import (
    EVENT_UNITS,
    PLAIN,
    POOLED_ESTIMATORS,
    estimator_of,
    means_rows,
    policy_of,
    words_of,
)
from evallint.comparability.written_cards import card_field, card_id, contradicts_alias
from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.values import name_of, show
from evallint.spelling import listing

_EVENT_NEEDS = {
    "absorption": ("claim_set", "the claims that only this source makes"),
    "referral": ("exposure_rule", "which users count as exposed"),
    "composite": ("decision", "the decision that its weights serve"),
}
_ASIDE = re.compile(r"\b(?:descriptive|sensitivity|secondary)\b")
_WEIGHTED = re.compile(r"(?<!un)weighted|macro")
_SAID_OF_MISSING = re.compile(r"(?<!not )(?<!never )\b(?:score|count|treat)\w* (?:as )?(?:zero|0)\b")
_SINGLE = re.compile(r"(?:[01]|one|once|single|none|no)\b")


@check(piecewise=True)
def card_is_complete(context: Context, card: Node) -> Iterator[Failure]:
    # Under a `metric_cards` that is no list, the schema has the one finding.
    if type(card.value) is not dict or (card.key != "metric_card" and type(card.key) is not int):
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
    event, unit = words_of(card["event"]), words_of(card["unit"])
    owner = next((name for name, usual in EVENT_UNITS.items() if PLAIN.words(usual) == unit), event)
    if event in EVENT_UNITS and owner != event:
        reason = f"{show(card['unit'].value)} is the unit of {owner}, but this card's event is {event}"
        yield Failure(
            card["unit"], reason, f"expected {EVENT_UNITS[event]}", related=(("the event", card["event"]),)
        )


@check()
def event_is_equipped(context: Context, card: Node) -> Iterator[Failure]:
    event = "composite" if _is_composite(card) else words_of(card["event"])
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
    if not weights.mapping:
        is_needed = estimator_of(card["aggregation"]) == "target_weighted" and weights.is_given
        if (parts or is_needed or _number(weights) not in (None, 1)) and words_of(weights) != "equal":
            yield Failure(weights, "the weights do not name their strata", "expected stratum: weight")
        return
    numbers = [_number(part) for part in parts]
    for part, number in zip(parts, numbers, strict=True):
        if number is None or number < 0:
            yield Failure(
                part, f"the weight of {name_of(part)} is {show(part.value)}", "expected a number, 0 or more"
            )
            return
    values = [number for number in numbers if number is not None]
    if values and abs((total := math.fsum(values)) - 1) > _rounding_slack(values):
        yield Failure(weights, f"the weights sum to {total:.10g}; expected 1")
    elif values and (strata := _declared_strata(card)) and not _is_composite(card):
        named = {PLAIN.words(key) for key in weights.mapping}
        if named != {words_of(stratum) for stratum in strata}:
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
    states = card_field(card, "missing_states")
    zeros = [
        policy
        for policy in (states.children() or [states])
        if policy_of(policy) == "score_zero" or _SAID_OF_MISSING.search(words_of(policy))
    ]
    zeros += [card["aggregation"]] * (estimator_of(card["aggregation"]) == "designed_event")
    event, column = words_of(card["event"]), words_of(card["column"])
    # With no column to tell, one word is taken for the plain event, and more for a compound.
    is_plain = event in (*EVENT_UNITS, column) or (not column and event.isalnum())
    if zeros and card["event"].text and is_plain:
        plain = card["event"].value
        reason = f"a missing response scores zero here, so this card does not measure {show(plain)}"
        advice = f"name the compound event, as in `event: response-and-{plain}` with `column: {plain}`"
        yield Failure(card["event"], reason, help=advice, related=(("noncompletion scores zero", zeros[0]),))


@check()
def resamples_clusters(context: Context, card: Node) -> Iterator[Failure]:
    is_by_query = estimator_of(card["aggregation"]) == "equal_query"
    if is_by_query and (by_row := _resampled_rows(card)) and _has_repeats(card) and not _is_aside(card):
        reason = "the interval resamples rows, but the estimate averages queries whose rows are repeats"
        yield Failure(by_row, reason, related=(("each query is repeated", card["repeats"]),))


@check()
def wilson_is_apt(context: Context, card: Node) -> Iterator[Failure]:
    method, aggregation = _method(card), card["aggregation"]
    if "wilson" not in words_of(method):
        return
    is_weighted = estimator_of(aggregation) not in ("", *POOLED_ESTIMATORS) or _WEIGHTED.search(
        words_of(aggregation)
    )
    if is_weighted or _has_unequal_weights(card):
        reason = (
            "a Wilson interval is for a count out of a total, and this card's estimate is a weighted mean"
        )
        yield Failure(method, reason, related=(("the estimator", aggregation),))
    elif _has_repeats(card) and not _is_aside(card):
        reason = "a Wilson interval takes rows to be independent, and this card's rows are repeats"
        yield Failure(
            method, reason, help="add `role: descriptive`, or use cluster_bootstrap", level="warning"
        )


@check(piecewise=True)
def bootstrap_is_repeatable(context: Context, card: Node) -> Iterator[Failure]:
    block = card["uncertainty"]
    if "bootstrap" not in words_of(_method(card)):
        return
    replicates = next((key for key in REPLICATES if block[key].is_given), REPLICATES[0])
    needed = ["seed", replicates] if _resampled_rows(card) else ["cluster", "seed", replicates]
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
        name for name, node in fields if not _is_stated(name, node) and not context.is_silenced(node.path)
    ]


def _is_stated(name: str, node: Node) -> bool:
    return node.exists and ((name, node.value) == ("ceiling", []) or is_whole(PLAIN.stated(name, node.value)))


def _number(node: Node) -> float | None:
    """`0.2`, `20%` or `1/5`."""
    above, _, below = words_of(node).partition("/")
    try:
        number = float(above) / float(below or 1)
    except (ValueError, ZeroDivisionError):
        return None
    return number if abs(number) < 1e100 else None


def _method(card: Node) -> Node:
    return card["uncertainty"] if card["uncertainty"].text else card["uncertainty"]["method"]


def _resampled_rows(card: Node) -> Node | None:
    """Where a card says that its bootstrap draws rows, if it does."""
    method, block = _method(card), card["uncertainty"]
    units = (method, block["cluster"], block["resample"], block["unit"])
    return next(filter(means_rows, units), None) if "bootstrap" in words_of(method) else None


def _is_aside(card: Node) -> bool:
    return bool(_ASIDE.search(f"{words_of(card['uncertainty']['role'])} {words_of(_method(card))}"))


def _has_repeats(card: Node) -> bool:
    repeats = card["repeats"]
    if repeats.items():
        return len(repeats.items()) > 1
    counts = [part for part in repeats.children() or [repeats] if _is_stated("repeats", part)]
    return any(not _SINGLE.match(words_of(count)) for count in counts)


def _is_composite(card: Node) -> bool:
    return len(card["event"].items()) > 1 or "composite" in words_of(card["event"]).split()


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
