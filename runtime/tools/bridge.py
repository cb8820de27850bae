"""The interface for an agent that brings its own tools.

Such an agent is asked for two things: one model step, which ends with the calls that it wants, and
one call. Each is a request to the responder, which holds all that is stored, so any worker can
make it. In between, the calls go through the call machine like those of any `Tool`.
"""

import inspect
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Set
from contextlib import aclosing, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...model import Call
from .. import limits
from ..errors import Transient, describe
from ..values import Request, ToolCall, Usage
from .context import running_call
from .tool import TIMEOUT_MS, Tool

CHANGED = "The tool has been changed or removed since this call was made."
NO_OBJECT = "The arguments must be a JSON object."

PerTool = int | Mapping[str, int]


@dataclass(frozen=True, slots=True)
class BridgedCall(ToolCall):
    """A call that its responder will run, with what a `Tool` would have said about it."""

    kind: Call = field(default_factory=Call)
    timeout_ms: int = TIMEOUT_MS
    client: bool = False
    problem: str | None = None
    """Why it must not run."""
    validated: Any = None
    """Its arguments as the tool would get them, if known, by which a repeat is told."""
    parent: str | None = None
    sub_agent: int = 0
    """These two are set by the runtime, on a sub-agent's call."""


class Outcome(NamedTuple):
    """What a bridge yields for `Request.call`."""

    result: Any
    failed: bool = False
    memo: Any = None
    """JSON that is stored with it, and comes back as the `metadata` of its `tool` message."""
    usage: Usage | None = None
    """The tokens of the model requests that the call has made itself."""


class Declarations:
    """The `Tool` that gives the options of each of an agent's own tools."""

    def __init__(
        self,
        tools: Iterable[str] | None = None,
        options: Iterable[Tool] = (),
        idempotent: Iterable[str] = (),
        needs_approval: Iterable[str] = (),
        timeout_ms: PerTool = TIMEOUT_MS,
        approval_timeout_ms: PerTool | None = None,
    ) -> None:
        """The last four are shorthand, which is spelt out as `Tool`s here."""
        self._tools = None if tools is None else frozenset(limits.check_names("tools", tools))
        short: dict[str, Any] = {
            "timeout_ms": timeout_ms,
            "approval_timeout_ms": approval_timeout_ms,
        }
        for_all = {
            option: value for option, value in short.items() if not isinstance(value, Mapping)
        }
        short = {option: value for option, value in short.items() if option not in for_all}
        for option, names in ("idempotent", idempotent), ("needs_approval", needs_approval):
            short[option] = dict.fromkeys(limits.check_names(option, names), True)
        self.for_all = for_all
        self._default, self._named = Tool("any", **for_all), dict[str, Tool]()
        for name in {name for by_name in short.values() for name in by_name}:
            own = {option: by_name[name] for option, by_name in short.items() if name in by_name}
            self._named[name] = Tool(name, **for_all | own)
        for tool in options:
            if not isinstance(tool, Tool) or tool.client:
                raise TypeError(
                    "tool_options must be a list such as [Tool('pay', idempotent=True)]"
                )
            if self._named.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"the options of {tool.name!r} are given twice")
        self.needs_approval = frozenset(n for n, tool in self._named.items() if tool.needs_approval)
        if self._tools is not None:
            self.check_names(self._tools)

    def of(self, name: str) -> Tool:
        return self._named.get(name, self._default)

    def within(self, name: str) -> list[Tool]:
        """Returns the options that are given, as `name/tool`, for the tools of a sub-agent."""
        inner = [copy(tool) for path, tool in self._named.items() if path.startswith(f"{name}/")]
        for tool in inner:
            tool.name = tool.name.removeprefix(f"{name}/")
        return inner

    def check_names(self, known: Set[str]) -> None:
        for name in sorted({path.partition("/")[0] for path in self._named} - known):
            tools = ", ".join(sorted(known)) or "none"
            raise ValueError(f"the agent has no tool {name!r:.80}; its tools are: {tools}")

    def check_apart_from(self, given: Set[str]) -> None:
        """A call of the runtime's own tool would pass by what is declared here."""
        for name in sorted(self._named.keys() & given):
            raise ValueError(f"{name!r} is a tool of the runtime: set its options on its Tool")

    def apply(
        self,
        call: ToolCall,
        request: Request,
        *,
        asks: bool = False,
        client: bool = False,
        problem: str | None = None,
        validated: Any = None,
    ) -> BridgedCall:
        """`asks` is for a call that the agent itself wants approved."""
        name = call.name
        if any(n is not None and name not in n for n in (self._tools, request.allowed_tools)):
            problem = problem or f"There is no tool named {name!r:.80}."
        if problem:
            return BridgedCall(name, call.arguments, call.id, problem=problem)
        tool, arguments = self.of(name), call.arguments if validated is None else validated
        kind = tool._kind_of_call(arguments, asks=asks, client=client)
        asked = name, call.arguments, call.id
        return BridgedCall(*asked, kind, tool.timeout_ms, client, None, validated)


class Bridge:
    """A responder for an agent of any framework, whose own tools become checked calls.

    `step(request)` is a responder that runs the agent up to its next tool calls, and yields those
    as `ToolCall`s instead of running them. `await run(call, request)` runs one of them.
    With the names of all its `tools`, a misspelt or made-up name is refused.
    `tool_options` has a `Tool` for each that needs options, for which the next four are short.
    A step that raises one of the `transient` errors is recovered.
    """

    def __init__(
        self,
        step: Callable[[Request], Any],
        run: Callable[[ToolCall, Request], Awaitable[Any]],
        tools: Iterable[str] | None = None,
        *,
        tool_options: Iterable[Tool] = (),
        idempotent: Iterable[str] = (),
        needs_approval: Iterable[str] = (),
        timeout_ms: PerTool = TIMEOUT_MS,
        approval_timeout_ms: PerTool | None = None,
        transient: Iterable[type[Exception]] = (),
    ) -> None:
        limits.check_responder(step)
        if not inspect.iscoroutinefunction(run):  # a plain one would block the event loop
            raise TypeError("run must be an async function of the call and the request")
        self._step, self._run, self._transient = step, run, tuple(transient)
        if not all(isinstance(k, type) and issubclass(k, Exception) for k in self._transient):
            raise TypeError("transient must be a list of exception classes")
        self._declared = Declarations(
            tools, tool_options, idempotent, needs_approval, timeout_ms, approval_timeout_ms
        )

    @property
    def tools_needing_approval(self) -> frozenset[str]:
        """Names the tools that are known to need approval before a run."""
        return self._declared.needs_approval

    async def __call__(self, request: Request) -> AsyncIterator[Any]:
        if isinstance(call := request.call, BridgedCall):
            yield await self._outcome(call, request)
            return
        given = {tool.name for tool in request.tools}
        self._declared.check_apart_from(given)
        try:
            async with aclosing(self._step(request)) as items:
                async for item in items:
                    is_ours = type(item) is ToolCall and item.name not in given
                    yield self._own_call(item, request) if is_ours else item
        except self._transient as error:
            raise Transient(describe(error)) from error

    def _own_call(self, call: ToolCall, request: Request) -> BridgedCall:
        """Most frameworks have its arguments as the JSON text that the model wrote."""
        if isinstance(call.arguments, str):
            with suppress(ValueError, RecursionError):
                call = replace(call, arguments=json.loads(call.arguments or "{}"))
        problem = None if isinstance(call.arguments, dict) else NO_OBJECT
        return self._declared.apply(call, request, problem=problem)

    async def _outcome(self, call: BridgedCall, request: Request) -> Outcome:
        now = self._declared.apply(call, request)
        # A function has judged the validated arguments, which are not at hand here.
        if callable(self._declared.of(call.name).needs_approval):
            now = replace(now, kind=replace(now.kind, needs_approval=False))
        if now.problem or is_stricter(now.kind, call.kind):
            return Outcome(CHANGED, failed=True)
        if running := running_call.get():
            running._inner_options = self._declared.within(call.name)
            running._inner_defaults = self._declared.for_all
        result = await self._run(call, request)
        return result if isinstance(result, Outcome) else Outcome(result)


def is_stricter(now: Call, stored: Call) -> bool:
    """A deploy has withdrawn what the call relied on to run unasked, or to run again."""
    return now.needs_approval > stored.needs_approval or now.idempotent < stored.idempotent
