"""The checks of a task's prompts against the fields of its local data and of its written examples."""

from collections.abc import Callable, Iterable, Iterator

from evallint.adapters.lm_eval.data_files import Item
from evallint.adapters.lm_eval.items import scored_items, shot_items, value_for
from evallint.adapters.lm_eval.local_data import Split
from evallint.adapters.lm_eval.metrics import CHOOSES, GENERATES, ROLLING
from evallint.adapters.lm_eval.task_view import Task
from evallint.adapters.lm_eval.templates import UNKNOWN, Miss, read_template
from evallint.core.spelling import did_you_mean, listing, nearest
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.values import describe, name_of, show
lazy from evallint.adapters.lm_eval.lookups import follow

_SHOT_KEYS = ("doc_to_text", "doc_to_target", "doc_to_choice", "gen_prefix")


def first_miss(
    node: Node, split: Split | None, judge: Callable[[Item | None], Iterable[Miss]]
) -> list[Failure]:
    """One finding for all the items that a setting does not suit. With no split, `judge` is given None."""
    items: list[Item] | list[None] = split.items if split else [None]
    found = [(number, miss) for number, item in enumerate(items, 1) for miss in _first(judge(item))]
    if len(found) < len(items):
        found = [each for each in found if not each[1].is_nested_key]
    if not found:
        return []
    number, miss = max(found, key=lambda each: each[1].stops_the_run)
    if split is None:
        where = ""
    elif len(found) == len(items):
        where = f" (in {show(split.name)})"
    else:
        where = f" (in item {number:,} of {show(split.name)}{_and_more(len(found) - 1)})"
    is_certain = miss.stops_the_run or 2 * len(found) > len(items)
    return [Failure(node, miss.reason + where, help=miss.help, level=None if is_certain else "warning")]


def _first(misses: Iterable[Miss]) -> list[Miss]:
    return sorted(misses, key=lambda miss: not miss.stops_the_run)[:1]


def _and_more(count: int) -> str:
    return f", and {count:,} more" if count else ""


def missing_fields(task: Task) -> Iterator[Failure]:
    if (split := scored_items(task)) is None:
        return
    for key in (*_SHOT_KEYS, "description"):
        node = task[key]
        yield from _misses_of_template(node, split)
        if names_no_field(node, split):
            yield from _bare_name(task, node, list(split.items[0]))
    own = [node for key in _SHOT_KEYS if (node := task.for_shots(key)).path[0] == "fewshot_config"]
    if own and task.get("num_fewshot") and task.shot_pool.key != "samples" and (pool := shot_items(task)):
        yield from (fault for node in own for fault in _misses_of_template(node, pool))


def missing_fields_in_samples(task: Task) -> Iterator[Failure]:
    """Written examples can be checked wherever the scored items are."""
    if not task.get("num_fewshot") or task.shot_pool.key != "samples" or task.get("use_prompt"):
        return
    scored, samples = scored_items(task), task.shot_pool.items()
    known = {field for sample in samples for field in sample.mapping}
    for key in _SHOT_KEYS:
        setting = task.for_shots(key)
        if type(setting.value) is not str:
            continue
        if scored and setting.path == task[key].path and _misses_of_template(setting, scored):
            continue  # The fault is in the template, and is reported there.
        is_field = setting.value in (scored.items[0] if scored else known) and key != "gen_prefix"
        for sample in samples:
            if is_field and setting.value not in sample.mapping:
                misses = [Miss(f"there is no field {show(setting.value)}")]
            else:
                misses = [miss for miss in _follow(setting.value, sample.mapping) if miss.stops_the_run]
            if misses:
                reason = f"this example does not fit {name_of(setting)}: {misses[0].reason}"
                yield Failure(sample, reason, help="give each example the fields that the scored items have")
                return


def names_no_field(node: Node, split: Split | None) -> bool:
    """Whether a setting is one word, as the name of a field would be, that the items do not have."""
    return bool(
        split and type(node.value) is str and node.value.isidentifier() and node.value not in split.items[0]
    )


def _follow(text: str, item: Item) -> list[Miss]:
    if "{" not in text or (template := read_template(text)).fault:
        return []
    # Most templates only print fields, which takes no parser.
    if text.count("{") == 2 * len(template.printed) and None not in map(item.get, template.printed):
        return []
    return follow(text, item)[1]


def _misses_of_template(node: Node, split: Split) -> list[Failure]:
    if type(node.value) is not str or "{" not in node.value:
        return []
    faults = first_miss(node, split, lambda item: _follow(node.value, item or {}))
    return [fault._replace(reason=f"in {name_of(node)}, {fault.reason}") for fault in faults]


def _bare_name(task: Task, node: Node, fields: list[str]) -> Iterator[Failure]:
    advice = did_you_mean(node.value, fields) or f"the fields are {listing(map(show, fields))}"
    absent = f"the data has no field {show(node.value)}"
    if node.key == "doc_to_choice":
        yield Failure(node, f"{absent}, so there are no choices", "no such field", advice)
    elif node.key == "doc_to_text" and task.output_type != ROLLING:
        yield Failure(node, f"{absent}, so every prompt is that one word", "no such field", advice)
    elif node.key == "doc_to_target" and not task.get("process_results"):
        choices = task.get("doc_to_choice")
        if type(choices) is list and node.value in choices:
            return
        # One answer for all items may be meant, as in a test of refusals.
        is_slip = choices is not None or nearest(node.value, fields)
        reason = f"{absent}, so every target is that one word"
        yield Failure(node, reason, "no such field", advice, level=None if is_slip else "warning")


def fields_of_wrong_type(task: Task) -> Iterator[Failure]:
    """The targets of a task with choices are judged with those choices."""
    if task.get("use_prompt"):
        return
    split, has_choices = scored_items(task), task.get("doc_to_choice") is not None
    if not (has_choices and task.output_type == CHOOSES):
        yield from _not_text(task["doc_to_text"], split, "a prompt")
    elif split:
        yield from _not_text(task["doc_to_text"], split, "a prompt", also=(int,))
    if task.output_type not in (CHOOSES, GENERATES):
        yield from _not_text(task["doc_to_target"], split, f"the target of {task.output_type}")
    elif task.output_type == GENERATES and task.get("num_fewshot") and not has_choices:
        target = task.for_shots("doc_to_target")
        yield from _not_text(target, shot_items(task), "the answer of an example", also=(list, type(None)))


def _not_text(node: Node, split: Split | None, role: str, also: tuple[type, ...] = ()) -> list[Failure]:
    is_template = type(node.value) is str and not (split and any(node.value in item for item in split.items))
    if is_template or not node.is_given:
        return []

    def judge(item: Item | None) -> Iterator[Miss]:
        value = value_for(node.value, item, has_choices=False)
        if value is not UNKNOWN and not isinstance(value, (str, *also)):
            advice = (
                f"write '{{{{{node.value}}}}}' to make it text" if node.text and value is not None else ""
            )
            yield Miss(f"{name_of(node)} gives {describe(value)}, but {role} must be text", advice)

    return first_miss(node, split, judge)
