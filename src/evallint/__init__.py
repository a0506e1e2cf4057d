"""Lint evaluation configs, compare runs, and check a study's claims."""

from importlib import import_module
from typing import TYPE_CHECKING

from evallint.core.resources import __version__

if TYPE_CHECKING:
    from evallint.analysis.comparison import Comparison
    from evallint.analysis.rank import Ranking
    from evallint.api import audit, check, compare, rank
    from evallint.commands.audit import Audit
    from evallint.core.findings import EvallintError, Finding, Location
    from evallint.engine.report import Report, Summary

__all__ = [
    "Audit",
    "Comparison",
    "EvallintError",
    "Finding",
    "Location",
    "Ranking",
    "Report",
    "Summary",
    "__version__",
    "audit",
    "check",
    "compare",
    "rank",
]

_HOMES = {
    "api": ("audit", "check", "compare", "rank"),
    "analysis.rank": ("Ranking",),
    "analysis.comparison": ("Comparison",),
    "commands.audit": ("Audit",),
    "engine.report": ("Report", "Summary"),
    "core.findings": ("EvallintError", "Finding", "Location"),
}


def __getattr__(name: str) -> object:
    """Each name is imported when it is first used, so that the command starts quickly."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"evallint.{module}"), name)
    raise AttributeError(f"module 'evallint' has no attribute '{name}'")
