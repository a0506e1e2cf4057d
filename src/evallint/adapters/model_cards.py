"""Results from the `model-index` of a Hugging Face model card: README.md front matter, or plain YAML."""

import re
from typing import Any

from evallint.adapters import reported
from evallint.adapters.lm_eval.metrics import METRICS
from evallint.adapters.reported import dataset_entries, exact, in_part, scale_of, unit_field
from evallint.documents.nodes import Document, Node
from evallint.documents.workspace import Workspace
from evallint.model.card import Unrecorded
from evallint.model.figure import Figure, read_figure
from evallint.model.run import Result, Run

_GAP = Unrecorded("a model card does not record it")
_EITHER_SCALE = Unrecorded("the card gives this metric in percent elsewhere, so this may be on either scale")
_ERROR_BAR = re.compile(r"±|\+/-")
_SHOT_KEYS = ("num_few_shot", "num_fewshot", "num_shots", "n_shot")
_SHOTS_IN_NAME = re.compile(r"\b(\d{1,3})[- ]?shots?\b", re.IGNORECASE)
# The tools that write these into cards give every rate in percent.
_IN_PERCENT = re.compile(r"open[ _-]?llm[ _-]?leaderboard|\bMTEB ", re.IGNORECASE)


def view(document: Document, workspace: Workspace) -> Document | None:
    return document if document.root["model-index"].items() else None


def runs(document: Document, workspace: Workspace) -> list[Run]:
    models = document.root["model-index"].items()
    return [Run(model["name"].text or "", _results(model), document.source.path) for model in models]


def _results(model: Node) -> list[Result]:
    figures = [
        (result, metric)
        for result in model["results"].items()
        for metric in result["metrics"].items()
        if metric.mapping
    ]
    subjects = reported.told_apart(
        [f"{_task_name(result['dataset'])}/{_metric_name(metric)}" for result, metric in figures],
        [_variant(*figure) for figure in figures],
    )
    in_percent = {_metric_name(metric) for result, metric in figures if _scale(result, metric) == "percent"}
    return [_result(subject, *figure, in_percent) for subject, figure in zip(subjects, figures, strict=True)]


def _result(subject: str, result: Node, metric: Node, in_percent: set[str]) -> Result:
    dataset, name, scale = result["dataset"], _metric_name(metric), _scale(result, metric)
    items = exact(
        {"dataset_name": dataset["config"].text, "split": dataset["split"].text} | _arguments(dataset)
    )
    if dataset["type"].text:
        items = dataset_entries(dataset["type"].text) | items
    if scale == "fraction" and name in in_percent:
        scale = _EITHER_SCALE
    fields = reported.card_fields(
        _GAP,
        event=in_part(_GAP, exact({"metric_config": metric["config"].text} | _arguments(metric))),
        unit=unit_field(name, None) | {"scale": scale},
        denominator=in_part(_GAP, items),
        query_frame=in_part(_GAP, {"num_fewshot": _shots(result, metric)}),
        blocks=in_part(_GAP, {"revision": reported.revision_of(dataset["revision"])}),
        higher_is_better=METRICS[name].higher_is_better if name in METRICS else None,
    )
    places = {"denominator": dataset, "query_frame": dataset["args"], "blocks": dataset["revision"]}
    score = reported.score_of(_number(metric["value"]))
    return reported.result(subject, metric["value"], score, fields, places=places, is_quoted=True)


def _scale(result: Node, metric: Node) -> Any:
    scale = scale_of(_metric_name(metric), _number(metric["value"]))
    writers = " ".join(node.text or "" for node in (*result["source"].children(), result["dataset"]["name"]))
    figure = _figure(metric["value"])
    if (figure and figure.suffix) or (scale == "fraction" and _IN_PERCENT.search(writers)):
        return "percent"
    return scale


def _arguments(owner: Node) -> dict[str, Any]:
    """Trainer writes the dataset's config here, as text."""
    if not owner["args"].mapping:
        return {"args": owner["args"].text}
    return {f"args.{key}": value for key, value in owner["args"].mapping.items() if key not in _SHOT_KEYS}


def _task_name(dataset: Node) -> str:
    return reported.task_name(
        dataset["type"].text or dataset["name"].text or "", dataset["config"].text or ""
    )


def _metric_name(metric: Node) -> str:
    return reported.metric_name(metric["type"].text or metric["name"].text or "")


def _variant(result: Node, metric: Node) -> str:
    shots = _shots(result, metric)
    parts = (
        result["dataset"]["split"].text,
        metric["config"].text,
        None if shots is None else f"{shots}-shot",
    )
    return " ".join(filter(None, parts)) or reported.word(metric["name"].text or "")


def _shots(result: Node, metric: Node) -> int | None:
    for owner in (result["dataset"], metric):
        for key in _SHOT_KEYS:
            if (count := _number(owner["args"][key])) is not None:
                return int(count)
    named = _SHOTS_IN_NAME.search(f"{result['dataset']['name'].text} {metric['name'].text}")
    return int(named[1]) if named else None


def _number(node: Node) -> float | None:
    """On the scale that it is written in: `48.3%` is 48.3."""
    figure = _figure(node)
    return figure.typed.value if figure else node.number


def _figure(node: Node) -> Figure | None:
    return read_figure(node.holding(_ERROR_BAR.split(node.text)[0])) if node.text else None
