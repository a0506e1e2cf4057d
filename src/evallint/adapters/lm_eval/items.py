"""The prompt, choices and target that a task's settings give for an item, where that needs no rendering."""

import ast
from typing import Any

from evallint.adapters.lm_eval.data_files import Item
from evallint.adapters.lm_eval.local_data import Split, split_of
from evallint.adapters.lm_eval.python_code import parse_python
from evallint.adapters.lm_eval.task_view import Task
from evallint.adapters.lm_eval.templates import UNKNOWN, read_template
lazy from evallint.adapters.lm_eval.lookups import follow


def scored_items(task: Task) -> Split | None:
    """None if they are not local, or if code may change them."""
    split = split_of(task, task.scored_split.text)
    return None if split is None or task.get("process_docs") or task.get("use_prompt") else split


def shot_items(task: Task) -> Split | None:
    """The pool of few-shot examples."""
    pool = task.shot_pool
    if pool.key == "samples":
        return Split("samples", pool.value, is_complete=True) if type(pool.value) is list else None
    return None if task.for_shots("process_docs").is_given else split_of(task, pool.text)


def value_for(setting: Any, item: Item | None, *, has_choices: bool) -> Any:
    """Of doc_to_text or doc_to_target. With no item, only what holds for every item is known."""
    if not isinstance(setting, str):
        return setting
    if item is not None and setting in item:
        return item[setting]
    printed = _printed(setting, item)
    if printed is UNKNOWN or type(printed) is list:
        return printed
    text = str(printed)
    if has_choices and text.isdecimal() and len(text) < 10:
        return int(text)
    return listed if text.startswith("[") and type(listed := _as_literal(text)) is list else text


def choices_for(setting: Any, item: Item | None) -> Any:
    """Of doc_to_choice. Text that is not a Python list comes back as it is."""
    if not isinstance(setting, str):
        return list(setting.values()) if type(setting) is dict else setting
    if item is not None and setting in item:
        return item[setting]
    printed = _printed(setting, item)
    return _as_literal(printed) if type(printed) is str else printed


def _printed(setting: str, item: Item | None) -> Any:
    if type(setting) is not str:
        return UNKNOWN  # A function.
    template = read_template(setting)
    if template.literals == (setting,) or not setting:
        may_be_field = item is None and not (setting.isdecimal() or setting.startswith("[") or "," in setting)
        return UNKNOWN if may_be_field else setting
    if item is None or template.fault:
        return UNKNOWN
    return follow(setting, item)[0]


def _as_literal(text: str) -> Any:
    try:
        (statement,) = parse_python(text.strip()).body
        value = ast.literal_eval(statement.value) if isinstance(statement, ast.Expr) else text
    except SyntaxError, ValueError, TypeError, RecursionError:
        return text
    return list(value) if type(value) in (list, tuple) else text
