"""Where the chapter's blocks stand in a document: at its top, and under each task."""

from __future__ import annotations

from evallint.documents.nodes import Node

GATE_KEYS = ("alpha", "B", "correction")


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


def each_gate(gates: Node) -> list[Node]:
    """`gates` is a list, a mapping by name, or a single gate."""
    listed = [gate for gate in gates.children() if type(gate.value) is dict]
    is_single = any(key in gates.mapping for key in GATE_KEYS) or (gates.mapping and not listed)
    return [gates] if is_single else listed


def promotions(root: Node) -> list[Node]:
    return [claim for claim in root["claims"].items() if claim["promote"].value is True]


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
    return int(number) if number is not None and number >= 1 and number == int(number) else None


def is_blank(node: Node) -> bool:
    """Absent, null or empty text."""
    return not node.is_given or (node.text is not None and not node.text.strip())
