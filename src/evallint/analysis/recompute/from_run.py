"""A claim whose card is a run's metric, held against that run's items, or else against what the run states."""

from collections.abc import Iterator

from evallint.analysis.contrast import Tester, scale_of
from evallint.analysis.recompute.evidence import (
    USUAL_LEVELS,
    Bounds,
    Evidence,
    Rival,
    TestResult,
    bounds_of,
    normal_bounds,
    proportion_bounds,
)
from evallint.analysis.terms import Terms
from evallint.model.field import NoValue, derived_by
from evallint.model.figure import Counts, exactly
from evallint.model.run import Result
from evallint.model.study import Claim
from evallint.model.written_card import BINOMIAL_METHODS, IntervalPlan
from evallint.stats import StatsError
from evallint.stats.contrast import Contrast, Estimate, t_test

_ELSEWHERE = "compare runs under `comparisons`, or give the claim a written card and a panel"


class RunEvidence(Evidence):
    """The run declares no interval method, so any of the usual ones will do."""

    def __init__(self, claim: Claim, result: Result) -> None:
        super().__init__(claim)
        self._result = result
        is_in_points = any(
            figure and figure.suffix for figure in (claim.figure("estimate"), *(claim.interval or ()))
        )
        # `48.3%` is a fraction here, but some runs state their scores in percent.
        self._scale = (scale_of(result) or 1) if is_in_points else 1

    @derived_by
    def estimate(self) -> float:
        tasks, score = self._means().value, self._result.card.score
        self._require_whole_run()
        if tasks and self._result.is_mean:
            total = sum(share * sum(means) / len(means) for means, share in tasks)
            return total / sum(share for _, share in tasks) / self._scale
        if score is None:
            raise self._cannot("card", "it has no score")
        return score.value / self._scale

    def estimate_source(self) -> str:
        return "the run's items give" if self._means().value and self._result.is_mean else "the run states"

    @derived_by
    def sizes(self) -> list[int]:
        self._require_whole_run()
        scored = sum(len(means) for means, _ in self._means().value or ())
        if not (sizes := list(filter(None, (scored, self._result.size)))):
            raise self._cannot("n", "it does not say how many items it scored")
        return sizes[:1] if scored else sizes

    @derived_by
    def counts(self, estimator: str = "") -> list[Counts]:
        self._require_whole_run()
        values = [value for means, _ in self._means().value or () for value in means]
        if not values or not set(values) <= {0, scale_of(self._result) or 1}:
            raise self._cannot("counts", "it has no items that are each right or wrong")
        return [Counts(len(values) - values.count(0), len(values))]

    @derived_by
    def standard_error(self) -> float:
        return next(self._estimates()).standard_error

    def _intervals(self, plan: IntervalPlan) -> Iterator[Bounds]:
        estimates = list(self._estimates())
        if own := self._own().value:
            ends = [end / self._scale for end in own.interval(plan.level)]
            yield bounds_of(ends, plan.level, f"interval of the run ({own.method})")
        for estimate in estimates:
            yield normal_bounds(estimate, plan.level)
            yield bounds_of(t_test(estimate).interval(plan.level), plan.level, "t interval")
        # Only where the run's own interval takes its items for independent trials.
        if own and "Wilson" in own.method and (scale_of(self._result) or 1) == self._scale:
            yield from (
                proportion_bounds(method, self.counts().need()[0], plan.level) for method in BINOMIAL_METHODS
            )

    def interval_rivals(self) -> Iterator[Rival]:
        for value, error, _ in self._estimates():
            yield "the score ± one standard error", [exactly(value - error), exactly(value + error)]
        for level in USUAL_LEVELS:
            yield from (
                bounds.as_rival for bounds in self._intervals(self.card.plan.need()._replace(level=level))
            )

    @derived_by
    def variance(self) -> float:
        raise self._cannot("variance", "a variance within cells needs a panel")

    @derived_by
    def effect_size(self, kind: str) -> float:
        raise self._cannot("effect_size", "one run has no difference to size")

    @derived_by
    def test(self) -> TestResult:
        key = "p_value" if self.claim.states("p_value") else "p_adjusted"
        raise self._cannot(key, "one run has no difference to test")

    @derived_by
    def p_positive(self) -> float:
        raise self._cannot("p_positive", "one run has no difference to test")

    def is_rate(self) -> bool:
        return scale_of(self._result) == self._scale

    def _estimates(self) -> Iterator[Estimate]:
        """At least one: from the items, and with the error that the run states."""
        value, own, score = self.estimate().need(), self._own().value, self._result.card.score
        df = max((self.sizes().value or [0])[0] - 1, 0) or float("inf")
        errors = [own.estimate[1:]] if own else []
        errors += [(score.standard_error, df)] if score and score.standard_error else []
        if not errors:
            raise self._cannot("interval", "it has neither items that vary nor a standard error")
        return (Estimate(value, error / self._scale, freedom) for error, freedom in errors)

    @derived_by
    def _own(self) -> Contrast:
        """As `evallint rank` finds it."""
        try:
            return Tester(Terms()).estimate_of(self._result)
        except StatsError:
            raise NoValue from None

    @derived_by
    def _means(self) -> list[tuple[list[float], float]]:
        """Each task's item means, with its share of the score."""
        tasks = []
        for task, share in self._result.tasks:
            if task.items is None or not (means := task.items().need().means()):
                raise NoValue
            tasks.append((list(means.values()), share))
        return tasks

    def _require_whole_run(self) -> None:
        for key in filter(self.claim.states, ("where", "contrast")):
            raise self._cannot(key, f"`{key}` selects rows of a panel")

    def _cannot(self, key: str, cause: str) -> NoValue:
        reason = f"'{self.name}' cannot be recomputed from the run {self.card.name}: {cause}"
        return self.claim.no_value(key, reason, f"remove `{key}`; or {_ELSEWHERE}")
