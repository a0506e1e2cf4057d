"""Earlier results, which are believed only while a file and all that it read are byte for byte the same."""

from __future__ import annotations

import os
from typing import Any

from evallint import store
from evallint.documents.workspace import Workspace
from evallint.engine.results import FileResult


class ResultCache:
    def __init__(self, workspace: Workspace, fingerprint: str, *, is_on: bool) -> None:
        self._workspace = workspace
        self._key = store.digest_of(workspace.root, fingerprint)
        self._is_on = is_on
        self._entries: dict[str, Any] = (store.load("results", self._key) or {}) if is_on else {}
        self._confirmed: set[str] = set()
        self._has_news = False

    def get(self, path: str, *, is_whole: bool) -> FileResult | None:
        entry = self._entries.get(path)
        if entry is None:
            return None
        result = FileResult(*entry)
        raw = self._workspace.read_untraced(path)
        if (
            isinstance(raw, OSError)
            or store.digest(raw) != result.digest
            or (is_whole and not result.is_whole)
        ):
            return None
        for file, digest in result.depends_on.items():
            if self._workspace.digest(file) != digest:
                return None
        self._confirmed.add(path)
        return result

    def put(self, path: str, result: FileResult) -> None:
        # Whether a link is followed depends on how it was reached.
        if self._is_on and result.digest and not os.path.islink(path):
            self._entries[path] = result.compact()
            self._confirmed.add(path)
            self._has_news = True

    def save(self) -> None:
        if self._has_news:
            kept = {
                p: entry for p, entry in self._entries.items() if p in self._confirmed or os.path.exists(p)
            }
            store.save("results", self._key, kept)
