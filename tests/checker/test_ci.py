"""What a CI system gets: JUnit XML, Markdown, and pytest's own output."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree as ET

import pytest
from broken_designs import CLOSED
from markdown_it import MarkdownIt

from turnproof.properties import always, check
from turnproof.review.ci import junit, markdown

AWKWARD = "a|b \\| `c` ```` </details><img src=x> **d** [e](f) @team &amp; ]]> \x1b \0 \ud83d\n# g"


@pytest.fixture(scope="module")
def result():
    return check(CLOSED)


@pytest.fixture(scope="module")
def awkward():
    def never_fails(s):
        return s.turn.state != "failed"

    own = replace(always(never_fails), name=AWKWARD, statement=AWKWARD)
    storable = AWKWARD.replace("\0 \ud83d", "")
    return check(CLOSED.named(AWKWARD).replace("start", reason=storable).require(own))


def suite_of(result):
    return ET.fromstring(junit(result).encode()).find("testsuite")


def named(suite, tag):
    return [case.get("name") for case in suite.findall(f"testcase[{tag}]")]


def test_junit_has_a_case_for_each_property_and_the_story_in_its_failure(result):
    suite = suite_of(result)
    cases = [case.get("name") for case in suite.findall("testcase")]
    assert cases[: len(result.properties)] == [verdict.name for verdict in result.properties]
    assert named(suite, "failure") == ["recovers_when_healed"]
    counts = [int(suite.get(name)) for name in ("tests", "failures", "errors")]
    assert counts == [len(cases), 1, 0]
    failure = suite.find("testcase/failure")
    assert failure.get("message") == "VIOLATED through no fault"
    assert "1. A worker picks the turn up." in failure.text


def test_junit_never_shows_a_missing_verdict_as_a_pass():
    suite = suite_of(check(CLOSED, timeout_ms=0))
    assert len(named(suite, "error")) == int(suite.get("errors")) == int(suite.get("tests"))


def test_junit_fails_for_an_unhandled_event():
    assert "every event is handled" in named(suite_of(check(CLOSED.remove("cancel"))), "failure")


def test_parts_that_are_never_reached_fail_only_the_default_design(result):
    assert "never reached" in suite_of(result).findtext("*[@name='every part is reached']/*")
    assert "every part is reached" in named(
        suite_of(replace(result, must_reach_all=True)), "failure"
    )


def test_a_users_text_stays_text_in_junit(awkward):
    suite = suite_of(awkward)
    printable = AWKWARD[: AWKWARD.index("\x1b")]
    assert named(suite, "failure")[-1].startswith(printable)
    assert printable in suite.findall("testcase/failure")[-1].text
    assert suite.find(".//img") is None


def parsed(result):
    text = markdown(result).encode().decode()
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    return [token for block in blocks for token in (block, *(block.children or ()))]


def contents(tokens, *types):
    return [token.content for token in tokens if token.type in types]


def test_markdown_has_the_headline_a_row_for_each_property_and_the_story(result):
    tokens = parsed(result)
    names = [verdict.name for verdict in result.properties]
    assert contents(tokens, "code_inline") == [result.headline, *names]
    assert contents(tokens, "text").count("❌") == 1
    findings, bounds = contents(tokens, "fence")
    assert findings == result.findings + "\n"
    assert "2 messages" in bounds


def test_a_users_text_stays_text_in_markdown(result, awkward):
    tokens, plain = parsed(awkward), parsed(result)
    assert {token.type for token in tokens} == {token.type for token in plain}
    assert contents(tokens, "html_block") == contents(plain, "html_block")
    assert not any("@team" in text for text in contents(tokens, "text"))
    for kind in ("code_inline", "fence"):
        assert any(AWKWARD[: AWKWARD.index("\x1b")] in text for text in contents(tokens, kind))
    assert contents(tokens, "text").count("❌") == 2


USERS_TEST = """
from broken_designs import CLOSED
from turnproof.properties import assert_holds

def test_our_design():
    assert_holds(CLOSED)
"""


def test_assert_holds_shows_pytest_the_callers_line_and_the_story_and_none_of_our_code(tmp_path):
    (tmp_path / "test_ours.py").write_text(USERS_TEST)
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-o",
        f"pythonpath='{Path(__file__).parents[1] / 'support'}'",
    ]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert ">       assert_holds(CLOSED)\nE       AssertionError: closed: 1 of " in output
    assert "1. A worker picks the turn up." in output
    assert "checking.py" not in output
