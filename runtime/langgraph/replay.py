"""One run of a graph from the start of its turn, in which what is stored stands in for its tasks.

A task with nothing stored pauses the run. A step's run notes the calls that such tasks need, and a
call's run makes the one that it is for.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple, NoReturn

from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.errors import GraphInterrupt

from ...model import Call
from ..tools.bridge import BridgedCall, Declarations, Outcome
from ..tools.context import CallContext, running_call
from ..values import Request, ToolCall
from .interrupts import check_nothing_came_before, question_in
from .log import TOOL, CallResult, GraphLog, digest
from .models import ModelWatcher, NodeActivity, running_node
from .saver import pack, unpack

INTERRUPT = "interrupt"  # the name of a call that waits for a person's answer
RECEIPT = "!"  # ends the id of a call that does nothing, but lets its step be stored
UNSTORED = "It ran, but its result could not be stored."


class Unfinished(RuntimeError):
    """A call has ended without giving the graph anything to go on with."""

    def __init__(self, name: str, told: str) -> None:
        super().__init__(f"the graph cannot get past {name}: {told}")
        self.told = told


class Redirected(BaseException):
    """Middleware has changed a tool call, which must be stored anew. None may catch this."""

    def __init__(self, name: str, arguments: Any) -> None:
        self.call = name, arguments


class TaskPlace(NamedTuple):
    """Where a task is. Unlike LangGraph's id for it, this is the same in each run."""

    kind: str
    steps: tuple[int, ...] = ()
    """Its superstep in each graph, from the outermost."""
    path: tuple[Any, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.kind}-{digest(self.steps, self.path)}"

    @property
    def arguments(self) -> dict[str, str]:
        """Clients see these as a node's arguments, and they tell the laps of a loop apart."""
        return {"step": ".".join(map(str, self.steps))}


class NodeContext(CallContext):
    """What `current_call()` gives a node that runs in a step, and so has no stored call."""

    def __init__(self, request: Request, place: TaskPlace) -> None:
        self._key, self.key_was_read = f"{request.parent or request.turn_id}-{place.key}", False
        self.turn_id = request.turn_id
        self.conversation, self.context = request.conversation, request.context
        self.checkpoint = None

    @property
    def key(self) -> str:  # pyright: ignore[reportIncompatibleVariableOverride]
        """A node that needs this has an effect, which another turn's key would repeat."""
        self.key_was_read = True
        return self._key

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise RuntimeError("only a call can do this: give the node's Tool a timeout_ms")

    report = save = _delegate = _refuse


class FinishedNode(NamedTuple):
    name: str
    place: TaskPlace
    acts: bool


class TaskOutput(NamedTuple):
    value: Any
    shown: Any = None
    failed: bool = False


class Attempted(NamedTuple):
    """What one call of a task starts from."""

    call: ToolCall
    answers: list[Any]
    is_redirected: bool


class GraphReplay:
    def __init__(
        self,
        request: Request,
        log: GraphLog,
        declared: Declarations,
        serde: SerializerProtocol,
        watcher: ModelWatcher,
        *,
        is_step: bool,
    ) -> None:
        self.request, self.log, self.declared, self.watcher = request, log, declared, watcher
        self.serde, self.is_step = serde, is_step
        self.writes: dict[str, str] = {}
        """Of the tasks that have finished in this run."""
        self.calls: list[BridgedCall] = []
        self.finished: list[FinishedNode] = []
        """The nodes that ran in this step, and must be stored before a later one starts."""
        self.paused: list[TaskPlace] = []
        self.outcome: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()

    def pause(self, place: TaskPlace) -> NoReturn:
        self.paused.append(place)
        raise GraphInterrupt

    def pause_with_parts(self, place: TaskPlace) -> None:
        """A task has not finished while any task or tool inside it waits."""
        if any(inner.path[: len(place.path)] == place.path for inner in self.paused):
            self.pause(place)

    def receipts(self) -> list[BridgedCall]:
        return [
            BridgedCall(name, place.arguments, place.key + RECEIPT, Call(idempotent=True))
            for name, place, _ in self.finished
        ]

    async def as_call(
        self, place: TaskPlace, call: ToolCall, run: Callable[[Attempted], Awaitable[TaskOutput]]
    ) -> Any:
        """Returns the task's stored output. Each question and each redirection costs a call."""
        answers, is_redirected, numbers = [], False, count()
        while True:
            call = replace(call, id=f"{place.key}-{next(numbers)}")
            if not (result := self.log.results.get(call.id or "")):
                if self.request.call and self.request.call.id == call.id:
                    await self._make(Attempted(call, answers, is_redirected), run)
                self._ask_for(call, place)
            if "output" in result.memo:
                return unpack(self.serde, result.memo["output"])
            if "becomes" in result.memo:
                call, is_redirected = ToolCall(*result.memo["becomes"]), True
            elif "asks" in result.memo:
                answers.append(self._answer(call.name, place, len(answers), result.memo["asks"]))
            else:
                raise Unfinished(call.name, result.text)

    async def in_step(
        self,
        name: str,
        place: TaskPlace,
        run: Callable[[list[Any]], Awaitable[Any]],
        *,
        speaks: bool,
        is_builtin: bool,
    ) -> Any:
        """Runs a node that may run again, as a part of the model step."""
        answers: list[Any] = []
        while asked := self.log.results.get(f"{place.key}?{len(answers)}"):
            answers.append(self._answer(name, place, len(answers), asked.arguments["value"]))
        is_later = self.finished and all(each.place.steps != place.steps for each in self.finished)
        # LangChain's hooks after a model are pure, and so need no step of their own.
        is_free = is_builtin and name.endswith((".after_model", ".after_agent"))
        if not self.is_step or (is_later and not is_free):
            self.pause(place)
        running_call.set(context := NodeContext(self.request, place))
        running_node.set(node := NodeActivity(speaks))
        try:
            output = await run(answers)
        except GraphInterrupt as interrupt:
            self._answer(name, place, len(answers), question_in(interrupt))
            raise
        if node.asked_a_model or not is_builtin:
            acts = context.key_was_read or not node.asked_a_model
            self.finished.append(FinishedNode(name, place, acts))
        return output

    def _ask_for(self, call: ToolCall, place: TaskPlace) -> NoReturn:
        is_tool = place.kind == TOOL
        request = self.request if is_tool else replace(self.request, allowed_tools=None)
        repeats = call.name in self.log.done_before
        asks = repeats and not self.declared.of(call.name).idempotent
        self.calls.append(self.declared.apply(call, request, asks=asks))
        self.pause(place)

    def _answer(self, name: str, place: TaskPlace, number: int, question: Any) -> Any:
        call = ToolCall(INTERRUPT, {"value": question}, f"{place.key}?{number}")
        if not (result := self.log.results.get(call.id or "")):
            unlimited = replace(self.request, allowed_tools=None)
            self.calls.append(self.declared.apply(call, unlimited, client=True))
            self.pause(place)
        return result.value if result.status == "ok" else _refusal(name, question, result)

    async def _make(
        self, attempted: Attempted, run: Callable[[Attempted], Awaitable[TaskOutput]]
    ) -> None:
        try:
            self.outcome.set_result(await self._outcome_of(attempted, run))
        except Exception as error:
            self.outcome.set_exception(error)

    async def _outcome_of(
        self, attempted: Attempted, run: Callable[[Attempted], Awaitable[TaskOutput]]
    ) -> Outcome:
        name = attempted.call.name
        try:
            output = await run(attempted)
        except Redirected as redirected:
            return Outcome("It was changed, and did not run.", True, {"becomes": redirected.call})
        except GraphInterrupt as interrupt:
            if not self.declared.of(name).idempotent:
                check_nothing_came_before(interrupt, name)
            waits = f"It waits for answer {len(attempted.answers) + 1}."
            return Outcome(waits, memo={"asks": question_in(interrupt)})
        try:
            return Outcome(output.shown, output.failed, {"output": pack(self.serde, output.value)})
        except TypeError:  # as an error, it would be taken for a call that may be made again
            return Outcome(UNSTORED)


current_replay: ContextVar[GraphReplay] = ContextVar("current_replay")


def _refusal(name: str, question: Any, result: CallResult) -> Any:
    """Code that ignored the answer would take a denial for consent, so only middleware gets one."""
    match question:
        case {"action_requests": [*actions], "review_configs": _}:
            return {"decisions": [{"type": "reject", "message": result.text} for _ in actions]}
    raise Unfinished(name, result.text)
