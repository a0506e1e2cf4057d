"""The Hugging Face Hub's `.eval_results/*.yaml` of a model, and `eval.yaml` of a benchmark."""

import os

from evallint.adapters import reported
from evallint.adapters.reported import exact, in_part
from evallint.documents.nodes import Document, Node
from evallint.documents.workspace import Workspace
from evallint.model.card import Incidental, Unrecorded
from evallint.model.run import Result, Run

_FOLDER = ".eval_results"
_GAP = Unrecorded("the Hub's format does not record it")


def view(document: Document, workspace: Workspace) -> Document | None:
    root = document.root
    is_results = all(
        node.exists for node in (root[0]["dataset"]["id"], root[0]["dataset"]["task_id"], root[0]["value"])
    )
    signs = (
        os.path.basename(document.source.path) == "eval.yaml",
        root["name"].exists and root["description"].exists,
        any(task["id"].exists or task["field_spec"].exists for task in root["tasks"].items()),
    )
    # Any two will do, so that a file which lacks a required key is still checked.
    is_benchmark = root["evaluation_framework"].text and sum(signs) >= 2
    return document if is_results or is_benchmark or reported.folders_above(root)[0] == _FOLDER else None


def runs(document: Document, workspace: Workspace) -> list[Run]:
    """The model is the repository that holds the folder."""
    root, path = document.root, document.source.path
    if root["evaluation_framework"].exists:
        return [Run("", [_definition(task) for task in root["tasks"].items() if task.mapping], path)]
    entries = [entry for entry in root.items() if entry["dataset"].mapping]
    subjects = reported.told_apart(
        [f"{_task(entry['dataset']['id'].text, entry['dataset']['task_id'])}/value" for entry in entries],
        [entry["notes"].text or "" for entry in entries],
    )
    system = next(name for name in reported.folders_above(root) if name != _FOLDER)
    time = max((str(entry["date"].value or "") for entry in entries), default="")
    return [Run(system, list(map(_result, subjects, entries, strict=True)), path, time)]


def _task(dataset: str | None, task: Node) -> str:
    name = str(task.value) if task.is_given else ""
    return reported.task_name(dataset or name, name)


def _result(subject: str, entry: Node) -> Result:
    """No metric or unit is named, so a value above 1 is never set beside one that is not."""
    dataset, value = entry["dataset"], entry["value"].number
    items = reported.dataset_entries(dataset["id"].text) | exact({"task_id": dataset["task_id"].text})
    scale = "percent" if abs(value or 0) > 1 else "fraction"
    fields = reported.card_fields(
        _GAP,
        unit=in_part(_GAP, {"scale": scale if value else None}),
        denominator=in_part(_GAP, items),
        surfaces=in_part(_GAP, {"notes": Incidental(entry["notes"].text)}),
        blocks={"revision": reported.revision_of(dataset["revision"])},
    )
    places = {"denominator": dataset, "blocks": dataset["revision"]}
    return reported.result(
        subject, entry["value"], reported.score_of(value), fields, places=places, is_quoted=True
    )


def _definition(task: Node) -> Result:
    def stated(*keys: str, **defaults: object) -> object:
        return in_part(_GAP, exact(defaults | {key: task.mapping[key] for key in keys if task[key].is_given}))

    fields = reported.card_fields(
        _GAP,
        event=stated("scorers"),
        denominator=stated("config", "split", config="default", split="test"),
        query_frame=stated("field_spec", "solvers", "shuffle_choices"),
        aggregation=stated("epochs", "epoch_reducer"),
    )
    places = {"event": task["scorers"], "query_frame": task["solvers"]}
    return reported.result(f"{_task(None, task['id'])}/value", task, None, fields, places=places)
