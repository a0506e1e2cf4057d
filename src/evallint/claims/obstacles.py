"""Why a figure cannot be recomputed, and which rule says so."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, Literal, TypeVar

from evallint.language.failures import Failure

T = TypeVar("T")
Topic = Literal["table", "strata", "claim"]
"""Reported by PANEL.UNREADABLE, PANEL.STRATA and CLAIM.UNCHECKED."""


class Obstacle(Exception):
    """It has no failure when there are no data to check against, or when another rule reports the cause."""

    def __init__(self, failure: Failure | None = None, topic: Topic = "claim") -> None:
        super().__init__(failure, topic)
        self.failure = failure
        self.topic = topic


def attempt(compute: Callable[[], T]) -> T | Obstacle:
    try:
        return compute()
    except Obstacle as obstacle:
        # A fresh one, since the traceback would keep whole columns alive.
        return Obstacle(obstacle.failure, obstacle.topic)


def if_possible(compute: Callable[[], T]) -> T | None:
    outcome = attempt(compute)
    return None if isinstance(outcome, Obstacle) else outcome


def insist(outcome: T | Obstacle) -> T:
    if isinstance(outcome, Obstacle):
        raise Obstacle(outcome.failure, outcome.topic)
    return outcome


class remembered(Generic[T]):
    """As `cached_property`, but an obstacle is remembered too."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self._slot = f"_remembered_{compute.__name__}"

    def __get__(self, owner: Any, _kind: object = None) -> T:
        if self._slot not in vars(owner):
            vars(owner)[self._slot] = attempt(lambda: self._compute(owner))
        outcome: T | Obstacle = vars(owner)[self._slot]
        return insist(outcome)
