"""Results files as runs, with the items of their sample logs."""

import csv
import json
import math
import runpy
import shutil
import statistics
import subprocess
import sys
import tracemalloc
from hashlib import sha256
from pathlib import Path

import pytest

from evallint.adapters.lm_eval import samples
from evallint.analysis.comparability import align
from evallint.builtin import registry
from evallint.documents.reader import Reader
from evallint.documents.workspace import Workspace
from evallint.model.run import UNPARSED

STAMP = "2026-01-02T03-04-05.678901"
LOG = f"samples_quiz_{STAMP}.jsonl"
CONFIG = {"dataset_path": "quiz", "test_split": "test", "doc_to_text": "{{question}}", "doc_to_target": "a"}
FILTERS = [{"name": name, "filter": [{"function": "regex"}]} for name in ("strict", "loose")]


def sha(value):
    return sha256(str(value).encode()).hexdigest()


def row(index, score=1.0, question=None, prompt="", target="yes", **more):
    doc = {"question": question or f"Is it {index}?", "topic": index // 2}
    hashes = {"doc_hash": sha(doc["question"]), "prompt_hash": sha(prompt), "target_hash": sha(target)}
    own = {"doc_id": index, "doc": doc, "filter": "none", "filtered_resps": ["yes"], "exact_match": score}
    return own | hashes | more


ROWS = [row(index, index % 2) for index in range(4)]


def lines(rows):
    return "".join(json.dumps(each) + "\n" for each in rows)


def results_of(rows, config=(), **top):
    filters = [each["name"] for each in dict(config).get("filter_list", [{"name": "none"}])]
    size = len(rows) // len(filters)
    return {
        "results": {"quiz": {f"exact_match,{name}": 0.5 for name in filters}},
        "configs": {"quiz": CONFIG | dict(config)},
        "versions": {"quiz": 1},
        "n-samples": {"quiz": {"original": size, "effective": size}},
        "config": {"model": "hf", "model_args": "pretrained=a/b", "limit": None, "fewshot_seed": 1},
        "task_hashes": {
            "quiz": sha("".join(r["doc_hash"] + r["prompt_hash"] + r["target_hash"] for r in rows))
        },
    } | top


def runs_at(path, root=None):
    return Reader(Workspace(str(root or path.parent)), registry().adapters).runs(str(path))


@pytest.fixture
def run_of(project):
    """A run of these rows. `log` is what its sample log holds, if not the same."""

    def write(rows=ROWS, config=(), log=None, **top):
        text = lines(rows) if log is None else log
        files = {f"results_{STAMP}.json": json.dumps(results_of(rows, config, **top))}
        name = sha((files, text))[:8]
        files[LOG] = text if isinstance(text, bytes) else text.encode()
        folder = project({f"{name}/{file}": content for file, content in files.items()})
        return runs_at(folder / name / f"results_{STAMP}.json")[0]

    return write


def items(run, position=0):
    return run.results[position].items().value


def test_a_run_and_its_items(run_of):
    run = run_of()
    assert (run.system, run.time, run.results[0].size) == ("a/b", "2026-01-02T03:04:05.678901", 4)
    found = items(run)
    assert (found.ids, found.scores) == ([each["doc_hash"] for each in ROWS], [0, 1, 0, 1])
    assert (found.labels("topic"), found.labels("other")) == ([0, 0, 1, 1], None)
    assert found.texts([found.ids[2]]) == {found.ids[2]: "Is it 2?"}


@pytest.mark.parametrize(
    ("arguments", "system"),
    [
        ("pretrained=a/b,revision=step1000", "a/b@step1000"),
        ({"pretrained": "a/b", "peft": "c", "revision": "main"}, "c"),
        ("", "hf"),
    ],
)
def test_the_systems_name(project, arguments, system):
    text = json.dumps(results_of(ROWS) | {"config": {"model": "hf", "model_args": arguments}})
    assert runs_at(project({"r.json": text}) / "r.json")[0].system == system


@pytest.mark.parametrize("is_named", [True, False])
def test_an_item_counts_once_for_each_filter(run_of, is_named):
    strict = [row(i, 0, filter="strict", filtered_resps=["[invalid]"]) for i in range(3)]
    rows = strict + [row(i, 1, filter="loose") for i in range(3)]
    logged = [{key: value for key, value in each.items() if is_named or key != "filter"} for each in rows]
    run = run_of(logged, {"filter_list": FILTERS})
    assert [result.metric for result in run.results] == ["exact_match/strict", "exact_match/loose"]
    assert (items(run).scores, items(run).answers) == ([0] * 3, [UNPARSED] * 3)
    assert (items(run, 1).scores, items(run, 1).answers) == ([1] * 3, ["yes"] * 3)
    assert items(run).ids == items(run, 1).ids


@pytest.mark.parametrize(("target", "answer"), [("no", UNPARSED), ("yes", "yes")])
def test_a_fallback_is_unparsed_unless_it_is_a_possible_answer(run_of, target, answer):
    filters = [{"name": "none", "filter": [{"function": "regex", "fallback": "yes"}]}]
    assert items(run_of([row(0, target=target)], {"filter_list": filters})).answers == [answer]


def test_a_document_that_the_dataset_holds_twice_is_two_items(run_of):
    assert len(set(items(run_of([row(0, question="Same?"), row(1, question="Same?")])).ids)) == 2


def test_scores_as_python_and_numpy_write_them(run_of):
    found = items(run_of([row(i, score) for i, score in enumerate([True, "False", "0.25", 1, math.nan])]))
    assert found.scores[:4] == [1, 0, 0.25, 1] and math.isnan(found.scores[4])


def test_only_a_tasks_own_code_may_leave_an_item_out_of_a_metric(run_of):
    rows = [row(0), row(1, None)]
    assert items(run_of(rows, {"process_results": "def f(doc, results): ..."})).scores == [1]
    assert "has no 'exact_match' for 1 of its items" in run_of(rows).results[0].items().fault.reason


def test_a_corpus_figure_has_no_items(run_of):
    [result] = run_of(config={"metric_list": [{"metric": "exact_match", "aggregation": "median"}]}).results
    assert (result.is_mean, result.items) == (False, None)


@pytest.mark.parametrize(
    ("log", "reason", "line"),
    [
        (lines(ROWS[:3]), "has 3 items, but the run scored 4", None),
        ("", "has 0 items, but the run scored 4", None),
        (lines(ROWS * 2), "has 8 items, but the run scored 4", None),
        (lines(ROWS[:3] + ROWS[:1]), "has an item twice", None),
        (lines([*ROWS[:3], row(3, question="Other?")]), "does not match the run's task hash", None),
        (lines(ROWS)[:-30], "ends in the middle of a line", 4),
        (lines(ROWS[:2]) + "\0\0\0\n" + lines(ROWS[2:]), "has a line that is not valid JSON", 3),
        (lines([ROWS[0], [1, 2]]), "has a line that is not a sample", 2),
        ("[" * 100_000 + "\n", "has a line that is not valid JSON", 1),
        ("version https://git-lfs.github.com/spec/v1\n", "is a Git LFS pointer", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_log_that_is_not_whole_gives_no_items(run_of, monkeypatch, log, reason, line):
    monkeypatch.setattr(samples, "_BLOCK_BYTES", 500)
    field = run_of(log=log).results[0].items()
    assert (field.state, field.value) == ("unknown", None)
    assert field.fault.reason.startswith(f"the sample log of 'quiz' {reason}")
    place = field.fault.node.locate()
    assert (Path(place.file).name, place.line) == ((LOG, line) if line else (f"results_{STAMP}.json", 1))


def test_with_no_hash_the_count_decides(run_of):
    assert len(items(run_of(task_hashes={})).ids) == 4
    assert items(run_of(log=lines(ROWS[:3]), task_hashes={})) is None
    assert items(run_of(task_hashes={}, **{"n-samples": {}})) is None


def test_a_log_as_windows_saves_it(run_of):
    assert items(run_of(log="\ufeff" + lines(ROWS).replace("\n", "\r\n\r\n"))).scores == [0, 1, 0, 1]


def test_a_log_past_a_limit_is_refused(run_of, monkeypatch):
    monkeypatch.setattr(samples, "MAX_LOG_BYTES", 100)
    assert "is larger than" in run_of().results[0].items().fault.reason


def test_a_link_out_of_the_project_is_not_followed(run_of):
    results = Path(run_of().file)
    (results.parent / LOG).rename("outside.jsonl")
    (results.parent / LOG).symlink_to("../outside.jsonl")
    assert "leads out of the project" in runs_at(results)[0].results[0].items().fault.reason
    assert len(items(runs_at(results, Path.cwd())[0]).ids) == 4


def test_a_renamed_results_file_owns_the_logs_only_if_it_is_alone(run_of):
    results = Path(run_of().file)
    renamed = results.rename(results.with_name("base.json"))
    assert len(items(runs_at(renamed)[0]).ids) == 4
    shutil.copy(renamed, renamed.with_name("other.json"))
    assert runs_at(renamed)[0].results[0].items is None


def test_a_log_is_opened_once_and_only_when_asked(run_of, monkeypatch):
    opened, original = [], Workspace.open
    monkeypatch.setattr(Workspace, "open", lambda self, path: opened.append(path) or original(self, path))
    run = run_of([row(0, filter="strict"), row(0, filter="loose")], {"filter_list": FILTERS})
    assert not opened
    assert items(run) and items(run, 1) and len(opened) == 1


def test_memory_does_not_grow_with_a_logs_text(run_of):
    run = run_of([row(index, filtered_resps=["x" * 100_000]) for index in range(300)])
    tracemalloc.start()
    found = items(run)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found.ids) == 300 and peak < 5_000_000


@pytest.mark.parametrize(
    ("groups", "subtasks", "shares"),
    [
        ({"all": 0.6}, {"all": ["a", "b", "c"]}, [0.125, 0.375, 0.5]),
        ({"all": 0.5}, {"all": ["a", "b", "c"]}, [1 / 3] * 3),
        ({"all": 0.6, "ab": 0.5}, {"all": ["ab", "c"], "ab": ["a", "b"]}, [0.125, 0.375, 0.5]),
        ({"all": 0.425, "bc": 0.65}, {"all": ["a", "bc"], "bc": ["b", "c"]}, [0.5, 0.25, 0.25]),
    ],
)
def test_a_groups_members_have_the_harnesss_weights(project, groups, subtasks, shares):
    scores = {"a": 0.2, "b": 0.6, "c": 0.7}
    stated = scores | groups
    content = results_of(
        ROWS,
        results={name: {"exact_match,none": value} for name, value in stated.items()},
        configs=dict.fromkeys(scores, CONFIG),
        group_subtasks=subtasks,
        **{"n-samples": {name: {"effective": size} for name, size in zip(scores, (10, 30, 40), strict=True)}},
    )
    [run] = runs_at(project({"r.json": json.dumps(content)}) / "r.json")
    [group] = (result for result in run.results if result.is_headline)
    assert (group.task, group.size, group.items) == ("all", 80, None)
    found = {member.task: share for member, share in group.members}
    assert found == pytest.approx(dict(zip(scores, shares, strict=True)))


@pytest.mark.parametrize(
    "content",
    [
        {"results": {"train": {"loss": 0.1}}, "config": {"model": "resnet", "lr": 0.1}},
        {"results": {"parse": {"seconds": 2}}, "versions": {"python": "3.11"}},
        {"results": [{"acc": 1}], "configs": {"a": {}}},
    ],
)
def test_other_peoples_json_is_not_claimed(project, content):
    folder = project({"r.json": json.dumps(content)})
    [document] = Reader(Workspace(str(folder)), registry().adapters).documents(str(folder / "r.json"))
    assert document.adapter != "lm-eval results"


def reasons(first, second, **options):
    alignment = align(first.results[0].card, second.results[0].card, **options)
    return {
        name: alignment.fields[name].reason
        for name in alignment.having("differs") + alignment.having("unknown")
    }


def test_the_order_of_the_rows_is_no_difference(run_of):
    assert reasons(run_of(), run_of(ROWS[::-1])) == {}


@pytest.mark.parametrize(
    ("change", "field", "what"),
    [
        ({"question": "Other?"}, "eligibility", "documents"),
        ({"target": "no"}, "event", "right answers"),
        ({"prompt": "Please:"}, "query_frame", "prompts"),
    ],
)
def test_the_logs_say_what_changed(run_of, change, field, what):
    assert reasons(run_of(), run_of([*ROWS[:3], row(3, **change)])) == {
        field: f"the {what} in the sample logs differ, and no setting explains it"
    }


def test_another_prompt_explains_other_prompts_and_nothing_else(run_of):
    reworded, config = (
        [row(index, prompt="Q") for index in range(4)],
        {"doc_to_text": "Q", "dataset_path": "copy"},
    )
    assert reasons(run_of(), run_of(reworded, config), varies=["query_frame"]) == {}
    assert list(
        reasons(run_of(), run_of([*reworded[:3], row(3, target="no")], config), varies=["query_frame"])
    ) == ["event"]
    assert reasons(run_of(chat_template="a"), run_of(reworded, chat_template="b")) == {}
    assert list(reasons(run_of(chat_template="a"), run_of(reworded, chat_template="a"))) == ["query_frame"]


def test_items_with_images_pair_by_their_number(run_of):
    config = {"doc_to_image": "image"}
    first, second = (run_of([row(0, question=f"<Image at {at}>")], config) for at in ("0x1", "0x2"))
    assert items(first).ids == items(second).ids and reasons(first, second) == {}


def test_samples_that_stand_in_the_results_file(project):
    def saved(rows):
        content = results_of(ROWS, task_hashes={}, samples={"quiz": rows}, lm_eval_version="0.4.13")
        return runs_at(project({"r.json": json.dumps(content)}) / "r.json")[0]

    assert items(saved(ROWS)).scores == [0, 1, 0, 1] and items(saved(ROWS)).labels("topic") == [0, 0, 1, 1]
    assert reasons(saved(ROWS), saved(ROWS)) == {}
    assert list(reasons(saved(ROWS), saved(ROWS[:3]))) == ["query_frame", "surface"]
    assert "has 3 items" in saved(ROWS[:3]).results[0].items().fault.reason
    assert "not a sample" in saved([1]).results[0].items().fault.reason


@pytest.mark.parametrize("padding", [0, 300_000])
def test_an_edit_to_a_log_checks_its_results_again(project, git, cli, padding):
    rows = [row(index, index % 2, resps="x" * padding, filtered_resps=[str(index)]) for index in range(4)]
    project({f"run/results_{STAMP}.json": json.dumps(results_of(rows)), f"run/{LOG}": lines(rows)})
    git("add", "-A")
    git("commit", "-m", "a run")
    assert cli("check", "--fail-on", "warning").status == 0
    project({f"run/{LOG}": lines(each | {"exact_match": 1} for each in rows)})
    for arguments in (["--changed", f"run/{LOG}"], ["--changed-since", "HEAD"]):
        ran = cli("check", *arguments, "--format", "concise")
        assert ran.status == 1 and f"results_{STAMP}.json:1:" in ran.out


def test_the_example_is_what_its_script_writes(checkout, tmp_path):
    folder = checkout / "examples/runs"
    runpy.run_path(str(folder / "make_runs.py"))["write_runs"](tmp_path)
    written, kept = (
        {p.relative_to(at): p.read_text() for p in at.glob("*/*.json*")} for at in (tmp_path, folder)
    )
    assert written == kept and len(kept) == 8


def test_real_logs_that_were_cut_short(shared, tmp_path):
    """Each is refused as it is. Under a results file that claims no more than it holds, it gives its figures."""
    with open(shared / "data/runs/expected.tsv", encoding="utf-8") as table:
        rows = [each for each in csv.DictReader(table, delimiter="\t") if each["framework"] == "lm-eval"]
    assert len(rows) >= 9
    for expected in rows:
        log, task, size = shared / "data/runs" / expected["path"], expected["task"], int(expected["n"])
        path = log.with_name(f"results_{log.stem.rpartition('_')[2]}.json")

        def result_in(file, place=("results", task, expected["metric"]), system=expected["model"]):
            [run] = runs_at(file)
            assert run.system == system
            return next(result for result in run.results if result.node.path == place)

        stated = (float(expected["stated"]), float(expected["stderr_stated"]))
        assert result_in(path).card.score == pytest.approx(stated)
        assert f"has {size} items" in result_in(path).items().fault.reason
        content = json.loads(path.read_text(encoding="utf-8")) | {"task_hashes": {}}
        content["n-samples"][task]["effective"] = size
        del content["configs"][task].get("filter_list", [])[1:]
        content["results"][task] = {expected["metric"]: 0}
        (tmp_path / path.name).write_text(json.dumps(content))
        shutil.copyfile(log, tmp_path / log.name)
        scores = result_in(tmp_path / path.name).items().value.scores
        error = statistics.stdev(scores) / size**0.5
        recomputed = (size, float(expected["recomputed"]), float(expected["stderr_recomputed"]))
        assert (len(scores), sum(scores) / size, error) == pytest.approx(recomputed)


def test_real_logs_give_their_stated_scores(shared):
    runs = [runs_at(path)[0] for path in shared.glob("data/runs/lm-eval/small-models/**/results_*.json")]
    results = [result for run in runs for result in run.results if result.items]
    assert len(results) >= 28
    for result in results:
        scores = result.items().value.scores
        assert (len(scores), statistics.mean(scores)) == pytest.approx((result.size, result.card.score.value))


def test_generated_runs_give_their_true_scores(shared, tmp_path):
    script = shared / "bench/generate_runs.py"
    subprocess.run([sys.executable, script, tmp_path, "--items", "400", "--shots", "1"], check=True)
    runs = [runs_at(path)[0] for path in tmp_path.glob("*/results_*.json")]
    found = {run.system: {r.task: r.items().value.scores for r in run.results if r.items} for run in runs}
    assert found == json.loads((tmp_path / "expected.json").read_text())
