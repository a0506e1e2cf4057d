"""Plugins: the one way in for packs, functions, views, adapters and formats."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple
lazy from importlib.metadata import distributions

from evallint.core import store
from evallint.core.findings import EvallintError
from evallint.core.resources import imported
from evallint.documents.reader import Adapter

ENTRY_POINTS = "evallint.plugins"


class PackFile(NamedTuple):
    path: str
    natives: str = ""
    """The module, or package, of the functions that its `native` keys name. No other pack can call them."""
    is_essential: bool = False
    """It has rules that run under --no-builtin too."""


class Format(NamedTuple):
    """A format of `check`. `render(report, colour=...)` gives the text; it may be named as `module:function`."""

    name: str
    render: Any
    signature: str
    """A pattern that tells an earlier report, which --output may replace, from any other file."""
    is_from_top: bool = False
    """Its readers look for files from the top of the repository, wherever the check ran."""


class Plugin(NamedTuple):
    name: str
    version: str
    packs: Sequence[PackFile | str] = ()
    functions: Sequence[Callable[..., Any] | str] = ()
    """Top-level functions that any rule may call. A module's name stands for its marked ones."""
    adapters: Sequence[Adapter] = ()
    formats: Sequence[Format] = ()
    views: Mapping[str, str] = frozendict()
    """What `over` can name: `module:function`, which takes a context and a root, and gives records."""
    view_keys: Mapping[str, Sequence[str]] = frozendict()
    """A document with none of a view's top-level keys has no records in it, so its code is not even imported."""


class Registry:
    """What all the plugins bring. The first of them is evallint's own."""

    def __init__(self, plugins: Sequence[Plugin]) -> None:
        self.plugins = plugins
        self.versions = [(plugin.name, plugin.version) for plugin in plugins]
        self.packs = [PackFile(p) if isinstance(p, str) else p for plugin in plugins for p in plugin.packs]
        self.adapters = list(self._by_name("adapter", lambda p: ((a.name, a) for a in p.adapters)).values())
        self.formats = self._by_name("format", lambda p: ((each.name, each) for each in p.formats))
        self.views = self._by_name("view", lambda p: p.views.items())
        self.view_keys = self._by_name("view", lambda p: p.view_keys.items())

    def functions(self) -> dict[str, Callable[..., Any]]:
        """It imports them all, so it is only for compiling a pack."""
        return self._by_name("function", lambda p: ((f.__name__.rstrip("_"), f) for f in _functions_of(p)))

    def _by_name[T](self, noun: str, entries: Callable[[Plugin], Iterable[tuple[str, T]]]) -> dict[str, T]:
        found: dict[str, T] = {}
        for plugin in self.plugins:
            for name, entry in entries(plugin):
                if found.setdefault(name, entry) is not entry:
                    raise EvallintError(f"the plugin {plugin.name} adds the {noun} '{name}', which is taken")
        return found


def installed_plugins() -> list[Plugin]:
    """Those of installed packages. The working folder is on the path of `python -m`, and is left out."""
    own = {os.getcwd(), *([] if sys.flags.safe_path else map(os.path.abspath, sys.path[:1]))}
    folders = [each for each in sys.path if os.path.isdir(each) and os.path.abspath(each) not in own]
    # Installing or removing a package changes its folder, and importlib.metadata is slow to import.
    return _plugins_in(tuple(folders), tuple(os.stat(folder).st_mtime_ns for folder in folders))


@lru_cache(maxsize=1)
def _plugins_in(folders: tuple[str, ...], times: tuple[int, ...]) -> list[Plugin]:
    key = store.digest_of(folders, times)
    if (entries := store.load("plugins", key)) is None:
        found = {
            point.value: package.version
            for package in reversed(list(distributions(path=list(folders))))
            for point in package.entry_points.select(group=ENTRY_POINTS)
        }
        store.save("plugins", key, entries := sorted(found.items()))
    return [_load(reference, version) for reference, version in entries]


def _load(reference: str, package_version: str) -> Plugin:
    try:
        plugin = imported(reference)
    except Exception as error:
        message = f"the plugin {reference} cannot be loaded: {type(error).__name__}: {error}"
        raise EvallintError(message, help="upgrade or uninstall its package") from None
    if not isinstance(plugin, Plugin):
        raise EvallintError(f"the entry point {reference} is not an evallint.plugin.Plugin")
    return plugin._replace(version=f"{plugin.version} {package_version}")


def _functions_of(plugin: Plugin) -> Iterator[Callable[..., Any]]:
    for entry in plugin.functions:
        if isinstance(entry, str):
            members = vars(imported(entry)).values()
            yield from (f for f in members if hasattr(f, "convention") and f.__module__ == entry)
        else:
            yield entry
