"""The docs page shows what its commands print."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/lm-eval.md").read_text(encoding="utf-8")
SHOWN = re.findall(r"^\$ evallint (.*)\n((?s:.*?))```", PAGE, re.MULTILINE)


def without_counts(text):
    """The number of checks grows with every new rule."""
    return re.sub(r"\d+ checks", "", text).split()


@pytest.mark.parametrize("position", [0, 1])
def test_the_page_is_current(cli, project, position):
    folder = ROOT / "examples/lm-eval"
    project({str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("*/*")})
    command, output = SHOWN[position]
    result = cli(*command.split())
    assert without_counts(result.out + result.err) == without_counts(output)
