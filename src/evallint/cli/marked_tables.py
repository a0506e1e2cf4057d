"""A command line in a Markdown comment, and the table that it gives: the checks of rules/tables.yaml."""

import re
import shlex
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from evallint.adapters.operands import operands_beside
from evallint.analysis.gate import compare_operands
from evallint.analysis.rank import rank_runs
from evallint.cli.arguments import Parser, add_run_arguments, terms_in
from evallint.core.findings import Edit, EvallintError
from evallint.core.spelling import did_you_mean
from evallint.documents.formats import MarkdownSource, MarkedTable
from evallint.documents.nodes import Node, Spot
from evallint.documents.text import line_end_of
from evallint.language.context import Context, Failure
from evallint.model.meaning import lexicon_of
from evallint.output.comparison import comparison_blocks
from evallint.output.page import draw
from evallint.output.runs import ranking_blocks

_COMMANDS = ("rank", "compare")


class Made(NamedTuple):
    markdown: str
    objection: str = ""
    """Why its gate does not pass."""


def can_be_made(context: Context, root: Node) -> Iterator[Failure]:
    for table, marker, made in _tables(context, root):
        if isinstance(made, EvallintError):
            related = (("here", made.location),) if made.location else ()
            yield Failure(marker, made.message, help=made.help, related=related, found=table.command)


def matches_its_runs(context: Context, root: Node) -> Iterator[Failure]:
    source = root.document.source
    for table, marker, made in _tables(context, root):
        if isinstance(made, EvallintError) or table.body is None:
            continue
        written = source.text[slice(*table.body)]
        have, want = _cells(written), _cells(made.markdown)
        if have != want:
            # With a section between them, the two comments are likely those of different tables.
            is_table = not re.search(r"(?m)<!--|^\s*(```|~~~|#{1,2} |#{3,} (?!Tasks of )[^/\n]*$)", written)
            text = f"\n\n{made.markdown}\n".replace("\n", line_end_of(source.text))
            yield Failure(marker, _difference(have, want), edits=(Edit(*table.body, text, safe=is_table),))


def _difference(have: list[str], want: list[str]) -> str:
    if not have:
        return "the table is empty"
    wrong = next((line for line in have if line not in want), None)
    missing = next((line for line in want if line not in have), None)
    found = "it lacks a line" if missing else "its lines are in another order"
    if wrong:
        found = f"it has `{wrong}`"
    return f"the table does not match its runs: {found}" + (f", and they give `{missing}`" if missing else "")


def passes_its_gate(context: Context, root: Node) -> Iterator[Failure]:
    for _, marker, made in _tables(context, root):
        if isinstance(made, Made) and made.objection:
            yield Failure(marker, made.objection)


def _tables(context: Context, root: Node) -> Iterator[tuple[MarkedTable, Node, Made | EvallintError]]:
    source = root.document.source
    for table in source.marked_tables if isinstance(source, MarkdownSource) else ():
        marker = Spot(table.command, root.document, source.locate(*table.marker))
        if table.body is None:
            advice = "put `<!-- /evallint -->` on a line of its own after the table, outside any quotation"
            yield table, marker, EvallintError("this marked table has no end", help=advice)
        else:
            make = partial(_made, context, source.path, table.command)
            yield table, marker, context.workspace.once(("marked table", source.path, table.command), make)


def _made(context: Context, path: str, command: str) -> Made | EvallintError:
    try:
        name, *words = shlex.split(command) or [""]
    except ValueError:
        return EvallintError("the command has a quote that is not closed")
    if name not in _COMMANDS:
        return EvallintError(
            f"the command is '{name}'; expected rank or compare", help=did_you_mean(name, _COMMANDS)
        )
    parser = Parser(prog=f"evallint {name}", add_help=False)
    add_run_arguments(parser, has_gate=name == "compare")
    try:
        arguments = parser.parse_args(words)
        terms, lexicon = terms_in(arguments), lexicon_of(context)
        named = [operands_beside(path, written, context.reader) for written in arguments.paths]
        if name == "rank":
            ranking = rank_runs([operand for own in named for operand in own], terms, lexicon)
            return Made(draw(ranking_blocks(ranking), "markdown"))
        comparison = compare_operands(named, terms, lexicon)
    except EvallintError as error:
        return error
    objection = comparison.gate.objection if comparison.gate else ""
    return Made(draw(comparison_blocks(comparison, is_brief=True), "markdown"), objection)


def _cells(text: str) -> list[str]:
    """Its lines, less the padding and the escapes that a formatter of Markdown may change."""
    lines = (
        re.sub(r"\s+", " ", line.replace("|", " | ").replace("\\", "")).strip() for line in text.splitlines()
    )
    return [line for line in lines if line.strip("|-: ")]
