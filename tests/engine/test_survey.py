"""In a large project the hook goes by a survey, and must say what it says with no cache."""

import os
import random
from pathlib import Path

import pytest

import evallint
from evallint.engine.session import Session

TEMPLATE = "dataset_path: example/quiz\ntest_split: test\ndoc_to_text: question\ndoc_to_target: answer\n"
METRIC = "metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]\n"
FILTER = "filter_list: [{name: own, filter: [{function: shout}]}]\n"
AGGREGATE = "aggregate_metric_list: [{metric: exact_match}]\n"
VERSIONS = {
    "_base_yaml": [
        TEMPLATE + METRIC,
        TEMPLATE + METRIC.replace("exact_match", "bleu"),
        TEMPLATE + "tag: b\n",
        "x: [",
    ],
    "a.yaml": [
        f"include: _base_yaml\ntask: {name}\n" for name in ("algebra", "b", "optics", "algebra\ntag: t", "[")
    ],
    "b.yaml": [
        "include: _base_yaml\ntask: b\n" + more for more in (FILTER, "", "process_docs: !function utils.f\n")
    ],
    "c.yaml": [
        f"include: _base_yaml\ntask: {name}\n"
        for name in ("c", "algebra", "t", "algebra  # evallint: ignore[LMEVAL]")
    ],
    "group.yaml": [
        f"group: g\ntask: [{names}]\n{AGGREGATE}" for names in ("algebra, b", "algebr", "t", "top", "optics")
    ],
    "top.yaml": [f"group: top\ntask: [{names}]\n{AGGREGATE}" for names in ("g", "g, c")],
    "utils.py": ["@register_filter('shout')\ndef f(docs): ...\n", "def g(docs): ...\n"],
    "requirements.txt": ["numpy\n", "lm-eval==0.4.3\n"],
    "cards.yaml": [f"metric_cards: [{{id: {name}}}, {{id: second}}]\n" for name in ("first", "other")],
    "pair.yaml": [
        f"comparisons: [{{id: c, cards: [{name}, second]}}]\n" for name in ("first", "cards.yaml#other")
    ],
}


@pytest.fixture(params=["just written", "long since written"])
def surveyed(project, git, monkeypatch, request):
    """git vouches only for files that are old enough to have a stamp."""
    if request.param == "long since written":
        monkeypatch.setattr("evallint.documents.workspace._TICK_NS", 0)
    monkeypatch.setattr("evallint.engine.run.survey.FEWEST_FILES", 0)
    project({name: texts[0] for name, texts in VERSIONS.items()})
    git("add", ".")
    git("commit", "-m", "start")
    evallint.check("a.yaml", changed=True)
    return git


@pytest.mark.parametrize("seed", range(int(os.environ.get("SURVEY_SEEDS", 3))))
def test_warm_equals_cold_after_any_changes(surveyed, monkeypatch, seed):
    chance, rules = random.Random(seed), set()
    for step in range(25):
        names = chance.sample(list(VERSIONS), chance.choice([1, 1, 2]))
        for name in names:
            Path(name).write_text(chance.choice(VERSIONS[name] + VERSIONS[name][:1]) + f"\n# {step}\n")
            if chance.random() < 0.1:
                Path(name).unlink()
        surveyed("add", "." if chance.random() < 0.7 else "--update")
        # Some changes are committed unseen, and now and then the survey is made anew.
        monkeypatch.setattr("evallint.engine.run.survey._MOST_STALE", chance.choice([0, 200, 200]))
        if chance.random() < 0.8:
            warm, cold = (
                evallint.check(list(filter(os.path.exists, names)), changed=True, cache=on)
                for on in (True, False)
            )
            assert (warm.findings, warm.summary, warm.files) == (cold.findings, cold.summary, cold.files), (
                step
            )
            rules.update(finding.rule for finding in cold.findings)
        if chance.random() < 0.8:
            surveyed("commit", "--allow-empty", "-m", "next")
    assert len(rules) >= 3


def test_only_the_files_near_a_change_are_looked_at(surveyed, monkeypatch):
    seen, check = set(), Session.check
    monkeypatch.setattr(
        Session, "check", lambda self, paths, **options: (seen.update(paths), check(self, paths, **options))
    )
    Path("c.yaml").write_text(VERSIONS["c.yaml"][1])
    findings = evallint.check("c.yaml", changed=True).findings
    assert [(f.file, f.rule) for f in findings if f.level != "info" and f.file != "_base_yaml"] == [
        ("c.yaml", "LMEVAL.DUPLICATE_NAME")
    ]
    assert "cards.yaml" not in {os.path.basename(path) for path in seen}


def test_the_hook_follows_a_file_that_a_search_no_longer_finds(surveyed):
    Path("utils.py").write_text("")
    assert any("'shout'" in f.message for f in evallint.check("utils.py", changed=True, cache=False).findings)


def test_a_submodule_that_moved_is_checked_whole(surveyed, project):
    project({"inner/broken.yaml": "key: 1\nkey: 2\n"})
    for step in (["init"], ["add", "."], ["commit", "-m", "start"]):
        surveyed("-C", "inner", *step)
    surveyed("add", "inner")
    evallint.check(".evallint.yaml", changed=True)  # Looks at everything, and so makes a new survey.
    assert "inner/broken.yaml" in {finding.file for finding in evallint.check([], changed=True).findings}


def names_clash(name="c.yaml"):
    """Edits one file to take the name `algebra`, and says whether the hook finds another holder."""
    Path(name).write_text(VERSIONS["c.yaml"][1] + f"# {random.random()}\n")
    return "LMEVAL.DUPLICATE_NAME" in {
        finding.rule for finding in evallint.check(name, changed=True).findings
    }


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_change_that_git_was_told_to_overlook_is_seen(surveyed, flag):
    assert names_clash()
    surveyed("update-index", flag, "a.yaml")
    Path("a.yaml").write_text(VERSIONS["a.yaml"][2])
    assert not names_clash()


def test_a_file_that_goes_back_to_its_committed_content_is_seen(surveyed, monkeypatch):
    Path("a.yaml").write_text(VERSIONS["a.yaml"][2])
    evallint.check(".evallint.yaml", changed=True)
    assert not names_clash()
    surveyed("checkout", "a.yaml")
    assert names_clash()


def test_a_deletion_that_is_not_staged_is_seen(surveyed):
    Path("a.yaml").unlink()
    assert not names_clash()
    assert "a.yaml" not in evallint.check(".").files


def test_a_survey_whose_commit_is_gone_is_made_anew(surveyed):
    Path("a.yaml").write_text(VERSIONS["a.yaml"][2])
    surveyed("commit", "--all", "--amend", "-m", "other")
    surveyed("reflog", "expire", "--expire=now", "--all")
    surveyed("gc", "--prune=now")
    assert not names_clash()


def test_an_ignored_module_that_appears_is_seen(surveyed, project):
    project({".gitignore": "local/\n", "local/notes.txt": "", "utils.py": ""})
    evallint.check(".evallint.yaml", changed=True)
    project({"local/more.py": VERSIONS["utils.py"][0]})
    Path("group.yaml").write_text(VERSIONS["group.yaml"][0] + "# edited\n")
    warm, cold = (evallint.check(["b.yaml", "group.yaml"], changed=True, cache=on) for on in (True, False))
    assert warm.findings == cold.findings
    assert not any("'shout'" in finding.message for finding in warm.findings)


def test_a_link_to_a_file_whose_deletion_is_not_staged_is_reported(surveyed):
    os.symlink("top.yaml", "link.yaml")
    surveyed("add", ".")
    Path("top.yaml").unlink()
    assert ("link.yaml", "YAML.UNREADABLE") in {(f.file, f.rule) for f in evallint.check(".").findings}


def test_a_broken_file_that_only_mentions_a_name_does_not_hide_its_clash(surveyed):
    Path("top.yaml").write_text("group: top\ntask: [algebra")
    assert names_clash()
