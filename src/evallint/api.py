"""The functions that Python programs call."""

from __future__ import annotations

import os
from collections.abc import Iterable

from evallint.engine.naming import relative_to
from evallint.engine.options import Options
from evallint.engine.report import Report
from evallint.engine.run import run
from evallint.errors import EvallintError
from evallint.findings import SEVERITY, Level

PathName = str | os.PathLike[str]
PathNames = PathName | Iterable[PathName]


def check(
    paths: PathNames = ".",
    *,
    rules: PathNames = (),
    builtin: bool = True,
    select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    fail_on: Level | None = None,
    config: PathName | None = None,
    baseline: PathName | None = None,
    changed: bool = False,
    changed_since: str | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Report:
    """Lint files and folders, as `evallint check` does. Raises EvallintError where that exits with 2."""
    operands = _names(paths)
    if not operands and not changed:
        raise EvallintError("no path was given, so nothing would be checked")
    if fail_on not in (None, *SEVERITY):
        raise EvallintError(f"fail_on is {fail_on!r}; expected 'error', 'warning' or 'info'")
    options = Options(
        rules=_names(rules),
        builtin=builtin,
        select=_names(select),
        ignore=_names(ignore),
        fail_on=fail_on,
        config=_optional(config),
        baseline=_optional(baseline),
        changed=changed,
        changed_since=changed_since,
        jobs=jobs,
        cache=cache,
    )
    return relative_to(os.curdir, run(operands, options))


def _names(given: PathNames) -> list[str]:
    return [os.fspath(given)] if isinstance(given, str | os.PathLike) else [os.fspath(name) for name in given]


def _optional(path: PathName | None) -> str | None:
    return None if path is None else os.fspath(path)
