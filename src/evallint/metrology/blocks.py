"""Finding the chapter's blocks, at the top of a document and under each task, and reading their fields."""

from __future__ import annotations

from collections.abc import Iterator

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.values import show
from evallint.spelling import listing

GATE_KEYS = ("alpha", "B", "correction")
_MOST = 10**15


def owners(root: Node) -> list[Node]:
    """The mappings that may hold blocks."""
    return [root, *root["tasks"].children()] if "tasks" in root.mapping else [root]


def blocks(root: Node, name: str) -> list[Node]:
    return [owner[name] for owner in owners(root) if name in owner.mapping]


def beside(block: Node, name: str) -> Node:
    """The block of that name which goes with this one: its task's own, or else the document's."""
    own = (block.parent or block)[name]
    return own if own.exists else block.document.root[name]


def metric_name(metric: Node) -> str | None:
    return metric["name"].text or (metric.key if isinstance(metric.key, str) else None)


def has_flagged_name(context: Context, metrics: Node) -> bool:
    """If so, a name that seems to be unknown may be meant for that very metric."""
    return any(context.is_silenced(metric["name"].path) for metric in metrics.children())


def each_gate(gates: Node) -> list[Node]:
    """`gates` is a list, a mapping by name, or a single gate."""
    listed = [gate for gate in gates.children() if type(gate.value) is dict]
    is_single = any(key in gates.mapping for key in GATE_KEYS) or (gates.mapping and not listed)
    return [gates] if is_single else listed


def symbol_units(root: Node) -> list[Node]:
    symbols = root["metrology"]["symbols"]
    return symbols.children() if symbols.mapping else []


def promotions(root: Node) -> list[Node]:
    return [claim for claim in root["claims"].items() if claim["promote"].value is True]


def lacking(context: Context, owner: Node, keys: tuple[str, ...], title: str) -> Iterator[Failure]:
    """One failure for the absent keys, and one for each that is there with no value."""
    fields = owner.mapping
    if absent := [key for key in keys if key not in fields and not context.is_silenced(owner[key].path)]:
        names = listing(map(show, absent))
        yield Failure(owner[absent[0]], f"{title} lacks {names}", f"needs {names}")
    yield from (
        Failure(owner[key], f"{title} leaves {show(key)} empty") for key in keys if fields.get(key, 0) is None
    )


def tails_of(significance: Node) -> int:
    return 1 if significance["tails"].value == "one" else 2


def positive(node: Node) -> float | None:
    number = node.number
    return number if number is not None and number > 0 else None


def probability(node: Node) -> float | None:
    number = node.number
    return number if number is not None and 0 < number < 1 else None


def whole_count(node: Node) -> int | None:
    number = node.number
    return int(number) if number is not None and 1 <= number <= _MOST and number == int(number) else None


def is_blank(node: Node) -> bool:
    """Absent, null or empty text."""
    return not node.is_given or (node.text is not None and not node.text.strip())
