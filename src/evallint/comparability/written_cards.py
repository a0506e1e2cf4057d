"""Cards as people write them, under `metric_card` and `metric_cards`."""

from __future__ import annotations

import re
from collections import Counter

from evallint.comparability.card import ALIASES, CARD_FIELDS, Card, Unrecorded
from evallint.comparability.vocabulary import PLAIN
from evallint.documents.nodes import Node, documents_of
from evallint.documents.source import Source
from evallint.documents.workspace import Workspace
from evallint.findings import Location


def cards_in(path: str, workspace: Workspace) -> list[Card] | None:
    nodes = card_nodes_in(workspace.source(path))
    uses = Counter(map(card_id, nodes))
    cards = [(card_of(node), uses[card_id(node)] > 1 and version_of(node)) for node in nodes]
    return [
        card._replace(name=f"{card.name}@{version}") if version else card for card, version in cards
    ] or None


def card_nodes(root: Node) -> list[Node]:
    return [node for node in (root["metric_card"], *root["metric_cards"].items()) if type(node.value) is dict]


def card_nodes_in(source: Source) -> list[Node]:
    return [node for document in documents_of(source) for node in card_nodes(document.root)]


def card_field(card: Node, name: str) -> Node:
    """A card field under either of its names: `surfaces` may be written `surface`."""
    node = card[name]
    return card[ALIASES[name]] if not node.is_given and ALIASES.get(name) in card.mapping else node


def card_id(card: Node) -> str:
    return as_name(card["id"])


def as_name(node: Node) -> str:
    """An id or a version may be a number."""
    return str(node.value) if isinstance(node.value, str | int | float) else ""


def version_of(card: Node) -> str:
    """As typed, since 1.10 is not 1.1."""
    version = card["version"]
    return version.typed if type(version.value) is float else as_name(version)


def version_order(version: str) -> tuple[int, ...] | None:
    """None for a version that is not made of numbers. `1`, `1.0` and `v1` are one version."""
    found = re.fullmatch(r"v?(\d{1,9}(?:\.\d{1,9})*?)(?:\.0)*", version)
    return tuple(map(int, found[1].split("."))) if found else None


def contradicts_alias(card: Node, name: str) -> bool:
    """Whether a card states a field under both names, with two meanings."""
    if name not in ALIASES or not (card[name].is_given and card[ALIASES[name]].is_given):
        return False
    return PLAIN.meaning(card[name].value) != PLAIN.meaning(card[ALIASES[name]].value)


def card_of(card: Node) -> Card:
    fields = {
        name: Unrecorded(f"it has both {name} and {ALIASES[name]}")
        if contradicts_alias(card, name)
        else node.value
        for name in (*CARD_FIELDS, "higher_is_better")
        if (node := card_field(card, name)).is_given
    }

    def locate(name: str) -> Location:
        node = card_field(card, name or "id")
        return (node if node.exists else card["id"]).locate()

    name = card_id(card) or (f"card {card.key + 1}" if isinstance(card.key, int) else "card")
    return Card(name, fields, card["label"].text or "", locate=locate)
