import os
import shutil
from pathlib import Path

import pytest

import evallint
from evallint.analysis.comparability import align
from evallint.builtin import registry
from evallint.documents.reader import Reader
from evallint.documents.workspace import Workspace
from evallint.engine.run.inspection import COULD_NOT_RUN


class Sample:
    """A copy of a folder of `samples`, with some of one file's text replaced."""

    def __init__(self, folder, name, changes):
        self.folder, self.path = folder, folder / name
        self.edit(self.path, *changes)

    def edit(self, name, *changes):
        file = self.folder / name
        text = file.read_text(encoding="utf-8")
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        file.write_text(text, encoding="utf-8")
        return self

    @property
    def run(self):
        (run,) = Reader(Workspace(os.getcwd()), registry().adapters).runs(str(self.path))
        return run

    @property
    def results(self):
        return {result.card.subject: result for result in self.run.results}

    def findings(self):
        found = evallint.check(str(self.path), cache=False).findings
        assert not [finding for finding in found if COULD_NOT_RUN in finding.message]
        return [(finding.rule, finding.location.line, finding.message) for finding in found]

    def against(self, other, subject):
        return align(self.results[subject].card, other.results[subject].card)


@pytest.fixture
def sample(project, git):
    def copy(name, *changes):
        kind, _, within = name.partition("/")
        folder = Path.cwd() / f"{kind}{len(os.listdir())}"
        shutil.copytree(Path(__file__).parent / "samples" / kind, folder)
        return Sample(folder, within, changes)

    return copy
