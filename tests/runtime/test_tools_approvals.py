"""Calls that wait for a person."""

import asyncio

import pytest
from controlled import DAY_MS, Process, client, controlled, pause, skip_time
from harness import (
    Model,
    Spy,
    answered,
    ask,
    by_message,
    call,
    calls_reach,
    ending,
    frames_of,
    reaches,
    statuses,
    until,
)

from turnproof.runtime import Conflict, NotFound, Policy, StoreError, Transient


@pytest.fixture
def refund():
    return Spy("refund", needs_approval=True)


@pytest.fixture
def model():
    return Model([call("refund", order=7)], ["Done"])


async def waiting(runtime, text="Hi"):
    return await reaches(runtime, await runtime.submit("chat", text), status="waiting")


@controlled
async def test_other_calls_do_not_wait_and_the_turn_waits_once_nothing_runs(store, refund):
    found = asyncio.Event()
    model = Model([call("refund", order=7), call("lookup")], ["Done"])
    async with Process(model, store, tools=[refund, Spy("lookup", found.wait)]) as runtime:
        turn = await runtime.submit("chat", "Hi")
        turn = await calls_reach(runtime, turn, "awaiting_approval", "running")
        assert turn.status == "running"
        found.set()
        [pending] = (await reaches(runtime, turn, status="waiting")).pending
        assert (pending.name, pending.arguments, refund.runs) == ("refund", {"order": 7}, [])
        assert (await runtime.decide(turn.id, pending.key, approve=True)).pending == []
        assert "waiting" in [frame.status for frame in await frames_of(runtime, turn)]
    assert (refund.runs, statuses(model.requests[1].messages)) == ([pending.key], ["ok", "ok"])


@pytest.mark.parametrize("elsewhere", [False, True])
@controlled
async def test_an_approved_call_starts_while_its_neighbour_still_runs(store, refund, elsewhere):
    tools = [refund, Spy("lookup", lambda: until(lambda: refund.runs))]
    model = Model([call("refund"), call("lookup")], ["Done"])
    async with client(store) as web, Process(model, store, tools=tools) as runtime:
        turn = await calls_reach(
            web, await web.submit("chat", "Hi"), "awaiting_approval", "running"
        )
        await (web if elsewhere else runtime).decide(turn.id, turn.pending[0].key, approve=True)
        assert [each.status for each in (await web.wait(turn.id)).calls] == ["ok", "ok"]


@controlled
async def test_a_waiting_turn_holds_no_slot_and_holds_up_no_message(store, refund, model):
    respond = by_message(Model(["Hello"]), Hi=model)
    async with Process(respond, store, tools=[refund], concurrency=1) as runtime:
        turn, behind = await waiting(runtime), await runtime.submit("chat", "And")
        assert (await ask(runtime, "Other", "elsewhere")).status == "completed"
        assert await ending(runtime, behind) == answered("Hello")
        await runtime.decide(turn.id, turn.pending[0].key, approve=False)
        await runtime.wait(turn.id)
    assert (statuses(model.requests[1].messages), refund.runs) == (["denied"], [])


@controlled
async def test_days_of_waiting_and_restarts_spend_nothing_even_inside_an_incident(store, refund):
    model = Model([Transient()], [call("refund")], [Transient()], ["Done"])
    options = {"tools": [refund], "policy": Policy(max_recoveries=2, no_progress_timeout_ms=5_000)}
    async with Process(model, store, **options) as first:
        turn = await waiting(first)
        before = await first.record(turn)
        await first.crash()
    for _ in range(3):
        skip_time(10 * DAY_MS)
        async with Process(model, store, **options) as passing:
            await pause(1_000)
            assert await passing.record(turn) == before
    async with client(store) as web:
        await web.decide(turn.id, turn.pending[0].key, approve=False)  # which is no progress
    skip_time(DAY_MS)
    async with Process(model, store, **options) as last:
        assert await ending(last, turn) == answered("Done")


@pytest.mark.parametrize("approve", [True, False])
@controlled
async def test_a_decision_may_be_repeated_but_never_contradicted(store, refund, model, approve):
    async def again():
        steps = len(await web.journal(turn))
        assert (await web.decide(turn.id, key, approve)).calls[0].approved is approve
        with pytest.raises(Conflict, match="approved already" if approve else "denied already"):
            await web.decide(turn.id, key, not approve)
        assert len(await web.journal(turn)) == steps

    async with client(store) as web:
        async with Process(model, store, tools=[refund]):
            turn = await waiting(web)
        await web.decide(turn.id, key := turn.pending[0].key, approve)
        await again()
        async with Process(model, store, tools=[refund]):
            await web.wait(turn.id)
        await again()
        await pause(10)
        assert await web.prune(0) == 1
        await again()
    assert (len(refund.runs), len(model.requests)) == (approve, 2)


async def outcome(deciding):
    try:
        return bool(await deciding)
    except Conflict:
        return False


@controlled
async def test_of_two_opposite_decisions_at_once_exactly_one_counts(store, refund, model):
    async with client(store) as web, Process(model, store, tools=[refund]) as runtime:
        turn = await waiting(web)
        key = turn.pending[0].key
        yes, no = await asyncio.gather(
            outcome(web.decide(turn.id, key, True)), outcome(runtime.decide(turn.id, key, False))
        )
        assert (await web.wait(turn.id)).calls[0].approved is yes
    assert (yes, len(refund.runs)) == (not no, yes)


@controlled
async def test_a_decision_whose_reply_was_lost_can_be_sent_again(store, refund, model):
    async with Process(model, store, tools=[refund]) as runtime:
        turn = await waiting(runtime)
        runtime.store.fail_once("error_after")
        with pytest.raises(StoreError):
            await runtime.decide(turn.id, turn.pending[0].key, True)
        await runtime.decide(turn.id, turn.pending[0].key, True)
        assert [each.status for each in (await runtime.wait(turn.id)).calls] == ["ok"]
    assert len(refund.runs) == 1


@controlled
async def test_an_approval_does_not_carry_over_to_the_same_call_in_a_later_step(store, refund):
    async with Process(Model([call("refund")]), store, tools=[refund]) as runtime:
        turn = await waiting(runtime)
        await runtime.decide(turn.id, key := turn.pending[0].key, True)
        await calls_reach(runtime, turn, "ok", "awaiting_approval")
        assert len((await runtime.decide(turn.id, key, True)).pending) == 1
    assert refund.runs == [key]


@controlled
async def test_a_call_cannot_be_approved_once_its_turn_has_ended(store, refund, model):
    async with Process(model, store, tools=[refund]) as runtime:
        turn = await waiting(runtime)
        await runtime.cancel(turn.id)
        with pytest.raises(Conflict, match="its turn has ended"):
            await runtime.decide(turn.id, turn.pending[0].key, True)
        [closed] = (await runtime.decide(turn.id, turn.pending[0].key, False)).calls
    assert (closed.status, closed.reason, closed.approved) == ("denied", "turn_ended", None)
    assert refund.runs == []


@controlled
async def test_a_decision_that_fits_no_call_is_refused_and_changes_nothing(store, refund):
    model = Model([call("refund"), call("lookup")])
    async with Process(model, store, tools=[refund, Spy("lookup")]) as runtime:
        turn, other = await waiting(runtime), await runtime.submit("other", "Hi")
        await reaches(runtime, other, status="waiting")
        key = turn.pending[0].key
        for error, arguments in [
            (NotFound, (other.id, key, True)),
            (NotFound, (turn.id, "\x00\ud800", True)),
            (NotFound, ("missing", key, True)),
            (Conflict, (turn.id, turn.calls[1].key, False)),
            (TypeError, (turn.id, key, "no")),
            (TypeError, (turn.id, turn.pending[0], True)),
        ]:
            with pytest.raises(error):
                await runtime.decide(*arguments)
        assert (await runtime.get(turn.id), refund.runs) == (turn, [])
