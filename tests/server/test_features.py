import subprocess
import sys

import pytest

TEST = "significance:\n  method: bootstrap\n  B: 10000\n  alpha: 0.05\n  correction: none\n  seed: 1\n"
TEMPLATE = "dataset_path: example/quiz\ntest_split: test\ndoc_to_text: question\ndoc_to_target: answer\n"
TASKS = {
    "_quiz_yaml": TEMPLATE,
    "history.yaml": "include: _quiz_yaml\ntask: quiz_history\ntag: humanities\n",
    "physics.yaml": "include: _quiz_yaml\ntask: quiz_physics\n",
    "utils.py": "import os\n\n\ndef process_docs(dataset):\n    return dataset\n",
}
PACK = "rules:\n  - {id: OWN.RETRIES, when: $.retries, assert: value < 3, level: error, why: Retries hide faults.}\n"


def test_an_unsaved_buffer_is_checked_and_a_half_typed_one_stops_nothing(start):
    editor = start({"a.yaml": TEST})
    assert editor.type("a.yaml").marked() == []
    assert editor.type("a.yaml", TEST.replace("bootstrap", "bootstrp")).marked() == [
        ("a.yaml", "SIG.METHOD_ALLOWED", "bootstrp")
    ]
    assert any(
        d.message.endswith("\nhelp: did you mean 'bootstrap'?") for d in editor.diagnostics()["a.yaml"]
    )
    assert [rule for _, rule, _ in editor.type("a.yaml", TEST + "x: [1,‸").marked()] == ["YAML.SYNTAX"]
    assert (
        (editor.hover() or "").startswith("**YAML.SYNTAX**")
        and not editor.definitions()
        and not editor.actions()
    )
    editor.close("a.yaml")
    assert editor.marked() == []
    for name in ("new/folder/b.yaml", "untitled:Untitled-1"):
        assert (name, "SIG.METHOD_ALLOWED", "z") in editor.type(name, TEST.replace("bootstrap", "z")).marked()
    assert editor.registered == ["workspace/didChangeWatchedFiles"]


def test_a_module_with_an_unknown_encoding_stops_nothing(start):
    task = TASKS["physics.yaml"] + "process_docs: !function utils.process_docs\n"
    editor = start(TASKS | {"physics.yaml": task, "utils.py": "# coding: uft-8\n"})
    assert ("utils.py", "LMEVAL.FUNCTION", "#") in editor.type("physics.yaml").marked()


def test_other_peoples_files_and_excluded_ones_draw_nothing(start):
    editor = start({".evallint.yaml": "exclude: [old]\n"})
    editor.type("tsconfig.json", '{\n  // a comment\n  "a": [1,]\n', "jsonc").type(
        "notes.md", "---\n: [\n---\n", "markdown"
    )
    editor.type("run.py", "x = [", "python").type("old/a.yaml", "a: [").type(
        "compose.yaml", "services:\n  ‸\n"
    )
    assert editor.marked() == [] and editor.completions() == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_hold_for_wide_characters_and_every_line_end(start, encoding):
    editor = start(encoding=encoding)
    line = "significance: {x-note: '😀é漢', method: Boot‸strap, B: 10000, alpha: 0.05, correction: none, seed: 1}"
    for before, end in (
        ("", "\n"),
        ("\ufeff", "\r\n"),
        ("# 😀\r\nx-a: 1\r\n", "\r\n"),
        ("x-a: 1\r", "\r"),
        ('x-a: "a\u2028b"\n', ""),
    ):
        text = before + line + end
        assert editor.type("a.yaml", text).marked() == [("a.yaml", "SIG.METHOD_ALLOWED", "Bootstrap")]
        fixed = text.replace("Boot‸strap", "bootstrap")
        assert editor.actions()["SIG.METHOD_ALLOWED: change 'Bootstrap' to 'bootstrap'"] == fixed
        assert editor.completions()["bootstrap"] == fixed


def test_an_edit_reaches_the_open_files_that_depend_on_it(start):
    editor = start(TASKS).type("history.yaml")
    editor.type("_quiz_yaml", TEMPLATE + "num_fewshot: five\n")
    (fault,) = (d for d in editor.diagnostics()["_quiz_yaml"] if d.code == "LMEVAL.SCHEMA")
    assert editor.text_at("_quiz_yaml", fault.range) == "five" and "(inherited by 2 tasks)" in fault.message
    editor.close("_quiz_yaml")
    editor.type("history.yaml", "include: _quiz_yaml\ntask: quiz_physics\n")
    (clash,) = editor.diagnostics()["history.yaml"]
    (related,) = clash.related_information
    assert (editor.name_of(related.location.uri), editor.text_at("physics.yaml", related.location.range)) == (
        "physics.yaml",
        "quiz_physics",
    )
    assert editor.type("physics.yaml", "include: _quiz_yaml\ntask: quiz_optics\n").marked() == []
    editor.type("history.yaml", TASKS["history.yaml"] + "process_docs: !function utils.process_docs\n")
    assert editor.type("utils.py", "def other(): ...\n", "python").marked() == [
        ("history.yaml", "LMEVAL.FUNCTION", "utils.process_docs")
    ]


def test_settings_packs_and_files_on_disk_are_picked_up(start):
    editor = start({**TASKS, "pack.yaml": PACK}).type("a.yaml", "retries: 4\n").type("history.yaml")
    assert editor.marked() == []
    editor.on_disk(".evallint.yaml", "rules: [pack.yaml]\n")
    assert editor.marked() == [("a.yaml", "OWN.RETRIES", "4")]
    editor.on_disk("pack.yaml", PACK.replace("< 3", "< 5"))
    assert editor.marked() == []
    editor.on_disk(".evallint.yaml", "rules: [pack.yaml]\nignore: [NO.SUCH]\n")
    assert editor.marked() == [
        (".evallint.yaml", None, "NO.SUCH"),
        ("a.yaml", None, ""),
        ("history.yaml", None, ""),
    ]
    assert editor.diagnostics()["a.yaml"][0].message.startswith(
        "this file is not checked: no rule is called 'NO.SUCH'"
    )
    editor.on_disk(".evallint.yaml", None)
    assert editor.marked() == []
    editor.on_disk("_quiz_yaml", None, tell=False)
    editor.wait_for(lambda: editor.published["history.yaml"])
    assert editor.marked() == [("history.yaml", "LMEVAL.INCLUDE", "_quiz_yaml")]


def test_fixes_and_suppressions(start):
    editor = start().type(
        "a.yaml", TEST.replace("bootstrap", "‸Bootstrap").replace("none", "None").replace("\n", "\r\n")
    )
    offered = editor.actions()
    assert list(offered) == [
        "SIG.METHOD_ALLOWED: change 'Bootstrap' to 'bootstrap'",
        "SIG.METHOD_ALLOWED: suppress here",
    ]
    assert editor.actions(["source.fixAll"]) == {"evallint: apply all safe fixes": TEST.replace("\n", "\r\n")}
    assert len(editor.marked()) == 2
    suppressed = offered["SIG.METHOD_ALLOWED: suppress here"]
    assert "significance:\r\n  # evallint: ignore[SIG.METHOD_ALLOWED]\r\n  method" in suppressed
    assert editor.type("a.yaml", suppressed).marked() == [("a.yaml", "SIG.CORRECTION_ALLOWED", "None")]


def test_a_fix_that_breaks_another_open_file_is_unsafe_and_json_gets_no_comment(start):
    pack = """
        facts: {ids: {when: $.id}}
        rules:
          - {id: CASE, when: $.id, assert: "value in ['base']", level: error}
          - {id: KNOWN, when: $.needs, assert: "resolves('ids', value)", level: error, files: ["*.yaml"]}
          - {id: ANY, when: $.id, assert: "value != ''", level: error, files: ["*.json"]}
    """
    editor = start({".evallint.yaml": "rules: [pack.txt]\n", "pack.txt": pack})
    title = "CASE: change '\"Base\"' to '\"base\"'"
    assert editor.type("a.json", '{"id": "‸Base"}', "json").actions() == {title: '{"id": "base"}'}
    editor.type("b.yaml", "needs: Base\n")
    assert list(editor.type("a.json", '{"id": "‸Base"}').actions()) == [f"{title} (unsafe)"]


def test_a_suppression_never_goes_into_a_text(start):
    editor = start({".evallint.yaml": "rules: [pack.yaml]\n", "pack.yaml": PACK})
    editor.type("a.yaml", '{note: "one\n  two", retries: ‸4}\n')
    ((title, text),) = editor.actions().items()
    assert title == "OWN.RETRIES: suppress in this file" and editor.type("a.yaml", text).marked() == []


def test_hover(start, checkout):
    study = {
        name: (checkout / "examples/study" / name).read_bytes() for name in ("study.yaml", "responses.csv")
    }
    editor = start({**TASKS, **study, ".evallint.yaml": "rules: [pack.yaml]\n", "pack.yaml": PACK})
    assert "Retries hide faults." in editor.type("a.yaml", "retries: ‸4\n").hover()
    assert (
        "Retries hide faults."
        in editor.type("a.yaml", "retries: 4  # evallint: ignore[OWN.RE‸TRIES]\n").hover()
    )
    clean = (checkout / "examples/clean.yaml").read_text()
    for written, shown in (
        ("unit: m‸s\n", "1 ms = 0.001 s in SI"),
        ("value: 4‸00", "400 µs = 0.0004 s in SI"),
        ("0.15 m‸s/K", "0.15 ms/K = 0.00015 s/K in SI"),
        ("B: 1‸0000", None),
    ):
        assert editor.type("a.yaml", clean.replace(written.replace("‸", ""), written, 1)).hover() == shown
    assert (
        "- test_split: 'test' from _quiz_yaml:2"
        in editor.type("history.yaml", "include: _qu‸iz_yaml\ntask: q\n").hover()
    )
    editor.type("history.yaml", "include: _quiz_yaml\ntask: q\ntest_‸split: dev\n")
    assert editor.hover() == "Replaces:\n\n- test_split: 'test' from _quiz_yaml:2"
    editor.type("study.yaml", study["study.yaml"].decode().replace("estimate: 0.", "estimate: ‸0.9", 1))
    assert editor.hover().startswith("- estimate: recomputed as 0.") and " differs" in editor.hover()


def test_definitions(start):
    cards = "metric_cards:\n  - {id: first}\n  - {id: second}\n"
    editor = start({**TASKS, "cards.yaml": cards})
    for text, places in (
        ("include: _qu‸iz_yaml\ntask: q\n", [("_quiz_yaml", 1)]),
        ("include: [_qu‸iz_yaml]\ntask: q\n", [("_quiz_yaml", 1)]),
        ("include: _go‸ne\ntask: q\n", []),
        ("include: _quiz_yaml\ntask: q\nprocess_docs: !function utils.pro‸cess_docs\n", [("utils.py", 4)]),
        ("include: _quiz_yaml\ntask: q\nprocess_docs: !function installed.pro‸cess_docs\n", []),
        ("group: quiz\ntask:\n  - quiz_history\n  - quiz_phy‸sics\n", [("physics.yaml", 2)]),
        ("group: quiz\ntask:\n  - task: quiz_hi‸story\n    num_fewshot: 0\n", [("history.yaml", 2)]),
        ("group: quiz\ntask: [human‸ities]\n", [("history.yaml", 3)]),
        ("claims:\n  - {id: c, card: sec‸ond}\n", [("cards.yaml", 3)]),
        ("comparisons:\n  - {id: c, cards: [cards.yaml#fi‸rst, second]}\n", [("cards.yaml", 2)]),
    ):
        assert editor.type("a.yaml", text).definitions() == places, text


def test_completion(start):
    schema = '{"properties": {"tier": {"enum": ["gold", "no"]}}}'
    editor = start(
        {**TASKS, ".evallint.yaml": "schemas: {suite.yaml: s.schema.json}\n", "s.schema.json": schema}
    )
    for name, text, label, completed in (
        ("a.yaml", "sig‸", "significance", "significance: "),
        ("a.yaml", "significance:\n  ‸\n", "method", "significance:\n  method: \n"),
        (
            "a.yaml",
            "significance:\n  B: 1\n  me‸\n  seed: 1\n",
            "method",
            "significance:\n  B: 1\n  method: \n  seed: 1\n",
        ),
        ("a.yaml", "significance:\n  me‸t: t\n", "method", "significance:\n  method: t\n"),
        ("a.yaml", "significance:\n  method: ‸\nx: [", "bayes", "significance:\n  method: bayes\nx: ["),
        (
            "a.yaml",
            "significance: {B: 1, correction: 'Holm-‸",
            "Holm-Bonferroni",
            "significance: {B: 1, correction: 'Holm-Bonferroni'",
        ),
        (
            "a.yaml",
            "x: 1\n---\nuncertainty:\n  components:\n    - ‸",
            "unit",
            "x: 1\n---\nuncertainty:\n  components:\n    - unit: ",
        ),
        (
            "a.yaml",
            "include: _quiz_yaml\ntask: q\noutput_type: m‸",
            "multiple_choice",
            "include: _quiz_yaml\ntask: q\noutput_type: multiple_choice",
        ),
        ("a.json", '{"significance": {"method": "‸"}}', "t", '{"significance": {"method": "t"}}'),
        ("a.json", '{"significance": {‸}}', "B", '{"significance": {"B": }}'),
        (".evallint.yaml", "builtin: ‸", "false", "builtin: false"),
        ("suite.yaml", "tier: ‸", "no", 'tier: "no"'),
    ):
        assert editor.type(name, text, name.rpartition(".")[2]).completions().get(label) == completed, text
    assert "B" not in editor.type("a.yaml", "significance:\n  B: 1\n  ‸").completions()
    assert editor.type("a.yaml", "significance:\n  B: 1 # ‸").completions() == {}


def test_a_file_that_is_opened_through_a_link_is_that_file(start):
    editor = start(TASKS)
    (editor.root / "link.yaml").symlink_to("history.yaml")
    assert editor.type("link.yaml").marked() == []
    assert editor.type("link.yaml", "include: _gone\ntask: q\n").marked() == [
        ("link.yaml", "LMEVAL.INCLUDE", "_gone")
    ]


def test_an_unsaved_module_counts_for_a_task_that_searches_for_it(start):
    editor = start(TASKS).type(
        "a.yaml", "include: _quiz_yaml\ntask: q\nfilter_list: [{name: own, filter: [{function: shout}]}]\n"
    )

    def is_unknown():
        return any("'shout'" in each.message for each in editor.diagnostics().get("a.yaml", ()))

    assert is_unknown()
    editor.type("filters.py", "@register_filter('shout')\nclass Shout: ...\n", "python")
    assert not is_unknown()
    editor.type("filters.py", "")
    assert is_unknown()


def test_a_file_outside_any_workspace_is_checked(start):
    assert start(TASKS, has_folder=False).type("a.yaml", "include: _gone\ntask: q\n").marked() == [
        ("a.yaml", "LMEVAL.INCLUDE", "_gone")
    ]


def test_no_other_command_imports_pygls(project):
    project({"a.yaml": TEST})
    code = "import sys, evallint.cli.main as m; m.main(['check']); m.main(['rules']); m.main(['--help']); sys.exit('pygls' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
