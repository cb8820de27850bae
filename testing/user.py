"""Who acts in a scenario."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from itertools import count
from typing import Any, TypeVar

from ..runtime import Runtime, TurnInfo
from .clock import current_clock
from .run import Run

T = TypeVar("T")

NOTICE_MS = 2_000  # an idle worker looks for what is due each second


class User:
    """A client that tries again after each fault, as a good one does. `simulate` makes it."""

    def __init__(self, run: Run) -> None:
        self._run, self._numbers = run, count(1)

    async def ask(self, text: str, conversation: str = "chat", **options: Any) -> TurnInfo:
        """`submit`, then `wait`."""
        return await self.wait(await self.submit(text, conversation, **options))

    async def submit(self, text: str, conversation: str = "chat", **options: Any) -> TurnInfo:
        """Takes the options of `Runtime.submit`, and makes a `key` unless one is given."""
        options["key"] = options.get("key") or f"message-{next(self._numbers)}"
        self._run.story.tell(f"The user sends {text!r:.80}.")
        return await self.call(lambda runtime: runtime.submit(conversation, text, **options))

    async def wait(self, turn: TurnInfo) -> TurnInfo:
        """Returns the turn, once it has ended or waits for a person."""

        async def watch(runtime: Runtime) -> TurnInfo:
            async with aclosing(runtime.follow(turn.id)) as frames:
                async for _ in (frame async for frame in frames if frame.status == "waiting"):
                    if (now := await runtime.get(turn.id)).status == "waiting":
                        return now
            return await runtime.get(turn.id)

        return await self.call(watch)

    async def decide(self, turn: TurnInfo, approve: bool, *, reason: str | None = None) -> TurnInfo:
        """Approve or deny all of `turn.pending`, then `wait`."""
        keys = [call.key for call in turn.pending]
        names = " and ".join(call.name for call in turn.pending) or "nothing"
        self._run.story.tell(f"The user {'approves' if approve else 'denies'} {names}.")
        approvals, reasons = dict.fromkeys(keys, approve), dict.fromkeys(keys, reason)
        await self.call(lambda runtime: runtime.decide_all(turn.id, approvals, reasons=reasons))
        return await self.wait(turn)

    async def call(self, action: Callable[[Runtime], Awaitable[T]]) -> T:
        """Anything else, such as `lambda runtime: runtime.cancel(turn.id)`. It may be repeated."""
        return await self._run.insist(action)

    async def skip_time(self, ms: int) -> None:
        """Let hours or days pass at once, as for an approval's timeout."""
        self._run.story.tell(f"{ms:,} ms pass.")
        current_clock().skipped_ms += ms
        await asyncio.sleep(NOTICE_MS / 1000)
