"""Any framework's runs as rules see them: the views `runs` and `results`."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from evallint.core.findings import EvallintError
from evallint.core.spelling import counted
from evallint.documents.nodes import Node, Spot
from evallint.language.context import Context, Failure
from evallint.model.field import Field, NoValue, Record, derive
from evallint.model.run import UNPARSED, Items, Result, Run

_MOST_FAULTS_TOLD = 3


class Tally(NamedTuple):
    """All that rules ask of a result's items, so that the items themselves need not be kept."""

    items: int
    scored: int
    attempts: int
    unscored_attempts: int
    total: float
    """The sum of the scored items' means."""
    unparsed: int | None
    answers: int | None


def tally_of(items: Items) -> Tally:
    means = items.means()
    answers = [a for a, score in zip(items.answers, items.scores, strict=False) if not math.isnan(score)]
    return Tally(
        items=len(set(items.ids)),
        scored=len(means),
        attempts=len(items.ids),
        unscored_attempts=sum(map(math.isnan, items.scores)),
        total=float(sum(means.values())),
        unparsed=answers.count(UNPARSED) if answers else None,
        answers=len(set(answers) - {UNPARSED}) if answers else None,
    )


def _counted(name: str) -> cached_property[Field[float]]:
    return cached_property(lambda record: record.known(getattr(record.tally.value, name, None)))


class ResultRecord(Record):
    FIELDS = (
        *("name", "task", "metric", "system", "is_headline", "is_group", "score", "standard_error", "size"),
        *("items", "scored", "attempts", "unscored_attempts", "unparsed", "answers"),
        *("recomputed", "agrees", "score_over_all"),
    )
    items = _counted("items")
    scored = _counted("scored")
    attempts = _counted("attempts")
    unscored_attempts = _counted("unscored_attempts")
    unparsed = _counted("unparsed")
    answers = _counted("answers")

    def __init__(self, result: Result, run: RunRecord) -> None:
        super().__init__(result.node, run.context)
        self.result, self._run = result, run
        self.name, self.task, self.metric = result.card.subject, result.task, result.metric
        self.system, self.is_headline, self.is_group = run.system, result.is_headline, bool(result.members)
        stated, error = result.card.score or (None, None)
        self.score, self.standard_error = self.known(stated), self.known(error)
        self.size = self.known(result.size)

    def known(self, value: float | None) -> Field[float]:
        return Field(self.node, "unknown" if value is None else "given", value)

    @cached_property
    def tally(self) -> Field[Tally]:
        read = self.result.items
        try:
            items = read() if read else Field[Items](self.node, "unknown")
        except EvallintError as error:
            return Field(self.node, "unknown", fault=_refusal(error, self.node))
        if items.value is None:
            return Field(self.node, "unknown", fault=items.fault)
        return Field(self.node, "given", tally_of(items.value))

    @cached_property
    def recomputed(self) -> Field[float]:
        return derive(self.node, lambda: self._from_members() if self.is_group else self._mean("scored"))

    @cached_property
    def score_over_all(self) -> Field[float]:
        return derive(self.node, lambda: self._mean("items"))

    @cached_property
    def agrees(self) -> Field[bool]:
        return derive(self.node, self._agrees)

    def _mean(self, count: str) -> float:
        if not self.result.is_mean or not (tally := self.tally.need()).scored:
            raise NoValue
        return tally.total / int(getattr(tally, count))

    def _from_members(self) -> float:
        if not self.result.is_mean:
            raise NoValue
        return sum(
            share * (member.score if member.recomputed.value is None else member.recomputed).need()
            for member, share in self._members()
        )

    def _agrees(self) -> bool:
        self.score.need()
        return self.result.agrees(self.recomputed.need(), self._slack)

    def _slack(self) -> float:
        """A member with no items has only its rounded score."""
        rounded = ((member, share) for member, share in self._members() if member.recomputed.value is None)
        return sum(share * member.result.rounding for member, share in rounded)

    def _members(self) -> Iterator[tuple[ResultRecord, float]]:
        return ((self._run.record_of(result), share) for result, share in self.result.members)


class RunRecord(Record):
    FIELDS = ("system", "time", "failure", "grader", "results", "notes")

    def __init__(self, run: Run, root: Node, context: Context) -> None:
        super().__init__(root, context)
        self.system, self.time, self.failure, self.grader = run.system, run.time, run.failure, run.grader
        self._records: dict[int, ResultRecord] = {}
        self.results = list(map(self.record_of, run.results))

    def record_of(self, result: Result) -> ResultRecord:
        """A group and the run share the record of a member, so its items are read once."""
        if id(result.card) not in self._records:
            self._records[id(result.card)] = ResultRecord(result, self)
        return self._records[id(result.card)]

    @cached_property
    def notes(self) -> list[Node]:
        first = {note: each.node for each in reversed(self.results) for note in each.result.card.notes}
        return [node.holding(note) for note, node in sorted(first.items(), key=lambda entry: entry[0])]


def _read(context: Context, root: Node) -> list[RunRecord] | Failure:
    def read() -> list[RunRecord] | Failure:
        try:
            return [RunRecord(run, root, context) for run in context.reader.runs_in(root.document)]
        except EvallintError as error:
            return _refusal(error, root)

    return context.once(("runs", root.document), read) if root.parent is None else []


def _refusal(error: EvallintError, near: Node) -> Failure:
    node = Spot(None, near.document, error.location) if error.location else near
    return Failure(node, error.message, help=error.help)


def runs(context: Context, root: Node) -> list[RunRecord]:
    found = _read(context, root)
    return [] if isinstance(found, Failure) else found


def results(context: Context, root: Node) -> list[ResultRecord]:
    return [result for run in runs(context, root) for result in run.results]


def is_readable(context: Context, root: Node) -> Iterator[Failure]:
    if isinstance(found := _read(context, root), Failure):
        yield found


def items_are_whole(context: Context, root: Node) -> Iterator[Failure]:
    """The metrics of a task share its fault, and a few faults stand for many."""
    found = (result.tally.fault for result in results(context, root))
    faults = list({fault.reason: fault for fault in found if fault}.values())
    if len(faults) > _MOST_FAULTS_TOLD:
        more = f"; there are {counted(len(faults) - 1, 'more fault')} of this kind in the run's items"
        faults = [faults[0]._replace(reason=faults[0].reason + more, hidden=tuple(faults[1:]))]
    yield from faults
