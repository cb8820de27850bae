"""An agent that a tool runs, with no change to either."""

import asyncio
import multiprocessing
import os
import signal
from contextlib import asynccontextmanager
from itertools import count

import pytest
from agent_script import Order, Script
from harness import Model, ask, call, calls_reach, hang, reaches, until
from processes import Log
from pydantic_ai import Agent, ModelHTTPError, UsageLimitExceeded, UsageLimits
from teams import Planner, Team

from turnproof.runtime import Policy, Runtime, Tool, current_call, limits
from turnproof.runtime.llm import AgentResponder
from turnproof.runtime.replay import verify_store
from turnproof.runtime.worker import duties, tool_job, waiting_runs

ASK = [("ask", {"task": "7 8"})]
EACH = [("ask_each", {"tasks": ["1 2", "3"]})]
POLICY = Policy(retry_delay_ms=0, lease_ms=600_000)


@pytest.fixture
def running(tmp_path):
    @asynccontextmanager
    async def running(agent, runtime=None, **options):
        respond = AgentResponder(agent, **options) if isinstance(agent, Agent) else agent
        settings = {"store": tmp_path / "turns.db", "policy": POLICY, "drain_ms": 0}
        async with Runtime(respond, **settings | (runtime or {})) as opened:
            yield opened
        assert await verify_store(settings["store"]) == []

    return running


async def approve(runtime, turn):
    [pending] = await until(lambda: pending_of(runtime, turn))
    await reaches(runtime, turn, status="waiting")
    await runtime.decide(turn.id, pending.key, approve=True)
    return pending


async def pending_of(runtime, turn):
    return (await runtime.get(turn.id)).pending


@pytest.mark.parametrize(
    "steps", [[ASK], [EACH], [[*ASK, *EACH], ASK], [[("charge_and_ask", {"task": "7"})]]]
)
async def test_a_team_makes_the_same_requests_and_gives_the_same_answer_as_alone(running, steps):
    alone, team = Team(*steps, note=lambda *_: None), Team(*steps)
    if "charge_and_ask" in str(steps):
        alone = Team([("ask", {"task": "7"})])
    expected = await alone.front.run("Hi")
    async with running(team.front) as runtime:
        turn = await ask(runtime)
    assert turn.text == expected.output
    assert sorted(team.billing.model.requests) == sorted(alone.billing.model.requests)
    parents = {each.key for each in turn.calls if each.name != "refund"}
    assert {each.parent for each in turn.calls if each.name == "refund"} == parents
    assert {each.status for each in turn.calls} == {"ok"}


async def test_its_tokens_count_and_its_answer_is_a_part(running):
    async with running((team := Team(ASK)).front) as runtime:
        turn = await ask(runtime)
        said = [part.data for part in (await runtime.exchange("chat")).parts]
    async with running(Agent(Planner(lambda _: []))) as runtime:
        one_request = (await ask(runtime, conversation="other")).usage.input_tokens
    assert turn.usage.input_tokens >= 5 * one_request > 0
    text = "7 8: refunded 7, refunded 8"
    assert said == [{"parent": turn.calls[0].key, "name": "billing", "text": text}]
    assert team.noted("refund") == [7, 8]


@pytest.mark.parametrize("steps", [ASK, EACH, [("ask_and_mail", {"task": "7 8"})]])
async def test_approvals_reach_a_person_and_each_is_followed_by_a_new_worker(running, steps):
    expected = (await (alone := Team(steps)).front.run("Hi")).output
    log, turn, asked = [], None, []
    while not (turn and turn.status == "completed"):
        team = Team(steps, approval=True, note=lambda *what: log.append(what))
        async with running(team.front) as runtime:
            turn = turn or await runtime.submit("chat", "Hi")
            for pending in (await runtime.get(turn.id)).pending:
                asked.append(pending.arguments["order"])
                await runtime.decide(turn.id, pending.key, approve=True)

            async def at_rest(runtime=runtime, turn=turn):
                now = await runtime.get(turn.id)
                return now.status in ("completed", "waiting") and now

            turn = await until(at_rest)
    assert (turn.text, sorted(log)) == (expected, sorted(alone.log))
    assert sorted(asked) == sorted(alone.noted("refund"))


async def test_it_holds_no_worker_while_it_waits(running):
    team = Team([("ask", {"task": "7"})], approval=True)
    async with running(team.front, {"concurrency": 1}) as runtime:
        turns = [await runtime.submit(f"chat {n}", "Hi") for n in range(3)]
        for turn in turns:
            await calls_reach(runtime, turn, "delegated", "awaiting_approval")
        for turn in turns:
            await approve(runtime, turn)
            await reaches(runtime, turn, text="Hi: 7: refunded 7", status="completed")


async def test_options_reach_its_tools_by_their_path(running):
    options = [Tool("ask/refund", needs_approval=lambda asked: asked["order"] > 7)]
    async with running((team := Team(ASK)).front, tool_options=options) as runtime:
        turn = await runtime.submit("chat", "Hi")
        assert (await approve(runtime, turn)).arguments == {"order": 8}
        await reaches(runtime, turn, status="completed")
    assert team.noted("refund") == [7, 8]


async def test_an_option_goes_to_whichever_sub_agent_has_the_tool(running, caplog):
    options = [Tool(f"ask_each/{name}", needs_approval=True) for name in ("refund", "refnud")]
    team = Team([("ask_each", {"tasks": ["7"]})])
    async with running(team.front, tool_options=options) as runtime:
        await approve(runtime, turn := await runtime.submit("chat", "Hi"))
        turn = await reaches(runtime, turn, status="completed")
    assert [each.status for each in turn.calls] == ["ok", "ok"]
    assert ("ask_each/refnud" in caplog.text, "ask_each/refund" in caplog.text) == (True, False)


@pytest.mark.parametrize("how", ["run_stream", "iter"])
async def test_a_run_that_could_not_wait_for_an_approval_is_refused(running, how):
    team, options = Team([("inline", {})]), [Tool("inline/refund", needs_approval=True)]

    @team.front.tool_plain
    async def inline() -> None:
        with pytest.raises(RuntimeError, match="needs approval"):
            async with getattr(team.billing, how)("7"):
                pass

    async with running(team.front, tool_options=options) as runtime:
        assert ((await ask(runtime)).calls[0].status, team.log) == ("ok", [])


@pytest.mark.parametrize("sequential", [False, True])
async def test_calls_that_wait_for_one_another_all_get_their_turn(running, monkeypatch, sequential):
    monkeypatch.setattr(tool_job, "SET_ASIDE_AFTER_MS", 20)
    team, gate = Team([("gated", {"task": task}) for task in "123"]), asyncio.Semaphore(2)

    @team.front.tool_plain(sequential=sequential)
    async def gated(task: str) -> str:
        async with gate:
            return (await team.billing.run(task)).output

    async with running(team.front, needs_approval=["gated/refund"]) as runtime:
        turn, approved = await runtime.submit("chat", "Hi"), []

        async def approve_all():
            now = await runtime.get(turn.id)
            for pending in now.pending if now.status == "waiting" else ():
                approved.append(pending.arguments["order"])
                await runtime.decide(turn.id, pending.key, approve=True)
            return now.status == "completed" and now

        turn = await until(approve_all)
    assert {each.status for each in turn.calls} == {"ok"}
    assert sorted(approved) == sorted(team.noted("refund")) == [1, 2, 3]


async def test_a_call_that_is_set_aside_loses_neither_its_news_nor_its_result(running, monkeypatch):
    monkeypatch.setattr(tool_job, "SET_ASIDE_AFTER_MS", 20)
    team, is_aside, saving = Team([("ask", {"task": ""}), ("export", {})]), asyncio.Event(), []

    async def first_step(*_):
        is_aside.set()
        await until(lambda: saving)
        assert not saving[0].done()

    @team.front.tool_plain
    async def export() -> str:
        await is_aside.wait()
        current_call().report("nearly")
        saving.append(current_call().save(1))
        await saving[0]
        return "exported"

    team.billing.model.on_request = first_step
    async with running(team.front) as runtime:
        asked, exported = (await ask(runtime)).calls
    assert (asked.status, exported.result, exported.progress) == ("ok", "exported", "nearly")


async def test_a_tool_with_an_effect_before_its_sub_agent_is_not_run_again(running):
    log, steps = [], [("charge_and_ask", {"task": "7 8"})]
    teams = [Team(steps, approval=True, note=lambda *what: log.append(what)) for _ in range(2)]
    async with running(teams[0].front) as runtime:
        await approve(runtime, turn := await runtime.submit("chat", "Hi"))
        await calls_reach(runtime, turn, "delegated", "ok", "awaiting_approval")
    async with running(teams[1].front) as runtime:
        await approve(runtime, turn)
        turn = await reaches(runtime, turn, status="completed")
    assert [name for name, _ in log] == ["charge", "refund"]
    assert [each.status for each in turn.calls] == ["unknown", "ok", "error"]
    assert 'already: refund({"order":7}) (ok)' in turn.text


@pytest.mark.parametrize("holder_is_free", [True, False])
async def test_a_turn_is_left_to_the_worker_in_which_its_tool_waits(
    running, monkeypatch, holder_is_free
):
    monkeypatch.setattr(duties, "LEFT_FOR_MS", 600_000 if holder_is_free else 50)
    holder, other = (Team([("charge_and_ask", {"task": "7"})], approval=True) for _ in range(2))
    async with running(holder.front, {"concurrency": 1}) as first:
        await reaches(first, turn := await first.submit("chat", "Hi"), status="waiting")
        if not holder_is_free:
            holder.front.model.on_request = lambda *_: hang()
            await first.submit("busy", "Busy")
            await until(lambda: ("Busy", 0) in holder.front.model.requests)
        async with running(other.front) as second:
            await approve(second, turn)
            turn = await reaches(second, turn, status="completed")
    assert (turn.calls[0].status, other.log) == ("ok" if holder_is_free else "unknown", [])


async def test_a_cancel_reaches_its_call_and_its_tool(running):
    seen = []

    async def stoppable():
        try:
            seen.append("started")
            await hang()
        finally:
            seen.append("stopped")

    async with running(Team(ASK, note=lambda *_: stoppable()).front) as runtime:
        turn = await runtime.submit("chat", "Hi")
        await until(lambda: seen)
        turn = await runtime.cancel(turn.id)
        await until(lambda: not any("calls.py" in str(task) for task in asyncio.all_tasks()))
    assert (turn.status, seen) == ("cancelled", ["started", "stopped"])
    assert [each.status for each in turn.calls] == ["unknown", "unknown"]


async def test_its_failures_are_recovered_or_raised_in_the_tool_as_they_would_be_alone(running):
    errors = [ModelHTTPError(503, "m"), None, ModelHTTPError(400, "m")]

    def fail(*_):
        if errors and (error := errors.pop(0)):
            raise error

    child = Agent(Planner(lambda _: [], fail))
    looping = Agent(Planner(lambda _: [[("think", {})]] * 9))
    looping.tool_plain(name="think")(lambda: "hm")
    front = Agent(Script([("consult", {})], "Done"))
    seen = []

    @front.tool_plain
    async def consult() -> str:
        seen.append((await child.run("first")).output)
        with pytest.raises(ModelHTTPError):
            await child.run("second")
        with pytest.raises(UsageLimitExceeded):
            await looping.run("third", usage_limits=UsageLimits(request_limit=2))
        return "fine"

    async with running(front) as runtime:
        turn = await ask(runtime)
    assert (turn.text, turn.calls[0].result, seen) == ("Done", "fine", ["first: "])


async def test_a_tool_of_the_runtime_gets_a_sub_agents_typed_output_and_messages(running):
    child = Agent(Script([("final_result", {"number": 7, "city": "Oslo"})]), output_type=Order)

    async def locate():
        result = await child.run("Where?")
        return [result.output.city, len(result.all_messages())]

    async with running(Model([call("locate")], ["Done"]), {"tools": [Tool(locate)]}) as runtime:
        assert (await ask(runtime)).calls[0].result == ["Oslo", 3]


async def test_a_tool_may_give_up_on_its_sub_agent(running):
    front, giving_up = Agent(Planner(lambda _: [[("impatient", {})]])), asyncio.Event()

    async def slow():
        giving_up.set()
        await until(lambda: "gave up" in done)

    child, done = Agent(Planner(lambda _: [[("act", {})]], lambda *_: slow())), []
    child.tool_plain(name="act")(lambda: done.append("acted"))

    @front.tool_plain
    async def impatient() -> str:
        asking = asyncio.create_task(child.run("Think"))
        await giving_up.wait()
        asking.cancel()
        done.append("gave up")
        return "too slow"

    async with running(front) as runtime:
        assert ((await ask(runtime)).text, done) == ("Hi: too slow", ["gave up"])


async def test_a_sub_agent_that_was_never_awaited_is_cancelled_when_its_tool_ends(running):
    team, tasks = Team([("forgetful", {})]), []

    @team.front.tool_plain
    async def forgetful() -> str:
        tasks.append(asyncio.create_task(team.billing.run("7")))
        await asyncio.sleep(0)
        return "left"

    async with running(team.front) as runtime:
        turn = await ask(runtime)
        await until(tasks[0].cancelled)
    assert (turn.text, len(turn.calls), team.log) == ("Hi: left", 1, [])


async def test_a_waiting_run_is_dropped_once_another_worker_has_resumed_its_call(
    running, monkeypatch
):
    monkeypatch.setattr(duties, "LEFT_FOR_MS", 0)
    holder, other = (Team([("both", {})], approval=True) for _ in range(2))
    is_free, tasks, passed = asyncio.Event(), [], []

    def add_tool(team):
        @team.front.tool_plain
        async def both() -> str:
            tasks.append(asyncio.current_task())
            first = await team.billing.run("7")
            passed.append(team)
            return f"{first.output}; {(await team.billing.run('8')).output}"

    add_tool(holder), add_tool(other)
    async with running(holder.front, {"concurrency": 1}, idempotent=["both"]) as first:
        await reaches(first, turn := await first.submit("chat", "Hi"), status="waiting")
        holder.front.model.plan = lambda prompt: [[("both", {})]] * (prompt == "Hi")
        holder.front.model.on_request = lambda *_: is_free.wait()
        await first.submit("busy", "Busy")
        await until(lambda: ("Busy", 0) in holder.front.model.requests)
        async with running(other.front, idempotent=["both"]) as second:
            await approve(second, turn)
            await calls_reach(second, turn, "delegated", "ok", "awaiting_approval")
        is_free.set()
        await approve(first, turn)
        turn = await reaches(first, turn, status="completed")
        assert tasks[0].cancelled()
    assert (turn.text, passed) == ("Hi: 7: refunded 7; 8: refunded 8", [other, holder])
    assert (other.noted("refund"), holder.noted("refund")) == ([7], [8])


@pytest.mark.parametrize("elsewhere", [False, True])
@pytest.mark.parametrize("stage", ["request", "approval"])
async def test_a_deletion_waits_for_a_delegated_tool(running, monkeypatch, stage, elsewhere):
    monkeypatch.setattr(waiting_runs, "LOOK_EVERY_MS", 20)
    team, has_ended = Team([("tidy", {})], approval=True), asyncio.Event()

    @team.front.tool_plain
    async def tidy() -> None:
        try:
            await team.billing.run("7")
        finally:
            await asyncio.sleep(0.2)
            has_ended.set()

    team.billing.model.on_request = lambda *_: stage == "request" and hang()
    async with running(team.front) as runtime, running(None, {"worker": False}) as other:
        turn = await runtime.submit("chat", "Hi")
        await until(lambda: team.billing.model.requests)
        if stage == "approval":
            await reaches(runtime, turn, status="waiting")
        await (other if elsewhere else runtime).delete("chat")
        assert has_ended.is_set()


async def test_a_timeout_for_all_tools_applies_to_those_of_a_sub_agent(running):
    team = Team([("ask", {"task": "7"})], approval=True)
    async with running(team.front, approval_timeout_ms=1) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), status="completed")
    assert (turn.calls[1].reason, team.log) == ("approval_timeout", [])


async def test_a_call_that_is_set_aside_again_and_again_still_times_out(running, monkeypatch):
    monkeypatch.setattr(tool_job, "SET_ASIDE_AFTER_MS", 20)
    team, has_ended = Team([("ask", {"task": "busy"}), ("stuck", {})]), asyncio.Event()
    steps = [[("refund", {"order": order})] for order in range(40)]
    team.billing.model.plan = lambda _: [] if has_ended.is_set() else steps

    @team.front.tool_plain
    async def stuck() -> None:
        try:
            await hang()
        finally:
            has_ended.set()

    async with running(team.front, timeout_ms={"stuck": 200}) as runtime:
        turn = await ask(runtime)
    assert (turn.status, turn.calls[1].reason) == ("completed", "timeout")
    assert len(team.log) < 15


async def test_sub_agents_nest_as_deep_as_the_limit(running):
    agent = Agent(Planner(lambda prompt: [[("deeper", {"depth": int(prompt) + 1})]]))

    @agent.tool_plain
    async def deeper(depth: int) -> str:
        return (await agent.run(str(depth))).output

    async with running(agent) as runtime:
        turn = await ask(runtime, "0")
    assert turn.text == "0: 1: 2: 3: 4: 5: Sub-agents may be nested only 5 deep."
    assert len(turn.calls) == limits.SUB_AGENT_DEPTH + 1


def work(store, log, steps, dies_at):
    """The worker dies before or after the effect or the request with this number."""
    points, log = count(1), Log(log)

    def point(*_):
        if next(points) == dies_at:
            os.kill(os.getpid(), signal.SIGKILL)

    def note(what, detail):
        point()
        log.write("effect", of=f"{what} {detail}")
        point()

    async def main():
        team = Team(steps, note=note)
        for agent in team.front, team.billing, team.auditor:
            agent.model.on_request = point
        async with Runtime(AgentResponder(team.front), store=store, policy=POLICY) as runtime:
            await ask(runtime, key="once")

    asyncio.run(main())


@pytest.mark.parametrize(
    "steps", [[("ask_and_mail", {"task": "7"})], pytest.param(EACH, marks=pytest.mark.thorough)]
)
async def test_a_kill_at_any_point_repeats_no_effect_and_leaves_no_call_open(tmp_path, steps):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["pytest", "turnproof.runtime.llm.agents.nested"])
    expected = (await (alone := Team(steps)).front.run("Hi")).output
    for dies_at in count(1):
        store, log, statuses = tmp_path / f"{dies_at}.db", tmp_path / f"{dies_at}.log", []
        for point in dies_at, 0:
            (process := processes.Process(target=work, args=(store, log, steps, point))).start()
            await asyncio.to_thread(process.join)
            statuses.append(process.exitcode)
        async with Runtime(None, store=store, worker=False) as runtime:
            turn = await ask(runtime, key="once")
        effects = [line["of"] for line in Log(log).read("effect")]
        assert (turn.status, len(effects)) == ("completed", len(set(effects)))
        if not (unknown := [each for each in turn.calls if each.status != "ok"]):
            assert (turn.text, len(effects)) == (expected, len(alone.log))
        assert {each.status for each in unknown} <= {"unknown"}
        assert await verify_store(store) == []
        if statuses == [0, 0]:
            break
    assert dies_at > 2 * len(alone.log)
