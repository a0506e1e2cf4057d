"""The files for `lm-eval run --config`, told from other YAML that names a model and tasks."""

from evallint.core.spelling import nearest
from evallint.documents.nodes import Document
from evallint.documents.workspace import Workspace
lazy from evallint.adapters.lm_eval.pins import release_for

_TELLING_KEYS = frozenset(
    """apply_chat_template cache_requests check_integrity confirm_run_unsafe_code fewshot_as_multiturn
    gen_kwargs hf_hub_log_args include_path num_fewshot predict_only wandb_args wandb_config_args
    write_out""".split()  # noqa: SIM905
)
KEYS = _TELLING_KEYS | frozenset(
    """batch_size config device limit log_samples max_batch_size metadata model model_args output_path samples
    seed show_config system_instruction tasks trackio_args trust_remote_code use_cache verbosity""".split()  # noqa: SIM905
)
BACK_ENDS = (
    *("hf", "huggingface", "hf-multimodal", "vllm", "vllm-vlm", "sglang", "gguf", "dummy"),
    *("local-completions", "local-chat-completions", "openai-completions", "openai-chat-completions"),
)
_KNOWN_FOR_EACH_UNKNOWN = 3


def view(document: Document, workspace: Workspace) -> Document | None:
    """Scripts that wrap the harness have files like these, with keys of their own, and those are left alone."""
    config = document.data
    if type(config) is not dict:
        return None
    names_back_end = config.get("model") in BACK_ENDS
    if not names_back_end and ("tasks" not in config or _TELLING_KEYS.isdisjoint(config)):
        return None
    unknown = sum(not nearest(key, KEYS, likeness=0.85) for key in config.keys() - KEYS)
    allowed = (len(config) - unknown) // _KNOWN_FOR_EACH_UNKNOWN if names_back_end else 0
    if unknown > allowed:
        return None
    if type(config.get("tasks")) is list and any(type(task) is dict for task in config["tasks"]):
        return None
    if not release_for(document.source.path, workspace).has("run configs"):
        return None
    source = document.source.as_pyyaml
    return Document(source, document.index, source.data[document.index])
