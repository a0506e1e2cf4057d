"""A document's table of observations, with each column in its role."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from evallint.core.spelling import counted, did_you_mean, fold, listing
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.values import show
from evallint.model.columns import Column
from evallint.model.field import NoValue, Record, derived_by
from evallint.model.labels import label_of, labels_in
from evallint.model.written_card import WrittenCard
from evallint.stats.arrays import MAX_MAGNITUDE, Floats, Indices

KEY_ROLES = ("cluster", "surface", "block", "repetition")
ROLES = (*KEY_ROLES, "stratum", "status")
ROWS_NAMED = 3
MOST_STATUSES = 50
_ITEM_NAME = re.compile(r"(?:item|query|question|doc|sample|example|prompt|problem)(?:id|idx)?|q?id")


class TableReader(Protocol):
    header: list[str]
    lines: Iterator[int]
    """The line on which each row starts."""

    def columns(
        self, labels: set[int], outcomes: set[int]
    ) -> tuple[dict[int, Column], dict[int, Floats]]: ...

    def cell(self, row: int, position: int) -> str: ...


class Panel(Record):
    """Made within `derive`, since the file, or a column that `panel` names, may not be readable."""

    def __init__(
        self,
        node: Node,
        open_table: Callable[[set[str]], TableReader],
        labels: list[str],
        outcomes: list[str],
    ) -> None:
        """`labels` and `outcomes` are columns that claims will want, read now to save a pass."""
        super().__init__(node)
        self.name = label_of(node["data"])
        self._named = {role: node["columns"][role] for role in ROLES if node["columns"][role].is_given}
        self._columns: dict[int, Column] = {}
        self._numbers: dict[int, Floats] = {}
        self._lines: list[int] = []
        labels = [*map(label_of, self._named.values()), *node["design"].mapping, *labels]
        self._file = open_table({*labels, *outcomes})
        self._read(self._positions(labels), self._positions(outcomes))
        self.roles = {role: self.column(label_of(name), name) for role, name in self._named.items()}
        self.design = {self.column_keyed(entry): entry for entry in node["design"].children()}
        self.key = list(dict.fromkeys([*(self.roles[r] for r in KEY_ROLES if r in self.roles), *self.design]))
        self.size = len(next(iter([*(c.codes for c in self._columns.values()), *self._numbers.values()])))
        self._refuse_second_header()

    @cached_property
    def item_column(self) -> Column | None:
        """One that is named as ids of items are, for a panel that declares no cluster."""
        names = (name for name in self._file.header if _ITEM_NAME.fullmatch(fold(name)))
        return next((self.column(name, self.node) for name in names if len(self._matches(name)) == 1), None)

    @property
    def cell_key(self) -> list[Column]:
        """A cell is the rows that differ only in their repetition."""
        return [column for column in self.key if column is not self.roles.get("repetition")]

    def has(self, name: str) -> bool:
        return bool(self._matches(name))

    def column(self, name: str, at: Node, *, on_key: bool = False) -> Column:
        position = self._position(name, at, on_key=on_key)
        self._read({position}, set())
        return self._columns[position]

    def column_keyed(self, entry: Node) -> Column:
        """The column that a mapping's key names."""
        return self.column(str(entry.key), entry, on_key=True)

    @derived_by
    def outcome(self, card: WrittenCard) -> Floats:
        """A blank is NaN."""
        if not label_of(card.column):
            reason = f"card '{card.name}' names no event, so it has no column in {self.name}"
            raise card.no_value(card.column, reason, "give it an `event`, or a `column`")
        if not self.has(label_of(card.column)):
            reason, advice = self._lack(label_of(card.column))
            if not advice.endswith("?"):
                advice += "; a card whose event is not a column's name gives its `column`"
            raise card.no_value(card.column, reason, advice, "table")
        return self._legible_numbers(self._position(label_of(card.column), self.node["data"])).need()

    @cached_property
    def completion_words(self) -> set[str]:
        return {fold(label_of(word)) for word in labels_in(self.node["complete"])} - {""} or {"complete"}

    @cached_property
    def completed_levels(self) -> NDArray[np.bool_]:
        """For each status, whether it means that the row is complete."""
        return np.array([fold(level) in self.completion_words for level in self.roles["status"].levels])

    @cached_property
    def is_complete(self) -> NDArray[np.bool_]:
        status = self.roles.get("status")
        return self.completed_levels[status.codes] if status else np.ones(self.size, bool)

    @cached_property
    def missing_statuses(self) -> dict[str, Indices]:
        """The rows of each status but `complete`, however it is capitalised."""
        status = self.roles.get("status")
        if status is None:
            return {}
        alike: dict[str, list[int]] = {}
        for code in np.flatnonzero(~self.completed_levels):
            alike.setdefault(fold(status.levels[code]), []).append(int(code))
        return {status.levels[codes[0]]: np.sort(status.rows_at(codes)) for codes in alike.values()}

    @cached_property
    def keyless_rows(self) -> Indices:
        """Those with a blank in their key. Whatever else is wrong with one is not a second fault."""
        return np.unique(np.concatenate([np.empty(0, np.intp), *(key.blank_rows for key in self.key)]))

    def keyed(self, rows: Indices) -> Indices:
        return np.setdiff1d(rows, self.keyless_rows)

    def place_of(self, row: int) -> str:
        self._lines += islice(self._file.lines, max(row + 1 - len(self._lines), 0))
        return f"line {self._lines[row]}" if row < len(self._lines) else f"row {row + 1}"

    def key_of(self, row: int) -> str:
        return ", ".join(f"{column.name} {column.level_at(row)[:40] or 'blank'}" for column in self.key)

    def name_rows(self, rows: Indices) -> str:
        """`line 5 (query Q-1, run 2), line 9 and 7 more`."""
        places = [self.place_of(int(row)) for row in rows[:ROWS_NAMED]]
        places[0] += f" ({self.key_of(int(rows[0]))})" if self.key else ""
        if len(rows) > ROWS_NAMED:
            places.append(f"{len(rows) - ROWS_NAMED:,} more")
        return listing(places)

    def _refuse_second_header(self) -> None:
        columns = list(self._columns.values())
        if len(columns) > 1 and all(column.name in column.levels for column in columns):
            rows = np.flatnonzero(np.all([c.codes == c.levels.index(c.name) for c in columns], axis=0))
            if len(rows):
                reason = f"{self.place_of(int(rows[0]))} of {self.name} repeats the header"
                advice = "remove the line; tables that are joined keep only the first header"
                raise NoValue(Failure(self.node["data"], reason, help=advice), "table")

    def _matches(self, name: str) -> list[int]:
        header = self._file.header
        exact = [i for i, title in enumerate(header) if title == name]
        found = exact or [i for i, title in enumerate(header) if fold(title) == fold(name)]
        if not found and name in self._named and label_of(self._named[name]) not in self._named:
            return self._matches(label_of(self._named[name]))
        return found if name else []

    def _positions(self, names: Iterable[str]) -> set[int]:
        return {position for name in set(names) for position in self._matches(name)}

    def _position(self, name: str, at: Node, *, on_key: bool = False) -> int:
        found = self._matches(name)
        if len(found) == 1:
            return found[0]
        twice = f"{self.name} has {len(found)} columns called {show(name)}", "give each column its own name"
        reason, advice = twice if found else self._lack(name)
        raise NoValue(Failure(at, reason, help=advice, on_key=on_key), "table")

    def _lack(self, name: str) -> tuple[str, str]:
        header = [title for title in self._file.header[:1000] if title]
        advice = did_you_mean(name, header) or f"its columns are {listing(map(show, header), most=12)}"
        return f"{self.name} has no column {show(name)}", advice

    def _read(self, labels: set[int], outcomes: set[int]) -> None:
        labels, outcomes = labels - self._columns.keys(), outcomes - self._numbers.keys()
        if not (labels or outcomes or self._columns or self._numbers):
            labels = {0}
        columns, numbers = self._file.columns(labels, outcomes) if labels or outcomes else ({}, {})
        self._columns |= columns
        self._numbers |= numbers

    @derived_by
    def _legible_numbers(self, position: int) -> Floats:
        self._read(set(), {position})
        values = self._numbers[position]
        rows = np.flatnonzero(np.abs(values) > MAX_MAGNITUDE)
        if len(rows):
            text = show(self._file.cell(int(rows[0]), position))
            reason = (
                f"column '{self._file.header[position]}' of {self.name} has {counted(len(rows), 'value')} "
                f"that cannot be read as a number: {text} on {self.name_rows(rows)}"
            )
            advice = "an outcome is a number with no separator between thousands, true or false, or blank"
            raise NoValue(Failure(self.node["data"], reason, help=advice), "table")
        return values
