"""What `--fix` would change, as a unified diff."""

import os
import re
from collections.abc import Iterable, Iterator
from difflib import unified_diff

from evallint.commands.fix import FixedFile
from evallint.documents.text import decode
from evallint.engine.report import namer
from evallint.output.escaping import Piece, line_start, painted, visible

_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_BOM = "\ufeff"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def render_diff(files: Iterable[FixedFile], *, colour: bool) -> str:
    name = namer(os.curdir)
    return painted(
        (piece for file in files for piece in _pieces(file, visible(name(file.path)))), colour=colour
    )


def _pieces(file: FixedFile, name: str) -> Iterator[Piece]:
    mark = _BOM if file.old.startswith(_BOM.encode()) else ""
    old, new = (_LINE.findall(mark + decode(raw)) for raw in (file.old, file.new))
    if " " in name:
        name += "\t"  # That is how patch knows where the name ends.
    for line in unified_diff(old, new, f"a/{name}", f"b/{name}"):
        text = line.rstrip("\r\n")
        # Tabs, the byte order mark and line ends stay as they are, so that the patch applies.
        yield re.sub(f"[^\t{_BOM}]+", lambda part: line_start(part[0]), text), _STYLES.get(line[0], "")
        yield line[len(text) :] if line.endswith("\n") else "\n\\ No newline at end of file\n", ""
