"""Graphs and models for the tests of LangGraph."""

import json
import os
from itertools import pairwise

from harness import reaches
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from provider_wires import Call

from turnproof.runtime import Policy, Runtime
from turnproof.runtime.langgraph import LangGraphResponder

os.environ["LANGSMITH_TRACING"] = os.environ["LANGCHAIN_TRACING_V2"] = "false"


def model_at(url, **options):
    return ChatOpenAI(
        model="gpt-4o",
        base_url=f"{url}/v1",
        api_key="key",
        max_retries=0,
        stream_usage=True,
        **options,
    )


def asks(name, order, id="a"):
    return Call(name, json.dumps({"order": order}), id)


def chain(*nodes, state=MessagesState):
    graph = StateGraph(state)
    for node in nodes:
        graph.add_node(node)
    for edge in pairwise([START, *(node.__name__ for node in nodes)]):
        graph.add_edge(*edge)
    return graph


def says(text):
    return {"messages": [("ai", text)]}


def running(graph, store, *tool_options, policy=None, on_waiting=None, **options):
    respond = LangGraphResponder(graph, tool_options=tool_options, **options)
    policy = Policy(retry_delay_ms=0, **policy or {})
    return Runtime(respond, store=store, policy=policy, on_waiting=on_waiting)


async def pending(runtime, turn):
    return (await reaches(runtime, turn, status="waiting")).pending


def outcomes(turn):
    return [(call.name, call.status) for call in turn.calls]
