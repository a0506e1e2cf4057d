"""promptfoo's configs, told from other YAML, and its output as a run for each prompt and provider."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

from evallint.adapters import reported
from evallint.core.findings import EvallintError
from evallint.core.spelling import counted
from evallint.core.store import digest_of
from evallint.documents.nodes import Document, Node
from evallint.documents.workspace import Workspace
from evallint.language.context import Failure
from evallint.language.values import show
from evallint.model.card import Card, Incidental, Score, Unrecorded, Verbatim
from evallint.model.field import Field
from evallint.model.run import Items, Result, Run

JUDGED = re.compile(
    r"(?:not-)?(?:\w+-rubric|(?:answer|context|conversation)-\w+|factuality|g-eval|model-graded-\w+"
    r"|select-best|trajectory:goal-success)"
)
"""The types of assertion that a language model decides."""

_TEST_KEYS = frozenset(("vars", "assert", "asserts", "$ref", "path"))
_TELLING_KEYS = frozenset(("defaultTest", "evaluateOptions", "redteam", "scenarios"))
_COUNTS = ("testPassCount", "testFailCount", "testErrorCount")
_GRADING_KEYS = ("assert", "threshold", "assertScoringFunction", "transform", "provider", "rubricPrompt")
_NO_TESTS = Unrecorded("the output does not hold all its tests")
_NO_PROMPT = Unrecorded("the output does not hold the prompt")
_NO_SETTINGS = Unrecorded("the output does not hold the provider's settings")
_NO_JUDGE = Unrecorded("no judge is named")
_IN_A_FILE = Unrecorded("the output has only the file's name")
# Where a provider is and how to log in there. These go with the model, and some are secrets.
_ACCESS = re.compile(
    r"(?i).*(?:key|secret|password|auth|url|host|header|region|retries).*|.*token|model|basePath"
)


class Row(NamedTuple):
    """One attempt of one prompt and provider at one test."""

    test: Node
    variables: dict[str, Any]
    passed: bool
    result: Node


def view(document: Document, workspace: Workspace) -> Document | None:
    summary = _summary(document.root)
    if summary and summary["version"].value not in (1, 2, 3):
        message = f"this promptfoo output has version {show(summary['version'].value)}; 1 to 3 are supported"
        raise reported.unsupported(summary["version"], message, "upgrade evallint")
    if not (summary or is_config(document.root)):
        return None
    # promptfoo reads YAML 1.2, in which `Yes` is text, so what PyYAML would make of a value is no concern.
    document.source.ambiguous = []
    return document


def is_config(root: Node) -> bool:
    """Other programs have `prompts` and `providers` too, so those alone do not tell."""
    source = root.document.source
    if _summary(root) or not root.mapping:
        return False
    if "promptfooconfig" in os.path.basename(source.path).lower():
        return True
    if not (
        root["prompts"].exists
        and any(type(root[key].value) in (list, str) for key in ("providers", "targets"))
    ):
        return False
    has_tests = any(
        _TEST_KEYS & test.mapping.keys() or (test.text or "").startswith("file://")
        for test in root["tests"].one_or_many()
    )
    return has_tests or bool(_TELLING_KEYS & root.mapping.keys()) or "promptfoo" in source.text


def _summary(root: Node) -> Node | None:
    """Older files are the summary itself, and newer ones wrap it."""
    for node in (root["results"], root):
        has_parts = {"version", "results"} <= node.mapping.keys() and "successes" in node["stats"].mapping
        if has_parts and (node["prompts"].exists or node["table"].exists or root["evalId"].exists):
            return node
    return None


def runs(document: Document, workspace: Workspace) -> list[Run]:
    if not (summary := _summary(document.root)):
        return []
    heads = summary["prompts"] if summary["version"].value == 3 else summary["table"]["head"]["prompts"]
    if type(heads.value) is not list:
        raise EvallintError("the output is damaged: it has no list of prompts", heads.locate())
    rows: dict[int, list[Row]] = {}
    for position, row in _rows(summary, heads):
        rows.setdefault(position, []).append(row)
    columns = [Column(head, rows.get(i, []), summary) for i, head in enumerate(heads.items())]
    has_one_prompt = len({(column.label, column.prompt) for column in columns}) == 1
    names = [c.provider if has_one_prompt else f"{c.provider} [{_brief(c.label)}]".strip() for c in columns]
    counts = Counter(names)
    return [
        column.run(name if counts[name] == 1 else f"{name} ({i})")
        for i, (name, column) in enumerate(zip(names, columns, strict=True), 1)
    ]


def _rows(summary: Node, heads: Node) -> Iterator[tuple[int, Row]]:
    """Each row with the position of its prompt and provider."""
    if summary["version"].value == 2:
        for line in summary["table"]["body"].items():
            for position, cell in enumerate(line["outputs"].items()):
                if cell.mapping:
                    yield position, _row(line["test"], line["test"]["vars"], cell["pass"], cell)
        return
    by_text = {head.text: i for i, head in enumerate(heads.items())}
    for row in sorted(summary["results"].items(), key=lambda row: row["testIdx"].number or 0):
        index = (
            row["promptIdx"].number if row["promptIdx"].exists else by_text.get(row["prompt"]["display"].text)
        )
        variables = row["testCase"]["vars"] if row["testCase"]["vars"].exists else row["vars"]
        if index is not None:
            yield int(index), _row(row["testCase"], variables, row["success"], row)


def _row(test: Node, variables: Node, passed: Node, result: Node) -> Row:
    """Names that start with an underscore are promptfoo's own, and change from run to run."""
    own = {name: value for name, value in variables.mapping.items() if not name.startswith("_")}
    return Row(test, own, passed.value is True, result)


def _brief(label: str) -> str:
    words = " ".join(label.split())
    return words if len(words) <= 40 else words[:39] + "…"


def _assertions_in(owner: Node) -> Iterator[Node]:
    """Those of a test, with the members of each `assert-set`."""
    for assertion in owner["assert"].items():
        yield assertion
        yield from _assertions_in(assertion)


def _provider_name(provider: Node) -> str | None:
    if provider["text"].exists:
        return _provider_name(provider["text"])
    return provider.text or provider["id"].text or next(iter(provider.mapping), None)


class Column:
    """One prompt on one provider."""

    def __init__(self, head: Node, rows: list[Row], summary: Node) -> None:
        self._head, self._rows, self._summary, self._root = head, rows, summary, summary.document.root
        self.prompt = head["raw"].text or head.text
        self.label = head["label"].text or head["display"].text or self.prompt or ""
        self.provider = head["provider"].text or ""
        self._provider_names = {self.provider, *(row.result["provider"]["id"].text for row in rows[:1])}
        self._metrics = head["metrics"]
        stated = sum(float(self._metrics[key].number or 0) for key in _COUNTS)
        self._size = stated if self._metrics["testPassCount"].exists else len(rows)

    def run(self, system: str) -> Run:
        # A run's name may hold its prompt too, so a judge that is the provider goes by the run's name.
        judges = [
            Field(node, "given", system if name in self._provider_names else name)
            for name, node in self._judges.items()
            if name
        ]
        grader = min(judges, key=lambda judge: judge.value != system, default=None)
        time = self._summary["timestamp"].text or ""
        return Run(system, list(self._results()), self._root.document.source.path, time, grader=grader)

    def _results(self) -> Iterator[Result]:
        metrics, rows = self._metrics, self._rows
        passes = [float(row.passed) for row in rows]
        count = metrics["testPassCount"]
        total = count.number if count.exists else sum(passes)
        yield self._result("pass_rate", count, total, self._size, dict(enumerate(passes)))
        if metrics["score"].exists:
            scores = {i: float(row.result["score"].number or 0) for i, row in enumerate(rows)}
            yield self._result("score", metrics["score"], metrics["score"].number, self._size, scores)
        for named in metrics["namedScores"].children():
            name = str(named.key)
            weight = metrics["namedScoreWeights"][name].number or metrics["namedScoresCount"][name].number
            found = (row.result["namedScores"][name].number for row in rows)
            scores = {i: float(score) for i, score in enumerate(found) if score is not None}
            # A derived metric has no weight, and is a formula of sums that grow with the number of tests.
            if weight and name not in ("pass_rate", "score"):
                weights = {rows[i].result["gradingResult"]["namedScoreWeights"][name].number for i in scores}
                is_even = (len(weights) == 1 and None not in weights) or weight == len(scores)
                yield self._result(name, named, named.number, weight, scores, is_mean=is_even)

    def _result(
        self,
        metric: str,
        node: Node,
        total: float | None,
        over: float,
        scores: dict[int, float],
        is_mean: bool = True,
    ) -> Result:
        subject = f"promptfoo/{metric}"
        fields = self._fields | {"event": self._fields["event"] | {"metric": Verbatim(metric)}}
        card = Card(
            subject,
            fields | {"higher_is_better": True if metric in ("pass_rate", "score") else None},
            subject=subject,
            score=Score(total / over) if total is not None and over > 0 else None,
            proofs=self._proofs,
            locate=lambda field: (self._head if field == "query_frame" else node).locate(),
        )
        size = len({self._ids[i] for i in scores}) if self._is_whole else None
        items = partial(self._items, scores, has_answers=metric == "pass_rate")
        return Result(card, node, items, is_mean, size, is_headline=metric == "pass_rate")

    @property
    def _is_whole(self) -> bool:
        return len(self._rows) == self._size

    def _items(self, scores: dict[int, float], *, has_answers: bool) -> Field[Items]:
        if not self._is_whole:
            reason = (
                f"the output has {counted(len(self._rows), 'result')} for {show(self.label)} on {show(self.provider)}, "
                f"but its counts add up to {self._size:,.0f}"
            )
            return Field(self._head, "unknown", fault=Failure(self._metrics["testPassCount"], reason))
        ids, rows = [self._ids[i] for i in scores], [self._rows[i] for i in scores]
        tests = [test for test, _ in ids]

        def labels(key: str) -> list[str] | None:
            if key == "test":
                return tests
            found = [row.test["metadata"].mapping.get(key, row.variables.get(key)) for row in rows]
            return None if None in found else list(map(str, found))

        def texts(wanted: Any) -> dict[Any, str]:
            named = ((id_, row) for id_, row in zip(ids, rows, strict=True) if id_ in wanted)
            return {id_: row.test["description"].text or show(row.variables) for id_, row in named}

        outputs = [row.result["response"]["output"].value or row.result["text"].value for row in rows]
        answers = list(map(digest_of, outputs)) if has_answers and all(outputs) else []
        cluster = "test" if len(set(tests)) < len(set(ids)) else ""
        return Field(self._head, "given", Items(ids, list(scores.values()), labels, cluster, texts, answers))

    @cached_property
    def _ids(self) -> list[tuple[str, int]]:
        """A test is known by its content. One that ran more often than the rest weighs more in the score,
        so it becomes several items in one cluster."""
        tests = [digest_of(row.variables, row.test["assert"].value or None) for row in self._rows]
        repeats, seen = math.gcd(*Counter(tests).values()), Counter[str]()
        ids = []
        for test in tests:
            ids.append((test, seen[test] // repeats))
            seen[test] += 1
        return ids

    @cached_property
    def _judges(self) -> dict[str | None, Node]:
        """By name. None stands for promptfoo's default, which depends on the API keys that are set."""
        judges: dict[str | None, Node] = {}
        for row in self._rows:
            for assertion in _assertions_in(row.test):
                if JUDGED.fullmatch(assertion["type"].text or ""):
                    own = assertion["provider"]
                    node = own if own.is_given else row.test["options"]["provider"]
                    judges.setdefault(_provider_name(node), node)
        return judges

    def _distinct(self, *keys: str) -> list[Any]:
        """The different values that the tests give to these settings, which may be among their options."""
        found = (
            {k: node.value for k in keys for node in (row.test[k], row.test["options"][k]) if node.is_given}
            for row in self._rows
        )
        return [value for _, value in sorted({digest_of(each): each for each in found if each}.items())]

    @cached_property
    def _provider(self) -> Node | None:
        """Its entry in the config, unless that is in another file."""
        config = self._root["config"]
        entries = [
            entry if entry.text or entry["id"].exists else next(iter(entry.children()), entry)
            for entry in config["providers"].one_or_many() + config["targets"].one_or_many()
        ]
        found = [entry for entry in entries if entry["label"].text == self.provider] or [
            entry
            for entry in entries
            if (entry.text or entry["id"].text or entry.key) in self._provider_names
            and not entry["label"].value
        ]
        if len(found) == 1:
            return found[0]
        return entries[0] if len(entries) == 1 and not _names_a_file(entries[0].text) else None

    @cached_property
    def _fields(self) -> dict[str, Any]:
        prompt = {"prompt": self.prompt, "affixes": self._distinct("prefix", "suffix", "transformVars")}
        return {
            "event": self._event(),
            "unit": {"per": "test", "scale": "fraction"},
            "denominator": self._denominator(),
            "query_frame": reported.exact(prompt, unset=()) if self.prompt else _NO_PROMPT,
            "surfaces": self._surface(self._provider) if self._provider else _NO_SETTINGS,
            "blocks": {
                "task_version": Unrecorded("promptfoo's tests have no version"),
                "promptfoo_release": Incidental(self._root["metadata"]["promptfooVersion"].text),
            },
            "missing_states": {"errors": "scored as failures"},
            "aggregation": {"over_items": Verbatim("mean")},
            "uncertainty": {"method": "none"},
            "repeats": len(self._rows) // len(set(self._ids)) if self._rows else None,
        }

    def _event(self) -> dict[str, Any]:
        grading = self._distinct(*_GRADING_KEYS)
        has_tests = self._is_whole and bool(self._rows) and all(row.test.mapping for row in self._rows)
        return {
            "hash_of_assertions": Verbatim(digest_of(grading)[:12]) if has_tests else _NO_TESTS,
            "grader": _NO_JUDGE if None in self._judges else Verbatim(sorted(map(str, self._judges))),
            "transform": Verbatim(self._provider["transform"].text if self._provider else None),
            "code_of_assertions": _IN_A_FILE if _names_a_file(grading) else None,
        }

    def _denominator(self) -> dict[str, Any]:
        items = sorted(set(self._ids))
        return {
            "items": len(items) if self._is_whole else _NO_TESTS,
            "hash_of_items": Verbatim(digest_of(items)[:12]) if self._is_whole else _NO_TESTS,
            "text_of_variables": _IN_A_FILE if _names_a_file([row.variables for row in self._rows]) else None,
        }

    def _surface(self, provider: Node) -> dict[str, Any]:
        settings = provider["config"].mapping | self._head["config"].mapping
        settings = {key: value for key, value in settings.items() if not _ACCESS.fullmatch(key)}
        return (
            {"interface": "chat", "seed": Incidental(settings.pop("seed", None))}
            | {key: Verbatim(value) for key, value in settings.items()}
            | {"text_of_settings": _IN_A_FILE if _names_a_file(settings) else None}
        )

    @cached_property
    def _proofs(self) -> dict[str, str]:
        """Within one evaluation, a file's name or an unnamed judge means the same to every column."""
        if not (self._is_whole and self._rows):
            return {}
        evaluation = self._root["evalId"].text or self._root.document.source.path
        proofs = {name: digest_of(evaluation, self._fields[name]) for name in ("event", "denominator")}
        if self._provider or len(self._twins) == 1:
            proofs["surfaces"] = digest_of(evaluation, self.provider, self._fields["surfaces"])
        # The tests themselves are compared, so they need no version.
        return proofs | {"blocks": "the tests are in the output"}

    @property
    def _twins(self) -> list[Node]:
        """The columns with this prompt and this provider's name, which may yet have other settings."""
        heads = self._head.parent.items() if self._head.parent else []
        return [h for h in heads if all(h[key].value == self._head[key].value for key in ("raw", "provider"))]


def _names_a_file(value: Any) -> bool:
    return reported.holds(value, lambda part: isinstance(part, str) and part.startswith("file://"))
