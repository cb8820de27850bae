"""After two crashes in a row, suspects are narrowed down in groups."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack

import pytest
from controlled import Process, client, controlled, pause
from harness import hang

from turnproof.model import Policy
from turnproof.runtime import ToolCall

REPLY_MS = 5_000


class Service:
    """Restarts at once whenever a turn kills it. A turn's context says when and where it does."""

    def __init__(self, store, **policy):
        self.store, self.policy, self.calls = store, Policy(**policy), Counter()
        self.killed = asyncio.Event()

    async def kill(self, n=0):
        self.killed.set()
        await hang()

    async def respond(self, request):
        self.calls[request.conversation] += 1
        if request.context == "in a tool":
            yield ToolCall("kill", {"n": len(request.messages)})  # or it would be declined
            return
        await pause(request.context["ms"])
        if request.context.get("kills"):
            await self.kill()
        yield "Hello"

    def process(self):
        return Process(self.respond, self.store, policy=self.policy, tools=[self.kill])

    async def crash_twice(self, web, contexts):
        turns = await asyncio.gather(
            *(web.submit(f"chat-{n}", "Hi", context=each) for n, each in enumerate(contexts))
        )
        for _ in range(2):
            async with Process(hang, self.store, policy=self.policy) as dying:
                await pause(1_000)
                await dying.crash()
        return turns

    async def endings(self, contexts):
        async with client(self.store) as web:
            turns = await self.crash_twice(web, contexts)
            ended = asyncio.gather(*(web.wait(turn.id) for turn in turns))
            while not ended.done():
                async with self.process() as process:
                    killed = asyncio.create_task(self.killed.wait())
                    await asyncio.wait([ended, killed], return_when=asyncio.FIRST_COMPLETED)
                    killed.cancel()
                    await process.crash()
                self.killed.clear()
            return [turn.reason or turn.status for turn in await ended]


def innocents(count, ms=REPLY_MS):
    return [{"ms": ms}] * count


@pytest.mark.parametrize(
    ("count", "workers"),
    [(100, 1), (30, 3), pytest.param(1_000, 1, marks=pytest.mark.thorough)],
)
@controlled
async def test_innocent_suspects_are_answered_within_four_reply_times(store, count, workers):
    service = Service(store, max_attempts=4)
    async with client(store) as web, AsyncExitStack() as stack:
        turns = await service.crash_twice(web, innocents(count))
        for _ in range(workers):
            await stack.enter_async_context(service.process())
        await pause(4 * REPLY_MS)
        assert len(await web.turns(status="completed", limit=count)) == count
        assert (await web.record(turns[-1])).recoveries == 2


KILLER = {"ms": 100, "kills": True}


@pytest.mark.parametrize(
    ("killers", "policy", "reason"),
    [
        ([KILLER], {}, "max_attempts_exceeded"),
        ([KILLER], {"max_attempts": 4}, "max_attempts_exceeded"),
        ([KILLER], {"max_attempts": 2}, "max_attempts_exceeded"),
        ([KILLER], {"max_recoveries": 3}, "max_recoveries_exceeded"),
        ([KILLER, KILLER], {"max_attempts": 4}, "max_attempts_exceeded"),
        (["in a tool"], {"max_attempts": 4}, "max_attempts_exceeded"),
    ],
)
@controlled
async def test_a_killer_fails_and_every_neighbour_is_answered(store, killers, policy, reason):
    service = Service(store, **policy)
    endings = await service.endings([*innocents(6), *killers, *innocents(6)])
    assert endings == ["completed"] * 6 + [reason] * len(killers) + ["completed"] * 6


@controlled
async def test_a_killer_that_kills_late_spends_no_neighbours_time_to_the_end(store):
    service = Service(store, no_progress_timeout_ms=20_000)
    endings = await service.endings([{"ms": 9_500, "kills": True}, *innocents(29, 11_000)])
    assert endings == ["no_progress_timeout"] + ["completed"] * 29


@pytest.mark.thorough
@controlled
async def test_a_killer_among_a_hundred_costs_most_of_them_no_further_attempt(store):
    service = Service(store, max_attempts=4)
    endings = await service.endings([KILLER, *innocents(99)])
    assert endings == ["max_attempts_exceeded"] + ["completed"] * 99
    assert Counter(service.calls.values())[1] >= 66
