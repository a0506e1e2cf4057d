"""Arguments in, exit status out."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from evallint.cli.arguments import COMMANDS, build_parser, command_parser
from evallint.cli.terminal import require_report, wants_colour
from evallint.core.findings import EvallintError
from evallint.core.resources import imported
lazy from evallint.output.text import render_error

_INTERRUPTED, PIPE_CLOSED = 130, 141


def main(argv: Sequence[str]) -> int:
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except EvallintError as error:
        return _fail(error)
    except OSError as error:
        return _fail(
            EvallintError(f"{error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
        )
    except Exception as error:
        if os.environ.get("EVALLINT_DEBUG"):
            raise
        advice = (
            "this is a defect in evallint; please report it, with the traceback that EVALLINT_DEBUG=1 gives"
        )
        return _fail(
            EvallintError(f"the run could not be done: {type(error).__name__}: {error}", help=advice)
        )


def _dispatch(argv: Sequence[str]) -> int:
    try:
        arguments = _parse(argv or ["--help"])
    except SystemExit:
        return 0 if argv else 2
    # A report's place is tested first, so that no fix is made and no time spent for nothing.
    if arguments.command not in ("baseline", "init") and getattr(arguments, "output", None) not in (
        None,
        "-",
    ):
        require_report(arguments.output)
    module = "check" if arguments.command == "check" else "commands"
    return int(imported(f"evallint.cli.{module}:{arguments.command}")(arguments))


def _parse(argv: Sequence[str]) -> Namespace:
    """argparse stops taking paths at the first option, though people put them on both sides."""
    parser, words = (command_parser(argv[0]), argv[1:]) if argv[0] in COMMANDS else (build_parser(), argv)
    arguments, rest = parser.parse_known_args(words)
    options_end = rest.index("--") if "--" in rest else len(rest)
    # The hook cannot put `--` before a staged file whose name starts with a dash.
    unknown = [word for word in rest[:options_end] if word[:1] == "-" != word and not os.path.lexists(word)]
    if unknown or (rest and not hasattr(arguments, "paths")):
        advice = f"see `evallint {arguments.command} --help`"
        raise EvallintError(f"unknown argument: {(unknown or rest)[0]}", help=advice)
    if rest:
        arguments.paths += rest[:options_end] + rest[options_end + 1 :]
    return arguments


def _fail(error: EvallintError) -> int:
    for each in (error, *error.others):
        if each.location:
            each.location = each.location._replace(file=os.path.relpath(each.location.file))
    sys.stderr.write(
        "\n".join(render_error(each, colour=wants_colour(sys.stderr)) for each in (error, *error.others))
    )
    return 2
