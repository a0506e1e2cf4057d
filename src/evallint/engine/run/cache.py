"""What checking one file gives, and keeping it while the file and all that it read are the same."""

import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from evallint.core import store
from evallint.core.findings import Finding
from evallint.documents.text import Path, is_yaml
from evallint.documents.workspace import Workspace, stamp_of
lazy from evallint.language.facts import StoredFact

# A commit changes few files, so their entries are kept apart and the bulk is seldom written again.
_MOST_RECENT = 200


type _Facts = Sequence[StoredFact]
"""An alias, since a NamedTuple evaluates its annotations and a warm run needs none of the language."""


class Job(NamedTuple):
    path: str
    is_whole: bool = True
    """False when only its facts are wanted."""
    is_named: bool = False


class Mark(NamedTuple):
    """A rule fired on a subject, and put the fault in a field."""

    rule: str
    subject: Path
    fault: Path


class WaitingCheck(NamedTuple):
    rule: str
    check: int
    path: Path
    name: str | int | None
    """The node's value if it is a name. Most such checks need no more, which saves reading the file again."""


class Waiting(NamedTuple):
    """The checks of one config that wait for the project's facts."""

    document: int
    marks: Sequence[Mark]
    checks: Sequence[WaitingCheck]


class FileResult(NamedTuple):
    """From the cache its records are plain lists, which are unpacked where they are used."""

    digest: str
    """Of the bytes that were checked. Empty for a result that is not to be kept."""
    depends_on: Sequence[tuple[str, str]]
    """The other files that were read, each with its digest."""
    is_whole: bool
    configs: int = 0
    checks: int = 0
    noun: str = ""
    """What its adapter calls it."""
    facts: _Facts = ()
    waiting: Sequence[Waiting] = ()
    ran: Mapping[str, int] = frozendict()
    """How often each of the project's own rules ran; under --statistics, each rule."""
    findings: Sequence[Finding] = ()
    suppressions: Sequence[Any] = ()
    is_foreign: bool = False
    """It is JSON, Markdown or the like that nothing recognises, and is left alone."""
    is_unread: bool = False
    figures: Mapping[str, bool] = frozendict()
    """Whether each stated figure was recomputed."""


class ResultCache:
    def __init__(self, workspace: Workspace, fingerprint: str, *, is_on: bool) -> None:
        self._workspace = workspace
        self._is_on = is_on
        self.key = store.digest_of(workspace.root, fingerprint)
        self._results = _Shelf("results", self.key, is_on)
        self._hashes = _Shelf("hashes", workspace.root, is_on)
        self._has_hashes = False
        self._spared = 0
        self._stamps: dict[str, str] = {}
        self._dependencies: dict[str, list[tuple[str, str]] | None] = {}

    def spare_bulk(self, is_spared: bool) -> None:
        """For a run that wants few files of many: checking some again is quicker than loading every entry."""
        self._spared = _MOST_RECENT // 2 if is_spared else 0

    def get(self, job: Job) -> FileResult | None:
        """A file that has to be checked is stamped now, before anyone reads it."""
        path = job.path
        if not self._is_on or (job.is_named and not is_yaml(path)):
            return None
        if entry := self._entry(path):
            digest, dependencies, is_whole, *rest = entry
            if (is_whole or not job.is_whole) and self._workspace.digest(path) == digest:
                depends_on = self._current(dependencies)
                if depends_on is not None:
                    return FileResult(digest, depends_on, is_whole, *rest)
        with suppress(OSError):
            status = os.lstat(path)
            # Whether a link is followed depends on how it was reached.
            if stat.S_ISREG(status.st_mode) and path not in self._workspace.overlay:
                self._stamps[path] = stamp_of(status)
        return None

    def put(self, path: str, result: FileResult) -> None:
        stamp = self._stamps.pop(path, None)
        if stamp is None or not result.digest:
            return
        if stamp:
            self._workspace.hashed[path] = (stamp, result.digest)
        # The files that include one template have one list, which as text is read back and checked once.
        fields = [result.digest, "\0".join(chain.from_iterable(result.depends_on)), *result[2:]]
        while len(fields) > 3 and not fields[-1]:
            fields.pop()
        self._results.put(path, fields)

    def forget(self) -> None:
        self._dependencies.clear()

    def save(self) -> None:
        for path, hashed in self._workspace.hashed.items() if self._has_hashes else ():
            if hashed is not self._hashes.entries.get(path):
                self._hashes.put(path, hashed)
        self._results.save()
        self._hashes.save()

    def _entry(self, path: str) -> Any:
        if self._spared:
            self._spared -= 1
            return self._results.recent.get(path)
        if not self._has_hashes:
            self._workspace.hashed, self._has_hashes = self._hashes.entries | self._workspace.hashed, True
        return self._results.entries.get(path)

    def _current(self, joined: str) -> list[tuple[str, str]] | None:
        """The dependencies, unless one of them has changed."""
        if joined not in self._dependencies:
            parts = joined.split("\0")
            pairs = list(zip(parts[::2], parts[1::2], strict=False))
            holds = all(self._workspace.digest(file) == then for file, then in pairs)
            self._dependencies[joined] = pairs if holds else None
        return self._dependencies[joined]


class _Shelf:
    """Entries by file, in the cache folder."""

    def __init__(self, kind: str, key: str, is_on: bool) -> None:
        self._kind, self._key, self._is_on = kind, key, is_on
        self.recent: dict[str, Any] = (is_on and store.load(f"recent-{kind}", key)) or {}
        self._has_news = False

    @cached_property
    def entries(self) -> dict[str, Any]:
        return ((self._is_on and store.load(self._kind, self._key)) or {}) | self.recent

    def put(self, path: str, entry: object) -> None:
        self.recent[path] = entry
        if "entries" in vars(self):
            self.entries[path] = entry
        self._has_news = self._is_on

    def save(self) -> None:
        if not self._has_news:
            return
        if len(self.recent) > _MOST_RECENT:
            kept = {
                path: entry
                for path, entry in self.entries.items()
                if path in self.recent or os.path.exists(path)
            }
            store.save(self._kind, self._key, kept)
            self.recent = {}
        store.save(f"recent-{self._kind}", self._key, self.recent)
        self._has_news = False
