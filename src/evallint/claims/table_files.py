"""Reading columns from a CSV, TSV, JSON Lines or Parquet file. Nothing else in evallint speaks SQL.

Users' text reaches DuckDB only as bound parameters, and columns go by position: c0, c1 and so on.
"""

from __future__ import annotations

import csv
import glob
import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple, TextIO

import duckdb
import numpy as np

from evallint.claims.columns import Column
from evallint.spelling import fold, listing
from evallint.stats.arrays import MAX_MAGNITUDE, Floats

MAX_FILE_BYTES = 1_000_000_000
MAX_ROWS = 10_000_000
_HEADER_WITHIN = 20
_LONGEST_HEADER = 100_000
_FEW_LEVELS = 12
_SEPARATORS = ",;\t|"
_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_JSON_LINES = (".jsonl", ".ndjson")
_PARQUET = (".parquet", ".pq")
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "2GB",
    "temp_directory": "",
}
# NaN stands for a blank, and infinity for text that is no number. 0 and 1 come first for speed.
_AS_NUMBER = f"""case
    when {{0}} is null then 'nan'::double
    when {{0}} = '0' then 0
    when {{0}} = '1' then 1
    when {{1}} then 'inf'::double
    when abs(try_cast({{0}} as double)) <= {MAX_MAGNITUDE} then try_cast({{0}} as double)
    when lower(trim({{0}})) in ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none') then 'nan'::double
    when lower(trim({{0}})) in ('true', 'yes') then 1
    when lower(trim({{0}})) in ('false', 'no') then 0
    when {{2}} then 'inf'::double
    else coalesce(
        try_cast(replace(replace(regexp_replace({{0}}, ' ?% *$', 'e-2'), ',', '.'), '−', '-') as double),
        'inf'::double)
end"""


class TableError(Exception):
    """The file cannot be read as a table; the message says why."""


class TableFile(NamedTuple):
    path: str
    header: list[str]
    reader: str
    """A table function with `?` for the path, and then one for each of `options`."""
    options: tuple[Any, ...] = ()
    separator: str = ""
    lines_before_rows: int = 0


def open_table(path: str, expected: Collection[str]) -> TableFile:
    """`expected` are column names, which tell the header from a title above it."""
    suffix = os.path.splitext(path)[1].lower()
    if os.path.getsize(path) > MAX_FILE_BYTES:
        raise TableError(f"it is larger than {MAX_FILE_BYTES // 10**9} GB")
    if suffix in _DELIMITED:
        return _open_delimited(path, {fold(name) for name in expected})
    if suffix in _JSON_LINES:
        lines = "read_ndjson_objects(?, hive_partitioning = false)"
        with _database(path) as database:
            found = database.execute(f"select json_keys(json) from {lines} limit 10000", [glob.escape(path)])
            header = list(dict.fromkeys(key for (keys,) in found.fetchall() for key in keys or ()))
        if not header:
            raise TableError("it holds no JSON object; expected one on each line")
        reader = "read_ndjson(?, columns = ?, records = true, hive_partitioning = false)"
        return TableFile(path, header, reader, (dict.fromkeys(header, "varchar"),))
    if suffix in _PARQUET:
        reader = "read_parquet(?, hive_partitioning = false)"
        with _database(path) as database:
            described = database.execute(f"describe from {reader}", [glob.escape(path)]).fetchall()
        return TableFile(path, [row[0] for row in described], reader)
    raise TableError(f"its name does not end in {listing(('.csv', '.tsv', '.jsonl', '.parquet'), 'or')}")


def read_columns(
    file: TableFile, texts: Collection[int], numbers: Collection[int]
) -> tuple[dict[int, Column], dict[int, Floats]]:
    """Some columns as levels and some as numbers, by position, in one pass over the file."""
    wanted = [f"coalesce(c{i}::varchar, '') as t{i}" for i in texts]
    with _database(file.path) as database:
        wanted += [f"{_as_number(database, file, f'c{i}::varchar')} as n{i}" for i in numbers]
        query = f"create table panel as select {', '.join(wanted)} {_rows_of(file)}"
        ((count,),) = database.execute(query, [glob.escape(file.path), *file.options]).fetchall()
        if not 0 < count <= MAX_ROWS:
            raise TableError(f"it has more than {MAX_ROWS:,} rows" if count else "it has no rows")
        levels = {}
        for i in texts:
            database.execute(f"create type e{i} as enum (select distinct t{i} from panel)")
            ((levels[i],),) = database.execute(f"select enum_range(null::e{i})").fetchall()
        fetched = [f"{_as_code(i, len(levels[i]))} as t{i}" for i in texts] + [f"n{i}" for i in numbers]
        arrays = database.sql(f"select {', '.join(fetched)} from panel").fetchnumpy()
    return (
        {i: Column(file.header[i], levels[i], np.asarray(arrays[f"t{i}"])) for i in texts},
        {i: np.asarray(arrays[f"n{i}"], dtype=np.float64) for i in numbers},
    )


def read_cell(file: TableFile, row: int, position: int) -> str:
    with _database(file.path) as database:
        query = f"select c{position}::varchar {_rows_of(file)} limit 1 offset {row}"
        return str(database.execute(query, [glob.escape(file.path), *file.options]).fetchall()[0][0])


def row_lines(file: TableFile) -> Iterator[int]:
    """The line on which each row starts. A Parquet file has none."""
    if file.separator:
        # The limit is the process's, and a column may hold whole responses.
        csv.field_size_limit(MAX_FILE_BYTES)
        with _as_text(file.path) as stream:
            records = csv.reader(islice(stream, file.lines_before_rows, None), delimiter=file.separator)
            ended = 0
            for record in records:
                if "".join(record).strip(" "):
                    yield file.lines_before_rows + ended + 1
                ended = records.line_num
    elif file.path.lower().endswith(_JSON_LINES):
        with _as_text(file.path) as stream:
            yield from (number for number, line in enumerate(stream, 1) if line.strip())


def _open_delimited(path: str, expected: set[str]) -> TableFile:
    """DuckDB's own detection is not used: it takes a ragged row for the header and drops all above it."""
    with _as_text(path) as stream:
        lines = [stream.readline(_LONGEST_HEADER) for _ in range(_HEADER_WITHIN)]
    if "\0" in lines[0]:
        raise TableError("it is not UTF-8 text; save it as CSV UTF-8")
    readings = [
        ([name.strip() for name in next(csv.reader([line], delimiter=separator), [])], separator, number)
        for number, line in enumerate(lines, 1)
        for separator in _SEPARATORS
    ]
    header, separator, line = max(
        readings, key=lambda reading: (len(expected & set(map(fold, reading[0]))), sum(map(bool, reading[0])))
    )
    if not any(header):
        raise TableError("it is empty")
    reader = """read_csv(?, columns = ?, delim = ?, skip = ?, quote = '"', escape = '"', header = false,
        auto_detect = false, hive_partitioning = false)"""
    columns = {f"c{i}": "varchar" for i in range(len(header))}
    return TableFile(path, header, reader, (columns, separator, line), separator, line)


def _as_code(position: int, levels: int) -> str:
    """A search of a short list takes half the time of an enum's hashing."""
    if levels <= _FEW_LEVELS:
        return f"(list_position(enum_range(null::e{position}), t{position}) - 1)::utinyint"
    return f"enum_code(t{position}::e{position})"


def _as_number(database: duckdb.DuckDBPyConnection, file: TableFile, cell: str) -> str:
    """1,234 may be a thousand or one, and so may 1.234 among decimal commas. Neither is guessed at."""
    grouped = f"regexp_full_match(trim({cell}), '[-+]?[1-9][0-9]?[0-9]?[{{}}][0-9][0-9][0-9]')"
    if file.separator != ";":
        return _AS_NUMBER.format(cell, False, grouped.format(","))
    query = f"select bool_or(contains({cell}, ',')) {_rows_of(file)}"
    ((has_commas,),) = database.execute(query, [glob.escape(file.path), *file.options]).fetchall()
    return _AS_NUMBER.format(cell, grouped.format(".") if has_commas else False, False)


def _as_text(path: str) -> TextIO:
    # Only the layout is read from this. DuckDB reports a byte that is not UTF-8, with its line.
    return open(path, encoding="utf-8-sig", errors="replace", newline="")


def _rows_of(file: TableFile) -> str:
    names = [f"c{i}" for i in range(len(file.header))]
    # Spreadsheets save an empty row as separators alone.
    filled = " where " + " or ".join(f"trim({name}) <> ''" for name in names)
    return f"from {file.reader} as data({', '.join(names)})" + (filled if file.separator else "")


@contextmanager
def _database(path: str) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database in memory that can open this one file, and no other file, address or extension."""
    try:
        with duckdb.connect(config=_SETTINGS) as database:
            database.execute("set enable_progress_bar = false")
            database.execute("set allowed_paths = ?", [[path, glob.escape(path)]])
            database.execute("set enable_external_access = false")
            yield database
    except duckdb.Error as error:
        if "Malformed JSON" in str(error) and (line := _first_bad_json(path)):
            raise TableError(
                f"line {line} is not valid JSON; expected one whole object on each line"
            ) from None
        raise TableError(_in_plain_words(str(error).replace(path, os.path.basename(path)))) from None


def _first_bad_json(path: str) -> int | None:
    """DuckDB's own line number is one too high."""
    with _as_text(path) as stream:
        for number, line in enumerate(stream, 1):
            try:
                json.loads(line.strip() or "0")
            except (ValueError, RecursionError):
                return number
    return None


def _in_plain_words(message: str) -> str:
    line = re.search(r"Line: (\d+)", message)
    place = f"line {line[1]}" if line else "a line"
    if widths := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
        if int(widths[2]) < int(widths[1]):
            return f"{place} has {widths[2]} of the header's {widths[1]} fields"
        return (
            f"{place} has more than the header's {widths[1]} fields; quote a value that holds the separator"
        )
    if "Invalid unicode" in message:
        return f"{place} is not UTF-8; save the file as CSV UTF-8"
    if "unterminated quote" in message:
        return f"{place} has a quote that is not closed"
    if "reached an invalid state" in message:
        return "its lines do not all end in the same way; save it again with either LF or CRLF"
    return message.partition("\n")[0].partition("Error: ")[2].rstrip(". ")[:300]
