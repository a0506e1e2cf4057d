"""`evallint rules`."""

from __future__ import annotations

from argparse import Namespace

from evallint.cli.terminal import deliver
from evallint.engine.catalogue import Catalogue
from evallint.engine.options import Options
from evallint.output.rule_docs import render_list


def catalogue_of(arguments: Namespace) -> Catalogue:
    return Catalogue(
        Options(rules=arguments.rules, builtin=not arguments.no_builtin, config=arguments.config)
    )


def main(arguments: Namespace) -> int:
    packs = catalogue_of(arguments).packs
    deliver(lambda colour: render_list(packs, arguments.format, colour=colour), arguments.output)
    return 0
