"""The keys that rules look for, place by place, and the near misses that stand in their stead."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import Any

from evallint.core.spelling import fold, nearest
from evallint.documents.nodes import Node
from evallint.documents.text import Path
from evallint.language.selectors import PathStep
from evallint.language.syntax import QUANTIFIERS, SCHEMA_FUNCTIONS, Tree
lazy from evallint.language.schemas import Schema

_DISTINCTIVE_LENGTH = 9
_MOST_REMEMBERED = 20_000
_FAR = 2
"""How many wanted keys a block must hold when its name is more than one slip away."""


# Each is a slip or two from some key that a rule may want, and is far more often meant.
_EVERYDAY_WORDS = frozenset(
    """base batch case cause certainty code color cost count data date feed line link list load local
    meteorology methodology mode module node note owner page path plane plant port post price range
    rank rate role route scale score send shard significant site size speed stage start state status
    step store table tag test text time title token total train type unity user value width""".split()  # noqa: SIM905
)


class KnownKeys:
    """The keys wanted in one mapping, each with those wanted in its value."""

    __slots__ = ("_close", "_plain", "_unread", "items", "keys", "schemas")

    def __init__(self) -> None:
        self.keys: dict[str, KnownKeys] = {}
        self.items: KnownKeys | None = None
        self.schemas: list[dict[str, Any]] = []
        """The subschemas for this place that have been read."""
        self._unread: list[tuple[Schema, Any, str]] = []
        """Subschemas for this place. A schema can be vast or recursive, so each is read when reached."""
        self._close: dict[str, list[tuple[str, int]]] = {}
        self._plain: set[str] = set()

    def at(self, *steps: PathStep) -> KnownKeys:
        place = self
        for step in steps:
            if place._unread:
                place._read_schemas()
            if step is None:
                place.items = place.items or KnownKeys()
                place = place.items
            else:
                place = place.keys.get(step) or place.keys.setdefault(step, KnownKeys())
        return place

    def learn_expression(
        self, tree: Tree, steps: tuple[PathStep, ...], schemas: Callable[[str], Schema]
    ) -> None:
        """Add the keys that an expression reads when its node is at `steps` below this place."""
        self._reach(tree, steps, {}, schemas)

    def learn_schema(self, schema: Schema) -> None:
        self._unread.append((schema, schema.contents, schema.uri))

    def find(self, path: Path) -> KnownKeys | None:
        place: KnownKeys | None = self
        for step in path:
            place = (place.keys.get(str(step)) or place.items) if place and place.is_container() else None
        return place

    def misspellings(self, root: Node) -> Iterator[tuple[Node, list[str], bool]]:
        """Each with the keys that it may stand for, and whether renaming it to the one is no guess."""
        found: list[tuple[Path, dict[str, int]]] = []
        if self.is_container():
            self._search(root.value, (), found)
        if not found:
            return
        rivals = Counter((path[:-1], known) for path, close in found for known in close)
        for path, close in found:
            is_certain = len(close) == 1 and all(
                proof < _FAR and rivals[path[:-1], key] == 1 for key, proof in close.items()
            )
            yield root.document.at(root.path + path), list(close), is_certain

    def lookalikes(
        self, value: Any, steps: tuple[PathStep, ...] = ()
    ) -> Iterator[tuple[tuple[PathStep, ...], Any]]:
        """The paths of this outline that a mapping may have misspelt, each with that mapping."""
        if type(value) is dict and self.keys:
            for key, item in value.items():
                inner = self.keys.get(key)
                if inner is None:
                    # A marker names a block, so a word or a number under a like name is something else.
                    for known, _ in () if isinstance(item, str | int) else self._close_keys(key):
                        yield (*steps, known), value
                elif inner.is_container():
                    yield from inner.lookalikes(item, (*steps, key))
        if self.items is not None and isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                yield from self.items.lookalikes(item, (*steps, None))

    def leads_on(self, key: str, value: Any) -> bool:
        """Whether `lookalikes` or a marker would look into the value."""
        if self.items is not None or key in self.keys:
            return self.items is not None or self.keys[key].is_container()
        return not isinstance(value, str | int) and bool(self._close_keys(key))

    def stands_for(self, mapping: dict[str, Any], wanted: str) -> bool:
        """Whether some key of `mapping` is a misspelling of `wanted`."""
        return self.is_container() and any(
            wanted in self._meant_by(key, mapping) for key in mapping if key not in self.keys
        )

    def _meant_by(self, key: str, mapping: dict[str, Any]) -> dict[str, int]:
        close = self._close_keys(key)
        return {
            k: proof for k, proof in close if k not in mapping and self.keys[k]._fits(mapping[key], proof)
        }

    def _search(self, value: Any, path: tuple[Any, ...], found: list[Any]) -> None:
        """This visits every config, so it works on bare values and makes nodes only for what it finds."""
        if type(value) is dict:
            # Most keys are known, and known to have nothing wanted below them.
            for key in () if not self.keys or self._plain.issuperset(value) else value:
                if key in self._plain:
                    continue
                if (inner := self.keys.get(key)) is None:
                    if self._close_keys(key) and (meant := self._meant_by(key, value)):
                        found.append(((*path, key), meant))
                elif inner.is_container():
                    inner._search(value[key], (*path, key), found)
                else:
                    self._plain.add(key)
        if self.items is not None and self.items.is_container() and isinstance(value, list | dict):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                self.items._search(item, (*path, key), found)

    def is_container(self) -> bool:
        if self._unread:
            self._read_schemas()
        return bool(self.keys) or self.items is not None

    def _fits(self, value: Any, proof: int) -> bool:
        """Whether a value looks like what belongs here, and holds `proof` keys that are wanted in it."""
        if not self.is_container():
            return proof < _FAR
        if not isinstance(value, dict | list):
            return value is None and not proof
        if not proof or (isinstance(value, dict) and len(self.keys.keys() & value.keys()) >= proof):
            return True
        items = islice(value.values() if isinstance(value, dict) else value, 3)
        return self.items is not None and any(self.items._fits(item, proof) for item in items)

    def _reach(
        self, tree: Tree, here: tuple[PathStep, ...], bound: dict[str, Any], schemas: Callable[[str], Schema]
    ) -> tuple[PathStep, ...] | None:
        """The steps to the place that `tree` reads, if it reads one."""
        kind, _, detail, parts, _ = tree
        if kind in QUANTIFIERS:
            items = self._reach(parts[0], here, bound, schemas)
            self._reach(parts[1], here, {**bound, detail: None if items is None else (*items, None)}, schemas)
            return None
        reached = [self._reach(part, here, bound, schemas) for part in parts]
        place: tuple[PathStep, ...] | None = None
        if kind == "name" and detail != "key":
            is_own_key = detail == "value" or here[-1:] == (detail,)
            place = here if is_own_key else here[:-1] if detail == "parent" else (*here, detail)
        elif kind == "document":
            place = ()
        elif kind == "variable":
            place = bound.get(detail)
        elif reached and reached[0] is not None:
            place = self._below(reached[0], tree, schemas)
        if place is not None:
            self.at(*place)
        return place

    def _below(
        self, owner: tuple[PathStep, ...], tree: Tree, schemas: Callable[[str], Schema]
    ) -> tuple[PathStep, ...] | None:
        words = [part.word for part in tree.parts[1:] if part.word is not None]
        if tree.kind in ("member", "optional"):
            return (*owner, tree.detail)
        if tree.kind == "index":
            return (*owner, words[0] if words else None)
        if tree.kind == "has_keys":
            for word in words:
                self.at(*owner, word)
        elif tree.kind == "call" and tree.detail[0] in SCHEMA_FUNCTIONS:
            self.at(*owner).learn_schema(schemas(words[0]))
        return None

    def _close_keys(self, key: str) -> list[tuple[str, int]]:
        if key not in self._close:
            if len(self._close) > _MOST_REMEMBERED:
                self._close.clear()
            self._close[key] = _resembled(self.keys, key)
        return self._close[key]

    def _read_schemas(self) -> None:
        seen = set()
        while self._unread:
            schema, part, base = self._unread.pop()
            if not isinstance(part, dict) or id(part) in seen:
                continue
            seen.add(id(part))
            self.schemas.append(part)
            if isinstance(part.get("$ref"), str):
                self._unread.append((schema, *schema.resolve(part["$ref"], base)))
            self._unread += [(schema, alternative, base) for alternative in _alternatives(part)]
            for key, inner in part.get("properties", {}).items():
                self.keys.setdefault(key, KnownKeys())._unread.append((schema, inner, base))
            if isinstance(part.get("items"), dict) and "array" in part.get("type", "array"):
                self.items = self.items or KnownKeys()
                self.items._unread.append((schema, part["items"], base))


def _alternatives(part: dict[str, Any]) -> Iterator[Any]:
    for keyword in ("allOf", "anyOf", "oneOf"):
        yield from part.get(keyword, ())
    yield from (part.get("then"), part.get("else"))


def _resembled(wanted: Collection[str], key: str) -> list[tuple[str, int]]:
    """The wanted keys that `key` resembles. The weaker the likeness, the more its content must prove."""
    typed = fold(key)
    if key.startswith("x-"):
        return []
    if typed in _EVERYDAY_WORDS:
        return [(known, 1) for known in wanted if fold(known) == typed]
    close = [
        (known, int(_may_be_another_word(typed, fold(known))))
        for known in wanted
        if _is_one_slip(typed, fold(known))
    ]
    similar = [
        known
        for known in wanted
        if abs(len(known) - len(key)) <= 2 and len(set(typed) ^ set(fold(known))) <= 2
    ]
    if not close and similar and (known := nearest(key, similar, likeness=0.8)):
        return [(known, _FAR)]
    return close


def _may_be_another_word(typed: str, meant: str) -> bool:
    """`metricCards` may well belong to a dashboard, and `comparison` to anything."""
    return len(meant) < _DISTINCTIVE_LENGTH or typed.replace("s", "") == meant.replace("s", "")


def _is_one_slip(typed: str, meant: str) -> bool:
    """A letter dropped, added, swapped or changed. Short words are allowed less: chance does as much."""
    if typed == meant:
        return True
    if len(meant) < 4 or typed[:1] != meant[0] or abs(len(typed) - len(meant)) > 1:
        return False
    at = next((i for i, pair in enumerate(zip(typed, meant, strict=False)) if pair[0] != pair[1]), None)
    if at is None:
        # `seed2` is another seed, not a misspelt one.
        return not (typed[len(meant) :] + meant[len(typed) :]).isdigit()
    if len(typed) != len(meant):
        return typed[at + 1 :] == meant[at:] or typed[at:] == meant[at + 1 :]
    is_swap = typed[at : at + 2] == meant[at : at + 2][::-1] and typed[at + 2 :] == meant[at + 2 :]
    is_change = typed[at + 1 :] == meant[at + 1 :] and len(meant) > 4 and not meant[at].isdigit()
    return is_swap or is_change
