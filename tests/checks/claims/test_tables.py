"""A table as people save it gives the clean result, or a finding that names the cause."""

import csv
import gzip
import io
import json
import math

import duckdb
import pytest

from evallint.adapters.table_layout import TableError, row_lines
from evallint.adapters.tables import open_table, read_columns

CLAIM = "where: {model: new}, counts: 6/7, estimate: 0.875"
SAVED_WELL = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "title row": lambda text: "Runs of January\n\n" + text,
    "padded title row": lambda text: "Runs of January,,,,,\n,,,,,\n" + text,
    "separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "empty rows": lambda text: text.replace("q3,old,1", ",,,,,\n\nq3,old,1") + ",,,,,\n,,,,,\n\n",
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 3),
    "lines of spaces": lambda text: text.replace("q3,old,1", "  \nq3,old,1") + " ",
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
    "it is a workbook or a compressed file": lambda text: gzip.compress(text.encode()),
    "line 2 has a quote that is not closed": lambda text: text.replace("q1", '"q1', 1),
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
        "CLAIM.ESTIMATE: 0.400 is wrong; this card declares equal_query, which gives 0.375"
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
    monkeypatch.setattr("evallint.adapters.tables.MAX_ROWS", 10)
    assert study(CLAIM) == ["PANEL.UNREADABLE: runs.csv cannot be read: it has more than 10 rows"]


@pytest.fixture
def read(tmp_path):
    """The `mention` of each row, by the line on which the row starts."""

    def run(data, name="d.csv"):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        file = open_table(str(tmp_path / name), ["q", "mention"])
        position = file.header.index("mention")
        values = read_columns(file, [0], [position])[1][position].tolist()
        return dict(zip(list(row_lines(file)) or range(len(values)), values, strict=True))

    return run


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "top",
    [
        '"Study\nMarch",,$q,mention,note',
        '"Study\nq,mention,note",,$q,mention,note',
        "$$q,mention,note",
        '5" screens$,,$q,mention,note',
        'q,mention,"a\nlong\nnote"',
        'Study$"q","mention","a\nnote"',
    ],
)
def test_what_is_above_the_rows_costs_none(read, bom, end, top):
    assert read(bom + f'{top}$a,0,"x\ny"$b,1,z$'.replace("$", end)) == {4: 0, 6: 1}


def test_a_fault_is_placed_by_line_and_not_by_row(read):
    with pytest.raises(TableError, match="line 7 has 2 of the header's 3 fields"):
        read('"Study\nMarch"\nq,mention,note\na,0,"x\ny"\n\nb,1\n')


@pytest.mark.parametrize("separator", ",\t;|")
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('q,mention,note\na,1,"Paris is\nb,0,no\nc,0,about 5"\nd,1,yes\n', "quotes join lines 2 to 4"),
        ('q,note,mention\na,"Paris,1\nb,5",0\n', "quotes join lines 2 to 3"),
        ('q, mention, note\na, 1, "x\nb, 0, 5"\n', "quotes join lines 2 to 3"),
        ('q,mention,note\na,1,"\nb,,"\n', "quotes join lines 2 to 3"),
        ('q,mention,note\nz,1,"x, y"\na,1,"x, y\nb,0,x, y\nc,0,5"\n', "quotes join lines 3 to 5"),
        ('q,mention,"note\na,1,x\nb,0,5"\nc,1,y\n', "quotes join lines 1 to 3"),
        ('q,mention,note\na,1,x\nb,0,"y\nc,1,z\n', "line 3 has a quote that is not closed"),
        ('q,mention,note\na,1,"Paris" it is\n', "line 2 .* text after a closing quote"),
    ],
)
def test_stray_quotes_swallow_no_row(read, separator, data, cause):
    with pytest.raises(TableError, match=cause):
        read(data.replace(",", separator))


@pytest.mark.parametrize(
    "note",
    [
        '"Well\nred, green, blue"',
        '"Sorted:\n1, 2, 3"',
        '"So\n1,000,000"',
        '"Paris, France\nis big, yes"',
        '"Dear Jo,\nThanks, Al"',
        '"""a""\n""b"""',
        '5" by 3"',
    ],
)
def test_honest_quotes_are_read(read, note):
    assert list(read(f"q,mention,note\na,1,{note}\nb,0,{note}\n").values()) == [1, 0]
    assert list(read(f"q,note,mention\na,{note},1\nb,{note},0\n").values()) == [1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "+-1",
        "--1",
        "1_0",
        "0x1",
        "0b1",
        "inf",
        "-Infinity",
        "-nan",
        "1e",
        "1e+",
        ".",
        "%",
        "1 0",
        "1e999",
        "１",
    ],
)
def test_text_that_is_no_number(read, text):
    assert read(f"q,mention\na,{text}\n") == {2: math.inf}


def test_ways_to_write_a_number(read):
    texts = ["+.5", " 0.50 ", "5E-1", "50%", "50\u00a0%", '"0,5"', "−0.5", "5.", "05"]
    values = read("q,mention\n" + "".join(f"a,{text}\n" for text in texts))
    assert list(values.values()) == [0.5] * 6 + [-0.5, 5, 5]


@pytest.mark.parametrize(
    ("name", "layout", "piece"),
    [
        ("d.csv", "q,mention,note\na,1,@\nb,0,x\n", "é" * 50),
        ("d.csv", 'q,mention,note\na,1,"@"\nb,0,x\n', "é" * 49 + ",\n"),
        ("d.jsonl", '{"mention": 1, "note": "@"}\n{"mention": 0}\n', "é" * 50),
    ],
    ids=["one line", "many lines", "json"],
)
def test_a_cell_of_40_mb_is_read(read, name, layout, piece):
    limit = csv.field_size_limit()
    assert list(read(layout.replace("@", piece * 400_000), name).values()) == [1, 0]
    assert csv.field_size_limit() == limit


def test_prose_that_wraps_after_a_comma_is_one_cell(read):
    assert read('note,mention\n"If any exist,\nthen stop",1\n') == {2: 1}


def test_a_row_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("evallint.adapters.table_layout.MAX_ROW_BYTES", 10**6)
    with pytest.raises(TableError, match="a row longer than 1 MB"):
        read("q,mention\n" + "a" * 10**6 + ",1\n")


@pytest.mark.parametrize("name", ["d.csv", "d.tsv", "d.jsonl", "d.parquet"])
def test_an_lfs_pointer_is_named(read, name):
    with pytest.raises(TableError, match="Git LFS pointer"):
        read("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", name)


@pytest.mark.parametrize("name", ["sub\\o[1].csv", "sub\\*.csv", "sub\\o?1?.csv", "sub\\o1.csv", "a.gz?.csv"])
def test_a_backslash_in_a_name_leads_to_no_other_file(read, tmp_path, name):
    (tmp_path / "sub").mkdir()
    for other in ("o[1].csv", "o1.csv", "*.csv"):
        (tmp_path / "sub" / other).write_text("q,mention\na,0\n")
    assert read("q,mention\na,1\n", name) == {2: 1}


def test_of_names_that_differ_in_case_the_exact_one_is_read(read, tmp_path):
    assert read("q,Mention,mention\na,1,0\n") == {2: 0}
    assert read('{"q": "a", "Mention": 1, "mention": 0}\n', "d.jsonl") == {1: 0}
    # DuckDB writes no such names, so one is changed afterwards.
    duckdb.sql("select {'a': [1], 'b': 2} as q, 1 as Mention, 0 as xention").write_parquet(
        str(tmp_path / "x")
    )
    assert read((tmp_path / "x").read_bytes().replace(b"xention", b"mention"), "d.parquet") == {0: 0}


def test_a_key_may_first_appear_on_the_last_line(read):
    assert read('{"q": 1, "Mention": 0}\n' * 30_000 + '{"mention": 1}', "d.jsonl")[30_001] == 1


def test_json_keys_are_names_and_not_paths(study, table):
    name = "a/b~0.*[0]"
    lines = [json.dumps(row) for row in csv.DictReader(io.StringIO(table.replace("hit", name)))]
    files = {"runs.jsonl": "\ufeff" + "\r\n ".join(lines)}
    assert study(CLAIM, panel={"data": "runs.jsonl"}, card={"column": name}, files=files) == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"q": 2, "mention": 1, "mention": 0}', "line 3 has the key 'mention' more than once"),
        (b'{"q": 2, "mention": 1', "line 3 is not valid JSON"),
        (b'{"q": 2, "ment', "line 3 is not valid JSON"),
        (b"null", "line 3 is not a JSON object"),
        (b"[2, 1]", "line 3 is not a JSON object"),
        (b'{"q": "\xe9"}', "line 3 is not UTF-8"),
        (b'{"q": "\\ud83d"}', "line 3 has half of a surrogate pair"),
    ],
)
def test_a_damaged_json_line_is_named(read, line, cause):
    with pytest.raises(TableError, match=cause):
        read(b'{"q": 1, "mention": 1}\n\n' + line, "d.jsonl")


def test_a_doubled_key_that_is_not_read_does_no_harm(read):
    assert read('{"mention": 1, "note": 1, "note": 2}', "d.jsonl") == {1: 1}


def test_keys_past_the_limit_are_refused(read):
    with pytest.raises(TableError, match="more than 10,000 different keys"):
        read("".join(f'{{"k{n}": 1}}\n' for n in range(10_001)), "d.jsonl")


def test_damage_inside_a_parquet_file_has_a_reason(study, project, table):
    path = project({"runs.csv": table}) / "runs.parquet"
    duckdb.sql("copy (from 'runs.csv') to 'runs.parquet'")
    path.write_bytes(path.read_bytes()[:4] + b"\xff" * 30 + path.read_bytes()[34:])
    (found,) = study(CLAIM, panel={"data": "runs.parquet"})
    assert found.endswith("cannot be read: it is damaged")
