"""Finding rule packs, and keeping their compiled form in the cache."""

import os
from collections.abc import Iterable

from evallint.core import resources, store
from evallint.core.files import confined, read_file
from evallint.core.findings import EvallintError
from evallint.documents.text import is_yaml
from evallint.engine.packs.rules import Pack, as_stored, revive_packs
from evallint.engine.plugins import PackFile, Registry
lazy from evallint.engine.packs.reader import PackReader


def shipped_packs(
    registry: Registry, *, only_essential: bool = False, with_examples: bool = True
) -> list[Pack]:
    """Every check loads evallint's own, so those are one entry of the cache, which the build's key covers."""
    files = [file for file in registry.packs if file.is_essential or not only_essential]
    own = [file for file in files if os.path.dirname(file.path) == resources.RULES]
    kind = "examples" if with_examples else "built-in"
    key = store.digest_of(own, registry.versions)
    if stored := store.load_lines(kind, key):
        packs = revive_packs(stored)
    else:
        packs = [
            PackReader(file.path, registry, file, with_examples).read(read_file(file.path), key)
            for file in own
        ]
        store.save(kind, key, *as_stored(packs))
    return packs + [_load(file.path, registry, file) for file in files if file not in own]


def user_packs(paths: Iterable[str], registry: Registry, root: str) -> list[Pack]:
    files = dict.fromkeys(
        confined(file, root) for path in paths for file in _pack_files(confined(path, root))
    )
    return [_load(file, registry, None) for file in files]


def _pack_files(path: str) -> list[str]:
    if not os.path.exists(path):
        raise EvallintError(f"the rule file {os.path.relpath(path)} does not exist")
    if not os.path.isdir(path):
        return [path]
    files = sorted(
        os.path.join(folder, name)
        for folder, _, names in os.walk(path)
        for name in names
        if is_yaml(name) and ".schema." not in name
    )
    if not files:
        raise EvallintError(f"the folder {os.path.relpath(path)} holds no rule file (.yaml or .yml)")
    return files


def _load(path: str, registry: Registry, shipped: PackFile | None) -> Pack:
    raw = read_file(path)
    content = store.digest(raw) if isinstance(raw, bytes) else None
    digest = store.digest_of(path, shipped, content, registry.versions)
    if stored := store.load_lines("rules", digest):
        return revive_packs(stored)[0]
    pack = PackReader(path, registry, shipped).read(raw, digest)
    store.save("rules", digest, *as_stored([pack]))
    return pack
