"""`evallint baseline`."""

from __future__ import annotations

import os
from argparse import Namespace

from evallint.cli.check import selection_options
from evallint.cli.terminal import progress_bar, say, write_file
from evallint.engine.recording import record
from evallint.spelling import counted


def main(arguments: Namespace) -> int:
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
        say(f"{counted(done.refused, 'file')} cannot be read and will still fail: mend or exclude each")
    if not done.is_in_settings:
        say(f"use it with `evallint check --baseline {name}`, or with `baseline:` in the settings")
    return 0
