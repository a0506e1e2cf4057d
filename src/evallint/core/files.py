"""Reading and writing whole files safely."""

import errno
import os
import stat
from contextlib import suppress

from evallint.core.findings import EvallintError

MAX_BYTES = 50_000_000
MAX_LOG_BYTES = 1_000_000_000
"""For files that are streamed."""
# Without O_NONBLOCK, opening a named pipe waits for a writer.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def read_file(path: str, flags: int = 0) -> bytes | OSError:
    """A regular file's bytes, at most one past the size limit, or the reason that there are none."""
    try:
        handle = os.open(path, _READ_FLAGS | flags)
    except OSError as error:
        # With its traceback, a caller that keeps it would keep its own frame, and all above it.
        return error.with_traceback(None)
    try:
        status = os.fstat(handle)
        if not stat.S_ISREG(status.st_mode):
            return OSError(errno.EINVAL, "it is not a regular file")
        return os.read(handle, min(status.st_size, MAX_BYTES) + 1)
    except OSError as error:
        return error.with_traceback(None)
    finally:
        os.close(handle)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder if folder.endswith(os.sep) else folder + os.sep)


def folder_of(path: str) -> str:
    """Of a normal absolute path. os.path.dirname takes five times as long, and some are asked for each file."""
    return path.rpartition(os.sep)[0] or os.sep


def confined(path: str, root: str) -> str:
    """Where a path leads. Raises EvallintError if it lies in the project, and a link takes it out."""
    real = os.path.realpath(path)
    if is_within(os.path.abspath(path), root) and not is_within(real, root):
        advice = "name the file that it leads to, if that is the one you mean"
        raise EvallintError(f"{os.path.relpath(path)} is a link that leads out of the project", help=advice)
    return real


def require_replaceable(path: str) -> None:
    """Raises OSError where putting a new file in this one's place would lose something."""
    with suppress(FileNotFoundError):
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        if status.st_nlink > 1:
            raise OSError(errno.EMLINK, "it has other hard links, which would keep the old content")


def write_atomically(path: str, content: bytes, *, durable: bool = True) -> None:
    """Replace `path`, keeping its mode and owner and writing through a symlink. Raises OSError."""
    target = os.path.realpath(path)
    require_replaceable(target)
    scratch = os.path.join(os.path.dirname(target), f".evallint-{os.urandom(6).hex()}.tmp")
    try:
        with open(scratch, "xb") as stream:
            with suppress(FileNotFoundError):
                old, new = os.stat(target), os.stat(scratch)
                if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                    os.chown(scratch, old.st_uid, old.st_gid)
                os.chmod(scratch, old.st_mode)
            stream.write(content)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        os.replace(scratch, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(scratch)
        raise


def top_of_repository(folder: str) -> str | None:
    """Found without running git, which a check of named files never needs."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder
