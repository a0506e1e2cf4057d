"""Makes the list of lm-evaluation-harness's built-in tasks, groups and tags from its wheels.

    pip download --no-deps --dest wheels lm-eval==0.4.13     # and each other release
    python scripts/lm_eval_names.py wheels/*.whl

The wheels are only read. The list is replaced whole, so name every release that it should cover.
"""

import gzip
import json
import posixpath
import sys
import zipfile
from collections import defaultdict
from functools import cache
from pathlib import Path

import yaml

from evallint.adapters.lm_eval.releases import BUILT_INS, INDEX_MODULES, Release, index_digest, parse_version

TASKS = "lm_eval/tasks/"


def names_in(wheel: zipfile.ZipFile, release: Release) -> dict[str, str]:
    """Each name with its kind, as the harness's index has them."""

    @cache
    def load(path: str) -> dict:
        config = yaml.load(wheel.read(path), yaml.CBaseLoader)
        includes = as_list(config.get("include"))
        merged = {}
        for name in includes if release.has("last include wins") else reversed(includes):
            merged |= load(posixpath.normpath(posixpath.join(posixpath.dirname(path), name)))
        return merged | config

    names: dict[str, str] = {}
    for path in sorted(wheel.namelist()):
        if not (path.startswith(TASKS) and path.endswith(".yaml")):
            continue
        try:
            config = load(path)
        except KeyError, AttributeError, yaml.YAMLError:
            print(f"{release.name} skips {path}", file=sys.stderr)
            continue
        if isinstance(config.get("task"), list) and "group" in config:
            names[config["group"]] = "group"
        elif isinstance(config.get("task"), str):
            names[config["task"]] = "task"
            for key in ("tag", "group") if release.has("key group") else ("tag",):
                for tag in as_list(config.get(key)):
                    names.setdefault(tag, "tag")
    return names


def as_list(value: str | list[str] | None) -> list[str]:
    return value if isinstance(value, list) else [value] if value and value != "null" else []


def main(paths: list[str]) -> None:
    digests, releases_of = {}, defaultdict(list)
    for version, path in sorted((parse_version(Path(path).name.split("-")[1]), path) for path in paths):
        release = Release(version)
        with zipfile.ZipFile(path) as wheel:
            index = next(TASKS + name for name in INDEX_MODULES if TASKS + name in wheel.namelist())
            digests[release.name] = index_digest(wheel.read(index))
            for name, kind in names_in(wheel, release).items():
                releases_of[kind, name].append(release.name)
    alike = defaultdict(list)
    for (kind, name), releases in sorted(releases_of.items()):
        alike[kind, tuple(releases)].append(name)
    listed = [[kind, where, names] for (kind, where), names in alike.items()]
    text = f"{json.dumps(digests)}\n{json.dumps(listed)}"
    Path(BUILT_INS).write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main(sys.argv[1:])
