"""How a tool hands its work to a sub-agent. worker/sub_agents.py takes that agent's steps."""

from typing import Any, NamedTuple

from ..values import Request
from .bridge import Bridge
from .context import current_call
from .rerun import Rerun, harmless


class SubAgentResult(NamedTuple):
    text: str
    """The text of the sub-agent's last step."""
    output: Any
    request: Request
    """Its whole history, with that step."""


@harmless
async def delegate(
    child: Bridge, prompt: str, *, name: str = "", rerun: Rerun | None = None, given: Any = None
) -> SubAgentResult:
    """Runs `child` as a sub-agent of the current call, up to its first step without calls.

    Each of its requests is a step of the turn, and each of its calls a checked call. After a
    restart the tool's code runs again as far as here, if `rerun` or a look at that code allows.
    It finds its stored steps by `name`, `prompt` and `given`, which is all else that it depends on.
    """
    if not isinstance(child, Bridge):
        raise TypeError(f"a sub-agent must be a Bridge, not {type(child).__name__}")
    return await current_call()._delegate(child, prompt, name, rerun, given)
