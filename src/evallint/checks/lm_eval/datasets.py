"""The checks that a task's local data can be loaded, and has the splits that the task names."""

import os
import re
from collections.abc import Iterator

from evallint.adapters.lm_eval.local_data import (
    LOADERS,
    LocalData,
    Pattern,
    files_named,
    local_data,
    split_of,
)
from evallint.adapters.lm_eval.task_view import Task
from evallint.checks.lm_eval.settings import misspelling_of, renamed
from evallint.core.findings import Level
from evallint.core.spelling import did_you_mean, listing, nearest
from evallint.documents.workspace import Workspace
from evallint.language.context import Failure
from evallint.language.values import show

_LOADER_OF = {"jsonl": "json", "ndjson": "json", "tsv": "csv", "txt": "text"} | {
    name: name for name in LOADERS
}
_LOCATING_KEYS = frozenset(("data_files", "data_dir"))
_SPLIT_KEYS = ("test_split", "validation_split", "training_split", "fewshot_split")


def faulty_source(task: Task) -> Iterator[Failure]:
    source = task["dataset_path"]
    if source.text is None or task.get("custom_dataset"):
        return
    settings, name = task["dataset_kwargs"], source.text
    for key in settings.mapping:
        if (meant := misspelling_of(key, _LOCATING_KEYS)) and meant not in settings.mapping:
            yield renamed(settings[key], meant, f"the datasets library has no option {show(key)}")
            return
    if settings["split"].is_given:
        reason = "with 'split', one split is loaded, but the harness looks its splits up by name"
        yield Failure(settings["split"], reason, help="remove it, and set test_split", on_key=True)
    elif settings["streaming"].value is True and not task.get("process_docs"):
        reason = "the harness needs a whole dataset, and stops at a stream"
        yield Failure(settings["streaming"], reason, help="remove it")
    elif odd := next(
        (node for node in settings["data_files"].children() if not _is_split_name(node.key)), None
    ):
        reason = f"the datasets library refuses {show(odd.key)} as the name of a split"
        yield Failure(odd, reason, help="use letters, digits, underscores and dots", on_key=True)
    elif name in LOADERS and not any(settings[key].value for key in _LOCATING_KEYS):
        reason = f"the {name} loader is given no data_files, so it takes any files in the working folder"
        yield Failure(source, reason, help="add dataset_kwargs: {data_files: {test: PATH}}")
    elif loader := _LOADER_OF.get(os.path.splitext(name)[1][1:]):
        if files_named(name, task.workspace.root, task.workspace):
            advice = (
                f"write {loader} here, and name the file in dataset_kwargs: {{data_files: {{test: PATH}}}}"
            )
            yield Failure(source, "dataset_path is a file; expected a dataset or a loader", help=advice)
    elif settings["data_files"].is_given and "/" not in name and name not in LOADERS:
        meant = _LOADER_OF.get(name.lower()) or nearest(name, LOADERS, likeness=0.65)
        if meant and files_named(name, task.workspace.root, task.workspace) == []:
            yield Failure(source, f"there is no loader {show(name)}", help=f"did you mean '{meant}'?")


def _is_split_name(key: object) -> bool:
    return re.fullmatch(r"\w+(?:\.\w+)*", str(key)) is not None


def unloadable_files(task: Task) -> Iterator[Failure]:
    if (data := local_data(task)) is None:
        return
    workspace = task.workspace
    refused = {
        path: (p, file.fault) for p in data.patterns for path, file in (p.files or {}).items() if file.fault
    }
    for path, (pattern, fault) in list(refused.items())[:1]:
        advice = "correct the file, or name its format in dataset_path"
        yield Failure(pattern.node, f"{workspace.show(path)} {fault}", help=advice)
    yield from (_missing(pattern, data, workspace) for pattern in data.patterns if pattern.files == {})
    own_folder = os.path.dirname(task.path)
    for pattern in (
        p for p in data.patterns if p.files is None and files_named(p.name, own_folder, workspace)
    ):
        reason = f"{show(pattern.name)} is relative to the task file, but the other files are not"
        yield Failure(
            pattern.node, reason, help="paths are relative to the folder in which lm-eval is started"
        )
    if data.folder == own_folder != workspace.root:
        reason = f"the data files are found only if lm-eval is started in {workspace.show(data.folder)}"
        advice = "paths are relative to the working folder, not to the task file"
        yield Failure(task["dataset_kwargs"]["data_files"], reason, help=advice, level="warning", on_key=True)


def _missing(pattern: Pattern, data: LocalData, workspace: Workspace) -> Failure:
    reason, folder = f"no file matches {show(pattern.name)}", os.path.dirname(pattern.name)
    beside = [
        os.path.relpath(path, data.folder)
        for path in files_named(os.path.join(folder, "*"), data.folder, workspace) or ()
    ]
    if meant := nearest(pattern.name, beside, likeness=0.9):
        return Failure(pattern.node, reason, "no such file", f"did you mean '{meant}'?")
    # If none of the files is there, they may be fetched or made before the run.
    is_certain = any(other.files for other in data.patterns)
    advice = "paths are relative to the folder in which lm-eval is started"
    return Failure(pattern.node, reason, "no such file", advice, level=None if is_certain else "warning")


def absent_splits(task: Task) -> Iterator[Failure]:
    if (data := local_data(task)) is None:
        return
    used = {task.scored_split.path, task.shot_pool.path}
    named = sorted(
        (*(task[key] for key in _SPLIT_KEYS), task.for_shots("split")), key=lambda n: n.path not in used
    )
    absent = {node.value: node for node in reversed(named) if node.text and node.value not in data.splits}
    for name, node in absent.items():
        advice = did_you_mean(name, data.splits) or f"it has {listing(map(show, data.splits))}"
        if not task["dataset_kwargs"]["data_files"].mapping:
            advice = f"files with no split are all 'train'; write data_files: {{{name}: PATH}}"
        level: Level | None = None if node.path in used else "warning"
        yield Failure(node, f"data_files has no split {show(name)}", "no such split", advice, level=level)


def unlike_splits(task: Task) -> Iterator[Failure]:
    """The first split decides the columns of them all."""
    if (data := local_data(task)) is None or (first := split_of(task, data.splits[0])) is None:
        return
    for pattern in {pattern.split: pattern for pattern in reversed(data.patterns)}.values():
        split = split_of(task, pattern.split)
        if split and (extra := [field for field in split.items[0] if field not in first.items[0]]):
            reason = f"{show(split.name)} has {listing(map(show, extra))}, which {show(first.name)} lacks"
            yield Failure(
                pattern.node, f"{reason}, so the data does not load", help="give every split the same fields"
            )
