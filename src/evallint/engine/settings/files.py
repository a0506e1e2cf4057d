"""A project's settings, from `.evallint.yaml` or `[tool.evallint]` in `pyproject.toml`."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
lazy import json
lazy import tomllib

from evallint.core import store
from evallint.core.files import confined, is_within, read_file
from evallint.core.findings import EvallintError, Location
lazy from evallint.documents.source import Source
lazy from evallint.documents.text import decode
lazy from evallint.engine.settings.strict import only_document, structural_faults
lazy from evallint.language.schemas import bundled_schema

FILE_NAMES = (".evallint.yaml", ".evallint.yml", "pyproject.toml")


class Settings(NamedTuple):
    """`values` has been validated against `schemas/settings.schema.json`."""

    folder: str
    file: str = ""
    values: Mapping[str, Any] = frozendict()
    boundary: str | None = None
    """A pull request can edit the settings, so they name no file outside the project."""

    def path(self, name: str) -> str:
        path = os.path.realpath(os.path.join(self.folder, name))
        if self.boundary and not is_within(path, self.boundary):
            advice = "give a file from elsewhere on the command line"
            raise EvallintError(f"'{name}' is outside the project", self.locate(name), advice)
        return path

    def locate(self, word: str) -> Location | None:
        """Where a word first stands in the file. TOML gives no positions, so this serves both formats."""
        if not self.file:
            return None
        source = Source(self.file, read_file(self.file))
        start = max(0, source.text.find("tool.evallint")) if _is_toml(self.file) else 0
        pattern = re.compile(rf"(?m)^[^#\n]*?(?<![\w.])({re.escape(word)})(?![\w.])")
        found = pattern.search(source.text, source.text.rfind("\n", 0, start) + 1)
        return source.locate(*(found.span(1) if found else (start, start)))


def find_settings(start: str, git_top: str | None) -> Settings | None:
    """The nearest settings at or above `start`, without leaving the repository."""
    folder = start
    while True:
        for path in (os.path.join(folder, name) for name in FILE_NAMES):
            if os.path.lexists(path) and confined(path, git_top or folder) and (settings := _read(path)):
                return settings._replace(boundary=git_top or folder)
        if folder in (git_top, os.path.dirname(folder)):
            return None
        folder = os.path.dirname(folder)


def read_settings(path: str, root: str) -> Settings:
    """Settings from outside the project are the caller's own, and may name any file."""
    if not os.path.isfile(confined(path, root)):
        raise EvallintError(f"the settings file {os.path.relpath(path)} does not exist")
    if settings := _read(path):
        return settings._replace(boundary=root if is_within(path, root) else None)
    raise EvallintError(f"{os.path.relpath(path)} has no [tool.evallint] table")


def _is_toml(path: str) -> bool:
    return path.lower().endswith(".toml")


def _read(path: str) -> Settings | None:
    raw = read_file(path)
    if isinstance(raw, OSError):
        raise EvallintError(f"{os.path.relpath(path)} cannot be read: {raw.strerror}")
    if _is_toml(path) and b"evallint" not in raw.replace(b"\0", b""):
        return None
    settings = Settings(os.path.dirname(path), path)
    key = store.digest_of(_is_toml(path), store.digest(raw))
    if (values := store.load("settings", key)) is None:
        values = _toml_values(settings, raw) if _is_toml(path) else _yaml_values(path, raw)
        if values is None:
            return None
        store.save("settings", key, values)
    return settings._replace(values=values)


def _yaml_values(path: str, raw: bytes) -> Any:
    root = only_document(path, raw)
    for fault in structural_faults(bundled_schema("settings"), root) if root.is_given else ():
        raise EvallintError(fault.reason, fault.node.locate(on_key=fault.on_key), fault.help)
    return root.mapping


def _toml_values(settings: Settings, raw: bytes) -> Any:
    try:
        tools = tomllib.loads(decode(raw)).get("tool")
    except (ValueError, RecursionError) as error:
        raise EvallintError(f"{os.path.relpath(settings.file)} is not valid TOML: {error}") from None
    if not isinstance(tools, dict) or "evallint" not in tools:
        return None
    try:
        return _yaml_values(
            settings.file, json.dumps(_with_dotted_ids(tools["evallint"]), default=str).encode()
        )
    except EvallintError as error:
        quoted = re.search("'([^']*)'", error.message)
        raise EvallintError(
            error.message, settings.locate(quoted[1] if quoted else "evallint"), error.help
        ) from None


def _with_dotted_ids(table: Any) -> Any:
    """TOML reads an unquoted `SIG.SEED = "off"` as a table within a table."""
    if not isinstance(table, dict):
        return list(map(_with_dotted_ids, table)) if isinstance(table, list) else table
    return {
        key: dict(_flattened(item, ""))
        if key == "levels" and isinstance(item, dict)
        else _with_dotted_ids(item)
        for key, item in table.items()
    }


def _flattened(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, item in table.items():
        yield from _flattened(item, f"{prefix}{key}.") if isinstance(item, dict) else [(prefix + key, item)]
