"""Runs an agent of OpenAI's Agents SDK one step or call at a time, from the request alone."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any, cast

import agents
from agents import Agent, FunctionTool, RunConfig, RunHooks
from agents.lifecycle import RunHooksBase

from ..tools.bridge import Bridge, BridgedCall, Outcome
from ..tools.delegation import delegate
from ..tools.tool import Tool
from ..values import Request, ToolCall
from . import internals
from .call import TeamCall
from .context import TrackedContext
from .notes import (
    NotedStep,
    StepNote,
    clock_at,
    clock_of,
    last_step,
    left_by_earlier_turns,
    steps_of_others,
)
from .provider import translating
from .step import TeamStep
from .team import Team, functions_of


class TeamBridge(Bridge):
    """Runs the agents of one conversation, or of one sub-agent's run."""

    def __init__(self, team: Team, options: Iterable[Tool]) -> None:
        options = list(options)
        harmless = team.harmless_handoffs() - {getattr(tool, "name", "") for tool in options}
        options += (Tool(name, idempotent=True) for name in harmless)
        super().__init__(self._take_step, self._make_call, team.tool_names(), tool_options=options)
        self._team = team
        for tool in (tool for agent in team.members for tool in functions_of(agent)):
            if internals.agent_behind(tool) and (inner := self._declared.within(tool.name)):
                TeamBridge(team.behind(tool), inner)  # which refuses a wrong name at the start

    async def _take_step(self, request: Request) -> AsyncIterator[Any]:
        last = changed = last_step(request)
        others = steps_of_others(request) if self._team.keeps_context else []
        if self._team.keeps_context and not request.steps:
            changed, others = left_by_earlier_turns(request), others[:-1]
        context = await self._context_after(request, changed, others)
        step = TeamStep(self._team, request, last, context)
        asked = (message for message in request.messages if message.turn_id == request.turn_id)
        with translating(has_files=any(message.attachments for message in asked)):
            async with aclosing(step.run(self._declared)) as items:
                async for item in items:
                    yield item

    async def _context_after(
        self, request: Request, step: NotedStep, before: list[NotedStep]
    ) -> TrackedContext:
        """Turns that have overtaken the step began from its changes and its results so far."""
        context, results = (
            await self._team.context_for(request, step.note.changes),
            step.result_notes,
        )
        theirs = []
        if (clock := clock_of(before)) > step.note.clock:
            theirs = [(await self._context_after(request, before[-1], before[:-1])).changes()]
            results = [note for note in results if note.clock >= clock]
        context.apply(*theirs, *(note.changes for note in results))
        return context

    async def _make_call(self, call: ToolCall, request: Request) -> Outcome:
        team, config, note = self._team, self._team.config, last_step(request).note
        context = TrackedContext((await team.context_for(request, note.changes)).value)
        agent = team.named(note.agent or StepNote.from_json(request.checkpoint).agent)
        run_sub_agent = partial(self._run_sub_agent, request, context)
        own = TeamCall(
            team, agent, cast(BridgedCall, call), context, run_sub_agent, clock_at(request)
        )
        with agents.trace(
            config.workflow_name,
            group_id=config.group_id or request.conversation,
            metadata=config.trace_metadata,
            tracing=config.tracing,
            disabled=config.tracing_disabled,
        ):
            return await own.run()

    async def _run_sub_agent(
        self, request: Request, context: TrackedContext, tool: FunctionTool, arguments: str
    ) -> Any:
        """The sub-agent begins from its parent's context, and hands its changes back."""
        changes = last_step(request).note.changes

        async def make_context(_: Any) -> Any:
            return (await self._team.context_for(request, changes)).value

        prompt, tool_input = await internals.sub_agent_input(tool, arguments)
        if not isinstance(prompt, str):
            raise TypeError(f"the input_builder of {tool.name} must return a string")
        team = replace(self._team.behind(tool), make_context=make_context, tool_input=tool_input)
        child = TeamBridge(team, self._declared.within(tool.name))
        final = await delegate(child, prompt, name=team.first.name, rerun="always")
        note = last_step(final.request).note
        context.apply(note.changes)
        if final.text and (schema := internals.get_output_schema(team.named(note.agent))):
            return schema.validate_json(final.text)
        return final.text or final.output


class OpenAIAgentsResponder(TeamBridge):
    """A responder for an unchanged agent of OpenAI's Agents SDK.

    Each model request is a stored step, and each tool and handoff a checked call.
    `context` makes the run's context from the turn's, for each step and call.
    With `keep_context`, what tools and callbacks change in it lasts into later turns.
    `run_config` and `hooks` are as for `Runner.run_streamed`.
    `tool_options` has a `Tool` for each tool or handoff that needs options.
    """

    def __init__(
        self,
        agent: Agent,
        *,
        context: Callable[[Any], Any] = lambda context: context,
        keep_context: bool = False,
        run_config: RunConfig | None = None,
        hooks: RunHooks | None = None,
        tool_options: Iterable[Tool] = (),
    ) -> None:
        if not isinstance(agent, Agent):
            raise TypeError(f"agent must be an agents.Agent, not {type(agent).__name__}")
        if not callable(context):
            raise TypeError("context must be a function of the turn's: lambda context: ...")
        if not isinstance(keep_context, bool):
            raise TypeError(f"keep_context must be True or False, not {keep_context!r:.80}")
        if not isinstance(run_config, RunConfig | None):
            raise TypeError(f"run_config must be a RunConfig, not {type(run_config).__name__}")
        if not isinstance(hooks, RunHooksBase | None):
            raise TypeError(f"hooks must be RunHooks, not {type(hooks).__name__}")
        team = Team(agent, run_config or RunConfig(), context, hooks or RunHooks())
        team = replace(team, keeps_context=keep_context)
        teams = team.with_sub_agents()
        if refused := dict.fromkeys(name for each in teams for name in each.unprotected()):
            raise ValueError(f"Turnproof cannot protect {'; '.join(refused)}")
        members = (member for each in teams for member in each.members)
        functions = (tool for member in members for tool in functions_of(member))
        self._asking = frozenset(tool.name for tool in functions if tool.needs_approval)
        super().__init__(team, tool_options)

    @property
    def tools_needing_approval(self) -> frozenset[str]:
        return super().tools_needing_approval | self._asking
