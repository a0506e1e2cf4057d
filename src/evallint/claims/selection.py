"""The rows that a claim is about: those that `where` keeps, in one arm or in a contrast's two."""

from __future__ import annotations

import numpy as np

from evallint.claims.claim import Claim
from evallint.claims.columns import Column
from evallint.claims.labels import label_of, labels_in
from evallint.claims.obstacles import Obstacle
from evallint.claims.panel import Panel
from evallint.documents.nodes import Node
from evallint.language.failures import Failure
from evallint.language.values import show
from evallint.spelling import did_you_mean, listing
from evallint.stats.arrays import Indices

Filter = tuple[Column, list[int]]
"""A column, and the codes of the levels to keep."""


def filters_of(claim: Claim, panel: Panel) -> list[list[Filter]]:
    """For each arm, candidate first."""
    where, contrast = claim.node["where"], claim.node["contrast"]
    if where.is_given and type(where.value) is not dict:
        raise Obstacle
    common = [_filter(panel, panel.column_keyed(entry), entry) for entry in where.children()]
    if not contrast.is_given:
        return [common]
    entries = contrast.children()
    if len(contrast.mapping) != 1 or len(entries[0].items()) != 2:
        raise Obstacle
    column = panel.column_keyed(entries[0])
    candidate, baseline = (_filter(panel, column, side) for side in entries[0].items())
    if set(candidate[1]) & set(baseline[1]):
        reason = f"both arms of '{claim.name}' hold the same {column.name}"
        raise claim.obstacle("contrast", reason, "name the candidate and then the baseline")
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
            raise Obstacle(Failure(label, reason, "selects nothing", advice))
        codes.add(code)
    if not codes:
        raise Obstacle(Failure(wanted, f"an empty list of '{column.name}' selects no row"))
    return column, sorted(codes)
