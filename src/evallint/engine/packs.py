"""Finding rule packs, and keeping their compiled form in the cache."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache

from evallint import resources, store
from evallint.documents.text import is_yaml
from evallint.documents.workspace import read_file
from evallint.engine.rules import Pack, revive_pack
from evallint.errors import EvallintError

READING_PACK = "reading.yaml"
PROJECT_PACK = "project.yaml"
# The order in which they are listed. A pack that is not named here comes after them.
_FIRST = (
    "reading",
    "normative",
    "structure",
    "significance",
    "uncertainty",
    "metrology",
    "cards",
    "study",
    "panels",
)


@cache
def builtin_packs() -> tuple[Pack, ...]:
    names = sorted(name for name in os.listdir(resources.RULES) if name.endswith(".yaml"))
    return tuple(map(builtin_pack, dict.fromkeys([*(f"{name}.yaml" for name in _FIRST), *names])))


@cache
def builtin_pack(name: str) -> Pack:
    return _load(os.path.join(resources.RULES, name), is_builtin=True)


def user_packs(paths: Iterable[str]) -> list[Pack]:
    files = dict.fromkeys(file for path in paths for file in _pack_files(path))
    return [_with_schemas(_load(file, is_builtin=False)) for file in files]


def schema_files(paths: Iterable[str]) -> dict[str, object]:
    """The content of users' schemas and of all that they refer to. Raises on a broken one."""
    files: dict[str, object] = {}
    for path in paths:
        from evallint.language.schema_files import load_schema

        schema = load_schema(path, afresh=True)
        _ = schema.screen
        files |= schema.files
    return files


def _pack_files(path: str) -> list[str]:
    if not os.path.exists(path):
        raise EvallintError(f"the rule file {os.path.relpath(path)} does not exist")
    if not os.path.isdir(path):
        return [os.path.realpath(path)]
    files = sorted(
        os.path.realpath(os.path.join(folder, name))
        for folder, _, names in os.walk(path)
        for name in names
        if is_yaml(name) and ".schema." not in name
    )
    if not files:
        raise EvallintError(f"the folder {os.path.relpath(path)} holds no rule file (.yaml or .yml)")
    return files


def _load(path: str, *, is_builtin: bool) -> Pack:
    raw = read_file(path)
    digest = store.digest_of(path, is_builtin, store.digest(raw) if isinstance(raw, bytes) else None)
    if stored := store.load("rules", digest):
        return revive_pack(stored)
    from evallint.engine.pack_reader import read_pack

    pack = read_pack(path, raw, digest, is_builtin=is_builtin)
    store.save("rules", digest, pack)
    return pack


def _with_schemas(pack: Pack) -> Pack:
    return (
        pack._replace(digest=store.digest_of(pack.digest, schema_files(pack.schemas)))
        if pack.schemas
        else pack
    )
