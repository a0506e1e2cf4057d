"""References to cards, declared comparisons, and cards that share a label."""

import os
from collections.abc import Iterator

from evallint.adapters.cards import cards_of_file, find_card, referenced_file
from evallint.adapters.operands import DOCUMENTS, TABLES, operands_beside, split_name
from evallint.adapters.studies import card_of_claim
from evallint.analysis.comparability import align
from evallint.analysis.comparison import (
    WORDS,
    Comparison,
    Pair,
    by_cause,
    causes_in,
    fields_with,
    notes_on,
)
from evallint.analysis.gate import compare_operands
from evallint.analysis.terms import BadTerm, Terms, terms_of
from evallint.core.findings import EvallintError, Location
from evallint.core.spelling import counted, did_you_mean, listing
from evallint.core.store import digest
from evallint.documents.nodes import Node
from evallint.documents.source import Source
from evallint.language.context import Context, Failure
from evallint.language.facts import Fact, address_of
from evallint.model.card import ALIGNMENT_FIELDS, UNKNOWN_KEYS, Card
from evallint.model.meaning import lexicon_of
from evallint.model.run import Operand
from evallint.model.written_card import WrittenCard, card_id, card_nodes_in, version_of, version_order

_ARE_NOT = f"are {WORDS['not_directly_comparable']}"
# One metric is measured on many surfaces and at many times under the same label.
_FREE_UNDER_ONE_LABEL = ("surface", "time")
_BOUND_BY_A_LABEL = [
    part
    for name, parts in ALIGNMENT_FIELDS.items()
    if name not in _FREE_UNDER_ONE_LABEL
    for part in parts
    if part != UNKNOWN_KEYS
]


def card_fact(context: Context, card: Node) -> tuple[str | None, str]:
    return card_id(card) or None, version_of(card)


def label_fact(context: Context, label: Node) -> tuple[str | None, list[str | None]]:
    return _meaning(context, label), _card_signature(context, label.parent or label)


def names_one_card(context: Context, node: Node) -> Iterator[Failure]:
    """Of a claim's `card`, a comparison's `cards`, or a card itself."""
    if node.key == "cards":
        yield from _cards_exist(context, node)
    elif node.key != "card":
        yield from _is_only_definition(context, node)
    elif isinstance(found := card_of_claim(context, node), Failure):
        yield found


def none_differs(context: Context, declared: Node) -> Iterator[Failure]:
    return _has_no_pair(context, declared, "not_directly_comparable")


def none_is_undetermined(context: Context, declared: Node) -> Iterator[Failure]:
    return _has_no_pair(context, declared, "undetermined")


def _is_only_definition(context: Context, card: Node) -> Iterator[Failure]:
    """Two cards of one file may share an id only if their versions differ."""
    source = card.document.source
    firsts = context.once("first definitions", lambda: _first_definitions(context, source))
    first = firsts.get(_identity(card))
    if first is not None and (first.document.index, first.path) != (card.document.index, card.path):
        reason = f"the card '{card_id(card)}' is defined twice with the same version"
        # An id that is merged in stands in the other card's text.
        place = card if card["id"].place == first["id"].place else card["id"]
        advice = "give it its own id, or raise its version"
        yield Failure(place, reason, help=advice, related=(("first defined here", first["id"]),))


def _identity(card: Node) -> object:
    return card_id(card), version_order(version_of(card)) or version_of(card)


def _first_definitions(context: Context, source: Source) -> dict[object, Node]:
    cards = (card for same_id in cards_of_file(context, source).values() for card in reversed(same_id))
    return {_identity(card): card for card in cards}


def _cards_exist(context: Context, references: Node) -> Iterator[Failure]:
    for reference in references.items():
        if isinstance(found := _operands(context, reference), Failure):
            yield found
    if references.parent and type(references.value) is list:
        fault = _outcome(context, references.parent)
        if isinstance(fault, BadTerm) and fault.key == "cards":
            yield Failure(references, fault.message, help=fault.help)


def can_be_made(context: Context, declared: Node) -> Iterator[Failure]:
    fault = _outcome(context, declared)
    if isinstance(fault, BadTerm) and fault.key != "cards":
        yield Failure(declared[fault.key], fault.message, help=fault.help)
    known = (*Terms._fields, "id", "cards", "name", "description", "note", "notes", "owner")
    for key in declared.mapping if "gate" in declared.mapping else ():
        if key not in known and not key.startswith("x-") and not context.is_invalid(declared[key]):
            advice = did_you_mean(key, known) or "start a key of your own with `x-`"
            yield Failure(
                declared[key], f"the gate takes no '{key}', and would ignore it", help=advice, on_key=True
            )


def passes_its_gate(context: Context, declared: Node) -> Iterator[Failure]:
    comparison = declared_comparison(context, declared)
    if comparison and comparison.gate and comparison.gate.objection:
        yield Failure(declared["gate"], comparison.gate.objection)


def has_no_notes(context: Context, declared: Node) -> Iterator[Failure]:
    comparison = declared_comparison(context, declared)
    if comparison is None or comparison.verdict != "comparable":
        return
    if assumed := fields_with("assumed", comparison.pairs):
        yield Failure(declared["assume"], f"the comparison holds only by assuming {listing(assumed, most=9)}")
    if not comparison.has_scores:
        return
    tests = [(pair, pair.test) for pair in comparison.pairs if pair.test]
    drops = [pair.metric for pair, test in tests if test.outcome == "worse" and pair.group]
    notes = [
        *notes_on(comparison.pairs),
        *dict.fromkeys(c for pair, test in tests if pair.is_headline for c in test.caveats),
    ]
    notes += [f"within a group, {listing(drops)} dropped significantly"] if drops else []
    if notes:
        yield Failure(declared["cards"], f"the runs are comparable, but {listing(notes)}")


def _has_no_pair(context: Context, declared: Node, verdict: str) -> Iterator[Failure]:
    """One failure for each card that has this verdict with one listed before it."""
    comparison = declared_comparison(context, declared)
    if comparison is None or comparison.verdict != verdict or (comparison.gate and comparison.ok):
        return
    failing: dict[int, list[Pair]] = {}
    for pair in (pair for pair in comparison.pairs if pair.verdict == verdict):
        pairs = failing.setdefault(pair.second.operand, [])
        if not pairs or pairs[0].first.operand == pair.first.operand:
            pairs.append(pair)
    if not failing:
        yield Failure(
            declared["cards"], f"{listing(comparison.files)} are not directly comparable: they share no task"
        )
    for position, pairs in failing.items():
        yield _misaligned(comparison.operands[position].reference or declared, pairs, comparison.files)


def _meaning(context: Context, node: Node) -> str | None:
    """A value with its spelling taken out, as an alignment sees it."""
    return lexicon_of(context).meaning(node.value) or None if node.is_given else None


def _card_signature(context: Context, card: Node) -> list[str | None]:
    signature = lexicon_of(context).signature(WrittenCard(card).for_alignment().fields)
    stated = (signature.get(part) for part in _BOUND_BY_A_LABEL)
    return [text and digest(text.encode(errors="replace"))[:12] for text in stated]


def agrees_with_namesakes(context: Context, label: Node) -> Iterator[Failure]:
    """Each card is held against the first to state each field, so findings grow with cards, not pairs."""
    key = _meaning(context, label)
    namesakes = context.facts("card_labels", key) if key else []
    if len(namesakes) < 2:
        return
    rival = context.workspace.once(("namesakes", key), lambda: _rivals(namesakes)).get(address_of(label))
    if rival is not None and label.parent is not None and (other := rival.node.parent) is not None:
        theirs, ours = WrittenCard(other).for_alignment(), WrittenCard(label.parent).for_alignment()
        if theirs.name == ours.name:
            theirs = theirs._replace(name=f"{theirs.name}@{version_of(other)}")
            ours = ours._replace(name=f"{ours.name}@{version_of(label.parent)}")
        alignment = align(theirs, ours, _FREE_UNDER_ONE_LABEL, lexicon_of(context))
        if not (fields := alignment.having("differs")):
            return
        reasons = "; ".join(alignment.fields[field].reason for field in fields)
        reason = f"'{theirs.name}' and '{ours.name}' are both labelled '{label.value}' but {_ARE_NOT}"
        # A label that is merged in stands in the other card's text.
        is_inherited = label.home.source.path == rival.file and label.place == rival.node.place
        place = label.parent["id"] if is_inherited else label
        reason += f" on {listing(fields, most=9)}: {reasons}"
        yield Failure(place, reason, related=_places([theirs, ours], fields))


def declared_comparison(context: Context, declared: Node) -> Comparison | None:
    """None when it cannot be made, which a rule reports."""
    found = _outcome(context, declared)
    return found if isinstance(found, Comparison) else None


def _outcome(context: Context, declared: Node) -> Comparison | BadTerm | None:
    return context.once(("comparison", address_of(declared)), lambda: _declared(context, declared))


def _rivals(namesakes: list[Fact]) -> dict[object, Fact]:
    rivals: dict[object, Fact] = {}
    firsts: dict[int, Fact] = {}
    for fact in namesakes:
        for position, stated in enumerate(fact.data):
            if stated is not None and firsts.setdefault(position, fact).data[position] != stated:
                rivals.setdefault(fact.address, firsts[position])
    return rivals


def _declared(context: Context, declared: Node) -> Comparison | BadTerm | None:
    def words(key: str) -> list[str]:
        return [str(node.value) for node in declared[key].one_or_many() if node.is_given]

    found = [_operands(context, reference) for reference in declared["cards"].items()]
    named = [operands for operands in found if not isinstance(operands, Failure)]
    settings = {
        key: declared.mapping.get(key) for key in ("gate", "margin", "alpha", "cluster", "lower_is_better")
    }
    try:
        terms = terms_of(words("metrics"), words("varies"), words("assume"), **settings)
        return compare_operands(named, terms, lexicon_of(context)) if len(named) == len(found) else None
    except BadTerm as fault:
        return fault


def _operands(context: Context, reference: Node) -> list[Operand] | Failure:
    """A card's id comes first, and then a path."""
    text, config = reference.text or "", reference.home.source.path
    file, name = split_name(text, os.path.dirname(config))
    is_file = file.lower().endswith(DOCUMENTS)
    path = referenced_file(context, reference, file) if is_file and "*" not in file else None
    if isinstance(path, Failure):
        return path
    if (path and name and _has_written_cards(context, path)) or not (
        is_file or _is_path(context, reference, file)
    ):
        node = find_card(context, reference)
        if isinstance(node, Failure):
            return node
        card = WrittenCard(node).for_alignment()
        return [Operand(file if name else "", [card], is_chosen=True, reference=reference)]
    try:
        return [
            operand._replace(reference=reference) for operand in operands_beside(config, text, context.reader)
        ]
    except EvallintError as error:
        source = context.reader.source(path) if path else None
        related = (("here", error.location),) if error.location else ()
        cause = None if source is None or source.is_readable else source
        return Failure(reference, error.message, help=error.help, related=related, cause=cause)


def _is_path(context: Context, reference: Node, file: str) -> bool:
    if not file or file in cards_of_file(context, reference.document.source):
        return False
    beside = os.path.join(os.path.dirname(reference.home.source.path), file)
    is_there = context.workspace.is_file(beside) or context.workspace.is_folder(beside)
    looks_like_one = "/" in file or "*" in file or file.lower().endswith(TABLES + context.reader.suffixes)
    return (is_there or looks_like_one) and not context.facts("cards", file)


def _has_written_cards(context: Context, path: str) -> bool:
    workspace = context.workspace
    return workspace.once(("has cards", path), lambda: bool(card_nodes_in(workspace.source(path))))


def _misaligned(reference: Node, pairs: list[Pair], files: list[str]) -> Failure:
    first = pairs[0]
    causes = by_cause(pairs)
    reasons = "; ".join(
        same[0].reason
        + (f" ({counted(len(same), 'metric')}, such as {same[0].second.card.name})" if len(pairs) > 1 else "")
        for same in causes[:3]
    )
    more = f"; and {counted(len(causes) - 3, 'more cause')}" if len(causes) > 3 else ""
    a, b = (
        (first.a, first.b) if len(pairs) == 1 else (files[first.first.operand], files[first.second.operand])
    )
    verdict = _ARE_NOT if first.verdict == "not_directly_comparable" else "cannot be shown to be comparable"
    fields = listing(causes_in(same[0] for same in causes), most=9)
    related = _places([first.first.card, first.second.card], first.causes)
    return Failure(reference, f"'{a}' and '{b}' {verdict} on {fields}: {reasons}{more}", related=related)


def _places(cards: list[Card], fields: list[str]) -> tuple[tuple[str, Location], ...]:
    """Where each card states the first field that separates them."""
    parts = ALIGNMENT_FIELDS[fields[0]] if fields else ("",)
    part = next((p for p in parts if cards[0].fields.get(p) != cards[1].fields.get(p)), parts[0])
    return tuple((f"in '{card.name}'", card.locate(part)) for card in cards if card.locate)
