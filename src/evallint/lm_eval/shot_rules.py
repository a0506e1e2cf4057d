"""The check that few-shot examples do not come from the items that are scored."""

from __future__ import annotations

from collections.abc import Iterator

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.values import show
from evallint.lm_eval.reading_rules import is_whole_task
from evallint.lm_eval.recognition import is_function
from evallint.lm_eval.shots import evaluated_split, named_pool, pool_key, shot_settings


@check(piecewise=True)
def shots_are_held_out(context: Context, task: Node) -> Iterator[Failure]:
    config = task.mapping
    count, named = config.get("num_fewshot"), named_pool(config)
    are_on = type(count) is int and count > 0
    # A count of 0 is final, but an absent one can be given on the command line.
    if not are_on and (count is not None or named is None):
        return
    split, key = evaluated_split(config), pool_key(config)
    if key is None or (named is not None and named != split) or not is_whole_task(task):
        return
    pool, settings = task.document.at(key), shot_settings(config)
    if pool.text is None or pool.value != split:
        return
    is_chosen_by_code = is_function(settings.get("sampler")) or "process_docs" in settings
    origin = f"shots come from {show(split)}, the split that is scored"
    # The harness leaves the item out only when these two settings are equal.
    if named == config.get("test_split") or is_chosen_by_code:
        yield Failure(pool, f"{origin}, so other scored items show their answers in the prompt", level="info")
        return
    advice = f"take shots from another split, or set both test_split and fewshot_split to {show(split)}"
    leak = "an item can appear with its answer in its own prompt"
    if are_on:
        related = (("shots are on", task["num_fewshot"]),)
        yield Failure(pool, f"{origin}, and {leak}", help=advice, related=related)
    else:
        yield Failure(pool, f"{origin}; with --num_fewshot, {leak}", help=advice, level="info")
