"""The functions that rules can call, and the decorators that add one."""

import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from evallint.language.failures import Failure

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=Callable[..., Iterable[Failure]])
_HAS_VARARGS = 0x04


class Function(NamedTuple):
    name: str
    call: Callable[..., Any]
    fewest: int
    most: int
    takes_nodes: bool
    is_check: bool
    implicit_value: bool
    """With one argument fewer than it needs, the first is `value`."""
    piecewise: bool
    """`unless` weighs each failure by its own place, not by the selected node."""


FUNCTIONS: dict[str, Function] = {}


def function(*, nodes: bool = False, implicit_value: bool = False) -> Callable[[F], F]:
    """Add `f(*values)`, or with `nodes` `f(context, *nodes)`, which returns a value."""
    return lambda call: _register(call, nodes, False, implicit_value, False)


def check(*, implicit_value: bool = False, piecewise: bool = False) -> Callable[[C], C]:
    """Add `f(context, *nodes)`, which yields failures and is true when it yields none."""
    return lambda call: _register(call, True, True, implicit_value, piecewise)


def find_function(name: str, module: str) -> Function:
    """A stored tree names each function's module, so a run imports only those that it calls."""
    if name not in FUNCTIONS:
        import_module(module)
    return FUNCTIONS[name]


def _register(call: F, takes_nodes: bool, is_check: bool, implicit_value: bool, piecewise: bool) -> F:
    name = call.__name__.rstrip("_")
    if name in FUNCTIONS:
        raise ValueError(f"two rule functions are called {name}")
    named = call.__code__.co_argcount - takes_nodes
    most = sys.maxsize if call.__code__.co_flags & _HAS_VARARGS else named
    fewest = named - len(call.__defaults__ or ())
    FUNCTIONS[name] = Function(name, call, fewest, most, takes_nodes, is_check, implicit_value, piecewise)
    return call
