"""One checked call: a tool with its guardrails and hooks, or a handoff with its callback."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable
from copy import copy
from typing import Any

import agents
from agents import Agent, FunctionTool, Handoff, RunContextWrapper
from agents.tool import invoke_function_tool, maybe_invoke_function_tool_failure_error_function
from agents.tool_context import ToolContext
from openai.types.responses import ResponseFunctionToolCall

from ..errors import ToolError
from ..logs import counted_log
from ..threads import threads_of_call
from ..tools.bridge import CHANGED, BridgedCall, Outcome
from ..tools.lost_contact import leaves_doubt
from ..tools.tool import encode_result
from . import internals
from .context import TrackedContext
from .notes import ResultNote
from .team import Team, functions_of, handoffs_of

STOPPED = "A guardrail stopped this call, so it did not run."
WITHHELD = "The tool ran, but its result is withheld."


class TeamCall:
    def __init__(
        self,
        team: Team,
        agent: Agent,
        call: BridgedCall,
        context: TrackedContext,
        run_sub_agent: Callable[[FunctionTool, str], Awaitable[Any]],
        clock: int,
    ) -> None:
        self._run_sub_agent, self._clock = run_sub_agent, clock
        self._team, self._agent, self._call, self._context = team, agent, call, context
        self._hooks = team.hooks, agent.hooks or agents.AgentHooks()
        self._wrapper = RunContextWrapper(context.value, tool_input=team.tool_input)
        self._raw = ResponseFunctionToolCall(
            type="function_call",
            name=call.name,
            call_id=call.id or "",
            arguments=json.dumps(call.arguments, ensure_ascii=False),
        )

    async def run(self) -> Outcome:
        for handoff in handoffs_of(self._agent):
            if handoff.tool_name == self._call.name:
                with agents.handoff_span(self._agent.name, handoff.agent_name):
                    return await self._hand_off(handoff)
        tool = await self._tool()
        if not tool or (tool.needs_approval is True and not self._call.kind.needs_approval):
            return Outcome(CHANGED, failed=True)
        with agents.function_span(tool.name):
            return await self._use(tool)

    async def _tool(self) -> FunctionTool | None:
        """Of two with one name the SDK takes the later, and the agent's own before a server's."""
        name, agent = self._call.name, self._agent
        if any(tool.name == name for tool in functions_of(agent)):
            agent = agent.clone(mcp_servers=[])
        tools = reversed(await agent.get_all_tools(self._wrapper))
        return next((t for t in tools if isinstance(t, FunctionTool) and t.name == name), None)

    async def _hand_off(self, handoff: Handoff) -> Outcome:
        source, context, (of_run, of_agent) = self._agent, self._wrapper, self._hooks
        try:
            target = await handoff.on_invoke_handoff(context, self._raw.arguments)
        except Exception as error:
            if _is_for_the_runtime(error) or not handoff.failure_error_function:
                raise
            told = handoff.failure_error_function(context, error)
            return self._outcome(await told if inspect.isawaitable(told) else told, failed=True)
        try:
            await of_run.on_handoff(context, source, target)
            await of_agent.on_handoff(context, target, source)
        except Exception as error:
            return self._broken_off(error)
        return self._outcome(handoff.get_transfer_message(target), handed_to=target.name)

    async def _use(self, tool: FunctionTool) -> Outcome:
        agent = self._agent
        context = ToolContext.from_agent_context(
            self._wrapper, self._raw.call_id, self._raw, agent, run_config=self._team.config
        )
        asked = agents.ToolInputGuardrailData(context, agent)
        if refusal := await self._screened(tool.tool_input_guardrails, asked, has_run=False):
            return refusal
        for hooks in self._hooks:
            await hooks.on_tool_start(context, agent, tool)
        try:
            output, failed = await self._invoke(tool, context), False
        except Exception as error:
            if _is_for_the_runtime(error):
                raise
            output = await maybe_invoke_function_tool_failure_error_function(
                function_tool=tool, context=context, error=error
            )
            if not (failed := output is not None):
                raise
            counted_log.warning("the tool %s raised", tool.name, exc_info=error)
        try:
            return await self._passed_on(tool, context, output, failed=failed)
        except Exception as error:
            return self._broken_off(error, failed=failed)

    async def _invoke(self, tool: FunctionTool, context: ToolContext) -> Any:
        if internals.agent_behind(tool):
            return await self._run_sub_agent(tool, self._raw.arguments)
        bare = copy(tool)
        bare.timeout_behavior = "raise_exception"  # which leaves the call's effect in doubt
        bare.on_invoke_tool = internals.invoker_of(tool, _in_a_thread)
        return await invoke_function_tool(
            function_tool=bare, context=context, arguments=self._raw.arguments
        )

    async def _passed_on(
        self, tool: FunctionTool, context: ToolContext, output: Any, *, failed: bool
    ) -> Outcome:
        given = agents.ToolOutputGuardrailData(context, self._agent, output)
        if refusal := await self._screened(tool.tool_output_guardrails, given, has_run=not failed):
            return refusal
        for hooks in self._hooks:
            await hooks.on_tool_end(context, self._agent, tool, output)
        if failed:
            return self._outcome(output, failed=True)
        sent = internals.as_sent(tool, self._raw, output)
        try:
            encode_result(output)
        except (TypeError, ValueError):
            output = sent
        return self._outcome(output, sent=None if isinstance(output, str) else sent)

    async def _screened(
        self, guardrails: list[Any] | None, data: Any, *, has_run: bool
    ) -> Outcome | None:
        """Returns what takes the result's place, if a guardrail objects."""
        for guardrail in guardrails or ():
            behavior = (await guardrail.run(data)).behavior
            if behavior["type"] == "reject_content":
                return self._outcome(behavior["message"], failed=not has_run)
            if behavior["type"] != "allow":
                told = WITHHELD if has_run else STOPPED
                return self._outcome(told, failed=not has_run, tripped=guardrail.get_name())
        return None

    def _broken_off(self, error: Exception, *, failed: bool = False) -> Outcome:
        """This ends the turn, since a model that is told of an error asks for the effect again."""
        counted_log.error("a hook or guardrail after %s raised", self._call.name, exc_info=error)
        return self._outcome(WITHHELD, failed=failed, tripped=type(error).__name__)

    def _outcome(self, result: Any, *, failed: bool = False, **noted: Any) -> Outcome:
        note = ResultNote(changes=self._context.changes(), clock=self._clock, **noted)
        return Outcome(result, failed, note.to_json())


def _is_for_the_runtime(error: Exception) -> bool:
    """A `failure_error_function` would hide that a call's effect is in doubt."""
    return isinstance(error, ToolError) or leaves_doubt(error)


def _in_a_thread(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    return asyncio.wrap_future(threads_of_call.get().submit(function, *arguments, **keywords))
