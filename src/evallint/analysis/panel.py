"""A panel's rows: held against its design, cards and flow, and summed up within cells and by block."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from evallint.core.spelling import counted, did_you_mean, fold, listing, nearest
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.values import show
from evallint.model.columns import Column, combined_codes
from evallint.model.field import whole_count
from evallint.model.labels import designed_levels, label_of, labels_in
from evallint.model.panel import MOST_STATUSES, ROWS_NAMED, Panel
from evallint.model.study import Stage
from evallint.model.written_card import WrittenCard, card_field
from evallint.stats.arrays import Floats, Indices

_EVERY_ROW = slice(None)


def key_faults(panel: Panel) -> Iterator[Failure]:
    place = panel.node["data"]
    if blank := [show(column.name) for column in panel.key if len(column.blank_rows)]:
        subject = f"{listing(blank)} {'is' if len(blank) == 1 else 'are'}"
        advice = "fill these columns even where there is no response; remove any row of totals or notes"
        yield Failure(
            place, f"{subject} blank in {panel.name} on {panel.name_rows(panel.keyless_rows)}", help=advice
        )
    if blank or not (panel.design or "cluster" in panel.roles):
        return
    keys = combined_codes(panel.key, _EVERY_ROW)
    ordered = np.sort(keys)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated):
        first, second = map(int, np.flatnonzero(keys == repeated[0])[:2])
        others = f"; {len(repeated):,} rows repeat a key in all" if len(repeated) > 1 else ""
        lines = f"{panel.place_of(first)} and {panel.place_of(second)}"
        yield Failure(place, f"{lines} of {panel.name} have the same key ({panel.key_of(first)}){others}")


def cartesian_faults(panel: Panel) -> Iterator[Failure]:
    # A row with a blank or a stray level leaves its own cell empty, which is not a second fault.
    if any(len(column.blank_rows) for column in panel.design):
        return
    faults = [
        fault for column, entry in panel.design.items() for fault in _level_faults(panel, column, entry)
    ]
    yield from faults or _empty_cells(panel)


def strata_faults(panel: Panel) -> Iterator[Failure]:
    stratum, cluster = panel.roles.get("stratum"), panel.roles.get("cluster")
    if stratum is None:
        return
    place = panel.node["columns"]["stratum"]
    if len(blank := panel.keyed(stratum.blank_rows)):
        yield Failure(place, f"{panel.name} gives no stratum on {panel.name_rows(blank)}")
    elif cluster is not None and not len(stratum.blank_rows):
        rows, others_of_cluster = stratum.rows_that_split(cluster)
        if len(rows):
            pair = sorted((int(rows[0]), int(others_of_cluster[0])))
            strata = listing(f"{show(stratum.level_at(row))} on {panel.place_of(row)}" for row in pair)
            count = len(np.unique(cluster.codes[rows]))
            others = f"; {count:,} clusters are split in all" if count > 1 else ""
            name = f"{cluster.name} {show(cluster.level_at(pair[0]))}"
            yield Failure(place, f"{name} is in two strata in {panel.name}: {strata}{others}")


def weights_by_code(stratum: Column, card: WrittenCard) -> dict[int | None, float]:
    node = card.node["weights"]
    return {stratum.code_of(node.holding(name)): share for name, share in (card.weights.value or {}).items()}


def unweighted_strata(panel: Panel, card: WrittenCard) -> list[str]:
    stratum = panel.roles["stratum"]
    named = weights_by_code(stratum, card)
    return [level for code, level in enumerate(stratum.levels) if level and code not in named]


def weight_faults(panel: Panel, card: WrittenCard) -> Iterator[Failure]:
    stratum, node = panel.roles["stratum"], card.node["weights"]
    for name, share in (card.weights.value or {}).items():
        if share and stratum.code_of(node.holding(name)) is None:
            reason = f"the weighted stratum {show(name)} has no row in {panel.name}"
            yield card.fault(node[name], reason, f"its strata are {listing(map(show, stratum.levels))}")
    if unnamed := unweighted_strata(panel, card):
        reason = (
            f"card '{card.name}' gives no weight to {listing(map(show, unnamed))}, which {panel.name} has"
        )
        yield card.fault(node, reason, "name every stratum; a weight may be 0")


def _level_faults(panel: Panel, column: Column, entry: Node) -> Iterator[Failure]:
    designed = designed_levels(entry)
    if isinstance(designed, int):
        yield from _count_faults(panel, column, entry, designed)
        return
    declared = [(label, column.code_of(label)) for label in designed or ()]
    absent = [label for label, code in declared if code is None]
    stray = sorted(set(range(len(column.levels))) - {code for _, code in declared})
    if declared and stray:
        levels = listing((show(column.levels[code]) for code in stray), most=4)
        rows = panel.name_rows(np.sort(column.rows_at(stray)))
        reason = f"{panel.name} has the undeclared {column.name} {levels}, on {rows}"
        meant = did_you_mean(column.levels[stray[0]], [label_of(label) for label, _ in declared[:2000]])
        yield Failure(entry, reason, help=meant or "add it to the design, or correct the rows")
    elif absent:
        levels = listing((show(label_of(label)) for label in absent), "or", most=4)
        yield Failure(absent[0], f"no row of {panel.name} has the {column.name} {levels}")


def _count_faults(panel: Panel, column: Column, entry: Node, count: int) -> Iterator[Failure]:
    found = len(column.levels)
    reason = f"the design has {counted(count, 'level')} of '{column.name}', but {panel.name} has {found:,}"
    if found > count:
        rarest = int(np.argmin(column.sizes))
        rows = panel.name_rows(column.rows_at([rarest]))
        advice = "correct the count, or the rows"
        yield Failure(entry, f"{reason}; the rarest is {show(column.levels[rarest])}, on {rows}", help=advice)
    elif found < count:
        yield Failure(entry, reason, help="correct the count, or add the rows of the levels that are lacking")


def _empty_cells(panel: Panel) -> Iterator[Failure]:
    columns = list(panel.design)
    if not columns:
        return
    ordered = np.sort(combined_codes(columns, _EVERY_ROW))
    filled = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    shape = [len(column.levels) for column in columns]
    empty = math.prod(shape) - len(filled)
    if not empty:
        return
    reason = f"{panel.name} has no row for {counted(empty, 'designed cell')}"
    if math.prod(shape) < 2**62:
        # The k-th absent number is k plus the count of filled cells that come before it.
        ranks = np.arange(min(empty, ROWS_NAMED))
        cells = ranks + np.searchsorted(filled - np.arange(len(filled)), ranks, side="right")
        keys = [
            ", ".join(f"{c.name} {c.levels[code][:40]}" for c, code in zip(columns, cell, strict=True))
            for cell in zip(*np.unravel_index(cells, shape), strict=True)
        ]
        reason += (", such as " if empty > ROWS_NAMED else ": ") + listing(f"({key})" for key in keys)
    yield Failure(panel.node["design"], reason)


def card_faults(panel: Panel, card: WrittenCard) -> Iterator[Failure]:
    """A card may cover only part of a table, but not levels or repeats that the table lacks."""
    for key, role in (("surfaces", "surface"), ("blocks", "block")):
        node, column = card_field(card.node, key), panel.roles.get(role)
        listed = [label for label in node.items() if label_of(label)]
        if column is None:
            is_one_row = role == "block" and "cluster" in panel.roles and _is_keyed_by_roles(panel)
            if len(listed) > 1 and is_one_row and "repetition" not in panel.roles:
                reason = (
                    f"card '{card.name}' lists {len(listed):,} blocks, but the panel names no block column"
                )
                yield card.fault(node, reason, "name it as `block` under `columns`, or correct the card")
            continue
        levels = set(map(fold, column.levels))
        absent = [at for at in listed if column.code_of(at) is None and fold(label_of(at)) not in levels]
        # Where there is only one, the card may call it what it likes.
        if absent and (len(listed) > 1 or len(levels) > 1):
            names = listing((show(label_of(label)) for label in absent), "or", most=4)
            reason = f"card '{card.name}' lists {key} that {panel.name} lacks: no row has the {column.name} {names}"
            yield card.fault(node, reason, f"the table has {listing(map(show, column.levels[:2000]))}")
    repeats = whole_count(card.node["repeats"])
    if repeats and (found := _repeats(panel, card, repeats)) != repeats:
        reason = (
            f"card '{card.name}' states {counted(repeats, 'repeat')}, "
            f"but {panel.name} has at most {counted(found, 'row')} a cell"
        )
        yield card.fault(card.node["repeats"], reason, "correct `repeats`, or name the `repetition` column")


def _repeats(panel: Panel, card: WrittenCard, stated: int) -> int:
    """The rows of the fullest cell, or `stated` if the table cannot tell."""
    repetition = panel.roles.get("repetition")
    if "cluster" not in panel.roles or (repetition and len(repetition.levels) == stated):
        return stated
    if repetition:
        cells = combined_codes(panel.cell_key or panel.key, _EVERY_ROW)
        return int(np.unique(cells, return_counts=True)[1].max())
    # The repeats may be a column of the design, or may have been averaged already.
    values = panel.outcome(card).value
    is_averaged = values is None or not np.isin(values[~np.isnan(values)], (0, 1)).all()
    return stated if is_averaged or not _is_keyed_by_roles(panel) else 1


def _is_keyed_by_roles(panel: Panel) -> bool:
    """Otherwise a column of the design may stand for the blocks or the repeats."""
    return set(panel.key) <= set(panel.roles.values())


def flow_faults(panel: Panel, stages: list[Stage], selected: Iterable[int]) -> Iterator[Failure]:
    """A flow may start before the table, or follow one claim's rows, so it need only meet them somewhere."""
    by_status = status_counts(panel)
    counts = {count for stage in stages for count in (stage.entered, stage.kept)}
    items = [len(panel.roles["cluster"].levels)] if "cluster" in panel.roles else []
    if counts.isdisjoint((panel.size, by_status["complete"], *items)) and counts.isdisjoint(selected):
        reason = (
            f"no stage of the flow has the {counted(panel.size, 'row')} of {panel.name}, "
            f"its {by_status['complete']:,} complete ones, or those of a claim"
        )
        yield Failure(stages[0].node["in" if stages[0].node["in"].is_given else "kept"], reason)
        return
    if stages[0].entered != panel.size:
        return
    missing = {fold(status): count for status, count in by_status.items() if status != "complete"}
    told = {key: stage for stage in stages for key in stage.excluded if fold(key) in missing}
    for key in told:
        if (said := sum(stage.excluded.get(key, 0) for stage in stages)) != (found := missing[fold(key)]):
            reason = f"the flow excludes {said:,} as {show(key)}, but {panel.name} has {counted(found, 'such row')}"
            yield Failure(told[key].node["excluded"][key], reason, f"expected {found}")
    if missing and not any(stage.lost for stage in stages):
        reason = (
            f"the flow excludes nothing, but {panel.name} has {counted(sum(missing.values()), 'missing row')}"
        )
        yield Failure(stages[0].node["kept"], reason, level="warning")


def status_faults(panel: Panel, cards: list[WrittenCard], *, with_counts: bool) -> Iterator[Failure]:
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
    if misspelt := next(_misspelt_completions(panel, cards), None):
        yield misspelt
        return
    readable = [card for card in cards if panel.has(label_of(card.column))]
    by_outcome = {fold(label_of(card.column)): card for card in readable}
    faults = [fault for card in by_outcome.values() for fault in _outcome_faults(panel, card)]
    faults += _status_count_faults(panel) if with_counts else ()
    # With no status column, the lack of one is the cause of them all.
    yield from faults if status else faults[:1]
    # Cards that share their policies through an alias share the fault.
    lacking = (fault for card in reversed(readable) for fault in _policy_faults(panel, card))
    yield from {fault.node.locate(): fault for fault in lacking}.values()


def status_counts(panel: Panel) -> dict[str, int]:
    missing = {status: len(rows) for status, rows in panel.missing_statuses.items()}
    return {"complete": panel.size - sum(missing.values())} | missing


def _misspelt_completions(panel: Panel, cards: list[WrittenCard]) -> Iterator[Failure]:
    """`compelte`, but not `incomplete`, nor any status that a card names."""
    named = {fold(name) for card in cards for name in card.policies.mapping}
    for status, rows in panel.missing_statuses.items():
        meant = nearest(status, panel.completion_words, likeness=0.8)
        if meant and fold(status) not in named and not fold(status).endswith(meant):
            reason = f"{panel.name} has the unknown status {show(status)} on {panel.name_rows(rows)}"
            yield Failure(panel.node["columns"]["status"], reason, help=f"did you mean '{meant}'?")


def _status_count_faults(panel: Panel) -> Iterator[Failure]:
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


def _outcome_faults(panel: Panel, card: WrittenCard) -> Iterator[Failure]:
    values = panel.outcome(card).value
    if values is None:
        return
    place, name = panel.node["data"], show(label_of(card.column))
    scored = np.flatnonzero(~panel.is_complete & ~np.isnan(values))
    if len(scored):
        reason = (
            f"{panel.name} has {counted(len(scored), 'row')} with a missing status but a value for {name}"
        )
        advice = "leave the outcome blank: a 0 means a response that failed, not a response that never came"
        yield Failure(place, f"{reason}: {values[scored[0]]:g} on {panel.name_rows(scored)}", help=advice)
    blank = np.flatnonzero(panel.is_complete & np.isnan(values))
    if len(blank):
        reason = f"{panel.name} has {counted(len(blank), 'complete row')} with no {name}"
        advice = "give the outcome, or a status such as `missing`"
        if "status" not in panel.roles:
            reason = f"the panel names no status column, so {reason}"
            advice = "give the outcome, or name the column of statuses as `status` under `columns`"
        yield Failure(place, f"{reason}: {panel.name_rows(blank)}", help=advice)


def _policy_faults(panel: Panel, card: WrittenCard) -> Iterator[Failure]:
    lacking = [status for status in panel.missing_statuses if card.policy(status) is None]
    if lacking:
        rows = panel.name_rows(panel.missing_statuses[lacking[0]])
        reason = f"card '{card.name}' has no known policy for the status {listing(map(show, lacking), 'or')}"
        advice = f"write `{lacking[0][:40]}: exclude` or `score_zero` under `missing_states`"
        yield card.fault(card.policy_node(lacking[0]), f"{reason}, which {panel.name} has on {rows}", advice)
    excluded = [status for status in panel.missing_statuses if card.policy(status) == "exclude"]
    if excluded and card.estimator.value == "designed_event":
        reason = f"card '{card.name}' excludes {show(excluded[0])} rows, but designed_event scores them zero"
        advice = "write `score_zero`, or use an aggregation that leaves missing rows out"
        yield card.fault(card.policy_node(excluded[0]), reason, advice)._replace(level="warning")


class WithinCells(NamedTuple):
    cells: int
    """Those with two or more rows."""
    disagreeing: int
    mean_variance: float
    pooled_variance: float


class BlockSummary(NamedTuple):
    block: str
    rows: int
    mean: float
    within: WithinCells | None


def within_cells(panel: Panel, rows: Indices, values: Floats) -> WithinCells | None:
    """In a panel with no repetitions, all the rows are one cell."""
    columns = panel.cell_key if "repetition" in panel.roles else []
    keys = combined_codes(columns, rows) if columns else np.zeros(len(rows), np.intp)
    _, first, cells, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    repeated = sizes > 1
    if not repeated.any():
        return None
    # From each cell's first value, so that equal repeats give exactly zero.
    shifted = values - values[first][cells]
    squares = np.bincount(cells, (shifted - (np.bincount(cells, shifted) / sizes)[cells]) ** 2)[repeated]
    freedom = sizes[repeated] - 1
    mean, pooled = float((squares / freedom).mean()), float(squares.sum() / freedom.sum())
    return WithinCells(len(squares), int(np.count_nonzero(squares)), mean, pooled)


def by_surface(panel: Panel, outcome: Floats) -> Iterator[tuple[str, list[BlockSummary]]]:
    """Each surface's complete rows, block by block, in the order that the design lists the blocks."""
    surface, block = panel.roles.get("surface"), panel.roles.get("block")
    is_scored = panel.is_complete & ~np.isnan(outcome)
    listed = labels_in(panel.design[block]) if block in panel.design and block else []
    position = {block.code_of(label): i for i, label in enumerate(listed) if block and len(listed) > 1}
    for code, name in enumerate(surface.levels if surface else [""]):
        rows = surface.rows_at([code]) if surface else np.arange(panel.size)
        rows = rows[is_scored[rows]]
        groups = [rows] if len(rows) else []
        if block and groups:
            rows = rows[np.argsort(block.codes[rows], kind="stable")]
            groups = np.split(rows, np.flatnonzero(np.diff(block.codes[rows])) + 1)
            groups.sort(key=lambda group: position.get(int(block.codes[group[0]]), len(listed)))
        yield name, [_summary(panel, group, outcome[group]) for group in groups]


def _summary(panel: Panel, rows: Indices, values: Floats) -> BlockSummary:
    name = panel.roles["block"].level_at(int(rows[0])) if "block" in panel.roles else ""
    within = within_cells(panel, rows, values) if "repetition" in panel.roles else None
    return BlockSummary(name, len(rows), float(values.mean()), within)
