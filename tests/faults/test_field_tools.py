"""Faults with tools that were reported against other runtimes. The first tests kill for real."""

import asyncio

import pytest
from controlled import Process, controlled
from harness import (
    DIE,
    HANG,
    Model,
    Spy,
    answered,
    ask,
    call,
    ending,
    reaches,
    recovery_events,
    results,
    statuses,
    until,
)
from processes import Workers, kill, scripts

from turnproof.runtime import Policy, Reasoning, Runtime, ToolCall, Transient


@pytest.fixture
def workers(store, tmp_path):
    with Workers(store, tmp_path) as workers:
        yield workers


@pytest.fixture
async def web(store):
    async with Runtime(None, store=store, worker=False) as web:
        yield web


async def supervised(workers, web, turn):
    supervisor = asyncio.create_task(workers.keep_one_running())
    try:
        return await asyncio.wait_for(ending(web, turn), 120)
    finally:
        supervisor.cancel()


def runs(workers):
    return [line["name"] for line in workers.log.read("tool")]


async def test_1621_a_result_survives_a_kill_and_the_tool_does_not_run_again(workers, web):
    turn = await web.submit("chat", "Hi", context=scripts([call("charge")], [DIE], ["Paid"]))
    assert await supervised(workers, web, turn) == answered("Paid")
    assert runs(workers) == ["charge"]
    assert workers.log.read("call")[-1]["results"] == [["ok", "charge done"]]


async def test_1659_a_kill_while_tools_run_repeats_only_the_idempotent_one(workers, web):
    calls = [call("lookup", runs=[[HANG], []]), call("charge", runs=[[HANG]])]
    doomed = await workers.start()
    turn = await web.submit("chat", "Hi", context=scripts(calls, ["Done"]))
    await until(lambda: len(runs(workers)) == 2)
    kill(doomed)
    assert await supervised(workers, web, turn) == answered("Done")
    assert runs(workers) == ["lookup", "charge", "lookup"]
    assert len({line["key"] for line in workers.log.read("tool", name="lookup")}) == 1
    assert statuses(await web.messages("chat")) == ["ok", "unknown"]


async def test_an_idempotent_tool_that_kills_its_process_ends_in_a_visible_failure(workers, web):
    workers.policy["max_attempts"] = 1
    turn = await web.submit("chat", "Hi", context=scripts([call("lookup", runs=[[DIE]])]))
    assert await supervised(workers, web, turn) == ("failed", "max_attempts_exceeded", "")
    assert (runs(workers), statuses(await web.messages("chat"))) == (["lookup"] * 2, ["error"])


async def test_1684_an_approval_outlives_a_kill_and_costs_nothing(workers, web):
    workers.policy |= {"max_recoveries": 0, "no_progress_timeout_ms": 1}
    doomed = await workers.start()
    turn = await web.submit("chat", "Hi", context=scripts([call("refund")], ["Refunded"]))
    [pending] = (await reaches(web, turn, status="waiting")).pending
    kill(doomed)
    await workers.start()
    assert ((await web.get(turn.id)).pending, runs(workers)) == ([pending], [])
    await web.decide(turn.id, pending.key, approve=True)
    assert await asyncio.wait_for(ending(web, turn), 60) == answered("Refunded")
    assert (runs(workers), recovery_events(workers.log.events())) == (["refund"], [])


@controlled
async def test_1631_a_result_survives_exhaustion_and_reaches_the_next_turn(store):
    charge, model = Spy("charge", "paid"), Model([call("charge")], [Transient()])
    async with Process(model, store, tools=[charge], policy=Policy(max_attempts=2)) as runtime:
        assert (await ask(runtime)).reason == "max_attempts_exceeded"
        await ask(runtime, "Did it work?")
    assert (results(model.requests[-1].messages), len(charge.runs)) == ([("ok", "paid")], 1)


@pytest.mark.parametrize("fault", ["error_before", "error_after"])
@controlled
async def test_4615_when_storing_a_result_fails_the_write_is_retried_not_the_tool(store, fault):
    faults = [fault]

    def pay():
        runtime.store.fault = lambda: faults.pop() if faults else None
        return "paid"

    charge, model = Spy("charge", pay, idempotent=True), Model([call("charge")], ["Done"])
    async with Process(model, store, tools=[charge]) as runtime:
        turn = await ask(runtime)
        assert (turn.text, (await runtime.record(turn)).recoveries, faults) == ("Done", 0, [])
    assert (results(model.requests[-1].messages), len(charge.runs)) == ([("ok", "paid")], 1)


@pytest.mark.parametrize("approved", [0, 1])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@controlled
async def test_1649_each_decision_reaches_its_own_call_and_one_step_follows(store, approved, order):
    refund = Spy("refund", needs_approval=True)
    model = Model([ToolCall("refund", {"order": n}, id="same") for n in (0, 1)], ["Done"])
    async with Process(model, store, tools=[refund]) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), status="waiting")
        for at in order:
            await asyncio.sleep(1)
            assert len(model.requests) == 1
            await runtime.decide(turn.id, turn.pending[at].key, approve=at == approved)
        assert await ending(runtime, turn) == answered("Done")
    _, second = model.requests
    assert statuses(second.messages) == ["ok" if at == approved else "denied" for at in (0, 1)]
    assert refund.runs == [turn.pending[approved].key]


@controlled
async def test_1369_a_tool_that_outlasts_the_stall_timeout_and_the_lease_is_no_stall(store):
    policy = Policy(stall_timeout_ms=100, lease_ms=1_000, no_progress_timeout_ms=100)
    options = {"tools": [Spy("build", lambda: asyncio.sleep(5, "built"))], "policy": policy}
    model = Model([call("build")], ["Done"])
    async with Process(model, store, **options) as one, Process(model, store, **options) as two:
        turn = await ask(one)
    assert (turn.text, turn.calls[0].result) == ("Done", "built")
    assert recovery_events(one.events + two.events) == []


@controlled
async def test_84430_nothing_of_a_step_that_was_cut_in_its_reasoning_or_calls_is_kept(store):
    charge, finished = Spy("charge"), Reasoning("Thought through", {"signature": "s"})
    cut = [Reasoning("Stale", {"signature": "old"}), call("charge", sum=1), Reasoning("Hm"), HANG]
    model = Model(cut, [Reasoning("Thou"), finished, call("charge", sum=100)], ["Done"])
    async with Process(model, store, tools=[charge]) as first:
        turn = await first.submit("chat", "Hi")
        await until(lambda: model.running)
        await first.crash()
    async with Process(model, store, tools=[charge]) as second:
        assert await ending(second, turn) == answered("Done")
    assert model.requests[1].messages == model.requests[0].messages
    step = model.requests[2].messages[1]
    assert (step.reasoning, [each.arguments for each in step.calls]) == ([finished], [{"sum": 100}])
    assert len(charge.runs) == 1
