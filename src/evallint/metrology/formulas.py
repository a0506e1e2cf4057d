"""The dimension of a formula, worked out term by term."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import reduce

from evallint.language.syntax import Tree, subtrees
from evallint.language.values import show
from evallint.metrology.dimensions import (
    DIMENSIONLESS,
    MAX_EXPONENT,
    Dimension,
    raised,
    show_dimension,
    times,
)
from evallint.metrology.formula_syntax import BadFormula, read_formula
from evallint.spelling import did_you_mean, listing

Symbols = Mapping[str, Dimension | None]
"""None fits any dimension: it is that of zero, or of a symbol whose unit has a finding of its own."""

_CONSTANTS: Symbols = dict.fromkeys(("pi", "π", "e"), DIMENSIONLESS)
_CIRCULAR = [form.format(name) for name in ("sin", "cos", "tan") for form in ("{}", "{}h", "a{}", "arc{}")]
_OF_PURE_NUMBERS = ("exp", "log", "ln", "log2", "log10", "erf", *_CIRCULAR)
_ROOTS = {"sqrt": 1 / 2, "cbrt": 1 / 3}
_LIKE_THEIR_ARGUMENTS = ("abs", "min", "max", "mean", "median", "sum")
_FUNCTIONS = (*_OF_PURE_NUMBERS, *_ROOTS, *_LIKE_THEIR_ARGUMENTS)
_FROM_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


class _Unsound(Exception):
    """Carries the fields of a BadFormula."""


def formula_fault(text: str, symbols: Symbols) -> BadFormula | None:
    tree = read_formula(text)
    if isinstance(tree, BadFormula):
        return tree
    used = dict.fromkeys(part[3] for part in subtrees(tree) if part[0] == "symbol")
    if undeclared := [name for name in used if name not in symbols and name not in _CONSTANTS]:
        reason = f"the formula uses {listing(map(show, undeclared))}, which `symbols` does not declare"
        unused = [name for name in symbols if name not in used]
        advice = did_you_mean(undeclared[0], unused) or 'give each symbol its unit, or "—" for a pure number'
        return BadFormula(reason, advice)
    try:
        _Analysis(text, symbols).dimension(tree)
    except _Unsound as fault:
        return BadFormula(*fault.args)
    return None


class _Analysis:
    def __init__(self, text: str, symbols: Symbols) -> None:
        self._text = text
        self._symbols = symbols

    def dimension(self, tree: Tree) -> Dimension | None:
        kind, _, _, token, *parts = tree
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

    def _call(self, name: str, arguments: list[Tree]) -> Dimension | None:
        if name in _LIKE_THEIR_ARGUMENTS:
            return self._shared(arguments, f"the arguments of {name}")
        if name in _ROOTS and len(arguments) == 1:
            return self._power(arguments[0], _ROOTS[name])
        if name in _OF_PURE_NUMBERS:
            for argument in arguments:
                self._require_pure(argument, f"the argument of {name} must be")
            return DIMENSIONLESS
        if name in _ROOTS:
            raise _Unsound(f"{name} takes one argument")
        if name not in self._symbols:
            advice = did_you_mean(name, _FUNCTIONS) or "declare the unit of its value under `symbols`"
            raise _Unsound(f"{show(name)} is neither a known function nor a declared symbol", advice)
        for argument in arguments:
            self.dimension(argument)
        return self._symbols[name]

    def _power(self, base: Tree, exponent: float | None) -> Dimension | None:
        dimension = self.dimension(base)
        if not dimension:
            return dimension
        if exponent is None:
            found = f"{self._quote(base)} is {show_dimension(dimension)}"
            raise _Unsound(f"{found}, so its exponent must be a plain number or fraction")
        if not all(abs(own * exponent) <= MAX_EXPONENT for _, own in dimension):
            raise _Unsound(f"the power of {self._quote(base)} is beyond the limit of {MAX_EXPONENT}")
        return raised(dimension, exponent)

    def _shared(
        self, parts: list[Tree], whole: str, names: tuple[str, str] | None = None
    ) -> Dimension | None:
        known = [(part, dimension) for part in parts if (dimension := self.dimension(part)) is not None]
        for part, dimension in known[1:]:
            if dimension != known[0][1]:
                first, other = names or (self._quote(known[0][0]), self._quote(part))
                wanted, found = show_dimension(known[0][1]), show_dimension(dimension)
                raise _Unsound(f"{whole} differ in dimension: {first} is {wanted}, {other} is {found}")
        return known[0][1] if known else None

    def _require_pure(self, tree: Tree, demand: str) -> None:
        if dimension := self.dimension(tree):
            reason = f"{demand} dimensionless, but {self._quote(tree)} is {show_dimension(dimension)}"
            raise _Unsound(reason, "divide it by a reference value of the same dimension")

    def _quote(self, tree: Tree) -> str:
        return f"`{' '.join(self._text[tree[1] : tree[2]].split())[:60]}`"


def _constant(tree: Tree) -> float | None:
    """The value of a number, or of a signed product or quotient of numbers."""
    kind, _, _, token, *parts = tree
    if kind == "number":
        return float(token)
    values = [value for part in parts if (value := _constant(part)) is not None]
    if len(values) < len(parts) or kind not in ("group", "product", "negative", "divisor"):
        return None
    value = math.prod(values)
    if kind == "divisor":
        return 1 / value if value else None
    return -value if kind == "negative" else value
