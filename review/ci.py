"""Formats a check's result for a CI system: JUnit XML, and Markdown for a pull request."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree import ElementTree as ET

from ..checker.result import Result, Verdict, listed
from ..properties.policy.consequences import Consequences, outcome_of

# XML 1.0 cannot hold these, not even escaped, and UTF-8 cannot hold half a surrogate pair.
UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
JUNIT_TAG = {"violated": "failure", "unknown": "error"}
MARK = {"holds": "✅", "violated": "❌", "unknown": "❔"}


def junit(result: Result, consequences: Consequences | None = None) -> str:
    """Returns JUnit XML, with a case for all that can fail the check. No verdict is an error."""
    suite = ET.Element("testsuite", name=f"turnproof check {result.design}")
    for name, outcome, summary, details in _cases(result, consequences):
        case = ET.SubElement(suite, "testcase", classname=f"turnproof.{result.design}", name=name)
        if outcome == "holds":
            ET.SubElement(case, "system-out").text = f"{summary}\n\n{details}".strip()
        else:
            ET.SubElement(case, JUNIT_TAG[outcome], message=summary).text = details
    for count, path in (("tests", "*"), ("failures", "*/failure"), ("errors", "*/error")):
        suite.set(count, str(len(suite.findall(path))))
    ET.SubElement(suite, "system-out").text = _reach(result)
    root = ET.Element("testsuites")
    root.append(suite)
    ET.indent(root)
    declaration = '<?xml version="1.0" encoding="utf-8"?>'
    return writable(f"{declaration}\n{ET.tostring(root, encoding='unicode')}\n")


def _cases(
    result: Result, consequences: Consequences | None
) -> Iterator[tuple[str, str, str, str]]:
    """Yields each case's name, outcome, summary and details. Each must be readable on its own."""
    nothing = Result(result.design, result.states, result.edges, result.searches, properties=())
    for verdict in result.properties:
        findings = replace(nothing, properties=(verdict,)).findings
        details = f"{verdict.subject.statement}\n\n{findings}".strip()
        yield verdict.name, verdict.outcome, verdict.summary, details
    if result.warnings:
        yield "warnings", "holds", "They fail nothing.", "\n".join(result.warnings)
    if not (handled := result.handled):
        return  # the rest is asked only of a design
    findings = replace(nothing, unhandled=result.unhandled).findings
    yield "every event is handled", handled.outcome, handled.summary, findings

    parts = replace(result, properties=(), unhandled=(), handled=None, warnings=())
    outcome = "unknown" if any(search.stopped_by for search in result.searches) else "holds"
    outcome = "violated" if parts.outcome == "violated" else outcome
    summary = {"holds": "checked within the bounds", "unknown": "the search was stopped"}
    yield "every part is reached", outcome, summary.get(outcome, "VIOLATED"), parts.findings

    if consequences:
        summary = {"holds": "proved", "unknown": "not proved", "violated": "a stall gets no error"}
        name = "the policy bounds model calls"
        yield name, consequences.outcome, summary[consequences.outcome], str(consequences)


def markdown(result: Result, consequences: Consequences | None = None) -> str:
    """Returns Markdown. A design's own words go in code spans, where no @mention takes effect."""
    rows = [f"| {MARK[v.outcome]} | {_cell(v.name)} | {_summary(v)} |" for v in result.properties]
    if handled := result.handled:
        rows.append(f"| {MARK[handled.outcome]} | Every event is handled | {_summary(handled)} |")
    sections = [
        f"## {MARK[outcome_of(result, consequences)]} {_code(result.headline)}",
        "\n".join(["| | Property | Verdict |", "| --- | --- | --- |", *rows]),
    ]
    if result.findings:
        sections += ["### Findings", block(result.findings)]
    if consequences:
        sections += ["### Policy", block(str(consequences))]
    sections += ["<details><summary>Bounds and assumptions</summary>", block(_reach(result))]
    return writable("\n\n".join([*sections, "</details>\n"]))


def _summary(verdict: Verdict) -> str:
    """Escapes the summary of a missing verdict, which can name a design's rows."""
    return _cell(verdict.summary) if verdict.outcome == "unknown" else verdict.summary


def _reach(result: Result) -> str:
    lists = listed("Searched", result.searches), listed(result.assuming, result.assumptions)
    return "\n".join(filter(None, [*lists, *result.notes]))


def _cell(text: str) -> str:
    return _code(text).replace("|", r"\|")


def _code(text: str) -> str:
    ticks = _ticks(text, least=1)
    return f"{ticks} {' '.join(text.split())} {ticks}"


def block(text: str) -> str:
    ticks = _ticks(text, least=3)
    return f"{ticks}text\n{text}\n{ticks}"


def _ticks(text: str, least: int) -> str:
    """Returns more backticks than the text has in a row, so that it cannot close them."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def writable(text: str) -> str:
    return UNWRITABLE.sub("\N{REPLACEMENT CHARACTER}", text)
