"""Runs: a system's results, each with its card, its stated score and, where they were kept, its items."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import NamedTuple

from evallint.documents.nodes import Node
from evallint.model.card import Card
from evallint.model.field import Field
from evallint.model.figure import read_typed

UNPARSED = "[unparsed]"
# Some frameworks add their scores up in 32 bits.
_NOISE = 1e-6


class Items(NamedTuple):
    """One row for each attempt at an item. Repeats and epochs of an item share its id."""

    ids: Sequence[Hashable]
    """Equal in two runs exactly when the item is the same."""
    scores: Sequence[float]
    """On the scale of the stated score. NaN for an attempt that failed or got no score."""
    labels: Callable[[str], Sequence[Hashable] | None] = lambda _key: None
    """Each row's value for a key of the items, by which they can be clustered. None if they lack the key."""
    cluster: str = ""
    """The key on which the run itself clusters its standard error."""
    texts: Callable[[Collection[Hashable]], Mapping[Hashable, str]] = lambda _ids: {}
    """The questions of some items, read only when a report shows them."""
    answers: Sequence[Hashable] = ()
    """Where the model writes its answers: each row's, as it was scored, or UNPARSED. A digest will do."""

    def means(self) -> dict[Hashable, float]:
        """The mean of each item that has a score."""
        scored: dict[Hashable, list[float]] = {}
        for item, score in zip(self.ids, self.scores, strict=True):
            if not math.isnan(score):
                scored.setdefault(item, []).append(score)
        return {item: sum(scores) / len(scores) for item, scores in scored.items()}


class Result(NamedTuple):
    """One metric of one task or group. Its card's subject is `task/metric`, with a variant where needed."""

    card: Card
    node: Node
    """Where its score is stated."""
    items: Callable[[], Field[Items]] | None = None
    """Reads them when called. The field is unknown, with the reason, where they are not whole."""
    is_mean: bool = True
    """Whether the score is the mean of the items' means. Perplexity, BLEU and F1 are not."""
    size: int | None = None
    """How many items the run says that it scored."""
    members: Sequence[tuple[Result, float]] = ()
    """For a group, its tasks at any depth, each with its share of the score."""
    is_headline: bool = True
    """False for a group's member, and for a figure that only describes another."""
    is_quoted: bool = False
    """The score was copied from a run elsewhere, as a model card's is."""

    @property
    def task(self) -> str:
        return self.card.task

    @property
    def metric(self) -> str:
        return self.card.subject.partition("/")[2]

    @property
    def tasks(self) -> Sequence[tuple[Result, float]]:
        """Those that have its items, each with its share of the score."""
        return self.members or [(self, 1.0)]

    @property
    def rounding(self) -> float:
        """Half a unit of the score's last digit. Programs drop closing zeros, so 0.9 is read as 0.90."""
        assert self.card.score is not None
        stated, written = self.card.score.value, self.node.value
        if type(written) is int and written != stated and not self.is_quoted:
            return 0.0  # It is a ratio of counts.
        typed = (read_typed(self.node.typed) if written == stated else None) or read_typed(repr(stated))
        return min(typed.reach, 0.5 if abs(stated) > 1 else 0.005) if typed else 0.0

    def agrees(self, recomputed: float, slack: Callable[[], float] = float) -> bool:
        """Whether the score is that, to the digits stated. `slack` gives how far `recomputed` may be off."""
        assert self.card.score is not None
        stated = self.card.score.value
        gap = abs(stated - recomputed) - _NOISE * max(1, abs(stated))
        # The digits cost a second parse of the file, so they are read only for a gap.
        return gap <= 0 or gap <= self.rounding + slack()


class Run(NamedTuple):
    system: str
    """The model or agent. Empty for a file that only defines metrics."""
    results: Sequence[Result]
    file: str
    time: str = ""
    """When it ran, in a form that sorts."""
    failure: Field[str] | None = None
    """How the run ended, if it failed or was cancelled."""
    grader: Field[str] | None = None
    """The model that grades its answers, if one does."""
    task: str = ""
    """What it was to run, which tells what a run that failed with no result replaces."""


class Operand(NamedTuple):
    """One side of a comparison: a system's results, or some cards that only define metrics."""

    file: str
    """As the user wrote it."""
    cards: Sequence[Card]
    is_chosen: bool = False
    """Whether its cards were picked by name."""
    results: Sequence[Result] = ()
    """One for each card, if they come from a run."""
    system: str = ""
    used: tuple[str, ...] = ()
    """The files that were taken from a folder or a glob."""
    passed_over: int = 0
    """How many older runs there were not."""
    failure: str = ""
    reference: Node | None = None
    """Where a config names it."""

    @property
    def name(self) -> str:
        return self.file if not self.system or self.system in self.file else f"{self.system} ({self.file})"
