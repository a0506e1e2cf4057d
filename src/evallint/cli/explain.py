"""`evallint explain`."""

from __future__ import annotations

from argparse import Namespace

from evallint.cli.rules import catalogue_of
from evallint.cli.terminal import deliver
from evallint.output.rule_docs import render_explanation


def main(arguments: Namespace) -> int:
    catalogue = catalogue_of(arguments)
    rule = catalogue.rule(arguments.id)
    deliver(lambda colour: render_explanation(rule, catalogue.first_failure(rule), colour=colour), None)
    return 0
