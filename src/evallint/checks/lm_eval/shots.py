"""The checks on a task's few-shot examples: that there are enough, and that none is an item that is scored."""

from collections.abc import Iterator

from evallint.adapters.lm_eval.items import scored_items, shot_items
from evallint.adapters.lm_eval.task_view import Task
from evallint.adapters.lm_eval.tasks import is_function
from evallint.checks.lm_eval.settings import unknown_name
from evallint.core.findings import Level
from evallint.core.spelling import counted
from evallint.language.context import Failure
from evallint.language.values import identity, show

_SAMPLERS = ("default", "first_n")
_LEAK = "an item can appear with its answer in its own prompt"


def unknown_sampler(task: Task) -> Iterator[Failure]:
    node = task["fewshot_config"]["sampler"]
    if type(node.value) is str and node.value not in _SAMPLERS:
        yield from unknown_name(task, node, "sampler", _SAMPLERS)


def too_few_examples(task: Task) -> Iterator[Failure]:
    wanted = task.get("num_fewshot")
    if type(wanted) is float and wanted:
        yield Failure(
            task["num_fewshot"],
            f"num_fewshot is {wanted}, and the harness stops at a decimal point",
            help=f"write {wanted:.0f}",
        )
    if type(wanted) is not int or not wanted or _sampler(task) not in _SAMPLERS:
        return
    pool, setting = shot_items(task), task.shot_pool
    if pool is None or not pool.is_complete:
        return
    # One more is drawn, in case it is the item itself.
    spare = _names_test_split(task) and (setting.key != "samples" or _sampler(task) == "default")
    if wanted + spare > len(pool.items):
        reason = f"num_fewshot is {wanted}, but {show(pool.name)} has {counted(len(pool.items), 'example')}"
        reason += ", and the harness draws one to spare" if spare else ""
        advice = f"ask for at most {max(len(pool.items) - spare, 0)}, or add examples"
        yield Failure(task["num_fewshot"], reason, help=advice, related=(("shots come from here", setting),))


def shots_from_scored_split(task: Task) -> Iterator[Failure]:
    count = task.get("num_fewshot")
    # A count of 0 is final, but an absent one can be given on the command line.
    if count == 0 or (count is None and not task.for_shots("split").is_given):
        return
    pool, scored = task.shot_pool, task.scored_split.text
    if scored is None or pool.value != scored or pool.key == "samples":
        return
    origin = f"shots come from {show(scored)}, the split that is scored"
    advice = f"take shots from another split, or set both test_split and fewshot_split to {show(scored)}"
    if _leaves_item_out(task):
        yield Failure(pool, f"{origin}, so other scored items show their answers in the prompt", level="info")
    elif count is None:
        yield Failure(pool, f"{origin}; with --num_fewshot, {_LEAK}", help=advice, level="info")
    elif task.release.has("item is never its own shot"):
        reason = f"{origin}, so on {task.release} an item that draws itself gets one shot fewer"
        yield Failure(pool, reason, help=advice, level="warning")
    else:
        yield Failure(
            pool, f"{origin}, and {_LEAK}", help=advice, related=(("shots are on", task["num_fewshot"]),)
        )


def shots_among_scored_items(task: Task) -> Iterator[Failure]:
    """Two splits with different names may still hold the same items."""
    count, scored = task.get("num_fewshot"), None
    if count == 0 or (scored := scored_items(task)) is None or (pool := shot_items(task)) is None:
        return
    if pool.name == scored.name or not pool.items or _leaves_item_out(task):
        return
    drawn = pool.items[: int(count or 0) or None] if _sampler(task) == "first_n" else pool.items
    fields = [field for field in drawn[0] if field in scored.items[0]]
    shots = {identity([item.get(field) for field in fields]) for item in drawn} if fields else set()
    shared = sum(identity([item[field] for field in fields]) in shots for item in scored.items)
    if shared:
        reason = f"{shared:,} of the {len(scored.items):,} scored items are also shots, in {show(pool.name)}"
        is_certain = 2 * shared > min(len(scored.items), len(drawn)) and not task.release.has(
            "item is never its own shot"
        )
        level: Level = "error" if is_certain else "warning"
        yield Failure(
            task.shot_pool,
            reason,
            help="remove them from the examples, since the model is shown their answers",
            level="info" if count is None else level,
        )


def _sampler(task: Task) -> object:
    return task["fewshot_config"].mapping.get("sampler", "default")


def _names_test_split(task: Task) -> bool:
    """Only then does the harness keep an item out of its own shots. It is true if neither is set."""
    return bool(task.for_shots("split").text == task.get("test_split"))


def _leaves_item_out(task: Task) -> bool:
    """The task's own code may see to it too."""
    is_chosen_by_code = is_function(_sampler(task)) or "process_docs" in task["fewshot_config"].mapping
    return is_chosen_by_code or (_names_test_split(task) and task.shot_pool.key != "samples")
