"""Draw docs/terminal.svg from what evallint really prints. Run it from the top of the repository."""

import io
from pathlib import Path

from rich.console import Console
from rich.text import Text

import evallint
from evallint.output.text import render

RULES = "SIG.METHOD_ALLOWED,METROLOGY.DIMENSION"
# rich's own template loads a font from the web.
TEMPLATE = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px monospace; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""


def picture() -> str:
    report = evallint.check("examples/failing.yaml", select=RULES.split(","))
    console = Console(record=True, width=112, file=io.StringIO())
    console.print(Text(f"$ evallint check examples/failing.yaml --select {RULES}"))
    console.print(Text.from_ansi(render(report, colour=True).rstrip()))
    return console.export_svg(title="", code_format=TEMPLATE, unique_id="terminal")


if __name__ == "__main__":
    Path("docs/terminal.svg").write_text(picture(), encoding="utf-8")
