"""Rules made ready to run: compiled when first needed, put in order, and grouped by selector."""

import json
import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from graphlib import CycleError, TopologicalSorter
from itertools import starmap
from types import MethodType
from typing import Any

from evallint.core.findings import SEVERITY, EvallintError, Level
from evallint.core.resources import imported
from evallint.documents.nodes import Node
from evallint.documents.text import Path
from evallint.engine.packs.rules import Check, FactKind, Pack, Rule
from evallint.engine.settings.policy import Policy, Profile
from evallint.language.compiler import Compiler, Term
from evallint.language.context import Context, Failure, NeedsProject
from evallint.language.explain import Message, failures_of
from evallint.language.known_keys import KnownKeys
from evallint.language.selectors import Selector, SelectorTree, read_selector
from evallint.language.syntax import Expression
from evallint.language.values import EvaluationError, MissingField, Skipped
lazy from evallint.language.facts import StoredFact

_AT_ANY_DEPTH = "$.."
_MOST_SHAPES = 2_000
_KEYS_OF_A_BLOCK = 2
"""How many wanted keys a block must hold to count when it is not where a marker expects it."""


class Step:
    """One check of one rule in a run. Its expressions and messages are compiled when they are first used."""

    def __init__(self, rule: Rule, position: int, check: Check, planner: Planner) -> None:
        self.rule, self.position, self.check, self._planner = rule, position, check, planner
        self.id, self.over, self.is_loop = rule.id, check.over, bool(check.loop)
        self.is_required = rule.required and not check.over
        self.level = _level_of(check, rule, planner.levels.get(rule.id))
        """None if it is off, and runs only so that its fault does not come back under another id."""
        self.unless, self.validated_by = planner.earlier(rule.id)
        self.is_own = rule.id in planner.own_ids
        self.compiled = planner.compiled

    def changed(self, **settings: Any) -> Step:
        return Step(self.rule, self.position, self.check._replace(**settings), self._planner)

    @cached_property
    def failures(self) -> Callable[[Node, Context], list[Failure]]:
        if self.check.assertion:
            # A bound method is quicker to call than a partial.
            return MethodType(failures_of, self.compiled(self.check.assertion))
        native = imported(self.check.native)
        return lambda node, context: list(native(context, node))

    @cached_property
    def loop(self) -> tuple[str, Term]:
        assert self.check.loop is not None
        return self.check.loop[0], self.compiled(self.check.loop[1])

    @cached_property
    def texts(self) -> list[Message]:
        return [
            Message(text, self.compiled) for text in (self.check.message, self.check.help, self.check.label)
        ]


class Gatherer:
    """One kind of fact in a run."""

    def __init__(self, kind: FactKind, compiled: Compiler) -> None:
        self._kind, self._compiled = kind, compiled
        self._last: tuple[Any, Any] = None, None

    def fact_at(self, node: Node, context: Context) -> StoredFact | None:
        key, data = self._gather(context, node)
        if key is None:
            return None
        if data is not self._last[0]:  # The heirs of a template come in a row, and share theirs.
            self._last = data, _as_cached(data)
        return StoredFact(self._kind.name, _as_cached(key), self._last[1], node.document.index, node.path)

    @cached_property
    def _gather(self) -> Callable[[Context, Node], tuple[Any, Any]]:
        if self._kind.native:
            return imported(self._kind.native)  # type: ignore[no-any-return]
        terms = self._compiled(self._kind.key), self._compiled(self._kind.data)
        return lambda context, node: (_value(terms[0], node, context), _value(terms[1], node, context))


class Halves:
    """A plan in two parts. `shared` runs once for the configs to which `likeness` gives one key."""

    def __init__(self, pack: Pack, packs: list[Pack], planner: Planner) -> None:
        self.likeness: Callable[[Context, Node], Hashable] = imported(pack.alike)
        self.shared = Plan([pack], planner)
        self.rest = Plan([other for other in packs if other is not pack], planner)


class Plan:
    """What runs on a config to which some packs apply."""

    def __init__(self, packs: list[Pack], planner: Planner) -> None:
        self.packs = packs
        self._planner = planner
        self.is_builtin_config = any(pack.is_builtin and pack.is_conditional for pack in packs)
        rules = {rule.id: rule for pack in packs for rule in pack.rules}
        needed = planner.in_order(rules)
        self.rules = [rules[rule_id] for rule_id in needed if rule_id in rules]
        self._checks: list[tuple[str, int]] = []
        self.selectors: SelectorTree[int] = SelectorTree()
        self.unselected: dict[int, list[Node]] = {}
        """The steps that run although no selector matches."""
        for rule in self.rules:
            for position, (when, over) in enumerate(rule.selections):
                if not when or (rule.required and not over):
                    self.unselected[len(self._checks)] = []
                for text in when:
                    self.selectors.add(read_selector(text), len(self._checks))
                self._checks.append((rule.id, position))
        self.seeks_misspellings = any(pack.seeks_misspellings for pack in packs) and any(
            rule_id in planner.levels or rule_id in needed for rule_id in planner.misspelt
        )
        # A pack that names its files, or says when it applies, has asked for this one.
        self.is_wanted = any(p.is_conditional or p.files for p in packs) or any(r.files for r in self.rules)

    def step(self, index: int) -> Step:
        return self._planner.step(*self._checks[index])

    @cached_property
    def halves(self) -> Halves | None:
        pack = next((pack for pack in self.packs if pack.alike), None)
        if pack is None or any(rule.id in self._planner.own_ids for rule in pack.rules):
            return None
        halves = Halves(pack, self.packs, self._planner)
        return halves if halves.shared.rules else None

    @cached_property
    def heeded(self) -> frozenset[str]:
        """The rules whose findings matter to one of its steps."""
        return frozenset().union(*(ids for rule in self.rules for ids in self._planner.earlier(rule.id)))

    @cached_property
    def keys(self) -> KnownKeys:
        return self._planner.keys_of(self.packs)

    @cached_property
    def builtin_keys(self) -> KnownKeys:
        return self._planner.keys_of([pack for pack in self.packs if pack.is_builtin])


class Planner:
    """The plans for the files that get the same rules."""

    def __init__(self, policy: Policy, profile: Profile, compiled: Compiler) -> None:
        self.policy, self.compiled = policy, compiled
        self.own_ids = policy.own_ids
        self.levels = policy.levels(profile)
        self.step, self._meant = cache(self._step), cache(self._meant_by)
        self.misspelt = [policy.events["misspelt_key"]] if "misspelt_key" in policy.events else []
        self.in_order(policy.own_ids)  # A cycle is refused although no file may come to need it.
        packs = [p for p in policy.packs if profile.matches(p.files) and (p.is_builtin or not profile.steers)]
        self._always = [pack for pack in packs if not pack.is_conditional]
        self._gated = [pack for pack in packs if pack.is_conditional]
        # Several packs may share one condition, which is then asked once.
        self._conditions: dict[str, tuple[Callable[[Context, Node], bool], list[int]]] = {}
        self._by_adapter: dict[str, list[int]] = {}
        self._markers: SelectorTree[int] = SelectorTree()
        self._outline = KnownKeys()
        self._marked_by: dict[tuple[str | None, ...], list[int]] = {}
        self._nested: set[str] = set()
        for index, pack in enumerate(self._gated):
            self._learn_condition(index, pack)
        self._by_top_keys: dict[tuple[object, ...], frozenset[int]] = {}
        self._plans: dict[frozenset[int], Plan] = {}
        self._facts: dict[str, SelectorTree[Gatherer]] = {}
        self._fact_kinds = [
            (pack, kind) for pack in policy.packs for kind in pack.facts if profile.matches(kind.files)
        ]
        self.has_own_facts = any(kind.files for _, kind in self._fact_kinds)

    def configs_in(self, root: Node, context: Context) -> list[tuple[Node, Plan]]:
        """The document itself, and each config that is nested in it."""
        configs, source = [(root, self.plan_for(root, context))], root.document.source
        if not self._nested:
            return configs
        mentions = sum(map(source.text.count, self._nested)) if len(source.data) == 1 else math.inf
        if mentions > len(self._nested.intersection(root.mapping)):
            reached = self._reached(root)
            configs += self._nested_configs(root, reached) if mentions > len(reached) else ()
        return configs

    def plan_for(self, root: Node, context: Context) -> Plan:
        admitted = self._marked(root) if self._marked_by or self._by_adapter else frozenset()
        for holds, packs in self._conditions.values():
            if not admitted.issuperset(packs) and holds(context, root):
                admitted = admitted.union(packs)
        if admitted not in self._plans:
            self._plans[admitted] = Plan(self._always + [self._gated[i] for i in sorted(admitted)], self)
        return self._plans[admitted]

    def in_order(self, ids: Iterable[str]) -> list[str]:
        """Those that are on. Each comes after the rules that can silence it or that validate its fields."""
        graph: dict[str, list[str]] = {}
        pending = [rule_id for rule_id in ids if rule_id in self.levels]
        for rule_id in pending:
            if rule_id not in graph:
                graph[rule_id] = sorted(frozenset().union(*self.earlier(rule_id)))
                pending += graph[rule_id]
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = error.args[1]
            culprit = next((rule_id for rule_id in cycle if rule_id in self.own_ids), cycle[0])
            message = f"these rules silence each other through `unless`: {' -> '.join(cycle)}"
            raise EvallintError(message, self.policy.rules[culprit].location) from None

    def _nested_configs(self, root: Node, reached: set[Path]) -> Iterator[tuple[Node, Plan]]:
        """The mappings below the top that hold a block for which a `$..name` marker looks."""
        for path in _paths_to(self._nested, root.value, ()):
            block, name = root.document.at(path), str(path[-1])
            wanted = self._wanted.at(name)
            if (
                path not in reached
                and block.parent
                and wanted.is_container()
                and len(wanted.keys.keys() & block.mapping.keys()) >= _KEYS_OF_A_BLOCK
                and not _is_template(block)
            ):
                reached |= self._reached(block.parent)
                key = frozenset((-1, *self._markers.matches(block.parent)))
                if key not in self._plans:
                    self._plans[key] = Plan([self._gated[index] for index in sorted(key)[1:]], self)
                yield block.parent, self._plans[key]

    def facts_of(self, root: Node, context: Context) -> Iterator[StoredFact]:
        """`applies` and markers limit where a pack's rules run, and not where its facts come from."""
        adapter = root.document.adapter
        if adapter not in self._facts:
            self._facts[adapter] = SelectorTree()
            for pack, kind in self._fact_kinds:
                gatherer = Gatherer(kind, self.compiled)
                for text in kind.when if adapter in pack.adapters or not pack.adapters else ():
                    self._facts[adapter].add(read_selector(text), gatherer)
        for gatherer, nodes in self._facts[adapter].matches(root).items():
            for node in nodes:
                if fact := gatherer.fact_at(node, context):
                    yield fact

    def keys_of(self, packs: list[Pack]) -> KnownKeys:
        known = KnownKeys()
        for pack in (pack for pack in packs if pack.seeks_misspellings):
            for text in (*pack.markers, *(text for kind in pack.facts for text in kind.when)):
                known.at(*_at_top(text).steps)
            for rule in pack.rules:
                # A built-in pack's keys are all in its schema.
                self._learn_keys(known, rule, reads_assertions=bool(rule.schemas) or not pack.is_builtin)
        return known

    def _learn_keys(self, known: KnownKeys, rule: Rule, *, reads_assertions: bool) -> None:
        for position, (when, over) in enumerate(rule.selections):
            for selector in () if over else map(read_selector, when):
                known.at(*selector.steps)
                if reads_assertions and selector.is_plain and (assertion := rule.checks[position].assertion):
                    with suppress(EvallintError):  # The schema of a rule that is off may be broken.
                        known.learn_expression(
                            Expression(*assertion).tree, selector.steps, self.policy.schema
                        )

    def _learn_condition(self, index: int, pack: Pack) -> None:
        if pack.applies or pack.native:
            key = pack.native or repr(pack.applies)
            if key not in self._conditions:
                holds = (
                    partial(_holds, self.compiled(pack.applies)) if pack.applies else imported(pack.native)
                )
                self._conditions[key] = holds, []
            self._conditions[key][1].append(index)
        for adapter in pack.adapters:
            self._by_adapter.setdefault(adapter, []).append(index)
        for text in pack.markers:
            marker = _at_top(text)
            self._nested.update([text.removeprefix(_AT_ANY_DEPTH)] if text.startswith(_AT_ANY_DEPTH) else ())
            self._markers.add(marker, index)
            self._outline.at(*marker.steps)
            for length in range(1, len(marker.steps) + 1):
                self._marked_by.setdefault(marker.steps[:length], []).append(index)

    def _marked(self, root: Node) -> frozenset[int]:
        """The packs that a config's adapter or markers admit. For most, its top-level keys decide that."""
        adapter, mapping = root.document.adapter, root.mapping
        shape = (adapter, *mapping, *map(type, mapping.values()))
        if (known := self._by_top_keys.get(shape)) is not None and mapping:
            return known
        admitted = {*self._markers.matches(root), *self._by_adapter.get(adapter, ())}
        for steps, owner in self._outline.lookalikes(root.value):
            # A key on the way to a marker, such as `tasks`, is proved only by the marker below it.
            keys = self._outline if self._outline.at(*steps).is_container() else self._wanted
            if keys.at(*steps[:-1]).stands_for(owner, str(steps[-1])):
                admitted.update(self._marked_by[steps])
        if len(shape) + len(self._by_top_keys) < _MOST_SHAPES and not any(
            starmap(self._outline.leads_on, mapping.items())
        ):
            self._by_top_keys[shape] = frozenset(admitted)
        return frozenset(admitted)

    def earlier(self, rule_id: str) -> tuple[frozenset[str], frozenset[str]]:
        """The rules that can silence one, and those that validate its fields."""
        rule = self.policy.rules[rule_id]
        unless = self._meant(tuple(rule.unless), rule.is_catch_all)
        validators = self._meant((*rule.validated_by, *self.misspelt), rule.is_catch_all)
        return unless - {rule_id}, validators - {rule_id}

    def _step(self, rule_id: str, position: int) -> Step:
        rule = self.policy.rules[rule_id]
        return Step(rule, position, rule.checks[position], self)

    def _meant_by(self, patterns: tuple[str, ...], is_catch_all: bool) -> frozenset[str]:
        """A rule yields only to what is reported, but a catch-all would repeat a fault whose rule is off."""
        found = frozenset(rule_id for each in patterns for rule_id in self.policy.rules_named(each))
        return found if is_catch_all else frozenset(self.levels.keys() & found)

    def _reached(self, root: Node) -> set[Path]:
        """The blocks that a config's markers reach without looking deeper."""
        return {node.path for node in self._nested_markers.matches(root).get(0, ())}

    @cached_property
    def _nested_markers(self) -> SelectorTree[int]:
        tree: SelectorTree[int] = SelectorTree()
        for marker in {_at_top(text) for pack in self._gated for text in pack.markers}:
            if marker.steps[-1] in self._nested:
                tree.add(marker, 0)
        return tree

    @cached_property
    def _wanted(self) -> KnownKeys:
        """What the markers' blocks hold, by which a near miss is told from another word."""
        return self.keys_of([pack for pack in self._gated if pack.markers])


def _as_cached(value: Any) -> Any:
    """Through JSON at once, so that a fresh fact and a cached one are the same."""
    return value if value is None or type(value) is str else json.loads(json.dumps(value, default=str))


def _value(term: Term, node: Node, context: Context) -> Any:
    try:
        return term.evaluate(node, context)
    except EvaluationError, Skipped, NeedsProject:
        return None


def _holds(condition: Term, context: Context, root: Node) -> bool:
    try:
        return condition.test(root, context) is True
    except NeedsProject:
        raise EvallintError(
            "a pack's `applies` cannot use facts", help="test them in each rule's `assert`"
        ) from None
    except MissingField, Skipped:
        return False
    except EvaluationError:
        return True  # A value of the wrong type must not switch a whole pack off.


def _at_top(marker: str) -> Selector:
    return read_selector(marker.replace(_AT_ANY_DEPTH, "$.", 1))


def _paths_to(names: set[str], value: Any, path: Path) -> Iterator[Path]:
    if type(value) is dict:
        yield from ((*path, name) for name in sorted(names & value.keys()))
    for key, item in (
        value.items() if type(value) is dict else enumerate(value if type(value) is list else ())
    ):
        if type(item) in (dict, list) and not str(key).startswith("x-"):
            yield from _paths_to(names, item, (*path, key))


def _is_template(block: Node) -> bool:
    """One under an anchor may be only a part, and is checked where it is used."""
    text = block.document.source.text
    anchors = (re.compile(r"&\S+").match(text, node.place.value[0]) for node in (block, block.parent) if node)
    return any(anchor and f"*{anchor[0][1:]}" in text for anchor in anchors)


def _level_of(check: Check, rule: Rule, setting: Level | None) -> Level | None:
    """A level in the settings is that of the rule's gravest checks, and a ceiling for the others."""
    if setting is None or check.level == rule.level:
        return setting
    return min(setting, check.level, key=SEVERITY.__getitem__)
