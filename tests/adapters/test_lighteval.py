import json
import math

import duckdb
import pytest

FILE = "lighteval/results.json"
EASY = "quiz_easy/exact_match"
STAMP = "2026-01-31T10-00-00.5"


def write_details(path, scores, *, is_old=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    columns = "'Q' || n % 3 as example, {'em': score} as metrics"
    if not is_old:
        columns = "{'id': n::varchar, 'query': 'Q' || n} as doc, {'em': score} as metric"
    rows = ", ".join(f"({n}, {score})" for n, score in enumerate(scores))
    duckdb.sql(f"select {columns} from (values {rows}) as rows(n, score)").write_parquet(str(path))


def test_an_average_is_a_group_with_its_own_error_and_all_is_no_task(sample):
    results = sample(FILE).results
    assert {name: each.is_headline for name, each in results.items()} == {
        EASY: False,
        "quiz_hard/exact_match": False,
        "quiz/exact_match": True,
    }
    group = results["quiz/exact_match"]
    assert [share for _, share in group.members] == [0.5, 0.5]
    assert group.card.score == pytest.approx((0.5, 0.25 / math.sqrt(2)))


@pytest.mark.parametrize(
    ("old", "new", "differing", "unknown"),
    [
        ("acme/small", "acme/large", [], []),
        ('"seed": 1', '"seed": 2', [], []),
        ('"temperature": 0', '"temperature": 0.0', [], []),
        ('"hf_filter": null', '"hf_filter": "<lambda>"', [], []),
        ('"temperature": 0', '"temperature": 0.6', ["surface"], []),
        ('"system_prompt": null', '"system_prompt": "Think."', ["query_frame"], []),
        ("|0", "|5", ["query_frame"], []),
        ('"version": 1', '"version": 2', ["time"], []),
        ("ExactMatches()", "Prefix()", ["event"], []),
        ("0a1b0a1b", "ffffffff", ["query_frame"], ["time"]),
        ("hash_examples", "lost", [], ["query_frame", "time"]),
        ("model_config", "lost", [], ["query_frame", "surface"]),
    ],
)
@pytest.mark.parametrize("subject", [EASY, "quiz/exact_match"])
def test_what_decides_comparability(sample, subject, old, new, differing, unknown):
    alignment = sample(FILE).against(sample(FILE, (old, new)), subject)
    assert (alignment.having("differs"), alignment.having("unknown")) == (differing, unknown)


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("key", ["quiz:easy|0", "quiz_easy_0"])
def test_details_are_found_where_lighteval_writes_them(sample, key, is_old):
    run = sample(FILE)
    folder = run.folder / "results/acme/small"
    folder.mkdir(parents=True)
    run.path = run.path.rename(folder / f"results_{STAMP}.json")
    details = run.folder / "details/acme/small"
    write_details(details / f"{STAMP}/details_{key}_{STAMP}.parquet", [1, 0, 1, 1], is_old=is_old)
    write_details(details / "2026-01-01T10-00-00.5/details_quiz:hard|0_2026-01-01T10-00-00.5.parquet", [1])
    items = run.results[EASY].items().value
    assert (items.scores, len(set(items.ids)), run.run.time) == ([1, 0, 1, 1], 4, STAMP)
    assert list(items.texts(items.ids[1:2]).values()) == ["Q1"]
    assert run.results["quiz_hard/exact_match"].items is None
    assert run.findings() == []


@pytest.mark.parametrize(
    ("scores", "rule", "words"),
    [
        ([1, 0, 0, 0], "RESULTS.SCORE", "is stated as 0.75, but the mean over its 4 items is 0.25"),
        ([1, 0, 1], "RESULTS.INCOMPLETE", "have 3 rows, but the run scored 4"),
        (None, "RESULTS.INCOMPLETE", "Git LFS pointer"),
    ],
)
def test_details_that_do_not_give_the_score(sample, scores, rule, words):
    run = sample(FILE)
    path = run.folder / "details_quiz:easy|0.parquet"
    write_details(path, scores) if scores else path.write_text("version https://git-lfs.github.com/spec/v1\n")
    ((found, _, message),) = run.findings()
    assert found == rule and words in message


@pytest.mark.parametrize(
    ("scores", "stated", "words"),
    [
        ([1, 0, 1, 1], "429ebb28cd9b1fa0", None),
        ([1, 0, 1], "429ebb28cd9b1fa0", "have 3 rows that do not match the run's hash of its questions"),
        ([1, 0, 1, 1], "", "may not be whole"),
    ],
)
def test_details_of_a_run_that_does_not_count_its_items(sample, scores, stated, words):
    run = sample(FILE, ('"effective_num_docs": 4', '"effective_num_docs": -1'), ("0a1b" * 4, stated))
    write_details(run.folder / "details_quiz:easy|0.parquet", scores)
    assert [(rule, words in message) for rule, _, message in run.findings()] == (
        [("RESULTS.INCOMPLETE", True)] if words else []
    )
    assert run.results[EASY].items().state == ("unknown" if words else "given")


def test_a_limit_is_told_only_where_it_cut_a_task(sample):
    assert sample(FILE, ('"max_samples": null', '"max_samples": 5')).findings() == []
    ((rule, _, message),) = sample(FILE, ('"max_samples": null', '"max_samples": 4')).findings()
    assert (rule, message) == ("RESULTS.NOTE", "the run took at most 4 items of each task (max_samples)")


def test_one_task_at_two_shot_counts(sample):
    run = sample(FILE)
    results = {"custom|quiz|0": {"acc": 0.5}, "custom|quiz|5": {"acc": 0.6}}
    versions = dict.fromkeys(results, 0)  # With these it looks like a file of lm-eval's.
    run.path.write_text(json.dumps({"config_general": {}, "results": results, "versions": versions}))
    assert list(run.results) == ["quiz/acc/0-shot", "quiz/acc/5-shot"]


def test_a_score_that_is_no_number_is_told(sample):
    run = sample(FILE, ('"em": 0.75', '"em": "n/a"'))
    assert [(rule, message) for rule, _, message in run.findings()] == [
        ("RESULTS.NOTE", "a score is not a number")
    ]
