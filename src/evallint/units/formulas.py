"""Formulas: their syntax, and their dimension worked out term by term."""

import math
import os
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, reduce
from typing import Any, NamedTuple

lazy from lark import Lark, UnexpectedInput

from evallint.core.spelling import Suggester, did_you_mean, listing
from evallint.language.syntax import Tree, revive_tree, subtrees
from evallint.language.values import show
from evallint.units.dimensions import DIMENSIONLESS, MAX_EXPONENT, Dimension, raised, show_dimension, times
from evallint.units.units import from_cache

MAX_LENGTH = 2_000
MAX_DEPTH = 50
_POWERS = ("power", "superscript")


class BadFormula(NamedTuple):
    reason: str
    help: str = ""


class _Refused(Exception):
    """Carries the fields of a BadFormula."""


@lru_cache(maxsize=1024)
def read_formula(text: str) -> Tree | BadFormula:
    if len(text) > MAX_LENGTH:
        return BadFormula(f"the formula is longer than {MAX_LENGTH:,} characters", "split it into steps")
    reading = from_cache("formula", text, lambda: list(_parse(text)))
    return BadFormula(*reading) if len(reading) == len(BadFormula._fields) else revive_tree(reading)


def _parse(text: str) -> Tree | BadFormula:
    try:
        return _convert(_parser().parse(text), text, 0)
    except UnexpectedInput as error:
        return _syntax_error(text, error)
    except _Refused as refusal:
        return BadFormula(*refusal.args)


@cache
def _parser() -> Any:
    grammar = os.path.join(os.path.dirname(__file__), "formula.lark")
    return Lark.open(grammar, parser="lalr", propagate_positions=True)


def _convert(parsed: Any, whole: str, depth: int) -> Tree:
    if depth > MAX_DEPTH:
        raise _Refused(f"the formula is nested more than {MAX_DEPTH} deep", "split it into steps")
    token = next((str(part) for part in parsed.children if isinstance(part, str)), "")
    children = tuple(
        _convert(part, whole, depth + 1) for part in parsed.children if not isinstance(part, str)
    )
    if parsed.data == "power" and children[1].kind in _POWERS:
        raise _Refused(
            "the formula has a tower of exponents", "work the exponent out, or put it in parentheses"
        )
    start, end = parsed.meta.start_pos, parsed.meta.end_pos
    return Tree(str(parsed.data), whole[start:end], token, children, start)


def _syntax_error(text: str, error: Any) -> BadFormula:
    token = getattr(error, "token", None)
    has_ended = token is not None and token.type == "$END"
    rest = "" if has_ended else text[error.pos_in_stream :]
    if text.count("(") != text.count(")"):
        advice = "the parentheses do not pair up"
    elif "∫" in text and rest[:1] in ("", ")"):
        advice = "end an integral with its variable, as in ( ∫ f d x )"
    elif rest[:1].isalnum() or rest[:1] == "(":
        advice = "write * between two factors"
    else:
        advice = "a formula has symbols, numbers, + - * / ^, functions such as sqrt, and ∫ f d x"
    if has_ended:
        return BadFormula("the formula ends too early", advice)
    return BadFormula(
        f"unexpected `{rest.split()[0][:20]}` at character {error.pos_in_stream + 1} of the formula", advice
    )


type Symbols = Mapping[str, Dimension | None]
"""None fits any dimension: it is that of zero, or of a symbol whose unit has a finding of its own."""

_CONSTANTS: Symbols = dict.fromkeys(("pi", "π", "e"), DIMENSIONLESS)
_CIRCULAR = [form.format(name) for name in ("sin", "cos", "tan") for form in ("{}", "{}h", "a{}", "arc{}")]
_OF_PURE_NUMBERS = ("exp", "log", "ln", "log2", "log10", "erf", *_CIRCULAR)
_ROOTS = {"sqrt": 1 / 2, "cbrt": 1 / 3}
_LIKE_THEIR_ARGUMENTS = ("abs", "min", "max", "mean", "median", "sum")
_FUNCTIONS = (*_OF_PURE_NUMBERS, *_ROOTS, *_LIKE_THEIR_ARGUMENTS)
_FROM_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


def formula_fault(text: str, symbols: Symbols, suggest: Suggester | None = None) -> BadFormula | None:
    tree = read_formula(text)
    if isinstance(tree, BadFormula):
        return tree
    used = dict.fromkeys(part.detail for part in subtrees(tree) if part.kind == "symbol")
    if undeclared := [name for name in used if name not in symbols and name not in _CONSTANTS]:
        reason = f"the formula uses {listing(map(show, undeclared))}, which `symbols` does not declare"
        meant = (suggest or Suggester(name for name in symbols if name not in used))(undeclared[0])
        return BadFormula(reason, meant or 'give each symbol its unit, or "—" for a pure number')
    try:
        _Analysis(symbols).dimension(tree)
    except _Refused as fault:
        return BadFormula(*fault.args)
    return None


class _Analysis:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols

    def dimension(self, tree: Tree) -> Dimension | None:
        kind, _, token, parts, _ = tree
        match kind:
            case "number":
                return DIMENSIONLESS if float(token) else None
            case "symbol":
                return self._symbols.get(token, DIMENSIONLESS)
            case "relation":
                return self._shared(parts, "the sides", ("left", "right") if len(parts) == 2 else None)
            case "sum":
                return self._shared(parts, "the terms of a sum")
            case "product" | "integral":
                factors = [self.dimension(part) for part in parts]
                return None if None in factors else reduce(times, filter(None, factors), DIMENSIONLESS)
            case "divisor":
                return self._power(parts[0], -1)
            case "root":
                return self._power(parts[0], _ROOTS["sqrt"])
            case "superscript":
                return self._power(parts[0], float(token.translate(_FROM_SUPERSCRIPTS)))
            case "power":
                self._require_pure(parts[1], "an exponent must be")
                return self._power(parts[0], _constant(parts[1]))
            case "call":
                return self._call(token, parts)
        return self.dimension(parts[0])

    def _call(self, name: str, arguments: Sequence[Tree]) -> Dimension | None:
        if name in _LIKE_THEIR_ARGUMENTS:
            return self._shared(arguments, f"the arguments of {name}")
        if name in _ROOTS and len(arguments) == 1:
            return self._power(arguments[0], _ROOTS[name])
        if name in _OF_PURE_NUMBERS:
            for argument in arguments:
                self._require_pure(argument, f"the argument of {name} must be")
            return DIMENSIONLESS
        if name in _ROOTS:
            raise _Refused(f"{name} takes one argument")
        if name not in self._symbols:
            advice = did_you_mean(name, _FUNCTIONS) or "declare the unit of its value under `symbols`"
            raise _Refused(f"{show(name)} is neither a known function nor a declared symbol", advice)
        for argument in arguments:
            self.dimension(argument)
        return self._symbols[name]

    def _power(self, base: Tree, exponent: float | None) -> Dimension | None:
        dimension = self.dimension(base)
        if not dimension:
            return dimension
        if exponent is None:
            found = f"{self._quote(base)} is {show_dimension(dimension)}"
            raise _Refused(f"{found}, so its exponent must be a plain number or fraction")
        if not all(abs(own * exponent) <= MAX_EXPONENT for _, own in dimension):
            raise _Refused(f"the power of {self._quote(base)} is beyond the limit of {MAX_EXPONENT}")
        return raised(dimension, exponent)

    def _shared(
        self, parts: Sequence[Tree], whole: str, names: tuple[str, str] | None = None
    ) -> Dimension | None:
        known = [(part, dimension) for part in parts if (dimension := self.dimension(part)) is not None]
        for part, dimension in known[1:]:
            if dimension != known[0][1]:
                first, other = names or (self._quote(known[0][0]), self._quote(part))
                wanted, found = show_dimension(known[0][1]), show_dimension(dimension)
                raise _Refused(f"{whole} differ in dimension: {first} is {wanted}, {other} is {found}")
        return known[0][1] if known else None

    def _require_pure(self, tree: Tree, demand: str) -> None:
        if dimension := self.dimension(tree):
            reason = f"{demand} dimensionless, but {self._quote(tree)} is {show_dimension(dimension)}"
            raise _Refused(reason, "divide it by a reference value of the same dimension")

    def _quote(self, tree: Tree) -> str:
        return f"`{' '.join(tree.text.split())[:60]}`"


def _constant(tree: Tree) -> float | None:
    """The value of a number, or of a signed product or quotient of numbers."""
    kind, _, token, parts, _ = tree
    if kind == "number":
        return float(token)
    values = [value for part in parts if (value := _constant(part)) is not None]
    if len(values) < len(parts) or kind not in ("group", "product", "negative", "divisor"):
        return None
    value = math.prod(values)
    if kind == "divisor":
        return 1 / value if value else None
    return -value if kind == "negative" else value
