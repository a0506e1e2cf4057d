"""Invert an increasing function, without the cost of importing scipy.optimize."""

from collections.abc import Callable

_HALVINGS = 100
_RELATIVE_WIDTH = 1e-13


def solve_increasing(function: Callable[[float], float], target: float, low: float, high: float) -> float:
    """Where the function reaches the target, or the nearer bound if it does not between them."""
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if function(middle) < target:
            low = middle
        else:
            high = middle
        if high - low <= _RELATIVE_WIDTH * abs(middle):
            break
    return high
