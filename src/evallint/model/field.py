"""Fields: values that know their place, or why there is none. And records, which are made of them."""

from collections.abc import Callable, Collection
from functools import cached_property, partial, reduce, wraps
from typing import Any, ClassVar, Concatenate, Literal, Self

from evallint.documents.nodes import ABSENT, UNSURE, Listed, Node
from evallint.language.context import Context, Failure
from evallint.language.values import Skipped, UnknownField, name_of

type State = Literal["given", "default", "absent", "invalid", "unknown"]

_SCALARS = frozenset((str, int, float, bool))


class Field[T]:
    """A value with its place, or the reason that there is none.

    An invalid field has a fault that some rule reports. An unknown one cannot be had from the files.
    """

    __slots__ = ("fault", "node", "state", "topic", "value")

    def __init__(
        self, node: Node, state: State, value: T | None = None, fault: Failure | None = None, topic: str = ""
    ) -> None:
        self.node = node
        self.state = state
        self.value = value
        self.fault = fault
        """Why it has no value, unless another rule says so."""
        self.topic = topic
        """Which of several rules is to report the fault."""

    @property
    def is_invalid(self) -> bool:
        return self.state == "invalid"

    def need(self) -> T:
        """The value, within a `derived` computation, which otherwise ends with this field's reason."""
        if self.value is None:
            raise NoValue(self.fault, self.topic, "invalid" if self.is_invalid else "unknown")
        return self.value


class NoValue(Exception):
    """Ends a `derived` computation. Only `derive` catches it, so that everyone else meets a Field."""

    def __init__(self, fault: Failure | None = None, topic: str = "", state: State = "unknown") -> None:
        self.fault, self.topic, self.state = fault, topic, state


def derive[T](node: Node, compute: Callable[[], T | None]) -> Field[T]:
    try:
        value = compute()
    except NoValue as reason:
        return Field(node, reason.state, None, reason.fault, reason.topic)
    return Field(node, "absent" if value is None else "given", value)


def derived[T](compute: Callable[[Any], T | None]) -> cached_property[Field[T]]:
    """A record's field that follows from others. It stands at the key of its own name."""
    name = compute.__name__
    return cached_property(wraps(compute)(lambda record: derive(record.node[name], partial(compute, record))))


def stated[T](
    parse: Callable[[Node], T | None], *keys: str, default: T | None = None
) -> cached_property[Field[T]]:
    """A record's field as written, under the first of `keys` that is given. A dot goes one level down."""
    first, *others = (key.split(".") for key in keys)

    def read(record: Record) -> Field[T]:
        node = record.node
        for key in first:
            node = node[key]
        if others and not node.is_given:
            nodes = (reduce(Node.__getitem__, path, record.node) for path in others)
            node = next((each for each in nodes if each.is_given), node)
        return record.read(node, parse, default)

    return cached_property(read)


class Record:
    """A mapping of a config, read into fields. A rule `over` it sees those in FIELDS in place of the keys."""

    FIELDS: ClassVar[Collection[str]] = ()

    def __init__(self, node: Node, context: Context | None = None) -> None:
        self.node = node
        self._context = context
        self._invalid = context.invalid if context else None

    @property
    def context(self) -> Context:
        assert self._context is not None
        return self._context

    def is_invalid(self, *nodes: Node) -> bool:
        return self._invalid is not None and any(self._invalid.touches(node.path) for node in nodes)

    @classmethod
    def at(cls, node: Node, context: Context) -> Self:
        """Each is read once, and once more for rules to which some of the file's fields are invalid."""
        key: Any = (cls, node.document, node.path, context.invalid)
        return context.once(key, lambda: cls(node, context))

    def read[T](self, node: Node, parse: Callable[[Node], T | None], default: T | None = None) -> Field[T]:
        if self._invalid and self._invalid.touches(node.path):
            return Field(node, "invalid")
        if node.value is ABSENT or node.value is None:
            return Field(node, "absent" if default is None else "default", default)
        value = parse(node)
        return Field(node, "invalid" if value is None else "given", value)

    def as_node(self) -> Node:
        return RecordNode(self)


def derived_by[R: Record, **P, T](
    compute: Callable[Concatenate[R, P], T],
) -> Callable[Concatenate[R, P], Field[T]]:
    """As `derived`, for a method. It is computed once for each set of arguments."""

    @wraps(compute)
    def method(record: R, /, *arguments: P.args, **options: P.kwargs) -> Field[T]:
        known: dict[object, Field[T]] = record.__dict__.setdefault("_derived", {})
        if (key := (compute, *arguments)) not in known:
            known[key] = derive(record.node, partial(compute, record, *arguments, **options))
        return known[key]

    return method


class RecordNode(Node):
    """A record as the rule language reads it."""

    __slots__ = ("_children", "record")

    def __init__(self, record: Record) -> None:
        node = record.node
        self.value, self.key, self.parent, self.document = node.value, node.key, node.parent, node.document
        self.record = record
        self._children: dict[str | int, Node] = {}

    def __getitem__(self, key: str | int) -> Node:
        if key not in self._children:
            child = self.record.node[key]
            is_field = key in self.record.FIELDS
            self._children[key] = _as_node(getattr(self.record, str(key)), child) if is_field else child
        return self._children[key]

    def peek(self, key: str) -> Any:
        record = self.record
        if key not in record.FIELDS:
            return record.node.peek(key)
        value = getattr(record, key)
        if type(value) is Field:
            if value.value is None and value.state != "absent":
                return UNSURE
            value = value.value
        if value is None:
            return ABSENT
        return value if type(value) in _SCALARS or value == [] else UNSURE


def _as_node(value: Any, at: Node) -> Node:
    if type(value) is Field:
        if value.state == "invalid":
            raise Skipped
        if value.state == "unknown":
            raise UnknownField(f"{name_of(value.node)} is not known", value.node.holding(ABSENT))
        value, at = value.value, value.node
    if isinstance(value, Node):
        return value
    if isinstance(value, Record):
        return value.as_node()
    if isinstance(value, list | tuple):
        return Listed([_as_node(item, at) for item in value], at)
    return at.holding(ABSENT if value is None else value)


def as_text(node: Node) -> str | None:
    return node.text


def positive(node: Node) -> float | None:
    number = node.number
    return number if number is not None and number > 0 else None


def probability(node: Node) -> float | None:
    number = node.number
    return number if number is not None and 0 < number < 1 else None


def whole_count(node: Node) -> int | None:
    number = node.number
    return int(number) if number is not None and 1 <= number <= 10**15 and number == int(number) else None


def integer(node: Node) -> int | None:
    return node.value if type(node.value) is int else None


def flag(node: Node) -> bool | None:
    return node.value if type(node.value) is bool else None


def one_of(*choices: str) -> Callable[[Node], str | None]:
    return lambda node: node.text if node.text in choices else None
