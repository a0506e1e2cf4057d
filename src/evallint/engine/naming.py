"""A run knows files by absolute path, and a reader wants them relative."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache

from evallint.engine.report import Report
from evallint.findings import Finding, Location, Related

Namer = Callable[[str], str]


def namer(folder: str) -> Namer:
    """Names files relative to `folder`, with forward slashes."""
    prefix = os.path.join(os.path.realpath(folder), "")
    outside = cache(lambda path: os.path.relpath(path, prefix))
    return lambda path: (path[len(prefix) :] if path.startswith(prefix) else outside(path)).replace(
        os.sep, "/"
    )


def renamed_location(location: Location, name: Namer) -> Location:
    return Location(name(location.file), *location[1:])


def renamed_finding(finding: Finding, name: Namer) -> Finding:
    related = tuple(Related(note, renamed_location(place, name)) for note, place in finding.related)
    return finding._replace(location=renamed_location(finding.location, name), related=related)


def relative_to(folder: str, report: Report) -> Report:
    name = namer(folder)
    findings = tuple(renamed_finding(finding, name) for finding in report.findings)
    return report._replace(findings=findings, files=tuple(map(name, report.files)))
