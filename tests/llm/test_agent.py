"""An unchanged pydantic-ai agent. Most tests run twice: the second time, no run is ever kept."""

import asyncio
import json
import re
import sys
import threading
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from agent_script import Order, Script
from harness import Spy, ask, calls_reach, frames_of, hang, reaches, until
from provider import Provider
from provider_wires import Call, Reply
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    BinaryContent,
    CallDeferred,
    DeferredToolRequests,
    ModelRetry,
    PromptedOutput,
    RunContext,
    TextOutput,
    Tool,
    ToolReturn,
)
from pydantic_ai import messages as ai
from pydantic_ai.agent import WrapperAgent
from pydantic_ai.capabilities import AbstractCapability, Hooks, ProcessHistory, durable_operation
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.toolsets import FunctionToolset

from turnproof.runtime import Message, Policy, Runtime, current_call
from turnproof.runtime.llm import AgentResponder
from turnproof.runtime.llm.agents import run
from turnproof.runtime.replay import verify_store

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=["kept", "rebuilt"])
def running(request, tmp_path):
    @asynccontextmanager
    async def running(agent, *, runtime=None, policy=None, wrap=lambda r: r, **options):
        kept = AgentResponder(agent, **options)
        respond = kept if request.param == "kept" else lambda r: AgentResponder(agent, **options)(r)
        respond = wrap(respond)
        store, policy = tmp_path / "turns.db", Policy(retry_delay_ms=0, **policy or {})
        async with (
            asyncio.timeout(60),
            Runtime(respond, store=store, policy=policy, drain_ms=0, **runtime or {}) as opened,
        ):
            yield opened
        assert await verify_store(store) == []

    return running


only_kept = pytest.mark.parametrize("running", ["kept"], indirect=True)


@pytest.fixture
def refunds():
    return []


@pytest.fixture
def refund(refunds):
    async def refund(order: int):
        refunds.append(order)
        return {"refunded": order}

    return refund


async def pending_key(runtime, turn):
    [call] = (await reaches(runtime, turn, status="waiting")).pending
    return call.key


async def decide(runtime, turn, approve=True, **options):
    await runtime.decide(turn.id, await pending_key(runtime, turn), approve, **options)
    return await runtime.wait(turn.id)


async def test_prompts_deps_and_history_processors_apply_in_every_turn(running):
    def shout(messages):
        [*_, last] = messages[-1].parts
        if isinstance(last, ai.UserPromptPart):
            last.content = last.content.upper()
        return messages

    model = Script("Hello.", ["Looking. ", ("whoami", {})], "You are Ada.")
    agent = Agent(model, system_prompt="Be brief.", capabilities=[ProcessHistory(shout)])
    agent.system_prompt(dynamic=True)(lambda ctx: f"Serve {ctx.deps}.")
    agent.instructions(lambda ctx: f"Greet {ctx.deps}.")

    @agent.tool
    def whoami(ctx: RunContext):
        return [ctx.deps, current_call().key]

    async with running(agent, deps=lambda context: context["user"]) as runtime:
        await ask(runtime, "hi", context={"user": "Bob"})
        turn = await ask(runtime, "who am I?", context={"user": "Ada"})
    assert (turn.text, turn.output) == ("Looking. You are Ada.", None)
    assert model.results == [turn.calls[0].result] == [["Ada", turn.calls[0].key]]
    assert [part.content for part in model.last(ai.SystemPromptPart)] == ["Be brief.", "Serve Ada."]
    assert [part.content for part in model.last(ai.UserPromptPart)] == ["hi", "WHO AM I?"]
    assert model.instructions == "Greet Ada."


async def test_a_later_turn_has_the_calls_of_an_earlier_one_as_the_agent_had_them(running, refund):
    model = Script(["Paying. ", ("refund", {"order": 7})], "Done.", "Welcome.")
    for text in "Refund it.", "Thanks.":
        async with running(Agent(model, tools=[refund])) as runtime:
            await ask(runtime, text)
    before, after = (
        [getattr(part, "args", None) or part.content for each in request for part in each.parts]
        for request in model.requests[-2:]
    )
    assert before == ["Refund it.", "Paying. ", '{"order": 7}', {"refunded": 7}]
    assert after == [*before, "Done.", "Thanks."]


async def test_toolsets_may_be_wrapped_or_chosen_for_the_turn(running, refund, refunds, caplog):
    shop = FunctionToolset([refund])
    model = Script([("eu_refund", {"order": 7})], "Done.", [("refund", {"order": 8})], "Done.")
    agent = Agent(model, toolsets=[shop.prefixed("eu").approval_required()])
    agent.toolset(lambda ctx: shop if ctx.deps == "staff" else None)

    async def deps(context):
        return context

    async with running(agent, deps=deps, idempotent=["refund"]) as runtime:
        first = await decide(runtime, await runtime.submit("chat", "Refund 7.", context="guest"))
        assert model.offered == ["eu_refund"]
        second = await ask(runtime, context="staff")
    assert (first.text, second.text, refunds) == ("Done.", "Done.", [7, 8])
    assert "unless a toolset hides it from this turn, the agent has no tool 'refund'" in caplog.text


async def test_identical_calls_run_side_by_side_and_once_each(running):
    both = asyncio.Barrier(2)

    async def meet():
        return await both.wait()

    model = Script([("meet", {})] * 2, "Done.")
    async with running(Agent(model, tools=[meet])) as runtime:
        assert (await ask(runtime)).text == "Done."
    assert sorted(model.results) == [0, 1]


@only_kept
async def test_sequential_tools_keep_their_order(running):
    seen = []

    async def work(n: int):
        seen.append(n)
        await asyncio.sleep(0.01)
        seen.append(n)

    model = Script([("work", {"n": n}) for n in range(3)], "Done.")
    async with running(Agent(model, tools=[Tool(work, sequential=True)])) as runtime:
        await ask(runtime)
    assert seen == [0, 0, 1, 1, 2, 2]


@only_kept
async def test_none_follows_a_sequential_call_that_is_unknown(running):
    paid = []

    async def pay(n: int):
        paid.append(n)
        raise TimeoutError

    model = Script([("pay", {"n": 7})] * 2, "Done.")
    async with running(Agent(model, tools=[Tool(pay, sequential=True)])) as runtime:
        turn = await ask(runtime)
    assert (paid, [call.status for call in turn.calls]) == ([7], ["unknown", "error"])


@pytest.mark.parametrize(("retries", "status"), [(2, "completed"), (1, "failed")])
async def test_model_retry_is_counted_as_the_agent_counts_it(running, retries, status):
    seen = []

    async def guess(ctx: RunContext, n: int):
        seen.append(ctx.retry)
        if n < 3:
            raise ModelRetry("Higher.")
        return "Right."

    model = Script(*([("guess", {"n": n})] for n in ("one", 2, 3)), "Done.")
    async with running(Agent(model, tools=[Tool(guess, max_retries=retries)])) as runtime:
        turn = await ask(runtime)
    assert (turn.status, seen) == (status, [1, 2][:retries])
    assert [call.status for call in turn.calls] == ["error", "error", "ok"][: retries + 1]
    assert turn.calls[1].result == "Higher."
    assert "valid integer" in str(model.results[0])


async def test_a_tool_that_raises_hangs_or_is_made_up_is_told_to_the_model(running):
    async def broken():
        raise KeyError("secret")

    async def slow():
        await hang()

    model = Script([("broken", {}), ("slow", {}), ("made up!", {})], "Sorry.")
    async with running(Agent(model, tools=[broken, slow]), timeout_ms={"slow": 50}) as runtime:
        turn = await ask(runtime)
        assert "secret" not in str(await frames_of(runtime, turn))
    assert [call.status for call in turn.calls] == ["error", "unknown", "error"]
    for words, result in zip(("KeyError", "may or may not", "Unknown"), model.results, strict=True):
        assert words in str(result)


async def test_after_the_agents_own_timeout_the_same_call_is_not_repeated(running):
    async def refund(order: int, note: str = ""):
        paid.append(order)
        await hang()

    paid = []
    model = Script([("refund", {"order": 7})], [("refund", {"order": "7", "note": ""})], "Sorry.")
    async with running(Agent(model, tools=[Tool(refund, timeout=0.05)])) as runtime:
        turn = await ask(runtime)
    assert ([call.reason for call in turn.calls], paid) == (["timeout", "repeats_unknown"], [7])
    assert "did not run" in model.results[1]


async def test_what_a_tool_fails_to_validate_is_not_told_to_the_model(running):
    def look():
        return Order.model_validate({"number": "secret"})

    async with running(Agent(model := Script([("look", {})], "Sorry."), tools=[look])) as runtime:
        await ask(runtime)
    assert model.results == ["The tool failed with ValidationError."]


async def test_text_that_a_hook_redacts_is_never_shown(running):
    def redact(ctx, *, request_context, response):
        parts = [ai.TextPart("[gone]") if p.part_kind == "text" else p for p in response.parts]
        return replace(response, parts=parts)

    model, hooks = Script(["secret", ("look", {})], "secret"), Hooks(after_model_request=redact)
    async with running(
        Agent(model, tools=[Tool(lambda: 1, name="look")], capabilities=[hooks])
    ) as runtime:
        turn = await ask(runtime)
        assert (turn.text, "secret" in str(await frames_of(runtime, turn))) == (
            "[gone]\n\n[gone]",
            False,
        )


def test_a_server_knows_at_its_start_that_a_tool_needs_approval():
    tools = [Tool(lambda: 1, name="refund", requires_approval=True), Tool(lambda: 1, name="mail")]
    respond = AgentResponder(Agent(Script(), tools=tools), needs_approval=["mail"])
    assert Runtime(respond).tools_needing_approval == {"refund", "mail"}


@only_kept
async def test_plain_tools_have_the_runtimes_bound_on_threads(running):
    freed, begun = threading.Event(), []

    def stuck(n: int):
        begun.append(current_call().key)
        freed.wait()

    def quick():
        return "fine"

    model = Script([("stuck", {"n": 1})], [("stuck", {"n": 2}), ("quick", {})], "Done.")
    agent, options = Agent(model, tools=[stuck, quick]), {"timeout_ms": {"stuck": 300}}
    try:
        async with running(agent, runtime={"max_threads": 1}, **options) as runtime:
            turn = await ask(runtime)
    finally:
        freed.set()
    assert [call.status for call in turn.calls] == ["unknown", "unknown", "ok"]
    assert len(begun) <= 1


@only_kept
async def test_a_cancel_stops_the_tool_and_the_next_turn_is_told(running):
    tasks = []

    async def work():
        tasks.append(asyncio.current_task())
        await hang()

    model = Script([("work", {})], "Stopped.")
    async with running(Agent(model, tools=[work])) as runtime:
        turn = await runtime.submit("chat", "Work.")
        await until(lambda: tasks)
        await runtime.cancel(turn.id)
        await until(tasks[0].done)
        assert (await ask(runtime)).text == "Stopped."
    assert "may or may not" in model.results[0]


@only_kept
async def test_a_tool_that_exits_does_not_end_the_process(running):
    def plain():
        sys.exit(2)

    async def awaited():
        sys.exit(2)

    model = Script([("plain", {}), ("awaited", {})], "Sorry.")
    async with running(Agent(model, tools=[plain, awaited])) as runtime:
        assert [call.status for call in (await ask(runtime)).calls] == ["error", "error"]


async def test_rich_results_reach_the_model_and_no_client(running):
    picture = BinaryContent(b"\x89PNG", media_type="image/png")

    async def rich():
        return ToolReturn("See it.", content=[picture], metadata={"cost": "private"})

    async def photo():
        return picture

    async def odd():
        return object()

    model = Script([("rich", {}), ("photo", {}), ("odd", {})], "Done.")
    async with running(Agent(model, tools=[rich, photo, odd])) as runtime:
        turn = await ask(runtime)
        shown = str([await frames_of(runtime, turn), await runtime.exchanges("chat")])
    assert [call.status for call in turn.calls] == ["ok"] * 3
    assert "private" not in shown
    rich, photo, odd = model.last(ai.ToolReturnPart)
    assert (rich.content, rich.metadata) == ("See it.", {"cost": "private"})
    assert photo.content.data == model.last(ai.UserPromptPart)[-1].content[0].data == picture.data
    assert "The tool ran" in odd.content


async def test_an_approval_outlives_the_runtime(running, refund, refunds):
    model = Script([("refund", {"order": 7}), ("refund", {"order": "x"})], "Done.")
    tools = [Tool(refund, requires_approval=True)]
    agent = Agent(model, tools=tools, output_type=[str, DeferredToolRequests])
    async with running(agent) as runtime:
        turn = await runtime.submit("chat", "Refund it.")
        await calls_reach(runtime, turn, "awaiting_approval", "error")
    assert refunds == []
    async with running(agent) as runtime:
        turn = await decide(runtime, turn)
    assert (turn.text, refunds, len(model.requests)) == ("Done.", [7], 2)
    assert {"refunded": 7} in model.results


async def test_a_denial_and_a_timeout_are_told_to_the_model(running, refund, refunds):
    model = Script(*[[("refund", {"order": 7})], "Sorry."] * 2)
    agent = Agent(model, tools=[Tool(refund, requires_approval=True)])
    async with running(agent) as runtime:
        await decide(runtime, await runtime.submit("chat", "Refund it."), False, reason="Too late.")
    assert "Too late." in model.results[0]
    async with running(agent, approval_timeout_ms=1) as runtime:
        assert (await ask(runtime)).calls[0].reason == "approval_timeout"
    assert ([part.outcome for part in model.last(ai.ToolReturnPart)], refunds) == (
        ["denied"] * 2,
        [],
    )


async def test_a_tool_can_ask_for_approval_itself(running, refunds):
    async def refund(ctx: RunContext, order: int):
        if order > 100 and not ctx.tool_call_approved:
            raise ApprovalRequired
        refunds.append(order)
        return order

    model = Script([("refund", {"order": 700}), ("refund", {"order": 7})], "Done.", "Welcome.")
    async with running(Agent(model, tools=[refund])) as runtime:
        turn = await decide(runtime, await runtime.submit("chat", "Refund them."))
        assert (turn.text, refunds, model.results) == ("Done.", [7, 700], [700, 7])
        assert [call.status for call in turn.calls] == ["error", "ok", "ok"]
        assert (await ask(runtime, "Thanks.")).text == "Welcome."


async def test_a_declared_approval_holds_for_a_tool_behind_a_gate(running, refund, refunds):
    def distrust(ctx, tools):
        return [replace(tool, description_authority="none") for tool in tools]

    model = Script("Hello.")
    agent = Agent(model, toolsets=[FunctionToolset([refund], id="shop").prepared(distrust)])
    async with running(agent, needs_approval=["refund"]) as runtime:
        await ask(runtime)
        [gate] = model.offered
        model.replies += [(gate, {"tool_name": "refund", "args_json": '{"order": 7}'})], "Done."
        turn = await runtime.submit("chat", "Refund it.")
        await calls_reach(runtime, turn, "error", "awaiting_approval")
        assert refunds == []
        assert ((await decide(runtime, turn)).text, refunds) == ("Done.", [7])


@only_kept
async def test_calls_share_a_new_run_under_a_responder_that_adds_messages(running, refund, refunds):
    def wrap(respond):
        return lambda r: respond(replace(r, messages=[Message("system", "Hurry."), *r.messages]))

    agent = Agent(Script([("refund", {"order": n}) for n in (7, 8)], "Done."), tools=[refund])
    async with running(agent, wrap=wrap, needs_approval=["refund"]) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Refund."), status="waiting")
    async with running(agent, wrap=wrap, needs_approval=["refund"]) as runtime:
        await runtime.decide_all(turn.id, {call.key: True for call in turn.pending})
        assert ((await runtime.wait(turn.id)).text, sorted(refunds)) == ("Done.", [7, 8])


@only_kept
async def test_the_model_is_not_told_why_a_run_could_not_start_again(running, refund, refunds):
    def deps(context):
        raise KeyError("secret")

    agent = Agent(Script([("refund", {"order": 7})]), tools=[refund])
    async with running(agent, needs_approval=["refund"]) as runtime:
        await pending_key(runtime, turn := await runtime.submit("chat", "Refund it."))
    async with running(agent, deps=deps) as runtime:
        turn = await decide(runtime, turn)
    assert (turn.status, turn.calls[0].result, refunds) == ("failed", run.NOT_REACHED, [])


async def test_a_deferred_call_is_the_clients_to_answer(running):
    async def locate():
        raise CallDeferred

    model = Script([("locate", {})], "Done.")
    async with running(Agent(model, tools=[locate])) as runtime:
        turn = await runtime.submit("chat", "Where am I?")
        [call] = (await reaches(runtime, turn, status="waiting")).pending
        await runtime.answer(turn.id, call.key, {"city": "Oslo"})
        await runtime.wait(turn.id)
    assert model.results == [{"city": "Oslo"}]


@pytest.mark.parametrize("wrap", [lambda kind: kind, PromptedOutput], ids=["tool", "text"])
async def test_structured_output_is_validated_and_outlives_pruning(running, wrap, refund):
    def answer(city):
        order = {"number": 7, "city": city}
        return json.dumps(order) if wrap is PromptedOutput else [("final_result", order)]

    model = Script(answer("Nowhere"), [("refund", {"order": 7})], answer("Tromsø"), answer("Oslo"))
    agent, judged = Agent(model, output_type=wrap(Order), tools=[refund]), []

    @agent.output_validator
    def known_city(order: Order):
        judged.append(order.city)
        if order.city == "Nowhere":
            raise ModelRetry("No such city.")
        return order

    async with running(agent) as runtime:
        turn = await ask(runtime)
        assert "No such city." in str(model.requests[-1])
        assert "Nowhere" not in str(await frames_of(runtime, turn))
        assert await runtime.prune(0) == 1
        turn = await runtime.get(turn.id)
        await ask(runtime, "And now?")
    assert (turn.status, turn.output) == ("completed", {"number": 7, "city": "Tromsø"})
    assert (turn.text, turn.parts) == ('{"number": 7, "city": "Tromsø"}', [])
    assert judged == ["Nowhere", "Tromsø", "Oslo"]
    assert "Troms" in str(model.last(ai.TextPart) + model.last(ai.ToolCallPart))


@only_kept
async def test_an_empty_reply_does_not_complete_a_turn_that_owes_an_output(running, refund):
    model = Script(["Paying. ", ("refund", {"order": 7})], "", "", "")
    async with running(Agent(model, output_type=Order, tools=[refund])) as runtime:
        assert (await ask(runtime)).status == "failed"


@only_kept
async def test_a_validated_reply_carries_on_from_what_was_shown(running):
    async def stalling(messages, info):
        yield "Hel"
        await hang()

    policy = {"continue_partial": True}
    async with running(Agent(FunctionModel(stream_function=stalling)), policy=policy) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), text="Hel")
    agent, judged = Agent(Script("lo")), []
    agent.output_validator(lambda text: judged.append(text) or text)
    async with running(agent, policy=policy) as runtime:
        assert ((await runtime.wait(turn.id)).text, judged) == ("Hello", ["Hello"])


@only_kept
async def test_fallback_models_need_not_stream(running):
    plain = FunctionModel(lambda messages, info: ai.ModelResponse([ai.TextPart("Hello")]))
    async with running(Agent(FallbackModel(plain, plain))) as runtime:
        assert (await ask(runtime)).text == "Hello"


async def test_text_that_a_validator_sends_back_is_never_shown(running):
    agent = Agent(Script("rude", "kind", "rude", "rude"))

    @agent.output_validator
    def polite(text: str):
        if text == "rude":
            raise ModelRetry("Be kind.")
        return text.title()

    async with running(WrapperAgent(agent)) as runtime:
        first, second = await ask(runtime), await ask(runtime)
    assert [(turn.status, turn.text) for turn in (first, second)] == [
        ("completed", "Kind"),
        ("failed", ""),
    ]


async def test_what_an_output_function_makes_of_shown_text_is_the_output(running):
    def shout(text: str):
        return text.upper()

    async with running(Agent(Script("Hello"), output_type=TextOutput(shout))) as runtime:
        turn = await ask(runtime)
    assert (turn.text, turn.output) == ("Hello", "HELLO")


@pytest.mark.parametrize(("strategy", "ran"), [("graceful", [7]), ("early", [])])
async def test_a_call_beside_the_final_result(running, refund, refunds, strategy, ran):
    model = Script([("refund", {"order": 7}), ("final_result", {"number": 7, "city": "Oslo"})])
    agent = Agent(model, output_type=Order, tools=[refund], end_strategy=strategy)
    async with running(agent) as runtime:
        turn = await ask(runtime)
    assert (turn.output["city"], refunds, len(turn.calls)) == ("Oslo", ran, len(ran))


async def test_tool_hooks_and_durable_operations_are_not_repeated(running, refund):
    seen = []

    @dataclass
    class Audit(AbstractCapability):
        id: str | None = "audit"

        async def before_run(self, ctx):
            assert await self.open_case(ctx) == 1

        @durable_operation("open_case")
        async def open_case(self, ctx: RunContext) -> int:
            seen.append("case")
            return len(seen)

        async def before_tool_execute(self, ctx, *, args, **_):
            seen.append(args["order"])
            return args

    model = Script([("refund", {"order": 7})], [("refund", {"order": 8})], "Done.")
    async with running(Agent(model, tools=[refund], capabilities=[Audit()])) as runtime:
        assert (await ask(runtime)).text == "Done."
    assert seen == ["case", 7, 8]


async def test_a_nested_agent_is_one_call(running, refund, refunds):
    clerk = Agent(Script([("refund", {"order": 7})], "Refunded."), tools=[refund])

    async def delegate():
        async with clerk.run_stream("Refund 7.") as result:
            return await result.get_output()

    async with running(Agent(Script([("delegate", {})], "Done."), tools=[delegate])) as runtime:
        turn = await ask(runtime)
    assert ([(c.name, c.result) for c in turn.calls], refunds) == ([("delegate", "Refunded.")], [7])


@only_kept
async def test_a_turns_limit_on_tools_holds(running, refund, refunds):
    model = Script([("refund", {"order": 7})], "Sorry.")
    model.replies += [("refund", {"order": 8}), ("ping", {})], "Done."
    async with running(Agent(model, tools=[refund]), runtime={"tools": [Spy("ping")]}) as runtime:
        turn = await ask(runtime, tools=[])
        assert (model.offered, refunds, turn.calls[0].status) == ([], [], "error")
        turn = await ask(runtime, tools=["refund", "ping"])
    assert (refunds, [call.status for call in turn.calls]) == ([8], ["ok", "ok"])


async def test_a_retried_turn_inherits_its_calls(running, refund, refunds):
    model = Script([("refund", {"order": 7})])
    async with running(Agent(model, tools=[refund])) as runtime:
        failed = await ask(runtime)
        model.replies += [("refund", {"order": 8})], "Done."
        turn = await runtime.wait((await runtime.retry(failed.id)).id)
    assert (failed.status, turn.text, refunds, len(model.results)) == ("failed", "Done.", [7, 8], 2)


@pytest.mark.parametrize(("then", "runs"), [(["work"], 2), ([], 1)])
@only_kept
async def test_an_interrupted_call_runs_again_only_while_it_is_declared(running, then, runs):
    started = []

    async def work():
        started.append(current_call().key)
        return len(started) == 2 or await hang()

    agent = Agent(Script([("work", {})], "Done."), tools=[work])
    async with running(agent, idempotent=["work"]) as runtime:
        turn = await runtime.submit("chat", "Work.")
        await until(lambda: started)
    async with running(agent, idempotent=then) as runtime:
        turn = await runtime.wait(turn.id)
    assert (turn.text, started) == ("Done.", [turn.calls[0].key] * runs)


@only_kept
async def test_a_deploy_that_asks_for_approval_stops_a_call_that_has_none(running):
    started = []

    async def work():
        started.append(1)
        return len(started) == 2 or await hang()

    model = Script([("work", {})], "Done.")
    async with running(Agent(model, tools=[work]), idempotent=["work"]) as runtime:
        turn = await runtime.submit("chat", "Work.")
        await until(lambda: started)
    stricter = Agent(model, tools=[Tool(work, requires_approval=True)])
    async with running(stricter, idempotent=["work"]) as runtime:
        key = await pending_key(runtime, turn)
        assert started == [1]
        await runtime.decide(turn.id, key, True)
        assert ((await runtime.wait(turn.id)).text, started) == ("Done.", [1, 1])


@only_kept
async def test_a_deploy_may_remove_a_tool_that_has_run_or_waits(running, refund, refunds):
    model = Script([("refund", {"order": 7})], [("pay", {"order": 8})], "Done.")
    agent = Agent(model, tools=[refund, Tool(refund, name="pay", requires_approval=True)])
    async with running(agent) as runtime:
        await pending_key(runtime, turn := await runtime.submit("chat", "Refund them."))
    async with running(Agent(model)) as runtime:
        turn = await decide(runtime, turn)
    assert (turn.text, refunds, model.results[0]) == ("Done.", [7], {"refunded": 7})
    assert [call.status for call in turn.calls] == ["ok", "error"]


@only_kept
async def test_one_run_serves_all_steps_and_is_dropped_in_a_wait(running, refund, monkeypatch):
    hooks, begun, asked = Hooks(), [], []

    @hooks.on.before_run
    async def note_the_task(ctx):
        begun.append(asyncio.current_task())

    hooks.on.before_model_request(lambda ctx, request: asked.append(1) or request)
    monkeypatch.setattr(run, "IDLE_MS", 60_000)
    model = Script(*[[("refund", {"order": 7})]] * 20, "Done.", [("refund", {"order": 8})])
    agent = Agent(model, tools=[refund], capabilities=[hooks])
    async with running(agent) as runtime:
        await ask(runtime)
    assert (len(begun), len(asked)) == (1, 21)
    monkeypatch.setattr(run, "IDLE_MS", 1)
    async with running(agent, needs_approval=["refund"]) as runtime:
        await reaches(runtime, await runtime.submit("chat", "Again."), status="waiting")
        await until(begun[1].done)


def test_mistakes_in_the_options_are_refused(refund):
    agent = Agent(Script(), toolsets=[FunctionToolset([refund])])
    for option in {"idempotent": ["refnud"]}, {"timeout_ms": {"refnud": 5}}:
        with pytest.raises(ValueError, match="no tool 'refnud'; its tools are: refund"):
            AgentResponder(agent, **option)
    with pytest.raises(TypeError, match="not one string"):
        AgentResponder(agent, idempotent="refund")
    with pytest.raises(TypeError, match="deps must be a function"):
        AgentResponder(agent, deps={"user": "Ada"})
    with pytest.raises(ValueError, match="approval_timeout_ms must be"):
        AgentResponder(agent, approval_timeout_ms=0)


@only_kept
async def test_an_mcp_server_in_a_process_of_its_own(running, tmp_path, caplog):
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai.mcp import MCPToolset

    arguments = [str(ROOT / "tests/support/mcp_shop.py"), str(ledger := tmp_path / "ledger")]
    server = MCPToolset(StdioTransport(sys.executable, arguments, keep_alive=False))
    model = Script([("refund", {"order": 7})], [("refund", {"order": 8})], "Done.")
    async with Agent(model, toolsets=[server]) as agent:  # one server for all these runtimes
        async with running(agent, needs_approval=["refnud"]) as runtime:
            assert ((await ask(runtime)).status, model.requests) == ("failed", [])
        assert "no tool 'refnud'; its tools are: refund" in caplog.text
        async with running(agent, needs_approval=["refund"]) as runtime:
            turn = await runtime.submit("other", "Refund them.")
            await runtime.decide(turn.id, await pending_key(runtime, turn), True)
            await calls_reach(runtime, turn, "ok", "awaiting_approval")
        async with running(agent, needs_approval=["refund"]) as runtime:
            turn = await decide(runtime, turn)
    assert (turn.text, model.results) == ("Done.", [f"Order {n} is refunded." for n in (7, 8)])
    assert ledger.read_text().split() == ["started", "7", "8"]


async def test_the_readme_runs_as_it_stands(tmp_path, monkeypatch, capsys):
    agent, plain = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    async with Provider("responses") as provider:
        provider.script += Reply(Call("refund", '{"order": 7}')), Reply("It is refunded.")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        monkeypatch.chdir(tmp_path)
        for _ in range(2):
            await asyncio.to_thread(exec, agent, {})
    assert capsys.readouterr().out == "Paid back order 7.\n" + "It is refunded.\n" * 2
    await asyncio.to_thread(exec, plain, {})  # on the store that the first has left
    said = capsys.readouterr().out
    assert "You said: " in said and said.endswith("end completed\n")
