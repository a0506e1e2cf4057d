"""The declared denominator flow: what each stage takes in, keeps and excludes."""

from collections.abc import Iterator
from typing import NamedTuple

from evallint.claims.labels import label_of
from evallint.documents.nodes import Node


class Stage(NamedTuple):
    node: Node
    name: str
    before: int | None
    """What the stage before it kept."""
    entered: int
    kept: int
    excluded: dict[str, int]


def stages_of(flow: Node) -> Iterator[Stage]:
    """A stage with no `in` takes what the last kept. One with a count that is not whole is left out."""
    before = None
    for number, node in enumerate(flow.items(), 1):
        kept, excluded = node["kept"].value, node["excluded"]
        entered = node["in"].value if node["in"].is_given else before
        counts = [kept, *excluded.mapping.values(), *([] if entered is None else [entered])]
        if all(type(count) is int for count in counts) and (
            type(excluded.value) is dict or not excluded.is_given
        ):
            entered = kept + sum(excluded.mapping.values()) if entered is None else entered
            yield Stage(
                node, label_of(node["stage"]) or f"stage {number}", before, entered, kept, excluded.mapping
            )
        before = kept if type(kept) is int else None
