"""What git knows: which files exist, what changed, and files as they were. It never fetches for us."""

import os
import re
import subprocess
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

from evallint.core.findings import EvallintError

_SUBMODULE, _LINK, _ABSENT = "160000", "120000", "000000"
# A partial clone fetches whatever it lacks, and git's messages are read in English.
_ENVIRONMENT = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}
# A repository's own configuration can name a file-system monitor to run, or make git overlook a write.
# Its threads would take the core that we work on.
_SETTINGS = ("fsmonitor=false", "trustctime=true", "checkStat=default", "preloadIndex=false")
_GIT = ("git", *(word for setting in _SETTINGS for word in ("-c", f"core.{setting}")))
_LIST = ("ls-files", "-z", "-v", "--stage", "--cached", "--others", "--exclude-standard")
_DIFF = ("diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--ignore-submodules=none")
_OF_THE_OUTER_REPOSITORY = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR")


class Listing:
    def __init__(self) -> None:
        self.files: list[str] = []
        """Tracked or not ignored, in submodules too, with deleted files and folders that cannot be opened."""
        self.untracked: set[str] = set()
        self.links: set[str] = set()
        self.unwatched: set[str] = set()
        """Those of which git was told to see no change."""


class Difference(NamedTuple):
    path: str
    old_mode: str
    new_mode: str
    old_object: str


class Repository:
    """Its methods raise EvallintError with git's own words."""

    def __init__(self, top: str, *, is_submodule: bool = False) -> None:
        self.top = top
        left_out = _OF_THE_OUTER_REPOSITORY if is_submodule else ()
        self._environment = {
            name: text for name, text in os.environ.items() if name not in left_out
        } | _ENVIRONMENT
        self._asked: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}

    @cached_property
    def listing(self) -> Listing:
        done, prefix = self._run(*_LIST), os.path.join(self.top, "")
        found = Listing()
        # Nearly all entries are ordinary files, and those are taken in bulk.
        entries = "\0" + os.fsdecode(done.stdout)
        found.files = list(map(prefix.__add__, re.findall("\0H 100[^\t]*\t([^\0]*)", entries)))
        others: dict[str, None] = {}  # A file with a conflict has three entries.
        for entry in re.findall("\0(?!H 100)([^\0]+)", entries):
            if entry[0] == "?":
                found.untracked.add(prefix + entry[2:])
                continue
            path = prefix + entry.partition("\t")[2]
            if entry[0].islower() or entry[0] == "S":
                found.unwatched.add(path)
            if entry[0] in "Ss" and not os.path.lexists(path):  # Left out of a sparse checkout.
                continue
            if not entry.startswith(_SUBMODULE, 2):
                others[path] = None
                found.links.update([path] if entry.startswith(_LINK, 2) else ())
            elif inner := self._submodule(path):
                found.files += inner.listing.files
                found.untracked |= inner.listing.untracked
                found.links |= inner.listing.links
        closed = re.findall(r"could not open directory '(.*)/'", os.fsdecode(done.stderr))
        found.files += [*others, *found.untracked, *(os.path.join(prefix, name, "") for name in closed)]
        return found

    def as_committed(self, commit: str) -> set[str]:
        """The files that now hold what the commit has, and in which git would see any change."""
        done = self._run("ls-files", "-z", "-v", "--", ":(attr:!filter)")
        prefix = os.path.join(self.top, "")
        watched = {prefix + entry[2:] for entry in os.fsdecode(done.stdout).split("\0") if entry[:1] == "H"}
        return watched - {each.path for each in self.differences(commit)}

    def start_listing(self) -> None:
        """Set git to work on another core. `listing` takes its answer later."""
        self._ask_early(*_LIST)

    def start_differences(self, *between: str) -> None:
        """The same for `differences`."""
        self._ask_early(*_DIFF, *between, "--")

    def ignores(self, folder: str) -> bool:
        return not self._run(
            "check-ignore", "--quiet", "--no-index", "--", folder, allowed=(0, 1, 128)
        ).returncode

    def commit(self, revision: str) -> str | None:
        done = self._run(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}", allowed=(0, 1)
        )
        name = done.stdout.decode().strip()
        return name if name.isalnum() else None

    def fork_point(self, revision: str, head: str = "HEAD") -> str:
        """Where this branch left `revision`, so that others' later commits do not count as our changes."""
        deepen = "fetch the history first; in GitHub Actions, give the checkout `fetch-depth: 0`"
        is_shallow = self._run("rev-parse", "--is-shallow-repository").stdout.strip() == b"true"
        commit = self.commit(revision)
        if commit is None:
            raise EvallintError(f"git knows no revision '{revision}'", help=deepen if is_shallow else "")
        if shared := self._run("merge-base", "--end-of-options", commit, head, allowed=(0, 1)).stdout:
            return shared.decode().strip()
        if is_shallow:
            raise EvallintError(f"this clone is too shallow to show where it left '{revision}'", help=deepen)
        return commit

    def at(self, commit: str) -> Revision:
        return Revision(self, commit)

    def differences(self, *between: str) -> list[Difference]:
        fields = os.fsdecode(self._run(*_DIFF, *between, "--").stdout).split("\0")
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
        return done.stdout

    def _submodule(self, path: str) -> Repository | None:
        return Repository(path, is_submodule=True) if os.path.exists(os.path.join(path, ".git")) else None

    def _run(self, *arguments: str, allowed: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[bytes]:
        with self._asked.pop(arguments, None) or self._start(arguments) as process:
            output, errors = process.communicate()
        if process.returncode not in allowed:
            raise EvallintError(f"git {arguments[0]} failed: {' '.join(os.fsdecode(errors).split())[:500]}")
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def _ask_early(self, *arguments: str) -> None:
        with suppress(EvallintError):  # It is met again where the answer is needed.
            process = self._asked[arguments] = self._start(arguments)
            weakref.finalize(self, _end, process)

    def _start(self, arguments: tuple[str, ...]) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                [*_GIT, *arguments],
                cwd=self.top,
                env=self._environment,
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=PIPE,
            )
        except (OSError, ValueError) as error:
            raise EvallintError(f"git cannot be run: {error}") from None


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


def _end(process: subprocess.Popen[bytes]) -> None:
    """In case nobody took its answer."""
    with process:
        process.kill()
