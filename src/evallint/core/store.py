"""The cache folder: JSON values under content keys. Losing or damaging it costs only time."""

import json
import os
from binascii import crc32
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, reduce
from hashlib import blake2b
from typing import Any

from evallint.core import resources
from evallint.core.files import write_atomically
from evallint.core.resources import __version__

_MOST_BYTES = 256_000_000
_MOST_ENTRIES = 500
_BUFFER = 1 << 16
_SUFFIX = ".evallint-cache"


def digest(content: bytes) -> str:
    return blake2b(content, digest_size=12).hexdigest()


def digest_of(*values: object) -> str:
    """A digest of JSON values, the same whatever the order of their keys."""
    return digest(json.dumps(values, sort_keys=True, default=str).encode())


def load(kind: str, key: str = "") -> Any:
    """What `save` stored with this build of evallint, or None."""
    lines = load_lines(kind, key)
    return json.loads(lines[0]) if lines else None


def load_lines(kind: str, key: str) -> list[bytes]:
    """The JSON of each value that `save` was given, for a reader that decodes only those that it needs."""
    path = _entry_path(kind, key)
    try:
        with open(path, "rb", _BUFFER) as stream:
            seal, *lines = stream.readlines(_MOST_BYTES)
    except OSError, ValueError:
        return []
    return lines if seal == _seal(path, lines) else []


def save(kind: str, key: str, *values: object) -> None:
    path = _entry_path(kind, key)
    lines = [json.dumps(value, separators=(",", ":")).encode() + b"\n" for value in values]
    with suppress(OSError):
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        may_overflow = sum(map(len, lines)) > _MOST_BYTES / _MOST_ENTRIES or not os.path.exists(path)
        write_atomically(path, b"".join([_seal(path, lines), *lines]), durable=False)
        if may_overflow:
            _evict(os.path.dirname(path))


def _seal(path: str, lines: list[bytes]) -> bytes:
    """Covers the name too, so that one entry copied over another is not believed."""
    checksum = reduce(lambda so_far, line: crc32(line, so_far), lines, 0)
    return f"{os.path.basename(path)} {sum(map(len, lines))} {checksum}\n".encode()


def _entry_path(kind: str, key: str) -> str:
    folder = os.environ.get("EVALLINT_CACHE_DIR") or _user_cache_folder()
    return os.path.join(folder, f"{kind}-{digest_of(_build(), key)}{_SUFFIX}")


def _user_cache_folder() -> str:
    """Where pre-commit keeps its own. Importing platformdirs would add a fifth to the hook's time."""
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "evallint")


@cache
def _build() -> str:
    """Installs from a git URL change the code without changing the version, so look at the files."""
    if resources.IS_INSTALLED:  # An installer replaces whole folders, so one file speaks for all.
        return digest_of(__version__, __file__, os.stat(__file__).st_ctime_ns)
    folders = (resources.PACKAGE, resources.RULES, resources.SCHEMAS)
    return digest_of(__version__, sorted(stamp for folder in folders for stamp in _stamps(folder)))


def _stamps(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if not entry.is_dir():
            status = entry.stat()
            yield entry.path, status.st_size, status.st_mtime_ns
        elif entry.name != "__pycache__":
            yield from _stamps(entry.path)


def _evict(folder: str) -> None:
    entries = [(entry.stat(), entry.path) for entry in os.scandir(folder) if entry.name.endswith(_SUFFIX)]
    entries.sort(key=lambda entry: -entry[0].st_mtime)
    total = 0
    for count, (status, path) in enumerate(entries):
        total += status.st_size
        if total > _MOST_BYTES or count >= _MOST_ENTRIES:
            os.unlink(path)
