"""Where the built-in rule packs, schemas and extensions are."""

import os
from importlib import import_module
from types import ModuleType

PACKAGE = os.path.dirname(os.path.abspath(__file__))

# A wheel carries them inside the package; a checkout keeps them at its root.
_IN_WHEEL = os.path.join(PACKAGE, "bundled")
IS_INSTALLED = os.path.isdir(_IN_WHEEL)
_HOME = _IN_WHEEL if IS_INSTALLED else os.path.dirname(os.path.dirname(PACKAGE))

RULES = os.path.join(_HOME, "rules")
SCHEMAS = os.path.join(_HOME, "schemas")
_DOMAINS = ("metrology", "comparability", "claims", "lm_eval")


def import_extensions(ending: str) -> list[ModuleType]:
    """The domains' modules whose names end so. That makes a new function or card source one new file."""
    return [
        import_module(f"evallint.{domain}.{name.removesuffix('.py')}")
        for domain in _DOMAINS
        for name in sorted(os.listdir(os.path.join(PACKAGE, domain)))
        if name.endswith(f"{ending}.py")
    ]
