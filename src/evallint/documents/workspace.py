"""The files of one project, read in a way that records what each result depended on."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Callable, Hashable, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from evallint.documents.problems import MAX_BYTES
from evallint.store import digest

if TYPE_CHECKING:
    from evallint.documents.source import Source

T = TypeVar("T")
Overlay = Mapping[str, bytes | None]
"""Content to use in place of what is on disk; None for a file that is not there."""

# Without O_NONBLOCK, opening a named pipe waits for a writer.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_SOURCES_KEPT = 512
_DEEPEST = 100
_NO_FILE = "no file"


class OutsideProject(Exception):
    """A config names a file beyond the project root, which is never read."""


def read_file(path: str) -> bytes | OSError:
    """A regular file's bytes, at most one past the size limit, or the reason that there are none."""
    try:
        handle = os.open(path, _READ_FLAGS)
    except OSError as error:
        return error
    try:
        status = os.fstat(handle)
        if not stat.S_ISREG(status.st_mode):
            return OSError(errno.EINVAL, "it is not a regular file")
        return os.read(handle, min(status.st_size, MAX_BYTES) + 1)
    except OSError as error:
        return error
    finally:
        os.close(handle)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


class Workspace:
    """Rule functions reach other files only through this, so that the cache and the hook know of them."""

    def __init__(self, root: str, overlay: Overlay | None = None) -> None:
        self.root = root
        self.overlay: Overlay = overlay if overlay is not None else {}
        self.trace: set[Hashable] = set()
        """What the current evaluation has used: file paths, and (fact, key) pairs."""
        self.once = Memo(self)
        """Remembers a computation for the whole run."""
        self._digests: dict[str, str] = {}
        self._real_path = cache(self._resolved)
        self._source = lru_cache(maxsize=_SOURCES_KEPT)(self._parse)

    def resolve(self, name: str, beside: str) -> str:
        """The file that `name` means when it is written in the file `beside`. Raises OutsideProject."""
        written = os.path.join(os.path.dirname(beside), name.replace("\0", "\ufffd"))
        path = self._real_path(written)
        if path != os.path.normpath(written):
            # A link is on the way, and the link may be what changes.
            self._depend_on(os.path.normpath(written))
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

    def source(self, path: str) -> Source:
        self._depend_on(path)
        return self._source(path)

    def is_file(self, path: str) -> bool:
        self._depend_on(path)
        return self.digest(path) != _NO_FILE

    def digest(self, path: str) -> str:
        """Changes whenever reading `path` would give something else."""
        if path not in self._digests:
            self._digests[path] = self._fresh_digest(path)
        return self._digests[path]

    def show(self, path: str) -> str:
        """A path for a message, the same from any working folder."""
        return os.path.relpath(path, self.root).replace(os.sep, "/")

    def _resolved(self, path: str) -> str:
        """As realpath, which would look at every folder on the way again for each file."""
        folder, name = os.path.split(path)
        if name in ("", os.curdir, os.pardir) or path.count(os.sep) > _DEEPEST or os.path.islink(path):
            return os.path.realpath(path)
        return os.path.join(self._real_path(folder), name)

    def _parse(self, path: str) -> Source:
        from evallint.documents.source import Source  # A run that the cache answers needs no parser.

        return Source(path, self.read_untraced(path))

    def _depend_on(self, path: str) -> None:
        self.trace.add(path)
        # Taken before any reading, so that an edit during the run leaves a cache entry stale, not wrong.
        self.digest(path)

    def _fresh_digest(self, path: str) -> str:
        if path in self.overlay:
            content = self.overlay[path]
            return _NO_FILE if content is None else digest(content)
        real = self._real_path(path)
        if real != path:
            # What a link leads to is traced under its own path.
            return digest(os.fsencode(real))
        if not is_within(path, self.root) or not os.path.isfile(path):
            return _NO_FILE
        from hashlib import file_digest

        try:
            with open(path, "rb") as stream:
                return file_digest(stream, "sha256").hexdigest()[:24]
        except OSError:
            return "no access"


class Memo:
    """Computes each key once. A later call depends on the same files and facts as the first."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[Hashable, tuple[Any, set[Hashable]]] = {}

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        workspace = self._workspace
        if key not in self._known:
            outer, workspace.trace = workspace.trace, set()
            try:
                self._known[key] = (compute(), workspace.trace)
            finally:
                outer |= workspace.trace
                workspace.trace = outer
        value: T
        value, used = self._known[key]
        workspace.trace |= used
        return value
