"""A function that the model may call, and how one call of it is made."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, is_dataclass
from functools import wraps
from typing import Any, cast

from . import limits


@dataclass(frozen=True, slots=True)
class CallContext:
    key: str
    """The same each time this call runs, and no other call's: pass it on as an idempotency key."""
    turn_id: str
    conversation: str
    context: Any


running_call: ContextVar[CallContext] = ContextVar("running_call")


def current_call() -> CallContext:
    """Inside a tool: which call this is."""
    try:
        return running_call.get()
    except LookupError:
        raise RuntimeError("current_call() works only inside a running tool") from None


class Tool:
    """The function's name, docstring and annotations are what the model is told about it.

    An `idempotent` tool runs again if its worker is lost. Any other is then closed as `unknown`.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        idempotent: bool = False,
        needs_approval: bool = False,
        timeout_ms: int = 300_000,
    ) -> None:
        from pydantic import (  # a service without tools never loads it
            PydanticUserError,
            TypeAdapter,
        )

        name = getattr(function, "__name__", "<lambda>")
        if not inspect.isroutine(function) or name == "<lambda>":
            raise TypeError(f"a tool must be a named function, not {function!r}")
        limits.check_hook(f"the tool {name}", function)
        limits.check_count("timeout_ms", timeout_ms, 1)
        for flag, value in ("idempotent", idempotent), ("needs_approval", needs_approval):
            if type(value) is not bool:
                raise TypeError(f"{flag} must be True or False, not {value!r}")
        self.function, self.name, self.description = function, name, inspect.getdoc(function) or ""
        self.idempotent, self.needs_approval = idempotent, needs_approval
        self.timeout_ms = timeout_ms

        @wraps(function, assigned=("__module__", "__name__", "__qualname__", "__annotations__"))
        def keywords(**arguments: Any) -> dict[str, Any]:
            return arguments

        try:
            self._adapter = TypeAdapter(cast(Any, keywords))
            self.schema: dict[str, Any] = self._adapter.json_schema()
        except (PydanticUserError, NameError) as error:
            raise TypeError(f"the tool {name} has no JSON schema: {error}") from None
        if self.schema.get("type") != "object":
            raise TypeError(f"the tool {name} must take all its arguments by keyword")

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    def _keywords(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments as their annotations want them. The model reads any `ValueError`."""
        from pydantic import ValidationError

        try:
            return self._adapter.validate_python(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise ValueError(f"Bad arguments. {'; '.join(faults)}") from None

    async def _call(self, arguments: dict[str, Any]) -> Any:
        keywords = self._keywords(arguments)
        if inspect.iscoroutinefunction(self.function):
            return await self.function(**keywords)
        result = await _in_own_thread(lambda: self.function(**keywords))
        return await result if inspect.isawaitable(result) else result


def by_name(tools: Iterable[Tool | Callable[..., Any]]) -> dict[str, Tool]:
    named: dict[str, Tool] = {}
    for tool in (each if isinstance(each, Tool) else Tool(each) for each in tools):
        if named.setdefault(tool.name, tool) is not tool:
            raise ValueError(f"two tools are named {tool.name!r}")
    return named


def encode_result(result: Any) -> str:
    from pydantic import BaseModel
    from pydantic_core import to_jsonable_python

    structured = isinstance(result, BaseModel) or is_dataclass(result)
    return limits.plain_json("the result", to_jsonable_python(result) if structured else result)


def _in_own_thread(work: Callable[[], Any]) -> asyncio.Future[Any]:
    """In a pool, calls would queue behind each other, and one that hangs would hold up an exit."""
    done: Future[Any] = Future()

    def run() -> None:
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(work())
            except StopIteration:  # which no asyncio future takes
                done.set_exception(RuntimeError("the tool raised StopIteration"))
            except BaseException as error:
                done.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return asyncio.wrap_future(done)
