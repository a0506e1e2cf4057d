"""`--fix` and `--diff`."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import evallint
from evallint.commands.fix import plan_fixes
from evallint.engine.settings.options import Options

FAULTY = "# keep é\nsignificance:\n  method: 'Bootstrap'  # why\n  Alpha: 0.05\n  B: 10000\n  sede: 1\nmetrology: {units:SI, check_dim: true}\n"
MENDED = "# keep é\nsignificance:\n  method: 'bootstrap'  # why\n  alpha: 0.05\n  B: 10000\n  seed: 1\nmetrology: {units: SI, check_dim: true}\n"


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_fix_keeps_everything_else(project, cli, encoding, line_end):
    project({"real.txt": FAULTY.replace("\n", line_end).encode(encoding)})
    os.chmod("real.txt", 0o640)
    os.symlink("real.txt", "a.yaml")
    done = cli("check", "--fix", "a.yaml")
    assert (done.status, "4 fixed" in done.out) == (0, True)
    assert Path("real.txt").read_bytes() == MENDED.replace("\n", line_end).encode(encoding)
    assert (os.stat("real.txt").st_mode & 0o777, sorted(os.listdir()), os.path.islink("a.yaml")) == (
        0o640,
        ["a.yaml", "real.txt"],
        True,
    )


def test_the_drop_in_fragment_as_printed_is_mended(project, cli, shared):
    spaced = (shared / "cases/engine/drop-in.yaml").read_text(encoding="utf-8")
    printed = re.sub(r"\{.*", lambda flow: flow[0].replace(": ", ":"), spaced)
    project({"a.yaml": printed})
    assert (cli("check").status, cli("check", "--fix").status) == (1, 0)
    assert Path("a.yaml").read_text(encoding="utf-8") == spaced


@pytest.mark.parametrize(
    "text",
    ["significance: {method: boostrap, B: '10000', alpha: 5}", "significance: {Alpha: 0.05, ALPHA: 0.01}"],
)
def test_nothing_is_changed_on_a_guess(project, cli, text):
    project({"a.yaml": text})
    assert (cli("check", "--fix").status, Path("a.yaml").read_text()) == (1, text)


def test_diff_writes_nothing_and_applies_as_a_patch(project, cli):
    path = project({"a b.yaml": FAULTY.rstrip().encode("utf-8-sig")}) / "a b.yaml"
    done = cli("check", "--diff")
    assert (done.status, path.read_bytes()) == (1, FAULTY.rstrip().encode("utf-8-sig"))
    subprocess.run(["git", "apply"], input=done.out.encode(), check=True)
    assert path.read_bytes() == MENDED.rstrip().encode("utf-8-sig")


def test_a_declared_fix_is_unsafe_unless_it_says_otherwise(project, cli):
    rule = "- {id: %s, when: $.%s, assert: value == lower(value), level: error, fix: {set: lower(value)%s}}\n"
    project(
        {
            "pack.txt": "rules:\n" + rule % ("A", "a", ", safe: true") + rule % ("B", "b", ""),
            "a.yaml": 'a: "X"\nb: TRUE_\n',
        }
    )
    assert [finding.fixable for finding in evallint.check(rules="pack.txt").findings] == [True, False]
    assert (cli("check", "--rules", "pack.txt", "--fix").status, Path("a.yaml").read_text()) == (
        1,
        'a: "x"\nb: TRUE_\n',
    )
    assert cli("check", "--rules", "pack.txt", "--fix", "--unsafe-fixes").status == 0


def test_a_suppressed_finding_is_left_alone(project, cli):
    text = "significance: {method: T, B: 1, alpha: 0.05}  # evallint: ignore[SIG.METHOD_ALLOWED]\n"
    project({"a.yaml": text})
    cli("check", "--fix")
    assert Path("a.yaml").read_text() == text


# Each piece as it may be typed, and as it must be after fixing.
KEYS = st.sampled_from([("method", "method"), ("Method", "method"), ("methd", "method")])
COLONS = st.sampled_from([(": ", ": "), (":", ": "), (":   ", ":   ")])
VALUES = st.sampled_from([("T", "t"), ('"BAYES"', '"bayes"'), ("'t'", "'t'")])
COMMENTS = st.text("ab {}:'\"😀é#", max_size=8).map(lambda text: (f"  # {text}",) * 2)
LINE_ENDS = st.sampled_from([("\n", "\n"), ("\r\n", "\r\n")])
DOCUMENTS = st.tuples(
    st.just(("--- {significance: {",) * 2), KEYS, COLONS, VALUES, st.just(("}}",) * 2), COMMENTS, LINE_ENDS
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(DOCUMENTS, min_size=1, max_size=3))
def test_fixing_changes_only_its_edits_and_is_idempotent(project, documents):
    typed, expected = (
        "".join(piece[side] for pieces in documents for piece in pieces).encode() for side in (0, 1)
    )
    for content in (typed, expected):
        project({"a.yaml": content})
        mended = [file.new for file in plan_fixes(["a.yaml"], Options(cache=False)).files]
        assert mended == ([expected] if content != expected else [])


def test_a_fix_that_would_not_mend_its_fault_is_not_offered(lint):
    rule = "rules: [{id: A, when: $.a, assert: x == 1 and y == 2, level: error, fix: {set: 1, safe: true}}]"
    found = lint({"pack.txt": rule, "a.yaml": "a: {x: 0, y: 2}\n---\na: {x: 1, y: 3}"}, rules="pack.txt")
    assert [finding.fixable for finding in found] == [True, False]


def test_two_slips_for_one_key_do_not_hold_up_the_other_fixes(project, cli):
    project({"a.yaml": "significance: {alhpa: 0.05, Alpha: 0.1, method: T}"})
    assert "fixable" not in cli("check", "--fix").out
    assert Path("a.yaml").read_text() == "significance: {alhpa: 0.05, Alpha: 0.1, method: t}"


def test_what_a_trial_of_fixes_leaves_in_the_cache_is_true_of_the_files_on_disk(cli, project, git):
    template = "dataset_path: a/b\ntest_split: test\ndoc_to_text: q\ndoc_to_target: a\nnum_fewshots: 0\n"
    project({"_base_yaml": template, **{f"{n}.yaml": f"include: _base_yaml\ntask: quiz_{n}\n" for n in "ab"}})
    git("add", ".")
    assert "num_fewshot:" in cli("check", "--diff", "a.yaml").out
    warm, cold = (evallint.check("b.yaml", cache=on).findings for on in (True, False))
    assert warm == cold
    assert any("num_fewshots" in finding.message for finding in warm)
