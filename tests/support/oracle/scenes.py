"""What the model and the user do while a design runs on the real runtime."""

import asyncio
from dataclasses import dataclass

from turnproof.runtime import Part, ToolCall, Transient

ANSWER = ("Hel", "lo", " there.")
DRAFT = "Dr\0aft"  # a model may say what no column of text in Postgres can hold
SOURCE = Part("data-source", {"page": 7})
PAUSE_S = 0.05  # so that each piece has a commit of its own


class Invalid(Exception):
    """The provider will never take the request."""


@dataclass(frozen=True)
class Scene:
    """`calls` says what each call of the model does. Any further one answers."""

    name: str
    calls: tuple[str, ...] = ()
    faults: int = 0
    effects: int = 0
    ending: str = "completed"
    continues: bool = False


SCENES = (
    Scene("a plain reply"),
    Scene("a crash in mid-stream", ("crash",), faults=1),
    Scene("a stall in mid-stream", ("stall",), faults=1, continues=True),
    Scene("a transient error", ("error",), faults=1),
    Scene("a long outage", ("error",) * 7, faults=7),
    Scene("tool calls", ("look", "pay"), effects=1),
    Scene("a tool call in a retry", ("stall", "ask"), faults=1),
    Scene("a restart in a tool call", ("look", "fall", "error"), faults=2),
    Scene("a cancel in mid-stream", ("hang",), ending="cancelled"),
    Scene("a cancel in a tool call", ("linger",), ending="cancelled"),
    Scene("a permanent error", ("refuse",), ending="failed"),
)


class Cast:
    """The model and the tools of one scene, which outlive its processes."""

    def __init__(self, scene):
        self._calls, self._dies, self._has_died = list(scene.calls), False, False
        self.hangs, self.effects, self.text, self._kept = False, 0, "", ""

    def fault_at(self, _commit):
        dies, self._dies = self._dies, False
        return "crash_after" if dies else None

    async def respond(self, request):
        call = self._calls.pop(0) if self._calls else "answer"
        if call == "error":
            raise Transient("overloaded")
        self.text = self._kept + request.partial
        if call == "ask":
            yield ToolCall("look")
            return
        for piece in ANSWER if call == "answer" else (DRAFT,):
            self.text += piece
            yield piece
            await asyncio.sleep(PAUSE_S)
        yield SOURCE
        match call:
            case "look" | "pay" | "fall" | "linger":
                self._kept = self.text
                yield ToolCall(call)
            case "crash" | "stall" | "hang":
                await self._stop(dies=call == "crash", hangs=call == "hang")
            case "refuse":
                raise Invalid

    async def look(self) -> str:
        return "found"

    async def pay(self) -> str:
        self.effects += 1
        return "paid"

    async def fall(self) -> str:
        if not self._has_died:
            await self._stop(dies=True)
        return "up again"

    async def linger(self) -> None:
        await self._stop(hangs=True)

    async def _stop(self, dies=False, hangs=False):
        await asyncio.sleep(PAUSE_S)
        self._dies, self._has_died, self.hangs = dies, dies, hangs
        await asyncio.Event().wait()
