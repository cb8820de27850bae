"""An agent of OpenAI's Agents SDK, whose tools run as checked calls. Needs openai-agents.

    OPENAI_API_KEY=... python examples/openai_agent.py

Kill it whenever you like, and run it again.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import replace

import openai
from agents import (
    Agent,
    FunctionTool,
    Runner,
    function_tool,
    set_default_openai_client,
    set_tracing_disabled,
)
from agents.exceptions import ModelBehaviorError
from agents.tool import set_function_tool_failure_error_function as on_failure
from agents.tool_context import ToolContext
from shop import converse, lookup, refund, refusing

from turnproof.runtime import Bridge, Request, ToolCall, ToolError, response_items

set_tracing_disabled(True)  # or the SDK sends each run to OpenAI
set_default_openai_client(openai.AsyncOpenAI(max_retries=0), use_for_tracing=False)

# The agent, as it was.
own_tools = [function_tool(lookup), function_tool(refund, needs_approval=True)]
agent = Agent("Shop", model="gpt-4o", tools=own_tools)

# The glue.
TEXT = "response.output_text.delta"
PASSING = openai.APIConnectionError, openai.RateLimitError, openai.InternalServerError
PASSING += (ModelBehaviorError,)  # a stream that is cut, or a tool that is made up


def unprotected(agent: Agent) -> Iterator[str]:
    """What would run outside a checked call, or be passed over."""
    features = "handoffs", "mcp_servers", "hooks", "input_guardrails", "output_guardrails"
    yield from (name for name in features if getattr(agent, name))
    if agent.tool_use_behavior != "run_llm_again":
        yield "tool_use_behavior"
    for tool in agent.tools:
        if not isinstance(tool, FunctionTool) or tool._is_agent_tool:
            yield f"{tool.name}, which is no function"
        elif tool.tool_input_guardrails or tool.tool_output_guardrails:
            yield f"the guardrails of {tool.name}"
        elif tool.timeout_seconds or tool.is_enabled is not True:
            yield f"the timeout or is_enabled of {tool.name}"


def bridge(agent: Agent, idempotent: Iterable[str] = ()) -> Bridge:
    if refused := ", ".join(unprotected(agent)):
        raise ValueError(f"this glue cannot protect {refused}")
    tools = {tool.name: on_failure(replace(tool), None) for tool in agent.tools}  # so they raise
    pausing = agent.clone(tools=[replace(tool, needs_approval=True) for tool in agent.tools])

    async def step(request: Request) -> AsyncIterator[str | ToolCall]:
        result = Runner.run_streamed(pausing, response_items(request), context=request.context)
        async for event in result.stream_events():
            if event.type == "raw_response_event" and event.data.type == TEXT:
                yield event.data.delta
        for call in result.interruptions:
            yield ToolCall(call.name, call.arguments, call.call_id)

    async def run(call: ToolCall, request: Request) -> object:
        arguments = json.dumps(call.arguments)
        about = {"tool_name": call.name, "tool_call_id": call.id, "tool_arguments": arguments}
        context = ToolContext(request.context, **about)
        try:
            return await tools[call.name].on_invoke_tool(context, arguments)
        except ModelBehaviorError as error:  # bad arguments, which the model can mend
            raise ToolError(error.message) from None

    asks = [name for name, tool in tools.items() if tool.needs_approval]
    return Bridge(
        refusing(step), run, tools, idempotent=idempotent, needs_approval=asks, transient=PASSING
    )


respond = bridge(agent, idempotent=["lookup"])

if __name__ == "__main__":
    asyncio.run(converse(respond))
