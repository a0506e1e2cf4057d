"""Writing a file so that a reader sees all of the old content or all of the new."""

from __future__ import annotations

import os
from contextlib import suppress


def write_atomically(path: str, content: bytes, *, durable: bool = True) -> None:
    """Replace `path`, keeping its mode and writing through a symlink."""
    target = os.path.realpath(path)
    scratch = os.path.join(os.path.dirname(target), f".evallint-{os.urandom(6).hex()}.tmp")
    try:
        with open(scratch, "xb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(scratch, os.stat(target).st_mode)
            stream.write(content)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        os.replace(scratch, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(scratch)
        raise
