"""What a harness file is, and the one namespace of tasks, groups and tags."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from evallint.adapters.lm_eval.functions import signature_behind
from evallint.adapters.lm_eval.metrics import Reported, scores_of
from evallint.adapters.lm_eval.pins import own_tree, release_for
from evallint.adapters.lm_eval.releases import built_ins
from evallint.adapters.lm_eval.tasks import HarnessFile
from evallint.documents.nodes import Node
from evallint.documents.workspace import Workspace
from evallint.language.context import Context, Failure
from evallint.language.facts import Fact, address_of
from evallint.language.values import show


def harness_kind(context: Context, node: Node) -> str | None:
    """`task`, `python task`, `group`, `possible group` or `template`; null for any other file."""
    return node.document.kind if isinstance(node.document, HarnessFile) else None


def includes_resolve(context: Context, node: Node) -> list[Failure]:
    return node.document.faults if isinstance(node.document, HarnessFile) else []


NAMES, TAGS, GROUPS = "harness_names", "harness_tags", "harness_groups"
SCORING_KEYS = frozenset(("class", "filter_list", "metric_list", "output_type", "process_results"))
_IN_A_HARNESS = os.path.join("", "lm_eval", "tasks", "")
_NAMING_KEY = {"task": "task", "python task": "task", "group": "group"}


def registered_name(context: Context, node: Node) -> str | None:
    """The text of the `task` or `group` key under which the harness finds this file."""
    return node.text if _naming_key(node) == node.key else None


def registered_tag(context: Context, node: Node) -> str | None:
    """A group's tags are not registered. A task's `group` is how early releases spell a tag."""
    return node.text if _naming_key(node) == "task" else None


def reported_scores(context: Context, node: Node) -> Reported | None:
    """A task's metrics and filters; null for a group."""
    file = node.document
    if not isinstance(file, HarnessFile) or file.kind == "group":
        return None
    if not file.is_whole:
        return Reported(None, None)

    def find() -> Reported:
        signature = signature_behind(file.root["process_results"], file.release, context.workspace)
        return scores_of(file.data, signature.keys if signature else None)

    own, *templates = file.layers
    if not templates or not SCORING_KEYS.isdisjoint(own.data):
        return find()
    return context.workspace.once(("lm-eval scores", file.release, *(t.source.path for t in templates)), find)


def leaves_built_ins_alone(context: Context, name: Node) -> Iterator[Failure]:
    file = name.document
    if (
        not isinstance(file, HarnessFile)
        or _IN_A_HARNESS in file.source.path
        or _naming_key(name) != name.key
    ):
        return
    release = file.release
    if release.holds(file.source.path) or not (kind := built_ins(release.version).get(name.text or "")):
        return
    reason, advice = (
        f"{show(name.value)} is also a built-in {kind} of {release}",
        "give yours a name of its own",
    )
    if release.has("own tasks replace built-ins"):
        yield Failure(
            name, f"{reason}, which it replaces, in the built-in groups too", help=advice, level="warning"
        )
    else:
        advice += f"; to replace one, {release.history('own tasks replace built-ins')}"
        yield Failure(name, f"{reason}, which runs in place of this one", help=advice)


def name_is_free(context: Context, name: Node) -> Iterator[Failure]:
    """Every definition of a name but the first is at fault, and so is one that a tag also has."""
    if not isinstance(name.value, str):
        return
    holders, tags = context.facts(NAMES, name.value), context.facts(TAGS, name.value)
    address = address_of(name)
    if (len(holders) < 2 and not tags) or _naming_key(name) != name.key:
        return
    first = _first_in_same_tree(holders, address[0], context.workspace)
    if not release_for(address[0], context.workspace).has("key group"):
        tags = [tag for tag in tags if tag.address[2][0] == "tag"]
    tag = _first_in_same_tree((tag for tag in tags if tag.file != address[0]), address[0], context.workspace)
    is_inherited = name.home is not name.document
    place = name.document.root["include"] if is_inherited else name
    subject = f"the {'inherited name' if is_inherited else 'name'} {show(name.value)}"
    if first and first.address != address:
        reason = f"{subject} is already taken, so the harness keeps one of the two and skips the other"
        yield Failure(place, reason, "must be unique", related=(("also defined here", first.node),))
    elif tag:
        reason = f"{subject} is also a tag, and the harness keeps only the one that it reads first"
        yield Failure(place, reason, "must be unique", related=(("used as a tag here", tag.node),))


def _first_in_same_tree(facts: Iterable[Fact], file: str, workspace: Workspace) -> Fact | None:
    """A task of one's own may replace a built-in one, so those two do not clash."""
    tree = own_tree(file, workspace)
    return next((fact for fact in facts if own_tree(fact.file, workspace) == tree), None)


def _naming_key(node: Node) -> str | None:
    """The harness looks for definitions only in files that end in `.yaml`."""
    file = node.document
    if isinstance(file, HarnessFile) and file.source.path.endswith(".yaml"):
        return _NAMING_KEY.get(file.kind)
    return None


def name_fact(context: Context, node: Node) -> tuple[str | None, Reported | None]:
    name = registered_name(context, node)
    return name, reported_scores(context, node) if name else None


def tag_fact(context: Context, node: Node) -> tuple[str | None, Any]:
    return registered_tag(context, node), node.document.root["task"].text
