"""What the adapters of all frameworks share: results, card fields, names, items and the files beside a run."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from evallint.core.findings import Location
from evallint.documents.nodes import Document, Node
from evallint.documents.text import Problem, Unreadable
from evallint.documents.workspace import OutsideProject, Workspace
from evallint.model.card import DECIDING_FIELDS, OTHERS, Card, Hashed, Incidental, Score, Unrecorded, Verbatim
from evallint.model.run import Result

MEAN = {
    "aggregation": {"over_items": Verbatim("mean")},
    "uncertainty": {"method": "standard error of the mean"},
}
"""The card fields of a plain mean of items."""
SCORED_AS_IT_IS = {"fallback": "the output is scored as it is"}
NOT_A_NUMBER = "a score is not a number"
HARNESS_NAMES = {"accuracy": "acc", "em": "exact_match", "ppl": "perplexity"}

_UNITS = {"word_perplexity": "word", "byte_perplexity": "byte", "bits_per_byte": "byte"}
_UNITS |= dict.fromkeys(("f1", "mcc", "bleu", "chrf", "chrf++", "ter"), "corpus")
_RATES = ("acc", "acc_bytes", "acc_mutual_info", "acc_norm", "exact_match", "f1", "precision", "recall")
_ONLY_CONFIG = ("", "all", "default", "main")
_UPGRADE = "upgrade evallint, or list the file under `exclude` in the settings"
_NO_REVISION = re.compile(r"main|master|head|latest|none|null|unknown|<.*>|.*not available|", re.IGNORECASE)


def result(
    subject: str,
    node: Node,
    score: Score | None,
    fields: Mapping[str, Any],
    *,
    places: Mapping[str, Node] = frozendict(),
    proofs: Mapping[str, str] = frozendict(),
    hashed: Hashed | None = None,
    notes: Iterable[str] = (),
    **details: Any,
) -> Result:
    """`node` states the score, `places` some of the card's fields, and `details` are the Result's own."""

    def locate(field: str) -> Location:
        return places.get(field, node).locate()

    if score is None and (node.value is None or type(node.value) in (str, float)):
        notes = (*notes, NOT_A_NUMBER)
    card = Card(subject, fields, "", subject, score, proofs, tuple(notes), locate, hashed)
    return Result(card, node, **details)


def score_of(value: float | None, error: float | None = None) -> Score | None:
    return None if value is None else Score(value, error if error is not None and error >= 0 else None)


def card_fields(gap: Unrecorded, **known: Any) -> dict[str, Any]:
    """Each of the nine fields that is not given is unknown."""
    return dict.fromkeys(DECIDING_FIELDS, gap) | known


def in_part(gap: Unrecorded, entries: Mapping[str, Any]) -> Any:
    """A field of which only some entries are recorded. They can show a difference, but no agreement."""
    stated = {key: value for key, value in entries.items() if value is not None}
    return stated | {OTHERS: gap} if stated else gap


def exact(entries: Mapping[str, Any], unset: Collection[Any] = ("", [], {})) -> dict[str, Any]:
    """The entries that are set, each to be compared as it is written. JSON's 0.0 is its 0."""
    return {
        key: _verbatim(value) for key, value in entries.items() if value is not None and value not in unset
    }


def _verbatim(value: Any) -> Verbatim | Unrecorded:
    if isinstance(value, Unrecorded):
        return value
    return Verbatim(int(value) if type(value) is float and value.is_integer() else value)


def holds(value: Any, is_wanted: Callable[[Any], bool]) -> bool:
    """Whether it is such a value, or has one at any depth."""
    parts = value.values() if type(value) is dict else value if type(value) is list else ()
    return is_wanted(value) or any(holds(part, is_wanted) for part in parts)


def unit_field(metric: str, value: float | None) -> dict[str, Any]:
    return {"per": _UNITS.get(metric, "document"), "scale": scale_of(metric, value)}


def scale_of(metric: str, value: float | None) -> Any:
    """Whether a rate is given as a fraction or in percent. Zero is both, and other metrics are neither."""
    if metric not in _RATES or not value:
        return Incidental(None)
    return "percent" if value > 1 else "fraction"


def dataset_entries(path: Any) -> dict[str, Any]:
    """Datasets move under an owner, as gsm8k did to openai/gsm8k; only two stated owners can differ."""
    owner, _, name = str(path or "").rpartition("/")
    return {
        "dataset": Verbatim(name.lower()),
        "dataset_owner": Verbatim(owner.lower()) if owner else Incidental(None),
    }


def pooled_fields(members: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """An entry that all members share stands once; any other is given by member."""
    pooled: dict[str, Any] = {}
    for field in next(iter(members.values())):
        entries = {name: fields[field] for name, fields in members.items()}
        unknown = next((each for each in entries.values() if isinstance(each, Unrecorded)), None)
        pooled[field] = unknown or {
            key: _pooled({name: each.get(key) for name, each in entries.items()})
            for key in dict.fromkeys(key for each in entries.values() for key in each)
        }
    return pooled


def _pooled(values: dict[str, Any]) -> Any:
    first, *others = values.values()
    if all(type(other) is type(first) and other == first for other in others):
        return first
    return values


def revision_of(node: Node) -> Verbatim | Unrecorded:
    """A branch moves, so its name does not say which data were used. YAML reads some commits as numbers."""
    text = node.typed.strip() if type(node.value) in (str, int, float) else ""
    if _NO_REVISION.fullmatch(text):
        return Unrecorded("the dataset is not pinned to a commit")
    return Verbatim(text)


def word(text: str) -> str:
    """A part of a subject."""
    return re.sub(r"[\s/:#(),-]+", "_", text.lower()).strip("_")


def metric_name(text: str) -> str:
    """As lm-eval names it, so that the runs of two frameworks meet."""
    name = word(text) or "score"
    return HARNESS_NAMES.get(name, name)


def task_name(dataset: str, config: str) -> str:
    """As near as can be to lm-eval's name for one config of a dataset on the Hub."""
    name, config = word(dataset.rpartition("/")[2]) or "dataset", word(config.rpartition("/")[2])
    if config in _ONLY_CONFIG:
        return name
    return config if config.partition("_")[0] in name.split("_") else f"{name}_{config}"


def told_apart(subjects: Sequence[str], variants: Sequence[str]) -> list[str]:
    """A subject that several scores share gets its variant, and then a number if that is not enough."""
    counts = Counter(subjects)
    names = [
        f"{subject}/{variant.replace('/', ' ') or 'unnamed'}" if counts[subject] > 1 else subject
        for subject, variant in zip(subjects, variants, strict=True)
    ]
    return [f"{name} {turn + 1}" if turn else name for name, turn in zip(names, turns(names), strict=True)]


def turns(values: Iterable[Hashable]) -> Iterator[int]:
    """For each value, how often it came before."""
    seen: Counter[Hashable] = Counter()
    for value in values:
        yield seen[value]
        seen[value] += 1


def numbered(contents: Sequence[str]) -> list[str]:
    """Ids for items that are known by their content. A dataset may ask one question twice."""
    return [f"{content}#{turn}" for content, turn in zip(contents, turns(contents), strict=True)]


def questions_of(
    ids: Sequence[Hashable], questions: Sequence[Any]
) -> Callable[[Collection[Hashable]], dict[Hashable, str]]:
    """`Items.texts`, from each row's question."""

    def texts(wanted: Collection[Hashable]) -> dict[Hashable, str]:
        chosen = set(wanted)
        return {id_: str(text) for id_, text in zip(ids, questions, strict=True) if id_ in chosen}

    return texts


def share_run(used: float, whole: float) -> tuple[str, ...]:
    """The note on a run that took only some of the items."""
    return (f"only {used:,.0f} of {whole:,.0f} items were run",) if 0 < used < whole else ()


def unsupported(node: Node, reason: str, advice: str = _UPGRADE) -> Unreadable:
    return Unreadable(Problem("unreadable", reason, *node.value_span, help=advice))


def path_beside(node: Node, name: str, workspace: Workspace) -> str | None:
    """Where a name leads from the node's file. None outside the project."""
    try:
        return workspace.resolve(name, node.document.source.path)
    except OutsideProject:
        return None


def json_beside(node: Node, name: str, workspace: Workspace) -> Node | None:
    """The root of a file beside the node's, if there is one. It holds None where the file does not parse."""
    path = path_beside(node, name, workspace)
    if path is None or not workspace.is_file(path):
        return None
    source = workspace.source(path)
    return Document(source, 0, source.data[0] if source.data else None).root


def folders_above(node: Node) -> list[str]:
    """The names of the folders that hold the node's file, the nearest first. Past the top they are empty."""
    return [*os.path.dirname(node.document.source.path).split(os.sep)[::-1], *[""] * 4]
