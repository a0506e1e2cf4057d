"""The checks that a task's templates parse, and that their text is what was meant."""

import re
from collections.abc import Iterator
from functools import lru_cache

from evallint.adapters.lm_eval.registrations import is_registered
from evallint.adapters.lm_eval.task_view import Task
from evallint.adapters.lm_eval.templates import jinja_names, read_template
from evallint.core.spelling import did_you_mean
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.values import name_of, show

RENDERED = ("description", "doc_to_text", "doc_to_target", "doc_to_choice", "gen_prefix")
VERBATIM = ("target_delimiter", "fewshot_delimiter")

_LATEX = "abla|atural|cong|e|eg|eq|ewcommand|ewline|geq|i|leq|mid|oindent|onumber|ot|otin|parallel|u"
# Neither a LaTeX command nor a prompt that speaks of "\n" in quotes.
_ESCAPE = re.compile(rf"""(?<!\\)\\n(?!(?:{_LATEX})(?![A-Za-z.):]))(?!(?<=['"`]\\n)['"`])""")
# Not the argument of a LaTeX command, a subscript or a shell variable.
_SINGLE_BRACES = re.compile(
    r"(?<![\w^$\\{}])\{ ?(?P<field>[A-Za-z_]\w*(?:\.[A-Za-z_]\w*|\[(?:\d+|'\w+')\])*) ?\}(?P<extra>\}?)",
    re.ASCII,
)
_RAW_BLOCK = re.compile(r"\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:endraw\s*[-+]?%\}|\Z)", re.DOTALL)
_SHORTEST_FIELD = 3
_IN_JINJA = {
    "len": "length",
    "strip": "trim",
    "str": "string",
    "sorted": "sort",
    **{name: name for name in ("int", "float", "list", "max", "min", "sum", "round", "abs")},
}
"""The filter that stands for each of Python's functions."""


def literal_escapes(key: str, task: Task) -> Iterator[Failure]:
    """Under `key`, or under each key of it if it is fewshot_config."""
    node = task[key]
    if "\\n" not in (node.text or str(node.value)):
        return
    texts: list[tuple[Node, tuple[str, ...]]]
    for each in _settings(node, RENDERED + VERBATIM):
        if each.key == "generation_kwargs":
            texts = [(stop, (stop.text or "",)) for stop in each["until"].items() or [each["until"]]]
        elif each.key == "doc_to_choice":
            # A template of choices is read as Python once it is filled in, which resolves its escapes.
            texts = [(choice, (choice.text or "",)) for choice in each.items()]
        elif type(text := each.value) is str and not (
            each.key == "doc_to_target" and text[:1] + text[-1:] == "[]"
        ):
            texts = [(each, read_template(text).literals if each.key in RENDERED else (text,))]
        else:
            continue
        for place in (place for place, literals in texts if any(map(_ESCAPE.search, literals))):
            yield Failure(place, f"{name_of(place)} has a backslash and an n where a line break seems meant")


def broken_templates(key: str, task: Task) -> Iterator[Failure]:
    for node in _settings(task[key], RENDERED):
        if type(text := node.value) is not str or "{" not in text:
            continue
        template = read_template(text)
        lacking = [
            use for use in template.unknown if not is_registered(f"Jinja {use[0]}", use[1], task.workspace)
        ]
        if template.fault:
            yield Failure(node, f"{name_of(node)} is not a Jinja template: {template.fault}")
        elif lacking and lacking[0][0] == "tag":
            reason = f"{name_of(node)} uses {{% {lacking[0][1]} %}}, but the harness loads no other templates"
            yield Failure(node, reason, help="write the text here, and share it through the YAML key include")
        elif lacking:
            noun, name = lacking[0]
            reason = f"{name_of(node)} uses {show(name)}, which is not a Jinja {noun}"
            yield Failure(node, reason, help=_jinja_advice(noun, name))
        elif found := _field_in_single_braces(text, is_description=node.key == "description"):
            reason = f"{name_of(node)} has {found[0]} in single braces, which is never filled in"
            yield Failure(node, reason, help=f"write {{{{{found['field']}}}}}", level="warning")


def _settings(node: Node, shot_keys: tuple[str, ...]) -> list[Node]:
    return [node[key] for key in shot_keys if key in node.mapping] if node.key == "fewshot_config" else [node]


def _jinja_advice(noun: str, name: str) -> str:
    if noun != "test" and name in _IN_JINJA:
        return f"use the filter {_IN_JINJA[name]}, as in {{{{x | {_IN_JINJA[name]}}}}}"
    if noun == "function":
        return "a template has none of Python's functions; in a for loop, count with loop.index0"
    return did_you_mean(name, jinja_names(noun)) or f"the harness has Jinja's own {noun}s, and regex_replace"


@lru_cache(maxsize=4096)
def _field_in_single_braces(text: str, *, is_description: bool) -> re.Match[str] | None:
    # Braces in a raw block are meant as text.
    template = read_template(_RAW_BLOCK.sub("{{raw}}", text) if "raw" in text else text)
    takes_short_names = not (template.has_fields or is_description)
    found = (
        found for literal in template.literals if "{" in literal for found in _SINGLE_BRACES.finditer(literal)
    )
    return next((each for each in found if _is_field(each, takes_short_names)), None)


def _is_field(found: re.Match[str], takes_short_names: bool) -> bool:
    text, start, end = found.string, found.start(), found.end()
    if found["extra"] and text.count("{", 0, start) > text.count("}", 0, start):
        return False
    # Short names beside real fields are notation, as in logic, unless one is all that follows a label.
    is_labelled = text.endswith(": ", 0, start) and text[end : end + 1] in ("", "\n")
    return len(found["field"]) >= _SHORTEST_FIELD or takes_short_names or is_labelled
