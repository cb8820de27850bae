"""A tool that is run again finds its own sub-agents, or else its call is `unknown`."""

import asyncio
from itertools import count

import pytest
from harness import until
from pydantic_ai import Agent, ModelHTTPError, RunContext
from teams import Planner

from turnproof.runtime import Policy, Runtime, Tool, current_call
from turnproof.runtime.llm import AgentResponder
from turnproof.runtime.replay import verify_store
from turnproof.runtime.worker import call_tree

POLICY = Policy(retry_delay_ms=0, lease_ms=600_000)
IDEMPOTENT = Tool("work", idempotent=True)


class Opaque:
    def __init__(self, name):
        self.name = name

    def __str__(self):
        return self.name


@pytest.fixture
def paid():
    return []


@pytest.fixture
def payer(paid):
    """It looks up whom it is for, and pays them once a person has approved."""
    agent = Agent(Planner(lambda _: [[("whom", {})], [("pay", {})]]), name="payer")

    @agent.tool
    async def whom(ctx: RunContext) -> str:
        return str(ctx.deps)

    @agent.tool(requires_approval=True)
    async def pay(ctx: RunContext) -> str:
        paid.append(str(ctx.deps))
        return f"paid {ctx.deps}"

    return agent


@pytest.fixture
def with_restarts(tmp_path):
    async def with_restarts(work, *options):
        """Each approval is acted on by a new worker. Returns the call of `work`."""
        front = Agent(Planner(lambda _: [[("work", {})]]), tools=[work])
        settings = {"store": tmp_path / "turns.db", "policy": POLICY, "drain_ms": 0}
        while True:
            async with Runtime(AgentResponder(front, tool_options=options), **settings) as runtime:
                turn = await runtime.submit("chat", "Hi", key="once")
                for pending in (await runtime.get(turn.id)).pending:
                    await runtime.decide(turn.id, pending.key, approve=True)

                async def at_rest(runtime=runtime, turn=turn):
                    now = await runtime.get(turn.id)
                    return now.status in ("completed", "waiting") and now

                if (turn := await until(at_rest)).status == "completed":
                    break
        assert await verify_store(settings["store"]) == []
        return turn.calls[0]

    return with_restarts


@pytest.mark.parametrize("deps", [str, Opaque, lambda _: "somebody"])
async def test_sub_agents_that_start_in_another_order_are_not_mixed_up(
    with_restarts, payer, paid, deps
):
    names = ["alice", "bob"]

    async def work():
        names.reverse()
        results = await asyncio.gather(*(payer.run("Pay", deps=deps(name)) for name in names))
        return sorted(result.output for result in results)

    call = await with_restarts(work, IDEMPOTENT)
    if deps is str:
        assert call.result == ["Pay: alice, paid alice", "Pay: bob, paid bob"]
    else:
        assert (call.status, paid) == ("unknown", [])


async def test_a_history_finds_its_sub_agent_despite_its_new_times(with_restarts, payer, paid):
    greeter = Agent(Planner(lambda _: []))

    async def work():
        history = (await greeter.run("Hello")).all_messages()
        return (await payer.run("Pay", deps=Opaque("bob"), message_history=history)).output

    assert ((await with_restarts(work, IDEMPOTENT)).status, paid) == ("ok", ["bob"])


@pytest.mark.parametrize("saves_first", [False, True])
async def test_a_checkpoint_passes_the_sub_agents_before_it(
    with_restarts, payer, paid, saves_first
):
    got = {}

    async def work():
        call = current_call()
        for page in range(call.checkpoint or 0, 3):
            if saves_first:
                await call.save(page)
            got[page] = (await payer.run("Pay", deps=Opaque(str(page)))).output
            await call.save(page + 1)

    assert (await with_restarts(work, IDEMPOTENT)).status == "ok"
    assert (paid, got) == ([*"012"], {page: f"Pay: {page}, paid {page}" for page in range(3)})


@pytest.mark.parametrize("how", ["alone", "at once", "not at all"])
async def test_a_rerun_that_starts_other_sub_agents_is_given_up(
    with_restarts, payer, paid, monkeypatch, how
):
    monkeypatch.setattr(call_tree, "CATCH_UP_MS", 0)
    runs = count()

    async def work():
        if (run := next(runs)) and how == "not at all":
            return
        asking = payer.run("Pay", deps=run)
        await (asyncio.gather(asking) if how == "at once" else asking)

    assert ((await with_restarts(work, IDEMPOTENT)).status, paid) == ("unknown", [])


async def test_a_rerun_in_the_batch_that_resumes_it_is_given_up_too(tmp_path):
    runs, child = count(), Agent(Planner(lambda _: []))
    front, has_returned = Agent(Planner(lambda _: [[("work", {})]])), asyncio.Event()

    @front.tool_plain
    async def work() -> None:
        await child.run(str(next(runs)))
        has_returned.set()
        await asyncio.Future()

    respond = AgentResponder(front, tool_options=[IDEMPOTENT])
    settings = {"store": tmp_path / "turns.db", "policy": POLICY, "drain_ms": 0}
    async with Runtime(respond, **settings) as runtime:
        turn = await runtime.submit("chat", "Hi")
        await until(has_returned.is_set)
    async with Runtime(respond, **settings) as runtime:
        turn = await runtime.wait(turn.id)
    assert (turn.calls[0].status, child.model.requests) == ("unknown", [("0", 0)])


async def test_a_tool_never_gets_another_error_than_its_sub_agent_raised(with_restarts, payer):
    def refuse(*_):
        raise ModelHTTPError(400, "m")

    cheap, caught = Agent(Planner(lambda _: [], refuse)), []

    async def work():
        try:
            await cheap.run("Pay")
        except Exception as error:
            caught.append(type(error))
            await payer.run("Pay")

    assert ((await with_restarts(work, IDEMPOTENT)).status, caught) == ("unknown", [ModelHTTPError])
