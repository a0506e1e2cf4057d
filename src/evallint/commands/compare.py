"""`compare` and `rank`, on operands that a caller names."""

import os
from collections.abc import Sequence

from evallint.adapters.operands import fixed_part, read_operands, split_name
from evallint.analysis.comparison import Comparison
from evallint.analysis.gate import compare_operands
from evallint.analysis.pairing import Progress
from evallint.analysis.rank import Ranking, rank_runs
from evallint.analysis.terms import Terms
from evallint.builtin import registry
from evallint.commands.check import collector_paused
from evallint.core.files import confined, is_within
from evallint.documents.reader import Reader
from evallint.documents.workspace import Workspace
from evallint.engine.settings.options import Options, homes_of
from evallint.model.meaning import Lexicon
from evallint.model.run import Operand


def compare_files(
    names: Sequence[str], terms: Terms, config: str | None, progress: Progress | None = None
) -> Comparison:
    with collector_paused():
        named, lexicon = _read(names, config)
        return compare_operands(named, terms, lexicon, progress)


def rank_files(
    names: Sequence[str], terms: Terms, config: str | None, progress: Progress | None = None
) -> Ranking:
    with collector_paused():
        named, lexicon = _read(names, config)
        return rank_runs([operand for own in named for operand in own], terms, lexicon, progress)


def _read(names: Sequence[str], config: str | None) -> tuple[list[list[Operand]], Lexicon]:
    named, synonyms, readers = [], [], dict[str, Reader]()
    for written in names:
        file, name = split_name(written, os.curdir)
        top = fixed_part(file)
        (home,) = homes_of([top], Options(config=config))
        path = confined(top, home.git_top) if home.git_top else os.path.realpath(top)
        # With no repository, a link may lead anywhere, and the project is then where it leads.
        root = home.root if is_within(path, home.root) else os.path.dirname(path)
        if root not in readers:
            workspace = Workspace(root, settings=home.settings.values)
            workspace.is_hashing = False
            readers[root] = Reader(workspace, registry().adapters)
        whole = os.path.normpath(os.path.join(path, os.path.relpath(file, top)))
        named.append(read_operands(file, name, whole, readers[root]))
        synonyms += home.settings.values.get("synonyms", [])
    return named, Lexicon(synonyms)
