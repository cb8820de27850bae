"""Inside an agent's run: starts it, and takes each of its calls by way of the store."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import CallDeferred, CallToolsNode, RunContext, ToolApproved, ToolFailed
from pydantic_ai import messages as ai
from pydantic_ai.agent import AbstractAgent, WrapperAgent
from pydantic_ai.capabilities import (
    HandleDeferredToolCalls,
    Hooks,
    ModelFallback,
    ReinjectSystemPrompt,
)
from pydantic_ai.durable_exec import replay_scope
from pydantic_ai.tool_manager import ToolManager
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import ExternalToolset
from pydantic_ai.usage import UsageLimits

from ...errors import DESCRIPTION_CHARACTERS
from ...tools.bridge import Declarations, Outcome
from ...values import ToolCall
from ..attempt import ProviderOptions
from ..fitter import LONG_HISTORY, models_to_pass
from ..messages import definitions
from ..parts import call_of
from . import calls
from .cursor import RunCursor
from .hooks import Durability, Interceptor, ToolThreads, current_cursor
from .names import NameCheck, capabilities
from .replies import Replies
from .steps import AgentHistory, Kind

REWRITING_HOOKS = "after_model_request", "after_output_process", "after_run"
NOT_RUN = "This call was not run, since it came with a final result."


@dataclass(frozen=True)
class AgentSetup:
    agent: AbstractAgent[Any, Any]
    deps: Callable[[Any], Any] | None
    options: ProviderOptions
    declared: Declarations
    names: NameCheck


class Driver:
    replies: Replies
    """Once the run has begun."""

    def __init__(self, setup: AgentSetup, cursor: RunCursor) -> None:
        self._setup, self._agent, self.cursor = setup, setup.agent, cursor
        self.retries: dict[str, Exception] = {}
        self._own = capabilities(self._agent)

    async def drive(self) -> None:
        current_cursor.set(self.cursor)
        agent, request = self._agent, self.cursor.request
        earlier, is_long = self.cursor.earlier, len(request.messages) > LONG_HISTORY
        past = await asyncio.to_thread(AgentHistory, earlier) if is_long else AgentHistory(earlier)
        is_validated = bool(getattr(_unwrapped(agent), "_output_validators", None))
        is_validated |= any(map(_may_rewrite, self._own))
        self.replies = Replies(self.cursor, past, self._setup.options, is_validated=is_validated)
        wanted = Durability, ReinjectSystemPrompt  # without it, a history means no system prompt
        with (
            replay_scope(is_replaying=lambda: bool(self.cursor.replayed)),
            agent.using_thread_executor(ToolThreads()),
            agent.using_sleep(self.replies.sleep),
        ):
            ours = [Interceptor(self), *(kind() for kind in wanted if not self._has(kind))]
            await self._run(past, ours)

    async def _run(self, past: AgentHistory, ours: list[Any]) -> None:
        request, make_deps = self.cursor.request, self._setup.deps
        deps = make_deps(request.context) if make_deps else None
        result = await self._agent.run(
            past.prompt,
            message_history=past.messages,
            conversation_id=request.conversation,
            deps=await deps if inspect.isawaitable(deps) else deps,
            toolsets=[ExternalToolset(definitions(request))] if request.tools else None,
            capabilities=ours,
            usage_limits=UsageLimits(request_limit=None),  # the policy's `max_steps` counts
            infer_name=False,
        )
        self.replies.end_run(result.output, result.new_messages())

    def _has(self, capability: type) -> bool:
        return any(isinstance(each, capability) for each in self._own)

    async def passed_models(self) -> int:
        """Counts the models of the agent's `ModelFallback` that this step passes over."""
        for each in self._own:
            if isinstance(each, ModelFallback):
                count = len(each.models) + (self._agent.model is not None)
                return await models_to_pass(each, self.cursor.request) % count
        return 0

    def offered(self, tools: list[ToolDefinition]) -> list[ToolDefinition]:
        self._setup.names.check_offered(tool.name for tool in tools)
        allowed = self.cursor.request.allowed_tools
        return [self._marked(tool) for tool in tools if allowed is None or tool.name in allowed]

    def _marked(self, tool: ToolDefinition) -> ToolDefinition:
        """The agent has to know too, since one of its tools may call another."""
        asks = tool.kind == "function" and self._setup.declared.of(tool.name).needs_approval is True
        return replace(tool, kind="unapproved") if asks else tool

    async def before_request(self, request: ai.ModelRequest) -> None:
        """If the agent sends a response back, that is stored as a call which has failed."""
        if (reply := self.replies.latest) is None:
            return
        if not self.cursor.replayed:
            said = "\n".join(str(getattr(part, "content", "")) for part in request.parts)
            problem = said[:DESCRIPTION_CHARACTERS] or "The agent asked again."
            # Without their arguments, which clients would see.
            asked = [ToolCall(c.tool_name, id=c.tool_call_id) for c in reply.response.tool_calls]
            failed = [self._declare(call, problem=problem) for call in asked or [ToolCall("retry")]]
            self.replies.end_step("rejected", failed)
        await self.cursor.settled()
        self.replies.latest = None

    async def before_calls(self, ctx: RunContext[Any], node: CallToolsNode[Any, Any]) -> None:
        """Gives the node a result for each call, so that it runs none."""
        tools, asked = ctx.tool_manager, node.model_response.tool_calls
        assert tools
        if (reply := self.replies.latest) and reply.held:  # as the agent's hooks have left it
            reply.held = (node.model_response.text or "").removeprefix(self.cursor.request.partial)
        final = {c.tool_call_id for c in asked if _kind(tools, c) == "output"}
        waiting: dict[str, Any] = {
            c.tool_call_id: None for c in asked if c.tool_call_id not in final
        }
        if not waiting:
            return
        answers: dict[str, Any] = {call_id: ToolApproved() for call_id in final}
        node.tool_call_results, self.retries = answers, {}
        if final and getattr(_unwrapped(self._agent), "end_strategy", None) == "early":
            answers |= {call_id: ToolFailed(NOT_RUN) for call_id in waiting}
            return
        kind: Kind = "calls"
        while batch := [call for call in asked if call.tool_call_id in waiting]:
            if not self.cursor.replayed:
                planned = [await self._plan(tools, c, waiting[c.tool_call_id]) for c in batch]
                self.replies.end_step(kind, planned)
            step, waiting, kind = await self.cursor.settled(tools, batch), {}, "deferred"
            self.replies.latest = None
            for call, message in zip(batch, step.results, strict=True):
                refusal = step.memo["units"].get(f"refused {call.tool_call_id}")
                message = replace(message, metadata=refusal[0]) if refusal else message
                match answer := await calls.answer(ctx, call, message):
                    case _ if isinstance(answer, calls.DEFERRALS):
                        waiting[call.tool_call_id] = answer
                    case _ if isinstance(answer, calls.RETRIES):
                        self.retries[call.tool_call_id], answer = answer, ToolApproved()
                    case ai.ToolReturn():
                        tools.succeeded_tools.add(call.tool_name)
                answers[call.tool_call_id] = answer

    async def _plan(
        self, tools: ToolManager[Any], part: ai.ToolCallPart, deferral: calls.Deferral | None
    ) -> ToolCall:
        call = call_of(part)
        if any(tool.name == call.name for tool in self.cursor.request.tools):
            return call
        found, validated = (deferral, None) if deferral else await calls.examine(tools, part)
        if isinstance(found, Outcome):
            self.cursor.record(f"refused {part.tool_call_id}", found.memo)
            return self._declare(call, problem=found.result or NOT_RUN)
        if self._has(HandleDeferredToolCalls) and not deferral:  # it is asked first, in the call
            found = None
        asks, client = found is not None, isinstance(found, CallDeferred)
        return self._declare(call, asks=asks, client=client, validated=validated)

    def _declare(self, call: ToolCall, **facts: Any) -> ToolCall:
        return self._setup.declared.apply(call, self.cursor.request, **facts)


def _kind(tools: ToolManager[Any], call: ai.ToolCallPart) -> str | None:
    definition = tools.get_tool_def(call.tool_name)
    return definition and definition.kind


def _may_rewrite(capability: Any) -> bool:
    """Returns whether it is the application's own, and may redact a response."""
    if isinstance(capability, Hooks):
        return any(capability._registry.get(hook) for hook in REWRITING_HOOKS)
    own = (getattr(type(capability), hook).__module__ for hook in REWRITING_HOOKS)
    return any(module.partition(".")[0] != "pydantic_ai" for module in own)


def _unwrapped(agent: AbstractAgent[Any, Any]) -> AbstractAgent[Any, Any]:
    return _unwrapped(agent.wrapped) if isinstance(agent, WrapperAgent) else agent
