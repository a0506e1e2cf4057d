"""What an expression can reach besides its node."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from evallint.documents.nodes import Node
from evallint.documents.problems import Path
from evallint.documents.workspace import Memo, Workspace

if TYPE_CHECKING:
    from evallint.language.facts import Fact, FactIndex


class NeedsProject(BaseException):
    """The answer depends on other files' facts, so the engine asks again once it has them all.

    It is not an Exception, so that no handler in a rule function can swallow it.
    """


class Context:
    """The surroundings of one file's evaluation."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Mapping[str, Any] | None = None,
        *,
        base: Workspace | None = None,
        index: FactIndex | None = None,
        former: Workspace | None = None,
    ) -> None:
        self.workspace = workspace
        self.settings = settings or {}
        """The settings that rule functions read: `units`, `synonyms` and this file's `schemas`."""
        self.base = base
        """The project as it was at the revision given to `--changed-since`."""
        self.once = Memo(workspace)
        """Remembers a computation while this file is checked; `workspace.once` lasts the run."""
        self.variables: dict[str, Node] = {}
        self.is_silenced: Callable[[Path], bool] = lambda path: False
        """Whether `unless` would drop a piecewise failure at a path, which is then not worth explaining."""
        self._index = index
        self._former = former

    def facts(self, name: str, key: Any) -> list[Fact]:
        """The project's facts of one kind under one key, in order of file and place.

        Files that the run does not report come first, so that blaming all but the first misses nothing.
        """
        if self._index is None:
            raise NeedsProject
        return self._index.find(name, key, self.workspace.trace)

    def all_facts(self, name: str) -> list[Fact]:
        """Every fact of one kind, for making a suggestion: the hook does not follow what this reads."""
        if self._index is None:
            raise NeedsProject
        return self._index.every(name)

    @property
    def former(self) -> Workspace | None:
        """The project before the change. No cached result may rest on it, so asking for it waits too."""
        if self._index is None:
            raise NeedsProject
        return self._former
