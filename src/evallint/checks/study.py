"""A study's plan, held against its cards and sensitivities, and the ceiling on claims."""

from collections.abc import Iterator

from evallint.adapters.cards import find_card
from evallint.adapters.studies import card_of_claim
from evallint.analysis.plan import PLAN_FIELDS, Departure, departures
from evallint.core.spelling import listing
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.language.facts import address_of
from evallint.language.values import show
from evallint.model import seals
from evallint.model.figure import figure_value
from evallint.model.meaning import Lexicon, lexicon_of
from evallint.model.written_card import PLAIN, as_name, card_id, card_nodes, is_stated

AXES = ("weights", "missing_states", "resolution", "incident_blocks", "time_window", "resampling")
_WITHIN_ANY_CEILING = ("fixture", "descriptive")


def cards_follow_plan(context: Context, plan: Node) -> Iterator[Failure]:
    seal = seals.Seal(plan[seals.KEY])
    # A deviation frees the cards from a field, unless the plan has been amended to say what was done.
    owed = {*(seals.unlogged(plan.document.root, list(PLAN_FIELDS)) or ()), *seal.changed}
    keys = [key for key in PLAN_FIELDS if key in owed and not context.is_invalid(plan[key])]
    for failure in _plan_faults(context, plan, keys):
        yield failure if seal.is_record or failure.level else failure._replace(level="warning")


def _plan_faults(context: Context, plan: Node, keys: list[str]) -> Iterator[Failure]:
    root = plan.document.root
    claims = [claim for claim in root["claims"].items() if claim["descriptive"].value is not True]
    used = [(claim, card) for claim in claims if isinstance(card := find_card(context, claim["card"]), Node)]
    cards = {address_of(card): card for card in card_nodes(root)}
    if is_stated("metric_cards", plan["metric_cards"]):
        names = plan["metric_cards"].one_or_many()
        # A sentence in place of the ids leaves all of the file's cards to be held to the plan.
        found = [(name, find_card(context, name)) for name in names if " " not in as_name(name)]
        listed = {address_of(card): card for _, card in found if isinstance(card, Node)}
        missing = [card for _, card in found if isinstance(card, Failure)]
        cards = listed if len(listed) == len(names) else listed | cards
        if "metric_cards" in keys:
            yield from missing
            unplanned = {
                address_of(card): claim for claim, card in used[::-1] if address_of(card) not in cards
            }
            for claim in unplanned.values() if len(listed) == len(names) else ():
                reason = f"the card {show(claim['card'].value)} is not among the plan's `metric_cards`"
                advice = "log it under `deviations` with `field: metric_cards`, or mark the claim `descriptive: true`"
                yield Failure(
                    claim["card"], reason, help=advice, related=(("the plan's", plan["metric_cards"]),)
                )
    primary = {as_name(entry["primary"]) for entry in root["sensitivities"].items()} - {""}
    deciding = {
        address_of(card): card
        for claim, card in used
        if claim["promote"].value is True or as_name(claim["id"]) in primary
    }
    axes = {entry["axis"].text or entry.text or "" for entry in seals.planned_variants(root).values()}
    found_in = {address: departures(context, plan, card, keys) for address, card in cards.items()}
    # With nothing to say which card is the main one, it is the one nearest to the plan.
    main = (deciding.keys() & cards.keys()) or sorted(found_in, key=lambda at: len(found_in[at]))[:1]
    by_key: dict[str, list[Departure]] = {}
    for address, found_here in found_in.items():
        for each in found_here:
            if address in main or axes.isdisjoint(PLAN_FIELDS[each.key].axes):
                by_key.setdefault(each.key, []).append(each)
    for key, group in by_key.items():
        yield _departed(plan[key], [each for each in group if each.is_certain] or group)


def _departed(planned: Node, group: list[Departure]) -> Failure:
    """One finding for a field of the plan, however many cards depart from it."""
    first = group[0]
    related = tuple((f"the card '{card_id(each.card)}'", each.node) for each in group[:5])
    said = f"the plan's {first.key} is {show(planned.value)}"
    done = f"the card '{card_id(first.card)}' has {show(first.node.value) if first.node.is_given else 'none'}"
    if first.is_certain:
        advice = f"follow the plan, or log the change under `deviations` with `field: {first.key}`"
        return Failure(planned, f"{said}, but {done}", "not followed", advice, related=related)
    reason = f"{said} and {done}, which could not be compared"
    return Failure(planned, reason, help="write it as the card does", level="info", related=related)


def sensitivities_follow_plan(context: Context, planned: Node) -> Iterator[Failure]:
    root = planned.document.root
    variants = seals.planned_variants(root)
    reported = {seals.variant_name(entry): entry for entry in root["sensitivities"].items()}
    for name, entry in reported.items():
        if name not in variants:
            reason = f"the variant '{name}' is reported but was not planned"
            advice = "add it to the plan, with a dated deviation if the plan is frozen"
            yield Failure(entry["id"], reason, help=advice, related=(("the planned ones", planned),))
        else:
            yield from _other_terms(entry, variants[name])
    # A plan is frozen before there is anything to report.
    if reported or root["claims"].items() or root["conclusion"].is_given:
        for name, entry in variants.items():
            if name not in reported:
                reason = f"the variant '{name}' is planned but not reported"
                yield Failure(entry, reason, help="report it under `sensitivities`, whatever it shows")
    covered = {PLAIN.words(entry["axis"].text or entry.text or "") for entry in planned.items()}
    if planned.is_given and (open_axes := [axis for axis in AXES if PLAIN.words(axis) not in covered]):
        advice = "add a variant on each axis, or `{axis: NAME, waived: REASON}`"
        reason = f"no sensitivity is planned or waived for {listing(open_axes)}"
        yield Failure(planned, reason, help=advice, level="warning")


def _other_terms(entry: Node, planned: Node) -> Iterator[Failure]:
    def meaning(node: Node) -> object:
        size = figure_value(node)
        return node.value if size is None else round(size, 12)

    for key in ("axis", "material"):
        ours, theirs = entry[key], planned[key]
        if ours.is_given and theirs.is_given and meaning(ours) != meaning(theirs):
            reason = f"'{key}' is {show(ours.value)}, but the plan says {show(theirs.value)}"
            advice = "follow the plan, or change it too, with a dated deviation if it is frozen"
            yield Failure(ours, reason, help=advice, related=(("planned here", theirs),))


def scope_is_permitted(context: Context, scope: Node) -> Iterator[Failure]:
    claim = scope.parent
    if claim is None or not scope.is_given:
        return
    lexicon = lexicon_of(context)
    ceilings = list(_ceilings(context, claim))
    for word in scope.one_or_many():
        for owner, ceiling in ceilings:
            permitted = _members(ceiling, lexicon).union(map(lexicon.words, _WITHIN_ANY_CEILING))
            if _members(word, lexicon) <= permitted:
                continue
            limit = f"has the ceiling {show(ceiling.value)}" if ceiling.is_given else "states no ceiling"
            reason = f"the claim's scope is {show(word.value)}, but {owner} {limit}"
            yield Failure(word, reason, "beyond the ceiling", related=(("the ceiling", ceiling),))
            break
    source = claim["source"]
    if (
        source.is_given
        and claim.document.root["sources"].items()
        and as_name(source) not in _sources(context, claim)
    ):
        yield Failure(source, f"no source is called {show(source.value)}, so its ceiling is not known")


def _ceilings(context: Context, claim: Node) -> Iterator[tuple[str, Node]]:
    if claim["card"].exists and not isinstance(card := card_of_claim(context, claim["card"]), Failure):
        yield f"its card '{card.name}'", card.node["ceiling"]
    source = claim["source"]
    if source.mapping:
        yield "its source", source["ceiling"]
    elif known := _sources(context, claim).get(as_name(source)):
        yield f"its source '{as_name(source)}'", known["ceiling"]


def _sources(context: Context, claim: Node) -> dict[str, Node]:
    listed = claim.document.root["sources"]
    key = ("sources", claim.document.index)
    return context.once(key, lambda: {name: s for s in listed.items() if (name := as_name(s["id"]))})


def _members(node: Node, lexicon: Lexicon) -> set[str]:
    stated = lexicon.stated("ceiling", node.value) if node.is_given else None
    words = stated if isinstance(stated, list) else [stated]
    return {lexicon.meaning(word) for word in words if word is not None}
