"""A declarative linter and compliance checker for evaluation configs."""

from importlib import import_module
from typing import TYPE_CHECKING

from evallint.version import __version__

if TYPE_CHECKING:
    from evallint.api import audit, check, compare
    from evallint.comparability.comparison import Comparison
    from evallint.engine.auditing import Audit
    from evallint.engine.report import Report, Summary
    from evallint.errors import EvallintError
    from evallint.findings import Finding, Location

__all__ = [
    "Audit",
    "Comparison",
    "EvallintError",
    "Finding",
    "Location",
    "Report",
    "Summary",
    "__version__",
    "audit",
    "check",
    "compare",
]

_HOMES = {
    "api": ("audit", "check", "compare"),
    "comparability.comparison": ("Comparison",),
    "engine.auditing": ("Audit",),
    "engine.report": ("Report", "Summary"),
    "errors": ("EvallintError",),
    "findings": ("Finding", "Location"),
}


def __getattr__(name: str) -> object:
    """Each name is imported when it is first used, so that the command starts quickly."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"evallint.{module}"), name)
    raise AttributeError(f"module 'evallint' has no attribute '{name}'")
