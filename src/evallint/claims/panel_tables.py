"""An audit's tables of the panel itself: drift, variation within cells, and where its rows went."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from evallint.claims.claim_tables import Row
from evallint.claims.labels import label_of
from evallint.claims.obstacles import if_possible
from evallint.claims.panel import Panel
from evallint.claims.panel_states import status_counts
from evallint.claims.recipe import Recipe
from evallint.claims.time_scales import by_surface
from evallint.sheets import Chart, Table
from evallint.spelling import fold


def tables(panel: Panel, recipes: list[Recipe]) -> Iterator[Table]:
    drift: list[Row] = []
    within: list[Row] = []
    for recipe in {fold(label_of(recipe.column)): recipe for recipe in recipes}.values():
        outcome = if_possible(partial(panel.outcome, recipe))
        for surface, blocks in by_surface(panel, outcome) if outcome is not None else ():
            series = " · ".join(filter(None, (label_of(recipe.column), surface)))
            for block, rows, mean, cells in blocks:
                place: Row = {"series": series, "block": block or None}
                if len(blocks) > 1:
                    drift.append(place | {"rows": rows, "mean": mean, "change": mean - blocks[0].mean})
                if cells:
                    counts: Row = {"cells": cells.cells, "disagreeing": cells.disagreeing}
                    within.append(place | counts | {"variance": cells.mean_variance})
    places = {"series": "Outcome", "block": "Block"}
    yield Table(
        "drift",
        "Drift between blocks",
        places | {"rows": "Complete rows", "mean": "Mean", "change": "Change from the first"},
        drift,
        ("Drift is descriptive: it does not show what changed.",),
        Chart("lines", "block", "mean", series="series"),
    )
    yield Table(
        "within_cell",
        "Variation within cells",
        places
        | {"cells": "Repeated cells", "disagreeing": "Cells that disagree", "variance": "Mean variance"},
        within,
    )
    yield Table(
        "statuses",
        "Denominator flow of the panel",
        {"status": "Status", "rows": "Rows", "share": "Share"},
        [{"status": name, "rows": n, "share": n / panel.size} for name, n in status_counts(panel).items()],
        (f"{panel.name} has {panel.size:,} rows.",),
    )
