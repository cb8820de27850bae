"""The places at which pydantic-ai lets a run be stopped and answered from outside."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from concurrent.futures import Executor, Future
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic_ai import CallToolsNode, ModelRequestNode, ModelRetry, RunContext
from pydantic_ai import messages as ai
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.durable_exec import (
    JSON_CODEC,
    BaseDurabilityCapability,
    DurabilityEngineSpec,
    JournalCallableOperationBackend,
    RoleBasedOperationConfig,
)
from pydantic_ai.models import CompletedStreamedResponse, Model, ModelRequestParameters
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset

from ...threads import SingleUseThread, threads_of_call
from .cursor import RunCursor
from .mcp import ReconnectingToolset
from .replies import Replies


class DriverHooks(Protocol):
    """What the hooks need of a run."""

    cursor: RunCursor
    replies: Replies
    retries: dict[str, Exception]

    async def passed_models(self) -> int: ...

    def offered(self, tools: list[ToolDefinition]) -> list[ToolDefinition]: ...

    async def before_request(self, request: ai.ModelRequest) -> None: ...

    async def before_calls(self, ctx: RunContext[Any], node: CallToolsNode[Any, Any]) -> None: ...


current_cursor: ContextVar[RunCursor] = ContextVar("current_place")


@dataclass
class Interceptor(AbstractCapability[Any]):
    """Stands outside all of the agent's own capabilities, and only in the run that it is given."""

    run: DriverHooks

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="outermost", wraps=[AbstractCapability])

    def get_wrapper_model(self, model: Model) -> Model:
        return _Checked(model, self.run)

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return ReconnectingToolset(toolset)

    async def prepare_tools(
        self, ctx: RunContext[Any], tool_defs: list[ToolDefinition]
    ) -> list[ToolDefinition]:
        return self.run.offered(tool_defs)

    async def before_node_run(self, ctx: RunContext[Any], *, node: Any) -> Any:
        if isinstance(node, ModelRequestNode):
            await self.run.before_request(node.request)
        elif isinstance(node, CallToolsNode):
            await self.run.before_calls(ctx, node)
        return node

    async def wrap_tool_validate(
        self, ctx: RunContext[Any], *, call: ai.ToolCallPart, args: Any, handler: Any, **_: Any
    ) -> Any:
        """A stored `ModelRetry` is raised where the agent counts it."""
        if retry := self.run.retries.get(call.tool_call_id):
            raise retry
        return await handler(args)

    async def wrap_output_process(
        self, ctx: RunContext[Any], *, output: Any, handler: Any, **_: Any
    ) -> Any:
        """What a validator has once sent back stays so."""
        for message in self.run.cursor.recorded("output"):
            raise ModelRetry(message)
        try:
            return await handler(output)
        except ModelRetry as retry:
            self.run.cursor.record("output", retry.message)
            raise


class ToolThreads(Executor):
    """In anyio's threads, a plain tool that hangs would hold up all others, and an exit."""

    def submit(self, fn: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return (threads_of_call.get(None) or SingleUseThread()).submit(fn, *arguments, **keywords)


class _Whole(WrapperModel):
    """Streams a response once it is whole."""

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ai.ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[CompletedStreamedResponse]:
        response = await self.request(messages, model_settings, model_request_parameters)
        prepared = self.prepare_request(model_settings, model_request_parameters)[1]
        yield CompletedStreamedResponse(
            response, model_request_parameters=prepared, replay_events=True
        )


class _Checked(_Whole):
    def __init__(self, wrapped: Model, run: DriverHooks) -> None:
        super().__init__(wrapped)
        self._run = run

    def prepare_messages(
        self,
        messages: list[ai.ModelMessage],
        model_request_parameters: ModelRequestParameters | None = None,
    ) -> list[ai.ModelMessage]:
        return messages  # `MessageFitter` does that, and not for a response that is stored

    async def request(
        self,
        messages: list[ai.ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ai.ModelResponse:
        model = self.wrapped if _streams(self.wrapped) else _Whole(self.wrapped)
        passed = await self._run.passed_models()
        return await self._run.replies.respond(
            model, messages, model_settings, model_request_parameters, passed=passed
        )


def _streams(model: Model) -> bool:
    if isinstance(model, FallbackModel):
        return all(map(_streams, model.models))
    if isinstance(model, FunctionModel):
        return model.stream_function is not None
    return type(model).request_stream is not Model.request_stream


class Durability(BaseDurabilityCapability[Any]):
    """Tells capabilities that their code may be replayed, and records their `@durable_operation`s.

    The base class would also wrap models and toolsets, but only those of an agent that was built
    with it, and with ids. `Interceptor` does that for any agent.
    """

    engine_spec = DurabilityEngineSpec(
        engine_name="Turnproof",
        durable_unit_noun="call",
        durable_container_noun="turn",
        codec=JSON_CODEC,
        wrapped_toolset_kinds=frozenset(),
    )

    def __init__(self) -> None:
        super().__init__(name="agent")

    @property
    def in_durable_context(self) -> bool:
        return current_cursor.get(None) is not None

    def get_durable_operation_backend(self) -> "_Backend":
        config = RoleBasedOperationConfig(model=None, event=None, capability=None, tool=None)
        return _Backend(agent_name=self.name, config=config)

    def _bind_to_agent(self, agent: Any) -> None:
        pass

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, handler: Any
    ) -> ai.ModelResponse:
        return await handler(request_context)

    async def before_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        return request_context

    async def prepare_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        return request_context


class _Backend(JournalCallableOperationBackend[None]):
    async def execute(
        self, *, name: str, body: Callable[[], Awaitable[object]], **_: Any
    ) -> object:
        cursor = current_cursor.get()
        for payload in cursor.recorded(name):
            return payload
        cursor.record(name, payload := await body())
        return payload
