"""JSONPath selectors. Names and wildcards are looked up directly; jsonpath-ng does the rest."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple
lazy import warnings

lazy from jsonpath_ng.ext import parse

from evallint.documents.nodes import Node
from evallint.language.syntax import ExpressionError

type PathStep = str | None
"""A key, or None for a wildcard."""

_STEP = re.compile(r"""\.([^\W\d][\w-]*)|\['([^'\\]*)'\]|\["([^"\\]*)"\]|\.\*|\[\*\]""")
_UNSUPPORTED_ESCAPE = r"""(?s)\\(?:[\\'"/]|(.))"""
_MAX_LENGTH = 500
# The parts of jsonpath-ng that select nodes of the document, as RFC 9535 has them.
_STANDARD = {"Root", "This", "Child", "Descendants", "Fields", "Wildcard", "Index", "Slice", "Filter"}
_IN_FILTERS = {"Expression", "And", "Or"}


class Selector(NamedTuple):
    text: str
    steps: tuple[PathStep, ...]
    """The leading names and wildcards."""
    is_plain: bool
    """Whether the steps are all of it."""


@cache
def read_selector(text: str) -> Selector:
    steps: list[PathStep] = []
    end = 1
    while step := _STEP.match(text, end):
        steps.append(next((name for name in step.groups() if name is not None), None))
        end = step.end()
    return Selector(text, tuple(steps), end == len(text))


def check_selector(text: str) -> None:
    """Refuse a selector that jsonpath-ng cannot parse, or would answer wrongly."""
    if not text.startswith("$"):
        raise ExpressionError("a selector starts with $", 0, len(text), f"write $.{text.lstrip('.')}")
    if len(text) > _MAX_LENGTH:
        raise ExpressionError(f"the selector is longer than {_MAX_LENGTH} characters", 0, 1)
    if read_selector(text).is_plain:
        return
    for escape in re.finditer(_UNSUPPORTED_ESCAPE, text):
        if escape[1] is not None:
            raise ExpressionError(
                "this escape is not supported", *escape.span(), "write the character itself"
            )
    if text.count("..") > 2:
        raise ExpressionError("a selector may have at most two `..`", 0, len(text))
    for part in _parts(_parsed(text)):
        kind = type(part).__name__
        if getattr(part, "op", None) == "=~":
            raise ExpressionError("a filter cannot use =~", 0, len(text), "use matches() in the assertion")
        if kind not in _STANDARD | _IN_FILTERS:
            message = f"the selector uses an extension to JSONPath that is not supported ({kind.strip('_')})"
            raise ExpressionError(message, 0, len(text), "compute in the assertion instead")


def select(selector: Selector, root: Node) -> list[Node]:
    if selector.is_plain:
        nodes = [root]
        for step in selector.steps:
            nodes = [child for node in nodes for child in _follow(node, step)]
        return nodes
    return [_node_of(match, root) for match in _parsed(selector.text).find(root.value)]


def gaps(selector: Selector, root: Node) -> list[Node]:
    """The absent nodes at which a selector's leading steps find nothing."""
    missing, nodes = [], [root]
    for step in selector.steps:
        missing += [node["*" if step is None else step] for node in nodes if not _follow(node, step)]
        nodes = [child for node in nodes for child in _follow(node, step)]
    if not selector.is_plain and not select(selector, root):
        missing += [node["*"] for node in nodes]
    return missing


class SelectorTree[T]:
    """Many selectors at once, so that a shared prefix is followed once and an absent one costs nothing."""

    __slots__ = ("_branches", "_ends", "_others", "_wildcard")

    def __init__(self) -> None:
        self._ends: list[T] = []
        self._branches: dict[str, SelectorTree[T]] = {}
        self._wildcard: SelectorTree[T] | None = None
        self._others: dict[Selector, list[T]] = {}

    def add(self, selector: Selector, owner: T) -> None:
        tree = self
        for step in selector.steps:
            if step is None:
                tree._wildcard = tree._wildcard or SelectorTree()
                tree = tree._wildcard
            else:
                tree = tree._branches.get(step) or tree._branches.setdefault(step, SelectorTree())
        # The rest of a selector is left to jsonpath-ng, and only where its plain beginning exists.
        (tree._ends if selector.is_plain else tree._others.setdefault(selector, [])).append(owner)

    def _may_match_in(self, items: Any) -> bool:
        """Most items lack the one key that is sought in them, and need no node."""
        if self._ends or self._wildcard or self._others or type(items) is not list:
            return True
        sought = self._branches.keys()
        for item in items:  # noqa: SIM110 (a generator would double the time)
            if type(item) is dict and not sought.isdisjoint(item):
                return True
        return False

    def matches(self, root: Node) -> dict[T, list[Node]]:
        """A work list, since this runs for every document and a call per node would double its time."""
        found: dict[T, list[Node]] = {}
        others: dict[Selector, list[T]] = {}
        pending = [(self, root)]
        for tree, node in pending:
            for owner in tree._ends:
                if owner in found:
                    found[owner].append(node)
                else:
                    found[owner] = [node]
            if tree._branches and type(value := node.value) is dict:
                for key, branch in tree._branches.items():
                    if key in value:
                        pending.append((branch, Node(value[key], key, node, node.document)))
            if tree._wildcard is not None and tree._wildcard._may_match_in(node.value):
                pending += zip(repeat(tree._wildcard), node.children())
            if tree._others and isinstance(node.value, dict | list):
                others |= tree._others
        for selector, owners in others.items():
            # `$..a..b` can reach a node by two routes.
            if nodes := list({node.path: node for node in select(selector, root)}.values()):
                for owner in owners:
                    found.setdefault(owner, []).extend(nodes)
        return found


def _follow(node: Node, step: PathStep) -> list[Node]:
    if step is None:
        return node.children()
    return [node[step]] if step in node.mapping else []


@cache
def _parsed(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="error"):
            return parse(text)
    # Besides its own errors, it lets others out of its lexer, and warns of syntax that it will drop.
    except Exception as error:
        reason, _, advice = re.sub(r"^V2DEP\d+: ", "", str(error)).partition(". ")
        if not isinstance(error, Warning):
            advice = "write a name that is a keyword, or has unusual characters, as ['name']"
        reason, advice = reason.rstrip("!."), advice[:1].lower() + advice.partition(". ")[0][1:].rstrip(".")
        raise ExpressionError(f"not a supported JSONPath: {reason}", 0, len(text), advice) from None


def _parts(path: Any) -> Iterator[Any]:
    if isinstance(path, list | tuple):
        for item in path:
            yield from _parts(item)
    elif hasattr(path, "find") and not isinstance(path, str):
        yield path
        yield from _parts(list(vars(path).values()))


def _node_of(match: Any, root: Node) -> Node:
    if match.context is None:
        return root
    parent = _node_of(match.context, root)
    if hasattr(match.path, "fields"):
        return parent[match.path.fields[0]]
    if hasattr(match.path, "indices"):
        return parent[match.path.indices[0] % len(parent.value)]
    return parent
