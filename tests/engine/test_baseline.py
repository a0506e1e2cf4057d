"""Recording findings, and failing only on new ones."""

import json
from pathlib import Path

import pytest

import evallint

BASELINE = ".evallint-baseline.json"
QA = "- {name: qa, significance: {method: wilcoxon, B: 1, alpha: 0.05}}\n"
ASR = "- {name: asr, significance: {method: t, B: 1}}\n"
SELECT = "select: [SIG.METHOD_ALLOWED, SIG.PARAMS_COMPLETE]\n"


@pytest.fixture
def after(project, cli):
    project({".evallint.yaml": f"{SELECT}baseline: {BASELINE}", "sub/a.yaml": "tasks:\n" + QA + ASR})
    assert cli("baseline").status == 0

    def edit(text):
        project({"sub/a.yaml": text})
        report = evallint.check(".")
        return len(report.findings), report.summary.baselined, report.summary.mended

    return edit


def test_entries_survive_moved_lines_and_reordered_items(after):
    assert after("# a comment\n\ntasks:\n" + ASR + QA.replace("wilcoxon", "'wilcoxon'")) == (0, 2, 0)


@pytest.mark.parametrize(
    ("tasks", "counts"),
    [
        (QA + ASR + QA.replace("qa", "new"), (1, 2, 0)),
        (QA + ASR + QA, (1, 2, 0)),
        (QA.replace("wilcoxon", "anova") + ASR, (1, 1, 1)),
        (QA.replace("qa", "other") + ASR, (1, 1, 1)),
        (QA + ASR.replace(", B: 1", ""), (1, 1, 1)),
        (QA, (0, 1, 1)),
        ("[", (1, 0, 0)),
    ],
    ids=["another item", "a copy", "another value", "moved to another item", "worse", "mended", "unreadable"],
)
def test_a_new_fault_is_never_hidden(after, tasks, counts):
    assert after("tasks:\n" + tasks) == counts


def test_serves_from_any_folder(after, monkeypatch):
    monkeypatch.chdir("sub")
    assert evallint.check("a.yaml").summary.baselined == 2


def test_recording_one_file_keeps_the_others_entries(after, project, cli):
    project({"b.yaml": "tasks:\n" + QA})
    cli("baseline", "b.yaml")
    entries = json.loads(Path(BASELINE).read_text())["findings"]
    assert [entry["file"] for entry in entries] == ["b.yaml", "sub/a.yaml", "sub/a.yaml"]


def test_format_1_is_read_unchanged(project):
    """Fingerprints are stored by users. If this fails, their baselines have stopped working."""
    entries = [
        {"file": "a.yaml", "rule": rule, "level": "error", "fingerprint": fingerprint, "message": ""}
        for rule, fingerprint in (
            ("SIG.METHOD_ALLOWED", "924b59a8433d63a8d5120dc4"),
            ("SIG.PARAMS_COMPLETE", "c2fb2cf9ea558a152c756e11"),
        )
    ]
    saved = (
        json.dumps({"version": 1, "findings": entries}, indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    )
    project({".evallint.yaml": SELECT, "a.yaml": "tasks:\n" + QA + ASR, "b.json": saved})
    assert evallint.check("a.yaml", baseline="b.json").findings == ()


@pytest.mark.parametrize(
    "text",
    [
        '{"version": 1, "findings": [',
        "[]",
        '{"version": 1, "findings": [{"file": 3}]}',
        '{"version": 2}',
        "[" * 10**5,
        b"\xff",
    ],
    ids=range(6),
)
def test_damaged_baseline_stops_the_run_and_is_not_overwritten(project, cli, text):
    project({"a.yaml": "a: 1", "b.json": text})
    before = Path("b.json").read_bytes()
    for done in (cli("check", "--baseline", "b.json"), cli("baseline", "--output", "b.json")):
        assert done.status == 2 and "the baseline b.json" in done.err
    assert Path("b.json").read_bytes() == before


def test_an_unreadable_file_is_not_accepted(project, cli):
    project({"a.yaml": "a: ["})
    assert "will still fail" in cli("baseline").out
    assert cli("check", "--baseline", BASELINE).status == 1


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("metrology: {units: ft, check_dim: true}", "true", "false"),
        ("signficance: {method: t}", ": t}", ": x}"),
    ],
)
def test_an_accepted_fault_does_not_shelter_the_one_behind_it(project, cli, text, old, new):
    project({"a.yaml": text})
    cli("baseline")
    project({"a.yaml": text.replace(old, new)})
    assert cli("check", "--baseline", BASELINE).status == 1
