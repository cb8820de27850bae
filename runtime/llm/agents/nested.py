"""One `agent.run(...)` that a tool has made, as a responder for its sub-agent."""

from collections.abc import Callable, Iterable
from contextlib import aclosing
from contextvars import copy_context
from copy import copy
from dataclasses import replace
from typing import Any

from pydantic_ai import AgentRunResult
from pydantic_ai import messages as ai
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import ReinjectSystemPrompt
from pydantic_ai.toolsets import FunctionToolset

from ...errors import Rejected
from ...tools.bridge import Declarations
from ...tools.context import current_call
from ...tools.delegation import delegate
from ...values import Output, Request
from ..agent import AgentResponder
from .cursor import RunCursor
from .driver import AgentSetup, Driver
from .names import NameCheck
from .run import AgentRuns, deps_of_call
from .steps import AgentHistory, split

# They may differ from one run of the tool to the next, and say nothing about which sub-agent it is.
INCIDENTAL = "usage", "usage_limits", "cancellation_token", "event_stream_handler", "run_id"


class NestedAgent(AgentResponder):
    def __init__(
        self,
        agent: AbstractAgent[Any, Any],
        prompt: Any,
        options: dict[str, Any],
        plain_run: Callable[..., Any],
    ) -> None:
        super().__init__(agent)
        self.plain_run = plain_run
        call = current_call()
        self._declared = Declarations(options=call._inner_options, **call._inner_defaults)
        self._offered = _OfferedNames(agent, Declarations())
        self._given = _given(agent, prompt, options)
        self.prompt, self.options, self._name = prompt, options, agent.name or ""
        self.usage_before = copy(options.get("usage"))
        self.results: dict[str, AgentRunResult[Any]] = {}
        """By the token of the step that gave each, since not every step is stored."""
        setup = replace(self._runs.setup, declared=self._declared, names=self._offered)
        self._runs = AgentRuns(setup, lambda cursor: _Driver(setup, cursor, self), copy_context())

    @property
    def tools_needing_approval(self) -> frozenset[str]:
        paths = self._declared.needs_approval
        return frozenset(path for path in paths if path.partition("/")[0] in self._offered.names)

    async def run(self) -> AgentRunResult[Any]:
        try:
            said = [self.prompt] if isinstance(self.prompt, str) else self.prompt or ()
            text = "\n".join(item for item in said if isinstance(item, str))
            ended = await delegate(self, text, name=self._name, given=self._given)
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


class _OfferedNames(NameCheck):
    """A name that this agent lacks may be meant for another that the same tool runs."""

    names = frozenset[str]()

    def check_offered(self, names: Iterable[str]) -> None:
        self.names |= {*names}


def _given(agent: AbstractAgent[Any, Any], prompt: Any, options: dict[str, Any]) -> Any:
    given = {name: value for name, value in options.items() if name not in INCIDENTAL}
    if (deps := given.pop("deps", None)) is not None:
        given["deps"] = "the parent's" if deps is deps_of_call.get() else [deps]
    # Their times and ids are new in each process.
    history = given.pop("message_history", None) or ()
    said = [[_said(part) for part in message.parts] for message in history]
    model = given.pop("model", None) or agent.model
    tools = {n for each in agent.toolsets if isinstance(each, FunctionToolset) for n in each.tools}
    return getattr(model, "model_name", model), tools, _content(prompt), said, given


def _said(part: Any) -> Any:
    if isinstance(part, ai.ToolCallPart):
        return part.tool_name, part.args_as_dict()
    if isinstance(part, ai.ToolReturnPart):
        return part.model_response_str()
    return _content(getattr(part, "content", None))


def _content(content: Any) -> Any:
    """A file is known by its URL, or by the hash of its bytes."""
    is_list = isinstance(content, list | tuple)
    return [getattr(item, "identifier", item) for item in content] if is_list else content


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
        result = await nested.plain_run(self._agent, nested.prompt, infer_name=False, **options)
        if not (step := cursor.replayed):
            reply = self.replies.latest
            is_held = reply and reply.held and isinstance(result.output, str)
            cursor.tell(result.output if is_held else "", Output(None))
            self.replies.end_step("answer", [])
        nested.results[step.memo["token"] if step else cursor.token] = result
