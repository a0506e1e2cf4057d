"""Whether two runs really differ on a metric: their items paired and tested, or else their stated errors."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from operator import gt, lt
from typing import Literal, NamedTuple

from evallint.analysis.terms import Terms
from evallint.core.spelling import counted
from evallint.model.run import Items, Result
from evallint.stats import StatsError
from evallint.stats.contrast import Contrast, Estimate, Stratum, Sums, contrast, unpaired
from evallint.stats.distributions import Interval
from evallint.stats.p_values import holm

Outcome = Literal["better", "worse", "unresolved"]
Progress = Callable[[int, int], None]


class Flip(NamedTuple):
    """An item on which the two runs differ."""

    task: str
    item: str
    baseline: float
    candidate: float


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
    direction: bool
    scale: float | None
    caveats: tuple[str, ...]
    unmatched: tuple[int, int]
    """How many items only the baseline has, and only the candidate."""
    unpaired_because: str
    tasks: Sequence[_Paired] = ()


class _Scores(NamedTuple):
    """A task's scored items, each with its mean over repeats."""

    ids: Sequence[Hashable]
    values: Sequence[float]
    clusters: Sequence[Hashable] | None
    items: Items
    unscored: int


class _Paired(NamedTuple):
    task: str
    baseline: _Scores
    candidate: _Scores
    """With the baseline's items, in their order."""
    only_in_baseline: int
    only_in_candidate: int


class _NoItems(Exception):
    """The test can still be made from the stated errors. The message, if any, says what is wrong with the log."""


class Tester:
    """Reads each result's items once, however many others it meets."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._read: dict[int, _Scores | Exception] = {}

    def read(self, results: Iterable[Result], progress: Progress | None) -> None:
        """Ahead of the tests, so that progress can be shown."""
        tasks = list({id(task): task for result in results for task, _ in _tasks_of(result)}.values())
        for done, task in enumerate(tasks, 1):
            self._outcome_of_reading(task)
            if progress:
                progress(done, len(tasks))

    def is_higher_better(self, *results: Result) -> bool:
        stated = (result.card.fields.get("higher_is_better") for result in results)
        return not self._terms.lower_is_better and next((s for s in stated if type(s) is bool), True)

    def obstacle(self, result: Result) -> str:
        """Why it can be tested against no other result, if that is so."""
        try:
            _require_means(result)
            try:
                for task, _ in _tasks_of(result):
                    self._scores(task)
            except _NoItems:
                self._stated(result)
        except StatsError as reason:
            return str(reason)
        return ""

    def between(self, baseline: Result, candidate: Result) -> Measured:
        """Raises StatsError, whose message says why there is no test."""
        _require_means(baseline, candidate)
        direction, caveats = self.is_higher_better(baseline, candidate), list[str]()
        stated = {type(result.card.fields.get("higher_is_better")) for result in (baseline, candidate)}
        if bool not in stated and direction:
            caveats.append("the runs do not say which way is better, so higher is taken to be")
        try:
            tasks, shares = self._paired(baseline, candidate)
        except _NoItems as reason:
            found = unpaired(self._stated(candidate), self._stated(baseline))
            caveats += [f"{reason}, so the test is unpaired"] if str(reason) else []
            sizes = (baseline.size, candidate.size) if baseline.size and candidate.size else (0, 0)
            scale, lacks = (
                scale_of(baseline, candidate),
                (max(sizes[0] - sizes[1], 0), max(sizes[1] - sizes[0], 0)),
            )
            return Measured(
                found, found.p_value(), min(sizes) or None, direction, scale, (*caveats,), lacks, str(reason)
            )
        for result in (baseline, candidate):
            members = [(share, self._scores(task).values) for task, share in result.members]
            if members:
                _require_score(result, sum(share * sum(values) / len(values) for share, values in members))
        ours, theirs = (
            [end(side.values) for side in sides for end in (min, max)]
            for sides in zip(*(t[1:3] for t in tasks), strict=True)
        )
        low, high = sorted((max(ours), max(theirs)))
        if min(*ours, *theirs) >= 0 and 0.1 < low <= 1 and 10 < high <= 100:
            raise StatsError("one run seems to give fractions and the other percent")
        ends = ours + theirs
        scale = scale_of(baseline, candidate, ends=ends)
        # A cost of 0.002 lies between 0 and 1 too, but only a rate reaches them.
        top = scale if scale and {0, scale}.intersection(ends) else None
        strata = _strata([(t.candidate, t.baseline) for t in tasks], shares)
        found = contrast(strata, top or max(ends) - min(ends) or abs(ends[0]), is_bounded=bool(top))
        if found.is_skewed:
            caveats.append(
                "a few items or clusters hold most of the difference, so the interval may be too narrow"
            )
        if tasks[0].baseline.clusters or tasks[0].candidate.clusters:
            key = self._terms.cluster or tasks[0].baseline.items.cluster or tasks[0].candidate.items.cluster
            count = sum(len(stratum.candidate.totals) for stratum in strata)
            caveats.append(f"the items are taken as {counted(count, 'cluster')}, by '{key}'")
        for side in ("baseline", "candidate"):
            if unscored := sum(getattr(task, side).unscored for task in tasks):
                caveats.append(
                    f"the {side} has no score for {counted(unscored, 'attempt')}, which the test leaves out"
                )
        n = sum(len(task.baseline.ids) for task in tasks)
        lacks = sum(task.only_in_baseline for task in tasks), sum(task.only_in_candidate for task in tasks)
        return Measured(found, found.p_value(), n, direction, scale, (*caveats,), lacks, "", tasks)

    def items_in(self, result: Result) -> int | None:
        """How many have a score. None unless all of its logs are whole."""
        read = [self._outcome_of_reading(task) for task, _ in _tasks_of(result)]
        whole = [len(each.ids) for each in read if isinstance(each, _Scores)]
        return sum(whole) if len(whole) == len(read) else None

    def family(self, measures: Sequence[Measured]) -> list[Test]:
        """Tests that together raise a false alarm with a chance of at most alpha."""
        adjusted = holm([measured.p_value for measured in measures])
        return [self._test(*pair, len(measures)) for pair in zip(measures, adjusted, strict=True)]

    def estimate_of(self, result: Result) -> Contrast:
        """One run's own score, from its items or else its stated error. Raises StatsError."""
        _require_means(result)
        try:
            tasks = _tasks_of(result)
            scores = [(self._scores(task), None) for task, _ in tasks]
            return contrast(_strata(scores, [share for _, share in tasks]))
        except _NoItems:
            return Contrast("", (stated := self._stated(result)).value, stated)

    def interval_of(self, result: Result) -> Interval | None:
        """Of one run's own score."""
        try:
            low, high = self.estimate_of(result).interval(1 - self._terms.alpha)
        except StatsError:
            return None
        top = scale_of(result)
        return None if low == high else Interval(max(low, 0), min(high, top)) if top else Interval(low, high)

    def _test(self, measured: Measured, p_adjusted: float, family_size: int) -> Test:
        found, alpha, tasks = measured.contrast, self._terms.alpha, measured.tasks
        rises, falls = (
            sum(sum(map(test, t.candidate.values, t.baseline.values)) for t in tasks) if tasks else None
            for test in (gt, lt)
        )
        is_gain = (found.difference > 0) == measured.direction
        return Test(
            "paired" if tasks else "unpaired",
            found.method,
            measured.n,
            found.difference,
            found.interval(1 - alpha),
            measured.p_value,
            p_adjusted,
            rises if measured.direction else falls,
            falls if measured.direction else rises,
            "unresolved" if p_adjusted >= alpha else "better" if is_gain else "worse",
            found.detectable(alpha / family_size),
            *measured.unmatched,
            measured.unpaired_because,
            measured.direction,
            measured.caveats,
            measured.scale,
            partial(_flips, tasks, measured.direction),
        )

    def _paired(self, baseline: Result, candidate: Result) -> tuple[list[_Paired], list[float]]:
        ours, theirs = ({t.task: (t, share) for t, share in _tasks_of(r)} for r in (baseline, candidate))
        if not baseline.members and not candidate.members:
            theirs = {baseline.task: (candidate, 1.0)}
        if ours.keys() != theirs.keys():
            raise _NoItems("the group has other tasks in each run")
        read = (self._outcome_of_reading(task) for task, _ in (*ours.values(), *theirs.values()))
        # A fault says more than a log that is merely absent.
        for fault in sorted((each for each in read if isinstance(each, Exception)), key=_is_absence)[:1]:
            raise fault
        tasks = [_pair(name, self._scores(ours[name][0]), self._scores(theirs[name][0])) for name in ours]
        weights = [(ours[task.task][1], theirs[task.task][1]) for task in tasks]
        is_whole = not any(task.only_in_baseline or task.only_in_candidate for task in tasks)
        if is_whole and not all(math.isclose(*shares) for shares in weights):
            raise _NoItems("the group weights its tasks differently in each run")
        return tasks, [share for share, _ in weights]

    def _scores(self, task: Result) -> _Scores:
        if isinstance(found := self._outcome_of_reading(task), Exception):
            raise found
        return found

    def _outcome_of_reading(self, task: Result) -> _Scores | Exception:
        if id(task) not in self._read:
            try:
                self._read[id(task)] = _scores_of(task, self._terms.cluster)
            except (_NoItems, StatsError) as reason:
                self._read[id(task)] = reason
        return self._read[id(task)]

    def _stated(self, result: Result) -> Estimate:
        assert result.card.score is not None
        (value, error), size, top = result.card.score, result.size, scale_of(result)
        if self._terms.cluster:
            raise StatsError(f"there are no items to cluster by '{self._terms.cluster}'")
        if error == 0 and size and top:
            # All right or all wrong. One more of each gives the error that so few items leave.
            rate = (size * value / top + 1) / (size + 2)
            error = top * math.sqrt(rate * (1 - rate) / (size + 2))
        if not error or not 0 < error < 1e100:
            raise StatsError("the runs have no items to pair, and do not both state a standard error")
        return Estimate(value, error, size - 1 if size and size > 1 else math.inf)


def _is_absence(fault: Exception) -> tuple[bool, bool]:
    return isinstance(fault, _NoItems), not str(fault)


def _require_means(*results: Result) -> None:
    if any(result.card.score is None or not abs(result.card.score.value) < 1e100 for result in results):
        raise StatsError("a run has no score for it")
    if not all(result.is_mean for result in results):
        raise StatsError("it is a figure of the whole corpus, and not a mean of items")


def _tasks_of(result: Result) -> Sequence[tuple[Result, float]]:
    return result.members or [(result, 1.0)]


def scale_of(*results: Result, ends: Sequence[float] = ()) -> float | None:
    values = [*ends, *(result.card.score.value for result in results if result.card.score)]
    unit = results[0].card.fields.get("unit")
    is_percent = (isinstance(unit, dict) and unit.get("scale") == "percent") or set(ends) == {0, 100}
    top = 100.0 if is_percent else 1.0
    return top if all(0 <= value <= top for value in values) else None


def _scores_of(task: Result, cluster: str) -> _Scores:
    field = task.items() if task.items and task.is_mean else None
    if field is None or (items := field.value) is None:
        raise _NoItems(field.fault.reason if field and field.fault else "")
    ids, values = items.ids, items.scores
    unscored = sum(map(math.isnan, values)) if math.isnan(sum(values)) else 0
    if unscored or len(set(ids)) < len(ids):
        means = items.means()
        ids, values = list(means), list(means.values())
    if not ids:
        raise _NoItems(f"no item of {task.task} has a score")
    if not abs(mean := sum(values) / len(values)) < 1e100 or not max(map(abs, values)) < 1e100:
        raise StatsError(f"an item of {task.task} has a score that is infinite or too large")
    _require_score(task, mean)
    if not (key := cluster or items.cluster):
        return _Scores(ids, values, None, items, unscored)
    if (labels := items.labels(key)) is None:
        raise StatsError(f"not every item of {task.task} has a '{key}' to cluster by")
    cluster_of = dict(zip(items.ids, labels, strict=True))
    return _Scores(ids, values, [cluster_of[item] for item in ids], items, unscored)


def _require_score(result: Result, mean: float) -> None:
    if (score := result.card.score) and abs(mean - score.value) > _rounding(score.value):
        raise StatsError(f"the items of {result.task} give {mean:.6g}, but the run states {score.value:.6g}")


def _rounding(stated: float) -> float:
    """Half of its last digit, taking it to have at least two decimals; and what 32-bit sums lose."""
    decimals = len(f"{stated:.12f}".rstrip("0").partition(".")[2])
    return 0.5 * 10.0 ** -max(decimals, 1 if abs(stated) > 1 else 2) + 1e-5 * max(abs(stated), 1)


def _pair(task: str, baseline: _Scores, candidate: _Scores) -> _Paired:
    if baseline.ids == candidate.ids:
        return _Paired(task, baseline, candidate, 0, 0)
    position = {item: row for row, item in enumerate(candidate.ids)}
    rows = [row for row, item in enumerate(baseline.ids) if item in position]
    if not rows:
        raise _NoItems(f"the runs share none of the {counted(len(baseline.ids), 'item')} of {task}")
    ours, theirs = _kept(baseline, rows), _kept(candidate, [position[baseline.ids[row]] for row in rows])
    return _Paired(task, ours, theirs, len(baseline.ids) - len(rows), len(candidate.ids) - len(rows))


def _kept(scores: _Scores, rows: list[int]) -> _Scores:
    return scores._replace(
        ids=[scores.ids[row] for row in rows],
        values=[scores.values[row] for row in rows],
        clusters=scores.clusters and [scores.clusters[row] for row in rows],
    )


def _strata(tasks: Sequence[tuple[_Scores, _Scores | None]], shares: Sequence[float]) -> list[Stratum]:
    """Each task is a stratum, unless a cluster has items in several."""
    labels = [(theirs and theirs.clusters) or ours.clusters for ours, theirs in tasks]
    distinct = [set(own) for own in labels if own]
    if sum(map(len, distinct)) == len(set().union(*distinct)):
        return [
            Stratum(_sums(ours.values, own), theirs and _sums(theirs.values, own), share)
            for (ours, theirs), own, share in zip(tasks, labels, shares, strict=True)
        ]
    n = sum(len(ours.ids) for ours, _ in tasks) / sum(shares)
    weights = [
        n * share / len(ours.ids) for (ours, _), share in zip(tasks, shares, strict=True) for _ in ours.ids
    ]
    pooled = [
        each
        for (ours, _), own in zip(tasks, labels, strict=True)
        for each in own or (object() for _ in ours.ids)
    ]
    ours_, theirs_ = ([value for task in tasks if (s := task[side]) for value in s.values] for side in (0, 1))
    return [Stratum(_sums(ours_, pooled, weights), _sums(theirs_, pooled, weights) if theirs_ else None)]


def _sums(values: Sequence[float], labels: Sequence[Hashable] | None, weights: Sequence[float] = ()) -> Sums:
    if not labels:
        return Sums(values)
    totals, counts = dict.fromkeys(labels, 0.0), dict.fromkeys(labels, 0.0)
    for label, value, weight in zip(labels, values, weights or [1] * len(values), strict=True):
        totals[label] += weight * value
        counts[label] += weight
    return Sums(list(totals.values()), list(counts.values()))


def _flips(tasks: Sequence[_Paired], is_higher_better: bool, most: int) -> list[Flip]:
    def differing() -> Iterator[tuple[float, int, int]]:
        for index, (_, ours, theirs, *_) in enumerate(tasks):
            for row, (before, after) in enumerate(zip(ours.values, theirs.values, strict=True)):
                if before != after:
                    yield (after - before if is_higher_better else before - after), index, row

    ordered = sorted(differing(), key=lambda flip: -abs(flip[0]))
    shown = [*[f for f in ordered if f[0] < 0][:most], *[f for f in ordered if f[0] > 0][:most]]
    texts = {
        index: tasks[index].baseline.items.texts(
            [tasks[index].baseline.ids[r] for _, i, r in shown if i == index]
        )
        for index in {index for _, index, _ in shown}
    }
    flips = []
    for _, index, row in shown:
        name, ours, theirs, *_ = tasks[index]
        flips.append(
            Flip(
                name,
                texts[index].get(ours.ids[row]) or str(ours.ids[row]),
                ours.values[row],
                theirs.values[row],
            )
        )
    return flips
