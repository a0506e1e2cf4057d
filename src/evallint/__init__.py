"""Lint evaluation configs, compare runs, and check a study's claims."""

from evallint.core.resources import __version__
lazy from evallint.analysis.comparison import Comparison
lazy from evallint.analysis.rank import Ranking
lazy from evallint.api import audit, check, compare, rank
lazy from evallint.commands.audit import Audit
lazy from evallint.core.findings import EvallintError, Finding, Location
lazy from evallint.engine.report import Report, Summary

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
