"""Which rules run on which file, and at what level: packs, settings and options combined."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from evallint.core import store
from evallint.core.files import confined, is_within
from evallint.core.findings import EvallintError, Level, Location, level_named
from evallint.core.spelling import did_you_mean
from evallint.documents.text import UNREAD
from evallint.engine.packs.loading import shipped_packs, user_packs
from evallint.engine.packs.rules import Mistake, Pack, Rule, named_rules
from evallint.engine.plugins import Registry
from evallint.engine.settings.files import FILE_NAMES, Settings
from evallint.engine.settings.globs import Globs, GlobTable
from evallint.engine.settings.options import Options, absolute
lazy from evallint.language.schemas import Schema, Schemas


class Layer:
    """What one place in the settings, or the command line, changes."""

    def __init__(self, selected: list[str] | None, ignored: list[str], levels: dict[str, Any]) -> None:
        self.selected, self.ignored, self.levels = selected, ignored, levels


class Profile(NamedTuple):
    """All that decides which rules a file gets."""

    overrides: tuple[int, ...] = ()
    patterns: frozenset[tuple[str, ...]] | None = None
    """The `files` of packs, rules and facts that it matches. None stands for them all."""
    steers: bool = False
    """It is a settings file, pack or schema, which the project's own rules leave alone."""

    def matches(self, files: Sequence[str]) -> bool:
        return not files or self.patterns is None or tuple(files) in self.patterns


class Policy:
    def __init__(self, settings: Settings, options: Options, registry: Registry, root: str) -> None:
        self.settings, self.options, self.registry, self.root = settings, options, registry, root
        values = settings.values
        self._builtin = options.strict or (options.builtin and values.get("builtin", True))
        self.pack_places = [*map(settings.path, _listed(values.get("rules"))), *map(absolute, options.rules)]
        own = user_packs(self.pack_places, registry, root)
        shipped = shipped_packs(
            registry, only_essential=not self._builtin, with_examples=options.with_examples
        )
        self.replaced: list[str] = []
        """The built-in rules in whose place a pack of the project has put its own."""
        self._mistakes = [mistake for pack in (*shipped, *own) for mistake in pack.mistakes]
        self.packs = self._without_replaced([*own, *shipped] if options.strict else [*shipped, *own])
        self.rules = {rule.id: rule for pack in self.packs for rule in pack.rules}
        self.ids = list(self.rules)
        self.own_ids = {rule.id for pack in self.packs if not pack.is_builtin for rule in pack.rules}
        self.events = {rule.event: rule.id for rule in self.rules.values() if rule.event}
        self.unread = [self.events[kind] for kind in UNREAD]
        """The rules which say that no other rule could run on a file."""
        self.excluded = Globs(settings.folder, values.get("exclude", ()))
        self._schemas = [settings.path(file) for file in values.get("schemas", {}).values()]
        self._schema_globs = GlobTable([Globs(settings.folder, each) for each in values.get("schemas", {})])
        self._project = self._layer(values)
        self._overrides = [self._layer(override) for override in values.get("overrides", ())]
        self._override_globs = GlobTable(
            [Globs(settings.folder, o["files"]) for o in values.get("overrides", ())]
        )
        self._asked = self._layer({"select": options.select, "ignore": options.ignore}, on_command_line=True)
        limited: list[Any] = [each for pack in self.packs for each in (pack, *pack.rules, *pack.facts)]
        self._patterns = list(dict.fromkeys(tuple(each.files) for each in limited if each.files))
        self._pattern_globs = GlobTable([Globs(root, files) for files in self._patterns])
        self._levels: dict[Profile, dict[str, Level]] = {}
        schema_files = self._refuse_mistakes(own)
        self.steering_files = {settings.file, *(pack.path for pack in own), *schema_files} - {""}
        """A change to one of these can change the result for any file."""
        self.fingerprint = store.digest_of(
            [pack.digest for pack in self.packs],
            [settings.folder, values, schema_files],
            [list(options.select), list(options.ignore), self._builtin],
            [options.strict, options.statistics, options.select_adds],
        )

    def schema(self, path: str) -> Schema:
        return self._loaded_schemas(path)

    def rules_named(self, pattern: str) -> list[str]:
        return [pattern] if pattern in self.rules else named_rules(pattern, self.ids)

    def profile_of(self, path: str) -> Profile:
        steers = bool(self.own_ids) and (path in self.steering_files or path.endswith(FILE_NAMES[:2]))
        if not (self._overrides or self._patterns or steers):
            return _EVERY_FILE
        patterns = frozenset(self._patterns[index] for index in self._pattern_globs.matching(path))
        return Profile(
            self._override_globs.matching(path), None if self.options.ignores_files else patterns, steers
        )

    def levels(self, profile: Profile | None = None) -> dict[str, Level]:
        """The rules that run under a profile."""
        profile = profile or _EVERY_FILE
        if profile not in self._levels:
            levels = self._layered(profile.overrides)
            self._levels[profile] = {
                rule.id: levels[rule.id]
                for pack in self.packs
                if profile.matches(pack.files) and (pack.is_builtin or not profile.steers)
                for rule in pack.rules
                if rule.id in levels and profile.matches(rule.files)
            }
        return self._levels[profile]

    def raised(self, event: str, path: str) -> tuple[str, Level] | None:
        """The rule that reports one of the engine's events in a file, and its level, if it is on."""
        rule_id, levels = self.events.get(event, ""), self.levels(self.profile_of(path))
        return (rule_id, levels[rule_id]) if rule_id in levels else None

    def function_settings(self, path: str) -> Mapping[str, Any]:
        if not self._schemas:
            return self.settings.values
        matching = () if path in self.steering_files else self._schema_globs.matching(path)
        return {**self.settings.values, "schemas": [self._schemas[index] for index in matching]}

    @cached_property
    def known_ids(self) -> list[str]:
        """Settings and suppressions may name a built-in rule although this run leaves it out."""
        left_out = () if self._builtin else shipped_packs(self.registry, with_examples=False)
        return [*self.ids, *(rule.id for pack in left_out for rule in pack.rules)]

    @cached_property
    def _loaded_schemas(self) -> Schemas:
        return Schemas(self.settings.boundary or self.root)

    def _layered(self, overrides: Iterable[int]) -> dict[str, Level]:
        """Later layers win, and the command line is the last."""
        levels: dict[str, Any] = {rule_id: rule.level for rule_id, rule in self.rules.items()}
        if self.options.strict:
            return levels
        active = {
            i for i, rule in self.rules.items() if self._builtin or rule.is_essential or i in self.own_ids
        }
        for layer in (self._project, *(self._overrides[index] for index in overrides), self._asked):
            if layer.selected is not None:
                # A narrow selection must not pass a file that was never read.
                kept = active if layer is self._asked and self.options.select_adds else self.unread
                active = {*layer.selected, *kept}
                levels |= {i: self.rules[i].level for i in layer.selected if levels[i] == "off"}
            active -= set(layer.ignored)
            levels |= layer.levels
        return {rule_id: level for rule_id, level in levels.items() if rule_id in active and level != "off"}

    def _layer(self, given: Mapping[str, Any], *, on_command_line: bool = False) -> Layer:
        def expand(patterns: Iterable[str], *, must_run: bool = False) -> list[str]:
            return [
                found for pattern in patterns for found in self._expand(pattern, on_command_line, must_run)
            ]

        levels = {
            rule_id: level_named(level)
            for pattern, level in sorted(given.get("levels", {}).items(), key=lambda entry: len(entry[0]))
            for rule_id in expand([pattern])
        }
        selected = expand(_listed(given["select"]), must_run=on_command_line) if given.get("select") else None
        return Layer(selected, expand(_listed(given.get("ignore"))), levels)

    def _expand(self, pattern: str, on_command_line: bool, must_run: bool) -> list[str]:
        found = self.rules_named(pattern)
        if not found and (must_run or not named_rules(pattern, self.known_ids)):
            raise unknown_rule(pattern, self.ids, None if on_command_line else self.settings.locate(pattern))
        return found

    def _without_replaced(self, ordered: list[Pack]) -> list[Pack]:
        """A rule replaces a built-in one of the same id. Two of the user's own with one id are a mistake."""
        owners: dict[str, tuple[Pack, Rule]] = {}
        for pack in ordered:
            for rule in pack.rules:
                earlier, replaced = owners.setdefault(rule.id, (pack, rule))
                if earlier is pack:
                    continue
                if earlier.is_builtin == pack.is_builtin or replaced.event in UNREAD:
                    advice = f"it is also defined in {os.path.relpath(earlier.path)}"
                    self._mistakes.append(
                        Mistake("", f"the rule {rule.id} is defined twice", rule.location, advice)
                    )
                else:
                    owners[rule.id] = pack, rule
                    self.replaced += [rule.id] if earlier.is_builtin else []
        return [pack._replace(rules=[r for r in pack.rules if owners[r.id][0] is pack]) for pack in ordered]

    def _refuse_mistakes(self, own: list[Pack]) -> dict[str, object]:
        """Raises them all at once, but those of rules that are off. Gives the content of the users' schemas."""
        switching = [
            (index,) for index, layer in enumerate(self._overrides) if layer.selected or layer.levels
        ]
        on = {i for overrides in [(), *switching * bool(own)] for i in self._layered(overrides)}
        kinds = {kind.name for pack in self.packs for kind in pack.facts}
        rules = [rule for pack in own for rule in pack.rules if rule.id in on]
        errors = [
            EvallintError(*mistake[1:])
            for mistake in self._mistakes
            if mistake.rule in on or not mistake.rule
        ]
        for rule in rules:
            errors += (
                unknown_rule(pattern, self.ids, rule.location)
                for pattern in (*rule.unless, *rule.validated_by)
                if not self.rules_named(pattern) and not named_rules(pattern, self.known_ids)
            )
            for name in set(rule.facts) - kinds:
                advice = did_you_mean(name, kinds) or "declare it under `facts:`"
                errors.append(
                    EvallintError(f"{rule.id} uses '{name}', which is not a fact", rule.location, advice)
                )
        contents: dict[str, object] = {}
        named = [*(pack.schemas for pack in own), *(rule.schemas for rule in rules)]
        inner = (pack for pack in own if is_within(pack.path, self.root))
        confined = {path for pack in inner for path in chain(pack.schemas, *(r.schemas for r in pack.rules))}
        for path in dict.fromkeys(chain(self._schemas, *named)):
            try:
                if path in confined and not is_within(os.path.realpath(path), self.root):
                    name = os.path.relpath(path, self.root)
                    raise EvallintError(f"the schema {name} is outside the project", help="copy it in")
                _ = self.schema(path).screen
                contents |= self.schema(path).files
            except EvallintError as error:
                errors.append(error)
        if errors:
            first, *first.others = sorted(errors, key=lambda error: error.location or ())
            raise first
        return contents

    @cached_property
    def baseline(self) -> str | None:
        """The path of the baseline file, if the run has one."""
        if self.options.baseline:
            return confined(self.options.baseline, self.root)
        name = self.settings.values.get("baseline")
        return None if name is None else self.settings.path(name)


_EVERY_FILE = Profile()


def unknown_rule(pattern: str, known: list[str], location: Location | None = None) -> EvallintError:
    return EvallintError(f"no rule is called '{pattern}'", location, suggest_rule(pattern, known))


def suggest_rule(pattern: str, known: list[str]) -> str:
    families = {rule_id.partition(".")[0] for rule_id in known}
    return did_you_mean(pattern, [*known, *families]) or "`evallint rules` lists them"


def _listed(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())
