"""Runs a compiled graph as a turn's steps and calls, each from the stored request alone."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import aclosing
from dataclasses import astuple, replace
from itertools import takewhile
from typing import Any, NamedTuple

from langchain_core.messages import convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from .. import limits
from ..errors import Transient
from ..logs import counted_log
from ..tools.bridge import CHANGED, Bridge, BridgedCall, Outcome
from ..tools.tool import Tool, encode_result
from ..transcript.calls import WITHHELD
from ..values import Checkpoint, Message, Output, Request, ToolCall, Usage
from .graph import GatedGraph, Graph
from .log import TOOL, GraphLog, digest, fields_in, tool_calls_in, versioned
from .messages import (
    answer_in,
    caught_up,
    closing_messages,
    converted,
    joined,
    marked,
    merges_messages,
    messages_in,
    missed_in,
    split,
)
from .models import ALIVE, ModelWatcher
from .replay import INTERRUPT, RECEIPT, GraphReplay, Unfinished, current_replay
from .saver import LatestSaver

TURNS_REMEMBERED = 50
UNGATED = "only a ToolNode of the graph, or of a subgraph that is added as a node, may run it"
STRUCTURED = "structured_response"  # it stays in the state until another turn writes it


class SavedThread(NamedTuple):
    """A conversation's checkpoint."""

    turn_ids: tuple[str, ...] = ()
    """The latest turns that it holds. The last of them has written it."""
    state: str | None = None
    log: dict[str, Any] | None = None
    """While the last of those turns runs, or if it ended early: what it has done since `state`."""
    origin: str = ""


class LangGraphResponder(Bridge):
    """A responder for a compiled graph, whose nodes and tools become checked calls.

    `tool_options` has a `Tool` for each node or tool that needs options.
    `input(message)` makes the graph's input, and `answer(state)` the reply's text or output.
    `context(context)` makes the graph's context from the turn's.
    The models of the nodes in `stream_from` write the answer, and are shown as they do.
    """

    def __init__(
        self,
        graph: Graph,
        *,
        tool_options: Iterable[Tool] = (),
        input: Callable[[Message], Any] | None = None,
        answer: Callable[[Any], Any] | None = None,
        context: Callable[[Any], Any] | None = None,
        stream_from: Iterable[str] | None = None,
    ) -> None:
        super().__init__(self._take_step, self._make_call, tool_options=tool_options)
        for name, function in ("input", input), ("answer", answer), ("context", context):
            if function is not None:
                limits.check_hook(name, function)
        if stream_from is not None:
            stream_from = limits.check_names("stream_from", stream_from)
        elif answer:  # it may make another text of the model's
            stream_from = ()
        self._gated = GatedGraph(graph, self._declared, stream_from)
        self._graph = self._gated.graph
        self._input, self._answer, self._context = input, answer, context
        if not input and "messages" not in graph.builder.schemas[graph.builder.input_schema]:
            raise ValueError("the graph takes no `messages`, so it needs input=")
        if not answer and "messages" not in graph.output_channels:
            raise ValueError("the graph gives no `messages`, so it needs answer=")
        self._merges_messages = merges_messages(graph.channels.get("messages"), is_own=bool(input))
        plain = LatestSaver(JsonPlusSerializer(), None)
        self._serde = (graph._apply_checkpointer_allowlist(plain) or plain).serde

    async def _take_step(self, request: Request) -> AsyncIterator[Any]:
        thread = await self._thread_before(request)
        items, done, spoken = asyncio.Queue[Any](), object(), request.partial
        log = GraphLog.of(request, thread.origin)
        replay = self._replay(request, log, items.put_nowait, is_step=True)
        saver = LatestSaver(self._serde, thread.state)
        run = asyncio.create_task(self._run_turn(replay, thread, saver, items.put_nowait))
        run.add_done_callback(lambda _: items.put_nowait(done))
        try:
            while (item := await items.get()) is not done:
                if isinstance(item, str):
                    # A graph cannot carry a text on, so what follows one is held back.
                    item, spoken = (ALIVE, spoken) if request.partial else (item, spoken + item)
                yield item
            answer = run.result()
        except Exception as error:
            if (translated := replay.watcher.translated(error)) is error:
                raise
            raise translated from error
        finally:
            replay.watcher.is_closed = True
            run.cancel()
        if replay.watcher.has_lost_text:
            raise Transient("the model's reply broke off after some of it was shown")
        acts = any(node.acts for node in replay.finished)
        if replay.paused or acts:
            acts |= any(not call.client for call in replay.calls)
            step = log.add_step(request.turn_id, thread.origin, acts, replay.writes)
            yield step._replace(superstep=saver.superstep + 1).block()
            steerable = all(map(_can_be_left, replay.calls))
            yield replace(_checkpoint(thread._replace(log=log.to_dict())), steerable=steerable)
            for call in replay.calls or replay.receipts():
                yield call
            return
        if isinstance(answer, str):
            rest = _not_yet_shown(answer, spoken, request)
        else:
            rest = Output(json.loads(encode_result(answer)))
        if isinstance(rest, Output) or (spoken + rest).strip():
            yield _checkpoint(SavedThread(thread.turn_ids, saver.packed()))
        else:  # a step without text may be taken again, and must then begin where this one did
            log.writes |= replay.writes
            yield _checkpoint(thread._replace(log=log.to_dict()))
        yield rest

    async def _make_call(self, call: ToolCall, request: Request) -> Outcome:
        thread, items = await self._thread_before(request), list[Any]()
        replay = self._replay(request, GraphLog.of(request, thread.origin), items.append)
        try:
            await self._run_graph(replay, LatestSaver(self._serde, thread.state))
        except Exception:
            if not replay.outcome.done():
                raise
        finally:
            replay.watcher.is_closed = True
        if not replay.outcome.done():
            return Outcome(CHANGED, failed=True)
        outcome = replay.outcome.result()
        usage = [astuple(item) for item in items if isinstance(item, Usage)]
        total = Usage(*map(sum, zip(*usage, strict=True))) if usage else None
        return outcome._replace(memo=outcome.memo and versioned(outcome.memo), usage=total)

    async def _outcome(self, call: BridgedCall, request: Request) -> Outcome:
        """A limit on the turn's tools was applied when the call was made, and spares nodes."""
        if (call.id or "").endswith(RECEIPT):
            return Outcome(None)
        return await super()._outcome(call, replace(request, allowed_tools=None))

    async def _thread_before(self, request: Request) -> SavedThread:
        """Returns the state from which the turn begins."""
        stored = fields_in(request.checkpoint) or {}
        saved = SavedThread(**{name: stored[name] for name in stored.keys() & SavedThread._fields})
        history, question = split(request)
        if request.turn_id in saved.turn_ids:
            return await self._with_overtakers(request, saved, history)
        files = [file.data for file in question.attachments]
        if saved.log is not None:
            saved = await self._left_by(request, saved, saved.log, history)
        seen, state = saved.turn_ids, saved.state
        origin = digest(seen[-1:], question.text, files, *filter(None, [saved.origin]))
        if self._merges_messages:
            missed = missed_in(history, seen, is_new=state is None)
            known = await self._messages(request, state)
            state = self._with(state, known, caught_up(known, history, missed, request.overtaken))
            told = dict.fromkeys(each.turn_id for each in missed)
            seen = *seen, *(each for each in told if each and each not in request.overtaken)
        return SavedThread((*seen[-TURNS_REMEMBERED:], request.turn_id), state, None, origin)

    async def _left_by(
        self, request: Request, thread: SavedThread, log: dict[str, Any], history: list[Message]
    ) -> SavedThread:
        """Returns what a turn has left that has ended early, or waits for a person."""
        turn_id, earlier = thread.turn_ids[-1], thread.turn_ids[:-1]
        if its_own := [each for each in history if each.turn_id == turn_id]:
            before = list(takewhile(lambda each: each.turn_id != turn_id, history))
            thread = await self._with_overtakers(request, thread, before)
        if its_own and its_own[0].text == WITHHELD:
            # A provider has refused that turn, so only its calls enter the state, as history.
            return SavedThread(earlier, thread.state)
        saver = await self._state_after(request, GraphLog.of_ended_turn(log, its_own), thread.state)
        if turn_id in request.overtaken:
            # That turn will go on, so its messages enter as history, which can be told anew.
            if self._merges_messages:
                saver.overwrite("messages", await self._messages(request, thread.state))
            return SavedThread(earlier, saver.packed(), origin=digest(turn_id, saver.superstep))
        if self._merges_messages:
            lost = tool_calls_in(
                its_own, lambda s: s.origin == thread.origin and s.superstep > saver.superstep
            )
            known, name = await self._messages(request, saver.packed()), digest(turn_id)
            closing = closing_messages(convert_to_messages(known), lost if its_own else None, name)
            saver.overwrite("messages", known + marked(closing, name))
        return SavedThread(thread.turn_ids, saver.packed())

    async def _with_overtakers(
        self, request: Request, thread: SavedThread, history: list[Message]
    ) -> SavedThread:
        """Puts the turns that have run while this one waited before its message."""
        missed = missed_in(history, thread.turn_ids, is_new=False)
        if not (self._merges_messages and missed):
            return thread
        known = await self._messages(request, thread.state)
        messages = caught_up(known, history, missed, {each.turn_id for each in history})
        return thread._replace(state=self._with(thread.state, known, messages))

    async def _messages(self, request: Request, state: str | None) -> list[Any]:
        config = _config(request, LatestSaver(self._serde, state))
        values = (await self._graph.aget_state(config)).values if state else None
        return list(values.get("messages") or ()) if isinstance(values, dict) else []

    def _with(self, state: str | None, known: list[Any], messages: list[Any]) -> str | None:
        if messages == known:
            return state
        saver = LatestSaver(self._serde, state)
        saver.overwrite("messages", messages)
        return saver.packed()

    async def _state_after(self, request: Request, log: GraphLog, state: str | None) -> LatestSaver:
        """Replays a turn that has ended early, so that what it did is not lost."""
        saver = LatestSaver(self._serde, state)
        try:
            await self._run_graph(self._replay(request, log, lambda _: None), saver)
        except Unfinished:
            pass
        except Exception:  # what ended that turn must not end each later one
            counted_log.exception("turn %s: replaying the turn before it", request.turn_id)
        return saver

    def _replay(
        self, request: Request, log: GraphLog, emit: Callable[[Any], None], *, is_step: bool = False
    ) -> GraphReplay:
        def check_approval(call: ToolCall) -> None:
            """A graph that a node's or tool's code runs has no gates, but has the callbacks."""
            if not (request.call and request.call.name == call.name):
                unlimited = replace(request, allowed_tools=None)
                if self._declared.apply(call, unlimited).kind.needs_approval:
                    raise PermissionError(f"{call.name} needs approval, so {UNGATED}")

        watcher = ModelWatcher(emit, check_approval)
        return GraphReplay(request, log, self._declared, self._serde, watcher, is_step=is_step)

    async def _run_turn(
        self, replay: GraphReplay, thread: SavedThread, saver: LatestSaver, emit: Any
    ) -> Any:
        """Returns the answer, unless the graph pauses."""
        request, known = replay.request, []
        if thread.state and (self._merges_messages or not (self._input and self._answer)):
            known = messages_in((await self._graph.aget_state(_config(request, saver))).values)
        given = None if replay.log.writes else self._input_of(request, thread)
        version = saver.version_of(STRUCTURED)
        state = await self._run_graph(replay, saver, given, emit)
        if replay.paused:
            return None
        if self._answer:
            return self._answer(state)
        text = answer_in(state, known, thread.origin, self._gated.direct_tools)
        is_new = isinstance(state, dict) and saver.version_of(STRUCTURED) != version
        structured = state.get(STRUCTURED) if is_new else None
        return text if structured is None else structured

    def _input_of(self, request: Request, thread: SavedThread) -> Any:
        history, question = split(request)
        # The input is made only if no step is replayed, so these calls are of an edited message.
        made = tool_calls_in(request.steps)
        before = closing_messages([], made, f"{thread.origin} edited")
        if not self._input:
            seen = thread.turn_ids[:-1]
            missed = [] if self._merges_messages else missed_in(history, seen, is_new=not seen)
            *earlier, asked = converted([*missed, question])
            return {"messages": marked([*earlier, *before, asked], thread.origin)}
        given = self._input(question)
        if not (self._merges_messages and isinstance(given, dict) and "messages" in given):
            return self._input(joined(request)) if request.steered else given
        own = given["messages"] if isinstance(given["messages"], list) else [given["messages"]]
        return given | {"messages": [*marked(before, thread.origin), *own]} if before else given

    async def _run_graph(
        self, replay: GraphReplay, saver: LatestSaver, given: Any = None, emit: Any = None
    ) -> Any:
        """Returns the last state. Once the log has the input, none needs to be `given`."""
        context, state = replay.request.context, None
        if self._context:
            context = self._context(context)
        current_replay.set(replay)
        stream: Any = self._graph.astream(
            {} if given is None else given,
            _config(replay.request, saver) | {"callbacks": [replay.watcher]},
            context=context,
            stream_mode=["values", "messages", "custom"],  # `messages` makes the models stream
            output_keys=self._graph.output_channels,
        )
        async with aclosing(stream):
            async for mode, data in stream:
                if mode == "values":
                    state = data
                elif mode == "custom" and emit:
                    emit(ALIVE)
        return state


def _config(request: Request, saver: LatestSaver) -> RunnableConfig:
    return {"configurable": {"thread_id": request.conversation, CONFIG_KEY_CHECKPOINTER: saver}}


def _checkpoint(thread: SavedThread) -> Checkpoint:
    return Checkpoint(versioned(thread._asdict()))


def _can_be_left(call: ToolCall) -> bool:
    """A turn that took over would run a node again, and would lack a person's answer."""
    return (call.id or "").startswith(TOOL) and call.name != INTERRUPT


def _not_yet_shown(answer: str, spoken: str, request: Request) -> str:
    if spoken and answer.startswith(spoken):
        return answer.removeprefix(spoken)
    earlier = [step.text for step in request.steps if step.calls and step.text]
    if (spoken or "".join(earlier[-1:])).strip() == answer.strip():
        return ""
    return f"\n\n{answer}" if spoken else answer
