"""What a document's `significance` block says about its tests."""

from typing import Any, NamedTuple

from evallint.claims.labels import label_of, labels_in
from evallint.documents.nodes import Node

DEFAULT_RESAMPLES = 10_000
EFFECT_SIZES = ("delta", "cohens_d", "cohens_dz", "cliffs_delta")


class Significance(NamedTuple):
    """None stands for a value that is not allowed, which the chapter's rules report."""

    node: Node
    method: str | None
    alpha: float | None
    tails: str | None
    correction: str | None
    effect_size: str | None
    resamples: int
    seed: int | None
    family_size: int
    strata: list[str]


def read_significance(node: Node) -> Significance:
    alpha, seed = node["alpha"].number, node["seed"].value
    return Significance(
        node,
        _choice(node["method"], "bootstrap", "permutation", "t", "bayes"),
        alpha if alpha is not None and 0 < alpha < 1 else None,
        _choice(node["tails"], "two", "one"),
        _choice(node["correction"], "Holm-Bonferroni", "BH", "none"),
        _choice(node["effect_size"], *EFFECT_SIZES),
        _count(node["B"]) or DEFAULT_RESAMPLES,
        seed if type(seed) is int else None,
        _count(node["comparisons"]),
        [label_of(name) for name in labels_in(node["strata"])],
    )


def _choice(node: Node, default: str, *others: str) -> Any:
    return default if not node.is_given else node.value if node.value in (default, *others) else None


def _count(node: Node) -> int:
    return max(int(node.number or 0), 0)
