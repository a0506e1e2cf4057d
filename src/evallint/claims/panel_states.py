"""Holding a panel's statuses against its outcomes, its stated counts, and its cards' policies."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from evallint.claims.labels import label_of
from evallint.claims.obstacles import if_possible
from evallint.claims.panel import MOST_STATUSES, Panel
from evallint.claims.recipe import Recipe
from evallint.language.failures import Failure
from evallint.language.values import show
from evallint.spelling import counted, fold, listing, nearest


def status_faults(panel: Panel, recipes: list[Recipe], *, with_counts: bool) -> Iterator[Failure]:
    status, place = panel.roles.get("status"), panel.node["columns"]["status"]
    if status and len(status.blank_rows):
        if len(blank := panel.keyed(status.blank_rows)):
            reason = f"{panel.name} gives no status on {panel.name_rows(blank)}"
            yield Failure(place, reason, help="write `complete`, or the reason that the response is missing")
        return
    if status and not panel.completed_levels.any():
        found = listing(map(show, status.levels))
        advice = "if a complete row has another status, name it, as in `complete: ok` under `panel`"
        yield Failure(place, f"no row of {panel.name} is complete; its statuses are {found}", help=advice)
        return
    if status and len(status.levels) > MOST_STATUSES:
        reason = (
            f"'{status.name}' has {len(status.levels):,} values; expected at most {MOST_STATUSES} statuses"
        )
        yield Failure(place, reason, help="keep the details of a failure in another column")
        return
    if misspelt := next(_misspelt_completions(panel, recipes), None):
        yield misspelt
        return
    readable = [recipe for recipe in recipes if panel.has(label_of(recipe.column))]
    by_outcome = {fold(label_of(recipe.column)): recipe for recipe in readable}
    faults = [fault for recipe in by_outcome.values() for fault in _outcome_faults(panel, recipe)]
    faults += _count_faults(panel) if with_counts else ()
    # With no status column, the lack of one is the cause of them all.
    yield from faults if status else faults[:1]
    # Cards that share their policies through an alias share the fault.
    lacking = (fault for recipe in reversed(readable) for fault in _policy_faults(panel, recipe))
    yield from {fault.node.locate(): fault for fault in lacking}.values()


def status_counts(panel: Panel) -> dict[str, int]:
    missing = {status: len(rows) for status, rows in panel.missing_statuses.items()}
    return {"complete": panel.size - sum(missing.values())} | missing


def _misspelt_completions(panel: Panel, recipes: list[Recipe]) -> Iterator[Failure]:
    """`compelte`, but not `incomplete`, nor any status that a card names."""
    named = {fold(name) for recipe in recipes for name in recipe.policies.mapping}
    for status, rows in panel.missing_statuses.items():
        meant = nearest(status, panel.completion_words, likeness=0.8)
        if meant and fold(status) not in named and not fold(status).endswith(meant):
            reason = f"{panel.name} has the unknown status {show(status)} on {panel.name_rows(rows)}"
            yield Failure(panel.node["columns"]["status"], reason, help=f"did you mean '{meant}'?")


def _count_faults(panel: Panel) -> Iterator[Failure]:
    stated = panel.node["statuses"]
    entries = [entry for entry in stated.children() if stated.mapping and type(entry.value) is int]
    if not entries:
        return
    counts = status_counts(panel)
    by_word = {fold(status): count for status, count in counts.items()}
    if "status" in panel.roles:
        words = np.array(panel.roles["status"].levels)[panel.completed_levels]
        sizes = panel.roles["status"].sizes[panel.completed_levels]
        for word in set(map(fold, words)) - {"complete"}:
            by_word[word] = sum(int(n) for other, n in zip(words, sizes, strict=True) if fold(other) == word)
    wrong = [entry for entry in entries if entry.value != by_word.get(fold(str(entry.key)), 0)]
    unlisted = panel.missing_statuses.keys() - {
        status for status in counts if fold(status) in map(fold, stated.mapping)
    }
    if wrong or unlisted:
        found = listing(f"{count:,} {status}" for status, count in counts.items())
        said = listing(f"{entry.value:,} {entry.key}" for entry in entries)
        advice = (
            "correct the counts" if "status" in panel.roles else "name the `status` column under `columns`"
        )
        place = wrong[0] if len(wrong) == 1 else stated
        yield Failure(place, f"{panel.name} has {found} rows, not {said}", help=advice)


def _outcome_faults(panel: Panel, recipe: Recipe) -> Iterator[Failure]:
    values = if_possible(lambda: panel.outcome(recipe))
    if values is None:
        return
    place, name = panel.node["data"], show(label_of(recipe.column))
    scored = np.flatnonzero(~panel.is_complete & ~np.isnan(values))
    if len(scored):
        reason = (
            f"{panel.name} has {counted(len(scored), 'row')} with a missing status but a value for {name}"
        )
        advice = "leave the outcome blank: a zero is an observed negative, and a missing response is not one"
        yield Failure(place, f"{reason}: {values[scored[0]]:g} on {panel.name_rows(scored)}", help=advice)
    blank = np.flatnonzero(panel.is_complete & np.isnan(values))
    if len(blank):
        reason = f"{panel.name} has {counted(len(blank), 'complete row')} with no {name}"
        advice = "give the outcome, or a status such as `missing`"
        if "status" not in panel.roles:
            reason = f"the panel names no status column, so {reason}"
            advice = "give the outcome, or name the column of statuses as `status` under `columns`"
        yield Failure(place, f"{reason}: {panel.name_rows(blank)}", help=advice)


def _policy_faults(panel: Panel, recipe: Recipe) -> Iterator[Failure]:
    lacking = [status for status in panel.missing_statuses if recipe.policy(status) is None]
    if lacking:
        rows = panel.name_rows(panel.missing_statuses[lacking[0]])
        reason = (
            f"card '{recipe.name}' has no known policy for the status {listing(map(show, lacking), 'or')}"
        )
        advice = f"write `{lacking[0][:40]}: exclude` or `score_zero` under `missing_states`"
        yield recipe.fault(
            recipe.policy_node(lacking[0]), f"{reason}, which {panel.name} has on {rows}", advice
        )
    excluded = [status for status in panel.missing_statuses if recipe.policy(status) == "exclude"]
    if excluded and if_possible(lambda: recipe.estimator) == "designed_event":
        reason = (
            f"card '{recipe.name}' excludes {show(excluded[0])} rows, but designed_event scores them zero"
        )
        advice = "write `score_zero`, or use an aggregation that leaves missing rows out"
        yield recipe.fault(recipe.policy_node(excluded[0]), reason, advice)._replace(level="warning")
