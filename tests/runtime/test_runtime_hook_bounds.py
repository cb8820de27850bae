"""Hooks that fail all the time, that crowd each other, or that kill their process."""

import asyncio
import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner
from controlled import Process, client, controlled, pause
from harness import HANG, Hook, Model, answered, ask, by_message, ending, hang, question, until

from turnproof.cli.main import main
from turnproof.properties import load_design
from turnproof.runtime import Conflict, Policy, Runtime
from turnproof.runtime.replay import verify_store

MODERATION = f"{Path(__file__).parents[2] / 'examples/moderation.py'}:right"


@pytest.fixture
def few_permits(monkeypatch):
    monkeypatch.setattr("turnproof.runtime.hooks.limiter.FEWEST_PERMITS", 1)


def fails_once(request):
    return Model([ConnectionError()] if request.kind == "first" else ["Hello"])(request)


async def submit_all(runtime, names):
    return await asyncio.gather(*(runtime.submit(str(name), "Hi") for name in names))


@controlled
async def test_failing_outcomes_are_paced_and_hold_up_no_good_one(store, few_permits):
    async def on_outcome(turn):
        calls.append(turn.conversation)
        if turn.conversation.isdigit() and is_broken:
            raise OSError
        delivered.add(turn.conversation)

    calls, delivered, is_broken = [], set(), True
    async with Process(Model(), store, on_outcome=on_outcome, concurrency=8) as runtime:
        await submit_all(runtime, range(100))
        await pause(2_000)
        calls.clear()
        await pause(5_000)
        assert 25 <= len(calls) <= 52
        await submit_all(runtime, "abcde")
        await pause(1_000)
        assert delivered == set("abcde")
        is_broken = False
        await pause(5_000)
        assert len(delivered) == 105


@controlled
async def test_calls_that_are_not_owed_are_left_out_while_they_fail(store, monkeypatch):
    def on_event(event):
        calls[event["type"]] += 1
        assert event["type"] != "chat:turn:start"

    def failure_message(reason):
        calls["failure_message"] += 1
        raise SystemExit

    monkeypatch.setattr("turnproof.runtime.hooks.limiter.FAILING_CALL_EVERY_MS", 10**9)
    calls, asked = Counter(), Hook(OSError())
    hooks = {"on_event": on_event, "on_recovery": asked, "failure_message": failure_message}
    respond = by_message(fails_once, bad=Model([KeyError()]))
    async with Process(respond, store, **hooks) as runtime:
        async with asyncio.timeout(2):
            turns = [await runtime.wait(turn.id) for turn in await submit_all(runtime, range(30))]
        failed = await ask(runtime, "bad")
        assert {(await runtime.get(failed.id)).message for _ in range(30)} == {failed.message}
    assert {turn.text for turn in turns} == {"Hello"}
    assert len(asked.calls) == calls["failure_message"] == calls["chat:turn:start"] == 20
    assert calls["chat:turn:finish"] == 31


@pytest.mark.parametrize("name", ["on_outcome", "on_recovery", "on_event"])
@controlled
async def test_no_more_calls_of_a_hook_run_at_once_than_turns(store, name, few_permits):
    async def hook(_):
        running.append(running[-1] + 1)
        await pause(1_000)
        running.append(running[-1] - 1)

    running = [0]
    async with Process(fails_once, store, concurrency=4, **{name: hook}) as runtime:
        await submit_all(runtime, range(20))
        await pause(60_000)
    assert (max(running), running[-1]) == (4, 0)
    assert len(running) > 2 * 20


@controlled
async def test_few_slots_for_turns_cost_a_slow_hook_none_of_its_events(store):
    async def on_event(event):
        await pause(500)
        told.append(event["type"])

    told = []
    async with Process(Model(), store, concurrency=1, on_event=on_event) as runtime:
        for _ in range(10):
            await ask(runtime)
    assert told.count("chat:turn:finish") == 10


@controlled
async def test_a_hook_that_waits_for_a_turn_which_needs_that_hook_is_no_deadlock(
    store, few_permits
):
    async def moderate(turn):
        if turn.conversation != "judge":
            await ask(runtime, conversation="judge")
        return "pass"

    options = {"design": load_design(MODERATION), "duties": {"moderate": moderate}}
    async with Process(Model(), store, concurrency=1, **options) as runtime:
        for turn in await submit_all(runtime, "abc"):
            assert await ending(runtime, turn) == answered("Hello")


class Supervisor:
    """Starts a process again as often as `kill` ends it, until one lasts for 100 s."""

    def __init__(self):
        self.deaths, self.returned = 0, set()

    async def kill(self, *_):
        self.process.store.crashed.set()
        await hang()

    def hook(self, answer=None):
        async def hook(about):
            if about.conversation.startswith("killer"):
                await pause(50)
                await self.kill()
            await (hang() if about.conversation == "hanging" else pause(1_000))
            self.returned.add(about.conversation)
            return answer

        return hook

    async def run(self, respond, store, **options):
        options = {"policy": Policy(lease_ms=600_000)} | options
        while self.deaths < 30:
            async with Process(respond, store, **options) as self.process:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.process.store.crashed.wait(), 100)
                if not self.process.store.crashed.is_set():
                    return
                self.deaths += 1
                await self.process.crash()


@controlled
async def test_on_every_store_only_the_calls_that_kill_are_set_aside_until_put_back(store, caplog):
    supervisor = Supervisor()
    async with client(store) as web:
        killers = await submit_all(web, ["killer 1", "killer 2"])
        await submit_all(web, range(6))
        await supervisor.run(Model(), store, on_outcome=supervisor.hook())
        assert await web.calls_set_aside() == {turn.id: "on_outcome" for turn in killers}
        assert (supervisor.deaths, len(supervisor.returned)) == (2 + 2 * 2, 6)
        assert f"turn {killers[0].id}: its call of on_outcome keeps killing" in caplog.text
        async with Process(Model(), store, on_outcome=(mended := Hook())):
            await web.put_back(killers[0].id)
            await pause(1_000)
        assert [turn.id for turn in mended.calls] == [killers[0].id]
        with pytest.raises(Conflict):
            await web.put_back(killers[0].id)
    assert await web.store.clock.operate(lambda: verify_store(store)) == []


@pytest.mark.thorough
@controlled
async def test_a_call_that_hangs_pays_neither_for_a_call_nor_for_a_turn_that_kills(store):
    def respond(request):
        return Model([supervisor.kill] if question(request) == "kill" else ["Hello"])(request)

    supervisor = Supervisor()
    async with client(store) as web:
        await web.submit("hanging", "Hi")
        killer = await web.submit("killer", "Hi")
        await supervisor.run(respond, store, on_outcome=supervisor.hook(), drain_ms=0)
        await web.submit("chat", "kill")
        await supervisor.run(respond, store, on_outcome=supervisor.hook(), drain_ms=0)
        assert supervisor.deaths > 10
        assert list(await web.calls_set_aside()) == [killer.id]


@controlled
async def test_an_on_recovery_that_kills_costs_nobody_an_answer_and_others_are_asked(store):
    def on_recovery(recovery):
        return recovery.conversation == "beside" or supervisor.hook(False)(recovery)

    supervisor, respond = Supervisor(), by_message(fails_once, slow=Model([3_000, "Hello"]))
    policy = Policy(max_attempts=2, retry_delay_ms=0, lease_ms=600_000)
    async with client(store) as web:
        killer, other = await submit_all(web, ["killer", "other"])
        beside = await web.submit("beside", "slow")
        await supervisor.run(respond, store, policy=policy, on_recovery=on_recovery)
        assert await ending(web, killer) == await ending(web, beside) == answered("Hello")
        assert (await web.get(other.id)).reason == "recovery_aborted"


@controlled
async def test_a_turn_whose_own_duty_is_set_aside_can_still_be_cancelled(store):
    supervisor, design = Supervisor(), load_design(MODERATION)
    async with client(store, design=design) as web:
        turn = await web.submit("killer", "Hi")
        await supervisor.run(Model(), store, design=design, duties={"moderate": supervisor.hook()})
        assert await web.calls_set_aside() == {turn.id: "moderate"}
        assert (await web.cancel(turn.id)).status == "cancelled"
        assert await web.calls_set_aside() == {}


@controlled
async def test_calls_cut_off_by_deploys_get_no_blame(store):
    for text in ["Hi", *[None] * 5]:
        async with Process(Model(), store, on_outcome=(hook := Hook(HANG)), drain_ms=0) as runtime:
            if text:
                await runtime.submit("chat", text)
            await until(lambda hook=hook: hook.calls)


async def exits_in_a_task(_):
    async with asyncio.TaskGroup() as group:
        group.create_task(Hook(SystemExit())(None))


@pytest.mark.parametrize("hook", [Hook(KeyboardInterrupt()), exits_in_a_task])
def test_a_call_that_stops_the_event_loop_is_set_aside_for_the_operator(store, hook):
    async def serve():
        async with Runtime(Model(), store=store, on_outcome=hook) as runtime:
            await runtime.submit("chat", "Hi", key="once")
            return await until(runtime.calls_set_aside)

    for _ in range(4):
        with pytest.raises((SystemExit, KeyboardInterrupt)):
            asyncio.run(serve())
    [turn_id] = asyncio.run(serve())

    def hooks(*arguments):
        return CliRunner().invoke(main, ["hooks", "--store", store, *arguments])

    assert json.loads(hooks("--json").output) == [{"turn": turn_id, "hook": "on_outcome"}]
    assert hooks("--put-back", "another").exit_code == 2
    assert hooks("--put-back").output == f"{turn_id} has its call of on_outcome put back\n"
    assert hooks().output == "No call is set aside.\n"
