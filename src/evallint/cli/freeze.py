"""`evallint freeze`."""

from __future__ import annotations

import os
from argparse import Namespace
from datetime import date

from evallint.cli.terminal import say
from evallint.engine.fixes import write_fixes
from evallint.engine.freezing import freeze


def main(arguments: Namespace) -> int:
    paths = dict.fromkeys(map(os.path.realpath, arguments.paths))
    freezings = [freeze(path, date.today().isoformat()) for path in paths]
    write_fixes(freezing.file for freezing in freezings if freezing.sealed)
    for file, sealed, already_sealed in freezings:
        for name in sealed:
            say(f"{os.path.relpath(file.path)}: froze {name}")
        for name in already_sealed:
            say(f"{os.path.relpath(file.path)}: {name} is already frozen")
    return 0
