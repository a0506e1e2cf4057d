"""How a text table is laid out: its header, separator and quotes, and the line on which each row starts."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple, TextIO

from evallint.core.spelling import fold

MAX_ROW_BYTES = 100_000_000
ORDINARY_ROW_BYTES = 2_000_000
_BLOCK_BYTES = 2**16
_HEADER_WITHIN = 20
_LONGEST_HEADER = 100_000
_SEPARATORS = ",;\t|"
JSON_LINES = (".jsonl", ".ndjson")

# Quoting as DuckDB reads it. The csv module cannot read a long cell without a process-wide setting.
_QUOTED = r' ?"[^"]*+"(?: *"[^"]*+")*+'
_CELL = {s: re.compile(rf"[{s}]({_QUOTED})?+([^{s}]*+)") for s in _SEPARATORS}
_ENDS_IN_QUOTE = {
    s: re.compile(rf'(?:(?:{_QUOTED}(?! *")|(?! ?"))[^{s}]*+[{s}])*+(?:{_QUOTED} *| ?)"[^"]*+')
    for s in _SEPARATORS
}
_MAY_END_IN_QUOTE = re.compile(rb'"(?<![^,;\t| \r\n]")(?:[^"\r\n]++|" *")*+[\r\n]')
_SPACES_ALONE = re.compile(rb"\n ++(?![^\r\n])")

BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none")
TRUE = ("true", "yes")
FALSE = ("false", "no")
# This decides what a number is, since DuckDB's cast also takes the likes of +-1 and 1_0.
NUMBER = "[-+−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+|[ \u00a0\u202f]?%)?"
_OUTCOME = re.compile("|".join((NUMBER, *TRUE, *FALSE)))


class TableError(Exception):
    """The file cannot be read as a table; the message says why."""


class TableFile(NamedTuple):
    path: str
    header: list[str]
    separator: str = ""
    lines_before_rows: int = 0
    row_bytes: int = ORDINARY_ROW_BYTES
    """No row is longer."""
    has_multiline_cells: bool = False
    has_untidy_lines: bool = False
    """Lines end in more than one way, or one holds only spaces."""
    doubled_keys: Mapping[str, int] = frozendict()
    """Keys that a JSON object has twice, each with the first such row."""

    @property
    def is_json_lines(self) -> bool:
        return self.path.lower().endswith(JSON_LINES)


class _Record(NamedTuple):
    """A row of a CSV or TSV file, as it is written."""

    first_line: int
    last_line: int
    text: str
    is_closed: bool = True


def row_lines(file: TableFile) -> Iterator[int]:
    """The line on which each row starts. A Parquet file has none."""
    if file.separator:
        for record in records_under_header(file):
            if record.text.strip(f' "{file.separator}') or any(_cells(record, file.separator)):
                yield record.first_line
    elif file.is_json_lines:
        with _as_text(file.path) as stream:
            yield from (number for number, line in enumerate(stream, 1) if line.strip())


def line_of(file: TableFile, row: int) -> int:
    return next(islice(row_lines(file), row, None), row + 1)


def open_delimited(path: str, expected: set[str]) -> TableFile:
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
        first_row = next(records_under_header(file), _Record(0, 0, ""))
        _refuse_stray_quotes(file, record, like=first_row)
    return _surveyed(file)


def _surveyed(file: TableFile) -> TableFile:
    """Searches of the bytes, so that only a file with line breaks in its cells is parsed twice."""
    sizes, line_ends = [], set()
    is_multiline = has_spaces_alone = False
    for block in blocks_of(file.path):
        sizes.append(len(block))
        line_ends |= _line_ends(block)
        if not is_multiline and b'"' in block:
            is_multiline = bool(_MAY_END_IN_QUOTE.search(block))
        if not has_spaces_alone and b" " in block:
            has_spaces_alone = bool(_SPACES_ALONE.search(b"\n" + block))
    return file._replace(
        row_bytes=row_bytes_for(_checked_sizes(file) if is_multiline else sizes),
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


def records_under_header(file: TableFile) -> Iterator[_Record]:
    with _as_text(file.path) as stream:
        lines = islice(stream, file.lines_before_rows, None)
        yield from _records(lines, file.separator, file.lines_before_rows + 1)


def _cells(record: _Record, separator: str) -> list[str]:
    """Without their quotes, or spaces at the end."""
    found = _CELL[separator].findall(separator + record.text)
    return [(quoted.replace('"', "", 1)[:-1].replace('""', '"') + bare).rstrip(" ") for quoted, bare in found]


def _checked_sizes(file: TableFile) -> Iterator[int]:
    """The bytes in each row and its line end, once its quotes are found to be sound."""
    for record in records_under_header(file):
        if record.last_line > record.first_line or not record.is_closed:
            _refuse_stray_quotes(file, record, like=record)
        yield len(record.text.encode()) + 2


def _refuse_stray_quotes(file: TableFile, record: _Record, like: _Record) -> None:
    """Two stray quotes make a valid cell of all between them. Only the look of its lines gives it away."""
    if not record.is_closed:
        raise TableError(open_quote(f"line {record.first_line}"))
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
        if word in BLANKS or other_word in BLANKS:
            continue
        if cell.startswith(" ") and not other.startswith(" "):
            return False
        if position != text_column:
            if bool(_OUTCOME.fullmatch(word)) != bool(_OUTCOME.fullmatch(other_word)):
                return False
            has_evidence = True
    return has_evidence


def open_quote(place: str) -> str:
    return (
        f"{place} has a quote that is not closed, or text after a closing quote; "
        'write a value that has a quote in it as "5"" wide"'
    )


def blocks_of(path: str) -> Iterator[bytes]:
    """The file in pieces that end where a line does."""
    with open(path, "rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            yield block + stream.readline(MAX_ROW_BYTES)


def row_bytes_for(sizes: Iterable[int]) -> int:
    """DuckDB must be told how long a row may be, and sets that much memory aside."""
    longest = max(sizes, default=0)
    if longest > MAX_ROW_BYTES:
        raise TableError(f"it has a row longer than {MAX_ROW_BYTES // 10**6} MB")
    return max(longest + _BLOCK_BYTES, ORDINARY_ROW_BYTES)


def _as_text(path: str) -> TextIO:
    # Only the layout is read from this. DuckDB reports a byte that is not UTF-8, with its line.
    return open(path, encoding="utf-8-sig", errors="replace", newline="")
