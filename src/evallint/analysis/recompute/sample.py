"""A claim's rows: selected, scored under its card's policy, and gathered into a design for any estimator."""

from typing import NamedTuple

import numpy as np

from evallint.analysis.panel import weight_faults, weights_by_code
from evallint.analysis.recompute.evidence import Overlap
from evallint.core.spelling import did_you_mean, fold, listing
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.values import show
from evallint.model.columns import Column, combined_codes
from evallint.model.field import NoValue, whole_count
from evallint.model.labels import label_of, labels_in
from evallint.model.panel import MOST_STATUSES, Panel
from evallint.model.study import Claim
from evallint.model.written_card import POOLED_ESTIMATORS, WEIGHTED_ESTIMATORS, WrittenCard
from evallint.stats.arrays import Floats, Indices
from evallint.stats.design import Design, arm

type Filter = tuple[Column, list[int]]
"""A column, and the codes of the levels to keep."""


def filters_of(claim: Claim, panel: Panel) -> list[list[Filter]]:
    """For each arm, candidate first."""
    where, contrast = claim.node["where"], claim.node["contrast"]
    if where.is_given and type(where.value) is not dict:
        raise NoValue
    common = [_filter(panel, panel.column_keyed(entry), entry) for entry in where.children()]
    if not contrast.is_given:
        return [common]
    entries = contrast.children()
    if len(contrast.mapping) != 1 or len(entries[0].items()) != 2:
        raise NoValue
    column = panel.column_keyed(entries[0])
    candidate, baseline = (_filter(panel, column, side) for side in entries[0].items())
    if set(candidate[1]) & set(baseline[1]):
        reason = f"both arms of '{claim.name}' hold the same {column.name}"
        raise claim.no_value("contrast", reason, "name the candidate and then the baseline")
    return [[*common, candidate], [*common, baseline]]


def rows_of(panel: Panel, filters: list[Filter]) -> Indices:
    if not filters:
        return np.arange(panel.size)
    # Starting from the narrowest keeps a claim about one query cheap in a long table.
    (column, codes), *others = sorted(filters, key=lambda kept: kept[0].sizes[kept[1]].sum())
    rows = column.rows_at(codes)
    for column, codes in others:
        rows = rows[column.is_among(codes, rows)]
    return rows


def describe(filters: list[Filter]) -> str:
    parts = (f"{column.name} {listing((column.levels[c] for c in codes), 'or')}" for column, codes in filters)
    return listing(parts) or "any key"


def _filter(panel: Panel, column: Column, wanted: Node) -> Filter:
    codes = set()
    for label in labels_in(wanted):
        code = column.code_of(label) if label_of(label) else None
        if code is None:
            advice = did_you_mean(label_of(label), column.levels[:2000])
            advice = advice or f"it has {listing(map(show, column.levels[:2000]))}"
            reason = f"no row of {panel.name} has the {column.name} {show(label_of(label) or label.value)}"
            raise NoValue(Failure(label, reason, "selects nothing", advice))
        codes.add(code)
    if not codes:
        raise NoValue(Failure(wanted, f"an empty list of '{column.name}' selects no row"))
    return column, sorted(codes)


_CLUSTER_WORDS = ("query", "queries", "queryid", "item", "items", "cluster")


def unit_of(card: WrittenCard, panel: Panel) -> Column | None:
    """What varies independently: the column that the card resamples, or else the panel's cluster."""
    node, cluster = card.cluster, panel.roles.get("cluster")
    name = label_of(node)
    if panel.has(name):
        return panel.column(name, node)
    if name and not (cluster and fold(name) in _CLUSTER_WORDS):
        reason = f"card '{card.name}' resamples {show(name)}, but {panel.name} has no such column"
        raise card.no_value(node, reason, "name the cluster column, or `row`", "table")
    return cluster


class ArmScores(NamedTuple):
    """One arm's rows that count, and what each scores."""

    rows: Indices
    values: Floats


class Sample:
    """Holds row numbers, so it is built for one figure and then dropped."""

    def __init__(self, claim: Claim, panel: Panel) -> None:
        self.claim, self.panel, self.card = claim, panel, claim.card
        self.filters = filters_of(claim, panel)
        self.outcome = panel.outcome(claim.card).need()
        self.designed = [rows_of(panel, filters) for filters in self.filters]
        for filters, rows in zip(self.filters, self.designed, strict=True):
            if not len(rows):
                raise self._nothing(f"no row of {panel.name} has {describe(filters)}")

    @property
    def tested_unit(self) -> Column | None:
        """A test never splits a query, so the card's column serves only if it keeps each one whole."""
        unit, cluster = unit_of(self.card, self.panel), self.panel.roles.get("cluster")
        if cluster:
            return unit if unit and not len(unit.rows_that_split(cluster)[0]) else cluster
        if unit in (None, self.panel.roles.get("repetition")):
            self.refuse_dependent_rows("be tested", self._sign_of_pairs())
        return unit

    def refuse_dependent_rows(self, action: str, sign: str = "") -> None:
        """For a figure that would take every row for an independent item."""
        if sign := sign or self._sign_of_repeats():
            reason = f"'{self.claim.name}' cannot {action}: {sign}, but the panel names no cluster column"
            advice = "name the column of items or queries as `cluster` under `columns`"
            raise NoValue(Failure(self.panel.node["columns"], reason, help=advice))

    def overlap(self) -> Overlap | None:
        """For a contrast in a panel that names its clusters."""
        cluster = self.panel.roles.get("cluster")
        if cluster is None or len(self.designed) < 2:
            return None
        ours, theirs = map(cluster.levels_on, self.designed)
        scored = wanted = ours
        if self.claim.is_promoted:
            scored, wanted = (cluster.levels_on(arm.rows) for arm in self.scores(self.card.estimator.need()))
        counts = (ours, theirs, ours & theirs, wanted & ~scored)
        return Overlap(*(int(each.sum()) for each in counts))

    def sizes(self) -> list[int]:
        """Each count that `n` may mean: of rows or of items, in an arm or in both."""
        scored = [arm.rows for arm in self.scores(self.card.estimator.value or "complete_row")]
        sizes = []
        for arms in (scored, self.designed):
            sizes += [*map(len, arms), sum(map(len, arms))]
        if cluster := self.panel.roles.get("cluster"):
            items = [np.unique(cluster.codes[rows]) for rows in scored]
            shared, either = np.intersect1d(items[0], items[-1]), np.union1d(items[0], items[-1])
            sizes += map(len, (shared, either, *reversed(items)))
        return sizes

    def scores(self, estimator: str) -> list[ArmScores]:
        status = self.panel.roles.get("status")
        # A compound card's policy is its estimator, so any other estimator is tried without it.
        has_policy = status and self.card.estimator.value != "designed_event"
        levels = status.levels[:MOST_STATUSES] if status and has_policy else []
        zeroed = [code for code, level in enumerate(levels) if self.card.policy(level) == "score_zero"]
        arms = []
        for filters, rows in zip(self.filters, self.designed, strict=True):
            values, missing = self.outcome.take(rows), ~self.panel.is_complete.take(rows)
            values[missing] = 0.0 if estimator == "designed_event" else np.nan
            if status and zeroed:
                values[missing & status.is_among(zeroed, rows)] = 0.0
            counted = ~np.isnan(values)
            if not counted.any():
                raise self._nothing(f"no row of {self.panel.name} with {describe(filters)} is complete")
            arms.append(ArmScores(rows[counted], values[counted]))
        return arms

    def design(
        self, estimator: str, unit: Column | None, *, as_means: bool = False, stratified: bool = False
    ) -> Design:
        """With no `unit`, each row is one. `as_means` gives every query one vote, whatever the estimator."""
        query = self.panel.roles.get("cluster") or unit_of(self.card, self.panel)
        by_query = as_means or estimator not in POOLED_ESTIMATORS
        if query is None and estimator == "equal_query":
            reason = f"card '{self.card.name}' is equal_query, but the panel names no cluster column"
            raise NoValue(Failure(self.panel.node["columns"], reason, help="add `cluster:` under `columns`"))
        arms = self.scores(estimator)
        if by_query and query:
            arms = self._on_shared(arms, query)
        sums = [self._sums(scores, unit, query if by_query else None) for scores in arms]
        present = [counts > 0 for _, counts in sums]
        paired = len(arms) == 2 and bool((present[0] & present[1]).any())
        if paired:
            present = [present[0] | present[1]] * 2
        weighted = estimator in WEIGHTED_ESTIMATORS
        strata = self._strata(arms, unit) if weighted or stratified else np.zeros(len(present[0]), np.intp)
        built = [
            arm(totals[kept], counts[kept], strata[kept], self._weights(estimator, i, arms[i]))
            for i, ((totals, counts), kept) in enumerate(zip(sums, present, strict=True))
        ]
        return Design(built[0], built[1] if len(built) == 2 else None, paired, stratified)

    def _sign_of_pairs(self) -> str:
        (first, second), test = self.designed, self.claim.test
        is_unpaired = test.online.value or test.node["paired"].value is False
        for column in filter(None, (*self.panel.design, None if is_unpaired else self.panel.item_column)):
            shared = np.intersect1d(column.codes[first], column.codes[second])
            if len(shared) > 1 and column not in self.panel.roles.values():
                return f"its arms share the levels of '{column.name}'"
        return ""

    def _sign_of_repeats(self) -> str:
        """What shows that an arm's rows are repeats of several items, if anything does."""
        panel, rows = self.panel, self.designed[0]
        if "repetition" in panel.roles and len(np.unique(combined_codes(panel.key, rows))) < len(rows):
            return "its rows are repeats of several items"
        if (column := panel.item_column) and column not in panel.roles.values():
            items = len(np.unique(column.codes[rows]))
            sign = f"its {len(rows):,} rows have {items:,} values of '{column.name}'"
            return sign if 1 < items < len(rows) else ""
        repeats = whole_count(self.card.node["repeats"]) or 1
        if "repetition" not in panel.roles and 1 < repeats < len(rows):
            return f"its card has {repeats:,} repeats of each item"
        return ""

    def _on_shared(self, arms: list[ArmScores], query: Column) -> list[ArmScores]:
        """A query that only one arm completed has no difference to give."""
        seen = [query.levels_on(scores.rows) for scores in arms]
        shared = seen[0] & seen[-1]
        if not shared.any() or np.array_equal(seen[0], seen[-1]):
            return arms
        if 2 * shared.sum() < min(each.sum() for each in seen):
            reason = (
                f"the arms of '{self.claim.name}' share {shared.sum():,} of {(seen[0] | seen[1]).sum():,} "
                f"clusters, so they are neither paired nor independent"
            )
            raise self.claim.no_value(
                "contrast", reason, "give different items different ids, or narrow `where`"
            )
        kept = [shared[query.codes[scores.rows]] for scores in arms]
        return [ArmScores(rows[keep], values[keep]) for (rows, values), keep in zip(arms, kept, strict=True)]

    def _sums(self, scores: ArmScores, unit: Column | None, query: Column | None) -> tuple[Floats, Floats]:
        units, span = self._units(scores, unit)
        if query is None or query is unit:
            totals, counts = _add_up(units, scores.values, span), _add_up(units, None, span)
            return (totals / np.maximum(counts, 1), np.sign(counts)) if query else (totals, counts)
        queries = query.codes[scores.rows]
        shares = 1 / np.bincount(queries)[queries]
        return _add_up(units, scores.values * shares, span), _add_up(units, shares, span)

    def _units(self, scores: ArmScores, unit: Column | None) -> tuple[Indices, int]:
        return (unit.codes[scores.rows], len(unit.levels)) if unit else (scores.rows, self.panel.size)

    def _stratum(self) -> Column:
        if "stratum" not in self.panel.roles:
            reason = f"card '{self.card.name}' needs strata, but the panel names no stratum column"
            failure = Failure(self.panel.node["columns"], reason, help="add `stratum:` under `columns`")
            raise NoValue(failure, "strata")
        return self.panel.roles["stratum"]

    def _strata(self, arms: list[ArmScores], unit: Column | None) -> Indices:
        stratum = self._stratum()
        pooled = ArmScores(np.concatenate([scores.rows for scores in arms]), arms[0].values)
        units, span = self._units(pooled, unit)
        strata = np.zeros(span, np.intp)
        strata[units] = stratum.codes[pooled.rows]
        is_split = bool((strata[units] != stratum.codes[pooled.rows]).any())
        if len(stratum.blank_rows) or (is_split and unit is self.panel.roles.get("cluster")):
            raise NoValue
        if is_split:
            reason = f"card '{self.card.name}' resamples clusters that lie in more than one stratum"
            raise self.card.no_value(self.card.cluster, reason, topic="strata")
        return strata

    def _weights(self, estimator: str, index: int, scores: ArmScores) -> Floats | None:
        if estimator not in WEIGHTED_ESTIMATORS:
            return None
        stratum, filters = self._stratum(), self.filters[index]
        weights = stratum.levels_on(self.designed[index]).astype(np.float64)
        if estimator == "target_weighted" and self.card.weights.need():
            # Selecting strata by name narrows the target to them. Losing one in any other way is a fault.
            is_narrowed = any(column is stratum for column, _ in filters)
            weights = self._declared_weights(stratum) * (weights if is_narrowed else 1)
        empty = np.flatnonzero((weights > 0) & ~stratum.levels_on(scores.rows))
        if len(empty):
            names = listing(show(stratum.levels[code]) for code in empty)
            reason = f"the weighted stratum {names} has no complete row{_among(filters)}"
            advice = "collect rows for it, or use a card that gives it no weight"
            raise NoValue(Failure(self.claim.node["card"], reason, help=advice), "strata")
        return weights

    def _declared_weights(self, stratum: Column) -> Floats:
        if fault := next(weight_faults(self.panel, self.card), None):
            raise NoValue(fault, "strata")
        by_code = weights_by_code(stratum, self.card)
        return np.array([by_code.get(code, 0.0) for code in range(len(stratum.levels))])

    def _nothing(self, reason: str) -> NoValue:
        status = self.panel.roles.get("status")
        if status and not self.panel.completed_levels.any():
            return NoValue()
        key = "where" if self.claim.states("where") else "contrast"
        return self.claim.no_value(key, reason, "a claim needs at least one complete row in each arm")


def _add_up(codes: Indices, values: Floats | None, span: int) -> Floats:
    """The sum of the values under each code, or with no values their count."""
    return np.bincount(codes, values, span).astype(np.float64)


def _among(filters: list[Filter]) -> str:
    return f" with {describe(filters)}" if filters else ""
