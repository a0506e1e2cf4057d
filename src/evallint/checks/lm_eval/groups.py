"""The checks on a group's members, and on the metrics that it aggregates from them."""

import os
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any

from evallint.adapters.lm_eval.metrics import NO_FILTER, Reported, scores_of
from evallint.adapters.lm_eval.pins import own_tree, release_for
from evallint.adapters.lm_eval.releases import NEWEST, Release, built_ins, releases_with
from evallint.adapters.lm_eval.tasks import harness_file
from evallint.checks.lm_eval.members import (
    MOST_GROUPS,
    MemberTask,
    named_members,
    references,
    tasks_below,
    tasks_named,
    with_inline_groups,
)
from evallint.checks.lm_eval.names import GROUPS, NAMES, SCORING_KEYS, TAGS, harness_kind, registered_name
from evallint.core.spelling import Suggester, listing, nearest
from evallint.documents.nodes import Node
from evallint.documents.workspace import Workspace
from evallint.language.context import Context, Failure
from evallint.language.facts import Fact, address_of
from evallint.language.values import show

_MOST_CANDIDATES = 500


def group_outline(context: Context, name: Node) -> list[Any]:
    """The members' names and, unless a setting bears on them, the aggregated scores.

    With these a sound group is passed without reading its file again.
    """
    group = name.document.root
    is_plain = SCORING_KEYS.isdisjoint(group.mapping) and all(member.text for member in group["task"].items())
    wanted = [score for entry in group["aggregate_metric_list"].one_or_many() for score in _wanted_by(entry)]
    return [[member.value for member in references(group)], wanted if is_plain else None]


def members_are_sound(context: Context, node: Node) -> Iterable[Failure]:
    """At the group's name, what needs other files; at its first member, what does not."""
    if node.key == "group":
        return _unresolved(context, node)
    return _faults_in_listing(context, node.document.root) if harness_kind(context, node) == "group" else ()


def _unresolved(context: Context, title: Node) -> Iterator[Failure]:
    outline = _outline_of(context, title)
    if outline and all(
        _is_defined(context, m) and not _leads_to(context, m, title.value) for m in outline[0]
    ):
        return
    if harness_kind(context, title) != "group":
        return
    group = title.document.root
    names = {name.value: name for name in reversed(list(references(group)))}
    for name in names.values():
        if not _is_defined(context, name.value):
            yield from _undefined(context, name, group, names)
        elif _leads_to(context, name.value, title.value):
            reason = f"{show(name.value)} makes this group a member of itself"
            yield Failure(name, reason, help="remove it, or give the group and the member different names")


def aggregates_are_reported(context: Context, title: Node) -> Iterator[Failure]:
    release = release_for(context.path, context.workspace)
    members, wanted = _outline_of(context, title) or ((), None)
    if wanted is not None:
        tasks = (
            [task for name in members for task in tasks_named(context, name, {}, title, set())]
            if wanted
            else []
        )
        if not any(_unreported(title, tasks, metric, named, release) for metric, named in wanted):
            return
    for owner in with_inline_groups(title.document.root) if harness_kind(context, title) == "group" else ():
        for entry in owner["aggregate_metric_list"].one_or_many():
            tasks = list(tasks_below(context, owner))
            faults = (_unreported(entry, tasks, *score, release) for score in _wanted_by(entry))
            yield from islice(filter(None, faults), 1)


def _faults_in_listing(context: Context, group: Node) -> Iterator[Failure]:
    release = release_for(group.document.source.path, context.workspace)
    for owner in with_inline_groups(group):
        listed: dict[str, Node] = {}
        for member, name in named_members(owner):
            is_variant = bool(member.mapping) and release.has("repeated members")
            if (first := listed.setdefault(name.value, name)) is not name and not is_variant:
                reason = f"{show(name.value)} is listed twice, and {release} keeps it once"
                advice = "remove one, or name the member that was meant"
                yield Failure(name, reason, help=advice, related=(("first listed here", first),))
            elif "include" in member.mapping and not release.has("include in a member"):
                reason = (
                    f"{show(name.value)} leans on an include, which {release} reads only at the top of a file"
                )
                advice = f"move the member to a file of its own; {release.history('include in a member')}"
                yield Failure(name, reason, help=advice, related=(("never read", member["include"]),))


def _outline_of(context: Context, title: Node) -> Any:
    address = address_of(title)
    return next((fact.data for fact in context.facts(GROUPS, title.text) if fact.address == address), None)


def _is_defined(context: Context, name: str) -> bool:
    return bool(context.facts(NAMES, name) or context.facts(TAGS, name))


def _wanted_by(entry: Node) -> list[tuple[str, str | None]]:
    """The metric under each filter that is named. None is any filter."""
    metric, filters = entry["metric"].text, [node.text for node in entry["filter_list"].one_or_many()]
    return [(metric, filter_name) for filter_name in filters or [None]] if metric else []


def _undefined(context: Context, name: Node, group: Node, listed: Collection[str]) -> Iterator[Failure]:
    path = name.document.source.path
    unlisted = context.once(
        (Suggester, group.document.index),
        lambda: Suggester(sorted(_names_beside(context, path) - {*listed, group["group"].text})),
    )
    if former := _former_names(context.former).get(name.value):
        reason = f"{show(name.value)} is not a task, group or tag in this project"
        advice = f"it was in {context.workspace.show(former)} before this change; restore or remove it"
        yield Failure(name, reason, "no longer defined", advice)
    else:
        yield from undefined_name(context, name, name.value, unlisted)


def undefined_name(context: Context, node: Node, name: str, suggest: Suggester) -> Iterator[Failure]:
    """For a name that no file of the project defines."""
    release = release_for(context.path, context.workspace)
    if release.has("tasks registered in Python"):
        return
    if own_tree(context.path, context.workspace):
        yield Failure(
            node, f"{show(name)} is not a task, group or tag in this project", "not defined", suggest(name)
        )
        return
    known = built_ins(release.version)
    if name in known:
        return
    reason = f"{show(name)} is not a task, group or tag in this project or in {release}"
    if others := releases_with(name):
        advice = f"it is built in from {others[0]} to {others[-1]} ({release.provenance})"
    else:
        alike = (other for other in known if other[:2] == name[:2] and abs(len(other) - len(name)) <= 2)
        meant = nearest(
            name,
            sorted(alike, key=lambda other: abs(len(other) - len(name)))[:_MOST_CANDIDATES],
            likeness=0.85,
        )
        advice = suggest(name) or (f"did you mean '{meant}'?" if meant else "")
    # The built-in names of a later release are not known.
    yield Failure(node, reason, "not defined", advice, level="warning" if release.version > NEWEST else None)


def _names_beside(context: Context, path: str) -> set[str]:
    """The tasks and groups that are defined in the same folder as a file."""

    def by_folder() -> dict[str, list[Fact]]:
        folders: dict[str, list[Fact]] = {}
        for fact in context.all_facts(NAMES):
            folders.setdefault(os.path.dirname(fact.file), []).append(fact)
        return folders

    folder, once = os.path.dirname(path), context.workspace.once
    facts = once("lm-eval names by folder", by_folder).get(folder, ())
    return once(("lm-eval names", folder), lambda: {fact.node.value for fact in facts})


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
            for node in file.root[key].one_or_many()
            if node.text
        }

    return former.once("lm-eval names", read)


def _leads_to(context: Context, start: str, target: object) -> bool:
    """Whether `start` is the group `target`, or a group that holds it at any depth."""
    pending, opened = [start], set[str]()
    while pending and len(opened) < MOST_GROUPS:
        name = pending.pop()
        outlines = context.facts(GROUPS, name)
        if outlines and name not in opened and outlines[0].file == context.facts(NAMES, name)[0].file:
            if name == target:
                return True
            opened.add(name)
            pending += outlines[0].data[0]
    return False


def _unreported(
    entry: Node, tasks: list[MemberTask], metric: str, named: str | None, release: Release
) -> Failure | None:
    """If some of the tasks do not report this score."""
    filter_name = named or (None if release.has("groups aggregate every filter") else NO_FILTER)
    metrics: set[str] = set()
    filters: set[str] = set()
    lacking: list[MemberTask] = []
    for task in tasks:
        scores = _scores_of(task)
        if scores.metrics is not None and metric not in scores.metrics:
            metrics.update(scores.metrics)
        elif filter_name and scores.filters is not None and filter_name not in scores.filters:
            filters.update(scores.filters)
        else:
            continue
        lacking.append(task)
    if not lacking:
        return None
    score, advice = show(metric), f"report {listing(map(show, sorted(metrics)))}"
    if filters:
        score += f" under the filter {show(filter_name)}" + ("" if named else f", the default of {release}")
        advice = f"have the filters {listing(map(show, sorted(filters)))}"
    if len(lacking) == len(tasks):
        return Failure(
            entry, f"no member reports {score}, so the group gets no such score", help=f"the members {advice}"
        )
    reason = f"{score} is missing from {len(lacking):,} of {len(tasks):,} members, so only the rest count"
    names = listing((show(task.name) for task in lacking[:3]), most=3) + (
        " and others" if len(lacking) > 3 else ""
    )
    return Failure(
        entry, reason, help=f"add it to {names}, or aggregate what all members report", level="warning"
    )


def _scores_of(task: MemberTask) -> Reported:
    if task.fact is not None and SCORING_KEYS.isdisjoint(task.overrides):
        return Reported(*task.fact.data)
    config = task.config()
    return Reported(None, None) if config is None else scores_of(config)


def group_fact(context: Context, node: Node) -> tuple[str | None, list[Any] | None]:
    name = registered_name(context, node)
    return name, group_outline(context, node) if name else None
