"""One model request, which the SDK's own runner makes. It is stopped before it runs any tool."""

import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

import agents
from agents import Agent, FunctionTool, RunContextWrapper, Runner
from openai.types.responses import ResponseFunctionToolCall
from pydantic_core import to_jsonable_python

from ..errors import Rejected
from ..tools.bridge import NO_OBJECT, Declarations
from ..values import Checkpoint, Finish, Message, Output, Reasoning, Request, ToolCall, Usage
from . import internals
from .context import TrackedContext
from .history import model_input
from .hooks import StepHooks
from .notes import (
    NotedStep,
    StepNote,
    clock_at,
    left_by_earlier_turns,
    noted_steps,
    steps_of_others,
)
from .provider import TokenLimit, ended_early, for_one_request
from .team import Team, functions_of, handoffs_of

IGNORED_HANDOFF = "Multiple handoffs detected, ignoring this one."  # in the SDK's words
TEXT = "response.output_text.delta"
THOUGHTS = "response.reasoning_summary_text.delta", "response.reasoning_text.delta"
ENDINGS = "response.completed", "response.incomplete", "response.failed"


class TeamStep:
    """One step of the agent whose turn it is, which follows the step or message `last`."""

    def __init__(
        self, team: Team, request: Request, last: NotedStep, context: TrackedContext
    ) -> None:
        self._team, self._request, self._last, self._context = team, request, last, context
        note = last.note
        self._is_first = note.turn_id != request.turn_id  # inherited steps do not count
        self._earlier = [] if self._is_first else [*note.earlier_agents, note.agent or ""]
        others = steps_of_others(request)
        self._taken_over = [step for step in others if step.message.turn_id in request.steered]
        before = left_by_earlier_turns(request)
        self._opener = team.named(before.handed_to or before.note.agent)
        self._agent = team.named(last.handed_to or note.agent or self._opener.name)
        self._guardrails = self._agent.output_guardrails + (team.config.output_guardrails or [])
        self._wrapper = RunContextWrapper(context.value, tool_input=team.tool_input)
        self._hooks = StepHooks(self._agent, team.hooks, self._is_first or bool(last.handed_to))
        self._text, self._began_a_call = "", False

    async def run(self, declared: Declarations) -> AsyncGenerator[Any]:
        self._check_that_it_may_go_on()
        if ending := await self._ending_in_a_result():
            yield ending
        else:
            async with aclosing(self._ask_the_model(declared)) as items:
                async for item in items:
                    yield item
        note = self._note()
        yield Reasoning("", note.to_json())
        yield Checkpoint(StepNote(note.agent, changes=note.changes, clock=note.clock).to_json())

    async def _ask_the_model(self, declared: Declarations) -> AsyncGenerator[Any]:
        agent, hooks = await self._agent_for_this_step(), self._hooks
        given = await model_input(self._team, self._request, self._wrapper)
        hooks.run = Runner.run_streamed(
            agent, given, context=self._wrapper, hooks=hooks, run_config=self._config(agent)
        )
        try:
            async with aclosing(self._streamed()) as items:
                async for item in items:
                    yield item
        except TokenLimit:
            if self._is_held or self._began_a_call or not self._text:
                raise
            yield Finish("length")
            return
        if hooks.calls:
            for call in await self._checked(hooks.calls, agent, declared):
                yield call
        elif not self._is_plain:
            yield self._text
            yield Output(to_jsonable_python(hooks.run.final_output))
        elif self._is_held:
            yield hooks.run.final_output

    @property
    def _is_plain(self) -> bool:
        return self._agent.output_type in (None, str)

    @property
    def _is_held(self) -> bool:
        """Text that a guardrail or a schema may still refuse is not shown."""
        return bool(self._guardrails) or not self._is_plain

    def _check_that_it_may_go_on(self) -> None:
        steps = self._taken_over[-1:] if self._is_first else [self._last]
        for note in (note for step in steps for note in step.result_notes):
            if note.tripped:
                raise Rejected("guardrail", note.tripped)
        if (most := self._team.max_turns) and len(self._earlier) >= most:
            raise agents.MaxTurnsExceeded(f"Max turns ({most}) exceeded")

    async def _agent_for_this_step(self) -> Agent:
        agent, request = self._agent, self._request

        def is_allowed(name: str) -> bool:
            is_taken = any(tool.name == name for tool in request.tools)
            return not is_taken and (request.allowed_tools is None or name in request.allowed_tools)

        own = *await agent.get_mcp_tools(self._wrapper), *agent.tools
        given = (
            FunctionTool(tool.name, tool.description, tool.schema, _never, strict_json_schema=False)
            for tool in request.tools
        )
        copy = agent.clone(
            tools=[*(tool for tool in own if is_allowed(tool.name)), *given],
            handoffs=[each for each in handoffs_of(agent) if is_allowed(each.tool_name)],
            mcp_servers=[],
            hooks=None,
            input_guardrails=self._before_the_model(self._opener.input_guardrails),
        )
        if self._resets_tool_choice and agent.model_settings.tool_choice is not None:
            copy.model_settings = replace(agent.model_settings, tool_choice=None)
        return copy

    def _config(self, agent: Agent) -> agents.RunConfig:
        config = for_one_request(self._team.config, agent)
        if self._resets_tool_choice and config.model_settings:
            config.model_settings = replace(config.model_settings, tool_choice=None)
        config.input_guardrails = self._before_the_model(config.input_guardrails or [])
        config.tool_not_found_behavior = "return_error_to_model"
        config.group_id = config.group_id or self._request.conversation  # it keys the prompt cache
        return config

    @property
    def _resets_tool_choice(self) -> bool:
        """A choice that has forced an inherited call would force it again."""
        made = *self._taken_over, *noted_steps(self._request.steps)
        steps = [step.note for step in made if step.note.agent == self._agent.name]
        is_inherited = any(note.turn_id != self._request.turn_id for note in steps)
        return is_inherited or (self._agent.reset_tool_choice and bool(steps))

    def _before_the_model(self, guardrails: list[agents.InputGuardrail]) -> list[Any]:
        """Beside the request, they would come too late for the text that has been shown."""
        if not self._is_first:
            return []
        messages = self._request.messages
        own = [message.turn_id for message in messages].index(self._request.turn_id)
        # A turn that a newer one took over may have ended before its message was checked.
        earlier = takewhile(lambda at: _is_a_question(messages[at]), reversed(range(own)))
        checks = [self._ending_with(at, each) for at in sorted(earlier) for each in guardrails]
        checks += (self._ending_with(own, g) if self._request.steps else g for g in guardrails)
        return [replace(each, run_in_parallel=False) for each in checks]

    def _ending_with(self, at: int, guardrail: agents.InputGuardrail) -> agents.InputGuardrail:
        """A guardrail expects its input to end with the message that it is to check."""
        asked = replace(self._request, messages=self._request.messages[: at + 1], partial="")

        async def check(context: Any, agent: Agent, _: Any) -> Any:
            given = await model_input(self._team, asked, context)
            items = agents.ItemHelpers.input_to_new_input_list(given)
            return (await guardrail.run(agent, items, context)).output

        return replace(guardrail, guardrail_function=check, name=guardrail.get_name())

    async def _streamed(self) -> AsyncGenerator[Any]:
        run = self._hooks.run
        events: Any = run.stream_events()
        try:
            async for event in events:
                if event.type == "raw_response_event":
                    for item in self._items_of(event.data):
                        yield item
        finally:
            if not run.is_complete:
                run.cancel()
            with suppress(Exception):  # an error that is already on its way says more
                await events.aclose()

    def _items_of(self, event: Any) -> Iterator[Any]:
        """Whatever is not shown is still a sign of life."""
        if event.type == TEXT:
            self._text += event.delta
            yield Reasoning(event.delta, shown=False) if self._is_held else event.delta
        elif isinstance(delta := getattr(event, "delta", None), str):
            yield Reasoning(delta, shown=event.type in THOUGHTS and not self._guardrails)
        elif event.type == "response.output_item.added":
            self._began_a_call |= event.item.type == "function_call"
        elif event.type in ENDINGS:
            if usage := event.response.usage:
                details = usage.input_tokens_details
                cached = (getattr(details, n, 0) for n in ("cached_tokens", "cache_write_tokens"))
                yield Usage(usage.input_tokens, usage.output_tokens, *cached)
            if event.type != "response.completed":
                error, details = event.response.error, event.response.incomplete_details
                raise ended_early(str(error or getattr(details, "reason", event.type)))
            self._hooks.streamed.release()

    async def _checked(
        self, calls: list[ResponseFunctionToolCall], agent: Agent, declared: Declarations
    ) -> list[ToolCall]:
        tools = {tool.name: tool for tool in await agent.get_all_tools(self._wrapper)}
        handoffs = {each.tool_name for each in await internals.get_handoffs(agent, self._wrapper)}
        transfer = next((call for call in calls if call.name in handoffs), None)
        checked = []
        for call in calls:
            asked, asks, problem = ToolCall(call.name, _parsed(call), call.call_id), False, None
            if any(tool.name == call.name for tool in self._request.tools):
                checked.append(asked)
                continue
            if not isinstance(asked.arguments, dict):
                problem = NO_OBJECT
            elif call.name in handoffs:
                problem = None if call is transfer else IGNORED_HANDOFF
            elif isinstance(tool := tools.get(call.name), FunctionTool):
                asks = await internals.wants_approval(tool, self._wrapper, call)
            else:
                problem = f"Tool {call.name!r:.80} not found."
            checked.append(declared.apply(asked, self._request, asks=asks, problem=problem))
        return checked

    def _note(self) -> StepNote:
        partial, responses = self._request.partial, self._hooks.responses
        items: list[Any] = []
        if partial and responses:
            items.append({"role": "assistant", "content": partial})
        for item in (item for response in responses for item in response.to_input_items()):
            items.append({k: v for k, v in item.items() if (k, v) != ("status", None)})
        changes, turn_id = self._context.changes(), self._request.turn_id
        clock = clock_at(self._request) + 1
        return StepNote(self._agent.name, turn_id, self._earlier, changes, items, clock)

    async def _ending_in_a_result(self) -> str | Output | None:
        """Applies `tool_use_behavior`. The words of an error are for the model, and no answer."""
        agent, last, wrapper = self._agent, self._last, self._wrapper
        if self._is_first or last.handed_to or any(r.status != "ok" for r in last.results):
            return None
        if agent.tool_use_behavior == "run_llm_again":
            return None
        tools = {t.name: t for t in (*await agent.get_mcp_tools(wrapper), *functions_of(agent))}
        results = [
            agents.FunctionToolResult(tool, result.result, None)
            for result in last.results
            if isinstance(tool := tools.get(result.name or ""), FunctionTool)
        ]
        verdict = await internals.check_for_final_output_from_tools(agent, results, wrapper)
        if not verdict.is_final_output:
            return None
        output = str(verdict.final_output) if self._is_plain else verdict.final_output
        about = agents.AgentHookContext(wrapper.context)
        await self._hooks.on_agent_end(about, agent, output)
        await internals.run_output_guardrails(self._guardrails, agent, output, wrapper)
        return output if self._is_plain else Output(to_jsonable_python(output))


def _is_a_question(message: Message) -> bool:
    return message.role == "user" and message.turn_id is not None


def _parsed(call: ResponseFunctionToolCall) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(call.arguments or "{}")
    return call.arguments


async def _never(context: Any, arguments: str) -> None:
    raise AssertionError("the runtime runs its own tools")
