"""A team's own fields, policy values and properties, and the mistakes that they can make."""

import os
import random
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pytest

from turnproof.model import DEFAULT, DesignError, Policy, Turn
from turnproof.properties import always, check, eventually, explore, load_design
from turnproof.properties.checking import properties_of
from turnproof.properties.loading import BUILT_IN
from turnproof.properties.purity import verify_pure
from turnproof.runtime import Runtime, Transient

EXAMPLE = Path(__file__).parent.parent / "examples" / "stale_turns.py"


def with_limit(guard, design=DEFAULT):
    return design.add(design.transition("exhaust_time").but(name="mine", when=guard, reason="mine"))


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
    result = check(wrong)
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
    design = DEFAULT.using(turn=Counted)
    design = design.replace("interrupt", do=(note_stall, *design.transition("interrupt").do))
    result = check(design.require(stalls_open_an_incident, nothing_stalls, everything_completes))
    own = {v.name: (v.exhaustive, v.z3) for v in result.properties[-3:]}
    assert own == {
        "stalls_open_an_incident": ("holds", "proved"),
        "nothing_stalls": ("violated", "refuted"),
        "everything_completes": ("violated", None),
    }
    assert [story.faults for story in result["nothing_stalls"].counterexamples] == [["stall"]]


def test_an_edit_of_the_default_does_not_pass_for_it():
    assert DEFAULT.remove("abort").name == "default-edited"
    assert DEFAULT.named("ours").remove("abort").name == "ours"


FLAGS = {"strict": False}
calls = 0


def reads_the_clock(s):
    return int(time.time() * 1000) - s.turn.accepted_at_ms > 3_600_000


def reads_the_date(s):
    return datetime.now().year > 3000


def rolls_dice(s):
    return random.random() < 1e-9


def reads_the_environment(s):
    return "STRICT" in os.environ


def reads_a_flag(s):
    return any(FLAGS[name] for name in ("strict",))


def asks_a_helper(s):
    return rolls_dice(s)


def counts_its_calls(s):
    global calls
    calls += 1
    return False


def remembers(s, seen=[]):  # noqa: B006
    return s.turn.attempt in seen


def changes_the_turn(s):
    s.turn.attempt = 0
    return False


def opens_a_file(s):
    return bool(open("flag").read())  # noqa: PTH123


def imports_late(s):
    import time

    return time.time() < 0


@pytest.mark.parametrize(
    ("guard", "cause"),
    [
        (reads_the_clock, "uses time.time"),
        (reads_the_date, "uses datetime.now"),
        (rolls_dice, "uses random.random"),
        (reads_the_environment, "uses os.environ"),
        (reads_a_flag, "uses FLAGS, a dict that can change"),
        (asks_a_helper, "uses random.random"),
        (counts_its_calls, "changes the variable calls"),
        (remembers, "uses a default argument"),
        (changes_the_turn, "sets attempt"),
        (opens_a_file, "uses open"),
        (imports_late, "imports time"),
    ],
)
@pytest.mark.parametrize("engine", [check, explore])
def test_an_impure_guard_is_named_and_gets_no_verdict(engine, guard, cause):
    with pytest.raises(DesignError, match=f"mine: the guard {guard.__name__} .*impure: it {cause}"):
        engine(with_limit(guard))


def test_an_update_may_not_change_the_turn_that_it_was_given():
    def rewrites_history(s):
        s.before.attempt = 0

    with pytest.raises(DesignError, match=r"rewrites_history .*changes `s.before`"):
        check(DEFAULT.replace("attempt", do=rewrites_history))


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_built_in_designs_pass_for_pure(name):
    assert verify_pure(load_design(name)) is None


def looks_up_a_field(s):
    return s.turn.kind in {"retry", "continue"}


def squares(s):
    return s.turn.attempt * s.turn.attempt > 4


def misspells_a_value(s):
    return s.turn.attempt > s.policy.max_atempts


@pytest.mark.parametrize(
    ("guard", "message"),
    [
        (looks_up_a_field, "z3 cannot follow looks_up_a_field .*in a set"),
        (squares, "z3 cannot follow squares .*product"),
        (misspells_a_value, "misspells_a_value .*max_atempts"),
    ],
)
def test_a_guard_that_z3_cannot_follow_is_named(guard, message):
    with pytest.raises(DesignError, match=message):
        check(with_limit(guard))


def test_a_faulty_extension_is_named():
    class Plain(Policy):
        max_age_ms: int = 1

    @dataclass(kw_only=True)
    class Priced(Turn):
        cost: float = 0.0

    with pytest.raises(DesignError, match="Plain needs @dataclass"):
        DEFAULT.using(policy=Plain)
    with pytest.raises(DesignError, match=r"Priced\.cost needs an int, bool or str"):
        DEFAULT.using(turn=Priced)
    with pytest.raises(DesignError, match="expected a subclass of Turn"):
        DEFAULT.using(turn=Policy)


def test_a_faulty_property_is_named():
    @always
    def always_driven(s):
        return True

    with pytest.raises(DesignError, match="note_stall is no property"):
        properties_of(DEFAULT.require(note_stall))
    with pytest.raises(DesignError, match="two properties are named 'always_driven'"):
        properties_of(DEFAULT.require(always_driven))
