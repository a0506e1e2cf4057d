"""`evallint init`."""

from __future__ import annotations

from argparse import Namespace

from evallint.cli.terminal import say
from evallint.engine.starters import write_starter


def main(arguments: Namespace) -> int:
    say(f"wrote {write_starter(arguments.template, arguments.output)}")
    return 0
