"""A report as JUnit XML."""

from __future__ import annotations

from xml.etree import ElementTree

from exactdice._base.errors import printable
from exactdice.verify._report import Report, Result

#: What is inconclusive is an error, since the command does not exit with 0 for it either.
_ELEMENTS = {"fail": "failure", "inconclusive": "error", "unsupported": "skipped"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def as_junit(report: Report, name: str) -> str:
    results = list(report.results)
    if report.verdict not in {result.verdict for result in results}:
        whole = (report.verdict, report.diagnosis, report.summary, name, report.checked)
        results.append(Result(name, *whole, report.smallest))
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=name, tests=str(len(results)))
    for result in results:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=result.name())
        if tag := _ELEMENTS.get(result.verdict):
            element = ElementTree.SubElement(case, tag, message=printable(result.summary))
            element.attrib |= {"type": result.diagnosis} if result.diagnosis else {}
            element.text = result.smallest and printable(result.smallest.describe())
    for attribute, tag in _COUNTS.items():
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    lines = map(printable, report.text().split("\n"))
    ElementTree.SubElement(suite, "system-out").text = "\n".join(lines)
    ElementTree.indent(root)
    return str(ElementTree.tostring(root, "us-ascii", xml_declaration=True), "ascii")
