"""Regular expressions from rule and schema files, matched in linear time."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from evallint.language.values import EvaluationError, show


@lru_cache(maxsize=512)
def compile_pattern(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        advice = "patterns use RE2 syntax, which has no look-around or back-references"
        raise EvaluationError(f"{show(pattern)} is not a valid pattern: {reason}", help=advice) from None
