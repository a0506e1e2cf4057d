"""An audit's tables of a study: figures, contrasts, sensitivities, drift, and where the rows went."""

from collections.abc import Callable, Iterator, Sequence

from evallint.analysis.panel import by_surface, status_counts
from evallint.analysis.recompute.evidence import Evidence
from evallint.analysis.recompute.family import difference_of, verdict_on
from evallint.analysis.recompute.mismatches import bracketed
from evallint.analysis.recompute.review import Review, Variant, variant_of
from evallint.core.spelling import fold, listing
from evallint.documents.nodes import Node
from evallint.model.audit import Cell, Chart, Shown, Table, percentage, rounded
from evallint.model.figure import Expected, Figure, all_agree, exactly
from evallint.model.labels import label_of
from evallint.model.panel import Panel
from evallint.model.study import stages_of
from evallint.model.written_card import WrittenCard

type Row = dict[str, Cell]
NOT_CHECKED = "not checked"
_COMPUTED = "computed"


def claim_tables(study: Review, is_blocked: Callable[[Node], bool]) -> Iterator[Table]:
    columns = {"claim": "Claim", "figure": "Figure", "claimed": "Claimed", "recomputed": "Recomputed"}
    note = "A claim that states no figure has them computed, to be filled in."
    rows = list(figure_rows(study))
    notes = (note,) if any(row["status"] == _COMPUTED for row in rows) else ()
    yield Table("figures", "Claimed and recomputed figures", columns | {"status": "Status"}, rows, notes)
    yield _contrasts(study, is_blocked)
    yield _sensitivities(study)
    columns = {"stage": "Stage", "in": "In", "kept": "Kept", "excluded": "Excluded"}
    yield Table("flow", "Rows kept and excluded, as declared", columns, list(_stages(study)))


def figure_rows(study: Review) -> Iterator[Row]:
    for evidence in study.evidence:
        stated = list(_figures(evidence, study, stated_only=True))
        for name, claimed, recomputed, status in stated or _figures(evidence, study, stated_only=False):
            yield {
                "claim": evidence.claim.name,
                "figure": name,
                "claimed": claimed,
                "recomputed": recomputed,
                "status": status,
            }


def _figures(
    evidence: Evidence, study: Review, *, stated_only: bool
) -> Iterator[tuple[str, Cell, Cell, str]]:
    claim = evidence.claim
    if claim.counts or not stated_only:
        counts = evidence.counts().value
        said, found = (" and ".join(map(str, each or ())) or None for each in (claim.counts, counts))
        if said or found:
            yield "counts", said, found, _count_status(said, found)
    kinds = list(claim.effect_sizes) or [
        kind for kind in [claim.test.effect_size.value] if kind not in (None, "delta")
    ]
    names = ["estimate", "variance", "interval", *kinds, "p_value", "p_adjusted", "p_positive"]
    for name in filter(None, names):
        single = claim.effect_sizes.get(name) or claim.figure(name)
        figures: Sequence[Figure] = [single] if single else ()
        if name == "interval":
            figures = claim.interval or ()
        is_usual = name != ("p_value" if claim.test.method.value == "bayes" else "p_positive")
        if not figures and (stated_only or not is_usual):
            continue
        right = _expected(evidence, study, name, figures)
        values = [
            _shown(evidence, name, each.value, figure)
            for each, figure in zip(right, figures or (None, None), strict=False)
        ]
        if figures or right:
            recomputed = values[0] if len(values) == 1 else values or None
            yield name, bracketed(figures) if figures else None, recomputed, _status(figures, right)


def _expected(evidence: Evidence, study: Review, name: str, figures: Sequence[Figure]) -> list[Expected]:
    if name == "interval":
        bounds = evidence.interval().value
        return bounds.ends if bounds else []
    if name == "p_value":
        return [test.p] if (test := evidence.test().value) else []
    if name == "p_adjusted":
        return [adjusted] if (adjusted := study.family.adjusted(evidence)) else []
    if name in ("estimate", "variance", "p_positive"):
        value = getattr(evidence, name)().value
    else:
        value = evidence.effect_size(name).value
        if value is not None and not (figures and figures[0].agrees(exactly(value))):
            value *= evidence.claim.card.direction or 1
    return [] if value is None else [exactly(value)]


def _shown(evidence: Evidence, name: str, value: float, claimed: Figure | None = None) -> float:
    """As the claim writes it, or else with the digits that its interval supports."""
    if claimed and "/" not in str(claimed):
        return Shown(value, claimed.like(value))
    if name in ("estimate", "interval") and (bounds := evidence.interval().value):
        return rounded(value, 2, against=(bounds.high.value - bounds.low.value) / 2)
    return rounded(value, 2 if name.startswith("p_") and value < 0.01 else 3)


def _count_status(said: str | None, found: str | None) -> str:
    if not (said and found):
        return _COMPUTED if found else NOT_CHECKED
    return "agrees" if said == found else "differs"


def _status(figures: Sequence[Figure], right: list[Expected]) -> str:
    if not (figures and right):
        return _COMPUTED if right else NOT_CHECKED
    if all_agree(figures, [exactly(each.value) for each in right]):
        return "agrees"
    if all_agree(figures, right):
        return "consistent"
    pairs = zip(figures, right, strict=True)
    return "truncated" if all(a.agrees(b) or a.truncates(b.value) for a, b in pairs) else "differs"


def _contrasts(study: Review, is_blocked: Callable[[Node], bool]) -> Table:
    contrasts = [each for each in study.evidence if each.is_contrast and each.known_estimate()]
    rows = [_contrast_row(each, study, is_blocked) for each in contrasts]
    columns = {"claim": "Claim", "estimate": "Δ", "interval": "Interval", "p": "p", "p_adjusted": "Gate p"}
    columns |= {"significant": "Significant", "promotion": "Promoted"}
    notes = ["Δ is candidate minus baseline."]
    if any(row["p_adjusted"] is not None for row in rows):
        notes.append(f"The gate p is after {study.family}.")
    if any(each.estimate().value is None for each in contrasts):
        notes.append("Figures that could not be recomputed are shown as stated.")
    chart = Chart("forest", "claim", "estimate", "interval")
    return Table("contrasts", "Contrasts", columns, rows, tuple(notes), chart)


def _contrast_row(evidence: Evidence, study: Review, is_blocked: Callable[[Node], bool]) -> Row:
    def shown(name: str, value: float | None) -> Cell:
        return None if value is None else _shown(evidence, name, value)

    claim, raw, verdict = evidence.claim, study.family.raw(evidence), verdict_on(evidence, study.family)
    # Beside a table, a stated interval would be taken for a recomputed one.
    ends = evidence.known_interval() if evidence.interval().value or not study.names_table else []
    promotion = None
    if claim.is_promoted and (is_blocked(claim.node) or (verdict and not verdict.is_significant)):
        promotion = "blocked"
    elif claim.is_promoted:
        promotion = "yes" if verdict and study.panel.value else NOT_CHECKED
    return {
        "claim": claim.name,
        "estimate": shown("estimate", difference_of(evidence)),
        "interval": [_shown(evidence, "interval", end) for end in ends] or None,
        "p": shown("p_value", raw.value if raw else None),
        "p_adjusted": shown("p_adjusted", verdict.p if verdict else None),
        "significant": verdict.is_significant if verdict else None,
        "promoted": promotion == "yes",
        "promotion": promotion,
    }


def _sensitivities(study: Review) -> Table:
    rows: list[Row] = []
    for entry in (entry for entry in study.sensitivities if entry.mapping):
        row: Row = {key: label_of(entry[key]) for key in ("id", "axis", "status")}
        row |= {"primary": None, "alternate": None, "found": NOT_CHECKED}
        if isinstance(variant := variant_of(entry, study), Variant):
            size = max(abs(variant.primary), abs(variant.alternate))
            row |= {
                "primary": rounded(variant.primary, against=size),
                "alternate": rounded(variant.alternate, against=size),
            }
            stable = "stable" if variant.has_threshold else "stable; no `material` size is declared"
            row["found"] = next(iter(variant.changes), stable)
        rows.append(row)
    columns = {"id": "Variant", "axis": "Axis", "primary": "Primary", "alternate": "Alternate"}
    return Table("sensitivities", "Sensitivity grid", columns | {"status": "Stated", "found": "Found"}, rows)


def _stages(study: Review) -> Iterator[Row]:
    for stage in stages_of(study.root["flow"]):
        excluded = listing((f"{count:,} {label}" for label, count in stage.excluded.items()), most=20)
        yield {"stage": stage.name, "in": stage.entered, "kept": stage.kept, "excluded": excluded or "none"}


def _telling_size(values: list[float]) -> float:
    """What to round against, so that close values differ: three digits as a rule, and up to six."""
    size = max(map(abs, values), default=0)
    spread = max(values, default=0) - min(values, default=0)
    return min(size, 10 * spread) if spread > size / 10_000 else size


def panel_tables(panel: Panel, cards: list[WrittenCard]) -> Iterator[Table]:
    drift: list[Row] = []
    within: list[Row] = []
    for card in {fold(label_of(card.column)): card for card in cards}.values():
        outcome = panel.outcome(card).value
        for surface, blocks in by_surface(panel, outcome) if outcome is not None else ():
            series = " · ".join(filter(None, (label_of(card.column), surface)))
            means = [block.mean for block in blocks]
            size = _telling_size(means)
            for block, rows, mean, cells in blocks:
                place: Row = {"series": series, "block": block or None}
                if len(blocks) > 1:
                    level, change = (rounded(value, against=size) for value in (mean, mean - means[0]))
                    drift.append(place | {"rows": rows, "mean": level, "change": change})
                if cells:
                    counts: Row = {"cells": cells.cells, "disagreeing": cells.disagreeing}
                    within.append(place | counts | {"variance": rounded(cells.mean_variance)})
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
        "Rows of the data table, by status",
        {"status": "Status", "rows": "Rows", "share": "Share"},
        [
            {"status": name, "rows": n, "share": percentage(n / panel.size)}
            for name, n in status_counts(panel).items()
        ],
        (f"{panel.name} has {panel.size:,} rows.",),
    )
