"""The installed package: its version, where its packs and schemas are, and its code by name."""

import os
from functools import cache
from importlib import import_module
from typing import Any

__version__ = "0.2.0"

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# A wheel carries them inside the package; a checkout keeps them at its root.
_IN_WHEEL = os.path.join(PACKAGE, "bundled")
IS_INSTALLED = os.path.isdir(_IN_WHEEL)
_HOME = _IN_WHEEL if IS_INSTALLED else os.path.dirname(os.path.dirname(PACKAGE))
RULES = os.path.join(_HOME, "rules")
SCHEMAS = os.path.join(_HOME, "schemas")

_module = cache(import_module)


def imported(reference: Any) -> Any:
    """What `module` or `module:name` stands for. Anything but text stands for itself."""
    return _load(reference) if isinstance(reference, str) else reference


@cache
def _load(reference: str) -> Any:
    module, _, name = reference.partition(":")
    return getattr(_module(module), name) if name else _module(module)
