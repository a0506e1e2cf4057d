"""The checks on a group's members, and on the metrics that it aggregates from them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator

from evallint.documents.nodes import Node
from evallint.documents.workspace import Workspace
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check
from evallint.language.values import show
from evallint.lm_eval.members import (
    MOST_GROUPS,
    MemberTask,
    named_members,
    references,
    tasks_below,
    with_inline_groups,
)
from evallint.lm_eval.metrics import Scores, scores_of
from evallint.lm_eval.name_rules import FOLDERS, NAMES, TAGS
from evallint.lm_eval.reading import harness_file, one_or_many
from evallint.lm_eval.releases import release_for
from evallint.spelling import did_you_mean, listing, nearest

_SCORING_KEYS = frozenset(("class", "filter_list", "metric_list", "output_type", "process_results"))
_SHORTEST_WORD = 4


@check(piecewise=True)
def members_resolve(context: Context, group: Node) -> Iterator[Failure]:
    names = {name.value: name for name in reversed(list(references(group)))}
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
    for owner in with_inline_groups(group):
        for entry in one_or_many(owner["aggregate_metric_list"]):
            metric = entry["metric"].text
            filters = [node.text for node in one_or_many(entry["filter_list"])] or [None]
            for filter_name in filters if metric else ():
                if fault := _unreported(context, owner, entry, str(metric), filter_name):
                    yield fault
                    break


@check(piecewise=True)
def members_are_listed_plainly(context: Context, group: Node) -> Iterator[Failure]:
    """The faults that need no other config."""
    release = release_for(group.document.source.path, context.workspace)
    for owner in with_inline_groups(group):
        listed: dict[str, Node] = {}
        for member, name in named_members(owner):
            is_variant = bool(member.mapping) and release.numbers_repeated_members
            if (first := listed.setdefault(name.value, name)) is not name and not is_variant:
                reason = f"{show(name.value)} is listed twice, and the group keeps it once"
                advice = "remove one, or name the member that was meant"
                yield Failure(name, reason, help=advice, related=(("first listed here", first),))
            elif "include" in member.mapping and not release.reads_member_includes:
                reason = f"{show(name.value)} leans on an include, which is read only at the top of a file"
                advice = "move the member to a file of its own; such includes worked up to release 0.4.3"
                yield Failure(name, reason, help=advice, related=(("never read", member["include"]),))


def _undefined(context: Context, name: Node, group: Node, listed: Collection[str]) -> Iterator[Failure]:
    folder = os.path.dirname(name.document.source.path)
    unlisted = {fact.data for fact in context.facts(FOLDERS, folder)} - {*listed, group["group"].text}
    reason = f"{show(name.value)} is not a task, group or tag in this project"
    if former := _former_names(context.base).get(name.value):
        advice = f"{context.workspace.show(former)} defined it before this change; restore it, or remove the member"
        yield Failure(name, reason, "no longer defined", advice)
    elif release_for(name.document.source.path, context.workspace).tree:
        yield Failure(name, reason, "not defined", did_you_mean(name.value, unlisted))
    # Elsewhere it may be one of the harness's built-in tasks, unless it is plainly a slip.
    elif meant := next((other for other in sorted(unlisted) if _is_slip(name.value, other)), None):
        yield Failure(name, reason, "not defined", f"did you mean '{meant}'?", level="warning")


def _former_names(former: Workspace | None) -> dict[str, str]:
    """The tasks, groups and tags that the changed files defined, each with its file."""
    if former is None:
        return {}

    def read() -> dict[str, str]:
        paths = (path for path in sorted(former.overlay) if path.endswith(".yaml"))
        return {
            node.value: file.source.path
            for file in filter(None, (harness_file(path, former) for path in paths))
            for key in (("group",) if file.kind == "group" else ("task", "tag"))
            for node in one_or_many(file.root[key])
            if node.text
        }

    return former.once("lm-eval names", read)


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
    while pending and len(opened) < MOST_GROUPS:
        name = pending.pop()
        holders = context.facts(NAMES, name)
        if holders and holders[0].data is None and name not in opened:
            if name == target:
                return True
            opened.add(name)
            pending += (member.value for member in references(holders[0].node.document.root))
    return False


def _unreported(
    context: Context, group: Node, entry: Node, metric: str, filter_name: str | None
) -> Failure | None:
    metrics: set[str] = set()
    filters: set[str] = set()
    for scores in map(_scores_of, tasks_below(context, group)):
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


def _scores_of(task: MemberTask) -> Scores:
    if task.fact is not None and _SCORING_KEYS.isdisjoint(task.overrides):
        return Scores(*task.fact.data)
    config = task.config()
    return Scores(None, None) if config is None else scores_of(config)
