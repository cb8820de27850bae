"""The runtime does what the design's effects say, and a design that refuses strands no message."""

import asyncio
from dataclasses import dataclass

import pytest
from controlled import FaultyStore, Process, client, controlled, pause
from harness import (
    HANG,
    Hook,
    Model,
    Spy,
    answered,
    ask,
    by_message,
    call,
    ending,
    reaches,
    statuses,
)

from turnproof.model import DEFAULT, CallModel, Policy, Transition, Turn
from turnproof.model.batch import hold_batch
from turnproof.model.call import run_tool
from turnproof.model.table import refuse
from turnproof.model.turn import call_model
from turnproof.runtime import Conflict, NotFound
from turnproof.runtime.replay import verify_store

STRANDED = "failed", "design_error"


def without(update, *rows):
    design = DEFAULT
    for row in map(DEFAULT.transition, rows):
        design = design.replace(row.name, do=[each for each in row.do if each is not update])
    return design


def refusing(event, *states):
    row = Transition("refuse_it", on=event, source=states, do=refuse)
    return DEFAULT.add(row, before="refuse_stale_write")


async def events_of(runtime, turn):
    return [entry.event for entry in await runtime.journal(turn)]


@controlled
async def test_without_the_effect_no_model_is_called_and_the_turn_fails(store):
    async with Process(model := Model(), store, design=without(call_model, "start")) as runtime:
        assert await ending(runtime, await ask(runtime)) == (*STRANDED, "")
    assert model.requests == []


def call_it_a_retry(s):
    s.effects.append(CallModel("retry", s.turn.lease))


@controlled
async def test_the_model_is_called_as_the_effect_says_whatever_the_record_does(store):
    updates = [call_it_a_retry if f is call_model else f for f in DEFAULT.transition("start").do]
    async with Process(model := Model(), store, design=DEFAULT.replace("start", do=updates)) as rt:
        assert await ending(rt, await ask(rt)) == answered("Hello")
    assert model.kinds == ["retry"]


@controlled
async def test_without_their_effects_no_tool_runs(store):
    tool, model = Spy("pay"), Model([call("pay")])
    async with Process(model, store, tools=[tool], design=without(hold_batch, "act")) as runtime:
        assert await ending(runtime, await ask(runtime)) == (*STRANDED, "")
    async with Process(model, store, tools=[tool], design=without(run_tool, "run")) as runtime:
        turn = await runtime.submit("other", "Hi")
        await pause(60_000)
        assert [each.status for each in (await runtime.get(turn.id)).calls] == ["running"]
    assert tool.runs == []


def forget_the_lease(s):
    s.turn.leased = False


@controlled
async def test_without_the_effect_a_cancel_does_not_stop_the_model(store):
    *_, announce = DEFAULT.transition("cancel").do
    design, model = DEFAULT.replace("cancel", do=(forget_the_lease, announce)), Model(["a", HANG])
    async with Process(model, store, design=design, drain_ms=0) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), text="a")
        await runtime.cancel(turn.id)
        await pause(5_000)
        assert model.running == 1


@pytest.mark.parametrize(
    ("event", "state"),
    [
        ("wake", "queued"),
        ("open", "starting"),
        ("transient_error", "streaming"),
        ("allow", "recovering"),
        ("wake", "recovering"),
        ("call_tools", "open"),
        ("tool_ok", "acting"),
    ],
)
@controlled
async def test_a_refusal_of_due_work_is_logged_and_ends_in_a_visible_failure(
    store, caplog, event, state
):
    model = Model(["a", ConnectionError()], [call("pay")], ["b"])
    design, outcomes = refusing(event, state), Hook()
    async with Process(model, store, design=design, tools=[Spy("pay")], on_outcome=outcomes) as rt:
        turns = await asyncio.gather(ask(rt), ask(rt))
        assert (await ending(rt, turns[0]))[:2] == STRANDED
        assert all(each.settled for each in turns[0].calls)
    assert outcomes.calls[0].message
    assert f"turn {turns[0].id} is stranded by its design" in caplog.text
    assert await verify_store(FaultyStore(store), designs=[design]) == []


@controlled
async def test_a_refused_cancel_or_decision_still_ends_the_turn(store):
    design = refusing(("cancel", "approve"), "waiting")
    tool = Spy("pay", needs_approval=True)
    async with Process(Model([call("pay")]), store, design=design, tools=[tool]) as runtime:
        turns = [await runtime.submit(name, "Hi") for name in "ab"]
        one, other = [await reaches(runtime, turn, status="waiting") for turn in turns]
        ended = (
            await runtime.cancel(one.id),
            await runtime.decide(other.id, other.calls[0].key, True),
        )
    assert ({(turn.status, turn.reason) for turn in ended}, tool.runs) == ({STRANDED}, [])


@controlled
async def test_an_outcome_whose_delivery_is_refused_is_told_once(store):
    design, outcomes = DEFAULT.remove("deliver_outcome"), Hook()
    async with Process(Model(), store, design=design, on_outcome=outcomes) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered("Hello")
        await pause(10_000)
    assert len(outcomes.calls) == 1


@pytest.mark.parametrize("free", [0, 3])
@controlled
async def test_the_policy_says_how_many_restarts_are_free(store, free):
    model = Model([lambda _: asyncio.current_task().cancel(), 1])
    async with Process(model, store, policy=Policy(max_free_restarts=free, max_attempts=2)) as rt:
        turn = await ask(rt)
        assert (turn.reason, len(model.requests)) == ("max_attempts_exceeded", free + 3)


@controlled
async def test_every_event_tells_of_a_newer_message(store):
    model = Model([50, "a", ConnectionError()], ["b"])
    async with client(store) as web:
        first, _ = [await web.submit("chat", text) for text in ("One", "Two")]
    async with Process(model, store) as runtime:
        await runtime.wait(first.id)
        events = await events_of(runtime, first)
    assert "outcome_delivered" in events[-1]
    assert all('"newer_message":true' in event for event in events)


@controlled
async def test_a_queued_message_supersedes_only_a_turn_that_waits(store):
    go, tool = asyncio.Event(), Spy("pay", needs_approval=True)
    async with Process(Model([go, call("pay")], ["Hello"]), store, tools=[tool]) as runtime:
        first = await reaches(runtime, await runtime.submit("chat", "One"), status="running")
        assert not await runtime.supersede_waiting("chat")
        second = await runtime.submit("chat", "Two")
        assert not await runtime.supersede_waiting("chat")
        go.set()
        await reaches(runtime, first, status="waiting")
        assert await runtime.supersede_waiting("chat")
        assert (await runtime.record(first)).superseded_by == second.id
        assert await ending(runtime, second) == answered("Hello")
        assert statuses(await runtime.messages("chat")) == ["denied"]


@controlled
async def test_of_several_decisions_none_is_stored_if_one_does_not_fit(store):
    tool = Spy("pay", needs_approval=True)
    async with Process(Model([call("pay")] * 3, ["Done"]), store, tools=[tool]) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), status="waiting")
        a, b, c = (each.key for each in turn.pending)
        await runtime.decide(turn.id, c, False)
        for key, error in (
            (c, Conflict),
            (f"{turn.id}-1-3", NotFound),
            (f"{turn.id}-01-1", NotFound),
        ):
            with pytest.raises(error):
                await runtime.decide_all(turn.id, {a: True, key: True})
        assert [each.key for each in (await runtime.get(turn.id)).pending] == [a, b]
        await runtime.decide_all(turn.id, {a: True, b: False, c: False})
        assert (await ending(runtime, turn), tool.runs) == (answered("Done"), [a])


@pytest.mark.parametrize("nth", range(1, 6))
@controlled
async def test_the_effects_of_a_commit_whose_reply_is_lost_are_still_had_once(store, nth):
    model, tool = Model([10, call("pay")], [10, "Done"]), Spy("pay", lambda: pause(10))
    async with client(store) as web:
        turn = await web.submit("chat", "Hi")
    runtime, faults = Process(model, store, tools=[tool]), [None] * (nth - 1) + ["error_after"]
    runtime.store.fault = lambda: faults.pop(0) if faults else None
    async with runtime:
        assert await ending(runtime, turn) == answered("Done")
        assert not any("handover" in event for event in await events_of(runtime, turn))
    assert (faults, len(model.requests), len(tool.runs)) == ([], 2, 1)


def is_crowded(s):
    return s.event.crowded


@controlled
async def test_only_a_suspect_is_told_of_another(store):
    design = DEFAULT.replace("refuse_crowding", when=is_crowded)
    respond = by_message(Model([ConnectionError()], ["ok"]), suspect=Model([HANG]))
    for _ in range(2):
        async with Process(respond, store, design=design) as dying:
            await reaches(dying, await dying.submit("a", "suspect", key="k"), status="running")
            await pause(5_000)
            await dying.crash()
    async with Process(respond, store, design=design, drain_ms=0) as runtime:
        await pause(5_000)
        assert (await runtime.record(await runtime.submit("a", "suspect", key="k"))).crashes == 2
        assert (await asyncio.wait_for(ask(runtime), 10)).text == "ok"


@dataclass(slots=True, kw_only=True)
class WithMood(Turn):
    mood: str = "calm"


@controlled
async def test_an_edit_that_cannot_be_made_changes_nothing(store):
    async with client(store, design=DEFAULT.using(turn=WithMood)) as newer, client(store) as older:
        turn = await newer.submit("chat", "Hi")
        with pytest.raises(ValueError, match="mood"):
            await older.submit("chat", "Hello", replaces=turn.id)
        assert [message.text for message in await newer.messages("chat")] == ["Hi"]
