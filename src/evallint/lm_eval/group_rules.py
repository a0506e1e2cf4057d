"""The checks on a group's members, and on the metrics that it aggregates from them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from itertools import chain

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
_SCORING_KEYS = frozenset(("class", "filter_list", "metric_list", "output_type", "process_results"))
_DATA_KEYS = frozenset(("custom_dataset", "dataset_path"))
_WHOLE_TASK_KEYS = frozenset(("dataset_path", "doc_to_text", "doc_to_target"))
_MOST_GROUPS = 200
"""How many groups below one group are looked into."""
_SHORTEST_WORD = 4


@check(piecewise=True)
def members_are_listed_plainly(context: Context, group: Node) -> Iterator[Failure]:
    """The faults that need no other file."""
    for owner in _with_inline_groups(group):
        listed: dict[str, Node] = {}
        for member, name in _named_members(owner):
            if (first := listed.setdefault(name.value, name)) is not name:
                reason = f"{show(name.value)} is listed twice, and the group keeps it once"
                advice = "remove one, or name the member that was meant"
                yield Failure(name, reason, help=advice, related=(("first listed here", first),))
            elif "include" in member.mapping:
                reason = f"{show(name.value)} leans on an include, which is read only at the top of a file"
                advice = "move the member to a file of its own, and list it here by name"
                yield Failure(name, reason, help=advice, related=(("never read", member["include"]),))


@check(piecewise=True)
def members_resolve(context: Context, group: Node) -> Iterator[Failure]:
    names = {name.value: name for name in reversed(list(_references(group)))}
    for name in names.values():
        if context.facts(NAMES, name.value):
            if _leads_to(context, name.value, group["group"].value):
                reason = f"{show(name.value)} makes this group a member of itself"
                yield Failure(
                    name, reason, help="remove it, or give the group and the member different names"
                )
        elif not context.facts(TAGS, name.value):
            yield from _undefined(context, name, group, names)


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


def _named_members(group: Node) -> list[tuple[Node, Node]]:
    return [(member, name) for member in group["task"].items() if (name := _name_of(member)).text]


def _references(group: Node) -> Iterator[Node]:
    """The names, at any depth, of the members that must be defined in another file."""
    for owner in _with_inline_groups(group):
        for member, name in _named_members(owner):
            if "include" not in member.mapping and not _is_inline(member):
                yield name


def _undefined(context: Context, name: Node, group: Node, listed: Collection[str]) -> Iterator[Failure]:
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


def _leads_to(context: Context, start: str, target: object) -> bool:
    """Whether `start` is the group `target`, or a group that holds it at any depth."""
    pending, opened = [start], set[str]()
    while pending and len(opened) < _MOST_GROUPS:
        name = pending.pop()
        holders = context.facts(NAMES, name)
        if holders and holders[0].data is None and name not in opened:
            if name == target:
                return True
            opened.add(name)
            pending += (member.value for member in _references(holders[0].node.document.root))
    return False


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


def _member_scores(context: Context, group: Node, opened: set[str]) -> Iterator[Scores]:
    """What each task below a group reports. It is lazy: the first that fits ends the search."""
    is_overridden = any(not _SCORING_KEYS.isdisjoint(node.mapping) for node in _with_ancestors(group))
    for member in group["task"].items():
        name, given = _name_of(member).text, member.mapping
        if name is None or is_overridden or "include" in given:
            yield _UNKNOWN
        elif "group" in given and _is_inline(member) and not context.facts(NAMES, name):
            yield from _member_scores(context, member, opened)
        # With fewer keys it may be a built-in task, of which it changes a part.
        elif given.keys() >= _WHOLE_TASK_KEYS and not context.facts(NAMES, name):
            yield scores_of(given)
        elif _SCORING_KEYS.isdisjoint(given):
            yield from _scores_named(context, name, opened)
        else:
            yield _UNKNOWN


def _scores_named(context: Context, name: str, opened: set[str]) -> Iterator[Scores]:
    holders = context.facts(NAMES, name)
    tagged = (task for tag in context.facts(TAGS, name) for task in context.facts(NAMES, tag.data))
    is_defined = False
    for holder in chain(holders, tagged):
        is_defined = True
        if holder.data is not None:
            yield Scores(*holder.data)
        elif len(opened) >= _MOST_GROUPS:
            yield _UNKNOWN
        elif holder.file not in opened:
            opened.add(holder.file)
            yield from _member_scores(context, holder.node.document.root, opened)
    if not is_defined:
        yield _UNKNOWN
