"""What decides a task's scores, with defaults filled in and all that is cosmetic left out."""

import re
from collections.abc import Mapping
from textwrap import dedent
from typing import Any

from evallint.adapters.lm_eval.metrics import GENERATES, METRICS, filter_entries, metric_entries, output_type
from evallint.adapters.lm_eval.python_code import code_of, local_module, parse_python, plain_code
from evallint.adapters.lm_eval.tasks import HarnessFile, is_function, pool_key
from evallint.documents.workspace import Workspace

# An adapter or a delta is named before the model that it is applied to.
MODEL_KEYS = ("peft", "delta", "pretrained", "model", "path", "engine")
ONLY_FOR_SAMPLING = ("top_p", "top_k", "min_p")

_COSMETIC = frozenset(
    """doc_to_decontamination_query group_alias higher_is_better include metadata should_decontaminate tag
    task_alias unsafe_code""".split()  # noqa: SIM905
)
_HOW_DATA_IS_FETCHED = frozenset(("cache_dir", "download_mode", "num_proc", "token", "trust_remote_code"))
_DEFAULTS = {"description": "", "target_delimiter": " ", "fewshot_delimiter": "\n\n", "repeats": 1}
_INHERITED_BY_SHOTS = ("doc_to_text", "doc_to_target", "doc_to_choice", "gen_prefix", "process_docs")
_DELIMITERS = ("target_delimiter", "fewshot_delimiter")
_OFF_BY_DEFAULT = ("hf_evaluate", "ignore_case", "ignore_numbers", "ignore_punctuation")
_LENGTH_KEYS = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")
_NEVER_PICKS_DATA = frozenset(("version", "config_source", "description", "tokenizer", *MODEL_KEYS))
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")


def definition_in(file: HarnessFile, workspace: Workspace) -> dict[str, Any]:
    """A local `!function` stands as its code, so that an edit to it counts. Any other keeps its tag."""
    return definition(
        {
            key: _with_code(value, file.origins.get(key, file).source.path, workspace)
            for key, value in file.data.items()
        }
    )


def definition(config: dict[str, Any], model_arguments: Mapping[str, Any] = frozendict()) -> dict[str, Any]:
    """Equal for two configs that are scored alike. It also takes the configs that a results file records."""
    given: dict[str, Any] = _plain(_without(config, _COSMETIC))
    if "aggregate_metric_list" in given:
        given["aggregate_metric_list"] = aggregate_entries(given)
    if "class" in given or type(given.get("task")) is list:
        return given
    task: dict[str, Any] = _DEFAULTS | given
    task |= {"output_type": output_type(given), "filter_list": filter_entries(given)}
    task["metric_list"] = sorted(map(_metric, metric_entries(given)), key=lambda entry: entry["metric"])
    task["dataset_kwargs"] = _without(task.get("dataset_kwargs"), _HOW_DATA_IS_FETCHED)
    task["generation_kwargs"] = _generation(task, model_arguments) if task["output_type"] == GENERATES else {}
    task["fewshot_config"] = _shot_overrides(task)
    for owner in (task, task["fewshot_config"]):
        if type(owner.get("doc_to_choice")) is dict:  # Its order gives the labels, and its keys are not read.
            owner["doc_to_choice"] = list(owner["doc_to_choice"].values())
    if picking := _data_arguments(config, task, model_arguments):
        task["metadata"] = picking
    for key in ("dataset_path", "dataset_kwargs"):
        task[key] = _without_dot(task.get(key))
    used = {"test_split" if task.get("test_split") else "validation_split", *(pool_key(task) or ())}
    return _without(task, frozenset(("training_split", "validation_split")) - used)


def aggregate_entries(group: dict[str, Any]) -> list[dict[str, Any]]:
    listed = group.get("aggregate_metric_list")
    entries = [entry for entry in (listed if type(listed) is list else [listed]) if type(entry) is dict]
    return [
        {"aggregation": "mean", "weight_by_size": True}
        | entry
        | ({"filter_list": [entry["filter_list"]]} if isinstance(entry.get("filter_list"), str) else {})
        for entry in entries
    ]


def task_version(config: dict[str, Any]) -> Any:
    metadata = config.get("metadata")
    if type(metadata) is list and metadata:  # As in 0.4.0.
        metadata = metadata[0]
    return _plain(metadata.get("version")) if type(metadata) is dict else None


def _without(mapping: Any, keys: frozenset[str]) -> dict[str, Any]:
    entries = mapping.items() if type(mapping) is dict else ()
    return {key: value for key, value in entries if key not in keys and value is not None}


def _metric(entry: dict[str, Any]) -> dict[str, Any]:
    if recorded := re.match(r"def (\w+)\(", entry["metric"]):
        entry = entry | {"metric": recorded[1], "code": entry["metric"]}
    usual = {"aggregation": METRICS[entry["metric"]].aggregation} if entry["metric"] in METRICS else {}
    stated = _without(entry, _COSMETIC | {"weight_by_size"})
    return usual | {key: item for key, item in stated.items() if item or key not in _OFF_BY_DEFAULT}


def _generation(task: dict[str, Any], model_arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The task's length wins over the model's, and a temperature alone means sampling."""
    stated = _without(task.get("generation_kwargs"), frozenset(("seed",)))
    lengths = (*map(stated.get, _LENGTH_KEYS), model_arguments.get("max_gen_toks"), 256)
    stops, temperature = stated.get("until", task["fewshot_delimiter"]), stated.get("temperature", 0)
    settings = {"do_sample": temperature != 0, "temperature": 0} | _without(stated, frozenset(_LENGTH_KEYS))
    settings["max_gen_toks"] = next(length for length in lengths if length is not None)
    settings["until"] = sorted(set(map(str, stops if type(stops) is list else [stops])))
    is_greedy = not settings["do_sample"] and temperature == 0
    return _without(settings, frozenset(ONLY_FOR_SAMPLING if is_greedy else ()))


def _data_arguments(
    config: dict[str, Any], task: dict[str, Any], model_arguments: Mapping[str, Any]
) -> dict[str, Any]:
    """A `custom_dataset` is called with the metadata, into which a run copies the model's arguments."""
    code = task.get("custom_dataset")
    given = _without(_plain(config.get("metadata")), _NEVER_PICKS_DATA) if code else {}
    return {key: item for key, item in given.items() if key not in model_arguments or repr(key) in str(code)}


def _without_dot(value: Any) -> Any:
    """`./data` is `data`."""
    if type(value) is dict:
        return {key: _without_dot(item) for key, item in value.items()}
    if type(value) is list:
        return list(map(_without_dot, value))
    return value.removeprefix("./") if type(value) is str else value


def _shot_overrides(task: dict[str, Any]) -> dict[str, Any]:
    """Recent releases record what the shots inherit from the task, and earlier ones do not."""
    inherited = {key: task.get(key) for key in _INHERITED_BY_SHOTS + _DELIMITERS}
    inherited |= {"split": task.get("fewshot_split"), "sampler": "default"}
    settings = _without(task.get("fewshot_config"), frozenset())
    return {key: value for key, value in settings.items() if not _is_same(value, inherited.get(key))}


def _is_same(recorded: Any, own: Any) -> bool:
    """Below the top level a results file names a function, where at the top it gives the code."""
    named = re.fullmatch(r"<function (\w+)>", recorded) if isinstance(recorded, str) else None
    if type(recorded) is dict and type(own) is dict:
        return list(recorded.values()) == list(own.values())
    return bool(recorded == own or (named and isinstance(own, str) and own.startswith(f"def {named[1]}(")))


def _plain(value: Any) -> Any:
    if type(value) is dict:
        return {key: _plain(item) for key, item in value.items()}
    if type(value) is list:
        return list(map(_plain, value))
    if isinstance(value, str) and not is_function(value):
        return _recorded_code(value) if value.lstrip(" ").startswith("def ") else _ADDRESS.sub("", value)
    return int(value) if type(value) is float and value.is_integer() else value


def _recorded_code(text: str) -> str:
    try:
        # A prompt may begin with `def` too, and then every character of it counts.
        return text if "{{" in text else plain_code(parse_python(dedent(text)))
    except SyntaxError:
        return text


def _with_code(value: Any, beside: str, workspace: Workspace) -> Any:
    if type(value) is dict:
        entries = {key: _with_code(item, beside, workspace) for key, item in value.items()}
        if is_function(value.get("metric")):
            # Its scores are reported under the function's name.
            entries |= {"metric": value["metric"].rpartition(".")[2], "code": entries["metric"]}
        return entries
    if type(value) is list:
        return [_with_code(item, beside, workspace) for item in value]
    if not is_function(value):
        return value
    module_name, _, name = value.rpartition(".")
    module = local_module(module_name, beside, workspace)
    return (code_of(name, module, workspace) if module and module.may_have(name) else None) or value
