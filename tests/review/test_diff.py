"""`turnproof diff`: the edits between two designs, and the verdicts that they change."""

import json
from dataclasses import replace
from functools import cache
from textwrap import dedent

import pygraphviz
import pytest
import review_designs
from browser import chromium_page
from click.testing import CliRunner

from turnproof.checker.checking import Check
from turnproof.cli import diff as command
from turnproof.model import DEFAULT
from turnproof.properties import load_design
from turnproof.properties.checking import subject_of
from turnproof.review.diagrams import layout
from turnproof.review.diagrams.style import AMBER, GREEN, RED
from turnproof.review.diff.comparison import Diff
from turnproof.review.diff.edits import field_edits, property_edits, transition_edits
from turnproof.review.drawing import view_of

SOURCE = dedent("""
    from dataclasses import dataclass
    from turnproof.model import DEFAULT, Policy, Turn
    from turnproof.properties import always

    LIMIT = 3
    CAUSES = frozenset({"crash", "stall"})

    @dataclass(frozen=True, kw_only=True)
    class Mine(Policy):
        patience: int = 5

    @dataclass(slots=True, kw_only=True)
    class Record(Turn):
        @property
        def worn(self):
            return self.crashes > 6

    def over(bound):
        def is_over(s):
            return s.turn.attempt > bound
        return is_over

    is_over = over(4)
    short = lambda s: s.turn.progress < 9

    def often(s, slack=0):
        return s.turn.recoveries > LIMIT + slack

    def tired(s):
        '''Enough.'''
        return often(s) and is_over(s) and short(s) and s.event.name in CAUSES

    @always
    def calm(s):
        return s.turn.crashes < 7

    design = DEFAULT.using(policy=Mine, turn=Record).require(calm).replace("abort", when=tired)
""")


@pytest.fixture
def versions(tmp_path):
    def load(before, after):
        assert before in SOURCE
        (tmp_path / "old.py").write_text(SOURCE)
        (tmp_path / "new.py").write_text(SOURCE.replace(before, after))
        return [load_design(f"{tmp_path / name}.py:design") for name in ("old", "new")]

    return load


def edits(old, new):
    return [*transition_edits(old, new), *field_edits(old, new), *property_edits(old, new)]


@pytest.mark.parametrize(
    ("before", "after", "name", "line"),
    [
        ("often(s) and", "often(s) or", "abort", "+    return often(s) or"),
        ("recoveries >", "recoveries >=", "abort", "+    return s.turn.recoveries >= LIMIT"),
        ("LIMIT = 3", "LIMIT = 30", "abort", "+# where LIMIT = 30"),
        ("over(4)", "over(40)", "abort", "+# where bound = 40"),
        ("slack=0", "slack=1", "abort", "+def often(s, slack=1)"),
        ('"stall"}', '"veto"}', "abort", "+# where CAUSES = {'crash', 'veto'}"),
        ("progress < 9", "progress < 90", "abort", " 90"),
        ("int = 5", "int = 50", "Policy.patience", "+patience = 50"),
        ("crashes > 6", "crashes > 60", "Turn.worn", "+    return self.crashes > 60"),
        ("crashes < 7", "crashes < 70", "calm", "+    return s.turn.crashes < 70"),
    ],
)
def test_a_change_anywhere_behind_a_guard_is_shown(versions, before, after, name, line):
    [edit] = edits(*versions(before, after))
    assert (edit.kind, edit.name) == ("changed", name)
    assert line in str(edit)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("'''Enough.'''", "# Too much."),
        ("def tired(s):", "\n\ndef tired(\n    s: object,\n) -> bool:"),
        ('"crash", "stall"', '"stall", "crash"'),
    ],
)
def test_comments_and_layout_are_no_change(versions, before, after):
    assert edits(*versions(before, after)) == []


def test_rows_that_are_added_removed_and_changed_are_listed():
    found = edits(load_design("think-0.15"), load_design("think-0.19").replace("fail", reason="x"))
    assert {edit.name: edit.kind for edit in found} == {
        "continue_any_stream": "removed",
        "fail": "changed",
    }
    assert found[0].details == ["reason: model_error -> x"]
    assert [e.kind for e in edits(load_design("think-0.19"), load_design("think-0.15"))] == [
        "added"
    ]


def test_a_new_order_counts_only_between_rows_that_compete():
    def moved(name, before):
        return DEFAULT.remove(name).add(DEFAULT.transition(name), before=before)

    [edit] = edits(DEFAULT, moved("plan_retry", "plan_continue"))
    assert (edit.name, edit.details) == ("plan_retry", ["now ahead of plan_continue"])
    assert edits(DEFAULT, moved("attempt", "schedule")) == []


@cache
def check_of(name):
    return Check(subject_of(getattr(review_designs, name)), keep_graphs=True)


def result_of(name):
    return check_of(name).result


def diff(old, new, *options):
    designs = [f"{review_designs.__file__}:{name}" for name in (old, new)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(command, "Check", lambda design, **_: check_of(design.name))  # once each
        return CliRunner().invoke(command.diff, [*designs, *options])


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_property_that_no_longer_holds_is_a_finding_with_its_story_and_a_picture(tmp_path):
    result = diff("plain", "marked_up")
    assert result.exit_code == 1
    assert "~ fail" in result.stdout
    assert "reason_is_plain: holds -> VIOLATED through permanent_error" in result.stdout
    assert "2. The model call fails with a permanent error." in result.stdout
    assert "~ fail" in (tmp_path / "turnproof-diff.svg").read_text()


def test_the_review_page_shows_what_was_edited_and_what_that_broke(tmp_path):
    result = diff("plain", "marked_up", "--out", "review.html")
    assert (result.exit_code, [file.name for file in tmp_path.iterdir()]) == (1, ["review.html"])
    with chromium_page() as page:
        page.goto((tmp_path / "review.html").as_uri())
        assert page.inner_text("h1").startswith("plain -> marked_up")
        row = page.locator("#broken .verdicts > div", has_text="reason_is_plain")
        assert row.locator(".mark").inner_text() == "was: Proved"
        row.get_by_role("link").first.click()
        assert page.locator(".sides:visible h4").all_inner_texts() == ["marked_up", "plain"]
        assert "and in plain model_error" in page.inner_text(".parting:visible")
        page.get_by_role("link", name="Changes").click()
        assert f"reason: model_error -> {review_designs.MARKUP}" in page.inner_text("#changes")
        assert page.locator("#changes svg").is_visible()
        assert page.locator("img").count() == 0


def test_a_mended_property_is_no_finding_and_json_is_one_object():
    result = diff("marked_up", "plain", "--json", "--out", "new/folder.dot")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["diagram"]) == (0, "new/folder.dot")
    verdicts = [(each["name"], each["old"], each["new"]) for each in report["verdicts"]]
    assert ("reason_is_plain", "violated", "holds") in verdicts


def test_what_was_broken_already_is_no_finding():
    result = diff("marked_up", "marked_up")
    assert result.exit_code == 0
    assert "The designs do not differ." in result.stdout


def test_a_search_cut_short_gives_no_verdict_and_an_unhandled_event_is_a_finding():
    before, design = result_of("plain"), view_of(subject_of(review_designs.plain))
    unknown = [replace(verdict, exhaustive="unknown") for verdict in before.properties]
    assert Diff(design, design, before, replace(before, properties=unknown)).outcome == "unknown"
    stories = result_of("marked_up")["reason_is_plain"].counterexamples
    assert Diff(design, design, before, replace(before, unhandled=stories)).outcome == "violated"


def test_the_diagram_colours_each_kind_of_edit(capfd):
    new = load_design("think-0.23").remove("abort").replace("cancel", dest="failed")
    result = result_of("plain")
    dot = (
        Diff(*(view_of(subject_of(each)) for each in (DEFAULT, new)), result, result)
        .picture()
        .source
    )
    expected = {"+ skip_user_leaf": GREEN, "- abort": RED, "~ cancel": AMBER, "- cancel": RED}
    for name, colour in expected.items():
        assert f'COLOR="{colour}" POINT-SIZE="13"><B>{name}</B>' in dot
    pygraphviz.AGraph(string=dot).layout("dot")
    assert "cluster" not in capfd.readouterr().err  # a lost box would misplace its arrows


def test_it_replaces_its_own_diagram_and_no_other_file(tmp_path):
    assert [diff("plain", "plain").exit_code for _ in range(2)] == [0, 0]
    (tmp_path / "logo.svg").write_text("mine")
    assert diff("plain", "plain", "--out", "logo.svg").exit_code == 2
    assert (tmp_path / "logo.svg").read_text() == "mine"


def test_without_graphviz_the_verdict_still_comes(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(layout, "find_spec", lambda _: None)
    result = diff("plain", "marked_up", "--json")
    assert (result.exit_code, json.loads(result.stdout)["diagram"]) == (1, None)
    assert "turnproof[draw]" in result.stderr
