"""`unless`: where rules have fired in a document, and whether that silences another."""

from __future__ import annotations

from collections.abc import Iterable

from evallint.documents.problems import Path

Mark = tuple[str, Path, Path]
"""A rule, the node that it is about, and the field at fault."""


class _Region:
    """Some paths, with all that lies above or below them."""

    def __init__(self) -> None:
        self._paths: set[Path] = set()
        self._ancestors: set[Path] = set()

    def add(self, path: Path) -> None:
        self._paths.add(path)
        self._ancestors.update(path[:length] for length in range(len(path) + 1))

    def touches(self, path: Path) -> bool:
        return path in self._ancestors or any(path[:length] in self._paths for length in range(len(path)))


class Fired:
    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self.marks: list[Mark] = []
        self._regions: dict[str, tuple[_Region, _Region]] = {}
        for rule_id, subject, fault in marks:
            self.add(rule_id, tuple(subject), tuple(fault))

    def add(self, rule_id: str, subject: Path, fault: Path) -> None:
        self.marks.append((rule_id, subject, fault))
        if rule_id not in self._regions:
            self._regions[rule_id] = _Region(), _Region()
        subjects, faults = self._regions[rule_id]
        subjects.add(subject)
        faults.add(fault)

    def silences(self, unless: frozenset[str], path: Path, *, by_fault: bool = False) -> bool:
        """`by_fault` is for a schema's errors: one that repeats a finding goes, and its neighbours stay."""
        return any(
            regions[by_fault].touches(path) for rule_id, regions in self._regions.items() if rule_id in unless
        )
