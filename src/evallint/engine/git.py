"""What git knows: which files exist, what changed, and files as they were. It never fetches for us."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

from evallint.core.findings import EvallintError

_SUBMODULE, _LINK, _ABSENT = "160000", "120000", "000000"
# A partial clone fetches whatever it lacks, and git's messages are read in English.
_ENVIRONMENT = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}
_OF_THE_OUTER_REPOSITORY = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR")


class Listing(NamedTuple):
    files: list[str]
    """Tracked or not ignored, in submodules too. A folder that cannot be opened is among them."""
    untracked: set[str]
    links: set[str]


class Difference(NamedTuple):
    path: str
    old_mode: str
    new_mode: str
    old_object: str


class Repository:
    """Its methods raise EvallintError with git's own words."""

    def __init__(self, top: str, *, is_submodule: bool = False) -> None:
        self.top = top
        self._is_submodule = is_submodule

    @cached_property
    def listing(self) -> Listing:
        done = self._run(
            "ls-files", "-z", "-t", "--stage", "--cached", "--deleted", "--others", "--exclude-standard"
        )
        found, absent, prefix = Listing([], set(), set()), set(), os.path.join(self.top, "")
        for entry in os.fsdecode(done.stdout).split("\0")[:-1]:
            if entry[0] == "?":
                found.untracked.add(prefix + entry[2:])
                continue
            path = prefix + entry.partition("\t")[2]
            if entry[0] in "RS":  # Deleted, or left out of a sparse checkout.
                absent.add(path)
            elif not entry.startswith(_SUBMODULE, 2):
                found.files.append(path)
                found.links.update([path] if entry.startswith(_LINK, 2) else ())
            elif inner := self._submodule(path):
                files, untracked, links = inner.listing
                found.files.extend(files)
                found.untracked.update(untracked)
                found.links.update(links)
        closed = re.findall(r"could not open directory '(.*)/'", os.fsdecode(done.stderr))
        files = [*found.files, *found.untracked, *(os.path.join(prefix, name, "") for name in closed)]
        return found._replace(
            files=[p for p in dict.fromkeys(files) if p not in absent or os.path.lexists(p)]
        )

    def ignores(self, folder: str) -> bool:
        return not self._run(
            "check-ignore", "--quiet", "--no-index", "--", folder, allowed=(0, 1, 128)
        ).returncode

    def commit(self, revision: str) -> str | None:
        done = self._run(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}", allowed=(0, 1)
        )
        name: str = done.stdout.decode().strip()
        return name if name.isalnum() else None

    def fork_point(self, revision: str, head: str = "HEAD") -> str:
        """Where this branch left `revision`, so that others' later commits do not count as our changes."""
        deepen = "fetch the history first; in GitHub Actions, give the checkout `fetch-depth: 0`"
        is_shallow = self._run("rev-parse", "--is-shallow-repository").stdout.strip() == b"true"
        commit = self.commit(revision)
        if commit is None:
            raise EvallintError(f"git knows no revision '{revision}'", help=deepen if is_shallow else "")
        if shared := self._run("merge-base", "--end-of-options", commit, head, allowed=(0, 1)).stdout:
            return str(shared.decode().strip())
        if is_shallow:
            raise EvallintError(f"this clone is too shallow to show where it left '{revision}'", help=deepen)
        return commit

    def at(self, commit: str) -> Revision:
        return Revision(self, commit)

    def differences(self, *between: str) -> list[Difference]:
        options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--ignore-submodules=none")
        fields = os.fsdecode(self._run("diff", *options, *between, "--").stdout).split("\0")
        return [
            Difference(os.path.normpath(os.path.join(self.top, name)), *status[1:].split()[:3])
            for status, name in zip(fields[::2], fields[1::2], strict=False)
        ]

    def unnamed_changes(self, *between: str) -> list[str]:
        """What pre-commit leaves out of its list: deleted files, links and submodules."""
        return [
            each.path for each in self.differences(*between) if each.new_mode in (_ABSENT, _LINK, _SUBMODULE)
        ]

    def earlier(self, commit: str) -> dict[str, Callable[[], bytes | None]]:
        """Every file that differs from a commit, committed or not, with a way to get what it held there."""
        found = dict.fromkeys(self.listing.untracked, _nothing)
        for path, old_mode, new_mode, name in self.differences(commit):
            is_file = old_mode not in (_ABSENT, _SUBMODULE)
            found[path] = partial(self._content, path, name) if is_file else _nothing
            if _SUBMODULE in (old_mode, new_mode) and (inner := self._submodule(path)):
                is_known = old_mode == _SUBMODULE and inner.commit(name)
                found |= inner.earlier(name) if is_known else dict.fromkeys(inner.listing.files, _nothing)
        return found

    def _content(self, path: str, name: str) -> bytes:
        done = self._run("cat-file", "blob", name, allowed=(0, 128))
        if done.returncode:
            message = (
                f"this clone lacks the earlier content of {os.path.relpath(path)}, and nothing is fetched"
            )
            raise EvallintError(message, help="clone without --filter, or fetch that commit's files first")
        return bytes(done.stdout)

    def _submodule(self, path: str) -> Repository | None:
        return Repository(path, is_submodule=True) if os.path.exists(os.path.join(path, ".git")) else None

    def _run(self, *arguments: str, allowed: tuple[int, ...] = (0,)) -> Any:
        import subprocess

        left_out = _OF_THE_OUTER_REPOSITORY if self._is_submodule else ()
        environment = {name: text for name, text in os.environ.items() if name not in left_out} | _ENVIRONMENT
        # A repository's own configuration can name a file-system monitor to run.
        command = ["git", "-c", "core.fsmonitor=false", *arguments]
        try:
            done = subprocess.run(
                command, cwd=self.top, env=environment, stdin=subprocess.DEVNULL, capture_output=True
            )
        except (OSError, ValueError) as error:
            raise EvallintError(f"git cannot be run: {error}") from None
        if done.returncode not in allowed:
            raise EvallintError(
                f"git {arguments[0]} failed: {' '.join(os.fsdecode(done.stderr).split())[:500]}"
            )
        return done


class Revision(Mapping[str, bytes | None]):
    """An overlay that shows the project as it was at a commit. Only changed files are asked of git."""

    def __init__(self, repository: Repository, commit: str) -> None:
        self._repository = repository
        self._commit = commit
        self._contents: dict[str, bytes | None] = {}

    @cached_property
    def _changed(self) -> dict[str, Callable[[], bytes | None]]:
        return self._repository.earlier(self._commit)

    def __contains__(self, path: object) -> bool:
        return path in self._changed

    def __getitem__(self, path: str) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = self._changed[path]()
        return self._contents[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._changed)

    def __len__(self) -> int:
        return len(self._changed)


def _nothing() -> bytes | None:
    return None
