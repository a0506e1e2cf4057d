"""A results file of the harness as a run, with a result for each score of each task and group."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from evallint.adapters import reported
from evallint.adapters.lm_eval.fields import (
    BY_SUBGROUP,
    EQUAL,
    INVALID,
    SETTINGS_OF,
    Fields,
    Member,
    aggregation_of,
    fallback_of,
    item_entries,
    stated_version,
    subject_of,
    task_fields,
    weighting,
)
from evallint.adapters.lm_eval.metrics import GENERATES, METRICS, NO_FILTER
from evallint.adapters.lm_eval.run_settings import RunSettings, number_at
from evallint.core.findings import Location
from evallint.core.store import digest_of
from evallint.documents.nodes import Document, Node
from evallint.documents.workspace import Workspace
from evallint.model.card import Card, Hashed, Incidental, Score, Unrecorded
from evallint.model.field import flag
from evallint.model.run import Result, Run
lazy from evallint.adapters.lm_eval.samples import LoggedTask, SampleLog

_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?")
_RUN_OPTIONS = frozenset(("model_args", "num_fewshot", "bootstrap_iters"))
_NOT_SCORES = frozenset(("alias", "name", "sample_count", "sample_len", "samples"))
_OLD_NAMES = {"ppl": "perplexity"}

# A task's hash covers each item's document, target and prompt, but not its choices, images or sounds.
_DOCUMENTS = Hashed(
    "",
    "denominator",
    "the documents in the sample logs differ",
    settles=("denominator", "blocks.revision"),
    moved_by=("blocks", "aggregation.members"),
)
_TARGETS = Hashed(
    "",
    "event",
    "the right answers in the sample logs differ",
    settles=("event.doc_to_target",),
    moved_by=("event.doc_to_choice", "query_frame.use_prompt", "blocks"),
)
_IN_PROMPT = ("doc_to_text", "use_prompt", "description", "gen_prefix", "system_instruction", "shots")
_PROMPTS = Hashed(
    "",
    "query_frame",
    "the prompts in the sample logs differ",
    settles=(
        *(f"query_frame.{entry}" for entry in (*_IN_PROMPT, "prefix_delimiter", "fewshot_delimiter")),
        "surfaces.interface",
    ),
    moved_by=("query_frame", "event.doc_to_target", "event.doc_to_choice", "event.output_type", "blocks"),
)
_WHOLE = Hashed(
    "",
    "denominator",
    "the task hashes, which cover the items, their prompts and their answers, differ",
    settles=_DOCUMENTS.settles + _TARGETS.settles + _PROMPTS.settles,
    moved_by=_DOCUMENTS.moved_by + _PROMPTS.moved_by,
)
_REORDERED = "several GPUs log items in another order; keep the sample logs beside the results to settle it"


class Reported(NamedTuple):
    """One score in the file."""

    task: str
    metric: str
    filter_name: str
    node: Node
    value: float | None
    error: float | None


def view(document: Document, workspace: Workspace) -> Document | None:
    """Other tools have `results` and `versions` too: lighteval, with `config_general`, is one."""
    root = document.root
    is_run = "model" in root["config"].mapping and not _RUN_OPTIONS.isdisjoint(root["config"].mapping)
    tasks = root["results"].mapping.keys()
    names_tasks = any(not tasks.isdisjoint(root[key].mapping) for key in ("configs", "versions"))
    is_ours = (is_run or names_tasks) and tasks and "config_general" not in root.mapping
    return document if is_ours and any(map(_figures_in, root["results"].children())) else None


def runs(document: Document, workspace: Workspace) -> list[Run]:
    return [Results(document, workspace).run()]


class Results:
    def __init__(self, document: Document, workspace: Workspace) -> None:
        self._root = root = document.root
        self._path, self._workspace = document.source.path, workspace
        self._settings = RunSettings(root)
        self._figures = {
            figure[:3]: figure for scores in root["results"].children() for figure in _figures_in(scores)
        }
        self._log = cache(self._find_log)

    def run(self) -> Run:
        filters = Counter(key[:2] for key in self._figures)
        inner = {(name, *key[1:]) for key in self._figures for name in self._below(key[0])}
        results = {
            key: self._result(figure, has_rivals=filters[key[:2]] > 1, is_headline=key not in inner)
            for key, figure in self._figures.items()
        }
        for key, figure in self._figures.items():
            if shares := self._shares(figure):
                members = [(results[(task, *key[1:])], share) for task, share in shares.items()]
                sizes = [member.size for member, _ in members]
                results[key] = results[key]._replace(
                    members=members,
                    is_mean=all(member.is_mean for member, _ in members),
                    size=sum(filter(None, sizes)) if all(sizes) else None,
                )
        system = self._settings.system or os.path.basename(self._path)
        return Run(system, list(results.values()), self._path, self._time())

    def _result(self, figure: Reported, *, has_rivals: bool, is_headline: bool) -> Result:
        is_mean = self._is_mean(figure.task, figure.metric)
        log = self._log(figure.task) if is_mean else None
        return Result(
            self._card(figure, has_rivals=has_rivals),
            figure.node,
            items=partial(log.items, *figure[1:3]) if log else None,
            is_mean=is_mean,
            size=self._settings.size(figure.task),
            is_headline=is_headline,
        )

    def _time(self) -> str:
        if (seconds := number_at(self._root["date"])) is not None and 0 < seconds < 2**32:
            return datetime.fromtimestamp(seconds, UTC).isoformat()
        stamp = _STAMP.search(os.path.basename(self._path))
        return stamp[0][:11] + stamp[0][11:].replace("-", ":") if stamp else ""

    def _is_mean(self, task: str, metric: str) -> bool:
        if metric == "bypass":  # A run with --predict_only scores nothing.
            return False
        if (defined := self._settings.definition(task)) is not None:
            return aggregation_of(defined, metric) in ("mean", "nanmean")
        return metric in METRICS and METRICS[metric].aggregation == "mean"

    def _find_log(self, task: str) -> SampleLog | None:
        rows = self._root["samples"][task].value or None
        path = self._path if rows else self._log_path(task)
        if not path or self._parts(task):
            return None
        scores, defined = self._root["results"][task], self._settings.definition(task)
        figures = _figures_in(scores)
        filters = dict.fromkeys(each["name"] for each in (defined["filter_list"] if defined else ()))
        filters |= dict.fromkeys(figure.filter_name for figure in figures)
        logged = LoggedTask(
            scores,
            list(dict.fromkeys(each.metric for each in figures if self._is_mean(task, each.metric))),
            {name: (defined and fallback_of(defined, name)) or INVALID for name in filters},
            self._settings.size(task),
            self._settings.task_hash(task),
            writes_answers=defined is not None and defined["output_type"] == GENERATES,
            may_skip_metrics=defined is None or "process_results" in defined,
            has_stable_hashes=self._has_stable_hashes(task),
        )
        return SampleLog(path, logged, self._workspace, rows)

    def _log_path(self, task: str) -> str | None:
        folder, name = os.path.split(self._path)
        stamp = _STAMP.search(name) or self._only_stamp
        path = os.path.join(folder, f"samples_{task}_{stamp[0]}.jsonl") if stamp else ""
        return path if path and os.sep not in task and self._workspace.is_file(path) else None

    @cached_property
    def _only_stamp(self) -> re.Match[str] | None:
        """A results file that was renamed still owns the logs beside it, if its folder holds just one run."""
        names = self._workspace.names_in(os.path.dirname(self._path))
        logs = (_STAMP.search(name) for name in names if name.startswith("samples_"))
        stamps = {stamp[0]: stamp for stamp in logs if stamp}
        is_alone = len(stamps) == 1 and sum(name.endswith(".json") for name in names) == 1
        return stamps.popitem()[1] if is_alone else None

    def _shares(self, group: Reported) -> dict[str, float]:
        """Each task's share of a group's score. Empty for a task, and where the file does not tell."""
        tasks = self._scored_below(group)
        if not tasks or any(name not in self._root["results"].mapping for name in self._below(group.task)):
            return {}
        weights = self._weighting(group)
        if weights == BY_SUBGROUP:
            parts = [part for name in self._parts(group.task) if (part := self._like(name, group))]
            return _normalised(
                {task: share for part in parts for task, share in self._shares_within(part, tasks).items()}
            )
        return _normalised({task: 1 if weights == EQUAL else self._settings.size(task) for task in tasks})

    def _shares_within(self, part: Reported, tasks: list[str]) -> dict[str, float]:
        """Groups that list each other would never end."""
        if part.task in tasks:
            return {part.task: 1.0}
        return self._shares(part) if len(self._scored_below(part)) < len(tasks) else {}

    def _card(self, figure: Reported, *, has_rivals: bool) -> Card:
        subject = subject_of(*figure[:3], has_rivals=has_rivals)
        tasks = self._scored_below(figure) or [figure.task]
        value = figure.value
        fields = self._task_fields(figure) if tasks == [figure.task] else self._group_fields(figure, tasks)
        fields["unit"] = reported.unit_field(figure.metric, value)
        if type(fields["surfaces"]) is dict:
            fields["surfaces"] |= self._settings.model_notes
        direction = self._root["higher_is_better"][figure.task][figure.metric]
        notes = self._notes(tasks) + (() if value is not None else (reported.NOT_A_NUMBER,))
        return Card(
            subject,
            {**fields, "higher_is_better": flag(direction)},
            subject=subject,
            score=None if value is None else Score(value, figure.error),
            proofs=self._settings.proofs,
            hashed=self._hashed(tasks),
            notes=notes,
            locate=lambda field: self._locate(figure, field),
        )

    def _task_fields(self, figure: Reported) -> Fields:
        run = self._settings.options(figure.task)
        if (defined := self._settings.definition(figure.task)) is not None:
            return task_fields(defined, *figure[1:3], run)
        is_old = not self._root["configs"].exists
        gap = Unrecorded("the old format does not record it" if is_old else "the file has no config for it")
        description = self._root["config"]["description_dict"][figure.task].text
        prompt = {"num_fewshot": Unrecorded() if run.shots is None else run.shots}
        return reported.card_fields(
            gap,
            denominator=reported.in_part(gap, item_entries(run)),
            query_frame=reported.in_part(
                gap, prompt | reported.exact({"description": description}, unset=())
            ),
            blocks={"task_version": stated_version(run.version), "revision": None if is_old else gap},
            aggregation={"over_items": gap},
        )

    def _group_fields(self, figure: Reported, tasks: list[str]) -> Fields:
        """A group's own `n-shot` is not used: it can say 0 while its members say 5."""
        members = {task: self._figures[(task, *figure[1:3])] for task in tasks}
        fields = reported.pooled_fields({task: self._task_fields(member) for task, member in members.items()})
        # Not every release records it, and the members' versions say more.
        stated = stated_version(self._settings.version(figure.task))
        fields["blocks"]["group_version"] = Incidental(None) if isinstance(stated, Unrecorded) else stated
        fields["aggregation"] |= {"members": sorted(tasks), "weights": self._weighting(figure)}
        # A group file lists tags and subgroups, which a results file has expanded.
        fields["aggregation"] |= dict.fromkeys(("listed_members", "filter_list"), Incidental(None))
        return fields

    def _weighting(self, group: Reported) -> Any:
        def members(names: list[str]) -> list[Member]:
            figures = {name: self._like(name, group) for name in names}
            return [
                Member(each.value if each else None, self._settings.size(name))
                for name, each in figures.items()
            ]

        return weighting(group.value, members(self._scored_below(group)), members(self._parts(group.task)))

    def _like(self, task: str, other: Reported) -> Reported | None:
        return self._figures.get((task, *other[1:3]))

    def _parts(self, group: str) -> list[str]:
        return [
            part.value
            for part in self._root["group_subtasks"][group].items()
            if part.text not in (None, group)
        ]

    def _below(self, group: str) -> list[str]:
        reached = dict.fromkeys(pending := self._parts(group))
        for name in pending:
            news = [part for part in self._parts(name) if part not in reached]
            reached |= dict.fromkeys(news)
            pending += news
        return [name for name in reached if name != group]

    def _scored_below(self, group: Reported) -> list[str]:
        return [name for name in self._below(group.task) if not self._parts(name) and self._like(name, group)]

    def _hashed(self, tasks: list[str]) -> Hashed | None:
        hashes = {task: self._settings.task_hash(task) for task in tasks}
        if not all(hashes.values()):
            return None
        versions = (stated_version(self._settings.options(task).version) for task in tasks)
        # The same items stand in for a version that neither run has.
        unversioned = ("blocks.task_version",) if all(type(each) is Unrecorded for each in versions) else ()
        # The hash takes each item once for each filter.
        filters = sorted(
            {len((self._settings.definition(task) or {}).get("filter_list", ())) for task in tasks}
        )
        chat = {"the chat templates": self._settings.chat_format}
        is_stable = all(map(self._has_stable_hashes, tasks))

        def parts() -> list[Hashed]:
            contents = [log.contents if (log := self._log(task)) else () for task in sorted(tasks)]
            if not all(contents):
                return []
            documents, targets, prompts = map(digest_of, zip(*contents, strict=True))
            return [
                _DOCUMENTS._replace(digest=documents, settles=_DOCUMENTS.settles if is_stable else ()),
                _TARGETS._replace(digest=targets, settles=_TARGETS.settles + unversioned),
                _PROMPTS._replace(digest=prompts, setup=chat),
            ]

        return _WHOLE._replace(
            digest=digest_of(hashes),
            settles=_WHOLE.settles + unversioned,
            setup=chat | {"the filters": filters} | ({} if is_stable else {"the images or sounds": hashes}),
            doubt=_REORDERED if self._settings.had_several_gpus else "",
            parts=cache(parts),
        )

    def _has_stable_hashes(self, task: str) -> bool:
        """An image or a sound is hashed by its address in memory."""
        return self._root["configs"][task].mapping.keys().isdisjoint(("doc_to_image", "doc_to_audio"))

    def _notes(self, tasks: list[str]) -> tuple[str, ...]:
        sizes, limit = self._root["n-samples"], self._settings.limit
        used = sum(self._settings.size(task) or 0 for task in tasks)
        whole = sum(number_at(sizes[task]["original"]) or 0 for task in tasks)
        # One wording for the whole run, so that it is said once.
        if limit and (not used or (used < whole and len(self._root["results"].mapping) > 1)):
            return (f"the run took only part of each task (--limit {limit:g})",)
        return reported.share_run(used, whole)

    def _locate(self, figure: Reported, field: str) -> Location:
        config = self._root["configs"][figure.task]
        places = [config[key] for key in SETTINGS_OF.get(field, ())]
        if field == "query_frame":
            places.append(self._root["config"]["num_fewshot"])
        return next((place for place in places if place.exists), figure.node).locate()


def _figures_in(scores: Node) -> list[Reported]:
    """Keys are `metric,filter`, or in the old format the metric. NaN and "N/A" are scores with no value."""
    figures = []
    for key, value in scores.mapping.items():
        metric, comma, filter_name = key.partition(",")
        number = number_at(scores[key])
        is_score = number is not None or type(value) is float or comma or value in ("NaN", "N/A", "Infinity")
        if is_score and key not in _NOT_SCORES and not metric.endswith("_stderr"):
            error = number_at(scores[f"{metric}_stderr{comma}{filter_name}"])
            name = _OLD_NAMES.get(metric, metric)
            figures.append(
                Reported(str(scores.key), name, filter_name or NO_FILTER, scores[key], number, error)
            )
    return figures


def _normalised(weights: Mapping[str, float | None]) -> dict[str, float]:
    known = {task: weight for task, weight in weights.items() if weight}
    total = sum(known.values())
    return {task: weight / total for task, weight in known.items()} if len(known) == len(weights) else {}
