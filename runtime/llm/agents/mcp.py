"""Opens an MCP session again once it has died, however many runs hold it.

pydantic-ai opens a session for its first holder and closes it after its last. So in a busy service
a dead one would stay for ever. This is the one module that reaches into `MCPToolset`.
"""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.toolsets import ToolsetTool, WrapperToolset

from ...errors import chain_of

REQUESTS = "list_tools", "_call_tool_checked"  # below the application's own `process_tool_call`


@dataclass
class ReconnectingToolset(WrapperToolset[Any]):
    """Looks for MCP servers at each step, since a function may choose them."""

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        self.wrapped.apply(_guard)
        return await super().get_tools(ctx)


def _guard(toolset: Any) -> None:
    if hasattr(toolset, "_open_session"):  # `MCPToolset` may not be importable
        for name in REQUESTS:
            if name not in vars(toolset):
                setattr(toolset, name, partial(_in_live_session, toolset, getattr(toolset, name)))


async def _in_live_session(
    server: Any, request: Callable[..., Awaitable[Any]], /, *arguments: Any, **keywords: Any
) -> Any:
    """Repeats a request only if the server did not know its session, and so has not run it."""
    await _reopen_if(_is_closed, server)
    client = server.client
    try:
        return await request(*arguments, **keywords)
    except Exception as error:
        if not any(type(each).__name__ == "SessionNotFoundError" for each in chain_of(error)):
            raise
    await _reopen_if(lambda current: current is client, server)  # unless another run has
    return await request(*arguments, **keywords)


def _is_closed(client: Any) -> bool:
    if not client.is_connected():
        return True
    return getattr(getattr(client.session, "_dispatcher", None), "_closed", False)


async def _reopen_if(is_dead: Callable[[Any], bool], server: Any) -> None:
    async with server._enter_lock:
        if not ((old := server._exit_stack) and is_dead(dead := server.client)):
            return
        server.client = dead.new()
        try:
            await server._open_session()
        except BaseException:
            server.client = dead
            raise
        server._invalidate_tools_cache()
        # Closing the old one now would cut off other calls, whose outcome would then be unknown.
        server._exit_stack.push_async_callback(_close, old)


async def _close(session: AsyncExitStack) -> None:
    with suppress(Exception):  # it raises whatever the session died of
        await session.aclose()
