"""The committed review page in a real browser. `turnproof draw --check` keeps it fresh."""

import json
import random
from pathlib import Path

import pytest
from browser import chromium_page

from turnproof.model import DEFAULT
from turnproof.properties.explorer.bounds import Bounds, small_policy
from turnproof.properties.explorer.graph import Explorer, Limits
from turnproof.properties.explorer.replay import Replay
from turnproof.review.page.play import playable

PAGE = Path(__file__).parents[2] / "generated" / "review.html"


@pytest.fixture(scope="module")
def tab():
    with chromium_page() as page:
        yield page


@pytest.fixture
def page(tab):
    tab.set_viewport_size({"width": 1440, "height": 900})
    tab.goto(PAGE.as_uri())
    return tab


@pytest.fixture(scope="module")
def run():
    return Explorer(DEFAULT, [], Limits(3000)).explore(Bounds(1, small_policy(DEFAULT)))


def lit(page, machine):
    states = page.locator(
        f"figure[data-machine={machine}]:visible .state.active text:first-of-type"
    )
    return [name.lstrip("● ") for name in states.all_text_contents()]


def shown(page, panel):
    pairs = "pairs => pairs.map(pair => [...pair.children].map(part => part.textContent))"
    return dict(page.eval_on_selector_all(f"#{panel} div", pairs))


def play(page, *events):
    for event in events:
        page.locator(f"#moves [data-event={event}]").first.click()


def test_it_is_one_file_under_two_megabytes_that_loads_nothing(page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.reload()
    assert requests == [PAGE.as_uri()]
    assert page.locator("[src], link").count() == 0
    assert PAGE.stat().st_size < 2_000_000


def test_it_shows_verdicts_with_their_bounds_and_assumptions(page):
    text = page.inner_text("#verdicts")
    assert (
        page.locator("#verdicts td.holds").count() == page.locator("#verdicts td + td").count() > 12
    )
    for expected in "proved for all values", "2 messages, max_attempts=2", "Hooks return":
        assert expected in text
    assert "<code>" not in text


@pytest.mark.parametrize(("report", "fault"), [("2105", "crash"), ("1941", "stall")])
def test_stepping_through_a_report_lights_up_the_way_to_the_drop(page, report, fault):
    page.select_option("#scene", f"report-{report}")
    incidents = lit(page, "incident")
    while page.is_enabled("#next"):
        page.click("#next")
        incidents += lit(page, "incident")
    assert list(dict.fromkeys(incidents)) == ["none", "detected", "scheduled", "skipped"]
    assert page.locator("article:visible .fault .message").first.inner_text() == fault
    assert page.locator(".fired:visible").all_text_contents() == [
        "close_silently",
        "skip_user_leaf",
    ]
    assert shown(page, "record")["unanswered"] == "yes"
    page.keyboard.press("ArrowLeft")
    assert (lit(page, "turn"), lit(page, "incident")) == (["recovering"], ["scheduled"])


def test_play_spends_the_budget_until_the_turn_fails(page):
    play(page, *["wake", "stall", "allow"] * 3)
    assert (lit(page, "turn"), lit(page, "incident")) == (["failed"], ["exhausted"])
    assert shown(page, "budget")["attempt"] == "3"
    assert shown(page, "record")["reason"] == "max_attempts_exceeded"
    page.click("#back")
    assert lit(page, "incident") == ["detected"]
    page.click("#restart")
    assert lit(page, "turn") == ["queued"]


def test_play_with_tools_lights_up_each_call_and_ends_with_the_true_reason(page):
    page.select_option("#scene", "play-tools")
    play(page, "wake", "open", "call_tools")
    assert (lit(page, "turn"), lit(page, "call")) == (["acting"], ["running"])
    play(page, "crash")
    assert sorted(lit(page, "call")) == ["requested", "unknown"]
    play(page, "veto")  # the search folds this ending into the first failure that it met
    assert (lit(page, "turn"), lit(page, "incident")) == (["failed"], ["exhausted"])
    assert shown(page, "record")["reason"] == "recovery_aborted"


@pytest.mark.parametrize("seed", range(4))
def test_a_random_walk_offers_the_explored_edges_and_agrees_with_step(page, run, seed):
    choose, node = random.Random(seed).choice, seed % 2
    page.set_checked("#partial", bool(node))
    replay = Replay(DEFAULT, run.turns.policies[bool(node)], alone=True)
    for _ in range(8):
        edges = sorted(run.graph.out_edges(node, data="action"), key=lambda e: bool(e[2].fault))
        offered = page.eval_on_selector_all("#moves button", "bs => bs.map(b => b.dataset.event)")
        assert offered == [action.name for *_, action in edges]
        going_on = [edge for edge in edges if not run.states(edge[1])[0].turn.ended]
        _, node, action = edge = choose(going_on)
        page.locator("#moves button").nth(edges.index(edge)).dispatch_event("click")
        turn = replay.play([action]).states[0].turn
        assert lit(page, "turn") + lit(page, "incident") == [turn.state, turn.incident]
        assert shown(page, "budget")["recoveries"] == str(turn.recoveries)


def test_a_graph_that_does_not_fit_is_cut_and_says_so(run):
    game = playable(run, most_bytes=20_000)
    assert not game["complete"]
    kept = json.dumps([game["values"], game["nodes"]], separators=(",", ":"))
    assert 19_000 < len(kept) <= 20_010


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    for scene in "play", "report-2105":
        page.select_option("#scene", scene)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_play_offers_an_inherited_step_and_a_part(page):
    page.select_option("#scene", "play-parts")
    play(page, "inherit", "wake", "open", "part", "handover", "wake")
    assert "The model sends a part" in page.inner_text("#game")
