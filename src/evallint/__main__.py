"""The command's process, from start to exit."""

import gc
import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

lazy from evallint.cli.main import PIPE_CLOSED, main


def console() -> NoReturn:
    # Documents are trees, and a run is short. The collector would only walk each new module and file again.
    gc.disable()
    # `python -m` puts the working folder first, where a checked repository's yaml.py would be imported.
    if not sys.flags.safe_path:
        sys.path[0] = os.devnull
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = main(sys.argv[1:])
    with suppress(OSError):
        sys.stderr.flush()
    if "multiprocessing.resource_tracker" in sys.modules and status != PIPE_CLOSED:
        sys.exit(status)  # Spawned workers leave semaphores that only a full exit releases.
    # Freeing every document one by one can take longer than checking them did.
    os._exit(status)


if __name__ == "__main__":
    console()
