"""The checks on what the model is shown: the item, not its answer, and white space where the parts meet."""

import re
from collections.abc import Iterator

from evallint.adapters.lm_eval.items import choices_for, scored_items, value_for
from evallint.adapters.lm_eval.metrics import CHOOSES, GENERATES, LIKELIHOOD, ROLLING
from evallint.adapters.lm_eval.task_view import Task
from evallint.adapters.lm_eval.templates import read_template
from evallint.language.context import Failure
from evallint.language.values import name_of, show

_LIKE_A_FIELD = re.compile(r"[a-z][a-z0-9_]{2,}")


def quoted_fields(key: str, task: Task) -> Iterator[Failure]:
    node = task[key]
    if type(node.value) is str and "{{" in node.value:
        for word in filter(_LIKE_A_FIELD.fullmatch, read_template(node.value).quoted[:1]):
            reason = f"{name_of(node)} has {show(word)} in quotes, so that word is printed and not the field"
            yield Failure(node, reason, help=f"write {{{{{word}}}}}", level="warning")


def faulty_prompt(task: Task) -> Iterator[Failure]:
    prompt = task["doc_to_text"]
    if type(text := prompt.value) is not str or task.output_type == ROLLING or task.get("use_prompt"):
        return
    template = read_template(text)
    shown = (text,) if text.isidentifier() else template.printed
    if (answer := _field_of_target(task)) in shown:
        reason = f"the prompt shows {show(answer)}, which is the target"
        advice = "remove it; the harness adds the answers of few-shot examples itself"
        yield Failure(
            prompt, reason, help=advice, level="warning", related=(("the target", task["doc_to_target"]),)
        )
    elif not text.strip() and task.output_type == GENERATES and not _has_other_input(task):
        yield Failure(
            prompt,
            "the prompt is empty, so the model has nothing to continue",
            help="name the field that holds it",
        )


def _field_of_target(task: Task) -> str | None:
    if type(target := task["doc_to_target"].value) is not str or task.get("process_results"):
        return None
    template = read_template(target)
    is_one_field = (
        len(template.printed) == 1 and not "".join(template.literals).strip() and target.count("{") == 2
    )
    return template.printed[0] if is_one_field else target


def _has_other_input(task: Task) -> bool:
    return any(task.get(key) for key in ("description", "gen_prefix", "doc_to_image", "doc_to_audio"))


def glued_description(task: Task) -> Iterator[Failure]:
    node = task["description"]
    if type(text := node.value) is not str or not text or text[-1].isspace() or text.endswith(("}", "\\n")):
        return
    prompt = task["doc_to_text"].text or ""
    # Scripts that are written without spaces need none.
    if text[-1].isascii() and not prompt[:1].isspace() and task.output_type != ROLLING:
        reason = "'description' does not end with white space, so the prompt runs on from its last word"
        yield Failure(node, reason, help='end it with "\\n\\n"')


def space_before_answer(task: Task) -> Iterator[Failure]:
    prompt, kind = task["doc_to_text"], task.output_type
    if type(text := prompt.value) is not str or not text or kind == ROLLING or task.get("gen_prefix"):
        return
    delimiter, last = task.get("target_delimiter", " "), text[-1]
    is_delimited = kind == CHOOSES or (kind == GENERATES and task.get("num_fewshot"))
    is_joined = kind == LIKELIHOOD or (kind == CHOOSES and not delimiter)
    if is_delimited and last == " " == delimiter[:1]:
        reason = "the prompt ends with a space and target_delimiter is one, so two come before each answer"
        yield Failure(prompt, reason, help="remove the space at the end")
    elif is_joined and last.isascii() and not last.isspace() and _answer_starts_with_a_word(task):
        reason = "no white space comes between the prompt and the answer that is scored"
        advice = "start the target with a space" if kind == LIKELIHOOD else "remove target_delimiter"
        yield Failure(
            task["doc_to_target" if kind == LIKELIHOOD else "target_delimiter"], reason, help=advice
        )


def _answer_starts_with_a_word(task: Task) -> bool:
    split = scored_items(task)
    item = split.items[0] if split else None
    if task.output_type == LIKELIHOOD:
        answer = value_for(task.get("doc_to_target"), item, has_choices=False)
    else:
        choices = choices_for(task.get("doc_to_choice"), item)
        answer = choices[0] if type(choices) is list and choices else None
    return type(answer) is str and answer[:1].isascii() and answer[:1].isalnum()
