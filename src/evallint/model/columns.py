"""A column of labels, held as sorted levels and one small number a row."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallint.documents.nodes import Node
from evallint.model.labels import as_number, label_key, label_of
from evallint.stats.arrays import Indices


class Column:
    """Levels that are all numbers sort as numbers, and others by code point. A blank is the level ''."""

    def __init__(self, name: str, texts: Sequence[str], codes: NDArray[Any]) -> None:
        self.name = name
        trimmed = [text.strip() for text in texts]
        self.levels = sorted(set(trimmed))
        if all(as_number(level) is not None for level in self.levels if level):
            self.levels.sort(key=lambda level: (bool(level), as_number(level) or 0))
        self._codes_by_text = {level: code for code, level in enumerate(self.levels)}
        smallest = np.min_scalar_type(len(self.levels))
        self.codes: NDArray[Any] = np.array([self._codes_by_text[t] for t in trimmed], smallest)[codes]

    def code_of(self, label: Node) -> int | None:
        """The level that a config means: the one typed just so, or else the only one that is like it."""
        text = label_of(label)
        if text in self._codes_by_text:
            return self._codes_by_text[text]
        alike = self._codes_by_key.get(label_key(text), [])
        return alike[0] if len(alike) == 1 else None

    def rows_at(self, codes: Sequence[int]) -> Indices:
        """Costs only as much as the rows that it gives, however long the table."""
        # For a large part of the table, one pass is cheaper than the sort behind the index.
        if len(codes) == 1 and self.sizes[codes[0]] > len(self.codes) // 8:
            return np.flatnonzero(self.codes == codes[0])
        order, ends = self._index
        return np.concatenate([order[ends[code] - self.sizes[code] : ends[code]] for code in codes])

    def is_among(self, codes: Sequence[int], rows: Indices) -> NDArray[np.bool_]:
        wanted = np.zeros(len(self.levels), bool)
        wanted[list(codes)] = True
        found: NDArray[np.bool_] = wanted.take(self.codes.take(rows))
        return found

    def levels_on(self, rows: Indices) -> NDArray[np.bool_]:
        """For each level, whether one of these rows has it."""
        return np.bincount(self.codes.take(rows), minlength=len(self.levels)) > 0

    def rows_that_split(self, groups: Column) -> tuple[Indices, Indices]:
        """The rows whose level is not that of the last row in their group, and those last rows."""
        last = np.empty(len(groups.levels), np.intp)
        last[groups.codes] = np.arange(len(groups.codes))
        rows = np.flatnonzero(self.codes != self.codes[last][groups.codes])
        return rows, last[groups.codes[rows]]

    def level_at(self, row: int) -> str:
        return str(self.levels[self.codes[row]])

    @property
    def blank_rows(self) -> Indices:
        return np.flatnonzero(self.codes == 0) if self.levels[0] == "" else np.empty(0, np.intp)

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.codes, minlength=len(self.levels))

    @cached_property
    def _index(self) -> tuple[Indices, Indices]:
        return np.argsort(self.codes, kind="stable"), np.cumsum(self.sizes)

    @cached_property
    def _codes_by_key(self) -> dict[object, list[int]]:
        found: dict[object, list[int]] = {}
        for code, level in enumerate(self.levels):
            found.setdefault(label_key(level), []).append(code)
        return found


def combined_codes(columns: Sequence[Column], rows: Indices | slice) -> Indices:
    """Equal for two rows exactly when they agree in every column, and in the order of their levels."""
    first, *others = columns
    codes, span = first.codes[rows].astype(np.intp), len(first.levels)
    for column in others:
        if span * len(column.levels) >= 2**62:
            codes, span = np.unique(codes, return_inverse=True)[1], len(codes)
        codes *= len(column.levels)
        codes += column.codes[rows]
        span *= len(column.levels)
    return codes
