"""A YAML parser's events to plain data, and on request to the offsets of every key and value."""

import json
import math
import re
import sys
from array import array
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from evallint.documents import scalars
from evallint.documents.scalars import MERGE
from evallint.documents.text import MAX_ALIASED_NODES, MAX_DEPTH, Path, Problem, Unreadable, repeated_key

# A word, a colon and a value with no space between them. A URL is not one.
_GLUED = re.compile(r"[^\W\d][\w.-]*:(?!//)(?=\S)")
# Plain scalars that need no attention, by their text. Keys and enums repeat across a whole run.
_ORDINARY: dict[str, Any] = {}
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 50_000, 100
_LONG_CONTAINER = 200
_CHARACTERS_PER_NODE = 50


class Builder:
    """Builds the documents of one text.

    With `marked`, `marks` holds for each list a start and an end per item, and for each mapping a
    start and an end per key and per value, in the container's own order. An alias or a merged key
    carries the offsets of the text that it stands for. With `sparse`, the insides of the later items
    of a long container go unmarked; that needs a text with no anchor.
    """

    def __init__(self, *, marked: bool, as_pyyaml: bool, sparse: bool = False) -> None:
        self._marked_items = _LONG_CONTAINER if sparse else sys.maxsize
        self.documents: list[Any] = []
        self.marked = marked
        self.marks: dict[int, tuple[Any, array[int]]] = {}
        self.duplicates: list[Problem] = []
        self.ambiguous: list[Problem] = []
        self.glued_colons: list[int] = []
        """Offsets just after colons that make one flow key of what was meant as key and value."""
        self.glued_values: list[tuple[int, int]] = []
        """The spans of values that may have been meant as a block of keys."""
        self.has_non_finite = False
        self.needs_yaml_1_2 = False
        self._as_pyyaml = as_pyyaml
        self._open: list[tuple[Any, list[Any], array[int] | None]] = []
        self._anchors: dict[str, tuple[Any, int, int] | None] = {}
        self._measures: dict[int, tuple[Any, int, int]] = {}
        self._aliased_nodes = 0
        self._merge_marks_seen = 0

    def build(self, stream: Iterable[Any], events: ModuleType) -> None:
        """Every node of every file passes through this loop, so the rare cases are kept out of it."""
        scalar, alias = events.ScalarEvent, events.AliasEvent
        mapping_start, mapping_end = events.MappingStartEvent, events.MappingEndEvent
        list_start, list_end = events.SequenceStartEvent, events.SequenceEndEvent
        self._mapping_start = mapping_start
        ordinary, opened, anchors = _ORDINARY, self._open, self._anchors
        items, marked_items, stream_end = self.documents, self._marked_items, events.StreamEndEvent
        marks = array("I") if self.marked else None
        if marks is not None:
            self.marks[id(items)] = (items, marks)
        for event in stream:
            kind = type(event)
            if kind is scalar:
                if event.tag is not None:
                    value = self._tagged(event)
                elif event.style:
                    value = event.value
                else:
                    try:
                        value = ordinary[event.value]
                    except KeyError:
                        value = self._plain(event, items)
                items.append(value)
                if marks is not None:
                    marks.append(event.start_mark.index)
                    marks.append(event.end_mark.index)
                if event.anchor is not None:
                    anchors[event.anchor] = (value, event.start_mark.index, event.end_mark.index)
            elif kind is mapping_start or kind is list_start:
                opened.append((event, items, marks))
                if len(opened) > MAX_DEPTH:
                    raise _refusal("limit", f"nested more than {MAX_DEPTH} levels deep", event)
                if event.anchor is not None:
                    anchors[event.anchor] = None
                if marks is not None:
                    marks = array("I") if len(items) < marked_items else None
                items = []
            elif kind is mapping_end or kind is list_end:
                value, inner = items, marks
                if kind is mapping_end:
                    value, pairs = {}, iter(items)
                    for key in pairs:
                        if type(key) is not str:
                            break
                        value[key] = next(pairs)
                    if len(value) * 2 != len(items):
                        value, inner = self._irregular_mapping(items, marks)
                first, items, outer = opened.pop()
                items.append(value)
                start = end = 0
                if outer is not None:
                    start = first.start_mark.index
                    # A block ends with its last value, so that trailing comments stay outside it.
                    end = event.end_mark.index if first.flow_style or not marks else max(marks[-1], start)
                    outer.append(start)
                    outer.append(end)
                    if inner is not None:
                        self.marks[id(value)] = (value, inner)
                marks = outer
                if first.anchor is not None and anchors[first.anchor] is None:
                    anchors[first.anchor] = (value, start, end)
            elif kind is alias:
                value, start, end = self._alias(event)
                items.append(value)
                if marks is not None:
                    marks.extend((start, end))
            elif kind is stream_end:
                break
            else:
                anchors.clear()
        if self._merge_marks_seen:
            self._restore_stray_merge_marks()

    def _plain(self, event: Any, siblings: list[Any]) -> Any:
        text = event.value
        value = old_value = scalars.read_plain(text)
        if not scalars.is_plain_number(text):
            old_value = scalars.read_plain_as_pyyaml(text)
        self.has_non_finite |= type(value) is float and not math.isfinite(value)
        if value is not old_value and (type(value) is not type(old_value) or value != old_value):
            self._note_ambiguity(event, siblings, _reading(value), _reading(old_value))
            return old_value if self._as_pyyaml else value
        if value is MERGE:
            self._merge_marks_seen += 1
        elif text.startswith("?"):
            if self._open and self._open[-1][0].flow_style:
                self.needs_yaml_1_2 = True
                self._note_ambiguity(event, siblings, "text", "the start of a key")
        elif ":" in text:
            if glued := _GLUED.match(text):
                self._note_glue(event, siblings, glued.end())
        elif not self.has_non_finite and len(text) <= _LONGEST_REMEMBERED:
            if len(_ORDINARY) > _MOST_REMEMBERED:
                _ORDINARY.clear()
            _ORDINARY[text] = value
        return value

    def _note_glue(self, event: Any, siblings: list[Any], colon_end: int) -> None:
        owner, beside_owner, _ = self._open[-1] if self._open else (None, [], None)
        if owner is None or (
            type(owner) is self._mapping_start and not owner.flow_style and len(siblings) % 2
        ):
            self.glued_values.append((event.start_mark.index, event.end_mark.index))
        elif self._expects_key(siblings) and owner.flow_style and owner.tag is None:
            # In `{{a:b}}` the mapping is itself a key, so this is some template's field.
            is_key = (
                len(self._open) > 1
                and type(self._open[-2][0]) is self._mapping_start
                and len(beside_owner) % 2 == 0
            )
            self.glued_colons += [] if is_key else [event.end_mark.index - len(event.value) + colon_end]

    def _note_ambiguity(self, event: Any, siblings: list[Any], new: str, old: str) -> None:
        text = event.value
        message = f"{text} is {new} in YAML 1.2, but PyYAML reads it as {old}"
        path = self._path(siblings, text)
        start, end = event.start_mark.index, event.end_mark.index
        self.ambiguous.append(Problem("ambiguous", message, start, end, len(self.documents), path))

    def _tagged(self, event: Any) -> Any:
        try:
            value = scalars.read_tagged(event.tag, event.value)
        except ValueError as error:
            raise _refusal("syntax", str(error), event) from None
        self._merge_marks_seen += value is MERGE
        self.has_non_finite |= type(value) is float and not math.isfinite(value)
        return value

    def _alias(self, event: Any) -> tuple[Any, int, int]:
        name = event.anchor
        if name not in self._anchors:
            message = f"the alias *{name} has no anchor &{name} before it; if this is text, put it in quotes"
            raise _refusal("syntax", message, event)
        target = self._anchors[name]
        if target is None:
            raise _refusal("limit", f"the alias *{name} is inside its own anchor", event)
        nodes, depth = self._measure(target[0])
        self._aliased_nodes += nodes - 1
        self._merge_marks_seen += target[0] is MERGE
        if self._aliased_nodes > MAX_ALIASED_NODES:
            raise _refusal("limit", f"aliases expand to over {MAX_ALIASED_NODES:,} nodes", event)
        if depth + len(self._open) > MAX_DEPTH:
            raise _refusal("limit", f"this alias nests more than {MAX_DEPTH} levels deep", event)
        return target

    def _measure(self, value: Any) -> tuple[int, int]:
        """The node count and depth of a value with its aliases expanded."""
        if not isinstance(value, dict | list):
            # A long text weighs as many nodes, since a validator copies it for each alias.
            return 1 + (len(value) // _CHARACTERS_PER_NODE if isinstance(value, str) else 0), 0
        if id(value) not in self._measures:
            parts = [self._measure(part) for part in (value.values() if isinstance(value, dict) else value)]
            keys = sum(map(len, value)) // _CHARACTERS_PER_NODE if isinstance(value, dict) else 0
            depth = 1 + max((depth for _, depth in parts), default=0)
            self._measures[id(value)] = (value, 1 + keys + sum(nodes for nodes, _ in parts), depth)
        return self._measures[id(value)][1:]

    def _irregular_mapping(
        self, items: list[Any], marks: array[int] | None
    ) -> tuple[dict[str, Any], array[int] | None]:
        """A mapping with merge keys, repeated keys or keys that are not text."""
        own: dict[str, tuple[Any, Any]] = {}
        merged: dict[str, tuple[Any, Any]] = {}
        first_seen: dict[tuple[bool, str], Any] = {}
        if marks is not None:  # A value that is overwritten still stands in the text.
            self.marks[id(items)] = (items, marks)
        for index in range(0, len(items), 2):
            key, value = items[index : index + 2]
            place = marks[index * 2 : index * 2 + 4] if marks is not None else (0, 0, 0, 0)
            if key is MERGE and not isinstance(value, scalars.Tagged):  # `<<: !include x` is another tool's.
                self._merge_marks_seen -= 1
                self._merge(value, place, merged)
                continue
            self.needs_yaml_1_2 |= isinstance(key, dict | list)
            name = _key_text(key)
            earlier = first_seen.setdefault((isinstance(key, str), name), (index, place))
            if earlier[0] != index:
                path = self._path([], name)
                self.duplicates.append(repeated_key(name, place, earlier[1], len(self.documents), path))
            own[name] = (value, place)
        entries = own | {name: entry for name, entry in merged.items() if name not in own}
        offsets = (offset for _, place in entries.values() for offset in place)
        mapping = {name: value for name, (value, _) in entries.items()}
        return mapping, array("I", offsets) if marks is not None else None

    def _merge(self, value: Any, place: Any, merged: dict[str, tuple[Any, Any]]) -> None:
        for source in value if isinstance(value, list) else [value]:
            if not isinstance(source, dict):
                message = "the merge key << takes a mapping or a list of mappings"
                raise Unreadable(Problem("syntax", message, place[0], place[1]))
            offsets = self.marks[id(source)][1] if id(source) in self.marks else ()
            for index, (name, item) in enumerate(source.items()):
                merged.setdefault(name, (item, offsets[index * 4 : index * 4 + 4]))

    def _expects_key(self, siblings: list[Any]) -> bool:
        in_mapping = bool(self._open) and self._open[-1][0].__class__ is self._mapping_start
        return in_mapping and len(siblings) % 2 == 0

    def _path(self, siblings: list[Any], key: str) -> Path:
        """The path of the node being read; `key` names it when it is itself a key."""
        contents = [items for _, items, _ in self._open[1:]] + [siblings]
        return tuple(
            len(items)
            if first.__class__ is not self._mapping_start
            else _key_text(items[-1])
            if len(items) % 2
            else key
            for (first, _, _), items in zip(self._open, contents, strict=False)
        )

    def _restore_stray_merge_marks(self) -> None:
        """`<<` is special only as a key; anywhere else it is two characters of text."""
        pending, seen = [self.documents], set()
        while pending:
            container: Any = pending.pop()
            for key in container if isinstance(container, dict) else range(len(container)):
                value = container[key]
                if value is MERGE:
                    container[key] = "<<"
                elif isinstance(value, dict | list) and id(value) not in seen:
                    seen.add(id(value))
                    pending.append(value)  # type: ignore[arg-type]


def _key_text(key: Any) -> str:
    """Keys are always text, as selectors and schemas need them to be."""
    if isinstance(key, str):
        return str(key)
    return "<<" if key is MERGE else json.dumps(key, default=_key_text)


def _reading(value: Any) -> str:
    if isinstance(value, str):
        return "text"
    return json.dumps(value) if isinstance(value, bool) else f"the number {value}"


def _refusal(kind: str, message: str, event: Any) -> Unreadable:
    start = event.start_mark.index
    return Unreadable(Problem(kind, message, start, max(start + 1, event.end_mark.index)))
