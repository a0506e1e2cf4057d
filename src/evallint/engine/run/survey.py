"""Who reads each file and who asks for each fact, kept so that the hook need not look at a large project again."""

import json
import sys
import zlib
from binascii import a2b_base64, b2a_base64
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, cast

from evallint.core import store
from evallint.documents.workspace import Workspace, doubted
from evallint.engine.run.cache import FileResult
lazy from evallint.language.facts import StoredFact

FEWEST_FILES = 1_000
"""In a smaller project, looking at everything takes no longer."""
_MOST_STALE = 200
_ENTRIES_IN_A_SHARD = 200


class Stored:
    """A survey as it was saved."""

    def __init__(self, lines: list[bytes]) -> None:
        commit, walk, stamps, read, firsts = json.loads(lines[0])
        self.commit: str = commit
        """The files that have no stamp were as in this commit, so git tells when they change."""
        self.walk: str = walk
        """A digest of the walked files' names."""
        self.stamps: dict[str, str] = stamps
        self.read: list[str] = read
        """The paths that have readers."""
        self.table = _Table(firsts, lines[1:])
        """By path: its digest, its readers, the keys of its facts, and what has it among its grounds.

        By key: its facts and askers. In a list, a walked file is a number, and `name` gives its path.
        """

    @staticmethod
    def load(key: str) -> Stored | None:
        lines = store.load_lines("survey", key)
        return Stored(lines) if lines else None


class _Table:
    """A run wants a few of many thousand entries, so they are packed in shards, in the order of their names."""

    def __init__(self, firsts: list[str], shards: Sequence[bytes]) -> None:
        self._firsts = firsts
        self._shard = cache(
            lambda number: json.loads(zlib.decompress(a2b_base64(json.loads(shards[number]))))
        )

    @staticmethod
    def packed(entries: Mapping[str, object]) -> dict[str, str]:
        """Each shard by its first name."""
        names, shards = sorted({"", *entries}), {}
        for start in range(0, len(names), _ENTRIES_IN_A_SHARD):
            shard = {name: entries.get(name) for name in names[start : start + _ENTRIES_IN_A_SHARD]}
            shards[names[start]] = b2a_base64(
                zlib.compress(json.dumps(shard).encode()), newline=False
            ).decode()
        return shards

    def get(self, name: str) -> Any:
        return self._shard(bisect(self._firsts, name) - 1).get(name, ())

    def every(self, prefix: str) -> Iterator[Any]:
        numbers = range(bisect(self._firsts, prefix) - 1, bisect(self._firsts, prefix + chr(sys.maxunicode)))
        return (entry for n in numbers for name, entry in self._shard(n).items() if name.startswith(prefix))


class Survey:
    """It speaks for each file that is not `stale`: nothing that checking it read has changed since."""

    def __init__(self, stored: Stored, workspace: Workspace, walked: list[str], touched: set[str]) -> None:
        """`touched` has the files that git does not know to be as in the survey's commit."""
        self._stored, self._table = stored, stored.table
        self._present = set(walked)
        self.stale: set[str] = set()
        if _checksum(walked) != stored.walk:
            self.stale = self._present.symmetric_difference(self._table.every("name "))
        doubts = {
            *doubted(stored.stamps),
            *(p for p in touched - stored.stamps.keys() if self._digest(p) != ()),
        }
        hashed = doubts & touched
        if len(self.stale | hashed) <= _MOST_STALE:
            differing = self._differing(doubts, workspace)
            shaken = {resting for path in differing for resting in self._table.get(f"resting {path}")}
            differing |= self._differing(shaken, workspace)
            self.stale |= differing | self._readers(differing)
        self.is_worn = len(self.stale | hashed | (doubts & workspace.hashed.keys())) > _MOST_STALE
        """So many files have changed, or must be read to tell, that a new survey would pay."""
        self.unread = self._named(self._table.get("unread")) - self.stale

    def near(self, paths: set[str], is_changed: Callable[[str], bool]) -> set[str]:
        """The files of the walk that are stale or changed, or that read something changed."""
        readers = self._readers(filter(is_changed, self._stored.read))
        return (self.stale | paths | readers) & self._present

    def askers(self, questions: Iterable[Any]) -> set[str]:
        """The files that ask one of these, or ask for what a stale file offered. There may be a few more."""
        keys = {_key(*question) for question in questions}
        keys.update(key for path in self.stale for key in self._table.get(f"offers {path}"))
        return (
            self._named(number for key in keys for number in self._table.get(f"askers {key}")) & self._present
        )

    def facts(self, kind: str, key: Hashable | None) -> Iterator[tuple[str, StoredFact]]:
        """At least those under one key, or for None all of the kind."""
        lists = (
            self._table.every(f"facts {kind} ")
            if key is None
            else [self._table.get(f"facts {_key(kind, key)}")]
        )
        for number, *fact in (each for held in lists for each in held):
            if fact[0] == kind and (path := self._name(number)) not in self.stale:
                yield path, cast("StoredFact", fact)

    def _differing(self, paths: Iterable[str], workspace: Workspace) -> set[str]:
        return {path for path in paths if workspace.digest(path) != self._digest(path)}

    def _readers(self, paths: Iterable[str]) -> set[str]:
        return self._named(number for path in paths for number in self._table.get(f"readers {path}"))

    def _named(self, numbers: Iterable[int]) -> set[str]:
        return set(map(self._name, set(numbers)))

    def _name(self, number: int) -> str:
        return str(self._table.get(f"name {number}"))

    def _digest(self, path: str) -> object:
        return self._table.get(f"digest {path}")


def save_survey(
    key: str,
    workspace: Workspace,
    results: Mapping[str, FileResult],
    used: Mapping[str, set[Hashable]],
    commit: str,
    as_committed: Callable[[], Collection[str]],
) -> None:
    """`used` has the files and facts that each file's waiting checks used."""
    digests = {path: result.digest for path, result in results.items()}
    workspace.trace = set().union(*used.values())
    read_later = dict(workspace.dependencies())
    lists: dict[str, list[Any]] = defaultdict(list)
    read: set[str] = set()

    def note(file: str, digest: str) -> None:
        # A file that was saved during the run gets a digest that nothing has.
        if digests.setdefault(file, digest) != digest:
            digests[file] = ""

    for number, (path, result) in enumerate(results.items()):
        own = used.get(path, ())
        for file, digest in {*result.depends_on, *((f, read_later[f]) for f in own if isinstance(f, str))}:
            lists[f"readers {file}"].append(number)
            read.add(file)
            note(file, digest)
        for question in (each for each in own if isinstance(each, tuple)):
            lists[f"askers {_key(*question)}"].append(number)
        for fact in result.facts:
            lists[f"offers {path}"].append(fact_key := _key(fact[0], fact[1]))
            lists[f"facts {fact_key}"].append([number, *fact])
        lists["unread"] += [number] if result.is_unread else []
    grounds = {path: on for path in read if (on := workspace.grounds(path, digests[path]))}
    for resting, on in grounds.items():
        for file, digest in on.items():
            lists[f"resting {file}"].append(resting)
            note(file, digest)
    stamps = {
        path: workspace.stamp_under(path, digest) for path, digest in digests.items() if path not in grounds
    }
    # git is asked between two looks at a file's stamp, so that it speaks of the content that was checked.
    committed = {path: stamps[path] for path in stamps.keys() & as_committed()}
    for path in committed.keys() - set(doubted(committed)):
        del stamps[path]
    names = {f"name {number}": path for number, path in enumerate(results)}
    table = _Table.packed(
        {**lists, **names, **{f"digest {path}": digest for path, digest in digests.items()}}
    )
    store.save(
        "survey", key, [commit, _checksum(sorted(results)), stamps, list(read), list(table)], *table.values()
    )


def _checksum(paths: list[str]) -> str:
    return store.digest("\0".join(paths).encode(errors="surrogateescape"))


def _key(kind: str, key: object) -> str:
    """The same for equal keys. Nearly all are text, so all others share one."""
    return f"{kind} {key if isinstance(key, str) else None}"
