"""What changed in which release of the harness."""

import os
import re
from functools import cache
from itertools import islice
from typing import Any, NamedTuple
lazy import gzip
lazy import json

from evallint.core.files import is_within
from evallint.core.store import digest

type Version = tuple[int, ...]

RELEASES = (
    *("0.4.0", "0.4.1", "0.4.2", "0.4.3", "0.4.4", "0.4.5", "0.4.7", "0.4.8"),
    *("0.4.9", "0.4.9.1", "0.4.9.2", "0.4.10", "0.4.11", "0.4.12", "0.4.13"),
)
CHANGES: dict[str, tuple[str | None, str | None]] = {
    # Finding and loading files
    "tasks registered in Python": (None, "0.4.1"),
    "include in a member": (None, "0.4.3"),
    "repeated members": ("0.4.2", "0.4.11"),
    "own tasks replace built-ins": ("0.4.9.1", None),
    "libyaml": ("0.4.9", None),
    "Python tags": (None, "0.4.11"),
    "last include wins": ("0.4.12", None),
    "diamond includes": (None, "0.4.11"),
    "includes from the working folder": (None, "0.4.11"),
    "links are resolved": ("0.4.12", None),
    "functions by import path": ("0.4.12", None),
    "functions by relative path": (None, "0.4.11"),
    "run configs": ("0.4.10", None),
    # Running and scoring
    "metadata is read for zero-shot tasks": ("0.4.2", "0.4.11"),
    "metadata is merged": ("0.4.9", "0.4.11"),
    "metadata names its file": ("0.4.12", None),
    "typed fewshot_config": ("0.4.10", None),
    "item is never its own shot": (None, "0.4.9.2"),
    "groups aggregate every filter": ("0.4.12", None),
    # Names
    "key group": (None, "0.4.4"),
    "key group_alias": (None, "0.4.3"),
    "key tag": ("0.4.4", None),
    "key doc_to_image": ("0.4.5", None),
    "key gen_prefix": ("0.4.8", None),
    "key unsafe_code": ("0.4.8", None),
    "key custom_dataset": ("0.4.9", None),
    "key doc_to_audio": ("0.4.9", None),
    "key task_list": ("0.4.12", None),
    "group key aggregate_metric_list": ("0.4.4", None),
    "run key trackio_args": ("0.4.12", None),
    "shot key samples": ("0.4.3", None),
    **{f"shot key doc_to_{part}": ("0.4.4", None) for part in ("text", "target", "choice")},
    **{f"shot key {key}": ("0.4.10", None) for key in ("split", "process_docs", "gen_prefix")},
    **{f"shot key {key}": ("0.4.10", None) for key in ("fewshot_delimiter", "target_delimiter")},
    "filter multi_choice_regex": ("0.4.2", None),
    "filter custom": ("0.4.8", None),
    "filter format_span": ("0.4.9", None),
    "filter regex_pos": ("0.4.9", None),
    "metric brier_score": ("0.4.2", None),
    "metric bypass": ("0.4.2", None),
    "metric acc_bytes": ("0.4.9.2", None),
    "metric likelihood": ("0.4.10", None),
    "metric chrf++": ("0.4.13", None),
    "aggregation brier_score": ("0.4.2", None),
    "aggregation bypass": ("0.4.2", None),
    "aggregation nanmean": ("0.4.9", None),
    "aggregation chrf++": ("0.4.13", None),
}
"""The first and the last release that has each. None is an open end."""

BUILT_INS = os.path.join(os.path.dirname(__file__), "built_ins.jsonl.gz")
"""Made by scripts/lm_eval_names.py."""
INDEX_MODULES = ("manager.py", "__init__.py")
"""The first of these in the folder of built-in tasks is the code that indexes them."""


def parse_version(text: str) -> Version:
    """The leading numbers, so that 0.4.9.dev0 is 0.4.9."""
    numbers = re.match(r"v?(\d{1,9}(?:\.\d{1,9})*)", text)
    return tuple(map(int, numbers[1].split("."))) if numbers else ()


NEWEST = parse_version(RELEASES[-1])


class Release(NamedTuple):
    """The harness that a task is meant for."""

    version: Version = NEWEST
    origin: str = ""
    """What in the project gives the version. Empty if it is assumed."""
    tree: str | None = None
    """The folder of the built-in tasks, if the project holds it."""
    task_keys: frozenset[str] = frozenset()
    """The fields of TaskConfig, if the project holds its code. A fork may have more."""

    @property
    def name(self) -> str:
        return ".".join(map(str, self.version))

    def __str__(self) -> str:
        return f"lm-eval {self.name}"

    def has(self, feature: str) -> bool:
        return _has(self.version, feature)

    def holds(self, path: str) -> bool:
        """Whether a file is among its built-in tasks."""
        return self.tree is not None and is_within(path, self.tree)

    def offers(self, noun: str, name: str) -> bool:
        """Whether this release has a key, filter or metric that some release has."""
        feature = f"{noun} {name}"
        return feature not in CHANGES or _has(self.version, feature)

    def history(self, feature: str) -> str:
        """For a finding's help: which releases would do, and why this one was taken."""
        first, last = CHANGES[feature]
        span = " ".join(f"{word} {end}" for word, end in (("from", first), ("up to", last)) if end)
        return f"this works {span} ({self.provenance})"

    @property
    def provenance(self) -> str:
        if self.origin:
            return f"{self.name} is taken from {self.origin}"
        return f"{self.name} is assumed; set lm_eval_version if you run another"


@cache
def _has(version: Version, feature: str) -> bool:
    first, last = CHANGES[feature]
    # A version between two releases, such as 0.4.6, is like the one before it.
    known = max(each for each in map(parse_version, RELEASES) if each <= max(version, (0, 4, 0)))
    return (not first or parse_version(first) <= known) and (not last or known <= parse_version(last))


def index_digest(code: bytes) -> str:
    return digest(code.replace(b"\r\n", b"\n"))


@cache
def _shipped(line: int) -> Any:
    with gzip.open(BUILT_INS) as stream:
        return json.loads(next(islice(stream, line, None)))


def _index_digests() -> dict[str, str]:
    """By release."""
    return dict(_shipped(0))


def _names() -> list[tuple[str, list[str], list[str]]]:
    """A kind, some releases, and the names of that kind which just those releases have."""
    return list(_shipped(1))


def version_of_index(code: bytes) -> Version | None:
    """The newest release whose tasks are indexed by exactly this code."""
    wanted = index_digest(code)
    alike = (name for name, each in _index_digests().items() if each == wanted)
    return max(map(parse_version, alike), default=None)


@cache
def built_ins(version: Version) -> dict[str, str]:
    """Whether each built-in name is a task, a group or a tag, in the last listed release up to this one."""
    listed = [name for name in _index_digests() if parse_version(name) <= version]
    last = max(listed, key=parse_version, default=None)
    return {name: kind for kind, releases, names in _names() if last in releases for name in names}


def releases_with(name: str) -> list[str]:
    """Those in which a task, group or tag is built in, oldest first."""
    found = (release for _, releases, names in _names() if name in names for release in releases)
    return sorted(found, key=parse_version)
