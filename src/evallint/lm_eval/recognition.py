"""Telling the harness's files from all the other YAML that says `task`, `group` or `include`."""

from __future__ import annotations

from typing import Any

from evallint.documents.scalars import Tagged
from evallint.spelling import nearest

FUNCTION_TAG = "!function"
OUTPUT_TYPES = ("generate_until", "loglikelihood", "loglikelihood_rolling", "multiple_choice")

_TELLING_KEYS = frozenset(
    """aggregate_metric_list doc_to_choice doc_to_decontamination_query doc_to_target doc_to_text
    fewshot_config fewshot_delimiter fewshot_split group_alias should_decontaminate task_alias""".split()  # noqa: SIM905
)
KNOWN_KEYS = _TELLING_KEYS | frozenset(
    """class custom_dataset dataset_kwargs dataset_name dataset_path description doc_to_audio doc_to_image
    filter_list gen_prefix generation_kwargs group include metadata metric_list num_fewshot output_type
    process_docs process_results recipe repeats tag target_delimiter task task_list test_split training_split
    unsafe_code use_prompt validation_split""".split()  # noqa: SIM905
)
_COMMON_WORDS = frozenset("class description group include metadata recipe repeats tag task".split())  # noqa: SIM905
ENTRY_KEYS = frozenset(("task", "group", "include", "dataset_path", "doc_to_text", "metric_list"))
"""Every file of the harness has one of these."""

# lmms-eval is a fork whose task files look the same and follow other rules.
_KEYS_OF_FORKS = frozenset(
    ("doc_to_messages", "doc_to_visual", "lmms_eval_specific_kwargs", "model_specific_prompt_kwargs")
)


def is_function(value: Any) -> bool:
    return type(value) is Tagged and value.tag == FUNCTION_TAG


def may_inherit(written: dict[str, Any]) -> bool:
    """Whether a file's `include` is worth following to learn what the file is."""
    return "include" in written and ("task" in written or "group" in written or _is_mostly_known(written))


def is_harness_config(merged: dict[str, Any]) -> bool:
    """With no telling sign, a file must have the shape of a group or an heir, and few foreign keys."""
    if not _KEYS_OF_FORKS.isdisjoint(merged):
        return False
    if _has_telling_sign(merged):
        return _is_mostly_known(merged) or is_function(merged.get("class"))
    task, group, include = merged.get("task"), merged.get("group"), merged.get("include")
    if isinstance(group, str) and type(task) is list:
        return all(isinstance(m, str | dict | None) for m in task) and 2 * _foreign(merged) < len(merged)
    if isinstance(task, str) and isinstance(include, str | list):
        has_own_word = not (KNOWN_KEYS - _COMMON_WORDS).isdisjoint(merged)
        return 2 * _foreign(merged) < len(merged) if has_own_word else not _foreign(merged)
    return False


def may_be_group(merged: dict[str, Any]) -> bool:
    """A group whose members are not a list under `task`. Other tools' files look the same."""
    has_members = isinstance(merged.get("task"), str) or type(merged.get("tasks")) is list
    return has_members and isinstance(merged.get("group"), str) and not _foreign(merged)


def _foreign(config: dict[str, Any]) -> int:
    """How many keys are not the harness's, nor a slip for one."""
    return sum(not nearest(key, KNOWN_KEYS, likeness=0.85) for key in config.keys() - KNOWN_KEYS)


def _has_telling_sign(config: dict[str, Any]) -> bool:
    if not _TELLING_KEYS.isdisjoint(config) or config.get("output_type") in OUTPUT_TYPES:
        return True
    metrics = config.get("metric_list")
    if type(metrics) is list and any(type(entry) is dict and "metric" in entry for entry in metrics):
        return True
    return any(
        key.startswith("doc_to_") or (key in KNOWN_KEYS and is_function(value))
        for key, value in config.items()
    )


def _is_mostly_known(config: dict[str, Any]) -> bool:
    return 2 * len(KNOWN_KEYS.intersection(config)) >= len(config)
