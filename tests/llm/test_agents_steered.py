"""An agent whose turn is steered, or is overtaken while it waits for a person."""

import asyncio
import json
import re
from contextlib import asynccontextmanager

import agents
import pydantic_ai
import pytest
from agents import ModelSettings, RunContextWrapper, function_tool
from harness import ask, reaches, until
from openai_team import asks, serving
from provider import Provider
from provider_wires import Reply

from turnproof.runtime import Runtime, Tool
from turnproof.runtime.llm import AgentResponder

KINDS = "pydantic", "pydantic/sub-agent", "openai", "openai/sub-agent"


@pytest.fixture(params=KINDS)
def shop(request, tmp_path):
    """Serves an agent with one tool, which calls it for order 7 and then gives these replies."""
    is_nested = "/" in request.param

    @asynccontextmanager
    async def shop(tool, meanwhile, afterwards, **options):
        script = [Reply(asks("refund", order=7)), *map(Reply, meanwhile)]
        if is_nested:
            script = [Reply(asks("delegate", input="Do it")), *script, Reply("Paid.")]
        script += map(Reply, afterwards)
        declared = [Tool("delegate/" * is_nested + "refund", **options)]
        if request.param.startswith("openai"):
            agent = agents.Agent("Shop", tools=[function_tool(tool)])
            if is_nested:
                agent = agents.Agent("Front", tools=[agent.as_tool("delegate", "Delegate.")])
            async with serving(agent, *script, tool_options=declared) as both:
                yield both
            return

        async def delegate(input: str) -> str:
            return (await inner.run(input)).output

        async with Provider("anthropic") as provider:
            provider.script += script
            inner = pydantic_ai.Agent(provider.model(), tools=[tool])
            agent = pydantic_ai.Agent(provider.model(), tools=[delegate]) if is_nested else inner
            respond = AgentResponder(agent, tool_options=declared)
            async with Runtime(respond, store=tmp_path / "turns.db") as runtime:
                yield runtime, provider
        assert (provider.complaints, provider.script) == ([], [])

    return shop


def words(body):
    return re.findall(r"<\w+>|Paid|is waiting for a person", json.dumps(body))


async def waiting(runtime, text):
    return await reaches(runtime, await runtime.submit("chat", text), status="waiting")


async def approved(runtime, turn):
    await runtime.decide(turn.id, turn.pending[0].key, approve=True)
    return await runtime.wait(turn.id)


async def steered(runtime, has_begun, returns):
    first = await runtime.submit("chat", "<a>")
    await until(has_begun)
    second = await runtime.submit("chat", "<b>", if_busy="steer")
    returns.set()
    turn = await runtime.wait(first.id)
    assert turn.id == second.id
    return turn


async def test_a_steered_agent_keeps_its_call(shop):
    async def refund(order: int) -> str:
        paid.append(order)
        await returns.wait()
        return "Paid."

    paid, returns = [], asyncio.Event()
    async with shop(refund, [], ["<B>"]) as (runtime, provider):
        assert (await steered(runtime, lambda: paid, returns)).text == "<B>"
    assert (paid, words(provider.requests[-1])) == ([7], ["<a>", "Paid", "<b>"])


async def test_an_overtaken_agent_reads_what_was_said_meanwhile(shop):
    def refund(order: int) -> str:
        return "Paid."

    async with shop(refund, ["<B>"], ["<A>", "<C>"], needs_approval=True) as (runtime, provider):
        first = await waiting(runtime, "<a>")
        await ask(runtime, "<b>")
        assert words(provider.requests[-1]) == ["<a>", "is waiting for a person", "<b>"]
        await approved(runtime, first)
        assert words(provider.requests[-1]) == ["<b>", "<B>", "<a>", "Paid"]
        await ask(runtime, "<c>")
        assert words(provider.requests[-1]) == ["<b>", "<B>", "<a>", "Paid", "<A>", "<c>"]


async def test_a_steered_handoff_holds_and_forces_no_call_again():
    async def refund() -> str:
        paid.append(7)
        await returns.wait()
        return "Paid."

    paid, returns, forced = [], asyncio.Event(), ModelSettings(tool_choice="refund")
    orders = agents.Agent(
        "Orders", "<orders>", tools=[function_tool(refund)], model_settings=forced
    )
    script = Reply(asks("transfer_to_orders")), Reply(asks("refund")), Reply("Done.")
    async with serving(agents.Agent("Triage", handoffs=[orders]), *script) as (runtime, provider):
        await steered(runtime, lambda: paid, returns)
    assert [bool(body.get("tool_choice")) for body in provider.requests] == [False, True, False]
    assert provider.requests[-1]["tools"][0]["name"] == "refund"


async def test_steering_gets_past_no_tripwire():
    async def refund() -> str:
        paid.append(7)
        await returns.wait()
        return "Paid."

    paid, returns = [], asyncio.Event()
    trips = agents.ToolOutputGuardrail(
        lambda _: agents.ToolGuardrailFunctionOutput.raise_exception()
    )
    agent = agents.Agent("Shop", tools=[function_tool(refund, tool_output_guardrails=[trips])])
    async with serving(agent, Reply(asks("refund"))) as (runtime, _):
        assert (await steered(runtime, lambda: paid, returns)).finish_reason == "guardrail"


@pytest.mark.parametrize("is_steered", [False, True])
async def test_a_kept_context_has_the_changes_of_both_turns(is_steered):
    def add(context: RunContextWrapper, item: str) -> str:
        context.context["cart"].append(item)
        return "Added."

    async def buy(context: RunContextWrapper) -> str:
        context.context["cart"].append("bought")
        if is_steered:
            await runtime.submit("chat", "Thanks", if_busy="steer")
        return "Bought."

    tools = [function_tool(add), function_tool(buy, needs_approval=True)]
    agent = agents.Agent("Shop", instructions=lambda run, _: str(run.context["cart"]), tools=tools)
    script = Reply(asks("add", item="a"), asks("buy")), Reply(asks("add", item="b"))
    options = {"context": lambda _: {"cart": []}, "keep_context": True}
    async with serving(agent, *script, *map(Reply, "BAC"), **options) as (runtime, provider):
        first = await waiting(runtime, "a")
        await ask(runtime, "b")
        await approved(runtime, first)
        await ask(runtime, "c")
    assert [body["instructions"] for body in provider.requests[-2:]] == ["['a', 'b', 'bought']"] * 2
