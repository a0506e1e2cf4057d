"""The functions that Python programs call."""

import os
from collections.abc import Iterable
from typing import Any

from evallint.commands.check import run
from evallint.core.findings import SEVERITY, EvallintError, Level
from evallint.engine.report import Report, relative_to
from evallint.engine.settings.options import Options
lazy from evallint.analysis.comparison import Comparison
lazy from evallint.analysis.rank import Ranking
lazy from evallint.analysis.terms import Terms, terms_of
lazy from evallint.commands.audit import Audit, audit_paths
lazy from evallint.commands.compare import compare_files, rank_files

type Words = str | Iterable[str]
type PathName = str | os.PathLike[str]
type PathNames = PathName | Iterable[PathName]


def check(
    paths: PathNames = ".",
    *,
    rules: PathNames = (),
    builtin: bool = True,
    select: Words = (),
    ignore: Words = (),
    fail_on: Level | None = None,
    config: PathName | None = None,
    baseline: PathName | None = None,
    changed: bool = False,
    changed_since: str | None = None,
    jobs: int | None = None,
    cache: bool = True,
    statistics: bool = False,
) -> Report:
    """Lint files and folders, as `evallint check` does. Raises EvallintError where that exits with 2."""
    operands = _names(paths) if changed else _operands(paths)
    if fail_on not in (None, *SEVERITY):
        raise EvallintError(f"fail_on is {fail_on!r}; expected 'error', 'warning' or 'info'")
    options = Options(
        rules=_names(rules),
        builtin=builtin,
        select=_ids(select),
        ignore=_ids(ignore),
        fail_on=fail_on,
        config=_optional(config),
        baseline=_optional(baseline),
        changed=changed,
        changed_since=changed_since,
        jobs=jobs,
        cache=cache,
        statistics=statistics,
    )
    return relative_to(os.curdir, run(operands, options))


def compare(
    *operands: PathNames,
    metrics: Words = (),
    gate: str | None = None,
    margin: str | float | None = None,
    alpha: float | None = None,
    cluster: str | None = None,
    varies: Words = (),
    assume: Words = (),
    lower_is_better: bool = False,
    config: PathName | None = None,
) -> Comparison:
    """As `evallint compare`: the baseline, then each candidate. Raises EvallintError where that exits with 2."""
    terms = _terms(metrics, varies, assume, gate, margin, alpha, cluster, lower_is_better)
    return compare_files(_names(*operands), terms, _optional(config))


def rank(
    *operands: PathNames,
    metrics: Words = (),
    alpha: float | None = None,
    cluster: str | None = None,
    varies: Words = (),
    assume: Words = (),
    lower_is_better: bool = False,
    config: PathName | None = None,
) -> Ranking:
    """As `evallint rank`. Raises EvallintError where that exits with 2."""
    terms = _terms(metrics, varies, assume, None, None, alpha, cluster, lower_is_better)
    return rank_files(_names(*operands), terms, _optional(config))


def audit(
    paths: PathNames = ".", *, config: PathName | None = None, changed_since: str | None = None
) -> Audit:
    """The compliance checklist and recomputed figures of each config, as `evallint audit` gives them."""
    return audit_paths(_operands(paths), Options(config=_optional(config), changed_since=changed_since))


def _operands(paths: PathNames) -> list[str]:
    if names := _names(paths):
        return names
    raise EvallintError("no path was given, so nothing would be checked")


def _terms(metrics: Words, varies: Words, assume: Words, *others: Any) -> Terms:
    return terms_of(_names(metrics), _ids(varies), _ids(assume), *others)


def _names(*given: PathNames) -> list[str]:
    lists = ([each] if isinstance(each, str | os.PathLike) else each or () for each in given)
    return [os.fspath(name) for names in lists for name in names]


def _ids(given: Words) -> list[str]:
    return " ".join(_names(given)).replace(",", " ").split()


def _optional(path: PathName | None) -> str | None:
    return None if path is None else os.fspath(path)
