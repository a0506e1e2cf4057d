"""Tables of items, systems and scores, read as runs."""

import json
import math

import duckdb
import pytest

from evallint.adapters.score_tables import runs_in
from evallint.analysis.comparability import align
from evallint.core.findings import EvallintError
from evallint.documents.workspace import Workspace

ROWS = [("q1", "old", 1), ("q2", "old", 0), ("q2", "new", 1), ("q1", "new", 1)]
BODY = "".join(f"{item},{system},{score}\n" for item, system, score in ROWS)
READ = {"old": {"q1": 1, "q2": 0}, "new": {"q1": 1, "q2": 1}}


@pytest.fixture
def read(project):
    def run(content, name="scores.csv"):
        folder = project({} if content is None else {name: content})
        return runs_in(str(folder / name), Workspace(str(folder)))

    return run


def scores(runs):
    items = {run.system: run.results[0].items().value for run in runs}
    return {system: dict(zip(own.ids, own.scores, strict=True)) for system, own in items.items()}


@pytest.mark.parametrize(
    "header",
    ["item,system,score", "Question ID,Model,Correct", "task_id,model_name,passed", "id,LLM,accuracy"],
)
def test_usual_names(read, header):
    assert scores(read(f"{header}\n{BODY}")) == READ


def test_each_format(read):
    lines = "".join(json.dumps({"item": i, "model": m, "score": bool(s)}) + "\n" for i, m, s in ROWS)
    assert scores(read(lines, "a.jsonl")) == READ
    assert scores(read(f"item,model,score\n{BODY}".replace(",", "\t"), "a.tsv")) == READ
    assert scores(read(f"\ufeffitem,model,score\n{BODY}".replace(",", ";").replace("\n", "\r\n"))) == READ
    duckdb.sql("copy (from 'a.jsonl') to 'a.parquet'")
    assert scores(read(None, "a.parquet")) == READ


def test_pass_and_fail_are_scores(read):
    assert scores(read("item,model,result\n" + BODY.replace(",1", ",PASS").replace(",0", ",fail"))) == READ


def test_a_table_records_no_settings(read):
    old, new = (run.results[0].card for run in read(f"item,model,score\n{BODY}"))
    assert (old.subject, old.fields["higher_is_better"]) == ("table/score", True)
    assert len(align(old, new).having("unknown")) == 9


def test_repeats_share_an_id_and_a_blank_is_unscored(read):
    [run] = read("item,model,score\na,m,1\na,m,1\na,m,1\nb,m,0\nb,m,\nc,m,\n")
    [result] = run.results
    assert (result.card.score, result.size) == ((0.5, 0.5), 3)
    assert result.items().value.ids == list("aaabbc") and math.isnan(result.items().value.scores[-1])


def test_tasks_metrics_labels_and_texts(read):
    header = "task,metric,question_id,question,Topic,model,value\n"
    [run] = read(header + "a/b,acc,1,Why?,x,m,1\nc,acc,1,How?,y,m,0\na/b,f1,1,Why?,x,m,0.5\n")
    assert [(r.card.subject, r.card.score.value) for r in run.results] == [
        ("a_b/acc", 1),
        ("c/acc", 0),
        ("a_b/f1", 0.5),
    ]
    items = run.results[1].items().value
    assert (items.labels("topic"), items.labels("other"), items.texts(["1"])) == (["y"], None, {"1": "How?"})


def test_a_second_name_that_parts_no_rows_is_a_label(read):
    body = "".join(f"acme,{line}\n" for line in BODY.splitlines())
    assert scores(read(f"provider,item,model,score\n{body}")) == READ


def test_a_file_with_one_system_is_named_for_it(read):
    assert scores(read("item,score\nq1,1\nq2,0\n", "old.csv")) == {"old": READ["old"]}


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("name,model,score\na,m,1\n", 1, "the table has no item column"),
        ("item,old,new\na,0,1\n", 1, "the table has no score column"),
        (f"item,who,score\n{BODY}", 1, "the table has no system column"),
        ("item,model,correct,f1\na,m,1,1\n", 1, "the table's score column could be 'correct' or 'f1'"),
        (
            "item,model,agent,score\na,m,x,1\na,m,y,0\n",
            1,
            "the table's system column could be 'model' or 'agent'",
        ),
        ("item,model,score,Score\na,m,1,1\n", 1, "the table's score column could be 'score' or 'Score'"),
        ("id,question,model,score\n1,a,m,1\n2,a,n,1\n", 1, "no two rows have the same 'id'"),
        ("item,model,score\na,m,1\n\nb,m,error\n", 4, "the score 'error' is not a number"),
        ("item,model,score\na,m,1\nb,,1\n", 3, "the system is missing"),
        ("item,model,score\na,m,1\nb,m", 1, "line 3 has 2 of the header's 3 fields"),
        ("item,model,score\na,M,1\nb,m,1\n", 3, "'m' and 'M' may be one system or two"),
        ("item,model,score\n", 1, "it has no rows"),
        (None, 1, "there is no such file"),
    ],
)
def test_what_is_refused(read, text, line, message):
    with pytest.raises(EvallintError, match=message) as raised:
        read(text)
    assert raised.value.location.line == line


def test_a_sample_log_is_not_taken_for_a_table(read):
    with pytest.raises(EvallintError, match="sample log of lm-eval"):
        read('{"doc_id": 0, "filtered_resps": ["a"], "acc": 1}\n', "samples.jsonl")
