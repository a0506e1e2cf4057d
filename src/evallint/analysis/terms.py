"""What is asked of a comparison or a ranking, whether on a command line, in a config or from Python."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple
lazy from fnmatch import fnmatchcase

from evallint.core.findings import EvallintError
from evallint.core.spelling import did_you_mean, listing
from evallint.model.card import ALIGNMENT_FIELDS, alignment_field

GATES = ("better", "not-worse")
_MARGIN = r"(?i)\s*(\d*\.?\d+(?:e[-+]?\d+)?)\s*(pp|%|(?:percentage )?points?|)\s*"


class BadTerm(EvallintError):
    """`key` is the term's name in a config."""

    def __init__(self, key: str, message: str, help: str = "") -> None:
        super().__init__(message, help=help)
        self.key = key


class Margin(NamedTuple):
    size: float
    """As a fraction, if it was given in points."""
    is_in_points: bool

    def __str__(self) -> str:
        return f"{self.size * 100:g} pp" if self.is_in_points else f"{self.size:g}"


class Terms(NamedTuple):
    metrics: tuple[str, ...] = ()
    varies: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    gate: str = ""
    margin: Margin | None = None
    alpha: float = 0.05
    cluster: str = ""
    lower_is_better: bool = False

    def picked(self, names: Iterable[str]) -> set[str]:
        """The names that `metrics` match. Raises BadTerm for a pattern that matches none."""
        known, picked = list(dict.fromkeys(names)), set[str]()
        for pattern in self.metrics:
            if not (matches := [name for name in known if _matches(pattern, name)]):
                longer = [name for name in known if f"/{pattern}/" in f"/{name}/"]
                advice = "" if longer else did_you_mean(pattern, known[:2000])
                advice = advice or f"name one in full, or use `*`: {listing(longer or known, most=10)}"
                raise BadTerm("metrics", f"no metric matches '{pattern}'", advice)
            picked.update(matches)
        return picked


def terms_of(
    metrics: Iterable[str] = (),
    varies: Iterable[str] = (),
    assume: Iterable[str] = (),
    gate: str | None = None,
    margin: object = None,
    alpha: Any = None,
    cluster: object = None,
    lower_is_better: object = False,
) -> Terms:
    """Raises BadTerm."""
    kind = re.sub("[_ ]", "-", str(gate or "").lower())
    if kind and kind not in GATES:
        raise BadTerm(
            "gate", f"the gate is '{gate}'; expected better or not-worse", did_you_mean(kind, GATES)
        )
    if margin is not None and kind != "not-worse":
        raise BadTerm("margin", "a margin is the loss that the gate `not-worse` allows", "set that gate too")
    if alpha is not None and not (isinstance(alpha, int | float) and 1e-12 <= alpha < 0.5):
        advice = "it is the chance of a false alarm, such as 0.05, and not the confidence level"
        raise BadTerm("alpha", f"alpha is {alpha}; expected a number above 0 and below 0.5", advice)
    assumed = [name.lower() for name in assume]
    named = [_field("assume", "be assumed", name) for name in assumed if name != "all"]
    return Terms(
        tuple(metrics),
        tuple(_field("varies", "vary", name) for name in varies),
        tuple(ALIGNMENT_FIELDS if "all" in assumed else named),
        kind,
        None if margin is None else _margin(str(margin)),
        alpha or Terms().alpha,
        str(cluster or ""),
        bool(lower_is_better),
    )


def _field(key: str, verb: str, name: str) -> str:
    if field := alignment_field(name):
        return field
    message = f"'{name}' cannot {verb}; expected one of: {', '.join(ALIGNMENT_FIELDS)}"
    raise BadTerm(key, message, did_you_mean(name, ALIGNMENT_FIELDS))


def _margin(text: str) -> Margin:
    found = re.fullmatch(_MARGIN, text)
    if not found or not math.isfinite(float(found[1])):
        advice = "give the largest loss that is allowed, such as `1pp`, or `0.01` in the metric's own unit"
        raise BadTerm("margin", f"the margin '{text}' cannot be read", advice)
    if found[2] == "%":
        reason = f"a margin of {text} may mean percentage points, or a share of the baseline's score"
        raise BadTerm("margin", reason, f"write `{found[1]}pp` for percentage points")
    return Margin(float(found[1]) / (100 if found[2] else 1), bool(found[2]))


def _matches(pattern: str, name: str) -> bool:
    """Only `*` is special, since the names of metrics hold brackets and question marks."""
    return fnmatchcase(name, re.sub(r"[?\[]", r"[\g<0>]", pattern))
