"""JUnit XML: a test case for each finding, and one for each clean file."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evallint.core.findings import Finding
from evallint.engine.report import Report
from evallint.output.escaping import line_start, visible
from evallint.output.summary import explanation


def render(report: Report, *, colour: bool = False) -> str:
    suite = Element("testsuite", name="evallint")
    # GitLab keeps only the first case of a name, and Jenkins fails a report that has none.
    seen: Counter[tuple[str, str]] = Counter()
    for finding in report.findings:
        name = f"{visible(finding.rule)} at {finding.line}:{finding.column}"
        seen[finding.file, name] += 1
        name += f" ({seen[finding.file, name]})" if seen[finding.file, name] > 1 else ""
        _add_finding(suite, finding, name, fails=report.fails(finding))
    for file in sorted(set(report.files) - {finding.file for finding in report.findings}):
        SubElement(suite, "testcase", name="no findings", classname=visible(file), file=visible(file))
    if not len(suite):
        SubElement(suite, "testcase", name="no file to check", classname="evallint")
    counts = {
        "tests": str(len(suite)),
        "failures": str(sum(map(report.fails, report.findings))),
        "errors": "0",
    }
    suite.attrib |= counts
    suites = Element("testsuites", counts, name="evallint")
    suites.append(suite)
    indent(suites)
    body = tostring(suites, encoding="us-ascii").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _add_finding(suite: Element, finding: Finding, name: str, *, fails: bool) -> None:
    """One below --fail-on passes, and keeps its text."""
    file, lines = visible(finding.file), explanation(finding)
    case = SubElement(suite, "testcase", name=name, classname=file, file=file, line=str(finding.line))
    if fails:
        detail = SubElement(case, "failure", message=lines[0], type=finding.level)
    else:
        detail = SubElement(case, "system-out")
    detail.text = "\n".join(map(line_start, [f"{finding.level}: {lines[0]}", *lines[1:]]))
