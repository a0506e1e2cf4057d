"""What a claim's figures are held against. Here that is its own counts; subclasses have a panel or a run."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evallint.core.spelling import fold
from evallint.documents.nodes import Node
from evallint.model.field import Field, NoValue, Record, derived, derived_by
from evallint.model.figure import Counts, Expected, all_agree, exactly
from evallint.model.labels import label_of
from evallint.model.study import Claim
from evallint.model.written_card import BINOMIAL_METHODS, POOLED_ESTIMATORS, IntervalPlan
from evallint.stats.contrast import Estimate
from evallint.stats.distributions import PROPORTION_METHODS, k_for_level, proportion_interval, wilson_interval

type Rival = tuple[str, list[Expected]]
"""What a wrong figure may really be, in words that follow "is", and its value or its two ends."""

USUAL_LEVELS = (0.9, 0.95, 0.99)


class Bounds(NamedTuple):
    """A recomputed interval."""

    low: Expected
    high: Expected
    method: str
    near: Sequence[Expected] = ()
    """For a bootstrap that is reproduced to the digit, where other draws may put its ends."""

    @property
    def ends(self) -> list[Expected]:
        return [self.low, self.high]

    @property
    def as_rival(self) -> Rival:
        return self.method, self.ends


class TestResult(NamedTuple):
    p: Expected
    method: str
    gate_p: float
    """At least `p`: what a promotion is judged on."""
    gate_method: str


class Overlap(NamedTuple):
    """How many items the arms of a contrast have rows for."""

    candidate: int
    baseline: int
    shared: int
    unscored: int
    """For a promotion, those that the baseline has a score for, and the candidate has not."""


class Evidence(Record):
    """A claim with its recomputed figures. One that cannot be had is an unknown field, with the reason."""

    FIELDS = frozenset(
        """name card namesake is_promoted is_contrast is_bootstrapped has_data has_no_width splits_items
        is_skewed clusters candidate_items baseline_items shared_items is_meant_paired recomputed_estimate
        recomputed_interval recomputed_p""".split()  # noqa: SIM905
    )

    def __init__(self, claim: Claim, *, has_data: bool = True) -> None:
        super().__init__(claim.node)
        self.claim, self.card, self.name = claim, claim.card, claim.name
        self.is_promoted, self.is_contrast = claim.is_promoted, claim.is_contrast
        self.has_data = has_data
        """Whether the document names data for it, readable or not."""
        self.namesake: Node | None = None
        """The id of an earlier claim that has the same one."""

    @property
    def is_tested(self) -> bool:
        return self.is_promoted or self.claim.states("p_value") or self.claim.states("p_adjusted")

    @property
    def is_bootstrapped(self) -> bool:
        """Whether an interval that it states, or a test that it rests on, is a bootstrap."""
        claim, plan = self.claim, self.card.plan.value
        is_declared = claim.test.node.is_given and claim.test.method.value == "bootstrap"
        return (self.is_tested and is_declared) or bool(
            claim.states("interval") and plan and plan.method in ("bootstrap", "bca")
        )

    @property
    def has_no_width(self) -> bool:
        return self.claim.interval is not None and len({end.value for end in self.claim.interval}) == 1

    @derived
    def is_skewed(self) -> bool:
        return self._is_skewed()

    @derived
    def splits_items(self) -> bool:
        """Whether its interval takes for independent several rows of one item."""
        plan = self.card.plan.need()
        if not self.claim.interval or not (plan.by_row or plan.method in BINOMIAL_METHODS):
            return False
        sizes = self.sizes().need()
        return 1 < sizes[-1] < sizes[0] and not self.card.is_descriptive

    @derived
    def candidate_items(self) -> int:
        return self.overlap().need().candidate

    @derived
    def baseline_items(self) -> int:
        return self.overlap().need().baseline

    @derived
    def shared_items(self) -> int:
        return self.overlap().need().shared

    @property
    def is_meant_paired(self) -> bool:
        """Systems are compared on the same items, unless the test is online or declared unpaired."""
        test, surface = self.claim.test, self.node.document.root["panel"]["columns"]["surface"]
        if type(declared := test.node["paired"].value) is bool:
            return declared
        columns = set(map(fold, self.node["contrast"].mapping))
        return not test.online.value and not columns.isdisjoint(("surface", fold(label_of(surface))))

    @derived
    def recomputed_estimate(self) -> float:
        return self.estimate().need()

    @derived
    def recomputed_interval(self) -> list[float]:
        return [end.value for end in self.interval().need().ends]

    @derived
    def recomputed_p(self) -> float:
        return self.test().need().p.value

    @derived
    def clusters(self) -> int:
        return self.cluster_count().need()

    @derived_by
    def cluster_count(self) -> int:
        raise NoValue

    def _is_skewed(self) -> bool:
        raise NoValue

    def recomputed(self, key: str) -> list[Field[Any]]:
        """What the figures under one of the claim's keys are held against."""
        if key == "effect_size":
            return list(map(self.effect_size, self.claim.effect_sizes))
        return [getattr(self, {"n": "sizes", "p_value": "test", "p_adjusted": "test"}.get(key, key))()]

    @derived_by
    def overlap(self) -> Overlap:
        raise NoValue

    @derived_by
    def sizes(self) -> list[int]:
        """Each count that `n` may mean. The first is of an arm's rows, and the last of the items."""
        raise NoValue

    @derived_by
    def standard_error(self) -> float:
        """Of the estimate. Counts give it only roughly, as if all rows were independent."""
        return math.hypot(*(_of_counts(counts).standard_error for counts in self._trials().need()))

    @derived_by
    def counts(self, estimator: str = "") -> list[Counts]:
        """Events out of the rows that the card counts, or that another estimator would."""
        raise NoValue

    @derived_by
    def estimate(self) -> float:
        card, counts = self.card, self._trials().need()
        if not card.node["aggregation"].is_given or card.estimator.need() in POOLED_ESTIMATORS:
            return rate_of(counts)
        # With one row an item, the mean of the items' means is the mean of the rows.
        is_even = self.claim.rows_per_item == 1 and counts[0].trials == counts[-1].trials
        if card.estimator.value != "equal_query" or not is_even:
            raise NoValue
        return rate_of(counts)

    def known_estimate(self) -> Expected | None:
        """The recomputed one, or with no data all that the stated one may stand for."""
        if (value := self.estimate().value) is not None:
            return exactly(value)
        figure = self.claim.figure("estimate")
        return figure.span if figure else None

    def known_interval(self) -> list[float]:
        """The recomputed one, or else the stated one, if there is either."""
        bounds = self.interval().value
        return [end.value for end in (bounds.ends if bounds else self.claim.interval or ())]

    def estimate_source(self) -> str:
        return " minus ".join(map(str, self.claim.counts)) + " is"

    def estimate_rivals(self) -> Iterator[Rival]:
        yield from ()

    @derived_by
    def interval(self) -> Bounds:
        """Tools differ in the details of a method, so this is the form that the claim used, if it used one."""
        stated, first = self.claim.interval, None
        for bounds in self._intervals(self.card.plan.need()):
            first = first or bounds
            if not stated or all_agree(stated, bounds.ends):
                return bounds
            if all_agree(stated, (clipped := self._clipped(bounds)).ends):
                return clipped
        assert first is not None
        return first

    def _intervals(self, plan: IntervalPlan) -> Iterator[Bounds]:
        """At least one."""
        counts = self._trials().need()
        if plan.method in BINOMIAL_METHODS and len(counts) == 2:
            name = PROPORTION_METHODS[plan.method]
            reason = f"a {name} interval is for one proportion, so this contrast's cannot be recomputed"
            raise self.claim.no_value("interval", reason, "use a card whose method is tango, t or bootstrap")
        is_of_trials = len(counts) == 1 and (plan.by_row or self.claim.rows_per_item == 1)
        if plan.method in BINOMIAL_METHODS or (plan.method == "bayes" and is_of_trials):
            yield proportion_bounds(plan.method, counts[0], plan.level)
        elif plan.method == "normal" and is_of_trials:
            yield normal_bounds(_of_counts(counts[0]), plan.level)
        else:
            raise NoValue

    def _clipped(self, bounds: Bounds) -> Bounds:
        if (limits := self.limits()) is None:
            return bounds
        low, high = (Expected._make(min(max(x, limits.low), limits.high) for x in end) for end in bounds.ends)
        return bounds._replace(low=low, high=high)

    def interval_rivals(self) -> Iterator[Rival]:
        counts, level = self._trials().value or [], self.card.plan.need().level
        if len(counts) != 1:
            return
        normal = normal_bounds(_of_counts(counts[0]), level)
        yield "the normal (Wald) interval", normal.ends
        yield "the normal (Wald) interval", self._clipped(normal).ends
        for other in USUAL_LEVELS:
            yield proportion_bounds("wilson", counts[0], other).as_rival
        ends = wilson_interval(*counts[0], math.erf(1.96 / math.sqrt(2)))
        yield "Wilson's interval with z rounded to 1.96", list(map(exactly, ends))
        for method in PROPORTION_METHODS:
            yield proportion_bounds(method, counts[0], level).as_rival

    def limits(self) -> Expected | None:
        """The range of the estimate, where the metric has one."""
        ends = self.card.range or ((0, 1) if self.is_rate() else None)
        if ends is None:
            return None
        low, high = (ends[0] - ends[1], ends[1] - ends[0]) if self.is_contrast else ends
        return Expected(low, low, high)

    @derived_by
    def variance(self) -> float:
        (events, trials), *others = self._trials().need()
        repeats = self.claim.card.node["repeats"].number
        # The counts of several cells do not tell how the events fall among them.
        if others or trials < 2 or trials > (repeats or trials):
            raise NoValue
        return events * (trials - events) / (trials * (trials - 1))

    def variance_rivals(self) -> Iterator[Rival]:
        yield from ()

    @derived_by
    def effect_size(self, kind: str) -> float:
        """Of candidate minus baseline."""
        if kind != "delta":
            raise NoValue
        return self.estimate().need()

    @derived_by
    def test(self) -> TestResult:
        raise NoValue

    def p_rivals(self) -> Iterator[Rival]:
        yield from ()

    @derived_by
    def p_positive(self) -> float:
        raise NoValue

    @derived_by
    def posterior_gate(self) -> float:
        """The chance that Δ is not favourable, which a promotion under `bayes` is judged on."""
        raise NoValue

    def is_rate(self) -> bool:
        plan = self.claim.card.plan.value
        is_binomial = plan is not None and plan.method in (*BINOMIAL_METHODS, "tango")
        return self.claim.states("counts") or is_binomial or self.claim.card.has_binary_event

    @derived_by
    def _trials(self) -> list[Counts]:
        if not self.claim.counts or not all(counts.is_possible for counts in self.claim.counts):
            raise NoValue
        return self.claim.counts


def rate_of(counts: list[Counts]) -> float:
    return counts[0].rate - (counts[1].rate if len(counts) == 2 else 0)


def bounds_of(ends: Sequence[float], level: float, name: str) -> Bounds:
    return Bounds(exactly(ends[0]), exactly(ends[1]), f"the {level * 100:g}% {name}")


def proportion_bounds(method: str, counts: Counts, level: float) -> Bounds:
    ends = proportion_interval(method, *counts, level)
    return bounds_of(ends, level, f"{PROPORTION_METHODS[method]} interval of {counts}")


def normal_bounds(estimate: Estimate, level: float) -> Bounds:
    """Tools divide the variance by n or by n − 1, and may round z to two decimals."""
    value, error, df = estimate
    z = k_for_level(level)
    least, most = min(z, round(z, 2)) * error / math.sqrt(1 + 1 / df), max(z, round(z, 2)) * error
    low = Expected(value - z * error, value - most, value - least)
    high = Expected(value + z * error, value + least, value + most)
    return Bounds(low, high, f"the {level * 100:g}% normal interval")


def _of_counts(counts: Counts) -> Estimate:
    df = max(counts.trials - 1, 1)
    return Estimate(counts.rate, math.sqrt(counts.rate * (1 - counts.rate) / df), df)
