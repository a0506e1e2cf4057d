"""The checks that the harness finds a task or group, and that a task has the keys that it needs."""

import os
import re
from collections.abc import Iterator

from evallint.adapters.lm_eval.metrics import CHOOSES
from evallint.adapters.lm_eval.task_view import Task
from evallint.adapters.lm_eval.tasks import HarnessFile
from evallint.checks.lm_eval.names import NAMES, TAGS
from evallint.core.spelling import listing
from evallint.documents.nodes import Node
from evallint.documents.text import is_yaml
from evallint.documents.workspace import OutsideProject
from evallint.language.context import Context, Failure
from evallint.language.values import show

NEEDED = {
    "dataset_path": "custom_dataset",
    "test_split": "validation_split",
    "doc_to_text": "use_prompt",
    "doc_to_target": "use_prompt",
    "doc_to_choice": "use_prompt",
}
"""Each key, and the one that may stand in for it."""
_TEMPLATES = "harness_templates"
_TEMPLATE_NAME = re.compile(r"^_|template|base|common|default")


def absent_key(key: str, task: Task) -> Iterator[Failure]:
    if (
        task[key].is_given
        or task[NEEDED[key]].is_given
        or (key == "doc_to_choice" and task.output_type != CHOOSES)
    ):
        return
    either = listing(map(show, (key, NEEDED[key]) if "split" in key else (key,)), "or")
    reason = f"the task has no {either}, so it cannot be run"
    yield Failure(task[key], reason, f"needs {either}", "add it here or to a template that is included")


def reasons_to_skip(context: Context, file: HarnessFile) -> Iterator[Failure]:
    """Why the harness does not index a file that is meant as a task or group, and not as a template."""
    path = file.source.path
    if file.kind == "template":
        if path.endswith(".yaml") and _is_complete(file) and not _is_template(context, path):
            reason = "this file has no 'task' name and no file includes it, so the harness skips it"
            yield Failure(
                file.root["task"],
                reason,
                help="name the task; if it is a template, start the file's name with _",
            )
    elif not path.endswith(".yaml") and is_yaml(path) and not _is_template(context, path):
        stem, extension = os.path.splitext(os.path.basename(path))
        reason = f"the harness looks only at files that end in .yaml, so it never finds this {extension} file"
        name = file.layers[0].root["group" if file.kind == "group" else "task"]
        yield Failure(name, reason, help=f"rename it to {stem}.yaml")


def names_a_task(context: Context, config: Node) -> bool:
    names = (member.text for key in ("task", "tasks") for member in config[key].one_or_many())
    return any(context.facts(NAMES, name) or context.facts(TAGS, name) for name in names if name)


def template_fact(context: Context, reference: Node) -> tuple[str | None, None]:
    """The project's name for an included file, if it could be taken for a task that the harness skips."""
    name = reference.text
    if name is None or not is_yaml(name) or _TEMPLATE_NAME.search(os.path.basename(name)):
        return None, None
    try:
        return context.workspace.show(context.workspace.resolve(name, reference.home.source.path)), None
    except OutsideProject:
        return None, None


def _is_complete(file: HarnessFile) -> bool:
    needed = (key for key in NEEDED if key != "doc_to_choice")
    has_all = all(file.data.get(key) is not None or file.data.get(NEEDED[key]) for key in needed)
    return has_all and file.is_whole and "task_list" not in file.data


def _is_template(context: Context, path: str) -> bool:
    name = os.path.basename(path)
    # Only an underscore excuses a file with a task's name in it: commonsense.yml is no template.
    is_named_so = _TEMPLATE_NAME.search(name) if name.endswith(".yaml") else name.startswith("_")
    return bool(is_named_so or context.facts(_TEMPLATES, context.workspace.show(path)))
