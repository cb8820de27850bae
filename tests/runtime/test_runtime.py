"""The interface of `Runtime`, a sentence at a time."""

import asyncio
import contextvars
from pathlib import Path

import pytest
from controlled import DAY_MS, Process, client, controlled, pause, skip_time
from harness import (
    HANG,
    Model,
    answered,
    ask,
    by_message,
    ending,
    frames_of,
    pairs,
    reaches,
    until,
)

from turnproof.runtime import (
    Busy,
    Conflict,
    NotFound,
    Policy,
    Request,
    Runtime,
    Usage,
)
from turnproof.runtime.read.reader import FRAMES_AT_ONCE
from turnproof.runtime.transcript.text import fold

CANCELLED = ("cancelled", "user_cancelled")
SUPERSEDED = ("superseded", "conversation_changed")


async def test_a_message_is_answered_and_remembered(store):
    model = Model(["Hel", "lo"])
    async with Runtime(model, store=store, policy=Policy()) as runtime:
        turn = await runtime.submit("chat-1", "Hi", key="msg-1", context={"reply_to": 7})
        assert await ending(runtime, turn) == answered("Hello")
    assert (type(turn.id), turn.conversation, turn.context) == (str, "chat-1", {"reply_to": 7})
    [request] = model.requests
    assert request == Request(turn.id, "chat-1", request.messages, {"reply_to": 7}, "first", "")
    assert pairs(request.messages) == [("user", "Hi")]
    async with Runtime(model, store=store) as runtime:
        assert pairs(await runtime.messages("chat-1")) == [("user", "Hi"), ("assistant", "Hello")]
        assert await runtime.messages("another") == []
    assert len(model.requests) == 1


async def test_everything_but_the_responder_has_a_default(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with Runtime(Model()) as runtime:
        assert (await ask(runtime)).text == "Hello"
    assert Path("turns.db").exists()


class Words:
    """An async iterator that is no generator."""

    def __init__(self, request):
        self.left = ["lo", "Hel"]

    def __aiter__(self):
        return self

    async def __anext__(self):
        if not self.left:
            raise StopAsyncIteration
        return self.left.pop()


async def open_a_stream(request):
    return Words(request)


@pytest.mark.parametrize("respond", [Words, open_a_stream])
async def test_a_responder_is_any_callable_that_gives_an_async_iterator(store, respond):
    async with Runtime(respond, store=store) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered("Hello")


@controlled
async def test_a_runtime_without_a_worker_runs_nothing_and_follows_one_that_has(store):
    idle = Model()
    async with Process(idle, store, worker=False) as web:
        turn = await web.submit("chat", "Hi")
        reading = asyncio.create_task(ending(web, turn))
        await pause(2_000)
        assert (await web.get(turn.id)).status == "queued"
        async with Process(Model(["a", 100, "b"]), store):
            assert await reading == answered("ab")
    assert idle.requests == []


@controlled
async def test_the_same_key_gives_the_same_turn_within_a_conversation(store):
    model = Model()
    async with Process(model, store) as runtime, client(store) as web:
        sends = [r.submit("chat", "Hi", key="k") for r in (runtime, runtime, web, web)]
        [turn_id] = {turn.id for turn in await asyncio.gather(*sends)}
        await runtime.wait(turn_id)
        again = await runtime.submit("chat", "Hi", key="k", if_busy="supersede")
        assert (again.id, again.status, again.text) == (turn_id, "completed", "Hello")
        assert len(model.requests) == 1
        assert (await runtime.submit("elsewhere", "Hi", key="k")).id != turn_id


@controlled
async def test_a_conversation_runs_one_turn_at_a_time_and_each_sees_only_its_past(store):
    at_once = []
    model = Model([lambda _: at_once.append(model.running), 50, "ok"])
    async with Process(model, store) as runtime, Process(model, store) as other:
        turns = [
            await r.submit("chat", text)
            for r, text in zip((runtime, other) * 2, "abcd", strict=True)
        ]
        await runtime.wait(turns[-1].id)
    assert at_once == [1] * 4
    assert [request.turn_id for request in model.requests] == [turn.id for turn in turns]
    assert pairs(model.requests[1].messages) == [("user", "a"), ("assistant", "ok"), ("user", "b")]


@controlled
async def test_a_busy_conversation_can_reject_a_message_but_not_a_repeat(store):
    async with Process(Model([500, "ok"]), store) as runtime:
        turn = await runtime.submit("chat", "a", key="k", if_busy="reject")
        with pytest.raises(Busy, match=turn.id):
            await runtime.submit("chat", "b", if_busy="reject")
        assert (await runtime.submit("chat", "a", key="k", if_busy="reject")).id == turn.id
        await runtime.wait(turn.id)
        await ask(runtime, "c", if_busy="reject")
        assert [message.text for message in await runtime.messages("chat")] == [
            "a",
            "ok",
            "c",
            "ok",
        ]


@controlled
async def test_a_superseding_message_ends_those_before_it_and_sees_them(store):
    model = Model(["Hel", HANG], ["ok"])
    async with Process(model, store) as runtime:
        running, queued = await runtime.submit("chat", "a"), await runtime.submit("chat", "b")
        await reaches(runtime, running, text="Hel")
        last = await ask(runtime, "c", if_busy="supersede")
        assert await ending(runtime, running) == (*SUPERSEDED, "Hel")
        assert await ending(runtime, queued) == (*SUPERSEDED, "")
        assert (await runtime.record(queued)).superseded_by == last.id
    assert (last.text, model.running) == ("ok", 0)
    assert [message.text for message in model.requests[1].messages] == ["a", "Hel", "b", "c"]


@controlled
async def test_a_request_holds_failed_turns_but_none_cancelled_while_queued(store):
    model = Model([200, ValueError()], [HANG], ["ok"])
    async with Process(model, store) as runtime:
        _, withdrawn, stopped, last = [await runtime.submit("chat", text) for text in "abcd"]
        await runtime.cancel(withdrawn.id)
        await reaches(runtime, stopped, status="running")
        await runtime.cancel(stopped.id)
        await runtime.wait(last.id)
    assert [message.text for message in model.requests[-1].messages] == ["a", "c", "d"]


@pytest.mark.parametrize("if_busy", ["queue", "supersede", "reject"])
@pytest.mark.parametrize("ended", [True, False])
@controlled
async def test_a_replaced_turn_stays_stored_and_leaves_the_history(store, ended, if_busy):
    model = Model(["1"], ["2"] if ended else ["2", HANG], ["3"])
    async with Process(model, store) as runtime:
        await ask(runtime, "a")
        old = await reaches(runtime, await runtime.submit("chat", "b"), text="2")
        new = await ask(runtime, "B", replaces=old.id, key="k", if_busy=if_busy)
        assert await ending(runtime, old) == (answered("2") if ended else (*SUPERSEDED, "2"))
        assert (await runtime.submit("chat", "B", replaces=old.id, key="k")).id == new.id
        assert [message.text for message in await runtime.messages("chat")] == ["a", "1", "B", "3"]
    assert [message.text for message in model.requests[-1].messages] == ["a", "1", "B"]


@controlled
async def test_replacing_a_queued_turn_keeps_its_place_behind_the_running_one(store):
    async with Process(Model([500, "1"], ["2"]), store) as runtime:
        _, queued = await runtime.submit("chat", "a"), await runtime.submit("chat", "b")
        await ask(runtime, "B", replaces=queued.id)
        assert [message.text for message in await runtime.messages("chat")] == ["a", "1", "B", "2"]


@controlled
async def test_only_the_latest_turn_can_be_replaced(store):
    async with Process(Model(), store) as runtime:
        first, latest = await ask(runtime), await ask(runtime)
        for conversation, turn_id in ("chat", first.id), ("chat", "none"), ("other", latest.id):
            with pytest.raises(Conflict, match="latest turn"):
                await runtime.submit(conversation, "again", replaces=turn_id)
        assert len(await runtime.messages("chat")) == 4


@controlled
async def test_a_cancel_is_stored_and_harmless_on_an_ended_turn(store):
    async with client(store) as web:
        turn = await web.submit("chat", "Hi")
        assert (await web.cancel(turn.id)).status == "cancelled"
    model = Model()
    async with Process(model, store) as runtime:
        done = await ask(runtime)
        assert await runtime.cancel(done.id) == done
        await runtime.cancel(turn.id)
        assert await ending(runtime, turn) == (*CANCELLED, "")
    assert len(model.requests) == 1


@controlled
async def test_replay_from_any_cursor_folds_to_the_stored_text(store):
    model = Model(["a", 10, "b", 10, ConnectionError()], ["A", 10, "B", 10, "C"])
    async with Process(model, store) as runtime, client(store) as web:
        turn = await runtime.submit("chat", "Hi")
        live = await frames_of(runtime, turn)
        assert [frame.kind for frame in live].count("reset") == 1
        for cursor in range(len(live) + 3):
            assert await frames_of(web, turn, cursor) == live[cursor:]
    assert fold(live) == "ABC"
    assert [f.status for f in live if f.status] == ["running", "recovering", "running", "completed"]


@controlled
async def test_a_slow_or_vanished_reader_holds_up_nobody_and_misses_nothing(store):
    chunks = FRAMES_AT_ONCE + 50
    async with Process(Model([3, "x"] * chunks), store) as runtime:
        turn = await runtime.submit("chat", "Hi")
        slow, vanished = runtime.follow(turn.id), runtime.follow(turn.id)
        frames = [await anext(slow)]
        await anext(vanished)
        await runtime.wait(turn.id)
        frames += [frame async for frame in slow]
        assert len(frames) > FRAMES_AT_ONCE
        assert frames == await frames_of(runtime, turn)
    assert fold(frames) == "x" * chunks


@controlled
async def test_no_more_turns_run_than_concurrency_allows_and_the_oldest_goes_first(store):
    at_once = []
    model = Model([lambda _: at_once.append(model.running), 100, "ok"])
    async with Process(model, store, concurrency=3) as runtime:
        turns = [await runtime.submit(f"chat-{number}", "Hi") for number in range(10)]
        await asyncio.gather(*(runtime.wait(turn.id) for turn in turns))
    assert max(at_once) == 3
    assert [request.turn_id for request in model.requests] == [turn.id for turn in turns]


@pytest.mark.parametrize("ticks", range(1, 5))
async def test_a_cancelled_submit_stores_all_or_nothing_and_spares_its_neighbours(store, ticks):
    model = Model()
    async with Runtime(model, store=store) as runtime:
        cancelled = asyncio.create_task(runtime.submit("a", "Hi", key="k"))
        neighbour = asyncio.create_task(ask(runtime))
        for _ in range(ticks):
            await asyncio.sleep(0)
        cancelled.cancel()
        assert (await neighbour).text == (await ask(runtime, "Hi", "a", key="k")).text == "Hello"
    assert len(model.requests) == 2


async def test_a_responder_does_not_inherit_the_context_of_somebody_elses_request(store):
    user, seen = contextvars.ContextVar("user", default=None), []
    async with Runtime(Model([lambda _: seen.append(user.get()), "ok"]), store=store) as runtime:
        user.set("alice")
        await ask(runtime)
    assert seen == [None]


@controlled
async def test_usage_adds_up_over_attempts(store):
    model = Model([Usage(10, 1), ConnectionError()], [Usage(10, 2), "ok", Usage(0, 3)])
    async with Process(model, store) as runtime:
        assert (await ask(runtime)).usage == Usage(20, 6)


@controlled
async def test_deleting_a_conversation_stops_its_model_wherever_it_runs(store):
    model = Model(["ok"], ["ok"], ["secret", HANG], ["new"])
    async with Process(model, store, concurrency=1) as runtime, client(store) as web:
        kept, done = await ask(runtime, conversation="other"), await ask(runtime)
        running = await reaches(web, await web.submit("chat", "Hi", key="k"), text="secret")
        waiting = asyncio.create_task(runtime.wait((await web.submit("chat", "Hi")).id))
        await pause(10)
        assert await web.delete("chat") == 3
        with pytest.raises(NotFound):
            await waiting
        await until(lambda: not model.running)
        ids = [done.id, running.id]
        left = await web.store.read(lambda tx: [tx.frames(ids), tx.journal(ids), tx.messages(ids)])
        assert not any(left)
        assert (await ask(runtime, key="another")).text == "new"
        assert await web.get(kept.id) == kept


@controlled
async def test_pruning_drops_old_steps_and_keeps_the_history(store):
    async with Process(
        by_message(Model(["a", 10, "b"]), slow=Model(["x", HANG])), store
    ) as runtime:
        old = await ask(runtime, key="k")
        running = await reaches(runtime, await runtime.submit("other", "slow"), text="x")
        skip_time(2 * DAY_MS)
        recent = await ask(runtime)
        assert (await runtime.prune(DAY_MS), await runtime.prune(DAY_MS)) == (1, 0)
        assert [bool(await runtime.journal(t)) for t in (old, recent, running)] == [0, 1, 1]
        frames = await frames_of(runtime, old)
        assert (fold(frames), frames[-1].status) == ("ab", "completed")
        with pytest.raises(Conflict, match="pruned"):
            await frames_of(runtime, old, after=2)
        assert await runtime.submit("chat", "Hi", key="k") == old
        assert len(await runtime.messages("chat")) == 4
