"""The checks on a task's regular expressions. They are compiled and never matched, so none can hang."""

import re
import warnings
from collections.abc import Iterator
from functools import lru_cache

from evallint.adapters.lm_eval.task_view import Task
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.values import show

_SINGLE_QUOTES = "write it in single quotes, with single backslashes"
_SLIPS = (
    (
        r"""(?s)\Ar(["']).*\1\Z""",
        "is written as a Python raw string, so it looks for the r and the quotes",
        _SINGLE_QUOTES,
    ),
    (r"\x08", "has a backspace, which is what \\b means in double quotes", _SINGLE_QUOTES),
    # Not a LaTeX command such as \\boxed, nor a LaTeX bracket.
    (
        r"(?<!\\)\\\\(?:[dswbDSW](?![A-Za-z])|\.)",
        "has a doubled backslash, so it looks for a backslash",
        "double a backslash only in double quotes",
    ),
    (
        r"(?s)\A/.*[\\(\[].*/[gims]*\Z",
        "is written between slashes, so it looks for them",
        "remove the slashes",
    ),
    (r"(?<!\\)(?:\\\\)*\\z", "has \\z, which stops the run before Python 3.14", "write \\Z"),
)


def broken_patterns(key: str, task: Task) -> Iterator[Failure]:
    for node in _patterns(task[key]):
        if problem := _syntax_fault(node.value):
            advice = "put a backslash before a bracket or other sign that is meant as text"
            yield Failure(node, f"{show(node.value)} is not a regular expression: {problem}", help=advice)


def misread_patterns(key: str, task: Task) -> Iterator[Failure]:
    for node in _patterns(task[key]):
        slip = next((slip for slip in _SLIPS if re.search(slip[0], node.value)), None)
        if slip and not _syntax_fault(node.value):
            yield Failure(node, f"the pattern {slip[1]}", help=slip[2])


def _patterns(entries: Node) -> Iterator[Node]:
    """Those of a metric_list or of a filter_list."""
    for entry in entries.items():
        for owner in entry["filter"].items() or [entry]:
            found = (owner["regex_pattern"], *owner["regexes_to_ignore"].items())
            yield from (node for node in found if type(node.value) is str)


@lru_cache(maxsize=1024)
def _syntax_fault(pattern: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        return str(error)
    return ""
