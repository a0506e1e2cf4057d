"""Writing seals into a file's cards and plan, leaving every other character as it was."""

import json
import os
from typing import Any, NamedTuple

from evallint.commands.fix import FixedFile
from evallint.core.files import confined, read_file, top_of_repository
from evallint.core.findings import Edit, EvallintError
from evallint.core.spelling import listing
from evallint.documents.edits import add_entry, apply_edits, write_scalar
from evallint.documents.nodes import Node, documents_of
from evallint.documents.source import Source
from evallint.documents.text import encode_like, line_end_of
from evallint.model import seals
from evallint.model.written_card import card_id, card_nodes


class Freezing(NamedTuple):
    file: FixedFile
    sealed: list[str]
    already_sealed: list[str]


def freeze(name: str, date: str) -> Freezing:
    """Nothing is written. A broken seal is never replaced, since that would hide the change."""
    here = os.getcwd()
    path = confined(name, top_of_repository(here) or here)
    source = Source(path, read_file(path)).sound()
    targets = _sealable(source)
    if not targets:
        raise EvallintError(f"{os.path.relpath(path)} has no metric card and no plan to freeze")
    fresh = [node for node in targets if _needs_seal(node)]
    # The record goes last, unless a block of text ends the mapping and would lose or gain a line.
    for first in (False, True):
        edits = [_edit(node, seals.seal_of(node, date), first=first) for node in fresh]
        new = encode_like(apply_edits(source.text, edits), source.raw)
        after = Source(path, new)
        is_same = not after.problems and _unsealed(after) == _unsealed(source)
        if is_same and not any(map(_needs_seal, _sealable(after))):
            names = [_name(node) for node in fresh]
            return Freezing(
                FixedFile(path, source.raw, new), names, sorted(set(map(_name, targets)) - set(names))
            )
    advice = "write the card or plan as a plain block of `key: value` lines, with no alias to it elsewhere"
    raise EvallintError("the record cannot be added without changing the content", fresh[0].locate(), advice)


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


def _edit(node: Node, seal: dict[str, Any], *, first: bool) -> Edit:
    source, old = node.document.source, node[seals.KEY]

    def written(indent: int | None) -> str:
        return (
            json.dumps({seals.KEY: seal})[1:-1]
            if indent is None
            else _block(seal, indent, line_end_of(source.text))
        )

    if seals.is_own(old) and (key := old.place.key):
        indent = None if source.text[node.value_span[0]] == "{" else source.lines.position(key[0])[1] - 1
        return Edit(key[0], max(old.place.value[1], key[1] + 1), written(indent))
    return add_entry(node, written, first=first)


def _block(seal: dict[str, Any], indent: int, line_end: str) -> str:
    def inline(value: Any) -> str:
        if isinstance(value, dict):
            return (
                "{" + ", ".join(f"{write_scalar(key)}: {inline(item)}" for key, item in value.items()) + "}"
            )
        return write_scalar(value, '"')

    lines = [f"{seals.KEY}:", *(f"{' ' * indent}  {key}: {inline(value)}" for key, value in seal.items())]
    return line_end.join(lines)


def _unsealed(source: Source) -> str:
    """Every value but the seals. A card's template, which has the card's own text, is sealed with it."""
    sealed = {id(node.value) for node in _sealable(source)}

    def strip(item: Any) -> Any:
        if isinstance(item, dict):
            return {k: strip(inner) for k, inner in item.items() if k != seals.KEY or id(item) not in sealed}
        return list(map(strip, item)) if isinstance(item, list) else item

    return json.dumps(strip(source.data), sort_keys=True)
