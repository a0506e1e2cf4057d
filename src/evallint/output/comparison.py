"""The report of `compare`."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from evallint.analysis.comparison import (
    WORDS,
    Comparison,
    Pair,
    by_cause,
    causes_in,
    fields_with,
    notes_on,
)
from evallint.core.spelling import counted, listing
from evallint.language.values import plain
from evallint.model.audit import Cell, Table
from evallint.output import runs
from evallint.output.escaping import json_text
from evallint.output.page import Block, Heading, Line, Verdict, draw

_MOST_NOTES = 12


def render(comparison: Comparison, name: str, *, colour: bool = False) -> str:
    if name == "json":
        return json_text({"version": 1, **comparison_record(comparison)}, indent=2)
    blocks = [*comparison_blocks(comparison)]
    if name == "html":
        blocks = [blocks[-1], *blocks[:-1], *runs.flipped_items(comparison)]
    return draw(blocks, name, colour=colour, title="evallint compare")


def comparison_record(comparison: Comparison) -> dict[str, Any]:
    return {
        "verdict": comparison.verdict,
        "gate": comparison.gate and comparison.gate._asdict(),
        "pairs": [_pair_record(pair) for pair in comparison.pairs],
        "groups": comparison.groups,
        "unmatched": [entrant.name for entrant in comparison.unmatched],
        "operands": [
            {
                "name": each.file,
                "system": each.system,
                "files": each.used or [each.file],
                "failure": each.failure or None,
            }
            for each in comparison.operands
        ],
    }


def comparison_blocks(comparison: Comparison, title: str = "", *, is_brief: bool = False) -> Iterator[Block]:
    """Runs lead with the answer, and their nine fields follow only where they do not align."""
    pairs = comparison.pairs
    if comparison.has_scores:
        if title:
            yield Heading(title.rstrip(": "))
        roles = chain(["Baseline: "], repeat("Candidate: "))
        operands = [
            each._replace(used=(), passed_over=0) if is_brief else each for each in comparison.operands
        ]
        yield from runs.sources(operands, roles)
        yield from runs.headline_table(comparison)
        yield from runs.members(comparison)
        yield from _by_task(comparison, [pair for pair in pairs if pair.causes], "")
    elif len(pairs) == 1:
        yield from _one_pair(pairs[0], title)
    elif comparison.groups:
        yield from _groups(comparison, title)
    else:
        yield from _by_task(comparison, pairs, title)
    yield from _one_sided(comparison)
    notes = notes_on(pair for pair in pairs if pair.verdict == "comparable" or len(comparison.groups) <= 2)
    yield from (Line(f"note: {note}") for note in notes[:_MOST_NOTES])
    if len(notes) > _MOST_NOTES:
        yield Line(f"and {counted(len(notes) - _MOST_NOTES, 'more note')}, which --format json lists")
    yield runs.closing(comparison, _grounds(comparison))


def _pair_record(pair: Pair) -> dict[str, Any]:
    fields = {
        name: dict(zip(("status", "a", "b", "reason"), f, strict=False)) for name, f in pair.fields.items()
    }
    record: dict[str, Any] = {"a": pair.a, "b": pair.b, "verdict": pair.verdict, "fields": fields}
    record |= {"notes": pair.alignment.notes, "ceiling": pair.alignment.ceiling}
    record |= {"metric": pair.metric, "is_headline": pair.is_headline}
    record |= {"test": pair.test and runs.test_record(pair.test), "untested": pair.untested or None}
    scores = {"a": pair.first.card.score, "b": pair.second.card.score, "difference": pair.difference}
    if any(scores.values()):
        record["scores"] = {side: score and score._asdict() for side, score in scores.items()}
        record["scores"]["design"] = "unpaired"
    return record


def _one_pair(pair: Pair, title: str) -> Iterator[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "field": name,
            "status": field.status,
            "a": _value(field.a),
            "b": _value(field.b),
            "reason": None if field.status == "aligned" else field.reason,
        }
        for name, field in pair.fields.items()
    ]
    columns = {"field": "Field", "status": "Status", "a": "First", "b": "Second", "reason": "Reason"}
    yield Table("alignment", f"{title}{pair.a} against {pair.b}", columns, rows).without_empty_columns()
    if (ceiling := pair.alignment.ceiling) is not None:
        yield Line(f"ceiling: both permit {listing(ceiling) or 'claims about the fixture only'}")


def _groups(comparison: Comparison, title: str) -> Iterator[Block]:
    rows: list[dict[str, Cell]] = [
        {"group": number, "cards": listing(group, most=20)}
        for number, group in enumerate(comparison.groups, 1)
    ]
    yield Table(
        "groups",
        f"{title}Cards in one group may be compared with each other",
        {"group": "Group", "cards": "Cards"},
        rows,
    )
    leaders = {group[0]: number for number, group in enumerate(comparison.groups, 1)}
    rows = [
        {
            "groups": f"{leaders[pair.a]} and {leaders[pair.b]}",
            "verdict": WORDS[pair.verdict],
            "fields": ", ".join(pair.causes),
            "reason": pair.reason,
        }
        for pair in comparison.pairs
        if pair.a in leaders and pair.b in leaders and pair.causes
    ]
    if rows:
        columns = {"groups": "Groups", "verdict": "Verdict", "fields": "Fields", "reason": "Reason"}
        yield Table("separations", "What separates the groups", columns, rows)


def _by_task(comparison: Comparison, pairs: list[Pair], title: str) -> Iterator[Block]:
    """Many subjects with one difference are one line."""
    # Two runs are named at the top already.
    headed = (0, 1) if comparison.has_scores and len(comparison.operands) == 2 else None
    for same in by_cause(pairs):
        first = same[0]
        if (operands := (first.first.operand, first.second.operand)) != headed:
            headed = operands
            yield Heading(title + " against ".join(comparison.files[operand] for operand in operands))
        names = listing((pair.first.card.name for pair in same), most=3)
        example = "in the first, " if len({pair.reason for pair in same}) > 1 else ""
        why = f", on {listing(first.causes, most=9)}: {example}{first.reason}" if first.causes else ""
        yield Verdict(WORDS[first.verdict], f"{counted(len(same), 'metric')} ({names}){why}")


def _one_sided(comparison: Comparison) -> Iterator[Block]:
    """A task is named once, unless another file has it too, with other metrics."""
    entrants = [
        *comparison.unmatched,
        *(side for pair in comparison.pairs for side in (pair.first, pair.second)),
    ]
    holders = Counter(task for _, task in {(entrant.operand, entrant.card.task) for entrant in entrants})
    sides: dict[int, dict[str, None]] = {}
    for operand, _, card, _ in comparison.unmatched:
        sides.setdefault(operand, {})[card.name if holders[card.task] > 1 else card.task] = None
    for operand, names in sides.items():
        yield Line(f"only in {comparison.files[operand]}: {listing(names, most=100)}")


def _grounds(comparison: Comparison) -> str:
    verdict = comparison.verdict
    worst = [pair for pair in comparison.pairs if pair.verdict == verdict]
    if not worst:
        return "some of the files have no task and metric in common"
    count = len(comparison.pairs)
    share = f" in {len(worst):,} of {counted(count, 'pair')}" if count > 1 else ""
    if verdict == "comparable":
        varied = listing(fields_with("varied", worst), most=9)
        assumed = listing(fields_with("assumed", worst), most=9)
        said = [varied and f"only {varied} varies, as declared", assumed and f"assumed: {assumed}"]
        aligned = "all nine fields align" + ("" if comparison.has_scores else share)
        return "; ".join(filter(None, said)) or aligned
    fields = causes_in(worst)
    one, several = ("is unknown", "are unknown") if verdict == "undetermined" else ("differs", "differ")
    return f"{listing(fields, most=9)} {several if len(fields) > 1 else one}{share}"


def _value(value: Any) -> str:
    return "(not stated)" if value is None else plain(value)
