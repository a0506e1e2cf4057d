"""What a slow library made of a text, kept so that a later run need not import it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

from evallint import store

# The cache holds a bounded number of entries, and a flood of odd units must not push out the rest.
_MOST_SAVED_BY_A_PROCESS = 100
_saved = count()


def remembered(kind: str, key: str, read: Callable[[], list[Any]]) -> list[Any]:
    """Each text has its own entry, so workers that run at once never overwrite each other's."""
    reading: list[Any] | None = store.load(kind, key)
    if reading is None:
        reading = read()
        if next(_saved) < _MOST_SAVED_BY_A_PROCESS:
            store.save(kind, key, reading)
    return reading
