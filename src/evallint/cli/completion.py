"""`evallint completion`."""

from __future__ import annotations

from argparse import Namespace

import shtab

from evallint.cli.arguments import build_parser


def main(arguments: Namespace) -> int:
    print(shtab.complete(build_parser(file_completion=shtab.FILE), arguments.shell))
    return 0
