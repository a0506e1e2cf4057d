"""Which files a folder holds for checking. In a repository git says which exist."""

import os
from collections.abc import Iterator
from functools import cache, cached_property

from evallint.core.files import folder_of, is_within, read_file
from evallint.core.findings import EvallintError
from evallint.documents.text import MARKDOWN
from evallint.engine.git import Listing, Repository
from evallint.engine.settings.globs import Globs

_NEVER_ENTERED = frozenset((".git", ".hg", ".svn", "node_modules"))
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")


class Discovery:
    def __init__(
        self, root: str, repository: Repository | None, excluded: Globs, suffixes: tuple[str, ...]
    ) -> None:
        self._root = root
        self._repository = repository
        self._excluded = excluded
        self.suffixes = (".yaml", ".yml", ".json", *MARKDOWN, *suffixes)
        self._walks: dict[str, list[str]] = {}

    @cached_property
    def listing(self) -> Listing | None:
        """None where git is not installed, or does not trust the folder. A walk then takes no fewer files."""
        try:
            return self._repository.listing if self._repository else None
        except EvallintError:
            return None

    def walk(self, folder: str) -> list[str]:
        """The files that may be configs. A folder that cannot be listed is among them, to be reported."""
        if folder not in self._walks:
            # A folder that was asked for by name is walked even if git ignores it.
            if (
                self._repository
                and self.listing
                and (folder == self._root or not self._repository.ignores(folder))
            ):
                files, links = self._from_git(folder, self.listing)
            else:
                files, links = self._from_disk(folder)
            self._walks[folder] = sorted(files + list(_unseen(links, set(files))) if links else files)
        return self._walks[folder]

    def _from_git(self, folder: str, listing: Listing) -> tuple[list[str], list[str]]:
        @cache
        def is_entered(below: str) -> bool:
            if below == folder:
                return True
            above, _, name = below.rpartition(os.sep)
            is_environment = any(
                os.access(f"{below}{os.sep}{sign}", os.F_OK) for sign in _SIGNS_OF_AN_ENVIRONMENT
            )
            return name not in _NEVER_ENTERED and not is_environment and is_entered(above or os.sep)

        prefix, wanted = os.path.join(folder, ""), (*self.suffixes, "/")
        paths = [path for path in listing.files if path.startswith(prefix) and path.lower().endswith(wanted)]
        if closed := {each for each in set(map(folder_of, paths)) if not is_entered(each)}:
            paths = [path for path in paths if folder_of(path) not in closed]
        if self._excluded:
            paths = [path for path in paths if path not in self._excluded]
        # A repository within this one is listed as an untracked folder, and is another project.
        others = {path for path in listing.untracked if path[-1] == "/"}
        links = (listing.links | set(filter(os.path.islink, listing.untracked.intersection(paths)))) - others
        left_out = links | others
        return [path.rstrip("/") for path in paths if path not in left_out], list(links.intersection(paths))

    def _from_disk(self, top: str) -> tuple[list[str], list[str]]:
        above, outer = top, list[Globs]()
        while above != self._root and is_within(above, self._root):
            above = os.path.dirname(above)
            outer += _gitignore(above)
        files, links = list[str](), list[str]()
        pending = [(top, [globs for globs in outer if not globs.verdict(top, is_folder=True)])]
        for folder, ignores in pending:
            try:
                with os.scandir(folder) as found:
                    entries = {entry.name: entry for entry in found}
            except OSError:
                files.append(folder)
                continue
            if folder != top and any(sign in entries for sign in _SIGNS_OF_AN_ENVIRONMENT):
                continue
            if ".gitignore" in entries and (self.listing or not self._repository):
                ignores = _gitignore(folder) + ignores
            for name, entry in entries.items():
                is_folder = entry.is_dir(follow_symlinks=False)
                if name in _NEVER_ENTERED if is_folder else not name.lower().endswith(self.suffixes):
                    continue
                if (ignores or self._excluded) and self._is_left_out(entry.path, is_folder, ignores):
                    continue
                if is_folder:
                    pending.append((entry.path, ignores))
                else:
                    (links if entry.is_symlink() else files).append(entry.path)
        return files, links

    def _is_left_out(self, path: str, is_folder: bool, ignores: list[Globs]) -> bool:
        """The nearest `.gitignore` with an opinion decides."""
        verdicts = (globs.verdict(path, is_folder=is_folder) for globs in ignores)
        is_ignored = next((verdict for verdict in verdicts if verdict is not None), False)
        return is_ignored or bool(self._excluded.verdict(path, is_folder=is_folder))


def _unseen(links: list[str], seen: set[str]) -> Iterator[str]:
    """A second name for a file would make each of its ids look repeated."""
    for link in sorted(links):
        target = os.path.realpath(link)
        # git lists a deleted file until that is staged, and a link to it is then broken.
        if (target not in seen or not os.path.lexists(target)) and not os.path.isdir(target):
            seen.add(target)
            yield link


def _gitignore(folder: str) -> list[Globs]:
    path = os.path.join(folder, ".gitignore")
    raw = None if os.path.islink(path) else read_file(path)
    lines = raw.decode("utf-8-sig", "replace").splitlines() if isinstance(raw, bytes) else []
    return [Globs(folder, lines, is_lenient=True)] if lines else []
