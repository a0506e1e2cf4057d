"""The rule function that finds template text left in a config."""

import re
from collections.abc import Iterator

from evallint.core.spelling import listing
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.language.selectors import read_selector, select
from evallint.language.values import name_of, show

_CHOICES = r"[\w-]+(?: ?\| ?[\w-]+)+\??"
_BLANK = r"<[^\W\d][^<>=]*>"

_CARDS = ("$.metric_card", "$.metric_cards[*]")
_OWNERS = ("$", "$.tasks[*]")
# Elsewhere the keys are the user's, and `yes|no` or `<eos>` may be just what is meant.
_TERMS = (
    *(f"{owner}.{block}" for owner in _OWNERS for block in ("significance", "uncertainty")),
    *(f"{owner}.metrics[*].{key}" for owner in _OWNERS for key in ("name", "unit", "agg")),
    *(f"{owner}.gates[*].{key}" for owner in _OWNERS for key in ("id", "alpha", "B", "correction")),
    *(f"{card}.{key}" for card in _CARDS for key in ("event", "aggregation", "uncertainty")),
    "$.metrology",
    "$.export_manifest.references",
    "$.claims[*].scope",
)
_PROSE_OWNERS = (*_CARDS, "$.metrics[*].thresholds", "$.claims[*]", "$.panel", "$.plan", "$.conclusion")
_PROSE = tuple(f"{owner}.*" for owner in _PROSE_OWNERS)
_MATHEMATICS = ("formulas", "prior", "likelihood")


def no_placeholders(context: Context, root: Node) -> Iterator[Failure]:
    text = root.document.source.text
    # A backslash may be an escape that spells either sign.
    if "|" not in text and "<" not in text and "\\" not in text:
        return
    terms = {leaf.path: leaf for node in _selected(_TERMS, root) for leaf in node.texts(_holds_terms)}
    for path, node in ({node.path: node for node in _selected(_PROSE, root)} | terms).items():
        value = (node.text or "").strip()
        if re.fullmatch(_BLANK, value):
            yield _left_in(node, "replace it with your own value")
        elif "|" in value and path in terms and re.fullmatch(_CHOICES, value):
            choices = [choice.strip(" ?") for choice in value.split("|")]
            yield _left_in(node, f"choose {listing(choices, 'or')}")


def _selected(selectors: tuple[str, ...], root: Node) -> Iterator[Node]:
    return (node for text in selectors for node in select(read_selector(text), root))


def _holds_terms(node: Node) -> bool:
    return node.key not in _MATHEMATICS and not str(node.key).startswith("x-")


def _left_in(node: Node, advice: str) -> Failure:
    reason = f"{name_of(node)} is still the template's text {show(node.value)}"
    return Failure(node, reason, "not filled in", advice)
