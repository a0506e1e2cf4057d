"""The checks on the entries of a task's `metric_list`."""

from collections.abc import Iterator

from evallint.adapters.lm_eval.functions import signature_behind
from evallint.adapters.lm_eval.items import scored_items, value_for
from evallint.adapters.lm_eval.metrics import (
    AGGREGATIONS,
    CHOOSES,
    EVALUATE_METRICS,
    GENERATES,
    METRICS,
    is_computed,
    values_of,
)
from evallint.adapters.lm_eval.registrations import is_registered
from evallint.adapters.lm_eval.task_view import Task
from evallint.adapters.lm_eval.tasks import OUTPUT_TYPES, is_function
from evallint.checks.lm_eval.choices import most_choices
from evallint.checks.lm_eval.settings import misspelling_of, renamed, unknown_name
from evallint.core.spelling import did_you_mean, listing
from evallint.documents.edits import replace_value
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.values import show

OWN_KEYS = frozenset(("metric", "aggregation", "higher_is_better", "hf_evaluate"))
"""The harness hands any other key of an entry to the metric."""
_OPTIONS = ("ignore_case", "ignore_numbers", "ignore_punctuation", "regexes_to_ignore")
_KEYS = OWN_KEYS.union(_OPTIONS)
_GROUP_KEYS = ("weight_by_size", "filter_list")
_ON_NUMBERS = ("accuracy", "precision", "recall")


def stray_keys(task: Task) -> Iterator[Failure]:
    for entry in task["metric_list"].items():
        for key in (key for key in entry.mapping if key not in _KEYS):
            node, meant = entry[key], misspelling_of(key, _KEYS.difference(entry.mapping))
            if key in _GROUP_KEYS:
                reason = (
                    f"'{key}' belongs in a group's aggregate_metric_list, and weighs or filters nothing here"
                )
                fault = Failure(node, reason, help="move it to the group, or remove it", on_key=True)
            elif meant:
                fault = renamed(
                    node,
                    meant,
                    f"{show(key)} is not a key of a metric, so the harness passes it on as an option",
                )
            elif _takes_only_its_options(task, entry):
                advice = f"it takes {listing(_OPTIONS)}"
                fault = Failure(
                    node, f"exact_match has no option {show(key)}", "unknown key", advice, on_key=True
                )
            else:
                continue
            stops = _takes_only_its_options(task, entry) or (
                meant == "aggregation" and _needs_aggregation(task, entry)
            )
            yield fault if stops else fault._replace(level="warning")


def _takes_only_its_options(task: Task, entry: Node) -> bool:
    is_own = entry["metric"].value == "exact_match" and entry["hf_evaluate"].value is not True
    return is_own and task.output_type == GENERATES and not task.get("process_results")


def _needs_aggregation(task: Task, entry: Node) -> bool:
    name = entry["metric"].value
    return is_function(name) or not (
        _is_built_in(task, name) or is_registered("metric", name, task.workspace)
    )


def _is_built_in(task: Task, name: str) -> bool:
    return (name in METRICS or name in ("bypass", "acc_all")) and task.release.offers("metric", name)


def repeated_metrics(task: Task) -> Iterator[Failure]:
    seen: dict[str, Node] = {}
    for entry in task["metric_list"].items():
        if (first := seen.setdefault(entry["metric"].value, entry)) is not entry:
            reason = f"{show(entry['metric'].value)} is listed twice, and only the last entry is scored"
            advice = "remove one; to score in two ways, use two filters"
            yield Failure(
                entry["metric"], reason, help=advice, level="warning", related=(("first here", first),)
            )


def wrong_directions(task: Task) -> Iterator[Failure]:
    for entry in task["metric_list"].items():
        name, node = entry["metric"].value, entry["higher_is_better"]
        direction = METRICS[name].higher_is_better if name in METRICS else None
        if direction is not None and node.value is (not direction):
            better = "higher" if direction else "lower"
            reason = f"higher_is_better is {show(node.value)}, but a {better} {name} is better"
            edits = replace_value(node, direction, safe=False)
            yield Failure(node, reason, help=f"write {show(direction)}", level="warning", edits=edits)


def unscored_metrics(task: Task) -> Iterator[Failure]:
    """For each entry, the first reason why it gives no score or a wrong one."""
    entries = task["metric_list"].items()
    if entries and (fault := _absent_output_type(task, entries)):
        yield fault
        return
    for entry in entries:
        faults = (fault for find in (_never_computed, _faulty_aggregation) for fault in find(task, entry))
        if fault := next(faults, None):
            yield fault


def _absent_output_type(task: Task, entries: list[Node]) -> Failure | None:
    if task.get("output_type") or task.get("process_results"):
        return None
    names = [entry["metric"].value for entry in entries]
    meant = next((kind for kind in OUTPUT_TYPES if all(is_computed(name, kind) for name in names)), GENERATES)
    if meant == GENERATES or any(is_function(entry["aggregation"].value) for entry in entries):
        return None
    first = next(entry["metric"] for entry in entries if not is_computed(entry["metric"].value, GENERATES))
    reason = f"{show(first.value)} is never computed for output_type {GENERATES}, which is the default"
    return Failure(first, reason, help=f"add output_type: {meant}")


def _never_computed(task: Task, entry: Node) -> Iterator[Failure]:
    node, kind = entry["metric"], task.output_type
    name: str = node.value
    if task.get("process_results"):
        yield from _not_returned(task, node)
    elif (
        name == "bypass"
        or (type(name) is str and "." in name)
        or (is_computed(name, kind) and _is_built_in(task, name))
    ):
        return
    elif is_computed(name, kind):
        yield from unknown_name(task, node, "metric", METRICS)
    elif kind != GENERATES or not (is_function(name) or entry["hf_evaluate"].value is True or "/" in name):
        offered = [
            other for other in METRICS if is_computed(other, kind) and task.release.offers("metric", other)
        ]
        advice = f"use {listing(offered, 'or', most=12)}, or compute it in process_results"
        # Generated text is handed to any metric at all, and an aggregation of one's own may do the scoring.
        if kind != GENERATES or (name in METRICS and not is_function(entry["aggregation"].value)):
            meant = "" if name in METRICS else did_you_mean(name, offered)
            yield Failure(
                node, f"{show(name)} is never computed for output_type {kind}", help=meant or advice
            )
        elif name in _ON_NUMBERS:
            reason = (
                f"{show(name)} comes from the evaluate library, and stops at any answer that is not a number"
            )
            yield Failure(node, reason, help=advice, level="warning")
        elif name not in METRICS and name not in EVALUATE_METRICS:
            yield from unknown_name(task, node, "metric", offered)


def _not_returned(task: Task, name: Node) -> Iterator[Failure]:
    scorer = task["process_results"]
    signature = signature_behind(scorer, task.release, task.workspace)
    if (
        signature
        and signature.keys is not None
        and type(name.value) is str
        and name.value not in signature.keys
    ):
        reason = f"{scorer.value} does not return {show(name.value)}, so the task gets no such score"
        advice = f"it returns {listing(map(show, sorted(signature.keys))) or 'no keys'}"
        yield Failure(name, reason, help=advice, level="warning")


def _faulty_aggregation(task: Task, entry: Node) -> Iterator[Failure]:
    name, node = entry["metric"].value, entry["aggregation"]
    if not node.exists and _needs_aggregation(task, entry):
        if not any(misspelling_of(key, frozenset(("aggregation",))) for key in entry.mapping):
            reason = f"{show(name)} has no aggregation, and only the harness's own metrics have a default"
            yield Failure(entry["metric"], reason, help="add aggregation: mean")
    elif type(node.value) is str and not (
        node.value in AGGREGATIONS and task.release.offers("aggregation", node.value)
    ):
        # A function's name that lacks its tag is LMEVAL.FUNCTION's to report.
        if "." not in node.value:
            yield from unknown_name(task, node, "aggregation", AGGREGATIONS)
    elif name in METRICS and not (
        is_function(node.value) or task.get("process_results") or entry["hf_evaluate"].value
    ):
        yield from _misfit(task, entry, node.text or METRICS[name].aggregation)


def _has_several_targets(task: Task) -> bool:
    split = scored_items(task)
    return (
        type(value_for(task.get("doc_to_target"), split.items[0] if split else None, has_choices=False))
        is list
    )


def _misfit(task: Task, entry: Node, aggregation: str) -> Iterator[Failure]:
    name, kind = entry["metric"].value, task.output_type
    node, usual = (
        entry["aggregation" if "aggregation" in entry.mapping else "metric"],
        METRICS[name].aggregation,
    )
    given, taken = values_of(name, kind), AGGREGATIONS[aggregation]
    advice = (
        f"write aggregation: {usual}" if given in AGGREGATIONS[usual] else "aggregate it with a !function"
    )
    if taken and given not in taken:
        reason = f"the aggregation {show(aggregation)} takes {taken[0]} for each item, but {show(name)} gives {given}"
        yield Failure(node, reason, help=advice)
    elif kind == GENERATES and name != "exact_match" and _has_several_targets(task):
        reason = f"with a list of targets, the harness makes 0 or 1 of {show(name)}, which it cannot then aggregate"
        yield Failure(entry["metric"], reason, help="give one target, or compute it in process_results")
    elif aggregation == "f1" and kind == CHOOSES and (count := most_choices(task)) > 2:
        reason = f"the aggregation 'f1' is for two classes, but there are {count} choices"
        yield Failure(
            node, reason, help="use mcc, or aggregate with a !function that averages over the classes"
        )
    elif taken and aggregation != usual and not (usual == "mean" and aggregation in ("median", "nanmean")):
        reason = f"with the aggregation {show(aggregation)}, the figure that is reported as {show(name)} is not one"
        yield Failure(node, reason, help=advice, level="warning")
