"""The rule function that holds a sensitivity's stated status against its figures."""

from __future__ import annotations

from collections.abc import Iterator

from evallint.claims.figures import read_figure
from evallint.claims.labels import label_of
from evallint.claims.sensitivity import Variant, variant_of
from evallint.claims.study import study_of
from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.values import show
from evallint.spelling import fold


@check(piecewise=True)
def statuses_follow(context: Context, sensitivities: Node) -> Iterator[Failure]:
    study = study_of(context, sensitivities.document)
    for entry in sensitivities.items():
        status, material = entry["status"], entry["material"]
        variant = None if context.is_silenced(entry.path) else variant_of(entry, study)
        name = show(label_of(entry["id"]) or label_of(entry["axis"]))
        if isinstance(variant, Failure):
            yield variant
        elif material.text is not None and not read_figure(material):
            yield Failure(
                material, f"'material' is {show(material.text)}; expected a size such as 0.02 or 2 pp"
            )
        elif isinstance(variant, Variant) and variant.changes and fold(label_of(status)) == "stable":
            right, change = next(iter(variant.changes.items()))
            yield Failure(status, f"{name} is called stable, but {change}", f"expected {right}")
