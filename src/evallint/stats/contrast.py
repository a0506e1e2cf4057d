"""The one test of a difference, for claims, `compare`, gates and `rank`. docs/methods.md gives the reasons.

It works on each cluster's total and count, in plain Python: importing numpy takes longer than most tests.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from operator import mul, sub
from typing import NamedTuple

from evallint.stats import StatsError
from evallint.stats.distributions import (
    Interval,
    effective_df,
    quantile,
    solve_increasing,
    upper_tail,
    wilson_interval,
)
from evallint.stats.p_values import Alternative

POWER = 0.8
FEW_ITEMS, FEW_IN_CLUSTERS = 10, 6
"""Below so many differences that are not zero, t covers too little without pseudo-items."""
# The skewness of the estimate that is too much alone, and that is too much if it is not from one stray value.
_STRONG_SKEW, _MODERATE_SKEW = 0.4, 0.2
_FAR_FROM_MEDIAN = 1.25
"""In standard errors of the mean."""
_NOISE = 1e-12


class Sums(NamedTuple):
    """One arm's scores, by cluster."""

    totals: Sequence[float]
    counts: Sequence[float] | None = None
    """None where each cluster is one item."""

    @property
    def size(self) -> float:
        return len(self.totals) if self.counts is None else math.fsum(self.counts)

    @property
    def sizes(self) -> Sequence[float]:
        return [1] * len(self.totals) if self.counts is None else self.counts


class Stratum(NamedTuple):
    candidate: Sums
    baseline: Sums | None = None
    """The same clusters, in the same order. None to estimate the candidate's own mean."""
    weight: float = 1.0
    labels: Sequence[Hashable] = ()
    """Each cluster's, where one may have items in several strata."""


class Estimate(NamedTuple):
    value: float
    standard_error: float
    df: float = math.inf


class Contrast:
    """A difference, whose interval and p-value come from one statistic."""

    def __init__(self, method: str, difference: float, estimate: Estimate, reach: float = math.inf) -> None:
        self.method = method
        self.difference = difference
        self.estimate = estimate
        """Pseudo-items move its value a little towards zero."""
        self.is_skewed = False
        """So strongly that the interval may cover less than its level."""
        self._reach = reach

    def statistic(self, null: float = 0.0) -> float:
        value, error, _ = self.estimate
        if not error and value != null:
            raise StatsError("the difference is the same in every cluster, so t is undefined")
        return (value - null) / error if error else 0.0

    def p_value(self, alternative: Alternative = "two-sided") -> float:
        found, df = self.statistic(), self.estimate.df
        if alternative == "two-sided":
            return 2 * upper_tail(abs(found), df)
        return upper_tail(found if alternative == "greater" else -found, df)

    def interval(self, level: float, alternative: Alternative = "two-sided") -> Interval:
        """One-sided alternatives leave the other end infinite."""
        critical = quantile((1 + level) / 2 if alternative == "two-sided" else level, self.estimate.df)
        return Interval(
            -math.inf if alternative == "less" else self._bound(critical),
            math.inf if alternative == "greater" else self._bound(-critical),
        )

    def detectable(self, alpha: float) -> float:
        """The least difference that a two-sided test of this design finds with a power of 0.8."""
        return self._multiple(alpha) * self.estimate.standard_error

    def _multiple(self, alpha: float) -> float:
        return quantile(POWER, self.estimate.df) - quantile(alpha / 2, self.estimate.df)

    def _bound(self, critical: float) -> float:
        end = self.estimate.value - critical * self.estimate.standard_error
        return min(max(end, -self._reach), self._reach)


class _Tango(Contrast):
    """The score test of paired 0/1 outcomes. At a null of zero it is McNemar's."""

    def __init__(self, wins: int, losses: int, n: int, scale: float) -> None:
        difference = scale * (wins - losses) / n
        error = scale * math.sqrt(wins + losses) / n
        super().__init__("Tango's score test", difference, Estimate(difference, error), scale)
        self._counts = wins, losses, n

    def statistic(self, null: float = 0.0) -> float:
        (wins, losses, n), shift = self._counts, null / self._reach
        linear = (2 * n - wins + losses) * shift - wins - losses
        loss_rate = (math.sqrt(max(linear**2 + 8 * n * losses * shift * (1 - shift), 0)) - linear) / (4 * n)
        excess, variance = wins - losses - n * shift, n * (2 * loss_rate + shift * (1 - shift))
        return excess / math.sqrt(variance) if variance > 0 else excess and math.copysign(math.inf, excess)

    def detectable(self, alpha: float) -> float:
        """However few items disagree now, a difference of d makes at least a share d disagree."""
        floor = self._reach * self._multiple(alpha) ** 2 / self._counts[2]
        return max(super().detectable(alpha), floor)

    def _bound(self, critical: float) -> float:
        between = (-self._reach, self.difference) if critical > 0 else (self.difference, self._reach)
        return solve_increasing(lambda null: -self.statistic(null), -critical, *between)


class _Wilson(Contrast):
    def __init__(self, events: int, n: int, scale: float) -> None:
        rate = events / n
        estimate = Estimate(scale * rate, scale * math.sqrt(rate * (1 - rate) / n))
        super().__init__("Wilson's score interval", scale * rate, estimate, scale)
        self._counts = events, n

    def _bound(self, critical: float) -> float:
        ends = wilson_interval(*self._counts, 1 - 2 * upper_tail(abs(critical)))
        return self._reach * (ends.low if critical > 0 else ends.high)


def by_cluster(labels: Sequence[Hashable], totals: Iterable[float], counts: Iterable[float]) -> Sums:
    """Adds up those with one label, in the order of their first."""
    sums, sizes = dict.fromkeys(labels, 0.0), dict.fromkeys(labels, 0.0)
    for label, total, count in zip(labels, totals, counts, strict=True):
        sums[label] += total
        sizes[label] += count
    return Sums(list(sums.values()), list(sizes.values()))


def contrast(strata: Sequence[Stratum], span: float = 0.0, *, is_bounded: bool = True) -> Contrast:
    """The weighted mean of the strata's differences, candidate less baseline. Raises StatsError.

    `span` is the range of one item's score: the possible one if `is_bounded`, and else the one that was seen.
    """
    strata = [stratum for stratum in strata if stratum.weight and stratum.candidate.totals]
    if not strata:
        raise StatsError("there is no item to test")
    if len(strata) == 1 and (exact := _of_counts(strata[0])):
        return exact
    if len(strata) > 1 and not _are_separable(strata):
        strata = [_as_one(strata)]
    is_clustered = any(stratum.candidate.counts is not None for stratum in strata)
    may_have_tail = not (span and is_bounded)
    method = "t" if strata[0].baseline is None else "paired t"
    if is_clustered:
        method = "CR2 cluster-robust t"
    if len(strata) > 1:
        method += f" in {len(strata):,} strata"
    estimate, residuals = _robust(strata)
    span = span if strata[0].baseline else 0.0
    reach = span if span and is_bounded else math.inf
    is_sparse = span and _is_sparse(strata, span, is_clustered)
    if is_sparse or (span and not estimate.standard_error):
        # Where every item moves alike, what is unknown is whether one could move as far the other way.
        padded = _robust(_with_pseudo_items(strata, span if is_sparse else abs(estimate.value) or span))[0]
        return Contrast(f"{method} with two pseudo-items", estimate.value, padded, reach)
    found = Contrast(method, estimate.value, estimate, reach)
    found.is_skewed = _is_skewed(residuals, estimate.standard_error, may_have_tail=may_have_tail)
    return found


def t_test(estimate: Estimate) -> Contrast:
    """Plain t, as other tools print it."""
    return Contrast("t", estimate.value, estimate)


def unpaired(candidate: Estimate, baseline: Estimate) -> Contrast:
    """Welch's test of two estimates that are taken to be independent."""
    variances = [candidate.standard_error**2, baseline.standard_error**2]
    dfs = [candidate.df, baseline.df]
    df = effective_df(variances, dfs) if any(variances) else min(dfs)
    estimate = Estimate(candidate.value - baseline.value, math.sqrt(sum(variances)), df)
    return Contrast("Welch's t", estimate.value, estimate)


def robust_estimate(strata: Sequence[Stratum]) -> Estimate:
    """With its CR2 error and Bell-McCaffrey degrees of freedom. On single items this is exactly t."""
    return _robust(strata)[0]


def _of_counts(stratum: Stratum) -> Contrast | None:
    """Where every item is right or wrong, as a fraction or in percent."""
    candidate, baseline = stratum.candidate, stratum.baseline
    arms = [candidate, baseline] if baseline else [candidate]
    if any(arm.counts is not None for arm in arms):
        return None
    values = set().union(*(arm.totals for arm in arms))
    scale, n = 100.0 if 100 in values else 1.0, len(candidate.totals)
    if not values <= {0, scale}:
        return None
    if baseline is None:
        return _Wilson(n - candidate.totals.count(0), n, scale)
    differences = list(map(sub, candidate.totals, baseline.totals, strict=True))
    return _Tango(differences.count(scale), differences.count(-scale), n, scale)


def _robust(strata: Sequence[Stratum]) -> tuple[Estimate, list[float]]:
    """Also each cluster's adjusted residual, whose squares sum to the variance."""
    total_weight = math.fsum(stratum.weight for stratum in strata)
    value, magnitude, variances, dfs, everyone = 0.0, 0.0, [], [], []
    for candidate, baseline, weight, _ in strata:
        share = weight / total_weight
        mean, residuals = _residuals(candidate, share)
        other, theirs = _residuals(baseline, share) if baseline else (0.0, None)
        residuals = list(map(sub, residuals, theirs, strict=True)) if theirs else residuals
        value, magnitude = value + mean - other, magnitude + abs(mean) + abs(other)
        variances.append(math.sumprod(residuals, residuals))
        dfs.append(min(map(_bell_mccaffrey, [candidate, baseline] if baseline else [candidate])))
        everyone += residuals
    # Differences that are equal but for rounding would otherwise give a t of 1e15.
    error = math.sqrt(math.fsum(variances))
    value, error = (0.0 if abs(figure) <= _NOISE * magnitude else figure for figure in (value, error))
    return Estimate(value, error, effective_df(variances, dfs) if error else sum(dfs)), everyone


def _residuals(arm: Sums, share: float) -> tuple[float, list[float]]:
    size, sizes = arm.size, arm.sizes
    if max(sizes) >= size:
        raise StatsError("an arm has a single item or cluster, which shows no variation")
    mean = math.fsum(arm.totals) / size
    scales = {count: share / math.sqrt(size * (size - count)) for count in set(sizes)}
    residuals = [
        (total - count * mean) * scales[count] for total, count in zip(arm.totals, sizes, strict=True)
    ]
    return share * mean, residuals


def _bell_mccaffrey(arm: Sums) -> float:
    size = arm.size
    if arm.counts is None:
        return size - 1
    squares = [(count / size) ** 2 for count in arm.counts]
    spread = [square / (1 - count / size) for square, count in zip(squares, arm.counts, strict=True)]
    return 1 / (math.fsum(squares) + math.fsum(spread) ** 2 - math.sumprod(spread, spread))


def _are_separable(strata: Sequence[Stratum]) -> bool:
    """Whether each varies on its own: it has two clusters or more, and shares none."""
    labels = [label for stratum in strata for label in stratum.labels]
    return len(set(labels)) == len(labels) and all(len(each.candidate.totals) > 1 for each in strata)


def _as_one(strata: Sequence[Stratum]) -> Stratum:
    """Each item is weighted so that the mean stays. The variation between strata then counts as error."""
    n = math.fsum(stratum.candidate.size for stratum in strata) / math.fsum(each.weight for each in strata)
    labels = [label for each in strata for label in each.labels or (object() for _ in each.candidate.totals)]

    def joined(arms: Sequence[Sums]) -> Sums:
        scaled = [(arm, n * each.weight / arm.size) for arm, each in zip(arms, strata, strict=True)]
        totals = (total * scale for arm, scale in scaled for total in arm.totals)
        return by_cluster(labels, totals, (count * scale for arm, scale in scaled for count in arm.sizes))

    baselines = [stratum.baseline for stratum in strata if stratum.baseline]
    return Stratum(
        joined([stratum.candidate for stratum in strata]), joined(baselines) if baselines else None
    )


def _is_skewed(residuals: list[float], error: float, *, may_have_tail: bool) -> bool:
    """A sample that makes t miss is one that lacks the tail's largest values, so it looks only moderately skewed."""
    skew = (
        math.sumprod(residuals, map(mul, residuals, residuals, strict=True)) / error**3 if error**3 else 0.0
    )
    if abs(skew) > _STRONG_SKEW:
        return True
    if not may_have_tail or abs(skew) <= _MODERATE_SKEW:
        return False
    ordered, n = sorted(residuals), len(residuals)
    above_median = -n * (ordered[(n - 1) // 2] + ordered[n // 2]) / 2
    return math.copysign(1, skew) * above_median > _FAR_FROM_MEDIAN * error


def _is_sparse(strata: Sequence[Stratum], span: float, is_clustered: bool) -> bool:
    """Whether most items tie and few differ. An item counts by its weight, as a share of the heaviest."""
    few, differing = FEW_IN_CLUSTERS if is_clustered else FEW_ITEMS, 0.0
    heaviest = max(stratum.weight / stratum.candidate.size for stratum in strata)
    for candidate, baseline, weight, _ in strata:
        assert baseline is not None
        share = weight / candidate.size / heaviest
        columns = zip(candidate.totals, candidate.sizes, baseline.totals, baseline.sizes, strict=True)
        for ours, count, theirs, other_count in columns:
            gap = abs(ours - theirs * count / other_count) if other_count else 0
            differing += share * math.ceil(gap / span - 1e-9)  # The fewest items that give this gap.
            if differing > few - 1e-9:
                return False
    return differing <= math.fsum(stratum.weight for stratum in strata) / heaviest / 2


def _with_pseudo_items(strata: Sequence[Stratum], span: float) -> list[Stratum]:
    """One gains the whole range and one loses it, in the stratum where a cluster counts for most."""
    chosen = max(strata, key=lambda stratum: stratum.weight / len(stratum.candidate.totals))
    candidate, baseline, weight, _ = chosen
    assert baseline is not None
    mean = math.fsum(baseline.totals) / baseline.size

    def padded(arm: Sums, gain: float) -> Sums:
        size = min(arm.size / len(arm.totals), 1.0)
        totals = [*arm.totals, size * (mean + gain), size * (mean - gain)]
        return Sums(totals, None if arm.counts is None else [*arm.counts, size, size])

    return [
        Stratum(padded(candidate, span), padded(baseline, 0), weight) if stratum is chosen else stratum
        for stratum in strata
    ]
