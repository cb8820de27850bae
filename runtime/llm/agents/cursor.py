"""Where an agent's run stands among its turn's stored steps, and how it waits there."""

import asyncio
import secrets
from collections.abc import Iterable, Sequence
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic_ai import messages as ai
from pydantic_ai.tool_manager import ToolManager

from ...values import Request, ToolCall
from ..attempt import Item
from .steps import AgentStep, Kind, last_token, memo_block, split


@dataclass
class SequentialCalls:
    """The calls of a batch that must run one after another."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    is_broken: bool = False
    """Nobody knows how one of them ended, or whether it has."""


class Parked(NamedTuple):
    """What a call needs of the run that has asked for it."""

    token: str
    tools: ToolManager[Any] | None
    context: Context
    line: SequentialCalls | None


class RunCursor:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.earlier, self._steps = split(request)
        self.items: asyncio.Queue[Item | BaseException | None] = asyncio.Queue()
        """For the responder to yield. None ends a step."""
        self.parked: asyncio.Future[Parked] = asyncio.get_running_loop().create_future()
        self._resumed = asyncio.Event()
        self._at, self.token = 0, ""
        self._units: dict[str, list[Any]] = {}

    def is_that_of(self, request: Request) -> bool:
        """Returns whether the run has come as far as the store, by the same way."""
        if request.call:  # the calls beside it may be using this run, or be waiting for it
            token = last_token(self.request) if self.request.call else self.token
            return token == last_token(request)
        earlier, steps = split(request)
        return (
            self.parked.done()
            and len(steps) == self._at + 1
            and steps[-1].memo["token"] == self.parked.result().token
            and (earlier, steps[:-1]) == (self.earlier, self._steps[: self._at])
        )

    def resume(self, request: Request) -> None:
        self.request, self._steps = request, split(request)[1]
        if self.parked.done():
            self.parked = asyncio.get_running_loop().create_future()
            self._resumed.set()

    @property
    def replayed(self) -> AgentStep | None:
        """Returns the stored step that the run is going through again, if it is."""
        is_behind = self._at < len(self._steps) and not self.parked.done()
        return self._steps[self._at] if is_behind else None

    def recorded(self, name: str) -> list[Any]:
        """Returns the next value that the stored step has under this name, if it has one."""
        stored = step.memo["units"].get(name, []) if (step := self.replayed) else []
        used = self._units.setdefault(name, [])
        used += (found := stored[len(used) : len(used) + 1])
        return found

    def record(self, name: str, value: Any) -> None:
        self._units.setdefault(name, []).append(value)

    def tell(self, *items: Item | None) -> None:
        for item in items:
            self.items.put_nowait(item)

    def end_step(
        self, kind: Kind, response: ai.ModelResponse | None, calls: Iterable[ToolCall]
    ) -> None:
        self.token = secrets.token_hex(8)
        units = {name: values for name, values in self._units.items() if values}
        about = {"turn": self.request.turn_id, "token": self.token, "kind": kind, "units": units}
        self.tell(memo_block(response, **about), *calls, None)

    async def settled(
        self, tools: ToolManager[Any] | None = None, batch: Sequence[ai.ToolCallPart] = ()
    ) -> AgentStep:
        """Returns the run's current step, once a request has brought all its results."""
        if not ((step := self.replayed) and step.is_settled):
            in_order = tools and (
                tools.get_parallel_execution_mode() == "sequential"
                or any(map(tools.is_sequential, batch))
            )
            line = SequentialCalls() if in_order and len(batch) > 1 else None
            token = step.memo["token"] if step else self.token
            self.parked.set_result(Parked(token, tools, copy_context(), line))
            self._resumed.clear()
            await self._resumed.wait()
        self._at, self._units = self._at + 1, {}
        return self._steps[self._at - 1]
