"""Earlier results, which are believed only while a file and all that it read are byte for byte the same."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from evallint import store
from evallint.documents.workspace import Workspace
from evallint.engine.results import FileResult

# A commit changes few files, so their results are kept apart and the bulk is seldom written again.
_MOST_RECENT = 200


class ResultCache:
    def __init__(self, workspace: Workspace, fingerprint: str, *, is_on: bool) -> None:
        self._workspace = workspace
        self._key = store.digest_of(workspace.root, fingerprint)
        self._is_on = is_on
        self._recent = self._load("recent")
        self._entries = self._load("results") | self._recent
        self._is_current: dict[int, bool] = {}
        self._has_news = False

    def get(self, path: str, *, is_whole: bool) -> FileResult | None:
        entry = self._entries.get(path)
        if entry is None or (is_whole and not entry[2]) or (entry[1] and not self._still_holds(entry[1])):
            return None
        raw = self._workspace.read_untraced(path)
        return FileResult(*entry) if isinstance(raw, bytes) and store.digest(raw) == entry[0] else None

    def put(self, path: str, result: FileResult) -> None:
        # Whether a link is followed depends on how it was reached.
        if result.digest and not os.path.islink(path):
            self._recent[path] = result.compact()
            self._has_news = True

    def save(self) -> None:
        if not self._has_news:
            return
        if len(self._recent) > _MOST_RECENT:
            older = {
                p: entry for p, entry in self._entries.items() if p not in self._recent and os.path.exists(p)
            }
            self._save("results", older | self._recent)
        self._save("recent", self._recent if len(self._recent) <= _MOST_RECENT else {})

    def _still_holds(self, dependencies: Sequence[Sequence[str]]) -> bool:
        """The files that include one template share one list, which is checked once."""
        if id(dependencies) not in self._is_current:
            digest = self._workspace.digest
            self._is_current[id(dependencies)] = all(digest(file) == then for file, then in dependencies)
        return self._is_current[id(dependencies)]

    def _load(self, kind: str) -> dict[str, Any]:
        shared, entries = (store.load(kind, self._key) if self._is_on else None) or ([], {})
        for entry in entries.values():
            entry[1] = shared[entry[1]]
        return dict(entries)

    def _save(self, kind: str, entries: dict[str, Any]) -> None:
        shared: dict[object, int] = {}
        packed = {
            path: [entry[0], shared.setdefault(tuple(map(tuple, entry[1])), len(shared)), *entry[2:]]
            for path, entry in entries.items()
        }
        store.save(kind, self._key, [list(shared), packed])
