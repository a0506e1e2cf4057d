"""A task's sample log, with a row for each document and filter. It is streamed, and its text is not kept."""

import json
import math
import os
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cache, cached_property, partial
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple

import msgspec

from evallint.adapters.lm_eval.run_settings import ROW_HASHES, sha256_of
from evallint.adapters.reported import turns
from evallint.core.files import MAX_LOG_BYTES
from evallint.core.findings import Location
from evallint.core.store import digest_of
from evallint.documents.nodes import Node, Spot
from evallint.documents.workspace import OutsideProject, Workspace
from evallint.language.context import Failure
from evallint.language.values import show
from evallint.model.field import Field, NoValue, derive
from evallint.model.run import UNPARSED, Items

MAX_ROW_BYTES = 100_000_000
_BLOCK_BYTES = 2**18
_LONGEST_ANSWER = 40
_LONGEST_QUESTION = 500
_QUESTION_KEYS = ("question", "query", "problem", "prompt", "input", "text", "sentence", "ctx", "goal")
_RESTORE = "restore the whole file, or wait until the run has written it; without it the test is unpaired"

type Wanted = tuple[tuple[str, Any], ...]
"""Keys of a row, each with its type."""


class LoggedTask(NamedTuple):
    """What the results file says of a task."""

    scores: Node
    metrics: Sequence[str]
    """Those that are means of the rows."""
    filters: dict[str, Any]
    """In the order in which they ran, each with what it gives when it finds no answer."""
    size: int | None
    task_hash: str | None
    writes_answers: bool
    may_skip_metrics: bool
    """Its own code scores it, and may report a metric for only some documents."""
    has_stable_hashes: bool


class _Columns(NamedTuple):
    ids: list[Hashable]
    rows: dict[str, Sequence[int]]
    """By filter, its rows."""
    hashes: list[str]
    scores: dict[str, list[float | None]]
    answers: list[Hashable]


class SampleLog:
    """The file is read when its items are first asked for, and once for all metrics."""

    def __init__(self, path: str, task: LoggedTask, workspace: Workspace, rows: Any = None) -> None:
        """`rows` are those that stand in the results file itself, where simple_evaluate() puts them."""
        self._path, self._task, self._workspace, self._rows = path, task, workspace, rows

    def items(self, metric: str, filter_name: str) -> Field[Items]:
        return derive(self._task.scores, lambda: self._items(metric, filter_name))

    @cached_property
    def contents(self) -> tuple[str, ...]:
        """Digests of the documents, their targets and their prompts, whatever the order of the rows."""
        columns = self._columns.value
        rows = next(iter(columns.rows.values())) if columns else ()
        if not columns or not self._task.task_hash:
            return ()
        hashed = sorted((str(columns.ids[row]), *columns.hashes[row].split(" ")[-2:]) for row in rows)
        documents, prompts, targets = map(digest_of, zip(*hashed, strict=True)) if hashed else ("", "", "")
        return documents, targets, prompts

    def _items(self, metric: str, filter_name: str) -> Items:
        columns = self._columns.need()
        scores, rows = columns.scores[metric], columns.rows[filter_name]
        if None in scores:
            scored = [row for row in rows if scores[row] is not None]
            if not scored or (len(scored) < len(rows) and not self._task.may_skip_metrics):
                raise self._fault(f"has no {show(metric)} for {len(rows) - len(scored):,} of its items")
            rows = scored
        ids = _picked(columns.ids, rows)
        return Items(
            ids,
            _picked(scores, rows),
            labels=partial(self._labels, rows),
            texts=partial(self._texts, rows, ids),
            answers=self._answers(columns, rows, filter_name) if columns.answers else (),
        )

    def _answers(self, columns: _Columns, rows: Sequence[int], filter_name: str) -> Sequence[Hashable]:
        """A fallback that is also some item's target cannot be told from an answer."""
        answers, fallback = _picked(columns.answers, rows), _answer(self._task.filters[filter_name])
        as_target = sha256_of(str(self._task.filters[filter_name]))
        if any(row.endswith(as_target) for row in columns.hashes):
            return answers
        return [UNPARSED if answer == fallback else answer for answer in answers]

    @cached_property
    def _columns(self) -> Field[_Columns]:
        return derive(self._task.scores, self._read)

    def _read(self) -> _Columns:
        task = self._task
        scores: dict[str, list[float | None]] = {metric: [] for metric in task.metrics}
        answers: list[Hashable] = []
        own = (("doc_id", int), ("filter", str | None), *((key, str | None) for key in ROW_HASHES))
        extra = (*task.metrics, *(["filtered_resps"] if task.writes_answers else []))
        columns: dict[str, list[Any]] = {key: [] for key, _ in own}
        for block in self._blocks((*own, *((key, Any) for key in extra))):
            for key, column in columns.items():
                column += block[key]
            for metric, values in scores.items():
                values += [value if type(value) is float else _score(value) for value in block[metric]]
            if task.writes_answers:
                answers += map(_answer, block["filtered_resps"])
        parts = zip(*(columns[key] for key in ROW_HASHES), strict=True)
        hashes = [f"{doc or ''} {prompt or ''} {target or ''}" for doc, prompt, target in parts]
        rows = self._by_filter(columns["filter"], columns["doc_id"])
        self._require_whole(rows, hashes, columns["doc_id"])
        is_hashed = task.has_stable_hashes and all(columns["doc_hash"])
        ids = columns["doc_hash" if is_hashed else "doc_id"]
        for own_rows in rows.values():
            _tell_apart(ids, own_rows)
        return _Columns(ids, rows, hashes, scores, answers)

    def _by_filter(self, filters: list[str | None], documents: list[int]) -> dict[str, Sequence[int]]:
        names = list(self._task.filters)
        if None in filters:
            # Releases of mid 2024 do not name it, but they log a document's filters in order.
            filters = [names[min(turn, len(names) - 1)] for turn in turns(documents)]
        return {name: [row for row, own in enumerate(filters) if own == name] for name in names}

    def _require_whole(self, rows: dict[str, Sequence[int]], hashes: list[str], documents: list[int]) -> None:
        """The hash comes first, since some releases count items that `--samples` left out."""
        task = self._task
        if task.task_hash == sha256_of("".join(hashes).replace(" ", "")):
            return
        if task.size is None:
            raise self._fault("may not be whole, since the run does not say how many items it scored")
        for name, own in rows.items():
            where = f" under the filter {show(name)}" if len(set(map(len, rows.values()))) > 1 else ""
            if len(own) != task.size:
                raise self._fault(f"has {len(own):,} items{where}, but the run scored {task.size:,}")
            if len(set(_picked(documents, own))) < len(own):
                raise self._fault("has an item twice, so it lacks another")
        if task.task_hash:
            raise self._fault("does not match the run's task hash, so it was edited or is another run's")

    def _labels(self, rows: Sequence[int], key: str) -> Sequence[Hashable] | None:
        found = [doc and _label(doc.f0) for doc in self._documents(_row_type(((key, Any),)))]
        labels = _picked(found, rows) if len(found) == len(self._columns.need().ids) else [None]
        return None if None in labels else labels

    def _texts(
        self, rows: Sequence[int], ids: Sequence[Hashable], wanted: Collection[Hashable]
    ) -> dict[Hashable, str]:
        chosen = set(wanted)
        places = {row: item for row, item in zip(rows, ids, strict=True) if item in chosen}
        return {
            places[row]: _question(doc)
            for row, doc in enumerate(self._documents(Any) if places else ())
            if row in places
        }

    def _documents(self, kind: Any) -> Iterator[Any]:
        """Each row's document. The log was whole a moment ago, and gives fewer if it is no longer."""
        try:
            for block in self._blocks((("doc", kind),)):
                yield from block["doc"]
        except NoValue:
            return

    def _blocks(self, wanted: Wanted) -> Iterator[dict[str, list[Any]]]:
        """Some keys of all rows, as columns, a few rows at a time. A key that a row lacks is None."""
        getters = {key: attrgetter(f"f{position}") for position, (key, _) in enumerate(wanted)}
        try:
            for rows in self._decoded(_row_type(wanted)):
                yield {key: list(map(getter, rows)) for key, getter in getters.items()}
        except OSError as error:
            raise self._fault(f"cannot be read: {error.strerror}") from None
        except msgspec.ValidationError as error:
            raise self._fault(f"has a row that is not a sample ({error})") from None

    def _decoded(self, kind: Any) -> Iterator[list[Any]]:
        if self._rows is not None:
            yield msgspec.convert(self._rows, list[kind], strict=False)
            return
        decoder = msgspec.json.Decoder(kind)
        with self._open() as stream:
            for block in _whole_lines(stream):
                try:
                    rows = decoder.decode_lines(block)
                except ValueError, RecursionError:
                    rows = list(self._line_by_line(bytes(block), kind, stream))
                yield rows

    def _line_by_line(self, block: bytes, kind: Any, stream: BinaryIO) -> Iterator[Any]:
        """The harness writes NaN, which is not JSON and which only Python's own decoder takes."""
        lines = block.split(b"\n")
        for index, line in enumerate(lines):
            try:
                if line.strip():
                    yield msgspec.convert(json.loads(line), kind, strict=False)
            except (ValueError, RecursionError) as error:
                number = _lines_before(stream, stream.tell() - len(block)) + index + 1
                raise self._fault(_damage(line, error, is_last=index == len(lines) - 1), number) from None

    def _open(self) -> BinaryIO:
        try:
            path = self._workspace.resolve(os.path.basename(self._path), self._path)
        except OutsideProject:
            if os.path.islink(self._path):
                raise self._fault("is a link that leads out of the project") from None
            path = self._path  # It lies beside a results file that the user named.
        stream = self._workspace.open(path)
        if stream.seek(0, os.SEEK_END) > MAX_LOG_BYTES:
            stream.close()
            raise self._fault(f"is larger than {MAX_LOG_BYTES // 10**9} GB", help="")
        stream.seek(0)
        return stream

    def _fault(self, reason: str, line: int = 0, help: str = _RESTORE) -> NoValue:
        """It stands at the line at fault, or else at the task's scores."""
        scores, in_log = self._task.scores, Location(self._path, line or 1, 1, line or 1)
        node = Spot(None, scores.document, in_log) if line else scores
        related = ("the task's scores", scores) if line else ("its sample log", in_log)
        reason = f"the sample log of {show(scores.key)} {reason}"
        return NoValue(Failure(node, reason, help=help, related=(related,), on_key=True))


@cache
def _row_type(wanted: Wanted) -> Any:
    """Its fields are numbered, since a metric's name need not be a Python name."""
    fields = [
        (f"f{position}", kind, msgspec.field(name=key, default=msgspec.NODEFAULT if kind is int else None))
        for position, (key, kind) in enumerate(wanted)
    ]
    return msgspec.defstruct("Row", fields, kw_only=True, gc=False)


def _whole_lines(stream: BinaryIO) -> Iterator[memoryview]:
    """The file in pieces that end where a line does. One buffer serves all, since copies cost a third."""
    buffer = bytearray(_BLOCK_BYTES)
    while size := stream.readinto(buffer):  # type: ignore[attr-defined]
        if end := buffer.rfind(b"\n", 0, size) + 1:
            stream.seek(end - size, os.SEEK_CUR)
            yield memoryview(buffer)[:end]
        else:
            yield memoryview(buffer[:size] + stream.readline(MAX_ROW_BYTES))


def _picked(column: Sequence[Any], rows: Sequence[int]) -> Sequence[Any]:
    return column if len(rows) == len(column) else [column[row] for row in rows]


def _tell_apart(ids: list[Hashable], rows: Sequence[int]) -> None:
    """A dataset may hold one document twice, and the harness counts it as two items."""
    own = list(_picked(ids, rows))
    if len(set(own)) < len(own):
        for row, turn in zip(rows, turns(own), strict=True):
            ids[row] = f"{ids[row]}#{turn + 1}" if turn else ids[row]


def _score(value: Any) -> float | None:
    """Numbers of numpy's own types are logged as text."""
    try:
        return None if value is None else float({"True": 1, "False": 0}.get(value, value))
    except TypeError, ValueError, OverflowError:
        return math.nan


def _answer(responses: Any) -> str:
    """Lists hold requests and repeats, and mostly just one."""
    while type(responses) is list and len(responses) == 1:
        responses = responses[0]
    text = responses if type(responses) is str else json.dumps(responses)
    return text if len(text) <= _LONGEST_ANSWER else digest_of(text)


def _label(value: Any) -> Hashable:
    is_short = not isinstance(value, str | list | dict) or (type(value) is str and len(value) < 100)
    return value if is_short else digest_of(value)


def _question(doc: Any) -> str:
    texts = {key.lower(): text for key, text in doc.items() if type(text) is str} if type(doc) is dict else {}
    named = (texts[key] for key in _QUESTION_KEYS if key in texts)
    text = next(named, None) or max(texts.values(), key=len, default="")
    return text if len(text) <= _LONGEST_QUESTION else text[:_LONGEST_QUESTION] + "…"


def _lines_before(stream: BinaryIO, offset: int) -> int:
    stream.seek(0)
    sizes = (min(_BLOCK_BYTES, offset - start) for start in range(0, offset, _BLOCK_BYTES))
    return sum(stream.read(size).count(b"\n") for size in sizes)


def _damage(line: bytes, error: Exception, *, is_last: bool) -> str:
    if line.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer; `git lfs pull` fetches the log itself"
    if isinstance(error, msgspec.ValidationError):
        return f"has a line that is not a sample ({error})"
    if len(line) >= MAX_ROW_BYTES:
        return f"has a line longer than {MAX_ROW_BYTES // 10**6} MB"
    return "ends in the middle of a line" if is_last else "has a line that is not valid JSON"
