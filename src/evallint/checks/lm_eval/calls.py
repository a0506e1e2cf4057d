"""The check that a task's functions take what the harness gives them, and return something."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evallint.adapters.lm_eval.functions import signature_behind
from evallint.adapters.lm_eval.metrics import GENERATES
from evallint.adapters.lm_eval.task_view import Task
from evallint.checks.lm_eval.metrics import OWN_KEYS
from evallint.documents.nodes import Node
from evallint.language.context import Failure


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
