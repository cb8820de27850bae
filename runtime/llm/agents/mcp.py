"""Opens an MCP session again once it has died, however many runs hold it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from pydantic_ai import RunContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from ...errors import chain_of

T = TypeVar("T")


def is_mcp(toolset: AbstractToolset[Any]) -> bool:
    """Goes by name, since that module needs an extra."""
    return any(kind.__module__ == "pydantic_ai.mcp" for kind in type(toolset).__mro__)


def reconnecting(toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
    return toolset.visit_and_replace(lambda each: _Reconnecting(each) if is_mcp(each) else each)


@dataclass
class _Reconnecting(WrapperToolset[Any]):
    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return await _in_live_session(self.wrapped, partial(self.wrapped.get_tools, ctx))

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        call = partial(self.wrapped.call_tool, name, tool_args, ctx, tool)
        # The application's own function around a call may have done something already.
        is_bare = not getattr(self.wrapped, "process_tool_call", None)
        return await _in_live_session(self.wrapped, call, may_repeat=is_bare)


async def _in_live_session(
    server: Any, request: Callable[[], Awaitable[T]], *, may_repeat: bool = True
) -> T:
    """Repeats a request only if the server did not know its session, and so has not run it."""
    if server.is_running and _is_closed(server.client):
        await _reopen(server, server._exit_stack)
    session = server._exit_stack
    try:
        return await request()
    except Exception as error:
        if not any(type(each).__name__ == "SessionNotFoundError" for each in chain_of(error)):
            raise
        await _reopen(server, session)
        if not may_repeat:
            raise
    return await request()


def _is_closed(client: Any) -> bool:
    return not client.is_connected()


async def _reopen(server: Any, dead: object) -> None:
    async with server._enter_lock:
        if server._exit_stack not in (dead, None):  # another run has done it
            return
        if stack := server._exit_stack:
            server._exit_stack = None
            with suppress(Exception):  # closing raises whatever the session died of
                await stack.aclose()
        with suppress(Exception):
            await server.client.close()
        server._invalidate_tools_cache()
        await server._open_session()
