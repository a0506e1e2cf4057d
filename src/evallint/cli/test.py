"""`evallint test`."""

from __future__ import annotations

import os
from argparse import Namespace

from evallint.cli.terminal import say
from evallint.engine.catalogue import Catalogue
from evallint.engine.options import Options
from evallint.engine.packs import user_packs
from evallint.spelling import counted, listing


def main(arguments: Namespace) -> int:
    named = arguments.paths + arguments.rules
    catalogue = Catalogue(Options(rules=named, config=arguments.config))
    rules = catalogue.rules_to_test(user_packs(named))
    if not named and not catalogue.has_own_packs:
        say("no rule pack was named, and the settings list none, so these are the built-in rules")
    outcomes = [outcome for rule in rules for outcome in catalogue.outcomes(rule)]
    failed = [outcome for outcome in outcomes if outcome.fault]
    for rule, name, fault in failed:
        say(f"{os.path.relpath(rule.location.file)}:{rule.location.line}: {rule.id}, {name}: {fault}")
    gaps = {
        "no examples": [rule.id for rule in rules if not rule.failing and not rule.passing],
        "no failing example": [rule.id for rule in rules if rule.passing and not rule.failing],
        "no passing example": [rule.id for rule in rules if rule.failing and not rule.passing],
    }
    for gap, ids in gaps.items():
        if ids:
            say(f"{gap}: {listing(ids, most=len(ids))}")
    passed = counted(len(outcomes) - len(failed), "example")
    say(f"{passed} passed and {len(failed):,} failed, in {counted(len(rules), 'rule')}")
    # With no example at all, nothing was tested.
    return int(bool(failed) or not outcomes)
