"""Leaderboards: for each metric, the systems that may be compared and the ranks that their data allow."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

from evallint.analysis.comparability import Alignment, Verdict, align
from evallint.analysis.comparison import (
    WORDS,
    Entrant,
    Pair,
    entrants_of,
    fields_with,
    notes_on,
)
from evallint.analysis.contrast import Measured, Tester
from evallint.analysis.pairing import Progress
from evallint.analysis.terms import BadTerm, Terms
from evallint.core.findings import EvallintError
from evallint.core.spelling import counted, listing
from evallint.model.meaning import Lexicon
from evallint.model.run import Operand, Result
from evallint.stats import StatsError
from evallint.stats.distributions import Interval
from evallint.stats.p_values import holm

MAX_SYSTEMS = 500
_MOST_UNMATCHED = 0.05


class Row(NamedTuple):
    system: str
    score: float
    interval: Interval | None
    rank: int
    rank_range: tuple[int, int]


class LeftOut(NamedTuple):
    system: str
    reason: str
    verdict: Verdict = "undetermined"


class Board(NamedTuple):
    metric: str
    rows: list[Row]
    left_out: list[LeftOut]
    verdict: Verdict
    """Of the systems in `rows`."""
    unknown: list[str]
    assumed: list[str]
    notes: list[str]


class Ranking(NamedTuple):
    boards: list[Board]
    operands: Sequence[Operand]
    terms: Terms

    @property
    def ok(self) -> bool:
        return all(board.verdict == "comparable" and not board.left_out for board in self.boards)

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 1


def rank_runs(
    operands: Sequence[Operand], terms: Terms, lexicon: Lexicon, progress: Progress | None = None
) -> Ranking:
    """Raises EvallintError."""
    by_metric: dict[str, list[Entrant]] = {}
    for entrant in (each for own in entrants_of(operands) for each in own if each.result):
        by_metric.setdefault(entrant.card.subject, []).append(entrant)
    picked = terms.picked(by_metric) or {
        name for name, own in by_metric.items() if any(e.is_headline for e in own)
    }
    fields = {
        name: own for name, own in by_metric.items() if name in picked and any(e.card.score for e in own)
    }
    if max(map(len, fields.values()), default=0) < 2:
        raise EvallintError(
            "no metric has scores from two systems, so there is nothing to rank", help="name more runs"
        )
    if max(map(len, fields.values())) > MAX_SYSTEMS:
        raise EvallintError(
            f"a board takes at most {MAX_SYSTEMS} systems, since every pair of them is tested"
        )
    tester = Tester(terms)
    tester.items.read((e.result for own in fields.values() for e in own if e.result), progress)

    aligned: dict[object, Alignment] = {}

    def meet(a: Entrant, b: Entrant) -> Pair:
        if (key := (_setup(a), _setup(b))) not in aligned:
            aligned[key] = align(a.card, b.card, terms.varies, lexicon, terms.assume)
        return Pair(a, b, aligned[key])

    boards = [_board(name, own, operands, meet, tester, terms) for name, own in fields.items()]
    return Ranking(boards, operands, terms)


def _board(
    metric: str,
    entrants: list[Entrant],
    operands: Sequence[Operand],
    meet: Callable[[Entrant, Entrant], Pair],
    tester: Tester,
    terms: Terms,
) -> Board:
    systems = Counter(operands[entrant.operand].system for entrant in entrants)

    def name(entrant: Entrant) -> str:
        operand = operands[entrant.operand]
        return operand.system if operand.system and systems[operand.system] == 1 else operand.name

    left_out = [LeftOut(name(e), "it has no score") for e in entrants if not e.card.score]
    left_out += [
        LeftOut(name(e), f"its run did not finish: {failure}")
        for e in entrants
        if e.card.score and (failure := operands[e.operand].failure)
    ]
    sound = [e for e in entrants if e.card.score and not operands[e.operand].failure]
    group, links = _largest_group(sound, meet)
    members = set(map(id, group))
    for entrant in (entrant for entrant in sound if id(entrant) not in members):
        pair = next(pair for member in group if (pair := meet(member, entrant)).causes)
        against = f"it and {name(pair.first)} are {WORDS[pair.verdict]}, on {listing(pair.causes, most=9)}"
        left_out.append(LeftOut(name(entrant), f"{against}: {pair.reason}", pair.verdict))
    results = {name(entrant): entrant.result for entrant in group if entrant.result}
    for system, reason in _on_other_items(results, tester):
        left_out.append(LeftOut(system, reason, "not_directly_comparable"))
        del results[system]
    rows, notes = _rows(results, tester, terms)
    absent = {operand.system for operand in operands} - systems.keys()
    if absent:
        notes.append(f"there is no result for {listing(sorted(absent))}")
    unknown, assumed = fields_with("unknown", links), fields_with("assumed", links)
    verdict: Verdict = "undetermined" if unknown else "comparable"
    return Board(metric, rows, left_out, verdict, unknown, assumed, notes + notes_on(links))


def _largest_group(
    entrants: list[Entrant], meet: Callable[[Entrant, Entrant], Pair]
) -> tuple[list[Entrant], list[Pair]]:
    """With the pairs that hold it together. Only if no two runs are comparable will undetermined ones do."""
    by_setup: dict[object, list[Entrant]] = {}
    for entrant in entrants:
        by_setup.setdefault(_setup(entrant), []).append(entrant)
    for allowed in ({"comparable"}, {"comparable", "undetermined"}):
        groups: list[tuple[list[list[Entrant]], list[Pair]]] = []
        for alike in by_setup.values():
            within = [meet(*alike[:2])] if len(alike) > 1 else []
            if any(pair.verdict not in allowed for pair in within):
                continue
            for setups, links in groups:
                # Being comparable passes from one to the next. Not being known to differ does not.
                pairs = [meet(other[0], alike[0]) for other in (setups if len(allowed) > 1 else setups[:1])]
                if all(pair.verdict in allowed for pair in pairs):
                    setups.append(alike)
                    links += within + pairs
                    break
            else:
                groups.append(([alike], within))
        setups, links = max(groups, key=lambda group: sum(map(len, group[0])), default=([], []))
        if links:
            break
    return sorted((*setup for setup in setups), key=lambda entrant: entrant.operand), links


def _setup(entrant: Entrant) -> object:
    """An adapter may give many cards the very same fields. One alignment then serves them all."""
    card = entrant.card
    return id(card.fields), id(card.proofs), id(card.hashed), id(card.written), card.notes


def _on_other_items(results: dict[str, Result], tester: Tester) -> list[tuple[str, str]]:
    """A score over other items is another figure. The few that an error costs a run only draw a note."""
    sizes = {name: size for name, result in results.items() if (size := tester.items.count(result))}
    counts = Counter(sizes.values())
    usual = max(sizes, key=lambda name: (counts[sizes[name]], sizes[name]), default="")
    apart = []
    for name in (name for name in sizes if name != usual):
        with suppress(StatsError):
            found = tester.between(results[usual], results[name])
            if (unmatched := sum(found.unmatched)) > _MOST_UNMATCHED * sizes[usual]:
                apart.append(
                    (name, f"{counted(unmatched, 'item')} of it and {usual} are in only one of them")
                )
    return apart


def _rows(results: dict[str, Result], tester: Tester, terms: Terms) -> tuple[list[Row], list[str]]:
    sign = 1 if tester.is_higher_better(*results.values()) else -1
    scores = {name: result.card.score.value for name, result in results.items() if result.card.score}
    order = sorted(scores, key=lambda name: -sign * scores[name])
    untestable = {name: why for name in order if (why := tester.why_untestable(results[name]))}
    refusals = list(untestable.values()) if len(order) > 1 else []
    notes = dict.fromkeys(f"not tested, since {why}" for why in refusals)
    leads, is_tested = [], False
    for ahead, behind in combinations([name for name in order if name not in untestable], 2):
        try:
            found = tester.between(results[behind], results[ahead])
        except StatsError as reason:
            refusals.append(str(reason))
            notes[f"not tested, since {reason}"] = None
            continue
        is_tested = True
        notes |= dict.fromkeys(_remarks(found, ahead, behind))
        if sign * found.contrast.difference > 0 and scores[ahead] != scores[behind]:
            leads.append((ahead, behind, found.p_value))
    if terms.cluster and refusals and not is_tested:
        raise BadTerm("cluster", refusals[0])
    adjusted = holm([p for *_, p in leads], math.comb(len(order), 2))
    settled = [lead for lead, p in zip(leads, adjusted, strict=True) if p < terms.alpha]
    beats, trails = (Counter(lead[side] for lead in settled) for side in (0, 1))
    rows: list[Row] = []
    for place, name in enumerate(order, 1):
        interval = None if name in untestable else tester.interval_of(results[name])
        rank = rows[-1].rank if rows and rows[-1].score == scores[name] else place
        rows.append(Row(name, scores[name], interval, rank, (1 + trails[name], len(order) - beats[name])))
    return rows, list(notes)


def _remarks(found: Measured, ahead: str, behind: str) -> Iterator[str]:
    for caveat in found.caveats:
        yield caveat.replace("the baseline", behind).replace("the candidate", ahead)
    if not found.tasks:
        yield "with no items to pair, the tests are unpaired, from the stated standard errors"
    if unmatched := sum(found.unmatched):
        yield f"{ahead} and {behind} are tested without {counted(unmatched, 'item')} that one of them lacks"
