"""A panel's table, held against its design and its cards. The numerics load only when a table is named."""

import math
from collections.abc import Iterator

from evallint.adapters.studies import claims_of, panel_of, study_of
from evallint.checks.claims.figures import recomputations, why_not_recomputed
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.model.labels import design_sizes, label_of
from evallint.model.study import stages_of
lazy from evallint.analysis.panel import (
    card_faults,
    cartesian_faults,
    flow_faults,
    key_faults,
    status_faults,
    strata_faults,
)
lazy from evallint.model.panel import Panel


def panel_is_readable(context: Context, node: Node) -> Iterator[Failure]:
    field = panel_of(context, node.document)
    if (panel := field.value) is None:
        if field.fault and field.topic == "table":
            yield field.fault
        return
    # Every bad value is at `data`, where keeping one failure a place would hide a second column's.
    named = [card for card in study_of(context, node.document).cards if panel.has(label_of(card.column))]
    failures = [
        *filter(None, (panel.outcome(card).fault for card in named)),
        *why_not_recomputed(context, node, "table"),
    ]
    yield from {(failure.node.path, failure.reason): failure for failure in failures}.values()


def keys_are_unique(context: Context, node: Node) -> Iterator[Failure]:
    if panel := _legible_panel(context, node):
        yield from key_faults(panel)


def rows_fill_design(context: Context, node: Node) -> Iterator[Failure]:
    if panel := _legible_panel(context, node):
        yield from cartesian_faults(panel)


def strata_are_sound(context: Context, node: Node) -> Iterator[Failure]:
    if panel := _legible_panel(context, node):
        yield from strata_faults(panel)
        yield from why_not_recomputed(context, node, "strata")


def statuses_are_sound(context: Context, node: Node) -> Iterator[Failure]:
    if panel := _legible_panel(context, node):
        # Counts that add up to the design are off because rows were lost or doubled, and that is reported.
        total = sum(entry.number or 0 for entry in node["statuses"].children())
        is_explained = (
            len(panel.design) == len(panel.key) and math.prod(design_sizes(node)) == total != panel.size
        )
        yield from status_faults(panel, study_of(context, node.document).cards, with_counts=not is_explained)


def cards_fit_table(context: Context, node: Node) -> Iterator[Failure]:
    if panel := _legible_panel(context, node):
        cards = dict.fromkeys(each.card for each in recomputations(context, node))
        faults = (fault for card in cards for fault in card_faults(panel, card))
        # Cards that share a field through an alias share the fault.
        yield from {fault.node.locate(): fault for fault in faults}.values()


def flow_fits_table(context: Context, flow: Node) -> Iterator[Failure]:
    stages = list(stages_of(flow))
    if (
        stages
        and not context.is_invalid(flow)
        and (panel := _legible_panel(context, flow.document.root["panel"]))
    ):
        selected = (size for each in claims_of(context, flow) for size in each.sizes().value or ())
        yield from flow_faults(panel, stages, selected)


def _legible_panel(context: Context, node: Node) -> Panel | None:
    return None if context.is_invalid(node) else panel_of(context, node.document).value
