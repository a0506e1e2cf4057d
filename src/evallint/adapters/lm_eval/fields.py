"""The card fields of one score of a task or group, from its definition and the options of a run."""

import math
import re
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

from evallint.adapters import reported
from evallint.adapters.lm_eval.definition import ONLY_FOR_SAMPLING
from evallint.adapters.lm_eval.metrics import GENERATES, METRICS, NO_FILTER
from evallint.adapters.lm_eval.tasks import evaluated_split, is_function, pool_key
from evallint.model.card import Incidental, Unrecorded, Verbatim

type Fields = dict[str, Any]
"""By card field, a mapping of entries, or Unrecorded."""

SETTINGS_OF = {
    "event": ("metric_list", "output_type", "doc_to_target"),
    "unit": ("metric_list",),
    "denominator": ("dataset_path", "task"),
    "query_frame": ("doc_to_text", "num_fewshot"),
    "surfaces": ("generation_kwargs", "output_type"),
    "blocks": ("metadata",),
    "missing_states": ("filter_list",),
    "aggregation": ("aggregate_metric_list", "metric_list"),
    "uncertainty": ("aggregate_metric_list", "metric_list"),
}
"""Each field that the harness's files speak of, and the keys to point at for it."""

INVALID = "[invalid]"
BY_SIZE, EQUAL, BY_SUBGROUP = "by size", "equal", "equal over subgroups"

_NO_ERRORS = Unrecorded("with bootstrap_iters 0, no standard error is computed")
_UNREAD_CODE = Unrecorded("the function's code is not in the project, or cannot be read")
_MATCHING_FILTERS = ("regex", "multi_choice_regex", "regex_pos")
# Others send the temperature on, whatever do_sample says.
_HEEDS_DO_SAMPLE = ("hf", "hf-auto", "huggingface")
_BOOTSTRAPPED = ("bleu", "chrf", "chrf++", "f1", "matthews_corrcoef", "median", "perplexity", "ter")
_PROMPT_KEYS = ("doc_to_text", "doc_to_image", "doc_to_audio", "use_prompt", "description", "gen_prefix")
_ROUNDED_DIGITS = 6


class RunOptions(NamedTuple):
    """The options that bear on one task's scores. The defaults are the harness's; some may be Unrecorded."""

    items: Any = "all"
    are_picked: bool = False
    """The items were chosen one by one, and not from the start of the split."""
    split_size: int | None = None
    shots: Any = None
    """Overrides the task's own count."""
    shot_seed: Any = 1234
    system_instruction: Any = None
    random_seed: Any = 0
    is_chat: Any = False
    is_multiturn: Any = False
    window: Any = Incidental(None)
    """The model's context length."""
    back_end: str = ""
    version: Any = None
    has_errors: bool = True
    """Whether standard errors were computed."""


def task_fields(task: dict[str, Any], metric: str, filter_name: str, run: RunOptions) -> Fields:
    """`task` is a definition. Topics in a comparison are named after the task's own keys."""
    entries = task["metric_list"]
    entry = next((entry for entry in entries if entry["metric"] == metric), None)
    # A function may report under other names than its own.
    options = entry or {"computed_by": [other for other in entries if other["metric"] not in METRICS]}
    steps, aggregation = _steps(task, filter_name), aggregation_of(task, metric)
    event = _pick(task, "output_type", "doc_to_target", "doc_to_choice", "process_results")
    return {
        "event": _exact(
            event
            | {key: value for key, value in options.items() if key != "aggregation"}
            | {"metric": metric, "filter": [_without_defaults(step) for step in steps]}
        ),
        "unit": reported.unit_field(metric, None),
        "denominator": _items(task, run),
        "query_frame": _prompt(task, run),
        "surfaces": _surface(task, run),
        "blocks": {"task_version": stated_version(run.version)}
        | _exact(_pick(task["dataset_kwargs"], "revision")),
        "missing_states": _fallbacks(task, filter_name),
        "aggregation": _exact({"over_items": aggregation}),
        "uncertainty": {"method": _error_method(aggregation) if run.has_errors else _NO_ERRORS},
    }


def aggregation_of(task: dict[str, Any], metric: str) -> Any:
    entries = [entry for entry in task["metric_list"] if entry["metric"] == metric] or task["metric_list"]
    return entries[0].get("aggregation", "mean") if entries else "mean"


def fallback_of(task: dict[str, Any], filter_name: str) -> Any:
    """What a filter gives when it finds no answer. None if it does not look for one."""
    matching = [step for step in _steps(task, filter_name) if step.get("function") in _MATCHING_FILTERS]
    return matching[-1].get("fallback", INVALID) if matching else None


def stated_version(version: Any) -> Any:
    if version in (None, "N/A", "Yaml"):
        return Unrecorded("the task has no metadata.version")
    return str(version).removesuffix(".0")


def item_entries(run: RunOptions) -> dict[str, Any]:
    picked = {"choice_of_items": Unrecorded("a run with --samples does not record which items it took")}
    return {"items": run.items} | (picked if run.are_picked else {})


def subject_of(task: str, metric: str, filter_name: str = NO_FILTER, *, has_rivals: bool = False) -> str:
    """The filter is named only where the task reports the metric under several."""
    return f"{task}/{metric}/{filter_name}" if has_rivals else f"{task}/{metric}"


def _items(task: dict[str, Any], run: RunOptions) -> dict[str, Any]:
    loading = {key: value for key, value in task["dataset_kwargs"].items() if key != "revision"}
    stated = _pick(task, "dataset_name", "custom_dataset", "metadata", "process_docs")
    if "random" in f"{task.get('custom_dataset')} {task.get('process_docs')}":
        stated["random_seed"] = Unrecorded("no seed was set") if run.random_seed is None else run.random_seed
    size = Incidental(None) if run.split_size is None else run.split_size
    return (
        reported.dataset_entries(task.get("dataset_path"))
        | _exact(stated | {"split": evaluated_split(task), "dataset_kwargs": loading or None})
        | item_entries(run)
        | {"split_size": size}
    )


def _prompt(task: dict[str, Any], run: RunOptions) -> dict[str, Any]:
    count = task.get("num_fewshot", 0) if run.shots is None else run.shots
    frame = _pick(task, *_PROMPT_KEYS) | {"system_instruction": run.system_instruction or None}
    if task["output_type"] == "multiple_choice":
        frame |= _pick(task, "target_delimiter")
    elif task.get("gen_prefix"):
        frame["prefix_delimiter"] = task["target_delimiter"]
    if isinstance(run.system_instruction, str) and run.system_instruction and task["description"]:
        frame |= _pick(task, "fewshot_delimiter")
    return {"num_fewshot": count, "shots": _shots(task, run) if count else None} | _exact(frame)


def _surface(task: dict[str, Any], run: RunOptions) -> dict[str, Any]:
    settings = task["generation_kwargs"] | _pick(task, "repeats")
    if run.back_end in _HEEDS_DO_SAMPLE and settings.get("do_sample") is False:
        settings = {key: item for key, item in settings.items() if key not in ONLY_FOR_SAMPLING}
        settings["temperature"] = 0
    chat = run.is_chat
    surface = {"interface": chat if isinstance(chat, Unrecorded) else "chat" if chat else "completion"}
    # A long text is scored a window at a time, so the window is part of the measure.
    window = {"window": run.window} if task["output_type"] == "loglikelihood_rolling" else {}
    return surface | window | _exact(settings)


def _shots(task: dict[str, Any], run: RunOptions) -> dict[str, Any]:
    """What matters only when there are shots."""
    settings, key = task["fewshot_config"], pool_key(task)
    pool = None if key is None else reduce(getitem, key, task)
    stated = {"pool": pool, "as_turns": run.is_multiturn and run.is_chat}
    stated |= _pick(task, "fewshot_delimiter", "target_delimiter")
    stated |= {name: value for name, value in settings.items() if name not in ("split", "samples")}
    return _exact(stated) | ({} if settings.get("sampler") == "first_n" else {"seed": run.shot_seed})


def _steps(task: dict[str, Any], filter_name: str) -> list[dict[str, Any]]:
    steps = next((each.get("filter") for each in task["filter_list"] if each["name"] == filter_name), None)
    return [step for step in steps if type(step) is dict] if type(steps) is list else []


def _fallbacks(task: dict[str, Any], filter_name: str) -> dict[str, Any]:
    if task["output_type"] != GENERATES:
        return {"fallback": "none is needed"}
    fallback = fallback_of(task, filter_name)
    return reported.SCORED_AS_IT_IS if fallback is None else {"fallback": Verbatim(fallback)}


def _without_defaults(step: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value for key, value in step.items() if key != "fallback" and (key, value) != ("group_select", 0)
    }


def _error_method(aggregation: Any) -> str:
    if aggregation in _BOOTSTRAPPED:
        return "bootstrap over items"
    return "standard error of the mean" if aggregation == "mean" else "none"


def _pick(mapping: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: mapping.get(key) for key in keys}


def _exact(entries: dict[str, Any]) -> dict[str, Any]:
    """Code that was not read has only its name, which can show a difference but no agreement."""
    unread = [key for key, value in entries.items() if reported.holds(value, is_function)]
    # A task's file gives a function with all that it uses, and a results file the function alone.
    functions = {
        key: Verbatim(code, excerpt=re.split(r"\n+(?=\S)", code)[0])
        for key, code in entries.items()
        if type(code) is str and code.startswith("def ")
    }
    return reported.exact(entries, unset=()) | functions | {f"code_of_{key}": _UNREAD_CODE for key in unread}


class Member(NamedTuple):
    score: float | None
    size: float | None


def weighting(score: float | None, tasks: list[Member], parts: list[Member]) -> Any:
    """A results file does not record it. `parts` are the direct members, some of which may be groups."""
    scores = [task.score for task in tasks if task.score is not None]
    if score is None or not scores:
        return Unrecorded("it is inferred from scores, and these are missing")
    tolerance = 1e-9 if round(score, _ROUNDED_DIGITS) != score else 1e-4

    def gives_score(members: list[Member], *, by_size: bool) -> bool:
        terms = [(m.score, (m.size or 0) if by_size else 1) for m in members if m.score is not None]
        total = sum(weight for _, weight in terms)
        mean = sum(value * weight for value, weight in terms) / total if total else math.nan
        return math.isclose(mean, score, rel_tol=tolerance, abs_tol=tolerance)

    has_sizes = all(task.size for task in tasks)
    is_equal = gives_score(tasks, by_size=False)
    is_by_size = gives_score(tasks, by_size=True) if has_sizes else len(set(scores)) == 1
    if is_equal:
        # Where both give this score, it can stand beside a score of either kind.
        return Incidental("equal or by size, which agree here") if is_by_size else EQUAL
    if not is_by_size and gives_score(parts, by_size=False):
        return BY_SUBGROUP
    # The harness has no third way.
    if is_by_size or (not has_sizes and min(scores) <= score <= max(scores)):
        return BY_SIZE
    return Unrecorded("neither equal weights nor weights by size give the group's score")
