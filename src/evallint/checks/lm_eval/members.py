"""A group's members: their names, and the tasks that they lead to, with the settings given to them."""

from collections.abc import Iterator
from typing import NamedTuple

from evallint.adapters.lm_eval.releases import Release, built_ins
from evallint.checks.lm_eval.names import NAMES, TAGS
from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.facts import Fact

MOST_GROUPS = 200
"""How many groups below one group are looked into."""
LABELS = frozenset(("tag", "task_alias"))
"""The settings that change nothing in how a member runs."""
_DEFINING_KEYS = frozenset(("class", "custom_dataset", "dataset_path"))
_GROUP_KEYS = frozenset(("aggregate_metric_list", "group", "group_alias", "include", "metadata", "task"))
_WHOLE_TASK_KEYS = frozenset(("dataset_path", "doc_to_text", "doc_to_target"))


class MemberTask(NamedTuple):
    fact: Fact | None
    """None if no file of the project defines it."""
    overrides: dict[str, Node]
    entry: Node
    """The member through which it is reached."""

    @property
    def name(self) -> str:
        return str(self.fact.node.value if self.fact else _name_of(self.entry).value)

    def is_defined_in_place(self, release: Release) -> bool:
        is_complete = "dataset_path" in self.overrides and "include" not in self.entry.mapping
        return is_complete and "task" in self.entry.mapping and self.name not in built_ins(release.version)

    def config(self) -> dict[str, object] | None:
        """None if it cannot be known. It reads the task's file."""
        given = {key: node.value for key, node in self.overrides.items()}
        if self.fact is None:
            # With fewer keys it may be a built-in task, of which they change a part.
            return given if given.keys() >= _WHOLE_TASK_KEYS and "include" not in self.entry.mapping else None
        file = self.fact.node.document
        return file.data | given if getattr(file, "is_whole", False) else None


def with_inline_groups(group: Node) -> Iterator[Node]:
    yield group
    for member in group["task"].items():
        if "group" in member.mapping:
            yield from with_inline_groups(member)


def has_settings(group: Node) -> bool:
    """Whether a group changes how any of its members runs."""
    is_changed = not group.mapping.keys() <= _GROUP_KEYS | LABELS
    return is_changed or any(has_settings(member) for member in group["task"].items() if member.mapping)


def named_members(group: Node) -> list[tuple[Node, Node]]:
    return [(member, name) for member in group["task"].items() if (name := _name_of(member)).text]


def references(group: Node) -> Iterator[Node]:
    """The names, at any depth, of the members that must be defined in another file."""
    for owner in with_inline_groups(group):
        for member, name in named_members(owner):
            if "include" not in member.mapping and not _is_inline(member):
                yield name


def tasks_below(context: Context, group: Node) -> Iterator[MemberTask]:
    """It is lazy, so that a search can end at the first task that fits."""
    overrides: dict[str, Node] = {}
    for owner in _with_ancestors(group.parent):
        overrides |= _overrides(owner)
    return _tasks_of(context, group, overrides, set())


def _tasks_of(
    context: Context, group: Node, outer: dict[str, Node], opened: set[str]
) -> Iterator[MemberTask]:
    """An outer group's settings win over an inner one's, and a listed task's own win over both."""
    overrides = _overrides(group) | outer
    for member in group["task"].items():
        name, given = _name_of(member).text, member.mapping
        if name is None or "include" in given:
            yield MemberTask(None, _overrides(member), member)
        elif "group" in given and _is_inline(member) and not context.facts(NAMES, name):
            yield from _tasks_of(context, member, overrides, opened)
        else:
            yield from tasks_named(context, name, overrides | _overrides(member), member, opened)


def tasks_named(
    context: Context, name: str, overrides: dict[str, Node], entry: Node, opened: set[str]
) -> Iterator[MemberTask]:
    # A name that is defined twice is reported as that, and the harness keeps one.
    names = dict.fromkeys((name, *(tag.data for tag in context.facts(TAGS, name))))
    is_defined = False
    for holder in (holder for each in names for holder in context.facts(NAMES, each)[:1]):
        is_defined = True
        if holder.data is not None:
            yield MemberTask(holder, overrides, entry)
        elif len(opened) >= MOST_GROUPS:
            yield MemberTask(None, {}, entry)
        elif holder.file not in opened:
            opened.add(holder.file)
            yield from _tasks_of(context, holder.node.document.root, overrides, opened)
    if not is_defined:
        yield MemberTask(None, overrides, entry)


def _overrides(owner: Node) -> dict[str, Node]:
    return {key: owner[key] for key in owner.mapping if key not in _GROUP_KEYS}


def _name_of(member: Node) -> Node:
    return member["group" if "group" in member.mapping else "task"] if member.mapping else member


def _is_inline(member: Node) -> bool:
    """Whether a member is defined where it stands. The group above it may supply the dataset."""
    if "group" in member.mapping:
        return "task" in member.mapping
    return any(not _DEFINING_KEYS.isdisjoint(node.mapping) for node in _with_ancestors(member))


def _with_ancestors(node: Node | None) -> Iterator[Node]:
    while node is not None:
        yield node
        node = node.parent
