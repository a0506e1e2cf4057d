"""The faults in the keys and values of a task or group: its schema, and what its release makes of them."""

from collections.abc import Collection, Iterator
from functools import cache, lru_cache

from evallint.adapters.lm_eval.functions import module_behind
from evallint.adapters.lm_eval.registrations import is_registered
from evallint.adapters.lm_eval.releases import CHANGES, Release
from evallint.adapters.lm_eval.task_view import Task
from evallint.adapters.lm_eval.tasks import is_function
from evallint.core.spelling import listing, nearest
from evallint.documents.edits import rename_key
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.schemas import Schema, bundled_schema, schema_failures
from evallint.language.values import name_of, show

_OF_GROUPS = frozenset(("aggregate_metric_list", "group", "group_alias"))
_READ_BY_THE_INDEX = _OF_GROUPS | {"include", "task_list"}
_CODE_KEYS = (
    "process_docs",
    "process_results",
    "doc_to_text",
    "doc_to_target",
    "doc_to_choice",
    "custom_dataset",
)
_GENERATION_KEYS = frozenset(
    """do_sample max_gen_toks max_new_tokens max_tokens num_beams repetition_penalty temperature top_k top_p
    until""".split()  # noqa: SIM905
)
_OTHER_GENERATION_KEYS = frozenset(("min_new_tokens", "min_tokens", "top_a", "top_n", "num_beam_groups"))
"""Real options of some back end, which are very like one of the above."""


def faults_in_settings(config: Node, release: Release) -> list[Failure]:
    """One for each place."""
    faults = [_reworded(fault, release) for fault in schema_failures(_schema(), config)]
    return list({fault.node.path: fault for fault in faults if fault}.values())


def refused_keys(config: Node, release: Release, *, is_group: bool) -> Iterator[Failure]:
    """Keys that some file of some release may have, but not this one. A group hands its own to its members."""
    known = _schema().contents["$defs"]["settings"]["properties"]
    for key in (key for key in config.mapping if key in known and key != "include"):
        feature = f"group key {key}" if is_group and key in _OF_GROUPS else f"key {key}"
        if release.task_keys and key not in _READ_BY_THE_INDEX:
            is_taken = key in release.task_keys
        else:
            is_taken = release.has(feature) if feature in CHANGES else is_group or key not in _OF_GROUPS
        if is_taken:
            continue
        advice = [_INSTEAD.get(key), release.history(feature) if feature in CHANGES else None]
        subject = f"a {'group' if is_group else 'task'} of {release}" if feature in CHANGES else "a task"
        reason = f"{subject} cannot have {show(key)}, so it does not load"
        yield Failure(config[key], reason, "unknown key", "; ".join(filter(None, advice)), on_key=True)


_INSTEAD = {
    "group": "write 'tag' instead",
    "group_alias": "write 'task_alias' instead",
    "aggregate_metric_list": "move it to a group",
}


def ignored_shot_keys(task: Task) -> Iterator[Failure]:
    settings = task["fewshot_config"]
    for key in (key for key in settings.mapping if not task.release.offers("shot key", key)):
        reason = f"{task.release} ignores {show(key)} in fewshot_config"
        yield Failure(
            settings[key], reason, help=task.release.history(f"shot key {key}"), level="warning", on_key=True
        )


def misspelt_generation_keys(task: Task) -> Iterator[Failure]:
    """Any other key is for the model's back end."""
    settings = task["generation_kwargs"]
    for key in settings.mapping:
        if (meant := _generation_key_like(key)) and meant not in settings.mapping:
            reason = f"{show(key)} is not a setting of the harness, so it is passed on to the model"
            yield renamed(settings[key], meant, reason)._replace(level="warning")


@lru_cache(maxsize=256)
def _generation_key_like(key: str) -> str | None:
    if key in _GENERATION_KEYS or key in _OTHER_GENERATION_KEYS:
        return None
    return nearest(key, _GENERATION_KEYS, likeness=0.8)


def unknown_name(task: Task, node: Node, noun: str, known: Collection[str]) -> Iterator[Failure]:
    """For a filter, metric, aggregation or sampler that the release lacks, unless the project adds it."""
    name, release = node.value, task.release
    if is_registered(noun, name, task.workspace):
        return
    if not release.offers(noun, name):
        yield Failure(node, f"{release} has no {noun} {show(name)}", help=release.history(f"{noun} {name}"))
        return
    meant = misspelling_of(name, frozenset(known))
    offered = sorted(other for other in known if release.offers(noun, other))
    advice = f"did you mean '{meant}'?" if meant else f"use {listing(offered, 'or', most=14)}, or register it"
    fault = Failure(node, f"the harness has no {noun} {show(name)}", help=advice)
    if not _imports_installed_code(task):
        yield fault
    elif meant:
        yield fault._replace(level="warning")


def _imports_installed_code(task: Task) -> bool:
    """Code that is not in the project may register anything."""
    nodes = (task[key] for key in _CODE_KEYS)
    return any(is_function(n.value) and not module_behind(n, task.release, task.workspace) for n in nodes)


@lru_cache(maxsize=1024)
def misspelling_of(word: str, known: frozenset[str]) -> str | None:
    """The known name that a word is very like."""
    meant = None if word in known else nearest(word, known, likeness=0.75)
    return meant if meant and abs(len(meant) - len(word)) <= 2 else None


def renamed(node: Node, meant: str, reason: str) -> Failure:
    return Failure(
        node, reason, "unknown key", f"did you mean '{meant}'?", edits=rename_key(node, meant), on_key=True
    )


def with_rename(fault: Failure, owner: Node, known: Collection[str]) -> Failure:
    """The fix is safe where only one key can be meant, and this file does not have that key already."""
    key, written = str(fault.node.key), fault.node.home.at(owner.path).mapping
    meant = misspelling_of(key, frozenset(known))
    if meant is None or meant in written:
        return fault
    is_alone = nearest(key, set(known) - {meant}, likeness=0.85) is None
    suggestion = renamed(fault.node, meant, fault.reason)._replace(level=fault.level)
    return suggestion if is_alone and nearest(key, [meant], likeness=0.8) else suggestion._replace(edits=())


@cache
def _schema() -> Schema:
    return bundled_schema("lm-eval")


def _reworded(fault: Failure, release: Release) -> Failure | None:
    node, owner = fault.node, fault.node.parent
    if owner is None:
        return fault
    if fault.on_key:
        return _unknown_setting(fault, owner, release)
    if not node.exists:
        return _absent_key(fault, owner, release)
    if node.key == "metadata" and type(node.value) is list:
        if release.has("tasks registered in Python"):
            return None
        is_read = release.has("metadata is read for zero-shot tasks") and not owner["num_fewshot"].value
        stops = is_read or release.has("metadata is merged")
        advice = f"remove the dash; {release} {'stops at a list' if stops else 'finds no version in a list'}"
        return fault._replace(help=advice, level=None if stops else "warning")
    if _is_tolerated(node, owner):
        fault = fault._replace(level="warning")
    if "text" in fault.label and type(node.value) is bool:
        return fault._replace(help=f"the harness reads {node.typed} as {show(node.value)}; put it in quotes")
    if "text" in fault.label and type(node.value) is dict and node.typed.startswith("{"):
        return fault._replace(help="YAML takes a value that starts with { for a mapping; put it in quotes")
    return fault


def _is_tolerated(node: Node, owner: Node) -> bool:
    """Whether the harness does what was meant with a value of the wrong type."""
    if node.key == "aggregation" and "metric_list" in owner.path:
        return True  # It takes the mean.
    if node.key in ("training_split", "validation_split"):
        is_scored = node.key == "validation_split" and not owner["test_split"].is_given
        sources = [
            owner["fewshot_split"],
            owner["fewshot_config"]["samples"],
            owner["fewshot_config"]["split"],
        ]
        sources += [owner["training_split"]] if node.key == "validation_split" else []
        return not is_scored and any(source.is_given for source in sources)
    if node.key == "num_fewshot":
        return type(node.value) is int  # A negative count is none.
    if node.key == "regexes_to_ignore":
        return len(node.text or "") == 1  # Each character is taken for a pattern.
    if node.key == "max_gen_toks":
        return node.value is None or (node.text or "").isdecimal()
    is_flag = node.key in ("weight_by_size", "higher_is_better", "do_sample") or str(node.key).startswith(
        "ignore_"
    )
    return is_flag and (node.value in (None, 0, 1) or (node.text or "").lower() == "true")


def _unknown_setting(fault: Failure, owner: Node, release: Release) -> Failure | None:
    definitions = _schema().contents["$defs"]
    if "aggregate_metric_list" in owner.path:
        known = definitions["aggregate"]["properties"]
    elif owner.key == "fewshot_config":
        known = definitions["settings"]["properties"]["fewshot_config"]["properties"]
        if not release.has("typed fewshot_config"):
            fault = fault._replace(reason=f"{fault.reason}, which {release} ignores", level="warning")
    elif fault.node.key in release.task_keys:
        return None
    else:
        known = definitions["settings"]["properties"]
    return with_rename(fault, owner, known)


def _absent_key(fault: Failure, owner: Node, release: Release) -> Failure | None:
    """A key that is there, but misspelt, is one fault."""
    key = str(fault.node.key)
    if "use_prompt" in owner.mapping and key == "task" and owner.parent is not None:
        return None if release.has("tasks registered in Python") else fault
    typed = next((each for each in owner.mapping if misspelling_of(each, frozenset((key,)))), None)
    return (
        fault
        if typed is None
        else renamed(owner[typed], key, f"unknown key {show(typed)} in {name_of(owner)}")
    )
