"""What a rule function reports when something is wrong."""

from typing import NamedTuple

from evallint.documents.edits import replace_value
from evallint.documents.nodes import Node
from evallint.findings import Edit, Level, Location
from evallint.spelling import did_you_mean


class Failure(NamedTuple):
    """A reason, at a node. An absent node is reported at its nearest ancestor."""

    node: Node
    reason: str
    label: str = ""
    help: str = ""
    """Replaces the rule's own help."""
    level: Level | None = None
    """Lowers the rule's level for this failure."""
    related: tuple[tuple[str, Node | Location], ...] = ()
    edits: tuple[Edit, ...] = ()
    on_key: bool = False
    unreported: str = ""
    """Stands for the faults that this one hides, which are part of its identity."""
    is_error: bool = False
    """The assertion had no value, so a rule's own message would not say what is wrong."""


class Failed:
    """A false result that already knows its reasons."""

    __slots__ = ("failures",)

    def __init__(self, failures: list[Failure]) -> None:
        self.failures = failures

    def __bool__(self) -> bool:
        return False


def not_among(node: Node, reason: str, allowed: list[object], label: str) -> Failure:
    """A value outside a set. Mere letter case is mended; anything else is only suggested."""
    words = [choice for choice in allowed if isinstance(choice, str)]
    same = [word for word in words if word.casefold() == node.value.casefold()] if node.text else []
    edits = replace_value(node, same[0]) if len(same) == 1 else ()
    return Failure(node, reason, label, did_you_mean(node.value, words), edits=edits)
