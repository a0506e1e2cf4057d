"""What a caller asks of a run, and the projects that its paths belong to."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import NamedTuple

from evallint.core.files import is_within, top_of_repository
from evallint.core.findings import EvallintError, Level
from evallint.core.spelling import did_you_mean
from evallint.documents.workspace import Overlay
from evallint.engine.settings.files import Settings, find_settings, read_settings

_MANY_OPERANDS = 500

type Progress = Callable[[int, int], None]
"""Called with the number of files done and the number in all."""


class Options(NamedTuple):
    """Paths in it are absolute, or relative to the working folder."""

    rules: Sequence[str] = ()
    builtin: bool = True
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    fail_on: Level | None = None
    config: str | None = None
    baseline: str | None = None
    use_baseline: bool = True
    changed: bool = False
    changed_since: str | None = None
    jobs: int | None = None
    cache: bool = True
    strict: bool = False
    """Every built-in rule at its own level, with no suppression: an audit cannot be opted out of."""
    statistics: bool = False
    select_adds: bool = False
    """`select` switches rules on, and none off."""
    ignores_files: bool = False
    """The `files` of packs and rules limit nothing: an example that is only a text has no name of its own."""
    with_examples: bool = False
    """Built-in rules keep their examples and definitions, which no check needs."""
    overlay: Overlay = frozendict()
    before: Overlay | None = None
    """An earlier state of the project, in place of a git revision."""
    folder: str | None = None
    """Stands for the working folder, and for the project root."""
    progress: Progress | None = None


class Home(NamedTuple):
    root: str
    git_top: str | None
    settings: Settings
    files: list[str]
    folders: list[str]


def homes_of(operands: Sequence[str], options: Options) -> Iterator[Home]:
    """Each project with its absolute paths. With no operand, the working folder's project with none."""
    here = os.path.realpath(options.folder or os.curdir)
    real_path = cache(lambda name: os.path.realpath(os.path.join(here, name)))
    top_of = cache(lambda folder: None if options.folder else top_of_repository(folder))
    root_of = cache(lambda folder: top_of(folder) or (here if is_within(folder, here) else folder))
    home = top_of(here) or here
    groups: dict[str, list[str]] = {} if operands else {home: []}
    folders: set[str] = set()
    known_files = _plain_files_among(operands, here)
    for operand in operands:
        if not operand:
            raise EvallintError("one of the paths is empty", help="a shell variable may be unset")
        head, slash, name = operand.replace(os.sep, "/").rpartition("/")
        folder = real_path(head or slash)
        path = f"{folder.rstrip(os.sep)}{os.sep}{name}"
        try:
            # To the hook a link is a file that changed, wherever it leads.
            if operand not in known_files and stat.S_ISDIR(
                os.stat(path, follow_symlinks=not options.changed).st_mode
            ):
                folder = path = real_path(operand)
                folders.add(path)
        except OSError, ValueError:
            if not (options.changed or path in options.overlay or os.path.lexists(path)):
                raise _no_such_path(operand, path) from None
        groups.setdefault(root_of(folder), []).append(path)
    for root, paths in groups.items():
        top = top_of(root)
        settings = _settings(here if root == home else None, root, top, paths, options)
        yield Home(
            root, top, settings, [p for p in paths if p not in folders], [p for p in paths if p in folders]
        )


def _plain_files_among(operands: Sequence[str], here: str) -> set[str]:
    """A shell's `*.yaml` may name thousands in one folder, and listing that is quicker than asking after each."""
    files: set[str] = set()
    for start in {operand[: operand.rfind("/") + 1] for operand in operands[_MANY_OPERANDS::_MANY_OPERANDS]}:
        with suppress(OSError, ValueError), os.scandir(os.path.join(here, start)) as entries:
            files.update(
                start + each.name
                for each in islice(entries, 2 * len(operands))
                if each.is_file(follow_symlinks=False)
            )
    return files


def absolute(operand: str) -> str:
    """The name under which a run knows a file."""
    return os.path.join(os.path.realpath(os.path.dirname(operand) or os.curdir), os.path.basename(operand))


def _settings(here: str | None, root: str, top: str | None, paths: list[str], options: Options) -> Settings:
    if options.config:
        return read_settings(absolute(options.config), root)
    limit = root if options.folder else top
    found = find_settings(here, limit) if here else None
    # A hook names different files each time, and its settings must not vary with them.
    if found is None and paths and not (options.changed and here):
        common = os.path.commonpath([min(paths), max(paths)])
        found = find_settings(common if os.path.isdir(common) else os.path.dirname(common), limit)
    return found or Settings(root)


def _no_such_path(operand: str, path: str) -> EvallintError:
    folder = os.path.dirname(path)
    siblings = os.listdir(folder)[:2000] if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    return EvallintError(f"{operand} does not exist", help=did_you_mean(os.path.basename(path), siblings))
