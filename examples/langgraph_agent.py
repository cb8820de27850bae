"""A LangGraph agent, whose tools run as checked calls. Needs langchain and langchain-openai.

    OPENAI_API_KEY=... python examples/langgraph_agent.py

Kill it whenever you like, and run it again.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator

import openai
from langchain.agents import create_agent
from langchain.messages import AIMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode
from shop import converse, lookup, refund, refusing

from turnproof.runtime import Bridge, Request, ToolCall, ToolError, Transient, chat_messages

# The agent, as it was.
agent = create_agent(ChatOpenAI(model="gpt-4o", max_retries=0), [lookup, refund])

# The glue.
PASSING = openai.APIConnectionError, openai.RateLimitError, openai.InternalServerError
INTERRUPT = "__interrupt__"


def unprotected(graph: CompiledStateGraph) -> Iterator[str]:
    """Any other node would run again at each step, with whatever effects it has."""
    yield from (f"the node {name}" for name in graph.nodes.keys() - {START, "model", "tools"})
    if not isinstance(node := getattr(graph.nodes.get("tools"), "bound", None), ToolNode):
        yield "a graph whose node `tools` is no ToolNode"
    elif node._wrap_tool_call or node._awrap_tool_call:
        yield "middleware around tools, which may run them again"
    elif node._handle_tool_errors not in (False, ToolNode([])._handle_tool_errors):
        yield "handle_tool_errors, which hides a timeout"
    if graph.checkpointer or graph.interrupt_before_nodes or graph.interrupt_after_nodes:
        yield "checkpoints and interrupts"


def bridge(graph: CompiledStateGraph, **declared: Iterable[str]) -> Bridge:
    if refused := ", ".join(unprotected(graph)):
        raise ValueError(f"this glue cannot protect {refused}")
    node = graph.nodes["tools"].bound
    runner = StateGraph(MessagesState).add_node("tools", node).set_entry_point("tools").compile()

    async def step(request: Request) -> AsyncIterator[str | ToolCall]:
        state, modes = {"messages": chat_messages(request)}, ["messages", "values"]
        async for mode, data in graph.astream(state, stream_mode=modes, interrupt_before=["tools"]):
            if mode == "values" and data.get(INTERRUPT):
                raise RuntimeError("this glue cannot answer interrupt(); use needs_approval")
            yield data[0].text if mode == "messages" else ""
        reply = data["messages"][-1]
        if reply.response_metadata.get("finish_reason") in (None, "length"):
            raise Transient("the reply was cut")  # or LangChain would refund order 12 for 123
        for call in (*reply.tool_calls, *reply.invalid_tool_calls):
            yield ToolCall(call["name"], call["args"], call["id"])

    async def run(call: ToolCall, request: Request) -> str:
        asked = {"name": call.name, "args": call.arguments, "id": call.id}
        state = await runner.ainvoke({"messages": [AIMessage("", tool_calls=[asked])]})
        if state.get(INTERRUPT):  # it stopped half-way, so the call is `unknown`
            raise TimeoutError("the tool waits in interrupt(), which this glue cannot answer")
        if (told := state["messages"][-1]).status == "error":  # LangGraph's words for the model
            raise ToolError(told.content)
        return told.content

    return Bridge(refusing(step), run, node.tools_by_name, transient=PASSING, **declared)


respond = bridge(agent, idempotent=["lookup"], needs_approval=["refund"])

if __name__ == "__main__":
    asyncio.run(converse(respond))
