"""A document's contrasts as one family: their adjusted p-values, and whether each is significant."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from evallint.analysis.recompute.evidence import Evidence
from evallint.core.spelling import counted
from evallint.model.figure import Expected
from evallint.model.test_plan import TestPlan
from evallint.stats.p_values import benjamini_hochberg, holm

_UNKNOWN = Expected(1.0, 0.0, 1.0)
_NAMES = {"Holm-Bonferroni": "Holm", "BH": "Benjamini-Hochberg"}


class Family:
    def __init__(self, contrasts: list[Evidence], test: TestPlan) -> None:
        self._members = [each for each in contrasts if not each.claim.is_descriptive]
        self._test = test
        self.size = test.family_size
        self.correction = test.correction.value
        self.corrects = self.correction != "none" and self.size > 1

    def __str__(self) -> str:
        name = _NAMES.get(self.correction or "")
        cause = " (each level of `strata` counts)" if self._test.family_counts_strata else ""
        return f"{name} over {counted(self.size, 'comparison')}{cause}" if name else "no correction"

    def raw(self, member: Evidence) -> Expected | None:
        """The recomputed p, widened to take in the stated one; with no data, the stated one."""
        test, stated = member.test().value, member.claim.probability("p_value")
        spans = [test.p] if test else []
        if stated and not (test and stated.is_bound and stated.agrees(test.p)):
            spans.append(stated.span)
        if not spans:
            return None
        low, high = min(span.low for span in spans), max(span.high for span in spans)
        return Expected(spans[0].value, max(low, 0.0), min(high, 1.0))

    def adjusted(self, member: Evidence) -> Expected | None:
        raw = self.raw(member)
        return self._adjusted.get(member) if raw and not member.claim.is_descriptive else raw

    def unadjusted_gate_p(self, member: Evidence) -> float | None:
        """Under `bayes` it is the chance that Δ is not favourable."""
        if self._test.method.value != "bayes":
            test, raw = member.test().value, self.raw(member)
            if test:
                return test.gate_p
            return raw.value if raw else None
        found, stated = member.posterior_gate().value, member.claim.probability("p_positive")
        if found is not None or stated is None:
            return found
        if member.card.direction == -1:
            return stated.span.value
        return round(1 - (stated.span.low if stated.is_bound else stated.value), 15)

    def gate_p(self, member: Evidence) -> float | None:
        """The adjusted p that a promotion is judged on."""
        own = self.unadjusted_gate_p(member)
        return own if own is None or member.claim.is_descriptive else self._gates.get(member)

    def adjust(self, p_values: list[float], correction: str | None) -> list[float]:
        if correction in _NAMES:
            return (benjamini_hochberg if correction == "BH" else holm)(p_values, self.size)
        return p_values

    def adjusted_under(self, correction: str | None) -> dict[Evidence, Expected]:
        """Both corrections rise with every p, so the ends of the raw ranges give those of the adjusted."""
        raws = [self.raw(same[0]) or _UNKNOWN for same in self._restatements]
        parts = [self.adjust(list(part), correction) for part in zip(*raws, strict=True)]
        return self._by_member(map(Expected._make, zip(*parts, strict=True)))

    @cached_property
    def under_other_correction(self) -> tuple[str, dict[Evidence, Expected]]:
        other = "Holm-Bonferroni" if self.correction == "BH" else "BH"
        return _NAMES[other], self.adjusted_under(other)

    @cached_property
    def _adjusted(self) -> dict[Evidence, Expected]:
        return self.adjusted_under(self.correction) if self.correction else {}

    @cached_property
    def _gates(self) -> dict[Evidence, float]:
        found = (self.unadjusted_gate_p(same[0]) for same in self._restatements)
        p_values = [1.0 if p is None else p for p in found]
        return self._by_member(self.adjust(p_values, self.correction)) if self.correction else {}

    @cached_property
    def _restatements(self) -> list[list[Evidence]]:
        """The claims of each comparison. To state one again neither tightens Holm nor loosens BH."""
        found: dict[Hashable, list[Evidence]] = {}
        for member in self._members:
            found.setdefault(self._test.comparison_of(member.node), []).append(member)
        return list(found.values())

    def _by_member[T](self, values: Iterable[T]) -> dict[Evidence, T]:
        pairs = zip(self._restatements, values, strict=True)
        return {member: value for same, value in pairs for member in same}


class Decision(NamedTuple):
    is_significant: bool
    reason: str
    p: float | None = None
    """The adjusted p that it rests on."""


def difference_of(evidence: Evidence) -> float | None:
    """The recomputed estimate, or with no data the stated one."""
    known = evidence.known_estimate()
    return known.value if known else None


def verdict_on(evidence: Evidence, family: Family) -> Decision | None:
    """None when there is neither a recomputed nor a stated figure to judge by."""
    claim, alpha = evidence.claim, evidence.claim.test.alpha.value
    if alpha is None:
        return None
    if claim.test.method.value == "bayes":
        return _posterior_verdict(evidence, family, alpha)
    p, raw, stated = family.gate_p(evidence), family.raw(evidence), claim.probability("p_adjusted")
    test = evidence.test().value
    if stated and test is None and _is_within(stated.value, evidence, family):
        most = stated.span.value
        is_below = most < alpha or (stated.is_bound and most == alpha)
        return Decision(is_below, f"its adjusted p is {stated}, which is not below alpha = {alpha:g}", most)
    if p is None or raw is None:
        return None
    figure = claim.probability("p_value") if test is None else None
    is_bound = figure is not None and figure.is_bound
    found = f"p {'≤' if is_bound else '='} {raw.value:{'.2g' if raw.value < 0.01 else '.3f'}}"
    if figure and figure.is_floor:
        found = f"p > {figure.value:g}"
    if test and test.gate_p > raw.value and family.adjust([raw.value], family.correction)[0] < alpha:
        found += (
            f" by the declared test but {test.gate_p:.3f} by {test.gate_method}, which keeps its level here,"
        )
    after = f" becomes {p:.3f} after {family}, which" if family.corrects else ""
    is_below = p < alpha or (is_bound and p == alpha)
    return Decision(is_below, f"{found}{after} is not below alpha = {alpha:g}", p)


def _is_within(stated: float, evidence: Evidence, family: Family) -> bool:
    """Whether the rounded raw p-values allow the stated adjusted one, which is then the more exact."""
    adjusted = family.adjusted(evidence)
    return adjusted is None or adjusted.low <= stated <= adjusted.high


def _posterior_verdict(evidence: Evidence, family: Family, alpha: float) -> Decision | None:
    """Under a flat prior the posterior's tail is a one-tailed p, and many tries inflate it as much."""
    own, adjusted = family.unadjusted_gate_p(evidence), family.gate_p(evidence)
    if own is None or adjusted is None:
        return None
    found = f"P(Δ {'<' if evidence.card.direction == -1 else '>'} 0) = {1 - own:.3f}"
    after = f" becomes {1 - adjusted:.3f} after {family}, which" if family.corrects else ""
    return Decision(adjusted < alpha, f"{found}{after} is not above 1 − alpha = {1 - alpha:g}")
