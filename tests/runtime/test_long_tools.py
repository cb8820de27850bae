"""A tool's progress and checkpoints."""

import asyncio
import threading

import pytest
from harness import Model, ask, call, frames_of, hang, reaches, until

from turnproof.runtime import Policy, Runtime, Tool, current_call, limits
from turnproof.runtime.replay import verify_store

EXPORT = [call("export")], ["Done"]


async def test_clients_see_the_latest_progress_while_the_tool_runs(store):
    async def export():
        for done in range(1, 1001):
            current_call().report({"done": done})
        await go_on.wait()

    async def progress():
        return [each.progress for each in (await runtime.get(turn.id)).calls] == [{"done": 1000}]

    go_on = asyncio.Event()
    async with Runtime(Model(*EXPORT), store=store, tools=[Tool(export)]) as runtime:
        turn = await runtime.submit("chat", "Hi")
        await until(progress)
        go_on.set()
        shown = [f.data["progress"] for f in await frames_of(runtime, turn) if f.kind == "progress"]
    assert shown == [{"done": 1}, {"done": 1000}]
    assert await verify_store(store) == []


async def test_the_last_report_is_kept_when_the_call_ends(store):
    async def export():
        for done in range(3):
            current_call().report(done)

    async with Runtime(Model(*EXPORT), store=store, tools=[Tool(export)]) as runtime:
        assert (await ask(runtime)).calls[0].progress == 2


@pytest.mark.parametrize("is_plain", [False, True])
async def test_each_new_worker_goes_on_from_the_checkpoint(store, is_plain):
    pages, released = [], threading.Event()

    async def export():
        pages.append(page := current_call().checkpoint or 0)
        await current_call().save(page + 1)
        saved.append(page)
        return page if page == 3 else await hang()

    def plain_export():
        pages.append(page := current_call().checkpoint or 0)
        current_call().save(page + 1)
        saved.append(page)
        return page if page == 3 else released.wait()

    tool = Tool(plain_export if is_plain else export, name="export", idempotent=True)
    model = Model(*EXPORT)
    try:
        for page in range(4):
            saved = []
            async with Runtime(model, store=store, tools=[tool], drain_ms=0) as runtime:
                turn = await runtime.submit("chat", "Hi", key="once")
                await until(lambda saved=saved: saved)
                if page == 3:
                    turn = await reaches(runtime, turn, status="completed")
    finally:
        released.set()
    assert (pages, turn.calls[0].result) == ([0, 1, 2, 3], 3)


async def test_checkpoints_renew_the_budget_of_a_tool_whose_worker_keeps_dying(store):
    async def export():
        await current_call().save(page := (current_call().checkpoint or 0) + 1)
        if page < 6:
            [job] = (t for t in asyncio.all_tasks() if "ToolJob.run" in str(t))
            job.cancel()
            await hang()
        return page

    tools, policy = [Tool(export, idempotent=True)], Policy(retry_delay_ms=0, max_attempts=2)
    async with Runtime(Model(*EXPORT), store=store, tools=tools, policy=policy) as runtime:
        turn = await ask(runtime)
    assert (turn.status, turn.calls[0].result) == ("completed", 6)


@pytest.mark.parametrize("value", ["x" * (limits.PROGRESS_CHARACTERS + 1), object()])
async def test_progress_that_cannot_be_shown_is_an_error_in_the_tool(store, value):
    async def export():
        with pytest.raises((TypeError, ValueError)):
            current_call().report(value)
        return "went on"

    async with Runtime(Model(*EXPORT), store=store, tools=[Tool(export)]) as runtime:
        assert (await ask(runtime)).calls[0].result == "went on"
