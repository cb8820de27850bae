"""With no fault, an agent of OpenAI's SDK sends the same requests inside Turnproof as outside."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from agents import (
    Agent,
    AgentHooks,
    ModelSettings,
    RunContextWrapper,
    RunHooks,
    Runner,
    StopAtTools,
    ToolGuardrailFunctionOutput,
    ToolOutputImage,
    function_tool,
    handoff,
    tool_input_guardrail,
    tool_output_guardrail,
)
from agents.extensions.handoff_filters import remove_all_tools
from agents.mcp import MCPServerStdio
from harness import ask
from openai_team import asks, client_of, config_for, serving
from provider import Provider
from provider_wires import Reply, Thought
from pydantic import BaseModel
from pydantic_core import to_jsonable_python


class Order(BaseModel):
    number: int


@dataclass
class Visit:
    user: str = "Ada"
    order: Order | None = None
    seen: list[int] = field(default_factory=list)
    connection: object = field(default_factory=object)


@function_tool
def lookup(context: RunContextWrapper[Visit], order: int) -> dict:
    """Find an order."""
    context.context.seen.append(order)
    return {"order": Order(number=order), "paid": True}


@function_tool
async def photo() -> ToolOutputImage:
    return ToolOutputImage(image_url="data:image/png;base64,AAAA")


@function_tool
def broken() -> str:
    raise KeyError("secret")


@function_tool(failure_error_function=lambda context, error: f"It failed: {error}")
def explained() -> str:
    raise ValueError("no stock")


@function_tool(is_enabled=lambda context, agent: bool(context.context.seen))
def refund(order: int) -> str:
    return "Refunded."


def describe(context, agent):
    visit = context.context
    return f"{agent.name} helps {visit.user} with {visit.order!r}, after {sorted(visit.seen)}."


def agent(name="Shop", **options):
    tools = [lookup, photo, broken, explained, refund]
    return Agent(name, **{"instructions": describe, "tools": tools} | options)


def note_order(context, order):
    context.context.order = order


def triage(**options):
    billing = agent("Billing")
    transfer = handoff(billing, on_handoff=note_order, input_type=Order, **options)
    first = agent(handoffs=[transfer, agent("Sales")])
    billing.handoffs.append(first)
    return first


def screened():
    @tool_input_guardrail
    def small(data):
        if json.loads(data.context.tool_arguments)["order"] > 9:
            return ToolGuardrailFunctionOutput.reject_content("Too large.")
        return ToolGuardrailFunctionOutput.allow()

    @tool_output_guardrail
    def private(data):
        return ToolGuardrailFunctionOutput.reject_content(f"{len(data.output)} hidden letters.")

    @function_tool(tool_input_guardrails=[small], tool_output_guardrails=[private])
    def lookup(order: int) -> str:
        return "A secret."

    return agent(tools=[lookup])


LOOKS = Reply(Thought("I must look."), "One moment.", asks("lookup", order=7))
HANDS_OVER = Reply("Over to billing.", asks("transfer_to_billing", number=7))
REFUNDS, DONE = Reply(asks("refund", order=7)), Reply("It is done.")
VIA_BILLING = LOOKS, HANDS_OVER, REFUNDS, DONE
CASES = {
    "tools": (agent(), [LOOKS, REFUNDS, DONE]),
    "side by side": (
        agent(),
        [Reply(asks("lookup", "a", order=1), asks("lookup", "b", order=2)), DONE],
    ),
    "errors": (agent(), [Reply(asks("broken"), asks("explained"), asks("lookup", x=1)), DONE]),
    "an image": (agent(), [Reply(asks("photo")), DONE]),
    "a handoff": (triage(), VIA_BILLING),
    "a filter": (triage(input_filter=remove_all_tools), VIA_BILLING),
    "nested history": (triage(nest_handoff_history=True), VIA_BILLING),
    "there and back": (triage(), [HANDS_OVER, Reply(asks("transfer_to_shop")), LOOKS, DONE]),
    "two handoffs and a tool": (
        triage(),
        [Reply(asks("transfer_to_sales"), *HANDS_OVER.parts[1:], asks("lookup", order=1)), DONE],
    ),
    "a failed handoff": (
        triage(failure_error_function=lambda context, error: "Give a number."),
        [Reply(asks("transfer_to_billing")), DONE],
    ),
    "tool guardrails": (screened(), [LOOKS, Reply(asks("lookup", "b", order=10)), DONE]),
    "tool_choice": (agent(model_settings=ModelSettings(tool_choice="required")), [LOOKS, DONE]),
    "an object": (agent(output_type=Order), [LOOKS, Reply('{"number": 7}')]),
    "a list": (agent(output_type=list[int]), [Reply('{"response": [7]}')]),
    "stops at a tool": (
        agent(tool_use_behavior=StopAtTools(stop_at_tool_names=["refund"])),
        [LOOKS, REFUNDS],
    ),
}


async def on_its_own(agent, script, wire="responses", config=None, hooks=None, given="Hi"):
    async with Provider(wire) as provider, client_of(provider.url) as client:
        provider.script += script
        config = config_for(client, wire, **config or {})
        run = Runner.run_streamed(agent, given, context=Visit(), run_config=config, hooks=hooks)
        async for _ in run.stream_events():
            pass
        return provider.requests, run


async def check_same(agent, script, outside=None, **options):
    expected, run = await on_its_own(outside or agent, script, **options)
    async with serving(agent, *script, context=lambda _: Visit(), **options) as (runtime, provider):
        turn = await ask(runtime)
    assert provider.requests == expected
    if isinstance(run.final_output, str):
        assert turn.text.endswith(run.final_output)
    else:
        assert turn.output == to_jsonable_python(run.final_output)
    usage = run.context_wrapper.usage
    assert (turn.status, turn.usage.input_tokens) == ("completed", usage.input_tokens)
    return turn


@pytest.mark.parametrize("case", CASES)
async def test_the_requests_and_the_result_are_the_same(case):
    await check_same(*CASES[case])


@pytest.mark.parametrize("case", ["errors", "a handoff", "two handoffs and a tool", "an object"])
async def test_they_are_the_same_for_chat_completions(case):
    await check_same(*CASES[case], wire="chat")


@pytest.mark.parametrize(
    ("asked", "options", "inner", "script"),
    [
        ({"input": "Refund it."}, {}, triage(), VIA_BILLING),
        ({"number": 7}, {"parameters": Order}, agent(output_type=Order), [Reply('{"number": 8}')]),
        ({"wrong": 1}, {}, agent(), []),
    ],
)
async def test_an_agent_as_a_tool(asked, options, inner, script):
    def outer(**more):
        return agent("Outer", tools=[lookup, inner.as_tool("clerk", "Helps.", **options, **more)])

    script = [Reply(asks("lookup", "a", order=1)), Reply(asks("clerk", **asked)), *script, DONE]
    await check_same(outer(), script, outside=outer(on_stream=lambda _: None))  # so that it streams


async def test_the_run_config_applies():
    config = {
        "model": "gpt-4o",
        "model_settings": ModelSettings(temperature=0.5, tool_choice="required"),
        "handoff_input_filter": lambda data: data.clone(pre_handoff_items=()),
        "reasoning_item_id_policy": "omit",
    }
    await check_same(triage(), VIA_BILLING, config=config)


async def test_the_same_hooks_are_called():
    def listener(kind):
        def noting(name):
            async def hook(self, context, *arguments, **keywords):
                named = (getattr(each, "name", None) for each in (*arguments, *keywords.values()))
                heard.append((kind.__name__, name, *filter(None, named)))

            return hook

        return type("Listener", (kind,), {n: noting(n) for n in dir(kind) if n[:3] == "on_"})()

    heard, first = [], triage()
    first.hooks = listener(AgentHooks.__origin__)
    await check_same(first, VIA_BILLING, hooks=listener(RunHooks.__origin__))
    half = len(heard) // 2
    assert half > 20
    assert sorted(heard[:half]) == sorted(heard[half:])


@pytest.mark.parametrize("input_filter", [None, remove_all_tools])
async def test_the_next_turn_goes_on_with_the_last_agent_and_the_same_history(input_filter):
    first, bye = triage(input_filter=input_filter), Reply("Bye.")
    script = *VIA_BILLING[:-1], Reply(Thought("That is all."), "It is done.")
    _, run = await on_its_own(first, script)
    history = [*run.to_input_list(mode="normalized"), {"role": "user", "content": "Thanks"}]
    [expected], _ = await on_its_own(run.last_agent, [bye], given=history)
    async with serving(first, *script, bye, context=lambda _: Visit()) as (runtime, provider):
        await ask(runtime)
        await ask(runtime, "Thanks")
    assert provider.requests[-1] == expected


async def test_an_mcp_servers_tools_are_checked_calls(tmp_path):
    program = [
        str(Path(__file__).parents[1] / "support/mcp_shop.py"),
        str(ledger := tmp_path / "ledger"),
    ]
    params = {"command": sys.executable, "args": program}
    async with MCPServerStdio(params, client_session_timeout_seconds=60) as server:
        turn = await check_same(agent(tools=[], mcp_servers=[server]), [REFUNDS, DONE])
    assert [(call.name, call.status) for call in turn.calls] == [("refund", "ok")]
    assert ledger.read_text().split() == ["started", "7", "7"]
