"""A study with the evidence for each claim, and what changes between a primary claim and its alternate."""

from functools import cached_property, partial
from typing import NamedTuple

from evallint.analysis.comparability import align
from evallint.analysis.recompute.evidence import Evidence
from evallint.analysis.recompute.family import Family, difference_of, verdict_on
from evallint.core.spelling import did_you_mean, fold, listing
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.values import show
from evallint.model.field import Record, derive
from evallint.model.figure import figure_value, read_figure
from evallint.model.labels import designed_levels, label_of
from evallint.model.seals import planned_variants, variant_name
from evallint.model.study import Claim, RunCard, Study
from evallint.model.test_plan import subjects_of
from evallint.model.written_card import PLAIN, card_field
lazy from evallint.analysis.recompute.from_panel import Recomputation
lazy from evallint.analysis.recompute.from_run import RunEvidence


class StratumColumn(Record):
    """An entry of `significance.strata`."""

    FIELDS = ("name", "levels")

    def __init__(self, node: Node, name: str, levels: int, *, has_role: bool) -> None:
        super().__init__(node)
        self.name, self.levels = name, levels
        self.names = [fold(name), "stratum"] if has_role else [fold(name)]
        """Those by which a claim's `where` may call it."""


class Review(Study):
    @cached_property
    def evidence(self) -> list[Evidence]:
        found = list(map(self._evidence_for, self.claims))
        first: dict[str, Node] = {}
        for node in self.root["claims"].items():
            first.setdefault(label_of(node["id"]), node["id"])
        for each in found:
            name = label_of(each.node["id"])
            each.namesake = first[name] if name and first[name].path != each.node["id"].path else None
        return found

    def _evidence_for(self, claim: Claim) -> Evidence:
        if isinstance(claim.card, RunCard):
            return RunEvidence(claim, claim.card.result)
        if self.panel.value is None:
            return Evidence(claim, has_data=self.names_table)
        return Recomputation(claim, self.panel.value)

    @cached_property
    def family(self) -> Family:
        contrasts = [each for each in self.evidence if each.is_contrast]
        return Family(contrasts, self.test)

    @cached_property
    def strata(self) -> list[StratumColumn]:
        """Their levels are counted in the table, or else as the design or a card lists them."""
        block, panel, columns = self.root["panel"], self.panel.value, list[StratumColumn]()
        role = label_of(block["columns"]["stratum"])
        for node in filter(label_of, self.test.node["strata"].one_or_many()):
            name = label_of(node)
            column = role if role and name == "stratum" else name
            if panel and panel.has(column):
                found = derive(block, partial(panel.column, column, block)).value
                size = len(found.levels) if found else 0
            else:
                levels = designed_levels(block["design"][column]) or []
                size = levels if isinstance(levels, int) else len(levels)
                size = size or max((len(card.node["strata"].items()) for card in self.cards), default=0)
            if size:
                columns.append(StratumColumn(node, column, size, has_role=column == role))
        return columns

    @cached_property
    def by_id(self) -> dict[str, list[Evidence]]:
        found: dict[str, list[Evidence]] = {}
        for each in self.evidence:
            found.setdefault(label_of(each.node["id"]), []).append(each)
        return found


class Sensitivity(Record):
    """An entry of `sensitivities`, with what its two claims show."""

    FIELDS = (
        "name",
        "is_called_stable",
        "material_size",
        "change",
        "right_status",
        "problem",
        "advice",
        "is_comparable",
    )

    def __init__(self, node: Node, study: Review) -> None:
        super().__init__(node)
        found = variant_of(node, study)
        self.name = label_of(node["id"]) or label_of(node["axis"])
        self.is_called_stable = fold(label_of(node["status"])) == "stable"
        self.material_size = figure_value(_material(node))
        changes = found.changes if isinstance(found, Variant) else {}
        self.is_comparable = isinstance(found, Variant) and found.is_comparable
        self.right_status = next(iter(changes), "stable")
        self.change = next(iter(changes.values()), None)
        self.problem = found.node.holding(found.reason) if isinstance(found, Failure) else None
        self.advice = found.help if isinstance(found, Failure) else ""


class Variant(NamedTuple):
    primary: float
    alternate: float
    changes: dict[str, str]
    """What changed, in words, by the status that it calls for. The gravest is first."""
    has_threshold: bool
    is_comparable: bool
    """The two cards differ in nothing but what the axis varies."""


class Axis(NamedTuple):
    """How a variant on it may differ from the primary claim."""

    card_keys: tuple[str, ...]
    role: str | None
    """The column on which it may select other rows instead; any, if empty."""
    varies: tuple[str, ...]
    """The fields of an alignment that may then differ."""


_TIME = Axis(("blocks",), "block", ("time",))
AXES = {
    "weights": Axis(("aggregation", "weights"), "stratum", ("aggregation", "uncertainty")),
    "missing_states": Axis(
        ("missing_states", "retry", "aggregation", "denominator"), "status", ("missingness",)
    ),
    "resolution": Axis(("event", "numerator", "column"), "", ("event",)),
    "incident_blocks": _TIME,
    "time_window": _TIME,
    "resampling": Axis(("uncertainty",), None, ("uncertainty",)),
}


def variant_of(entry: Node, study: Review) -> Variant | Failure | None:
    """None when the cause is another rule's to report."""
    pair = [_claim_named(entry[key], study) for key in ("primary", "alternate")]
    first, second = pair
    if not isinstance(first, Evidence) or not isinstance(second, Evidence):
        return next((each for each in pair if isinstance(each, Failure)), None)
    if first is second:
        return Failure(entry["alternate"], "the alternate is the primary claim itself, so nothing is varied")
    axis = AXES.get(entry["axis"].text or "")
    if axis and not _varies(axis, first.claim, second.claim):
        reason = f"'{second.name}' does not differ from '{first.name}' on the axis {entry['axis'].text}"
        advice = f"give its card another {listing((f'`{key}`' for key in axis.card_keys), 'or')}"
        if axis.role is not None:
            advice += ", or select other rows with `where`"
        return Failure(entry["alternate"], reason, help=advice)
    primary, alternate = difference_of(first), difference_of(second)
    if primary is None or alternate is None:
        reason = f"'{(first if primary is None else second).claim.name}' states no estimate to compare"
        advice = "state one, or name the data under `panel`"
        is_needed = not study.names_table and entry["status"].text != "non_comparable"
        return Failure(entry["status"], reason, help=advice) if is_needed else None
    changes = {}
    moved = f"from {primary:.4g} to {alternate:.4g}"
    if primary * alternate < 0:
        changes["sign_changed"] = f"the sign changes, {moved}"
    if decision := _changed_decision(first, second, study):
        changes["decision_changed"] = decision
    material = read_figure(_material(entry)) or read_figure(study.test.node["mde"])
    if material and round(abs(alternate - primary), 12) > abs(material.value):
        changes["materially_changed"] = f"the estimate moves {moved}, by more than the material {material}"
    ours, theirs = first.card.for_alignment(), second.card.for_alignment()
    differing = align(ours, theirs, axis.varies if axis else ()).having("differs")
    return Variant(primary, alternate, changes, material is not None, not differing)


def _varies(axis: Axis, first: Claim, second: Claim) -> bool:
    for key in axis.card_keys:
        values = (card_field(claim.card.node, key).value or None for claim in (first, second))
        if len(set(map(PLAIN.meaning, values))) > 1:
            return True
    if axis.role is None:
        return False
    ours, theirs = (
        {entry for _, rows in subjects_of(claim.node) for entry in rows} for claim in (first, second)
    )
    changed, columns = {name for name, _ in ours ^ theirs}, first.node.document.root["panel"]["columns"]
    # A column with no role, such as a flag for incidents, may stand for any axis.
    other_roles = {fold(label_of(at)) for at in columns.children() if axis.role and at.key != axis.role}
    return bool(changed - other_roles)


def _material(entry: Node) -> Node:
    """The variant's own threshold, or else its planned one."""
    planned = planned_variants(entry.document.root).get(variant_name(entry))
    return entry["material"] if entry["material"].is_given or planned is None else planned["material"]


def _claim_named(reference: Node, study: Review) -> Evidence | Failure | None:
    name = label_of(reference)
    found = study.by_id.get(name, [])
    if not name or len(found) == 1:
        return found[0] if name else None
    ids = [label_of(node["id"]) for node in study.root["claims"].items()]
    advice = did_you_mean(name, ids[:2000]) or "`primary` and `alternate` are ids under `claims`"
    return None if name in ids else Failure(reference, f"no claim has the id {show(name)}", help=advice)


def _changed_decision(first: Evidence, second: Evidence, study: Review) -> str:
    if not (first.claim.is_contrast and second.claim.is_contrast):
        return ""
    verdicts = [verdict_on(each, study.family) for each in (first, second)]
    for what, (before, after) in (
        ("is significant", [verdict and verdict.is_significant for verdict in verdicts]),
        ("has an interval that excludes zero", [_excludes_zero(first), _excludes_zero(second)]),
    ):
        if None not in (before, after) and before != after:
            return f"the decision changes: only '{(first if before else second).claim.name}' {what}"
    return ""


def _excludes_zero(evidence: Evidence) -> bool | None:
    ends = evidence.known_interval()
    return ends[0] > 0 or ends[1] < 0 if ends else None
