"""Holding each stated figure against the right one, and finding what a wrong one really is."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from evallint.analysis.recompute.evidence import Evidence, Rival, rate_of
from evallint.analysis.recompute.family import Family
from evallint.core.findings import Level
from evallint.core.spelling import counted
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.model.figure import Expected, Figure, all_agree, exactly
from evallint.model.written_card import POOLED_ESTIMATORS

EFFECT_NAMES = {
    "delta": "Δ",
    "cohens_d": "Cohen's d",
    "cohens_dz": "Cohen's dz",
    "cliffs_delta": "Cliff's delta",
}
# A figure that is off by a smaller share of itself is not coarse, however small its standard error.
_FINE_ENOUGH = 0.02


def size_mismatch(evidence: Evidence) -> Iterator[Failure]:
    node = evidence.node["n"]
    sizes = evidence.sizes().value if type(node.value) is int else None
    if sizes and node.value not in sizes and not any(counts_mismatch(evidence)):
        arm = " in the candidate's arm" if evidence.is_contrast else ""
        items = f", on {counted(sizes[-1], 'item')}" if sizes[-1] < sizes[0] else ""
        reason = f"'n' is {node.value:,}, but the data have {counted(sizes[0], 'scored row')}{arm}{items}"
        yield Failure(
            node, reason, f"expected {sizes[0]}", "`n` is a count of the selected rows, or of their items"
        )


def counts_mismatch(evidence: Evidence) -> Iterator[Failure]:
    stated = evidence.claim.counts
    right = evidence.counts().value if stated else None
    if right is None or right == stated or not all(counts.is_possible for counts in stated):
        return
    complete, designed = (evidence.counts(name).value for name in POOLED_ESTIMATORS)
    said, found = (" and ".join(map(str, each)) for each in (stated, right))
    cause = "is not what the data give"
    if stated == designed:
        cause = "counts missing rows as zeros"
    elif stated == complete:
        cause = "leaves out the missing rows, which this card scores as zero"
    reason = f"{said} {cause}; the selected rows have {found}"
    yield Failure(evidence.claim.node["counts"], reason, f"expected {found}")


def estimate_mismatch(evidence: Evidence) -> Iterator[Failure]:
    figure = evidence.claim.figure("estimate")
    right = evidence.estimate().value if figure else None
    if figure and right is not None and not _follows_wrong_counts(evidence):
        rivals = chain(evidence.estimate_rivals(), _slips(evidence, [exactly(right)]))
        yield from _mismatch(figure.node, [figure], [exactly(right)], evidence.estimate_source(), rivals)
        miss = abs(figure.value - right)
        if miss > _FINE_ENOUGH * abs(right) and figure.agrees(exactly(right)):
            yield from _coarse(figure.node, [figure], [exactly(right)], evidence.standard_error().value)


def interval_mismatch(evidence: Evidence) -> Iterator[Failure]:
    figures = evidence.claim.interval
    right = evidence.interval().value if figures else None
    if figures and right and not _has_wrong_basis(evidence):
        node, ends = evidence.node["interval"], right.ends
        if right.near and not all_agree(figures, ends) and all_agree(figures, right.near):
            said, found = bracketed(figures), written_like(figures, ends)
            reason = (
                f"{said} is within resampling error, but not what the declared draws give; "
                f"{right.method} is {found}"
            )
            advice = (
                "write the recomputed figure, or remove `generator` if the draws were made in another order"
            )
            yield Failure(node, reason, f"expected {found}", advice, level="warning")
            return
        rivals = chain(_slips(evidence, ends), evidence.interval_rivals())
        yield from _mismatch(node, figures, ends, f"{right.method} is", rivals)
        if all_agree(figures, ends) and not evidence.has_no_width:
            yield from _coarse(node, figures, ends, (right.high.value - right.low.value) / 4)


def variance_mismatch(evidence: Evidence) -> Iterator[Failure]:
    figure = evidence.claim.figure("variance")
    right = evidence.variance().value if figure and figure.value >= 0 else None
    if figure and right is not None and not any(counts_mismatch(evidence)):
        rivals = chain([("the standard deviation", [exactly(right**0.5)])], evidence.variance_rivals())
        source = "the sample variance within cells is"
        yield from _mismatch(figure.node, [figure], [exactly(right)], source, rivals)
        yield from _coarse(figure.node, [figure], [exactly(right)])


def effect_mismatch(evidence: Evidence) -> Iterator[Failure]:
    direction = evidence.claim.card.direction or 1

    def others() -> Iterator[Rival]:
        for kind, name in EFFECT_NAMES.items():
            if (value := evidence.effect_size(kind).value) is not None:
                yield name, [exactly(direction * value)]

    for kind, figure in evidence.claim.effect_sizes.items():
        raw = _effect(evidence, kind)
        # Where lower is better, candidate minus baseline is as true a statement as its negation.
        if raw is not None and not figure.agrees(raw) and not _has_wrong_basis(evidence):
            right = [raw if direction > 0 else _negated(raw)]
            rivals = chain(others(), _slips(evidence, right))
            yield from _mismatch(figure.node, [figure], right, f"{EFFECT_NAMES[kind]} is", rivals)
        elif raw is not None:
            yield from _coarse(figure.node, [figure], [raw])


def p_mismatch(evidence: Evidence) -> Iterator[Failure]:
    def rivals(p: float) -> Iterator[Rival]:
        is_two = evidence.claim.test.tails.value == "two"
        yield f"the {'one' if is_two else 'two'}-tailed p", [exactly(p / 2 if is_two else 2 * min(p, 1 - p))]
        yield from evidence.p_rivals()

    figure = evidence.claim.probability("p_value")
    if figure and (test := evidence.test().value):
        yield from _mismatch(figure.node, [figure], [test.p], f"{test.method} gives", rivals(test.p.value))


def posterior_mismatch(evidence: Evidence) -> Iterator[Failure]:
    figure = evidence.claim.probability("p_positive")
    if figure and (p := evidence.p_positive().value) is not None:
        rival = ("P(Δ < 0)", [exactly(1 - p)])
        yield from _mismatch(figure.node, [figure], [exactly(p)], "the posterior's P(Δ > 0) is", [rival])


def adjusted_mismatch(evidence: Evidence, family: Family) -> Iterator[Failure]:
    figure = evidence.claim.probability("p_adjusted")
    if figure is None or not (raw := family.raw(evidence)) or not (right := family.adjusted(evidence)):
        return

    if evidence.claim.is_descriptive:
        source = "a descriptive contrast is outside the family, so its p stays"
        yield from _mismatch(figure.node, [figure], [raw], source, ())
        return

    def rivals() -> Iterator[Rival]:
        yield "the raw p, with no adjustment", [raw]
        name, adjusted = family.under_other_correction
        yield f"the {name} p", [adjusted[evidence]]
        yield "the plain Bonferroni p", [Expected._make(min(p * family.size, 1.0) for p in raw)]

    yield from _mismatch(figure.node, [figure], [right], f"{family} turns {raw.value:.3g} into", rivals())


def bracketed(ends: Sequence[object]) -> str:
    """One figure as it is, or the two ends of an interval."""
    return str(ends[0]) if len(ends) == 1 else f"[{', '.join(map(str, ends))}]"


def written_like(figures: Sequence[Figure], right: Sequence[Expected]) -> str:
    return bracketed([figure.like(expected.value) for figure, expected in zip(figures, right, strict=True)])


def in_percent(right: Sequence[Expected]) -> list[Expected]:
    return [Expected._make(100 * part for part in expected) for expected in right]


def _mismatch(
    node: Node, figures: Sequence[Figure], right: Sequence[Expected], source: str, rivals: Iterable[Rival]
) -> Iterator[Failure]:
    """`source` leads up to the right figure, as in "the t test gives"."""
    wrong = [pair for pair in zip(figures, right, strict=True) if not pair[0].agrees(pair[1])]
    if not wrong:
        return
    said, found = bracketed(figures), written_like(figures, right)
    label = f"expected {found}"
    if all(figure.truncates(expected.value) for figure, expected in wrong):
        reason = f"{said} is cut short, not rounded; {source} {found}"
        yield Failure(node, reason, label, "round to the nearest digit", level="warning")
        return
    # One digit matches too much by chance to tell of a cause.
    is_telling = all(figure.typed.digits > 1 and not figure.is_bound for figure in figures)
    cause = next((name for name, values in (rivals if is_telling else ()) if all_agree(figures, values)), "")
    if any(expected.low < expected.high for expected in right):
        found = f"about {found}"
    yield Failure(node, f"{said} {f'is {cause}' if cause else 'is wrong'}; {source} {found}", label)


def _coarse(
    node: Node, figures: Sequence[Figure], right: Sequence[Expected], error: float | None = None
) -> Iterator[Failure]:
    """Figures that agree only because their last digit is large against their standard `error`.

    Where that is not known, only a whole number is judged, by its own size.
    """
    pairs = list(zip(figures, right, strict=True))
    miss = max(max(end.low - figure.value, figure.value - end.high) for figure, end in pairs)
    if not error and figures[0].typed.step >= 1 and not figures[0].suffix:
        error = max(abs(right[0].value), 1) / 10
    if error and miss > error and all_agree(figures, right):
        decimals = max(1 - math.floor(math.log10(error)), 0)
        said, found = bracketed(figures), bracketed([f"{end.value:.{decimals}f}" for end in right])
        reason = f"{said} is rounded too far to stand for {found}"
        level: Level = "error" if miss > 2 * error else "warning"
        yield Failure(node, reason, f"expected {found}", "write more digits", level=level)


def _effect(evidence: Evidence, kind: str) -> Expected | None:
    """With nothing to recompute it from, an effect that is declared to be Δ is the stated estimate."""
    if (value := evidence.effect_size(kind).value) is not None:
        return exactly(value)
    claim, estimate = evidence.claim, evidence.claim.figure("estimate")
    is_declared = claim.node["effect_size"].mapping or claim.test.node["effect_size"].is_given
    return estimate.span if estimate and kind == "delta" and is_declared and claim.is_contrast else None


def _negated(figure: Expected) -> Expected:
    return Expected(-figure.value, -figure.high, -figure.low)


def _slips(evidence: Evidence, right: list[Expected]) -> Iterator[Rival]:
    yield "a percentage written without %", in_percent(right)
    yield "a fraction written as a percentage", [Expected._make(part / 100 for part in end) for end in right]
    if evidence.claim.is_contrast:
        yield "baseline minus candidate", [_negated(end) for end in right[::-1]]


def _follows_wrong_counts(evidence: Evidence) -> bool:
    figure = evidence.claim.figure("estimate")
    has_wrong_counts = any(counts_mismatch(evidence))
    return has_wrong_counts and (figure is None or figure.agrees(exactly(rate_of(evidence.claim.counts))))


def _has_wrong_basis(evidence: Evidence) -> bool:
    """Whether the counts or the estimate are wrong in a way that would carry over to every other figure."""
    figure, right = evidence.claim.figure("estimate"), evidence.estimate().value
    if _follows_wrong_counts(evidence):
        return True
    if figure is None or right is None or figure.agrees(exactly(right)) or figure.truncates(right):
        return False
    rivals = chain(_slips(evidence, [exactly(right)]), evidence.estimate_rivals())
    return any(all_agree([figure], values) for _, values in rivals)
