"""The harness's own metrics, and which of them a task's config makes it report."""

from collections.abc import Collection
from typing import Any, NamedTuple

from evallint.adapters.lm_eval.tasks import OUTPUT_TYPES, is_function

GENERATES, LIKELIHOOD, ROLLING, CHOOSES = OUTPUT_TYPES
NO_FILTER = "none"


class BuiltInMetric(NamedTuple):
    higher_is_better: bool | None
    aggregation: str
    output_types: tuple[str, ...]
    """Those under which the harness computes it."""


_CHOICE, _LIKELIHOOD, _ROLLING = (CHOOSES,), (LIKELIHOOD,), (ROLLING,)
METRICS = {
    "acc": BuiltInMetric(True, "mean", _CHOICE + _LIKELIHOOD),
    "acc_norm": BuiltInMetric(True, "mean", _CHOICE),
    "acc_bytes": BuiltInMetric(True, "mean", _CHOICE),
    "acc_mutual_info": BuiltInMetric(True, "mean", _CHOICE),
    "brier_score": BuiltInMetric(False, "brier_score", _CHOICE),
    "likelihood": BuiltInMetric(None, "mean", _CHOICE),
    "exact_match": BuiltInMetric(True, "mean", (*_CHOICE, GENERATES)),
    "f1": BuiltInMetric(True, "f1", _CHOICE),
    "mcc": BuiltInMetric(True, "matthews_corrcoef", (*_CHOICE, GENERATES)),
    "perplexity": BuiltInMetric(False, "perplexity", _LIKELIHOOD),
    "word_perplexity": BuiltInMetric(False, "weighted_perplexity", _ROLLING),
    "byte_perplexity": BuiltInMetric(False, "weighted_perplexity", _ROLLING),
    "bits_per_byte": BuiltInMetric(False, "bits_per_byte", _ROLLING),
    "bleu": BuiltInMetric(True, "bleu", (GENERATES,)),
    "chrf": BuiltInMetric(True, "chrf", (GENERATES,)),
    "chrf++": BuiltInMetric(True, "chrf++", (GENERATES,)),
    "ter": BuiltInMetric(False, "ter", (GENERATES,)),
}
_NUMBER, _LABELS, _TEXTS = "a number", "a label and a prediction", "a reference and an answer"
_WEIGHTED, _SPREAD = "a likelihood and a length", "a label and the probabilities"
AGGREGATIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("mean", "median", "nanmean", "perplexity"), (_NUMBER,)),
    **dict.fromkeys(("weighted_perplexity", "bits_per_byte"), (_WEIGHTED,)),
    **dict.fromkeys(("bleu", "chrf", "chrf++", "ter"), (_TEXTS,)),
    "f1": (_LABELS,),
    "matthews_corrcoef": (_LABELS, _TEXTS),
    "brier_score": (_SPREAD,),
    "bypass": (),
}
"""What each takes for an item. With none listed, it takes anything."""
EVALUATE_METRICS = frozenset(
    """accuracy bertscore bleu bleurt brier_score cer character charcut_mt chrf code_eval comet competition_math
    confusion_matrix coval cuad exact_match f1 frugalscore glue google_bleu indic_glue mae mahalanobis mape mase
    matthews_correlation mauve mean_iou meteor mse nist_mt pearsonr perplexity poseval precision r_squared recall
    rl_reliability roc_auc rouge sacrebleu sari seqeval smape spearmanr squad squad_v2 super_glue ter trec_eval
    wer wiki_split xnli xtreme_s""".split()  # noqa: SIM905
)
"""The harness looks any other name up in Hugging Face's evaluate library, which has these."""
_DEFAULT_METRICS = {
    GENERATES: ("exact_match",),
    "multiple_choice": ("acc", "acc_norm"),
    "loglikelihood": ("perplexity", "acc"),
    "loglikelihood_rolling": ("word_perplexity", "byte_perplexity", "bits_per_byte"),
}


class Reported(NamedTuple):
    """A task reports each of its metrics under each of its filters. None is what its own code decides."""

    metrics: list[str] | None
    filters: list[str] | None


def output_type(config: dict[str, Any]) -> str:
    return str(config.get("output_type") or GENERATES)


def metric_entries(config: dict[str, Any]) -> list[dict[str, Any]]:
    if config.get("metric_list") is None:
        return [{"metric": name} for name in _DEFAULT_METRICS.get(output_type(config), ())]
    return _having("metric", config["metric_list"])


def filter_entries(config: dict[str, Any]) -> list[dict[str, Any]]:
    if config.get("filter_list") is None:
        return [{"name": NO_FILTER, "filter": [{"function": "take_first"}]}]
    return _having("name", config["filter_list"])


def scores_of(config: dict[str, Any], returned: Collection[str] | None = None) -> Reported:
    """`returned` has the keys that process_results gives, if they can be seen."""
    if "class" in config:
        return Reported(None, None)
    filters = [entry["name"] for entry in filter_entries(config)] or None
    entries, kind = metric_entries(config), output_type(config)
    if config.get("process_results") is not None:
        return Reported(sorted(returned) if returned else None, filters)
    if any(_names_itself(entry, kind) for entry in entries):
        return Reported(None, filters)
    names = [entry["metric"] for entry in entries]
    return Reported([name for name in names if kind == GENERATES or is_computed(name, kind)] or None, filters)


def is_computed(metric: str, kind: str) -> bool:
    return metric in METRICS and kind in METRICS[metric].output_types


def values_of(metric: str, kind: str) -> str:
    """What one of the harness's own metrics gives for an item, in the words of AGGREGATIONS."""
    if kind == GENERATES and metric != "exact_match":
        return _TEXTS
    return _SPREAD if metric == "likelihood" else AGGREGATIONS[METRICS[metric].aggregation][0]


def _names_itself(entry: dict[str, Any], kind: str) -> bool:
    """Code may return a mapping, whose keys then stand in for the metric's name."""
    is_outside = entry["metric"] not in METRICS or entry.get("hf_evaluate") is True
    return is_function(entry["metric"]) or (kind == GENERATES and is_outside)


def _having(key: str, entries: Any) -> list[dict[str, Any]]:
    listed = entries if type(entries) is list else []
    return [entry for entry in listed if type(entry) is dict and isinstance(entry.get(key), str)]
