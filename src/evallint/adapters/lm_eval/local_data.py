"""A task's `data_files`: its splits, where their files are in the project, and their items."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from evallint.adapters.lm_eval.data_files import MOST_ITEMS, DataFile, Item, Loading, read_data_file
from evallint.adapters.lm_eval.task_view import Task
from evallint.core.files import is_within
from evallint.documents.globs import has_wildcard
from evallint.documents.nodes import Node
from evallint.documents.workspace import OutsideProject, Workspace

LOADERS = ("json", "csv", "parquet", "text", "arrow")
# With any other option, the items may not be what the file seems to hold.
_UNDERSTOOD = frozenset(
    ("data_files", "data_dir", "field", "delimiter", "sep", "trust_remote_code", "cache_dir", "num_proc")
)


class Pattern(NamedTuple):
    """One entry of `data_files`."""

    split: str
    node: Node
    name: str
    """With `data_dir` before it."""
    files: dict[str, DataFile] | None
    """What it matches. None if it points out of the project."""


class LocalData(NamedTuple):
    folder: str
    """Where lm-eval must be started, since paths are relative to that."""
    patterns: list[Pattern]

    @property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(pattern.split for pattern in self.patterns))


class Split(NamedTuple):
    name: str
    items: list[Item]
    """Each has every column, as in a loaded dataset."""
    is_complete: bool


def local_data(task: Task) -> LocalData | None:
    """None unless the task's data comes from files that it names."""
    loader = task.get("dataset_path")
    if loader not in LOADERS or task.get("custom_dataset"):
        return None
    settings = task["dataset_kwargs"]
    entries = list(_entries(settings["data_files"]))
    if not entries or not all(node.text for _, node in entries):
        return None
    names = [os.path.join(settings["data_dir"].text or "", node.value) for _, node in entries]
    folder = max(
        _starting_folders(task), key=lambda at: sum(bool(files_named(n, at, task.workspace)) for n in names)
    )
    delimiter = settings["delimiter"].text or settings["sep"].text or ","
    options = Loading(loader, settings["field"].text, delimiter)

    def files(name: str) -> dict[str, DataFile] | None:
        if (paths := files_named(name, folder, task.workspace)) is None:
            return None
        if not _UNDERSTOOD.issuperset(settings.mapping):
            return dict.fromkeys(paths, DataFile())
        return {path: read_data_file(path, options, task.workspace) for path in paths}

    return LocalData(folder, [Pattern(*e, name, files(name)) for e, name in zip(entries, names, strict=True)])


def split_of(task: Task, name: str | None) -> Split | None:
    """A split's items as they are loaded, if all of its files can be read."""
    data = local_data(task)
    patterns = [pattern for pattern in data.patterns if pattern.split == name] if data else []
    if name is None or not patterns or not all(pattern.files for pattern in patterns):
        return None
    files = {path: file.items for pattern in patterns for path, file in (pattern.files or {}).items()}
    parts = [items for items in files.values() if items]
    if len(parts) < len(files):
        return None

    def join() -> Split:
        blank = dict.fromkeys(key for items in parts for item in items for key in item)
        items = [item if len(item) == len(blank) else blank | item for items in parts for item in items]
        return Split(name, items, all(len(items) < MOST_ITEMS for items in parts))

    return task.workspace.once(("lm-eval split", name, *map(id, parts)), join)


def _entries(data_files: Node) -> Iterator[tuple[str, Node]]:
    named = [(str(node.key), node) for node in data_files.children()] if data_files.mapping else []
    for split, node in named or [("train", data_files)]:
        yield from ((split, each) for each in node.items() or [node])


def _starting_folders(task: Task) -> list[str]:
    """From the project's root down to the task's own folder."""
    folders, root = [os.path.dirname(task.path)], task.workspace.root
    while folders[-1] != root and is_within(folders[-1], root):
        folders.append(os.path.dirname(folders[-1]))
    return [folder for folder in reversed(folders) if is_within(folder, root)] or [root]


def files_named(name: str, folder: str, workspace: Workspace) -> list[str] | None:
    """None for a URL, a folder, or a path out of the project."""
    if "://" in name or name.startswith("~"):
        return None
    try:
        path = workspace.resolve(name, os.path.join(folder, ""))
    except OutsideProject:
        return None
    if workspace.is_file(path):
        return [path]
    if has_wildcard(name):
        return workspace.search(workspace.root, workspace.show(path))
    return None if workspace.is_folder(path) else []
