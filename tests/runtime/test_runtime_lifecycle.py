"""Entering and leaving a runtime, also when that is cancelled or the store fails."""

import asyncio
import gc
import subprocess
import sys
import weakref

import anyio
import pytest
from cluster import through
from controlled import Process, client, controlled, pause
from harness import (
    HANG,
    PATIENCE_S,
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
    until,
)
from proxy import Proxy

from turnproof.runtime import Runtime
from turnproof.runtime.worker import worker


@controlled
async def test_leaving_lets_short_turns_finish_and_hands_long_ones_over_for_free(store):
    loop, outcomes = asyncio.get_running_loop(), Hook()
    respond = by_message(short=Model([500, "done"]), long=Model(["Hel", HANG]))
    async with Process(respond, store, drain_ms=1_000, on_outcome=outcomes) as old:
        short, long = await old.submit("a", "short"), await old.submit("b", "long")
        began = loop.time()
    assert 1.0 <= loop.time() - began < 1.1
    assert [turn.id for turn in outcomes.calls] == [short.id]
    asked = Hook()
    async with Process(Model(), store, on_recovery=asked) as new:
        assert await ending(new, long) == answered("Hello")
        assert ((await new.record(long)).recoveries, asked.calls) == (0, [])


@controlled
async def test_a_reader_is_told_when_its_runtime_closes(store):
    async with Process(Model([HANG]), store, drain_ms=0) as runtime:
        waiting = asyncio.create_task(runtime.wait((await runtime.submit("chat", "Hi")).id))
        await pause(10)
    with pytest.raises(RuntimeError, match="closed"):
        await waiting
    with pytest.raises(RuntimeError, match="async with"):
        await runtime.submit("chat", "Hi")


async def test_a_runtime_can_be_entered_again_even_if_entering_was_cancelled(store):
    runtime = Runtime(Model(), store=store)
    entering = asyncio.create_task(runtime.__aenter__())
    await asyncio.sleep(0)
    entering.cancel()
    await asyncio.wait([entering])
    for _ in range(2):
        async with runtime:
            assert (await ask(runtime)).text == "Hello"


async def test_a_runtime_that_is_being_entered_refuses_a_second_entry(store):
    runtime = Runtime(Model(), store=store)
    second = asyncio.create_task(runtime.__aenter__())  # it starts while the store is opening
    async with runtime:
        with pytest.raises(RuntimeError, match="already running"):
            await second
        assert (await ask(runtime)).text == "Hello"


async def cancel_again_and_again(serve, ready):
    task = asyncio.create_task(serve())
    await ready()
    while not task.done():
        task.cancel()
        await pause(0.1)
    assert task.cancelled()


async def cancel_a_task_group(serve, ready):
    async with anyio.create_task_group() as group:
        group.start_soon(serve)
        await ready()
        group.cancel_scope.cancel()


@pytest.mark.parametrize("cancel", [cancel_again_and_again, cancel_a_task_group])
async def test_a_cancel_during_the_handover_costs_the_turns_nothing(store, cancel, monkeypatch):
    monkeypatch.setattr(worker, "CANCELLED_HAND_OVER_MS", PATIENCE_S * 1000)
    streaming, turns, asked = Model(["a", 1] * 100_000), [], Hook()

    async def serve():
        async with Runtime(streaming, store=store) as runtime:
            turns.extend([await runtime.submit(f"chat-{n}", "Hi") for n in range(10)])
            await asyncio.Event().wait()

    await cancel(serve, lambda: until(lambda: len(turns) == streaming.running == 10))
    async with Runtime(Model(), store=store, on_recovery=asked) as runtime:
        assert [await ending(runtime, turn) for turn in turns] == [answered("Hello")] * 10
    assert asked.calls == []


@pytest.mark.parametrize(("cancelled", "waits_s"), [(False, 30), (True, 2)])
@controlled
async def test_a_handover_that_gets_no_answer_is_given_up(store, caplog, cancelled, waits_s):
    runtime = await Process(Model(["Hel", HANG]), store, drain_ms=0).__aenter__()
    turn = await reaches(runtime, await runtime.submit("chat", "Hi"), text="Hel")
    runtime.store.freeze()
    leaving = asyncio.create_task(runtime.__aexit__(None, None, None))
    await pause(10)
    if cancelled:
        leaving.cancel()
    await pause(waits_s * 1000 - 100)
    assert not leaving.done()
    await pause(200)
    assert (leaving.done(), leaving.cancelled()) == (True, cancelled)
    assert "could not hand turns over" in caplog.text
    async with Process(Model(), store) as successor:
        assert await ending(successor, turn) == answered("Hello")


@controlled
async def test_a_store_that_fails_as_leaving_begins_does_not_shorten_the_drain(store):
    model, charge = Model([call("charge")], ["Hello"]), Spy("charge", lambda: pause(2_000))
    async with Process(model, store, tools=[charge], drain_ms=30_000) as runtime:
        await runtime.submit("chat", "Hi")
        await until(lambda: charge.running)
        runtime.store.down = True
        asyncio.get_running_loop().call_later(1, setattr, runtime.store, "down", False)
    async with client(store) as web:
        assert statuses(await web.messages("chat")) == ["ok"]


def slow_log(events, takes_ms):
    async def on_event(event):
        await pause(takes_ms)
        events.append(event)

    return on_event


@pytest.mark.parametrize("raised", [None, KeyError])
@pytest.mark.parametrize(("takes_ms", "heard"), [(1_000, 2), (5_000, 0)])
@controlled
async def test_leaving_gives_on_event_two_seconds(store, raised, takes_ms, heard):
    on_event = slow_log(events := [], takes_ms)
    runtime = await Process(Model(), store, on_event=on_event, drain_ms=0).__aenter__()
    await ask(runtime)
    await runtime.__aexit__(raised, None, None)
    assert len(events) == heard
    await pause(10_000)
    assert len(events) == heard


@controlled
async def test_what_happens_while_on_event_is_awaited_is_heard_and_wakes_no_worker(store):
    async def meanwhile():
        await pause(200)
        await runtime.cancel((await web.submit("late", "Hi")).id)

    async with client(store) as web:
        async with Process(Model(), store, on_event=slow_log(events := [], 500)) as runtime:
            await ask(runtime)
            late, gone = (
                asyncio.create_task(meanwhile()),
                weakref.ref(runtime._node.committer.worker),
            )
        await late
    assert [event["name"] for event in events] == ["chat", "chat", "late"]
    await pause(10_000)
    gc.collect()
    assert gone() is None


async def test_a_database_that_stops_answering_does_not_keep_one_from_leaving(cluster, monkeypatch):
    monkeypatch.setattr(worker, "HAND_OVER_MS", 100)
    monkeypatch.setattr("turnproof.runtime.node.CLOSE_MS", 100)
    store = cluster.new_store()
    async with (
        Proxy(cluster) as proxy,
        asyncio.timeout(PATIENCE_S),
        Runtime(Model(["Hel", HANG]), store=through(proxy, store), drain_ms=0) as runtime,
    ):
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), text="Hel")
        proxy.flowing.clear()
    async with Runtime(Model(), store=store) as successor:
        assert await ending(successor, turn) == answered("Hello")


LEAVES_AT_EXIT = """
import asyncio, atexit, threading
from turnproof.runtime import Runtime

loop, runtime = asyncio.new_event_loop(), Runtime(lambda request: None)
threading.Thread(target=loop.run_forever, daemon=True).start()
asyncio.run_coroutine_threadsafe(runtime.__aenter__(), loop).result()
leave = runtime.__aexit__(None, None, None)
atexit.register(lambda: asyncio.run_coroutine_threadsafe(leave, loop).result())
"""


def test_leaving_after_the_main_thread_has_ended_is_as_good_as_before(tmp_path):
    command = [sys.executable, "-c", LEAVES_AT_EXIT]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE_S)
    assert (done.returncode, done.stderr) == (0, "")
    assert list((tmp_path / "turns.db-workers").iterdir()) == []
