"""promptfoo's output as runs."""

import copy
import csv
import json
from pathlib import Path

import pytest

from evallint.analysis.comparability import align
from evallint.builtin import registry
from evallint.documents.reader import Reader
from evallint.documents.workspace import Workspace

SOUND = json.loads((Path(__file__).parent / "samples/promptfoo/output.json").read_text(encoding="utf-8"))


def runs_of(path):
    return Reader(Workspace(str(path.parent)), registry().adapters).runs(str(path))


def changed(edit):
    output = copy.deepcopy(SOUND)
    edit(output, output["results"]["prompts"][0], output["results"]["results"])
    return json.dumps(output, indent=1)


@pytest.fixture
def read(project):
    return lambda text, name="a.json": runs_of(project({name: text}) / name)


def test_scores_and_items(read):
    (run,) = read(json.dumps(SOUND))
    assert (run.system, run.grader.value) == ("acme:small", "acme:large")
    assert [
        (r.card.subject, r.card.score.value, r.items().value.scores, r.is_headline) for r in run.results
    ] == [
        ("promptfoo/pass_rate", 0.5, [1, 0], True),
        ("promptfoo/score", 0.75, [1, 0.5], False),
        ("promptfoo/right", 0.75, [1, 0.5], False),
    ]
    assert run.results[0].items().value.labels("topic") == ["America", "Africa"]
    assert "secret" not in str(run.results[0].card.fields)


@pytest.mark.parametrize(
    ("edit", "differs", "unknown"),
    [
        (lambda o, head, rows: (o.update(evalId="2"), rows.reverse()), [], []),
        (lambda o, head, rows: head.update(raw="Name the capital of {{country}}."), ["query_frame"], []),
        (lambda o, head, rows: o["config"]["providers"][0]["config"].update(temperature=1), ["surface"], []),
        (lambda o, head, rows: o["config"].update(providers="file://providers.yaml"), [], ["surface"]),
        (lambda o, head, rows: rows[0]["testCase"].update(threshold=0.5), ["event"], []),
        (lambda o, head, rows: rows[0]["testCase"]["options"].update(provider="acme:other"), ["event"], []),
        (lambda o, head, rows: rows[0]["testCase"]["vars"].update(country="Chile"), ["eligibility"], []),
    ],
)
def test_alignment(read, edit, differs, unknown):
    first, second = read(json.dumps(SOUND))[0], read(changed(edit), "b.json")[0]
    alignment = align(first.results[0].card, second.results[0].card)
    assert (alignment.having("differs"), alignment.having("unknown")) == (differs, unknown)


def test_an_unnamed_judge_is_known_only_within_one_evaluation(read):
    def card(evaluation):
        edit = lambda o, head, rows: (o.update(evalId=evaluation), rows[0]["testCase"].pop("options"))  # noqa: E731
        return read(changed(edit))[0].results[0].card

    assert align(card("1"), card("1")).verdict == "comparable"
    assert align(card("1"), card("2")).having("unknown") == ["event"]


def test_a_test_that_ran_more_often_is_a_cluster(read):
    def edit(output, head, rows):
        rows.append(rows[1])
        head["metrics"]["testFailCount"] = 2

    result = read(changed(edit))[0].results[0]
    items = result.items().value
    assert sum(items.means().values()) / 3 == result.card.score.value
    assert len(set(items.labels(items.cluster))) == 2


@pytest.mark.parametrize(
    ("edit", "rule", "message"),
    [
        (lambda o, head, rows: rows.pop(0), "RESULTS.INCOMPLETE", "the output has 1 result for 'plain'"),
        (lambda o, head, rows: head["metrics"].update(score=2), "RESULTS.SCORE", "promptfoo/score is stated as 1, but"),
        (lambda o, head, rows: rows[0].update(success=False), "RESULTS.SCORE", "pass_rate is stated as 0.5, but"),
        (lambda o, head, rows: o["results"]["stats"].update(successes=2), "PROMPTFOO.TOTAL", "states 2 successes, but 1"),
        (lambda o, head, rows: head["metrics"].update(testFailCount=0, testErrorCount=1), "PROMPTFOO.ERRORS", "count 1 error as"),
        (lambda o, head, rows: rows[0]["testCase"]["options"].update(provider={"id": "acme:small"}), "RESULTS.SELF_GRADED", "acme:small grades"),
        (lambda o, head, rows: o["results"].update(version=4), "YAML.UNREADABLE", "has version 4"),
    ],
)  # fmt: skip
def test_faults(lint, edit, rule, message):
    (finding,) = lint({"output.json": changed(edit)})
    assert finding.rule == rule and message in finding.message


def test_real_outputs_give_the_expected_figures(shared):
    with open(shared / "data/runs/expected.tsv", encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["framework"] == "promptfoo"]
    assert rows
    for row in rows:
        runs = runs_of(shared / "data/runs" / row["path"])
        if row["task"] != "-":
            runs = [
                r
                for r in runs
                if row["model"] in r.system and (len(runs) == 1 or row["task"][:30] in r.system)
            ]
            assert len(runs) == 1
        is_rate = row["metric"] == "pass rate"
        results = [run.results[0 if is_rate else 1] for run in runs]
        scores = [result.items().value.scores for result in results]
        size = sum(map(len, scores))
        stated = sum(
            result.card.score.value * len(each) for result, each in zip(results, scores, strict=True)
        )
        found = [size, *(total / (size if is_rate else 1) for total in (stated, sum(map(sum, scores))))]
        assert found == pytest.approx([float(row[key]) for key in ("n", "stated", "recomputed")]), row
