"""The items of two runs: read once, held against the stated scores, and paired task by task."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from evallint.core.spelling import counted
from evallint.model.run import Items, Result
from evallint.stats import StatsError
from evallint.stats.contrast import Stratum, Sums, by_cluster

type Progress = Callable[[int, int], None]
TOO_LARGE = 1e100


class NoItems(Exception):
    """The test can still be made from the stated errors. The message, if any, says what is wrong with the log."""


class Scores(NamedTuple):
    """A task's scored items, each with its mean over repeats."""

    ids: Sequence[Hashable]
    values: Sequence[float]
    clusters: Sequence[Hashable] | None
    items: Items
    unscored: int


class Paired(NamedTuple):
    task: str
    share: float
    baseline: Scores
    candidate: Scores
    """With the baseline's items, in their order."""
    only_in_baseline: int = 0
    only_in_candidate: int = 0


class Flip(NamedTuple):
    """An item on which the two runs differ."""

    task: str
    item: str
    baseline: float
    candidate: float


class ItemReader:
    """Reads each result's items once, however many others it meets. Raises NoItems and StatsError."""

    def __init__(self, cluster: str) -> None:
        self._cluster = cluster
        self._read: dict[int, Scores | Exception] = {}

    def read(self, results: Iterable[Result], progress: Progress | None) -> None:
        """Ahead of the tests, so that progress can be shown. A fault is raised only when the items are used."""
        tasks = list({id(task): task for result in results for task, _ in result.tasks}.values())
        for done, task in enumerate(tasks, 1):
            self._outcome(task)
            if progress:
                progress(done, len(tasks))

    def scores(self, task: Result) -> Scores:
        if isinstance(found := self._outcome(task), Exception):
            raise found
        return found

    def count(self, result: Result) -> int | None:
        """How many have a score. None unless all of its logs are whole."""
        read = [self._outcome(task) for task, _ in result.tasks]
        whole = [len(each.ids) for each in read if isinstance(each, Scores)]
        return sum(whole) if len(whole) == len(read) else None

    def paired(self, baseline: Result, candidate: Result) -> list[Paired]:
        ours, theirs = ({t.task: (t, share) for t, share in side.tasks} for side in (baseline, candidate))
        if not baseline.members and not candidate.members:
            theirs = {baseline.task: (candidate, 1.0)}
        if ours.keys() != theirs.keys():
            raise NoItems("the group has other tasks in each run")
        read = (self._outcome(task) for task, _ in (*ours.values(), *theirs.values()))
        if faults := [each for each in read if isinstance(each, Exception)]:
            # A fault says more than a log that is merely absent.
            raise min(faults, key=lambda fault: (isinstance(fault, NoItems), not str(fault)))
        tasks = [
            _shared(Paired(name, share, self.scores(task), self.scores(theirs[name][0])))
            for name, (task, share) in ours.items()
        ]
        is_whole = not any(task.only_in_baseline or task.only_in_candidate for task in tasks)
        if is_whole and not all(math.isclose(task.share, theirs[task.task][1]) for task in tasks):
            raise NoItems("the group weights its tasks differently in each run")
        for group in (side for side in (baseline, candidate) if side.members):
            members = [(share, self.scores(task).values) for task, share in group.members]
            _require_score(group, sum(share * sum(values) / len(values) for share, values in members))
        return tasks

    def _outcome(self, task: Result) -> Scores | Exception:
        if id(task) not in self._read:
            try:
                self._read[id(task)] = _scores_of(task, self._cluster)
            except (NoItems, StatsError) as reason:
                self._read[id(task)] = reason
        return self._read[id(task)]


def stratum_of(share: float, candidate: Scores, baseline: Scores | None = None) -> Stratum:
    labels = (baseline and baseline.clusters) or candidate.clusters or ()

    def sums(scores: Scores) -> Sums:
        return by_cluster(labels, scores.values, [1] * len(labels)) if labels else Sums(scores.values)

    return Stratum(sums(candidate), baseline and sums(baseline), share, list(dict.fromkeys(labels)))


def flips_in(tasks: Sequence[Paired], higher_is_better: bool, most: int) -> list[Flip]:
    """At most so many losses, and then as many wins, the largest first."""
    sign = 1 if higher_is_better else -1
    changes = [
        (sign * (after - before), index, row)
        for index, task in enumerate(tasks)
        for row, (before, after) in enumerate(zip(task.baseline.values, task.candidate.values, strict=True))
        if before != after
    ]
    changes.sort(key=lambda change: -abs(change[0]))
    losses = [(index, row) for gain, index, row in changes if gain < 0]
    wins = [(index, row) for gain, index, row in changes if gain > 0]
    shown = losses[:most] + wins[:most]
    wanted: dict[int, list[Hashable]] = {}
    for index, row in shown:
        wanted.setdefault(index, []).append(tasks[index].baseline.ids[row])
    texts = {index: tasks[index].baseline.items.texts(ids) for index, ids in wanted.items()}

    def flip(index: int, row: int) -> Flip:
        name, _, ours, theirs, *_ = tasks[index]
        item = texts[index].get(ours.ids[row]) or str(ours.ids[row])
        return Flip(name, item, ours.values[row], theirs.values[row])

    return [flip(*place) for place in shown]


def _scores_of(task: Result, cluster: str) -> Scores:
    field = task.items() if task.items and task.is_mean else None
    if field is None or (items := field.value) is None:
        raise NoItems(field.fault.reason if field and field.fault else "")
    ids, values = items.ids, items.scores
    unscored = sum(map(math.isnan, values)) if math.isnan(sum(values)) else 0
    if unscored or len(set(ids)) < len(ids):
        means = items.means()
        ids, values = list(means), list(means.values())
    if not ids:
        raise NoItems(f"no item of {task.task} has a score")
    if not abs(mean := sum(values) / len(values)) < TOO_LARGE or not max(map(abs, values)) < TOO_LARGE:
        raise StatsError(f"an item of {task.task} has a score that is infinite or too large")
    _require_score(task, mean)
    if not (key := cluster or items.cluster):
        return Scores(ids, values, None, items, unscored)
    if (labels := items.labels(key)) is None:
        raise StatsError(f"not every item of {task.task} has a '{key}' to cluster by")
    cluster_of = dict(zip(items.ids, labels, strict=True))
    return Scores(ids, values, [cluster_of[item] for item in ids], items, unscored)


def _require_score(result: Result, mean: float) -> None:
    if (score := result.card.score) and not result.agrees(mean):
        raise StatsError(f"the items of {result.task} give {mean:.6g}, but the run states {score.value:.6g}")


def _shared(whole: Paired) -> Paired:
    """Only the items that both runs have."""
    task, share, baseline, candidate, *_ = whole
    if baseline.ids == candidate.ids:
        return whole
    position = {item: row for row, item in enumerate(candidate.ids)}
    rows = [row for row, item in enumerate(baseline.ids) if item in position]
    if not rows:
        raise NoItems(f"the runs share none of the {counted(len(baseline.ids), 'item')} of {task}")
    ours, theirs = _kept(baseline, rows), _kept(candidate, [position[baseline.ids[row]] for row in rows])
    return Paired(task, share, ours, theirs, len(baseline.ids) - len(rows), len(candidate.ids) - len(rows))


def _kept(scores: Scores, rows: list[int]) -> Scores:
    return scores._replace(
        ids=[scores.ids[row] for row in rows],
        values=[scores.values[row] for row in rows],
        clusters=scores.clusters and [scores.clusters[row] for row in rows],
    )
