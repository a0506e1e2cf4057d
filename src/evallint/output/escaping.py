"""Escape codes: those in users' text made harmless, and our own styles for a terminal.

Safe text has no control character, no reordering, and nothing that a CI runner obeys.
"""

import re
from collections.abc import Iterable
lazy import json
lazy from html import escape

lazy from rich.cells import cell_len
lazy from rich.color import ColorSystem
lazy from rich.style import Style

type Piece = tuple[str, str]
"""Safe text and a rich style."""

LEVEL_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "bold cyan"}
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
_RUNNER_COMMAND = r"##(vso)?\["
_MARKDOWN = r"[\\`*_\[\]|~$]"


def visible(text: str) -> str:
    """One line, in which each control character is spelt out."""
    if not text.isprintable():
        text = re.sub(_UNSAFE, lambda found: found[0].encode("unicode_escape").decode(), text)
    return re.sub(_RUNNER_COMMAND, r"##\1\\[", text) if "##" in text else text


def line_start(text: str) -> str:
    """As `visible`, for text that begins a line, where GitHub reads `::` as a command."""
    text = visible(text)
    return "\\" + text.lstrip() if text.lstrip().startswith("::") else text


def markup(text: str) -> str:
    """For HTML and XML, in content or in an attribute."""
    return escape(visible(text))


def markdown(text: str) -> str:
    """For a table cell or a line of prose. The word joiner keeps `@name` from notifying anyone."""
    text = re.sub(_MARKDOWN, r"\\\g<0>", visible(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "@&#8288;")


def json_text(value: object, *, indent: int | None = None) -> str:
    return re.sub(_RUNNER_COMMAND, r"##\1\\u005b", json.dumps(value, indent=indent)) + "\n"


def painted(pieces: Iterable[Piece], *, colour: bool) -> str:
    if not colour:
        return "".join(text for text, _ in pieces)
    return "".join(
        Style.parse(style).render(text, color_system=ColorSystem.STANDARD) if style else text
        for text, style in pieces
    )


def width(text: str) -> int:
    """In terminal cells: a Chinese character takes two, and a combining accent none."""
    if text.isascii():
        return len(text)
    return cell_len(text)
