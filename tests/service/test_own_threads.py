"""Plain tools and hooks in threads: where they run, how many at once, and what waiting costs."""

import asyncio
import threading
from contextvars import ContextVar
from pathlib import Path

import pytest
from controlled import Process, controlled, pause
from harness import PATIENCE_S, Model, answered, ask, call, calls_reach, ending, until

from turnproof.properties import load_design
from turnproof.runtime import BlockingClient, Policy, Runtime, Tool

MODERATION = f"{Path(__file__).parents[2] / 'examples/moderation.py'}:right"
SITE = ContextVar("SITE")


@pytest.fixture
def store(tmp_path):
    return tmp_path / "turns.db"


@pytest.fixture
def held():
    """A function whose calls wait for `release`, and are counted."""

    def held(*_):
        held.calls.append(threading.current_thread())
        held.most = max(held.most, len(held.calls) - len(held.ended))
        held.release.wait(PATIENCE_S)
        held.ended.append(None)

    held.calls, held.ended, held.most, held.release = [], [], 0, threading.Event()
    yield held
    held.release.set()


def fails_once(request):
    return Model([ConnectionError()] if request.kind == "first" else ["Hello"])(request)


@pytest.mark.parametrize("in_threads", [False, True])
async def test_every_kind_of_hook_leaves_the_loop_only_if_asked_to(store, in_threads):
    def hook(name, then=lambda _: None):
        def note(argument):
            places.add((name, threading.current_thread() is not loops_thread, SITE.get()))
            return then(argument)

        return note

    def approve(turn):
        client.decide(turn.id, turn.pending[0].key, True)

    places, loops_thread = set(), threading.current_thread()
    SITE.set("shop")
    runtime = Runtime(
        Model([ConnectionError()], [call("refund")], ["Hello"]),
        store=store,
        design=load_design(MODERATION),
        policy=Policy(retry_delay_ms=0),
        tools=[Tool(lambda: None, name="refund", needs_approval=True)],
        duties={"moderate": hook("moderate", lambda _: "pass")},
        on_waiting=hook("on_waiting", approve),
        **{name: hook(name) for name in ("on_outcome", "on_recovery", "on_event")},
        hooks_in_threads=in_threads,
    )
    with BlockingClient(
        Runtime(None, store=store, design=runtime._setup.design, worker=False)
    ) as client:
        async with runtime:
            assert (await ask(runtime)).text == "Hello"
    names = "moderate", "on_waiting", "on_outcome", "on_recovery", "on_event"
    assert places == {(name, in_threads, "shop") for name in names}


async def test_events_keep_their_order_and_a_slow_one_holds_up_no_turn(store, held):
    def on_event(event):
        held()
        heard.append((event["name"], event["type"]))
        if event["name"] == "0":
            raise SystemExit

    heard = []
    async with Runtime(Model(), store=store, on_event=on_event, hooks_in_threads=True) as runtime:
        for number in range(5):
            await ask(runtime, conversation=str(number))
        held.release.set()
        await until(lambda: len(heard) == 10)
    assert heard == [(n, f"chat:turn:{kind}") for n in "01234" for kind in ("start", "finish")]
    assert held.most == 1


async def test_a_hook_in_a_thread_may_raise_refuse_or_return_a_coroutine(store):
    async def note(what):
        noted.append(what)

    def on_outcome(turn):
        if not tries.append(turn) and len(tries) == 1:
            raise KeyboardInterrupt
        return note(turn.reason)

    noted, tries = [], []
    hooks = {"on_outcome": on_outcome, "on_recovery": lambda _: False}
    hooks["on_event"] = lambda event: note(event["type"])
    async with Runtime(fails_once, store=store, hooks_in_threads=True, **hooks) as runtime:
        await ask(runtime)
        await until(lambda: {"recovery_aborted", "chat:turn:finish"} <= {*noted})


@pytest.mark.parametrize(
    ("concurrency", "max_threads"), [(4, None), pytest.param(1_024, 4, marks=pytest.mark.thorough)]
)
async def test_300_owed_outcomes_take_four_threads(
    store, held, concurrency, max_threads, monkeypatch
):
    monkeypatch.setattr("turnproof.runtime.hooks.limiter.PATIENCE_MS", PATIENCE_S * 1000)
    options = {"concurrency": concurrency, "max_threads": max_threads, "hooks_in_threads": True}
    async with Runtime(Model(), store=store, on_outcome=held, **options) as runtime:
        await asyncio.gather(*(ask(runtime, conversation=str(n)) for n in range(300)))
        await until(lambda: len(held.calls) == 4)
        held.release.set()
        await until(lambda: len(held.ended) == 300)
    assert held.most == 4


async def test_a_hook_that_hangs_keeps_its_thread_though_the_recovery_goes_ahead(
    store, held, monkeypatch
):
    monkeypatch.setattr("turnproof.runtime.worker.hook_jobs.ON_RECOVERY_TIMEOUT_MS", 20)
    options = {"policy": Policy(retry_delay_ms=0), "hooks_in_threads": True, "max_threads": 1}
    async with Runtime(fails_once, store=store, on_recovery=held, **options) as runtime:
        for _ in range(3):
            assert (await ask(runtime)).text == "Hello"
    assert len(held.calls) == 1


async def test_a_tool_that_hangs_takes_only_its_own_threads(store, held):
    tools = [Tool(lambda: held(), name="stuck", timeout_ms=50), Tool(lambda: 7, name="quick")]
    model = Model([call("stuck")] * 3, [call("stuck"), *[call("quick")] * 5], ["Done"])
    async with Runtime(model, store=store, tools=tools, max_threads=2) as runtime:
        calls = (await ask(runtime)).calls
    assert [each.status for each in calls] == ["unknown"] * 2 + ["error"] * 2 + ["ok"] * 5
    assert "stuck did not run" in calls[2].result
    held.release.set()
    await until(lambda: len(held.ended) == 2)
    assert len(held.calls) == 2


@controlled
async def test_waiting_for_a_thread_uses_none_of_the_timeout(store, monkeypatch):
    async def take_70_ms():
        for _ in range(10):
            await pause(0)  # the call before has its result taken
        loop.seconds += 0.07
        await pause(0)  # timers that are due fire

    def work():
        for earlier in threads:
            earlier.join()
        threads.append(threading.current_thread())
        asyncio.run_coroutine_threadsafe(take_70_ms(), loop).result()

    monkeypatch.setattr("turnproof.testing.clock.STAND_STILL_MS", PATIENCE_S * 1000)
    loop, tool, threads = asyncio.get_running_loop(), Tool(work, timeout_ms=100), []
    model = Model([call("work")] * 2, ["Done"])
    async with Process(model, store, tools=[tool], max_threads=1) as runtime:
        assert [each.status for each in (await ask(runtime)).calls] == ["ok", "ok"]


@pytest.mark.parametrize("idempotent", [False, True])
async def test_a_deploy_leaves_no_doubt_about_a_call_that_had_no_thread_yet(
    store, held, idempotent
):
    def runtime_with(model, function):
        tool = Tool(function, name="pay", idempotent=idempotent)
        return Runtime(model, store=store, tools=[tool], max_threads=1, drain_ms=0)

    runtime = await runtime_with(Model([call("pay")] * 2), lambda: held()).__aenter__()
    await calls_reach(runtime, turn := await runtime.submit("chat", "Hi"), "running", "running")
    await until(lambda: held.calls)
    await runtime.__aexit__(asyncio.CancelledError, None, None)
    async with runtime_with(Model(), lambda: 7) as successor:
        assert await ending(successor, turn) == answered("Hello")
        statuses = [each.status for each in (await successor.get(turn.id)).calls]
    assert statuses == (["ok", "ok"] if idempotent else ["unknown", "error"])
