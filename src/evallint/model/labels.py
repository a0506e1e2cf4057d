"""Labels, which a config and a table may type differently: 1 and 1.0, true and TRUE."""

import re
from contextlib import suppress
from datetime import UTC, datetime
lazy from decimal import Decimal

from evallint.documents.nodes import Node

_YEAR_FIRST = r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[Tt ]\s*(\d.*))?"
_NUMBER = r"[-+]?\d{1,30}(?:[.,]\d{1,30})?"


def label_of(node: Node) -> str:
    """As typed, since version 1.10 is not version 1.1. Empty for anything but a scalar."""
    return node.typed.strip() if isinstance(node.value, str | int | float) else ""


def labels_in(node: Node) -> list[Node]:
    """The items of a list, or the one value that stands for a list of one."""
    return node.items() if type(node.value) is list else [node]


def designed_levels(entry: Node) -> int | list[Node] | None:
    """A design's count of levels, or the levels. None for anything else, which the schema reports."""
    if entry.number is not None:
        return int(entry.number) if entry.number >= 1 and not entry.number % 1 else None
    levels = labels_in(entry) if isinstance(entry.value, str | list) else []
    return levels if levels and all(map(label_of, levels)) else None


def label_key(text: str) -> Decimal | str:
    number = as_number(text)
    return text.casefold() if number is None else number


def as_number(text: str) -> Decimal | None:
    return Decimal(text.replace(",", ".")) if re.fullmatch(_NUMBER, text) else None


def read_date(text: str) -> datetime | None:
    """A date or time that is written year first. With no zone it is in UTC."""
    if found := re.fullmatch(_YEAR_FIRST, text.strip()):
        with suppress(ValueError, OverflowError):
            year, month, day, clock = found.groups("00:00")
            moment = datetime.fromisoformat(
                f"{year}-{month:0>2}-{day:0>2}T{clock.replace(' ', '').replace('UTC', 'Z')}"
            )
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def design_sizes(node: Node) -> list[int]:
    """Each factor's count of levels, or nothing if one is not legible."""
    sizes = [
        levels if isinstance(levels, int) else len({*map(label_of, levels or ())})
        for levels in map(designed_levels, node["design"].children())
    ]
    return sizes if node["design"].mapping and all(0 < size < 10**15 for size in sizes[:100]) else []
