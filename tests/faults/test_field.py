"""Faults reported against other chat runtimes. A bare number is a cloudflare/agents issue.

Those that need a real signal are in test_field_signals.py.
"""

import asyncio
from dataclasses import replace

import pytest
from controlled import DAY_MS, Process, client, controlled, pause, skip_time
from harness import HANG, Hook, Model, answered, ask, ending, frames_of, pairs, reaches, until

from turnproof.runtime import Policy, StoreError, Transient
from turnproof.runtime.transcript.text import fold

CONTINUING = Policy(continue_partial=True)
EITHER_POLICY = pytest.mark.parametrize("policy", [Policy(), CONTINUING], ids=["retry", "continue"])


def rest(request):
    return Model(["Hello".removeprefix(request.partial)])(request)


def then(first, later):
    """A responder whose first call differs."""
    responders = iter([first])
    return lambda request: next(responders, later)(request)


@controlled
async def test_1941_and_2042_silence_on_an_open_stream_is_retried_and_everybody_hears(store):
    asked, outcomes = Hook(), Hook()
    model = Model([HANG], ["Hello"])
    async with Process(model, store, on_recovery=asked, on_outcome=outcomes) as runtime:
        turn = await runtime.submit("chat", "Hi")
        waiters = await asyncio.gather(runtime.wait(turn.id), runtime.wait(turn.id))
    assert [turn.text for turn in (*waiters, *outcomes.calls)] == ["Hello"] * 3
    assert [(r.cause, r.age_ms // 1000) for r in asked.calls] == [("stall", 120)]


@EITHER_POLICY
@controlled
async def test_2085_a_transient_error_after_a_chunk_is_recovered_like_a_stall(store, policy):
    policy, journals = replace(policy, stall_timeout_ms=500), []
    for trouble in Transient(), HANG:
        async with Process(
            then(Model(["Hel", 10, trouble]), rest), store, policy=policy
        ) as runtime:
            turn = await ask(runtime)
            assert await ending(runtime, turn) == answered("Hello")
            journals.append([entry.transitions for entry in await runtime.journal(turn)])
    assert journals[0] == journals[1]


@controlled
async def test_1730_a_store_that_fails_just_as_recovery_is_due_needs_no_nudge(store):
    model = Model([ConnectionError()], ["Hello"])
    async with Process(model, store) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), status="recovering")
        runtime.store.down = True
        await pause(20_000)
        assert model.kinds == ["first"]
        runtime.store.down = False
        await pause(1_000)
        assert (await runtime.get(turn.id)).text == "Hello"


@pytest.mark.parametrize(("fault", "stored"), [("crash_before", 0), ("crash_after", 2)])
@controlled
async def test_langgraph_8764_nothing_is_acknowledged_before_it_is_committed(store, fault, stored):
    async with client(store) as web:
        web.store.fail_once(fault)
        with pytest.raises(StoreError):
            await web.submit("chat", "Hi")
    async with Process(Model(), store) as runtime:
        await pause(100)
        assert len(await runtime.messages("chat")) == stored


@controlled
async def test_dbos_java_491_a_submit_during_the_start_up_scan_runs_once(store):
    model = Model([100, "Hello"])
    async with client(store) as web:
        waiting = await web.submit("old", "Hi")
    async with Process(model, store) as one, Process(model, store) as two:
        turns = [waiting, *await asyncio.gather(ask(one, "Hi", "a"), ask(two, "Hi", "b"))]
    assert sorted(request.turn_id for request in model.requests) == sorted(t.id for t in turns)


@EITHER_POLICY
@controlled
async def test_1825_running_out_of_memory_for_ever_fails_visibly(store, policy):
    model = Model(["x", 10, MemoryError()])
    async with Process(model, store, policy=policy) as runtime:
        status, reason, text = await ending(runtime, await ask(runtime))
    assert (status, reason, text[0]) == ("failed", "out_of_memory", "x")
    assert len(model.requests) == 1 + policy.max_oom_retries


@pytest.mark.parametrize("abruptly", [False, True])
@controlled
async def test_1637_a_long_turn_that_progresses_through_many_deploys_completes(store, abruptly):
    policy = replace(CONTINUING, max_attempts=1, retry_delay_ms=0)
    async with client(store) as web:
        turn = await web.submit("chat", "Hi")
        for deploy in range(1, 16):
            async with Process(Model(["x", HANG]), store, policy=policy, drain_ms=0) as runtime:
                await reaches(web, turn, text="x" * deploy)
                skip_time(60_000)
                if abruptly:
                    await runtime.crash()
        async with Process(Model(["!"]), store, policy=policy):
            assert await ending(web, turn) == answered("x" * 15 + "!")


@controlled
async def test_1324_after_days_on_recovery_sees_the_age_and_can_refuse(store):
    async with Process(Model(["Hel", HANG]), store) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), text="Hel")
        await runtime.crash()
    skip_time(3 * DAY_MS)
    async with Process(Model(), store, on_recovery=(asked := Hook(False))) as runtime:
        assert await ending(runtime, turn) == ("failed", "recovery_aborted", "Hel")
    assert [(r.age_ms // DAY_MS, r.text, r.cause) for r in asked.calls] == [(3, "Hel", "crash")]


@controlled
async def test_1997_a_turn_is_never_completed_without_its_stored_answer(store):
    finish, outcomes = asyncio.Event(), Hook()
    model = Model(["Hel", finish, "lo"], ["Again"])
    async with Process(model, store, on_outcome=outcomes) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), text="Hel")
        runtime.store.full = True
        finish.set()
        await pause(2_000)
        assert ((await runtime.get(turn.id)).status, outcomes.calls) == ("running", [])
        assert "chat:turn:finish" not in [event["type"] for event in runtime.events]
    async with Process(model, store) as runtime:
        assert await ending(runtime, turn) == answered("Again")


@controlled
async def test_opencode_26170_a_stream_that_is_cut_or_empty_is_no_answer(store):
    model = Model([], ["Hel", Transient("no finish reason")], ["Hello"])
    async with Process(model, store) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered("Hello")


@controlled
async def test_aegra_474_a_shutdown_that_cancels_every_task_hands_turns_over(store):
    async def serve():
        async with Process(Model(["Hel", HANG]), store):
            await asyncio.Event().wait()

    async with client(store) as web:
        turn = await web.submit("chat", "Hi")
        ours = asyncio.all_tasks()
        serving = asyncio.create_task(serve())
        await reaches(web, turn, text="Hel")
        for task in asyncio.all_tasks() - ours:
            task.cancel()
        await asyncio.wait([serving])
        record = await web.record(turn)
        assert (record.state, record.recoveries) == ("recovering", 0)
        async with Process(Model(), store):
            assert await ending(web, turn) == answered("Hello")


@controlled
async def test_a_runtime_whose_tasks_were_cancelled_still_hears_other_processes(store):
    ours = asyncio.all_tasks()
    async with client(store) as web:
        turn = await web.submit("chat", "Hi")
        for task in asyncio.all_tasks() - ours:
            task.cancel()
        async with Process(Model([500, "Hello"]), store):
            assert await asyncio.wait_for(ending(web, turn), 5) == answered("Hello")


@controlled
async def test_vercel_8390_a_disconnect_changes_nothing_and_a_stop_sent_elsewhere_works(store):
    model = Model(["Hel", HANG])
    async with Process(model, store) as runtime, Process(Model(), store) as other:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), text="Hel")
        reading = asyncio.create_task(frames_of(runtime, turn))
        await pause(100)
        reading.cancel()
        await pause(1_000)
        assert ((await other.get(turn.id)).status, model.running) == ("running", 1)
        await other.cancel(turn.id)
        await pause(100)
        assert model.running == 0


@controlled
async def test_langgraph_5672_text_that_was_shown_survives_a_cancel(store):
    async with Process(Model(["x", 1] * 100), store) as runtime:
        turn, shown = await runtime.submit("chat", "Hi"), []
        async for frame in runtime.follow(turn.id):
            shown.append(frame)
            if len(shown) == 5:
                await runtime.cancel(turn.id)
        assert await ending(runtime, turn) == ("cancelled", "user_cancelled", fold(shown))
        assert pairs(await runtime.messages("chat"))[-1] == ("assistant", fold(shown))
    assert 4 <= len(fold(shown)) < 100


@controlled
async def test_librechat_14344_posting_again_after_a_lost_reply_costs_one_call(store):
    model = Model()
    async with Process(model, store) as runtime:
        await pause(10)
        runtime.store.fail_once("error_after")
        with pytest.raises(StoreError):
            await runtime.submit("chat", "Hi", key="k")
        await ask(runtime, key="k")
        assert len(await runtime.messages("chat")) == 2
    assert len(model.requests) == 1


@controlled
async def test_1645_a_client_that_was_away_gets_the_text_and_the_failure(store):
    policy = Policy(max_attempts=2)
    async with Process(Model(["Hel", TimeoutError()]), store, policy=policy) as runtime:
        turn = await ask(runtime)
    async with client(store) as web:
        assert await ending(web, turn) == ("failed", "max_attempts_exceeded", "Hel")
        assert "try again" in (await frames_of(web, turn))[-1].message


@controlled
async def test_1620_and_1784_a_reconnect_gets_the_true_status_and_then_the_rest(store):
    async with client(store) as web:
        turn, readers = await web.submit("chat", "Hi"), []

        async def reconnect(status):
            await reaches(web, turn, status=status)
            said = []
            readers.append((said, asyncio.create_task(read_into(said))))
            await pause(10)
            assert ["queued", *(frame.status for frame in said if frame.status)][-1] == status

        async def read_into(frames):
            async for frame in web.follow(turn.id):
                frames.append(frame)

        await reconnect("queued")
        async with Process(Model([100, TimeoutError()], ["Hello"]), store):
            await reconnect("running")
            await reconnect("recovering")
            await until(lambda: all(task.done() for _, task in readers))
        assert [said for said, _ in readers] == [await frames_of(web, turn)] * 3


@EITHER_POLICY
@controlled
async def test_dbos_770_and_vercel_14688_a_replay_across_a_retry_shows_no_text_twice(store, policy):
    respond = then(Model(["H", 10, "el", 10, ConnectionError()]), rest)
    async with Process(respond, store, policy=policy) as runtime:
        frames = await frames_of(runtime, await ask(runtime))
    assert all("Hello".startswith(fold(frames[:seen])) for seen in range(len(frames)))
    assert fold(frames) == "Hello"
