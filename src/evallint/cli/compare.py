"""`evallint compare`."""

from __future__ import annotations

from argparse import Namespace

from evallint.cli.terminal import deliver
from evallint.engine.comparing import compare_files
from evallint.output.comparison import render


def main(arguments: Namespace) -> int:
    comparison = compare_files(arguments.paths, arguments.varies, arguments.config)
    deliver(lambda colour: render(comparison, arguments.format, colour=colour), arguments.output)
    return comparison.exit_code
