"""`evallint check`."""

import os
import sys
from argparse import Namespace

from evallint.builtin import registry
from evallint.cli.terminal import deliver, progress_bar, wants_colour
from evallint.commands.check import run
from evallint.core.files import MAX_BYTES, top_of_repository
from evallint.core.findings import EvallintError
from evallint.core.resources import imported
from evallint.engine.report import Report, relative_to
from evallint.engine.settings.options import Options, absolute
lazy from evallint.commands.fix import plan_fixes, write_fixes
lazy from evallint.output.diff import render_diff


def selection_options(arguments: Namespace) -> Options:
    return Options(
        rules=arguments.rules,
        builtin=not arguments.no_builtin,
        select=arguments.select,
        ignore=arguments.ignore,
        config=arguments.config,
        jobs=arguments.jobs,
        cache=not arguments.no_cache,
    )


def check(arguments: Namespace) -> int:
    paths = arguments.paths or (["-"] if arguments.stdin_filename else [])
    # A shell names a pipe, as in <(git show HEAD:a.yaml), under /dev.
    streams = {
        p: absolute(f"<{os.path.basename(p)}>") for p in paths if p.startswith(("/dev/fd/", "/dev/stdin"))
    }
    stdin = absolute(arguments.stdin_filename or "<stdin>") if "-" in paths else None
    streams |= {"-": stdin} if stdin else {}
    paths = [streams.get(path, path) for path in paths]
    with progress_bar() as progress:
        options = selection_options(arguments)._replace(
            fail_on=arguments.fail_on,
            baseline=arguments.baseline,
            use_baseline=not arguments.no_baseline,
            changed=arguments.changed,
            changed_since=arguments.changed_since,
            statistics=arguments.statistics,
            overlay={path: _read_stream(name) for name, path in streams.items()},
            progress=progress,
        )
        if arguments.fix and streams.keys() - {"-"}:
            raise EvallintError(
                "a pipe cannot be fixed", help="pass it as `-`, and the fixed text is printed"
            )
        if arguments.fix or arguments.diff:
            return _fix(paths, options, arguments, stdin)
        report = run(paths, options)
    return _show(report, arguments)


def _read_stream(name: str) -> bytes:
    with open(0 if name == "-" else name, "rb", closefd=name != "-") as stream:
        return stream.read(MAX_BYTES + 1)


def _fix(paths: list[str], options: Options, arguments: Namespace, stdin: str | None) -> int:
    fixes = plan_fixes(paths, options, unsafe=arguments.unsafe_fixes)
    if arguments.diff:
        sys.stdout.buffer.write(
            render_diff(fixes.files, colour=wants_colour(sys.stdout)).encode(errors="replace")
        )
        return _show(fixes.before, arguments, on_stderr=True) or int(bool(fixes.files))
    write_fixes(file for file in fixes.files if file.path != stdin)
    if stdin:
        fixed = next((file.new for file in fixes.files if file.path == stdin), options.overlay[stdin])
        sys.stdout.buffer.write(fixed or b"")
    return _show(fixes.after, arguments, on_stderr=bool(stdin))


def _show(report: Report, arguments: Namespace, *, on_stderr: bool = False) -> int:
    """`on_stderr` is for when standard output carries a diff or a fixed file."""

    def rendered(name: str, colour: bool) -> str:
        chosen = registry().formats[name]
        top = top_of_repository(os.getcwd()) if chosen.is_from_top else None
        return str(imported(chosen.render)(relative_to(top or os.curdir, report), colour=colour))

    printed = arguments.format
    if arguments.output not in (None, "-"):
        if absolute(arguments.output) in report.files:
            raise EvallintError(f"the report would overwrite {arguments.output}, which is being checked")
        deliver(lambda colour: rendered(arguments.format, colour), arguments.output)
        printed = "text"
    stream = sys.stderr if on_stderr else sys.stdout
    stream.write(rendered(printed, wants_colour(stream)))
    return report.exit_code
