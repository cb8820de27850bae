"""A team's own fields, policy values and properties."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

from broken_designs import CLOSED

from turnproof.model import DEFAULT, Policy, Turn
from turnproof.properties import always, check, eventually, load_design
from turnproof.properties.language import FAULTS
from turnproof.runtime import Runtime, Transient

EXAMPLE = Path(__file__).parents[2] / "examples" / "stale_turns.py"


async def after_one_error(design, store):
    """How a turn ends whose first attempt fails when it is already too old."""

    async def respond(request):
        if request.kind == "first":
            time.sleep(0.02)
            raise Transient("overloaded")
        yield "Hello"

    values = {"max_age_ms": 10} if design is not DEFAULT else {}
    policy = design.policy_type(retry_delay_ms=0, **values)
    async with Runtime(respond, store=store, design=design, policy=policy) as runtime:
        turn = await runtime.wait((await runtime.submit("chat", "Hi")).id)
    return turn.status, turn.reason, turn.text


async def test_the_default_design_recovers_an_old_turn(tmp_path):
    assert await after_one_error(DEFAULT, tmp_path / "db") == ("completed", None, "Hello")


async def test_the_wrong_rule_drops_a_message_in_the_checker_and_in_the_runtime(tmp_path):
    wrong = load_design(f"{EXAMPLE}:wrong")
    result = check(wrong, fail_fast=True)
    verdict = result["no_skip_while_unanswered"]
    assert (verdict.exhaustive, verdict.z3) == ("violated", "refuted")
    assert "A long time passes" in str(verdict.counterexamples[0])
    assert await after_one_error(wrong, tmp_path / "db") == ("completed", "too_old", "")


async def test_the_right_rule_holds_and_fails_the_turn_visibly(tmp_path):
    right = load_design(f"{EXAMPLE}:right")
    result = check(right)
    assert (result.outcome, result.unreached) == ("holds", ())
    assert result["old_turns_are_not_recovered"].z3 == "proved"
    assert await after_one_error(right, tmp_path / "db") == ("failed", "too_old", "")


@dataclass(kw_only=True)
class Counted(Turn):
    has_stalled: bool = False


@dataclass(frozen=True, kw_only=True)
class Frugal(Policy):
    max_recoveries: int = 0  # which keeps the search small


def note_stall(s):
    s.turn.has_stalled = s.turn.has_stalled or s.event.name == "stall"


@always
def stalls_open_an_incident(s):
    return not s.turn.has_stalled or s.turn.incident != "none"


@always
def nothing_stalls(s):
    return not s.turn.has_stalled


@eventually
def everything_completes(s):
    return s.turn.state == "completed"


def test_both_engines_take_a_field_and_properties_of_ones_own():
    design = DEFAULT.using(turn=Counted, policy=Frugal).remove("open_stream")  # less to prove
    design = design.replace("interrupt", do=(note_stall, *design.transition("interrupt").do))
    result = check(design.require(stalls_open_an_incident, nothing_stalls, everything_completes))
    own = {v.name: (v.exhaustive, v.z3) for v in result.properties[-3:]}
    assert own == {
        "stalls_open_an_incident": ("holds", "proved"),
        "nothing_stalls": ("violated", "refuted"),
        "everything_completes": ("violated", "refuted"),
    }
    assert [story.faults for story in result["nothing_stalls"].counterexamples] == [["stall"]]


def test_an_edit_of_the_default_does_not_pass_for_it():
    assert DEFAULT.remove("abort").name == "default-edited"
    assert DEFAULT.named("ours").remove("abort").name == "ours"


@dataclass(frozen=True, kw_only=True)
class Flagged(Policy):
    quiet_errors: bool = False
    region: str = "eu"


def quiet(s):
    return s.policy.quiet_errors


def test_a_flag_of_ones_own_is_searched_off_and_on():
    design = CLOSED.using(policy=Flagged).replace("cancel", unless=quiet)
    result = check(design)
    assert result.outcome == "violated"
    assert {story.title[-17:] for story in result.unhandled} == {" quiet_errors on)"}
    assert "quiet_errors=False, region=eu" in result.searches[0].bounds
    assert "quiet_errors=True" in result.searches[-1].bounds


def test_a_design_file_imports_from_beside_it_and_from_the_current_folder(tmp_path, monkeypatch):
    (app := tmp_path / "an_app").mkdir()
    (app / "its_sibling.py").write_text("FIRST = 'abort'")
    (app / "names.py").write_text("SECOND = 'overrun'")
    (app / "design.py").write_text(
        "from its_sibling import FIRST\n"
        "from an_app.names import SECOND\n"
        "from turnproof.model import DEFAULT\n"
        "ours = DEFAULT.remove(FIRST).remove(SECOND)\n"
    )
    monkeypatch.chdir(tmp_path)
    search_path = sys.path.copy()
    assert len(load_design("an_app/design.py:ours").transitions) == len(DEFAULT.transitions) - 2
    assert sys.path == search_path


def test_a_promise_may_be_narrowed_to_one_fault():
    assert eventually(despite="crash")(quiet).rules[0].excused_by == {*FAULTS} - {"crash"}
