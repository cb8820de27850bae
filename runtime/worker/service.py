"""What the application has given its worker to work with."""

import inspect
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from ...model import Policy
from ...model.vocabulary import Vocabulary
from ..hooks.observer import Observer
from ..read.history import History
from ..read.reader import Reader
from ..store.base import Store
from ..tools.tool import Tool
from ..values import Recovery, Request, TurnInfo
from .outage import Outage


@dataclass(frozen=True, kw_only=True)
class Service:
    respond: Callable[[Request], Any]
    tools: dict[str, Tool]
    on_outcome: Callable[[TurnInfo], Any] | None
    on_waiting: Callable[[TurnInfo], Any] | None
    on_recovery: Callable[[Recovery], Any] | None
    on_request: Callable[[TurnInfo], Any] | None
    duties: Mapping[str, Callable[[TurnInfo], Any]]
    policy: Policy
    vocabulary: Vocabulary
    observer: Observer
    store: Store
    reader: Reader
    history: History
    show_reasoning: bool
    max_running_per_tenant: int | None
    hooks_in_threads: bool
    max_threads: int
    concurrency: int
    outage: Outage = field(default_factory=Outage)


@asynccontextmanager
async def responding(
    respond: Callable[[Request], Any], request: Request
) -> AsyncIterator[AsyncIterator[object]]:
    stream: Any = respond(request)
    if inspect.isawaitable(stream):
        stream = await stream
    if not hasattr(stream, "__aiter__"):
        raise TypeError(f"the responder must return an async iterator, not {stream!r:.80}")
    try:
        yield stream
    finally:
        if close := getattr(stream, "aclose", None):
            await close()
