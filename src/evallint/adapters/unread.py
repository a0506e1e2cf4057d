"""Claims, figures and tables that stand where nothing reads them, so that they would pass unchecked."""

import re
from collections.abc import Iterator
from contextlib import suppress

from evallint.core.spelling import fold
from evallint.documents.nodes import Node, format_path
from evallint.documents.workspace import OutsideProject, Workspace
from evallint.language.context import Failure
from evallint.language.values import show
from evallint.model.labels import label_of
from evallint.model.study import FIGURE_KEYS
from evallint.model.test_plan import EFFECT_SIZES
from evallint.model.written_card import WrittenCard, card_nodes

_VERDICT_KEYS = ("promote", "rank", "score_norm")
_CLAIM_KEYS = {*FIGURE_KEYS, *_VERDICT_KEYS, "id", "card", "where", "contrast", "descriptive"}
_CLAIM_KEYS |= {"leaderboard", "scope", "source", "label", "note", "description"}
_MEANT = (
    (r"ci\d*|.*interval.*|bounds|low(er)?|high(er)?|upper", "interval"),
    (r"(adj.*|holm.*|q)p?(value)?|padj.*", "p_adjusted"),
    (r"p|pval", "p_value"),
    (r"delta|diff.*|mean|value|score|rate|acc.*|gain|lift|effect", "estimate"),
    (r"promot.*|winner|wins?|ship|significant", "promote"),
)
_NUMBERS_IN_TEXT = re.compile(r"(?!\d{4}[-/]\d)(?=.*\d)(?:[-+−–<>≤≥=±~\[\](),;/%.\d\se]|pp|p|to|of)+")
_TABLE_NAME = re.compile(r"[^\n]*\.(?:csv|tsv|tab|jsonl|ndjson|parquet|pq|xlsx?)(?:\.gz)?", re.IGNORECASE)
_PANEL_WORDS = {"panel", "panels", "table", "tables", "data", "observations", "rows"}
_HEAD_BYTES = 1 << 16


def unread_claims(root: Node) -> Iterator[Failure]:
    """Mappings that name a card and state a figure, outside the list `claims`."""
    listed = [claim.mapping.items() for claim in root["claims"].items()]
    owners = set()
    for node in _below(root, ("claims",)):
        is_claim = "card" in node.mapping and not node.mapping.keys().isdisjoint(
            (*FIGURE_KEYS, *_VERDICT_KEYS)
        )
        # An anchor that is merged into a real claim is read there.
        if is_claim and not any(node.mapping.items() <= claim for claim in listed):
            owner = node.parent if node.parent and type(node.key) is int else node
            if owner.path not in owners:
                owners.add(owner.path)
                reason = (
                    f"the claims at {format_path(owner.path)} are not read, so their figures are not checked"
                )
                yield Failure(
                    owner, reason, help="list them under `claims`, at the top of the document", on_key=True
                )


def unread_figures(claim: Node) -> Iterator[Failure]:
    for owner, known in ((claim, _CLAIM_KEYS), (claim["effect_size"], EFFECT_SIZES)):
        for key in owner.mapping:
            if key not in known and not key.startswith("x-") and _holds_figure(owner[key]):
                meant = next((name for form, name in _MEANT if re.fullmatch(form, fold(key))), "")
                advice = f"write it as `{meant}`" if meant and owner is claim else "remove it"
                reason = f"{show(key)} is not a key that is read, so what it states is not checked"
                advice += ", or start the key with `x-` if it is your own"
                yield Failure(owner[key], reason, "unknown key", advice, on_key=True)


def unread_table(root: Node, workspace: Workspace) -> Failure | None:
    """For a document with no `panel.data`: a file that is named as the claims' table would be."""
    outcomes = {fold(label_of(WrittenCard(card).column)) for card in card_nodes(root)} - {""}
    for node in _below(root, ()):
        if node.parent and node.text and _TABLE_NAME.fullmatch(node.text.strip()):
            keys = [fold(step) for step in node.path if isinstance(step, str)]
            is_panel = (
                keys[0] in _PANEL_WORDS or "panel" in keys or "cluster" in node.parent["columns"].mapping
            )
            if is_panel or ("where" not in keys and _header(node, workspace) & outcomes):
                reason = (
                    f"{node.text} is named at {format_path(node.path)}, which is not read, "
                    f"so no claim is recomputed"
                )
                advice = (
                    "name one table as `panel: {data: FILE}` at the top level, or start this key with `x-`"
                )
                return Failure(node, reason, help=advice)
    return None


def _below(root: Node, skipped: tuple[str, ...]) -> Iterator[Node]:
    """In reading order, less the user's own `x-` keys. What an alias repeats is visited once."""
    pending, seen = [child for child in reversed(root.children()) if child.key not in skipped], set()
    while pending:
        node = pending.pop()
        if not str(node.key).startswith("x-") and id(node.value) not in seen:
            yield node
            if children := node.children():
                seen.add(id(node.value))
                pending += reversed(children)


def _holds_figure(node: Node) -> bool:
    return any(
        isinstance(each.value, int | float) or _NUMBERS_IN_TEXT.fullmatch((each.text or "")[:200])
        for each in (node, *_below(node, ()))
    )


def _header(name: Node, workspace: Workspace) -> set[str]:
    """The words of a table's first line, or none if it cannot be read."""
    with suppress(OutsideProject, OSError):
        path = workspace.resolve(label_of(name), name.home.source.path)
        if workspace.is_file(path):
            with workspace.open(path) as file:
                line = file.readline(_HEAD_BYTES).decode("utf-8-sig", "replace")
            return {fold(word.strip()) for word in re.split(r'[,;|\t"]', line)}
    return set()
