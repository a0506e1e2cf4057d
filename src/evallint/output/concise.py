"""One line a finding, as editors and grep expect."""

from evallint.engine.report import Report
from evallint.output.escaping import LEVEL_STYLES, Piece, line_start, painted, visible
from evallint.output.summary import statistics, tally


def render(report: Report, *, colour: bool = False) -> str:
    pieces: list[Piece] = []
    for finding in report.findings:
        pieces += (
            (f"{line_start(finding.file)}:{finding.line}:{finding.column}: ", ""),
            (f"{finding.level}[{visible(finding.rule)}]", LEVEL_STYLES[finding.level]),
            (f": {visible(finding.message)}\n", ""),
        )
    return painted([*pieces, (statistics(report) + tally(report) + "\n", "")], colour=colour)
