"""Writing seals into a file's cards and plan, leaving every other character as it was."""

from __future__ import annotations

import json
import os
import re
from typing import Any, NamedTuple

from evallint.comparability import seals
from evallint.comparability.written_cards import card_id, card_nodes
from evallint.documents.edits import apply_edits, write_scalar
from evallint.documents.nodes import Node, documents_of
from evallint.documents.source import Source
from evallint.documents.text import encode_like, line_end_of
from evallint.documents.workspace import read_file
from evallint.engine.fixes import MendedFile
from evallint.errors import EvallintError
from evallint.findings import Edit
from evallint.spelling import listing

_LINE = re.compile(r"( *)([^\r\n]*)(?:\r\n?|\n|$)")


class Freezing(NamedTuple):
    file: MendedFile
    sealed: list[str]
    already_sealed: list[str]


def freeze(path: str, date: str) -> Freezing:
    """Nothing is written. A broken seal is never replaced, since that would hide the change."""
    source = Source(path, read_file(path)).sound()
    targets = _sealable(source)
    if not targets:
        raise EvallintError(f"{os.path.relpath(path)} has no metric card and no plan to freeze")
    fresh = [node for node in targets if _needs_seal(node)]
    text = apply_edits(source.text, [_edit(node, seals.seal_of(node, date)) for node in fresh])
    new = encode_like(text, source.raw)
    after = Source(path, new)
    if (
        after.problems
        or _unsealed(after.data) != _unsealed(source.data)
        or any(map(_needs_seal, _sealable(after)))
    ):
        advice = "write the card or plan as a plain block of `key: value` lines"
        raise EvallintError(
            "the record cannot be added without changing the content", fresh[0].locate(), advice
        )
    names = [_name(node) for node in fresh]
    return Freezing(MendedFile(path, source.raw, new), names, sorted(set(map(_name, targets)) - set(names)))


def _sealable(source: Source) -> list[Node]:
    roots = [document.root for document in documents_of(source)]
    return [node for root in roots for node in (*card_nodes(root), root["plan"]) if node.mapping]


def _name(node: Node) -> str:
    return "the plan" if seals.is_plan(node) else f"the card '{card_id(node)}'"


def _needs_seal(node: Node) -> bool:
    seal = node[seals.KEY]
    if not seals.is_own(seal) or seal.value is True or not seal.value:
        return True
    if not seals.is_record(seal):
        raise EvallintError(
            f"{_name(node)} has a `frozen` that evallint did not write", seal.locate(), "rename or remove it"
        )
    if seals.is_superseded(seal):
        return True
    changed = seals.changed_fields(seal)
    if changed is None or (seals.is_plan(node) and node.document.root["deviations"].items()):
        return False
    advice = (
        "log the change under `deviations`"
        if seals.is_plan(node)
        else "raise its version, then freeze it again"
    )
    message = f"{_name(node)} is already frozen, and has changed since: {listing(changed)}"
    raise EvallintError(message, seal.locate(), advice)


def _edit(node: Node, seal: dict[str, Any]) -> Edit:
    source, old = node.document.source, node[seals.KEY]
    text = source.text
    start, end = node.value_span
    indent = source.lines.position(start)[1] - 1
    is_flow = text[start] == "{"
    written = json.dumps({seals.KEY: seal})[1:-1] if is_flow else _block(seal, indent, line_end_of(text))
    if seals.is_own(old) and (key := old.place.key):
        return Edit(key[0], max(old.place.value[1], key[1] + 1), written)
    if is_flow:
        last = len(text[start : end - 1].rstrip()) + start
        if "#" in text[max(start, text.rfind("\n", start, last)) : last]:
            return Edit(start + 1, start + 1, f"{written}, ")
        return Edit(last, last, f"{'' if text[last - 1] == ',' else ','} {written}")
    last = _end_of_block(text, start, indent)
    return Edit(last, last, line_end_of(text) + " " * indent + written)


def _block(seal: dict[str, Any], indent: int, line_end: str) -> str:
    def inline(value: Any) -> str:
        if isinstance(value, dict):
            return (
                "{" + ", ".join(f"{write_scalar(key)}: {inline(item)}" for key, item in value.items()) + "}"
            )
        return write_scalar(value, '"')

    lines = [f"{seals.KEY}:", *(f"{' ' * indent}  {key}: {inline(value)}" for key, value in seal.items())]
    return line_end.join(lines)


def _end_of_block(text: str, start: int, indent: int) -> int:
    """The end of the mapping's last line. Spans do not say, since an alias has that of its anchor."""
    last = start
    for line in _LINE.finditer(text, start):
        content = line[2].strip()
        if line.start() == start or (content and len(line[1]) >= indent):
            last = line.end(2)
        elif content and not content.startswith("#"):
            break
    return last


def _unsealed(value: Any) -> str:
    def strip(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: strip(inner) for key, inner in item.items() if key != seals.KEY}
        # A last line gains a line end when the record follows it.
        return (
            list(map(strip, item))
            if isinstance(item, list)
            else item.rstrip("\n")
            if isinstance(item, str)
            else item
        )

    return json.dumps(strip(value), sort_keys=True)
