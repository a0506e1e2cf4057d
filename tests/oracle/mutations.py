"""The cases: each seed, the edits that people make to it, and blind changes to each of its keys and values."""

import copy
import random
import re
from pathlib import Path
from typing import NamedTuple

import yaml
from seeds import DATA, SEEDS


class Function(str):
    """A `!function` tag."""


class Loader(yaml.SafeLoader): ...


class Dumper(yaml.SafeDumper): ...


Loader.add_constructor("!function", lambda loader, node: Function(node.value))
Dumper.add_representer(Function, lambda dumper, name: dumper.represent_scalar("!function", name))


class Case(NamedTuple):
    seed: str
    change: str
    text: str
    """What the seed's first file now holds."""
    is_meant: bool = False
    suffix: str = ".yaml"

    @property
    def config(self):
        """None if it is not YAML."""
        try:
            return yaml.load(self.text, Loader)
        except yaml.YAMLError, ValueError:
            return None

    def write(self, folder, release):
        first, *_ = files = dict(SEEDS[self.seed])
        del files[first]
        files |= {first.replace(".yaml", self.suffix): self.text, "requirements.txt": f"lm-eval=={release}\n"}
        key = "group" if self.seed == "group" else "task"
        name = (self.config or {}).get(key)
        files["selected"] = name if isinstance(name, str) else unchanged(self.seed).config.get(key, "")
        for path, text in (DATA | files).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)


def unchanged(seed):
    return Case(seed, "nothing", next(iter(SEEDS[seed].values())), is_meant=True)


def mutations(random_seed):
    """The same list for the same seed."""
    chance = random.Random(random_seed)
    blind = [case for seed in SEEDS for case in _blind_changes(seed, chance)]
    renamed = [
        unchanged(seed)._replace(change=".yml", suffix=".yml", is_meant=False)
        for seed in ("choice", "heir", "group")
    ]
    cases = [*_listed_edits(), *renamed, *blind]
    chance.shuffle(cases)
    return cases


def _dump(config):
    return yaml.dump(config, Dumper=Dumper, sort_keys=False)


def _listed_edits():
    for line in Path(__file__).with_name("edits.txt").read_text().splitlines():
        if line.startswith("["):
            intent, *seeds = line.strip("[]").split()
        elif line and not line.startswith("#"):
            parts = line.split(";;")
            keys = {re.match(r"-?(\w*)", part)[1] for part in parts}
            added = "".join(f"{part}\n" for part in parts if not re.match(r"-\w", part))
            for seed in seeds:
                kept = {key: value for key, value in unchanged(seed).config.items() if key not in keys}
                yield Case(seed, line, _dump(kept) + added, is_meant=intent == "meant")


def _blind_changes(seed, chance):
    """They know nothing of the harness or of the rules."""
    original = unchanged(seed).config
    for path in _paths(original):
        for change in (_remove, _misspell_key, _misspell_value, _retype):
            config = owner = copy.deepcopy(original)
            for step in path[:-1]:
                owner = owner[step]
            if words := change(owner, path[-1], chance):
                yield Case(seed, f"{'.'.join(map(str, path))}: {words}", _dump(config))


def _paths(value, path=()):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*path, key)
        if isinstance(item, dict | list):
            yield from _paths(item, (*path, key))


def _typo(word, chance):
    at = chance.randrange(len(word) - 1)
    before, first, second, after = word[:at], word[at], word[at + 1], word[at + 2 :]
    typos = [
        before + second + after,
        before + second + first + after,
        before + first * 2 + second + after,
        word + "s",
    ]
    return chance.choice([typo for typo in typos if typo != word])


def _remove(owner, key, chance):
    del owner[key]
    return "removed"


def _misspell_key(owner, key, chance):
    if not isinstance(key, str):
        return None
    owner[typo := _typo(key, chance)] = owner.pop(key)
    return f"key {typo}"


def _misspell_value(owner, key, chance):
    if not isinstance(value := owner[key], str) or len(value) < 2:
        return None
    owner[key] = type(value)(_typo(value, chance))
    return repr(owner[key])


def _retype(owner, key, chance):
    value = owner[key]
    others = [None, [value], 3, True] if isinstance(value, str) else [None, str(value)]
    owner[key] = chance.choice([*others, *value[:1]] if isinstance(value, list) else others)
    return repr(owner[key])
