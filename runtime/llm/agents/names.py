"""Finds a declared name that is none of the agent's tools, as early as that can be known."""

from collections.abc import Iterable
from typing import Any

from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_ai.toolsets import (
    AbstractToolset,
    ApprovalRequiredToolset,
    CombinedToolset,
    FunctionToolset,
    PrefixedToolset,
    RenamedToolset,
)

from ...logs import log
from ...tools.bridge import Declarations


class NameCheck:
    def __init__(self, agent: AbstractAgent[Any, Any], declared: Declarations) -> None:
        self._agent, self._declared, self._has_warned = agent, declared, False
        plain = [each for each in agent.toolsets if isinstance(each, FunctionToolset)]
        self._known = {name for each in plain for name in each.tools}
        if len(plain) == len(agent.toolsets):
            declared.check_names(self._known)

    @property
    def needing_approval(self) -> set[str]:
        """Lists the tools that the agent marks. One that decides as it runs is not among them."""
        names: set[str] = set()

        def note(toolset: AbstractToolset[Any]) -> None:
            if isinstance(toolset, FunctionToolset):
                names.update(name for name, tool in toolset.tools.items() if tool.requires_approval)

        if not any(isinstance(each, HandleDeferredToolCalls) for each in capabilities(self._agent)):
            for toolset in self._agent.toolsets:
                toolset.apply(note)
        return names

    def check_offered(self, names: Iterable[str]) -> None:
        """Checks the names inside a run, since only then does an MCP server name its tools."""
        try:
            self._declared.check_names({*self._known, *names})
        except ValueError as error:
            others = (
                each for each in self._agent.toolsets if not isinstance(each, FunctionToolset)
            )
            if all(map(_hides_nothing, others)):
                raise
            if not self._has_warned:
                self._has_warned = True
                log.warning("unless a toolset hides it from this turn, %s", error)


def capabilities(agent: AbstractAgent[Any, Any]) -> list[Any]:
    found: list[Any] = []
    agent.root_capability.apply(found.append)
    return found


def _hides_nothing(toolset: AbstractToolset[Any]) -> bool:
    if isinstance(toolset, CombinedToolset):
        return all(map(_hides_nothing, toolset.toolsets))
    if isinstance(toolset, PrefixedToolset | RenamedToolset | ApprovalRequiredToolset):
        return _hides_nothing(toolset.wrapped)
    if isinstance(toolset, FunctionToolset):
        return not any(tool.prepare for tool in toolset.tools.values())
    return type(toolset).__module__ == "pydantic_ai.mcp"  # which may not be importable
