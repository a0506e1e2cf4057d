"""Cards from a task or group file: what a run with the harness's default options would measure."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from evallint.comparability.card import Card, Verbatim
from evallint.documents.workspace import Workspace
from evallint.errors import EvallintError
from evallint.findings import Location
from evallint.lm_eval.definition import definition_in, version_of
from evallint.lm_eval.fields import (
    SETTINGS_OF,
    Fields,
    Run,
    partial_fields,
    scale_of,
    stated_version,
    subject_of,
    task_fields,
    unit_of,
)
from evallint.lm_eval.group_fields import BY_SIZE, EQUAL
from evallint.lm_eval.reading import HarnessFile, harness_file

_NOT_OVERRIDES = ("group", "task", "aggregate_metric_list", "num_fewshot")


def cards_in(path: str, workspace: Workspace) -> list[Card] | None:
    file = harness_file(path, workspace)
    if file is None:
        return None
    _require_whole(file)
    root, config = file.root, definition_in(file, workspace)
    naming = root["group" if file.kind == "group" else "task"]
    name, version = naming.text or "task", version_of(file.data)
    if file.kind == "python task":
        scores = [(subject_of(name, "all"), partial_fields("the task is defined by a Python class"))]
    elif file.kind == "group" or type(config.get("task")) is list:
        scores = list(_group_scores(name, config, version))
    else:
        scores = list(_task_scores(name, config, version))

    def locate(field: str) -> Location:
        return next((root[key] for key in SETTINGS_OF.get(field, ()) if key in file.data), naming).locate()

    return [Card(subject, fields, subject=subject, locate=locate) for subject, fields in scores]


def _require_whole(file: HarnessFile) -> None:
    for fault in file.faults:
        raise EvallintError(fault.reason, fault.node.locate(), fault.help)
    for source in (layer.source for layer in file.layers if not layer.source.is_readable):
        problem = source.problems[0]
        raise EvallintError(problem.message, source.locate(problem.start, problem.end), problem.help)


def _task_scores(name: str, task: dict[str, Any], version: Any) -> Iterator[tuple[str, Fields]]:
    filters = dict.fromkeys(pipeline["name"] for pipeline in task["filter_list"])
    for metric in dict.fromkeys(entry["metric"] for entry in task["metric_list"]):
        for filter_name in filters:
            fields = task_fields(task, metric, filter_name, Run(version=version))
            fields["unit"]["scale"] = scale_of(metric, None)
            yield subject_of(name, metric, filter_name, has_rivals=len(filters) > 1), fields


def _group_scores(name: str, group: dict[str, Any], version: Any) -> Iterator[tuple[str, Fields]]:
    listed = group.get("task")
    members = [Verbatim(member) for member in listed] if type(listed) is list else []
    overrides = {key: value for key, value in group.items() if key not in _NOT_OVERRIDES}
    shots = {"num_fewshot": group["num_fewshot"]} if "num_fewshot" in group else {}
    entries = group.get("aggregate_metric_list") or [{"metric": "all"}]
    scores = [(entry, each) for entry in entries for each in _filters(entry)]
    for entry, filter_name in scores:
        metric, weights = str(entry.get("metric")), BY_SIZE if entry.get("weight_by_size") else EQUAL
        fields = partial_fields(
            "a group's members are defined in other files",
            unit={"per": unit_of(metric), "scale": scale_of(metric, None)},
            query_frame=shots | {"overrides": Verbatim(overrides) if overrides else None},
            blocks={"group_version": stated_version(version)},
            aggregation={"listed_members": members, "filter_list": Verbatim(filter_name), "weights": weights},
        )
        has_rivals = sum(other.get("metric") == metric for other, _ in scores) > 1
        yield subject_of(name, metric, filter_name, has_rivals=has_rivals), fields


def _filters(entry: dict[str, Any]) -> list[str]:
    listed = entry.get("filter_list")
    return list(map(str, listed)) if type(listed) is list and listed else ["any"]
