"""What the chapter's checklist asks a config to state, and the rule functions that report the gaps."""

from __future__ import annotations

import re
from collections.abc import Iterator

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.values import name_of, show
from evallint.metrology.blocks import blocks, owners
from evallint.spelling import listing

# B, alpha and the keys of `metrology` are for the normative rules to ask for.
_FIELDS = {
    "significance": ("method", "correction", "effect_size"),
    "uncertainty": ("model", "components", "correlation", "propagation", "coverage_policy"),
    "correlation": ("posture",),
    "propagation": ("rule",),
    "coverage_policy": ("target", "k"),
}
_REFERENCE = r"[^\s:][^:]* v\d+\.\d+:\S(?:.*\S)?"
_SAMPLES = {
    "metrology": "{units: SI, check_dim: true}",
    "method": "bootstrap",
    "correction": "Holm-Bonferroni",
    "effect_size": "delta",
    "model": "linear",
    "correlation": "{posture: independent}",
    "propagation": "{rule: linear}",
    "coverage_policy": "{target: CI_95, k: 2.0}",
    "target": "CI_95",
    "k": "2.0",
}


@check(piecewise=True)
def checklist_complete(context: Context, root: Node) -> Iterator[Failure]:
    for owner, keys in gaps(root, "significance", "uncertainty", "metrology"):
        if keys := [key for key in keys if not context.is_silenced(owner[key].path)]:
            samples = [f"`{key}: {_SAMPLES[key]}`" for key in keys if key in _SAMPLES]
            advice = f"for example, add {listing(samples)}" if samples else ""
            yield Failure(owner[keys[0]], describe_gap(owner, keys), help=advice)


@check(piecewise=True)
def reference_well_formed(context: Context, reference: Node) -> Iterator[Failure]:
    if reference.text is not None and not re.fullmatch(_REFERENCE, reference.text):
        reason = f"the reference {show(reference.text)} is not of the form `Volume vX.Y:Anchor`"
        yield Failure(reference, reason, "expected Volume vX.Y:Anchor")


def gaps(root: Node, *names: str) -> Iterator[tuple[Node, list[str]]]:
    """Each mapping that lacks some of these blocks or of their fields, with the keys that it lacks."""
    found = {name: blocks(root, name) for name in names if name in _FIELDS}
    elsewhere = [name for name in names if name not in root.mapping]
    if nowhere := [name for name in elsewhere if not found.get(name)]:
        yield root, nowhere
    # A block that only tasks have is needed by each of them.
    for task in owners(root)[1:]:
        absent = [name for name in elsewhere if found.get(name) and name not in task.mapping]
        if absent and type(task.value) is dict:
            yield task, absent
    for each in found.values():
        for block in each:
            yield from _field_gaps(block)


def describe_gap(owner: Node, keys: list[str]) -> str:
    is_task = owner.parent is not None and owner.parent.key == "tasks"
    return f"{'this task' if is_task else name_of(owner)} lacks {listing(map(show, keys))}"


def _field_gaps(block: Node) -> Iterator[tuple[Node, list[str]]]:
    fields = block.value
    if type(fields) is not dict:
        return
    absent = [key for key in _FIELDS[str(block.key)] if key not in fields]
    # Samples give an interval with no coverage factor.
    if (
        "k" in absent
        and block.parent
        and block.parent["propagation"]["rule"].value in ("montecarlo", "bayes")
    ):
        absent.remove("k")
    if absent:
        yield block, absent
    for key in _FIELDS[str(block.key)]:
        if key in _FIELDS and key in fields:
            yield from _field_gaps(block[key])
