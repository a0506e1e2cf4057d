"""A document's cards, panel and claims, put together once for every rule and for the audit."""

import math
import os
import re
from functools import partial

from evallint.adapters.cards import find_card, referenced_file
from evallint.adapters.unread import unread_claims, unread_table
from evallint.analysis.recompute.evidence import Evidence
from evallint.analysis.recompute.review import Review, Sensitivity, StratumColumn
from evallint.core.findings import EvallintError
from evallint.core.spelling import listing
from evallint.documents.nodes import Document, Node
from evallint.language.context import Context, Failure
from evallint.language.facts import address_of
from evallint.language.values import show
from evallint.model.benchmark import promotions
from evallint.model.field import Field, NoValue, Record, derive, derived, integer, stated
from evallint.model.labels import design_sizes, label_of
from evallint.model.seals import unsealed_changes
from evallint.model.study import Claim, RunCard
from evallint.model.test_plan import TestPlan
from evallint.model.written_card import WrittenCard, as_name, card_nodes
lazy from evallint.adapters.operands import TABLES, operands_beside, split_name
lazy from evallint.adapters.tables import PanelTable
lazy from evallint.analysis.panel import unweighted_strata
lazy from evallint.model.panel import Panel
lazy from evallint.model.run import Result

_PANEL_KEYS = {"columns", "design", "cells", "statuses"}


def study_of(context: Context, document: Document) -> Review:
    return context.once((Review, document), partial(_read_study, context, document.root))


def panel_of(context: Context, document: Document) -> Field[Panel]:
    """Absent where the document names no table, and then the numerics are never imported."""
    root = document.root
    name = root["panel"]["data"].text
    # `panel` is an everyday word, and a dashboard's may have `data` too.
    if not name or not ("." in name or _PANEL_KEYS & root["panel"].mapping.keys()):
        if any("card" in claim.mapping for claim in root["claims"].items()):
            stray = context.once(("unread table", document), partial(unread_table, root, context.workspace))
            if stray:
                return Field(root["panel"], "unknown", fault=stray, topic="unread")
        return Field(root["panel"], "absent")
    return context.once(
        ("panel", document), partial(derive, root["panel"], partial(_read_panel, context, root))
    )


def card_of_claim(context: Context, reference: Node) -> WrittenCard | Failure:
    """A written card, or a run's metric as `runs/new#suite/acc`. The failure is CARD.REFERENCE's to report."""
    if "#" in (reference.text or "")[1:] and (result := _named_result(context, reference)):
        return result if isinstance(result, Failure) else RunCard(reference, result)
    card = find_card(context, reference)
    return card if isinstance(card, Failure) else WrittenCard(card, reference=reference)


def _named_result(context: Context, reference: Node) -> Result | Failure | None:
    """None where the reference is to a file of written cards."""
    config, text = reference.home.source.path, reference.value
    file = split_name(text, os.path.dirname(config))[0]
    try:
        path = referenced_file(context, reference, file)
        if isinstance(path, Failure):
            if "*" not in file and file.lower().endswith((".yaml", ".yml", ".json")):
                return None
        elif not (file.lower().endswith(TABLES) or context.reader.openers(path)) and not any(
            document.adapter for document in context.reader.documents(path)
        ):
            return None
        operands = operands_beside(config, text, context.reader)
    except EvallintError as error:
        return Failure(reference, error.message, help=error.help)
    found = [(operand.system, result) for operand in operands for result in operand.results]
    if len(found) < 2:
        return found[0][1] if found else None
    names = listing((f"{result.card.subject} of {system}" for system, result in found), most=4)
    advice = "name one system's folder or file, and the metric in full, as in `runs/new#suite/acc`"
    return Failure(reference, f"{show(text)} is ambiguous: it names {names}", help=advice)


def claims_of(context: Context, root: Node) -> list[Evidence]:
    """Leaves out the claims whose rows are in doubt, through a fault that is already reported."""
    if not root.document.root["claims"].items():
        return []
    study = study_of(context, root.document)
    inputs = [study.root["panel"][key] for key in ("data", "columns", "design", "complete")]
    if any(map(context.is_invalid, inputs if study.test.node.exists else [*inputs, study.test.node])):
        return []
    return [each for each in study.evidence if not context.is_invalid(each.node)]


def sensitivities(context: Context, root: Node) -> list[Sensitivity]:
    entries = [entry for entry in root["sensitivities"].items() if not context.is_invalid(entry)]
    return [Sensitivity(entry, study_of(context, root.document)) for entry in entries]


def strata(context: Context, root: Node) -> list[StratumColumn]:
    return study_of(context, root.document).strata if root["significance"]["strata"].is_given else []


class CardInStudy(WrittenCard):
    """A card, with what the rest of its document says of it."""

    FIELDS = WrittenCard.FIELDS.union(
        ("test", "is_promoted", "unweighted_strata", "unsealed_changes", "replicates", "target_level")
    )

    @property
    def test(self) -> TestPlan:
        return TestPlan.at(self.node.document.root["significance"], self.context)

    @property
    def is_promoted(self) -> bool:
        root = self.node.document.root
        names = (label_of(claim["card"]).partition("@")[0] for claim in promotions(root))
        return self.name in self.context.once(("promoted", root.document), lambda: set(names))

    @derived
    def replicates(self) -> Node | None:
        plan, node = self.plan.need(), self.node["uncertainty"][self.resamples_key]
        return node if plan.method in ("bootstrap", "bca") and plan.resamples else None

    @property
    def target_level(self) -> float | None:
        """That of the document's budget, or else the least that its alpha allows."""
        target = self.node.document.root["uncertainty"]["coverage_policy"]["target"].text or ""
        if found := re.fullmatch(r"(?:CI|coverage)_(\d\d)", target):
            return int(found[1]) / 100
        return round(1 - 2 * alpha, 12) if (alpha := self.test.alpha.value) else None

    @property
    def unweighted_strata(self) -> list[str]:
        """The strata of the table to which a target-weighted card gives no weight."""
        is_weighted = self.estimator.value == "target_weighted" and self.weights.value
        panel = panel_of(self.context, self.node.document).value if is_weighted else None
        if panel is None or "stratum" not in panel.roles:
            return []
        return unweighted_strata(panel, self)

    @property
    def unsealed_changes(self) -> list[str]:
        return unsealed_changes(self.context, self.node)


def cards(context: Context, root: Node) -> list[CardInStudy]:
    return [CardInStudy.at(node, context) for node in card_nodes(root)]


class PanelBlock(Record):
    FIELDS = ("cells", "factors", "designed_cells", "rows", "is_used")

    cells = stated(integer, "cells")

    @property
    def factors(self) -> list[int]:
        return design_sizes(self.node)

    @property
    def designed_cells(self) -> int | None:
        return math.prod(self.factors) if self.factors else None

    @derived
    def is_used(self) -> bool:
        """Claims that cannot be read are another rule's to report."""
        self.rows.need()
        root = self.node.document.root
        return bool(root["claims"].value) or any(unread_claims(root))

    @derived
    def rows(self) -> int:
        if self.is_invalid(self.node):
            raise NoValue(state="invalid")
        return panel_of(self.context, self.node.document).need().size


def panels(context: Context, root: Node) -> list[PanelBlock]:
    return [PanelBlock(root["panel"], context)] if root["panel"].mapping else []


def _read_study(context: Context, root: Node) -> Review:
    test = TestPlan(root["significance"], context.knowing(None))
    found, named = list[Claim](), dict[str, WrittenCard | None]()
    for node in root["claims"].items():
        name = as_name(node["card"])
        if name and name not in named:
            card = card_of_claim(context, node["card"])
            named[name] = None if isinstance(card, Failure) else card
        if written := named.get(name):
            found.append(Claim(node, written, test))
    every = (
        *map(WrittenCard, card_nodes(root)),
        *(card for card in named.values() if type(card) is WrittenCard),
    )
    distinct = list({address_of(each.node): each for each in every}.values())
    return Review(root, test, found, distinct, panel_of(context, root.document))


def _read_panel(context: Context, root: Node) -> Panel:
    labels = [
        name
        for claim in root["claims"].items()
        for key in ("where", "contrast")
        for name in claim[key].mapping
    ]
    outcomes = [label_of(WrittenCard(card).column) for card in card_nodes(root)]
    return Panel(
        root["panel"], partial(PanelTable, root["panel"]["data"], context.workspace), labels, outcomes
    )
