"""What the rules know of how a harness file was read."""

from __future__ import annotations

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check, function
from evallint.lm_eval.reading import HarnessFile


@function(nodes=True)
def harness_kind(context: Context, node: Node) -> str | None:
    """`task`, `python task`, `group`, `possible group` or `template`; null for any other file."""
    return node.document.kind if isinstance(node.document, HarnessFile) else None


@check()
def includes_resolve(context: Context, node: Node) -> list[Failure]:
    return node.document.faults if isinstance(node.document, HarnessFile) else []


def is_whole_task(config: Node) -> bool:
    """Whether the harness builds a task from these keys alone, so that an absent key takes its default."""
    file = config.document
    return (
        config.parent is None
        and isinstance(file, HarnessFile)
        and file.is_whole
        and file.kind == "task"
        and "task_list" not in file.data
    )
