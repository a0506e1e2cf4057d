"""`compare`, its gates and `rank`, through the command line, a config, a marked table and Python."""

import json
import re
import shutil
from pathlib import Path

import pytest
from scipy import stats

import evallint
from evallint import EvallintError

BASE, NEW = "runs/base", "runs/new"


@pytest.fixture
def runs(project, checkout):
    shutil.copytree(checkout / "examples/runs", "runs")


@pytest.fixture
def table(project):
    """Writes each system's scores, by task if they are in a mapping. None is an item that it lacks."""

    def write(**systems):
        rows = ["task,item,passage,model,score"]
        for system, tasks in systems.items():
            for task, scores in (tasks if isinstance(tasks, dict) else {"t": tasks}).items():
                rows += [f"{task},{i},{i // 4},{system},{s}" for i, s in enumerate(scores) if s is not None]
        project({"s.csv": "\n".join(rows)})
        return [f"s.csv#{system}" for system in systems]

    return write


def arms(wins, losses, n):
    ties = [1] * (n - wins - losses)
    return {"old": [0] * wins + [1] * losses + ties, "new": [1] * wins + [0] * losses + ties}


def only_test(operands, **options):
    (pair,) = evallint.compare(*operands, assume="all", **options).pairs
    return pair.test


def test_the_json_of_a_paired_test(cli, table):
    done = cli("compare", *table(**arms(7, 1, 100)), "--format", "json")
    report = json.loads(done.out)
    (pair,) = report["pairs"]
    assert (done.status, pair["verdict"], pair["metric"], report["gate"]) == (
        1,
        "undetermined",
        "t/score",
        None,
    )
    test = pair["test"]
    assert [test[key] for key in ("design", "n", "wins", "losses", "outcome")] == [
        "paired",
        100,
        7,
        1,
        "better",
    ]
    figures = (test["difference"], *test["interval"], test["p_adjusted"], test["detectable"])
    assert figures == pytest.approx((0.06, 0.0059, 0.1293, 0.0339, 0.0792), abs=1e-4)


@pytest.mark.parametrize(
    ("counts", "options", "outcome", "reason"),
    [
        ((7, 1, 100), {"gate": "better"}, "pass", "t/score is significantly better"),
        ((3, 1, 100), {"gate": "better"}, "fail", "no metric is significantly better"),
        ((1, 7, 100), {"gate": "not-worse"}, "fail", "t/score is worse by 0.06"),
        ((1, 7, 100), {"gate": "better", "lower_is_better": True}, "pass", "significantly better"),
        ((1, 3, 100), {"gate": "not-worse"}, "pass", "could have been missed"),
        ((1, 7, 100), {"gate": "not-worse", "alpha": 0.01}, "pass", "could have been missed"),
        ((0, 0, 100), {"gate": "not-worse", "margin": "1pp"}, "inconclusive", "a loss of up to 0.037"),
        ((0, 0, 1000), {"gate": "not-worse", "margin": "1 pp"}, "pass", "1 pp or more is ruled out"),
        ((0, 8, 4000), {"gate": "not-worse", "margin": 0.01}, "pass", "is ruled out"),
        ((0, 8, 400), {"gate": "not-worse", "margin": 0.01}, "fail", "is worse by 0.02"),
        ((8, 0, 400), {"gate": "not-worse", "margin": 0.01, "lower_is_better": True}, "fail", "is worse"),
    ],
)
def test_gates(table, counts, options, outcome, reason):
    comparison = evallint.compare(*table(**arms(*counts)), assume="all", **options)
    assert (comparison.gate.outcome, comparison.exit_code) == (outcome, int(outcome != "pass"))
    assert reason in comparison.gate.reason


def test_the_interval_of_a_mean_below_one_is_not_cut_off_as_a_rate(table):
    seconds = [0.2, 0.3, 0.4, 0.5, 1.5, 2.5]
    (board,) = evallint.rank(*table(old=seconds, new=seconds[::-1]), assume="all").boards
    assert board.rows[0].interval == pytest.approx(tuple(stats.ttest_1samp(seconds, 0).confidence_interval()))


def test_an_undetermined_pair_passes_no_gate(table):
    assert evallint.compare(*table(**arms(30, 0, 100)), gate="better").gate.outcome == "inconclusive"


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        ({"a": [1] * 20}, "lacks b/score"),
        ({"a": [1] * 20, "b": [1] * 18 + [None] * 2}, "lacks 2 items of b/score"),
    ],
)
def test_a_candidate_that_lacks_something_fails(table, new, reason):
    gate = evallint.compare(
        *table(old={"a": [0] * 20, "b": [0] * 20}, new=new), assume="all", gate="better"
    ).gate
    assert (gate.outcome, reason in gate.reason) == ("fail", True)


def test_every_candidate_must_pass_and_all_are_one_family(table):
    both = arms(7, 1, 100)
    comparison = evallint.compare(*table(**both, same=both["old"]), assume="all", gate="better")
    assert [pair.test.p_adjusted for pair in comparison.pairs] == pytest.approx([0.0678, 1], abs=1e-4)
    assert "s.csv#same: no metric" in comparison.gate.reason


def test_a_margin_in_points_follows_a_percent_scale(table):
    percent = {name: [100 * score for score in scores] for name, scores in arms(0, 0, 100).items()}
    percent["old"][0] = percent["new"][0] = 0
    outcomes = [
        evallint.compare(*table(**percent), assume="all", gate="not-worse", margin=m).ok
        for m in ("3pp", "4pp")
    ]
    assert outcomes == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "score"}, "no metric matches 'score'"),
        ({"gate": "notworse"}, "expected better or not-worse"),
        ({"margin": "1pp"}, "the gate `not-worse`"),
        ({"gate": "not-worse", "margin": "1%"}, "may mean percentage points"),
        ({"gate": "not-worse", "margin": "-1"}, "cannot be read"),
        ({"gate": "not-worse", "margin": "1pp"}, "is not a rate"),
        ({"alpha": 0.95}, "not the confidence level"),
        ({"cluster": "topic"}, "has a 'topic' to cluster by"),
        ({"varies": "prompt"}, "cannot vary"),
    ],
)
def test_terms_that_cannot_be_applied(table, options, message):
    with pytest.raises(EvallintError, match=message):
        evallint.compare(*table(old=[3, 4, 5, 2], new=[4, 4, 3, 5]), assume="all", **options)


def test_a_margin_of_the_whole_range_is_refused(table):
    with pytest.raises(EvallintError, match="allows any loss"):
        evallint.compare(*table(**arms(1, 1, 10)), assume="all", gate="not-worse", margin=1)


def test_clusters_of_one_size_give_t_on_their_means(table):
    new = [1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1]
    test = only_test(table(old=[0] * 20, new=new), cluster="passage")
    assert (test.n, test.p_value) == (20, pytest.approx(stats.ttest_1samp([1, 0.75, 0, 0.25, 1], 0).pvalue))


def test_items_pair_by_identity_and_not_by_order(project):
    project({"s.csv": "item,model,score\na,old,1\nb,old,0\nc,old,0\nd,new,0\nb,new,1\na,new,1\n"})
    test = only_test(["s.csv#old", "s.csv#new"])
    assert (test.n, test.wins, test.losses, test.only_in_baseline, test.only_in_candidate) == (2, 1, 0, 1, 1)


def test_a_group_is_tested_on_its_tasks_and_they_are_a_family_of_their_own(runs):
    pairs = {pair.metric.partition("/")[0]: pair for pair in evallint.compare(BASE, NEW).pairs}
    group, members = pairs["arithmetic"], [pairs["addition"], pairs["multiplication"]]
    assert [name for name, pair in pairs.items() if pair.is_headline] == ["subtraction", "arithmetic"]
    assert (group.test.n, group.test.wins) == (80, sum(pair.test.wins for pair in members))
    assert group.test.difference == pytest.approx(group.difference.value)
    assert members[0].test.p_adjusted == pytest.approx(members[0].test.p_value)
    assert members[1].test.p_adjusted == pytest.approx(2 * members[1].test.p_value)


def rewrite(folder, change=dict, model="example/tuned"):
    (path,) = Path(folder).glob("results_*")
    results = json.loads(re.sub(r"example/\w+", model, path.read_text()))
    change(results)
    path.write_text(json.dumps(results))


def test_a_log_that_is_cut_short_gives_an_unpaired_test_and_says_why(runs):
    (log,) = Path(NEW).glob("samples_subtraction*")
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:30]))
    test = only_test([BASE, NEW], metrics="subtraction/*")
    assert (test.design, test.n, test.wins, "30 items" in test.caveats[0]) == ("unpaired", 40, None, True)


def test_a_score_that_its_items_do_not_give_passes_no_gate(runs):
    def raised(results):
        scores = results["results"]["subtraction"]
        scores[next(key for key in scores if key.startswith("exact_match,"))] = 0.95

    rewrite(NEW, raised)
    gate = evallint.compare(BASE, NEW, gate="not-worse").gate
    assert (gate.outcome, "give 0.675, but the run states 0.95" in gate.reason) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("stated", "agrees"), [("0.675", True), ("0.68", True), ("0.680", False), ("0.675005", False)]
)
def test_check_and_compare_hold_a_score_to_the_same_digits(runs, stated, agrees):
    (results,) = Path(NEW).glob("results_*")
    text, count = re.subn(r"(?<=: )0\.675\b", stated, results.read_text())
    results.write_text(text)
    (pair,) = evallint.compare(BASE, NEW, metrics="subtraction/*").pairs
    is_clean = not evallint.check(NEW, select="RESULTS.SCORE").findings
    assert (count, is_clean, pair.test is not None) == (1, agrees, agrees)


def test_a_groups_score_is_held_against_its_items_too(runs):
    def lowered(results):
        scores = results["results"]["arithmetic"]
        scores[next(key for key in scores if key.startswith("exact_match,"))] = 0.3

    rewrite(NEW, lowered)
    (pair,) = evallint.compare(BASE, NEW, metrics="arithmetic/*", assume="all").headlines
    assert (pair.test, "but the run states 0.3" in pair.untested) == (None, True)


def test_a_damaged_log_passes_no_gate(runs):
    (log,) = Path(NEW).glob("samples_subtraction*")
    log.write_bytes(log.read_bytes()[:5000])
    assert evallint.compare(BASE, NEW, gate="not-worse").gate.outcome == "inconclusive"


def test_a_candidate_with_other_items_passes_no_gate(project):
    project(
        {"a.csv": "item,model,score\n1,a,0\n2,a,1\n3,a,1", "b.csv": "item,model,score\n4,b,0\n5,b,1\n6,b,1"}
    )
    assert not evallint.compare("a.csv", "b.csv", assume="all", gate="not-worse").ok


@pytest.mark.parametrize(("n", "outcome"), [(100, "worse"), (3, "unresolved")])
def test_a_difference_that_is_the_same_on_every_item(table, n, outcome):
    assert only_test(table(old=[0.002] * n, new=[0.02] * n), lower_is_better=True).outcome == outcome


def test_fractions_against_percent_are_not_tested(table):
    assert only_test(table(old=[1, 1, 0] * 9, new=[100, 0, 0] * 9)) is None


def test_tiny_scores_do_not_overflow(cli, table):
    assert cli("compare", *table(old=[1e-200, 0, 0], new=[0, 3e-200, 0]), "--assume", "all").status == 0


@pytest.mark.parametrize(
    ("order", "passes"), [("ok A, ok B, error A, ok B", False), ("error A, ok A, ok B", True)]
)
def test_a_failed_run_counts_until_its_task_is_run_again(project, order, passes):
    def log(status, task, day):
        samples = [{"id": i, "input": "q", "scores": {"match": {"value": "CI"[i % 2]}}} for i in range(4)]
        scores = [{"name": "match", "metrics": {"accuracy": {"value": 0.5}}}]
        spec = {"task": task, "model": "acme/small", "dataset": {}, "created": f"2026-01-0{day}T00:00:00Z"}
        done = {"status": "success", "results": {"total_samples": 4, "scores": scores}, "samples": samples}
        return json.dumps({"eval": spec} | (done if status == "ok" else {"status": status}))

    project({f"base/{task}.json": log("ok", task, 1) for task in "AB"})
    project({f"new/{day}.json": log(*run.split(), day) for day, run in enumerate(order.split(","), 1)})
    assert evallint.compare("base", "new", assume="all", gate="not-worse").ok == passes


def test_an_empty_results_file_is_not_passed_over(cli, runs, project):
    project({"runs/new/results_2026-04-01T00-00-00.json": ""})
    assert "is empty" in cli("compare", BASE, NEW).err


def test_a_score_over_other_items_is_left_off_the_board(table):
    table(a=[1, 0] * 50, b=[1, None] * 50, c=[0] * 100, d=[None] + [0] * 99)
    (board,) = evallint.rank("s.csv", assume="all").boards
    assert ([row.system for row in board.rows], board.left_out[0].system) == (["a", "c", "d"], "b")


def test_the_hook_sees_a_deleted_folder_of_runs(project, runs, git):
    project({"gate.yaml": f"comparisons: [{{cards: [{BASE}, {NEW}]}}]"})
    git("add", ".")
    git("commit", "-m", "runs")
    git("rm", "-r", NEW)
    assert [finding.rule for finding in evallint.check([], changed=True).findings] == ["CARD.REFERENCE"]


@pytest.mark.parametrize(
    "block",
    [
        f"[{{runs: [{NEW}, {BASE}], gate: not-worse}}]",
        f"[{{cards: {NEW}, gate: not-worse}}]",
        f"{{nightly: {{cards: [{NEW}, {BASE}], gate: not-worse}}}}",
        f"[{{cards: [{BASE}, {NEW}], gate: better, metric: subtraction/exact_match}}]",
    ],
)
def test_a_gate_that_is_not_understood_does_not_pass(project, runs, block):
    project({"gate.yaml": f"comparisons: {block}"})
    assert evallint.check("gate.yaml").errors == 1


def test_a_section_between_two_markers_is_not_replaced(cli, project, runs):
    text = "<!-- evallint: rank runs -->\n\n## Install\n\nRun it.\n\n<!-- /evallint -->\n"
    project({"README.md": text})
    assert (cli("check", "--fix").status, Path("README.md").read_text()) == (1, text)


def test_a_folder_gives_its_newest_run_and_says_so(cli, runs):
    shutil.copytree(BASE, "runs/new/earlier")
    rewrite("runs/new/earlier")
    out = cli("compare", BASE, NEW).out
    assert "results_2026-03-02T10-05-00.000000.json, the newest; 1 older run not used" in out
    assert "better on 1 of 2" in out


def test_a_damaged_run_in_a_folder_is_not_passed_over(cli, runs, project):
    project({"runs/new/notes.json": "// not ours\n{"})
    assert cli("compare", BASE, NEW).status == 0
    project({"runs/new/results_2026-04-01T00-00-00.json": '{"results": {"addition": {"exact'})
    done = cli("compare", BASE, NEW)
    assert (done.status, "results_2026-04-01" in done.err) == (2, True)


@pytest.mark.parametrize(
    "operands", [("runs/b*", "runs/*/results_2026-03-02*"), ("runs#base", "runs#example/tuned")]
)
def test_globs_and_names(runs, operands):
    assert [operand.system for operand in evallint.compare(*operands).operands] == [
        "example/base",
        "example/tuned",
    ]


@pytest.mark.parametrize("words", [("runs", NEW), ("runs", "--gate", "better")])
def test_the_baseline_is_never_guessed(cli, runs, words):
    done = cli("compare", *words)
    assert (done.status, "the baseline is not clear" in done.err) == (2, True)


def test_names_stay_text_in_every_format(cli, project):
    project({"s.csv": "item,model,score\n<i>,old,0\n<i>,<b>|x,1\n2,old,1\n2,<b>|x,1\n"})
    for name in ("html", "markdown"):
        for command in ("compare", "rank"):
            out = cli(command, "s.csv", "--format", name).out
            assert ("&lt;b&gt;" in out, "<b>" in out, "<i>" in out) == (True, False, False)


def test_the_html_has_a_plot_and_the_items_that_flipped(cli, runs):
    page = cli("compare", BASE, NEW, "--format", "html").out
    assert "<svg" in page
    assert "Items that flipped in arithmetic/exact_match" in page


@pytest.mark.parametrize("name", ["text", "markdown", "json", "html"])
@pytest.mark.parametrize("words", [("compare", BASE, NEW, "--gate", "better"), ("rank", "runs")])
def test_a_report_may_replace_an_earlier_one(cli, runs, name, words):
    assert [cli(*words, "--format", name, "--output", "out.txt").status for _ in range(2)] == [0, 0]


def test_ranks_and_their_ranges(table):
    scores = {
        name: [1] * right + [0] * (100 - right)
        for name, right in {"c": 20, "a": 90, "b": 88, "d": 20}.items()
    }
    table(**scores)
    ranking = evallint.rank("s.csv", assume="all")
    rows = [(row.system, row.rank, row.rank_range) for row in ranking.boards[0].rows]
    assert rows == [("a", 1, (1, 2)), ("b", 2, (1, 2)), ("c", 3, (3, 4)), ("d", 3, (3, 4))]
    assert (ranking.ok, evallint.rank("s.csv").ok) == (True, False)
    assert evallint.rank("s.csv", lower_is_better=True).boards[0].rows[-1].system == "a"


def test_a_run_that_differs_is_left_off_the_board(cli, runs):
    def sampled(results):
        results["configs"]["subtraction"]["generation_kwargs"] |= {"do_sample": True, "temperature": 1.0}

    shutil.copytree(NEW, "runs/a-lucky")
    rewrite("runs/a-lucky", sampled, "example/lucky")
    done = cli("rank", "runs", "--metric", "subtraction/*", "--format", "json")
    (board,) = json.loads(done.out)["boards"]
    assert (done.status, len(board["rows"]), board["left_out"][0]["system"]) == (1, 2, "example/lucky")
    assert "not directly comparable, on surface" in board["left_out"][0]["reason"]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (f"cards: [{BASE}, {NEW}], gate: better", []),
        (f"cards: [{NEW}, {BASE}], gate: not-worse", [("COMPARE.GATE", "$.comparisons[0].gate")]),
        (f"cards: [{BASE}, {NEW}], metrics: [nope/acc]", [("COMPARE.TERMS", "$.comparisons[0].metrics")]),
        (f"cards: [{BASE}, {NEW}], gate: best", [("SCHEMA.INVALID", "$.comparisons[0].gate")]),
        (f"cards: [{NEW}, {BASE}], gates: not-worse", [("KEY.MISSPELT", "$.comparisons[0].gates")]),
        (f"cards: [{BASE}, runs/gone], gate: better", [("CARD.REFERENCE", "$.comparisons[0].cards[1]")]),
        (f"cards: [{BASE}, ../runs], gate: better", [("CARD.REFERENCE", "$.comparisons[0].cards[1]")]),
    ],
)
def test_a_comparison_in_a_config(lint, runs, entry, expected):
    found = lint({"gate.yaml": f"comparisons: [{{{entry}}}]"})
    assert [(finding.rule, finding.path) for finding in found if finding.level == "error"] == expected


def test_a_new_run_in_a_folder_checks_its_gate_again(project, runs, git):
    project({"gate.yaml": f"comparisons: [{{cards: [{BASE}, {NEW}], gate: better}}]"})
    assert evallint.check(".").ok
    shutil.copytree(BASE, "runs/new/later")
    rewrite("runs/new/later", lambda results: results.update(date=1.8e9))
    changed = list(Path("runs/new/later").iterdir())
    assert "COMPARE.GATE" in [finding.rule for finding in evallint.check(changed, changed=True).findings]


MARKED = "# Results\n\n<!-- evallint: {} -->\n| stale |\n<!-- /evallint -->\n\nMore.\n"


def test_a_marked_table_is_found_under_any_case_and_line_end(lint, runs):
    found = lint({"README.MD": MARKED.format("rank runs").replace("\n", "\r").encode()}, select="TABLE.")
    assert [finding.rule for finding in found] == ["TABLE.STALE"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("command", ["rank runs --metric 'arith*'", f"compare {BASE} {NEW}"])
def test_a_marked_table_is_written_and_then_held(cli, project, runs, command, line_end):
    project({"README.md": MARKED.format(command).replace("\n", line_end).encode()})
    assert (cli("check", ".").status, cli("check", "--fix", ".").status) == (1, 0)
    readme = Path("README.md")
    written = readme.read_bytes().decode()
    assert ("0.875" in written, "stale" in written, written.endswith(f"More.{line_end}")) == (
        True,
        False,
        True,
    )
    assert written.count("\n") == written.count(line_end)
    readme.write_bytes(written.replace(" | ", "    |  ").replace("---", "------").encode())
    assert cli("check", ".").status == 0
    readme.write_bytes(written.replace("0.875", "0.975").encode())
    assert "0.975" in cli("check", ".").out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MARKED.format("rnak runs"), "expected rank or compare"),
        (MARKED.format("rank runs --output x"), "unrecognized arguments"),
        (MARKED.format("rank ../runs"), "outside the project"),
        ("> <!-- evallint: rank runs -->\n> <!-- /evallint -->\n", "has no end"),
        ("<!-- evallint: rank runs -->\n\nThe rest of the page.\n", "has no end"),
    ],
)
def test_a_marker_that_cannot_be_run_changes_nothing(cli, project, runs, text, message):
    project({"README.md": text})
    done = cli("check", "--fix", "README.md")
    assert (done.status, message in done.out, Path("README.md").read_text()) == (1, True, text)


def test_a_marker_in_a_block_of_code_is_an_example(lint):
    assert lint({"a.yaml": "a: 1", "README.md": f"```\n{MARKED.format('rank gone')}```\n"}) == []
