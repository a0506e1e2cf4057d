"""The check that PyYAML, which is stricter than evallint's own reader, loads a file of the harness."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

lazy import yaml

from evallint.adapters.lm_eval.releases import Release
from evallint.adapters.lm_eval.tasks import HarnessFile
from evallint.documents.nodes import Document, Spot
from evallint.documents.source import Source
from evallint.documents.workspace import Workspace
from evallint.language.context import Failure

# A second parse is slow, so it is only for a text with something that PyYAML may refuse.
_RISKY = re.compile(
    r"""[\t%&!=<-]  # One character comes first, since a search skips to that quickly.
    (?: (?<=\t) | (?<=\A%) | (?<=\n-)--  # a tab, a directive, a second document
      | (?<=[\s\[,]&)\w+\s | (?<=[\s\[,]!)(?!function\ )[!\w<]  # an anchor, another tag
      | (?<=[\s\[,]=)\ *(?:[,\]}\#\r\n]|\Z) | (?<=[\s\[,]<)< | (?<=[\s\[,]\d{4}-)\d\d?-\d )  # =, << or a date""",
    re.VERBOSE,
)
_HALF_A_CHARACTER = "invalid Unicode character escape"
_PLAIN_WORDS = (
    ("unexpected ':'", "a value in brackets ends with a colon", "put the value in quotes"),
    (
        _HALF_A_CHARACTER,
        "a character is written as two \\u escapes",
        "write it as itself, or as \\U and eight digits",
    ),
    (
        "another document",
        "a second document starts here",
        "remove the ---, or give each task a file of its own",
    ),
    ("unhashable key", "a mapping or list is used as a key", "put a value that starts with {{ in quotes"),
    ("2002:value", "a bare = is not text in YAML 1.1", "put it in quotes"),
    ("2002:merge", "a bare << is not text in YAML 1.1", "put it in quotes"),
    ("could not determine a constructor", "it does not know this tag", "its only tag is !function"),
    ("second occurrence", "this anchor's name is already taken", "give each anchor a name of its own"),
)


def refusals(file: HarnessFile, workspace: Workspace) -> list[Failure]:
    own, *templates = file.layers
    found = list(_refusals_in(own, file.release)) if own.index == 0 else []
    for template in templates:
        key = ("lm-eval loads", template.source.path, file.release)
        found += workspace.once(key, lambda: list(_refusals_in(template, file.release)))  # noqa: B023
    return found


def may_be_refused(source: Source) -> bool:
    return source.needs_yaml_1_2 or _RISKY.search(source.text) is not None


def _refusals_in(document: Document, release: Release) -> Iterator[Failure]:
    source, text = document.source, document.source.text
    if not may_be_refused(source) or any(p.kind != "duplicate_key" for p in source.problems):
        return
    try:
        yaml.load(text, _loader(release.has("libyaml"), release.has("Python tags")))
    except yaml.MarkedYAMLError as error:
        problem = error.problem or "it is not valid YAML 1.1"
        words = next(
            (words[1:] for words in _PLAIN_WORDS if words[0] in problem), (problem, "put the value in quotes")
        )
        at = error.problem_mark.index if error.problem_mark else 0
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        at, words = 0, (str(error).partition("\n")[0], "")
    else:
        return
    place = Spot(None, document, source.locate(at, at + 1))
    yield Failure(place, f"{release} cannot load this file: {words[0]}", help=words[1])


@cache
def _loader(is_libyaml: bool, takes_python_tags: bool) -> Any:
    """A safe loader, for which every tag that is judged elsewhere stands for nothing."""

    def date(loader: Any, node: Any) -> Any:
        try:
            return loader.construct_yaml_timestamp(node)
        except ValueError:
            raise yaml.MarkedYAMLError(
                problem="this looks like a date, but is none", problem_mark=node.start_mark
            ) from None

    def text(loader: Any, node: Any) -> Any:
        """The pure Python parser lets half a character through, which then stops the run."""
        if re.search("[\ud800-\udfff]", value := loader.construct_scalar(node)):
            raise yaml.MarkedYAMLError(problem=_HALF_A_CHARACTER, problem_mark=node.start_mark)
        return value

    def own_tag(loader: Any, suffix: str, node: Any) -> None:
        if not isinstance(node, yaml.ScalarNode):
            loader.construct_undefined(node)

    loader: Any = type("Loader", (yaml.CSafeLoader if is_libyaml else yaml.SafeLoader,), {})
    loader.add_constructor("tag:yaml.org,2002:timestamp", date)
    loader.add_constructor("tag:yaml.org,2002:str", text)
    loader.add_multi_constructor("!", own_tag)
    if takes_python_tags:
        loader.add_multi_constructor("tag:yaml.org,2002:python/", lambda *_: None)
    return loader
