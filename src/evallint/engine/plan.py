"""Rules made ready to run: compiled when first needed, ordered by `unless`, and grouped by selector."""

from __future__ import annotations

from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from evallint.documents.nodes import Node
from evallint.engine.policy import Policy, Profile
from evallint.engine.rules import FactKind, Pack, Rule, named_rules
from evallint.errors import EvallintError
from evallint.findings import Level
from evallint.language.compiler import Term
from evallint.language.context import Context
from evallint.language.messages import Message
from evallint.language.registry import find_function
from evallint.language.selectors import SelectorTree, read_selector
from evallint.language.syntax import subtrees
from evallint.language.values import EvaluationError, MissingField
from evallint.language.vocabulary import Vocabulary

MISSPELT = "KEY.MISSPELT"


class Step:
    """One rule in a run."""

    def __init__(self, rule: Rule, level: Level | None, unless: frozenset[str], bit: int) -> None:
        self.rule = rule
        self.level = level or rule.level
        self.is_muted = level is None
        """Switched off, and run only so that its fault does not come back under another id."""
        self.unless = unless
        self.bit = bit
        """Marks a user's rule as having selected something; 0 for a built-in one."""

    @cached_property
    def assertion(self) -> Term:
        assert self.rule.assertion is not None
        return Term(*self.rule.assertion)

    @cached_property
    def is_piecewise(self) -> bool:
        trees = subtrees(self.rule.assertion[1]) if self.rule.assertion else ()
        return any(tree[0] == "call" and find_function(*tree[3]).piecewise for tree in trees)

    @cached_property
    def message(self) -> Message:
        return Message(self.rule.message)

    @cached_property
    def help(self) -> Message:
        return Message(self.rule.help)

    @cached_property
    def fix(self) -> Term | None:
        return Term(*self.rule.fix) if self.rule.fix else None


class Gatherer:
    """One kind of fact in a run."""

    def __init__(self, kind: FactKind) -> None:
        self.name = kind.name
        self._kind = kind

    @cached_property
    def terms(self) -> tuple[Term, Term]:
        return Term(*self._kind.key), Term(*self._kind.data)


class Plan:
    """What runs on a document to which some packs apply."""

    def __init__(self, packs: list[Pack], steps: dict[str, Step]) -> None:
        self.packs = packs
        self.is_builtin_config = any(pack.is_builtin and pack.is_conditional for pack in packs)
        ids = {rule.id for pack in packs for rule in pack.rules if rule.assertion}
        self.steps = [step for rule_id, step in steps.items() if rule_id in ids]
        self.required = [index for index, step in enumerate(self.steps) if step.rule.required]
        self.selectors: SelectorTree[int] = SelectorTree()
        for index, step in enumerate(self.steps):
            for text in step.rule.when:
                self.selectors.add(read_selector(text), index)
        self.has_facts = any(pack.facts for pack in packs)
        self.facts: SelectorTree[Gatherer] = SelectorTree()
        for kind in (kind for pack in packs for kind in pack.facts):
            gatherer = Gatherer(kind)
            for text in kind.when:
                self.facts.add(read_selector(text), gatherer)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return _vocabulary_of(self.packs)


class Planner:
    """The plans for the files that share a profile."""

    def __init__(self, policy: Policy, profile: Profile) -> None:
        self.steps = _ordered_steps(policy, policy.levels(profile))
        self._always = [pack for pack in policy.packs if not pack.is_conditional]
        self._gated = [pack for pack in policy.packs if pack.is_conditional]
        # Several packs may share one `applies`, which is then asked once.
        self._conditions: dict[str, tuple[Term, list[int]]] = {}
        for index, pack in enumerate(self._gated):
            if pack.applies:
                self._conditions.setdefault(repr(pack.applies), (Term(*pack.applies), []))[1].append(index)
        self._markers: SelectorTree[int] = SelectorTree()
        self._outline = Vocabulary()
        self._marked_by: dict[tuple[str | None, ...], list[int]] = {}
        for index, pack in enumerate(self._gated):
            for marker in map(read_selector, pack.markers):
                self._markers.add(marker, index)
                self._outline.at(*marker.steps)
                for length in range(1, len(marker.steps) + 1):
                    self._marked_by.setdefault(marker.steps[:length], []).append(index)
        self._plans: dict[frozenset[int], Plan] = {}

    def plan_for(self, root: Node, context: Context) -> Plan:
        admitted = frozenset(self._admitted(root, context) if self._gated else ())
        if admitted not in self._plans:
            self._plans[admitted] = Plan(
                self._always + [self._gated[i] for i in sorted(admitted)], self.steps
            )
        return self._plans[admitted]

    def _admitted(self, root: Node, context: Context) -> set[int]:
        admitted = set(self._markers.matches(root))
        for condition, packs in self._conditions.values():
            if not admitted.issuperset(packs) and _holds(condition, root, context):
                admitted.update(packs)
        for steps, mapping in self._outline.lookalikes(root.value):
            # A key on the way to a marker, such as `tasks`, is proved only by the marker below it.
            known = self._outline if self._outline.at(*steps).is_container() else self._wanted
            if known.at(*steps[:-1]).stands_for(mapping, str(steps[-1])):
                admitted.update(self._marked_by[steps])
        return admitted

    @cached_property
    def _wanted(self) -> Vocabulary:
        """What the markers' blocks hold, by which a near miss is told from another word."""
        return _vocabulary_of([pack for pack in self._gated if pack.markers])


def _holds(condition: Term, root: Node, context: Context) -> bool:
    try:
        return condition.test(root, context) is True
    except EvaluationError as error:
        # A value of the wrong type must not switch a whole pack off.
        return not isinstance(error, MissingField)


def _vocabulary_of(packs: list[Pack]) -> Vocabulary:
    vocabulary = Vocabulary()
    for pack in (pack for pack in packs if pack.seeks_misspellings):
        for marker in pack.markers:
            vocabulary.at(*read_selector(marker).steps)
        for rule in pack.rules:
            for selector in map(read_selector, rule.when):
                vocabulary.at(*selector.steps)
                if selector.is_plain and rule.assertion:
                    vocabulary.learn_expression(rule.assertion[1], selector.steps)
    return vocabulary


def _ordered_steps(policy: Policy, levels: dict[str, Level]) -> dict[str, Step]:
    """A rule runs after those that can silence it."""
    patterns = {pattern for rule in policy.rules.values() for pattern in rule.unless}
    named = {p: [p] if p in policy.rules else named_rules(p, policy.ids) for p in patterns}
    silencers = {
        rule_id: sorted({other for pattern in rule.unless for other in named[pattern]} - {rule_id})
        for rule_id, rule in policy.rules.items()
    }
    try:
        order = list(TopologicalSorter(silencers).static_order())
    except CycleError as error:
        cycle = error.args[1]
        culprit = next((rule_id for rule_id in cycle if rule_id in policy.own_ids), cycle[0])
        message = f"these rules silence each other through `unless`: {' -> '.join(cycle)}"
        raise EvallintError(message, policy.rules[culprit].location) from None
    bits = {rule_id: 1 << index for index, rule_id in enumerate(policy.own_ids)}
    needed = set(levels)
    for rule_id in reversed(order):
        # A schema would repeat a fault whose rule is off. Any other rule yields only to what is reported.
        if rule_id in bits or "SCHEMA" not in rule_id.split("."):
            silencers[rule_id] = [other for other in silencers[rule_id] if other in levels]
        if rule_id in needed:
            needed.update(silencers[rule_id])
    return {
        rule_id: Step(
            policy.rules[rule_id], levels.get(rule_id), frozenset(silencers[rule_id]), bits.get(rule_id, 0)
        )
        for rule_id in order
        if rule_id in needed
    }
