"""Each command but `check`: from its arguments to its output and exit status."""

import os
from argparse import Namespace
lazy from datetime import date

lazy import shtab

from evallint.cli.arguments import build_parser, terms_in
from evallint.cli.check import selection_options
from evallint.cli.terminal import deliver, progress_bar, say, write_file
from evallint.core.spelling import counted, listing
from evallint.engine.settings.options import Options
lazy from evallint.commands.audit import audit_paths
lazy from evallint.commands.baseline import record
lazy from evallint.commands.compare import compare_files, rank_files
lazy from evallint.commands.fix import write_fixes
lazy from evallint.commands.freeze import freeze as freeze_file
lazy from evallint.commands.init import write_starter
lazy from evallint.commands.rules import Catalogue
lazy from evallint.output.audit import render as render_audit
lazy from evallint.output.comparison import render as render_comparison
lazy from evallint.output.rule_docs import render_explanation, render_list
lazy from evallint.output.runs import render_ranking
lazy from evallint.server.protocol import serve


def audit(arguments: Namespace) -> int:
    with progress_bar() as progress:
        options = Options(config=arguments.config, changed_since=arguments.changed_since, progress=progress)
        done = audit_paths(arguments.paths or [os.curdir], options)
    folder = os.path.dirname(arguments.output or "")
    deliver(
        lambda colour: render_audit(done, arguments.format, colour=colour, folder=folder), arguments.output
    )
    return done.exit_code


def baseline(arguments: Namespace) -> int:
    with progress_bar() as progress:
        done = record(
            arguments.paths, selection_options(arguments)._replace(progress=progress), arguments.output
        )
    if arguments.output == "-":
        print(done.text, end="")
        return 0
    write_file(done.path, done.text.encode())
    name = os.path.relpath(done.path)
    kept = f", and kept {done.kept:,} that this run did not look at" if done.kept else ""
    say(f"recorded {counted(done.recorded, 'finding')} in {name}{kept}")
    if done.refused:
        say(f"{counted(done.refused, 'file')} cannot be read and will still fail: fix or exclude each")
    if not done.is_in_settings:
        say(f"use it with `evallint check --baseline {name}`, or with `baseline:` in the settings")
    return 0


def compare(arguments: Namespace) -> int:
    with progress_bar("reading") as progress:
        comparison = compare_files(arguments.paths, terms_in(arguments), arguments.config, progress)
    deliver(lambda colour: render_comparison(comparison, arguments.format, colour=colour), arguments.output)
    return comparison.exit_code


def rank(arguments: Namespace) -> int:
    with progress_bar("reading") as progress:
        ranking = rank_files(arguments.paths, terms_in(arguments), arguments.config, progress)
    deliver(lambda colour: render_ranking(ranking, arguments.format, colour=colour), arguments.output)
    return ranking.exit_code


def completion(arguments: Namespace) -> int:
    print(shtab.complete(build_parser(file_completion=shtab.FILE), arguments.shell))
    return 0


def explain(arguments: Namespace) -> int:
    catalogue = _catalogue(arguments, arguments.rules)
    rule = catalogue.rule(arguments.id)
    deliver(lambda colour: render_explanation(rule, catalogue.first_failure(rule), colour=colour), None)
    return 0


def freeze(arguments: Namespace) -> int:
    paths = {os.path.realpath(path): path for path in arguments.paths}
    freezings = [freeze_file(path, date.today().isoformat()) for path in paths.values()]
    write_fixes(freezing.file for freezing in freezings if freezing.sealed)
    for file, sealed, already_sealed in freezings:
        for name in sealed:
            say(f"{os.path.relpath(file.path)}: froze {name}")
        for name in already_sealed:
            say(f"{os.path.relpath(file.path)}: {name} is already frozen")
    return 0


def init(arguments: Namespace) -> int:
    say(f"wrote {write_starter(arguments.template, arguments.output)}")
    return 0


def rules(arguments: Namespace) -> int:
    catalogue = _catalogue(arguments, arguments.rules)
    packs, replaced = catalogue.packs, catalogue.policy.replaced
    deliver(lambda colour: render_list(packs, replaced, arguments.format, colour=colour), arguments.output)
    return 0


def server(arguments: Namespace) -> int:
    return serve()


def test(arguments: Namespace) -> int:
    named = arguments.paths + arguments.rules
    catalogue = _catalogue(arguments, named)
    tested = catalogue.rules_to_test(named)
    if not catalogue.own_packs:
        say("no rule pack was named, and the settings list none, so these are the built-in rules")
    outcomes = [outcome for rule in tested for outcome in catalogue.outcomes(rule)]
    failed = [outcome for outcome in outcomes if outcome.fault]
    for rule, name, fault in failed:
        say(f"{os.path.relpath(rule.location.file)}:{rule.location.line}: {rule.id}, {name}: {fault}")
    gaps = {
        "no examples": [rule.id for rule in tested if not rule.failing and not rule.passing],
        "no failing example": [rule.id for rule in tested if rule.passing and not rule.failing],
        "no passing example": [rule.id for rule in tested if rule.failing and not rule.passing],
    }
    for gap, ids in gaps.items():
        if ids:
            say(f"{gap}: {listing(ids, most=len(ids))}")
    passed = counted(len(outcomes) - len(failed), "example")
    say(f"{passed} passed and {len(failed):,} failed, in {counted(len(tested), 'rule')}")
    # With no example at all, nothing was tested.
    return int(bool(failed) or not outcomes)


def _catalogue(arguments: Namespace, packs: list[str]) -> Catalogue:
    is_builtin_on = not getattr(arguments, "no_builtin", False)
    return Catalogue(Options(rules=packs, builtin=is_builtin_on, config=arguments.config))
