"""The two YAML parsers: libyaml for speed, and ruamel.yaml, which has the last word on syntax."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import repeat
from typing import Any
lazy import warnings

import yaml.events
from yaml import CBaseLoader
from yaml.error import YAMLError
lazy from ruamel.yaml import YAML, events
lazy from ruamel.yaml.error import YAMLError as RuamelError

from evallint.documents.builder import Builder
from evallint.documents.text import Problem, Unreadable

type Mend = Callable[[Iterable[Any]], Iterable[Any]]

# Both parsers take the ? of `[?x]` for the start of a key, as YAML 1.1 does. So they are shown another character.
_STARTING_QUESTION_MARK = r"\?(?<=[\[{,\s]\?)(?![\s,\[\]{}]|\Z)"
_STAND_IN = "\U0010fffd"
_SURROGATE = "[\ud800-\udfff]"
# libyaml ends the anchor `&a:b` at its colon and takes the rest for the value.
_ANCHOR_WITH_COLON = r"&(?<=[:-] &)[\w-]+:\S"
# ruamel.yaml needs seconds for a megabyte, so a long text goes to it only when libyaml may be wrong.
_LONG_TEXT = 200_000
_CERTAIN_FAULTS = (
    "did not find expected key",
    "did not find expected '-'",
    "did not find expected ','",
    "did not find expected node content",
    "could not find expected ':'",
    "mapping values are not allowed",
    "found unexpected end of stream",
    "found character that cannot start any token",
    "found unknown escape character",
)
_PLAIN_WORDS = (
    (
        "mapping values are not allowed",
        "a `key: value` cannot start here",
        "quote a value that holds ': ', or line this key up with its siblings",
    ),
    ("character '\\t'", "a tab is used as indentation", "indent with spaces"),
    ("cannot start any token", "a value cannot start with this character", "put the value in quotes"),
    (
        "expected <block end>",
        "this does not line up with the lines above it",
        "check the indentation, and the quotes on this line",
    ),
    ("found unexpected end of stream", "the file ends inside a quoted value", "close the quote"),
    (
        "but got '<stream end>'",
        "the file ends before a bracket is closed",
        "close the bracket; the file may be cut short",
    ),
    ("but found '<stream end>'", "the file ends where a value should be", "the file may be cut short"),
    (
        "could not find expected ':'",
        "a key before this point has no colon",
        "write `key: value`, with a space after the colon",
    ),
    ("chomping or indentation", "a value cannot start with > or |", "put the value in quotes"),
    (
        "expected '<document start>'",
        "a second document starts here with no `---` before it",
        "JSON Lines is not YAML",
    ),
    (
        "expected ',' or",
        "a comma or a closing bracket is missing before this",
        "check the brackets and quotes above",
    ),
    (
        "unknown escape",
        "a backslash in double quotes starts an unknown escape",
        "use single quotes, or double the backslash",
    ),
)
_NEARBY = 200
_PASTED_FAULTS = (
    (
        r"(?m)^ *(?:- )?(?:[\w.-]+:|-)?([\xa0\u202f\u3000])",
        "this is a special space, which YAML takes for a letter",
        "type a plain space",
    ),
    (
        r"(?m)(?:^|[:-] +)(\{\{-|\{%)",
        "this is a template, not YAML",
        "list templates under `exclude` in the settings",
    ),
    (r"(?m)^(```)", "this is a Markdown code fence, not YAML", "remove the fence"),
    (r"(?m)^(<{7}) ", "this is an unresolved merge conflict", "finish the merge"),
)


def parse(text: str, *, marked: bool, as_pyyaml: bool, sparse: bool = False) -> Builder:
    """The documents of `text`. Raises Unreadable."""
    if text.endswith(" ") and text.rstrip(" ").endswith("\n"):
        text += "\n"  # Both parsers drop a last line of spaces from a block scalar unless it is ended.
    if "?" not in text or not re.search(_STARTING_QUESTION_MARK, text) or _STAND_IN in text:
        return _parse(text, iter, marked, as_pyyaml, sparse)
    disguised = re.sub(_STARTING_QUESTION_MARK, _STAND_IN, text), partial(map, _with_question_marks)
    readings: list[tuple[str, Mend]] = [(text, iter), disguised] if as_pyyaml else [disguised, (text, iter)]
    problems = []
    for reading in readings:
        try:
            return _parse(*reading, marked, as_pyyaml, sparse)
        except Unreadable as error:
            problems.append(error.problem)
    # The reading that got further has met the real fault. Of two alike, the last speaks of the text as written.
    raise Unreadable(max(reversed(problems), key=lambda problem: problem.start))


def _with_question_marks(event: Any) -> Any:
    if hasattr(event, "value"):
        event.value = event.value.replace(_STAND_IN, "?")
    return event


def _parse(text: str, mend: Mend, marked: bool, as_pyyaml: bool, sparse: bool) -> Builder:
    refusal = None
    if "&" not in text or not re.search(_ANCHOR_WITH_COLON, text):
        builder = Builder(marked=marked, as_pyyaml=as_pyyaml, sparse=sparse)
        try:
            builder.build(mend(map(CBaseLoader.get_event, repeat(CBaseLoader(text)))), yaml.events)
            return builder
        except YAMLError as error:
            refusal = _syntax_problem(error, text) if hasattr(error, "problem_mark") else None
            if (
                refusal
                and len(text) > _LONG_TEXT
                and getattr(error, "problem", "").startswith(_CERTAIN_FAULTS)
            ):
                raise Unreadable(refusal) from None
    builder = Builder(marked=marked, as_pyyaml=as_pyyaml, sparse=sparse)
    builder.needs_yaml_1_2 = True
    try:
        _build_with_ruamel(text, mend, builder)
    except Unreadable as error:
        # ruamel.yaml stops at a harmless tab that libyaml passed on its way to the real fault.
        if refusal and refusal.start > error.problem.start and text[error.problem.start :][:1] == "\t":
            raise Unreadable(refusal) from None
        raise
    return builder


def _build_with_ruamel(text: str, mend: Mend, builder: Builder) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            builder.build(mend(map(_join_surrogates, YAML(typ="safe", pure=True).parse(text))), events)
    # It asserts on an unknown %YAML version, and lets chr() fail on an escape beyond Unicode.
    except (RuamelError, AssertionError, ValueError, OverflowError) as error:
        raise Unreadable(_syntax_problem(error, text)) from None


def _join_surrogates(event: Any) -> Any:
    """JSON writes a character beyond U+FFFF as two escapes, which the parser leaves apart."""
    if re.search(_SURROGATE, getattr(event, "value", "")):
        event.value = event.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return event


def _syntax_problem(error: Any, text: str) -> Problem:
    if hasattr(error, "character"):
        message = f"the control character U+{error.character:04X} is not allowed in YAML"
        return Problem("syntax", message, error.position, error.position + 1)
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        return Problem("syntax", f"not valid YAML: {error}")
    # The parser gives up a line or so after one of these, and its own words would mislead.
    for pattern, message, advice in _PASTED_FAULTS:
        if found := re.compile(pattern).search(text, max(0, mark.index - _NEARBY), mark.index + 3):
            return Problem("syntax", message, *found.span(1), help=advice)
    message, advice = next(
        ((words, advice) for jargon, words, advice in _PLAIN_WORDS if jargon in error.problem),
        (error.problem, ""),
    )
    opening = error.context_mark
    began_earlier = opening is not None and opening.index != mark.index
    related = ((error.context, opening.index, opening.index + 1),) if began_earlier else ()
    return Problem("syntax", message, mark.index, mark.index + 1, related=related, help=advice)
