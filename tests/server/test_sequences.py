"""Whatever has been typed, opened, closed or changed on disk, the server says what a fresh check says."""

import os
import random
import shutil
import signal
import sys
from pathlib import Path

import pytest

import evallint

TEMPLATE = "dataset_path: example/quiz\ntest_split: test\ndoc_to_text: question\ndoc_to_target: answer\n"
FILES = {
    "_base.yaml": TEMPLATE,
    "_quiz.yaml": "include: _base.yaml\nprocess_docs: !function utils.process_docs\n",
    "history.yaml": "include: _quiz.yaml\ntask: history\ntag: humanities\n",
    "physics.yaml": "include: _base.yaml\ntask: physics\n",
    "group.yaml": "group: quiz\ntask:\n  - history\n  - physics\n",
    "cards.yaml": "metric_cards:\n  - {id: first, event: 😀}\n  - {id: second}\n",
    "claims.yaml": "comparisons:\n  - {id: c, cards: [first, cards.yaml#second]}\n",
    "test.yaml": "significance:\r\n  method: t\r\n  B: 10000\r\n  alpha: 0.05\r\nretries: 1\r\n",
    "utils.py": "def process_docs(dataset):\n    return dataset\n",
}
LINES = [
    *(
        "task: physics",
        "task: history",
        "tag: physics",
        "  - humanities",
        "  - quiz",
        "  - phisics",
        "num_fewshot: five",
    ),
    *(
        "include: _quiz.yaml",
        "include: _gone.yaml",
        "retries: 9",
        "  - {id: first}",
        "x: [",
        "output_type: Generate_until",
    ),
    *(
        "# evallint: ignore-file[LMEVAL]",
        "# evallint: ignore[SIG]",
        "  tails: 😀",
        "process_docs: !function utils.other",
    ),
]
PACK = "rules:\n  - {id: OWN.RETRIES, when: $.retries, assert: value < LIMIT, level: error}\n"
SETTINGS = [None, "rules: [pack.yml]\n", "levels: {LMEVAL: info}\n", "exclude: [physics.yaml]\n"]


def edited(chance, name, text):
    lines = text.splitlines(keepends=True)
    at = chance.randrange(len(lines) + 1)
    return chance.choice(
        [
            FILES[name],
            FILES[name],
            "".join([*lines[:at], chance.choice(LINES) + "\n", *lines[at:]]),
            "".join([*lines[:at], chance.choice(LINES) + "\n", *lines[at + 1 :]]),
            "".join(lines[:at] + lines[at + 1 :]),
            text[: chance.randrange(len(text) + 1)],
        ]
    )


def take_a_step(chance, editor):
    name, dice = chance.choice(list(FILES)), chance.random()
    text = edited(chance, name, editor.texts.get(name, FILES[name]))
    if dice < 0.7:
        editor.type(name, text, "python" if name.endswith(".py") else "yaml")
    elif dice < 0.8 and name in editor.texts:
        editor.close(name)
    elif dice < 0.9:
        editor.on_disk(name, chance.choice([None, text, text, editor.texts.get(name, text)]))
    elif dice < 0.95:
        editor.on_disk(".evallint.yaml", chance.choice(SETTINGS))
    else:
        editor.on_disk("pack.yml", PACK.replace("LIMIT", chance.choice("159")))


def fresh_check(editor, copy, monkeypatch):
    """In a copy with every buffer saved: the open configs, and the closed ones that read an open file."""
    from evallint.commands.check import sessions_of
    from evallint.engine.settings.options import Options

    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(editor.root, copy)
    monkeypatch.chdir(copy)
    for name, text in editor.texts.items():
        (copy / name).write_bytes(text.encode())
    (session,) = sessions_of([], Options(cache=False))
    opened = {str(copy / name) for name in editor.texts}
    readers = [
        os.path.basename(path)
        for path in session.walk(session.root)
        if path not in opened and opened & {file for file, _ in session.results[path].depends_on}
    ]
    named = [name for name in editor.texts if name.endswith(".yaml")] + readers
    findings = evallint.check(named, cache=False).findings if named else ()
    return sorted(
        (
            f.file,
            f.line,
            f.rule,
            f.level,
            f.message,
            f.help,
            underlined(copy, f.location),
            [r.message for r in f.related],
        )
        for f in findings
        if f.file not in readers
    )


def underlined(folder, location):
    lines = (folder / location.file).read_bytes().splitlines(keepends=True)
    start, end = (
        len(b"".join(lines[: line - 1]).decode()) + column - 1
        for line, column in (location[1:3], location[3:5])
    )
    return b"".join(lines).decode()[start:end].rstrip("\r\n")


def published(editor):
    return sorted(
        (
            name,
            d.range.start.line + 1,
            d.code,
            ("error", "warning", "info")[d.severity - 1],
            *d.message.partition("\nhelp: ")[::2],
            editor.text_at(name, d.range).rstrip("\r\n"),
            [related.message for related in d.related_information or ()],
        )
        for name, found in editor.diagnostics().items()
        for d in found
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("SERVER_SEEDS", 2))))
def test_diagnostics_equal_a_fresh_check_at_each_step(start, tmp_path_factory, monkeypatch, request, seed):
    if seed % 2:
        request.getfixturevalue("git")
    chance, copy, rules = random.Random(seed), tmp_path_factory.mktemp("copy"), set()
    editor = start({**FILES, "pack.yml": PACK.replace("LIMIT", "5")})
    for step in range(60):
        take_a_step(chance, editor)
        expected = fresh_check(editor, copy, monkeypatch)
        assert published(editor) == expected, (step, editor.texts)
        rules.update(finding[2] for finding in expected)
    assert len(rules) >= 6


COUNTING_SERVER = """
import gc, os, runpy, signal, sys

def count(*_):
    gc.collect()
    os.symlink(str(sys.getallocatedblocks()), {link!r})

signal.signal(signal.SIGUSR1, count)
runpy.run_module("evallint", run_name="__main__")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_level_over_a_thousand_edits(start, tmp_path_factory):
    """The process's size swings with the garbage that waits to be collected, so live blocks are counted too."""
    link = tmp_path_factory.mktemp("memory") / "blocks"
    editor = start(FILES, program=("-c", COUNTING_SERVER.format(link=str(link))))
    names = ["_base.yaml", "history.yaml", "group.yaml", "test.yaml"]

    def memory_after(numbers):
        for number in numbers:
            # Each text is new and 20 kB long, so keeping them would cost 20 MB.
            name, novelty = names[number % 4], f"{number}{'x' * 20_000}"
            line = [f"include: {number}.yaml", f"task: t{number}", f"key{number}: ["][number % 3]
            assert editor.type(name, f"{FILES[name]}description: a{novelty}\n{line}\n").diagnostics()
        pages = int(Path(f"/proc/{editor.process.pid}/statm").read_text().split()[1])
        link.unlink(missing_ok=True)
        editor.process.send_signal(signal.SIGUSR1)
        editor.wait_for(link.is_symlink)
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, int(os.readlink(link))

    # Two rounds of the twelve kinds of edit, which import all that they need.
    megabytes, blocks = memory_after(range(24))
    later_megabytes, later_blocks = memory_after(range(24, 1032))
    assert later_megabytes - megabytes < 8
    # Two caches of a fixed size gain about one word an edit each: the parser's, and Python's own of attributes.
    assert later_blocks - blocks < 3000
