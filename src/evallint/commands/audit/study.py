"""What cards, declared comparisons and a study's claims must show in an audit."""

from collections.abc import Callable, Iterator

from evallint.adapters.configs import names_cards
from evallint.adapters.studies import study_of
from evallint.analysis.comparison import Comparison
from evallint.analysis.recompute.review import Review
from evallint.checks.cards import declared_comparison
from evallint.commands.audit.study_tables import NOT_CHECKED, claim_tables, figure_rows, panel_tables
from evallint.core.findings import Location
from evallint.core.spelling import counted
from evallint.documents.nodes import Document, Node
from evallint.language.context import Context
from evallint.model.audit import Checklist, Requirement
from evallint.model.written_card import BINOMIAL_METHODS, as_name, card_nodes


def cards_checklist(document: Document) -> Checklist | None:
    root = document.root
    requirements = []
    # A study's own checklist begins with its cards.
    if (cards := card_nodes(root)) and not (root["claims"].items() or root["panel"].mapping):
        title, source = "Metric cards are complete and consistent", "measurement lecture, slide 3"
        requirements.append(_complete_cards("cards", title, source, cards[0]["id"].locate(), len(cards)))
    if declared := _declared(root):
        title, source = "Compared metrics are directly comparable", "measurement lecture, slide 20"
        rules, place = ("COMPARE.", "CARD.REFERENCE"), root["comparisons"].locate()
        met = f"the cards align in {counted(len(declared), 'comparison')}"
        requirements.append(Requirement("comparisons", title, source, rules, place, met))
    return Checklist(requirements, []) if requirements else None


def _complete_cards(name: str, title: str, source: str, place: Location, count: int) -> Requirement:
    met = f"all fourteen fields are stated in {counted(count, 'card')}"
    lacks = "" if count else "there is no metric card"
    return Requirement(name, title, source, ("CARD.",), place, met, lacks, warnings=("CARD.COMPLETE",))


def comparisons(document: Document, context: Context) -> list[tuple[str, Comparison]]:
    named = ((as_name(node["id"]) or str(node.key), node) for node in _declared(document.root))
    return [(name, found) for name, node in named if (found := declared_comparison(context, node))]


def _declared(root: Node) -> list[Node]:
    return [node for node in root["comparisons"].items() if node["cards"].items()]


_OWN_BLOCKS = {"metric_card", "metric_cards", "significance"}
_NO_DATA = "there is no readable panel to recompute from"


def study_checklist(
    document: Document, context: Context, is_blocked: Callable[[Node], bool]
) -> Checklist | None:
    root = document.root
    if not (_OWN_BLOCKS & root.mapping.keys() or names_cards(context, root)):
        return None
    study = study_of(context, document)
    has_claims = any("card" in claim.mapping for claim in root["claims"].items())
    if not (has_claims or study.names_table or root["panel"]["design"].is_given):
        return None
    tables = list(claim_tables(study, is_blocked))
    if study.panel.value:
        tables += panel_tables(study.panel.value, study.cards)
    return Checklist(
        [*_study_requirements(study), *_figures(study)], [table for table in tables if table.rows]
    )


def _study_requirements(study: Review) -> Iterator[Requirement]:
    root, panel = study.root, study.panel.value
    size = panel.size if panel else 0
    no_data = "" if size else _NO_DATA
    yield _complete_cards(
        "metric-card",
        "Every metric card is complete",
        "measurement lecture, slides 3 and 4",
        _place(root, "metric_cards", "metric_card"),
        len(study.cards),
    )
    has_design = root["panel"]["design"].is_given
    yield Requirement(
        "panel",
        "The data table matches its design",
        "measurement lecture, slides 5 to 7 and 16",
        ("PANEL.", "FLOW."),
        _place(root, "panel"),
        f"{counted(size, 'row')} fill the design, each with its own key",
        lacks="no `panel` names the data" if not study.names_table else "",
        unchecked="" if has_design else "the panel has no `design` to check the rows against",
    )
    yield Requirement(
        "two-scales",
        "Variation between runs is reported apart from change over time",
        "measurement lecture, slides 9 to 11 and 17",
        ("CLAIM.VARIANCE",),
        _place(root, "claims"),
        "claims that pool time periods or drop rows also report the effect of that",
        unchecked=no_data,
        warnings=("CLAIM.TWO_SCALES",),
        applies=bool(panel and panel.roles.keys() & {"block", "repetition", "status"}),
    )
    plans = [c.card.plan.value for c in study.claims if c.interval]
    clustered = sum(
        plan is not None and plan.method not in BINOMIAL_METHODS and not plan.by_row for plan in plans
    )
    yield Requirement(
        "cluster-interval",
        "An interval treats queries, not rows, as independent",
        "measurement lecture, slides 12 to 15",
        (
            "CLAIM.INTERVAL",
            "CLAIM.IMPOSSIBLE",
            "CLAIM.UNCHECKED",
            "CARD.BOOTSTRAP",
            "CARD.CLUSTER",
            "CARD.WILSON",
        ),
        _place(root, "claims"),
        f"{counted(clustered, 'cluster interval')} recomputed",
        lacks="" if clustered else "no claim states an interval whose card works on clusters",
        unchecked=no_data,
        warnings=("CLAIM.FEW_CLUSTERS", "CLAIM.NO_INTERVAL", "CARD.BOOTSTRAP"),
    )
    yield Requirement(
        "sensitivity",
        "Sensitivity checks were planned, and are reported correctly",
        "measurement lecture, slides 19 and 22",
        ("PLAN.", "SENSITIVITY."),
        _place(root, "sensitivities", "plan"),
        f"{counted(len(study.sensitivities), 'variant')} reported as planned",
        lacks="" if root["plan"]["sensitivities"].items() else "no `plan` lists the sensitivities",
        warnings=("PLAN.SENSITIVITY",),
    )
    yield Requirement(
        "conclusion",
        "The conclusion has all eight parts",
        "measurement lecture, slide 24",
        ("CONCLUSION.",),
        _place(root, "conclusion"),
        "all are stated, and no claim's `scope` exceeds its `ceiling`; their wording is not checked, so read it",
        lacks="" if root["conclusion"].mapping else "there is no `conclusion` in eight parts",
        warnings=("CONCLUSION.COMPLETE",),
    )


def _figures(study: Review) -> Iterator[Requirement]:
    if study.claims:
        stated = [row["status"] for row in figure_rows(study) if row["claimed"] is not None]
        unchecked = stated.count(NOT_CHECKED)
        yield Requirement(
            "figures",
            "Every figure follows from the data",
            "measurement lecture, slides 8 to 18",
            ("CLAIM.",),
            _place(study.root, "claims"),
            f"{counted(len(stated), 'stated figure')} recomputed, in {counted(len(study.claims), 'claim')}",
            unchecked=f"{counted(unchecked, 'stated figure')} could not be recomputed" if unchecked else "",
            applies=bool(stated),
        )


def _place(root: Node, *keys: str) -> Location:
    return next((root[key] for key in keys if root[key].exists), root).locate(on_key=True)
