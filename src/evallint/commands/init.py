"""The commented files that `init` writes."""

import os
from pathlib import Path

from evallint.core import resources
from evallint.core.findings import EvallintError
from evallint.engine.settings.files import FILE_NAMES, find_settings

_NAMES = {"settings": FILE_NAMES[0], "rules": "evallint-rules.yaml"}


def write_starter(template: str, output: str | None) -> str:
    path = output or _NAMES.get(template, f"{template}.yaml")
    # New settings would take the place of those in pyproject.toml, which is overwriting by another route.
    if template == "settings" and not output and (existing := find_settings(os.getcwd(), os.getcwd())):
        raise _exists(os.path.relpath(existing.file))
    content = Path(resources.PACKAGE, "starters", f"{template}.yaml").read_bytes()
    try:
        stream = open(path, "xb")  # noqa: SIM115 (only a file that this call made may be removed)
    except FileExistsError:
        raise _exists(path) from None
    except OSError as error:
        raise EvallintError(f"cannot write {path}: {error.strerror}") from None
    try:
        with stream:
            stream.write(content)
    except OSError:
        os.unlink(path)
        raise
    return path


def _exists(path: str) -> EvallintError:
    return EvallintError(
        f"{path} already exists, and init never overwrites", help="name another file with --output"
    )
