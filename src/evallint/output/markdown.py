"""Markdown for a pull request comment or a job summary."""

from evallint.core.spelling import counted
from evallint.engine.report import Report
from evallint.output.escaping import markdown
from evallint.output.summary import explanation, tally, worst_first

# GitHub refuses a comment of more than 65,536 characters.
ROOM_IN_A_COMMENT = 60_000


def render(report: Report, *, colour: bool = False) -> str:
    lines = [f"## evallint: {'passed' if report.ok else 'failed'}", "", markdown(tally(report))]
    if report.findings:
        lines += ["", "| Level | Place | Rule | Finding |", "| --- | --- | --- | --- |"]
    room = ROOM_IN_A_COMMENT
    for shown, finding in enumerate(worst_first(report.findings)):
        cells = [finding.level, f"{finding.file}:{finding.line}:{finding.column}", finding.rule]
        row = f"| {' | '.join(map(markdown, cells))} | {'<br>'.join(map(markdown, explanation(finding)))} |"
        room -= len(row)
        if room < 0:
            lines += [
                "",
                f"{counted(len(report.findings) - shown, 'more finding')} did not fit in a comment.",
            ]
            break
        lines.append(row)
    return "\n".join([*lines, ""])
