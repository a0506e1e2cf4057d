"""Running the examples that a rule carries."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from evallint.documents.workspace import is_within
from evallint.engine.inspection import COULD_NOT_RUN
from evallint.engine.naming import relative_to
from evallint.engine.options import Options
from evallint.engine.rules import UNREAD, Example, Rule, files_of
from evallint.engine.run import run
from evallint.errors import EvallintError
from evallint.findings import Finding

EARLIER = "before/"
"""A file under this prefix is the state that `--changed-since` would compare with."""


class Outcome(NamedTuple):
    rule: Rule
    name: str
    fault: str
    """Empty when the example behaves as it should."""


def try_rule(rule: Rule, packs: Sequence[str] = ()) -> Iterator[Outcome]:
    for kind, examples in (("pass", rule.passing), ("fail", rule.failing)):
        for number, example in enumerate(examples, 1):
            yield Outcome(
                rule, f"{kind} example {number}", _fault(rule, example, packs, should_fire=kind == "fail")
            )


def findings_of(example: Example, packs: Sequence[str] = ()) -> tuple[Finding, ...]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = os.path.realpath(scratch)
        before: dict[str, bytes | None] = {}
        for name, text in files_of(example).items():
            path = os.path.normpath(os.path.join(folder, name.removeprefix(EARLIER)))
            if not is_within(path, folder):
                raise EvallintError(f"the file name '{name}' leads out of the example's folder")
            if name.startswith(EARLIER):
                before[path] = text.encode()
            else:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                Path(path).write_bytes(text.encode())
        options = Options(rules=packs, cache=False, jobs=1, folder=folder, before=before or None)
        return relative_to(folder, run([folder], options)).findings


def _fault(rule: Rule, example: Example, packs: Sequence[str], *, should_fire: bool) -> str:
    try:
        findings = findings_of(example, packs)
    except (EvallintError, OSError) as error:
        return f"it cannot be run: {error}"
    own = [finding for finding in findings if finding.rule == rule.id]
    for finding in findings:
        if (finding.rule in UNREAD and not own) or COULD_NOT_RUN in finding.message:
            return f"line {finding.line}: {finding.message}"
    if should_fire:
        return "" if own else "the rule does not fire"
    return f"the rule fires on line {own[0].line}: {own[0].message}" if own else ""
