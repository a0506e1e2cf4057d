"""`evallint check`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from evallint.cli.terminal import deliver, progress_bar, wants_colour
from evallint.documents.problems import MAX_BYTES
from evallint.engine import git
from evallint.engine.naming import relative_to
from evallint.engine.operands import absolute
from evallint.engine.options import Options
from evallint.engine.report import Report
from evallint.engine.run import run
from evallint.errors import EvallintError
from evallint.output.formats import FROM_REPOSITORY_TOP, render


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


def main(arguments: Namespace) -> int:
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
            overlay={path: _read_stream(name) for name, path in streams.items()},
            progress=progress,
        )
        if arguments.fix or arguments.diff:
            return _fix(paths, options, arguments, stdin)
        report = run(paths, options)
    return _show(report, arguments)


def _read_stream(name: str) -> bytes:
    with open(0 if name == "-" else name, "rb", closefd=name != "-") as stream:
        return stream.read(MAX_BYTES + 1)


def _fix(paths: list[str], options: Options, arguments: Namespace, stdin: str | None) -> int:
    from evallint.engine.fixes import plan_fixes, write_fixes
    from evallint.output.diff import render_diff

    fixes = plan_fixes(paths, options, unsafe=arguments.unsafe_fixes)
    if arguments.diff:
        sys.stdout.buffer.write(
            render_diff(fixes.files, colour=wants_colour(sys.stdout)).encode(errors="replace")
        )
        return _show(fixes.before, arguments, on_stderr=True) or int(bool(fixes.files))
    write_fixes(file for file in fixes.files if file.path != stdin)
    if stdin:
        mended = next((file.new for file in fixes.files if file.path == stdin), options.overlay[stdin])
        sys.stdout.buffer.write(mended or b"")
    return _show(fixes.after, arguments, on_stderr=bool(stdin))


def _show(report: Report, arguments: Namespace, *, on_stderr: bool = False) -> int:
    """`on_stderr` is for when standard output carries a diff or a mended file."""

    def rendered(name: str, colour: bool) -> str:
        top = git.top_of(os.getcwd()) if name in FROM_REPOSITORY_TOP else None
        return render(relative_to(top or os.curdir, report), name, colour=colour)

    printed = arguments.format
    if arguments.output not in (None, "-"):
        if absolute(arguments.output) in report.files:
            raise EvallintError(f"the report would overwrite {arguments.output}, which is being checked")
        deliver(lambda colour: rendered(arguments.format, colour), arguments.output)
        printed = "text"
    stream = sys.stderr if on_stderr else sys.stdout
    stream.write(rendered(printed, wants_colour(stream)))
    return report.exit_code
