"""Any value at any path of a framework's file gives findings or a refusal, and never a crash.

Each folder in `samples` holds small sound files of one framework. Its JSON, JSON Lines and YAML files are
spoilt in turn. A seeded sample runs by default, and EVERY_VALUE=1 runs every value at every path.
"""

import copy
import json
import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

import evallint
from evallint.analysis.comparability import align
from evallint.builtin import registry
from evallint.core.findings import EvallintError
from evallint.documents.reader import Reader
from evallint.documents.workspace import Workspace
from evallint.engine.run.inspection import COULD_NOT_RUN

SAMPLES = Path(__file__).parent / "samples"
FILES = sorted(
    path.relative_to(SAMPLES).as_posix()
    for path in SAMPLES.rglob("*")
    if path.suffix in (".json", ".jsonl", ".yaml", ".yml")
)
REMOVED = object()
VALUES = [
    *(REMOVED, None, True, 0, -1, 1, 1.5, 1e308, 1e-320, 10**400, float("nan"), float("-inf")),
    *("", " ", "text", "\0\x1b[31m", "a#b", "1/0", "../x", "file://x", "{{", "評価", "x" * 5000),
    *([], {}, [[]], [None], [1, 2], ["a", "a"], [{}], [{"a": [1]}, 2], {"a": {"b": None}}, {"1": 2}),
]
SAMPLE = 50


def paths_in(value, path=()):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield (*path, key)
        yield from paths_in(value[key], (*path, key))


def spoilt(data, path, value):
    data = owner = copy.deepcopy(data)
    for step in path[:-1]:
        owner = owner[step]
    if value is REMOVED:
        del owner[path[-1]]
    else:
        owner[path[-1]] = value
    return data


def codec(file):
    if file.suffix == ".jsonl":
        return (
            lambda text: list(map(json.loads, text.splitlines())),
            lambda rows: "".join(json.dumps(row) + "\n" for row in rows),
        )
    return (json.loads, json.dumps) if file.suffix == ".json" else (yaml.safe_load, yaml.safe_dump)


def read_everything():
    """The names of the adapters that took a file in the working folder."""
    reader, adapters = Reader(Workspace(os.getcwd()), registry().adapters), set()
    for path in (str(path) for path in Path.cwd().rglob("*") if path.is_file()):
        adapters |= {document.adapter for document in reader.documents(path)}
        with suppress(EvallintError):
            for result in (result for run in reader.runs(path) for result in run.results):
                assert align(result.card, result.card).verdict
                if result.items and (items := result.items().value):
                    assert len(items.ids) == len(items.scores)
                    items.labels(items.cluster or "topic")
                    items.texts(list(items.ids)[:2])
    return adapters - {""}


@pytest.mark.parametrize("name", FILES)
def test_never_a_crash(project, name):
    folder, _, within = name.partition("/")
    shutil.copytree(SAMPLES / folder, ".", dirs_exist_ok=True)
    assert read_everything(), "no adapter reads this folder"
    Path("other.yaml").write_text("a: 1\n")  # A spoilt file may be of no framework, and a walk needs one.
    file = Path(within)
    load, dump = codec(file)
    data = load(file.read_text(encoding="utf-8"))
    cases = [(path, value) for path in paths_in(data) for value in VALUES]
    if not os.environ.get("EVERY_VALUE"):
        cases = random.Random(name).sample(cases, min(SAMPLE, len(cases)))
    crashes = []
    for path, value in cases:
        file.write_text(dump(spoilt(data, path, value)), encoding="utf-8")
        try:
            read_everything()
            found = [finding.message for finding in evallint.check(".", cache=False).findings]
            faults = [message for message in found if COULD_NOT_RUN in message or "(missing)" in message]
        except Exception as error:
            faults = [repr(error)]
        crashes += [(path, repr(value)[:20], fault[:200]) for fault in faults[:1]]
    assert crashes == []
