"""A HELM run: a folder whose `stats.json` has the scores, with its spec, items and prompts beside it."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from functools import cache, cached_property, partial
from typing import Any

from evallint.adapters import reported
from evallint.adapters.reported import exact
from evallint.core.spelling import counted, listing
from evallint.core.store import digest_of
from evallint.documents.nodes import Document, Node
from evallint.documents.workspace import Workspace
from evallint.language.context import Failure
from evallint.model.card import Hashed, Unrecorded, Verbatim
from evallint.model.field import NoValue, derive, whole_count
from evallint.model.run import Items, Result, Run

type Part = tuple[str, str]
"""A split and a sub-split, which is mostly empty."""

_NO_SPEC = Unrecorded("there is no readable run_spec.json beside the scores")
_ITEMS, _STATE = "per_instance_stats.json", "scenario_state.json"
_NOT_A_SCORE = re.compile(
    r"(num|finish_reason|inference|training)_.*|batch_size|prompt_truncated|max_prob|logprob.*|predicted_index"
)
# Outside language modelling these are of the model's own output.
_OF_TEXT = ("perplexity", "bits_per_byte")
_CALIBRATION = re.compile(r"(ece|platt|selective)_.*")
_LOWER_IS_BETTER = re.compile(
    r"perplexity|bits_per_byte|toxic|ece_\d|bias|distance|difference|\b[wcm]er(\b|_)"
)
_HIGHER_IS_BETTER = re.compile(r"exact_match|acc|f1|rouge|bleu|chr_f|equiv|correct|NDCG|RR@|pass")
_OF_THE_CORPUS = re.compile(r"classification_|perplexity|bits_per_byte|^(ece|platt|selective|bias|bbq)_")
_SAMPLING = ("temperature", "max_tokens", "stop_sequences", "num_outputs", "num_trials", "random")
_NOT_PROMPT = {
    *_SAMPLING,
    "model",
    "model_deployment",
    "max_eval_instances",
    "max_train_instances",
    "eval_splits",
}
# Releases add keys, and a run from before one has its default.
_DEFAULTS = {"chain_of_thought_suffix": "\n", "num_trials": 1, "multi_label": False, "sample_train": True}


def view(document: Document, workspace: Workspace) -> Document | None:
    is_ours = any(stat["name"]["name"].text and stat["count"].exists for stat in document.root.items())
    return document if is_ours else None


def runs(document: Document, workspace: Workspace) -> list[Run]:
    folder = _Folder(document.root, workspace)
    system = folder.adapter["model"].text or reported.folders_above(document.root)[0]
    return [Run(system, folder.results(), document.source.path)]


def _key(stat: Node) -> tuple[str, Part] | None:
    """None for a score under a perturbation."""
    name = stat["name"]
    if name["perturbation"].is_given or not name["name"].text:
        return None
    return name["name"].value, (name["split"].text or "", name["sub_split"].text or "")


def _is_higher_better(metric: str) -> bool | None:
    if _LOWER_IS_BETTER.search(metric):
        return False
    return True if _HIGHER_IS_BETTER.search(metric) else None


class _Folder:
    def __init__(self, root: Node, workspace: Workspace) -> None:
        self._root, self._workspace = root, workspace
        self._spec = reported.json_beside(root, "run_spec.json", workspace) or root.holding(None)
        self.adapter = self._spec["adapter_spec"]
        self._means = {
            key: stat["mean"] for stat in root.items() if (key := _key(stat)) and stat["count"].value
        }

    def results(self) -> list[Result]:
        """The run does not say which metric leads, so all of the test split's do, less those of k guesses."""
        skipped = () if self.adapter["method"].value == "language_modeling" else _OF_TEXT
        keys = [key for key in self._means if not _NOT_A_SCORE.fullmatch(key[0]) and key[0] not in skipped]
        splits = sorted({part[0] for _, part in keys}, key=lambda split: (split != "test", not split, split))
        path = reported.path_beside(self._root, _ITEMS, self._workspace)
        has_items = path is not None and self._workspace.is_file(path)
        results = []
        for name, part in keys:
            metric, node = reported.metric_name(name), self._means[name, part]
            variant = reported.word(f"{'' if part[0] == splits[0] else part[0]} {part[1]}")
            is_aside = _CALIBRATION.fullmatch(name) or (
                "@" in name and (name.partition("@")[0], part) in self._means
            )
            results.append(
                reported.result(
                    "/".join(filter(None, (self._task, metric, variant))),
                    node,
                    reported.score_of(node.number),
                    self._fields(name, part, node.number),
                    hashed=self._hashed,
                    notes=self._notes(part, splits),
                    items=partial(derive, node, partial(self._items, name, part)) if has_items else None,
                    is_mean=not _OF_THE_CORPUS.search(name),
                    size=self._size(part),
                    is_headline=part[0] == splits[0] and not is_aside,
                )
            )
        return results

    @cached_property
    def _task(self) -> str:
        """The run's own name has the model in it."""
        spec = self._spec["scenario_spec"]
        scenario = (self._spec["name"].text or reported.folders_above(self._root)[0]).partition(":")[0]
        if scenario == "commonsense":  # Several datasets go by this one name.
            scenario = spec["args"]["dataset"].text or _class_name(spec).removesuffix("Scenario")
        arguments = [
            (key, each) for key, each in sorted(spec["args"].mapping.items()) if each and each != scenario
        ]
        words = [each if type(each) is str else f"{key}_{each}" for key, each in arguments]
        return reported.word("_".join([scenario, *words]))

    def _mean(self, name: str, part: Part) -> Node:
        return self._means.get((name, part)) or self._root.holding(None)

    def _size(self, part: Part) -> int | None:
        return whole_count(self._mean("num_instances", part))

    def _fields(self, name: str, part: Part, value: float | None) -> dict[str, Any]:
        metric = reported.metric_name(name)
        items = exact({"split": part[0], "sub_split": part[1]}) | {"items": self._size(part) or _NO_SPEC}
        fields = reported.card_fields(
            _NO_SPEC,
            unit=reported.unit_field(metric, value),
            denominator=reported.in_part(_NO_SPEC, items),
            blocks=Unrecorded("HELM records no revision of the data"),
            missing_states=reported.SCORED_AS_IT_IS,
            higher_is_better=_is_higher_better(name),
            **reported.MEAN,
        )
        if _OF_THE_CORPUS.search(name):
            fields |= {"aggregation": exact({"over_items": metric}), "uncertainty": {"method": "none"}}
        if not self.adapter.mapping:
            return fields
        settings = {
            key: item for key, item in self.adapter.mapping.items() if _DEFAULTS.get(key, ...) != item
        }
        prompt = {key: item for key, item in settings.items() if key not in _NOT_PROMPT}
        augmenter = self._spec["data_augmenter_spec"]
        if augmenter["should_augment_train_instances"].value:
            prompt["perturbations"] = augmenter.value
        scenario = self._spec["scenario_spec"]
        return fields | {
            "event": exact({"metric": metric} | self._scorers(name)),
            "denominator": exact({"scenario": _class_name(scenario), "args": scenario.mapping.get("args")})
            | items,
            "query_frame": exact(prompt)
            | {"num_fewshot": self.adapter.mapping.get("max_train_instances", _NO_SPEC)},
            "surfaces": {"temperature": Verbatim(1)} | exact({key: settings.get(key) for key in _SAMPLING}),
        }

    def _scorers(self, name: str) -> dict[str, Any]:
        """A metric that a spec lists by name is one of HELM's basic ones, which have no settings."""
        specs = self._spec["metric_specs"].items()
        if any(
            each.value == name.partition("@")[0] for spec in specs for each in spec["args"]["names"].items()
        ):
            return {}
        own = [spec for spec in specs if "basic_metrics" not in (spec["class_name"].text or "")]
        judges = self._spec["annotators"].items()
        return {"computed_by": {_class_name(spec): spec.mapping.get("args") for spec in own + judges}}

    def _notes(self, part: Part, splits: list[str]) -> Iterator[str]:
        if not self.adapter.mapping:
            yield f"{_NO_SPEC.reason}, so the model and its settings are unknown"
        asked = self.adapter["max_train_instances"].number
        given = self._mean("num_train_instances", part).number
        if asked and given is not None and given < asked:
            yield f"only {given:.3g} of {asked:g} examples fitted in the average prompt ({part[0]})"
        sizes = {
            each: size for name, each in self._means if name == "num_instances" and (size := self._size(each))
        }
        limit = whole_count(self.adapter["max_eval_instances"])
        if limit and limit == sum(sizes.values()):
            shares = listing(f"{size:,} {' '.join(each).strip()}" for each, size in sorted(sizes.items()))
            yield f"the run took a sample of {counted(limit, 'item')} (max_eval_instances)" + (
                f", shared between splits: {shares}" if len(splits) > 1 else ""
            )

    @cached_property
    def _rows(self) -> dict[Part, dict[tuple[str, Any], dict[str, Node]]] | str:
        """By part, then by item and trial, its stats. Or why they cannot be read."""
        file = reported.json_beside(self._root, _ITEMS, self._workspace)
        if file is None or type(file.value) is not list:
            problems = file.document.source.problems if file else []
            return f"cannot be read: {problems[0].message if problems else 'expected a list'}"
        rows: dict[Part, dict[tuple[str, Any], dict[str, Node]]] = defaultdict(lambda: defaultdict(dict))
        for row in file.items():
            attempt = str(row["instance_id"].value), row["train_trial_index"].number
            for stat in row["stats"].items():
                if key := _key(stat):
                    rows[key[1]][attempt][key[0]] = stat
        return rows

    def _items(self, name: str, part: Part) -> Items | None:
        if isinstance(self._rows, str):
            raise self._fault(self._rows, part)
        rows, size = self._rows[part], self._size(part)
        trials = whole_count(self.adapter["num_train_trials"]) or len({trial for _, trial in rows}) or 1
        if size is None and any(name == "num_instances" for name, _ in self._means):
            raise self._fault(f"may not be whole, since the run does not count its {part[0]} split", part)
        if size and len(rows) != size * trials:
            where = f"of the {part[0]} split, but the run scored {size * trials:,}"
            raise self._fault(f"has {counted(len(rows), 'item')} {where}", part)
        stats = [row.get(name) for row in rows.values()]
        if not any(stats) or any(stat and (stat["count"].number or 0) > 1 for stat in stats):
            return None  # The score is of the corpus, or of several values for each item.
        means = [stat["mean"].number if stat else None for stat in stats]
        scores = [math.nan if mean is None else mean for mean in means]
        return Items([item for item, _ in rows], scores, texts=self._texts)

    def _fault(self, reason: str, part: Part) -> NoValue:
        node = self._means.get(("num_instances", part)) if not isinstance(self._rows, str) else None
        return NoValue(Failure(node or self._root[0]["name"], f"{_ITEMS} {reason}"))

    @cached_property
    def _instances(self) -> dict[str, Node]:
        """Read only for a comparison, since the file also holds every prompt and output."""
        state = reported.json_beside(self._root, _STATE, self._workspace)
        found = (request["instance"] for request in state["request_states"].items()) if state else ()
        return {str(each["id"].value): each for each in found if not each["perturbation"].is_given}

    @cached_property
    def _hashed(self) -> Hashed:
        """Equal items stand in for a revision of the data. Only two different runs need them read."""

        @cache
        def parts() -> list[Hashed]:
            keys = ("split", "input", "references")
            items = {name: [each.mapping.get(key) for key in keys] for name, each in self._instances.items()}
            hashed = Hashed(
                digest_of(items), "denominator", "the items differ", ("blocks",), ("denominator",)
            )
            return [hashed] if items else []

        path, doubt = self._root.document.source.path, f"a {_STATE} in each run would show it"
        return Hashed(path, "blocks", "the items are not known to be the same", doubt=doubt, parts=parts)

    def _texts(self, wanted: Collection[Hashable]) -> dict[Hashable, str]:
        return {
            key: each["input"]["text"].text or "" for key, each in self._instances.items() if key in wanted
        }


def _class_name(spec: Node) -> str:
    """Without its module, which releases move."""
    return (spec["class_name"].text or "").rpartition(".")[2]
