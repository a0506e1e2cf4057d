"""An Inspect log as a run, with a result for each scorer, reducer and metric."""

import json
import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

from evallint.adapters import reported
from evallint.adapters.inspect_logs import JUDGES, Row, kind_of, rows_of
from evallint.core.findings import EvallintError, Location
from evallint.core.store import digest_of
from evallint.documents.nodes import Document, Node
from evallint.documents.workspace import Workspace
from evallint.language.context import Failure
from evallint.language.values import name_of, show
from evallint.model.card import Card, Incidental, Score, Unrecorded, Verbatim
from evallint.model.field import Field
from evallint.model.run import Items, Result, Run

_SPREAD = re.compile(r"(?:.*[_/])?(?:stderr|std|var)\d*")
_MEANS = ("accuracy", "mean", "all")
_LIMITS = ("message_limit", "token_limit", "turn_limit", "time_limit", "working_limit", "cost_limit")
# Settings that decide how fast a run goes and what it logs, and not what the model says.
_OPERATIONAL = re.compile(
    r"max_(?:\w*retries|connections|samples|tasks|subprocesses|sandboxes)|\w*timeout|adaptive_connections"
    r"|cache|cache_prompt|batch|\w*logprobs|extra_headers|log_\w+"
)
_NOT_IN_VITALS = Unrecorded("vitals records an R call, and not what it did")
_ENDINGS = {"started": "it is still running, or was killed", "cancelled": "it was cancelled"}


def runs(document: Document, workspace: Workspace) -> list[Run]:
    return [Log(document, workspace).run()]


def _reducer(name: str, release: tuple[int, ...]) -> Callable[[list[float]], float] | None:
    """How an item's scored epochs become one score. None for a reducer of the user's own."""
    if not (counting := re.fullmatch(r"(at_least|pass_at|pass_k)_(\d{1,6})", name)):
        plain: dict[str, Any] = {"median": statistics.median, "mode": statistics.mode, "max": max, "min": min}
        return plain.get(name)
    kind, k = counting[1], int(counting[2])

    def reduce(scores: list[float]) -> float:
        total, right = len(scores), sum(score >= 1 for score in scores)
        if kind == "at_least":
            return float(right >= k)
        if total < k:
            return 1.0 if release < (0, 3, 221) else math.nan
        if kind == "pass_k":
            return math.comb(right, k) / math.comb(total, k)
        return 1 - math.comb(total - right, k) / math.comb(total, k)

    return reduce


class Log:
    def __init__(self, document: Document, workspace: Workspace) -> None:
        self._workspace, self._document, self._root = workspace, document, document.root
        self._spec = self._root["eval"]
        self._task = (self._spec["task"].text or "task").rpartition("/")[2]
        self._config = self._spec["config"]
        self._entries = self._expect(self._expect(self._root["results"], dict)["scores"], list).items()
        self._epochs = int(self._config["epochs"].number or 1)
        self._version = self._spec["packages"]["inspect_ai"].text
        self._release = tuple(map(int, re.findall(r"\d{1,9}", self._version or "9")[:3]))
        # The R package writes its own calls where Inspect has names and arguments.
        self._is_vitals = any(
            step["params"].mapping.keys() & {"1", "solver_chat"}
            for step in self._root["plan"]["steps"].items()
        )

    def run(self) -> Run:
        judges = [(entry, self._grader(entry)) for entry in self._entries]
        system = self._spec["model"].text or ""
        graders = [Field(entry["name"], "given", name) for entry, names in judges for name in names]
        return Run(
            system,
            [result for entry in self._entries for result in self._results(entry)],
            self._document.source.path,
            _in_utc(self._spec["created"].text or ""),
            self._failure(),
            min(graders, key=lambda grader: grader.value != system, default=None),
            self._task,
        )

    def _expect(self, node: Node, kind: type) -> Node:
        if node.is_given and type(node.value) is not kind:
            message = f"the log is damaged: {name_of(node)} is not a {'list' if kind is list else 'mapping'}"
            raise EvallintError(message, node.locate())
        return node

    def _failure(self) -> Field[str] | None:
        status = self._root["status"]
        if self._root["invalidated"].value is True:
            return Field(self._root["invalidated"], "given", "some of its samples were marked as invalid")
        if status.value == "success":
            return None
        error = (self._root["error"]["message"].text or "").strip().partition("\n")[0]
        ending = f"it stopped on the error {show(error)}" if error else f"its status is {show(status.value)}"
        return Field(status, "given", _ENDINGS.get(str(status.value) if status.exists else "started", ending))

    @cached_property
    def _rows(self) -> Field[list[Row]]:
        """Absent for a log that kept no samples, and unknown for one that has only some."""
        samples = self._expect(self._root["samples"], list)
        rows = rows_of(self._document, self._workspace)
        if rows is None or (not rows and self._config["log_samples"].value is False):
            return Field(samples, "absent")
        # A sample that was run again is logged again, and the later one counts.
        rows = list({row[:2]: row for row in rows}.values())
        total, results = self._root["results"]["total_samples"], self._root["results"]
        planned = total.number or len(self._spec["dataset"]["sample_ids"].items()) * self._epochs or len(rows)
        planned -= len(results["early_stopping"]["early_stops"].items())
        if len(rows) == planned:
            return Field(samples, "given", rows)
        reason = f"the log holds {len(rows):,} samples, but the run had {planned:,.0f}"
        return Field(samples, "unknown", fault=Failure(total, reason))

    @cached_property
    def _ids(self) -> dict[str, str]:
        """Inspect's ids may be mere positions, so an item is known by its content if that is unique."""
        contents = {row.id: row.content for row in self._rows.value or ()}
        counts = Counter(contents.values())
        return {id_: f"{text}:{id_}" if counts[text] > 1 else text for id_, text in contents.items()}

    def _results(self, entry: Node) -> Iterator[Result]:
        metrics = self._expect(self._expect(entry, dict)["metrics"], dict).children()
        errors = [each for each in metrics if re.fullmatch(r"(?:bootstrap_)?stderr\d*", str(each.key))]
        error = max(errors, key=lambda each: bool(each["params"]["cluster"].text), default=None)
        items = self._items(entry, (error["params"]["cluster"].text or "") if error else "")
        mean = _mean_of(items.value)
        for position, metric in enumerate(each for each in metrics if not _SPREAD.fullmatch(str(each.key))):
            name, stated = str(metric.key).removeprefix("inspect_ai/"), metric["value"].number
            is_fraction = items.value is None or not any(score > 1 for score in items.value.scores)
            is_percent = name == "accuracy" and is_fraction and (self._is_vitals or (stated or 0) > 1)
            scale = 100 if is_percent else 1
            is_mean = self._is_plain_mean(entry, metric, name) or (
                name in _MEANS and stated is not None and math.isclose(mean, stated)
            )
            own_error = error if name in _MEANS else None
            stated_error = own_error["value"].number if own_error else None
            fields = self._fields(entry, metric, name, own_error)
            if name == "accuracy" and is_fraction:
                fields["unit"]["scale"] = "percent" if is_percent else "fraction"
                fields["higher_is_better"] = True
            subject = self._subject(entry, "acc" if name == "accuracy" else name)
            card = Card(
                subject,
                fields,
                subject=subject,
                score=None if stated is None else Score(stated, stated_error),
                proofs=self._proofs,
                notes=self._notes + ((reported.NOT_A_NUMBER,) if stated is None else ()),
                locate=partial(self._locate, metric),
            )
            size = entry["scored_samples"].number
            is_named = self._root["results"]["headline"]["metric"].value == metric.key
            yield Result(
                card,
                metric["value"],
                None if items.state == "absent" else partial(_scaled, items, scale),
                is_mean,
                None if size is None else int(size),
                is_headline=position == 0 or is_mean or is_named,
            )

    def _is_plain_mean(self, entry: Node, metric: Node, name: str) -> bool:
        """Whether the log shows that the score must be its items' mean, so that any other is an error."""
        declared = json.dumps([self._spec["scorers"].value or 0, self._spec["metrics"].value or 0])
        is_own = f'{name}"' in declared and f'"inspect_ai/{name}"' not in declared and not self._is_vitals
        has_options = "to_float" in metric["params"].mapping or metric["group"].is_given
        # With partial credit these depend on a threshold, which the log does not record.
        has_threshold = self._reducer_of(entry).startswith(("at_least", "pass_")) and any(
            0 < score != 1 for score in self._scores(entry)
        )
        is_unreduced = self._config["epochs_reducer"].value == [] and self._epochs > 1
        return name in ("accuracy", "mean") and not (is_own or has_options or has_threshold or is_unreduced)

    def _reducer_of(self, entry: Node) -> str:
        return entry["reducer"].text or self._config["epochs_reducer"][0].text or "mean"

    def _scores(self, entry: Node) -> list[float]:
        """A scorer that gives a mapping has an entry for each of its keys."""
        scorer, key = _scorer_of(entry), entry["name"].text
        values = (row.scores.get(scorer, (math.nan,))[0] for row in self._rows.value or ())
        return [value.get(key, math.nan) if type(value) is dict else value for value in values]

    def _items(self, entry: Node, cluster: str) -> Field[Items]:
        rows, name = self._rows.value, self._reducer_of(entry)
        reduce = _reducer(name, self._release)
        if rows is None or not (reduce or name == "mean"):
            return Field(entry, "unknown" if self._rows.fault else "absent", fault=self._rows.fault)
        scorer, scores = _scorer_of(entry), self._scores(entry)
        answers: list[Any] = [row.scores.get(scorer, (None, None))[1] for row in rows]
        if all(map(math.isnan, scores)) and any(type(r.scores.get(scorer, (0,))[0]) is dict for r in rows):
            return Field(entry, "absent")
        if reduce:
            epochs: dict[str, list[float]] = {row.id: [] for row in rows}
            for row, score in sorted(zip(rows, scores, strict=True), key=lambda pair: pair[0].epoch.zfill(9)):
                epochs[row.id] += [] if math.isnan(score) else [score]
            rows = list({row.id: row for row in rows}.values())
            scores, answers = [reduce(epochs[row.id]) if epochs[row.id] else math.nan for row in rows], []
        scored = [row.id for row, score in zip(rows, scores, strict=True) if not math.isnan(score)]
        size = entry["scored_samples"]
        if size.number not in (None, len(set(scored)), len(scored)) or (not scored and not size.is_given):
            claim = f"the run scored {size.number:,.0f}" if size.number is not None else "it states a result"
            reason = f"{len(set(scored)):,} of the log's items have a score from {show(scorer)}, but {claim}"
            return Field(entry, "unknown", fault=Failure(size, reason))
        ids = [self._ids[row.id] for row in rows]
        texts = reported.questions_of(ids, [row.question for row in rows])
        answers = answers if any(answer is not None for answer in answers) else []
        # A row with no answer on record must not look like one that repeats another's.
        answers = [row[:2] if answer is None else answer for row, answer in zip(rows, answers, strict=False)]
        return Field(entry, "given", Items(ids, scores, partial(_labels, rows), cluster, texts, answers))

    def _subject(self, entry: Node, metric: str) -> str:
        """The scorer and the reducer are named only where they tell two scores apart."""
        scorers = {_scorer_of(each) for each in self._entries}
        names = [_scorer_of(entry)] if len(scorers) > 1 else []
        names += [entry["name"].value] if entry["name"].text not in (None, _scorer_of(entry)) else []
        has_rivals = len(set(map(self._reducer_of, self._entries))) > 1
        names += [self._reducer_of(entry)] if has_rivals and self._reducer_of(entry) != "mean" else []
        return "/".join([self._task, metric, *names])

    def _grader(self, entry: Node) -> list[str]:
        """The models that grade for a scorer. Inspect's own judges fall back on the model under test."""
        options = entry["params"]
        role = options["model_role"]["name"].text or options["model_role"].text or "grader"
        is_judge = kind_of(_scorer_of(entry)) in JUDGES
        named = [each for each in options.children() if re.search("model$|grader$|judge$", str(each.key))]
        for source in (*named, self._spec["model_roles"][role], *([self._spec["model"]] if is_judge else [])):
            if names := [name for each in source.one_or_many() if (name := each.text or each["model"].text)]:
                return names
        return []

    def _fields(self, entry: Node, metric: Node, name: str, error: Node | None) -> dict[str, Any]:
        scorer, reducer, config = _scorer_of(entry), self._reducer_of(entry), self._config
        graders = self._grader(entry)
        scoring = {"metric": "acc" if name == "accuracy" else name, "scorer": scorer, "grader": graders}
        scoring |= {"grader_settings": _role(self._spec["model_roles"]["grader"])} if graders else {}
        scores_errors = config["score_on_error"].value and self._release >= (0, 3, 248)
        missing = {
            "errors": "scored" if scores_errors else "left out",
            "retry_on_error": config["retry_on_error"].value or None,
            "fail_on_error": Incidental(config.mapping.get("fail_on_error")),
        }
        if kind_of(scorer) in JUDGES:
            missing["unparsed_verdict"] = "wrong" if self._release < (0, 3, 245) else "left out"
        method = "standard error of the mean" if error and error.key == "stderr" else "bootstrap over items"
        return self._shared_fields | {
            "event": _exact(scoring)
            | {"scorer_options": _exact(entry["params"].mapping) or None}
            | {"metric_options": _exact(metric["params"].mapping) or None}
            | ({"grader": _NOT_IN_VITALS} if self._is_vitals and "graded" in scorer else {}),
            "unit": {"per": "document", "scale": Incidental(None)},
            "missing_states": missing,
            "aggregation": {"over_items": Verbatim("mean" if name in _MEANS else name)}
            | ({} if reducer == "mean" else _exact({"over_epochs": reducer, "epochs": self._epochs})),
            "uncertainty": {
                "method": method if error else "none",
                "cluster": error and error["params"]["cluster"].text,
            },
        }

    @cached_property
    def _shared_fields(self) -> dict[str, Any]:
        spec, dataset = self._spec, self._spec["dataset"]
        generation = spec["model_generate_config"].mapping | self._root["plan"]["config"].mapping
        generation = {key: value for key, value in generation.items() if not _OPERATIONAL.fullmatch(key)}
        steps = self._root["plan"]["steps"].items()
        prompt = _exact({"system_instruction": generation.pop("system_message", None)})
        prompt |= _exact({"solvers": [step["solver"].text for step in steps]})
        prompt |= {f"step_{i}": _exact(step["params"].mapping) or None for i, step in enumerate(steps, 1)}
        seed = Incidental(generation.pop("seed", None))
        roles = {role.key: _role(role) for role in spec["model_roles"].children() if role.key != "grader"}
        limits = {key: self._config[key].value or None for key in (*_LIMITS, "max_messages", "approval")}
        sandbox = spec["sandbox"]["type"].text or spec["sandbox"][0].text
        surfaces = _exact(generation | limits | {"sandbox": sandbox, "model_roles": roles}) | {"seed": seed}
        changes = (
            each for update in self._root["config_updates"].items() for each in update["changes"].items()
        )
        for name in (str(change["name"].value) for change in changes):
            if not _OPERATIONAL.fullmatch(name):
                surfaces[name] = Unrecorded("it was changed during the run")
        if self._is_vitals or not steps:
            gap = _NOT_IN_VITALS if steps else Unrecorded("the log has no plan")
            prompt, surfaces = {"solvers": gap}, {"generation": gap}
        rows, chosen = self._rows.value or (), len(dataset["sample_ids"].items())
        contents = sorted({(self._ids[row.id], row.choices) for row in rows})
        no_items = Unrecorded("the log does not hold all its samples")
        return {
            "denominator": reported.dataset_entries(dataset["name"].text or dataset["location"].text)
            | {
                "split": Unrecorded("Inspect does not record it"),
                "items": "all" if chosen == dataset["samples"].value else chosen or no_items,
                "hash_of_items": Verbatim(digest_of(contents)[:12]) if rows else no_items,
            },
            "query_frame": prompt
            | {
                "num_fewshot": Unrecorded("Inspect has no such setting"),
                "task_args": _exact(spec["task_args"].mapping) or None,
            },
            "surfaces": {"interface": "chat"} | surfaces,
            "blocks": {
                "task_version": str(spec["task_version"].value or 0),
                "inspect_release": Incidental(self._version),
                "commit": Incidental(spec["revision"]["commit"].text),
            },
            "repeats": self._epochs,
        }

    @cached_property
    def _proofs(self) -> dict[str, str]:
        """These settle the split and the number of shots, which matter only against another framework."""
        fields = self._shared_fields
        proofs = (
            {"denominator": digest_of(fields["denominator"]["hash_of_items"])} if self._rows.value else {}
        )
        has_plan = not isinstance(fields["query_frame"]["solvers"], Unrecorded)
        return proofs | ({"query_frame": digest_of(fields["query_frame"])} if has_plan else {})

    @cached_property
    def _notes(self) -> tuple[str, ...]:
        dataset = self._spec["dataset"]
        return reported.share_run(len(dataset["sample_ids"].items()), dataset["samples"].number or 0)

    def _locate(self, metric: Node, field: str) -> Location:
        places = {
            "denominator": self._spec["dataset"],
            "query_frame": self._root["plan"]["steps"],
            "surfaces": self._root["plan"]["config"],
            "blocks": self._spec["task_version"],
            "missing_states": self._config,
        }
        return places.get(field, metric).locate(on_key=True)


def _scorer_of(entry: Node) -> str:
    return entry["scorer"].text or entry["name"].text or ""


def _role(role: Node) -> list[Any]:
    """Its models with their settings, less addresses and keys."""
    return [
        [
            each["model"].text,
            {k: v for k, v in each["config"].mapping.items() if not _OPERATIONAL.fullmatch(k)},
        ]
        for each in role.one_or_many()
    ]


def _exact(settings: dict[str, Any]) -> dict[str, Any]:
    """Newer logs spell out defaults that older ones leave out. An empty text may replace a default."""
    stated = {key: value for key, value in settings.items() if (key, value) != ("tool_calls", "loop")}
    return reported.exact(stated, unset=([], {}))


def _labels(rows: Sequence[Row], key: str) -> list[str] | None:
    labels = [row.metadata[key] for row in rows if key in row.metadata]
    return labels if len(labels) == len(rows) else None


def _mean_of(items: Items | None) -> float:
    means = items.means().values() if items else ()
    return sum(means) / len(means) if means else math.nan


def _scaled(items: Field[Items], scale: int) -> Field[Items]:
    if items.value is None or scale == 1:
        return items
    return Field(items.node, "given", items.value._replace(scores=[s * scale for s in items.value.scores]))


def _in_utc(time: str) -> str:
    try:
        return datetime.fromisoformat(time).astimezone(UTC).isoformat()
    except ValueError, OverflowError:
        return time
