"""The command as a process: streams, signals, locales and exit statuses."""

import json
import os
import signal
import subprocess
import sys
from functools import partial

import pytest

import evallint

COMMAND = [sys.executable, "-m", "evallint"]
BAD = "significance: {method: boostrap, B: 10000, alpha: 0.05}\n"


def run(*arguments, stdin=None, **variables):
    return subprocess.run(
        [*COMMAND, *arguments], input=stdin, capture_output=True, env=os.environ | variables, check=False
    )


def test_version(cli):
    assert cli("--version").out == f"evallint {evallint.__version__}\n"


def test_text_reads_like_a_compilers(project, cli):
    project({"suites/core.yaml": 'significance:\n  method: "boostrap"\n'})
    assert cli("check", "--select", "SIG.METHOD_ALLOWED").out == (
        "error[SIG.METHOD_ALLOWED]: 'boostrap' is not an allowed significance method\n"
        " --> suites/core.yaml:2:11\n"
        "  |\n"
        '2 |   method: "boostrap"\n'
        "  |           ^^^^^^^^^^ expected one of: bootstrap, permutation, t, bayes\n"
        "  = help: did you mean 'bootstrap'?\n"
        "\n"
        "1 error in 1 file (1 config, 1 check)\n"
    )


def test_carets_follow_wide_characters(project, cli):
    project({"a.yaml": "significance: {名前: x, method: 評価}"})
    excerpt, carets = cli("check", "--select", "SIG.METHOD").out.split("\n")[3:5]
    assert carets.index("^^^^ ") == excerpt.index("評価") + len("名前")


def test_nothing_applied_is_said(project, cli):
    project({"a.yaml": "a: 1"})
    assert cli("check").out == "no findings in 1 file (no evaluation config, so no rule applied)\n"


def test_fail_on(project, cli):
    project({"a.yaml": "a: 1  # evallint: ignore[NOTHING]"})
    assert [cli("check", "--fail-on", level).status for level in ("error", "warning", "info")] == [0, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["chek"], "did you mean 'check'"),
        (["check", "--format", "sarf"], "did you mean 'sarif'"),
        (["check", "--select", "SIG.METOD_ALLOWED"], "did you mean 'SIG.METHOD_ALLOWED'"),
        (["check", "--select", ","], "at least one"),
        (["check", "--jobs", "0"], "whole number"),
        (["check", "--nonsense"], "unknown argument"),
        (["check", "absent.yaml"], "does not exist"),
        (["check", "--rules", "absent.yaml"], "does not exist"),
        (["check", "--config", "absent.yaml"], "does not exist"),
        (["check", "--output", "absent/report.txt"], "cannot write"),
        (["check", "--output", "a.yaml"], "overwrite"),
        (["audit", "--output", "a.yaml"], "overwrite"),
        (["check", ""], "empty"),
        (["check", "--changed-since", "main"], "needs a git repository"),
    ],
)
def test_bad_usage_is_status_2_with_one_message(project, cli, arguments, words):
    project({"a.yaml": BAD})
    done = cli(*arguments)
    assert (done.status, done.out, done.err.count("error:")) == (2, "", 1)
    assert words in done.err


def test_paths_may_stand_on_both_sides_of_options(project, cli):
    project({"a.yaml": BAD, "-b.yaml": BAD, "c.yaml": BAD})
    done = cli("check", "a.yaml", "--format", "json", "c.yaml", "-b.yaml")
    assert json.loads(done.out)["summary"]["files"] == 3


def test_one_run_prints_text_and_writes_a_report(project, cli):
    root = project({"a.yaml": BAD})
    done = cli("check", "--format", "json", "--output", "report.json")
    assert (done.status, "error[SIG.METHOD_ALLOWED]" in done.out) == (1, True)
    assert json.loads((root / "report.json").read_text())["summary"]["errors"] == 1


def test_stdin_takes_the_place_of_its_file(project):
    project({"suites/a.yaml": "a: ["})
    done = run(
        "check", "-", "--stdin-filename", "suites/a.yaml", "--format", "concise", stdin=BAD.encode("utf-16")
    )
    assert (done.returncode, b"suites/a.yaml:1:24: error[SIG.METHOD_ALLOWED]" in done.stdout) == (1, True)


@pytest.mark.parametrize("arguments", [["/dev/stdin"], ["--stdin-filename", "a.yaml"]])
def test_other_ways_to_name_stdin(project, arguments):
    assert b"error[SIG.METHOD_ALLOWED]" in run("check", *arguments, stdin=BAD.encode()).stdout


def test_fixing_stdin_writes_stdout(project):
    assert run("check", "--fix", "-", stdin=b"metrology: {units:SI}\n").stdout == b"metrology: {units: SI}\n"


def test_ascii_locale_and_undecodable_names(project):
    project({"é.yaml": "significance: {method: 評価}", os.fsdecode(b"caf\xe9.yaml"): BAD})
    done = run("check", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert (done.returncode, done.stderr, done.stdout.count(b"error[SIG.METHOD_ALLOWED]")) == (1, b"", 2)


@pytest.mark.parametrize(
    ("variables", "is_coloured"),
    [
        ({}, False),
        ({"FORCE_COLOR": "1", "NO_COLOR": ""}, True),
        ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, False),
    ],
)
def test_colour(project, cli, monkeypatch, variables, is_coloured):
    project({"a.yaml": BAD})
    for name in ("FORCE_COLOR", "NO_COLOR"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert ("\x1b[" in cli("check").out) == is_coloured


def test_closed_pipe_ends_quietly(project):
    project({"a.yaml": "---\n".join([BAD] * 500)})
    process = subprocess.Popen([*COMMAND, "check"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_ends_quietly(project):
    # A shell starts its background jobs with the signal ignored.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(
        [*COMMAND, "check", "-"], stdin=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=heed
    )
    # More than a pipe holds, so that the write returns only once the command is reading.
    process.stdin.write(b"#" * 1_000_000)
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"", 130)


def test_a_long_run_in_a_terminal_shows_progress(project, cli, monkeypatch):
    project({"a.yaml": BAD, "b.yaml": BAD})
    monkeypatch.setattr("evallint.cli.terminal._PATIENCE", 0)
    assert cli("check", "--no-cache").err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert "1/2" in cli("check", "--no-cache").err


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_give_the_same_report(project, method):
    project(
        {
            f"{index}.yaml": BAD * (1 + index % 2) + f"metric_card: {{label: x, event: e{index}}}"
            for index in range(12)
        }
    )
    alone = run("check", "--no-cache", "--jobs", "1")
    shared = run("check", "--no-cache", "--jobs", "3", EVALLINT_START_METHOD=method)
    assert (shared.stdout, shared.stderr, shared.returncode) == (alone.stdout, b"", 1)


def test_a_module_of_the_checked_project_is_never_imported(project):
    project({"a.yaml": BAD, "yaml.py": "raise SystemExit(9)\n", "difflib.py": "raise SystemExit(9)\n"})
    done = run("check", "--no-cache")
    assert (done.returncode, done.stderr) == (1, b"")
