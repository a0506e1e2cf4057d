"""The files of one project, read in a way that records what each result depended on."""

import errno
import io
import json
import os
import re
import stat
import time
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, BinaryIO
lazy from fnmatch import fnmatchcase

from evallint.core.files import is_within, read_file
from evallint.core.store import digest, digest_of
lazy from evallint.documents.globs import matching_paths
lazy from evallint.documents.source import Source, read_source

type Overlay = Mapping[str, bytes | None]
"""Content to use in place of what is on disk; None for a file that is not there."""

_SOURCES_KEPT = 512
_DEEPEST = 100
_MOST_LINKS = 40
_LARGE = 100_000
_LARGEST_HASHED = 8_000_000
# A run has a log for each task, and hashing them takes longer than decoding them.
_LARGEST_HASHED_LOG = 200_000
# A second write within one tick of the file system's clock would leave the stamp as it is.
_TICK_NS = 2_000_000_000
_NO_FILE, _FOLDER, _TODAY = "no file", "folder", "today"
_SEARCH = "search "


class OutsideProject(Exception):
    """A config names a file beyond the project root, which is never read."""


def stamp_of(status: os.stat_result) -> str:
    """Differs after any write. Empty for a file that is too new for that to be certain."""
    if time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < _TICK_NS:
        return ""
    return _marks(status)


def doubted(stamps: Mapping[str, str]) -> Iterator[str]:
    """The paths that no longer have these stamps on disk."""
    for path, stamp in stamps.items():
        try:
            marks = _marks(os.lstat(path))
        except OSError, ValueError:
            marks = _NO_FILE
        if marks != stamp:
            yield path


def _marks(status: os.stat_result) -> str:
    return hex(hash((status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)))


class Workspace:
    """Adapters and rules reach other files only through this, so that the cache and the hook know of them."""

    def __init__(
        self, root: str, overlay: Overlay | None = None, settings: Mapping[str, Any] = frozendict()
    ) -> None:
        self.root = root
        self.settings = settings
        """The project's, for an adapter whose reading depends on them."""
        self.overlay: Overlay = overlay if overlay is not None else {}
        self.trace: set[Hashable] = set()
        """What the current evaluation has used: paths, and (fact, key) pairs. A listed folder ends in a slash."""
        self.once = Memo(self)
        """Remembers a computation until a file changes."""
        self.hashed: dict[str, Sequence[str]] = {}
        """By path, a stamp and the digest that the file had under it."""
        self.is_hashing = True
        """Whether a file is known by its content. Where nothing is cached, its stamp will do."""
        self.large_reads = 0
        """How often a large file was asked for. Whoever asked may now hold much data."""
        self._large: set[str] = set()
        self._digests: dict[str, str] = {}
        self._seen_as: dict[str, str] = {}
        self._opened: set[str] = set()
        self._last_read: tuple[set[Hashable], list[tuple[str, str]]] | None = None
        self._real_path = cache(self._resolved)
        self._is_link: dict[str, bool] = {}
        self._searched: dict[str, list[str]] = {}
        self._source = lru_cache(maxsize=_SOURCES_KEPT)(self._parse)

    def as_of(self, overlay: Overlay) -> Workspace:
        """The same project with other contents, such as those of an earlier revision."""
        return Workspace(self.root, overlay, self.settings)

    def resolve(self, name: str, beside: str) -> str:
        """The file that `name` means when it is written in the file `beside`. Raises OutsideProject."""
        written = os.path.join(os.path.dirname(beside), name.replace("\0", "\ufffd"))
        path = self._followed(written, self._depend_on)
        if not is_within(path, self.root):
            raise OutsideProject(name)
        self._depend_on(path)
        return path

    def read(self, path: str) -> bytes | OSError:
        self._depend_on(path)
        return self.read_untraced(path)

    def read_untraced(self, path: str) -> bytes | OSError:
        if path in self.overlay:
            content = self.overlay[path]
            return OSError(errno.ENOENT, os.strerror(errno.ENOENT)) if content is None else content
        return read_file(path)

    def read_unlinked(self, path: str) -> bytes | None:
        """As `read_untraced` for a sound file that is no link, without the time of asking. Otherwise None."""
        raw = (
            read_file(path, os.O_NOFOLLOW) if hasattr(os, "O_NOFOLLOW") and path not in self.overlay else None
        )
        if not isinstance(raw, bytes):
            return None
        self._is_link[path] = False
        return raw

    def is_link(self, path: str) -> bool:
        if path not in self._is_link:
            self._is_link[path] = os.path.islink(path)
        return self._is_link[path]

    def open(self, path: str) -> BinaryIO:
        """For a file that is too large to read at once. Raises OSError."""
        if not self.is_file(path):
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
        return io.BytesIO(self.overlay[path] or b"") if path in self.overlay else open(path, "rb")

    def size(self, path: str) -> int:
        """0 for a file that is not there. It is for choosing how to read one, so nothing depends on it."""
        try:
            return len(self.overlay[path] or b"") if path in self.overlay else os.path.getsize(path)
        except OSError, ValueError:
            return 0

    def source(self, path: str) -> Source:
        self._depend_on(path)
        return self._source(path)

    def is_file(self, path: str) -> bool:
        """Ask this of a file before a library opens it by name, so that the result depends on it."""
        return self._depend_on(path) not in (_NO_FILE, _FOLDER)

    def is_folder(self, path: str) -> bool:
        return self._depend_on(path) == _FOLDER

    def names_in(self, folder: str) -> list[str]:
        self._depend_on(os.path.join(folder, ""))
        return [name for name, _, _ in _listing(folder)]

    def search(self, folder: str, *patterns: str, containing: str = "") -> list[str]:
        """The files that match, perhaps only those in which a regular expression is found.

        Unlike a listing, the result depends on no other file in the folder.
        """
        question = _SEARCH + json.dumps([folder, patterns, containing])
        self._depend_on(question)
        return self._found(question)

    def text(self, path: str) -> str:
        """For looking through a file. Empty if it is not there, or not in the project."""
        try:
            raw = self.read(self.resolve(os.path.basename(path), path))
        except OutsideProject:
            return ""
        return raw.decode(errors="replace") if isinstance(raw, bytes) else ""

    def today(self) -> str:
        return self._depend_on(_TODAY)

    def digest(self, path: str) -> str:
        """Changes whenever reading `path` would give something else."""
        if path not in self._digests:
            self._digests[path] = self._fresh_digest(path)
        return self._digests[path]

    def dependencies(self) -> list[tuple[str, str]]:
        """What the current evaluation read. A file that was saved meanwhile gets a digest that nothing has."""
        for path in self._opened:
            seen = self._seen_as.get(path)
            if seen and (self._fresh_digest(path), self._seen_as.get(path)) != (self._digests[path], seen):
                self._digests[path], self._last_read = os.urandom(12).hex(), None
        self._opened.clear()
        # The heirs of a template come in a row, and share one list.
        if self._last_read is None or self._last_read[0] != self.trace:
            pairs = sorted((path, self.digest(path)) for path in self.trace if isinstance(path, str))
            self._last_read = set(self.trace), pairs
        return self._last_read[1]

    def grounds(self, dependency: str, digest: str) -> dict[str, str] | None:
        """For a search or an absent file, the folders and files whose digests prove that it keeps this one."""
        grounds: dict[str, str] = {}

        def note(path: str) -> None:
            grounds[path] = self.digest(path)

        if is_search(dependency):
            return grounds if digest_of(self._search(dependency, note)) == digest else None
        if digest != _NO_FILE:
            return None
        note(os.path.join(os.path.dirname(dependency), ""))
        return None if os.path.lexists(dependency) else grounds

    def stamp_under(self, path: str, digest: str) -> str:
        """What proves, while it lasts, that a path still has this digest. Empty if nothing does."""
        if path.endswith(os.sep) and os.path.isdir(path):
            stamp = stamp_of(os.lstat(path))
            return stamp if self._fresh_digest(path) == digest else ""
        if path not in self.hashed:
            self.digest(path)  # It may have been read only in a worker.
        stamp, known = self.hashed.get(path, ("", ""))
        return _NO_FILE if digest == _NO_FILE else stamp if known == digest else ""

    def forget(self, edited: Collection[str] = ()) -> None:
        """Call it when files may have changed. If only those `edited` have, a slow search may be kept."""
        self.once = Memo(self)
        self._digests.clear()
        self._last_read = None
        self._opened.clear()
        self._real_path.cache_clear()
        self._is_link.clear()
        self._searched = {
            question: found
            for question, found in self._searched.items()
            if edited and not may_find(question, edited)
        }
        self._source.cache_clear()

    def show(self, path: str) -> str:
        """A path for a message, the same from any working folder."""
        return os.path.relpath(path, self.root).replace(os.sep, "/")

    def _resolved(self, path: str) -> str:
        """As realpath, which would look at every folder on the way again for each file."""
        folder, name = os.path.split(path)
        if name in ("", os.curdir, os.pardir) or path.count(os.sep) > _DEEPEST or os.path.islink(path):
            return os.path.realpath(path)
        return os.path.join(self._real_path(folder), name)

    def _found(self, question: str) -> list[str]:
        if question not in self._searched:
            self._searched[question] = self._search(question)
        return self._searched[question]

    def _search(self, question: str, note: Callable[[str], object] = lambda _path: None) -> list[str]:
        """`note` is told of each folder, link and file on which the answer rests, before it is read."""
        folder, patterns, containing = json.loads(question.removeprefix(_SEARCH))
        paths = dict.fromkeys(
            self._followed(p, note) for p in matching_paths(folder, patterns, self.overlay, note)
        )
        present = [p for p in paths if is_within(p, self.root) and self.overlay.get(p, b"") is not None]
        if not containing:
            return present
        found, search = [], re.compile(containing.encode()).search
        for path in present:
            note(path)
            if isinstance(raw := self.read_untraced(path), bytes) and search(raw):
                found.append(path)
        return found

    def _followed(self, written: str, note: Callable[[str], object]) -> str:
        path = self._real_path(written)
        if path != os.path.normpath(written):
            for link in _links_on(written):
                note(link)
        return path

    def _parse(self, path: str) -> Source:
        return read_source(path, self.read_untraced(path))

    def _depend_on(self, path: str) -> str:
        self.trace.add(path)
        self._opened.add(path)
        found = self.digest(path)
        self.large_reads += path in self._large
        return found

    def _fresh_digest(self, path: str) -> str:
        if path in self.overlay:
            content = self.overlay[path]
            return _NO_FILE if content is None else digest(content)
        if path == _TODAY:
            return time.strftime("%Y-%m-%d")
        if is_search(path):
            return digest_of(self._found(path))
        if path.endswith(os.sep):
            return digest_of(_listing(path))
        try:
            status = os.lstat(path)
        except OSError, ValueError:
            self._seen_as.pop(path, None)
            return _NO_FILE
        if stat.S_ISLNK(status.st_mode):
            return digest_of("link", os.readlink(path))
        if not stat.S_ISREG(status.st_mode):
            return _FOLDER if stat.S_ISDIR(status.st_mode) else _NO_FILE
        if status.st_size > _LARGE:
            self._large.add(path)
        stamp = stamp_of(status)
        self._seen_as[path] = stamp or _marks(status)
        known_stamp, known = self.hashed.get(path, ("", ""))
        if stamp and stamp == known_stamp:
            return known
        largest = _LARGEST_HASHED_LOG if path.endswith(".jsonl") else _LARGEST_HASHED
        if status.st_size > largest or not self.is_hashing:
            return stamp or os.urandom(12).hex()
        raw = read_file(path)
        found = digest(raw) if isinstance(raw, bytes) else "no access"
        if stamp:
            self.hashed[path] = (stamp, found)
        return found


def is_search(dependency: str) -> bool:
    return dependency.startswith(_SEARCH)


def may_find(dependency: str, paths: Iterable[str]) -> bool:
    """Whether it is a search, and a change to one of these files could change what it finds."""
    if not is_search(dependency):
        return False
    folder, patterns, _ = json.loads(dependency.removeprefix(_SEARCH))
    names = [os.path.basename(path) for path in paths if is_within(path, folder)]
    return any(fnmatchcase(name, pattern.rpartition("/")[2]) for name in names for pattern in patterns)


def _listing(folder: str) -> list[tuple[str, bool, bool]]:
    """Each name, whether it is a folder, and whether it is a link."""
    try:
        with os.scandir(folder) as entries:
            return sorted((entry.name, entry.is_dir(), entry.is_symlink()) for entry in entries)
    except OSError, ValueError:
        return []


def _links_on(path: str) -> list[str]:
    """Every link that is followed on the way to a file. Any of them may be what changes."""
    links: list[str] = []
    reached, pending = os.sep, path.split(os.sep)[::-1]
    while pending and len(links) < _MOST_LINKS:
        step = os.path.normpath(os.path.join(reached, pending.pop() or os.curdir))
        if os.path.islink(step):
            links.append(step)
            target = os.readlink(step)
            reached = os.sep if os.path.isabs(target) else reached
            pending += target.split(os.sep)[::-1]
        else:
            reached = step
    return links


class Memo:
    """Computes each key once. A later call depends on the same files and facts as the first."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[Hashable, tuple[Any, set[Hashable]]] = {}

    def __call__[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        workspace = self._workspace
        value: T
        if known := self._known.get(key):
            value, used = known
            if used:
                workspace.trace |= used
            return value
        outer, workspace.trace = workspace.trace, set()
        try:
            value = compute()
            self._known[key] = value, workspace.trace
        finally:
            outer |= workspace.trace
            workspace.trace = outer
        return value

    def forget(self) -> None:
        self._known.clear()
