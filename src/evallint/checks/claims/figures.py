"""Holding claims against their evidence."""

from collections.abc import Iterator
from functools import partial
from typing import Any, cast

from evallint.adapters.studies import claims_of, panel_of, study_of
from evallint.adapters.unread import unread_claims, unread_figures
from evallint.analysis.recompute import mismatches
from evallint.analysis.recompute.evidence import Evidence
from evallint.analysis.recompute.review import Review
from evallint.checks.claims.impossibilities import between_claims, impossibilities
from evallint.core.spelling import counted, fold, listing
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.model.field import Field
from evallint.model.study import FIGURE_KEYS, RunCard
lazy from evallint.analysis.recompute.from_panel import Recomputation

_MISMATCHES = {
    "n": mismatches.size_mismatch,
    "counts": mismatches.counts_mismatch,
    "estimate": mismatches.estimate_mismatch,
    "variance": mismatches.variance_mismatch,
    "interval": mismatches.interval_mismatch,
    "effect_size": mismatches.effect_mismatch,
    "p_value": mismatches.p_mismatch,
    "p_positive": mismatches.posterior_mismatch,
}


def _recompute(keys: tuple[str, ...], context: Context, claims: Node) -> Iterator[Failure]:
    """Hold one kind of figure, in every claim that states it, against the recomputed one."""
    for evidence in claims_of(context, claims):
        for key in filter(evidence.claim.states, keys):
            _count(context, evidence, key)
            yield from _MISMATCHES[key](evidence)


def _count(context: Context, evidence: Evidence, key: str) -> None:
    fields = evidence.recomputed(key)
    context.count_figure(
        evidence.node[key], bool(fields) and all(field.value is not None for field in fields)
    )


counts_follow = partial(_recompute, ("counts", "n"))
variance_follows = partial(_recompute, ("variance",))
interval_follows = partial(_recompute, ("interval",))
effect_size_follows = partial(_recompute, ("effect_size",))
p_value_follows = partial(_recompute, ("p_value", "p_positive"))


def estimate_follows(context: Context, claims: Node) -> Iterator[Failure]:
    yield from _recompute(("estimate",), context, claims)
    yield from between_claims([each for each in claims_of(context, claims) if not each.has_data])


def adjustments_follow(context: Context, claims: Node) -> Iterator[Failure]:
    study = study_of(context, claims.document)
    for evidence in claims_of(context, claims):
        if evidence.claim.states("p_adjusted"):
            _count(context, evidence, "p_adjusted")
            yield from mismatches.adjusted_mismatch(evidence, study.family)


def all_is_read(context: Context, block: Node) -> Iterator[Failure]:
    """Of a whole document, at the first of its blocks that is selected."""
    root = block.document.root
    if context.once(("first block", block.document), lambda: block.path) == block.path:
        yield from unread_claims(root)
        for claim in root["claims"].items():
            yield from unread_figures(claim) if "card" in claim.mapping else ()
        if not root["panel"]["data"].text and (fault := panel_of(context, root.document).fault):
            yield fault


def figures_are_possible(context: Context, claims: Node) -> Iterator[Failure]:
    for evidence in claims_of(context, claims):
        yield from impossibilities(evidence)


def can_recompute(context: Context, claims: Node) -> Iterator[Failure]:
    for claim in (claim for claim in claims.items() if "card" in claim.mapping):
        for key in (key for key in FIGURE_KEYS if claim.mapping.get(key) is not None):
            context.count_figure(claim[key], is_recomputed=False)
    for evidence in claims_of(context, claims):
        yield from evidence.claim.illegible()
    cards = {e.card: None for e in recomputations(context, claims) if e.claim.states("interval")}
    yield from {fault.node.locate(): fault for each in cards for fault in each.misspelt_draws()}.values()
    yield from why_not_recomputed(context, claims, "")


def shows_both_scales(context: Context, claims: Node) -> Iterator[Failure]:
    study = study_of(context, claims.document)
    extents = [(e, extent) for e in recomputations(context, claims) if (extent := e.extent().value)]
    # A claim that cannot be read may be the very one that seems to be lacking.
    if len(extents) < sum(not isinstance(claim.card, RunCard) for claim in study.claims):
        return
    pooled = next((evidence for evidence, extent in extents if extent.pools_blocks), None)
    if pooled and (lacking := _lacking_summaries(study, pooled)):
        reason = f"'{pooled.claim.name}' pools several periods, and no claim reports {listing(lacking, 'or')}"
        yield Failure(pooled.claim.node["id"], reason)
    gapped = [(evidence, extent.missing_rows) for evidence, extent in extents if extent.missing_rows]
    is_varied = any(fold(str(entry["axis"].value)) == "missingstates" for entry in study.sensitivities)
    if gapped and not is_varied and len({_scores_missing_as_zero(each) for each, _ in gapped}) == 1:
        evidence, count = gapped[0]
        reason = (
            f"'{evidence.claim.name}' has {counted(count, 'missing row')}, and only one policy is reported"
        )
        advice = "add a claim that treats them the other way: scored as zero (designed_event), or excluded"
        yield Failure(evidence.claim.node["card"], reason, help=advice)


def why_not_recomputed(context: Context, claims: Node, topic: str) -> Iterator[Failure]:
    """Each cause once, however many figures and claims it stops."""
    found: dict[object, Failure] = {}
    for evidence in claims_of(context, claims):
        for field in _wanted_figures(evidence):
            if field.fault and field.topic == topic:
                found.setdefault(field.fault.node.locate(), field.fault)
    yield from found.values()


def _wanted_figures(evidence: Evidence) -> list[Field[Any]]:
    claim = evidence.claim
    keys = list(filter(claim.states, FIGURE_KEYS))
    if claim.is_promoted and claim.states("contrast"):
        keys += ["estimate", "posterior_gate" if claim.test.method.value == "bayes" else "p_value"]
    return [field for key in keys or ["estimate"] for field in evidence.recomputed(key)]


def recomputations(context: Context, claims: Node) -> Iterator[Recomputation]:
    """The claims that have a panel. To import their class would load the numerics for those that have none."""
    return (cast("Recomputation", each) for each in claims_of(context, claims) if hasattr(each, "panel"))


def _lacking_summaries(study: Review, pooled: Recomputation) -> list[str]:
    roles = pooled.panel.roles
    names = {"block", fold(roles["block"].name)}
    nodes = [claim.node for claim in study.claims]
    blocks = {
        str(at.value) for node in nodes for at in node["where"].children() if fold(str(at.key)) in names
    }
    has_drift = len(blocks) > 1 or any(names & {*map(fold, node["contrast"].mapping)} for node in nodes)
    has_repeats = "repetition" in roles and len(roles["repetition"].levels) > 1
    lacks_variance = has_repeats and not any(claim.states("variance") for claim in study.claims)
    summaries = {"how much repeats vary": lacks_variance, "the change between periods": not has_drift}
    return [name for name, is_lacking in summaries.items() if is_lacking]


def _scores_missing_as_zero(evidence: Recomputation) -> bool:
    card = evidence.card
    return card.estimator.value == "designed_event" or any(
        card.policy(status) == "score_zero" for status in evidence.panel.missing_statuses
    )
