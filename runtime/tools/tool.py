"""A function that the model may call, and how one call of it is made."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from datetime import date, time
from decimal import Decimal
from enum import Enum
from functools import partial
from typing import Any, cast
from uuid import UUID

from ...model import Call
from .. import limits
from ..limits import Flag, Positive, Text, Timeout, checked
from ..logs import counted_log

TIMEOUT_MS = 300_000
NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # a provider refuses every request that offers another


class Tool:
    """The function's name, docstring and annotations are what the model is told about it.

    An `idempotent` tool runs again if its worker is lost. Any other is then closed as `unknown`.
    A `client` tool never runs here: its call waits for `Runtime.answer`.
    A call that is neither decided nor answered within `approval_timeout_ms` is denied.
    With a name in place of a function, it gives these options to an agent's own tool.
    """

    @checked
    def __init__(
        self,
        function: Callable[..., Any] | str,
        *,
        idempotent: Flag = False,
        needs_approval: bool | Callable[[dict[str, Any]], bool] = False,
        timeout_ms: Positive = TIMEOUT_MS,
        name: str | None = None,
        description: Text | None = None,
        client: Flag = False,
        approval_timeout_ms: Timeout | None = None,
    ) -> None:
        self.function: Any = function
        if isinstance(function, str):
            if name or description or client:
                raise ValueError("a Tool that only names an agent's tool cannot describe it")
            self.name, self.description = limits.check_name("a tool's name", function), ""
        else:
            self._describe(function, name, description)
        asks = callable(needs_approval) and not inspect.iscoroutinefunction(needs_approval)
        if type(needs_approval) is not bool and not asks:
            raise TypeError(
                "needs_approval must be True or False, or a plain function of the arguments,"
                f" not {needs_approval!r}"
            )
        if client and needs_approval:
            raise ValueError("a client's tool needs no approval: the client may deny its calls")
        # An agent may ask for an approval by itself.
        if approval_timeout_ms and not (needs_approval or client or isinstance(function, str)):
            raise ValueError("approval_timeout_ms needs needs_approval, or a client's tool")
        self.idempotent, self.needs_approval, self.client = idempotent, needs_approval, client
        self.timeout_ms, self.approval_timeout_ms = timeout_ms, approval_timeout_ms

    def _describe(self, function: Any, name: str | None, description: str | None) -> None:
        from .parameters import Parameters, underlying

        if not callable(function) or inspect.isclass(function):
            raise TypeError(f"a tool must be a function, not {function!r:.80}")
        named = _named(function)
        name = getattr(named, "__name__", type(named).__name__) if name is None else name
        if not isinstance(name, str) or not NAME.fullmatch(name):
            raise ValueError(
                f"a tool's name is 1 to 64 ASCII letters, digits, _ or -, not {name!r:.80};"
                " give it one with Tool(function, name=...)"
            )
        self.name = limits.plain_str(name)
        self.description = (inspect.getdoc(named) or "") if description is None else description
        limits.check_hook(f"the tool {self.name}", underlying(function))
        self._parameters = Parameters(self.name, function)
        self.schema = self._parameters.schema

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    def _kind_of_call(self, keywords: Any, *, asks: bool = False, client: bool = False) -> Call:
        """`asks` and `client` are what an agent says of the call."""
        client |= self.client
        if not (client or asks or self._asks_about(keywords)):
            return Call(self.idempotent)
        # A client's call waits like an approval, and then only hands its answer on.
        idempotent, timeout_ms = self.idempotent or client, self.approval_timeout_ms or 0
        return Call(idempotent, needs_approval=True, approval_timeout_ms=timeout_ms)

    def _asks_about(self, keywords: dict[str, Any]) -> bool:
        if isinstance(self.needs_approval, bool):
            return self.needs_approval
        try:
            return self.needs_approval(keywords) is not False
        except Exception:
            counted_log.exception(
                "needs_approval of the tool %s raised, so a person is asked", self.name
            )
            return True


def by_name(tools: Iterable[Tool | Callable[..., Any]]) -> dict[str, Tool]:
    named: dict[str, Tool] = {}
    for tool in (each if isinstance(each, Tool) else Tool(each) for each in tools):
        if isinstance(tool.function, str):
            raise TypeError(
                f"a tool must be a function; the options of an agent's {tool.name!r:.80} go in"
                " its responder's `tool_options`"
            )
        if named.setdefault(tool.name, tool) is not tool:
            raise ValueError(f"two tools are named {tool.name!r}")
    return named


def encode_result(result: Any) -> str:
    return limits.plain_json("the result", result, convert=_as_json)


def _as_json(value: Any) -> Any:
    from pydantic import BaseModel
    from pydantic_core import to_jsonable_python

    if isinstance(value, BaseModel | date | time | Decimal | UUID | Enum) or is_dataclass(value):
        return to_jsonable_python(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _named(function: Callable[..., Any]) -> Callable[..., Any]:
    is_anonymous = isinstance(function, partial) and not hasattr(function, "__name__")
    return _named(cast(Any, function).func) if is_anonymous else function
