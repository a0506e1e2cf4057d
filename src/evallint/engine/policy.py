"""Which rules run on which file, and at what level: packs, settings and options combined."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from evallint import store
from evallint.engine import packs
from evallint.engine.globs import Globs
from evallint.engine.options import Options
from evallint.engine.rules import UNREAD, Pack, named_rules
from evallint.engine.settings import Settings
from evallint.errors import EvallintError
from evallint.findings import Level, Location, level_named
from evallint.spelling import did_you_mean

Profile = tuple[int, ...]
"""The overrides that a file matches."""


class Policy:
    def __init__(self, settings: Settings, options: Options) -> None:
        self.settings = settings
        values = settings.values
        self._builtin = options.strict or (options.builtin and values.get("builtin", True))
        own = packs.user_packs([*map(settings.path, _listed(values.get("rules"))), *options.rules])
        essential = [packs.READING_PACK, *[packs.PROJECT_PACK] * ("schemas" in values)]
        shipped = packs.builtin_packs() if self._builtin else map(packs.builtin_pack, essential)
        self.packs = _without_replaced([*own, *shipped] if options.strict else [*shipped, *own])
        self.rules = {rule.id: rule for pack in self.packs for rule in pack.rules}
        self.ids = list(self.rules)
        self.own_ids = [rule.id for pack in self.packs if not pack.is_builtin for rule in pack.rules]
        self._check_references(own)
        self.excluded = Globs(settings.folder, values.get("exclude", ()))
        self._schemas = [
            (Globs(settings.folder, pattern), settings.path(file))
            for pattern, file in values.get("schemas", {}).items()
        ]
        self._project = self._changes(values)
        self._overrides = [
            (Globs(settings.folder, o["files"]), self._changes(o)) for o in values.get("overrides", ())
        ]
        self._asked = self._changes(
            {"select": options.select, "ignore": options.ignore}, on_command_line=True
        )
        self._levels: dict[Profile, dict[str, Level]] = {}
        self.keeps_results = options.cache
        self.is_strict = options.strict
        self.schema_files = packs.schema_files(file for _, file in self._schemas)
        self.fingerprint = store.digest_of(
            [pack.digest for pack in self.packs],
            [settings.folder, values, self.schema_files],
            [list(options.select), list(options.ignore), self._builtin, options.strict],
        )

    def profile_of(self, path: str) -> Profile:
        return (
            tuple(i for i, (files, _) in enumerate(self._overrides) if path in files)
            if self._overrides
            else ()
        )

    def levels(self, profile: Profile) -> dict[str, Level]:
        """The rules that run under a profile."""
        if profile not in self._levels:
            self._levels[profile] = self._layered(profile)
        return self._levels[profile]

    def _layered(self, profile: Profile) -> dict[str, Level]:
        """Later layers win, and the command line is the last."""
        levels: dict[str, Any] = {rule_id: rule.level for rule_id, rule in self.rules.items()}
        if self.is_strict:
            return levels
        active = {
            i
            for i in levels
            if self._builtin or i.startswith(("YAML.", "SCHEMA.PROJECT")) or i in self.own_ids
        }
        for selected, ignored, changed in (
            self._project,
            *(self._overrides[i][1] for i in profile),
            self._asked,
        ):
            # A narrow selection must not pass a file that was never read.
            active = set(selected) | set(UNREAD) if selected is not None else active
            active -= set(ignored)
            levels = {
                i: self.rules[i].level if v == "off" and i in (selected or ()) else v
                for i, v in levels.items()
            }
            levels |= changed
        return {rule_id: level for rule_id, level in levels.items() if rule_id in active and level != "off"}

    def function_settings(self, path: str) -> Mapping[str, Any]:
        if not self._schemas:
            return self.settings.values
        schemas = [file for files, file in self._schemas if path in files and path != self.settings.file]
        return {**self.settings.values, "schemas": schemas}

    def steering_files(self) -> set[str]:
        """A change to one of these can change the result for any file."""
        own = [pack for pack in self.packs if not pack.is_builtin]
        schemas = packs.schema_files(file for pack in own for file in pack.schemas)
        return {self.settings.file, *(pack.path for pack in own), *schemas, *self.schema_files} - {""}

    def known_ids(self) -> list[str]:
        """Settings and suppressions may name a built-in rule although this run leaves it out."""
        return (
            self.ids
            if self._builtin
            else [*self.ids, *(r.id for p in packs.builtin_packs() for r in p.rules)]
        )

    def _changes(
        self, layer: Mapping[str, Any], *, on_command_line: bool = False
    ) -> tuple[list[str] | None, list[str], dict[str, str]]:
        def expand(patterns: Iterable[str], *, must_run: bool = False) -> list[str]:
            return [
                found for pattern in patterns for found in self._expand(pattern, on_command_line, must_run)
            ]

        levels = {
            rule_id: level_named(level)
            for pattern, level in sorted(layer.get("levels", {}).items(), key=lambda entry: len(entry[0]))
            for rule_id in expand([pattern])
        }
        selected = expand(_listed(layer["select"]), must_run=on_command_line) if layer.get("select") else None
        return selected, expand(_listed(layer.get("ignore"))), levels

    def _expand(self, pattern: str, on_command_line: bool, must_run: bool) -> list[str]:
        found = named_rules(pattern, self.ids)
        if not found and (must_run or not named_rules(pattern, self.known_ids())):
            raise unknown_rule(pattern, self.ids, None if on_command_line else self.settings.locate(pattern))
        return found

    def _check_references(self, own: list[Pack]) -> None:
        kinds = {kind.name for pack in self.packs for kind in pack.facts}
        for rule in (rule for pack in own for rule in pack.rules):
            for pattern in rule.unless:
                if not named_rules(pattern, self.ids) and not named_rules(pattern, self.known_ids()):
                    raise unknown_rule(pattern, self.ids, rule.location)
            for name in rule.facts:
                if name not in kinds:
                    advice = did_you_mean(name, kinds) or "declare it under `facts:`"
                    raise EvallintError(
                        f"{rule.id} uses '{name}', which is not a fact", rule.location, advice
                    )


def unknown_rule(pattern: str, known: list[str], location: Location | None = None) -> EvallintError:
    return EvallintError(f"no rule is called '{pattern}'", location, suggest_rule(pattern, known))


def suggest_rule(pattern: str, known: list[str]) -> str:
    families = {rule_id.partition(".")[0] for rule_id in known}
    return did_you_mean(pattern, [*known, *families]) or "`evallint rules` lists them"


def _listed(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


def _without_replaced(ordered: list[Pack]) -> list[Pack]:
    """A rule replaces a built-in one of the same id. Two of the user's own with one id are a mistake."""
    owners: dict[str, Pack] = {}
    for pack in ordered:
        for rule in pack.rules:
            earlier = owners.get(rule.id)
            if earlier is not None and not earlier.is_builtin and not pack.is_builtin:
                advice = f"it is also defined in {os.path.relpath(earlier.path)}"
                raise EvallintError(f"the rule {rule.id} is defined twice", rule.location, advice)
            owners[rule.id] = pack
    return [pack._replace(rules=[rule for rule in pack.rules if owners[rule.id] is pack]) for pack in ordered]
