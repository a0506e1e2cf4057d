"""Names for faults that outlast moved lines and reordered items.

Baselines store them, so they must not change.
"""

from __future__ import annotations

from typing import Any

from evallint.documents.nodes import Node
from evallint.store import digest_of

_NAMING_KEYS = ("id", "name", "task", "metric")


class Fingerprints:
    def __init__(self) -> None:
        self._digests: dict[int, tuple[Any, str]] = {}

    def of(self, rule_id: str, node: Node, reason: str) -> str:
        """Another wrong value at the same place is another fault."""
        is_scalar = node.exists and not isinstance(node.value, dict | list)
        return digest_of(rule_id, self._route(node), str(node.value) if is_scalar else reason)

    def _route(self, node: Node) -> list[str]:
        if node.parent is None:
            return [_name(node.value)]
        step = node.key if isinstance(node.key, str) else _name(node.value) or self._content(node.value)
        return [*self._route(node.parent), step]

    def _content(self, value: Any) -> str:
        if not isinstance(value, dict | list):
            return ""
        if id(value) not in self._digests:
            self._digests[id(value)] = value, digest_of(value)
        return self._digests[id(value)][1]


def _name(value: Any) -> str:
    keys = _NAMING_KEYS if isinstance(value, dict) else ()
    return next((f"{key}={value[key]}" for key in keys if isinstance(value.get(key), str | int)), "")
