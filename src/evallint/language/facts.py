"""Rules across files: facts gathered from each file, and the functions that look them up."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from evallint.core.spelling import counted
from evallint.documents.nodes import Document, Node
from evallint.documents.text import Path
from evallint.language.context import Context, Failure, check, function
from evallint.language.values import identity, show

type LoadDocument = Callable[[str, int], Document]
type Question = tuple[str, Hashable]
"""A kind of fact, and the identity of a key."""
type Address = tuple[str, int, Path]
"""A node's file, document and path."""


class StoredFact(NamedTuple):
    kind: str
    key: Any
    data: Any
    document: int
    path: Path


type OtherFacts = Callable[[str, Hashable | None], Iterable[tuple[str, StoredFact]]]
"""More files' facts of a kind, each with its file: at least those under a key, or for None all."""


class Fact:
    """What a pack's `facts` kept of one node. Only `node` reads the file again."""

    __slots__ = ("_load", "address", "data")

    def __init__(self, data: Any, address: Address, load: LoadDocument) -> None:
        self.data = data
        self.address = address
        self._load = load

    @property
    def file(self) -> str:
        return self.address[0]

    @property
    def node(self) -> Node:
        return StoredNode(self.address, self._load)


class StoredNode(Node):
    """A node known from a stored result. Its file is read only if something unknown is asked for."""

    __slots__ = ("_load", "address")

    def __init__(self, address: Address, load: LoadDocument) -> None:
        self.address = address
        self.key = address[2][-1] if address[2] else None
        self._load = load

    @property
    def path(self) -> Path:
        return self.address[2]

    def __getattr__(self, name: str) -> Any:
        file, index, path = self.address
        document = self._load(file, index)
        return document if name == "document" else getattr(document.at(path), name)


def address_of(node: Node) -> Address:
    if isinstance(node, StoredNode):
        return node.address
    return node.document.source.path, node.document.index, node.path


class FactIndex:
    """Most runs ask about a few keys of one kind, so nothing is sorted or made before it is asked for."""

    def __init__(
        self, files: dict[str, Sequence[StoredFact]], load: LoadDocument, others: OtherFacts | None = None
    ) -> None:
        self.files = files
        self._others = others
        self._load = load
        self._last: set[str] = set()
        self._kinds: dict[str, dict[Hashable, list[Any]]] = {}
        self._answers: dict[Question, list[Fact]] = {}

    def update(self, changed: Mapping[str, Sequence[StoredFact]]) -> None:
        """Give some files other facts. The work is in proportion to those, and not to the project."""
        for name, by_key in self._kinds.items():
            for key in {identity(f[1]) for file in changed for f in self.files[file] if f[0] == name}:
                by_key[key] = [held for held in by_key[key] if held[0] not in changed]
                if not by_key[key]:
                    del by_key[key]
            _file_by_key(by_key, name, changed)
        self.files |= changed
        self._answers.clear()

    def put_last(self, files: set[str]) -> None:
        """The facts of these files come after the others in each answer."""
        if files is not self._last:
            self._last = files
            self._answers.clear()

    def find(self, name: str, key: Any, trace: set[Hashable]) -> list[Fact]:
        question = (name, key if type(key) is str else identity(key))
        trace.add(question)
        return self.answer(question)

    def answer(self, question: Question) -> list[Fact]:
        if question not in self._answers:
            held = self._of_kind(question[0]).get(question[1], [])
            if self._others:
                others = (each for each in self._others(*question) if each[0] not in self.files)
                held = held + [each for each in others if identity(each[1][1]) == question[1]]
            if not held:
                return []
            if len(held) > 1:
                held = sorted(held, key=lambda each: (each[0] in self._last, each[0]))
            self._answers[question] = [
                Fact(data, (file, document, tuple(path)), self._load)
                for file, (_, _, data, document, path) in held
            ]
        return self._answers[question]

    def every(self, name: str) -> list[Fact]:
        others = (identity(fact[1]) for _, fact in self._others(name, None)) if self._others else ()
        found = (fact for key in {*self._of_kind(name), *others} for fact in self.answer((name, key)))
        return sorted(found, key=lambda fact: (fact.file, fact.address[1], str(fact.address[2])))

    def _of_kind(self, name: str) -> dict[Hashable, list[Any]]:
        if name not in self._kinds:
            _file_by_key(self._kinds.setdefault(name, {}), name, self.files)
        return self._kinds[name]


def _file_by_key(
    by_key: dict[Hashable, list[Any]], name: str, files: Mapping[str, Sequence[StoredFact]]
) -> None:
    for file, stored in files.items():
        for fact in stored:
            if fact[0] == name:
                by_key.setdefault(identity(fact[1]), []).append((file, fact))


@function(nodes=True)
def facts(context: Context, name: Node, key: Node) -> list[Any]:
    return [fact.data for fact in context.facts(name.value, key.value)]


@check()
def is_unique(context: Context, name: Node, key: Node) -> Iterator[Failure]:
    """Every holder of a key but the first is at fault."""
    holders = context.facts(name.value, key.value)
    if len(holders) > 1:
        file, document, path = address_of(key)
        first = holders[0].address
        if first[:2] != (file, document) or first[2] != path[: len(first[2])]:
            reason = f"{show(key.value)} is used {counted(len(holders), 'time')} in the project"
            yield Failure(key, reason, "must be unique", related=(("first used here", holders[0].node),))


@check()
def resolves(context: Context, name: Node, key: Node) -> Iterator[Failure]:
    if not context.facts(name.value, key.value):
        yield Failure(
            key, f"{show(key.value)} is not among the project's {name.value}", "not defined anywhere"
        )
