"""`evallint audit`."""

from __future__ import annotations

import os
from argparse import Namespace

from evallint.cli.terminal import deliver, progress_bar
from evallint.engine.auditing import audit_paths
from evallint.engine.options import Options
from evallint.output.audit import render


def main(arguments: Namespace) -> int:
    with progress_bar() as progress:
        audit = audit_paths(
            arguments.paths or [os.curdir], Options(config=arguments.config, progress=progress)
        )
    deliver(lambda colour: render(audit, arguments.format, colour=colour), arguments.output)
    return audit.exit_code
