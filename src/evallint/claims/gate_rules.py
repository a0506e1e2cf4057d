"""Rule functions that gate promotions and ranks."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from evallint.claims.claim import Claim
from evallint.claims.evidence import Evidence
from evallint.claims.figures import Figure
from evallint.claims.labels import label_of
from evallint.claims.obstacles import if_possible
from evallint.claims.promotion import difference_of, verdict_on
from evallint.claims.study import Study, legible_evidence, study_of
from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check


@check(piecewise=True)
def promotions_are_earned(context: Context, claims: Node) -> Iterator[Failure]:
    study = study_of(context, claims.document)
    for evidence in legible_evidence(context, claims):
        if evidence.claim.is_promoted and (objection := _objection(evidence, study)):
            reason, advice = objection
            claim = evidence.claim
            yield Failure(claim.node["promote"], f"'{claim.name}' cannot be promoted: {reason}", help=advice)


@check(piecewise=True)
def ranks_follow_scores(context: Context, claims: Node) -> Iterator[Failure]:
    ranked = [e.claim for e in legible_evidence(context, claims) if e.claim.node["rank"].number is not None]
    # Cards are told apart only when two claim the first place; one board may have a card for each entry.
    by_card = len({claim.recipe for claim in ranked if claim.node["rank"].number == 1}) > 1
    boards: dict[object, list[tuple[float, Figure, Claim]]] = {}
    for claim in ranked:
        if score := claim.figure("score_norm"):
            board = label_of(claim.node["leaderboard"]) or (claim.recipe if by_card else "")
            boards.setdefault(board, []).append((claim.node["rank"].value, score, claim))
        elif not claim.states("score_norm"):
            yield Failure(
                claim.node["rank"], f"'{claim.name}' has a rank but no `score_norm` for it to follow"
            )
    for entries in boards.values():
        entries.sort(key=lambda entry: (entry[0], -entry[1].value))
        for (above, high, first), (rank, low, claim) in pairwise(entries):
            if low.value > high.value or (rank == above and low.value != high.value):
                reason = (
                    f"'{claim.name}' ranks {rank} with {low}, but '{first.name}' ranks {above} with {high}"
                )
                related = (("the other rank", first.node["rank"]),)
                yield Failure(claim.node["rank"], reason, related=related)


def _objection(evidence: Evidence, study: Study) -> tuple[str, str] | None:
    claim, significance = evidence.claim, study.significance
    direction = claim.recipe.direction
    if direction is None:
        return f"card '{claim.recipe.name}' does not say which way is better", "add `higher_is_better` to it"
    if not significance.node.is_given:
        return "the document declares no test and no alpha", "add a `significance` block"
    if not claim.is_contrast:
        return "it is compared with nothing", "add `contrast: {column: [candidate, baseline]}`"
    if None in (significance.method, significance.alpha, significance.correction):
        return None
    has_data = study.panel is not None
    if has_data and if_possible(evidence.estimate) is None:
        return None
    delta, test, verdict = (
        difference_of(evidence),
        if_possible(evidence.test),
        verdict_on(evidence, study.family),
    )
    if delta is None and (effect := next(iter(claim.effect_sizes.values()), None)):
        delta = direction * effect.value
    for value, name in ((delta, "Δ"), (test and test.delta, "the Δ of cluster means")):
        if value is not None and value * direction <= 0:
            better = "higher" if direction > 0 else "lower"
            return f"{name} is {value:.3g}, and {better} is better", "a contrast is candidate minus baseline"
    if verdict is None:
        wanted = "p_positive" if significance.method == "bayes" else "p_value"
        return None if has_data else (f"it states no `{wanted}`", "state it, or name the data under `panel`")
    if not verdict.is_significant:
        return verdict.reason, ""
    if delta is None and significance.method != "bayes":
        return (
            "it states no `estimate`, so its direction is unknown",
            "state it, or name the data under `panel`",
        )
    return None
