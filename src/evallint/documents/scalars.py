"""What a plain or tagged scalar means, in YAML 1.2 and in the YAML 1.1 of PyYAML."""

import math
import re
from functools import cache
from typing import Any

lazy from yaml import SafeLoader, ScalarNode

STANDARD_TAG = "tag:yaml.org,2002:"
MERGE = sentinel("MERGE")
"""The plain key `<<`."""

_CONSTANTS: dict[str, Any] = {
    "": None,
    "~": None,
    "<<": MERGE,
    **dict.fromkeys(("null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **{sign + word: float(sign + "inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
_OLD_BOOLEANS = {
    spelling: meaning
    for word, meaning in (("yes", True), ("on", True), ("no", False), ("off", False))
    for spelling in (word, word.title(), word.upper())
}
_NUMBER_START = frozenset("0123456789+-.")
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
)
is_plain_number = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?").fullmatch
"""Every version of YAML reads these alike."""
# Python refuses to convert much longer integers, because the time is quadratic.
_LONGEST_NUMBER = 1000


class Tagged(str):
    """A scalar under a tag that YAML does not define, such as `!function x.y`. It is never run."""

    __slots__ = ("tag",)
    tag: str


def read_plain(text: str) -> Any:
    """The value in YAML 1.2's core schema. Dates stay text."""
    if text[:1] in _NUMBER_START and len(text) <= _LONGEST_NUMBER and (number := _NUMBER.fullmatch(text)):
        if number.lastgroup is None:
            return float(text)
        return int(text, 10 if number.lastgroup == "decimal" else 0)
    return _CONSTANTS.get(text, text)


def read_plain_as_pyyaml(text: str) -> Any:
    """The value in YAML 1.1, as PyYAML has it. Dates stay text here too."""
    if text in _CONSTANTS or text[0] not in _NUMBER_START or len(text) > _LONGEST_NUMBER:
        return _OLD_BOOLEANS.get(text, _CONSTANTS.get(text, text))
    loader = _pyyaml()
    tag = loader.resolve(ScalarNode, text, (True, False))
    if tag not in (STANDARD_TAG + "int", STANDARD_TAG + "float"):
        return text
    try:
        return loader.yaml_constructors[tag](loader, ScalarNode(tag, text))
    except ValueError, OverflowError:
        return text


@cache
def _pyyaml() -> Any:
    return SafeLoader("")


def read_tagged(tag: str, text: str) -> Any:
    """Raises ValueError when the text is not of the standard type that its tag names."""
    if tag == "!":
        return text
    if not tag.startswith(STANDARD_TAG):
        tagged = Tagged(text)
        tagged.tag = tag
        return tagged
    name = tag.removeprefix(STANDARD_TAG)
    wanted = {"int": int, "float": float, "bool": bool, "null": type(None), "merge": sentinel}.get(name)
    if wanted is None:
        return text
    for value in (read_plain(text), read_plain_as_pyyaml(text)):
        if type(value) is wanted:
            return value
        if wanted is float and type(value) is int:
            return float(str(value))
    raise ValueError(f"the tag !!{name} does not fit this value")
