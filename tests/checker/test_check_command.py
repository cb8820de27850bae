"""`turnproof check` as a user runs it, and the Python entry points beneath it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace
from xml.etree import ElementTree as ET

import pytest
from broken_designs import CLOSED
from click.testing import CliRunner
from one_core import forking

from turnproof.checker.checking import Check
from turnproof.cli import check as command
from turnproof.cli.main import main
from turnproof.model import DEFAULT, DesignError
from turnproof.properties import assert_holds, check, checking, explore, load_design

DESIGNS = """
from broken_designs import CLOSED as closed

print("a word from the design's file")
unexplained = closed.named("unexplained").replace("start", reason="")
"""


def run(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def designs(tmp_path):
    (file := tmp_path / "designs.py").write_text(DESIGNS)
    return file


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    """The one full check of the default design, with every kind of output."""
    folder, results = tmp_path_factory.mktemp("default"), []
    (policy := folder / "policy.toml").write_text("max_attempts = 2\nmax_recoveries = 5\n")
    junit, markdown = folder / "new" / "junit.xml", folder / "summary.md"

    def recording(*arguments, **options):
        results.append(Check(*arguments, **options))
        return results[-1]

    with pytest.MonkeyPatch.context() as patch, forking():
        patch.setattr(command, "Check", recording)
        ran = run("--json", "--policy", policy, "--junit", junit, "--markdown", markdown)
    output = json.loads(ran.stdout)
    return SimpleNamespace(
        ran=ran, json=output, result=results[0].result, junit=junit, markdown=markdown
    )


@pytest.fixture
def checked_already(default, monkeypatch):
    for module in (checking, command):
        monkeypatch.setattr(module, "Check", lambda *_, **__: default)


def test_every_property_of_the_default_design_holds_and_is_proved(default):
    assert (default.ran.exit_code, default.ran.stderr) == (0, "")
    assert default.json["design"] == "default"
    assert default.json["unhandled"] == default.json["unreached"] == []
    verdicts = {p["name"]: (p["exhaustive"], p["z3"]) for p in default.json["properties"]}
    assert default.json["handled"]["z3"] == "proved"
    assert set(verdicts.values()) == {("holds", "proved")}
    assert {"no_skip_while_unanswered", "budget_monotone", "budget_bounds_calls"} < set(verdicts)


def test_the_text_says_how_far_each_verdict_reaches(checked_already):
    ran = run()
    lines = dict(line.split(maxsplit=1) for line in ran.stdout.splitlines() if " " in line)
    assert lines["budget_monotone"] == "proved for all values"
    assert lines["eventually_ends"] == "proved for all values, given what liveness assumes"
    assert lines["single_writer"].endswith("the rest holds within the bounds")
    assert lines["events_are_handled"] == "proved for all values"
    assert "2 messages, max_attempts=2" in ran.stdout
    assert "Liveness assumes" in ran.stdout
    assert ran.stdout.endswith("properties hold.\n")


def test_a_policy_file_gets_its_consequences_in_every_output(default):
    consequences = default.json["policy"]
    assert consequences["calls_after_faults"] == {
        "without_tools": {"at_most": 2, "reached": 2},
        "with_tools": {"at_most": 5, "reached": 5},
    }
    assert consequences["silent_model"]["longest"] == {
        "wait_ms": 3 * 120_000 + 500 + 1_000,
        "calls": 3,
        "status": "failed",
        "reason": "max_attempts_exceeded",
    }
    for report in (default.junit, default.markdown):
        assert "an error after 6 min 1.5 s and 3 calls" in report.read_text(encoding="utf-8")
    suite = ET.parse(default.junit).find("testsuite")
    assert (suite.get("failures"), suite.get("errors")) == ("0", "0")


def test_a_policy_whose_bound_is_not_proved_in_time_is_no_verdict(checked_already, tmp_path):
    (policy := tmp_path / "policy.toml").write_text("max_recoveries = 1")
    ran = run("--policy", policy, "--timeout-ms", 1)
    assert ran.exit_code == 3
    assert "z3 proved no bound" in ran.stdout


@forking()
def test_a_violation_is_exit_1_and_one_json_object_whatever_the_design_prints(designs):
    ran = run(f"{designs}:unexplained", "--json")
    output = json.loads(ran.stdout)
    assert (ran.exit_code, output["design"]) == (1, "unexplained")
    assert "a word from" in ran.stderr
    graph = explore(f"{designs}:unexplained")
    assert (output["states"], output["edges"]) == (len(graph), graph.number_of_edges())
    verdict = next(p for p in output["properties"] if p["name"] == "ending_has_reason")
    assert (verdict["exhaustive"], verdict["z3"]) == ("violated", "refuted")
    (story,) = verdict["counterexamples"]
    assert (story["faults"], story["events"]) == ([], [])
    assert story["steps"] == ["A worker picks the turn up. Now: turn failed, nothing stored."]


def test_reports_are_written_for_a_violation_too(designs, tmp_path):
    junit, markdown = tmp_path / "junit.xml", tmp_path / "summary.md"
    assert run(f"{designs}:closed", "--junit", junit, "--markdown", markdown).exit_code == 1
    assert ET.parse(junit).find(".//failure") is not None
    assert markdown.read_text(encoding="utf-8").startswith("## ❌")


def test_a_report_that_cannot_be_written_does_not_lose_the_verdict(designs):
    ran = run(f"{designs}:closed", "--junit", designs / "junit.xml")
    assert ran.exit_code == 2
    assert "cannot write" in ran.stderr
    assert "properties violated" in ran.stdout


def test_deep_adds_larger_searches(designs):
    plain, deep = (
        json.loads(run(f"{designs}:closed", "--json", *more).stdout) for more in ([], ["--deep"])
    )
    added = [search["bounds"] for search in deep["searches"] if search not in plain["searches"]]
    assert any(bounds.startswith("3 messages") for bounds in added)
    assert any("max_recoveries=4" in bounds for bounds in added)


@pytest.mark.parametrize(("limit", "value"), [("--max-states", 3), ("--timeout-ms", 1)])
def test_past_a_limit_nothing_is_said_to_hold_and_the_exit_is_3(limit, value):
    ran = run("--json", limit, value)
    output = json.loads(ran.stdout)
    assert (ran.exit_code, output["outcome"]) == (3, "unknown")
    assert {verdict["exhaustive"] for verdict in output["properties"]} == {"unknown"}
    assert all(search["stopped_by"] for search in output["searches"])


def test_a_violation_that_is_found_before_a_limit_still_counts(designs):
    assert run(f"{designs}:unexplained", "--max-states", 3).exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["think-0.16"], "unknown design 'think-0.16'"),
        (["gone.py:ours"], "gone.py: no such file"),
        (["designs.py:ours"], "no design named 'ours'; its designs: closed, unexplained"),
        (["designs.py"], "needs :NAME after it; its designs: closed, unexplained"),
        (["typo.py:ours"], "typo.py:2: DesignError: default has no transition 'strat'"),
        (["--policy", "typo.py"], "typo.py: not valid TOML"),
        (["--junit", "."], "is a directory"),
        (["--max-states", "0"], "--max-states"),
    ],
)
def test_bad_input_is_exit_2_before_any_search(designs, monkeypatch, arguments, complaint):
    monkeypatch.chdir(designs.parent)
    monkeypatch.delattr(checking, "check")
    typo = "from turnproof.model import DEFAULT\nours = DEFAULT.remove('strat')\n"
    designs.with_name("typo.py").write_text(typo)
    ran = run("--json", *arguments)
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert complaint in ran.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_standard_output_stays_clean(designs):
    ours, theirs = os.openpty()
    program = "from turnproof.cli.main import main; main()"
    command = [sys.executable, "-c", program, "check", f"{designs}:closed", "--json"]
    environment = os.environ | {"TERM": "xterm", "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=environment) as child:
        os.close(theirs)
        with ThreadPoolExecutor() as pool:
            output = pool.submit(child.stdout.read)
            shown = b""
            with suppress(OSError):  # how Linux says that the other end has closed
                while data := os.read(ours, 4096):
                    shown += data
    os.close(ours)
    assert b"checking " in shown
    assert json.loads(output.result())["design"] == "closed"


def test_load_design_takes_a_name_a_file_or_a_design(designs):
    assert load_design("default") is load_design(DEFAULT) is DEFAULT
    assert load_design(f"{designs}:closed") == CLOSED
    with pytest.raises(DesignError, match=r"think-0\.15-fallback"):
        load_design("fallback")


def test_assert_holds_is_silent_when_all_hold(checked_already):
    assert assert_holds(DEFAULT) is None


def test_assert_holds_raises_with_the_counterexample():
    with pytest.raises(AssertionError, match=r"(?s)recovers_when_healed.*1\. A worker picks"):
        assert_holds(CLOSED)


def test_assert_holds_does_not_take_a_missing_verdict_for_a_pass(monkeypatch):
    cut_short = check(CLOSED, max_states=1)
    monkeypatch.setattr(checking, "check", lambda *_, **__: cut_short)
    with pytest.raises(AssertionError, match="no verdict"):
        assert_holds(CLOSED)
