"""The answers of `compare` and `rank` on runs: their tables, what the tables leave unsaid, and a closing sentence."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, get_args

from evallint.analysis.comparison import WORDS, Comparison, Pair, fields_with, worst_of
from evallint.analysis.contrast import Outcome, Test
from evallint.core.spelling import counted, listing
from evallint.model.audit import Cell, Chart, Shown, Table
from evallint.model.run import Operand
from evallint.output.escaping import json_text
from evallint.output.page import Block, Line, Verdict, draw
lazy from evallint.analysis.rank import Board, Ranking

_MOST_TOLD = 12
_MOST_MEMBERS = 20
_MOST_FLIPS = 25
_GATE_WORDS = {"pass": "gate passed", "fail": "gate failed", "inconclusive": "gate inconclusive"}


def test_record(test: Test) -> dict[str, Any]:
    return {key: value for key, value in test._asdict().items() if key not in ("scale", "flips")}


def sources(operands: Sequence[Operand], roles: Iterable[str]) -> Iterator[Block]:
    for operand, role in zip(operands, roles, strict=False):
        where = listing(operand.used, most=3) or operand.file
        line = f"{role}{operand.system} from {where}" if operand.system else role + where
        if operand.system and operand.passed_over:
            line += f", the newest; {counted(operand.passed_over, 'older run')} not used"
        yield Line(line)
        if operand.failure:
            yield Line(f"this run did not finish: {operand.failure}")


def headline_table(comparison: Comparison) -> Iterator[Block]:
    """Nothing if no headline metric may be compared."""
    pairs = sorted(
        comparison.headlines, key=lambda pair: not (pair.first.result and pair.first.result.members)
    )
    if any(pair.verdict != "not_directly_comparable" for pair in pairs):
        yield _table(comparison, pairs, "headlines", "")._replace(notes=tuple(_about(comparison, pairs)))


def members(comparison: Comparison) -> Iterator[Block]:
    groups: dict[str, list[Pair]] = {}
    for pair in comparison.pairs:
        if pair.group and pair.test:
            groups.setdefault(pair.group, []).append(pair)
    for group, pairs in groups.items():
        counts = Counter(pair.test.outcome for pair in pairs if pair.test)
        moved = [p for kind in ("worse", "better") for p in pairs if p.test and p.test.outcome == kind]
        title = f"Tasks of {group}: " + ", ".join(
            f"{counts[kind]} {kind}" for kind in get_args(Outcome.__value__)
        )
        shown = moved[: max(_MOST_MEMBERS, counts["worse"])]
        yield _table(comparison, shown, "members", title) if shown else Line(title)


def flipped_items(comparison: Comparison) -> Iterator[Block]:
    for pair in comparison.headlines[:_MOST_TOLD]:
        if pair.test and (flips := pair.test.flips(_MOST_FLIPS)):
            columns = {"task": "Task", "item": "Item", "baseline": "Baseline", "candidate": "Candidate"}
            total = (pair.test.wins or 0) + (pair.test.losses or 0)
            note = f"{len(flips):,} of {counted(total, 'item')}; losses come first, and the largest of them first."
            title = f"Items that flipped in {_label(comparison, pair)}"
            yield Table("flips", title, columns, [flip._asdict() for flip in flips], (note,))


def closing(comparison: Comparison, grounds: str) -> Verdict:
    """`grounds` are those of the verdict on comparability."""
    assumed = listing(fields_with("assumed", comparison.pairs), most=9)
    if gate := comparison.gate:
        return Verdict(_GATE_WORDS[gate.outcome], gate.reason + (f" (assumed: {assumed})" if assumed else ""))
    outcomes = Counter(
        p.test.outcome if p.test else "not tested" for p in comparison.headlines if p.test or p.untested
    )
    moved = [f"{kind} on {outcomes[kind]:,}" for kind in ("better", "worse") if outcomes[kind]]
    tested = counted(outcomes.total() - outcomes["not tested"], "metric")
    who = "the candidate is" if len(comparison.operands) == 2 else "the candidates are"
    answer = f"{who} {listing(moved)} of {tested}" if moved else f"no significant difference on {tested}"
    if outcomes.total() == outcomes["not tested"]:
        return Verdict(
            WORDS[comparison.verdict], grounds + ("; no difference could be tested" if outcomes else "")
        )
    parts = (answer, grounds) if comparison.ok else (grounds, answer)
    return Verdict(WORDS[comparison.verdict], "; ".join(parts))


def _table(comparison: Comparison, pairs: Sequence[Pair], table_id: str, title: str) -> Table:
    columns = {
        "metric": "Metric",
        "baseline": "Baseline",
        "candidate": "Candidate",
        "difference": "Difference",
        "interval": _interval_heading(comparison.terms.alpha),
        "p": "Adjusted p",
        "wins": "Wins",
        "losses": "Losses",
        "verdict": "Outcome",
    }
    rows = [_row(comparison, pair) for pair in pairs]
    chart = Chart("forest", "metric", "difference", "interval")
    return Table(table_id, title, columns, rows, chart=chart).without_empty_columns()


def _row(comparison: Comparison, pair: Pair) -> dict[str, Cell]:
    scores = [side.card.score and side.card.score.value for side in (pair.first, pair.second)]
    test = pair.test
    show = _digits(scores, test.interval if test else None)
    row: dict[str, Cell] = {
        "metric": _label(comparison, pair),
        "baseline": show(scores[0]),
        "candidate": show(scores[1]),
    }
    if test is None:
        difference = show(pair.difference and pair.difference.value, "+")
        return row | {
            "difference": difference,
            "verdict": "not tested" if pair.untested else WORDS[pair.verdict],
        }
    qualifiers = [word for word in (test.design, pair.verdict) if word in ("unpaired", "undetermined")]
    return row | {
        "difference": show(test.difference, "+"),
        "interval": [show(end, "+") for end in test.interval],
        "p": Shown(test.p_adjusted, "<0.001" if test.p_adjusted < 0.001 else f"{test.p_adjusted:.3f}"),
        "wins": test.wins,
        "losses": test.losses,
        "verdict": test.outcome + (f" ({', '.join(qualifiers)})" if qualifiers else ""),
    }


def _about(comparison: Comparison, pairs: Sequence[Pair]) -> Iterator[str]:
    """What is true of many metrics is said once."""
    said: dict[str, list[str]] = {}
    for pair in pairs:
        for remark in _remarks(pair):
            said.setdefault(remark, []).append(_label(comparison, pair))
    yield from (f"{listing(names, most=3)}: {remark}" for remark, names in list(said.items())[:_MOST_TOLD])
    if len(said) > _MOST_TOLD:
        yield f"--format json has the figures behind {counted(len(said) - _MOST_TOLD, 'more remark')}"


def _remarks(pair: Pair) -> Iterator[str]:
    if pair.untested:
        yield f"not tested, since {pair.untested}"
    if (test := pair.test) is None:
        return
    yield from test.caveats
    if not test.higher_is_better:
        yield "lower is better"
    if test.design == "unpaired" and not test.caveats:
        yield "with no items to pair, the test is from the stated errors; log the samples for a sharper one"
    lacks = (("candidate", test.only_in_baseline), ("baseline", test.only_in_candidate))
    if missing := [f"{counted(count, 'item')} that the {side} lacks" for side, count in lacks if count]:
        shared = f"the test is on {counted(test.n or 0, 'shared item')}, without"
        yield f"{shared if test.design == 'paired' else 'the scores rest on'} {listing(missing)}"
    if test.outcome == "unresolved" and not test.interval.low <= 0 <= test.interval.high:
        yield "the interval leaves out 0, but it is for one metric alone, and the p-value allows for all of them"
    elif test.outcome == "unresolved":
        design = counted(test.n, "item") if test.n else "these runs"
        needed = test.items_to_detect(test.difference)
        more = f"; one of {abs(test.difference):.2g} needs about {_rounded_up(needed):,}" if needed else ""
        if test.scale and test.detectable > test.scale:
            yield f"{design} cannot be relied on to detect any difference{more}"
        else:
            yield f"{design} can detect a difference of {test.detectable:.2g}{more}"


def _rounded_up(count: int) -> int:
    step: int = 10 ** max(len(str(count)) - 2, 0)
    return -(-count // step) * step


def _label(comparison: Comparison, pair: Pair) -> str:
    operands = comparison.operands
    if len(operands) == 2:
        return pair.metric
    own = operands[pair.second.operand]
    is_plain = own.system and sum(other.system == own.system for other in operands) == 1
    return f"{pair.metric} of {own.system if is_plain else own.file}"


def _interval_heading(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}% interval"


def _digits(scores: Sequence[float | None], interval: Sequence[float] | None) -> Callable[..., Any]:
    """Shows figures to three digits of the scores, or to two of the interval's width if that takes more."""
    size = max((abs(score) for score in scores if score), default=1.0)
    decimals = 3 if 0.01 <= size <= 1 else 2 - math.floor(math.log10(size))
    if interval and interval[1] > interval[0]:
        decimals = max(decimals, 1 - math.floor(math.log10(interval[1] - interval[0])))
    form = f".{max(decimals, 0)}f" if -9 < decimals < 9 else ".4g"
    return lambda value, sign="": (
        None if value is None else Shown(value, format(value + 0.0, (sign if value else "") + form))
    )


def render_ranking(ranking: Ranking, name: str, *, colour: bool = False) -> str:
    if name == "json":
        return json_text({"version": 1, "boards": list(map(_board_record, ranking.boards))}, indent=2)
    metrics = {board.metric for board in ranking.boards}
    from_folders = [
        o for o in ranking.operands if o.used and any(card.subject in metrics for card in o.cards)
    ]
    blocks = [*ranking_blocks(ranking)]
    blocks[-1:-1] = sources(from_folders, [""] * len(from_folders))
    return draw(blocks, name, colour=colour, title="evallint rank")


def ranking_blocks(ranking: Ranking) -> Iterator[Block]:
    columns = {"rank": "Rank", "system": "System", "score": "Score"}
    columns |= {"interval": _interval_heading(ranking.terms.alpha), "range": "Possible ranks"}
    for board in ranking.boards:
        show = _digits([row.score for row in board.rows], board.rows[0].interval if board.rows else None)
        rows: list[dict[str, Cell]] = [
            {
                "rank": row.rank,
                "system": row.system,
                "score": show(row.score),
                "interval": row.interval and list(map(show, row.interval)),
                "range": " to ".join(map(str, dict.fromkeys(row.rank_range))),
            }
            for row in board.rows
        ]
        notes = [f"left out: {system}, since {reason}" for system, reason, _ in board.left_out]
        notes += [f"note: {note}" for note in board.notes[:_MOST_TOLD]]
        yield Table(
            "board", board.metric, columns, rows, tuple(notes), Chart("forest", "system", "score", "interval")
        )
    yield _ranking_verdict(ranking)


def _ranking_verdict(ranking: Ranking) -> Verdict:
    boards = ranking.boards
    unknown, assumed = (
        listing(dict.fromkeys(field for board in boards for field in getattr(board, kind)), most=9)
        for kind in ("unknown", "assumed")
    )
    left_out = {each.system: None for board in boards for each in board.left_out}
    rows = [row for board in boards if len(board.rows) > 1 for row in board.rows]
    settled = sum(row.rank_range[0] == row.rank_range[1] for row in rows)
    parts = [
        left_out and f"left out: {listing(left_out)}",
        unknown and f"the runs do not record {unknown} (use --assume if you know that they agree)",
        f"the data settle {settled:,} of {counted(len(rows), 'rank')}",
        assumed and f"assumed: {assumed}",
    ]
    verdicts = {each.verdict for board in boards for each in board.left_out} | {b.verdict for b in boards}
    return Verdict(WORDS[worst_of(verdicts)], "; ".join(str(part) for part in parts if part))


def _board_record(board: Board) -> dict[str, Any]:
    return board._asdict() | {
        "rows": [row._asdict() for row in board.rows],
        "left_out": [each._asdict() for each in board.left_out],
    }
