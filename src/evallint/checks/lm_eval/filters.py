"""The checks on a task's `filter_list`: the names and options of its steps, and their order."""

from collections.abc import Iterator

from evallint.adapters.lm_eval.items import scored_items
from evallint.adapters.lm_eval.metrics import GENERATES
from evallint.adapters.lm_eval.task_view import Task
from evallint.checks.lm_eval.settings import unknown_name, with_rename
from evallint.core.findings import Level
from evallint.core.spelling import counted, listing
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.values import show

_REGEX_OPTIONS = ("regex_pattern", "group_select", "fallback")
_OPTIONS: dict[str, tuple[str, ...] | None] = {
    **dict.fromkeys(("format_span", "lowercase", "majority_vote", "take_first", "uppercase"), ()),
    **dict.fromkeys(("custom", "remove_whitespace", "take_first_k")),
    **dict.fromkeys(("regex", "regex_pos"), _REGEX_OPTIONS),
    "multi_choice_regex": (*_REGEX_OPTIONS, "ignore_case", "ignore_punctuation", "regexes_to_ignore"),
    "map": ("mapping_dict", "default_value"),
    "decontaminate": ("path",),
}
"""None for a filter that takes any option."""
_NEEDED_OPTION = {"custom": "filter_fn", "take_first_k": "k"}
_SELECTING = frozenset(("take_first", "take_first_k", "majority_vote"))
_ON_TEXT = frozenset(_OPTIONS) - _SELECTING - {"custom", "decontaminate"}


def steps_of(task: Task) -> list[Node]:
    return [step for pipeline in task["filter_list"].items() for step in pipeline["filter"].items()]


def faulty_steps(task: Task) -> Iterator[Failure]:
    for step in steps_of(task):
        name = step["function"].value
        if type(name) is not str:
            continue
        if name not in _OPTIONS or not task.release.offers("filter", name):
            yield from unknown_name(task, step["function"], "filter", _OPTIONS)
        elif (options := _OPTIONS[name]) is not None:
            for key in (key for key in step.mapping if key != "function" and key not in options):
                reason = f"the filter {show(name)} has no option {show(key)}, so the run stops"
                advice = f"it takes {listing(options) or 'none'}"
                yield with_rename(
                    Failure(step[key], reason, "unknown key", advice, on_key=True), step, options
                )
        elif (needed := _NEEDED_OPTION.get(name)) and needed not in step.mapping:
            yield Failure(step[needed], f"the filter {show(name)} lacks '{needed}'", help=f"add '{needed}'")


def steps_that_stop_on_some_answers(task: Task) -> Iterator[Failure]:
    for step in steps_of(task):
        name, position = step["function"].value, step["group_select"]
        if name == "multi_choice_regex" and (split := scored_items(task)) and "choices" not in split.items[0]:
            reason = "multi_choice_regex needs a field 'choices', which the data lacks"
            yield Failure(step["function"], reason, help="add it in process_docs, or use regex")
        elif name in ("regex", "multi_choice_regex") and position.value not in (0, -1) and position.is_given:
            reason = "group_select picks among the matches and not the groups, so an answer with fewer stops the run"
            yield Failure(
                position, reason, help="write 0 or -1, and make other groups (?:...)", level="warning"
            )
        elif name == "map" and not step["default_value"].is_given and not task.get("process_results"):
            reason = "'map' has no default_value, so an answer that it does not list becomes None and stops the run"
            yield Failure(step["function"], reason, help="add default_value", level="warning")


def misplaced_steps(task: Task) -> Iterator[Failure]:
    """A pipeline starts with all the responses to a request, and take_first leaves one."""
    for pipeline in task["filter_list"].items():
        if fault := _first_misplaced(task, pipeline):
            yield fault


def _first_misplaced(task: Task, pipeline: Node) -> Failure | None:
    is_single, count = False, task.get("repeats", 1)
    for step in pipeline["filter"].items():
        name = step["function"]
        if name.value not in _ON_TEXT | _SELECTING:
            return None  # Other code may hand on anything.
        if name.value in _ON_TEXT and task.output_type != GENERATES:
            reason = f"{show(name.value)} works on text, but {task.output_type} gives likelihoods"
            return Failure(name, reason, help="remove the filter, or set output_type to generate_until")
        if is_single:
            reason = f"{show(name.value)} comes after take_first, so it takes each character for a response"
            level: Level | None = "warning" if task.output_type == GENERATES else "error"
            return Failure(name, reason, help="make take_first the last step", level=level)
        if name.value == "take_first_k" and type(wanted := step["k"].value) is int and wanted > count:
            reason = (
                f"take_first_k wants {wanted} responses, but there is {counted(count, 'response')} an item"
            )
            return Failure(
                step["k"], reason.replace(" is ", " are " if count > 1 else " is "), help="raise repeats"
            )
        is_single = name.value == "take_first"
    if is_single or task.get("process_results") or not _needs_one_response(task):
        return None
    reason = "the pipeline ends with a list of responses, but the metrics need one"
    return Failure(pipeline["filter"], reason, help="add take_first as its last step", on_key=True)


def _needs_one_response(task: Task) -> bool:
    if task.output_type != GENERATES:
        return True
    entries = task["metric_list"].items()
    return any(
        entry["metric"].value == "exact_match" and entry["regexes_to_ignore"].value for entry in entries
    )
