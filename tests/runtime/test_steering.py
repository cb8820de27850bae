"""A message that is sent while a turn runs, and is read before that turn's next step."""

import asyncio

import pytest
from harness import HANG, Hook, Model, Spy, ask, call, frames_of, pairs, reaches, statuses, until

from turnproof.runtime import Conflict, Policy, Runtime, Transient
from turnproof.runtime.replay import verify_store
from turnproof.runtime.transcript.text import fold


def said(request):
    return [text for role, text in pairs(request.messages) if role == "user"]


async def steer(runtime, text, **options):
    return await runtime.submit("chat", text, if_busy="steer", **options)


async def test_it_is_read_before_the_next_step_and_cuts_no_call(store):
    returns, heard = asyncio.Event(), Hook()
    model, refund = Model(["On it.", call("refund")], ["Done."]), Spy("refund", returns.wait)
    async with Runtime(model, store=store, tools=[refund], on_outcome=heard) as runtime:
        first = await steer(runtime, "Refund it")
        await until(lambda: refund.runs)
        second, third = await steer(runtime, "And mail me", key="k"), await steer(runtime, "Thanks")
        assert (await steer(runtime, "And mail me", key="k")).id == second.id
        with pytest.raises(Conflict):
            await steer(runtime, "Something else", key="k")
        returns.set()
        answers = [await runtime.wait(turn.id) for turn in (first, second, third)]
        followed = [fold(await frames_of(runtime, turn)) for turn in (first, second, third)]
        history = await runtime.messages("chat")
        await until(lambda: len(heard.calls) == 3)
    assert [(turn.id, turn.text) for turn in answers] == [(third.id, "Done.")] * 3
    assert followed == ["On it.\n\nDone.", "Done.", "Done."]
    assert [m.role for m in history] == ["user", "assistant", "tool", "user", "user", "assistant"]
    assert (model.requests[1].messages, statuses(history)) == (history[:-1], ["ok"])
    assert (len(model.requests), len(refund.runs)) == (2, 1)
    told = [(turn.reason, turn.steered_by) for turn in heard.calls]
    assert told == [("steered", second.id), ("steered", third.id), (None, None)]
    assert await verify_store(store) == []


async def test_a_follower_can_resume_anywhere_across_a_takeover(store):
    scripts = ["One", call("look")], ["Tw", Transient()], ["Two"]
    look, policy = Spy("look", (returns := asyncio.Event()).wait), Policy(retry_delay_ms=0)
    async with Runtime(Model(*scripts), store=store, tools=[look], policy=policy) as runtime:
        first = await steer(runtime, "Hi")
        await until(lambda: look.runs)
        await steer(runtime, "More")
        returns.set()
        frames = await frames_of(runtime, first)
        for at, frame in enumerate(frames, 1):
            assert await frames_of(runtime, first, frame.seq) == frames[at:]
        own = [frame async for frame in runtime.follow(first.id, onward=False)]
    assert fold(frames) == "One\n\nTwo"
    assert [frame.status for frame in frames if frame.kind == "end"] == ["completed"]
    assert (fold(own), own[-1].status, own[-1].reason) == ("One", "superseded", "steered")


async def test_those_that_come_too_late_start_one_next_turn(store):
    model = Model(["Hel", finishes := asyncio.Event(), "lo"], ["Both"])
    async with Runtime(model, store=store) as runtime:
        await reaches(runtime, first := await steer(runtime, "Hi"), text="Hel")
        late = [await steer(runtime, text) for text in ("One", "Two")]
        finishes.set()
        texts = [(await runtime.wait(turn.id)).text for turn in (first, *late)]
    assert (texts, said(model.requests[-1])) == (["Hello", "Both", "Both"], ["Hi", "One", "Two"])


async def test_a_quiet_time_gathers_a_burst_even_with_no_worker_at_first(store):
    async with Runtime(None, store=store, worker=False) as client:
        burst = [await steer(client, text, quiet_ms=50) for text in "abc"]
    async with Runtime(model := Model(), store=store) as runtime:
        assert {(await runtime.wait(turn.id)).id for turn in burst} == {burst[-1].id}
        waiting = await steer(runtime, "d", quiet_ms=3_600_000)
        assert (await ask(runtime, conversation="other")).status == "completed"
        assert (await runtime.get(waiting.id)).status == "queued"
        with pytest.raises(ValueError, match="quiet_ms"):
            await steer(runtime, "e", quiet_ms=3_600_001)
    assert list(map(said, model.requests)) == [["a", "b", "c"], ["Hi"]]


async def test_one_that_is_withdrawn_or_only_queues_takes_nothing_over(store):
    look = Spy("look", (returns := asyncio.Event()).wait)
    async with Runtime(Model([call("look")], ["Done"]), store=store, tools=[look]) as runtime:
        first = await steer(runtime, "Hi")
        await until(lambda: look.runs)
        await runtime.cancel((await steer(runtime, "Never mind")).id)
        await runtime.submit("chat", "Afterwards")
        returns.set()
        turn = await runtime.wait(first.id)
    assert (turn.id, turn.status) == (first.id, "completed")


async def test_it_is_read_by_a_recovery_in_another_worker(store):
    async with Runtime(Model(["Hel", HANG]), store=store, drain_ms=0) as runtime:
        await reaches(runtime, first := await steer(runtime, "Hi"), text="Hel")
        await steer(runtime, "More")
    async with Runtime(model := Model(), store=store) as runtime:
        assert (await runtime.wait(first.id)).text == "Hello"
    assert list(map(said, model.requests)) == [["Hi", "More"]]
    assert await verify_store(store) == []


@pytest.mark.parametrize("history", [0, 1])
async def test_a_limit_on_the_history_hides_none_of_a_burst(store, history):
    async with Runtime(None, store=store, worker=False) as client:
        burst = [await steer(client, text) for text in "abc"]
    async with Runtime(model := Model(), store=store, history=history) as runtime:
        await runtime.wait(burst[0].id)
        await ask(runtime, "d")
    assert list(map(said, model.requests)) == [list("abc"), list("abcd" if history else "d")]


async def test_a_call_that_was_cut_off_is_not_made_again_after_a_takeover(store):
    async def times_out():
        await steer(runtime, "Hurry")
        raise TimeoutError

    model, refund = Model([call("refund")], [call("refund")], ["Unknown"]), Spy("refund", times_out)
    async with Runtime(model, store=store, tools=[refund]) as runtime:
        turn = await ask(runtime)
    assert ([each.reason for each in turn.calls], len(refund.runs)) == (["repeats_unknown"], 1)
