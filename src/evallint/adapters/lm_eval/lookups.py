"""Following a template's lookups into one item, to learn which of them fail. No text is made, no call run."""

import operator
from collections.abc import Iterable
from typing import Any

from jinja2 import nodes

from evallint.adapters.lm_eval.templates import UNKNOWN, Miss, bound_names, syntax_tree
from evallint.core.spelling import did_you_mean, listing
from evallint.language.values import describe, show

_TESTS_OF_PRESENCE = {"defined": True, "undefined": False}
_COMPARISONS = {"eq": operator.eq, "ne": operator.ne}


def follow(text: str, item: dict[str, Any]) -> tuple[Any, list[Miss]]:
    """The value that a template prints if that is all it does, and the lookups that are sure to fail."""
    tree, lookups = syntax_tree(text), _Lookups(item, bound_names(text))
    try:
        return UNKNOWN if isinstance(tree, str) else lookups.block(tree.body), lookups.misses
    except RecursionError:
        return UNKNOWN, lookups.misses


def absent_field(name: str, known: Iterable[str]) -> Miss:
    advice = did_you_mean(name, known) or f"there are {listing(map(show, known))}"
    return Miss(f"there is no field {show(name)}", advice)


class _Lookups:
    def __init__(self, item: dict[str, Any], bound: frozenset[str]) -> None:
        self.misses: list[Miss] = []
        self._item = item
        self._bound = bound
        self._looped: dict[str, Any] = {}

    def block(self, parts: Iterable[nodes.Node]) -> Any:
        values = [self._value(part) for part in parts]
        return values[0] if len(values) == 1 else UNKNOWN

    def _value(self, node: nodes.Node) -> Any:
        match node:
            case nodes.TemplateData():
                pass
            case nodes.Const():
                return node.value
            case nodes.Name() if node.name in self._looped:
                return self._looped[node.name]
            case nodes.Name() if node.name not in self._bound:
                if node.name not in self._item:
                    return self._miss(absent_field(node.name, self._item))
                return self._item[node.name]
            case nodes.Output():
                return self._printed(node)
            case nodes.List():
                return [self._value(item) for item in node.items]
            case nodes.Getattr():
                return self._part(self._value(node.node), node.attr, is_attribute=True)
            case nodes.Getitem():
                return self._part(self._value(node.node), self._value(node.arg), is_attribute=False)
            case nodes.Call(node=nodes.Getattr(attr="index") as method, args=[argument]):
                return self._position(self._value(method.node), self._value(argument))
            case nodes.Call(node=nodes.Name()):
                self.block(node.args)  # A field is never a function, so the name is judged without the data.
            case nodes.Add() | nodes.Sub():
                return self._sum(self._value(node.left), node.operator, self._value(node.right))
            case nodes.Filter(name="default" | "d") | nodes.Macro():
                pass
            case nodes.Filter(name="int", node=nodes.Expr() as operand):
                value = self._value(operand)
                return int(value) if type(value) in (int, str) and _is_index(str(value)) else UNKNOWN
            case nodes.Test() | nodes.Not() | nodes.And() | nodes.Or() | nodes.Compare():
                return self._condition(node)
            case nodes.If() | nodes.CondExpr():
                return self._branch(node)
            case nodes.Assign():
                self._value(node.node)
                self._looped = {}
            case nodes.For():
                self._loop(node)
            case _:
                self.block(node.iter_child_nodes())
        return UNKNOWN

    def _miss(self, miss: Miss) -> Any:
        self.misses.append(miss)
        return UNKNOWN

    def _printed(self, output: nodes.Output) -> Any:
        for part in output.nodes:
            if type(part) is nodes.Name and self._item.get(part.name, UNKNOWN) is None:
                reason = f"{show(part.name)} has no value, so the word None is printed"
                self._miss(Miss(reason, "fill it in, or leave the item out", stops_the_run=False))
        return self.block(output.nodes)

    def _part(self, owner: Any, key: Any, *, is_attribute: bool) -> Any:
        if owner is UNKNOWN or type(key) not in (str, int):
            return UNKNOWN
        is_method = type(key) is str and hasattr(owner, key)
        if type(owner) is dict and key in owner and not (is_method and is_attribute):
            return owner[key]
        if type(owner) in (list, str) and type(key) is int and -len(owner) <= key < len(owner):
            return owner[key]
        if is_method:
            return UNKNOWN
        if type(owner) is dict:
            return self._miss(absent_field(str(key), owner)._replace(is_nested_key=True))
        return self._miss(
            Miss(f"{show(key)} is looked up in a value that is {describe(owner)}, and has none")
        )

    def _position(self, owner: Any, wanted: Any) -> Any:
        if type(owner) is not list or wanted is UNKNOWN or UNKNOWN in owner:
            return UNKNOWN
        if wanted in owner:
            return owner.index(wanted)
        return self._miss(Miss(f"index() does not find {show(wanted)} among {listing(map(show, owner))}"))

    def _sum(self, left: Any, sign: str, right: Any) -> Any:
        if isinstance(left, int | float) and isinstance(right, int | float):
            return left + right if sign == "+" else left - right
        if UNKNOWN in (left, right) or (sign == "+" and type(left) is type(right) and left is not None):
            return UNKNOWN
        reason = f"{sign} has {describe(left)} on its left and {describe(right)} on its right"
        return self._miss(Miss(reason, "convert one with | int, or join text with ~"))

    def _condition(self, node: nodes.Node) -> Any:
        match node:
            case nodes.Test(node=nodes.Name(name=name)) if node.name in _TESTS_OF_PRESENCE:
                is_wanted = _TESTS_OF_PRESENCE[node.name]
                return UNKNOWN if name in self._bound else (name in self._item) == is_wanted
            case nodes.Not() if (value := self._value(node.node)) is not UNKNOWN:
                return not value
            case nodes.And() | nodes.Or() if (left := self._value(node.left)) is not UNKNOWN:
                return self._value(node.right) if bool(left) == (type(node) is nodes.And) else left
            case nodes.Compare(ops=[other]):
                left, right = self._value(node.expr), self._value(other.expr)
                if other.op in _COMPARISONS and {type(left), type(right)} <= {str, int, bool}:
                    return _COMPARISONS[other.op](left, right)
        return UNKNOWN

    def _loop(self, loop: nodes.For) -> None:
        """The body is followed once, with the first value, so that nested loops stay cheap."""
        values, outer = self._value(loop.iter), self._looped
        if not values or loop.test is not None:
            return
        names = [
            part.name for part in (loop.target, *loop.target.iter_child_nodes()) if type(part) is nodes.Name
        ]
        self._looped = outer | dict.fromkeys(names, UNKNOWN)
        if type(values) is list and type(loop.target) is nodes.Name:
            self._looped[loop.target.name] = values[0]
        self.block(loop.body)
        self._looped = outer

    def _branch(self, node: nodes.If | nodes.CondExpr) -> Any:
        """Only a branch that is sure to be taken is followed."""
        branches: list[tuple[nodes.Node, list[nodes.Node]]]
        if isinstance(node, nodes.If):
            branches, otherwise = [(each.test, each.body) for each in (node, *node.elif_)], node.else_
        else:
            branches, otherwise = [(node.test, [node.expr1])], [node.expr2] if node.expr2 else []
        for test, body in branches:
            if (holds := self._value(test)) is UNKNOWN:
                return UNKNOWN
            if holds:
                return self.block(body)
        return self.block(otherwise)


def _is_index(text: str) -> bool:
    return text.isdecimal() and len(text) < 10
