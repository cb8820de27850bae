"""Limits on tokens: a turn's, and a service's own."""

import asyncio

import pytest
from harness import HANG, Hook, Model, Spy, ask, call, ending, frames_of, reaches, until

from turnproof.runtime import Policy, Runtime, Transient, Usage
from turnproof.runtime.errors import OUT_OF_TOKENS, REFUSED
from turnproof.runtime.replay import verify_store

POLICY = Policy(max_tokens=250, retry_delay_ms=0)
USED = Usage(100, 10)


@pytest.mark.parametrize("ends_with", [call("look"), Transient()], ids=["calls", "recoveries"])
async def test_no_request_starts_once_the_tokens_are_spent(store, ends_with):
    model, look = Model([USED, ends_with]), Spy("look", idempotent=True)
    async with Runtime(model, store=store, policy=POLICY, tools=[look]) as runtime:
        turn = await ask(runtime)
        assert (await frames_of(runtime, turn))[-1].message == turn.message == OUT_OF_TOKENS
    assert (turn.status, turn.reason) == ("failed", "max_tokens_exceeded")
    assert (len(model.requests), turn.usage) == (3, Usage(300, 30))
    assert len(look.runs) == (0 if isinstance(ends_with, Transient) else 2)
    assert await verify_store(store) == []


async def test_an_answer_that_passes_the_limit_is_kept(store):
    async with Runtime(Model([Usage(300, 1), "Hello"]), store=store, policy=POLICY) as runtime:
        assert (await ask(runtime)).status == "completed"


async def test_tokens_count_across_workers_and_after_a_cancel(store):
    model = Model([Usage(125, 0), HANG])
    for used in 125, 250:
        async with Runtime(model, store=store, policy=POLICY, drain_ms=0) as runtime:
            turn = await runtime.submit("chat", "Hi", key="once")
            await reaches(runtime, turn, usage=Usage(used, 0))
    async with Runtime(model, store=store, policy=POLICY) as runtime:
        assert await ending(runtime, turn) == ("failed", "max_tokens_exceeded", "")
        await reaches(runtime, turn := await runtime.submit("chat", "Hi"), usage=Usage(125, 0))
        assert (await runtime.cancel(turn.id)).usage == Usage(125, 0)
    assert len(model.requests) == 3


async def test_a_service_keeps_a_customer_within_a_limit_across_parallel_chats(store):
    def reserve(turn):
        others = sum(tokens for turn_id, tokens in spent.items() if turn_id != turn.id)
        wanted = turn.usage.input_tokens + turn.usage.output_tokens + 110
        if others + wanted > 300:
            return "Your plan is used up."
        spent[turn.id] = wanted
        return None

    spent = {}
    async with Runtime(Model([USED, "Hello"]), store=store, on_request=reserve) as runtime:
        turns = await asyncio.gather(*(ask(runtime, conversation=f"c{n}") for n in range(12)))
    assert sum(turn.usage.input_tokens + turn.usage.output_tokens for turn in turns) == 220
    refused = [(turn.reason, turn.message) for turn in turns if turn.status == "failed"]
    assert refused == [("request_refused", "Your plan is used up.")] * 10
    assert await verify_store(store) == []


async def test_no_request_is_made_until_the_hook_has_answered(store):
    asked, model = Hook(ValueError(), None, False), Model([call("look")])
    options = {"policy": POLICY, "tools": [Spy("look")], "on_request": asked}
    async with Runtime(model, store=store, **options) as runtime:
        turn = await ask(runtime)
    assert (len(asked.calls), len(model.requests), turn.message) == (3, 1, REFUSED)


async def test_a_deleted_turn_tells_its_tokens(store):
    async with Runtime(Model([USED, HANG]), store=store, on_outcome=(heard := Hook())) as runtime:
        await reaches(runtime, await runtime.submit("chat", "Hi"), usage=USED)
        await runtime.delete("chat")
        await until(lambda: heard.calls)
    assert (heard.calls[0].deleted, heard.calls[0].usage) == (True, USED)
