"""The command line. Each command is a function of its name, in `check` or `commands`."""

from argparse import ArgumentParser, ArgumentTypeError, HelpFormatter, Namespace
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from evallint.builtin import registry
from evallint.core.findings import SEVERITY, EvallintError, level_named
from evallint.core.resources import __version__
from evallint.core.spelling import did_you_mean
lazy from evallint.analysis.terms import Terms, terms_of

TEMPLATES = ("settings", "benchmark", "card", "study", "rules")
_EXIT_STATUS = "Exit status: 0 clean; 1 findings; 2 the run could not be done."


class Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Given a width, argparse does not import shutil to measure the terminal.
        super().__init__(**options, allow_abbrev=False, formatter_class=partial(HelpFormatter, width=80))

    def error(self, message: str) -> NoReturn:
        raise EvallintError(message, help=f"see `{self.prog} --help`")

    def _check_value(self, action: Any, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            name = action.option_strings[0] if action.option_strings else action.dest
            advice = did_you_mean(value, action.choices)
            raise EvallintError(
                f"{name} is '{value}'; expected one of: {', '.join(action.choices)}", help=advice
            )


def build_parser(file_completion: object = None) -> Parser:
    """`file_completion` is shtab's mark for a file."""
    description = "Lint evaluation configs, compare runs, and check a study's claims."
    parser = Parser(prog="evallint", description=description, epilog=_EXIT_STATUS)
    parser.add_argument("--version", action="version", version=f"evallint {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (purpose, _) in COMMANDS.items():
        command = command_parser(name, partial(commands.add_parser, name, help=purpose))
        for action in command._actions:
            if file_completion and action.metavar in ("PATH", "FILE"):
                vars(action)["complete"] = file_completion
    return parser


def command_parser(name: str, make: Callable[..., Parser] = Parser) -> Parser:
    purpose, add_arguments = COMMANDS[name]
    parser = make(prog=f"evallint {name}", description=f"{purpose.capitalize()}.")
    parser.set_defaults(command=name)
    add_arguments(parser)
    return parser


def _check(parser: ArgumentParser) -> None:
    parser.epilog = _EXIT_STATUS
    _paths(parser, "*", 'files and folders (default: "."); "-" reads standard input')
    _selection(parser)
    add = parser.add_argument
    add(
        "--fail-on",
        choices=tuple(SEVERITY),
        type=level_named,
        help="the lowest level that fails the run (default: error)",
    )
    _report(parser, tuple(registry().formats), "write the report here, and print the findings as text")
    add("--fix", action="store_true", help="apply the safe fixes, then check again")
    add("--diff", action="store_true", help="show what --fix would change, and change nothing")
    add("--unsafe-fixes", action="store_true", help="also use the fixes that their rule does not call safe")
    _file(parser, "--baseline", "fail only on findings that this file does not hold")
    add("--no-baseline", action="store_true", help="report the findings in the settings' baseline too")
    add(
        "--changed",
        action="store_true",
        help="check these changed paths, and the configs that depend on them",
    )
    add(
        "--changed-since",
        metavar="REV",
        help="check what changed since a git revision, and what depends on it",
    )
    add("--statistics", action="store_true", help="list each rule, with how often it ran and fired")
    add("--stdin-filename", metavar="NAME", help="the name and place of standard input")


def _compare(parser: ArgumentParser, *, has_gate: bool = True) -> None:
    add_run_arguments(parser, has_gate=has_gate)
    parser.add_argument("--no-cache", action="store_true", help="has no effect, since runs are never cached")
    _file(parser, "--config", "settings file to use")
    _report(parser, ("text", "markdown", "json", "html"))


def add_run_arguments(parser: ArgumentParser, *, has_gate: bool) -> None:
    """Those of `compare` and `rank` that a marked table takes too."""
    order = "the baseline, then each candidate" if has_gate else "the runs"
    _paths(parser, "+", f"{order}: a file, a folder, a glob, or FILE#name")
    add = parser.add_argument
    add(
        "--metric",
        dest="metrics",
        action="append",
        default=[],
        metavar="PATTERN",
        help="such as suite/acc or '*/acc'; repeatable",
    )
    if has_gate:
        add("--gate", metavar="{better,not-worse}", help="exit with 1 unless the candidates pass")
        add("--margin", metavar="LOSS", help="the loss that not-worse must rule out, such as 1pp")
    add("--alpha", type=float, help="the chance of a false alarm (default: 0.05)")
    add("--cluster", metavar="KEY", help="items that share this key are not independent")
    fields: dict[str, Any] = {"action": "extend", "type": _ids, "default": [], "metavar": "FIELD"}
    add("--varies", help="the field that is meant to differ", **fields)
    add("--assume", help="unrecorded fields that you know were the same; or all", **fields)
    add("--lower-is-better", action="store_true", help="a fall in the score is a gain")


def terms_in(arguments: Namespace) -> Terms:
    given = {key: value for key, value in vars(arguments).items() if key in Terms._fields}
    return terms_of(**given)


def _audit(parser: ArgumentParser) -> None:
    _paths(parser, "*", 'files and folders (default: ".")')
    parser.add_argument(
        "--changed-since",
        metavar="REV",
        help="audit what changed since a git revision, and what depends on it",
    )
    _file(parser, "--config", "settings file to use")
    _report(parser, ("text", "json", "markdown", "html"))


def _baseline(parser: ArgumentParser) -> None:
    _paths(parser, "*", 'files and folders (default: ".")')
    _selection(parser)
    _file(
        parser, "--output", "where to write (default: the settings' baseline, else .evallint-baseline.json)"
    )


def _freeze(parser: ArgumentParser) -> None:
    _paths(parser, "+", "files that hold cards or a plan")


def _rules(parser: ArgumentParser) -> None:
    _rule_sources(parser)
    _report(parser, ("text", "json", "markdown"))


def _explain(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a rule's id, such as SIG.METHOD_ALLOWED")
    _rule_sources(parser)


def _test(parser: ArgumentParser) -> None:
    _paths(parser, "*", "rule files or folders (default: those in the settings, else the built-in packs)")
    _file(parser, "--rules", "the same as a PATH", action="append", default=[])
    _file(parser, "--config", "settings file to use")


def _server(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors pass it")


def _completion(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh"))


def _init(parser: ArgumentParser) -> None:
    parser.add_argument(
        "template", nargs="?", default="settings", choices=TEMPLATES, help="default: settings"
    )
    _file(parser, "--output", "where to write, if not under the template's own name")


def _selection(parser: ArgumentParser) -> None:
    _rule_sources(parser)
    add = parser.add_argument
    add("--select", action="extend", type=_ids, default=[], metavar="IDS", help="only these ids or prefixes")
    add("--ignore", action="extend", type=_ids, default=[], metavar="IDS", help="not these ids or prefixes")
    add(
        "--jobs",
        type=_positive,
        metavar="N",
        help="worker processes (default: chosen for the amount of work)",
    )
    add("--no-cache", action="store_true", help="check every file again, ignoring cached findings")


def _rule_sources(parser: ArgumentParser) -> None:
    _file(parser, "--rules", "add a rule file or a folder of them (repeatable)", action="append", default=[])
    parser.add_argument("--no-builtin", action="store_true", help="only the added rules, and YAML.*")
    _file(parser, "--config", "settings file to use")


def _report(parser: ArgumentParser, formats: tuple[str, ...], output: str = "write the report here") -> None:
    parser.add_argument("--format", choices=formats, default="text", help="default: text")
    _file(parser, "--output", output)


def _paths(parser: ArgumentParser, count: str, meaning: str) -> None:
    parser.add_argument("paths", nargs=count, metavar="PATH", help=meaning)


def _file(parser: ArgumentParser, flag: str, meaning: str, **more: Any) -> None:
    parser.add_argument(flag, metavar="FILE", help=meaning, **more)


def _ids(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    if not names:
        raise ArgumentTypeError("expected at least one name")
    return names


def _positive(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 256:
        raise ArgumentTypeError(f"expected a whole number from 1 to 256, not '{text}'")
    return int(text)


COMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], None]]] = {
    "check": ("lint files and folders", _check),
    "compare": ("say whether runs are comparable, whether they differ, and whether one may ship", _compare),
    "rank": ("show a leaderboard, with each system's possible ranks", partial(_compare, has_gate=False)),
    "audit": ("show the compliance checklist and recomputed figures", _audit),
    "baseline": ("record today's findings, so that only new ones fail", _baseline),
    "freeze": ("hash a file's cards and plan, so that later edits are noticed", _freeze),
    "rules": ("list the rules", _rules),
    "explain": ("show why a rule exists, with examples", _explain),
    "test": ("run the examples of rule packs", _test),
    "init": ("write settings, or a starter file that checks clean", _init),
    "server": ("run the language server on standard input and output", _server),
    "completion": ("print a shell completion script", _completion),
}
