"""The formats of a check's report. Each is a module of this package with a `render`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evallint.engine.report import Report

FORMATS = ("text", "concise", "json", "github", "sarif", "junit", "gitlab", "markdown")
FROM_REPOSITORY_TOP = ("github", "sarif", "gitlab")
"""Their readers look for files from the top of the repository, wherever the check ran."""


def render(report: Report, name: str, *, colour: bool = False) -> str:
    return str(import_module(f"evallint.output.{name}").render(report, colour=colour))
