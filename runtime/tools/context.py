"""What a running tool can ask of the runtime."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any


class CallContext(ABC):
    key: str
    """The same each time this call runs, and no other call's: pass it on as an idempotency key."""
    turn_id: str
    conversation: str
    context: Any
    checkpoint: Any
    """What an earlier run of this call has last saved, or None."""
    _inner_options: Sequence[Any] = ()
    """Each `Tool` that has been declared, by its path, for the tools of this call's sub-agents."""
    _inner_defaults: Mapping[str, Any] = {}
    """The timeouts that were given for all tools, which hold for those of its sub-agents too."""

    @abstractmethod
    def report(self, progress: Any) -> None:
        """Shows clients some JSON about how far the tool is. It never waits."""

    @abstractmethod
    def save(self, checkpoint: Any) -> Awaitable[None]:
        """Stores JSON for this call's next run. Await it; in a plain function it blocks."""

    @abstractmethod
    async def _delegate(
        self, child: Any, prompt: str, name: str, rerun: str | None, given: Any
    ) -> Any: ...

    def _runs_in(self, task: asyncio.Task[Any]) -> None:  # noqa: B027
        """A bridge says so, if it runs the tool's function in a task of its own."""

    @property
    def _takes_sub_agents(self) -> bool:
        return False


running_call: ContextVar[CallContext | None] = ContextVar("running_call", default=None)


def current_call() -> CallContext:
    """Tells a running tool which call it is."""
    if call := running_call.get():
        return call
    raise RuntimeError("current_call() works only inside a running tool")
