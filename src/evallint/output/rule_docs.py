"""Rules for people to read: the list, one rule explained, and the reference page."""

import re
from collections.abc import Iterator, Sequence
from textwrap import fill

from evallint.core.findings import Finding
from evallint.engine.packs.rules import EXAMPLE_FILE, Example, Pack, Rule
from evallint.language.syntax import template_text
from evallint.output.escaping import LEVEL_STYLES, Piece, json_text, line_start, painted, visible
from evallint.output.text import finding_pieces

_WIDTH = 100


def render_list(packs: Sequence[Pack], replaced: Sequence[str], name: str, *, colour: bool = False) -> str:
    if name == "json":
        return json_text(
            {"version": 1, "rules": [_record(pack, r) for pack in packs for r in pack.rules]}, indent=2
        )
    if name == "markdown":
        return "\n".join(_reference(packs))
    column = max(len(rule.id) for pack in packs for rule in pack.rules)
    pieces: list[Piece] = []
    for pack in packs:
        pieces += [("\n" if pieces else "", ""), (line_start(pack.title), "bold"), ("\n", "")]
        for rule in pack.rules:
            pieces += [
                (f"  {line_start(rule.id):<{column}}  ", ""),
                (f"{rule.level:<7}", LEVEL_STYLES[rule.level]),
            ]
            note = " (replaces the built-in rule)" if rule.id in replaced else ""
            pieces += [(f"  {visible(rule.headline)}{note}\n", "")]
    return painted(pieces, colour=colour)


def render_explanation(rule: Rule, reported: Sequence[Finding], *, colour: bool = False) -> str:
    """`reported` is what the first failing example gives."""
    pieces = [(line_start(rule.id), "bold"), (" ", ""), (rule.level, LEVEL_STYLES[rule.level]), ("\n", "")]
    for paragraph in filter(None, (rule.headline, rule.why)):
        pieces += [("\n" + _indented(fill(paragraph, _WIDTH), ""), "")]
    pieces += [("\nDefinition:\n", "bold"), (_indented(rule.definition, "    "), "")]
    for example in rule.failing[:1]:
        pieces += [("\nFails:\n", "bold"), (_example_text(Example(*example)), "")]
        if reported:
            pieces += [("\n", ""), *finding_pieces(reported[0])]
    for example in rule.passing[:1]:
        pieces += [("\nPasses:\n", "bold"), (_example_text(Example(*example)), "")]
    return painted(pieces, colour=colour)


def _record(pack: Pack, rule: Rule) -> dict[str, object]:
    return {
        "id": rule.id,
        "level": rule.level,
        "summary": rule.headline,
        "why": rule.why,
        "see": rule.see,
        "help": template_text(rule.help),
        "native": rule.is_native,
        "pack": pack.title,
        "builtin": pack.is_builtin,
    }


def _example_text(example: Example) -> str:
    if EXAMPLE_FILE in example.files:
        return _indented(example.files[EXAMPLE_FILE], "    ")
    return "".join(
        f"  {line_start(name)}:\n{_indented(text, '    ')}" for name, text in example.files.items()
    )


def _indented(text: str, margin: str) -> str:
    return "".join(f"{margin}{line_start(line)}".rstrip() + "\n" for line in text.rstrip("\n").split("\n"))


def _reference(packs: Sequence[Pack]) -> Iterator[str]:
    yield "# Rules\n"
    yield "Written by `evallint rules --format markdown` from the packs; edit those, not this page."
    yield "The level shown is the highest that a rule reports. `evallint explain ID` prints one entry.\n"
    for pack in packs:
        links = ", ".join(f"[{prose(rule.id)}](#{_anchor(rule.id)})" for rule in pack.rules)
        yield f"- **{prose(pack.title)}:** {links}"
    for pack in packs:
        yield f"\n## {prose(pack.title)}"
        for rule in pack.rules:
            yield f"\n### {prose(rule.id)}\n"
            source = f" Source: {prose(rule.see)}." if rule.see else ""
            yield f"**{rule.level}.** {prose(rule.headline)} {prose(rule.why)}".rstrip() + source
            for verdict, examples in (("fails", rule.failing), ("passes", rule.passing)):
                yield from (_fenced(verdict, Example(*example)) for example in examples[:1])
    yield ""


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w-]", "", heading.lower())


def prose(text: str) -> str:
    """A pack's prose may use `code`, but no HTML and no link."""
    parts = visible(" ".join(text.split())).split("`")
    is_code = [index % 2 == 1 and index < len(parts) - 1 for index in range(len(parts))]
    return "`".join(
        p if code else p.replace("<", "&lt;").replace("](", "]\\(")
        for p, code in zip(parts, is_code, strict=True)
    )


def _fenced(verdict: str, example: Example) -> str:
    names = {name: "" if name == EXAMPLE_FILE else f": {name}" for name in example.files}
    body = "".join(
        f"# {verdict}{visible(names[n])}\n{_indented(text, '')}" for n, text in example.files.items()
    )
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", body)))
    return f"\n{fence}yaml\n{body}{fence}"
