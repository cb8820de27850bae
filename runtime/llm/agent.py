"""The responder for a pydantic-ai agent."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import aclosing
from typing import Any

from pydantic_ai.agent import AbstractAgent

from ..tools.bridge import Bridge, Outcome, PerTool
from ..tools.tool import TIMEOUT_MS, Tool
from ..values import Request, ToolCall
from .attempt import Item, ProviderOptions, provider_of
from .refusals import translating


class AgentResponder(Bridge):
    """Runs an unchanged agent, as in `Runtime(AgentResponder(agent))`.

    Each of its model requests is a checked step, and each of its tool calls a checked call.
    `deps` makes the agent's dependencies from the turn's context, whenever a run begins or is
    rebuilt. The other options are those of `Bridge` and of `ModelResponder`.
    """

    def __init__(
        self,
        agent: AbstractAgent[Any, Any],
        *,
        deps: Callable[[Any], Any] | None = None,
        tool_options: Iterable[Tool] = (),
        idempotent: Iterable[str] = (),
        needs_approval: Iterable[str] = (),
        timeout_ms: PerTool = TIMEOUT_MS,
        approval_timeout_ms: PerTool | None = None,
        prefill: bool = False,
        sends_finish_reason: bool = True,
    ) -> None:
        # Only now: they lean on parts of pydantic-ai that a bare model must not depend on.
        from .agents.driver import AgentSetup, Driver
        from .agents.names import NameCheck
        from .agents.run import AgentRuns

        if not isinstance(agent, AbstractAgent):
            raise TypeError(f"agent must be a pydantic-ai Agent, not {type(agent).__name__}")
        if deps is not None and not callable(deps):
            raise TypeError("deps must be a function of the turn's context: lambda context: ...")
        super().__init__(
            self._take_step,
            self._run_call,
            tool_options=tool_options,
            idempotent=idempotent,
            needs_approval=needs_approval,
            timeout_ms=timeout_ms,
            approval_timeout_ms=approval_timeout_ms,
        )
        options, names = (
            ProviderOptions(prefill, sends_finish_reason),
            NameCheck(agent, self._declared),
        )
        setup = AgentSetup(agent, deps, options, self._declared, names)
        self._runs = AgentRuns(setup, lambda cursor: Driver(setup, cursor))
        self._names = names
        self.provider_name = provider_of(agent.model)

    @property
    def tools_needing_approval(self) -> frozenset[str]:
        return super().tools_needing_approval | self._names.needing_approval

    async def _take_step(self, request: Request) -> AsyncIterator[Item]:
        with translating(request):
            async with aclosing(self._runs.at(request).take_step(request)) as items:
                async for item in items:
                    yield item

    async def _run_call(self, call: ToolCall, request: Request) -> Outcome:
        return await self._runs.at(request).run_call(call)
