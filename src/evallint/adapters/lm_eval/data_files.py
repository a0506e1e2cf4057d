"""The items in a task's local data files, as the datasets library would load them."""

import csv
import io
import json
import os
import re
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

lazy import duckdb

from evallint.core.files import MAX_BYTES
from evallint.documents.globs import has_wildcard
from evallint.documents.workspace import Workspace

type Item = dict[str, Any]

MOST_ITEMS = 20_000
"""How many items of a file are looked at."""

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".lz4")
_LFS_POINTER = "version https://git-lfs"
# What pandas makes of a CSV cell.
_NO_VALUE = frozenset(("", "#N/A", "<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"))
_CELL_TYPES: tuple[tuple[str, Callable[[str], Any]], ...] = (
    (r" *[-+]?[0-9]{1,18} *", int),
    (r" *[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)? *", float),
    (r"(?i:true|false)", lambda cell: cell.lower() == "true"),
)


class Loading(NamedTuple):
    loader: str
    field: str | None = None
    delimiter: str = ","


class DataFile(NamedTuple):
    items: list[Item] | None = None
    """None if they cannot be known."""
    fault: str = ""
    """Why the loader would refuse the file."""


def read_data_file(path: str, options: Loading, workspace: Workspace) -> DataFile:
    return workspace.once(("lm-eval data", path, options), lambda: _read(path, options, workspace))


def _read(path: str, options: Loading, workspace: Workspace) -> DataFile:
    raw = workspace.read(path)
    if isinstance(raw, OSError) or len(raw) > MAX_BYTES or path.endswith(_COMPRESSED):
        return DataFile()
    if options.loader == "parquet":
        return DataFile(_parquet_items(path))
    if options.loader == "csv" and path.endswith((".json", ".jsonl")):
        return DataFile(fault="is JSON, but dataset_path is csv")
    try:
        text = raw.decode("utf-8-sig")
        if text.startswith(_LFS_POINTER) or options.loader not in _TEXT_READERS:
            return DataFile()
        items = _TEXT_READERS[options.loader](text, options)
    except (ValueError, RecursionError) as error:
        return DataFile(fault=f"cannot be loaded as {options.loader}: {error}")
    return DataFile(fault="has no items") if items == [] else DataFile(items)


def _json_items(text: str, options: Loading) -> list[Item] | None:
    decoder, values, at = json.JSONDecoder(), list[Any](), 0
    while len(values) < MOST_ITEMS and (start := re.compile(r"\S").search(text, at)):
        value, at = decoder.raw_decode(text, start.start())
        values.append(value)
    if options.field is not None:
        if len(values) != 1 or type(values[0]) is not dict or options.field not in values[0]:
            raise ValueError(f"it has no field '{options.field}'")
        values = [values[0][options.field]]
    if len(values) == 1 and type(values[0]) is list:
        values = values[0][:MOST_ITEMS]
    elif len(values) == 1 and "\n" in text.strip():
        return None  # Versions of the loader differ on whether this is one item, or columns.
    return values if all(type(value) is dict for value in values) else None


def _csv_items(text: str, options: Loading) -> list[Item] | None:
    try:
        lines = filter(None, csv.reader(io.StringIO(text, newline=""), delimiter=options.delimiter))
        header, rows = next(lines, []), list(islice(lines, MOST_ITEMS))
    except csv.Error, TypeError:
        return None  # Pandas takes longer cells and longer delimiters.
    if any(len(row) != len(header) for row in rows):
        return None
    columns = [_typed(cells) for cells in zip(*rows, strict=True)]
    names = [name or f"Unnamed: {position}" for position, name in enumerate(header)]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _typed(cells: tuple[str, ...]) -> list[Any]:
    given = set(cells) - _NO_VALUE
    fitting = (read for form, read in _CELL_TYPES if all(map(re.compile(form).fullmatch, given)))
    convert = next(fitting, str)
    if convert is int and not given.issuperset(cells):
        convert = float
    return [convert(cell) if cell in given else None for cell in cells]


def _text_items(text: str, options: Loading) -> list[Item]:
    return [{"text": line.rstrip("\n")} for line in islice(io.StringIO(text, newline=None), MOST_ITEMS)]


def _parquet_items(path: str) -> list[Item] | None:
    # DuckDB takes a name with these for a pattern.
    if not os.path.isfile(path) or has_wildcard(path):
        return None
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with duckdb.connect(config={**offline}) as connection:
            table = connection.read_parquet(path, hive_partitioning=False).limit(MOST_ITEMS)
            return [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()] or None
    except duckdb.Error:
        return None


_TEXT_READERS = {"json": _json_items, "csv": _csv_items, "text": _text_items}
