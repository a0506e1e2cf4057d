"""Whether a contrast has earned a promotion: significant after adjustment, and favourable."""

from typing import NamedTuple

from evallint.claims.evidence import Evidence
from evallint.claims.family import Family
from evallint.claims.obstacles import if_possible


class Verdict(NamedTuple):
    is_significant: bool
    reason: str
    p: float | None = None
    """The adjusted p that it rests on."""


def difference_of(evidence: Evidence) -> float | None:
    """The recomputed estimate, or with no data the stated one."""
    figure, right = evidence.claim.figure("estimate"), if_possible(evidence.estimate)
    return figure.value if right is None and figure else right


def verdict_on(evidence: Evidence, family: Family) -> Verdict | None:
    """None when there is neither a recomputed nor a stated figure to judge by."""
    claim, alpha = evidence.claim, evidence.claim.significance.alpha
    if alpha is None:
        return None
    if claim.significance.method == "bayes":
        return _posterior_verdict(evidence, alpha)
    p, raw, stated = family.gate_p(evidence), family.raw(evidence), claim.probability("p_adjusted")
    test = if_possible(evidence.test)
    if stated and test is None and _is_within(stated.value, evidence, family):
        is_below = stated.value < alpha or (stated.is_bound and stated.value == alpha)
        return Verdict(
            is_below, f"its adjusted p is {stated}, which is not below alpha = {alpha:g}", stated.value
        )
    if p is None or raw is None:
        return None
    figure = claim.probability("p_value") if test is None else None
    is_bound = figure is not None and figure.is_bound
    found = f"p {'≤' if is_bound else '='} {raw.value:{'.2g' if raw.value < 0.01 else '.3f'}}"
    if test and test.gate_p > raw.value and family.adjust([raw.value], family.correction)[0] < alpha:
        found += f" by resampling but {test.gate_p:.3f} by t, which guards against too few clusters,"
    after = (
        f" becomes {p:.3f} after {family}, which" if family.correction != "none" and family.size > 1 else ""
    )
    is_below = p < alpha or (is_bound and p == alpha)
    return Verdict(is_below, f"{found}{after} is not below alpha = {alpha:g}", p)


def _is_within(stated: float, evidence: Evidence, family: Family) -> bool:
    """Whether the rounded raw p-values allow the stated adjusted one, which is then the more exact."""
    adjusted = family.adjusted(evidence)
    return adjusted is None or adjusted.low <= stated <= adjusted.high


def _posterior_verdict(evidence: Evidence, alpha: float) -> Verdict | None:
    p, stated = if_possible(evidence.p_positive), evidence.claim.probability("p_positive")
    if p is None and stated is None:
        return None
    positive = stated.value if p is None and stated else p or 0.0
    is_lower_better = evidence.claim.recipe.direction == -1
    favourable = round(1 - positive if is_lower_better else positive, 15)
    reason = (
        f"P(Δ {'<' if is_lower_better else '>'} 0) = {favourable:.3f} is not above 1 − alpha = {1 - alpha:g}"
    )
    return Verdict(favourable > round(1 - alpha, 15), reason)
