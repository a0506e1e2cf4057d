"""The checks on a group's members, and on the metrics that it aggregates from them."""

from __future__ import annotations

import os
from collections.abc import Iterator

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.values import show
from evallint.lm_eval.metrics import Scores, scores_of
from evallint.lm_eval.name_rules import FOLDERS, NAMES, TAGS, harness_tree
from evallint.lm_eval.reading import one_or_many
from evallint.spelling import did_you_mean, listing, nearest

_UNKNOWN = Scores(None, None)
_SCORING_KEYS = frozenset(
    ("class", "filter_list", "include", "metric_list", "output_type", "process_results")
)
_DATA_KEYS = frozenset(("custom_dataset", "dataset_path"))
_MOST_NESTED = 50
_SHORTEST_WORD = 4


@check(piecewise=True)
def members_resolve(context: Context, group: Node) -> Iterator[Failure]:
    for owner in _with_inline_groups(group):
        listed: dict[str, Node] = {}
        names = [(member, name) for member in owner["task"].items() if (name := _name_of(member)).text]
        for member, name in names:
            if (first := listed.setdefault(name.value, name)) is not name:
                reason = f"{show(name.value)} is listed twice, and the group keeps it once"
                advice = "remove one, or name the member that was meant"
                yield Failure(name, reason, help=advice, related=(("first listed here", first),))
            elif "include" in member.mapping:
                reason = f"{show(name.value)} leans on an include, which is read only at the top of a file"
                advice = "move the member to a file of its own, and list it here by name"
                yield Failure(name, reason, help=advice, related=(("never read", member["include"]),))
            elif not _is_inline(member):
                yield from _reference_faults(context, name, group, [other.value for _, other in names])


@check(piecewise=True)
def aggregates_are_reported(context: Context, group: Node) -> Iterator[Failure]:
    for owner in _with_inline_groups(group):
        for entry in one_or_many(owner["aggregate_metric_list"]):
            metric = entry["metric"].text
            filters = [node.text for node in one_or_many(entry["filter_list"])] or [None]
            for filter_name in filters if metric else ():
                if fault := _unreported(context, owner, entry, str(metric), filter_name):
                    yield fault
                    break


def _with_inline_groups(group: Node) -> Iterator[Node]:
    yield group
    for member in group["task"].items():
        if "group" in member.mapping:
            yield from _with_inline_groups(member)


def _name_of(member: Node) -> Node:
    return member["group" if "group" in member.mapping else "task"] if member.mapping else member


def _is_inline(member: Node) -> bool:
    """Whether a member is defined where it stands. The group above it may supply the dataset."""
    if "group" in member.mapping:
        return "task" in member.mapping
    return any(not _DATA_KEYS.isdisjoint(node.mapping) for node in _with_ancestors(member))


def _with_ancestors(node: Node | None) -> Iterator[Node]:
    while node is not None:
        yield node
        node = node.parent


def _reference_faults(context: Context, name: Node, group: Node, listed: list[str]) -> Iterator[Failure]:
    if context.facts(NAMES, name.value):
        if _leads_to(context, name.value, group["group"].text, set()):
            reason = f"{show(name.value)} makes this group a member of itself"
            yield Failure(name, reason, help="remove it, or give the group and the member different names")
        return
    if context.facts(TAGS, name.value):
        return
    folder = os.path.dirname(name.document.source.path)
    unlisted = {fact.data for fact in context.facts(FOLDERS, folder)} - {*listed, group["group"].text}
    reason = f"{show(name.value)} is not a task, group or tag in this project"
    if harness_tree(folder, context.workspace):
        yield Failure(name, reason, "not defined", did_you_mean(name.value, unlisted))
    # Elsewhere it may be one of the harness's built-in tasks, unless it is plainly a slip.
    elif meant := next((other for other in sorted(unlisted) if _is_slip(name.value, other)), None):
        yield Failure(name, reason, "not defined", f"did you mean '{meant}'?", level="warning")


def _is_slip(typed: str, meant: str) -> bool:
    """One word differs, and barely. Names that differ in a language code or a number are relatives."""
    ours, theirs = (name.replace("-", "_").split("_") for name in (typed, meant))
    if len(ours) != len(theirs):
        return False
    changed = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
    return len(changed) <= 1 and all(
        (word + other).isalpha() and len(other) >= _SHORTEST_WORD and nearest(word, [other], likeness=0.75)
        for word, other in changed
    )


def _leads_to(context: Context, name: str, target: str | None, seen: set[str]) -> bool:
    """Whether `name` is the group `target`, or a group that holds it at any depth."""
    holders = context.facts(NAMES, name)
    if not holders or holders[0].data is not None or name in seen or len(seen) > _MOST_NESTED * 10:
        return False
    seen.add(name)
    if name == target:
        return True
    owners = _with_inline_groups(holders[0].node.document.root)
    members = (member for owner in owners for member in owner["task"].items() if not _is_inline(member))
    return any(_leads_to(context, _name_of(member).text or "", target, seen) for member in members)


def _unreported(
    context: Context, group: Node, entry: Node, metric: str, filter_name: str | None
) -> Failure | None:
    metrics: set[str] = set()
    filters: set[str] = set()
    for scores in _member_scores(context, group, set()):
        if scores.metrics is not None and metric not in scores.metrics:
            metrics.update(scores.metrics)
        elif filter_name is None or scores.filters is None or filter_name in scores.filters:
            return None
        else:
            filters.update(scores.filters)
    if filters:
        reason = f"no member reports {show(metric)} under the filter {show(filter_name)}"
        advice = f"the members' filters are {listing(map(show, sorted(filters)))}"
    elif metrics:
        reason = f"no member reports {show(metric)}"
        advice = f"the members report {listing(map(show, sorted(metrics)))}"
    else:
        return None
    return Failure(entry, f"{reason}, so the group gets no such score", help=advice)


def _member_scores(context: Context, group: Node, seen: set[str]) -> Iterator[Scores]:
    """What each task below a group reports. It is lazy: the first that fits ends the search."""
    for member in group["task"].items():
        name = _name_of(member).text
        overrides = [node for node in _with_ancestors(member) if not _SCORING_KEYS.isdisjoint(node.mapping)]
        if name is None or any(
            node.parent is not None or "include" not in node.mapping for node in overrides
        ):
            is_alone = (
                name and overrides == [member] and _is_inline(member) and "include" not in member.mapping
            )
            is_new = is_alone and "group" not in member.mapping and not context.facts(NAMES, name)
            yield scores_of(member.mapping) if is_new else _UNKNOWN
        elif "group" in member.mapping and not context.facts(NAMES, name) and _is_inline(member):
            yield from _member_scores(context, member, seen)
        else:
            yield from _scores_named(context, name, seen)


def _scores_named(context: Context, name: str, seen: set[str]) -> Iterator[Scores]:
    if name in seen:
        return
    seen.add(name)
    holders, tags = context.facts(NAMES, name), context.facts(TAGS, name)
    if not holders and not tags:
        yield _UNKNOWN
    for holder in holders:
        if holder.data is None:
            yield from _member_scores(context, holder.node.document.root, seen)
        else:
            yield Scores(*holder.data)
    for tag in tags:
        yield from _scores_named(context, tag.data, seen)
