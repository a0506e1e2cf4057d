"""Cards from a task or group file: what a run with the harness's default options would measure."""

from collections.abc import Iterator
from typing import Any

from evallint.adapters import reported
from evallint.adapters.lm_eval.definition import definition_in, task_version
from evallint.adapters.lm_eval.fields import (
    BY_SIZE,
    EQUAL,
    SETTINGS_OF,
    Fields,
    RunOptions,
    stated_version,
    subject_of,
    task_fields,
)
from evallint.adapters.lm_eval.tasks import HarnessFile
from evallint.core.findings import EvallintError, Location
from evallint.documents.workspace import Workspace
from evallint.model.card import Card, Unrecorded, Verbatim
from evallint.model.run import Result, Run

_NOT_OVERRIDES = ("group", "task", "aggregate_metric_list", "num_fewshot")
_IN_PYTHON = Unrecorded("the task is defined by a Python class")
_IN_MEMBERS = Unrecorded("a group's members are defined in other files")


def _cards(file: HarnessFile, workspace: Workspace) -> list[Card]:
    _require_whole(file)
    root, config = file.root, definition_in(file, workspace)
    naming = root["group" if file.kind == "group" else "task"]
    name, version = naming.text or "task", task_version(file.data)
    if file.kind == "python task":
        scores = [(subject_of(name, "all"), reported.card_fields(_IN_PYTHON))]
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
            fields = task_fields(task, metric, filter_name, RunOptions(version=version))
            yield subject_of(name, metric, filter_name, has_rivals=len(filters) > 1), fields


def _group_scores(name: str, group: dict[str, Any], version: Any) -> Iterator[tuple[str, Fields]]:
    listed = group.get("task")
    members = [Verbatim(member) for member in listed] if type(listed) is list else []
    overrides = {key: value for key, value in group.items() if key not in _NOT_OVERRIDES}
    prompt = {"num_fewshot": group.get("num_fewshot"), "overrides": Verbatim(overrides)}
    entries = group.get("aggregate_metric_list") or [{"metric": "all"}]
    scores = [(entry, each) for entry in entries for each in _filters(entry)]
    for entry, filter_name in scores:
        metric, weights = str(entry.get("metric")), BY_SIZE if entry.get("weight_by_size") else EQUAL
        pooling = {"listed_members": members, "filter_list": Verbatim(filter_name), "weights": weights}
        fields = reported.card_fields(
            _IN_MEMBERS,
            unit=reported.unit_field(metric, None),
            query_frame=reported.in_part(_IN_MEMBERS, prompt),
            blocks=reported.in_part(_IN_MEMBERS, {"group_version": stated_version(version)}),
            aggregation=reported.in_part(_IN_MEMBERS, pooling),
        )
        has_rivals = sum(other.get("metric") == metric for other, _ in scores) > 1
        yield subject_of(name, metric, filter_name, has_rivals=has_rivals), fields


def _filters(entry: dict[str, Any]) -> list[str]:
    listed = entry.get("filter_list")
    return list(map(str, listed)) if type(listed) is list and listed else ["any"]


def runs(file: HarnessFile, workspace: Workspace) -> list[Run]:
    """It has no system and no scores."""
    cards = [] if file.kind == "possible group" else _cards(file, workspace)
    return [Run("", [Result(card, file.root) for card in cards], file.source.path)]
