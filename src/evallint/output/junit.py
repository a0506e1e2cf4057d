"""JUnit XML: a test case for each finding, and one for each clean file."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evallint.engine.report import Report
from evallint.findings import Finding
from evallint.output.annotations import explanation
from evallint.output.escaping import line_start, visible


def render(report: Report, *, colour: bool = False) -> str:
    suite = Element("testsuite", name="evallint")
    for finding in report.findings:
        _add_finding(suite, finding, fails=report.fails(finding))
    for file in sorted(set(report.files) - {finding.file for finding in report.findings}):
        SubElement(suite, "testcase", name="no findings", classname=visible(file), file=visible(file))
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


def _add_finding(suite: Element, finding: Finding, *, fails: bool) -> None:
    """One below --fail-on passes, and keeps its text."""
    file, lines = visible(finding.file), explanation(finding)
    name = f"{visible(finding.rule)} at {finding.line}:{finding.column}"
    case = SubElement(suite, "testcase", name=name, classname=file, file=file, line=str(finding.line))
    detail = (
        SubElement(case, "failure", message=lines[0], type=finding.level)
        if fails
        else SubElement(case, "system-out")
    )
    detail.text = "\n".join(map(line_start, [f"{finding.level}: {lines[0]}", *lines[1:]]))
