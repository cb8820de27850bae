"""Stand-ins for a graph's nodes and tools, through which the current replay decides what runs."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar, copy_context
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool
from langchain_core.tools import Tool as SimpleTool
from langgraph._internal._config import patch_configurable
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_SEND, RESUME
from langgraph._internal._runnable import RunnableCallable
from langgraph.errors import GraphInterrupt, ParentCommand
from langgraph.prebuilt import ToolNode
from langgraph.pregel._messages import ensure_message_ids
from langgraph.pregel._read import PregelNode
from langgraph.types import Command

from ..threads import SingleUseThread, threads_of_call
from ..tools.lost_contact import leaves_doubt
from ..values import ToolCall
from .interrupts import answering
from .log import NODE, TOOL
from .replay import Attempted, Redirected, TaskOutput, TaskPlace, Unfinished, current_replay
from .saver import pack, unpack

OUTERMOST = TaskPlace(NODE)
current_place: ContextVar[TaskPlace] = ContextVar("current_place", default=OUTERMOST)


@dataclass(frozen=True)
class NodeGate:
    """Runs a node with its outgoing edges, or gives the writes that they have made before."""

    name: str
    node: PregelNode
    channels: dict[str, Any]
    runs_as: str
    """`call`, `step`, or `frame` for a node that only holds other nodes or tools."""
    speaks: bool = False
    is_builtin: bool = False

    def as_node(self) -> PregelNode:
        bound = RunnableCallable(None, self._enter, name=self.name, trace=False)
        return self.node.copy({"bound": bound, "writers": [], "subgraphs": []})

    async def _enter(self, state: Any, config: RunnableConfig) -> None:
        replay, outer, about = current_replay.get(), current_place.get(), config.get("metadata", {})
        step = about["langgraph_step"]
        path = step, self.name, about["langgraph_path"]
        current_place.set(place := TaskPlace(NODE, (*outer.steps, step), (*outer.path, path)))
        run = partial(self._run, state, config)
        if packed := replay.log.writes.get(place.key):
            writes, for_parent = _written(config, *unpack(replay.serde, packed))
        elif self.runs_as == "call":

            async def make(attempted: Attempted) -> TaskOutput:
                return TaskOutput(await run(attempted.answers))

            stored = await replay.as_call(place, ToolCall(self.name, place.arguments), make)
            writes, for_parent = _written(config, *stored)
        else:
            if self.runs_as == "frame":
                writes, for_parent = await run([])
            else:
                about = {"speaks": self.speaks, "is_builtin": self.is_builtin}
                writes, for_parent = await replay.in_step(self.name, place, run, **about)
                if self.is_builtin:
                    replay.watcher.raise_quoted_error(writes)
            replay.pause_with_parts(place)
            replay.writes[place.key] = pack(replay.serde, (writes, for_parent))
        if for_parent:
            raise ParentCommand(for_parent)

    async def _run(
        self, state: Any, config: RunnableConfig, answers: list[Any]
    ) -> tuple[list[Any], Command[Any] | None]:
        """Returns the writes, and a command for the graph above."""
        writes, conf = [], config.get("configurable", {})

        def send(new: Any) -> None:
            ensure_message_ids(self.channels, new := [each for each in new if each[0] != RESUME])
            writes.extend(new)
            conf[CONFIG_KEY_SEND](new)

        own = {CONFIG_KEY_SEND: send, CONFIG_KEY_CHECKPOINTER: None}
        config = answering(patch_configurable(config, own), answers)
        try:
            if self.node.node:
                await self.node.node.ainvoke(state, config)
        except ParentCommand as sent:
            if (command := sent.args[0]).graph == Command.PARENT:
                return writes, command
            for writer in self.node.flat_writers:  # it comes from a graph inside this node
                await writer.ainvoke(command, config)
        except GraphInterrupt:
            if self.runs_as == "frame" and not current_replay.get().paused:
                raise RuntimeError(f"an edge at {self.name} cannot call interrupt()") from None
            raise
        return writes, None


def _written(config: RunnableConfig, writes: list[Any], for_parent: Any) -> tuple[list[Any], Any]:
    config.get("configurable", {})[CONFIG_KEY_SEND](list(map(tuple, writes)))
    return writes, for_parent


def gated_tools(node: ToolNode) -> ToolNode:
    """Returns a copy in which each tool call, with the middleware around it, is a checked call."""

    async def run_all(state: Any, config: RunnableConfig, runtime: Any) -> Any:
        one, seen = copy(node), list[Any]()

        async def run_one(asked: Any, form: Any, tool_runtime: Any) -> Any:
            outer = current_place.get()
            seen.append(asked)
            place = TaskPlace(TOOL, outer.steps, (*outer.path, len(seen), asked["name"]))
            make = partial(_make_tool_call, node, asked, form, tool_runtime)
            call = ToolCall(asked["name"], asked["args"])
            try:
                with suppress(GraphInterrupt):  # the other calls of the node must go on
                    return await current_replay.get().as_call(place, call, make)
            except Unfinished as error:
                about = {"name": asked["name"], "tool_call_id": asked["id"], "status": "error"}
                return ToolMessage(error.told, **about)

        one._arun_one = run_one  # pyright: ignore[reportAttributeAccessIssue]
        output = await one._afunc(state, config, runtime)
        current_replay.get().pause_with_parts(current_place.get())
        return output

    gated = copy(node)
    gated.afunc = run_all
    return gated


async def _make_tool_call(
    node: ToolNode, asked: Any, form: Any, runtime: Any, attempted: Attempted
) -> TaskOutput:
    replay, call, runs = current_replay.get(), attempted.call, list[asyncio.Future[Any]]()

    async def execute(request: Any, *_: Any) -> Any:
        wanted, tool = request.tool_call, request.tool
        options = replay.declared.of(wanted["name"])
        if attempted.is_redirected:  # what has been approved is what runs
            stored = wanted | {"name": call.name, "args": call.arguments}
            tool = tool if wanted["name"] == call.name else node.tools_by_name.get(call.name)
            request = request.override(tool_call=stored, tool=tool)
        elif (wanted["name"], wanted["args"]) != (call.name, call.arguments):
            may_be_edited = any("?" in id for id in replay.log.results)
            if wanted["name"] != call.name or options.needs_approval or may_be_edited:
                raise Redirected(wanted["name"], wanted["args"])
        # Middleware that retries gets the first outcome again, unless a repeat is safe.
        if not runs or replay.declared.of(call.name).idempotent:
            if isinstance(tool, StructuredTool | SimpleTool) and not tool.coroutine:
                running = _in_thread(node._execute_tool_sync, request, form, config)
            else:
                running = node._execute_tool_async(request, form, config)
            runs.append(asyncio.ensure_future(running))
        return await runs[-1]

    async def run(_: Any) -> Any:
        return await one._arun_one(asked, form, replace(runtime, config=config))

    one, config = copy(node), answering(runtime.config, attempted.answers)
    one._execute_tool_async = execute  # pyright: ignore[reportAttributeAccessIssue]
    output = await RunnableCallable(None, run, name=call.name).ainvoke(None, config)
    told = _message_in(output)
    if failed := told is not None and told.status == "error":
        # A handler may have made a message of a timeout, after which the outcome is unknown.
        for error in filter(leaves_doubt, replay.watcher.tool_errors[-1:]):
            raise error
    return TaskOutput(output, told and told.content, failed)


def _message_in(output: Any) -> ToolMessage | None:
    match output:
        case Command(update=update):
            return _message_in(list(update.values()) if isinstance(update, dict) else update)
        case list():
            return next(filter(None, map(_message_in, output)), None)
    return output if isinstance(output, ToolMessage) else None


def in_own_thread(bound: Any) -> Any:
    """In LangGraph's pool, a plain function that hangs would starve others and hold up an exit."""
    is_plain = isinstance(bound, RunnableCallable) and bound.func is not None
    if is_plain and (bound.afunc is None or isinstance(bound.afunc, partial)):
        bound = copy(bound)
        bound.afunc = partial(_in_thread, bound.func)
    return bound


async def _in_thread(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    threads = threads_of_call.get() if current_replay.get().request.call else SingleUseThread()
    work = partial(copy_context().run, function, *arguments, **keywords)
    return await asyncio.get_running_loop().run_in_executor(threads, work)
