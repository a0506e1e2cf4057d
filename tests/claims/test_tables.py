"""A table as people save it gives the clean result, or a finding that names the cause."""

import csv
import io
import json

import duckdb
import pytest

CLAIM = "where: {model: new}, counts: 6/7, estimate: 0.875"
SAVED_WELL = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "title row": lambda text: "Runs of January\n\n" + text,
    "padded title row": lambda text: "Runs of January,,,,,\n,,,,,\n" + text,
    "separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "empty rows": lambda text: text.replace("q3,old,1", ",,,,,\n\nq3,old,1") + ",,,,,\n,,,,,\n\n",
    "booleans": lambda text: text.replace(",1\n", ",TRUE\n").replace(",0\n", ",False\n"),
    "header case": lambda text: text.replace("query,model", " Query ,MODEL").replace("hit", "Hit"),
    "status case": lambda text: text.replace("complete", "Complete", 3).replace("missing", "MISSING", 1),
    "decimal commas": lambda text: (
        text.replace(",", ";").replace(";1\n", ";1,0\n").replace(";0\n", ";0,00\n")
    ),
    "quoted decimal commas": lambda text: text.replace(",1\n", ',"1,0"\n'),
    "spaces": lambda text: text.replace(",", ", "),
    "not available": lambda text: text.replace("missing,", "missing,NA"),
    "ids like comments": lambda text: text.replace("q1", "#1"),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
}
SAVED_BADLY = {
    "it is empty": lambda text: "",
    "it has no rows": lambda text: text.partition("\n")[0],
    "line 17 has more than the header's 6 fields": lambda text: text.rstrip() + ",5\n",
    "line 3 has 5 of the header's 6 fields": lambda text: text.replace("old,2,learn", "old,2", 1),
    "line 2 is not UTF-8": lambda text: text.replace("q1", "é1").encode("cp1252"),
    "it is not UTF-8 text": lambda text: text.encode("utf-16"),
    "line 2 has a quote that is not closed": lambda text: text.replace("q1", '"q1', 1),
    "its lines do not all end in the same way": lambda text: text.replace("\n", "\r\n", 1),
    "'maybe' on line 3 (query q1, model old, run 2)": lambda text: text.replace(",0\n", ",maybe\n", 1),
    "'1,234' on line 3": lambda text: text.replace(",0\n", ',"1,234"\n', 1),
    "'inf' on line 3": lambda text: text.replace(",0\n", ",inf\n", 1),
    "'x' on line 7 (query q2": lambda text: (
        "Title\n" + text.replace("q2,old,1,learn,complete,0", "q2,old,1,learn,complete,x")
    ),
    "is 2 on line 4": lambda text: text.replace("new,1,learn,complete,1", "new,1,learn,complete,2", 1),
    "has no column 'run'": lambda text: text.replace("run", "attempt"),
    "has no column 'hit'": lambda text: text.replace("hit", "score"),
    "has 2 columns called 'hit'": lambda text: text.replace("\n", ",1\n").replace("hit,1", "hit,hit"),
}


@pytest.mark.parametrize("save", SAVED_WELL.values(), ids=SAVED_WELL)
def test_a_spreadsheets_habits_change_nothing(study, table, save):
    wrong = "where: {model: old}, estimate: 0.400"
    assert study(CLAIM, wrong, data=save(table).encode()) == [
        "CLAIM.ESTIMATE: 0.400 does not follow; this card declares equal_query, which gives 0.375"
    ]


@pytest.mark.parametrize("cause", SAVED_BADLY)
def test_a_damaged_table_names_the_cause(study, table, cause):
    (finding,) = study("where: {model: new}, counts: 6/7", data=SAVED_BADLY[cause](table))
    assert finding.startswith("PANEL.UNREADABLE") and cause in finding


def test_json_lines(study, table):
    rows = list(csv.DictReader(io.StringIO(table)))
    lines = [
        json.dumps(row | {"run": int(row["run"]), "hit": {"1": True, "0": 0}.get(row["hit"])}) for row in rows
    ]
    panel = {"data": "runs.jsonl"}
    assert study(CLAIM, panel=panel, files={"runs.jsonl": "\n".join(lines)}) == []
    doubled = study(panel=panel, files={"runs.jsonl": "\n".join([*lines, "", lines[0]])})
    assert "line 1 and line 18 of runs.jsonl have the same key" in doubled[0]
    assert "line 2 is not valid JSON" in study(panel=panel, files={"runs.jsonl": lines[0] + "\n{"})[0]
    assert "holds no JSON object" in study(panel=panel, files={"runs.jsonl": "[1]\n"})[0]


def test_parquet(study, project, table):
    project({"runs.csv": table, "model=x/keep": ""})
    duckdb.sql("copy (from 'runs.csv') to 'model=x/runs.parquet'")
    panel = {"data": "model=x/runs.parquet"}
    assert study(CLAIM, panel=panel) == []
    assert "on row 8 (query q2" in study(panel=panel, card={"missing_states": {"x": "exclude"}})[0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.csv", "there is no such file"),
        ("*.csv", "there is no such file"),
        ("../runs.csv", "it is outside the project"),
        ("s3://bucket/runs.csv", "it is an address, and nothing is fetched"),
        ("runs.xlsx", "its name does not end in .csv, .tsv, .jsonl or .parquet"),
        ("runs.parquet", "Parquet file"),
    ],
)
def test_a_file_that_is_not_a_table(study, name, cause):
    (finding,) = study(CLAIM, panel={"data": name}, files={"runs.xlsx": "PK", "runs.parquet": "x"})
    assert finding.startswith(f"PANEL.UNREADABLE: {name} cannot be read") and cause in finding


@pytest.mark.parametrize("name", ["run[s].csv", "run?.csv", "it's *.csv"])
def test_a_name_is_never_a_pattern(study, table, name):
    assert study(CLAIM, panel={"data": name}, data="other,columns\n1,2\n", files={name: table}) == []


def test_names_and_levels_stay_text(study, table):
    name = "hit'); drop table panel; --"
    data = table.replace("hit", name).replace("q1", "q'1")
    assert study('where: {query: "q\'1"}, counts: 3/4', data=data, card={"column": name}) == []


def test_a_table_past_the_limit_is_refused(study, monkeypatch):
    monkeypatch.setattr("evallint.claims.table_files.MAX_ROWS", 10)
    assert study(CLAIM) == ["PANEL.UNREADABLE: runs.csv cannot be read: it has more than 10 rows"]
