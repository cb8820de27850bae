"""An agent with all those that it can reach, and what of them cannot be protected."""

import inspect
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import agents
from agents import Agent, FunctionTool, Handoff, RunConfig, RunHooks
from agents.sandbox import SandboxAgent

from ..values import Request
from . import internals
from .context import Changes, TrackedContext

# The provider runs these within a model request, and they change nothing of the application's.
HOSTED = (
    agents.WebSearchTool,
    agents.FileSearchTool,
    agents.CodeInterpreterTool,
    agents.ImageGenerationTool,
)
REFUSED_IN_CONFIG = "sandbox", "input_queue", "tool_execution", "run_handoff_input_guardrails"
REFUSED_IN_AS_TOOL = (
    "custom_output_extractor",
    "on_stream",
    "session",
    "conversation_id",
    "previous_response_id",
)


@dataclass(frozen=True)
class Team:
    """The agents that hand one conversation to each other, and how they are run."""

    first: Agent
    config: RunConfig
    make_context: Callable[[Any], Any]
    hooks: RunHooks = field(default_factory=RunHooks)
    max_turns: int | None = None
    tool_input: Any = None
    """These two are set for a sub-agent."""
    keeps_context: bool = False

    @cached_property
    def members(self) -> list[Agent]:
        found = [self.first]
        for agent in found:
            for target in map(internals.target_of, handoffs_of(agent)):
                if target and all(target is not known for known in found):
                    found.append(target)
        return found

    def named(self, name: str | None) -> Agent:
        """The first agent stands in for one that a deploy has removed."""
        return next((agent for agent in self.members if agent.name == name), self.first)

    def behind(self, tool: FunctionTool) -> "Team":
        """Returns the team that a tool of `as_tool` runs."""
        agent, config, hooks, max_turns = internals.run_arguments(tool, self.config)
        # The SDK does not stream such a run, so its guardrails get the prompt as a string.
        config = replace(
            config, input_guardrail_input_format=config.input_guardrail_input_format or "preserve"
        )
        return Team(agent, config, self.make_context, hooks or RunHooks(), max_turns)

    def with_sub_agents(self) -> list["Team"]:
        """Returns this team, and those behind its tools at any depth."""
        teams, seen = list[Team]([self]), set[int]()
        for team in teams:
            for tool in (tool for agent in team.members for tool in functions_of(agent)):
                if internals.agent_behind(tool) and id(tool) not in seen:
                    seen.add(id(tool))
                    teams.append(team.behind(tool))
        return teams

    async def context_for(self, request: Request, changes: Changes) -> TrackedContext:
        made = self.make_context(deepcopy(request.context))
        context = TrackedContext(await made if inspect.isawaitable(made) else made)
        context.apply(changes)
        return context

    def tool_names(self) -> set[str] | None:
        """Returns None if only an MCP server can tell."""
        if any(agent.mcp_servers for agent in self.members):
            return None
        handoffs = {handoff.tool_name for agent in self.members for handoff in handoffs_of(agent)}
        return handoffs | {tool.name for agent in self.members for tool in functions_of(agent)}

    def harmless_handoffs(self) -> set[str]:
        """Names those that have no effect, which a kill need not leave `unknown`."""
        harmless, others = set[str](), set[str]()
        for agent in self.members:
            others |= {tool.name for tool in agent.tools}
            for handoff in handoffs_of(agent):
                (others if self._has_effects(agent, handoff) else harmless).add(handoff.tool_name)
        return harmless - others

    def _has_effects(self, source: Agent, handoff: Handoff) -> bool:
        """Says whether a handoff runs any of the application's code."""
        listens = type(self.hooks).on_handoff is not type(RunHooks()).on_handoff
        if source.hooks:
            listens |= type(source.hooks).on_handoff is not type(agents.AgentHooks()).on_handoff
        return listens or internals.has_callback(handoff)

    def unprotected(self) -> Iterator[str]:
        """Names what would run outside a checked call, or be passed over."""
        yield from (f"run_config.{n}" for n in REFUSED_IN_CONFIG if getattr(self.config, n))
        for agent in self.members:
            if self.named(agent.name) is not agent:
                yield f"two agents named {agent.name}"
            if isinstance(agent, SandboxAgent):
                yield f"the sandbox of {agent.name}"
            for handoff in handoffs_of(agent):
                if not internals.target_of(handoff):
                    yield f"{handoff.tool_name}, which handoff() did not make"
            for tool in agent.tools:
                yield from _unprotected_in(tool)


def handoffs_of(agent: Agent) -> list[Handoff]:
    return [each if isinstance(each, Handoff) else agents.handoff(each) for each in agent.handoffs]


def functions_of(agent: Agent) -> list[FunctionTool]:
    return [tool for tool in agent.tools if isinstance(tool, FunctionTool)]


def _unprotected_in(tool: agents.Tool) -> Iterator[str]:
    if not isinstance(tool, FunctionTool):
        if not isinstance(tool, HOSTED):
            yield f"the {type(tool).__name__} {tool.name}"
    elif tool.defer_loading or tool.qualified_name != tool.name:
        yield f"the namespace or defer_loading of {tool.name}"
    elif internals.agent_behind(tool):
        given = internals.as_tool_arguments(tool)
        yield from (f"the {name} of {tool.name}" for name in REFUSED_IN_AS_TOOL if given[name])
