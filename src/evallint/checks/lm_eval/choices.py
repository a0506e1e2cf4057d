"""The checks on a task's choices, and that its target is one of them."""

import re
from collections.abc import Iterator
from typing import Any

from evallint.adapters.lm_eval.data_files import Item
from evallint.adapters.lm_eval.items import choices_for, scored_items, value_for
from evallint.adapters.lm_eval.local_data import Split
from evallint.adapters.lm_eval.metrics import CHOOSES, GENERATES
from evallint.adapters.lm_eval.task_view import Task
from evallint.adapters.lm_eval.templates import UNKNOWN, Miss, read_template
from evallint.checks.lm_eval.columns import first_miss, names_no_field
from evallint.core.spelling import counted, listing
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.values import describe, name_of, show

_AS_ONE_TEMPLATE = "write the whole list as one template, such as '{{[first, second]}}'"
_GIVES_NO_LIST = ("join", "map", "select", "selectattr", "reject", "rejectattr", "unique", "reverse")
_FIELD_IN_LIST = re.compile(r"""(?<=[\[,]) *(['"]?)\{\{ *(\w+) *\}\}\1 *(?=[,\]])""")


def faulty_choices(task: Task) -> Iterator[Failure]:
    node = task["doc_to_choice"]
    if not node.is_given:
        return
    if not isinstance(node.value, str):
        yield from _faults_in_written_list(node)
        return
    split = scored_items(task)
    if not names_no_field(node, split):
        yield from first_miss(node, split, lambda item: _misses_in_choices(node.value, item))


def _faults_in_written_list(node: Node) -> Iterator[Failure]:
    choices = node.children()
    if not choices:
        yield Failure(node, "there are no choices", help="list them, or name the field that has them")
    elif odd := next((choice for choice in choices if choice.text is None), None):
        yield Failure(
            odd, f"this choice is {describe(odd.value)}, but a choice must be text", help="put each in quotes"
        )
    elif blank := next((choice for choice in choices if not choice.value), None):
        yield Failure(blank, "this choice is empty, which the harness cannot score", help="give it some text")
    elif template := next((choice for choice in choices if "{{" in choice.value), None):
        yield Failure(template, "a template in a list of choices is never filled in", help=_AS_ONE_TEMPLATE)
    else:
        seen: dict[str, Node] = {}
        for choice in choices:
            if (first := seen.setdefault(choice.value, choice)) is not choice:
                reason = f"{show(choice.value)} is a choice twice, and the model can only pick the first"
                advice = "write the choice that was meant"
                yield Failure(choice, reason, help=advice, level="warning", related=(("first here", first),))


def _misses_in_choices(setting: str, item: Item | None) -> Iterator[Miss]:
    choices = choices_for(setting, item)
    if choices is UNKNOWN:
        yield from _broken_python_list(setting, item or {})
    elif type(choices) is not list or not choices:
        advice = "give a YAML list such as [bad, good], or a field that holds a list"
        yield Miss(f"'doc_to_choice' gives {describe(choices)}; expected a list of choices", advice)
    elif odd := [choice for choice in choices if choice is not UNKNOWN and type(choice) is not str]:
        advice = "convert them, as in '{{choices | map(\"string\") | list}}'"
        yield Miss(f"a choice is {describe(odd[0])}, but a choice must be text", advice)
    elif "" in choices:
        yield Miss("a choice is empty, which the harness cannot score", "fill it in", stops_the_run=False)
    elif UNKNOWN not in choices and len(set(choices)) < len(choices):
        reason = "two choices are equal, and the model can only pick the first"
        yield Miss(reason, "correct the item", stops_the_run=False)


def _broken_python_list(setting: str, item: Item) -> Iterator[Miss]:
    """The harness reads the filled-in template as Python, so it needs brackets, and text in it needs quotes."""
    if type(setting) is not str:
        return
    template = read_template(setting)
    if template.last_filter in _GIVES_NO_LIST:
        advice = "remove join" if template.last_filter == "join" else "add | list"
        yield Miss(
            f"the filter {show(template.last_filter)} gives no list, but the choices must be one", advice
        )
    elif (
        template.has_fields
        and "{%" not in setting
        and "".join(template.literals).strip(", ") == ""
        and "," in "".join(template.literals)
    ):
        yield Miss(
            "the choices are read as a Python list, but these have no brackets or quotes", _AS_ONE_TEMPLATE
        )
    for quote, field in (
        _FIELD_IN_LIST.findall(setting) if re.match(r"""\[ *(?:\{\{|['"])""", setting) else ()
    ):
        if type(text := item.get(field)) is str and (not quote or quote in text or "\n" in text):
            why = "has a quote or a line break in it" if quote else "has no quotes around it"
            yield Miss(
                f"the choices are read as a Python list, in which {show(field)} {why}", _AS_ONE_TEMPLATE
            )


def targets_outside_choices(task: Task) -> Iterator[Failure]:
    choices = task["doc_to_choice"]
    if not choices.is_given or task.output_type not in (CHOOSES, GENERATES) or task.get("process_results"):
        return
    target, split = task["doc_to_target"], scored_items(task)
    if not target.is_given or names_no_field(target, split) or any(faulty_choices(task)):
        return
    if task.output_type == CHOOSES and (split or type(target.value) is not str or target.value.isdecimal()):
        target = _holder_of_label(task, split)
    is_listed = type(target.value) is list
    if is_listed and any("{{" in (each.text or "") for each in target.items()):
        yield Failure(target, "a template in a list of targets is never filled in", help=_AS_ONE_TEMPLATE)
        return

    def judge(item: Item | None) -> Iterator[Miss]:
        label = value_for(target.value, item, has_choices=True)
        if label is not UNKNOWN:
            yield from _misses_of_label(target, label, choices_for(choices.value, item), task.output_type)

    yield from first_miss(target, split, judge)


def _holder_of_label(task: Task, split: Split | None) -> Node:
    """Where doc_to_text gives a number, that is the label, and the choices are the prompts."""
    prompt, item = task["doc_to_text"], split.items[0] if split else None
    if isinstance(value_for(prompt.value, item, has_choices=True), int):
        return prompt
    # A function may give a number too, and then any text is a sound target.
    is_open = (
        type(prompt.value) is not str
        and type(value_for(task.get("doc_to_target"), item, has_choices=True)) is str
    )
    return prompt if is_open else task["doc_to_target"]


def _misses_of_label(node: Node, label: Any, choices: Any, output_type: str) -> Iterator[Miss]:
    gives, count = f"{name_of(node)} gives {describe(label)}", len(choices) if type(choices) is list else None
    if isinstance(label, int):
        if count is not None and not 0 <= label < count:
            reason = f"{gives}, but with {counted(count, 'choice')} it must be from 0 to {count - 1}"
            yield Miss(reason, "choices are counted from 0")
    elif output_type == GENERATES:
        advice = "remove doc_to_choice, or set output_type to multiple_choice"
        yield Miss(f"{gives}, but with doc_to_choice, generate_until needs the number of a choice", advice)
    elif type(label) is str:
        if count is not None and UNKNOWN not in choices and label not in choices:
            reason = f"{gives}, which is not among {listing(map(show, choices), most=5)}, so it scores 0"
            yield Miss(reason, _how_to_number(node, label), stops_the_run=False)
    elif type(label) is not list or not all(isinstance(each, int) or each is UNKNOWN for each in label):
        yield Miss(f"{gives}; expected the number of a choice, its text, or a list of numbers")


def _how_to_number(node: Node, label: str) -> str:
    field = node.value.strip("{} ")
    if label.isdecimal():
        return f"write '{{{{{field}}}}}', whose digits are read as a number"
    if len(label) == 1 and label.isupper():
        return f"turn the letter into a number: \"{{{{['A', 'B', 'C', 'D'].index({field})}}}}\""
    return "give the number of the right choice, or exactly its text"


def padded_target(task: Task) -> Iterator[Failure]:
    """A block scalar ends with a line break, and the harness strips nothing."""
    node = task["doc_to_target"]
    if (
        type(text := node.value) is not str
        or not text.endswith(("}}\n", "}} "))
        or task.get("process_results")
    ):
        return
    is_exact = all(
        entry.mapping.get("metric") == "exact_match" and not entry["regexes_to_ignore"].value
        for entry in task["metric_list"].items()
    )
    if task.output_type == CHOOSES or (task.output_type == GENERATES and is_exact):
        reason = f"the target ends with {'a space' if text[-1] == ' ' else 'a line break'}, so no answer matches it"
        yield Failure(node, reason, help="remove it; after | or >, write |- or >-", level="warning")


def doubled_space(task: Task) -> Iterator[Failure]:
    node = task["doc_to_choice"]
    if (
        not node.is_given
        or task.output_type != CHOOSES
        or not task.get("target_delimiter", " ").endswith(" ")
    ):
        return
    split = scored_items(task)
    choices = choices_for(node.value, split.items[0] if split else None)
    if type(choices) is list and choices and all(type(each) is str and each[:1] == " " for each in choices):
        reason = "each choice starts with a space and target_delimiter ends with one, so the model is scored on two"
        yield Failure(node, reason, help="remove the spaces, or set target_delimiter to ''", level="warning")


def most_choices(task: Task) -> int:
    """As far as can be seen."""
    setting, split = task.get("doc_to_choice"), scored_items(task)
    listed = (choices_for(setting, item) for item in (split.items if split else [None]))
    return max((len(choices) for choices in listed if type(choices) is list), default=0)
