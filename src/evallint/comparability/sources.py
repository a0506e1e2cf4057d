"""Where cards come from. A source is a module named `*_cards` with `cards_in(path, workspace)`.

That returns None for a file that is not of its kind, and raises EvallintError for a damaged one that is.
"""

from __future__ import annotations

from evallint import resources
from evallint.comparability.card import Card
from evallint.documents.workspace import Workspace
from evallint.errors import EvallintError
from evallint.spelling import did_you_mean, listing


def read_cards(path: str, workspace: Workspace) -> list[Card]:
    """Raises EvallintError rather than give no card, since no card must never pass for agreement."""
    return workspace.once(("cards", path), lambda: _read(path, workspace))


def cards_named(cards: list[Card], name: str, file: str) -> list[Card]:
    """All of them for no name. A task's name takes all its metrics. Raises EvallintError."""
    if not name:
        return cards
    found = [card for card in cards if name in (card.name, _bare_name(card), card.subject)]
    if len(found) == 1 or any(card.subject for card in found):
        return found
    names = [card.name for card in found or cards]
    if found:
        raise EvallintError(
            f"'{name}' is ambiguous in {file}", help=f"it could be {listing(names, 'or', most=40)}"
        )
    advice = f"{did_you_mean(name, names[:2000])} the ids there are {listing(names, most=40)}"
    raise EvallintError(f"{file} has no card '{name}'", help=advice.strip())


def _bare_name(card: Card) -> str:
    return card.task or card.name.rpartition("@")[0]


def _read(path: str, workspace: Workspace) -> list[Card]:
    # A model card is Markdown, so a file that is not YAML is refused only after every source has seen it.
    cards = next(
        filter(None, (s.cards_in(path, workspace) for s in resources.import_extensions("_cards"))), None
    )
    if not cards or not cards[0].subject:
        workspace.source(path).sound()
    if not cards:
        advice = "give a file with `metric_card` or `metric_cards`, lm-eval results or tasks, or a model card"
        raise EvallintError(f"{workspace.show(path)} holds no metric card", help=advice)
    return list(cards)
