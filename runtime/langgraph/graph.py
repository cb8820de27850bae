"""Copies a graph with a gate in place of each node, and refuses what a gate cannot protect."""

import inspect
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any

from langchain_core.runnables import RunnableLambda, RunnableSequence, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langgraph._internal._runnable import RunnableCallable
from langgraph.channels import DeltaChannel
from langgraph.constants import START
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode
from langgraph.pregel._read import PregelNode

from ..tools.bridge import Declarations
from ..tools.tool import TIMEOUT_MS
from .gates import NodeGate, gated_tools, in_own_thread
from .replay import INTERRUPT

Graph = CompiledStateGraph[Any, Any, Any, Any]

MIDDLEWARE = "langchain.agents.middleware."
LEAVE_TEXT_ALONE = {"human_in_the_loop", "model_call_limit", "todo", "tool_call_limit"}
PURE_MIDDLEWARE = {*LEAVE_TEXT_ALONE, "pii", "summarization"}


class GatedGraph:
    def __init__(
        self, graph: Graph, declared: Declarations, stream_from: Iterable[str] | None
    ) -> None:
        if not isinstance(graph, CompiledStateGraph):
            raise TypeError(f"graph must be a compiled StateGraph, not {type(graph).__name__}")
        self._declared = declared
        self._speakers = None if stream_from is None else set(stream_from)
        self._nodes, self._tools, self._in_step = set[str](), set[str](), set[str]()
        self._refused: list[str] = []
        self.direct_tools: set[str] = set()
        """Those whose result is the answer."""
        self.graph = self._gated(graph, is_root=True)
        for name in sorted(self._nodes & self._tools):
            if declared.of(name).name == name:
                self._refused.append(f"{name}, whose options would fit a node and a tool")
        if INTERRUPT in self._nodes | self._tools:
            self._refused.append(f"a node or tool named {INTERRUPT}")
        if self._refused:
            raise ValueError(f"LangGraphResponder cannot protect {'; '.join(self._refused)}")
        declared.check_names({*self._nodes, *self._tools, INTERRUPT})
        for name in sorted((self._speakers or set()) - self._in_step):
            raise ValueError(f"stream_from needs a node with only Tool({name!r}, idempotent=True)")

    def _gated(self, graph: Graph, *, is_root: bool = False) -> Graph:
        self._refused += _unprotected_in_graph(graph)
        channels = {name: _whole(channel) for name, channel in graph.channels.items()}
        speakers = self._speakers
        if speakers is None:
            speakers = {"model"} if is_root and _says_what_its_model_does(graph) else set()
        nodes = {
            name: self._gate(name, node, channels, name in speakers).as_node()
            for name, node in graph.nodes.items()
        }
        return graph.copy({"nodes": nodes, "channels": channels})

    def _gate(self, name: str, node: PregelNode, channels: Any, speaks: bool) -> NodeGate:
        bound, options = node.bound, self._declared.of(name)
        is_builtin = _is_agents_model(bound) or _middleware_of(bound) in PURE_MIDDLEWARE
        runs_as = "frame"
        if isinstance(bound, CompiledStateGraph):
            bound = self._gated(bound)
        elif isinstance(bound, ToolNode):
            tools = bound.tools_by_name
            self._tools |= tools.keys()
            self.direct_tools |= {each for each, tool in tools.items() if tool.return_direct}
            bound = gated_tools(bound)
        elif name != START:
            self._nodes.add(name)
            needs_a_call = options.needs_approval or options.timeout_ms != TIMEOUT_MS
            runs_as = "step" if (is_builtin or options.idempotent) and not needs_a_call else "call"
            if isinstance(bound, RunnableSequence):  # unwrapped, it would be in no traceback
                bound = RunnableLambda(bound.ainvoke)
            bound = in_own_thread(bound)
        if runs_as == "step":
            self._in_step.add(name)
        self._refused += _unprotected_in_node(name, node, may_repeat=runs_as == "step")
        return NodeGate(name, node.copy({"bound": bound}), channels, runs_as, speaks, is_builtin)


def _unprotected_in_graph(graph: Graph) -> Iterator[str]:
    for setting in ("checkpointer", "cache_policy", "retry_policy", "step_timeout"):
        if getattr(graph, setting):
            yield f"the {setting} of the graph {graph.name}"
    if graph.interrupt_before_nodes or graph.interrupt_after_nodes:
        yield f"the interrupt_before or interrupt_after of the graph {graph.name}"


def _unprotected_in_node(name: str, node: PregelNode, *, may_repeat: bool) -> Iterator[str]:
    bound = node.bound
    inner = [] if isinstance(bound, CompiledStateGraph) else node.subgraphs
    found = {
        "retry_policy": node.retry_policy and not may_repeat,
        "cache_policy": node.cache_policy,
        "timeout": node.timeout,
        "error_handler": node.error_handler_node,
        "inner graph's checkpointer": any(getattr(each, "checkpointer", None) for each in inner),
        "wrapper around the ToolNode": _wraps_tools(bound) and not may_repeat,
        "shell session": _middleware_of(bound) == "shell_tool",
        "wrap_tool_call, without an awrap_tool_call,": isinstance(bound, ToolNode)
        and bound._wrap_tool_call
        and not bound._awrap_tool_call,
    }
    return (f"the {what} of the node {name}" for what, is_there in found.items() if is_there)


def _whole(channel: Any) -> Any:
    """Only the latest checkpoint is kept, so no channel may rely on earlier ones."""
    if isinstance(channel, DeltaChannel):
        channel = copy(channel)
        channel.snapshot_frequency = 1
    return channel


def _is_agents_model(bound: Any) -> bool:
    return getattr(_function_of(bound), "__module__", "") == "langchain.agents.factory"


def _function_of(bound: Any) -> Any:
    """Another runnable may hand attributes on to one that it wraps, and fail in doing so."""
    return (bound.afunc or bound.func) if isinstance(bound, RunnableCallable) else None


def _wraps_tools(bound: Any) -> bool:
    if isinstance(bound, RunnableWithFallbacks):
        inner = bound.runnable
    else:
        inner = bound.bound if isinstance(bound, RunnableBindingBase) else None
    return inner is not None and (isinstance(inner, ToolNode) or _wraps_tools(inner))


def _middleware_of(bound: Any) -> str | None:
    """Returns the module of a hook that comes with LangChain. A subclass is the user's own."""
    module = type(getattr(_function_of(bound), "__self__", None)).__module__
    return module.removeprefix(MIDDLEWARE) if module.startswith(MIDDLEWARE) else None


def _says_what_its_model_does(graph: Graph) -> bool:
    """Whether this is an agent from `create_agent` in which nothing can change the model's text."""
    model: Any = getattr(graph.nodes.get("model"), "bound", None)
    if not _is_agents_model(model):
        return False
    around = inspect.getclosurevars(model.afunc).nonlocals
    after = (node for name, node in graph.nodes.items() if ".after_" in name)
    return (
        around.get("awrap_model_call_handler") is None
        and around.get("initial_response_format") is None
        and all(_middleware_of(node.bound) in LEAVE_TEXT_ALONE for node in after)
    )
