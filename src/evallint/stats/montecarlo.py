"""Propagate an additive uncertainty budget by seeded simulation."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
lazy from numpy.polynomial.hermite_e import hermegauss, hermevander
lazy from scipy.special import erf

from evallint.stats import StatsError, require_between, require_seed
from evallint.stats.arrays import Floats, as_sample, batch_sizes
from evallint.stats.bootstrap import consistent_bands, percentile_interval
from evallint.stats.correlation import Matrix, require_correlation
from evallint.stats.distributions import Interval, solve_increasing
from evallint.stats.p_values import ALLOWED_ERRORS

MAX_SAMPLES = 10_000_000
MAX_VARIATES = 100_000_000
MAX_CORRELATED_COMPONENTS = 100

# Half-widths at which the bounded shapes have a standard deviation of 1.
HALF_WIDTHS = {"uniform": math.sqrt(3), "triangular": math.sqrt(6), "arcsine": math.sqrt(2)}
SHAPES = ("normal", *HALF_WIDTHS)


class Simulated(NamedTuple):
    """A run's figures, centred on zero, and where those of an independent run of equal size may lie."""

    u_c: float
    interval: Interval
    u_c_band: Interval
    endpoint_bands: tuple[Interval, Interval]


def simulate(
    contributions: Sequence[float],
    shapes: Sequence[str],
    correlation: Matrix | None = None,
    *,
    samples: int,
    seed: int,
    level: float,
) -> Simulated:
    """A contribution is sensitivity times standard uncertainty, signed, whatever its shape."""
    scales = as_sample(contributions)
    require_between("the number of samples", samples, 2, min(MAX_SAMPLES, MAX_VARIATES // len(scales)))
    require_seed(seed)
    for shape in shapes:
        if shape not in SHAPES:
            raise StatsError(f"cannot sample {shape!r}; the distributions are {', '.join(SHAPES)}")
    mixing = None if correlation is None else _mixing_matrix(shapes, correlation)
    generator = np.random.default_rng(seed)

    def draw(rows: int) -> Floats:
        normals = generator.standard_normal((rows, len(scales))).T
        if mixing is not None:
            normals = mixing @ normals
        total = np.zeros(rows)
        for scale, shape, normal in zip(scales, shapes, normals, strict=True):
            total += scale * _from_normal(shape, normal)
        return total

    ordered = np.concatenate([draw(rows) for rows in batch_sizes(samples, len(scales))])
    ordered.sort()
    u_c = float(ordered.std(ddof=1))
    # The delta method: the error of a standard deviation follows from the spread of the squares.
    error = float(np.square(ordered).std()) / (2 * u_c * math.sqrt(samples)) if u_c else 0.0
    reach = ALLOWED_ERRORS * math.sqrt(2) * error
    return Simulated(
        u_c,
        percentile_interval(ordered, level),
        Interval(max(u_c - reach, 0.0), u_c + reach),
        consistent_bands(ordered, level, samples),
    )


def _from_normal(shape: str, normal: Floats) -> Floats:
    """Map standard normal values, rank for rank, to a shape with mean 0 and variance 1."""
    if shape == "normal":
        return normal
    bounded: Floats = erf(normal / math.sqrt(2))
    if shape == "triangular":
        bounded = np.sign(bounded) * (1 - np.sqrt(1 - np.abs(bounded)))
    elif shape == "arcsine":
        bounded = np.sin(bounded * math.pi / 2)
    return HALF_WIDTHS[shape] * bounded


def _mixing_matrix(shapes: Sequence[str], correlation: Matrix) -> Floats:
    """What to multiply independent normals by, so that the shaped values have the stated correlation."""
    require_between("the number of correlated components", len(shapes), 1, MAX_CORRELATED_COMPONENTS)
    require_correlation(correlation, len(shapes))
    latent = np.array(correlation, dtype=np.float64)
    for i, j in combinations(range(len(shapes)), 2):
        if latent[i, j] and not shapes[i] == shapes[j] == "normal":
            latent[i, j] = latent[j, i] = _normal_correlation(shapes[i], shapes[j], correlation[i][j])
    # Unlike a Cholesky factor, the symmetric root exists for a singular matrix too.
    values, vectors = np.linalg.eigh(latent)
    root: Floats = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    root /= np.linalg.norm(root, axis=1, keepdims=True)
    return root


def _normal_correlation(first: str, second: str, rho: float) -> float:
    """Shaping weakens correlation, so find the one between normals that ends up as rho (Mehler's series)."""
    terms = _hermite_coefficients(first) * _hermite_coefficients(second)
    powers = np.arange(len(terms))
    return solve_increasing(lambda latent: float(terms @ latent**powers), rho, -1.0, 1.0)


@lru_cache
def _hermite_coefficients(shape: str) -> Floats:
    nodes, weights = hermegauss(200)
    degree = 30
    norms = np.sqrt([float(math.factorial(k)) for k in range(degree + 1)])
    projections = (weights * _from_normal(shape, nodes)) @ hermevander(nodes, degree) / norms
    return np.asarray(projections / np.linalg.norm(projections), dtype=np.float64)
