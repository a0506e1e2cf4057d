"""The checks on one entry of a task's `metric_list`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from evallint.documents.edits import rename_key, replace_value
from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.values import show
from evallint.lm_eval.metrics import GENERATES, METRICS, is_computed, output_type
from evallint.lm_eval.reading_rules import is_whole_task
from evallint.lm_eval.recognition import OUTPUT_TYPES, is_function
from evallint.spelling import listing, nearest

_OPTIONS = ("ignore_case", "ignore_numbers", "ignore_punctuation", "regexes_to_ignore")
_KEYS = frozenset(("metric", "aggregation", "higher_is_better", "hf_evaluate", *_OPTIONS))
# Short names have real neighbours in other libraries: bleurt is not a slip for bleu.
_LONG_NAMES = frozenset(name for name in METRICS if len(name) >= 10)
_GROUP_KEYS = ("weight_by_size", "filter_list")
_AGGREGATIONS = frozenset(("bypass", "median", "nanmean", *(m.aggregation for m in METRICS.values())))


@check(piecewise=True)
def metric_is_sound(context: Context, entry: Node) -> Iterator[Failure]:
    given = entry.mapping
    if not _KEYS.issuperset(given):
        yield from _stray_keys(entry)
    aggregation, name = given.get("aggregation"), given.get("metric")
    if type(aggregation) is str and (meant := misspelling_of(aggregation, _AGGREGATIONS)):
        reason = f"the harness has no aggregation {show(aggregation)}"
        yield Failure(entry["aggregation"], reason, help=f"did you mean '{meant}'?")
    if type(name) is not str:
        return
    direction = METRICS[name].higher_is_better if name in METRICS else None
    if direction is not None and given.get("higher_is_better") is (not direction):
        node, better = entry["higher_is_better"], "higher" if direction else "lower"
        reason = f"higher_is_better is {show(node.value)}, but a {better} {name} is better"
        edits = replace_value(node, direction, safe=False)
        yield Failure(node, reason, help=f"write {show(direction)}", edits=edits)
    task = entry.parent.parent if entry.parent else None
    if task is not None and _is_never_computed(name, given, task.mapping) and is_whole_task(task):
        kind = output_type(task.mapping)
        offered = listing((other for other in METRICS if is_computed(other, kind)), "or", most=12)
        reason = f"{show(name)} is never computed for output_type {kind}"
        yield Failure(entry["metric"], reason, help=f"use {offered}, or compute it in process_results")


@lru_cache(maxsize=1024)
def misspelling_of(word: str, known: frozenset[str]) -> str | None:
    """Code can register further names, so only one that is very like a known name is taken for a slip."""
    meant = None if word in known else nearest(word, known, likeness=0.75)
    return meant if meant and abs(len(meant) - len(word)) <= 2 else None


def _stray_keys(entry: Node) -> Iterator[Failure]:
    for key in entry.mapping:
        node = entry[key]
        if key in _GROUP_KEYS:
            reason = f"'{key}' belongs in a group's aggregate_metric_list, and weighs or filters nothing here"
            yield Failure(node, reason, help="move it to the group, or remove it", on_key=True)
        elif (meant := misspelling_of(key, _KEYS)) and meant not in entry.mapping:
            reason = f"{show(key)} is not a key of a metric, so the harness passes it on as an option"
            edits = rename_key(node, meant)
            yield Failure(node, reason, help=f"did you mean '{meant}'?", edits=edits, on_key=True)


def _is_never_computed(name: str, entry: dict[str, Any], task: dict[str, Any]) -> bool:
    kind = output_type(task)
    if is_computed(name, kind) or name == "bypass" or kind not in OUTPUT_TYPES or task.get("process_results"):
        return False
    # Generated text is handed to any metric at all, and a custom aggregation may then do the scoring.
    is_scored_elsewhere = is_function(entry.get("aggregation")) or entry.get("hf_evaluate") is True
    is_own = name in METRICS or bool(misspelling_of(name, _LONG_NAMES))
    return kind != GENERATES or (is_own and not is_scored_elsewhere)
