"""A turn that waits for a person, and the messages that go ahead of it."""

import asyncio

import pytest
from harness import Hook, Model, Spy, ask, by_message, call, reaches, results, until

from turnproof.runtime import Busy, Checkpoint, Conflict, Runtime
from turnproof.runtime.replay import verify_store
from turnproof.runtime.transcript.calls import NEVER_STARTED, PENDING

REFUND = [call("refund", order=7)]


def texts(request):
    return [message.text for message in request.messages if message.text]


async def waiting(runtime, text="refund"):
    return await reaches(runtime, await runtime.submit("chat", text), status="waiting")


async def approve(runtime, turn, **options):
    return await runtime.decide(turn.id, turn.pending[0].key, approve=True, **options)


@pytest.mark.parametrize("if_busy", ["queue", "steer"])
async def test_messages_are_answered_meanwhile_and_the_result_comes_after_them(store, if_busy):
    model = Model(REFUND, ["Not yet"], ["Refunded"], ["Yes"])
    refund, heard = Spy("refund", needs_approval=True), Hook()
    async with Runtime(model, store=store, tools=[refund], on_outcome=heard) as runtime:
        first = await waiting(runtime)
        assert (await ask(runtime, "Done?", if_busy=if_busy)).text == "Not yet"
        assert [turn.id for turn in await runtime.turns(status="waiting")] == [first.id]
        await approve(runtime, first, by="bob")
        first = await runtime.wait(first.id)
        await ask(runtime, "Now?")
        await until(lambda: len(heard.calls) == 3)
    assert (first.text, first.calls[0].decided_by, len(refund.runs)) == ("Refunded", "bob", 1)
    assert list(map(texts, model.requests[1:])) == [
        ["refund", PENDING, "Done?"],
        ["Done?", "Not yet", "refund", "done"],
        ["Done?", "Not yet", "refund", "done", "Refunded", "Now?"],
    ]
    assert [turn.text for turn in heard.calls] == ["Not yet", "Refunded", "Yes"]
    assert await verify_store(store) == []


async def test_a_message_that_is_queued_already_goes_ahead_once_the_turn_waits(store):
    model = Model([asks := asyncio.Event(), *REFUND], ["Second"])
    async with Runtime(model, store=store, tools=[Spy("refund", needs_approval=True)]) as runtime:
        first, second = [await runtime.submit("chat", text) for text in ("One", "Two")]
        asks.set()
        assert (await runtime.wait(second.id)).text == "Second"
        assert (await runtime.get(first.id)).status == "waiting"
        with pytest.raises(Busy):
            await runtime.submit("chat", "Three", if_busy="reject")
        with pytest.raises(Conflict, match="has not ended"):
            await runtime.summarize(second.id, "All is well.")


async def test_turns_that_are_ready_again_wait_for_the_one_that_runs(store):
    def alone(_):
        running.append(sum(model.running for model in models.values()))

    finishes, running = asyncio.Event(), []
    models = {
        "a": Model([call("refund", order=1)], [alone, "A"]),
        "b": Model([call("refund", order=2)], [alone, "B"]),
        "c": Model(["C", finishes]),
        "d": Model([alone, "D"]),
    }
    refund, heard = Spy("refund", needs_approval=True), Hook()
    options = {"store": store, "tools": [refund], "on_outcome": heard}
    async with Runtime(by_message(**models), **options) as runtime:
        a, b = await waiting(runtime, "a"), await waiting(runtime, "b")
        await reaches(runtime, await runtime.submit("chat", "c"), text="C")
        for turn in b, a:
            await approve(runtime, turn)
        await runtime.submit("chat", "d")
        await ask(runtime, "d", conversation="other")
        assert refund.runs == []
        running.clear()
        finishes.set()
        await until(lambda: len(heard.calls) == 5)
    assert [turn.text for turn in heard.calls[1:]] in (list("CABD"), list("ACBD"), list("ABCD"))
    assert running == [1, 1, 1]
    assert await verify_store(store) == []


async def test_the_last_turn_wakes_the_one_that_it_has_overtaken(store):
    model = Model(REFUND, ["Soon", finishes := asyncio.Event()], ["Refunded"])
    async with Runtime(model, store=store, tools=[Spy("refund", needs_approval=True)]) as runtime:
        first = await waiting(runtime)
        await reaches(runtime, await runtime.submit("chat", "When?"), text="Soon")
        await approve(runtime, first)
        finishes.set()
        assert (await runtime.wait(first.id)).text == "Refunded"


@pytest.mark.parametrize("idempotent", [False, True])
async def test_nobody_is_asked_to_approve_the_same_call_twice(store, idempotent):
    model = Model(REFUND, [*REFUND, call("refund", order=8)])
    refund = Spy("refund", needs_approval=True, idempotent=idempotent)
    async with Runtime(model, store=store, tools=[refund]) as runtime:
        await waiting(runtime)
        again = await waiting(runtime, "Please refund")
    told = [(each.status, each.reason) for each in again.calls]
    assert told == [("error", "repeats_pending"), ("awaiting_approval", None)]


async def test_a_service_may_still_close_what_the_user_has_moved_on_from(store):
    model = Model(REFUND, ["Fine"])
    async with Runtime(model, store=store, tools=[Spy("refund", needs_approval=True)]) as runtime:
        first = await waiting(runtime)
        assert not await runtime.supersede_waiting("chat")
        await ask(runtime, "Never mind")
        assert await runtime.supersede_waiting("chat")
        assert (await runtime.wait(first.id)).status == "superseded"
        await ask(runtime, "Well?")
    assert results(model.requests[-1].messages) == [("denied", NEVER_STARTED)]


@pytest.mark.parametrize("history", [None, 1])
@pytest.mark.parametrize("order", ["ab", "ba"])
async def test_later_turns_read_and_go_on_from_the_one_that_ran_last(store, order, history):
    model = Model(REFUND, [call("refund", order=8)], *([Checkpoint(n), n] for n in order), ["c"])
    refund = Spy("refund", needs_approval=True)
    async with Runtime(model, store=store, tools=[refund], history=history) as runtime:
        turns = {name: await waiting(runtime, name) for name in "ab"}
        for name in order:
            await runtime.wait((await approve(runtime, turns[name])).id)
        await ask(runtime, "c")
    read = [text for name in order[-(history or 2) :] for text in (name, "done", name)]
    assert (texts(model.requests[-1]), model.requests[-1].checkpoint) == ([*read, "c"], order[-1])


async def test_a_call_that_has_left_the_history_is_still_not_asked_for_twice(store):
    model, refund = Model(REFUND, REFUND, ["Soon"]), Spy("refund", needs_approval=True)
    async with Runtime(model, store=store, tools=[refund], history=0) as runtime:
        await waiting(runtime)
        assert (await ask(runtime)).calls[0].reason == "repeats_pending"
