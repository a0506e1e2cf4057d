"""Whether two runs really differ on a metric: by their paired items, or else by their stated errors."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import gt, lt
from typing import Literal, NamedTuple

from evallint.analysis.pairing import TOO_LARGE, Flip, ItemReader, NoItems, Paired, flips_in, stratum_of
from evallint.analysis.terms import Terms
from evallint.core.spelling import counted
from evallint.model.run import Result
from evallint.stats import StatsError
from evallint.stats.contrast import Contrast, Estimate, Stratum, contrast, t_test, unpaired
from evallint.stats.distributions import Interval
from evallint.stats.p_values import holm

type Outcome = Literal["better", "worse", "unresolved"]


class Test(NamedTuple):
    design: Literal["paired", "unpaired"]
    method: str
    n: int | None
    difference: float
    """Candidate less baseline."""
    interval: Interval
    p_value: float
    p_adjusted: float
    """By Holm's method, within its family."""
    wins: int | None
    losses: int | None
    outcome: Outcome
    detectable: float
    """The least difference that this design finds with a power of 0.8."""
    only_in_baseline: int
    only_in_candidate: int
    unpaired_because: str
    """What is wrong with the items, where there are some and they cannot be paired."""
    higher_is_better: bool
    caveats: tuple[str, ...]
    scale: float | None
    """What a rate of 100% is written as. None for a metric that is no rate."""
    flips: Callable[[int], list[Flip]]
    """At most so many losses, and as many wins."""

    @property
    def worst_case(self) -> float:
        """The least favourable end of the interval, as a gain."""
        return self.interval.low if self.higher_is_better else -self.interval.high

    def items_to_detect(self, difference: float) -> int | None:
        is_in_reach = abs(difference) * 1e6 > self.detectable
        return math.ceil(self.n * (self.detectable / difference) ** 2) if self.n and is_in_reach else None


class Measured(NamedTuple):
    """A contrast before its family is known."""

    contrast: Contrast
    p_value: float
    n: int | None
    scale: float | None
    caveats: tuple[str, ...]
    unmatched: tuple[int, int]
    """How many items only the baseline has, and only the candidate."""
    tasks: Sequence[Paired] = ()
    unpaired_because: str = ""
    higher_is_better: bool = True


class Tester:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self.items = ItemReader(terms.cluster)

    def is_higher_better(self, *results: Result) -> bool:
        return not self._terms.lower_is_better and _stated_direction(*results) is not False

    def why_untestable(self, result: Result) -> str:
        """Empty unless it can be tested against no other result."""
        try:
            _require_means(result)
            try:
                for task, _ in result.tasks:
                    self.items.scores(task)
            except NoItems:
                self._stated(result)
        except StatsError as reason:
            return str(reason)
        return ""

    def between(self, baseline: Result, candidate: Result) -> Measured:
        """Raises StatsError, whose message says why there is no test."""
        _require_means(baseline, candidate)
        try:
            found = self._of_items(baseline, candidate)
        except NoItems as reason:
            found = self._of_stated_errors(baseline, candidate, str(reason))
        if not self.is_higher_better(baseline, candidate):
            return found._replace(higher_is_better=False)
        if _stated_direction(baseline, candidate) is None:
            caveat = "the runs do not say which way is better, so higher is taken to be"
            return found._replace(caveats=(caveat, *found.caveats))
        return found

    def family(self, measures: Sequence[Measured]) -> list[Test]:
        """Tests that together raise a false alarm with a chance of at most alpha."""
        adjusted = holm([measured.p_value for measured in measures])
        return [self._test(*pair, len(measures)) for pair in zip(measures, adjusted, strict=True)]

    def estimate_of(self, result: Result) -> Contrast:
        """One run's own score, from its items or else its stated error. Raises StatsError."""
        _require_means(result)
        try:
            return contrast([stratum_of(share, self.items.scores(task)) for task, share in result.tasks])
        except NoItems:
            return t_test(self._stated(result))

    def interval_of(self, result: Result) -> Interval | None:
        """Of one run's own score."""
        try:
            low, high = self.estimate_of(result).interval(1 - self._terms.alpha)
        except StatsError:
            return None
        if low == high:
            return None
        # A mean of 0.9 is no rate if some of its items are above 1.
        scores = [self.items.scores(task).values for task, _ in result.tasks if self.items.count(task)]
        top = scale_of(result, ends=[end(values) for values in scores for end in (min, max)])
        return Interval(max(low, 0), min(high, top)) if top else Interval(low, high)

    def _of_items(self, baseline: Result, candidate: Result) -> Measured:
        tasks = self.items.paired(baseline, candidate)
        ends = _extremes(tasks)
        scale = scale_of(baseline, candidate, ends=ends)
        strata = [stratum_of(task.share, task.candidate, task.baseline) for task in tasks]
        # A cost of 0.002 lies between 0 and 1 too, but only a rate reaches them.
        if scale and {0, scale}.intersection(ends):
            found = contrast(strata, scale)
        else:
            found = contrast(strata, max(ends) - min(ends) or abs(ends[0]), is_bounded=False)
        n = sum(len(task.baseline.ids) for task in tasks)
        lacks = sum(task.only_in_baseline for task in tasks), sum(task.only_in_candidate for task in tasks)
        return Measured(
            found, found.p_value(), n, scale, (*self._caveats(found, tasks, strata),), lacks, tasks
        )

    def _caveats(self, found: Contrast, tasks: list[Paired], strata: list[Stratum]) -> Iterator[str]:
        if found.is_skewed:
            yield "a few items or clusters hold most of the difference, so the interval may be too narrow"
        if strata[0].labels:
            key = self._terms.cluster or tasks[0].baseline.items.cluster or tasks[0].candidate.items.cluster
            count = len({label for stratum in strata for label in stratum.labels})
            count += sum(len(stratum.candidate.totals) for stratum in strata if not stratum.labels)
            yield f"the items are taken as {counted(count, 'cluster')}, by '{key}'"
        for side in ("baseline", "candidate"):
            if unscored := sum(getattr(task, side).unscored for task in tasks):
                yield f"the {side} has no score for {counted(unscored, 'attempt')}, which the test leaves out"

    def _of_stated_errors(self, baseline: Result, candidate: Result, reason: str) -> Measured:
        found = unpaired(self._stated(candidate), self._stated(baseline))
        ours, theirs = (baseline.size, candidate.size) if baseline.size and candidate.size else (0, 0)
        n, scale = min(ours, theirs), scale_of(baseline, candidate)
        caveats = (f"{reason}, so the test is unpaired",) if reason else ()
        return Measured(found, found.p_value(), n or None, scale, caveats, (ours - n, theirs - n), (), reason)

    def _test(self, measured: Measured, p_adjusted: float, family_size: int) -> Test:
        found, alpha, tasks = measured.contrast, self._terms.alpha, measured.tasks
        wins, losses = (
            sum(sum(map(test, t.candidate.values, t.baseline.values, strict=True)) for t in tasks)
            if tasks
            else None
            for test in ((gt, lt) if measured.higher_is_better else (lt, gt))
        )
        outcome: Outcome = "unresolved"
        if p_adjusted < alpha:
            outcome = "better" if (found.difference > 0) == measured.higher_is_better else "worse"
        return Test(
            "paired" if tasks else "unpaired",
            found.method,
            measured.n,
            found.difference,
            found.interval(1 - alpha),
            measured.p_value,
            p_adjusted,
            wins,
            losses,
            outcome,
            found.detectable(alpha / family_size),
            *measured.unmatched,
            measured.unpaired_because,
            measured.higher_is_better,
            measured.caveats,
            measured.scale,
            partial(flips_in, tasks, measured.higher_is_better),
        )

    def _stated(self, result: Result) -> Estimate:
        assert result.card.score is not None
        (value, error), size, top = result.card.score, result.size, scale_of(result)
        if self._terms.cluster:
            raise StatsError(f"there are no items to cluster by '{self._terms.cluster}'")
        if error == 0 and size and top:
            # All right or all wrong. One more of each gives the error that so few items leave.
            rate = (size * value / top + 1) / (size + 2)
            error = top * math.sqrt(rate * (1 - rate) / (size + 2))
        if not error or not 0 < error < TOO_LARGE:
            raise StatsError("the runs have no items to pair, and do not both state a standard error")
        return Estimate(value, error, size - 1 if size and size > 1 else math.inf)


def _stated_direction(*results: Result) -> bool | None:
    stated = (result.card.fields.get("higher_is_better") for result in results)
    return next((each for each in stated if type(each) is bool), None)


def _require_means(*results: Result) -> None:
    if any(result.card.score is None or not abs(result.card.score.value) < TOO_LARGE for result in results):
        raise StatsError("a run has no score for it")
    if not all(result.is_mean for result in results):
        raise StatsError("it is a figure of the whole corpus, and not a mean of items")


def _extremes(tasks: list[Paired]) -> list[float]:
    """Each task's least and greatest score, in each run."""
    ours = [end(task.baseline.values) for task in tasks for end in (min, max)]
    theirs = [end(task.candidate.values) for task in tasks for end in (min, max)]
    low, high = sorted((max(ours), max(theirs)))
    if min(*ours, *theirs) >= 0 and 0.1 < low <= 1 and 10 < high <= 100:
        raise StatsError("one run seems to give fractions and the other percent")
    return ours + theirs


def scale_of(*results: Result, ends: Sequence[float] = ()) -> float | None:
    values = [*ends, *(result.card.score.value for result in results if result.card.score)]
    unit = results[0].card.fields.get("unit")
    is_percent = (isinstance(unit, dict) and unit.get("scale") == "percent") or set(ends) == {0, 100}
    top = 100.0 if is_percent else 1.0
    return top if all(0 <= value <= top for value in values) else None
