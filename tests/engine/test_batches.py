"""Files are checked a batch at a time, and that must show in nothing but the time."""

import shutil
from pathlib import Path

import pytest

import evallint
from evallint.engine.run.inspection import Inspection

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_batch_gives_what_its_files_give_one_by_one(project, monkeypatch):
    project({})
    shutil.copytree(EXAMPLES, "examples")
    together = evallint.check("examples", cache=False, jobs=1)
    monkeypatch.setattr("evallint.engine.run.checker._BYTES_READ_AHEAD", 0)
    alone = evallint.check("examples", cache=False, jobs=1)
    assert len(together.findings) > 5
    assert (together.findings, together.summary) == (alone.findings, alone.summary)


@pytest.mark.parametrize(("large", "takes_turns"), [(0, False), (10**9, True)])
def test_a_config_that_reads_a_large_table_is_finished_before_the_next(
    project, monkeypatch, large, takes_turns
):
    project({})
    for name in "abc":
        shutil.copytree(EXAMPLES / "study", name)
    order, apply = [], Inspection.apply

    def noting(self, step, nodes):
        order.extend([self._context.path] if step.id.startswith("CLAIM.") else [])
        return apply(self, step, nodes)

    monkeypatch.setattr("evallint.documents.workspace._LARGE", large)
    monkeypatch.setattr(Inspection, "apply", noting)
    evallint.check(["a/study.yaml", "b/study.yaml", "c/study.yaml"], cache=False, jobs=1)
    assert len(set(order)) == 3
    assert (order != sorted(order)) == takes_turns
