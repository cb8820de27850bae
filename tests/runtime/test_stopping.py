"""A clean stop cuts no effect off."""

import asyncio
import signal

import pytest
from controlled import Process, client, controlled, pause
from harness import HANG, Model, Spy, by_message, call, calls_reach, reaches, until
from processes import Workers, scripts

from turnproof.runtime import Runtime

MINUTE_MS = 60_000


def slow(name, ms=MINUTE_MS, **options):
    return Spy(name, lambda: pause(ms), **options)


@controlled
async def test_it_waits_for_an_effect_and_hands_all_else_over_meanwhile(store, caplog):
    tools = [pay := slow("pay"), Spy("look", HANG, "found", idempotent=True)]
    model = by_message(pay=Model([call("pay"), call("look")], ["Paid"]), talk=Model(["Hel", HANG]))
    async with client(store) as web:
        first = await Process(model, store, tools=tools).__aenter__()
        paying, talking = [await web.submit(name, name) for name in ("pay", "talk")]
        await until(lambda: pay.running)
        leaving = asyncio.create_task(first.__aexit__(None, None, None))
        await reaches(web, talking, status="recovering")
        assert pay.running and not leaving.done()
        await leaving
        async with Process(model, store, tools=tools, drain_ms=0):
            turn = await web.wait(paying.id)
    assert ([each.status for each in turn.calls], len(pay.runs)) == (["ok", "ok"], 1)
    assert caplog.messages == [f"the stop waits for the call {turn.calls[0].key} of 'pay'"]


@controlled
async def test_it_waits_no_longer_than_the_calls_timeout(store):
    pay, loop = Spy("pay", HANG, timeout_ms=MINUTE_MS), asyncio.get_running_loop()
    async with client(store) as web:
        async with Process(Model([call("pay")]), store, tools=[pay]) as runtime:
            turn, began = await runtime.submit("chat", "Hi"), loop.time()
            await until(lambda: pay.running)
        assert 60 <= loop.time() - began < 62
        assert [each.reason for each in (await web.get(turn.id)).calls] == ["timeout"]


@controlled
async def test_a_call_that_is_approved_during_the_stop_is_not_cut_either(store):
    tools = [slow("pay"), slow("refund", needs_approval=True)]
    async with client(store) as web:
        runtime = await Process(
            Model([call("pay"), call("refund")]), store, tools=tools
        ).__aenter__()
        turn = await web.submit("chat", "Hi")
        [pending] = (await calls_reach(web, turn, "running", "awaiting_approval")).pending
        leaving = asyncio.create_task(runtime.__aexit__(None, None, None))
        await pause(10_000)
        await web.decide(turn.id, pending.key, approve=True)
        await leaving
        assert [each.status for each in (await web.get(turn.id)).calls] == ["ok", "ok"]


@pytest.mark.parametrize("cut", ["the stop", "the turn"])
@controlled
async def test_a_cancel_cuts_the_wait(store, cut):
    pay = Spy("pay", HANG, timeout_ms=100 * MINUTE_MS)
    async with client(store) as web:
        runtime = await Process(Model([call("pay")]), store, tools=[pay]).__aenter__()
        turn = await calls_reach(web, await web.submit("chat", "Hi"), "running")
        leaving = asyncio.create_task(runtime.__aexit__(None, None, None))
        await pause(10_000)
        leaving.cancel() if cut == "the stop" else await web.cancel(turn.id)
        await asyncio.wait([leaving])
        assert [each.reason for each in (await web.get(turn.id)).calls] == ["interrupted"]


async def test_a_second_signal_cuts_it_under_any_programs_own_handler(tmp_path):
    store, context = str(tmp_path / "turns.db"), scripts([call("charge", runs=[[HANG]])])
    async with Runtime(None, store=store, worker=False) as web:
        with Workers(store, tmp_path) as workers:
            worker = await workers.start()
            turn = await web.submit("pay", "Hi", context=context)
            talking = await web.submit("talk", "Hi", context=scripts(["Hel", HANG]))
            await until(lambda: workers.log.read("tool"))
            await reaches(web, talking, text="Hel")
            worker.send_signal(signal.SIGTERM)
            await reaches(web, talking, status="recovering")
            assert (await web.get(turn.id)).calls[0].status == "running"
            worker.send_signal(signal.SIGTERM)
            await until(lambda: worker.poll() == 0)
        assert (await web.get(turn.id)).calls[0].status == "unknown"
