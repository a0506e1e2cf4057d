"""Documents, and nodes: values that know where they stand."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Final

from evallint.core.findings import Location
from evallint.documents.source import Place, Source, Span
from evallint.documents.text import Path

_ANCHOR_AND_TAG = r"(?:[&!]\S*\s+(?:#.*\s+)*)*"


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"

    def __bool__(self) -> bool:
        return False


ABSENT: Final = _Absent()
"""The value of a node that the document does not have."""
UNSURE = sentinel("UNSURE")
"""What `Node.peek` gives where only the child's own node can tell."""


class Document:
    """One document. `origins` names the documents that its inherited top-level keys stand in."""

    __slots__ = ("adapter", "data", "index", "origins", "source")
    noun = "config"

    def __init__(
        self, source: Source, index: int, data: Any, origins: dict[str, Document] | None = None
    ) -> None:
        self.source = source
        self.index = index
        self.data = data
        self.origins = origins or {}
        self.adapter = ""
        """The name of the adapter whose view this is, if any."""

    @property
    def root(self) -> Node:
        return Node(self.data, None, None, self)

    def at(self, path: Path) -> Node:
        node = self.root
        for step in path:
            node = node[step]
        return node


def documents_of(source: Source) -> list[Document]:
    return [Document(source, index, data) for index, data in enumerate(source.data)]


class Node:
    """A value in a document. `node[key]` never raises: a missing child has the value ABSENT."""

    __slots__ = ("document", "key", "parent", "value")
    __iter__ = None  # Indexing never ends, so a `for` over a node must fail rather than hang.

    def __init__(self, value: Any, key: str | int | None, parent: Node | None, document: Document) -> None:
        self.value = value
        self.key = key
        self.parent = parent
        self.document = document

    def __getitem__(self, key: str | int) -> Node:
        value = self.value
        if type(value) is dict:
            return Node(value.get(key, ABSENT), key, self, self.document)
        found = type(value) is list and type(key) is int and 0 <= key < len(value)
        return Node(value[key] if found else ABSENT, key, self, self.document)

    def peek(self, key: str) -> Any:
        """A child's value, without the cost of its node."""
        return self.value.get(key, ABSENT) if type(self.value) is dict else UNSURE

    def children(self) -> list[Node]:
        """The items of a list or the values of a mapping; nothing for anything else."""
        value, document = self.value, self.document
        if type(value) is dict:
            return [Node(item, key, self, document) for key, item in value.items()]
        return self.items()

    def items(self) -> list[Node]:
        """The items of a list; nothing for anything else."""
        value, document = self.value, self.document
        return [Node(item, i, self, document) for i, item in enumerate(value)] if type(value) is list else []

    def texts(self, is_entered: Callable[[Node], bool] = bool) -> Iterator[Node]:
        """Itself if it is text, or else every text below it."""
        if self.text is not None:
            yield self
        for child in filter(is_entered, self.children()):
            yield from child.texts(is_entered)

    def one_or_many(self) -> list[Node]:
        """The items of a list, or the one value that stands for a list of one."""
        return self.items() if type(self.value) is list else [self] if self.exists else []

    def holding(self, value: Any) -> Node:
        """A computed value that is reported at this node's place."""
        return Node(value, self.key, self.parent, self.document)

    @property
    def exists(self) -> bool:
        return self.value is not ABSENT

    @property
    def is_given(self) -> bool:
        """Present and not null."""
        return self.value is not ABSENT and self.value is not None

    @property
    def text(self) -> str | None:
        return self.value if isinstance(self.value, str) else None

    @property
    def number(self) -> float | None:
        """The value if it is a finite number. A boolean is not one."""
        value = self.value
        if type(value) is float:
            return value if math.isfinite(value) else None
        return value if type(value) is int and value.bit_length() < 1000 else None

    @property
    def mapping(self) -> dict[str, Any]:
        """The value if it is a mapping, else an empty one."""
        return self.value if type(self.value) is dict else {}

    @property
    def path(self) -> Path:
        return () if self.parent is None or self.key is None else self.parent.path + (self.key,)  # noqa: RUF005

    @property
    def home(self) -> Document:
        """The document in which the node's text stands: an included one, for an inherited key."""
        document = self.document
        path = self.path if document.origins else ()
        return document.origins.get(str(path[0]), document) if path else document

    @property
    def place(self) -> Place:
        home = self.home
        return home.source.place(home.index, self.path)

    @property
    def value_span(self) -> Span:
        """The value's own text, without its anchor or tag."""
        (start, end), text = self.place.value, self.home.source.text
        skipped = text.startswith(("&", "!"), start) and re.compile(_ANCHOR_AND_TAG).match(text, start, end)
        return skipped.end() if skipped else start, end

    @property
    def typed(self) -> str:
        """A scalar as it was typed: `0.400000` keeps its six digits, which the number has lost."""
        if isinstance(self.value, str):
            return self.value
        return self.home.source.text[slice(*self.value_span)]

    def locate(self, *, on_key: bool = False) -> Location:
        """The span that a reader would point at: a scalar or inline value, or the key of a block."""
        source = self.home.source
        key, _, data, is_exact, _ = self.place
        start, end = self.value_span
        is_block = isinstance(data, dict | list) and source.text[start : start + 1] not in "[{"
        if key is not None and (on_key or is_block or start == end or not is_exact):
            return source.locate(*key)
        location = source.locate(start, end)
        if is_block and location.end_line > location.line:
            width = len(location.excerpt.partition(" #")[0].rstrip()) + location.excerpt_column
            return location._replace(end_line=location.line, end_column=max(width, location.column + 1))
        return location


class Listed(Node):
    """A computed list whose items keep their own places."""

    __slots__ = ("nodes",)

    def __init__(self, nodes: list[Node], at: Node) -> None:
        super().__init__([node.value for node in nodes], at.key, at.parent, at.document)
        self.nodes = nodes

    def __getitem__(self, key: str | int) -> Node:
        return (
            self.nodes[key] if type(key) is int and 0 <= key < len(self.nodes) else super().__getitem__(key)
        )

    def items(self) -> list[Node]:
        return self.nodes


class Spot(Node):
    """A place that has no path in the document, such as a line of Python or of a log."""

    __slots__ = ("_location",)

    def __init__(self, value: Any, document: Document, location: Location) -> None:
        super().__init__(value, None, None, document)
        self._location = location

    def locate(self, *, on_key: bool = False) -> Location:
        return self._location


def format_path(path: Path) -> str:
    """A path as JSONPath: `$.tasks[0].name`."""
    return "$" + "".join(
        f"[{step}]"
        if isinstance(step, int)
        else f".{step}"
        if step.isascii() and step.isidentifier()
        else f"[{json.dumps(step, ensure_ascii=False)}]"
        for step in path
    )


def item_name(value: Any) -> str:
    """What tells a mapping from the others in its list, wherever it moves."""
    keys = ("id", "name", "task", "metric") if isinstance(value, dict) else ()
    return next((f"{key}={value[key]}" for key in keys if isinstance(value.get(key), str | int)), "")


class Places:
    """Some paths in a document."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self.paths = set(paths)
        self._unsorted = list(self.paths)
        """Those whose ancestors are not noted yet, since most sets are never asked."""
        self._ancestors: set[Path] = set()

    def add(self, path: Path) -> None:
        self.paths.add(path)
        self._unsorted.append(path)

    def covers(self, path: Path) -> bool:
        """Whether a path is one of them, or lies below one."""
        return not self.paths.isdisjoint(_with_ancestors(path))

    def touches(self, path: Path) -> bool:
        """Whether it is one of them, or lies below or above one."""
        while self._unsorted:
            self._ancestors.update(_with_ancestors(self._unsorted.pop()))
        return path in self._ancestors or self.covers(path)


def _with_ancestors(path: Path) -> list[Path]:
    return [path[:length] for length in range(len(path) + 1)]
