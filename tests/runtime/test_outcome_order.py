"""One conversation's outcomes reach `on_outcome` in order."""

from controlled import FaultyStore, Process, client, controlled, pause
from harness import HANG, Model, ask, until

from turnproof.runtime.replay import verify_store


@controlled
async def test_a_slow_or_failing_call_holds_back_only_its_own_conversation(store):
    heard, failures = [], [ValueError()] * 3

    async def on_outcome(turn):
        if turn.context == "fails" and failures:
            raise failures.pop()
        await pause(5_000 if turn.context == "slow" else 0)
        heard.append(turn.context)

    one, two = (Process(Model(), store, on_outcome=on_outcome) for _ in range(2))
    async with one, two:
        for runtime, context in (one, "slow"), (two, "fails"), (one, 3), (two, 4):
            await ask(runtime, context=context)
        await ask(one, conversation="other", context="other")
        await until(lambda: len(heard) == 5)
    assert heard == ["other", "slow", "fails", 3, 4]
    assert await verify_store(FaultyStore(store)) == []


@controlled
async def test_the_order_outlasts_a_crash_and_a_cancel_of_many(store):
    heard = []

    async def on_outcome(turn):
        await pause(1_000 - 100 * turn.context)
        heard.append(turn.context)

    async with client(store) as web:
        async with Process(Model([HANG]), store, on_outcome=on_outcome) as runtime:
            for number in range(5):
                await runtime.submit("chat", "Hi", context=number)
            await web.cancel_all("chat")
            await until(lambda: heard)
            await runtime.crash()
        async with Process(Model(), store, on_outcome=on_outcome):
            await until(lambda: 4 in heard)
    assert list(dict.fromkeys(heard)) == [0, 1, 2, 3, 4]
