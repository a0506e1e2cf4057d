"""Time evallint beside its peers, after confirming that each finds exactly the planted faults.

Usage: python benchmarks/targets.py PEERS [--runs FOLDER] [--seed N] [--rounds N] [--only WORD]
PEERS is the folder that install-peers filled. Exits with 1 if a target is missed.
"""

import argparse
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from editor import Typing
from measure import EVALLINT, HERE, Command, medians, print_header, print_row, use_cache

SEVEN = ["--no-builtin", "--rules", HERE / "seven.yaml"]
FILE_OR_RULE = re.compile(r"(\w+_\d{4}\.yaml)|\b((?:SIG|UNC|METROLOGY)\.[A-Z_]+)")


class Row(NamedTuple):
    name: str
    peer_name: str
    ours: Command | Typing
    peer: Command
    target: float
    confirm: Callable[[Row], None]
    megabytes: int | None = None


def planted(folder: Path) -> set[tuple[str, str]]:
    lines = folder.with_suffix(".expected.tsv").read_text().splitlines()
    return {tuple(line.split("\t")) for line in lines}


def our_errors(command: Command) -> set[tuple[str, str]]:
    report = json.loads(command._replace(words=[*command.words, "--format", "json"]).output())
    return {
        (finding["file"], finding["rule"]) for finding in report["findings"] if finding["level"] == "error"
    }


def peer_errors(output: str) -> set[tuple[str, str]]:
    """Each of the rule engines names a file and then the rules that it breaks."""
    found, file = set(), ""
    for name, rule in FILE_OR_RULE.findall(output):
        file = name or file
        found |= {(file, rule)} if rule else set()
    return found


def require(holds: bool, row: Row, who: str) -> None:
    if not holds:
        sys.exit(f"{row.name}: {who} did not give the expected result, so it is not timed")


def finds_planted(row: Row) -> None:
    expected, output = planted(row.ours.folder), row.peer.output()
    require(our_errors(row.ours) == expected, row, "evallint")
    if row.peer_name == "Sourcemeta":  # It knows schemas, not rules.
        failed = set(re.findall(r"fail: .*?(\w+_\d{4}\.yaml)", output))
        require(failed == {file for file, _ in expected}, row, row.peer_name)
    else:
        require(peer_errors(output) == expected, row, row.peer_name)


def reads_the_harness(row: Row) -> None:
    report = json.loads(row.ours._replace(words=[*row.ours.words, "--format", "json"]).output())
    require(report["summary"]["configs"] > 0, row, "evallint")
    require(row.peer.output() == "", row, row.peer_name)


def follows_the_edit(row: Row) -> None:
    require("'repeats' is the text 'edit1'" in row.ours.output(), row, "evallint")
    require(row.peer.output() == "", row, row.peer_name)


def agrees_on_the_panel(row: Row) -> None:
    estimate = re.search(r"estimate (\S+),", row.peer.output())
    require(
        bool(estimate) and estimate[1] in (row.ours.folder / "study.yaml").read_text(), row, row.peer_name
    )
    require(row.ours.output().startswith("no findings"), row, "evallint")


def generated_rows(work: Path, peers: Path, seed: int) -> Iterator[Row]:
    subprocess.run([sys.executable, HERE / "generate.py", work, "--seed", str(seed)], check=True)
    rules = HERE / "peers"
    # The package's own launcher is a Python script, and the peer should not pay for that.
    name = f"jsonschema-{sys.platform}-{platform.machine().replace('aarch64', 'arm64')}"
    (binary,) = (peers / "sourcemeta").glob(f"lib/*/site-packages/sourcemeta_jsonschema/{name}")
    commands = {
        "OPA": [peers / "rego/bin/opa", "exec", "--decision", "main/deny", "-b", rules / "rego"],
        "conftest": [peers / "rego/bin/conftest", "test", "--no-color", "-p", rules / "rego"],
        "Spectral": [peers / "spectral/node_modules/.bin/spectral", "lint", "-r", rules / "spectral.yaml"],
        "Sourcemeta": [binary, "validate", "--continue", rules / "schema.json"],
    }

    def row(name, workload, options, peer, target, megabytes=None, before=lambda: None):
        folder = work / workload
        files = sorted(path.name for path in folder.iterdir())
        ours = Command([EVALLINT, "check", *options, *files], folder, before)
        return Row(
            name, peer, ours, Command([*commands[peer], *files], folder), target, finds_planted, megabytes
        )

    yield row("5,000 files, seven rules", "repo", [*SEVEN, "--no-cache"], "OPA", 0.5)
    yield row("one 5 MB file, seven rules", "big", [*SEVEN, "--no-cache"], "OPA", 0.85, 200)
    yield row("20 files, all rules", "commit", ["--no-cache"], "Spectral", 0.125)
    yield row("5,000 files, all rules", "repo", ["--no-cache"], "conftest", 0.5)
    yield row("5,000 files, all rules, warm", "repo", [], "Sourcemeta", 0.25)
    forget = lambda: shutil.rmtree(work / "cache", ignore_errors=True)  # noqa: E731
    yield row("one file, all rules, empty cache", "one", ["--no-cache"], "Spectral", 0.5, before=forget)


def harness_rows(work: Path, peers: Path) -> Iterator[Row]:
    tasks = Path(shutil.copytree(peers / "harness/lm_eval/tasks", work / "tasks"))
    files = sorted(str(path.relative_to(tasks)) for path in tasks.rglob("*.yaml"))
    listing = work / "files.txt"
    listing.write_text("\n".join(files))
    # As pre-commit runs it: the files shared between two processes.
    halves = ["xargs", "-a", listing, "-d", "\n", "-s", "1500000", "-P", "2", "-n", str(len(files) // 2 + 1)]
    peer = Command([*halves, peers / "python/bin/check-yaml", "--unsafe"], tasks)
    whole = Command([EVALLINT, "check", "--no-cache", "."], tasks)
    yield Row("lm-eval's task files", "check-yaml", whole, peer, 2.0, reads_the_harness, 500)

    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0"]
    for step in (["init"], ["add", "--force", "."], ["commit", "--message", "Add the tasks"]):
        subprocess.run(["git", *identity, *step], cwd=tasks, check=True, capture_output=True)
    edited = tasks / files[len(files) // 2]

    def edit() -> None:
        edited.write_bytes(edited.read_bytes() + b"\n# edited")

    # The run that confirms a row also fills the cache.
    hook = Command([EVALLINT, "check", "--changed", edited], tasks, edit)
    yield Row(
        "the same in git, warm, one file edited, through --changed",
        "check-yaml",
        hook,
        peer,
        0.3,
        reads_the_harness,
    )
    name = "the same in the language server, warm, from an edit to its diagnostics"
    yield Row(name, "check-yaml", Typing(tasks, edited), peer, 0.03, follows_the_edit)


def panel_rows(work: Path, peers: Path, seed: int) -> Iterator[Row]:
    from panel import write_workload

    write_workload(work / "panel", seed)
    ours = Command([EVALLINT, "check", "--no-cache", "study.yaml"], work / "panel")
    peer = Command([peers / "python/bin/python", HERE / "peers/panel_script.py"], work / "panel")
    yield Row("1,000,000-row panel", "pandas and scipy", ours, peer, 0.5, agrees_on_the_panel, 500)


def run_rows(runs: Path | None, peers: Path) -> Iterator[Row]:
    if runs is None:
        return
    errorbars = peers / "errorbars/bin/errorbars"

    def row(name, command, peer_command, operands, target, confirm):
        ours = Command([EVALLINT, command, "--no-cache", *operands], runs)
        return Row(
            name, "errorbars", ours, Command([errorbars, peer_command, *operands], runs), target, confirm, 200
        )

    models = sorted(f"lm-eval/{path.name}" for path in runs.glob("lm-eval/model-*"))
    logs = sorted(path.relative_to(runs) for path in runs.glob("inspect/*/*.eval"))
    yield row("compare, two lm-eval runs", "compare", "compare", models[:2], 0.5, tests_are_right)
    yield row("rank, five lm-eval runs", "rank", "leaderboard", models, 0.33, both_answer)
    yield row("compare, two Inspect logs", "compare", "compare", logs, 0.1, both_answer)


def both_answer(row: Row) -> None:
    require(row.ours.output().splitlines()[-1].startswith("comparable"), row, "evallint")
    require("95%" in row.peer.output(), row, row.peer_name)


def tests_are_right(row: Row) -> None:
    """Each task against McNemar's test, and the group against a t test in strata, from the true scores."""
    import numpy as np
    from scipy import stats

    both_answer(row)
    base, new, *_ = json.loads((row.ours.folder / "lm-eval/expected.json").read_text()).values()
    differences = {task: np.subtract(new[task], base[task]) for task in base}
    expected = {
        task: (d.mean(), stats.chi2.sf(d.sum() ** 2 / max(np.abs(d).sum(), 1), 1))
        for task, d in differences.items()
    }
    sizes = np.array([len(d) for d in differences.values()])
    variances = np.array([d.var(ddof=1) for d in differences.values()]) * sizes / sizes.sum() ** 2
    mean, df = (
        np.concatenate([*differences.values()]).mean(),
        variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum(),
    )
    expected["suite"] = mean, 2 * stats.t.sf(abs(mean) / variances.sum() ** 0.5, df)
    pairs = json.loads(row.ours._replace(words=[*row.ours.words, "--format", "json"]).output())["pairs"]
    found = {p["metric"].partition("/")[0]: (p["test"]["difference"], p["test"]["p_value"]) for p in pairs}
    require(
        found.keys() == expected.keys() and all(np.allclose(found[k], expected[k]) for k in found),
        row,
        "evallint",
    )


def report(row: Row, rounds: int) -> bool:
    row.confirm(row)
    ours, peer = medians([row.ours, row.peer], rounds)
    memory = row.ours.megabytes()
    is_met = ours / peer <= row.target and memory <= (row.megabytes or memory)
    target = f"{row.target}" + (f", in {row.megabytes} MB" if row.megabytes else "")
    figures = (f"{ours:.3f}", f"{peer:.3f}", f"{ours / peer:.3f}", f"{memory:.0f}")
    print_row(row.name, row.peer_name, *figures, target, "met" if is_met else "missed")
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--runs", type=Path, help="a folder with lm-eval/model-*/ and inspect/*/*.eval")
    parser.add_argument("--seed", type=int, default=1701)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", default="", help="only the rows whose name or peer has this word")
    arguments = parser.parse_args()
    peers, seed = arguments.peers.resolve(), arguments.seed
    print_header("Workload", "Peer", "Ours, s", "Peer, s", "Ratio", "Ours, MB", "Target", "")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        use_cache(work / "cache")
        groups = (
            generated_rows(work, peers, seed),
            harness_rows(work, peers),
            panel_rows(work, peers, seed),
            run_rows(arguments.runs, peers),
        )
        rows = (row for group in groups for row in group if arguments.only in f"{row.name} {row.peer_name}")
        verdicts = [report(row, arguments.rounds) for row in rows]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
