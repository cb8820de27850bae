"""Makes `await agent.run(...)` inside a tool a sub-agent of that call, with no change to either.

pydantic-ai has no hook that reaches an agent which it was not given to, so the method is wrapped.
Anywhere else it does what it did.
"""

import inspect
from functools import wraps
from typing import Any

from pydantic_ai.agent import AbstractAgent

from ..tools.context import running_call
from ..tools.rerun import harmless

plain_run = AbstractAgent.run


@harmless
@wraps(plain_run)
async def run(self: AbstractAgent[Any, Any], user_prompt: Any = None, **options: Any) -> Any:
    if options.pop("infer_name", True) and self.name is None:
        self._infer_name(inspect.currentframe())  # from the frame of our caller
    call = running_call.get()
    if not (call and call._takes_sub_agents) or options.get("deferred_tool_results"):
        return await plain_run(self, user_prompt, infer_name=False, **options)
    from .agents.nested import NestedAgent

    return await NestedAgent(self, user_prompt, options).run()


def install() -> None:
    AbstractAgent.run = run
