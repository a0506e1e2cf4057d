"""Comparing several sources of cards: which cards meet, and which of them may be compared."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, product, zip_longest
from typing import Literal, NamedTuple

from evallint.analysis.comparability import (
    Alignment,
    FieldAlignment,
    Remark,
    Status,
    Verdict,
    align,
    in_words,
)
from evallint.analysis.contrast import Measured, Test, Tester
from evallint.analysis.pairing import Progress
from evallint.analysis.terms import BadTerm, Terms
from evallint.model.card import ALIGNMENT_FIELDS, DECIDING_FIELDS, Card, Score
from evallint.model.meaning import Lexicon
from evallint.model.run import Operand, Result
from evallint.stats import StatsError

type GateOutcome = Literal["pass", "fail", "inconclusive"]
MOST_FOR_ALL_PAIRS = 50
"""Beyond this many cards, each meets only the first of its group, which settles the verdict as well."""
WORDS: dict[Verdict, str] = {
    "not_directly_comparable": "not directly comparable",
    "undetermined": "undetermined",
    "comparable": "comparable",
}


class Entrant(NamedTuple):
    """A card in a comparison."""

    operand: int
    name: str
    card: Card
    result: Result | None = None

    @property
    def is_headline(self) -> bool:
        return self.result is None or self.result.is_headline


class Pair(NamedTuple):
    first: Entrant
    second: Entrant
    alignment: Alignment
    is_headline: bool = True
    group: str = ""
    """The headline metric of which it is a member."""
    test: Test | None = None
    untested: str = ""
    """Why there is no test, if the runs may be compared."""

    @property
    def metric(self) -> str:
        return self.first.card.name

    @property
    def a(self) -> str:
        return self.first.name

    @property
    def b(self) -> str:
        return self.second.name

    @property
    def verdict(self) -> Verdict:
        return self.alignment.verdict

    @property
    def fields(self) -> dict[str, FieldAlignment]:
        return self.alignment.fields

    @property
    def causes(self) -> list[str]:
        """The fields that keep the pair from being comparable."""
        return self.alignment.having("differs") or self.alignment.having("unknown")

    @property
    def reason(self) -> str:
        return in_words(self.remarks)

    @property
    def remarks(self) -> list[Remark]:
        return [remark for field in self.causes for remark in self.fields[field].remarks]

    @property
    def difference(self) -> Score | None:
        """The second score minus the first, with an unpaired standard error; only if they are comparable."""
        a, b = self.first.card.score, self.second.card.score
        if a is None or b is None or self.verdict != "comparable":
            return None
        if a.standard_error is None or b.standard_error is None:
            return Score(b.value - a.value)
        return Score(b.value - a.value, math.hypot(a.standard_error, b.standard_error))


class Gate(NamedTuple):
    kind: str
    margin: float | None
    outcome: GateOutcome
    reason: str

    @property
    def objection(self) -> str:
        verb = {"pass": "", "fail": "fails", "inconclusive": "is inconclusive"}[self.outcome]
        return verb and f"the gate `{self.kind}` {verb}: {self.reason}"


class Comparison(NamedTuple):
    pairs: list[Pair]
    groups: list[list[str]]
    """Written cards that may be compared with each other. Empty when cards are matched by task."""
    unmatched: list[Entrant]
    """Tasks that some other operand does not have."""
    operands: Sequence[Operand]
    terms: Terms
    picked: Collection[str] = ()
    gate: Gate | None = None

    @property
    def files(self) -> list[str]:
        return [operand.file for operand in self.operands]

    @property
    def has_scores(self) -> bool:
        """Then the first operand is the baseline, and each of the others meets only that."""
        return _have_scores(self.operands)

    @property
    def headlines(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.is_headline]

    @property
    def verdict(self) -> Verdict:
        """The worst of the pairs'. With nothing in common, there is nothing that may be compared."""
        met = {(pair.first.operand, pair.second.operand) for pair in self.pairs}
        if not self.groups and len(met) < max(1, len(_sides(self.operands))):
            return "not_directly_comparable"
        return worst_of({pair.verdict for pair in self.pairs})

    @property
    def ok(self) -> bool:
        return self.gate.outcome == "pass" if self.gate else self.verdict == "comparable"

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 1

    def lacking(self, candidate: int) -> list[str]:
        """The baseline's headline metrics that an operand does not have."""
        met = {pair.a for pair in self.pairs if pair.second.operand == candidate}
        wanted = (e for e in self.unmatched if e.operand == 0 and e.name not in met and e.card.score)
        return [e.card.name for e in wanted if (e.card.name in self.picked if self.picked else e.is_headline)]


def compare_cards(
    operands: Sequence[Operand], terms: Terms, lexicon: Lexicon, progress: Progress | None = None
) -> Comparison:
    """Raises BadTerm."""
    entrants = entrants_of(operands)
    everyone = [entrant for own in entrants for entrant in own]
    picked = terms.picked(entrant.card.name for entrant in everyone)
    below = (e.result.members for e in everyone if e.result and e.card.name in picked)
    wanted = picked | {member.card.name for members in below for member, _ in members}
    groups: list[list[Entrant]] = []
    unmatched: list[Entrant] = []
    if all(entrant.card.subject for entrant in everyone):
        meetings, unmatched = _by_task(operands, entrants, wanted)
    else:
        everyone = [entrant for entrant in everyone if not wanted or entrant.card.name in wanted]
        groups = _groups(everyone, terms.varies, lexicon)
        is_few = len(everyone) <= MOST_FOR_ALL_PAIRS
        meetings = list(combinations(everyone, 2) if is_few else _spanning(groups))
    pairs = []
    for a, b in meetings:
        is_headline = bool(picked & {a.card.name, b.card.name}) if picked else a.is_headline or b.is_headline
        alignment = align(a.card, b.card, terms.varies, lexicon, terms.assume)
        pairs.append(_with_misquote(Pair(a, b, alignment, is_headline), operands))
    if _have_scores(operands):
        pairs = _tested(pairs, terms, progress)
    names = [[entrant.name for entrant in group] for group in groups]
    return Comparison(pairs, names, unmatched, operands, terms, picked)


def _by_task(
    operands: Sequence[Operand], entrants: list[list[Entrant]], wanted: set[str]
) -> tuple[list[tuple[Entrant, Entrant]], list[Entrant]]:
    """The cards that meet, and those with no counterpart. With none `wanted`, all are."""
    meetings: list[tuple[Entrant, Entrant]] = []
    unmatched: dict[str, Entrant] = {}
    for one, other in _sides(operands):
        ours, theirs = entrants[one], entrants[other]
        matched = _by_subject(ours, theirs, are_chosen=operands[one].is_chosen and operands[other].is_chosen)
        met = {id(entrant) for meeting in matched for entrant in meeting}
        unmatched |= {
            e.name: e for e in ours + theirs if id(e) not in met and (not wanted or e.card.name in wanted)
        }
        meetings += [(a, b) for a, b in matched if not wanted or wanted & {a.card.name, b.card.name}]
    return meetings, list(unmatched.values())


def entrants_of(operands: Sequence[Operand]) -> list[list[Entrant]]:
    return [
        [
            Entrant(position, f"{operand.file}#{card.name}".lstrip("#"), card, result)
            for card, result in zip_longest(operand.cards, operand.results)
        ]
        for position, operand in enumerate(operands)
    ]


def fields_with(status: Status, pairs: Iterable[Pair]) -> list[str]:
    return list(dict.fromkeys(field for pair in pairs for field in pair.alignment.having(status)))


def causes_in(pairs: Iterable[Pair]) -> list[str]:
    return list(dict.fromkeys(field for pair in pairs for field in pair.causes))


def worst_of(verdicts: Collection[Verdict]) -> Verdict:
    return next((verdict for verdict in WORDS if verdict in verdicts), "undetermined")


def notes_on(pairs: Iterable[Pair]) -> list[str]:
    return list(dict.fromkeys(note for pair in pairs for note in pair.alignment.notes))


def _with_misquote(pair: Pair, operands: Sequence[Operand]) -> Pair:
    """Notes a quoted score that a run of the same model does not give, to the digits quoted."""
    for quote, run in ((pair.first, pair.second), (pair.second, pair.first)):
        if not (quote.result and quote.result.is_quoted and run.result and not run.result.is_quoted):
            continue
        ours, theirs = (operands[side.operand].system.rpartition("/")[2].casefold() for side in (quote, run))
        if not (ours and ours == theirs and quote.card.score and run.card.score):
            continue
        stated, found = quote.card.score.value, run.card.score.value
        if not any(quote.result.agrees(found * scale) for scale in (1, 100, 0.01)):
            file, system = operands[quote.operand].file, operands[run.operand].system
            note = f"{file} gives {stated:g} for {pair.metric}, but the run of {system} gives {found:.6g}"
            return pair._replace(alignment=pair.alignment._replace(notes=(note, *pair.alignment.notes)))
    return pair


def _have_scores(operands: Sequence[Operand]) -> bool:
    return len(operands) > 1 and all(op.failure or any(card.score for card in op.cards) for op in operands)


def _sides(operands: Sequence[Operand]) -> list[tuple[int, int]]:
    positions = range(len(operands))
    if _have_scores(operands):
        return [(0, other) for other in positions[1:]]
    return list(combinations(positions, 2))


def _tested(pairs: list[Pair], terms: Terms, progress: Progress | None) -> list[Pair]:
    """The headline metrics are one family, and the members of each group another."""
    testable = {
        position: (pair.first.result, pair.second.result)
        for position, pair in enumerate(pairs)
        if pair.first.result and pair.second.result and pair.verdict != "not_directly_comparable"
    }
    group_of = {
        member.card.name: pair.metric
        for pair in pairs
        if pair.is_headline and pair.first.result
        for member, _ in pair.first.result.members
    }
    pairs = [
        pair if pair.is_headline else pair._replace(group=group_of.get(pair.metric, "")) for pair in pairs
    ]
    tester = Tester(terms)
    tester.items.read((result for results in testable.values() for result in results), progress)
    families: dict[object, dict[int, Measured]] = {}
    for position, results in testable.items():
        pair = pairs[position]
        try:
            measured = tester.between(*results)
        except StatsError as reason:
            pairs[position] = pair._replace(untested=str(reason))
        else:
            key = "headlines" if pair.is_headline else (pair.second.operand, pair.group)
            families.setdefault(key, {})[position] = measured
    if terms.cluster and testable and not families:
        raise BadTerm("cluster", pairs[next(iter(testable))].untested)
    for family in families.values():
        for position, test in zip(family, tester.family(list(family.values())), strict=True):
            pairs[position] = pairs[position]._replace(test=test)
    return pairs


def by_cause(pairs: list[Pair]) -> list[list[Pair]]:
    """Pairs of the same two operands with the same verdict for the same cause, the worst first."""
    alike: dict[object, list[Pair]] = {}
    for pair in pairs:
        topics = tuple(remark.topic for remark in pair.remarks)
        alike.setdefault((pair.first.operand, pair.second.operand, pair.verdict, topics), []).append(pair)
    order = list(WORDS)
    return sorted(
        alike.values(), key=lambda p: (p[0].first.operand, p[0].second.operand, order.index(p[0].verdict))
    )


def _by_subject(
    ours: list[Entrant], theirs: list[Entrant], *, are_chosen: bool
) -> list[tuple[Entrant, Entrant]]:
    """Two tasks with different names meet if each was asked for: by name, or as a task file of its own."""
    matched = _matching(ours, theirs, slice(None))
    # A filter is named only where a task has several, so a run with one meets its like in the other.
    met = {entrant.name for meeting in matched for entrant in meeting}
    mine, yours = ([entrant for entrant in side if entrant.name not in met] for side in (ours, theirs))
    loose = [(a, b) for a, b in _matching(mine, yours, slice(2)) if len(_steps(a)) != len(_steps(b))]
    alike = [(a, b) for a, b in loose if align(a.card, b.card).fields["event"].status != "differs"]
    settled = {_steps(a)[:2] for a, _ in alike}
    matched += alike + [(a, b) for a, b in loose if _steps(a)[:2] not in settled]
    is_one_task_each = all(len({entrant.card.task for entrant in side}) == 1 for side in (ours, theirs))
    are_asked_for = are_chosen or all(entrant.card.score is None for entrant in ours + theirs)
    if matched or not (is_one_task_each and are_asked_for):
        return matched
    return _matching(ours, theirs, slice(1, None)) or list(product(ours, theirs[:1]))


def _matching(ours: list[Entrant], theirs: list[Entrant], part: slice) -> list[tuple[Entrant, Entrant]]:
    counterparts: dict[tuple[str, ...], list[Entrant]] = {}
    for entrant in theirs:
        counterparts.setdefault(_steps(entrant)[part], []).append(entrant)
    return [(entrant, other) for entrant in ours for other in counterparts.get(_steps(entrant)[part], ())]


def _steps(entrant: Entrant) -> tuple[str, ...]:
    return tuple(entrant.card.subject.split("/"))


def _groups(entrants: list[Entrant], varies: Collection[str], lexicon: Lexicon) -> list[list[Entrant]]:
    """A card that leaves a deciding field out agrees with no other, so it stands alone."""
    varying = {part for field in varies for part in ALIGNMENT_FIELDS[field]}
    groups: dict[object, list[Entrant]] = {}
    for position, entrant in enumerate(entrants):
        signature = lexicon.signature(entrant.card.fields)
        key = tuple((part, None if part in varying else meaning) for part, meaning in signature.items())
        groups.setdefault(key if signature.keys() >= set(DECIDING_FIELDS) else position, []).append(entrant)
    return list(groups.values())


def _spanning(groups: list[list[Entrant]]) -> Iterator[tuple[Entrant, Entrant]]:
    for first, *others in groups:
        if first is not groups[0][0]:
            yield groups[0][0], first
        yield from ((first, other) for other in others)
