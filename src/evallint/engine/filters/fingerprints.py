"""Names for faults that outlast moved lines, reordered items and reworded messages.

Baselines store them, so they must not change.
"""

import json
from typing import Any

from evallint.core.findings import Identity
from evallint.core.store import digest_of
from evallint.documents.nodes import Node, item_name
from evallint.language.context import Failure


class Fingerprints:
    def __init__(self) -> None:
        self._digests: dict[int, tuple[Any, str]] = {}

    def of(self, rule_id: str, failure: Failure) -> tuple[str, Identity]:
        """Another wrong value at the same place is another fault."""
        node = failure.node
        # It must not depend on which of a template's heirs led here.
        route = (item_name(node.home.data), *self._route(node))
        hidden = [(self._route(other.node), self._wrong(other)) for other in failure.hidden]
        scalar = None if not node.exists or isinstance(node.value, dict | list) else str(node.value)
        reasons = "".join(other.reason for other in failure.hidden)
        identity = Identity(route, scalar, failure.reason, reasons, failure.lacking)
        return digest_of(rule_id, route, self._wrong(failure), hidden), identity

    def _wrong(self, failure: Failure) -> object:
        node = failure.node
        if failure.lacking or not node.exists:
            return sorted(failure.lacking)
        if not isinstance(node.value, dict | list):
            return str(node.value)
        if failure.found is not None:
            return json.dumps(failure.found, sort_keys=True, default=str)
        return "" if failure.on_key or node.parent is None else self._content(node.value)

    def _route(self, node: Node) -> list[str]:
        if node.parent is None:
            return []
        step = node.key if isinstance(node.key, str) else item_name(node.value) or self._content(node.value)
        return [*self._route(node.parent), step]

    def _content(self, value: Any) -> str:
        if not isinstance(value, dict | list):
            return ""
        if id(value) not in self._digests:
            self._digests[id(value)] = value, digest_of(value)
        return self._digests[id(value)][1]
