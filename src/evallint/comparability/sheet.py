"""What cards and declared comparisons add to an audit."""

from __future__ import annotations

from evallint.comparability.comparison import Comparison
from evallint.comparability.comparison_rules import declared_comparison
from evallint.comparability.written_cards import as_name, card_nodes
from evallint.documents.nodes import Document, Node
from evallint.language.context import Context
from evallint.sheets import Requirement, Sheet
from evallint.spelling import counted


def sheet(document: Document, context: Context) -> Sheet | None:
    root = document.root
    requirements = []
    # A study's own checklist begins with its cards.
    if (cards := card_nodes(root)) and not (root["claims"].items() or root["panel"].mapping):
        met = f"all fourteen fields are stated in {counted(len(cards), 'card')}"
        title = "Metric cards are complete and consistent"
        place = cards[0]["id"].locate()
        requirements.append(
            Requirement("cards", title, "slide 3", ("CARD.",), place, met, warnings=("CARD.COMPLETE",))
        )
    if declared := _declared(root):
        met = f"the cards align in {counted(len(declared), 'comparison')}"
        title = "Compared metrics are directly comparable"
        rules = ("COMPARE.", "CARD.REFERENCE")
        requirements.append(
            Requirement("comparisons", title, "slide 20", rules, root["comparisons"].locate(), met)
        )
    return Sheet(requirements, []) if requirements else None


def comparisons(document: Document, context: Context) -> list[tuple[str, Comparison]]:
    named = ((as_name(node["id"]) or str(node.key), node) for node in _declared(document.root))
    return [(name, found) for name, node in named if (found := declared_comparison(context, node))]


def _declared(root: Node) -> list[Node]:
    return [node for node in root["comparisons"].items() if node["cards"].items()]
