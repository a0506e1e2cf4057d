"""Gathering a document's facts for the rules across files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from evallint.documents.nodes import Node
from evallint.engine.plan import Plan
from evallint.language.compiler import Term
from evallint.language.context import Context, NeedsProject
from evallint.language.values import EvaluationError


def gather_facts(plan: Plan, root: Node, context: Context) -> Iterator[list[Any]]:
    """Each is `[kind, key, data, document, path]`. A node that has no key offers no fact."""
    for gatherer, nodes in plan.facts.matches(root).items():
        key_term, data_term = gatherer.terms
        for node in nodes:
            if (key := _value(key_term, node, context)) is not None:
                yield [gatherer.name, key, _value(data_term, node, context), root.document.index, node.path]


def _value(term: Term, node: Node, context: Context) -> Any:
    try:
        return term.evaluate(node, context)
    except (EvaluationError, NeedsProject):
        return None
