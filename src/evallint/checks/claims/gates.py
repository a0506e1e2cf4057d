"""Rule functions that gate promotions and ranks."""

from collections.abc import Iterator
from itertools import pairwise

from evallint.adapters.studies import claims_of, study_of
from evallint.analysis.comparability import align
from evallint.analysis.recompute.evidence import Evidence
from evallint.analysis.recompute.family import difference_of, verdict_on
from evallint.analysis.recompute.review import Review
from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.model.figure import Expected
from evallint.model.labels import label_of
from evallint.model.meaning import lexicon_of
from evallint.model.study import RunCard

_Objection = tuple[str, str]
"""A reason, and advice."""
_MOST_UNSCORED = 0.1
_STATE_IT = "state it, or name the data under `panel`"


def promotions_are_earned(context: Context, claims: Node) -> Iterator[Failure]:
    study = study_of(context, claims.document)
    for evidence in claims_of(context, claims):
        if evidence.claim.is_promoted and (objection := _objection(evidence, study)):
            reason, advice = objection
            claim = evidence.claim
            yield Failure(claim.node["promote"], f"'{claim.name}' cannot be promoted: {reason}", help=advice)


def ranks_follow_scores(context: Context, claims: Node) -> Iterator[Failure]:
    ranked = [each for each in claims_of(context, claims) if each.node["rank"].number is not None]
    # Cards are told apart only when two claim the first place; one board may have a card for each entry.
    by_card = len({each.card for each in ranked if each.node["rank"].number == 1}) > 1
    boards: dict[object, list[Evidence]] = {}
    for each in ranked:
        if each.claim.figure("score_norm"):
            key = label_of(each.node["leaderboard"]) or (each.card if by_card else "")
            boards.setdefault(key, []).append(each)
        elif not each.claim.states("score_norm"):
            yield Failure(each.node["rank"], f"'{each.name}' has a rank but no `score_norm` for it to follow")
    for board in boards.values():
        board.sort(key=lambda each: each.node["rank"].value)
        yield from _incomparable(context, board) or _against_scores(board) or _against_estimates(board)


def _incomparable(context: Context, board: list[Evidence]) -> list[Failure]:
    """The systems on a board are its surfaces, so only those may differ."""
    first, faults = board[0], []
    for each in list({each.card: each for each in reversed(board) if each.card is not first.card}.values()):
        found = align(
            first.card.for_alignment(), each.card.for_alignment(), ("surface",), lexicon_of(context)
        )
        if fields := found.having("differs"):
            causes = "; ".join(found.fields[field].reason for field in fields)
            reason = (
                f"'{each.name}' is ranked with '{first.name}', but they are not directly comparable: {causes}"
            )
            advice = "rank only what one metric measures; `leaderboard` keeps separate rankings apart"
            faults.append(Failure(each.node["rank"], reason, help=advice, related=_other_rank(first)))
    return faults


def _against_scores(board: list[Evidence]) -> list[Failure]:
    scored = [(each, score) for each in board if (score := each.claim.figure("score_norm"))]
    scored.sort(key=lambda entry: (entry[0].node["rank"].value, -entry[1].value))
    faults = [
        _misranked(each, str(low), first, str(high))
        for (first, high), (each, low) in pairwise(scored)
        if low.value > high.value or (_is_tied(first, each) and low.value != high.value)
    ]
    return _as_one(faults, len(board))


def _against_estimates(board: list[Evidence]) -> list[Failure]:
    """Where the card does not say which way is better, either order will do."""
    known = [(each, span) for each in board if (span := _estimate_span(each))]

    def faults(direction: int) -> list[Failure]:
        ordered = sorted(known, key=lambda entry: (entry[0].node["rank"].value, -direction * entry[1].value))
        advice = "`score_norm` must order the entries as their estimates do"
        return [
            _misranked(each, f"the estimate {ours.value:.4g}", first, f"{theirs.value:.4g}")._replace(
                help=advice
            )
            for (first, theirs), (each, ours) in pairwise(ordered)
            if (ours.low > theirs.high if direction > 0 else ours.high < theirs.low)
        ]

    declared = board[0].card.direction
    return _as_one(min(map(faults, [declared] if declared else [1, -1]), key=len), len(board))


def _estimate_span(evidence: Evidence) -> Expected | None:
    """Estimates that differ only by the order of their sums are tied."""
    known = evidence.known_estimate()
    return known and Expected._make(round(part, 12) for part in known)


def _is_tied(first: Evidence, second: Evidence) -> bool:
    return first.node["rank"].number == second.node["rank"].number


def _other_rank(other: Evidence) -> tuple[tuple[str, Node], ...]:
    return (("the other rank", other.node["rank"]),)


def _misranked(each: Evidence, ours: str, first: Evidence, theirs: str) -> Failure:
    rank, above = each.node["rank"], first.node["rank"]
    reason = (
        f"'{each.name}' ranks {rank.value} with {ours}, but '{first.name}' ranks {above.value} with {theirs}"
    )
    return Failure(rank, reason, related=_other_rank(first))


def _as_one(faults: list[Failure], entries: int) -> list[Failure]:
    if len(faults) == entries - 1 > 1:
        return [faults[0]._replace(reason=f"{faults[0].reason}; all {entries} are out of order")]
    return faults


def _objection(evidence: Evidence, study: Review) -> _Objection | None:
    claim, test = evidence.claim, study.test
    direction = claim.card.direction
    if claim.is_descriptive:
        return "it is marked descriptive, so no correction covers it", "remove `promote`, or `descriptive`"
    if isinstance(claim.card, RunCard):
        return "one run is compared with nothing", "gate two runs under `comparisons`, with `gate: better`"
    if not claim.card.node["higher_is_better"].is_given:
        return f"card '{claim.card.name}' does not say which way is better", "add `higher_is_better` to it"
    if not test.node.is_given:
        advice = "add one at the top of the document; a task's own block does not apply to claims"
        return "there is no top-level `significance` block to give the test and alpha", advice
    if not claim.is_contrast:
        return "it is compared with nothing", "add `contrast: {column: [candidate, baseline]}`"
    if direction is None or None in (test.method.value, test.alpha.value, test.correction.value):
        return None
    if not evidence.has_data:
        return _objection_to_stated(evidence, study, direction)
    if (delta := evidence.estimate().value) is None:
        return None
    if objection := _lost_items(evidence) or _unfavourable({"Δ": delta}, direction):
        return objection
    # A test that could not be made is CLAIM.UNCHECKED's to report, and a stated p does not stand in for it.
    test_field = evidence.posterior_gate() if test.method.value == "bayes" else evidence.test()
    verdict = None if test_field.value is None else verdict_on(evidence, study.family)
    return (verdict.reason, "") if verdict and not verdict.is_significant else None


def _lost_items(evidence: Evidence) -> _Objection | None:
    """A candidate could win by leaving out the items that it would lose."""
    found = evidence.overlap().value
    if found is None or evidence.claim.test.node["paired"].value is False:
        return None
    advice = "score both arms on the same items, or narrow `where` to those that were planned for both"
    if not found.shared:
        is_declared = evidence.claim.test.node["paired"].value is True
        return ("the test is declared paired, but its arms share no item", advice) if is_declared else None
    if found.shared < found.baseline:
        return (
            f"the candidate has rows for only {found.shared:,} of the baseline's {found.baseline:,} items",
            advice,
        )
    if found.unscored > _MOST_UNSCORED * found.baseline:
        reason = (
            f"the candidate has no score for {found.unscored:,} of the baseline's {found.baseline:,} items"
        )
        return reason, "collect them again, or use a card that scores a missing response as zero"
    return None


def _objection_to_stated(evidence: Evidence, study: Review, direction: int) -> _Objection | None:
    """With no data, each figure that tells the direction must be favourable, and one must tell it."""
    claim, verdict = evidence.claim, verdict_on(evidence, study.family)
    is_bayes = study.test.method.value == "bayes"
    # Where lower is better an effect size may have either sign, so it tells nothing.
    effect = next(iter(claim.effect_sizes.values()), None) if direction > 0 else None
    delta = difference_of(evidence)
    if delta is None and effect:
        delta = effect.value
    ends = sorted(direction * end.value for end in claim.interval or ())
    best = direction * ends[1] if ends and ends[1] < 0 else None
    if objection := _unfavourable({"Δ": delta, "even the better end of its interval": best}, direction):
        return objection
    if verdict is None:
        return f"it states no `{'p_positive' if is_bayes else 'p_value'}`", _STATE_IT
    if not verdict.is_significant:
        return verdict.reason, ""
    if claim.interval and claim.holds_zero_against_test:
        reason = (
            f"its interval [{claim.interval[0]}, {claim.interval[1]}] holds zero, so p is not below alpha"
        )
        return reason, "the interval and the p-value come from one method; copy both again from their source"
    if delta is None and not is_bayes and not (ends and ends[0] > 0):
        return "it states no `estimate`, so its direction is unknown", _STATE_IT
    return None


def _unfavourable(differences: dict[str, float | None], direction: int) -> _Objection | None:
    for name, value in differences.items():
        if value is not None and value * direction <= 0:
            better = "higher" if direction > 0 else "lower"
            advice = "remove `promote`, or list the candidate first: a contrast is candidate minus baseline"
            return f"{name} is {value:.3g}, and {better} is better", advice
    return None
