"""The checks that each `!function` tag names something that the harness can load and call."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

lazy import yaml

from evallint.adapters.lm_eval.functions import module_behind, signature_behind
from evallint.adapters.lm_eval.metrics import GENERATES
from evallint.adapters.lm_eval.python_code import importable_module, local_module, module_at
from evallint.adapters.lm_eval.releases import Release
from evallint.adapters.lm_eval.task_view import Task
from evallint.adapters.lm_eval.tasks import FUNCTION_TAG, HarnessFile
from evallint.checks.lm_eval.metrics import OWN_KEYS
from evallint.core.spelling import did_you_mean, nearest
from evallint.documents.nodes import Document, Node, Spot
from evallint.documents.scalars import Tagged, read_tagged
from evallint.documents.text import Path
from evallint.language.context import Context, Failure, NeedsProject
from evallint.language.values import name_of, show

_ALWAYS_CODE = ("class", "custom_dataset", "process_docs", "process_results", "filter_fn")
_SOMETIMES_CODE = ("doc_to_text", "doc_to_target", "doc_to_choice", "metric", "aggregation", "samples")
_CODE_KEYS = frozenset((*_ALWAYS_CODE, *_SOMETIMES_CODE))
_DOTTED_NAME = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)+")
# Any other missing module may be an installed package.
_NEVER_INSTALLED = re.compile(r"_?(?:utils?|preprocess|helpers?)(?:_\w+)?|\w+_utils|.*/.*")


def unresolved(context: Context, config: Node) -> Iterator[Failure]:
    """The harness loads every tag in every file that it reads, even under a key that is overridden."""
    if isinstance(file := config.document, HarnessFile):
        own, *templates = file.layers
        yield from _faults_in(own, file.release, context)
        for template in templates:
            key = ("lm-eval functions", template.source.path, file.release)
            yield from context.workspace.once(key, partial(_faults_in, template, file.release, context))


def has_faults(document: Document, release: Release, context: Context) -> bool:
    """It is also true if that depends on other files."""
    try:
        return bool(_faults_in(document, release, context))
    except NeedsProject:
        return True


def _faults_in(document: Document, release: Release, context: Context) -> list[Failure]:
    paths: list[Path] = []
    _find_references(document.data, (), paths)
    nodes = [document.at(path) for path in paths]
    if any(problem.kind == "duplicate_key" for problem in document.source.problems):
        nodes += _lost_references(document, nodes)
    return [fault for node in nodes if (fault := _fault(node, release, context))]


def _find_references(container: Any, path: Path, found: list[Path]) -> None:
    """Tagged values, and plain text where a tag may have been forgotten."""
    entries = container.items() if type(container) is dict else enumerate(container or ())
    for key, value in entries:
        kind = type(value)
        if kind is dict or kind is list:
            _find_references(value, (*path, key), found)
        elif kind is Tagged or (kind is str and key in _CODE_KEYS and _may_lack_tag(key, value, path)):
            found.append((*path, key))


def _may_lack_tag(key: Any, text: str, path: Path) -> bool:
    is_candidate = (
        key in _ALWAYS_CODE
        or (path[-1:] == ("fewshot_config",) and key == "samples")
        or (key in _SOMETIMES_CODE and _DOTTED_NAME.fullmatch(text))
    )
    return bool(is_candidate) and {"samples", "metadata", "dataset_kwargs"}.isdisjoint(path)


def _lost_references(document: Document, kept: list[Node]) -> Iterator[Node]:
    source, known = document.source, {node.value for node in kept}
    try:
        events = list(yaml.parse(source.text, yaml.BaseLoader))
    except yaml.YAMLError:
        return
    for event in events:
        if isinstance(event, yaml.ScalarEvent) and event.tag == FUNCTION_TAG and event.value not in known:
            location = source.locate(event.start_mark.index, event.end_mark.index)  # type: ignore[union-attr]
            yield Spot(read_tagged(FUNCTION_TAG, event.value), document, location)


def _fault(node: Node, release: Release, context: Context) -> Failure | None:
    module_name, _, name = node.value.rpartition(".")
    module = module_behind(node, release, context.workspace)
    if not isinstance(node.value, Tagged):
        if node.key not in (*_ALWAYS_CODE, "samples") and not (module and name in module.names):
            return None
        reason = f"{name_of(node)} is the text {show(node.value)}, which the harness does not call"
        return Failure(node, reason, "expected a function", f"write {FUNCTION_TAG} before it")
    if node.value.tag != FUNCTION_TAG:
        reason = f"the harness does not know the tag {show(node.value.tag)}, so it skips this file"
        return Failure(node, reason, help=f"its only tag is {FUNCTION_TAG}")
    if not module_name:
        reason = f"the function {show(name)} has no module"
        return Failure(node, reason, "expected module.function", "for example, utils.process_docs")
    if module is None:
        return _missing_module(node, module_name, release, context)
    file = os.path.basename(module.path)
    if module.fault:
        spot = Spot(file, node.document, module.fault[1])
        return Failure(spot, f"{file} does not parse: {module.fault[0]}", help="correct the syntax")
    if not module.may_have(name):
        reason = f"{file} does not define or import {show(name)}"
        return Failure(node, reason, "no such function", did_you_mean(name, module.names))
    if module.unportable:
        reason, place = module.unportable
        advice = "write it so that every Python takes it"
        return Failure(Spot(file, node.document, place), f"{file} {reason}", help=advice, level="warning")
    return None


def _missing_module(node: Node, name: str, release: Release, context: Context) -> Failure | None:
    beside, workspace = node.document.source.path, context.workspace
    imports, reason = release.has("functions by import path"), f"there is no {name}.py beside this file"
    if imports and name.startswith("."):
        reason = f"{release} takes each dot for a slash, so it does not find {name}.py"
        works = release.history("functions by relative path") if module_at(name, beside, workspace) else ""
        return Failure(
            node, reason, "no such module", f"import it in a module beside this file; {works}".rstrip("; ")
        )
    if imports and importable_module(name, beside, workspace):
        return None
    modules = [os.path.basename(path)[:-3] for path in workspace.search(os.path.dirname(beside), "*.py")]
    if meant := nearest(name.removesuffix(".py"), modules, likeness=0.8):
        advice = f"did you mean '{meant}'?"
    elif _NEVER_INSTALLED.fullmatch(name):
        advice = "the module is looked for beside the file that has the tag"
    elif not imports:
        reason += f", and {release} looks nowhere else"
        advice = f"import it in a module beside this file; {release.history('functions by import path')}"
    elif (former := context.former) and local_module(name, beside, former):
        advice = "it was there before this change; restore it, or remove the tag"
    else:
        return None
    return Failure(node, reason, "no such module", advice)


class Call(NamedTuple):
    positional: tuple[str, ...] = ()
    named: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"({', '.join((*self.positional, *(f'{name}=…' for name in self.named)))})"


CALLS = {
    "process_docs": Call(("dataset",)),
    "process_results": Call(("doc", "results")),
    **{f"doc_to_{part}": Call(("doc",)) for part in ("text", "target", "choice", "image", "audio")},
}


def unfit_function(key: str, task: Task) -> Iterator[Failure]:
    return _unfit(task, task[key], [CALLS[key]])


def unfit_shot_functions(task: Task) -> Iterator[Failure]:
    settings = task["fewshot_config"]
    for key, call in (CALLS | {"samples": Call()}).items():
        if key in settings.mapping and task.release.offers("shot key", key):
            yield from _unfit(task, settings[key], [call])


def unfit_loader(task: Task) -> Iterator[Failure]:
    """The command line adds the model's arguments to these, so only a function with **kwargs is safe."""
    node = task["custom_dataset"]
    signature = signature_behind(node, task.release, task.workspace)
    if signature:
        named = (*task["metadata"].mapping, *task["dataset_kwargs"].mapping)
        is_open = signature.parameters.kwarg is not None
        added = ("config_source",) if task.release.has("metadata names its file") else ()
        # What it needs beyond these may come from --metadata.
        yield from _unfit(task, node, [] if is_open else [Call((), (*named, *added))])


def unfit_filter_functions(task: Task) -> Iterator[Failure]:
    for pipeline in task["filter_list"].items():
        for step in pipeline["filter"].items():
            yield from _unfit(task, step["filter_fn"], [Call(("responses", "docs"))])


def unfit_metric_functions(task: Task) -> Iterator[Failure]:
    for entry in task["metric_list"].items():
        yield from _unfit(task, entry["aggregation"], [Call(("values",))])
        if (
            type(entry["metric"].value) is not str
            and task.output_type == GENERATES
            and not task.get("process_results")
        ):
            options = (key for key in entry.mapping if key not in OWN_KEYS)
            yield from _unfit(
                task, entry["metric"], [Call((), ("references", "predictions", *options)), Call(("pair",))]
            )


def _unfit(task: Task, node: Node, calls: Sequence[Call]) -> Iterator[Failure]:
    """One of the calls must bind, if any is given."""
    if (signature := signature_behind(node, task.release, task.workspace)) is None:
        return
    if calls and not any(signature.takes(len(call.positional), call.named) for call in calls):
        reason = f"{node.value} takes {signature}, but the harness calls it with {calls[0]}"
        yield Failure(
            node, reason, "wrong arguments", f"change its parameters, on line {signature.line} of its module"
        )
    elif signature.returns_nothing:
        reason = f"{node.value} returns nothing, but the harness uses its result"
        yield Failure(
            node, reason, "no return", f"add a return to the function on line {signature.line} of its module"
        )
