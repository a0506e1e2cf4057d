"""A claim's figures, worked out again from the panel. Each is computed once, and only if it is wanted."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import partial
from typing import Concatenate, NamedTuple

import numpy as np

from evallint.analysis.panel import within_cells
from evallint.analysis.recompute import inference
from evallint.analysis.recompute.evidence import (
    USUAL_LEVELS,
    Bounds,
    Evidence,
    Overlap,
    Rival,
    TestResult,
    normal_bounds,
    proportion_bounds,
)
from evallint.analysis.recompute.sample import Sample, unit_of
from evallint.core.spelling import fold
from evallint.core.store import digest
from evallint.model.columns import Column
from evallint.model.field import Field, NoValue, derive, derived_by
from evallint.model.figure import Counts, Expected, exactly
from evallint.model.labels import label_of
from evallint.model.panel import Panel
from evallint.model.study import Claim
from evallint.model.written_card import BINOMIAL_METHODS, ESTIMATORS, IntervalPlan
from evallint.stats import StatsError
from evallint.stats.arrays import Floats
from evallint.stats.bootstrap import bootstrap
from evallint.stats.contrast import Contrast
from evallint.stats.design import Design, clustered_estimate, gate_p_value, gate_test, point_estimate
from evallint.stats.p_values import Alternative

# How near, as a share of its width, an interval must be to be taken for a row-level one.
_ROUGHLY = 0.1
# A design serves several figures, but many claims must not each hold one as long as the table.
_MOST_CLUSTERS_KEPT = 20_000


class Extent(NamedTuple):
    """What a claim's rows cover."""

    pools_blocks: bool
    missing_rows: int
    overlap: Overlap | None


def _figure[**P, T](
    compute: Callable[Concatenate[Recomputation, P], T],
) -> Callable[Concatenate[Recomputation, P], Field[T]]:
    """As `derived_by`, and a refusal by the numerics becomes the field's reason."""

    def guarded(self: Recomputation, /, *arguments: P.args, **options: P.kwargs) -> T:
        try:
            return compute(self, *arguments, **options)
        except StatsError as error:
            reason = f"'{self.claim.name}' cannot be recomputed: {error}"
            raise self.claim.no_value("id", reason, "select more rows, or remove the figure") from None

    return derived_by(guarded)


def _has_many(design: Design) -> bool:
    """Fewer values than this look skewed by chance."""
    return inference.clusters_in(design) >= 10


class Recomputation(Evidence):
    def __init__(self, claim: Claim, panel: Panel) -> None:
        super().__init__(claim)
        self.panel = panel
        self._draws: dict[Hashable, Floats] = {}
        self._designs: dict[Hashable, Design] = {}

    @_figure
    def counts(self, estimator: str = "") -> list[Counts]:
        estimator = estimator or self.card.estimator.value or "complete_row"
        arms = self._sample().scores(estimator)
        for rows, values in arms:
            if len(other := np.flatnonzero((values != 0) & (values != 1))):
                reason = (
                    f"counts and intervals for a proportion need 0 or 1, but '{label_of(self.card.column)}' "
                    f"is {values[other[0]]:g} on {self.panel.name_rows(rows[other])} of {self.panel.name}"
                )
                advice = "correct the row, or use a t or bootstrap interval and state no counts"
                raise self.card.no_value(self.card.column, reason, advice, "table")
        return [Counts(int(values.sum()), len(values)) for _, values in arms]

    @_figure
    def estimate(self) -> float:
        return self._estimate_under(self.card.estimator.need()).need()

    def estimate_source(self) -> str:
        return f"this card declares {self.card.estimator.need()}, which gives"

    def estimate_rivals(self) -> Iterator[Rival]:
        kind = "contrast" if self.claim.states("contrast") else "estimate"
        for estimator in ESTIMATORS:
            if (value := self._estimate_under(estimator).value) is not None:
                yield f"the {estimator.replace('_', '-')} {kind}", [exactly(value)]

    @_figure
    def standard_error(self) -> float:
        return clustered_estimate(self._design(self.card.estimator.need(), self._unit())).standard_error

    @_figure
    def sizes(self) -> list[int]:
        return self._sample().sizes()

    @_figure
    def overlap(self) -> Overlap:
        if (found := self.extent().need().overlap) is None:
            raise NoValue
        return found

    @_figure
    def interval(self) -> Bounds:
        return super().interval().need()

    def _intervals(self, plan: IntervalPlan) -> Iterator[Bounds]:
        if plan.method in BINOMIAL_METHODS:
            yield from super()._intervals(plan)
            return
        has_clusters = self.card.cluster.is_given or "cluster" in self.panel.roles
        if not (plan.by_row or self.card.is_descriptive or has_clusters):
            self._sample().refuse_dependent_rows("be given an interval")
        design = self._interval_design(plan)
        if plan.method in ("bootstrap", "bca"):
            yield self._resampled(plan).need()
            # `significance.strata` may speak of the test alone or of the interval too, so either is right.
            if self._is_tested_by_stratum():
                yield self._resampled(plan._replace(stratified=True)).need()
        elif plan.method == "normal":
            yield normal_bounds(clustered_estimate(design), plan.level)
        elif plan.method == "bayes":
            yield self._posterior_bounds(design, plan.level)
        elif plan.method == "tango":
            if not (design.paired and self._is_of_trials(design)):
                reason = "Tango's interval is for a contrast of paired 0/1 scores, with one row an item"
                raise self.claim.no_value("interval", reason, "use a card whose method is t or bootstrap")
            yield inference.gate_bounds(gate_test(design), plan.level)
        else:
            yield inference.student_bounds(design, plan.level, pooled=plan.method == "pooled_t")
            if design.paired and not self._is_of_trials(design):
                yield inference.gate_bounds(gate_test(design, self._span(design)), plan.level)

    def _posterior_bounds(self, design: Design, level: float) -> Bounds:
        of_trials = self._is_of_trials(design)
        if of_trials and design.baseline is None and design.candidate.weights is None:
            return proportion_bounds("bayes", self.counts().need()[0], level)
        return inference.posterior(design, level, of_trials=of_trials)[0]

    def interval_rivals(self) -> Iterator[Rival]:
        yield from super().interval_rivals()
        # A method that these data do not allow ends the search.
        with suppress(NoValue, StatsError):
            yield from self._clustered_rivals(self.card.plan.need())

    @_figure
    def variance(self) -> float:
        """The mean of the cells' sample variances; with no repetitions, the rows' own."""
        return self._variances().need()["within"]

    def variance_rivals(self) -> Iterator[Rival]:
        for name, value in (self._variances().value or {}).items():
            yield name, [exactly(value)]

    @_figure
    def effect_size(self, kind: str) -> float:
        design = self._test_design("effect_size", as_means=True)
        return self.estimate().need() if kind == "delta" else inference.standardised_effect(design, kind)

    @_figure
    def test(self) -> TestResult:
        test = self.claim.test
        if not test.node.is_given or test.method.value == "bayes":
            cause = "the bayes method gives none" if test.node.is_given else "no test is declared"
            advice = "state `p_positive`" if test.node.is_given else "add a `significance` block"
            key = next((key for key in ("p_value", "p_adjusted") if self.claim.states(key)), None)
            if key is None:
                raise NoValue
            raise self.claim.no_value(key, f"a p-value cannot be recomputed: {cause}", advice)
        if test.method.value is None or test.tails.value is None:
            raise NoValue
        design, alternative = self._test_design("p_value"), self._alternative()
        gate = self._gate().need()
        p, name = self._declared_test(design, alternative, gate)
        gate_p = gate_p_value(p.value, gate, alternative)
        stated = self.claim.probability("p_value")
        # `evallint compare` prints the gate's own p, which is as true a statement.
        if stated and not stated.agrees(p) and stated.agrees(exactly(gate_p)):
            p, name = exactly(gate_p), gate.method
        return TestResult(p, name, gate_p, gate.method)

    def _declared_test(self, design: Design, alternative: Alternative, gate: Contrast) -> inference.NamedP:
        test, plan = self.claim.test, self.card.plan.value
        if test.method.value == "permutation":
            return inference.permutation_test(design, alternative, test)
        if test.method.value == "bootstrap":
            replicates = self._replicates(design, test.resamples)
            return inference.bootstrap_test(design, alternative, replicates, test.resamples)
        try:
            return inference.student_test(
                design, alternative, pooled=bool(plan and plan.method == "pooled_t")
            )
        except StatsError:
            # Where every item gains the same, plain t is undefined and the gate's test may not be.
            return exactly(gate.p_value(alternative)), gate.method

    @_figure
    def _gate(self) -> Contrast:
        design = self._test_design("p_value")
        return gate_test(design, self._span(design))

    def _span(self, design: Design) -> float:
        """The range of a score: as the card declares it, or 1 if every cluster's mean is a fraction."""
        if self.card.range:
            return self.card.range[1] - self.card.range[0]
        return float(all(((one.totals >= 0) & (one.totals <= one.counts)).all() for one in design.arms))

    def _is_skewed(self) -> bool:
        plan = self.card.plan.value
        if self.is_tested and self.claim.states("contrast"):
            return self._gate().need().is_skewed and _has_many(self._test_design("p_value"))
        if plan is None or plan.method in BINOMIAL_METHODS or not self.claim.interval:
            return False
        self.interval().need()
        return self._interval_gate(plan).need().is_skewed and _has_many(self._interval_design(plan))

    @_figure
    def _interval_gate(self, plan: IntervalPlan) -> Contrast:
        design = self._interval_design(plan)
        return gate_test(design, self._span(design))

    def p_rivals(self) -> Iterator[Rival]:
        with suppress(NoValue, StatsError):
            design, alternative = self._test_design("p_value"), self._alternative()
            gate, student = self._gate().need(), partial(inference.student_test, alternative=alternative)
            yield f"the p of {gate.method}", [exactly(gate.p_value(alternative))]
            p, name = student(design)
            yield f"the p of {name}", [p]
            p, _ = student(design, pooled=True)
            yield "Student's pooled p, which a card asks for with `method: pooled_t`", [p]
            p, _ = student(self._test_design("p_value", as_means=True))
            yield "the p of unweighted cluster means, which are not this card's metric", [p]
            p, _ = student(self._design(self.card.estimator.need(), None))
            yield "the p that comes of taking the rows as independent", [p]
            p, name = inference.permutation_test(design, alternative, self.claim.test)
            if self._is_of_trials(design) and design.paired:
                yield f"the exact p of McNemar's test, or of {name}", [exactly(p.value)]
            else:
                yield f"the p of {name}", [exactly(p.value)]

    @_figure
    def p_positive(self) -> float:
        design = self._test_design("p_positive")
        return inference.posterior(design, 0.95, of_trials=self._is_of_trials(design))[1]

    @_figure
    def posterior_gate(self) -> float:
        positive = self.p_positive().need()
        if self.card.direction == -1:
            return gate_p_value(positive, self._gate().need(), "less")
        return gate_p_value(1 - positive, self._gate().need(), "greater")

    def is_rate(self) -> bool:
        return self.counts().value is not None

    @_figure
    def cluster_count(self) -> int:
        plan = self.card.plan.value
        unit = None if plan and plan.by_row else self._unit()
        return inference.clusters_in(self._design(self.card.estimator.need(), unit))

    @_figure
    def extent(self) -> Extent:
        sample = self._sample()
        arms, block = sample.designed, self.panel.roles.get("block")
        pools = block is not None and any(np.ptp(block.codes[rows]) > 0 for rows in arms)
        return Extent(
            pools,
            sum(int((~self.panel.is_complete[rows]).sum()) for rows in arms),
            derive(self.node, sample.overlap).value,
        )

    def _sample(self) -> Sample:
        return Sample(self.claim, self.panel)

    @_figure
    def _trials(self) -> list[Counts]:
        return self.counts().need()

    @_figure
    def _estimate_under(self, estimator: str) -> float:
        return point_estimate(self._design(estimator, self.panel.roles.get("cluster") or self._unit()))

    def _unit(self) -> Column | None:
        return unit_of(self.card, self.panel)

    def _design(
        self, estimator: str, unit: Column | None, *, as_means: bool = False, stratified: bool = False
    ) -> Design:
        key = (estimator, unit, as_means, stratified)
        design = self._designs.get(key) or self._sample().design(
            estimator, unit, as_means=as_means, stratified=stratified
        )
        if len(design.candidate.totals) <= _MOST_CLUSTERS_KEPT:
            self._designs[key] = design
        return design

    def _interval_design(self, plan: IntervalPlan) -> Design:
        unit = None if plan.by_row else self._unit()
        return self._design(self.card.estimator.need(), unit, stratified=plan.stratified)

    @_figure
    def _resampled(self, plan: IntervalPlan) -> Bounds:
        design = self._interval_design(plan)
        resamples = self.claim.test.resamples if plan.resamples is None else plan.resamples
        return inference.bootstrap_bounds(self._replicates(design, resamples), plan, resamples, design)

    def _is_tested_by_stratum(self) -> bool:
        test, stratum = self.claim.test, self.panel.roles.get("stratum")
        names = {fold(stratum.name), "stratum"} if stratum and test.method.value == "bootstrap" else set()
        return not names.isdisjoint(map(fold, test.strata))

    def _test_design(self, key: str, *, as_means: bool = False) -> Design:
        if not self.claim.states("contrast"):
            reason = f"'{self.claim.name}' has no contrast, so there is no difference to test or to size"
            place = key if self.claim.states(key) else "contrast"
            raise self.claim.no_value(place, reason, "add `contrast: {column: [candidate, baseline]}`")
        plan = self.card.plan.value
        stratified = bool(plan and plan.stratified) or self._is_tested_by_stratum()
        unit = self._sample().tested_unit
        return self._design(self.card.estimator.need(), unit, as_means=as_means, stratified=stratified)

    def _alternative(self) -> Alternative:
        if self.claim.test.tails.value == "two":
            return "two-sided"
        if self.card.direction is None:
            if self.claim.is_promoted or self.card.node["higher_is_better"].is_given:
                raise NoValue
            reason = f"a one-tailed test needs a direction, and card '{self.card.name}' declares none"
            raise self.card.no_value(self.card.node["higher_is_better"], reason, "add `higher_is_better`")
        return "greater" if self.card.direction > 0 else "less"

    def _replicates(self, design: Design, resamples: int) -> Floats:
        """The interval and the test share one run when they resample the same thing."""
        plan = self.card.plan.value
        seed = plan.seed if plan and plan.seed is not None else self.claim.test.seed.value or 0
        generator = (plan and plan.generator) or "numpy"
        arrays = (part for one in design.arms for part in one if part is not None)
        key = (digest(b"".join(array.tobytes() for array in arrays)), design.stratified, resamples)
        if key not in self._draws:
            self._draws[key] = bootstrap(design, resamples, abs(seed), generator)
        return self._draws[key]

    def _is_of_trials(self, design: Design) -> bool:
        counts = self.counts().value or []
        return [arm.trials for arm in counts] == [len(one.counts) for one in design.arms]

    def _clustered_rivals(self, plan: IntervalPlan) -> Iterator[Rival]:
        """Exact ones first, since a resampled one agrees with much by chance."""
        design = self._interval_design(plan)
        for level in dict.fromkeys((plan.level, *USUAL_LEVELS)):
            yield inference.student_bounds(design, level).as_rival
        estimate = value, error, _ = clustered_estimate(design)
        yield normal_bounds(estimate, plan.level).as_rival
        yield "the estimate ± one standard error", [exactly(value - error), exactly(value + error)]
        yield inference.gate_bounds(self._interval_gate(plan).need(), plan.level).as_rival
        if found := inference.simple_cluster_bounds(design, plan.level):
            yield found.as_rival
        if plan.method == "bootstrap" and (found := self._resampled(plan._replace(stratified=True)).value):
            yield "the stratified interval, which needs `stratified: true`", found.ends
        by_row = self._interval_design(plan._replace(by_row=True))
        low, high = inference.student_bounds(by_row, plan.level).ends
        slack = _ROUGHLY * (high.value - low.value)
        # Where the two methods give much the same, nearness to one tells nothing.
        is_apart = abs(self.interval().need().low.value - low.value) > 2 * slack
        if is_apart and plan.method not in BINOMIAL_METHODS:
            rough = [Expected(end.value, end.value - slack, end.value + slack) for end in (low, high)]
            yield "about what comes of taking the rows as independent", rough
        if plan.method in ("bootstrap", "bca") or len(design.candidate.totals) <= _MOST_CLUSTERS_KEPT:
            percentile = self._resampled(plan._replace(method="bootstrap", endpoints=None)).need()
            yield f"about {percentile.method}", percentile.ends
            bca = self._resampled(plan._replace(method="bca")).need()
            yield f"about {bca.method}, which a card asks for with `method: bca`", bca.ends
            twice = 2 * point_estimate(design)
            basic = [
                Expected(twice - end.value, twice - end.high, twice - end.low) for end in percentile.ends
            ]
            yield "about the basic (reverse percentile) bootstrap interval", basic[::-1]

    @_figure
    def _variances(self) -> dict[str, float]:
        sample = self._sample()
        if len(sample.designed) == 2:
            reason = "a within-cell variance belongs to one arm, not to a contrast"
            raise self.claim.no_value(
                "variance", reason, "state it in a claim with `where` and no `contrast`"
            )
        rows, values = sample.scores(self.card.estimator.need())[0]
        cells = within_cells(self.panel, rows, values)
        if cells is None:
            raise StatsError("no cell has two complete rows, so there is no variance")
        return {
            "within": cells.mean_variance,
            "the within-cell variance pooled by degrees of freedom": cells.pooled_variance,
            "the variance with n, not n − 1, as divisor": float(values.var()),
            "the variance of all the rows, which mixes cells": float(values.var(ddof=1)),
        }
