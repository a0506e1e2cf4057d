"""How a rule's function is called, what it can reach, and what it reports when something is wrong."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple
lazy from copy import copy

from evallint.core.findings import Edit, Level, Location
from evallint.core.resources import imported
from evallint.core.spelling import did_you_mean
from evallint.documents.nodes import Node, Places, item_name
from evallint.documents.reader import Reader
from evallint.documents.source import Source
from evallint.documents.workspace import Memo, Workspace
lazy from evallint.documents.edits import replace_value
lazy from evallint.language.facts import Fact, FactIndex
lazy from evallint.language.schemas import Schema


class Failure(NamedTuple):
    """A reason, at a node. An absent node is reported at its nearest ancestor."""

    node: Node
    reason: str
    label: str = ""
    help: str = ""
    """Replaces the rule's own help."""
    level: Level | None = None
    """Lowers the rule's level for this failure."""
    related: tuple[tuple[str, Node | Location], ...] = ()
    edits: tuple[Edit, ...] = ()
    on_key: bool = False
    lacking: tuple[str, ...] = ()
    """The keys that are absent, if that is the fault."""
    found: Any = None
    """The wrong value, where that is not all of the mapping or list at its place. Baselines go by it."""
    hidden: tuple[Failure, ...] = ()
    """The faults that this one hides, which are part of its identity."""
    cause: Source | None = None
    """A file that does not parse, whose own finding is reported instead."""
    is_derived: bool = False
    """It was worded from the expression, so its help is a mere suggestion."""
    is_error: bool = False
    """The assertion had no value, so a rule's own message would not say what is wrong."""


class Failed:
    """A false result that already knows its reasons."""

    __slots__ = ("failures",)

    def __init__(self, failures: list[Failure]) -> None:
        self.failures = failures

    def __bool__(self) -> bool:
        return False


def not_among(node: Node, reason: str, allowed: list[object], label: str) -> Failure:
    """A value outside a set. Mere letter case is fixed; anything else is only suggested."""
    words = [choice for choice in allowed if isinstance(choice, str)]
    same = [word for word in words if word.casefold() == node.value.casefold()] if node.text else []
    edits = replace_value(node, same[0]) if len(same) == 1 else ()
    return Failure(node, reason, label, did_you_mean(node.value, words), edits=edits)


class NeedsProject(BaseException):
    """The answer depends on other files' facts, so the engine asks again once it has them all.

    It is not an Exception, so that no handler in a rule function can swallow it.
    """


class Context:
    """The surroundings of one file's evaluation."""

    def __init__(
        self,
        workspace: Workspace,
        path: str = "",
        settings: Mapping[str, Any] | None = None,
        *,
        reader: Reader | None = None,
        base: Reader | None = None,
        views: Mapping[str, str] = frozendict(),
        schemas: Callable[[str], Schema] | None = None,
        index: Callable[[], FactIndex] | None = None,
        former: Workspace | None = None,
    ) -> None:
        self.workspace = workspace
        self.path = path
        self.settings = settings or {}
        """The project's settings, with the `schemas` that apply to this file."""
        self.once = Memo(workspace)
        """Remembers a computation while this file is checked; `workspace.once` lasts until a file changes."""
        self.variables: dict[str, Node] = {}
        self.figures: dict[str, bool] = {}
        """Whether each stated figure was recomputed, for the summary."""
        self.invalid: Places | None = None
        """The fields that the rule's `validated_by` has found a fault in, if there are any."""
        self._reader = reader
        self._base = base
        self._views = views
        self._schemas = schemas
        self._index = index
        self._former = former

    def knowing(self, invalid: Places | None) -> Context:
        view = copy(self)
        view.invalid = invalid
        return view

    def count_figure(self, node: Node, is_recomputed: bool) -> None:
        key = f"{node.document.index}{node.path}"
        self.figures[key] = is_recomputed or self.figures.get(key, False)

    def is_invalid(self, node: Node) -> bool:
        """Whether a fault in this field, above it or below it is already reported."""
        return self.invalid is not None and self.invalid.touches(node.path)

    @property
    def reader(self) -> Reader:
        """Gives any file of the project as its adapter sees it."""
        assert self._reader is not None
        return self._reader

    @property
    def base(self) -> Workspace | None:
        """The project as it was at the revision given to `--changed-since`."""
        return self._base.workspace if self._base else None

    def in_base(self, node: Node) -> Node | None:
        """A node as it was in the base revision. A list item is known by its name, where it has one."""
        if node.parent is None:
            documents = self._base.documents(node.document.source.path) if self._base else []
            return documents[node.document.index].root if node.document.index < len(documents) else None
        owner = self.in_base(node.parent)
        if owner is None or node.key is None:
            return None
        if isinstance(node.key, int) and (name := item_name(node.value)):
            key = ("in base", owner.document.index, owner.path)
            return self.once(key, lambda: {item_name(item.value): item for item in owner.items()}).get(name)
        return owner[node.key] if owner[node.key].exists else None

    def records(self, view: str, root: Node) -> Sequence[Any]:
        """What a rule `over` this view would see in a config."""
        records: Sequence[Any] = imported(self._views[view])(self, root)
        return records

    def schema(self, path: str) -> Schema:
        assert self._schemas is not None
        return self._schemas(path)

    def facts(self, name: str, key: Any) -> list[Fact]:
        """The project's facts of one kind under one key, in order of file and place.

        Files that the run does not report come first, so that blaming all but the first misses nothing.
        """
        if self._index is None:
            raise NeedsProject
        return self._index().find(name, key, self.workspace.trace)

    def all_facts(self, name: str) -> list[Fact]:
        """Every fact of one kind, for making a suggestion: the hook does not follow what this reads."""
        if self._index is None:
            raise NeedsProject
        return self._index().every(name)

    @property
    def former(self) -> Workspace | None:
        """The project before the change. No cached result may rest on it, so asking for it waits too."""
        if self._index is None:
            raise NeedsProject
        return self._former


_HAS_VARARGS = 0x04


class Convention(NamedTuple):
    takes_nodes: bool = False
    is_check: bool = False
    implicit_value: bool = False
    """With one argument fewer than it needs, the first is `value`."""


def function[F: Callable[..., Any]](*, nodes: bool = False, implicit_value: bool = False) -> Callable[[F], F]:
    """Marks `f(*values)`, or with `nodes` `f(context, *nodes)`, which returns a value."""
    return _marker(Convention(nodes, False, implicit_value))


def check[F: Callable[..., Any]](*, implicit_value: bool = False) -> Callable[[F], F]:
    """Marks `f(context, *nodes)`, which yields failures and is true when it yields none."""
    return _marker(Convention(True, True, implicit_value))


def convention_of(call: Callable[..., Any]) -> Convention:
    return getattr(call, "convention", Convention())


def arity_of(call: Callable[..., Any]) -> tuple[int, int]:
    """The fewest and the most arguments that a rule may give it."""
    named = call.__code__.co_argcount - convention_of(call).takes_nodes
    most = sys.maxsize if call.__code__.co_flags & _HAS_VARARGS else named
    return named - len(call.__defaults__ or ()), most


def _marker[F: Callable[..., Any]](convention: Convention) -> Callable[[F], F]:
    def mark(call: F) -> F:
        vars(call)["convention"] = convention
        return call

    return mark
