"""The distributions that a component can have, and the factor that each gives a coverage level."""

import math
from collections.abc import Callable

from evallint.metrology.blocks import positive
from evallint.metrology.budget import Component
from evallint.spelling import nearest
from evallint.stats.distributions import k_for_level

_SHAPES = {name: name for name in ("normal", "uniform", "triangular", "arcsine")}
_SHAPES |= {"gaussian": "normal", "bootstrap": "normal", "rectangular": "uniform", "triangle": "triangular"}
_SHAPES |= {"u-shaped": "arcsine"}
_BOUNDED_FACTORS: dict[str, Callable[[float], float]] = {
    "uniform": lambda level: math.sqrt(3) * level,
    "triangular": lambda level: math.sqrt(6) * (1 - math.sqrt(1 - level)),
    "arcsine": lambda level: math.sqrt(2) * math.sin(level * math.pi / 2),
}
"""The coverage factor for a level, where that is not the normal one."""


def shape_of(component: Component) -> str:
    name = meant_distribution(component) or (component.node["distribution"].text or "normal").lower()
    return _SHAPES.get(name, name)


def meant_distribution(component: Component) -> str | None:
    """The known one that a typo stands for. A longer name, such as `lognormal`, is another distribution."""
    name = component.node.mapping.get("distribution")
    if not isinstance(name, str) or name.lower() in _SHAPES:
        return None
    return nearest(name, [known for known in _SHAPES if abs(len(known) - len(name)) < 2], likeness=0.8)


def divisor_of(component: Component) -> float | None:
    """1 for a value with no `coverage`, which is standard already. None where it cannot be read."""
    coverage = component.node["coverage"]
    if "k" in coverage.mapping:
        return positive(coverage["k"])
    if "level" not in coverage.mapping:
        return 1.0 if coverage.value == {} or not coverage.is_given else None
    level = positive(coverage["level"])
    return None if level is None else factor_for(level, shape_of(component))


def factor_for(level: float, shape: str) -> float | None:
    """None for a level that the shape cannot have."""
    if shape in _BOUNDED_FACTORS:
        return (_BOUNDED_FACTORS[shape](level) or None) if level <= 1 else None
    return (k_for_level(level) or None) if level < 1 else None
