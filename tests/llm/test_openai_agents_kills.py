"""An agent of OpenAI's SDK, through real SIGKILLs before, in and after each kind of effect."""

import asyncio
import json
import multiprocessing
import signal
from contextlib import asynccontextmanager

from harness import frames_of, reaches, until
from openai_team import asks
from openai_workers import HANGS, PRELOADED, work
from processes import Log
from provider import Provider
from provider_wires import Reply, Thought

from turnproof.runtime import Runtime
from turnproof.runtime.replay import verify_store
from turnproof.runtime.transcript.text import fold

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(PRELOADED)


class Story:
    """One turn, whose worker is killed again and again."""

    def __init__(self, provider, client, store, log):
        self.provider, self.client, self.store, self.log = provider, client, store, log

    async def killed_when(self, reached):
        """Runs a new worker until then."""
        worker = FORKS.Process(target=work, args=(self.provider.url, self.store, self.log.file))
        await asyncio.to_thread(worker.start)
        try:
            return await reached
        finally:
            worker.kill()
            await asyncio.to_thread(worker.join)
            assert worker.exitcode == -signal.SIGKILL

    async def killed_in_a_request(self, *script):
        """The last reply is never finished, so its calls are not yet stored."""
        self.provider.script += [*script[:-1], Reply("Let me", *script[-1].parts, end="hang")]
        await self.killed_when(until(lambda: not self.provider.script))

    async def killed_in(self, name, *script):
        self.provider.script += script
        await self.killed_when(until(lambda: self.log.read("effect", name=name, order=HANGS)))

    async def killed_awaiting_approval(self, *script):
        self.provider.script += script
        turn = await self.killed_when(reaches(self.client, self.turn, status="waiting"))
        await self.client.decide_all(turn.id, {call.key: True for call in turn.pending})
        return [(call.name, call.arguments["order"]) for call in turn.pending]

    async def completed(self, *script):
        self.provider.script += script
        turn = await self.killed_when(reaches(self.client, self.turn, status="completed"))
        assert turn.text == fold(await frames_of(self.client, turn))
        return turn

    @property
    def effects(self):
        return [(line["name"], line["order"]) for line in self.log.read("effect")]


@asynccontextmanager
async def story_in(folder):
    store = str(folder / "turns.db")
    async with (
        Provider("responses") as provider,
        Runtime(None, store=store, worker=False) as client,
    ):
        story = Story(provider, client, store, Log(folder / "log"))
        story.turn = await client.submit("chat", "Refund my orders.")
        yield story
    assert (provider.complaints, provider.script, await verify_store(store)) == ([], [], [])


def calls(name, order):
    return Reply(Thought(f"{name} {order}"), asks(name, f"{name}{order}", order=order))


async def test_tools_handoffs_and_approvals(tmp_path):
    transfer = "transfer_to_billing"
    async with story_in(tmp_path) as story:
        await story.killed_in_a_request(calls("lookup", 1))
        await story.killed_in("lookup", calls("lookup", HANGS))
        await story.killed_in_a_request(calls(transfer, 1))
        await story.killed_in("ticket", calls(transfer, HANGS))
        await story.killed_in_a_request(calls(transfer, 7), calls("refund", 1))
        assert await story.killed_awaiting_approval(calls("refund", 7)) == [("refund", 7)]
        await story.killed_in_a_request(calls("refund", 1))
        await story.killed_awaiting_approval(calls("refund", HANGS))
        await story.killed_in("refund")
        turn = await story.completed(Reply("All done."))

        story.turn = await story.client.submit("chat", "Thanks.")
        await story.completed(Reply("You are welcome."))

    looked, opened = [("lookup", HANGS)] * 2, [("ticket", HANGS), ("ticket", 7)]
    assert story.effects == [*looked, *opened, ("refund", 7), ("refund", HANGS)]
    assert [call.status for call in turn.calls] == ["ok", "unknown", "ok", "ok", "unknown"]
    assert turn.text == "All done."
    *_, last, later = story.provider.requests
    assert last["instructions"] == "Billing: ['lookup 13', 'ticket 7', 'refund 7']"
    assert later["instructions"] == "Billing: []"
    assert json.dumps(last).count("signed:") == 5


async def test_a_sub_agents_tools_and_approvals(tmp_path):
    async with story_in(tmp_path) as story:
        await story.killed_in_a_request(Reply(asks("clerk", input="Write.")), calls("find", 1))
        await story.killed_in("find", calls("find", HANGS))
        assert await story.killed_awaiting_approval(calls("mail", 7)) == [("mail", 7)]
        await story.killed_in_a_request(calls("mail", 1))
        await story.killed_awaiting_approval(calls("mail", HANGS))
        await story.killed_in("mail")
        await story.killed_in_a_request(Reply("I have written."), Reply(" see."))
        turn = await story.completed(Reply("All done."))

    assert story.effects == [("find", HANGS), ("find", HANGS), ("mail", 7), ("mail", HANGS)]
    assert [call.status for call in turn.calls] == ["ok", "ok", "ok", "unknown"]
    assert turn.text == "All done."
    last = story.provider.requests[-1]
    assert last["instructions"] == "Triage: ['find 13', 'mail 7']"
    assert last["input"][-1]["output"] == "I have written."
