"""Files as their adapters see them."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from evallint.core.findings import EvallintError
from evallint.core.resources import imported
from evallint.core.spelling import listing
from evallint.documents.text import Problem, Unreadable
from evallint.documents.workspace import Workspace
lazy from evallint.documents.nodes import Document, documents_of
lazy from evallint.documents.source import Source

_LARGE = 1_000_000


class Adapter(NamedTuple):
    """Recognises one framework's files by their content.

    `code` is a module's name, or any object, with some of these functions. Each gives None for a file
    that is not of its kind, and raises Unreadable for one that is but cannot be used.

    - `view(document, workspace)`: the document as rules should see it.
    - `open_file(path, workspace)`: a Source for a file with one of `suffixes`, in place of parsing it.
    - `runs(document, workspace)`: the runs in a document that `view` gave.
    """

    name: str
    code: Any
    keys: Collection[str] = ()
    """A document goes to `view` only if it, or its first item, has one of these keys."""
    suffixes: tuple[str, ...] = ()
    signs: tuple[str, ...] = ()
    """Keys that together show that a JSON file which does not parse is a damaged one of this kind."""
    runs_code: Any = None
    """Where `runs` is, if not in `code`: a check then need not import it."""
    streams: tuple[str, ...] = ()
    """Suffixes of files that go to `open_file` only if they are large. Small ones are parsed as usual."""


class Reader:
    def __init__(self, workspace: Workspace, adapters: Sequence[Adapter]) -> None:
        self.workspace = workspace
        self.adapters = {adapter.name: adapter for adapter in adapters}
        self.suffixes = tuple(suffix for adapter in adapters for suffix in adapter.suffixes)
        self._streams = tuple(suffix for adapter in adapters for suffix in adapter.streams)
        self._keys = frozenset(key for adapter in adapters for key in adapter.keys)
        self._offered = cache(lambda keys: [each for each in adapters if not keys.isdisjoint(each.keys)])

    def openers(self, path: str) -> list[Adapter]:
        """The adapters that may want to open a file themselves."""
        name = path.lower()
        is_large = name.endswith(self._streams) and self.workspace.size(path) > _LARGE
        if not (is_large or name.endswith(self.suffixes)):
            return []
        return [
            a for a in self.adapters.values() if name.endswith(a.suffixes + (a.streams if is_large else ()))
        ]

    def opened(self, path: str) -> Source | None:
        """The file, if an adapter opens it itself. Raises Unreadable."""
        source: Source | None = self._only_claim(self.openers(path), "open_file", path)[1]
        return source

    def view(self, document: Document) -> Document:
        """Raises Unreadable."""
        top = document.data[0] if type(document.data) is list and document.data else document.data
        if type(top) is not dict or not (keys := self._keys.intersection(top)):
            return document
        name, view = self._only_claim(self._offered(keys), "view", document)
        document = view or document
        document.adapter = name
        return document

    def source(self, path: str) -> Source:
        self.workspace.is_file(path)
        try:
            return self.opened(path) or self.workspace.source(path)
        except Unreadable as error:
            return Source.failing(path, error.problem)

    def documents(self, path: str) -> list[Document]:
        """None for a file that cannot be read."""
        try:
            return list(map(self.view, documents_of(self.source(path))))
        except Unreadable:
            return []

    def runs(self, path: str) -> list[Any]:
        """The runs in a file. Raises EvallintError for one that is recognised and damaged."""
        source = self.source(path)
        try:
            documents = list(map(self.view, documents_of(source)))
        except Unreadable as error:
            problem = error.problem
            raise EvallintError(
                problem.message, source.locate(problem.start, problem.end), problem.help
            ) from None
        return [run for document in documents for run in self.runs_in(document)]

    def runs_in(self, document: Document) -> list[Any]:
        adapter = self.adapters.get(document.adapter)
        read = adapter and getattr(imported(adapter.runs_code or adapter.code), "runs", None)
        return read(document, self.workspace) if read else []

    def _only_claim(self, adapters: Iterable[Adapter], function: str, subject: object) -> tuple[str, Any]:
        claims = {}
        for adapter in adapters:
            if (found := getattr(imported(adapter.code), function)(subject, self.workspace)) is not None:
                claims[adapter.name] = found
        if len(claims) > 1:
            message = f"the file is claimed by both {listing(claims)}, so it is not read as either"
            raise Unreadable(
                Problem("unreadable", message, help="keep each framework's keys in its own file")
            )
        return next(iter(claims.items()), ("", None))
