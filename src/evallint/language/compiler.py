"""Syntax trees to closures."""

import json
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any

from evallint.core.resources import imported
from evallint.documents.nodes import ABSENT, UNSURE, Listed, Node
from evallint.language import values
from evallint.language.context import Context, Failed, convention_of
from evallint.language.syntax import Expression, Tree
from evallint.language.values import EvaluationError, MissingField, Skipped, UnknownField, describe, name_of

type Evaluate = Callable[[Node, Context], Any]
type Locate = Callable[[Node, Context], Node]
type Test = Callable[[Node, Context], "bool | Failed"]


class Term:
    """A compiled expression, which can be asked for its value, its node or its truth.

    Each kind of tree supplies the closure that is natural to it, and the others are derived.
    """

    __slots__ = ("_typed", "detail", "evaluate", "is_path", "kind", "locate", "parts", "test")

    def __init__(self, tree: Tree) -> None:
        self.kind, self._typed, self.detail, parts, _ = tree
        self.parts = list(map(Term, parts))
        self.is_path = self.kind in _PATHS
        self.evaluate: Evaluate
        self.locate: Locate = lambda node, context: node.holding(self.evaluate(node, context))
        self.test: Test = self._test_value
        if self.is_path:
            locate = self.locate = _PATHS[self.kind](self)

            def evaluate(node: Node, context: Context) -> Any:
                found = locate(node, context)
                if context.invalid and context.invalid.covers(found.path):
                    raise Skipped
                return found.value

            self.evaluate = _with_shortcut(self, evaluate)
        elif self.kind in _TESTS or (
            self.kind == "call" and convention_of(imported(self.detail[1])).is_check
        ):
            test = self.test = _TESTS.get(self.kind, _check_call)(self)
            self.evaluate = lambda node, context: test(node, context) is True
        else:
            self.evaluate = _VALUES[self.kind](self)
            if self.kind == "before":
                self.locate = _before(self)
            elif self.kind == "choice":  # A function's failures, and a field's place, pass through it.
                condition, first, second = self.parts
                self.test = lambda n, c: (first if condition.test(n, c) else second).test(n, c)
                self.locate = lambda n, c: (first if condition.test(n, c) else second).locate(n, c)

    @property
    def text(self) -> str:
        return " ".join(self._typed.split())

    def culprit(self, node: Node, context: Context) -> Node:
        """The first field that this term reads, which is where a fault in it is shown."""
        return next(self.fields(node, context), node)

    def fields(self, node: Node, context: Context) -> Iterator[Node]:
        if self.is_path:
            with suppress(EvaluationError, Skipped):
                yield self.locate(node, context)
        elif self.kind != "before":  # What that reads is in no file of today's.
            for part in self.parts:
                yield from part.fields(node, context)

    def place(self, node: Node, context: Context) -> Node:
        """Where the term stands, or would stand if it were there."""
        try:
            return self.locate(node, context)
        except MissingField as error:
            return error.node or node

    def _test_value(self, node: Node, context: Context) -> bool:
        value = self.evaluate(node, context)
        if value is True or value is False:
            return bool(value)
        place = self.culprit(node, context)
        name = name_of(place) if self.is_path else f"`{self.text}`"
        raise EvaluationError(f"{name} is {describe(value)}, where true or false is needed", place)


class Compiler:
    """Compiles each expression once, so that files with other levels or packs still share their rules' code."""

    def __init__(self) -> None:
        self._terms: dict[str, Term] = {}

    def __call__(self, expression: Expression) -> Term:
        _, encoded = expression  # From the cache it is a plain list.
        if encoded not in self._terms:
            self._terms[encoded] = Term(json.loads(encoded))
        return self._terms[encoded]


def _child_name(term: Term) -> str | None:
    return term.detail if term.kind == "name" and term.detail not in ("value", "key", "parent") else None


def _with_shortcut(term: Term, in_full: Evaluate) -> Evaluate:
    """Most paths are `name` or `name ?? literal` in a sound config, whose value needs no node."""
    has_default = term.kind == "default" and term.parts[1].kind == "literal"
    name = _child_name(term.parts[0] if has_default else term)
    if name is None:
        return in_full
    default = term.parts[1].detail if has_default else UNSURE

    def evaluate(node: Node, context: Context) -> Any:
        value = UNSURE if context.invalid or node.key == name else node.peek(name)
        if value is ABSENT or value is None:
            value = default
        return in_full(node, context) if value is UNSURE else value

    return evaluate


def items_of(term: Term, node: Node, context: Context) -> list[Node]:
    if (name := _child_name(term)) and node.peek(name) == []:
        return []
    items = term.locate(node, context)
    if not isinstance(items.value, list | dict):
        raise EvaluationError(f"{name_of(items)} is {describe(items.value)}, where a list is needed", items)
    if term.is_path or type(items) is Listed:
        return items.children()
    # The items of a computed list stand nowhere in the text.
    return [items.holding(item.value) for item in items.children()]


def each_item(term: Term, node: Node, context: Context) -> Generator[Node]:
    """Bind a quantifier's variable to each item in turn."""
    items, outer = items_of(term.parts[0], node, context), context.variables
    variables = context.variables = dict(outer)
    try:
        for item in items:
            variables[term.detail] = item
            yield item
    finally:
        context.variables = outer


def _child(parent: Node, key: str | int) -> Node:
    child = parent[key]
    if child.value is not ABSENT:
        return child
    wanted = f"'{key}'" if isinstance(key, str) else f"item {key}"
    if isinstance(parent.value, dict if isinstance(key, str) else list) or parent.value is None:
        raise MissingField(f"{name_of(parent)} has no {wanted}", child)
    raise MissingField(f"{name_of(parent)} is {describe(parent.value)}, so it has no {wanted}", child)


def _name(term: Term) -> Locate:
    name = term.detail

    def child_or_self(node: Node, _: Context) -> Node:
        value = node.value
        if type(node) is Node and type(value) is dict and name in value:
            return Node(value[name], name, node, node.document)
        return node if node.key == name and not node[name].exists else _child(node, name)

    def parent(node: Node, _: Context) -> Node:
        if node.parent is None:
            raise MissingField("the document has no parent", node)
        return node.parent

    special: dict[str, Locate] = {
        "value": lambda node, _: node,
        "key": lambda node, _: node.holding(node.key),
        "parent": parent,
    }
    return special.get(name, child_or_self)


def _variable(term: Term) -> Locate:
    def locate(node: Node, context: Context) -> Node:
        try:
            return context.variables[term.detail]
        except KeyError:  # In the message of a `for` that had no list to loop over.
            raise UnknownField(f"`{term.detail}` has no value here", node) from None

    return locate


def _member(term: Term) -> Locate:
    owner, name = term.parts[0].locate, term.detail
    return lambda node, context: _child(owner(node, context), name)


def _optional(term: Term) -> Locate:
    member = _member(term)

    def locate(node: Node, context: Context) -> Node:
        try:
            return member(node, context)
        except MissingField as error:
            return (error.node or node).holding(None)

    return locate


def _default(term: Term) -> Locate:
    first, otherwise = term.parts

    def locate(node: Node, context: Context) -> Node:
        found = first.place(node, context)
        if found.is_given:
            return found
        if otherwise.is_path:
            return otherwise.locate(node, context)
        return found.holding(otherwise.evaluate(node, context))

    return locate


def _filter(term: Term) -> Locate:
    items, body = term.parts

    def locate(node: Node, context: Context) -> Node:
        with closing(each_item(term, node, context)) as each:
            kept = [item for item in each if body.test(node, context)]
        return Listed(kept, items.locate(node, context))

    return locate


def _before(term: Term) -> Locate:
    def locate(node: Node, context: Context) -> Node:
        then, outer = context.in_base(node), context.variables
        if then is None:
            raise Skipped
        found = {name: context.in_base(item) for name, item in outer.items()}
        context.variables = {name: item for name, item in found.items() if item}
        try:
            return term.parts[0].locate(then, context)
        except EvaluationError:
            raise UnknownField(f"the base revision has no `{term.parts[0].text}`", node) from None
        finally:
            context.variables = outer

    return locate


def _index(term: Term) -> Locate:
    owner, index = term.parts[0].locate, term.parts[1].evaluate

    def locate(node: Node, context: Context) -> Node:
        container, key = owner(node, context), index(node, context)
        if type(key) is int and type(container.value) is list and -len(container.value) <= key < 0:
            key += len(container.value)
        if type(key) is not int and not isinstance(key, str):
            raise EvaluationError(f"an index is text or a whole number, not {describe(key)}", container)
        return _child(container, key)

    return locate


def _applying(term: Term, operation: Callable[..., Any]) -> Evaluate:
    """Apply `operation` to the values of the term's parts, and give its errors a place."""
    operands = [part.evaluate for part in term.parts]

    def evaluate(node: Node, context: Context) -> Any:
        arguments = [operand(node, context) for operand in operands]
        try:
            return operation(*arguments)
        except EvaluationError as error:
            error.node = error.node or term.culprit(node, context)
            raise

    return evaluate


def _comparison(term: Term) -> Test:
    symbol = term.detail
    if symbol in values.ORDERINGS:
        return _applying(term, partial(values.order, symbol))
    left, right = term.parts
    # For a text, null or the empty list, Python's equality is already the strict one.
    is_plain = right.kind == "literal" and isinstance(right.detail, str | None)
    if is_plain or (right.kind == "list" and not right.parts):
        evaluate, other, wanted = left.evaluate, right.detail if is_plain else [], symbol == "=="
        return lambda node, context: (evaluate(node, context) == other) is wanted
    return _applying(term, values.equal if symbol == "==" else lambda a, b: not values.equal(a, b))


def _membership(term: Term) -> Test:
    wanted = term.kind == "membership"
    item, container = term.parts
    if container.kind == "list" and all(
        p.kind == "literal" and isinstance(p.detail, str) for p in container.parts
    ):
        words, evaluate = frozenset(part.detail for part in container.parts), item.evaluate
        return lambda n, c: (isinstance(found := evaluate(n, c), str) and found in words) is wanted
    return _applying(term, lambda found, among: values.contains(among, found) is wanted)


def _conjunction(term: Term) -> Test:
    tests = [part.test for part in term.parts]

    def test(node: Node, context: Context) -> bool | Failed:
        for conjunct in tests:
            if (outcome := conjunct(node, context)) is not True:
                return outcome
        return True

    return test


def _disjunction(term: Term) -> Test:
    tests = [part.test for part in term.parts]

    def test(node: Node, context: Context) -> bool:
        for alternative in tests:  # noqa: SIM110 (a generator would double the time)
            if alternative(node, context):
                return True
        return False

    return test


def _implication(term: Term) -> Test:
    condition, consequence = (part.test for part in term.parts)
    return lambda node, context: consequence(node, context) if condition(node, context) else True


def _negation(term: Term) -> Test:
    test = term.parts[0].test
    return lambda node, context: not test(node, context)


def _exists(term: Term) -> Test:
    evaluate, name = term.parts[0].evaluate, _child_name(term.parts[0])

    def test(node: Node, context: Context) -> bool:
        if name and not context.invalid and node.key != name and (value := node.peek(name)) is not UNSURE:
            return value is not ABSENT
        try:
            evaluate(node, context)
        except MissingField as error:
            if context.invalid and error.node and context.invalid.covers(error.node.path):
                raise Skipped from None
            return False
        return True

    return test


def wanted_keys(term: Term, node: Node, context: Context) -> list[str]:
    """The keys that a `has_keys` term asks for; an argument may be a list of them."""
    given = [part.evaluate(node, context) for part in term.parts[1:]]
    keys = [key for item in given for key in (item if isinstance(item, list) else [item])]
    for key in keys:
        if not isinstance(key, str):
            raise EvaluationError(f"a key is text, not {describe(key)}", node)
    return keys


def _has_keys(term: Term) -> Test:
    subject, needs_all = term.parts[0].evaluate, term.detail == "all"
    is_fixed = all(part.kind == "literal" and isinstance(part.detail, str) for part in term.parts[1:])
    fixed = frozenset(part.detail for part in term.parts[1:]) if is_fixed else None

    def test(node: Node, context: Context) -> bool:
        mapping = subject(node, context)
        if type(mapping) is not dict:
            return False
        keys = fixed or frozenset(wanted_keys(term, node, context))
        return mapping.keys() >= keys if needs_all else not mapping.keys().isdisjoint(keys)

    return test


def _quantifier(term: Term) -> Evaluate:
    body = term.parts[1]
    combine: Callable[[Iterator[Node], Node, Context], Any] = {
        "all": lambda items, n, c: all(body.test(n, c) for _ in items),
        "any": lambda items, n, c: any(body.test(n, c) for _ in items),
        "count": lambda items, n, c: sum(1 for _ in items if body.test(n, c)),
        "map": lambda items, n, c: [body.evaluate(n, c) for _ in items],
    }[term.kind]

    def evaluate(node: Node, context: Context) -> Any:
        items = each_item(term, node, context)
        try:
            return combine(items, node, context)
        finally:
            items.close()

    return evaluate


def _choice(term: Term) -> Evaluate:
    condition, first, second = term.parts
    return lambda n, c: (first if condition.test(n, c) else second).evaluate(n, c)


def _call(term: Term) -> Evaluate:
    call, arguments = imported(term.detail[1]), [part.locate for part in term.parts]
    if not convention_of(call).takes_nodes:
        return _applying(term, call)

    return lambda node, context: call(context, *[locate(node, context) for locate in arguments])


def _check_call(term: Term) -> Test:
    call = _call(term)
    return lambda node, context: Failed(failures) if (failures := list(call(node, context))) else True


def _list(term: Term) -> Evaluate:
    if all(part.kind == "literal" for part in term.parts):
        return _constant([part.detail for part in term.parts])
    return _applying(term, lambda *items: list(items))


def _constant(value: Any) -> Evaluate:
    return lambda _node, _context: value


_PATHS: dict[str, Callable[[Term], Locate]] = {
    "name": _name,
    "member": _member,
    "optional": _optional,
    "default": _default,
    "filter": _filter,
    "index": _index,
    "variable": _variable,
    "document": lambda _: lambda node, _context: node.document.root,
}
_TESTS: dict[str, Callable[[Term], Test]] = {
    "comparison": _comparison,
    "membership": _membership,
    "exclusion": _membership,
    "conjunction": _conjunction,
    "disjunction": _disjunction,
    "implication": _implication,
    "negation": _negation,
    "exists": _exists,
    "has_keys": _has_keys,
    "all": _quantifier,
    "any": _quantifier,
}
_VALUES: dict[str, Callable[[Term], Evaluate]] = {
    "literal": lambda term: _constant(term.detail),
    "list": _list,
    "arithmetic": lambda term: _applying(
        term, lambda left, right: values.calculate(term.detail, left, right)
    ),
    "negative": lambda term: _applying(term, lambda value: values.calculate("*", value, -1)),
    "choice": _choice,
    "count": _quantifier,
    "before": lambda term: lambda node, context: term.locate(node, context).value,
    "map": _quantifier,
    "call": _call,
}
