"""A prompt as Jinja reads it: whether it parses, and the text outside its tags. Nothing is rendered."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

_PLAIN_FIELD = re.compile(
    r"(?<!\{)\{\{ *(?!not\b)[A-Za-z_]\w*(?:\.[A-Za-z_]\w*(?:\(\))?|\[\d\])* *\}\}", re.ASCII
)
_OPENING = re.compile(r"\{[{%#]")


class Template(NamedTuple):
    literals: tuple[str, ...]
    has_fields: bool
    fault: str = ""
    unknown_filters: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def read_template(text: str) -> Template:
    """Most prompts only name fields, and those need no parser."""
    literals = _PLAIN_FIELD.split(text)
    if any(map(_OPENING.search, literals)):
        return parse_template(text)
    return Template(tuple(filter(None, literals)), len(literals) > 1)


def parse_template(text: str) -> Template:
    from jinja2 import TemplateSyntaxError, nodes

    try:
        parts = list(_environment().parse(text).find_all((nodes.TemplateData, nodes.Filter, nodes.Name)))
    except TemplateSyntaxError as error:
        return Template((), True, (error.message or "").rstrip("."))
    except (RecursionError, ValueError):
        return Template((), True, "it is too deep or too long to parse")
    literals = tuple(part.data for part in parts if isinstance(part, nodes.TemplateData))
    filters = {part.name for part in parts if isinstance(part, nodes.Filter)}
    return Template(literals, len(parts) > len(literals), "", tuple(sorted(filters - known_filters())))


@cache
def known_filters() -> frozenset[str]:
    return frozenset((*_environment().filters, "regex_replace"))


@cache
def _environment() -> Any:
    from jinja2 import Environment

    return Environment(keep_trailing_newline=True)
