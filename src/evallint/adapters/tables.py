"""Reading columns from a CSV, TSV, JSON Lines or Parquet file. Nothing else in evallint speaks SQL.

Users' text reaches DuckDB only as bound parameters, and columns go by position: c0, c1 and so on.
"""

from __future__ import annotations

import codecs
import glob
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple, TextIO, TypeVar

import duckdb
import numpy as np

from evallint.core.files import MAX_LOG_BYTES
from evallint.core.spelling import fold, listing
from evallint.documents.nodes import Node
from evallint.documents.workspace import OutsideProject, Workspace
from evallint.language.context import Failure
from evallint.model.columns import Column
from evallint.model.field import NoValue
from evallint.model.labels import label_of
from evallint.stats.arrays import MAX_MAGNITUDE, Floats

T = TypeVar("T")

MAX_ROWS = 10_000_000
MAX_ROW_BYTES = 100_000_000
MAX_KEYS = 10_000
_ORDINARY_ROW_BYTES = 2_000_000
_BLOCK_BYTES = 2**16
_HEADER_WITHIN = 20
_LONGEST_HEADER = 100_000
_FEW_LEVELS = 12
_SEPARATORS = ",;\t|"
_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_JSON_LINES = (".jsonl", ".ndjson")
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

# Quoting as DuckDB reads it. The csv module cannot read a long cell without a process-wide setting.
_QUOTED = r' ?"[^"]*+"(?: *"[^"]*+")*+'
_CELL = {s: re.compile(rf"[{s}]({_QUOTED})?+([^{s}]*+)") for s in _SEPARATORS}
_ENDS_IN_QUOTE = {
    s: re.compile(rf'(?:(?:{_QUOTED}(?! *")|(?! ?"))[^{s}]*+[{s}])*+(?:{_QUOTED} *| ?)"[^"]*+')
    for s in _SEPARATORS
}
_MAY_END_IN_QUOTE = re.compile(rb'"(?<![^,;\t| \r\n]")(?:[^"\r\n]++|" *")*+[\r\n]')
_SPACES_ALONE = re.compile(rb"\n ++(?![^\r\n])")

_BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none")
_TRUE = ("true", "yes")
_FALSE = ("false", "no")
# This decides what a number is, since DuckDB's cast also takes the likes of +-1 and 1_0.
_NUMBER = "[-+−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+|[ \u00a0\u202f]?%)?"
_OUTCOME = re.compile("|".join((_NUMBER, *_TRUE, *_FALSE)))
# NaN stands for a blank, and infinity for text that is no number. 0 and 1 come first for speed.
_AS_NUMBER = f"""case
    when {{cell}} is null then 'nan'::double
    when {{cell}} = '0' then 0
    when {{cell}} = '1' then 1
    when not regexp_full_match({{cell}}, '[\\s\\pZ]*{_NUMBER}[\\s\\pZ]*') then case
        when lower(trim({{cell}})) in {_BLANKS} then 'nan'::double
        when lower(trim({{cell}})) in {_TRUE} then 1
        when lower(trim({{cell}})) in {_FALSE} then 0
        else 'inf'::double
    end
    when {{is_ambiguous}} then 'inf'::double
    when abs(try_cast({{cell}} as double)) <= {MAX_MAGNITUDE} then try_cast({{cell}} as double)
    else coalesce(
        try_cast(translate(regexp_replace(trim({{cell}}), '\\pZ?%', 'e-2'), ',−', '.-') as double),
        'inf'::double)
end"""


class TableError(Exception):
    """The file cannot be read as a table; the message says why."""


class TableFile(NamedTuple):
    path: str
    header: list[str]
    separator: str = ""
    lines_before_rows: int = 0
    row_bytes: int = _ORDINARY_ROW_BYTES
    """No row is longer."""
    has_multiline_cells: bool = False
    has_untidy_lines: bool = False
    """Lines end in more than one way, or one holds only spaces."""
    doubled_keys: Mapping[str, int] = {}
    """Keys that a JSON object has twice, each with the first such row."""

    @property
    def is_json_lines(self) -> bool:
        return self.path.lower().endswith(_JSON_LINES)


class _Record(NamedTuple):
    """A row of a CSV or TSV file, as it is written."""

    first_line: int
    last_line: int
    text: str
    is_closed: bool = True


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
    if suffix not in _DELIMITED + _JSON_LINES:
        raise TableError(f"its name does not end in {listing(('.csv', '.tsv', '.jsonl', '.parquet'), 'or')}")
    if start.startswith(_ARCHIVES):
        raise TableError("it is a workbook or a compressed file; save it as plain text, or as Parquet")
    if b"\0" in start:
        raise TableError(f"it is not UTF-8 text; save it as {'CSV ' if suffix in _DELIMITED else ''}UTF-8")
    if suffix in _JSON_LINES:
        return _open_json_lines(path)
    return _open_delimited(path, {fold(name) for name in expected})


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


def row_lines(file: TableFile) -> Iterator[int]:
    """The line on which each row starts. A Parquet file has none."""
    if file.separator:
        for record in _records_under_header(file):
            if record.text.strip(f' "{file.separator}') or any(_cells(record, file.separator)):
                yield record.first_line
    elif file.is_json_lines:
        with _as_text(file.path) as stream:
            yield from (number for number, line in enumerate(stream, 1) if line.strip())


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

    def _read(self, read: Callable[..., T], *arguments: object) -> T:
        try:
            return read(*arguments)
        except (TableError, OSError) as error:
            raise self._unreadable(getattr(error, "strerror", error)) from None

    def _unreadable(self, cause: object) -> NoValue:
        return NoValue(Failure(self._data, f"{label_of(self._data)} cannot be read: {cause}"), "table")


def _line_of(file: TableFile, row: int) -> int:
    return next(islice(row_lines(file), row, None), row + 1)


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
    file = TableFile(path, [], row_bytes=_row_bytes(map(len, _blocks(path))))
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
            raise TableError(f"line {_line_of(file, row)} is not a JSON object; expected one on each line")
    return file._replace(
        header=[key for key, _, _ in keys], doubled_keys={key: row for key, _, row in keys if row is not None}
    )


def _open_delimited(path: str, expected: set[str]) -> TableFile:
    """DuckDB's own detection is not used: it takes a ragged row for the header and drops all above it."""
    with _as_text(path) as stream:
        lines = [line[:_LONGEST_HEADER] for line in stream.readlines(_LONGEST_HEADER)]
    readings = [
        (_cells(record, separator), separator, record)
        for separator in _SEPARATORS
        for record in islice(_records(lines, separator), _HEADER_WITHIN)
    ]
    if not any(any(cells) for cells, _, _ in readings):
        raise TableError("it is empty")
    header, separator, record = max(
        readings,
        key=lambda reading: (
            len(expected & set(map(fold, reading[0]))),
            sum(map(bool, reading[0])),
            -reading[2].first_line,
        ),
    )
    file = TableFile(path, [name.strip() for name in header], separator, record.last_line)
    if record.last_line > record.first_line or not record.is_closed:
        first_row = next(_records_under_header(file), _Record(0, 0, ""))
        _refuse_stray_quotes(file, record, like=first_row)
    return _surveyed(file)


def _surveyed(file: TableFile) -> TableFile:
    """Searches of the bytes, so that only a file with line breaks in its cells is parsed twice."""
    sizes, line_ends = [], set()
    is_multiline = has_spaces_alone = False
    for block in _blocks(file.path):
        sizes.append(len(block))
        line_ends |= _line_ends(block)
        if not is_multiline and b'"' in block:
            is_multiline = bool(_MAY_END_IN_QUOTE.search(block))
        if not has_spaces_alone and b" " in block:
            has_spaces_alone = bool(_SPACES_ALONE.search(b"\n" + block))
    return file._replace(
        row_bytes=_row_bytes(_checked_sizes(file) if is_multiline else sizes),
        has_multiline_cells=is_multiline,
        has_untidy_lines=has_spaces_alone or len(line_ends) > 1,
    )


def _line_ends(block: bytes) -> set[str]:
    if b"\r" not in block:
        return {"LF"}
    both = block.count(b"\r\n")
    counts = {"CRLF": both, "CR": block.count(b"\r") - both, "LF": block.count(b"\n") - both}
    return {name for name, count in counts.items() if count}


def _records(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[_Record]:
    ends_in_quote = _ENDS_IN_QUOTE[separator].fullmatch
    held: list[str] = []
    size = 0
    for line in lines:
        is_open = bool(held)
        if '"' in line:
            is_open = bool(ends_in_quote('"' + line if is_open else line))
        held.append(line)
        size += len(line)
        if not is_open:
            yield _Record(first_line, first_line + len(held) - 1, "".join(held).rstrip("\r\n"))
            first_line += len(held)
            held, size = [], 0
        elif size > MAX_ROW_BYTES:
            break
    if held:
        yield _Record(first_line, first_line + len(held) - 1, "".join(held), is_closed=False)


def _records_under_header(file: TableFile) -> Iterator[_Record]:
    with _as_text(file.path) as stream:
        lines = islice(stream, file.lines_before_rows, None)
        yield from _records(lines, file.separator, file.lines_before_rows + 1)


def _cells(record: _Record, separator: str) -> list[str]:
    """Without their quotes, or spaces at the end."""
    found = _CELL[separator].findall(separator + record.text)
    return [(quoted.replace('"', "", 1)[:-1].replace('""', '"') + bare).rstrip(" ") for quoted, bare in found]


def _checked_sizes(file: TableFile) -> Iterator[int]:
    """The bytes in each row and its line end, once its quotes are found to be sound."""
    for record in _records_under_header(file):
        if record.last_line > record.first_line or not record.is_closed:
            _refuse_stray_quotes(file, record, like=record)
        yield len(record.text.encode()) + 2


def _refuse_stray_quotes(file: TableFile, record: _Record, like: _Record) -> None:
    """Two stray quotes make a valid cell of all between them. Only the look of its lines gives it away."""
    if not record.is_closed:
        raise TableError(_open_quote(f"line {record.first_line}"))
    separator, width = file.separator, len(file.header)
    if record.text.count(separator) < 2 * (width - 1):
        return
    cells = _cells(record, separator)
    model = cells if like is record else _cells(like, separator)
    for position, cell in enumerate(cells):
        if "\n" not in cell and "\r" not in cell:
            continue
        before, after = cells[:position], cells[position + 1 :]
        first, *middle, last = cell.replace("\r", "\n").split("\n")
        rows = [
            before + first.rsplit(separator, len(after)),
            *(line.split(separator) for line in middle if line.strip()),
            last.split(separator) + after,
        ]
        alike = sum(len(row) == width and _are_alike(row, model, position) for row in rows)
        if 2 * alike > len(rows):
            raise TableError(
                f"quotes join lines {record.first_line} to {record.last_line} into one row, but those lines "
                'look like rows of their own; write a value that has a quote in it as "5"" wide", or, if '
                "this is one row, save the table as JSON Lines or Parquet"
            )


def _are_alike(row: list[str], model: list[str], text_column: int) -> bool:
    """Whether two rows have numbers in the same columns. Prose is told by the space after its commas."""
    has_evidence = False
    for position, (cell, other) in enumerate(zip(row, model, strict=False)):
        word, other_word = cell.strip().lower(), other.strip().lower()
        if word in _BLANKS or other_word in _BLANKS:
            continue
        if cell.startswith(" ") and not other.startswith(" "):
            return False
        if position != text_column:
            if bool(_OUTCOME.fullmatch(word)) != bool(_OUTCOME.fullmatch(other_word)):
                return False
            has_evidence = True
    return has_evidence


def _open_quote(place: str) -> str:
    return (
        f"{place} has a quote that is not closed, or text after a closing quote; "
        'write a value that has a quote in it as "5"" wide"'
    )


def _blocks(path: str) -> Iterator[bytes]:
    """The file in pieces that end where a line does."""
    with open(path, "rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            yield block + stream.readline(MAX_ROW_BYTES)


def _row_bytes(sizes: Iterable[int]) -> int:
    """DuckDB must be told how long a row may be, and sets that much memory aside."""
    longest = max(sizes, default=0)
    if longest > MAX_ROW_BYTES:
        raise TableError(f"it has a row longer than {MAX_ROW_BYTES // 10**6} MB")
    return max(longest + _BLOCK_BYTES, _ORDINARY_ROW_BYTES)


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


def _as_text(path: str) -> TextIO:
    # Only the layout is read from this. DuckDB reports a byte that is not UTF-8, with its line.
    return open(path, encoding="utf-8-sig", errors="replace", newline="")


def _rows_of(file: TableFile, positions: Collection[int]) -> tuple[str, dict[str, Any]]:
    """A `from` clause that has at least these columns, and its parameters other than $path."""
    if file.is_json_lines:
        keys = [file.header[i] for i in positions]
        for key in keys:
            if key in file.doubled_keys:
                line = _line_of(file, file.doubled_keys[key])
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
        "buffer_bytes": max(16 * _ORDINARY_ROW_BYTES, 2 * file.row_bytes),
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
            if file.has_multiline_cells or file.row_bytes > _ORDINARY_ROW_BYTES or file.is_json_lines:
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
            except (ValueError, RecursionError):
                return f"line {number} is not valid JSON; expected one whole object on each line"
    return None


def _in_plain_words(file: TableFile, message: str) -> str:
    if "Malformed JSON" in message and (fault := _first_bad_json(file.path)):
        return fault
    place = "a line"
    if file.separator and (counted := re.search(r"Line: (\d+)", message)):
        # DuckDB counts the header, and every row, as one line.
        record = next(islice(_records_under_header(file), max(int(counted[1]) - 2, 0), None), None)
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
        return _open_quote(place)
    return message.partition("\n")[0].partition("Error: ")[2].rstrip(". ")[:300]
