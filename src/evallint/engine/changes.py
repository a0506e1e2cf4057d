"""`--changed`: the configs among some changed files, and everything that depends on them."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from functools import cached_property

from evallint.documents.text import is_yaml
from evallint.documents.workspace import is_within
from evallint.engine.baseline import baseline_path
from evallint.engine.project import Project, make_checker
from evallint.engine.results import FileResult
from evallint.engine.settings import FILE_NAMES
from evallint.language.values import identity

# A file that includes another can depend on a file that it never names. NUL is a sign of UTF-16.
_INDIRECT = (b"include", b"\0")


class Change:
    """`files` are to be reported whole; in `others`, only the checks across files that the change reaches."""

    def __init__(self, project: Project, changed: Iterable[str], within: Iterable[str] = ()) -> None:
        self._project = project
        self._changed = set(changed)
        self._within = list(within) or [project.root]
        self.excluded = {path for path in self._changed if path in project.policy.excluded}
        peers = self._possible_dependants()
        own = self._changed_configs(peers)
        project.check(peers)
        self._reached = own | {
            path for path in peers for file, _ in project.results[path].depends_on if file in self._changed
        }
        if self._steers_the_run():
            self._reached.update(peers)
        self.files = sorted(filter(self._is_wanted, self._reached))
        self.others = [
            p for p in peers if project.results[p].deferred and p not in self._reached and self._is_wanted(p)
        ]

    def reaches(self, used: set[Hashable]) -> bool:
        """Whether a check used a changed file, or a fact that a changed file offers or offered."""
        if not (used.isdisjoint(self._changed) and used.isdisjoint(self._present_facts)):
            return True
        questions = {question for question in used if isinstance(question, tuple)}
        if not questions:
            return False
        former, is_known = self._former_facts
        unanswered = not is_known and not all(map(self._project.index.answer, questions))
        return unanswered or not questions.isdisjoint(former)

    def _changed_configs(self, peers: list[str]) -> set[str]:
        """A JSON file counts only if it is a config: a commit holds lock files and JSON with comments too."""
        project = self._project
        present = sorted(
            p for p in self._changed - self.excluded if os.path.isfile(p) or p in project.workspace.overlay
        )
        # What git found, and nobody named, counts only if a walk would take it.
        walked = None if project.options.changed else set(peers)
        configs = [path for path in present if is_yaml(path) and (walked is None or path in walked)]
        candidates = [path for path in present if path.lower().endswith(".json")]
        project.check(configs + candidates)
        return {*configs, *(p for p in candidates if project.results[p].configs or self._is_broken_config(p))}

    def _is_broken_config(self, path: str) -> bool:
        project = self._project
        if not any(finding[0] == "YAML.SYNTAX" for finding in project.results[path].findings):
            return False
        raw = project.workspace.read_untraced(path)
        names = {marker.rpartition(".")[2] for pack in project.policy.packs for marker in pack.markers}
        return isinstance(raw, bytes) and any(f'"{name}"'.encode() in raw for name in names)

    def _steers_the_run(self) -> bool:
        lost_settings = any(os.path.basename(p) in FILE_NAMES[:2] for p in self._changed)
        steering = {*self._project.policy.steering_files(), baseline_path(self._project)}
        return lost_settings or not self._changed.isdisjoint(steering)

    def _possible_dependants(self) -> list[str]:
        project = self._project
        if not self._changed:
            return []
        peers = project.walk(project.root)
        if any(map(is_yaml, self._changed)) or self._steers_the_run():
            return peers
        stems = {os.fsencode(os.path.splitext(os.path.basename(path))[0]) for path in self._changed}
        contents = (project.workspace.read_untraced(path) for path in peers)
        signs = (*_INDIRECT, *stems)
        mentioned = any(isinstance(raw, bytes) and any(sign in raw for sign in signs) for raw in contents)
        return peers if mentioned else []

    def _is_wanted(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._within)

    @cached_property
    def _present_facts(self) -> set[Hashable]:
        return _questions(self._project.results[path] for path in self._reached)

    @cached_property
    def _former_facts(self) -> tuple[set[Hashable], bool]:
        """What the changed files offered before, and whether git could tell."""
        project = self._project
        paths = self._reached | set(filter(is_yaml, self._changed - self.excluded))
        if project.former is None:
            return set(), not paths
        checker = make_checker(project.policy, project.former)
        offered = _questions(checker.check((path, False, False) for path in sorted(paths)))
        return offered, not paths or any(path in project.former.overlay for path in self._changed)


def _questions(results: Iterable[FileResult]) -> set[Hashable]:
    return {(name, identity(key)) for result in results for name, key, *_ in result.facts}
