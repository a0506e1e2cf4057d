"""Which files a folder holds for checking."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from evallint.documents.text import decode, is_yaml
from evallint.documents.workspace import is_within, read_file
from evallint.engine.globs import Globs
from evallint.errors import EvallintError

_NEVER_ENTERED = frozenset((".git", ".hg", ".svn", "node_modules"))


def walk(folder: str, root: str, excluded: Globs) -> list[str]:
    """The YAML files below `folder`. A folder that cannot be listed is returned too, to be reported."""
    ignores: list[Globs] = []
    above = folder
    while above != root and is_within(above, root):
        above = os.path.dirname(above)
        ignores += _gitignore(above)
    # A folder that was asked for by name is walked even if git ignores it.
    ignores = [globs for globs in ignores if not globs.verdict(folder, is_folder=True)]
    files: list[str] = []
    links: list[str] = []
    _descend(folder, ignores, excluded, files, links, is_top=True)
    return sorted(files + list(_unseen(links, set(files))))


def _descend(
    folder: str,
    ignores: list[Globs],
    excluded: Globs,
    files: list[str],
    links: list[str],
    *,
    is_top: bool = False,
) -> None:
    try:
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
    except OSError:
        files.append(folder)
        return
    if not is_top and ("pyvenv.cfg" in entries or "conda-meta" in entries):
        return
    if ".gitignore" in entries:
        ignores = _gitignore(folder) + ignores
    has_patterns = bool(ignores or excluded)
    for name, entry in entries.items():
        is_folder = entry.is_dir(follow_symlinks=False)
        if name in _NEVER_ENTERED if is_folder else not is_yaml(name):
            continue
        if has_patterns and _is_left_out(entry.path, is_folder, ignores, excluded):
            continue
        if is_folder:
            _descend(entry.path, ignores, excluded, files, links)
        else:
            (links if entry.is_symlink() else files).append(entry.path)


def _is_left_out(path: str, is_folder: bool, ignores: list[Globs], excluded: Globs) -> bool:
    """The nearest `.gitignore` with an opinion decides."""
    verdicts = (globs.verdict(path, is_folder=is_folder) for globs in ignores)
    is_ignored = next((verdict for verdict in verdicts if verdict is not None), False)
    return is_ignored or bool(excluded.verdict(path, is_folder=is_folder))


def _unseen(links: list[str], seen: set[str]) -> Iterator[str]:
    """A second name for a file would make each of its ids look repeated."""
    for link in sorted(links):
        target = os.path.realpath(link)
        if target not in seen and not os.path.isdir(target):
            seen.add(target)
            yield link


def _gitignore(folder: str) -> list[Globs]:
    """An unusable `.gitignore` hides nothing, so more is checked, never less."""
    raw = read_file(os.path.join(folder, ".gitignore"))
    with suppress(UnicodeDecodeError, EvallintError):
        return [Globs(folder, decode(raw).splitlines())] if isinstance(raw, bytes) else []
    return []
