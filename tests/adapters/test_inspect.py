"""Inspect's logs as runs, in each container, sound and damaged."""

import copy
import csv
import io
import json
import math
import statistics
import struct
import tracemalloc
import zipfile
import zlib
from compression import zstd
from pathlib import Path

import pytest

from evallint.analysis.comparability import align
from evallint.builtin import registry
from evallint.documents.reader import Reader
from evallint.documents.workspace import Workspace

SOUND = json.loads((Path(__file__).parent / "samples/inspect/log.json").read_text(encoding="utf-8"))


def runs_of(path):
    return Reader(Workspace(str(path.parent)), registry().adapters).runs(str(path))


def changed(edit):
    log = copy.deepcopy(SOUND)
    edit(log)
    return log


def members_of(log):
    members = {f"samples/{s['id']}_epoch_{s['epoch']}.json": s for s in log["samples"]}
    return members | {
        "summaries.json": log["samples"],
        "header.json": {k: log[k] for k in log if k != "samples"},
    }


def archive(members, method=93, stated_size=None):
    """Zstandard members are written in two frames, as Inspect writes large ones."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED if method == 93 else method) as file:
        for name, value in members.items():
            raw = value if isinstance(value, bytes) else json.dumps(value).encode()
            file.writestr(name, zstd.compress(raw[:9]) + zstd.compress(raw[9:]) if method == 93 else raw)
            entry = file.getinfo(name)
            entry.compress_type, entry.CRC = method, zlib.crc32(raw)
            entry.file_size = stated_size if stated_size and name == "summaries.json" else len(raw)
    return buffer.getvalue()


def large(log, size=1_100_000):
    log = copy.deepcopy(log)
    log["samples"][0]["events"] = ["é" * 1000] * (size // 2000)
    return json.dumps(log, indent=2, ensure_ascii=False, sort_keys=True)


@pytest.fixture
def read(project):
    def run(content, name=None):
        name = name or ("a.eval" if isinstance(content, bytes) else "a.json")
        (found,) = runs_of(
            project({name: json.dumps(content) if isinstance(content, dict) else content}) / name
        )
        return found

    return run


CONTAINERS = {
    "json": json.dumps,
    "streamed": large,
    "zstandard": lambda log: archive(members_of(log)),
    "deflate": lambda log: archive(members_of(log), zipfile.ZIP_DEFLATED),
}
each_container = pytest.mark.parametrize("pack", CONTAINERS.values(), ids=CONTAINERS)


@each_container
def test_every_container_gives_the_same_run(read, pack):
    run, plain = read(pack(SOUND)), read(SOUND, "b.json")
    assert (run.system, run.time, run.failure, run.grader.value) == ("acme/small", "2027-01-31T09:00:00+00:00", None, "acme/large")  # fmt: skip
    mean, pass_at = run.results
    assert (mean.card.subject, mean.card.score, pass_at.card.subject) == ("quiz/acc", (0.75, 0.25), "quiz/acc/pass_at_2")  # fmt: skip
    items = mean.items().value
    assert (items.scores, pass_at.items().value.scores) == ([1, 0, 1, 1], [1, 1])
    assert items.ids == plain.results[0].items().value.ids and len(set(items.ids)) == 2
    assert items.labels(items.cluster) == ["sums", "sums", "products", "products"]
    assert items.texts(items.ids[:1]) == {items.ids[0]: "2 + 2"}
    assert align(mean.card, plain.results[0].card).verdict == "comparable"


@each_container
def test_a_lost_sample_is_never_a_smaller_n(read, lint, pack):
    run = read(pack(changed(lambda log: log["samples"].pop())))
    assert [result.items().state for result in run.results] == ["unknown"] * 2
    (finding,) = lint({})
    assert (finding.rule, finding.message) == (
        "RESULTS.INCOMPLETE",
        "the log holds 3 samples, but the run had 4",
    )


@each_container
@pytest.mark.parametrize("share", [0.5, 0.9, 0.999])
def test_a_file_that_is_cut_short_is_an_error(lint, cli, pack, share):
    content = pack(SOUND)
    name = "a.eval" if isinstance(content, bytes) else "a.json"
    assert [f.level for f in lint({name: content[: int(len(content) * share)]})] == ["error"]
    assert cli("compare", name, name).status == 2


def test_a_finding_in_a_streamed_log_has_its_line(lint):
    text = large(changed(lambda log: log.update(status="cancelled")))
    (finding,) = lint({"a.json": text})
    assert '"status"' in text.split("\n")[finding.location.line - 1]


def test_a_flipped_bit_in_the_summaries(lint):
    raw = bytearray(archive(members_of(SOUND)))
    start = raw.index(b"summaries.json") + len("summaries.json")
    raw[start + struct.unpack_from("<I", raw, start - 26)[0] // 2] ^= 1
    (finding,) = lint({"a.eval": bytes(raw)})
    assert (finding.rule, finding.level) == ("RESULTS.UNREADABLE", "error")


@pytest.mark.parametrize(
    ("stated", "message"), [(100, "cut short or corrupt"), (2 * 10**9, "larger than 1,000 MB")]
)
def test_decompression_is_bounded(lint, stated, message):
    bomb = archive(members_of(SOUND) | {"summaries.json": b"[" + b" " * 60_000_000}, stated_size=stated)
    assert message in lint({"a.eval": bomb})[0].message


def test_memory_does_not_grow_with_the_text(project):
    log = copy.deepcopy(SOUND)
    log["samples"] = [log["samples"][0] | {"id": i, "events": "x" * 100_000} for i in range(600)]
    log["results"] = {"scores": [{"name": "model_graded_qa", "metrics": {"accuracy": {"value": 1}}}], "total_samples": 600}  # fmt: skip
    path = project({"a.json": json.dumps(log).encode()}) / "a.json"
    reader = Reader(Workspace(str(path.parent)), registry().adapters)
    tracemalloc.start()
    items = reader.runs(str(path))[0].results[0].items().value
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(items.ids) == 600 and peak < 10_000_000 < 50_000_000 < path.stat().st_size


def test_a_log_that_is_still_being_written(lint):
    start = {"_journal/start.json": {"version": 2, "eval": SOUND["eval"], "plan": SOUND["plan"]}}
    (finding,) = lint({"a.eval": archive(start)})
    assert finding.message == "the run did not end normally: it is still running, or was killed"


def test_other_files_are_left_alone(lint):
    other = {"a.eval": "map all 0.25\n", "b.eval": archive({"a.txt": b"a"}), "c.json": '{"status": 1, "eval": {"task": 1}}'}  # fmt: skip
    assert lint(other | {"d.yaml": "a: 1"}) == []


def test_an_unsupported_version_says_so(lint):
    assert "has version 3" in lint({"a.json": json.dumps(SOUND | {"version": 3})})[0].message


def test_a_shortened_summary_does_not_hide_a_change(read):
    def log_with(ending):
        members = members_of(
            changed(lambda log: [s.update(input="x" * 6000 + ending) for s in log["samples"][2:]])
        )
        short = [s | {"input": "x" * 5120 + "...\n(content truncated)"} for s in members["summaries.json"]]
        return read(archive(members | {"summaries.json": short})).results[0].card

    assert align(log_with("a"), log_with("b")).having("differs") == ["eligibility"]


def with_shortened_summaries(log):
    return members_of(log) | {
        "summaries.json": [s | {"input": "(content truncated)"} for s in SOUND["samples"]]
    }


@pytest.mark.parametrize("method", [93, zipfile.ZIP_DEFLATED])
def test_no_question_is_taken_from_a_damaged_sample(lint, cli, method):
    members = with_shortened_summaries(changed(lambda log: log["samples"][0].update(events="x" * 10**6)))
    sound = json.dumps(members["samples/1_epoch_1.json"]).encode()
    damaged = sound.replace(b"2 + 2", b"2 + 3")
    raw = archive(members | {"samples/1_epoch_1.json": damaged}, method)
    assert lint({"a.eval": raw}) == []
    raw = raw.replace(*(struct.pack("<I", zlib.crc32(each)) for each in (damaged, sound)))
    assert [(f.rule, f.level) for f in lint({"a.eval": raw})] == [("RESULTS.UNREADABLE", "error")]
    assert cli("compare", "a.eval", "a.eval").status == 2


def test_the_samples_together_cannot_expand_without_bound(lint, monkeypatch):
    monkeypatch.setattr("evallint.adapters.inspect_logs.MAX_LOG_BYTES", 3_000_000)
    log = changed(lambda log: [s.update(events="x" * 2_500_000) for s in log["samples"]])
    (finding,) = lint({"a.eval": archive(with_shortened_summaries(log))})
    assert "expand to more than 1,000 times" in finding.message


def test_old_summaries_have_no_choices(read):
    members = members_of(SOUND)
    members["summaries.json"] = [{k: v for k, v in s.items() if k != "choices"} for s in SOUND["samples"]]
    assert align(read(archive(members)).results[0].card, read(SOUND).results[0].card).verdict == "comparable"


def renumber(log):
    for sample in log["samples"]:
        sample["id"] = 3 - sample["id"]


@pytest.mark.parametrize(
    ("edit", "differs", "unknown"),
    [
        (renumber, [], []),
        (lambda log: log["eval"].update(model="acme/other", packages={"inspect_ai": "0.3.300"}), [], []),
        (lambda log: log["eval"]["dataset"].update(name="copy", location="/data/copy.jsonl"), [], []),
        (lambda log: log["plan"]["config"].update(max_connections=4, seed=2), [], []),
        (lambda log: log["eval"]["model_roles"]["grader"].update(model="acme/other"), ["event"], []),
        (lambda log: log["results"]["scores"][0]["params"].update(partial_credit=True), ["event"], []),
        (lambda log: [s.update(target="7") for s in log["samples"][2:]], ["eligibility"], []),
        (
            lambda log: [s.update(choices=["5", "4"], target="B") for s in log["samples"][:2]],
            ["eligibility"],
            [],
        ),
        (lambda log: log["plan"]["steps"][0]["params"].update(template="Be  brief."), ["query_frame"], []),
        (lambda log: log["eval"]["task_args"].update(hints=True), ["query_frame"], []),
        (lambda log: log["plan"]["config"].update(temperature=0), ["surface"], []),
        (lambda log: log["eval"]["config"].update(token_limit=100), ["surface"], []),
        (lambda log: log["config_updates"][0]["changes"][0].update(name="token_limit"), [], ["surface"]),
        (lambda log: log["eval"].update(task_version=2), ["time"], []),
        (lambda log: log["eval"]["config"].update(score_on_error=True), ["missingness"], []),
        (lambda log: log["eval"]["packages"].update(inspect_ai="0.3.200"), ["missingness"], []),
        (lambda log: log["results"]["scores"][0].update(reducer="max"), ["aggregation"], []),
        (lambda log: log["results"]["scores"][0]["metrics"]["stderr"].pop("params"), ["uncertainty"], []),
        (lambda log: log.pop("samples"), [], ["eligibility"]),
    ],
)
def test_alignment(read, edit, differs, unknown):
    alignment = align(read(SOUND).results[0].card, read(changed(edit), "b.json").results[0].card)
    assert (alignment.having("differs"), alignment.having("unknown")) == (differs, unknown)


@pytest.mark.parametrize(
    ("reducer", "score"),
    [
        ("median", 0.5),
        ("mode", 1),
        ("max", 1),
        ("min", 0),
        ("at_least_2", 0),
        ("pass_at_1", 0.5),
        ("pass_k_2", 0),
    ],
)
def test_reducers(read, reducer, score):
    run = read(changed(lambda log: log["results"]["scores"][1].update(reducer=reducer)))
    assert run.results[1].items().value.scores == [score, 1]


def test_a_metric_of_ones_own_is_not_recomputed(lint):
    def edit(log):
        log["eval"]["scorers"][0]["metrics"] = [{"name": "my_evals/accuracy"}]
        log["results"]["scores"][0]["metrics"]["accuracy"]["value"] = 0.1

    assert lint({"a.json": json.dumps(changed(edit))}) == []


@pytest.mark.parametrize(("scorer", "rules"), [("match", ["RESULTS.ONE_ANSWER"]), ("my_rating", [])])
def test_only_inspects_scorers_are_known_to_keep_the_answer(lint, scorer, rules):
    samples = [
        {"id": i, "input": str(i), "scores": {scorer: {"value": 0, "answer": "n/a"}}} for i in range(10)
    ]
    results = {"total_samples": 10, "scores": [{"name": scorer, "metrics": {"mean": {"value": 0}}}]}
    assert [
        f.rule for f in lint({"a.json": json.dumps(SOUND | {"results": results, "samples": samples})})
    ] == rules


def test_a_scorer_that_gives_a_mapping(read):
    def edit(log):
        log["results"]["scores"] = [{"name": "style", "scorer": "judge", "metrics": {"mean": {"value": 2.5}}}]
        for i, sample in enumerate(log["samples"], 1):
            sample["scores"] = {"judge": {"value": {"style": i, "facts": "C"}}}

    (result,) = read(changed(edit)).results
    assert (result.card.subject, result.items().value.scores) == ("quiz/mean/style", [1, 2, 3, 4])


def test_real_logs_give_the_expected_figures(shared):
    with open(shared / "data/runs/expected.tsv", encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["framework"] == "inspect"]
    assert rows
    for row in rows:
        (run,) = runs_of(shared / "data/runs" / row["path"])
        assert (run.system, bool(run.failure)) == (
            row["model"],
            "error" in row["note"][-5:] or "cancelled" in row["note"],
        )
        if row["metric"] == "NA":
            assert not run.results
            continue
        result = run.results[row["metric"].endswith("pass_at_2")]
        found = dict(zip(("stated", "stderr_stated"), result.card.score, strict=True), n=result.size)
        if result.items:
            scale = 100 if "percent" in row["note"] else 1
            means = [mean / scale for mean in result.items().value.means().values()]
            error = statistics.stdev(means) / math.sqrt(len(means)) if len(means) > 1 else None
            found |= {"n": len(means), "recomputed": statistics.mean(means), "stderr_recomputed": error}
        for key in ("n", "stated", "recomputed", "stderr_stated", "stderr_recomputed"):
            assert found.get(key) == (None if row[key] == "NA" else pytest.approx(float(row[key]))), (
                row,
                key,
            )


def test_vitals_is_in_percent_and_undetermined_at_best(shared):
    first, second = (runs_of(path)[0].results[0] for path in (shared / "data/runs/inspect").glob("vitals_*"))
    assert first.card.fields["unit"]["scale"] == "percent"
    assert align(first.card, second.card).verdict == "undetermined"
