"""The one error that stops a run."""

from __future__ import annotations

from evallint.findings import Location


class EvallintError(Exception):
    """The run could not be done: bad usage, or a broken rule, settings or baseline file."""

    def __init__(self, message: str, location: Location | None = None, help: str = "") -> None:
        super().__init__(message, location, help)
        self.message = message
        self.location = location
        self.help = help

    def __str__(self) -> str:
        place = "{}:{}:{}: ".format(*self.location[:3]) if self.location else ""
        return place + self.message + (f" ({self.help})" if self.help else "")
