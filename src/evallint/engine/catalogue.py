"""The rules that the working folder's project has, for listing, explaining and testing them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from evallint.engine.examples import Outcome, findings_of, try_rule
from evallint.engine.operands import homes_of
from evallint.engine.options import Options
from evallint.engine.policy import Policy, unknown_rule
from evallint.engine.rules import Pack, Rule, named_rules
from evallint.errors import EvallintError
from evallint.findings import Finding
from evallint.spelling import listing


class Catalogue:
    def __init__(self, options: Options) -> None:
        (home,) = homes_of([], options)
        self._policy = Policy(home.settings, options)
        self.packs = [pack for pack in self._policy.packs if pack.rules]
        self._own = [pack.path for pack in self._policy.packs if not pack.is_builtin]

    @property
    def has_own_packs(self) -> bool:
        return bool(self._own)

    def rule(self, name: str) -> Rule:
        found = named_rules(name, self._policy.ids)
        if len(found) > 1:
            raise EvallintError(
                f"'{name}' begins several ids", help=f"name one of {listing(found, 'or', most=20)}"
            )
        if not found:
            raise unknown_rule(name, self._policy.ids)
        return self._policy.rules[found[0]]

    def first_failure(self, rule: Rule) -> list[Finding]:
        """What the rule says of its first failing example."""
        found = findings_of(rule.failing[0], self._own) if rule.failing else ()
        return [finding for finding in found if finding.rule == rule.id]

    def rules_to_test(self, named: Sequence[Pack]) -> list[Rule]:
        """Those of the named packs; else the project's own; else the built-in ones."""
        packs = named or [pack for pack in self.packs if not pack.is_builtin] or self.packs
        return [rule for pack in packs for rule in pack.rules if rule.assertion or rule.failing]

    def outcomes(self, rule: Rule) -> Iterator[Outcome]:
        return try_rule(rule, self._own)
