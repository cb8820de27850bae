"""The review page of a user's design, with each kind of counterexample, and of a plain machine."""

from pathlib import Path

import pytest
import review_designs
from browser import axe_violations
from click.testing import CliRunner
from reviewing import PHONE, fields, fired, follow, is_in_view, lit, play, reviewer, visit

from turnproof.cli.main import main
from turnproof.model import DEFAULT
from turnproof.properties import load_design, subject
from turnproof.properties.spec import PROPERTIES
from turnproof.properties.spec.liveness import PREMISES, eventually_ends, recovers_when_healed
from turnproof.review.alternative import alternative
from turnproof.review.cases import reported_cases

ORDERS = Path(__file__).parents[2] / "examples/orders.py"
DESIGNS = review_designs.__file__


def run(*line, status):
    result = CliRunner().invoke(main, list(map(str, line)), catch_exceptions=False)
    assert result.exit_code == status, result.output


@pytest.fixture(scope="module")
def page():
    with reviewer() as page:
        yield page


@pytest.fixture(scope="module")
def dozing(tmp_path_factory):
    out = tmp_path_factory.mktemp("dozing")
    # Liveness and what its proof rests on take a quarter of the time of all the properties.
    needed = {*PREMISES, *eventually_ends.rules, *recovers_when_healed.rules}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subject, "PROPERTIES", [p for p in PROPERTIES if needed & {*p.rules}])
        run("draw", f"{DESIGNS}:dozing", "--base", f"{DESIGNS}:moderated", "--out", out, status=0)
    return out / "review.html"


def pick(page, name):
    page.locator("#broken .verdicts > div", has_text=name).get_by_role("link").first.click()


def test_a_run_that_breaks_two_properties_explains_the_one_that_was_picked(page, dozing):
    pick(visit(page, dozing), "recovers_when_healed")
    told = page.inner_text("article:visible")
    assert "Once the faults stop, a turn" in page.inner_text(".breaks:visible")
    assert "Every turn ends" not in told
    follow(page, "eventually_ends")
    page.reload()
    assert "Every turn ends" in page.inner_text(".breaks:visible")


def test_a_loop_from_z3_alone_has_its_policy_and_clock_and_goes_round(page, dozing):
    assert "found by z3 alone" in visit(page, dozing).inner_text("#broken")
    pick(page, "eventually_ends")
    told = page.inner_text("article:visible")
    assert "z3 found this run" in told and "At 2,001 ms" in told
    assert "nap_after_ms 2,000" in told and "a recovery <b>dozes</b> off" in told
    assert page.locator(".sides:visible h4").all_inner_texts() == ["dozing", "right"]
    for _ in range(9):
        page.keyboard.press("ArrowRight")
    assert "repeats for ever" in page.inner_text(".loop[aria-current=step]")
    assert [row.split()[:2] for row in fired(page)] == [["doze", "added"], ["nap", "added"]]
    assert page.is_enabled("#next")


def test_two_messages_have_a_lane_each_and_a_designs_own_state_lights_up(page, dozing):
    pick(visit(page, dozing, size=PHONE), "first_is_answered_first")
    assert {"Turn 1", "Turn 2"} < set(page.locator(".lanes:visible b").all_inner_texts())
    assert "right takes the same steps" in page.inner_text("article:visible")
    seen = []
    while page.is_enabled("#next"):
        page.click("#next")
        seen.append((page.inner_text("#caption"), page.inner_text("#tabs [data-pane=turn] b")))
        assert any(map(is_in_view, page.locator("figure:visible :is(.taken, .active)").all()))
    assert {("Message 1 of 2", "failed"), ("Message 2 of 2", "moderating")} < set(seen)
    assert fields(page)["recoveries"] == "0"  # the first message's are not the second's
    assert axe_violations(page) == []


def test_a_designs_own_events_can_be_played_and_its_added_rows_are_marked(page, dozing):
    play(visit(page, dozing, "play", theme="dark"), "wake", "open", "chunk", "finish", "block")
    assert (lit(page, "turn"), fields(page)["reason"]) == (["blocked"], "moderated")
    follow(page, "Machines")
    assert page.locator("tr.added:visible code").all_inner_texts() == ["nap", "doze"]
    follow(page, "Verdicts")
    assert "In moderating, the service sends" in page.inner_text("#assumed")


def test_a_base_with_the_same_fault_is_not_shown_as_sound():
    case, think = next(iter(reported_cases())), load_design("think-0.15")
    assert alternative(case.story, DEFAULT, case.breaks).is_sound
    same = alternative(case.story, think, case.breaks)
    assert (same.parts_at, same.breaks, same.is_sound) == (None, (*case.breaks,), False)
    assert same.outcome == "The user has neither an answer nor an error."


def test_a_plain_machine_is_stepped_through_beside_its_old_self_and_played(page, tmp_path):
    run(
        "diff", f"{ORDERS}:right", f"{ORDERS}:wrong", "--out", file := tmp_path / "a.html", status=1
    )
    assert "no arguments but those" in visit(page, file, theme="dark").inner_text("#assumed")
    assert axe_violations(page) == []
    assert "states_exist" in page.inner_text("#structural")
    pick(page, "refunds_are_covered")
    states = []
    for _ in range(4):
        page.keyboard.press("ArrowRight")
        states += lit(page, "machine")
    assert states == ["cart", "paid", "refunded", "shipped"]
    assert fired(page) == ["ship added → shipped"]
    assert page.locator(".taken").count() == 1  # though two arrows are named `ship`
    assert "no transition takes ship in refunded" in page.inner_text(".parting")
    assert axe_violations(page) == []
    follow(page, "Machine")
    assert axe_violations(page) == []
    follow(page, "Play")
    play(page, "add", "pay", "refund", "ship")
    assert page.is_hidden("#objections")
    play(page, "refund")
    assert (lit(page, "machine"), fields(page)["refunded"]) == (["refunded"], "10")
    assert "refunds_are_covered" in page.inner_text("#objections")


def test_a_plain_machines_names_stay_text_in_the_page_and_its_links(page, tmp_path):
    name = "</script><img src=x>/#% (`a')"
    (tmp_path / "odd.py").write_text(
        "from transitions import Machine\n"
        f"m = Machine(states=['a', {name!r}], initial='a', auto_transitions=False,\n"
        f"    transitions=[[{name!r}, 'a', {name!r}], ['on', {name!r}, 'nowhere']])"
    )
    run("draw", f"{tmp_path}/odd.py:m", "--out", tmp_path / "out", status=0)
    pick(visit(page, tmp_path / "out/review.html"), "states_exist")
    page.click("#next")
    assert lit(page, "machine") == [name]
    follow(page, "Play")
    page.click("#moves a")
    page.reload()
    assert lit(page, "machine") == [name] and page.is_hidden("#lost")
    assert page.locator("img").count() == 0


LAMP = """
from transitions import Machine
from turnproof.properties import Spec, always, eventually

class Lamp:
    def __init__(self):
        self.machine = Machine(self, ["off", "on"], "off", [["press", "off", "on"]])

@always
def is_known(lamp):
    "It is on or off."
    return lamp.state in ("on", "off")

@eventually
def is_lit(lamp):
    "It comes on."
    return lamp.state == "on"

spec = Spec(Lamp, [is_known, is_lit])
"""


def test_each_verdict_of_a_spec_is_graded_by_what_it_rests_on(page, tmp_path):
    (tmp_path / "lamp.py").write_text(LAMP)
    run("draw", f"{tmp_path}/lamp.py:spec", "--out", tmp_path / "out", status=0)
    visit(page, tmp_path / "out/review.html")
    graded = {"complete": "is_known", "conditional": "is_lit", "structural": "is_shadowed"}
    assert all(name in page.inner_text(f"#{grade}") for grade, name in graded.items())
    assert page.locator("#proved").count() == 0


def test_a_weakened_or_removed_property_shows_beside_the_verdicts(page, tmp_path):
    (tmp_path / "old.py").write_text(LAMP)
    weaker = LAMP.replace('lamp.state in ("on", "off")', "True").replace(", is_lit]", "]")
    (tmp_path / "new.py").write_text(weaker)
    file = tmp_path / "a.html"
    run("diff", f"{tmp_path}/old.py:spec", f"{tmp_path}/new.py:spec", "--out", file, status=0)
    assert "is_known its code changed" in visit(page, file).inner_text("#complete")
    assert "is_lit was checked in the old spec, and is not here" in page.inner_text("#verdicts")


def test_draw_and_diff_take_the_limits_that_no_verdict_tells_you_to_raise(page, tmp_path):
    order, limits = f"{ORDERS}:Order", ("--max-states", 1, "--timeout-ms", 600_000)
    run("draw", order, *limits, "--out", tmp_path, status=3)
    assert "every_state_is_reachable" in visit(page, tmp_path / "review.html").inner_text("#open")
    run("diff", order, order, *limits, "--out", tmp_path / "a.dot", status=3)


def test_a_check_that_ran_out_of_time_at_once_has_a_page_that_vouches_for_nothing(page, tmp_path):
    run("draw", f"{DESIGNS}:small", "--timeout-ms", 1, "--out", tmp_path, status=3)
    cards = visit(page, tmp_path / "review.html").locator(".cards li").all()
    assert [card.get_attribute("class") for card in cards] == ["open", "assumed"]
    follow(page, "Play")
    assert "only a part of the graph" in page.inner_text("#game")


@pytest.mark.thorough
def test_a_design_with_a_clock_of_its_own_can_be_played_to_every_end(page, tmp_path):
    run("draw", f"{ORDERS.with_name('stale_turns.py')}:right", "--out", tmp_path, status=0)
    visit(page, tmp_path / "review.html", "play-tools")
    assert "only a part of the graph" not in page.text_content("#game")
