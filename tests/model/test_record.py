"""The turn record as JSON."""

import json
from dataclasses import dataclass

import pytest

from turnproof.model import Call, CallModel, Event, Policy, Turn, step

# As stores hold it. Never edit this: every later release must still read it.
VERSION_1 = (
    '{"version":1,"state":"recovering","incident":"scheduled","reason":"","superseded_by":"",'
    '"accepted_at_ms":1000,"leased":false,"lease":1,"duty":"start","due_at_ms":3500,'
    '"kind":"continue","has_text":true,"added_text":false,"progress":1,"started_at_ms":0,'
    '"batches":1,"calls":[[true,false,"ok",""],[false,true,"denied","user_denied"]],'
    '"attempt":1,"recoveries":1,"oom_attempts":0,"crashes":1,"progress_seen":1,"work_baseline":1,'
    '"idle_ms":500,"first_seen_at_ms":3000,"last_attempt_at_ms":3000}'
)


@dataclass(slots=True, kw_only=True)
class Tiered(Turn):
    tier: str = "free"


def edited(**changes):
    return json.dumps(json.loads(VERSION_1) | changes)


def test_a_stored_version_1_record_keeps_its_values_and_resumes():
    turn = Turn.from_json(VERSION_1)
    stored = json.loads(VERSION_1)
    del stored["version"]
    stored["calls"] = (
        Call(idempotent=True, state="ok"),
        Call(needs_approval=True, state="denied", reason="user_denied"),
    )
    assert {name: getattr(turn, name) for name in stored} == stored
    _, effects = step(turn, Event("wake"), 3_500, Policy(continue_partial=True))
    assert CallModel("continue", lease=2) in effects


@pytest.mark.parametrize("by", ["turn-2", 'quote " nul \0 half \ud83d snow ☃'])
def test_a_record_comes_back_as_it_went_from_text_or_bytes(by):
    turn, _ = step(Turn.from_json(VERSION_1), Event("supersede", by=by), 2**53 + 1)
    assert Turn.from_json(turn.to_json()) == Turn.from_json(turn.to_json().encode()) == turn


def test_a_field_that_a_design_added_takes_its_default_and_is_stored_from_then_on():
    turn = Tiered.from_json(VERSION_1)
    assert turn.tier == "free"
    turn.tier = "paid"
    turn, _ = step(turn, Event("cancel"), 0)
    assert Tiered.from_json(turn.to_json()).tier == "paid"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[]", "not a turn record"),
        ('{"state": "queued"}', "not a turn record"),
        (VERSION_1[:50], "Unterminated string"),
        (edited(version=99), "version 99"),
        (edited(attempt="1"), "attempt must be int"),
        (edited(attempt=True), "attempt must be int"),
        (edited(reason=None), "reason must be str"),
        (edited(calls=[[True, False, "ok"]]), "a call is"),
        (Tiered().to_json(), "'tier' that Turn lacks"),
        (VERSION_1.replace('"recoveries":1,', ""), "lacks recoveries"),
    ],
)
def test_a_record_that_would_be_misread_is_refused_with_the_cause(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        Turn.from_json(text)


def test_version_1_is_read_with_its_short_calls_and_written_as_the_latest():
    calls = [[False, True, "denied", "user_denied"], [True, True, "requested", "", 500]]
    turn = Turn.from_json(json.dumps(json.loads(VERSION_1) | {"calls": calls}))
    assert [(call.approval_timeout_ms, call.repeats) for call in turn.calls] == [(0, ""), (500, "")]
    assert (json.loads(turn.to_json())["version"], Turn.from_json(turn.to_json())) == (3, turn)


def test_free_restarts_are_stored_from_the_first_one():
    turn, _ = step(Turn.from_json(VERSION_1), Event("wake"), 3_500)
    turn, _ = step(turn, Event("handover", lease=turn.lease, unasked=True), 3_600)
    assert json.loads(turn.to_json())["free_restarts"] == 1
    assert Turn.from_json(turn.to_json()) == turn


@pytest.mark.parametrize("ending", ["finish", "cancel", "permanent_error", "design_error"])
def test_an_ended_record_says_nothing_of_parts(ending):
    turn = Turn()
    for name in ("wake", "open", "chunk", "part"):
        turn, _ = step(turn, Event(name, lease=turn.lease, text="x"), 0)
    assert Turn.from_json(turn.to_json()).has_parts
    turn, _ = step(turn, Event(ending, lease=turn.lease), 0)
    assert not turn.has_parts
