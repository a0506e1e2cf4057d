"""A table with a row for each item and system, as a set of runs."""

import math
import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from functools import cache, partial
from itertools import islice

import numpy as np

from evallint.adapters import reported
from evallint.adapters.table_layout import TableError, row_lines
from evallint.adapters.tables import open_table, read_columns
from evallint.core.findings import EvallintError, Location
from evallint.core.spelling import fold, listing
from evallint.documents.nodes import Document, Spot
from evallint.documents.source import Source
from evallint.documents.workspace import Workspace
from evallint.language.values import show
from evallint.model.card import Card, Score, Unrecorded
from evallint.model.columns import Column, combined_codes
from evallint.model.field import Field
from evallint.model.run import Items, Result, Run
from evallint.stats.arrays import Floats, Indices

MAX_RESULTS = 20_000
_UNITS = ("item", "question", "sample", "example", "doc", "instance", "problem", "query", "case", "prompt")
_TEXTS = ("question", "query", "problem", "prompt", "input", "text")
# For each role, its names from the surest down. Two columns that are equally sure are ambiguous.
_NAMES: dict[str, tuple[tuple[str, ...], ...]] = {
    "item": (
        ("item",),
        (*(f"{unit}_id" for unit in _UNITS), "task_id", "test_id", "qid"),
        ("id", "idx", "index"),
        (*_UNITS, "input"),
    ),
    "system": (
        ("system",),
        (
            *("system_name", "system_id", "model", "model_name", "model_id", "llm", "agent"),
            *("checkpoint", "variant", "provider", "method", "run_name"),
        ),
    ),
    "score": (
        ("score",),
        (
            *("correct", "is_correct", "acc", "accuracy", "exact_match", "em", "f1", "pass", "passed"),
            *("success", "resolved", "solved", "reward", "grade", "rating", "value"),
        ),
        ("result", "outcome"),
    ),
    "task": (("task",), ("task_name", "benchmark", "dataset", "eval")),
    "metric": (("metric",), ("metric_name", "scorer")),
}
_GRADES = dict.fromkeys(("pass", "passed", "correct", "success"), 1.0)
_GRADES |= dict.fromkeys(("fail", "failed", "incorrect", "wrong", "failure"), 0.0)
_FIELDS = reported.card_fields(Unrecorded("a table records no settings"))
_RISING = _FIELDS | {"higher_is_better": True}
"""Of a column that is plainly a score. Higher is better for any other too, but a comparison says so."""


def runs_in(path: str, workspace: Workspace) -> list[Run]:
    """One run for each system, in the order of the rows. Raises EvallintError."""
    try:
        if not workspace.is_file(path):
            raise TableError("there is no such file")
        return _ScoreTable(path).runs()
    except (TableError, OSError) as error:
        raise _unreadable(path, error) from None


class _ScoreTable:
    def __init__(self, path: str) -> None:
        self._path = path
        self._file = open_table(path, [name for tiers in _NAMES.values() for tier in tiers for name in tier])
        self._top = Location(path, line := max(self._file.lines_before_rows, 1), 1, line)
        self._node = Spot(None, Document(Source(path, b""), 0, {}), self._top)
        if {"doc_id", "filtered_resps"} <= set(self._file.header):
            advice = "name its folder or the results file beside it, which says how the run was made"
            raise EvallintError("this is a sample log of lm-eval, not a table of scores", self._top, advice)
        positions = {role: found for role in _NAMES if (found := self._position(role)) is not None}
        for role in ("item", "score"):
            if role not in positions:
                raise self._lacking(role)
        score = positions.pop("score")
        texts, numbers = read_columns(self._file, positions.values(), [score])
        self._roles = {role: texts[position] for role, position in positions.items()}
        for role, column in self._roles.items():
            for row in column.blank_rows[:1]:
                raise self._at(row, f"the {role} is missing: the column {show(column.name)} is blank")
            if role != "item":
                self._require_one_spelling(role, column)
        self._metric = self._file.header[score].lower()
        self._scores = self._graded(numbers[score], score)
        self._label = cache(self._read_label)

    def runs(self) -> list[Run]:
        parting = [self._roles[role] for role in ("system", "task", "metric") if role in self._roles]
        codes = combined_codes(parting, slice(None)) if parting else np.zeros(len(self._scores), np.intp)
        order = np.argsort(codes, kind="stable")
        starts = np.flatnonzero(np.diff(codes[order])) + 1
        if len(starts) >= MAX_RESULTS:
            raise TableError(f"it has more than {MAX_RESULTS:,} combinations of system, task and metric")
        results: dict[str, list[Result]] = defaultdict(list)
        file_name = os.path.splitext(os.path.basename(self._path))[0]
        for rows in sorted(np.split(order, starts), key=lambda rows: rows[0]):
            results[self._level("system", rows, file_name)].append(self._result(rows))
        self._require_shared_items(len(results))
        return [Run(system, own, self._path) for system, own in results.items()]

    def _result(self, rows: Indices) -> Result:
        item, scores = self._roles["item"], self._scores[rows]
        items, codes = np.unique(item.codes[rows], return_inverse=True)
        # With no system column, a second row of an item may be another system's.
        if "system" not in self._roles and len(items) < len(rows):
            raise self._lacking("system")
        metric = self._level("metric", rows, reported.HARNESS_NAMES.get(self._metric, self._metric))
        subject = f"{self._level('task', rows, 'table').replace('/', '_')}/{metric}"
        is_plain = any(metric in tier for tier in _NAMES["score"]) or metric.startswith(("acc", "pass@"))
        card = Card(
            subject,
            _RISING if is_plain else _FIELDS,
            subject=subject,
            score=_mean(codes, scores),
            locate=lambda _: self._top,
        )

        def read() -> Field[Items]:
            ids = [item.levels[code] for code in item.codes[rows].tolist()]
            found = Items(ids, scores.tolist(), partial(self._labels, rows), texts=partial(texts, ids))
            return Field(self._node, "given", found)

        def texts(ids: list[str], wanted: Collection[Hashable]) -> dict[Hashable, str]:
            questions = next(filter(None, (self._labels(rows, key) for key in _TEXTS)), ids)
            return reported.questions_of(ids, questions)(wanted)

        return Result(card, self._node, cache(read), size=len(items))

    def _level(self, role: str, rows: Indices, default: str) -> str:
        return self._roles[role].level_at(rows[0]) if role in self._roles else default

    def _labels(self, rows: Indices, key: str) -> Sequence[Hashable] | None:
        column = self._label(key)
        labels = [column.levels[code] for code in column.codes[rows].tolist()] if column else [""]
        return None if "" in labels else labels

    def _read_label(self, key: str) -> Column | None:
        header = self._file.header
        positions = [header.index(key)] if key in header else self._named([key])
        try:
            return read_columns(self._file, positions, [])[0][positions[0]] if len(positions) == 1 else None
        except (TableError, OSError) as error:
            raise _unreadable(self._path, error) from None

    def _named(self, names: Sequence[str]) -> list[int]:
        folded = set(map(fold, names))
        return [position for position, name in enumerate(self._file.header) if fold(name) in folded]

    def _position(self, role: str) -> int | None:
        found = next(filter(None, map(self._named, _NAMES[role])), [])
        if len(found) > 1 and role != "score":
            found = self._finest(found, _NAMES[role]) or found
        if len(found) > 1:
            names = listing((show(self._file.header[position]) for position in found), "or")
            advice = f"give the name '{role}' to the one that you mean, and to no other"
            raise EvallintError(f"the table's {role} column could be {names}", self._top, advice)
        return found[0] if found else None

    def _finest(self, positions: list[int], tiers: Sequence[Sequence[str]]) -> list[int]:
        """The most usual of several columns, such as model beside provider, if no other parts its rows."""
        usual = [fold(name) for tier in tiers for name in tier]
        first = min(positions, key=lambda position: usual.index(fold(self._file.header[position])))
        columns = read_columns(self._file, positions, [])[0]
        is_finest = not any(len(other.rows_that_split(columns[first])[0]) for other in columns.values())
        return [first] if is_finest else []

    def _graded(self, scores: Floats, position: int) -> Floats:
        """The reader gives infinity for text that is no number."""
        if np.isinf(scores).any():
            words = read_columns(self._file, [position], [])[0][position]
            grades = np.array([_GRADES.get(level.lower(), math.inf) for level in words.levels])
            scores = np.where(np.isinf(scores), grades[words.codes], scores)
            for row in np.flatnonzero(np.isinf(scores))[:1].tolist():
                advice = "write a number, true or false, or pass or fail; leave it blank for no score"
                raise self._at(row, f"the score {show(words.level_at(row))} is not a number", advice)
        return scores

    def _require_one_spelling(self, role: str, column: Column) -> None:
        first: dict[str, str] = {}
        for code, level in enumerate(column.levels):
            if (other := first.setdefault(unicodedata.normalize("NFKC", level).casefold(), level)) != level:
                message = f"{show(level)} and {show(other)} may be one {role} or two"
                raise self._at(column.rows_at([code])[0], message, "spell each name in one way")

    def _require_shared_items(self, systems: int) -> None:
        """A column named `id` may only number the rows."""
        item = self._roles["item"]
        if systems > 1 and len(item.levels) == len(self._scores):
            advice = "give the name 'item' to the column that is the same for one item under every system"
            message = f"no two rows have the same {show(item.name)}, so the systems share no item"
            raise EvallintError(message, self._top, advice)

    def _lacking(self, role: str) -> EvallintError:
        advice = (
            "a table of scores has a row for each item and system, and columns named item, system and score; "
            f"this one has {listing(map(show, self._file.header))}"
        )
        return EvallintError(f"the table has no {role} column", self._top, advice)

    def _at(self, row: int, message: str, advice: str = "") -> EvallintError:
        line = next(islice(row_lines(self._file), row, None), None)
        if line is None:
            return EvallintError(f"in row {row + 1:,}, {message}", self._top, advice)
        return EvallintError(message, Location(self._path, line, 1, line), advice)


def _mean(items: Indices, scores: Floats) -> Score | None:
    """Repeats of an item are averaged first."""
    has_score = ~np.isnan(scores)
    counts = np.bincount(items[has_score])
    means = np.bincount(items[has_score], scores[has_score])[counts > 0] / counts[counts > 0]
    if not len(means):
        return None
    return Score(
        float(means.mean()), float(means.std(ddof=1) / len(means) ** 0.5) if len(means) > 1 else None
    )


def _unreadable(path: str, error: TableError | OSError) -> EvallintError:
    reason = error.strerror if isinstance(error, OSError) else error
    return EvallintError(f"the table cannot be read: {reason}", Location(path))
