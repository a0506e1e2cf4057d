"""Inspect's logs, as `.eval` archives or JSON. Rules see the header; each sample is cut down to a row."""

from __future__ import annotations

import codecs
import json
import math
import os
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from evallint.adapters.lm_eval.fields import dataset_entries
from evallint.core.files import MAX_BYTES, MAX_LOG_BYTES
from evallint.core.findings import EvallintError, Location
from evallint.core.store import digest, digest_of
from evallint.documents.formats import JsonSource
from evallint.documents.json_stream import JsonStream
from evallint.documents.nodes import Document, Node
from evallint.documents.problems import Problem, Unreadable
from evallint.documents.workspace import Workspace
from evallint.language.context import Failure
from evallint.language.values import name_of, show
from evallint.model.card import Card, Incidental, Score, Unrecorded, Verbatim
from evallint.model.field import Field
from evallint.model.run import UNPARSED, Items, Result, Run

if TYPE_CHECKING:
    from zipfile import ZipFile

_CHUNK = 2**18
_LONGEST_KEPT = 200
_MOST_EXPANSION = 1000
_HEADERS = ("header.json", "_journal/start.json")
_RECOPY = "copy it again, or wait until the run has ended"
# What a summary has in place of a long text, a picture or a sound.
_SHORTENED = re.compile(r"\(content truncated\)|\((?:Image|Audio|Video|Document|Data)\)")
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_SPREAD = re.compile(r"(?:.*[_/])?(?:stderr|std|var)\d*")
_MEANS = ("accuracy", "mean", "all")
_PARSERS = ("choice", "pattern", "answer")
_JUDGES = ("model_graded_qa", "model_graded_fact")
# A scorer of the user's own may put anything in `answer`.
_KEEP_ANSWERS = (*_PARSERS, *_JUDGES, "match", "includes", "exact", "f1", "math")
_LIMITS = ("message_limit", "token_limit", "turn_limit", "time_limit", "working_limit", "cost_limit")
# Settings that decide how fast a run goes and what it logs, and not what the model says.
_OPERATIONAL = re.compile(
    r"max_(?:\w*retries|connections|samples|tasks|subprocesses|sandboxes)|\w*timeout|adaptive_connections"
    r"|cache|cache_prompt|batch|\w*logprobs|extra_headers|log_\w+"
)
_NOT_IN_VITALS = Unrecorded("vitals records an R call, and not what it did")
_ENDINGS = {"started": "it is still running, or was killed", "cancelled": "it was cancelled"}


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
        raise Unreadable(Problem("unreadable", message, *root["version"].place.value, help=advice))
    return document


def runs(document: Document, workspace: Workspace) -> list[Run]:
    return [Log(document, workspace).run()]


def _is_log(top: dict[str, Any]) -> bool:
    return "status" in top and {"task", "model", "dataset"} <= _mapping(top.get("eval")).keys()


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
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
    import zlib
    from zipfile import BadZipFile, ZipFile

    from zstandard import ZstdError

    try:
        with ZipFile(file) as archive:
            yield archive
    except (BadZipFile, ZstdError, zlib.error, EOFError, OSError, RuntimeError, OverflowError):
        raise ValueError("the archive is cut short or corrupt") from None


def _member(archive: ZipFile, name: str, limit: int = MAX_LOG_BYTES) -> Iterator[bytes]:
    """zipfile reads Zstandard only from Python 3.14, and then only one frame, with no bound on its size."""
    from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile
    from zlib import crc32

    from zstandard import ZstdDecompressor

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
    for chunk in _chunks(ZstdDecompressor().stream_reader(archive.open(packed), read_across_frames=True)):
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
        _kind(scorer) in _PARSERS and not answer and value == 0
    ):
        return value, UNPARSED
    return value, None if answer is None or _kind(scorer) not in _KEEP_ANSWERS else _short(answer)


@cache
def _kind(scorer: str) -> str:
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
    return number if math.isfinite(number) else 0.0 if type(value) is str else math.nan


def _mapping(value: Any) -> dict[str, Any]:
    return value if type(value) is dict else {}


def _short(value: Any) -> str:
    text = str(value)
    return text if len(text) <= _LONGEST_KEPT else digest(text.encode(errors="replace"))


def _reducer(name: str, release: tuple[int, ...]) -> Callable[[list[float]], float] | None:
    """How an item's scored epochs become one score. None for a reducer of the user's own."""
    if not (counting := re.fullmatch(r"(at_least|pass_at|pass_k)_(\d{1,6})", name)):
        plain: dict[str, Any] = {"median": statistics.median, "mode": statistics.mode, "max": max, "min": min}
        return plain.get(name)
    kind, k = counting[1], int(counting[2])

    def reduce(scores: list[float]) -> float:
        total, right = len(scores), sum(score >= 1 for score in scores)
        if kind == "at_least":
            return float(right >= k)
        if total < k:
            return 1.0 if release < (0, 3, 221) else math.nan
        if kind == "pass_k":
            return math.comb(right, k) / math.comb(total, k)
        return 1 - math.comb(total - right, k) / math.comb(total, k)

    return reduce


class Log:
    def __init__(self, document: Document, workspace: Workspace) -> None:
        self._workspace, self._source, self._root = workspace, document.source, document.root
        self._spec = self._root["eval"]
        self._config = self._spec["config"]
        self._entries = self._expect(self._expect(self._root["results"], dict)["scores"], list).items()
        self._epochs = int(self._config["epochs"].number or 1)
        self._version = self._spec["packages"]["inspect_ai"].text
        self._release = tuple(map(int, re.findall(r"\d{1,9}", self._version or "9")[:3]))
        # The R package writes its own calls where Inspect has names and arguments.
        self._is_vitals = any(
            step["params"].mapping.keys() & {"1", "solver_chat"}
            for step in self._root["plan"]["steps"].items()
        )

    def run(self) -> Run:
        judges = [(entry, self._grader(entry)) for entry in self._entries]
        system = self._spec["model"].text or ""
        graders = [Field(entry["name"], "given", name) for entry, names in judges for name in names]
        return Run(
            system,
            [result for entry in self._entries for result in self._results(entry)],
            self._source.path,
            _in_utc(self._spec["created"].text or ""),
            self._failure(),
            min(graders, key=lambda grader: grader.value != system, default=None),
            self._task,
        )

    @property
    def _task(self) -> str:
        return (self._spec["task"].text or "task").rpartition("/")[2]

    def _expect(self, node: Node, kind: type) -> Node:
        if node.is_given and type(node.value) is not kind:
            message = f"the log is damaged: {name_of(node)} is not a {'list' if kind is list else 'mapping'}"
            raise EvallintError(message, node.locate())
        return node

    def _failure(self) -> Field[str] | None:
        status = self._root["status"]
        if self._root["invalidated"].value is True:
            return Field(self._root["invalidated"], "given", "some of its samples were marked as invalid")
        if status.value == "success":
            return None
        error = (self._root["error"]["message"].text or "").strip().partition("\n")[0]
        ending = f"it stopped on the error {show(error)}" if error else f"its status is {show(status.value)}"
        return Field(status, "given", _ENDINGS.get(str(status.value) if status.exists else "started", ending))

    @cached_property
    def _rows(self) -> Field[list[Row]]:
        """Absent for a log that kept no samples, and unknown for one that has only some."""
        samples, rows = self._expect(self._root["samples"], list), getattr(self._source, "rows", None)
        try:
            if getattr(self._source, "is_archive", False):
                with self._workspace.open(self._source.path) as file, _archive(file) as archive:
                    rows = _archive_rows(archive)
            elif samples.is_given:
                rows = list(map(_row, samples.value))
        except (OSError, ValueError) as error:
            raise EvallintError(f"the log cannot be read: {error}", samples.locate(), _RECOPY) from None
        if rows is None or (not rows and self._config["log_samples"].value is False):
            return Field(samples, "absent")
        # A sample that was run again is logged again, and the later one counts.
        rows = list({row[:2]: row for row in rows}.values())
        total, results = self._root["results"]["total_samples"], self._root["results"]
        planned = total.number or len(self._spec["dataset"]["sample_ids"].items()) * self._epochs or len(rows)
        planned -= len(results["early_stopping"]["early_stops"].items())
        if len(rows) == planned:
            return Field(samples, "given", rows)
        reason = f"the log holds {len(rows):,} samples, but the run had {planned:,.0f}"
        return Field(samples, "unknown", fault=Failure(total, reason))

    @cached_property
    def _ids(self) -> dict[str, str]:
        """Inspect's ids may be mere positions, so an item is known by its content if that is unique."""
        contents = {row.id: row.content for row in self._rows.value or ()}
        counts = Counter(contents.values())
        return {id_: f"{text}:{id_}" if counts[text] > 1 else text for id_, text in contents.items()}

    def _results(self, entry: Node) -> Iterator[Result]:
        metrics = self._expect(self._expect(entry, dict)["metrics"], dict).children()
        errors = [each for each in metrics if re.fullmatch(r"(?:bootstrap_)?stderr\d*", str(each.key))]
        error = max(errors, key=lambda each: bool(each["params"]["cluster"].text), default=None)
        items = self._items(entry, (error["params"]["cluster"].text or "") if error else "")
        mean = _mean_of(items.value)
        for position, metric in enumerate(each for each in metrics if not _SPREAD.fullmatch(str(each.key))):
            name, stated = str(metric.key).removeprefix("inspect_ai/"), metric["value"].number
            is_fraction = items.value is None or not any(score > 1 for score in items.value.scores)
            is_percent = name == "accuracy" and is_fraction and (self._is_vitals or (stated or 0) > 1)
            scale = 100 if is_percent else 1
            is_mean = self._is_plain_mean(entry, metric, name) or (
                name in _MEANS and stated is not None and math.isclose(mean, stated)
            )
            own_error = error if name in _MEANS else None
            fields = self._fields(entry, metric, name, own_error)
            if name == "accuracy" and is_fraction:
                fields["unit"]["scale"] = "percent" if is_percent else "fraction"
                fields["higher_is_better"] = True
            subject = self._subject(entry, "acc" if name == "accuracy" else name)
            card = Card(
                subject,
                fields,
                subject=subject,
                score=None
                if stated is None
                else Score(stated, own_error["value"].number if own_error else None),
                proofs=self._proofs,
                notes=self._notes + (("a score is not a number",) if stated is None else ()),
                locate=partial(self._locate, metric),
            )
            size = entry["scored_samples"].number
            is_named = self._root["results"]["headline"]["metric"].value == metric.key
            yield Result(
                card,
                metric["value"],
                None if items.state == "absent" else partial(_scaled, items, scale),
                is_mean,
                None if size is None else int(size),
                is_headline=position == 0 or is_mean or is_named,
            )

    def _is_plain_mean(self, entry: Node, metric: Node, name: str) -> bool:
        """Whether the log shows that the score must be its items' mean, so that any other is an error."""
        declared = json.dumps([self._spec["scorers"].value or 0, self._spec["metrics"].value or 0])
        is_own = f'{name}"' in declared and f'"inspect_ai/{name}"' not in declared and not self._is_vitals
        has_options = "to_float" in metric["params"].mapping or metric["group"].is_given
        # With partial credit these depend on a threshold, which the log does not record.
        has_threshold = self._reducer_of(entry).startswith(("at_least", "pass_")) and any(
            0 < score != 1 for score in self._scores(entry)
        )
        is_unreduced = self._config["epochs_reducer"].value == [] and self._epochs > 1
        return name in ("accuracy", "mean") and not (is_own or has_options or has_threshold or is_unreduced)

    def _reducer_of(self, entry: Node) -> str:
        return entry["reducer"].text or self._config["epochs_reducer"][0].text or "mean"

    def _scores(self, entry: Node) -> list[float]:
        """A scorer that gives a mapping has an entry for each of its keys."""
        scorer, key = _scorer_of(entry), entry["name"].text
        values = (row.scores.get(scorer, (math.nan,))[0] for row in self._rows.value or ())
        return [value.get(key, math.nan) if type(value) is dict else value for value in values]

    def _items(self, entry: Node, cluster: str) -> Field[Items]:
        rows, name = self._rows.value, self._reducer_of(entry)
        reduce = _reducer(name, self._release)
        if rows is None or not (reduce or name == "mean"):
            return Field(entry, "unknown" if self._rows.fault else "absent", fault=self._rows.fault)
        scorer, scores = _scorer_of(entry), self._scores(entry)
        answers: list[Any] = [row.scores.get(scorer, (None, None))[1] for row in rows]
        if all(map(math.isnan, scores)) and any(type(r.scores.get(scorer, (0,))[0]) is dict for r in rows):
            return Field(entry, "absent")
        if reduce:
            epochs: dict[str, list[float]] = {row.id: [] for row in rows}
            for row, score in sorted(zip(rows, scores, strict=True), key=lambda pair: pair[0].epoch.zfill(9)):
                epochs[row.id] += [] if math.isnan(score) else [score]
            rows = list({row.id: row for row in rows}.values())
            scores, answers = [reduce(epochs[row.id]) if epochs[row.id] else math.nan for row in rows], []
        scored, size = (
            [r.id for r, s in zip(rows, scores, strict=True) if not math.isnan(s)],
            entry["scored_samples"],
        )
        if size.number not in (None, len(set(scored)), len(scored)) or (not scored and not size.is_given):
            claim = f"the run scored {size.number:,.0f}" if size.number is not None else "it states a result"
            reason = f"{len(set(scored)):,} of the log's items have a score from {show(scorer)}, but {claim}"
            return Field(entry, "unknown", fault=Failure(size, reason))
        ids = [self._ids[row.id] for row in rows]
        questions = {id_: row.question for id_, row in zip(ids, rows, strict=True)}
        answers = answers if any(answer is not None for answer in answers) else []
        # A row with no answer on record must not look like one that repeats another's.
        answers = [row[:2] if answer is None else answer for row, answer in zip(rows, answers, strict=False)]
        return Field(
            entry,
            "given",
            Items(
                ids,
                scores,
                partial(_labels, rows),
                cluster,
                lambda wanted: {id_: questions[id_] for id_ in questions.keys() & wanted},
                answers,
            ),
        )

    def _subject(self, entry: Node, metric: str) -> str:
        """The scorer and the reducer are named only where they tell two scores apart."""
        task = self._task
        scorers = {_scorer_of(each) for each in self._entries}
        names = [_scorer_of(entry)] if len(scorers) > 1 else []
        names += [entry["name"].value] if entry["name"].text not in (None, _scorer_of(entry)) else []
        has_rivals = len(set(map(self._reducer_of, self._entries))) > 1
        names += [self._reducer_of(entry)] if has_rivals and self._reducer_of(entry) != "mean" else []
        return "/".join([task, metric, *names])

    def _grader(self, entry: Node) -> list[str]:
        """The models that grade for a scorer. Inspect's own judges fall back on the model under test."""
        options = entry["params"]
        role = options["model_role"]["name"].text or options["model_role"].text or "grader"
        is_judge = _kind(_scorer_of(entry)) in _JUDGES
        named = [each for each in options.children() if re.search("model$|grader$|judge$", str(each.key))]
        for source in (*named, self._spec["model_roles"][role], *([self._spec["model"]] if is_judge else [])):
            if names := [name for each in source.one_or_many() if (name := each.text or each["model"].text)]:
                return names
        return []

    def _fields(self, entry: Node, metric: Node, name: str, error: Node | None) -> dict[str, Any]:
        scorer, reducer, config = _scorer_of(entry), self._reducer_of(entry), self._config
        graders = self._grader(entry)
        scoring = {"metric": "acc" if name == "accuracy" else name, "scorer": scorer, "grader": graders}
        scoring |= {"grader_settings": _role(self._spec["model_roles"]["grader"])} if graders else {}
        missing = {
            "errors": "scored"
            if config["score_on_error"].value and self._release >= (0, 3, 248)
            else "left out",
            "retry_on_error": config["retry_on_error"].value or None,
            "fail_on_error": Incidental(
                config["fail_on_error"].value if config["fail_on_error"].exists else None
            ),
        }
        if _kind(scorer) in _JUDGES:
            missing["unparsed_verdict"] = "wrong" if self._release < (0, 3, 245) else "left out"
        method = "standard error of the mean" if error and error.key == "stderr" else "bootstrap over items"
        return self._shared_fields | {
            "event": _exact(scoring)
            | {"scorer_options": _exact(entry["params"].mapping) or None}
            | {"metric_options": _exact(metric["params"].mapping) or None}
            | ({"grader": _NOT_IN_VITALS} if self._is_vitals and "graded" in scorer else {}),
            "unit": {"per": "document", "scale": Incidental(None)},
            "missing_states": missing,
            "aggregation": {"over_items": Verbatim("mean" if name in _MEANS else name)}
            | ({} if reducer == "mean" else _exact({"over_epochs": reducer, "epochs": self._epochs})),
            "uncertainty": {
                "method": method if error else "none",
                "cluster": error and error["params"]["cluster"].text,
            },
        }

    @cached_property
    def _shared_fields(self) -> dict[str, Any]:
        spec, dataset = self._spec, self._spec["dataset"]
        generation = spec["model_generate_config"].mapping | self._root["plan"]["config"].mapping
        generation = {key: value for key, value in generation.items() if not _OPERATIONAL.fullmatch(key)}
        steps = self._root["plan"]["steps"].items()
        prompt = _exact({"system_instruction": generation.pop("system_message", None)})
        prompt |= _exact({"solvers": [step["solver"].text for step in steps]})
        prompt |= {f"step_{i}": _exact(step["params"].mapping) or None for i, step in enumerate(steps, 1)}
        seed = Incidental(generation.pop("seed", None))
        roles = {role.key: _role(role) for role in spec["model_roles"].children() if role.key != "grader"}
        limits = {key: self._config[key].value or None for key in (*_LIMITS, "max_messages", "approval")}
        sandbox = spec["sandbox"]["type"].text or spec["sandbox"][0].text
        surfaces = _exact(generation | limits | {"sandbox": sandbox, "model_roles": roles}) | {"seed": seed}
        changes = (
            each for update in self._root["config_updates"].items() for each in update["changes"].items()
        )
        for name in (str(change["name"].value) for change in changes):
            if not _OPERATIONAL.fullmatch(name):
                surfaces[name] = Unrecorded("it was changed during the run")
        if self._is_vitals or not steps:
            gap = _NOT_IN_VITALS if steps else Unrecorded("the log has no plan")
            prompt, surfaces = {"solvers": gap}, {"generation": gap}
        rows, chosen = self._rows.value or (), len(dataset["sample_ids"].items())
        contents = sorted({(self._ids[row.id], row.choices) for row in rows})
        no_items = Unrecorded("the log does not hold all its samples")
        return {
            "denominator": dataset_entries(dataset["name"].text or dataset["location"].text)
            | {
                "split": Unrecorded("Inspect does not record it"),
                "items": "all" if chosen == dataset["samples"].value else chosen or no_items,
                "hash_of_items": Verbatim(digest_of(contents)[:12]) if rows else no_items,
            },
            "query_frame": prompt
            | {
                "num_fewshot": Unrecorded("Inspect has no such setting"),
                "task_args": _exact(spec["task_args"].mapping) or None,
            },
            "surfaces": {"interface": "chat"} | surfaces,
            "blocks": {
                "task_version": str(spec["task_version"].value or 0),
                "inspect_release": Incidental(self._version),
                "commit": Incidental(spec["revision"]["commit"].text),
            },
            "repeats": self._epochs,
        }

    @cached_property
    def _proofs(self) -> dict[str, str]:
        """These settle the split and the number of shots, which matter only against another framework."""
        fields = self._shared_fields
        proofs = (
            {"denominator": digest_of(fields["denominator"]["hash_of_items"])} if self._rows.value else {}
        )
        has_plan = not isinstance(fields["query_frame"]["solvers"], Unrecorded)
        return proofs | ({"query_frame": digest_of(fields["query_frame"])} if has_plan else {})

    @cached_property
    def _notes(self) -> tuple[str, ...]:
        dataset = self._spec["dataset"]
        used, whole = len(dataset["sample_ids"].items()), dataset["samples"].number or 0
        return (f"only {used:,} of {whole:,.0f} items were run",) if 0 < used < whole else ()

    def _locate(self, metric: Node, field: str) -> Location:
        places = {
            "denominator": self._spec["dataset"],
            "query_frame": self._root["plan"]["steps"],
            "surfaces": self._root["plan"]["config"],
            "blocks": self._spec["task_version"],
            "missing_states": self._config,
        }
        return places.get(field, metric).locate(on_key=True)


def _scorer_of(entry: Node) -> str:
    return entry["scorer"].text or entry["name"].text or ""


def _role(role: Node) -> list[Any]:
    """Its models with their settings, less addresses and keys."""
    return [
        [
            each["model"].text,
            {k: v for k, v in each["config"].mapping.items() if not _OPERATIONAL.fullmatch(k)},
        ]
        for each in role.one_or_many()
    ]


def _exact(settings: dict[str, Any]) -> dict[str, Any]:
    """Newer logs spell out defaults that older ones leave out."""
    unset: tuple[Any, ...] = (None, {}, [])
    return {
        k: Verbatim(v) for k, v in settings.items() if v not in unset and (k, v) != ("tool_calls", "loop")
    }


def _labels(rows: Sequence[Row], key: str) -> list[str] | None:
    labels = [row.metadata[key] for row in rows if key in row.metadata]
    return labels if len(labels) == len(rows) else None


def _mean_of(items: Items | None) -> float:
    means = items.means().values() if items else ()
    return sum(means) / len(means) if means else math.nan


def _scaled(items: Field[Items], scale: int) -> Field[Items]:
    if items.value is None or scale == 1:
        return items
    return Field(items.node, "given", items.value._replace(scores=[s * scale for s in items.value.scores]))


def _in_utc(time: str) -> str:
    try:
        return datetime.fromisoformat(time).astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        return time
