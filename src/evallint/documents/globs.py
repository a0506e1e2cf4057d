"""Finding a project's files by a shell pattern, in which `**` is any number of folders."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import translate
from itertools import compress

_NOT_THE_PROJECTS = frozenset(("node_modules", "site-packages", "__pycache__"))


def has_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern or "[" in pattern


def matching_paths(
    folder: str, patterns: Iterable[str], unsaved: Iterable[str], note: Callable[[str], object]
) -> Iterator[str]:
    """In the order of the patterns. A wildcard takes no hidden name and nothing installed, and `**` no link.

    `note` is told of each folder, with a closing slash, before it is listed.
    """
    listed: dict[str, dict[str, bool]] = {}
    unsaved = list(unsaved)

    def entries(parent: str) -> dict[str, bool]:
        """Each name, and whether it is a folder."""
        if parent not in listed:
            note(prefix := os.path.join(parent, ""))
            below = (path[len(prefix) :].partition(os.sep) for path in unsaved if path.startswith(prefix))
            found = {name: bool(slash) for name, slash, _ in below}
            with suppress(OSError, ValueError), os.scandir(parent) as listing:
                found |= {entry.name: entry.is_dir() for entry in listing}
            listed[parent] = found
        return listed[parent]

    for pattern in patterns:
        steps = pattern.split("/")
        matches = [re.compile(translate(step)).match for step in steps]
        pending, seen = [(folder, 0)], set()
        for parent, depth in pending:
            step, is_last = steps[depth], depth == len(steps) - 1
            reached = [(parent, depth + 1)] if step == "**" and not is_last else []
            names = entries(parent)
            # Most names in a folder are files that do not match, so those are passed over in bulk.
            wanted = compress(names, names.values()) if step == "**" and not is_last else names
            for name in sorted({*filter(matches[depth], wanted), *{step} & names.keys()}):
                if name != step and (name[0] == "." or name in _NOT_THE_PROJECTS):
                    continue
                is_folder = names[name]
                path = os.path.join(parent, name)
                if is_last and not is_folder:
                    yield path
                elif is_folder and step == "**":
                    reached += [] if os.path.islink(path) else [(path, depth)]
                elif is_folder and not is_last:
                    reached.append((path, depth + 1))
            pending += (each for each in reached if each not in seen)
            seen.update(reached)
