"""Mistakes in a team's own design get an error that names them, and never a proof."""

import os
import random
import time
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

import pytest
from broken_designs import CLOSED, also
from one_core import forking

from turnproof.checker.smt.symbolic import Symbol
from turnproof.model import (
    DEFAULT,
    Call,
    CallModel,
    DesignError,
    Event,
    Policy,
    RunTool,
    StopModel,
    Turn,
)
from turnproof.properties import always, check, eventually, explore, load_design, on_each_step
from turnproof.properties.loading import BUILT_IN
from turnproof.properties.prover.extraction import TurnExtraction
from turnproof.properties.prover.opaque import OpaqueCalls
from turnproof.properties.subject import properties_of, vet


def with_limit(guard, design=DEFAULT):
    return design.add(design.transition("exhaust_time").but(name="mine", when=guard, reason="mine"))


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


@dataclass(frozen=True)
class Settings:
    most: int = 3
    names: list = field(default_factory=list)

    def kill_switch(self):
        return Path("KILL").exists()

    def twice(self):
        return 2 * self.most


@dataclass(frozen=True, kw_only=True)
class Moody(Policy):
    @property
    def maintenance(self):
        return self.environment()

    def environment(self):
        return "MAINTENANCE" in os.environ


SETTINGS = Settings()
NOW = partial(time.time)


def calls_a_method(s):
    return SETTINGS.kill_switch()


def reads_a_frozen_list(s):
    return s.turn.reason in SETTINGS.names


def reads_a_property(s):
    return s.policy.maintenance


def calls_a_partial(s):
    return NOW() < 0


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
        (calls_a_method, "uses Path"),
        (reads_a_frozen_list, "uses names, a list that can change"),
        (reads_a_property, "uses os.environ"),
        (calls_a_partial, "uses NOW"),
    ],
)
@pytest.mark.parametrize("engine", [check, explore])
def test_an_impure_guard_is_named_and_gets_no_verdict(engine, guard, cause):
    with pytest.raises(DesignError, match=f"mine: the guard {guard.__name__} .*impure: it {cause}"):
        engine(with_limit(guard, DEFAULT.using(policy=Moody)))


def test_only_the_members_that_a_guard_uses_count():
    def past_twice_the_most(s):
        return s.turn.attempt > SETTINGS.twice() and s.turn.reason is not None

    assert vet(with_limit(past_twice_the_most, DEFAULT.using(policy=Moody))) is None


def test_an_update_may_not_change_the_turn_that_it_was_given():
    def rewrites_history(s):
        s.before.attempt = 0

    with pytest.raises(DesignError, match=r"rewrites_history .*changes `s.before`"):
        check(DEFAULT.replace("attempt", do=rewrites_history))


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_built_in_designs_pass_for_pure(name):
    assert vet(load_design(name)) is None


def looks_up_a_field(s):
    return s.turn.kind in {"retry", "continue"}


def squares(s):
    return s.turn.attempt * s.turn.attempt > 4


def misspells_a_value(s):
    return s.turn.attempt > s.policy.max_atempts


def asks_by_identity(s):
    return s.policy.continue_partial is True


def counts_the_calls(s):
    return len(s.turn.calls) > 2


def misspells_a_state(s):
    return s.turn.incident in ("detected", "sheduled")


def explains_itself(s):
    return s.turn.attempt > 1, "too many"


@pytest.mark.parametrize(
    ("guard", "message"),
    [
        (looks_up_a_field, "z3 cannot follow looks_up_a_field .*in a set"),
        (squares, "z3 cannot follow squares .*product"),
        (misspells_a_value, "misspells_a_value .*max_atempts"),
        (asks_by_identity, "asks_by_identity .*uses `is`"),
        (counts_the_calls, "z3 cannot follow counts_the_calls .*a read of `turn.calls`"),
        (misspells_a_state, "misspells_a_state .*did you mean 'scheduled'"),
        (explains_itself, "explains_itself returned a tuple"),
    ],
)
def test_a_guard_that_z3_cannot_follow_is_named(guard, message):
    with pytest.raises(DesignError, match=message):
        check(with_limit(guard))


@forking()
def test_an_error_that_a_fork_meets_first_is_still_named():
    with pytest.raises(DesignError, match=r"z3 cannot follow squares .*product"):
        check(CLOSED.replace("cancel", unless=squares))


def never_canceled(s):
    return s.turn.state != "canceled"


def no_oom(c):
    return c.event.name != "oom"


def forgets_all(c):
    return (frame.kind != "end" for frame in c.frames)


@pytest.mark.parametrize(
    ("kind", "condition", "message"),
    [
        (always, never_canceled, "did you mean 'cancelled'"),
        (on_each_step, no_oom, "compares event.name with 'oom'"),
        (on_each_step, forgets_all, "returned a generator"),
        (always, reads_the_environment, "is impure"),
        (always, asks_by_identity, "uses `is`"),
        (always, counts_the_calls, "a read of `turn.calls`"),
        (always, explains_itself, "returned a tuple"),
        (eventually, explains_itself, "returned a tuple"),
        (eventually, misspells_a_value, "max_atempts"),
    ],
)
def test_a_property_that_would_pass_by_mistake_is_named(kind, condition, message):
    with pytest.raises(DesignError, match=f"{condition.__name__} .*{message}"):
        check(CLOSED.require(kind(condition)))


def test_a_policy_that_refuses_its_defaults_or_the_small_limits_is_named():
    @dataclass(frozen=True, kw_only=True)
    class Negative(Policy):
        max_age_ms: int = -1

    @dataclass(frozen=True, kw_only=True)
    class Demanding(Policy):
        def __post_init__(self):
            if self.max_attempts < 3:
                raise ValueError("three attempts at least")

    with pytest.raises(DesignError, match="Negative refuses its own defaults: max_age_ms"):
        DEFAULT.using(policy=Negative)
    with pytest.raises(DesignError, match="Demanding refuses: three attempts at least"):
        explore(DEFAULT.using(policy=Demanding))


def test_a_design_file_that_exits_is_no_success(tmp_path):
    (file := tmp_path / "design.py").write_text("import sys\nsys.exit()")
    with pytest.raises(DesignError, match=r"design\.py:2: SystemExit"):
        load_design(f"{file}:ours")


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

    with pytest.raises(DesignError, match="squares is not a property"):
        properties_of(DEFAULT.require(squares))
    with pytest.raises(DesignError, match="two properties are named 'always_driven'"):
        properties_of(DEFAULT.require(always_driven))


def counts_the_batch(s):
    return len(s.event.calls) > 3


def counts_what_was_there(s):
    return bool(s.before.calls)


def counts_the_calls_steps(s):
    return len(s.call_steps) > 3


def matches_the_batch(s):
    match s.event:
        case Event(calls=[_, _, _, *_]):
            return True
    return False


def asks_for_a_type(s):
    return isinstance(s.turn.attempt, int)


def asks_for_the_batchs_type(s):
    return isinstance(s.event.calls, tuple)


@pytest.mark.parametrize(
    "guard",
    [
        counts_the_batch,
        counts_what_was_there,
        counts_the_calls_steps,
        matches_the_batch,
        asks_for_a_type,
        asks_for_the_batchs_type,
    ],
)
def test_what_z3_does_not_see_cannot_be_read(guard):
    with pytest.raises(DesignError, match=f"z3 cannot follow {guard.__name__}"):
        check(with_limit(guard))


def test_all_that_a_guard_can_reach_is_unknown_to_z3_or_hidden_from_it():
    """A field that is added to any of these must not become a constant by oversight."""
    found = {}

    def look(s):
        records = {
            "": s,
            "turn.": s.turn,
            "before.": s.before,
            "event.": s.event,
            "policy.": s.policy,
        }
        for prefix, record in records.items():
            found.update((prefix + f.name, type(getattr(record, f.name))) for f in fields(record))
        return False

    TurnExtraction(DEFAULT.replace("start", when=look), []).answers(("queued", "none"), "wake")
    assert {name for name, kind in found.items() if kind not in (Symbol, OpaqueCalls)} == {
        *("before", "turn", "event", "policy"),
        # These are followed exactly, since there is a path for each value.
        *("turn.state", "turn.incident", "before.state", "before.incident", "event.name"),
        *("effects", "signals", "seen_as"),
    }


def reset(record):
    record.attempt = 0


def resets_the_past(s):
    reset(s.before)


def refills_the_batch(s):
    s.turn.calls = (Call(),)


def runs_a_tool(s):
    s.effects.append(RunTool(0))


def sends_an_approval(s):
    s.signals.append("approve")


@dataclass(frozen=True)
class Abort(StopModel):
    pass


def aborts(s):
    s.effects.append(Abort())


def calls_the_model(s):
    s.effects.append(CallModel("first", 1))


@pytest.mark.parametrize(
    ("name", "update", "message"),
    [
        ("start", resets_the_past, "changes `s.before`"),
        ("start", refills_the_batch, "sets `turn.calls`"),
        ("start", runs_a_tool, "runs or shows a call"),
        ("start", sends_an_approval, "sends a signal other than"),
        ("start", aborts, "adds a subclass"),
        ("run", calls_the_model, "has an effect other than"),
    ],
)
def test_an_update_that_could_fool_the_onlooker_is_refused(name, update, message):
    with pytest.raises(DesignError, match=f"an update of {name} {message}"):
        check(also(name, update))


def test_a_turn_may_check_its_fields_but_not_set_them_unseen():
    @dataclass(kw_only=True)
    class Checked(Turn):
        def __post_init__(self):
            if self.status == "completed":
                raise ValueError("we are closed")

    @dataclass(kw_only=True)
    class Proud(Turn):
        def __post_init__(self):
            if self.status == "failed":
                raise ValueError("we never fail")

    @dataclass(kw_only=True)
    class Canary(Turn):
        canary: bool = False

        def __post_init__(self):
            self.canary = self.accepted_at_ms % 100 == 7

    @dataclass(kw_only=True)
    class Caching(Turn):
        @cached_property
        def tired(self):
            return self.attempt > 1

    assert check(CLOSED.using(turn=Checked))["always_driven"].outcome == "holds"
    with pytest.raises(DesignError, match=r"Proud refuses a record .* in failed: we never fail"):
        check(CLOSED.using(turn=Proud))
    with pytest.raises(DesignError, match="Canary has a `__post_init__` that does more"):
        check(CLOSED.using(turn=Canary))
    with pytest.raises(DesignError, match="Caching caches `tired`"):
        check(CLOSED.using(turn=Caching))
