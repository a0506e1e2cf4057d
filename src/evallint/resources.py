"""Where the built-in rule packs and schemas are."""

import os

PACKAGE = os.path.dirname(os.path.abspath(__file__))

# A wheel carries them inside the package; a checkout keeps them at its root.
_IN_WHEEL = os.path.join(PACKAGE, "bundled")
_HOME = _IN_WHEEL if os.path.isdir(_IN_WHEEL) else os.path.dirname(os.path.dirname(PACKAGE))

RULES = os.path.join(_HOME, "rules")
SCHEMAS = os.path.join(_HOME, "schemas")
