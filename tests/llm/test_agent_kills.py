"""The pydantic-ai agents of examples/ and the README, through real SIGKILLs."""

import asyncio
import json
import signal

import pytest
from agent_workers import HANGS, SLOW, TIMES_OUT, Nursery
from harness import calls_reach, frames_of, reaches, until
from processes import Log
from provider import Provider, Refusal
from provider_wires import Call, Reply

from turnproof.runtime import Runtime
from turnproof.runtime.replay import verify_store
from turnproof.runtime.transcript.text import fold


@pytest.fixture(scope="module")
def nursery():
    with Nursery() as nursery:
        yield nursery


def asks(name, order, id):
    return Call(name, json.dumps({"order": order}), id)


async def test_a_kill_at_each_point_repeats_no_effect_and_no_text(nursery, tmp_path):
    store, log = str(tmp_path / "turns.db"), Log(tmp_path / "log")

    def start():
        nursery.start(url=provider.url, store=store, log=str(log.file))

    def orders(tool):
        return sorted(line["order"] for line in log.read(tool))

    async def approve_all():
        pending = (await reaches(client, turn, status="waiting")).pending
        await client.decide_all(turn.id, {call.key: True for call in pending})

    async with Provider("chat") as provider, Runtime(None, store=store, worker=False) as client:
        provider.script += [
            Reply("Let me see about", end="hang"),
            # After each kill the model says something else. Two of these calls are the same.
            Reply(
                "Checking. ", asks("lookup", 7, "a"), asks("refund", 7, "b"), asks("refund", 7, "c")
            ),
            Reply(end="hang"),
            Reply("One more. ", asks("refund", HANGS, "d"), asks("lookup", 8, "e")),
            Refusal(503),
            Reply("All done."),
        ]
        turn = await client.submit("chat", "Refund my orders.")
        try:
            start()
            await reaches(client, turn, text="Let me see about")
            nursery.kill()  # in the middle of the text

            start()
            await calls_reach(client, turn, "ok", "awaiting_approval", "awaiting_approval")
            await reaches(client, turn, status="waiting")
            nursery.kill()  # awaiting approval
            assert orders("refund") == []
            await approve_all()

            start()
            await until(lambda: len(provider.requests) == 3)
            nursery.kill()  # after the tools
            assert orders("refund") == [7, 7]

            start()
            await calls_reach(client, turn, "ok", "ok", "ok", "awaiting_approval", "ok")
            await approve_all()
            await until(lambda: log.read("refund", order=HANGS))
            nursery.kill()  # inside a tool

            start()
            turn = await reaches(client, turn, status="completed")
        finally:
            nursery.kill()
        assert turn.text == fold(await frames_of(client, turn)) == "Checking. One more. All done."

    assert [call.status for call in turn.calls] == ["ok", "ok", "ok", "unknown", "ok"]
    assert (orders("lookup"), orders("refund")) == ([7, 8], [7, 7, HANGS])
    ran = [line["key"] for line in (*log.read("lookup"), *log.read("refund"))]
    assert sorted(ran) == [call.key for call in turn.calls]
    told = json.dumps(provider.requests[-1])
    assert (told.count("Refunded."), told.count("may or may not")) == (2, 1)
    assert (provider.complaints, len(provider.requests)) == ([], 6)
    assert await verify_store(store) == []


async def test_the_readmes_agent_pays_one_refund_whatever_befalls_it(nursery, tmp_path):
    def start():
        nursery.start(readme=str(tmp_path), url=provider.url)

    def pays(order):
        return Reply(asks("refund", order, f"call{len(provider.script)}"))

    def paid():
        return [line["order"] for line in log.read("refund")]

    log = Log(tmp_path / "log")
    async with Provider("responses") as provider:
        for order in SLOW, HANGS, HANGS, TIMES_OUT, TIMES_OUT, HANGS:
            provider.script.append(pays(order))
        provider.script.append(Reply("Done."))
        try:
            start()
            await until(paid)
            nursery.signal(signal.SIGTERM)  # a deploy, while the refund is under way
            await until(lambda: log.read("log"))
            (tmp_path / "go on").touch()
            assert await asyncio.to_thread(nursery.wait) == -signal.SIGTERM
            start()
            await until(lambda: HANGS in paid())
            nursery.kill()
            for _ in range(2):  # the second sends the same message again
                start()
                assert await asyncio.to_thread(nursery.wait) == 0
        finally:
            nursery.kill()
    assert "may or may not" not in json.dumps(provider.requests[1])
    assert (paid(), provider.complaints) == ([SLOW, HANGS, TIMES_OUT], [])
    assert [line["text"] for line in log.read("said")] == ["Done."] * 2
