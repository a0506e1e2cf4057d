"""The amounts in a metric's thresholds, such as the `0.5 s` of `p99 <= 0.5 s`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evallint.documents.nodes import Node
from evallint.metrology.blocks import metric_name
from evallint.metrology.units import MULTIPLIER, NUMBER, Amount, read_amount

_CLAUSES = r"\b(?:and|or|AND|OR)\b|[&|;]|,(?!\d)"
_OPERANDS = r"[<>=≤≥±]+|!=|(?<=\s)[-+](?=\s)"
_NOT_UNITS = r"(?:for|on|at|over|of|vs|when|if|in \S+|baseline|th|st|nd|rd|xx)\b"
# The unit ends at the first space that no operator bridges. What follows is prose: `200 ms for 5 min`.
_UNIT = r"(?:/ ?)?(?:[^\W\d]|[%‰°$€])(?: ?(?:/|per ) ?(?:\d+[kKM]? )?|[^\s@().\[\]{}]|\.\d|\([^\s()]*\))*"
_RANGE_START = r"(?:[\d.]{1,30}[-–,])??"
_AMOUNT = rf"{_RANGE_START}((?>{NUMBER}(?:{MULTIPLIER})?) *(?!{_NOT_UNITS}){_UNIT})( ?(?:of|baseline)\b)?"
_STATISTIC = r"[pPq][\d._]+|mean|avg|median|min|max|value"


class Bound(NamedTuple):
    node: Node
    amount: Amount
    is_absolute: bool
    """It bounds the metric's own value, as `p99 <= 5 %` does and `drop <= 5 %` or `5 % of x` does not."""


def bounds_of(metric: Node) -> Iterator[Bound]:
    """Only those that name a unit; a bare number is in the metric's."""
    for node in metric["thresholds"].children():
        for clause in re.split(_CLAUSES, node.text or ""):
            operands = [operand.strip().lstrip("(").strip() for operand in re.split(_OPERANDS, clause)]
            written = [re.match(_AMOUNT, operand) for operand in operands]
            subjects = [text for text, found in zip(operands, written, strict=True) if not found]
            is_absolute = len(subjects) == 1 and _is_own_value(subjects[0], metric)
            for found in filter(None, written):
                if amount := read_amount(found[1]):
                    yield Bound(node, amount, is_absolute and not found[2])


def _is_own_value(subject: str, metric: Node) -> bool:
    return subject == metric_name(metric) or re.fullmatch(_STATISTIC, subject) is not None
