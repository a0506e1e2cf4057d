"""The smallest text edits that change one key or one scalar, and applying them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from evallint.documents import scalars
from evallint.documents.nodes import Node
from evallint.documents.source import Span
from evallint.findings import Edit

_NEEDS_NO_QUOTES = r"\w(?:[\w ./+-]*[\w./+-])?"


def replace_value(node: Node, value: object, *, safe: bool = True) -> tuple[Edit, ...]:
    """Give a scalar a new value in the quoting that it has. No edit where that cannot be done."""
    is_scalar = node.exists and not isinstance(node.value, dict | list)
    return _rewrite(node, node.value_span, value, safe) if is_scalar and node.place.is_exact else ()


def rename_key(node: Node, name: str) -> tuple[Edit, ...]:
    span = node.place.key
    return _rewrite(node, span, name, safe=True) if span else ()


def write_scalar(value: object, quote: str = "") -> str:
    """YAML for a value, which YAML 1.1 and 1.2 both read back as that value."""
    if isinstance(value, str):
        if quote == "'" and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        is_plain = re.fullmatch(_NEEDS_NO_QUOTES, value)
        if (
            not quote
            and is_plain
            and scalars.read_plain(value) == value == scalars.read_plain_as_pyyaml(value)
        ):
            return value
    written = json.dumps(value, ensure_ascii=not str(value).isprintable())
    # YAML 1.1 takes 1e-06 for text.
    return written.replace("e", ".0e") if type(value) is float and "." not in written else written


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits in order of place. One that overlaps an earlier one is left for the next round."""
    parts: list[str] = []
    done = 0
    for edit in sorted(set(edits)):
        if edit.start >= done:
            parts += (text[done : edit.start], edit.text)
            done = edit.end
    return "".join(parts) + text[done:]


def _rewrite(node: Node, span: Span, value: object, safe: bool) -> tuple[Edit, ...]:
    old = node.home.source.text[slice(*span)]
    # An empty value has no place of its own, and a block scalar's text runs on over its line ends.
    if not old or old[0] in "|>&!":
        return ()
    new = write_scalar(value, old[0] if old[0] in "'\"" else "")
    return (Edit(*span, new, safe),) if new != old else ()
