"""Correlation matrices, and the combined uncertainty of correlated components."""

import math
from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import NamedTuple

lazy import numpy as np

from evallint.stats import StatsError, require_between

type Matrix = Sequence[Sequence[float]]

MAX_COMPONENTS = 1_000
# Lets a singular matrix, such as that of rho = 1, pass despite rounding.
EIGENVALUE_SLACK = 1e-10


class Group(NamedTuple):
    """Components, by position, every pair of which has the correlation rho."""

    rho: float
    members: Sequence[int]


def correlation_from_groups(size: int, groups: Iterable[Group]) -> list[list[float]]:
    require_between("the number of components", size, 0, MAX_COMPONENTS)
    stated: dict[tuple[int, ...], float] = {}
    for rho, members in groups:
        require_between("rho", rho, -1, 1)
        for member in members:
            require_between("a member's position", member, 0, size - 1)
        for pair in permutations(set(members), 2):
            if stated.setdefault(pair, rho) != rho:
                raise StatsError(f"two groups give one pair of components both {stated[pair]} and {rho}")
    return [[stated.get((i, j), float(i == j)) for j in range(size)] for i in range(size)]


def is_positive_semidefinite(matrix: Matrix) -> bool:
    """Whether the matrix is finite, symmetric and free of negative eigenvalues."""
    size = len(matrix)
    require_between("the number of components", size, 0, MAX_COMPONENTS)
    if any(len(row) != size for row in matrix):
        raise StatsError("the correlation matrix is not square")
    # An infinite or NaN entry makes its difference NaN, so it fails here too.
    if not all(abs(matrix[i][j] - matrix[j][i]) <= 1e-12 for i in range(size) for j in range(i + 1)):
        return False
    if _is_plainly_possible(matrix):
        return True
    return bool(np.linalg.eigvalsh(np.array(matrix, dtype=float))[0] >= -EIGENVALUE_SLACK)


def require_correlation(matrix: Matrix, size: int) -> None:
    if len(matrix) != size:
        raise StatsError(f"the correlation matrix has {len(matrix)} rows for {size} components")
    if not is_positive_semidefinite(matrix):
        raise StatsError("the correlation matrix is not symmetric and positive semidefinite")
    if not all(math.isclose(matrix[i][i], 1) for i in range(size)):
        raise StatsError("the diagonal of a correlation matrix must be 1")


def _is_plainly_possible(matrix: Matrix) -> bool:
    """A sufficient test that spares most budgets the import of numpy, which would double a small run's time.

    Each row is diagonally dominant, or lies in a block of components that share one positive rho.
    """
    reached = [tuple(j for j, entry in enumerate(row) if entry) for row in matrix]
    for members in set(reached):
        rows = [i for i, others in enumerate(reached) if others == members]
        rhos = {matrix[i][j] for i in rows for j in members if i != j}
        is_block = (
            tuple(rows) == members and len(rhos) == 1 and all(0 < min(rhos) <= matrix[i][i] for i in rows)
        )
        if not is_block and any(sum(map(abs, matrix[i])) > 2 * matrix[i][i] for i in rows):
            return False
    return True


# A variance this far below the sum of squares is what rounding leaves of an exact cancellation.
_CANCELLED = 1e-15


class Combined(NamedTuple):
    """u_c, and each component's share of its square. A share is negative where correlation cancels."""

    u_c: float
    shares: tuple[float, ...]


def combine(contributions: Sequence[float], correlation: Matrix | None = None) -> Combined:
    """A contribution is sensitivity times standard uncertainty, signed. With no correlation this is rss."""
    if not contributions:
        raise StatsError("there are no components to combine")
    rss = math.hypot(*contributions)
    if not math.isfinite(rss):
        raise StatsError("a component's uncertainty is not a finite number")
    # Scaling first keeps the squares of very large and very small units in range.
    scaled = [contribution / (rss or 1) for contribution in contributions]
    if correlation is None:
        parts = [own * own for own in scaled]
    else:
        require_correlation(correlation, len(scaled))
        parts = [own * math.sumprod(row, scaled) for own, row in zip(scaled, correlation, strict=True)]
    variance = math.fsum(parts)
    if variance <= _CANCELLED:
        return Combined(0.0, (0.0,) * len(parts))
    return Combined(rss * math.sqrt(variance), tuple(part / variance for part in parts))
