"""The checks on a file for `lm-eval run --config`."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import chain

from evallint.adapters.lm_eval.local_data import files_named
from evallint.adapters.lm_eval.pins import own_tree, release_for
from evallint.adapters.lm_eval.releases import built_ins
from evallint.adapters.lm_eval.run_configs import BACK_ENDS, KEYS
from evallint.checks.lm_eval.groups import undefined_name
from evallint.checks.lm_eval.names import NAMES, TAGS
from evallint.checks.lm_eval.settings import with_rename
from evallint.core.files import is_within
from evallint.core.spelling import Suggester, nearest
from evallint.documents.globs import has_wildcard
from evallint.documents.nodes import Node
from evallint.documents.workspace import OutsideProject
from evallint.language.context import Context, Failure
from evallint.language.schemas import bundled_schema, schema_failures
from evallint.language.values import show


def has_valid_options(context: Context, config: Node) -> Iterator[Failure]:
    for fault in schema_failures(bundled_schema("lm-eval-run"), config):
        yield with_rename(fault, config, KEYS) if fault.on_key else fault
    model = config["model"]
    if (
        model.text
        and model.text not in BACK_ENDS
        and (meant := nearest(model.text, BACK_ENDS, likeness=0.88))
    ):
        yield Failure(
            model, f"the harness has no back end {show(model.text)}", help=f"did you mean '{meant}'?"
        )
    release = release_for(context.path, context.workspace)
    for key in (key for key in config.mapping if not release.offers("run key", key)):
        advice = release.history(f"run key {key}")
        yield Failure(config[key], f"{release} has no option {show(key)}", help=advice, on_key=True)


def tasks_are_found(context: Context, config: Node) -> Iterator[Failure]:
    setting = config["include_path"]
    if context.is_invalid(setting) or nearest("include_path", config.mapping.keys() - KEYS):
        return
    folders = [_folders_named(context, node.text) for node in setting.one_or_many() if node.text]
    if None in folders:
        return  # Tasks outside the project may have any name.
    if [] in folders:
        yield Failure(
            setting, f"there is no folder {show(setting.value)}", help="it is relative to the working folder"
        )
        return
    searched = [folder for each in folders for folder in each or ()]
    for node in config["tasks"].one_or_many():
        for name in node.text.split(",") if node.text else ():
            yield from _not_found(context, node, name, searched)


def _starting_folders(context: Context) -> list[str]:
    return [os.path.join(context.workspace.root, ""), context.path]


def _folders_named(context: Context, name: str) -> list[str] | None:
    """From the project's root or from this file. None if it leads out of the project."""
    try:
        paths = [context.workspace.resolve(name, beside) for beside in _starting_folders(context)]
    except OutsideProject:
        return None
    return None if name.startswith(("~", "$")) else list(filter(context.workspace.is_folder, paths))


def _not_found(context: Context, node: Node, name: str, searched: list[str]) -> Iterator[Failure]:
    workspace = context.workspace
    if name.endswith(".yaml") or "/" in name:
        if all(files_named(name, os.path.dirname(at), workspace) == [] for at in _starting_folders(context)):
            yield Failure(node, f"there is no file {show(name)}", help="it is relative to the working folder")
        return
    holders = [*context.facts(NAMES, name), *context.facts(TAGS, name)]
    shipped = built_ins(release_for(context.path, workspace).version)
    if name in shipped or _folders_named(context, name):
        return
    if holders:
        files = [fact.file for fact in holders]
        if not any(
            own_tree(file, workspace) or any(is_within(file, at) for at in searched) for file in files
        ):
            reason = f"{show(name)} is in {workspace.show(files[0])}, which include_path does not reach"
            advice = f"set include_path to {workspace.show(os.path.dirname(files[0]))}"
            # The command line may give the option that is absent here.
            yield Failure(node, reason, help=advice, level=None if searched else "warning")
        return
    own = [fact.node.value for fact in chain(context.all_facts(NAMES), context.all_facts(TAGS))]
    if not (has_wildcard(name) and any(fnmatchcase(other, name) for other in chain(own, shipped))):
        yield from undefined_name(context, node, name, Suggester(own))
