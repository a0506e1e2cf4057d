"""Where cards come from. A source is a module named `*_cards` with `cards_in(path, workspace)`.

That returns None for a file that is not of its kind, and raises EvallintError for a damaged one that is.
"""

from __future__ import annotations

from evallint import resources
from evallint.comparability.card import Card
from evallint.documents.workspace import Workspace
from evallint.errors import EvallintError


def read_cards(path: str, workspace: Workspace) -> list[Card]:
    """Raises EvallintError rather than give no card, since no card must never pass for agreement."""
    return workspace.once(("cards", path), lambda: _read(path, workspace))


def cards_named(cards: list[Card], name: str) -> list[Card]:
    """For cards made from results, a task's name takes all its metrics."""
    return [card for card in cards if name in (card.name, card.subject, card.subject.partition("/")[0])]


def _read(path: str, workspace: Workspace) -> list[Card]:
    # A model card is Markdown, so a file that is not YAML is refused only after every source has seen it.
    cards = next(
        filter(None, (s.cards_in(path, workspace) for s in resources.import_extensions("_cards"))), None
    )
    source = workspace.source(path)
    for problem in source.problems if source.is_readable or not cards else ():
        raise EvallintError(problem.message, source.locate(problem.start, problem.end), problem.help)
    if not cards:
        advice = "give a file with `metric_card` or `metric_cards`, lm-eval results or tasks, or a model card"
        raise EvallintError(f"{workspace.show(path)} holds no metric card", help=advice)
    return list(cards)
