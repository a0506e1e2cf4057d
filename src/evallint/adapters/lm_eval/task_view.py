"""A task as the checks see it: its settings, each with its place, and a record of which ones were asked for."""

from collections.abc import Mapping
from typing import Any

from evallint.adapters.lm_eval.metrics import GENERATES
from evallint.adapters.lm_eval.releases import Release
from evallint.documents.nodes import Node
from evallint.documents.workspace import Workspace
from evallint.language.values import Skipped


class Task:
    def __init__(
        self,
        config: Node,
        release: Release,
        workspace: Workspace,
        *,
        is_whole: bool,
        faulty: frozenset[str] = frozenset(),
        overrides: Mapping[str, Node] | None = None,
    ) -> None:
        self.release = release
        self.workspace = workspace
        self.path = config.document.source.path
        self.asked: set[str] = set()
        """A check gives the same answer for every task in the folder that agrees on these keys."""
        self._config = config
        self._is_whole = is_whole
        self._faulty = faulty
        self._nodes = dict(overrides or {})

    def __getitem__(self, key: str) -> Node:
        """Raises Skipped, which ends the check, if the setting is at fault already or may be given elsewhere."""
        self.asked.add(key)
        if (node := self._nodes.get(key)) is None:
            node = self._nodes[key] = self._config[key]
        if key in self._faulty or not (self._is_whole or node.exists):
            raise Skipped
        return node

    def get(self, key: str, default: Any = None) -> Any:
        node = self[key]
        return node.value if node.is_given else default

    @property
    def output_type(self) -> str:
        return str(self.get("output_type", GENERATES))

    @property
    def scored_split(self) -> Node:
        return self["test_split"] if self.get("test_split") else self["validation_split"]

    def for_shots(self, key: str) -> Node:
        """A setting as it holds for the few-shot examples."""
        own = self["fewshot_config"][key]
        if own.is_given and self.release.offers("shot key", key):
            return own
        return self["fewshot_split" if key == "split" else key]

    @property
    def shot_pool(self) -> Node:
        """The setting that decides where shots come from: the name of a split, or `samples`."""
        if (split := self.for_shots("split")).is_given:
            return split
        if (samples := self["fewshot_config"]["samples"]).is_given:
            return samples
        fallback = next(
            (key for key in ("training_split", "validation_split") if self.get(key)), "test_split"
        )
        return self[fallback]
