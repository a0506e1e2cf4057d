"""MTEB's results: a file for each model and task, with a score for each split and subset, and no items."""

import math
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from evallint.adapters import reported
from evallint.documents.nodes import Document, Node
from evallint.documents.workspace import Workspace
from evallint.model.card import Incidental, Unrecorded, Verbatim
from evallint.model.run import Result, Run

_GAP = Unrecorded("an MTEB result does not record it")
_LARGEST = 1e100
_REVISION_FOLDER = re.compile(r"[0-9a-f]{7,64}|external|no_revision_available")
# Before 1.11, these stand where a subset's name would.
_NESTED_SCORES = frozenset(("cos_sim", "dot", "euclidean", "manhattan", "max", "similarity", "v_measures"))


def view(document: Document, workspace: Workspace) -> Document | None:
    top = document.root.mapping
    if "mteb_dataset_name" in top:
        return document
    if "scores" not in top or "dataset_revision" not in top or "task_name" not in top:
        return None
    scores = top["scores"]
    if type(scores) is dict and all(type(subsets) is list for subsets in scores.values()):
        return document
    if "mteb_version" in top:
        reason = (
            "this MTEB result is of a layout that is not supported: expected a list of subsets for each split"
        )
        raise reported.unsupported(document.root["scores"], reason)
    return None


def runs(document: Document, workspace: Workspace) -> list[Run]:
    """A folder has thousands of these files, so subsets are read as plain data."""
    root, top, path = document.root, document.data, document.source.path
    is_old = "mteb_dataset_name" in top
    task = root["mteb_dataset_name" if is_old else "task_name"].text or Path(path).stem
    splits = [
        (split, subsets)
        for split in (root if is_old else root["scores"]).children()
        if (subsets := _old_subsets(split.mapping) if is_old else _subsets(split.value))
    ]
    results = [_result(root, task.replace("/", "_"), *each, is_alone=len(splits) == 1) for each in splits]
    system = workspace.once(("mteb model", path.rpartition(os.sep)[0]), lambda: _system(root, workspace))
    return [Run(system, results, path, str(top.get("date") or ""))]


def _subsets(split: list[Any]) -> list[tuple[str, Any]]:
    """Each one's name and main score."""
    entries = [entry if type(entry) is dict else {} for entry in split]
    return [(str(entry.get("hf_subset") or "default"), entry.get("main_score")) for entry in entries]


def _old_subsets(split: dict[str, Any]) -> list[tuple[str, Any]]:
    named = {key: each for key, each in split.items() if type(each) is dict and key not in _NESTED_SCORES}
    return [(name, each.get("main_score")) for name, each in (named or {"default": split}).items() if each]


def _result(root: Node, task: str, split: Node, subsets: list[tuple[str, Any]], *, is_alone: bool) -> Result:
    """Any split but `test` is always named, so that it meets its like whichever others were run."""
    names, scores = zip(*subsets, strict=True)
    values = [score for score in scores if type(score) in (float, int) and abs(score) < _LARGEST]
    mean = math.fsum(values) / len(values) if len(values) == len(scores) else None
    revision = root["dataset_revision"]
    fields = _fields(
        task,
        str(split.key),
        frozenset(names),
        reported.revision_of(revision),
        (root["mteb_version"].text or "").partition(".")[0] or None,
        "percent" if abs(mean or 0) > 1.001 else "fraction",
    )
    return reported.result(
        f"{task}/main_score" if split.key == "test" else f"{task}/main_score/{split.key}",
        split,
        reported.score_of(mean),
        fields,
        places={"blocks": revision},
        is_headline=is_alone or split.key != "train",
    )


@lru_cache(maxsize=4096)
def _fields(
    task: str,
    split: str,
    subsets: frozenset[str],
    revision: Verbatim | Unrecorded,
    version: str | None,
    scale: str,
) -> dict[str, Any]:
    """Thousands of files have a few set-ups between them, and share these."""
    is_time = task.endswith("SpeedTask")
    return reported.card_fields(
        _GAP,
        event=reported.in_part(_GAP, {"metric": Verbatim("main_score")}),
        unit={"per": "document", "scale": None if is_time else scale},
        denominator={
            "task": Verbatim(task),
            "split": Verbatim(split),
            "subsets": list(map(Verbatim, sorted(subsets))),
        },
        blocks={"revision": revision, "major_release": Incidental(version)},
        aggregation={"over_subsets": "mean"},
        higher_is_better=not is_time,
    )


def _system(root: Node, workspace: Workspace) -> str:
    """From ORG__MODEL/REVISION/[experiments/NAME/]. A revision is named where the model has several."""
    above, experiment, steps = reported.folders_above(root), "", 1
    if above[1] == "experiments":
        above, experiment, steps = above[2:], f" ({above[0]})", 3
    revision, model = above[:2]
    meta = reported.json_beside(root, "model_meta.json", workspace)
    name = meta and meta["name"].text
    is_revision = _REVISION_FOLDER.fullmatch(revision) or (meta and meta["revision"].text == revision)
    if not is_revision and "__" not in model:
        return (name or revision.replace("__", "/")) + experiment
    name = name if name and "__" not in model else model.replace("__", "/")
    folder = reported.path_beside(root, os.path.join(*[os.pardir] * steps), workspace)
    siblings = [os.path.join(folder, each) for each in workspace.names_in(folder)] if folder else []
    has_several = sum(map(workspace.is_folder, siblings)) > 1
    shown = revision[:7] if len(revision) >= 40 else revision
    return (f"{name}@{shown}" if has_several else name) + experiment
