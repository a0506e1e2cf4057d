"""Figures that no data could give, alone or together.

With no table, nothing is known of how the items of two arms pair up, so each bound holds for any pairing.
"""

import math
from collections.abc import Hashable, Iterator

from evallint.analysis.recompute.evidence import Evidence
from evallint.analysis.recompute.mismatches import estimate_mismatch, in_percent, written_like
from evallint.language.context import Failure
from evallint.model.field import whole_count
from evallint.model.figure import Counts, Expected, Figure, all_agree, exactly
from evallint.model.study import Claim
from evallint.model.test_plan import PROBABILITIES, subjects_of
from evallint.model.written_card import BINOMIAL_METHODS, POOLED_ESTIMATORS, SYMMETRIC_METHODS
from evallint.stats.distributions import k_for_level, upper_tail
from evallint.stats.p_values import MAX_EXACT_ARRANGEMENTS

# A bootstrap of a few differing items moves in whole steps, so it may be this much narrower than t.
_NARROWEST = 0.6
_UNWEIGHTED = (*POOLED_ESTIMATORS, "equal_query")


def impossibilities(evidence: Evidence) -> list[Failure]:
    """Figures are held against each other only if each is possible, and no data can say which is wrong."""
    faults = list(_each_figure(evidence))
    if faults or evidence.has_data or any(estimate_mismatch(evidence)):
        return faults
    return list(filter(None, [_contradiction(evidence)]))


def _each_figure(evidence: Evidence) -> Iterator[Failure]:
    claim = evidence.claim
    for counts in claim.counts:
        if not counts.is_possible:
            reason = f"{counts} has {'more events than rows' if counts.trials else 'no rows'}"
            yield Failure(claim.node["counts"], reason, help="write events out of rows, as in 28/58")
    for key in PROBABILITIES:
        if (figure := claim.figure(key)) and not claim.probability(key):
            yield Failure(figure.node, f"{figure} is not a probability; expected 0 to 1")
    if (figure := claim.figure("variance")) and figure.value < 0:
        yield Failure(figure.node, f"{figure} is negative, which a variance never is")
    cliffs = claim.effect_sizes.get("cliffs_delta")
    if cliffs and abs(cliffs.value) > 1 and _is_unverified(evidence):
        yield Failure(cliffs.node, f"{cliffs} is outside the range of Cliff's delta, -1 to 1")
    estimate = claim.figure("estimate")
    # Where the right estimate is known, CLAIM.ESTIMATE has more to say.
    faults = list(_estimate_faults(evidence, estimate)) if estimate and _is_unverified(evidence) else []
    yield from faults or _interval_faults(evidence, estimate)


def _is_unverified(evidence: Evidence) -> bool:
    return evidence.estimate().value is None


def _outside(figure: Figure, allowed: Expected) -> str:
    return f"{figure} is outside the metric's range, {allowed.low:g} to {allowed.high:g}"


def _estimate_faults(evidence: Evidence, figure: Figure) -> Iterator[Failure]:
    claim, allowed = evidence.claim, evidence.limits()
    rows = claim.node["n"].value
    is_pooled = claim.card.estimator.value in POOLED_ESTIMATORS
    if allowed and not figure.agrees(allowed):
        yield Failure(figure.node, _outside(figure, allowed), help="if it is a percentage, write it as 48.3%")
    elif (
        type(rows) is int and 0 < rows < 10**15 and is_pooled and evidence.is_rate() and not claim.is_contrast
    ):
        nearest = [math.floor(figure.value * rows), math.ceil(figure.value * rows)]
        if not any(figure.agrees(exactly(k / rows)) or figure.truncates(k / rows) for k in nearest):
            rates = " and ".join(f"{k}/{rows} = {figure.like(k / rows)}" for k in nearest)
            yield Failure(figure.node, f"no count out of {rows:,} gives {figure}; the nearest are {rates}")


def _interval_faults(evidence: Evidence, estimate: Figure | None) -> Iterator[Failure]:
    claim = evidence.claim
    if claim.interval is None:
        return
    (low, high), node = claim.interval, claim.node["interval"]
    right = evidence.interval().value
    ends = right.ends if right else []
    if right and (all_agree(claim.interval, ends) or all_agree(claim.interval, in_percent(ends))):
        return
    advice = f"{right.method} is {written_like(claim.interval, ends)}" if right else ""
    allowed, plan = evidence.limits(), claim.card.plan.value
    outside = [end for end in claim.interval if allowed and not end.agrees(allowed)]
    # A t interval may truly overshoot the range, though its centre never does.
    may_overshoot = plan is not None and plan.method in SYMMETRIC_METHODS and not right
    if allowed and (may_overshoot or not all(allowed.low <= end.value <= allowed.high for end in ends)):
        outside = [] if allowed.low <= (low.value + high.value) / 2 <= allowed.high else outside
    if low.span.low > high.span.high or (low.value > high.value and low.typed.step == high.typed.step):
        yield Failure(node, f"[{low}, {high}] is reversed; expected the lower end first", help=advice)
    elif allowed and outside:
        yield Failure(node, f"the interval's end {_outside(outside[0], allowed)}", help=advice)
    elif estimate and plan:
        true = evidence.estimate().value
        is_trusted = true is None or estimate.agrees(exactly(true))
        # A resampled or posterior interval may just miss the estimate.
        is_strict = plan.method in (*SYMMETRIC_METHODS, *BINOMIAL_METHODS) and plan.method != "jeffreys"
        slack = 0 if is_strict else (high.value - low.value) / 2
        if is_trusted and not estimate.agrees(
            Expected(low.value, low.span.low - slack, high.span.high + slack)
        ):
            yield Failure(node, f"[{low}, {high}] does not hold its estimate {estimate}", help=advice)


def between_claims(members: list[Evidence]) -> Iterator[Failure]:
    """A second estimate of the same thing, and a contrast that is not the difference of its arms."""
    stated = [(each.claim, figure) for each in members if (figure := each.claim.figure("estimate"))]
    first: dict[Hashable, tuple[Claim, Figure]] = {}
    for claim, figure in stated:
        if claim.states("where") and not claim.is_contrast:
            other, earlier = first.setdefault(subjects_of(claim.node)[0], (claim, figure))
            if not figure.agrees(earlier.span) and not (claim.counts or other.counts):
                reason = (
                    f"{figure} contradicts '{other.name}', which gives {earlier} for the same card and rows"
                )
                yield Failure(figure.node, reason, related=(("the other estimate", earlier.node),))
    for claim, figure in stated:
        arms = [arm for subject in subjects_of(claim.node) if (arm := first.get(subject))]
        if len(subjects_of(claim.node)) == len(arms) == 2 and not claim.counts:
            (x, a), (y, b) = arms
            right = Expected(a.value - b.value, a.span.low - b.span.high, a.span.high - b.span.low)
            if not figure.agrees(right):
                found = figure.like(right.value)
                reason = f"{figure} is wrong; '{x.name}' minus '{y.name}' is {found}"
                related = (("the candidate", a.node), ("the baseline", b.node))
                yield Failure(figure.node, reason, f"expected {found}", related=related)


def _contradiction(evidence: Evidence) -> Failure | None:
    """Only the first, since one wrong figure contradicts several others."""
    checks = (_n, _estimate, _interval_width, _symmetry, _resolution, _p_against_counts, _p_against_interval)
    return next(filter(None, (check(evidence) for check in checks)), None)


def _counts(evidence: Evidence) -> list[Counts]:
    """Those that bound the estimate: stratum weights can move it anywhere."""
    claim = evidence.claim
    is_plain = claim.card.estimator.value in _UNWEIGHTED
    return claim.counts if is_plain and all(counts.is_possible for counts in claim.counts) else []


def _clash(claim: Claim, key: str, other: str, reason: str) -> Failure:
    return Failure(claim.node[key], reason, related=((f"its {other}", claim.node[other]),))


def _said(claim: Claim) -> str:
    return " against ".join(map(str, claim.counts))


def _n(evidence: Evidence) -> Failure | None:
    claim, n = evidence.claim, evidence.node["n"].value
    trials = [counts.trials for counts in _counts(evidence)]
    if not trials or type(n) is not int:
        return None
    # It may count the items, which are fewer than the rows, or both arms.
    fewest = min(trials) / (claim.rows_per_item or math.inf)
    if n == sum(trials) or fewest <= n <= max(trials):
        return None
    return _clash(claim, "n", "counts", f"'n' is {n:,}, but the counts are {_said(claim)}")


def _estimate(evidence: Evidence) -> Failure | None:
    """A mean of items' means can leave the rows' rate only as far as the items differ in size."""
    claim, counts = evidence.claim, _counts(evidence)
    figure, most = claim.figure("estimate"), claim.rows_per_item
    if not (figure and counts and most) or evidence.estimate().value is not None:
        return None
    lows = [each.rate / (each.rate + most * (1 - each.rate)) for each in counts]
    highs = [most * each.rate / (most * each.rate + 1 - each.rate) for each in counts]
    low, high = lows[0], highs[0]
    if len(counts) == 2:
        sizes = [each.trials for each in counts]
        # The items that only one arm has are left out.
        slack = 2 * (max(sizes) - min(sizes)) / min(sizes)
        low, high = low - highs[1] - slack, high - lows[1] + slack
    if figure.agrees(Expected(low, low, high)):
        return None
    reason = (
        f"{figure} cannot come from {_said(claim)}, which allows {figure.like(low)} to {figure.like(high)}"
    )
    return _clash(claim, "estimate", "counts", reason)


def _fewest_differences(evidence: Evidence) -> tuple[float, float] | None:
    """In the pairing that is kindest to a contrast: how many items differ, and of how many."""
    counts, most = _counts(evidence), evidence.claim.rows_per_item
    if len(counts) != 2 or not most:
        return None
    (first, second), sizes = counts, [each.trials for each in counts]
    differing = abs(first.rate - second.rate) * max(sizes) + max(sizes) - min(sizes)
    is_even = most == 1 or evidence.card.estimator.value in POOLED_ESTIMATORS
    return (differing, min(sizes) / most) if is_even and differing < min(sizes) / most else None


def _largest_t(differing: float, items: float) -> float:
    return math.sqrt(differing * max(items - 1, 0) / (items - differing))


def _interval_width(evidence: Evidence) -> Failure | None:
    claim, plan = evidence.claim, evidence.card.plan.value
    counts = _counts(evidence) or _implied_counts(evidence)
    if not (claim.interval and plan and counts) or evidence.interval().value:
        return None
    error, is_known = 0.0, False
    has_independent_rows = claim.rows_per_item == 1 or plan.method in BINOMIAL_METHODS
    if len(counts) == 1 and has_independent_rows and not plan.stratified:
        events, trials = counts[0]
        error = math.sqrt(events * (trials - events) / trials**3)
        is_known = min(events, trials - events) >= 10
    elif (fewest := _fewest_differences(evidence)) and _largest_t(*fewest):
        error = abs(counts[0].rate - counts[1].rate) / _largest_t(*fewest)
    (low, high), width = claim.interval, 2 * k_for_level(plan.level) * error
    if high.span.high - low.span.low < _NARROWEST * width:
        fault = "narrow"
    elif is_known and high.span.low - low.span.high > width / _NARROWEST:
        fault = "wide"
    else:
        return None
    said = _said(claim) or f"{claim.figure('estimate')} of {counts[0].trials:,}"
    needed = f"about {high.like(width)}" if is_known else f"about {high.like(width)} or more"
    reason = f"[{low}, {high}] is too {fault} for {said}, which needs a width of {needed}"
    return _clash(claim, "interval", "counts" if claim.counts else "n", reason)


def _implied_counts(evidence: Evidence) -> list[Counts]:
    """Of one rate that is stated with its `n`."""
    figure, n = evidence.claim.figure("estimate"), whole_count(evidence.node["n"])
    is_plain = evidence.card.estimator.value in _UNWEIGHTED and not evidence.is_contrast
    if not (figure and n and is_plain and evidence.is_rate() and 0 <= figure.value <= 1):
        return []
    return [Counts(round(figure.value * n), n)]


def _symmetry(evidence: Evidence) -> Failure | None:
    claim, plan, centre = evidence.claim, evidence.card.plan.value, evidence.known_estimate()
    if not (claim.interval and plan and centre) or evidence.interval().value:
        return None
    (low, high), limits = claim.interval, evidence.limits()
    is_clipped = limits is not None and not limits.low < low.value <= high.value < limits.high
    least, most = (low.span.low + high.span.low) / 2, (low.span.high + high.span.high) / 2
    if plan.method in SYMMETRIC_METHODS and not is_clipped and (most < centre.low or centre.high < least):
        reason = (
            f"[{low}, {high}] is not centred on the estimate {low.like(centre.value)}, "
            f"as a t or normal interval is"
        )
        return _clash(claim, "interval", "estimate" if claim.states("estimate") else "counts", reason)
    return None


def _resolution(evidence: Evidence) -> Failure | None:
    claim, test = evidence.claim, evidence.claim.test
    if test.method.value not in ("bootstrap", "permutation") or not test.B.value:
        return None
    # An exact permutation test may count more arrangements than B.
    least = 1 / max(test.B.value + 1, MAX_EXACT_ARRANGEMENTS if test.method.value == "permutation" else 0)
    for figure in filter(None, map(claim.probability, ("p_value", "p_adjusted"))):
        # A bound of one in B is how a count of none is usually reported.
        if figure.typed.value and figure.span.high < least:
            reason = f"{figure} is less than {test.B.value:,} resamples can show"
            advice = f"write it as <{2 / test.B.value:.1g}, or declare the test that was run"
            return Failure(figure.node, reason, help=advice, related=(("B is set here", test.B.node),))
    return None


def _stated_p(claim: Claim) -> Figure | None:
    """An adjusted p is no less than the raw one, so it can stand in where that must not be too small."""
    return claim.probability("p_value") or claim.probability("p_adjusted")


def _p_against_counts(evidence: Evidence) -> Failure | None:
    claim, fewest = evidence.claim, _fewest_differences(evidence)
    if not (figure := _stated_p(claim)) or len(counts := _counts(evidence)) != 2:
        return None
    key, test = str(figure.node.key), claim.test
    if fewest:
        differing, items = fewest
        least = upper_tail(_largest_t(differing, items))
        if test.method.value != "t":
            # The chance that a resample has none of the differing items, less the error of resampling.
            least = max(min(least, (1 - differing / items) ** items) / 2 - 4 / test.resamples, 0)
        if figure.span.high < (least := least * test.tail_count):
            reason = f"no pairing of {_said(claim)} gives p = {figure}; the least is about {least:.2g}"
            return _clash(claim, key, "counts", reason)
    (wins, trials), (losses, others) = counts
    if key == "p_value" and claim.rows_per_item == 1 and trials == others and test.tail_count == 2:
        # McNemar's test, with as many items differing as can, corrected for continuity and doubled again.
        differing = max(min(wins + losses, 2 * trials - wins - losses), 1)
        most = 4 * upper_tail((abs(wins - losses) - 1) / math.sqrt(differing)) + 4 / test.resamples
        if figure.span.low > most:
            reason = f"no pairing of {_said(claim)} gives p = {figure}; the most is about {most:.2g}"
            return _clash(claim, key, "counts", reason)
    return None


def _p_against_interval(evidence: Evidence) -> Failure | None:
    claim, test = evidence.claim, evidence.claim.test
    is_bayes = test.method.value == "bayes"
    figure = claim.probability("p_positive") if is_bayes else _stated_p(claim)
    if not (figure and claim.interval and test.node.is_given and (below := _tail_below_zero(evidence))):
        return None
    # The gate reports this one.
    if claim.is_promoted and claim.holds_zero_against_test:
        return None
    least, most = below
    if is_bayes or (test.tail_count == 1 and claim.card.direction == -1):
        least, most = 1 - most, 1 - least
    elif test.tail_count == 2:
        tails = [2 * min(tail, 1 - tail) for tail in below]
        least, most = min(tails), 1 if least <= 0.5 <= most else max(tails)
    elif claim.card.direction is None:
        return None
    if figure.node.key == "p_adjusted":
        most = 1
    if figure.agrees(Expected(least, least * (1 - 1e-9), most * (1 + 1e-9))):
        return None
    allowed = f"at least {least:.2g}" if figure.span.high < least else f"at most {most:.2g}"
    reason = f"{figure} does not fit the interval [{claim.interval[0]}, {claim.interval[1]}], which needs {allowed}"
    return _clash(claim, str(figure.node.key), "interval", reason)


def _tail_below_zero(evidence: Evidence) -> tuple[float, float] | None:
    """The least and the most one-tailed p against Δ ≤ 0 that the stated interval allows."""
    claim, plan = evidence.claim, evidence.card.plan.value
    if not (claim.interval and plan) or plan.by_row or claim.card.is_descriptive:
        return None
    (low, high), tail = claim.interval, (1 - plan.level) / 2
    ends = [(a, b) for a in low.span[1:] for b in high.span[1:]]
    if any(a >= b for a, b in ends):
        return None
    # How many half-widths the interval's centre lies above zero.
    ratios = [(a + b) / (b - a) for a, b in ends]
    method = claim.test.method.value
    if plan.method in ("t", "pooled_t") and method in ("t", "bayes"):
        # The degrees of freedom are unknown, so t may be anything from Cauchy's to the normal.
        cauchy, normal = math.tan(math.pi * plan.level / 2), k_for_level(plan.level)
        tails = [upper_tail(normal * ratio) for ratio in ratios]
        tails += [math.atan2(1, cauchy * ratio) / math.pi for ratio in ratios]
        return min(tails), max(tails)
    # Otherwise only the side of zero tells, and for another method only with a wide margin.
    is_same = plan.method == method
    inside, margin = (0.8, 2) if is_same else (0.5, 10)
    if max(map(abs, ratios)) < inside:
        return tail / margin, 1 - tail / margin
    if is_same and min(map(abs, ratios)) > 1 / inside:
        return (0.0, tail * margin) if ratios[0] > 0 else (1 - tail * margin, 1.0)
    return None
