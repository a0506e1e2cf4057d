"""Text with styles, which rich draws in a terminal and which is plain anywhere else."""

from __future__ import annotations

from collections.abc import Iterable

Piece = tuple[str, str]
"""Safe text and a rich style."""
Styled = list[Piece]

LEVEL_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "bold cyan"}


def painted(pieces: Iterable[Piece], *, colour: bool) -> str:
    if not colour:
        return "".join(text for text, _ in pieces)
    from rich.color import ColorSystem
    from rich.style import Style

    return "".join(
        Style.parse(style).render(text, color_system=ColorSystem.STANDARD) if style else text
        for text, style in pieces
    )


def width(text: str) -> int:
    """In terminal cells: a Chinese character takes two, and a combining accent none."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
