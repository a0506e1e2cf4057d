"""Rule functions about a panel and a denominator flow. The numerics load only when a table is named."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from evallint.claims.claim_rules import obstacles_to
from evallint.claims.flow import stages_of
from evallint.claims.labels import designed_levels, label_of
from evallint.claims.obstacles import Obstacle, attempt, if_possible
from evallint.claims.recipe import Recipe
from evallint.claims.study import panel_of, study_of
from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.spelling import counted

if TYPE_CHECKING:
    from evallint.claims.panel import Panel


@check(piecewise=True)
def panel_is_readable(context: Context, node: Node) -> Iterator[Failure]:
    panel = panel_of(context, node.document)
    if isinstance(panel, Obstacle):
        yield from filter(None, [panel.failure])
    elif panel is not None:
        # Every bad value is at `data`, where keeping one failure a place would hide a second column's.
        recipes = [r for r in study_of(context, node.document).recipes if panel.has(label_of(r.column))]
        outcomes = [attempt(lambda: panel.outcome(recipe)) for recipe in recipes]  # noqa: B023
        failures = [each.failure for each in outcomes if isinstance(each, Obstacle) and each.failure]
        failures += obstacles_to(context, node, "table")
        yield from {(failure.node.path, failure.reason): failure for failure in failures}.values()


@check(piecewise=True)
def cells_match_design(context: Context, node: Node) -> Iterator[Failure]:
    stated, sizes = node["cells"], design_sizes(node)
    if type(stated.value) is not int:
        return
    if sizes and stated.value != math.prod(sizes):
        product = " × ".join(map(str, sizes)) + f" = {math.prod(sizes):,}" * (len(sizes) > 1)
        is_complete_count = stated.value == node["statuses"]["complete"].value
        advice = "a missing response changes its row's status, not the count of cells" * is_complete_count
        reason = f"'cells' is {stated.value:,}, but the design has {product}"
        yield Failure(stated, reason, f"expected {math.prod(sizes)}", advice)
    panel = None if node["design"].is_given else _legible_panel(context, node)
    if panel and stated.value != panel.size:
        reason = f"'cells' is {stated.value:,}, but {panel.name} has {counted(panel.size, 'row')}"
        yield Failure(
            stated,
            reason,
            f"expected {panel.size}",
            "count the missing rows too" * (stated.value < panel.size),
        )


@check(piecewise=True)
def keys_are_unique(context: Context, node: Node) -> Iterator[Failure]:
    if panel := _legible_panel(context, node):
        from evallint.claims.panel_design import key_faults

        yield from key_faults(panel)


@check(piecewise=True)
def rows_fill_design(context: Context, node: Node) -> Iterator[Failure]:
    if panel := _legible_panel(context, node):
        from evallint.claims.panel_design import cartesian_faults

        yield from cartesian_faults(panel)


@check(piecewise=True)
def strata_are_sound(context: Context, node: Node) -> Iterator[Failure]:
    if panel := _legible_panel(context, node):
        from evallint.claims.panel_design import strata_faults

        yield from strata_faults(panel)
        yield from obstacles_to(context, node, "strata")


@check()
def weights_name_data_strata(context: Context, card: Node) -> Iterator[Failure]:
    """For CARD.WEIGHTS: the strata that the table beside a target-weighted card really has."""
    recipe = Recipe(card, card)
    if if_possible(lambda: recipe.estimator == "target_weighted" and recipe.weights):
        panel = _legible_panel(context, card.document.root["panel"])
        if panel and "stratum" in panel.roles:
            from evallint.claims.panel_design import unweighted_strata

            yield from unweighted_strata(panel, recipe)


@check(piecewise=True)
def statuses_are_sound(context: Context, node: Node) -> Iterator[Failure]:
    if panel := _legible_panel(context, node):
        from evallint.claims.panel_states import status_faults

        # Counts that add up to the design are off because rows were lost or doubled, and that is reported.
        total = sum(entry.number or 0 for entry in node["statuses"].children())
        is_explained = (
            len(panel.design) == len(panel.key) and math.prod(design_sizes(node)) == total != panel.size
        )
        yield from status_faults(
            panel, study_of(context, node.document).recipes, with_counts=not is_explained
        )


@check(piecewise=True)
def flow_is_accounted(context: Context, node: Node) -> Iterator[Failure]:
    for stage in stages_of(node):
        before, entered, kept, lost = stage.before, stage.entered, stage.kept, sum(stage.excluded.values())
        if before is not None and entered != before:
            reason = f"'{stage.name}' takes in {entered:,}, but the stage before it kept {before:,}"
            yield Failure(stage.node["in"], reason, f"expected {before}")
        elif entered != kept + lost:
            gap = entered - kept - lost
            cause = f"that leaves {gap:,} unaccounted for" if gap > 0 else f"that is {-gap:,} too many"
            reason = f"'{stage.name}' takes in {entered:,}, keeps {kept:,} and excludes {lost:,}; {cause}"
            yield Failure(stage.node["kept"], reason)


def design_sizes(node: Node) -> list[int]:
    """Each factor's count of levels, or nothing if one is not legible."""
    sizes = [
        levels if isinstance(levels, int) else len({*map(label_of, levels or ())})
        for levels in map(designed_levels, node["design"].children())
    ]
    return sizes if node["design"].mapping and all(0 < size < 10**15 for size in sizes[:100]) else []


def _legible_panel(context: Context, node: Node) -> Panel | None:
    panel = panel_of(context, node.document)
    return None if isinstance(panel, Obstacle) or context.is_silenced(node.path) else panel
