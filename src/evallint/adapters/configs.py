"""Recognising a document that names cards or runs. Every document is asked, so this imports little."""

import re
from collections.abc import Callable
from functools import lru_cache

from evallint.core.spelling import nearest
from evallint.documents.nodes import Node
from evallint.language.context import Context, function
lazy from evallint.model.written_card import is_stated


def _is_comparison(node: Node) -> bool:
    is_gated = re.fullmatch("(?i)better|not.?worse", node["gate"].text or "")
    return bool(is_gated) or any(card.text for card in node["cards"].items())


_MARKS: dict[str, Callable[[Node], bool]] = {
    "com": lambda comparison: any(map(_is_comparison, [comparison, *comparison.children()])),
    "cla": lambda claim: "card" in claim.mapping,
}


@lru_cache(maxsize=256)
def _marked_keys(keys: tuple[str, ...]) -> list[tuple[str, Callable[[Node], bool]]]:
    """A slip in the block's own name must not turn its checks off."""
    alike = [key for key in keys if key[:3].lower() in _MARKS]
    return [
        (key, _MARKS[key[:3].lower()])
        for key in alike
        if nearest(key, ["comparisons", "claims"], likeness=0.8)
    ]


@function(nodes=True)
def names_cards(context: Context, root: Node) -> bool:
    """Whether a document's `comparisons` or `claims` are ours. Both are everyday words."""
    for key, mark in _marked_keys(tuple(root.mapping)):
        if root[key].text is None and any(map(mark, root[key].items() or [root[key]])):
            return True
    return False


@function(nodes=True, implicit_value=True)
def unstated(context: Context, block: Node, keys: Node) -> list[str]:
    """Those of the keys that have no real value. One whose fault is already reported is not among them."""
    written = block.document.at(block.path)
    fields = ((key.value, written[key.value]) for key in keys.items() if key.text)
    return [key for key, node in fields if not is_stated(key, node) and not context.is_invalid(node)]


@function(nodes=True)
def has_marked_table(context: Context, root: Node) -> bool:
    """Whether a Markdown file has an `<!-- evallint: ... -->` comment outside its blocks of code."""
    return bool(getattr(root.document.source, "marked_tables", None))
