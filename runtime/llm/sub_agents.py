"""Makes `await agent.run(...)` inside a tool a sub-agent of that call, with no change to either.

pydantic-ai has no hook that reaches an agent which it was not given to, so the method is wrapped.
So is `iter`, by which every other kind of run begins. Anywhere else each does what it did.
"""

import inspect
from functools import wraps
from typing import Any

from pydantic_ai.agent import AbstractAgent, Agent

from ..tools.context import running_call
from ..tools.rerun import harmless

UNAPPROVED = (
    "{!r} needs approval, for which only a sub-agent can wait. In this call, start every agent"
    " with `await agent.run(...)` in an async tool"
)

plain_run, plain_iter = AbstractAgent.run, Agent.iter


@harmless
@wraps(plain_run)
async def run(self: AbstractAgent[Any, Any], user_prompt: Any = None, **options: Any) -> Any:
    if options.pop("infer_name", True) and self.name is None:
        self._infer_name(inspect.currentframe())  # from the frame of our caller
    call = running_call.get()
    if not (call and call._takes_sub_agents) or options.get("deferred_tool_results"):
        return await plain_run(self, user_prompt, infer_name=False, **options)
    from .agents.nested import NestedAgent

    return await NestedAgent(self, user_prompt, options, plain_run).run()


@wraps(plain_iter)
def iterate(self: Agent[Any, Any], *arguments: Any, **options: Any) -> Any:
    """Such a run is a part of its tool's one call, so nothing could stop it for a person."""
    for tool in call._inner_options if (call := running_call.get()) else ():
        if tool.needs_approval:
            raise RuntimeError(UNAPPROVED.format(tool.name))
    return plain_iter(self, *arguments, **options)


def install() -> None:
    AbstractAgent.run, Agent.iter = run, iterate
