"""What stands under the cursor: its explanation for a hover, and the places that define it."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from evallint.adapters.cards import find_card
from evallint.adapters.configs import names_cards
from evallint.adapters.lm_eval.python_code import importable_module, parse_python
from evallint.adapters.lm_eval.tasks import HarnessFile, is_function
from evallint.adapters.studies import study_of
from evallint.checks.lm_eval.names import NAMES, TAGS
from evallint.commands.audit.study_tables import figure_rows
from evallint.core.findings import Finding, Location
from evallint.documents.nodes import Node, documents_of
from evallint.documents.workspace import OutsideProject
from evallint.engine.packs.rules import Rule
from evallint.engine.session import Session
from evallint.language.context import Context
from evallint.language.syntax import template_text
from evallint.language.values import plain, show
from evallint.output.escaping import markdown
from evallint.output.page import cell_text
from evallint.output.rule_docs import prose
from evallint.units.units import NUMBER, read_amount, units_of

_CARD_KEYS = ("card", "cards", "metric_cards")


class Cursor(NamedTuple):
    node: Node
    """In the document as the rules see it, with what it inherits."""
    is_on_key: bool
    context: Context


def cursor_at(session: Session, path: str, offset: int) -> Cursor | None:
    views = session.checker.documents(path)
    source = views[0].source if views else None
    # Last first, since what starts after the cursor is then passed over whole.
    pending = [document.root for document in documents_of(source)] if source else []
    while pending:
        node = pending.pop()
        key, (start, end), _, _, alias_key = node.place
        is_on_key = key is not None and key[0] <= offset <= key[1]
        is_container = isinstance(node.value, dict | list)
        if is_on_key or (not is_container and not alias_key and start <= offset <= end):
            return Cursor(views[node.document.index].at(node.path), is_on_key, session.context_for(path))
        if start <= offset and not alias_key:
            pending += node.children()
    return None


def hover(session: Session, path: str, text: str, offset: int, findings: list[Finding]) -> str:
    """Markdown. `findings` are those at the cursor."""
    word = re.split(r"[^\w.]", text[max(0, offset - 80) : offset])[-1]
    word += re.split(r"[^\w.]", text[offset : offset + 80])[0]
    rules = session.policy.rules
    parts = [_explanation(rules[i]) for i in dict.fromkeys([*(f.rule for f in findings), word]) if i in rules]
    if session.results[path].configs and (cursor := cursor_at(session, path, offset)):
        parts = [*_in_si(cursor), *_recomputed(cursor), *_inherited(cursor), *parts]
    return "\n\n---\n\n".join(parts)


def _explanation(rule: Rule) -> str:
    advice = template_text(rule.help)
    paragraphs = (
        f"**{prose(rule.id)}**: {prose(rule.headline)}",
        prose(rule.why),
        advice and f"Help: {prose(advice)}",
    )
    return "\n\n".join(filter(None, paragraphs))


def _in_si(cursor: Cursor) -> Iterator[str]:
    """A unit, an amount such as `p99 <= 0.5 s`, or a number beside a `unit`."""
    node, owner = cursor.node, cursor.node.parent
    if owner is None or node.document.adapter:
        return
    figure = re.search(rf"(?:^|[<>=≤≥]\s*)({NUMBER}.*)", node.text or "")
    amount = read_amount(figure[1]) if figure else None
    if node.key == "unit" or owner.key == "symbols":
        number, written = 1.0, node.text
    elif amount and amount.unit:
        number, written = amount
    elif node.key in ("value", "u_c", "U") and node.number is not None:
        number, written = node.number, owner["unit"].text
    else:
        return
    if written and (unit := units_of(cursor.context).find(written)):
        # Of temperatures, only a measured result or a limit is a point on the scale.
        is_level = "thresholds" in node.path or node.path[-2:] == ("result", "value")
        yield markdown(
            f"{number:.12g} {written} = {unit.show_in_si(number, is_difference=not is_level)} in SI"
        )


def _recomputed(cursor: Cursor) -> Iterator[str]:
    """The figure under the cursor, or elsewhere in a claim all of its figures."""
    path, document = cursor.node.path, cursor.node.document
    if path[0] != "claims" or not names_cards(cursor.context, document.root):
        return
    study = study_of(cursor.context, document)
    names = [each.claim.name for each in study.evidence if each.node.path == path[:2]]
    rows = [row for row in figure_rows(study) if row["claim"] in names] if names else []
    lines = []
    for row in [row for row in rows if row["figure"] in path[2:]] or rows:
        found = (
            "cannot be recomputed"
            if row["recomputed"] is None
            else f"recomputed as {cell_text(row['recomputed'])}"
        )
        is_judged = row["claimed"] and row["recomputed"] is not None
        verdict = f"; the claimed {row['claimed']} {row['status']}" if is_judged else ""
        lines.append("- " + markdown(f"{row['figure']}: {found}{verdict}"))
    if lines:
        yield "\n".join(lines)


def _inherited(cursor: Cursor) -> Iterator[str]:
    """On `include` or the task's name, all that is inherited. On another key, the value that it replaces."""
    file, key = cursor.node.document, str(cursor.node.path[0])
    if not isinstance(file, HarnessFile):
        return

    def with_origin(node: Node) -> str:
        place = node.locate(on_key=True)
        value = f"!function {plain(node.value)}" if is_function(node.value) else show(node.value)
        return markdown(f"{node.key}: {value} from {cursor.context.workspace.show(place.file)}:{place.line}")

    if key == "include" or (key == "task" and file.kind != "group"):
        if lines := [f"- {with_origin(file.root[name])}" for name in file.data if name in file.origins]:
            yield "Inherits:\n\n" + "\n".join(lines)
    elif replaced := [layer.root[key] for layer in file.layers[1:] if layer.root[key].exists]:
        yield "Replaces:\n\n" + "\n".join(f"- {with_origin(node)}" for node in replaced)


def definitions(session: Session, path: str, offset: int) -> list[Location]:
    cursor = cursor_at(session, path, offset)
    if cursor is None or not cursor.node.text:
        return []
    node, context = cursor.node, cursor.context
    key = next((step for step in reversed(node.path) if isinstance(step, str)), None)
    if is_function(node.value):
        return list(_function(node, context))
    is_member = isinstance(node.document, HarnessFile) and node.path[0] == "task" and len(node.path) > 1
    if is_member and key in ("task", "group"):
        return [fact.node.locate() for kind in (NAMES, TAGS) for fact in context.facts(kind, node.value)]
    if key in _CARD_KEYS and isinstance(card := find_card(context, node), Node):
        return [card["id"].locate()]
    # An include, a panel's data, a run: whatever names a file beside this one, or in the project's root.
    for beside in (path, f"{session.root}/") if key == "include" else (path,):
        with suppress(OutsideProject):
            if context.workspace.is_file(
                file := context.workspace.resolve(node.value.partition("#")[0], beside)
            ):
                return [Location(file)]
    return []


def _function(node: Node, context: Context) -> Iterator[Location]:
    """The line that defines or imports it, or else the top of its module."""
    module_name, _, name = node.value.rpartition(".")
    module = importable_module(module_name, node.home.source.path, context.workspace) if module_name else None
    if module is None or not (module.code or module.fault):
        return
    line = 1
    with suppress(SyntaxError):
        binders = (part for part in ast.walk(parse_python(module.code or "")) if _bound_name(part) == name)
        line = getattr(next(binders, None), "lineno", 1)
    yield Location(module.path, line, 1, line, 1)


def _bound_name(part: ast.AST) -> str | None:
    if isinstance(part, ast.Name):
        return part.id if isinstance(part.ctx, ast.Store) else None
    return getattr(part, "asname", None) or getattr(part, "name", None)
