"""The filters, metrics, aggregations and samplers that a project's own code adds to the harness."""

import re

from evallint.documents.workspace import Workspace

_ADDS = {
    "filter": r"(?<!def )register_filter\(\s*(?:name\s*=\s*)?|FILTER_REGISTRY\[|filter_registry\.register\(\s*",
    "aggregation": r"(?<!def )register_aggregation\(\s*(?:name\s*=\s*)?|AGGREGATION_REGISTRY\[",
    "metric": r"(?<!def )register_metric\((?:[^()]*?,)?\s*metric\s*=\s*|METRIC_REGISTRY\[",
    "sampler": r"SAMPLER_REGISTRY\[",
    "Jinja filter": r"env\.filters\[",
    "Jinja test": r"env\.tests\[",
    "Jinja function": r"env\.globals\[",
}
_SIGNS = r"register_(?:filter|metric|aggregation)|_REGISTRY\[|filter_registry|env\.(?:filters|tests|globals)"
_NAME = r"""(?:["'](?P<name>[^"'\n]+)["']|(?P<constant>[A-Z_][A-Z_0-9]*)\b)"""


def is_registered(noun: str, name: str, workspace: Workspace) -> bool:
    """Whether any Python file of the project adds this name. Which of them a run imports cannot be known."""

    def gather() -> set[str]:
        pattern = re.compile(f"(?:{_ADDS[noun]}){_NAME}")
        return {
            each
            for code in map(workspace.text, workspace.search(workspace.root, "**/*.py", containing=_SIGNS))
            for found in pattern.finditer(code)
            for each in _names(found, code)
        }

    return noun in _ADDS and name in workspace.once(("lm-eval registered", noun), gather)


def _names(found: re.Match[str], code: str) -> list[str]:
    return (
        [found["name"]]
        if found["name"]
        else re.findall(rf"""\b{found["constant"]} *= *["'](.+?)["']""", code)
    )
