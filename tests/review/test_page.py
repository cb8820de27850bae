"""The committed review page in a real browser. `turnproof draw --check` keeps it fresh."""

import json
import random
from pathlib import Path
from typing import get_args

import pytest
from browser import axe_violations
from reviewing import (
    LAPTOP,
    PHONE,
    address,
    fields,
    fired,
    follow,
    is_in_view,
    lit,
    play,
    reviewer,
    smallest_label_px,
    visit,
)
from searching import searched

from turnproof.checker.result import Basis, Verdict
from turnproof.model import DEFAULT
from turnproof.properties.checking import subject_of
from turnproof.properties.explorer.bounds import Bounds, searches, small_policy
from turnproof.properties.explorer.replay import ConversationReplay
from turnproof.review.drawing import view_of
from turnproof.review.grades import BOUNDED, ON_THE_BASIS, grade_of
from turnproof.review.page.glossary import UNDOCUMENTED
from turnproof.review.page.packing import size_of
from turnproof.review.page.play import playable
from turnproof.review.unfolding import states_in

GENERATED = Path(__file__).parents[2] / "generated"
PAGE = GENERATED / "review.html"
REPORT = "report-2105/no_skip_while_unanswered"
EVERY_VIEW = ["verdicts", "counterexamples", f"{REPORT}/5", "changes", "play/on/wake", "tables"]
SIZES = pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])


@pytest.fixture(scope="module")
def page():
    with reviewer() as page:
        yield page


@pytest.fixture(scope="module")
def run():
    return searched(DEFAULT, [], Bounds(1, small_policy(DEFAULT)), most=3000)


def test_it_is_one_file_under_two_megabytes_that_loads_nothing(page):
    requests = []
    visit(page, PAGE).on("request", lambda request: requests.append(request.url))
    page.reload()
    assert requests == [PAGE.as_uri()]
    assert page.locator("[src], link").count() == 0
    assert PAGE.stat().st_size < 2_000_000
    ids = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
    assert len(ids) == len(set(ids))


def test_the_first_screen_tells_proved_from_bounded_from_assumed(page):
    cards = visit(page, PAGE).locator(".cards li").all()
    assert [card.get_attribute("class") for card in cards] == [
        "proved",
        "conditional",
        "bounded",
        "assumed",
    ]
    assert all(card.bounding_box()["y"] < LAPTOP["height"] / 2 for card in cards)
    colours = {card.evaluate("card => getComputedStyle(card).backgroundColor") for card in cards}
    assert len(colours) == len(cards)
    assert "within the bounds" not in page.inner_text("#proved") + page.inner_text("#conditional")
    assert "budget_monotone" in page.inner_text("#proved")
    assert "eventually_ends" in page.inner_text("#conditional")
    assert "single_writer" in page.inner_text("#bounded")
    assert "Recoveries in a row without progress" in page.inner_text("#bounds")
    follow(page, "Assumed")
    assert page.locator("#assumed").bounding_box()["y"] < LAPTOP["height"] / 2
    for assumption in "committed whole", "facts in an event are true", "Hooks return":
        assert assumption in page.inner_text("#assumed")


def test_a_verdict_is_graded_by_its_basis_and_never_by_its_words():
    assert grade_of(Verdict(None, "holds", "proved", (), reach="proved for all values")) is BOUNDED
    assert ON_THE_BASIS.keys() == set(get_args(Basis))


@SIZES
def test_a_link_to_a_step_says_whose_run_it_is_and_what_it_breaks(page, size):
    whose = visit(page, PAGE, f"{REPORT}/3", size).locator("#whose")
    told = "A run of think-0.15, not of default, that breaks no_skip_while_unanswered"
    assert whose.inner_text() == told and 0 <= whose.bounding_box()["y"] < 50
    assert page.locator("h1").bounding_box()["width"] == 1
    follow(page, "Verdicts")
    assert whose.is_hidden() and page.locator("h1").bounding_box()["width"] > 100


@pytest.mark.parametrize(
    ("report", "row"),
    [
        ("2105", "continue_any_stream"),
        pytest.param("1941", "continue_any_stall", marks=pytest.mark.thorough),
    ],
)
def test_a_report_is_told_and_stepped_through_with_the_keys(page, report, row):
    follow(visit(page, PAGE), "Counterexamples")
    follow(page, f"Report {report}")
    assert f"In issue {report} of cloudflare/agents" in page.inner_text("article:visible")
    incidents = lit(page, "incident")
    for _ in range(6):
        page.keyboard.press("ArrowRight")
        incidents += lit(page, "incident")
    assert list(dict.fromkeys(incidents)) == ["none", "detected", "scheduled", "skipped"]
    assert fired(page) == [
        "skip_user_leaf added → skipped if nothing_to_continue",
        "close_silently added → completed if incident_skipped",
    ]
    taken = page.locator(".taken:visible").all_text_contents()
    assert taken == ["+ close_silently", "+ skip_user_leaf"]
    assert fields(page)["unanswered"] == "yes"
    page.keyboard.press("ArrowLeft")
    assert (lit(page, "turn"), lit(page, "incident")) == (["recovering"], ["scheduled"])

    ours, theirs = page.locator(".sides:visible > div").all_inner_texts()
    assert f"{row} added" in ours and "plan_retry" in theirs
    parting = page.inner_text(".parting:visible")
    assert "kind is continue, and in default retry" in parting
    assert "Which model call this is" in parting and "The user has an answer." in parting


def test_every_field_is_explained(page):
    visit(page, PAGE, "play-tools/off/wake/open/call_tools")
    meanings = page.locator("#fields dd, .explained dd").all_text_contents()
    assert len(meanings) > len(fields(page)) > 20
    assert all(meanings) and UNDOCUMENTED not in meanings


def test_back_forward_and_reload_keep_the_step(page):
    visit(page, PAGE, f"{REPORT}/2").click("#next")
    assert (address(page), lit(page, "incident")) == (f"{REPORT}/3", ["detected"])
    follow(page, "5. The recovery timer fires.")
    follow(page, "Verdicts")
    assert page.is_hidden("#bench")
    page.go_back()
    page.reload()
    assert (page.inner_text("#count"), lit(page, "incident")) == ("Step 5 of 5", ["skipped"])
    page.go_back()
    page.go_back()
    assert (page.inner_text("#count"), lit(page, "turn")) == ("Step 2 of 5", ["open"])
    page.go_forward()
    assert "The worker dies" in page.inner_text("[aria-current=step]")


def test_a_played_run_has_a_link_and_outlives_leaving_play(page):
    play(visit(page, PAGE, "play"), "wake", "stall", "allow")
    assert address(page) == "play/off/wake/stall/allow"
    follow(page, "With tools")
    follow(page, "Without tools")
    follow(page, "Machines")
    page.reload()
    follow(page, "Play")
    assert (address(page), lit(page, "incident")) == ("play/off/wake/stall/allow", ["scheduled"])
    page.click("#restart")
    page.click("#next")
    assert fired(page) == ["start → starting"]
    page.go_back()
    assert lit(page, "turn") == ["queued"]


@pytest.mark.parametrize(
    ("link", "shown"),
    [
        ("play/off/wake/gone/stall", "[aria-current=step]"),
        (f"{REPORT}/99", "[aria-current=step]"),
        ("report-2105/gone/1", "[aria-current=step]"),
        ("counterexample-1/a%2", "#verdicts"),
        ("constructor", "#verdicts"),
    ],
)
def test_a_link_from_another_version_goes_as_far_as_it_can_and_says_so(page, link, shown):
    visit(page, PAGE, link)
    assert page.is_visible("#lost") and page.is_visible(shown)
    for earlier in "bench", "tables", "reachable", "verdicts":  # the first release's addresses
        page.evaluate("address => location.hash = address", earlier)
        assert page.is_hidden("#lost") and page.is_visible(f"#{earlier}")


def test_arrow_keys_step_only_where_they_should(page):
    visit(page, PAGE, f"{REPORT}/3")
    for keys in "Shift+ArrowRight", "Control+ArrowLeft", "ArrowDown":
        page.keyboard.press(keys)
    page.locator("figure:visible .scroll").first.press("ArrowRight")  # that scrolls the diagram
    assert address(page) == f"{REPORT}/3"
    follow(page, "Verdicts")
    page.keyboard.press("ArrowRight")
    assert address(page) == "verdicts"


def test_a_double_click_or_a_held_key_takes_one_step_in_play(page):
    visit(page, PAGE, "play", PHONE)
    for count, event in enumerate(["wake", "open", "chunk", "crash"], 1):
        page.locator(f"#moves [data-event={event}]").first.dblclick(delay=30)
        assert page.inner_text("#count") == f"Step {count}"
    page.focus("#moves a")
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    assert address(page) == "play/off/wake/open/chunk/crash/allow"


def test_it_can_be_played_with_the_keyboard_alone(page):
    visit(page, PAGE).get_by_role("link", name="Play").press("Enter")
    while not page.evaluate("document.activeElement.closest('#moves') !== null"):
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.closest('#story') !== null")
    for _ in range(3):
        page.keyboard.press("Enter")
    assert lit(page, "turn") == ["streaming"]


@SIZES
def test_each_step_has_readable_labels_and_its_row_and_lanes_in_view(page, size):
    visit(page, PAGE, REPORT, size)
    for _ in range(5):
        page.click("#next")
        if size is LAPTOP:  # a phone may have room only for the row, and its tab names the state
            assert all(map(is_in_view, page.locator("figure:visible .active").all()))
        assert is_in_view(page.locator(".lanes:visible"))
        assert is_in_view(page.locator("[aria-current=step] .sentence"))
        assert is_in_view(page.locator("[aria-current=step] .fired li"))
        assert any(map(is_in_view, page.locator(".taken:visible").all()))
    assert smallest_label_px(page) >= 12.9
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
    follow(page, "Machines")
    assert smallest_label_px(page) >= 12.9
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


@SIZES
@pytest.mark.parametrize(
    ("link", "row", "reason"),
    [
        ("play/off" + "/wake/stall/allow" * 3, "exhaust_attempts", "max_attempts_exceeded"),
        ("play/off" + "/wake/out_of_memory/allow" * 2, "exhaust_memory", "out_of_memory"),
        ("play-tools/off/wake/open/call_tools/crash/veto", "abort", "recovery_aborted"),
        ("play-tools/off/wake/open/call_tools/cancel", "cancel", "user_cancelled"),
    ],
)
def test_the_row_that_ended_a_turn_is_in_view_with_its_reason(page, size, link, row, reason):
    visit(page, PAGE, link, size)
    assert fields(page)["reason"] == reason
    assert is_in_view(page.locator("[aria-current=step] .reason", has_text=reason))
    for words in row, reason:
        labels = page.locator("figure:visible svg").get_by_text(words, exact=True)
        assert any(map(is_in_view, labels.all()))


@pytest.mark.parametrize("view", ["play/off/wake", "tables"])
def test_diagrams_can_be_fitted_to_the_width_of_a_phone(page, view):
    frames = visit(page, PAGE, view, PHONE).locator(".scroll:visible:has(svg)")
    too_wide = "all => all.map(frame => frame.scrollWidth > frame.clientWidth)"
    for is_fitted in True, False:
        page.get_by_role("button", name="Fit width", pressed=not is_fitted).first.click()
        assert set(frames.evaluate_all(too_wide)) == {not is_fitted}


def test_no_two_searches_have_the_same_title(page):
    titles = "all => all.map(search => search.firstChild.textContent)"
    shown = visit(page, PAGE).eval_on_selector_all("#bounds li", titles)
    deep = [str(each).partition(", max_")[0] for each in searches(DEFAULT, deep=True)]
    assert (len({*shown}), len({*deep})) == (len(searches(DEFAULT)), len(deep))


@SIZES
def test_the_call_machine_comes_into_view_when_it_moves(page, size):
    calls = visit(page, PAGE, "play-tools/off/wake/open", size).locator("figure[data-pane=call]")
    assert calls.first.is_hidden()
    for event, row in ("call_tools", "run"), ("tool_error", "store_error"):
        play(page, event)
        assert is_in_view(calls.locator(".taken", has_text=row))
    assert "error" in page.inner_text("#tabs [data-pane=call]")
    page.click("#tabs [data-pane=turn]")
    assert is_in_view(page.locator("figure:visible .taken", has_text="keep_acting"))


@pytest.mark.parametrize(
    ("size", "theme", "views"),
    [
        (LAPTOP, "light", ["verdicts", f"{REPORT}/3", "play/off/wake"]),
        (PHONE, "dark", ["verdicts", f"{REPORT}/3"]),
        pytest.param(LAPTOP, "dark", EVERY_VIEW, marks=pytest.mark.thorough),
        pytest.param(PHONE, "light", EVERY_VIEW, marks=pytest.mark.thorough),
    ],
)
def test_axe_finds_nothing(page, size, theme, views):
    visit(page, PAGE, "verdicts", size, theme)
    for view in views:
        page.evaluate("address => location.hash = address", view)
        assert axe_violations(page) == []


@pytest.mark.parametrize("file", sorted(GENERATED.glob("*.svg")), ids=lambda file: file.name)
def test_a_picture_is_readable_in_a_readme_in_the_dark_and_in_any_font(page, file):
    page.emulate_media(color_scheme="dark")
    page.goto("about:blank")
    column = "<style>svg { max-width: 830px; height: auto } text { font-family: monospace }</style>"
    page.set_content(column + file.read_text())
    assert smallest_label_px(page) >= 11
    assert page.eval_on_selector("polygon", "it => getComputedStyle(it).fill") == "rgb(13, 17, 23)"
    overflowing = """nodes => nodes.filter(node => {
        const outline = node.querySelector("path, polygon")?.getBBox();
        return outline && [...node.querySelectorAll("text")].map(text => text.getBBox())
            .some(text => text.x + text.width > outline.x + outline.width);
    }).map(node => node.textContent)"""
    assert page.eval_on_selector_all(".node", overflowing) == []


def test_play_spends_the_budget_until_the_turn_fails(page):
    play(visit(page, PAGE, "play"), *["wake", "stall", "allow"] * 3)
    assert (lit(page, "turn"), lit(page, "incident")) == (["failed"], ["exhausted"])
    assert (fields(page)["attempt"], fields(page)["reason"]) == ("3", "max_attempts_exceeded")
    page.click("#back")
    assert lit(page, "incident") == ["detected"]


def test_play_with_tools_lights_up_each_call_and_ends_with_the_true_reason(page):
    play(visit(page, PAGE, "play-tools"), "wake", "open", "call_tools")
    assert (lit(page, "turn"), lit(page, "call")) == (["acting"], ["running"])
    play(page, "crash")
    assert sorted(lit(page, "call")) == ["requested", "unknown"]
    play(page, "veto")  # the search folds this ending into the first failure that it met
    assert (lit(page, "turn"), lit(page, "incident")) == (["failed"], ["exhausted"])
    assert fields(page)["reason"] == "recovery_aborted"


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.thorough), 1])
def test_a_random_walk_offers_the_explored_edges_and_agrees_with_step(page, run, seed):
    choose, node = random.Random(seed).choice, seed % 2
    visit(page, PAGE, "play/on" if node else "play/off")
    replay = ConversationReplay(DEFAULT, run.model.turns.policies[bool(node)], alone=True)
    for _ in range(8):
        edges = [(node, target, action) for action, target in run.steps(node)]
        edges.sort(key=lambda edge: bool(edge[2].fault))
        offered = page.eval_on_selector_all("#moves a", "all => all.map(a => a.dataset.event)")
        assert offered == [action.name for *_, action in edges]
        going_on = [edge for edge in edges if not states_in(run, edge[1])[0].turn.ended]
        _, node, action = edge = choose(going_on)
        page.locator("#moves a").nth(edges.index(edge)).dispatch_event("click")
        turn = replay.play([action]).states[0].turn
        assert lit(page, "turn") + lit(page, "incident") == [turn.state, turn.incident]
        assert fields(page)["recoveries"] == str(turn.recoveries)


def test_a_graph_takes_few_bytes_for_each_edge(run):
    game = playable(view_of(subject_of(DEFAULT)), run, most_bytes=10**9)
    assert size_of(game) < 12 * run.edge_count


def test_a_graph_that_does_not_fit_is_cut_and_says_so(run):
    game = playable(view_of(subject_of(DEFAULT)), run, most_bytes=20_000)
    assert not game["complete"]
    kept = json.dumps([game["values"], game["nodes"]], separators=(",", ":"))
    assert 19_000 < len(kept) <= 20_010


def test_play_offers_an_inherited_step_and_a_part(page):
    play(visit(page, PAGE, "play-parts"), "inherit", "wake", "open", "part", "handover", "wake")
    assert "The model sends a part" in page.inner_text("#trail")


def test_play_waits_out_an_outage_and_lets_an_approval_time_out(page):
    follow(visit(page, PAGE, "play"), "An outage")
    play(page, "wake", "outage")
    assert fields(page)["on_hold"] == "yes"
    play(page, "hold")
    assert (lit(page, "turn"), fields(page)["reason"]) == (["failed"], "provider_outage")
    follow(page, "Approvals time out")
    assert "Carry on from stored text" in page.text_content("[data-game]:visible details")
    play(page, "wake", "open", "call_tools")
    follow(page, "The timer of an approval fires")
    assert fields(page)["call 1"] == "denied (approval_timeout)"
    assert "only a part of the graph" not in page.text_content("#game")


def test_what_is_reachable_takes_in_every_search_of_one_message():
    assert ">hold<" in (GENERATED / "reachable.dot").read_text()
