"""A group's card fields, from those of its members, and the weighting that its score implies."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from evallint.comparability.card import Incidental, Unrecorded
from evallint.lm_eval.fields import Fields

BY_SIZE, EQUAL = "by size", "equal"
_ROUNDED_DIGITS = 6


class Member(NamedTuple):
    score: float | None
    size: float | None


def pooled_fields(members: dict[str, Fields]) -> Fields:
    """An entry that all members share stands once; any other is given by member."""
    pooled: Fields = {}
    for field in next(iter(members.values())):
        entries = {name: fields[field] for name, fields in members.items()}
        unknown = next((each for each in entries.values() if isinstance(each, Unrecorded)), None)
        pooled[field] = unknown or {
            key: _pooled({name: each.get(key) for name, each in entries.items()})
            for key in dict.fromkeys(key for each in entries.values() for key in each)
        }
    return pooled


def weighting(score: float | None, tasks: list[Member], parts: list[Member]) -> Any:
    """A results file does not record it. `parts` are the direct members, some of which may be groups."""
    scores = [task.score for task in tasks if task.score is not None]
    if score is None or not scores:
        return Unrecorded("it is inferred from scores, and these are missing")
    tolerance = 1e-9 if round(score, _ROUNDED_DIGITS) != score else 1e-4

    def gives_score(members: list[Member], *, by_size: bool) -> bool:
        terms = [(m.score, (m.size or 0) if by_size else 1) for m in members if m.score is not None]
        total = sum(weight for _, weight in terms)
        mean = sum(value * weight for value, weight in terms) / total if total else math.nan
        return math.isclose(mean, score, rel_tol=tolerance, abs_tol=tolerance)

    has_sizes = all(task.size for task in tasks)
    is_equal = gives_score(tasks, by_size=False)
    is_by_size = gives_score(tasks, by_size=True) if has_sizes else len(set(scores)) == 1
    if is_equal:
        # Where both give this score, it can stand beside a score of either kind.
        return Incidental("equal or by size, which agree here") if is_by_size else EQUAL
    if not is_by_size and gives_score(parts, by_size=False):
        return "equal over subgroups"
    # The harness has no third way.
    if is_by_size or (not has_sizes and min(scores) <= score <= max(scores)):
        return BY_SIZE
    return Unrecorded("neither equal weights nor weights by size give the group's score")


def _pooled(values: dict[str, Any]) -> Any:
    first, *others = values.values()
    if all(type(other) is type(first) and other == first for other in others):
        return first
    return values
