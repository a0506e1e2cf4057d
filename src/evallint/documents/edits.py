"""The smallest text edits that change or add one key or one scalar, and applying them."""

import json
import re
from collections.abc import Callable, Iterable

from evallint.core.findings import Edit
from evallint.documents import scalars
from evallint.documents.nodes import Node
from evallint.documents.source import Span
from evallint.documents.text import line_end_of

_NEEDS_NO_QUOTES = r"\w(?:[\w ./+-]*[\w./+-])?"


def replace_value(node: Node, value: object, *, safe: bool = True) -> tuple[Edit, ...]:
    """Give a scalar a new value in the quoting that it has, or add its key. No edit where neither can be done."""
    owner = node.parent
    if not node.exists and owner is not None and type(owner.value) is dict and isinstance(node.key, str):
        quote = '"' if owner.home.source.path.lower().endswith(".json") else ""
        entry = f"{write_scalar(node.key, quote)}: {write_scalar(value, quote)}"
        return (add_entry(owner, lambda _: entry)._replace(safe=safe),)
    is_scalar = node.exists and not isinstance(node.value, dict | list)
    return _rewrite(node, node.value_span, value, safe) if is_scalar and node.place.is_exact else ()


def rename_key(node: Node, name: str, *, safe: bool = True) -> tuple[Edit, ...]:
    span = node.place.key
    return _rewrite(node, span, name, safe) if span else ()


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
    """Apply edits in order of place. One that overlaps an earlier one is left out."""
    parts: list[str] = []
    done = 0
    for edit in sorted({edit._replace(safe=True) for edit in edits}):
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


def add_entry(mapping: Node, write: Callable[[int | None], str], *, first: bool = False) -> Edit:
    """One more entry in a mapping. `write` gives its text from the indentation, which is None in braces."""
    source, (start, end) = mapping.home.source, mapping.value_span
    text = source.text
    if text[start] == "{":
        last = len(text[start : end - 1].rstrip()) + start
        if first or not mapping.value or "#" in text[max(start, text.rfind("\n", start, last)) : last]:
            return Edit(start + 1, start + 1, write(None) + (", " if mapping.value else ""))
        return Edit(last, last, f"{'' if text[last - 1] == ',' else ','} {write(None)}")
    indent = source.lines.position(start)[1] - 1
    new_line = line_end_of(text) + " " * indent
    if first:
        return Edit(start, start, write(indent) + new_line)
    last = _end_of_block(text, start, indent)
    return Edit(last, last, new_line + write(indent))


_LINE = r"( *)([^\r\n]*)(?:\r\n?|\n|$)"


def _end_of_block(text: str, start: int, indent: int) -> int:
    """The end of the mapping's last line. Spans do not say, since an alias has that of its anchor."""
    last = start
    for line in re.compile(_LINE).finditer(text, start):
        content = line[2].strip()
        if line[0].startswith(("---", "...")):
            break
        if line.start() == start or (content and len(line[1]) >= indent):
            last = line.end(2)
        elif content and not content.startswith("#"):
            break
    return last
