"""`rules`, `explain` and `test`: a project's rules, and running their examples."""

import os
import pathlib
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evallint.builtin import registry
from evallint.commands.check import run
from evallint.core.files import is_within
from evallint.core.findings import EvallintError, Finding
from evallint.core.spelling import listing
from evallint.engine.packs.loading import user_packs
from evallint.engine.packs.rules import EXAMPLE_FILE, Example, Rule, named_rules
from evallint.engine.report import Report, relative_to
from evallint.engine.run.inspection import COULD_NOT_RUN
from evallint.engine.settings.options import Options, homes_of
from evallint.engine.settings.policy import Policy, unknown_rule

EARLIER = "before/"
"""A file under this prefix is the state that `--changed-since` would compare with."""


class Outcome(NamedTuple):
    rule: Rule
    name: str
    fault: str
    """Empty when the example behaves as it should."""


class Catalogue:
    def __init__(self, options: Options) -> None:
        (home,) = homes_of([], options)
        self.policy = Policy(home.settings, options._replace(with_examples=True), registry(), home.root)
        self.packs = [pack for pack in self.policy.packs if pack.rules]
        self.own_packs = [pack for pack in self.policy.packs if not pack.is_builtin]

    def rule(self, name: str) -> Rule:
        found = named_rules(name, self.policy.ids)
        if len(found) > 1:
            raise EvallintError(
                f"'{name}' begins several ids", help=f"name one of {listing(found, 'or', most=20)}"
            )
        if not found:
            raise unknown_rule(name, self.policy.ids)
        return self.policy.rules[found[0]]

    def first_failure(self, rule: Rule) -> list[Finding]:
        """What the rule says of its first failing example."""
        found = self._report(rule, Example(*rule.failing[0])).findings if rule.failing else ()
        return [finding for finding in found if finding.rule == rule.id]

    def rules_to_test(self, named: Sequence[str]) -> list[Rule]:
        """Those of the named packs; else the project's own; else the built-in ones."""
        packs = user_packs(named, self.policy.registry, self.policy.root) or self.own_packs or self.packs
        return [rule for pack in packs for rule in pack.rules if rule.checks or rule.failing]

    def outcomes(self, rule: Rule) -> Iterator[Outcome]:
        for kind, examples in (("pass", rule.passing), ("fail", rule.failing)):
            for number, example in enumerate(examples, 1):
                yield Outcome(
                    rule, f"{kind} example {number}", self._fault(rule, Example(*example), kind == "fail")
                )

    def _fault(self, rule: Rule, example: Example, should_fire: bool) -> str:
        try:
            report = self._report(rule, example)
        except (EvallintError, OSError) as error:
            return f"it cannot be run: {error}"
        own = [finding for finding in report.findings if finding.rule == rule.id]
        for finding in report.findings:
            if (finding.rule in self.policy.unread and not own) or COULD_NOT_RUN in finding.message:
                return f"line {finding.line}: {finding.message}"
        fires = f"the rule fires on line {own[0].line}: {own[0].message}" if own else "the rule does not fire"
        if not should_fire and not own:
            has_run = rule.id in report.statistics and report.statistics[rule.id].ran
            return "" if has_run else "the rule selects nothing in it, so it proves nothing"
        if not should_fire:
            return fires
        if any(
            example.line in (None, finding.line) and example.message in finding.message for finding in own
        ):
            return ""
        wanted = [
            f"line {example.line}" if example.line else "",
            f"'{example.message}'" if example.message else "",
        ]
        return f"expected {listing(filter(None, wanted))}, but {fires}" if any(wanted) else fires

    def _report(self, rule: Rule, example: Example) -> Report:
        with tempfile.TemporaryDirectory() as scratch:
            folder = os.path.realpath(scratch)
            before: dict[str, bytes | None] = {}
            for name, text in example.files.items():
                path = os.path.normpath(os.path.join(folder, name.removeprefix(EARLIER)))
                if not is_within(path, folder):
                    raise EvallintError(f"the file name '{name}' leads out of the example's folder")
                if name.startswith(EARLIER):
                    before[path] = text.encode()
                else:
                    os.makedirs(os.path.dirname(path), exist_ok=True)
                    pathlib.Path(path).write_bytes(text.encode())
            options = Options(
                rules=[pack.path for pack in self.own_packs],
                ignore=[m.rule for pack in self.own_packs for m in pack.mistakes if m.rule != rule.id],
                cache=False,
                jobs=1,
                statistics=True,
                folder=folder,
                before=before or None,
                ignores_files=EXAMPLE_FILE in example.files,
            )
            return relative_to(folder, run([folder], options))
