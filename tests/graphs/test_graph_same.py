"""With no fault, a graph gives the same states in Turnproof as on its own with a checkpointer."""

import operator
from dataclasses import dataclass
from typing import Annotated, TypedDict

import pytest
from graph_support import asks, chain, model_at, running
from harness import ask
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelCallLimitMiddleware,
    SummarizationMiddleware,
    TodoListMiddleware,
    before_model,
)
from langchain.messages import AIMessage, RemoveMessage, ToolMessage
from langchain.tools import ToolRuntime
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.managed import RemainingSteps
from langgraph.prebuilt import ToolNode
from langgraph.runtime import Runtime as GraphRuntime
from langgraph.types import Command, Overwrite, Send
from provider import Provider
from provider_wires import Reply
from pydantic import BaseModel

from turnproof.runtime import Tool

ran = []


class Notes(MessagesState):
    notes: Annotated[list, operator.add]
    count: int


def noting(name, **more):
    def node(state):
        ran.append(name)
        return {"notes": [f"{name} after {len(state.get('notes', []))}"], **more}

    node.__name__ = name
    return node


def branches():
    graph = chain(noting("a"), noting("b"), noting("b2"), state=Notes)
    graph.add_node(noting("c")).add_node(noting("join")).add_node(noting("last"), defer=True)
    return graph.add_edge("a", "c").add_edge(["b2", "c"], "join").add_edge("a", "last")


def sends():
    async def work(item: int):
        ran.append(f"work {item}")
        return {"notes": [item * item]}

    graph = chain(noting("plan"), state=Notes).add_node(work).add_node(noting("sum"))
    graph.add_conditional_edges("plan", lambda _: [Send("work", n) for n in (3, 1, 3)])
    return graph.add_edge("work", "sum")


def loop():
    class Counting(Notes):
        left: RemainingSteps

    def lap(state: Counting):
        ran.append("lap")
        count = state.get("count", 0) + 1
        update = {"count": count, "notes": [state["left"]]}
        return Command(update=update, goto="lap" if count % 5 else "reset")

    def reset(state):
        return {"notes": Overwrite(state["notes"][-2:])}

    def first(_):
        ran.append("edge")
        return "lap"

    return StateGraph(Counting).add_node(lap).add_node(reset).add_conditional_edges(START, first)


def subgraphs():
    def leave(_):
        ran.append("leave")
        return Command(graph=Command.PARENT, goto="after", update={"notes": ["left"]})

    def wrapped(state):
        return {"notes": inner.invoke({"notes": []})["notes"]}

    inner = chain(noting("x"), noting("y"), state=Notes).compile()
    middle = StateGraph(Notes).add_node("inner", inner).add_node(leave)
    middle.add_edge(START, "inner").add_edge("inner", "leave")
    graph = StateGraph(Notes).add_node("one", inner).add_node("two", middle.compile())
    graph.add_node(noting("after")).add_node(wrapped).add_edge("after", "wrapped")
    return graph.add_edge(START, "one").add_edge("one", "two")


def removals():
    def write(_):
        return {"messages": [("ai", "draft"), {"role": "ai", "content": "final"}]}

    def trim(state):
        return {"messages": [RemoveMessage(state["messages"][-2].id)]}

    return chain(write, trim, noting("end"), state=Notes)


def deltas():
    class Deltas(MessagesState):
        notes: Annotated[list, DeltaChannel(lambda old, new: [*old, *(n for w in new for n in w)])]

    def idle(_):
        return None

    return chain(noting("a"), noting("b"), idle, state=Deltas)


def tools_with_state():
    def plan(state):
        calls = [{"name": "note", "args": {"text": t}, "id": t} for t in ("p", "q")]
        return {"messages": [AIMessage("", tool_calls=[*calls, calls[0] | {"name": "none"}])]}

    def note(text: str, runtime: ToolRuntime) -> Command:
        """Note it."""
        ran.append(text)
        told = ToolMessage(str(len(runtime.state["messages"])), tool_call_id=runtime.tool_call_id)
        return Command(update={"notes": [text], "messages": [told]})

    graph = chain(plan, state=Notes).add_node("tools", ToolNode([note]))
    return graph.add_edge("plan", "tools").add_edge("tools", END)


def plain(state):
    said = [(m.type, m.text, getattr(m, "tool_calls", None)) for m in state["messages"]]
    return state | {"messages": said}


async def on_its_own(graph, texts):
    graph, config = graph.copy({"checkpointer": InMemorySaver()}), {"thread_id": "chat"}
    inputs = ({"messages": [("user", text)]} for text in texts)
    return [plain(await graph.ainvoke(each, {"configurable": config})) for each in inputs]


async def inside(graph, texts, store, *options):
    states = {}

    def answer(state):
        states[text] = plain(state)
        return "Done."

    async with running(graph, store, *options, answer=answer) as runtime:
        for text in texts:
            assert (await ask(runtime, text)).status == "completed"
    return list(states.values())


@pytest.mark.parametrize(
    ("build", "idempotent"),
    [
        (branches, "a b c join"),
        (sends, "work"),
        (loop, "lap reset"),
        (subgraphs, "x y leave"),
        (removals, "write trim"),
        (deltas, "a"),
        (tools_with_state, "plan note"),
    ],
)
@pytest.mark.parametrize("declared", [False, True])
async def test_a_graph_has_the_same_states_and_runs_each_node_as_often(
    build, idempotent, declared, tmp_path
):
    graph, texts = build().compile(), ["One", "Two", "Three"]
    ran.clear()
    expected, runs = await on_its_own(graph, texts), sorted(ran)
    ran.clear()
    options = [Tool(name, idempotent=True) for name in idempotent.split() if declared]
    assert await inside(graph, texts, tmp_path / "turns.db", *options) == expected
    assert sorted(ran) == runs


async def test_an_agent_with_middleware_sends_the_same_requests(tmp_path):
    def lookup(order: int) -> str:
        """Find an order."""
        return f"Order {order} is late."

    @before_model
    def audit(state, runtime):
        ran.append("audit")

    async def run(how):
        ran.clear()
        async with Provider("chat") as provider, Provider("chat") as summariser:
            for order in range(3):
                calls = asks("lookup", order, f"a{order}"), asks("lookup", "bad", f"b{order}")
                provider.script += [Reply("Looking.", *calls)]
            provider.script += [Reply("It is late.")]
            summariser.script += [Reply("A summary.")] * 9
            middleware = [
                audit,
                ModelCallLimitMiddleware(run_limit=3),
                TodoListMiddleware(),
                SummarizationMiddleware(
                    model_at(summariser.url), trigger=("messages", 9), keep=("messages", 3)
                ),
            ]
            model = model_at(provider.url, streaming=True)
            middleware[-1].model.streaming = True
            states = await how(create_agent(model, [lookup], middleware=middleware), ["One", "Two"])
            return states, provider.requests, len(summariser.requests), len(ran)

    expected = await run(on_its_own)
    assert await run(lambda *given: inside(*given, tmp_path / "turns.db")) == expected
    assert (len(expected[1]), expected[2] > 0) == (4, True)


class Order(BaseModel):
    number: int


@dataclass
class Caller:
    name: str


async def test_a_state_without_messages_with_a_context_and_structured_output(tmp_path):
    class State(TypedDict):
        question: str
        orders: Annotated[list[Order], operator.add]
        asked_by: str

    def find(state, runtime: GraphRuntime[Caller]):
        return {"orders": [Order(number=int(state["question"]))], "asked_by": runtime.context.name}

    graph = StateGraph(State, Caller).add_node(find).add_edge(START, "find").compile()
    options = {
        "input": lambda message: {"question": message.text},
        "answer": lambda state: {state["asked_by"]: state["orders"]},
        "context": lambda context: Caller(context["user"]),
    }
    async with running(graph, tmp_path / "turns.db", **options) as runtime:
        await ask(runtime, "7", context={"user": "Ada"})
        turn = await ask(runtime, "8", context={"user": "Bo"})
    assert turn.output == {"Bo": [{"number": 7}, {"number": 8}]}
