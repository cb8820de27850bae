"""Runs an agent of OpenAI's Agents SDK one step or call at a time, from the request alone."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import aclosing
from copy import deepcopy
from typing import Any, cast

import agents
from agents import Agent, RunConfig, RunHooks
from agents.lifecycle import RunHooksBase

from ..tools.bridge import Bridge, BridgedCall, Outcome
from ..tools.tool import Tool
from ..values import Request, ToolCall
from .call import AgentCall
from .context import TrackedContext
from .notes import NotedStep, StepNote, noted_steps
from .provider import translating
from .step import AgentStep
from .team import Team, functions_of, handoffs_of


class TeamBridge(Bridge):
    """Runs the agents of one conversation, or of one sub-agent's run."""

    def __init__(self, team: Team, names: Iterable[str] | None, options: list[Tool]) -> None:
        super().__init__(self._take_step, self._make_call, names, tool_options=options)
        self._team, self._options = team, options

    async def _take_step(self, request: Request) -> AsyncIterator[Any]:
        last = _last_step(request)
        context = await self._context_of(request, last.note)
        context.apply(*(note.changes for note in last.result_notes))
        step = AgentStep(self._team, request, last, context)
        with translating():
            async with aclosing(step.run(self._declared)) as items:
                async for item in items:
                    yield item

    async def _make_call(self, call: ToolCall, request: Request) -> Outcome:
        note, config = _last_step(request).note, self._team.config
        context = TrackedContext((await self._context_of(request, note)).value)
        agent = self._team.named(note.agent or StepNote.from_json(request.checkpoint).agent)
        with agents.trace(
            config.workflow_name,
            group_id=config.group_id or request.conversation,
            metadata=config.trace_metadata,
            tracing=config.tracing,
            disabled=config.tracing_disabled,
        ):
            return await AgentCall(self._team, agent, cast(BridgedCall, call), context).run()

    async def _context_of(self, request: Request, note: StepNote) -> TrackedContext:
        made = self._team.make_context(deepcopy(request.context))
        context = TrackedContext(await made if inspect.isawaitable(made) else made)
        context.apply(note.changes)
        return context


class OpenAIAgentsResponder(TeamBridge):
    """A responder for an unchanged agent of OpenAI's Agents SDK.

    Each model request is a stored step, and each tool and handoff a checked call.
    `context` makes the run's context from the turn's, for each step and call.
    `run_config` and `hooks` are as for `Runner.run_streamed`.
    `tool_options` has a `Tool` for each tool or handoff that needs options, at any depth.
    """

    def __init__(
        self,
        agent: Agent,
        *,
        context: Callable[[Any], Any] = lambda context: context,
        run_config: RunConfig | None = None,
        hooks: RunHooks | None = None,
        tool_options: Iterable[Tool] = (),
    ) -> None:
        if not isinstance(agent, Agent):
            raise TypeError(f"agent must be an agents.Agent, not {type(agent).__name__}")
        if not callable(context):
            raise TypeError("context must be a function of the turn's: lambda context: ...")
        if not isinstance(run_config, RunConfig | None):
            raise TypeError(f"run_config must be a RunConfig, not {type(run_config).__name__}")
        if not isinstance(hooks, RunHooksBase | None):
            raise TypeError(f"hooks must be RunHooks, not {type(hooks).__name__}")
        team = Team(agent, run_config or RunConfig(), context, hooks or RunHooks())
        teams = team.with_sub_agents()
        if refused := dict.fromkeys(name for each in teams for name in each.unprotected()):
            raise ValueError(f"Turnproof cannot protect {'; '.join(refused)}")
        members = [member for each in teams for member in each.members]
        functions = [tool for member in members for tool in functions_of(member)]
        self._asking = frozenset(tool.name for tool in functions if tool.needs_approval)
        options = list(tool_options)
        options += _for_harmless_handoffs(teams, {getattr(tool, "name", "") for tool in options})
        super().__init__(team, _names_in(members), options)

    @property
    def tools_needing_approval(self) -> frozenset[str]:
        return super().tools_needing_approval | self._asking


def _last_step(request: Request) -> NotedStep:
    """Returns the turn's latest step, or else its message."""
    return noted_steps(request.steps or request.messages[-1:])[-1]


def _names_in(members: list[Agent]) -> set[str] | None:
    """Returns None if only a server can tell."""
    if any(agent.mcp_servers for agent in members):
        return None
    handoffs = {handoff.tool_name for agent in members for handoff in handoffs_of(agent)}
    return handoffs | {tool.name for agent in members for tool in functions_of(agent)}


def _for_harmless_handoffs(teams: list[Team], declared: set[str]) -> list[Tool]:
    """A handoff without a callback has no effect, so a kill need not leave it `unknown`."""
    harmless, others = set[str](), set(declared)
    for team in teams:
        for agent in team.members:
            others |= {tool.name for tool in agent.tools}
            for handoff in handoffs_of(agent):
                (others if team.has_effects(agent, handoff) else harmless).add(handoff.tool_name)
    return [Tool(name, idempotent=True) for name in sorted(harmless - others)]
