"""Which fixes are safe: after one, its finding is gone, none has come, and no other value has changed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from evallint.core.findings import Finding
from evallint.documents.edits import apply_edits
from evallint.documents.nodes import format_path
from evallint.documents.source import Source, read_source
from evallint.documents.text import Path, decode, encode_like

type Contents = Mapping[str, bytes]
type Evaluate = Callable[[Contents], list[Finding]]
"""The findings that there would be with these files in place of the present ones."""

# One fix can uncover another: a misspelt key hides the letter case of its value.
_ROUNDS = 5


def read_with_spaces(path: str, raw: bytes) -> Source:
    """With every colon that lacks its space taken for a key's, so that adding one changes no value."""
    return read_source(path, raw, is_meant_as_key=lambda *_: True)


class Sifting(NamedTuple):
    contents: Contents
    """The files that the accepted fixes change."""
    accepted: list[Finding]
    rejected: list[Finding]


class Trial:
    """Tries fixes on files in memory, until `budget` bytes have been checked."""

    def __init__(
        self,
        contents: Contents,
        findings: list[Finding],
        evaluate: Evaluate,
        budget: int,
        read: Callable[[str, bytes], Source] = read_with_spaces,
    ) -> None:
        self._read = read
        self._contents = contents
        self._findings = findings
        self._evaluate = evaluate
        self._budget = budget

    def sift(self, fixes: list[Finding], *, must_be_safe: bool = True) -> Sifting:
        """Most fixes are sound, so they are tried all at once, and then by halves."""
        done, pending = Sifting({}, [], []), [fixes] if fixes else []
        while pending and self._budget > 0:
            group = pending.pop()
            contents = self._after(done.accepted + group, must_be_safe)
            if contents is not None:
                done = done._replace(contents=contents, accepted=done.accepted + group)
            elif len(alike := _by_edits(group)) == 1:
                done.rejected.extend(group)
            else:
                half = len(alike) // 2
                pending += [[*each for each in part] for part in (alike[half:], alike[:half])]
        return done

    def _after(self, fixes: list[Finding], must_be_safe: bool) -> Contents | None:
        contents, before = dict[str, bytes](), Counter(map(_place, self._findings))
        expected = before - Counter(map(_place, fixes))
        for _ in range(_ROUNDS):
            edited = self._edited(contents, fixes, must_be_safe)
            if edited is None:
                return None
            contents |= edited
            self._budget -= sum(map(len, contents.values()))
            after = self._evaluate(contents)
            surplus = Counter(map(_place, after)) - expected
            if not surplus.keys().isdisjoint(map(_place, fixes)):
                return None
            fixes = [finding for finding in after if _place(finding) in surplus]
            if not fixes or not must_be_safe:
                return contents
            if not all(finding.fixable and finding.file in self._contents for finding in fixes):
                return None
        return None

    def _edited(self, contents: Contents, fixes: list[Finding], must_be_safe: bool) -> Contents | None:
        by_file: dict[str, list[Finding]] = {}
        for finding in fixes:
            by_file.setdefault(finding.file, []).append(finding)
        edited = {}
        for path, own in by_file.items():
            raw = contents.get(path, self._contents[path])
            edited[path] = encode_like(apply_edits(decode(raw), [e for f in own for e in f.edits]), raw)
            old, new = self._read(path, raw), self._read(path, edited[path])
            if not new.is_readable or len(new.data) != len(old.data) or _repeats(new) > _repeats(old):
                return None
            at_fault = {(finding.document, finding.path) for finding in own}
            changes = (
                (i, p)
                for i, pair in enumerate(zip(old.data, new.data, strict=True))
                for p in _changes(*pair, ())
            )
            if must_be_safe and any(
                (index, format_path(changed)) not in at_fault for index, changed in changes
            ):
                return None
        return edited


def screened(findings: list[Finding], trial: Trial, path: str) -> list[Finding]:
    """Each fix of one file, marked unsafe or dropped if trying it shows that it must be."""
    offered = [finding for finding in findings if finding.edits and finding.file == path]
    unsafe = trial.sift([finding for finding in offered if finding.fixable]).rejected
    unsafe += [finding for finding in offered if not finding.fixable]
    useless, doubted = set(trial.sift(unsafe, must_be_safe=False).rejected), set(unsafe)
    return [
        finding._replace(edits=())
        if finding in useless
        else as_unsafe(finding)
        if finding in doubted
        else finding
        for finding in findings
    ]


def as_unsafe(finding: Finding) -> Finding:
    return finding._replace(edits=tuple(edit._replace(safe=False) for edit in finding.edits))


def _place(finding: Finding) -> tuple[str, str, int, str]:
    return finding.file, finding.rule, finding.document, finding.path


def _by_edits(fixes: list[Finding]) -> list[list[Finding]]:
    """A fault under an anchor is found once for each alias, and has one edit."""
    alike: dict[object, list[Finding]] = {}
    for finding in fixes:
        alike.setdefault((finding.file, finding.edits), []).append(finding)
    return list(alike.values())


def _repeats(source: Source) -> int:
    return sum(problem.kind == "duplicate_key" for problem in source.problems)


def _changes(old: Any, new: Any, path: Path) -> Iterator[Path]:
    """Where two values differ. A key that was renamed is given by its old name."""
    if type(old) is type(new) is dict:
        gone = [key for key in old if key not in new]
        yield from ((*path, key) for key in gone)
        for key, item in new.items():
            if key in old:
                yield from _changes(old[key], item, (*path, key))
            elif not gone:
                yield (*path, key)
    elif type(old) is type(new) is list and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(*pair, (*path, index))
    elif type(old) is not type(new) or (old != new and old == old):
        yield path
