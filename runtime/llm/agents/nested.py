"""One `agent.run(...)` that a tool has made, as a responder for its sub-agent."""

from contextlib import aclosing
from contextvars import copy_context
from copy import copy
from typing import Any

from pydantic_ai import AgentRunResult
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import ReinjectSystemPrompt

from ...errors import Rejected
from ...tools.delegation import delegate
from ...values import Output, Request
from ..agent import AgentResponder
from ..sub_agents import plain_run
from .cursor import RunCursor
from .driver import AgentSetup, Driver
from .run import AgentRuns, inner_options
from .steps import AgentHistory, split


class NestedAgent(AgentResponder):
    def __init__(
        self, agent: AbstractAgent[Any, Any], prompt: Any, options: dict[str, Any]
    ) -> None:
        super().__init__(agent, tool_options=inner_options.get())
        self.prompt, self.options, self._name = prompt, options, agent.name or ""
        self.usage_before = copy(options.get("usage"))
        self.results: dict[str, AgentRunResult[Any]] = {}
        """By the token of the step that gave each, since not every step is stored."""
        setup, context = self._runs.setup, copy_context()
        self._runs = AgentRuns(setup, lambda cursor: _Driver(setup, cursor, self), context)

    async def run(self) -> AgentRunResult[Any]:
        try:
            said = [self.prompt] if isinstance(self.prompt, str) else self.prompt or ()
            text = "\n".join(item for item in said if isinstance(item, str))
            ended = await delegate(self, text, name=self._name)
        except Rejected as error:  # the tool expects what pydantic-ai has raised
            raise error.__cause__ or error from None
        token = split(ended.request)[1][-1].memo["token"]
        result = self.results.get(token) or await self._replayed(ended.request, token)
        if self.usage_before is not None:
            self.options["usage"].incr(result.usage - self.usage_before)
        return result

    async def _replayed(self, request: Request, token: str) -> AgentRunResult[Any]:
        async with aclosing(self._runs.at(request).take_step(request)) as items:
            async for _ in items:
                raise RuntimeError("the sub-agent no longer accepts the answer that it gave")
        return self.results[token]


class _Driver(Driver):
    def __init__(self, setup: AgentSetup, cursor: RunCursor, nested: NestedAgent) -> None:
        super().__init__(setup, cursor)
        self._nested = nested

    async def _run(self, past: AgentHistory, ours: list[Any]) -> None:
        nested, cursor = self._nested, self.cursor
        ours = [each for each in ours if not isinstance(each, ReinjectSystemPrompt)]
        options = nested.options | {
            "capabilities": [*ours, *(nested.options.get("capabilities") or ())],
            "usage": copy(nested.usage_before),  # a run that is rebuilt must not count twice
        }
        result = await plain_run(self._agent, nested.prompt, infer_name=False, **options)
        if not (step := cursor.replayed):
            reply = self.replies.latest
            is_held = reply and reply.held and isinstance(result.output, str)
            cursor.tell(result.output if is_held else "", Output(None))
            self.replies.end_step("answer", [])
        nested.results[step.memo["token"] if step else cursor.token] = result
