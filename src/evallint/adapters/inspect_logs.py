"""Inspect's logs, as `.eval` archives or JSON. Rules see the header; each sample is cut down to a row."""

import codecs
import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import cache, partial
from io import Reader
from typing import IO, Any, NamedTuple
lazy import zlib
lazy from compression.zstd import ZstdError, ZstdFile
lazy from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile
lazy from zlib import crc32

from evallint.adapters import reported
from evallint.core.files import MAX_BYTES, MAX_LOG_BYTES
from evallint.core.findings import EvallintError
from evallint.core.store import digest, digest_of
from evallint.documents.formats import JsonSource
from evallint.documents.json_stream import JsonStream
from evallint.documents.nodes import Document
from evallint.documents.text import Problem, Unreadable
from evallint.documents.workspace import Workspace
from evallint.language.values import show
from evallint.model.run import UNPARSED

JUDGES = ("model_graded_qa", "model_graded_fact")

_CHUNK = 2**18
_LONGEST_KEPT = 200
_MOST_EXPANSION = 1000
_HEADERS = ("header.json", "_journal/start.json")
_RECOPY = "copy it again, or wait until the run has ended"
# What a summary has in place of a long text, a picture or a sound.
_SHORTENED = re.compile(r"\(content truncated\)|\((?:Image|Audio|Video|Document|Data)\)")
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_PARSERS = ("choice", "pattern", "answer")
# A scorer of the user's own may put anything in `answer`.
_KEEP_ANSWERS = (*_PARSERS, *JUDGES, "match", "includes", "exact", "f1", "math")


class Row(NamedTuple):
    """One epoch of one sample."""

    id: str
    epoch: str
    content: str
    """A digest of the question and its target, whatever the order of the choices."""
    choices: str
    """A digest of the choices in their order."""
    question: str
    scores: dict[str, tuple[Any, str | None]]
    """By scorer, the value and the answer."""
    metadata: dict[str, str]


class Header(JsonSource):
    """A log less its samples. An archive's rows are left until they are needed."""

    rows: list[Row] | None = None
    is_archive = False


def open_file(path: str, workspace: Workspace) -> Header | None:
    try:
        with workspace.open(path) as file:
            start = file.read(_CHUNK)
            if path.lower().endswith(".eval"):
                return _archive_header(path, file) if b"PK".startswith(start[:2]) else None
            is_object = start.lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith(b"{")
            may_be_log = is_object and all(key in start for key in (b'"eval"', b'"task_id"', b'"dataset"'))
            header = _json_header(path, file) if may_be_log else None
            return header if header and _is_log(_mapping(next(iter(header.data), None))) else None
    except OSError:
        return None
    except ValueError as error:
        raise Unreadable(Problem("unreadable", f"the log cannot be read: {error}", help=_RECOPY)) from None


def view(document: Document, workspace: Workspace) -> Document | None:
    root = document.root
    if not (_is_log(root.mapping) or getattr(document.source, "is_archive", False)):
        return None
    if root["version"].exists and root["version"].value != 2:
        message = f"this Inspect log has version {show(root['version'].value)}, and only 2 is supported"
        advice = "rewrite an older log with `inspect log convert`, or upgrade evallint for a newer one"
        raise reported.unsupported(root["version"], message, advice)
    return document


def rows_of(document: Document, workspace: Workspace) -> list[Row] | None:
    """None for a log with no list of samples. Raises EvallintError."""
    source, samples = document.source, document.root["samples"]
    try:
        if isinstance(source, Header) and source.is_archive:
            with workspace.open(source.path) as file, _archive(file) as archive:
                return _archive_rows(archive)
        if samples.is_given:
            return list(map(_row, samples.value))
    except (OSError, ValueError) as error:
        raise EvallintError(f"the log cannot be read: {error}", samples.locate(), _RECOPY) from None
    return source.rows if isinstance(source, Header) else None


def _is_log(top: dict[str, Any]) -> bool:
    return "status" in top and {"task", "model", "dataset"} <= _mapping(top.get("eval")).keys()


def _chunks(stream: Reader[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _CHUNK), b"")


def _json_header(path: str, file: IO[bytes]) -> Header:
    """Each part of the header keeps its line, so that a finding points into the file."""
    if file.seek(0, os.SEEK_END) > MAX_LOG_BYTES:
        message = f"the log is larger than {MAX_LOG_BYTES // 10**9} GB"
        raise Unreadable(Problem("limit", message, help="make it an archive with `inspect log convert`"))
    file.seek(0)
    stream, rows = JsonStream(_chunks(file)), None
    parts: list[str] = []
    line = size = 1
    for key in stream:
        if key in ("samples", "reductions") and stream.peek() == "[":
            found = [_row(sample) for sample in stream.items() if key == "samples"]
            rows = found if key == "samples" else rows
            continue
        starts, text = stream.line(), stream.text()
        parts.append("\n" * (starts - line) + f"  {json.dumps(key)}: {text}")
        line = starts + text.count("\n")
        if (size := size + len(parts[-1])) > MAX_BYTES:
            raise ValueError(f"its header is larger than {MAX_BYTES // 10**6} MB")
    stream.end()
    header = Header(path, ("{" + ",".join(parts) + "}").encode(), is_strict=True)
    header.rows = rows
    return header


@contextmanager
def _archive(file: IO[bytes]) -> Iterator[ZipFile]:
    """Whatever is wrong with it becomes a ValueError."""
    try:
        with ZipFile(file) as archive:
            yield archive
    except BadZipFile, ZstdError, zlib.error, EOFError, OSError, RuntimeError, OverflowError:
        raise ValueError("the archive is cut short or corrupt") from None


def _member(archive: ZipFile, name: str, limit: int = MAX_LOG_BYTES) -> Iterator[bytes]:
    """Inspect writes a large member as several Zstandard frames, and zipfile would read only the first."""
    if not (entry := archive.NameToInfo.get(name)):
        raise ValueError(f"the archive has no {name}")
    if entry.file_size > limit:
        raise ValueError(f"its {name} is larger than {limit // 10**6:,} MB")
    if entry.compress_type in (ZIP_STORED, ZIP_DEFLATED):
        yield from _chunks(archive.open(entry))
        return
    packed = copy(entry)
    packed.compress_type, packed.file_size = ZIP_STORED, entry.compress_size
    del packed.CRC
    size = checksum = 0
    for chunk in _chunks(ZstdFile(archive.open(packed))):
        size, checksum = size + len(chunk), crc32(chunk, checksum)
        if size > entry.file_size:
            break
        yield chunk
    if (size, checksum) != (entry.file_size, entry.CRC):
        raise BadZipFile


def _archive_header(path: str, file: IO[bytes]) -> Header | None:
    with _archive(file) as archive:
        names = archive.NameToInfo
        if names.keys().isdisjoint((*_HEADERS, "summaries.json")):
            return None
        name = next((name for name in _HEADERS if name in names), _HEADERS[0])
        header = Header(path, b"".join(_member(archive, name, MAX_BYTES)), is_strict=True)
    if header.is_readable and "eval" not in _mapping(header.data[0]):
        raise ValueError(f"its {name} describes no evaluation")
    header.is_archive = True
    return header


def _archive_rows(archive: ZipFile) -> list[Row]:
    """From the summaries. A sample itself is opened only if its summary lacks some of the question."""
    wholes: dict[str, Row] = {}
    rows: list[Row] = []
    lacks_choices = None
    allowance = MAX_LOG_BYTES

    def question_in(name: str) -> dict[str, Any]:
        nonlocal allowance
        if entry := archive.NameToInfo.get(name):
            allowance += _MOST_EXPANSION * entry.compress_size - entry.file_size
        if allowance < 0:
            raise ValueError(f"its samples expand to more than {_MOST_EXPANSION:,} times their size")
        return _question_in(_member(archive, name))

    stream = JsonStream(_member(archive, "summaries.json"))
    for summary in stream.items():
        row = _row(summary)
        name = f"samples/{row.id}_epoch_{row.epoch}.json"
        if lacks_choices is None:
            has_sample = name in archive.NameToInfo and "choices" not in summary
            lacks_choices = has_sample and bool(question_in(name).get("choices"))
        if lacks_choices or _SHORTENED.search(str((summary.get("input"), summary.get("target")))):
            if row.id not in wholes:
                wholes[row.id] = _row(summary | question_in(name))
            row = row._replace(content=wholes[row.id].content, choices=wholes[row.id].choices)
        rows.append(row)
    stream.end()
    return rows


def _question_in(sample: Iterator[bytes]) -> dict[str, Any]:
    """It comes first, so the transcript is not parsed."""
    stream, found = JsonStream(sample), {}
    for key in stream:
        found[key] = stream.value()
        if "input" in found and "target" in found:
            break
    for _ in sample:
        pass  # Only the checksum at its end shows that the question is undamaged.
    return found


def _row(sample: Any) -> Row:
    if type(sample) is not dict or type(sample.get("id")) not in (int, str):
        raise ValueError("one of its samples has no id")
    prompt, target, choices = sample.get("input"), sample.get("target"), sample.get("choices")
    if type(prompt) is list:
        # Each message has a random id.
        prompt = [(_mapping(each).get("role"), _content(_mapping(each).get("content"))) for each in prompt]
    choices = list(map(str, choices)) if type(choices) is list else []
    if choices:
        by_letter = dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", choices, strict=False))
        target = sorted(by_letter.get(str(t), str(t)) for t in (target if type(target) is list else [target]))
    return Row(
        str(sample["id"]),
        str(sample.get("epoch", 1)),
        digest(repr((prompt, target, sorted(choices))).encode()),
        digest_of(choices) if choices else "",
        str(prompt[-1][1] if type(prompt) is list and prompt else prompt)[:_LONGEST_KEPT],
        {name: _score(name, _mapping(score)) for name, score in _mapping(sample.get("scores")).items()},
        {key: _short(value) for key, value in _mapping(sample.get("metadata")).items() if value is not None},
    )


def _content(content: Any) -> str:
    parts = map(_mapping, content) if type(content) is list else [{"type": "text", "text": content}]
    return "\n".join(str(part.get(str(part.get("type")), part)) for part in parts)


def _score(scorer: str, score: dict[str, Any]) -> tuple[Any, str | None]:
    value, answer = score.get("value"), score.get("answer")
    value = {key: _number(each) for key, each in value.items()} if type(value) is dict else _number(value)
    if score.get("reason") == "invalid_response_format" or (
        kind_of(scorer) in _PARSERS and not answer and value == 0
    ):
        return value, UNPARSED
    return value, None if answer is None or kind_of(scorer) not in _KEEP_ANSWERS else _short(answer)


@cache
def kind_of(scorer: str) -> str:
    """A scorer that a task uses twice gets a number."""
    return scorer if scorer == "f1" else scorer.rstrip("0123456789")


def _number(value: Any) -> float:
    """As Inspect's own metrics read a value. NaN is no score."""
    if value is None or (type(value) is float and math.isnan(value)):
        return math.nan
    text = str(value)
    try:
        number = _GRADES[text] if text in _GRADES else float(text)
    except ValueError:
        return float(text.lower() in ("yes", "true"))
    if math.isfinite(number):
        return number
    return 0.0 if type(value) is str else math.nan


def _mapping(value: Any) -> dict[str, Any]:
    return value if type(value) is dict else {}


def _short(value: Any) -> str:
    text = str(value)
    return text if len(text) <= _LONGEST_KEPT else digest(text.encode(errors="replace"))
