"""What git knows: the top of the repository, what changed, and files as they were."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cached_property

from evallint.errors import EvallintError


def top_of(folder: str) -> str | None:
    """Found without running git, which a plain check never needs."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder


def staged_deletions(top: str) -> list[str]:
    """pre-commit does not name deleted files, nor the old name of a moved one."""
    return _paths(top, _git(top, "diff", "--cached", "--name-only", "--no-renames", "--diff-filter=D", "-z"))


def head(top: str) -> str | None:
    return _commit(top, "HEAD")


def fork_point(top: str | None, revision: str) -> str:
    """Where this branch left `revision`, so that others' later commits do not count as our changes."""
    if top is None:
        raise EvallintError("--changed-since needs a git repository")
    commit = _commit(top, revision)
    if commit is None:
        raise EvallintError(
            f"git knows no revision '{revision}'", help="a shallow clone may have to fetch it first"
        )
    return (_git(top, "merge-base", commit, "HEAD") or b"").decode().strip() or commit


def changed_since(top: str, commit: str) -> list[str]:
    """Committed, staged, unstaged and untracked changes alike."""
    changed = _git(top, "diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", commit, "--")
    untracked = _git(top, "ls-files", "--others", "--exclude-standard", "-z")
    if changed is None or untracked is None:
        raise EvallintError(f"git could not list the changes since {commit[:12]}")
    return _paths(top, changed + untracked)


class Revision(Mapping[str, bytes | None]):
    """An overlay that shows the project as it was at a commit. Only changed files are asked of git."""

    def __init__(self, top: str, commit: str) -> None:
        self._top = top
        self._commit = commit
        self._contents: dict[str, bytes | None] = {}

    @cached_property
    def _changed(self) -> frozenset[str]:
        return frozenset(changed_since(self._top, self._commit))

    def __contains__(self, path: object) -> bool:
        return path in self._changed

    def __getitem__(self, path: str) -> bytes | None:
        if path not in self._contents:
            name = os.path.relpath(path, self._top).replace(os.sep, "/")
            self._contents[path] = _git(self._top, "cat-file", "blob", f"{self._commit}:{name}")
        return self._contents[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._changed)

    def __len__(self) -> int:
        return len(self._changed)


def _commit(top: str, revision: str) -> str | None:
    found = _git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return found.decode().strip() if found else None


def _paths(top: str, listing: bytes | None) -> list[str]:
    return [
        os.path.normpath(os.path.join(top, os.fsdecode(name)))
        for name in (listing or b"").split(b"\0")
        if name
    ]


def _git(top: str, *arguments: str) -> bytes | None:
    import subprocess

    # A repository's own configuration can name a file-system monitor to run.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=top, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except (OSError, ValueError):
        return None
    return done.stdout if done.returncode == 0 else None
