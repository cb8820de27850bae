"""`step` as somebody with a store of their own calls it."""

import pytest

from turnproof.model import (
    DEFAULT,
    CallModel,
    DesignError,
    Event,
    Fired,
    Frame,
    Policy,
    Refused,
    Report,
    StopModel,
    Turn,
    step,
)
from turnproof.model.events import INTERRUPTIONS

CONTINUING = Policy(continue_partial=True)


class Scenario:
    """One turn and all its effects, with a worker that always has the current lease."""

    def __init__(self, script="", policy=None, design=DEFAULT):
        self.turn, self.effects = Turn(), []
        self.policy, self.design = policy, design
        self.play(script)

    def play(self, script):
        for word in script.split():
            name, _, text = word.partition(":")
            self.send(name, text=text)
        return self

    def send(self, name, now_ms=0, **facts):
        event = Event(name, **{"lease": self.turn.lease} | facts)
        self.turn, effects = step(self.turn, event, now_ms, self.policy, self.design)
        self.effects += effects
        return effects

    def refuser(self, name, now_ms=0, **facts):
        with pytest.raises(Refused) as refusal:
            self.send(name, now_ms, **facts)
        return refusal.value.transition

    def all(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    @property
    def text(self):
        text = ""
        for frame in self.all(Frame):
            text = "" if frame.kind == "reset" else text + frame.text
        return text

    @property
    def log(self):
        return " ".join(report.type.removeprefix("chat:recovery:") for report in self.all(Report))


def test_a_healthy_turn_calls_the_model_once_and_opens_no_incident():
    run = Scenario("wake open chunk:Hel chunk:lo finish")
    assert run.all(CallModel) == [CallModel("first", lease=1)]
    assert run.all(Frame) == [
        Frame("status", status="running"),
        Frame("text", text="Hel"),
        Frame("text", text="lo"),
        Frame("end", status="completed"),
    ]
    assert (run.turn.incident, run.turn.reason, run.log) == ("none", "", "")


def test_the_outcome_is_owed_until_it_is_delivered_once():
    run = Scenario("wake open chunk:Hi finish")
    assert run.turn.duty == "announce"
    assert run.play("outcome_delivered").turn.duty == "none"
    assert run.refuser("outcome_delivered") == "refuse_undue"


@pytest.mark.parametrize("cause", [*INTERRUPTIONS, "finish"])
@pytest.mark.parametrize("policy", [Policy(), CONTINUING], ids=["restarting", "continuing"])
def test_whatever_interrupts_an_open_and_empty_stream_leads_to_a_retry(cause, policy):
    run = Scenario(f"wake open {cause} allow wake open chunk:Hi finish", policy)
    assert run.all(CallModel) == [CallModel("first", 1), CallModel("retry", 2)]
    assert run.log == "detected attempt scheduled completed"
    assert (run.turn.status, run.text) == ("completed", "Hi")


def test_an_interruption_stops_the_call_and_is_charged_before_another_is_made():
    run = Scenario("wake open")
    assert StopModel() in run.send("stall")
    assert (run.turn.recoveries, run.turn.leased, run.turn.duty) == (1, False, "review")
    assert run.refuser("wake") == "refuse_undue"


def test_a_retry_leaves_the_old_text_up_until_it_has_new_text():
    run = Scenario("wake open chunk:Old crash allow wake open")
    assert run.text == "Old"
    assert run.play("chunk:New chunk:er").text == "Newer"


def test_a_retry_that_finishes_empty_does_not_pass_the_old_text_off_as_its_answer():
    run = Scenario("wake open chunk:Old crash allow wake open finish")
    assert (run.turn.status, run.turn.recoveries) == ("recovering", 2)


@pytest.mark.parametrize(("rest", "text"), [("chunk:lo finish", "Hello"), ("finish", "Hel")])
def test_a_continuation_keeps_the_stored_text_and_may_add_nothing(rest, text):
    run = Scenario(f"wake open chunk:Hel crash allow wake open {rest}", CONTINUING)
    assert run.all(CallModel)[-1].kind == "continue"
    assert (run.turn.status, run.text) == ("completed", text)


def test_a_planned_continue_becomes_a_retry_if_a_deploy_turns_continuing_off():
    run = Scenario("wake open chunk:Hel crash allow", CONTINUING)
    run.policy = Policy()
    assert run.play("wake").all(CallModel)[-1].kind == "retry"
    assert (run.turn.recoveries, run.log) == (1, "detected attempt scheduled")


def test_a_handover_costs_nothing_and_needs_no_review():
    run = Scenario("wake open " + "handover wake " * 5, Policy(max_recoveries=0))
    assert (run.turn.status, run.turn.recoveries, run.log) == ("running", 0, "")


def test_the_backoff_must_be_over_before_the_next_call():
    run = Scenario("wake crash")
    run.send("allow", now_ms=1_000, delay_ms=500)
    assert run.refuser("wake", now_ms=1_499) == "refuse_undue"
    assert CallModel("retry", 2) in run.send("wake", now_ms=1_500)


@pytest.mark.parametrize(
    ("script", "reason", "log"),
    [
        ("wake permanent_error", "model_error", ""),
        ("wake open reply_too_long", "reply_too_long", ""),
        ("wake crash veto", "recovery_aborted", "detected attempt exhausted"),
        ("wake crash allow wake permanent_error", "model_error", "scheduled failed"),
        ("wake crash allow wake stall allow", "max_attempts_exceeded", "attempt exhausted"),
    ],
)
def test_a_failure_shows_the_client_its_reason(script, reason, log):
    run = Scenario(script, Policy(max_attempts=1))
    assert run.all(Frame)[-1] == Frame("end", status="failed", reason=reason)
    assert run.log.endswith(log)


@pytest.mark.parametrize("script", ["", "wake open", "wake crash", "wake crash allow wake"])
def test_a_cancel_or_a_newer_turn_ends_a_turn_wherever_it_is(script):
    cancelled, superseded = Scenario(script), Scenario(script)
    cancelled.send("cancel")
    superseded.send("supersede", by="turn-2")
    assert cancelled.all(Frame)[-1] == Frame("end", status="cancelled", reason="user_cancelled")
    assert (superseded.turn.status, superseded.turn.superseded_by) == ("superseded", "turn-2")
    for run in (cancelled, superseded):
        assert run.log.endswith("skipped") == ("crash" in script)
        assert not run.turn.leased


@pytest.mark.parametrize("name", ["chunk", "finish", "crash", "handover", "permanent_error"])
def test_a_worker_that_was_replaced_is_refused(name):
    run = Scenario("wake crash allow wake open")
    assert run.refuser(name, lease=1, text="late") == "refuse_stale_write"


@pytest.mark.parametrize("name", ["wake", "chunk", "finish", "crash", "allow", "cancel"])
def test_an_ended_turn_refuses_everything_but_the_delivery_of_its_outcome(name):
    with pytest.raises(Refused, match=name):
        Scenario("wake open chunk:Hi finish").send(name, text="late")


def test_a_turn_does_not_overtake_an_earlier_one():
    assert Scenario().refuser("wake", blocked=True) == "refuse_overtaking"


def test_only_a_turn_that_crashed_twice_in_a_row_keeps_away_from_other_such_turns():
    twice = "wake crash allow " * 2
    assert Scenario(twice).refuser("wake", crowded=True) == "refuse_crowding"
    for script in ("wake crash allow", twice + "wake stall allow"):
        assert Fired("resume_retry") in Scenario(script).send("wake", crowded=True)


def test_the_given_turn_is_never_changed_even_if_one_machine_had_fired_before_the_refusal():
    turn = Scenario("wake open").turn
    stored = turn.to_json()
    step(turn, Event("crash", lease=1), 0)
    with pytest.raises(Refused):
        step(turn, Event("crash", lease=0), 0)
    assert turn.to_json() == stored


def test_an_event_that_finds_every_guard_false_is_refused_and_not_ignored():
    def never(s):
        return False

    with pytest.raises(Refused, match="no guard lets the turn take wake in state queued"):
        Scenario("wake", design=DEFAULT.replace("start", when=never))


def test_a_guard_that_forgets_to_return_is_named():
    def forgetful(s):
        pass

    with pytest.raises(DesignError, match="forgetful returned None"):
        Scenario("wake", design=DEFAULT.replace("start", unless=forgetful))


def test_a_guard_may_return_any_true_value():
    def two(s):
        return 2

    assert Scenario("wake", design=DEFAULT.replace("start", when=two)).turn.status == "running"


@pytest.mark.parametrize(
    ("name", "facts", "complaint"),
    [
        ("awake", {}, "unknown event 'awake'"),
        ("chunk", {}, "needs text"),
        ("supersede", {}, "needs `by`"),
        ("allow", {"delay_ms": -1}, "delay_ms"),
    ],
)
def test_an_event_that_makes_no_sense_cannot_be_built(name, facts, complaint):
    with pytest.raises(ValueError, match=complaint):
        Event(name, **facts)
