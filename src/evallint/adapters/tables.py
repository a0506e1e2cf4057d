"""Reading columns from a CSV, TSV, JSON Lines or Parquet file. Nothing else in evallint speaks SQL.

Users' text reaches DuckDB only as bound parameters, and columns go by position: c0, c1 and so on.
"""

import codecs
import glob
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import duckdb
import numpy as np

from evallint.adapters.table_layout import (
    BLANKS,
    FALSE,
    JSON_LINES,
    NUMBER,
    ORDINARY_ROW_BYTES,
    TRUE,
    TableError,
    TableFile,
    blocks_of,
    line_of,
    open_delimited,
    open_quote,
    records_under_header,
    row_bytes_for,
    row_lines,
)
from evallint.core.files import MAX_LOG_BYTES
from evallint.core.spelling import fold, listing
from evallint.documents.nodes import Node
from evallint.documents.workspace import OutsideProject, Workspace
from evallint.language.context import Failure
from evallint.model.columns import Column
from evallint.model.field import NoValue
from evallint.model.labels import label_of
from evallint.stats.arrays import MAX_MAGNITUDE, Floats

MAX_ROWS = 10_000_000
MAX_KEYS = 10_000
_FEW_LEVELS = 12
_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_PARQUET = (".parquet", ".pq")
_LFS_POINTER = b"version https://git-lfs"
_ARCHIVES = (b"PK\x03\x04", b"\x1f\x8b")
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "2GB",
    "temp_directory": "",
}
_JSON_READER = """read_ndjson_objects($path, maximum_object_size = $row_bytes, compression = 'uncompressed',
    hive_partitioning = false)"""
_PARQUET_READER = "read_parquet($path, hive_partitioning = false)"
_CSV_READER = """read_csv($path, columns = $columns, delim = $separator, skip = 1, header = false,
    quote = '"', escape = '"', max_line_size = $row_bytes, buffer_size = $buffer_bytes,
    auto_detect = false, compression = 'none', hive_partitioning = false)"""
# NaN stands for a blank, and infinity for text that is no number. 0 and 1 come first for speed.
_AS_NUMBER = f"""case
    when {{cell}} is null then 'nan'::double
    when {{cell}} = '0' then 0
    when {{cell}} = '1' then 1
    when not regexp_full_match({{cell}}, '[\\s\\pZ]*{NUMBER}[\\s\\pZ]*') then case
        when lower(trim({{cell}})) in {BLANKS} then 'nan'::double
        when lower(trim({{cell}})) in {TRUE} then 1
        when lower(trim({{cell}})) in {FALSE} then 0
        else 'inf'::double
    end
    when {{is_ambiguous}} then 'inf'::double
    when abs(try_cast({{cell}} as double)) <= {MAX_MAGNITUDE} then try_cast({{cell}} as double)
    else coalesce(
        try_cast(translate(regexp_replace(trim({{cell}}), '\\pZ?%', 'e-2'), ',−', '.-') as double),
        'inf'::double)
end"""


def open_table(path: str, expected: Collection[str]) -> TableFile:
    """`expected` are column names, which tell the header from a title above it."""
    suffix = os.path.splitext(path)[1].lower()
    if os.path.getsize(path) > MAX_LOG_BYTES:
        raise TableError(f"it is larger than {MAX_LOG_BYTES // 10**9} GB")
    start = _first_bytes(path)
    if start.startswith(_LFS_POINTER):
        raise TableError("it is a Git LFS pointer, not the table itself; run `git lfs pull`")
    if suffix in _PARQUET:
        return _open_parquet(path)
    if suffix not in _DELIMITED + JSON_LINES:
        raise TableError(f"its name does not end in {listing(('.csv', '.tsv', '.jsonl', '.parquet'), 'or')}")
    if start.startswith(_ARCHIVES):
        raise TableError("it is a workbook or a compressed file; save it as plain text, or as Parquet")
    if b"\0" in start:
        raise TableError(f"it is not UTF-8 text; save it as {'CSV ' if suffix in _DELIMITED else ''}UTF-8")
    if suffix in JSON_LINES:
        return _open_json_lines(path)
    return open_delimited(path, {fold(name) for name in expected})


def read_columns(
    file: TableFile, texts: Collection[int], numbers: Collection[int]
) -> tuple[dict[int, Column], dict[int, Floats]]:
    """Some columns as levels and some as numbers, by position, in one pass over the file."""
    rows, parameters = _rows_of(file, {*texts, *numbers})
    wanted = [f"coalesce(c{i}::varchar, '') as t{i}" for i in texts]
    with _database(file) as (database, path):
        wanted += [f"{_as_number(database, path, file, i)} as n{i}" for i in numbers]
        query = f"create table panel as select {', '.join(wanted)} {rows}"
        ((count,),) = database.execute(query, parameters | {"path": path}).fetchall()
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
    rows, parameters = _rows_of(file, [position])
    with _database(file) as (database, path):
        query = f"select c{position}::varchar {rows} limit 1 offset {row}"
        return str(database.execute(query, parameters | {"path": path}).fetchall()[0][0])


def read_nested(file: TableFile, column: int, key: str = "") -> list[Any]:
    """A Parquet column as Python values, or one key of a column of structs."""
    rows, _ = _rows_of(file, [column])
    cell, parameters = (f"struct_extract(c{column}, $key)", {"key": key}) if key else (f"c{column}", {})
    with _database(file) as (database, path):
        found = database.execute(f"select {cell} {rows} limit {MAX_ROWS + 1}", parameters | {"path": path})
        values = [value for (value,) in found.fetchall()]
    if len(values) > MAX_ROWS:
        raise TableError(f"it has more than {MAX_ROWS:,} rows")
    return values


class PanelTable:
    """The file that `panel.data` names. What keeps it from being read is a fault of that key."""

    def __init__(self, data: Node, workspace: Workspace, expected: set[str]) -> None:
        self._data = data
        self._file = self._read(open_table, self._path(workspace), expected)
        self.header, self.lines = self._file.header, row_lines(self._file)

    def columns(self, labels: set[int], outcomes: set[int]) -> tuple[dict[int, Column], dict[int, Floats]]:
        return self._read(read_columns, self._file, labels, outcomes)

    def cell(self, row: int, position: int) -> str:
        return self._read(read_cell, self._file, row, position)

    def _path(self, workspace: Workspace) -> str:
        if "://" in self._data.value:
            raise self._unreadable("it is an address, and nothing is fetched")
        try:
            path = workspace.resolve(label_of(self._data), self._data.home.source.path)
        except OutsideProject:
            raise self._unreadable("it is outside the project") from None
        if not workspace.is_file(path):
            raise self._unreadable("there is no such file; the name is relative to this file")
        return path

    def _read[T](self, read: Callable[..., T], *arguments: object) -> T:
        try:
            return read(*arguments)
        except (TableError, OSError) as error:
            raise self._unreadable(getattr(error, "strerror", error)) from None

    def _unreadable(self, cause: object) -> NoValue:
        return NoValue(Failure(self._data, f"{label_of(self._data)} cannot be read: {cause}"), "table")


def _open_parquet(path: str) -> TableFile:
    """The names come from the file's schema, since DuckDB renames those that differ only in case."""
    with _database(TableFile(path, [])) as (database, name):
        schema = database.execute("select name, num_children from parquet_schema(?)", [name]).fetchall()
    header, nested = [], 0
    for title, children in schema[1:]:
        if nested:
            nested -= 1
        else:
            header.append(title)
        nested += children or 0
    return TableFile(path, header)


def _open_json_lines(path: str) -> TableFile:
    """Every line is looked at, since a key may first appear on the last."""
    file = TableFile(path, [], row_bytes=row_bytes_for(map(len, blocks_of(path))))
    # A line that is no object counts as having the key NULL.
    query = f"""
        with lines as (select json, row_number() over () - 1 as n from {_JSON_READER}),
        shapes as (
            select if(starts_with(json, '{{'), json_keys(json), [null]) as keys, min(n) as n
            from lines group by all),
        uses as (select unnest(keys) as key, generate_subscripts(keys, 1) as place, n from shapes),
        counts as (select key, n, min(place) as place, count(*) as times from uses group by all)
        select key, min(n), min(n) filter (times > 1) from counts
        group by key order by min(n), arg_min(place, n) limit {MAX_KEYS + 1}"""
    with _database(file) as (database, name):
        keys = database.execute(query, {"path": name, "row_bytes": file.row_bytes}).fetchall()
    if all(key is None for key, _, _ in keys):
        raise TableError("it holds no JSON object; expected one on each line")
    if len(keys) > MAX_KEYS:
        raise TableError(f"its objects have more than {MAX_KEYS:,} different keys")
    for key, row, _ in keys:
        if key is None:
            raise TableError(f"line {line_of(file, row)} is not a JSON object; expected one on each line")
    return file._replace(
        header=[key for key, _, _ in keys], doubled_keys={key: row for key, _, row in keys if row is not None}
    )


def _as_code(position: int, levels: int) -> str:
    """A search of a short list takes half the time of an enum's hashing."""
    if levels <= _FEW_LEVELS:
        return f"(list_position(enum_range(null::e{position}), t{position}) - 1)::utinyint"
    return f"enum_code(t{position}::e{position})"


def _as_number(database: duckdb.DuckDBPyConnection, path: str, file: TableFile, position: int) -> str:
    """1,234 may be a thousand or one, and so may 1.234 among decimal commas. Neither is guessed at."""
    cell = f"c{position}::varchar"
    mark = ","
    if file.separator == ";":
        rows, parameters = _rows_of(file, [position])
        query = f"select bool_or(contains({cell}, ',')) {rows}"
        ((has_commas,),) = database.execute(query, parameters | {"path": path}).fetchall()
        if not has_commas:
            return _AS_NUMBER.format(cell=cell, is_ambiguous=False)
        mark = "."
    grouped = f"regexp_full_match(trim({cell}), '[-+−]?[1-9][0-9]?[0-9]?[{mark}][0-9][0-9][0-9]')"
    return _AS_NUMBER.format(cell=cell, is_ambiguous=f"contains({cell}, '{mark}') and {grouped}")


def _first_bytes(path: str) -> bytes:
    with open(path, "rb") as stream:
        return stream.read(len(_LFS_POINTER))


def _rows_of(file: TableFile, positions: Collection[int]) -> tuple[str, dict[str, Any]]:
    """A `from` clause that has at least these columns, and its parameters other than $path."""
    if file.is_json_lines:
        keys = [file.header[i] for i in positions]
        for key in keys:
            if key in file.doubled_keys:
                line = line_of(file, file.doubled_keys[key])
                raise TableError(f"line {line} has the key {key!r} more than once; keep one")
        # JSON pointers are exact, while DuckDB matches the names of columns in any case.
        pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in keys]
        cells = ", ".join(f"cells[{n}] as c{i}" for n, i in enumerate(positions, 1))
        lists = f"select json_extract_string(json, $pointers) as cells from {_JSON_READER}"
        return f"from (select {cells} from ({lists}))", {"pointers": pointers, "row_bytes": file.row_bytes}
    names = [f"c{i}" for i in range(len(file.header))]
    if not file.separator:
        return f"from {_PARQUET_READER} as data({', '.join(names)})", {}
    # Spreadsheets save an empty row as separators alone.
    filled = " or ".join(f"trim({name}) <> ''" for name in names)
    return f"from {_CSV_READER} where {filled}", {
        "columns": dict.fromkeys(names, "varchar"),
        "separator": file.separator,
        "row_bytes": file.row_bytes,
        "buffer_bytes": max(16 * ORDINARY_ROW_BYTES, 2 * file.row_bytes),
    }


@contextmanager
def _plain_file(file: TableFile) -> Iterator[str]:
    """The file, or a scratch copy with no BOM, no title, tidy lines and a name that is no pattern.

    DuckDB miscounts the lines of a title, refuses untidy lines, and has no way to escape every name.
    """
    has_bom = _first_bytes(file.path).startswith(codecs.BOM_UTF8)
    if not (has_bom or file.lines_before_rows > 1 or file.has_untidy_lines or glob.has_magic(file.path)):
        yield file.path
        return
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "table")
        if file.separator or file.is_json_lines:
            _copy_rows(file, path)
        else:
            shutil.copyfile(file.path, path)
        yield path


def _copy_rows(file: TableFile, target: str) -> None:
    # A byte that is not UTF-8 is kept, for DuckDB to report.
    with (
        open(file.path, encoding="utf-8-sig", errors="surrogateescape") as source,
        open(target, "w", encoding="utf-8", errors="surrogateescape", newline="") as copy,
    ):
        if file.separator:
            copy.write(file.separator.join("c" * len(file.header)) + "\n")
        lines = islice(source, file.lines_before_rows, None)
        copy.writelines(line if line.strip(" \n") else "\n" for line in lines)


@contextmanager
def _database(file: TableFile) -> Iterator[tuple[duckdb.DuckDBPyConnection, str]]:
    """A database in memory, and the one path that it can open. It loads no extension."""
    path = file.path
    try:
        with _plain_file(file) as path, duckdb.connect(config=_SETTINGS) as database:
            database.execute("set enable_progress_bar = false")
            # Threads must guess where a row starts, each holds a buffer of rows, and they reorder JSON Lines.
            if file.has_multiline_cells or file.row_bytes > ORDINARY_ROW_BYTES or file.is_json_lines:
                database.execute("set threads = 1")
            database.execute("set allowed_paths = ?", [[path]])
            database.execute("set enable_external_access = false")
            yield database, path
    except OSError as error:
        raise TableError(error.strerror) from None
    except duckdb.Error as error:
        message = str(error).replace(path, os.path.basename(file.path))
        raise TableError(_in_plain_words(file, message)) from None


def _first_bad_json(path: str) -> str | None:
    """DuckDB's own line number is one too high."""
    with open(path, "rb") as stream:
        for number, line in enumerate(stream, 1):
            try:
                json.dumps(json.loads(line.decode("utf-8-sig").strip() or "0"), ensure_ascii=False).encode()
            except UnicodeDecodeError:
                return f"line {number} is not UTF-8; save the file as UTF-8"
            except UnicodeEncodeError:
                return f"line {number} has half of a surrogate pair, such as \\ud83d; remove it"
            except ValueError, RecursionError:
                return f"line {number} is not valid JSON; expected one whole object on each line"
    return None


def _in_plain_words(file: TableFile, message: str) -> str:
    if "Malformed JSON" in message and (fault := _first_bad_json(file.path)):
        return fault
    place = "a line"
    if file.separator and (counted := re.search(r"Line: (\d+)", message)):
        # DuckDB counts the header, and every row, as one line.
        record = next(islice(records_under_header(file), max(int(counted[1]) - 2, 0), None), None)
        place = f"line {record.first_line if record and counted[1] != '1' else counted[1]}"
    if widths := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
        if int(widths[2]) < int(widths[1]):
            return f"{place} has {widths[2]} of the header's {widths[1]} fields"
        return (
            f"{place} has more than the header's {widths[1]} fields; quote a value that holds the separator"
        )
    if "Invalid unicode" in message:
        return f"{place} is not UTF-8; save the file as CSV UTF-8"
    if "unterminated quote" in message:
        return open_quote(place)
    return message.partition("\n")[0].partition("Error: ")[2].rstrip(". ")[:300] or "it is damaged"
