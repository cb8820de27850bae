"""Deleted means deleted. tests/store/test_sqlite_files.py looks into the files."""

import asyncio
import threading

import pytest
from controlled import DAY_MS, FaultyStore, Process, client, controlled, pause, skip_time
from harness import HANG, Hook, Model, Spy, ask, by_message, call, pairs, reaches, until

from turnproof.runtime import (
    BlockingClient,
    Conflict,
    Deleted,
    Message,
    NotFound,
    Runtime,
    Tool,
    Usage,
)
from turnproof.runtime.replay import verify_store

PAYING = ["Secret.", Usage(3, 5), call("look", what="secret")], [Usage(7, 1), "Secret", HANG]


@controlled
async def test_a_key_that_comes_again_is_refused_for_thirty_days(store):
    async with Process(model := Model(), store) as runtime:
        first = await ask(runtime, key="k")
        await runtime.delete("chat")
        skip_time(29 * DAY_MS)
        with pytest.raises(Deleted):
            await runtime.submit("chat", "Hi", key="k")
        for seen in "k", first.id:
            with pytest.raises(Conflict, match="has been deleted"):
                await runtime.submit("chat", "And?", key="new", follows=seen)
        assert (await runtime.conversations(), len(model.requests)) == ([], 1)
        assert (await ask(runtime, conversation="other", key="k")).text == "Hello"
        skip_time(2 * DAY_MS)
        await pause(10_000)
        assert await runtime.store.read(lambda tx: tx.run("first_expiry")) == [(None,)]
        assert (await ask(runtime, key="k")).text == "Hello"


@pytest.mark.parametrize("on_outcome", [None, Hook(HANG)])
@pytest.mark.parametrize("head_start", range(6))
@controlled
async def test_no_retry_that_races_a_deletion_survives_it(store, on_outcome, head_start):
    async def retry():
        for _ in range(head_start):
            await asyncio.sleep(0)
        await runtime.retry(failed.id)

    model = Model([ValueError()], [HANG])
    async with Process(model, store, on_outcome=on_outcome, drain_ms=0) as runtime:
        failed = await ask(runtime)
        _, raised = await asyncio.gather(runtime.delete("chat"), retry(), return_exceptions=True)
        assert raised is None or type(raised) is NotFound
        assert await runtime.messages("chat") == await runtime.turns() == []


@controlled
async def test_on_outcome_hears_of_what_was_cut_short_without_its_text(store):
    model, heard = by_message(Model(), secret=Model(*PAYING)), Hook()
    async with Process(model, store, tools=[Spy("look")], on_outcome=heard) as runtime:
        turn = await runtime.submit("chat", "secret", context={"user": "ann"}, tenant="acme")
        queued = await runtime.submit("chat", "Hi")
        await reaches(runtime, turn, usage=Usage(10, 6), text="Secret.\n\nSecret")
        assert await runtime.delete("chat") == 2
        assert await runtime.store.read(lambda tx: tx.turns([turn.id, queued.id])) == []
    assert [(t.id, t.status, t.deleted) for t in heard.calls] == [
        (turn.id, "cancelled", True),
        (queued.id, "cancelled", True),
    ]
    told = heard.calls[0]
    assert (told.usage, told.context, told.tenant) == (Usage(10, 6), {"user": "ann"}, "acme")
    assert [(each.name, each.status) for each in told.calls] == [("look", "ok")]
    assert "secret" not in str(told).lower()


@controlled
async def test_it_hears_later_if_no_worker_runs_and_nobody_else_sees_the_turn(store):
    async with client(store) as web:
        async with Process(Model([Usage(1, 2), "Hel", HANG]), store, on_outcome=Hook(), drain_ms=0):
            turn = await reaches(web, await web.submit("chat", "Hi", context="secret"), text="Hel")
        assert (await web.delete("chat"), await web.delete("chat")) == (1, 0)
        assert await web.turns() == await web.conversations() == await web.exchanges("chat") == []
        assert await web.turns(status="cancelled") == await web.turns(prefix="ch") == []
        assert await web.exchange("chat") is await web.exchange("chat", turn_id=turn.id) is None
        for asking in web.get, web.wait, web.retry, web.cancel, web.path:
            with pytest.raises(NotFound):
                await asking(turn.id)
        assert await verify_store(FaultyStore(store)) == []
        await web.import_history("chat", [Message("system", "Be kind.")])
        async with Process(model := Model(), store, on_outcome=(heard := Hook())):
            await ask(web, "Afresh")
            await until(lambda: len(heard.calls) == 2)
    assert [(t.usage, t.context, t.deleted) for t in heard.calls] == [
        (Usage(1, 2), None, True),
        (Usage(), None, False),
    ]
    assert pairs(model.requests[0].messages) == [("system", "Be kind."), ("user", "Afresh")]


@pytest.mark.parametrize("timeout_ms", [1, 60_000], ids=["timed out", "running"])
async def test_it_waits_for_a_thread_in_another_runtime(store, caplog, timeout_ms):
    began, may_end, paid = threading.Event(), threading.Event(), []

    def pay():
        began.set()
        may_end.wait()
        paid.append(7)

    model, tools = Model([call("pay")], ["Hel", HANG]), [Tool(pay, timeout_ms=timeout_ms)]
    async with (
        Runtime(model, store=store, tools=tools),
        Runtime(None, store=store, worker=False) as web,
    ):
        turn = await web.submit("chat", "Hi")
        await until(began.is_set)
        if timeout_ms == 1:
            await reaches(web, turn, text="Hel")
        deleting = asyncio.create_task(web.delete("chat"))
        await asyncio.wait([deleting], timeout=0.5)
        may_end.set()
        assert (deleting.done(), await deleting, paid) == (False, 1, [7])
    assert "Its calls: 'pay' (unknown)" in caplog.text


@pytest.mark.parametrize("plain", [False, True])
async def test_a_tool_may_delete_its_own_conversation(store, plain):
    done = []

    async def forget():
        await runtime.delete("chat")

    def forget_in_a_thread():
        with BlockingClient(runtime) as own:
            done.append(own.delete("chat"))

    tool = Tool(forget_in_a_thread if plain else forget, name="forget")
    async with Runtime(Model([call("forget")]), store=store, tools=[tool]) as runtime:
        with pytest.raises(NotFound):
            await ask(runtime)
        await until(lambda: done == [1] or not plain)


@pytest.mark.parametrize("prefix", ["user-1", "u", "Zoë"])
@controlled
async def test_a_prefix_that_ends_inside_a_name_is_refused(store, prefix):
    async with Process(Model(), store) as runtime:
        await ask(runtime, conversation=f"{prefix}2/a")
        with pytest.raises(ValueError, match="separator"):
            await runtime.delete_by_prefix(prefix)
        assert len(await runtime.conversations()) == 1


@controlled
async def test_an_import_that_comes_again_does_not_bring_it_back(store):
    history = [Message("user", "Hi"), Message("assistant", "Hello")]
    async with Process(Model(), store) as runtime:
        await ask(runtime)
        await runtime.delete("chat")
        await runtime.import_history("chat", history)  # the first, so it repeats nothing
        await runtime.delete("chat")
        with pytest.raises(Deleted):
            await runtime.import_history("chat", history)
        assert await runtime.turns() == []
