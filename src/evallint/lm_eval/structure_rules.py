"""What a task needs in order to run, beyond the types that its schema states."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from evallint.documents.nodes import Node
from evallint.documents.workspace import OutsideProject
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check, function
from evallint.language.values import show
from evallint.lm_eval.metric_rules import misspelling_of
from evallint.lm_eval.reading import HarnessFile
from evallint.lm_eval.reading_rules import is_whole_task
from evallint.lm_eval.recognition import FUNCTION_TAG, KNOWN_KEYS
from evallint.spelling import listing, nearest

_NEEDED = (
    ("dataset_path", "custom_dataset"),
    ("test_split", "validation_split"),
    ("doc_to_text", "use_prompt"),
    ("doc_to_target", "use_prompt"),
)
_FILTERS = frozenset(
    """custom decontaminate format_span lowercase majority_vote map multi_choice_regex regex regex_pos
    remove_whitespace take_first take_first_k uppercase""".split()  # noqa: SIM905
)
_SAMPLERS = frozenset(("default", "first_n"))
_TEMPLATE_NAME = re.compile(r"^_|template|base|common|default")


@check(piecewise=True)
def is_found_by_harness(context: Context, config: Node) -> Iterator[Failure]:
    file = config.document
    if file.index == 1:
        reason = "the harness reads one document a file, so it skips this file"
        yield Failure(config, reason, help="give each task a file of its own")
    elif isinstance(file, HarnessFile) and file.kind == "template" and _is_forgotten(context, file):
        reason = "this file has no 'task' name and no file includes it, so the harness skips it"
        advice = "name the task; if it is a template, start the file's name with _"
        yield Failure(config["task"], reason, help=advice, level="warning")


@check(piecewise=True)
def is_runnable(context: Context, config: Node) -> Iterator[Failure]:
    given = config.mapping
    if is_whole_task(config):
        yield from _absent_keys(config)
        if "group" in given:
            reason = "a task cannot have 'group': the harness takes it for an empty group, or refuses it"
            yield Failure(config["group"], reason, help="write 'tag' instead", on_key=True)
    if "fewshot_config" in given:
        yield from _misspelt(config["fewshot_config"]["sampler"], "sampler", _SAMPLERS)
    if "filter_list" in given:
        for pipeline in config["filter_list"].items():
            for step in pipeline["filter"].items():
                yield from _misspelt(step["function"], "filter", _FILTERS)


@function(nodes=True)
def included_task_file(context: Context, reference: Node) -> str | None:
    """The project's name for an included file, if the harness would also look for a task in it."""
    name = reference.text
    if name is None or not _may_be_meant_as_task(name):
        return None
    try:
        return context.workspace.show(context.workspace.resolve(name, reference.home.source.path))
    except OutsideProject:
        return None


def _absent_keys(task: Node) -> Iterator[Failure]:
    given = task.mapping
    is_choice = given.get("output_type") == "multiple_choice"
    needed = (*_NEEDED, ("doc_to_choice", "use_prompt")) if is_choice else _NEEDED
    for key, substitute in needed:
        # An unknown key that is very like the absent one is the same fault, and the schema reports it.
        if (
            given.get(key) is None
            and given.get(substitute) is None
            and not nearest(key, given.keys() - KNOWN_KEYS)
        ):
            either = listing(map(show, (key, substitute) if "split" in key else (key,)), "or")
            reason = f"the task has no {either}, so it cannot be run"
            yield Failure(
                task[key], reason, f"needs {either}", "add it here or to a template that is included"
            )


def _is_forgotten(context: Context, file: HarnessFile) -> bool:
    path = file.source.path
    if not _may_be_meant_as_task(path) or "task_list" in file.data or any(_absent_keys(file.root)):
        return False
    return file.is_whole and not context.facts("harness_templates", context.workspace.show(path))


def _may_be_meant_as_task(path: str) -> bool:
    return path.endswith(".yaml") and not _TEMPLATE_NAME.search(os.path.basename(path))


def _misspelt(node: Node, noun: str, known: frozenset[str]) -> Iterator[Failure]:
    if type(node.value) is str and (meant := misspelling_of(node.value, known)):
        # The task's own code may register that name.
        has_code = any(
            FUNCTION_TAG in file.source.text for file in (node.document, *node.document.origins.values())
        )
        reason = f"the harness has no {noun} {show(node.value)}"
        yield Failure(node, reason, help=f"did you mean '{meant}'?", level="warning" if has_code else None)
