"""Whether candidates may ship: which run is the baseline, and what the gate says of each comparison with it."""

import os
from collections.abc import Iterator, Sequence

from evallint.analysis.comparison import Comparison, Gate, GateOutcome, Pair, causes_in, compare_cards
from evallint.analysis.contrast import Test
from evallint.analysis.pairing import Progress
from evallint.analysis.terms import BadTerm, Margin, Terms
from evallint.core.spelling import counted, listing
from evallint.model.meaning import Lexicon
from evallint.model.run import Operand

_Objection = tuple[GateOutcome, str]


def compare_operands(
    named: Sequence[Sequence[Operand]], terms: Terms, lexicon: Lexicon, progress: Progress | None = None
) -> Comparison:
    """`named` has the systems in each operand as it was written. Raises BadTerm."""
    operands = _joined([operand for own in named for operand in own])
    if len(operands) < 2 and (not operands or len(operands[0].cards) < 2 or operands[0].cards[0].subject):
        raise BadTerm(
            "cards", "a comparison needs at least two cards", "name another run or file, or FILE#card-id"
        )
    if len(named[0]) > 1 and (len(named) > 1 or terms.gate):
        reason = (
            f"the baseline is not clear, since the first argument holds {counted(len(named[0]), 'system')}"
        )
        raise BadTerm("cards", reason, f"name {listing((operand.file for operand in named[0]), 'or')}")
    return _judged(compare_cards(operands, terms, lexicon, progress))


def _joined(operands: Sequence[Operand]) -> list[Operand]:
    """A shell turns `base/*.eval` into many files. Those of one system and folder, on other tasks, are one run."""
    whole: list[Operand] = []
    for operand in operands:
        last = whole[-1] if whole else None
        folder = os.path.dirname(operand.file)
        if (
            last is None
            or not operand.system
            or (last.system, os.path.dirname(last.file)) != (operand.system, folder)
            or not {card.task for card in last.cards}.isdisjoint(card.task for card in operand.cards)
        ):
            whole.append(operand)
            continue
        whole[-1] = last._replace(
            cards=[*last.cards, *operand.cards],
            results=[*last.results, *operand.results],
            used=(*(last.used or [last.file]), operand.file),
            failure=last.failure or operand.failure,
        )
    return whole if len(whole) > 1 else list(operands)


def _judged(comparison: Comparison) -> Comparison:
    """With the verdict of its gate, if it has one. Every candidate must pass."""
    terms, (baseline, *candidates) = comparison.terms, comparison.operands
    if not terms.gate:
        return comparison
    if not comparison.has_scores:
        raise BadTerm("gate", "a gate needs runs with scores, and these only define metrics", "name two runs")
    objections: list[_Objection] = []
    if baseline.failure:
        objections.append(("inconclusive", f"the baseline's run did not finish: {baseline.failure}"))
    for position, candidate in enumerate(candidates, 1):
        prefix = f"{candidate.name}: " if len(candidates) > 1 else ""
        objections += [(outcome, prefix + why) for outcome, why in _objections(comparison, position)]
    outcomes: list[GateOutcome] = [outcome for outcome, _ in objections] or ["pass"]
    outcome = "fail" if "fail" in outcomes else outcomes[0]
    reasons = [why for kind, why in objections if kind == outcome] or [_grounds(comparison)]
    return comparison._replace(
        gate=Gate(terms.gate, terms.margin and terms.margin.size, outcome, "; ".join(reasons))
    )


def _objections(comparison: Comparison, position: int) -> Iterator[_Objection]:
    terms, candidate = comparison.terms, comparison.operands[position]
    pairs = [pair for pair in comparison.headlines if pair.second.operand == position]
    if candidate.failure:
        yield "fail", f"the candidate's run did not finish: {candidate.failure}"
    if lacking := comparison.lacking(position):
        yield "fail", f"the candidate lacks {listing(lacking)}"
    elif not pairs:
        yield "fail", "the runs have no metric in common to judge"
    if apart := [pair for pair in pairs if pair.verdict == "not_directly_comparable"]:
        yield "fail", f"{_named(apart)} not directly comparable, on {_fields(apart)}"
    if unsure := [pair for pair in pairs if pair.verdict == "undetermined"]:
        yield "inconclusive", f"{_named(unsure)} undetermined, on {_fields(unsure)}"
    if untested := [pair for pair in pairs if pair.untested]:
        yield "inconclusive", f"{_named(untested)} not tested, since {untested[0].untested}"
    tests = [(pair, pair.test) for pair in pairs if pair.test]
    for pair, test in tests:
        if test.unpaired_because:
            yield "inconclusive", f"the items of {pair.metric} cannot be paired: {test.unpaired_because}"
        if test.only_in_baseline:
            yield "fail", f"the candidate lacks {counted(test.only_in_baseline, 'item')} of {pair.metric}"
    if terms.margin:
        tests = [
            (pair, test) for pair, test in tests if test.worst_case <= -_allowed(terms.margin, pair, test)
        ]
        for pair, test in tests:
            if test.outcome != "worse":
                loss = f"a loss of up to {-test.worst_case:.3g} on {pair.metric}"
                yield "inconclusive", f"{loss} is not ruled out, and the margin is {terms.margin}"
    for pair, test in tests:
        if test.outcome == "worse":
            yield "fail", f"{pair.metric} is worse by {abs(test.difference):.3g} (p = {test.p_adjusted:.2g})"
    if terms.gate == "better" and tests and not any(test.outcome == "better" for _, test in tests):
        yield "fail", "no metric is significantly better"


def _allowed(margin: Margin, pair: Pair, test: Test) -> float:
    """The margin in the metric's own unit."""
    if margin.is_in_points and not test.scale:
        advice = "give the margin as a plain number in the metric's own unit, or pick only rates"
        raise BadTerm("margin", f"the margin is {margin}, but {pair.metric} is not a rate", advice)
    size = margin.size * (test.scale if margin.is_in_points and test.scale else 1)
    if test.scale and size >= test.scale:
        reason = (
            f"a margin of {margin} allows any loss on {pair.metric}, which lies between 0 and {test.scale:g}"
        )
        raise BadTerm("margin", reason, "write percentage points as in `1pp`")
    return size


def _grounds(comparison: Comparison) -> str:
    tests = [(pair, pair.test) for pair in comparison.headlines if pair.test]
    if comparison.terms.gate == "better":
        gains = [pair for pair, test in tests if test.outcome == "better"]
        return f"{_named(gains)} significantly better, and no metric is significantly worse"
    if comparison.terms.margin:
        return f"a loss of {comparison.terms.margin} or more is ruled out on {counted(len(tests), 'metric')}"
    pair, test = min(tests, key=lambda tested: tested[1].worst_case / (tested[1].scale or 1))
    missed = f"a loss of up to {-test.worst_case:.3g} on {pair.metric} could have been missed"
    return "no metric is significantly worse" + (f", though {missed}" if test.worst_case < 0 else "")


def _named(pairs: Sequence[Pair]) -> str:
    """As the subject of a sentence, with its verb."""
    names = list(dict.fromkeys(pair.metric for pair in pairs))
    return f"{listing(names, most=3)} {'is' if len(names) == 1 else 'are'}"


def _fields(pairs: Sequence[Pair]) -> str:
    return listing(causes_in(pairs), most=9)
