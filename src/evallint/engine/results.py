"""What checking one file gives, in a form that JSON and a worker's pipe both carry."""

from collections.abc import Sequence
from typing import Any, NamedTuple

Task = tuple[str, bool, bool]
"""A file, whether to check it whole, and whether it was named outright."""


class FileResult(NamedTuple):
    digest: str
    """Of the bytes that were checked. Empty for a result that is not to be kept."""
    depends_on: Sequence[Sequence[str]]
    """The other files that were read, each with its digest."""
    is_whole: bool
    """False when only the facts were gathered."""
    configs: int = 0
    checks: int = 0
    matched: str = "0"
    """In hexadecimal, a bit for each of the user's rules that selected something."""
    findings: Sequence[Any] = ()
    facts: Sequence[Any] = ()
    deferred: Sequence[Any] = ()
    """Per document: its index, where rules fired, and the checks that wait for the project's facts."""
    suppressions: Sequence[Any] = ()

    def compact(self) -> list[Any]:
        """Most files are clean, and a warm run reads back every one of them."""
        fields = list(self)
        while len(fields) > 3 and not fields[-1]:
            fields.pop()
        return fields
