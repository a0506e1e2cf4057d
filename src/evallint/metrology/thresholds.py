"""The amounts in a metric's thresholds, such as the `0.5 s` of `p99 <= 0.5 s`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from evallint.documents.nodes import Node
from evallint.metrology.blocks import metric_name
from evallint.metrology.units import NUMBER, Amount, read_amount

_CLAUSES = r"\b(?:and|or)\b|[&|;]|,(?!\d)"
_OPERANDS = r"[<>=≤≥±]+|!=|(?<=\s)[-+](?=\s)"
# The unit ends at the first space that no operator bridges. What follows is prose: `200 ms for 5 min`.
_AMOUNT = rf"(?>{NUMBER}) *(?!(?:for|on|at|over|of|vs|when|if|in \S+)\b)(?:/ ?)?(?:[^\W\d]|[%‰°$€])"
_REST_OF_UNIT = r"(?: ?(?:/|per ) ?(?:\d+[kKM]? )?|[^\s@()]|\([^\s()]*\))*"
_STATISTIC = r"[pPq][\d._]+|mean|avg|median|min|max|value"


class Bound(NamedTuple):
    node: Node
    amount: Amount
    is_absolute: bool
    """It bounds the metric's own value, as `p99 <= 5 %` does and `regression <= 5 %` does not."""


def bounds_of(metric: Node) -> Iterator[Bound]:
    """Only those that name a unit; a bare number is in the metric's."""
    for node in metric["thresholds"].children():
        for clause in re.split(_CLAUSES, node.text or ""):
            operands = [operand.strip().lstrip("(").strip() for operand in re.split(_OPERANDS, clause)]
            written = [re.match(_AMOUNT + _REST_OF_UNIT, operand) for operand in operands]
            subjects = [text for text, found in zip(operands, written, strict=True) if not found]
            is_absolute = len(subjects) == 1 and _is_own_value(subjects[0], metric)
            for found in filter(None, written):
                if amount := read_amount(found[0]):
                    yield Bound(node, amount, is_absolute)


def _is_own_value(subject: str, metric: Node) -> bool:
    return subject == metric_name(metric) or re.fullmatch(_STATISTIC, subject) is not None
