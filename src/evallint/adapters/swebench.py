"""The report that SWE-bench writes for a run, and the lists of outcomes that it wrote in early 2024."""

import math
import os
from functools import partial

from evallint.adapters import reported
from evallint.core.spelling import counted
from evallint.core.store import digest_of
from evallint.documents.nodes import Document, Node
from evallint.documents.workspace import Workspace
from evallint.language.context import Failure
from evallint.model.card import Unrecorded, Verbatim
from evallint.model.field import NoValue, derive, whole_count
from evallint.model.run import Items, Result, Run

_GAP = Unrecorded("a SWE-bench report does not record it")
_UNLISTED = Unrecorded("the report does not list every instance")
_NEWEST_SCHEMA = 2
_MOST_INSTANCES = 1_000_000
# `submitted_ids` is not among them, since it may name instances that are not in the dataset.
_OUTCOMES = ("resolved", "unresolved", "empty_patch", "error", "incomplete", "completed", "failed", "pending")
_NAMELESS = ("results", "result", "report", "evaluation")


def view(document: Document, workspace: Workspace) -> Document | None:
    root = document.root
    if root["total_instances"].exists and root["resolved_ids"].exists:
        version = root["schema_version"]
        if version.is_given and version.value not in range(1, _NEWEST_SCHEMA + 1):
            reason = (
                f"this version of SWE-bench's report is not supported; {_NEWEST_SCHEMA} is the newest that is"
            )
            raise reported.unsupported(version, reason)
        return document
    return document if all(type(root[key].value) is list for key in ("no_generation", "resolved")) else None


def runs(document: Document, workspace: Workspace) -> list[Run]:
    """Nothing in a report names the system, so its file does, or else its folder."""
    root, path = document.root, document.source.path
    names = [os.path.splitext(os.path.basename(path))[0], *reported.folders_above(root)]
    system = next(name for name in names if name.lower() not in _NAMELESS)
    return [Run(system, [_report(root) if root["resolved_ids"].exists else _early_report(root)], path)]


def _report(root: Node) -> Result:
    total, count = whole_count(root["total_instances"]), root["resolved_instances"]
    resolved, listed = _ids(root["resolved_ids"]), _ids(*(root[f"{key}_ids"] for key in _OUTCOMES))
    submitted, errors = _ids(root["submitted_ids"]) or listed, len(_ids(root["error_ids"]))
    if total and len(listed | submitted) <= total:
        listed |= submitted
    notes = [f"{counted(errors, 'instance')} ended in an error, and count as failures"] if errors else []
    if total and len(submitted) < total:
        notes.append(
            f"only {len(submitted):,} of {total:,} instances were submitted; the rest count as failures"
        )
    stated = count.number if count.exists else len(resolved)
    node = count if count.exists else root["resolved_ids"]
    return _result("resolved", node, stated, total, resolved, listed, notes)


def _early_report(root: Node) -> Result:
    """It has no total, so its rate is not the benchmark's, and has a name of its own."""
    resolved, listed = _ids(root["resolved"]), _ids(*root.children())
    total = len(listed) if root["generated"].items() else None
    notes = ["a report of early 2024 has no total, so its rate is of the instances that it lists"]
    return _result("resolved_of_listed", root["resolved"], len(resolved), total, resolved, listed, notes)


def _result(
    metric: str,
    node: Node,
    stated: float | None,
    total: int | None,
    resolved: set[str],
    listed: set[str],
    notes: list[str],
) -> Result:
    instances = digest_of(sorted(listed))[:12]
    denominator = {"instances": total, "hash_of_instance_ids": Verbatim(instances)}
    if len(listed) != total:
        denominator = reported.in_part(_UNLISTED, {"instances": total})
    fields = reported.card_fields(
        _GAP,
        event={"metric": Verbatim("resolved")},
        unit={"per": "document", "scale": "fraction"},
        denominator=denominator,
        missing_states={"fallback": "an error or no patch counts as unresolved"},
        higher_is_better=True,
        **reported.MEAN,
    )

    def items() -> Items:
        if not total or len(listed) > total or stated != len(resolved):
            raise NoValue(Failure(node, "the report's counts do not agree with its lists"))
        # Those that are not listed all score 0. They meet only those of a report that lists the same.
        ids = [*sorted(listed), *(f"unlisted {n} ({instances})" for n in range(total - len(listed)))]
        return Items(
            ids,
            [float(name in resolved) for name in ids],
            labels=lambda key: [name.rpartition("-")[0] for name in ids] if key == "repo" else None,
            texts=reported.questions_of(ids, ids),
        )

    score = None
    if total and stated is not None and 0 <= stated <= total:
        rate = stated / total
        score = reported.score_of(rate, math.sqrt(rate * (1 - rate) / (total - 1)) if total > 1 else None)
    read = partial(derive, node, items) if total is not None and total <= _MOST_INSTANCES else None
    return reported.result(f"swebench/{metric}", node, score, fields, notes=notes, items=read, size=total)


def _ids(*lists: Node) -> set[str]:
    return {item.value for ids in lists for item in ids.items() if item.text}
