"""The glue in examples/ refuses what it cannot protect."""

import importlib

import pytest
from agent_workers import EXAMPLES
from harness import ask
from langchain.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt

from turnproof.runtime import Runtime


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    return importlib.import_module


def test_an_openai_agent_with_more_than_functions(example):
    async def slow(): ...

    glue = example("openai_agent")
    other, [tool, _] = glue.agent.clone(name="Billing"), glue.agent.tools
    guarded = glue.replace(tool, tool_input_guardrails=[object()])
    for changes, named in [
        ({"handoffs": [other]}, "handoffs"),
        ({"tools": [other.as_tool("billing", "Pays")]}, "billing, which is no function"),
        ({"tools": [guarded]}, "the guardrails of lookup"),
        ({"tools": [glue.function_tool(slow, timeout=1)]}, "the timeout or is_enabled of slow"),
    ]:
        with pytest.raises(ValueError, match=f"cannot protect {named}"):
            glue.bridge(glue.agent.clone(**changes))


def graph_of(model, tool=lambda: None, **more):
    def refund() -> None:
        """Pay."""
        tool()

    graph = StateGraph(MessagesState).add_node("model", model).add_node("tools", ToolNode([refund]))
    for name, node in more.items():
        graph.add_node(name, node)
    return graph.set_entry_point("model").add_edge("model", "tools")


def asks_for_a_refund(state):
    calls = [{"name": "refund", "args": {}, "id": "a"}] * (len(state["messages"]) < 5)
    reply = AIMessage("Hm. ", tool_calls=calls, response_metadata={"finish_reason": "stop"})
    return {"messages": [reply]}


def test_a_graph_with_nodes_or_checkpoints_of_its_own(example):
    bridge = example("langgraph_agent").bridge
    with pytest.raises(ValueError, match="cannot protect the node mail"):
        bridge(graph_of(asks_for_a_refund, mail=asks_for_a_refund).compile())
    with pytest.raises(ValueError, match="cannot protect checkpoints"):
        bridge(graph_of(asks_for_a_refund).compile(InMemorySaver()))
    for option, named in ("awrap_tool_call", "middleware"), ("handle_tool_errors",) * 2:
        graph = StateGraph(MessagesState).add_node("model", asks_for_a_refund)
        graph.add_node("tools", ToolNode([], **{option: lambda *_: ""})).set_entry_point("model")
        with pytest.raises(ValueError, match=f"cannot protect {named}"):
            bridge(graph.compile())


@pytest.mark.parametrize(("where", "status"), [("node", "failed"), ("tool", "completed")])
async def test_what_comes_before_an_interrupt_runs_once(example, tmp_path, where, status):
    def act_and_ask():
        acted.append(1)
        interrupt("May I?")

    acted = []
    model = asks_for_a_refund if where == "tool" else lambda _: act_and_ask()
    respond = example("langgraph_agent").bridge(graph_of(model, act_and_ask).compile())
    async with Runtime(respond, store=tmp_path / "turns.db") as runtime:
        assert ((await ask(runtime)).status, acted) == (status, [1])
