"""How the SDK's runner is kept to one model request."""

import asyncio
from typing import Any

import agents
from agents import Agent, ModelResponse, RunHooks
from openai.types.responses import ResponseFunctionToolCall


class StepHooks(RunHooks):
    """Stops the run once the model has asked for calls, and calls the application's hooks."""

    run: agents.RunResultStreaming

    def __init__(self, agent: Agent, hooks: RunHooks, begins: bool) -> None:
        self._agent, self._begins = agent, begins
        self._of_run, self._of_agent = hooks, agent.hooks or agents.AgentHooks()
        self.responses: list[ModelResponse] = []
        self.calls: list[ResponseFunctionToolCall] = []
        self.streamed = asyncio.Semaphore(0)
        """It is released when all of a response's events have been read."""

    async def on_agent_start(self, context: Any, agent: Agent) -> None:
        if self._begins:
            await self._of_run.on_agent_start(context, self._agent)
            await self._of_agent.on_start(context, self._agent)

    async def on_agent_end(self, context: Any, agent: Agent, output: Any) -> None:
        await self._of_run.on_agent_end(context, self._agent, output)
        await self._of_agent.on_end(context, self._agent, output)

    async def on_llm_start(
        self, context: Any, agent: Agent, system_prompt: str | None, input_items: list[Any]
    ) -> None:
        for hooks in self._of_run, self._of_agent:
            await hooks.on_llm_start(context, self._agent, system_prompt, input_items)

    async def on_llm_end(self, context: Any, agent: Agent, response: ModelResponse) -> None:
        await self.streamed.acquire()  # the SDK drops the unread events of a run that stops
        for hooks in self._of_run, self._of_agent:
            await hooks.on_llm_end(context, self._agent, response)
        self.responses.append(response)
        self.calls = [item for item in response.output if item.type == "function_call"]
        if self.calls:
            self.run.cancel()
            raise asyncio.CancelledError
