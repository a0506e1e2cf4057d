"""Finding the written card that `id`, `id@version` or `file#id` names."""

from evallint.core.spelling import Suggester, counted, listing
from evallint.documents.nodes import Node
from evallint.documents.source import Source
from evallint.documents.workspace import OutsideProject
from evallint.language.context import Context, Failure
from evallint.model.written_card import as_name, card_id, card_nodes_in, version_of

_MOST_SHOWN = 3


def find_card(context: Context, reference: Node) -> Node | Failure:
    """The card that a reference names. The failure is CARD.REFERENCE's to report, and no other rule's."""
    text = as_name(reference)
    if not text:
        return Failure(reference, "a reference to a card is its id, or file#id", "expected text")
    file, mark, name = text.rpartition("#")
    if not mark or not file:
        return _in_file_or_project(context, reference, name)
    path = referenced_file(context, reference, file)
    if isinstance(path, Failure):
        return path
    source = context.workspace.source(path)
    if not source.is_readable:
        return Failure(reference, f"{file} cannot be used: {source.problems[0].message}", cause=source)
    cards = context.workspace.once(("cards by id", path), lambda: _by_id(source))
    suggest = context.workspace.once(("card ids", path), lambda: Suggester(cards))
    return _only(reference, _named(cards, name), name, file, suggest)


def referenced_file(context: Context, reference: Node, file: str) -> str | Failure:
    try:
        path = context.workspace.resolve(file, reference.home.source.path)
    except OutsideProject:
        return Failure(
            reference, f"{file} is outside the project, so it is not read", help="copy the card in"
        )
    if not context.workspace.is_file(path):
        return Failure(reference, f"there is no file {file}", help="the name is relative to this file")
    return path


def cards_of_file(context: Context, source: Source) -> dict[str, list[Node]]:
    return context.once(("cards by id", source.path), lambda: _by_id(source))


def _in_file_or_project(context: Context, reference: Node, name: str) -> Node | Failure:
    document = reference.document
    own = cards_of_file(context, document.source)
    found = _named(own, name)
    if found:
        nearest = [card for card in found if card.document.index == document.index]
        return _only(reference, nearest or found, name, "this file", Suggester(()))
    bare, _, version = name.rpartition("@")
    facts = context.facts("cards", name) or [f for f in context.facts("cards", bare) if f.data == version]
    suggest = context.once("card ids", lambda: Suggester(own))
    return _only(reference, [fact.node for fact in facts], name, "the project", suggest)


def _by_id(source: Source) -> dict[str, list[Node]]:
    cards: dict[str, list[Node]] = {}
    for card in card_nodes_in(source):
        cards.setdefault(card_id(card), []).append(card)
    cards.pop("", None)
    return cards


def _named(cards: dict[str, list[Node]], name: str) -> list[Node]:
    bare, _, version = name.rpartition("@")
    return cards.get(name) or [card for card in cards.get(bare, ()) if version_of(card) == version]


def _only(reference: Node, found: list[Node], name: str, where: str, suggest: Suggester) -> Node | Failure:
    if len(found) == 1:
        return found[0].document.at(found[0].path)
    if found:
        related = tuple(("one is here", card["id"]) for card in found[:_MOST_SHOWN])
        reason = f"'{name}' is ambiguous: {where} has {counted(len(found), 'card')} with that id"
        return Failure(reference, reason, help="name one as file#id, or as id@version", related=related)
    known = suggest.choices[:7]
    advice = suggest(name) or (f"the ids there include {listing(known)}" if known else "")
    return Failure(reference, f"{where} has no card '{name}'", "no such card", advice)
