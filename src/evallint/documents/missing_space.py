"""Finding colons that lack their space, as in `{rule:"rss"}`, so that the text is read as it was meant."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise

from evallint.core.findings import Edit
from evallint.documents.builder import Builder
from evallint.documents.parsers import parse
from evallint.documents.text import Path, Problem, Unreadable

_KEY = r"[^\W\d][\w.-]{0,100}:"
# Where a parse fails, the parser cannot say which colons are at fault, so these are tried.
_SUSPECT = re.compile(
    rf"""[{{,]\s{{0,200}}{_KEY}(?=[{{\["'])
    | (?<![^\r\n]) [ ]* {_KEY} (?=[^\s/:])
    | (?<![^\r\n]) (?P<indent>[ ]*) -[ ] {_KEY} (?=[^\s/:].*\n(?P=indent)[ ]{{2}}\w)""",
    re.VERBOSE,
)
_KEY_BEFORE = re.compile(r"[\w.-]*:$")
# In `{xml:lang: en}` the first colon belongs to the key.
_HAS_OWN_VALUE = re.compile(r"""[^\s,{}\[\]"'][^\r\n,{}\[\]]{0,1000}?[ ]*:\s""")
_NEAR_THE_ERROR = 500
_ROUNDS = 5


def with_spaces(text: str, offsets: list[int]) -> str:
    return " ".join(text[start:end] for start, end in pairwise([0, *offsets, len(text)]))


def after_failure(text: str, error_offset: int) -> list[int]:
    """The offsets at which spaces make an unparsable text valid; none if they do not."""
    suspects = [found.end() for found in _SUSPECT.finditer(text)]
    is_near = any(abs(offset - error_offset) < _NEAR_THE_ERROR for offset in suspects)
    return _confirm(text, set(suspects)) if is_near else []


def after_success(text: str, built: Builder) -> list[int]:
    """The offsets at which a valid text lacks a space."""
    glued = _lacking_values(text, built.glued_colons)
    for start, end in built.glued_values:
        glued.update(_in_block(text, start, end))
    return _confirm(text, glued, built) if glued else []


def _in_block(text: str, start: int, end: int) -> list[int]:
    """A value on its own lines is taken for keys if each line has one, or a quote or bracket follows it."""
    line_start = text.rfind("\n", 0, start) + 1
    if text[line_start:start].strip():
        return []
    found = [suspect.end() for suspect in _SUSPECT.finditer(text, line_start, end)]
    is_plain = bool(found) and (text[found[0]] in "\"'{[" or len(found) > text.count("\n", start, end) > 0)
    return found if is_plain else []


def problem_at(text: str, offset: int) -> Problem:
    found = _KEY_BEFORE.search(text, max(0, offset - 102), offset)
    key = found[0] if found else ":"
    message = f"no space after '{key}', so YAML does not read a key and its value here"
    return Problem("missing_space", message, offset - len(key), offset, edits=(Edit(offset, offset, " "),))


def _lacking_values(text: str, offsets: Iterable[int]) -> set[int]:
    return {offset for offset in offsets if not _HAS_OWN_VALUE.match(text, offset)}


def _confirm(text: str, suspects: set[int], as_written: Builder | None = None) -> list[int]:
    """Keep the suspects that turn out to end a key, and add those that mending them uncovers."""
    for _ in range(_ROUNDS):
        offsets = sorted(suspects)
        try:
            built = parse(with_spaces(text, offsets), marked=True, as_pyyaml=False)
        except Unreadable:
            return []
        shifted = [offset + count for count, offset in enumerate(offsets)]
        key_ends = {
            end for value, marks in built.marks.values() if isinstance(value, dict) for end in marks[1::4]
        }
        key_ends.update(duplicate.related[0][2] for duplicate in built.duplicates)
        confirmed = {offset for offset, at in zip(offsets, shifted, strict=True) if at - 1 in key_ends}
        confirmed |= _lacking_values(text, (at - bisect_left(shifted, at) for at in built.glued_colons))
        if confirmed == suspects:
            # `is:open` above `is:pr` is a text, and would lose a value as a mapping.
            return [] if as_written and len(built.duplicates) > len(as_written.duplicates) else offsets
        suspects = confirmed
    return []


def key_paths(built: Builder) -> dict[int, tuple[int, Path, bool]]:
    """By the offset at which each key ends: its document, its path, and whether it is in braces."""
    found: dict[int, tuple[int, Path, bool]] = {}
    outer = built.marks[id(built.documents)][1]
    pending = [(index, (), data, outer[2 * index]) for index, data in enumerate(built.documents)]
    for index, path, container, start in pending:
        marks: Sequence[int] = built.marks[id(container)][1] if id(container) in built.marks else []
        if isinstance(container, list):
            pending += [(index, (*path, i), item, marks[2 * i]) for i, item in enumerate(container)]  # type: ignore[misc]
        elif isinstance(container, dict):
            for i, (key, item) in enumerate(container.items()):
                found.setdefault(marks[4 * i + 1], (index, (*path, key), marks[0] > start))
                pending.append((index, (*path, key), item, marks[4 * i + 2]))  # type: ignore[arg-type]
    return found
