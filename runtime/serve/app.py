"""The routes."""

import logging
from collections.abc import AsyncIterator, Collection
from contextlib import aclosing, asynccontextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from .. import Busy, Closed, Conflict, Deleted, Exchange, NotFound, Runtime, StoreError, TooLarge
from . import bodies, messages
from .access import Access, Authorize, ChooseTools, MayDecide, conversation
from .actions import Actions, IfBusy
from .following import HistoryStream
from .history import HistoryJson
from .ids import turn_of
from .memory_limits import SMALL_BYTES, MemoryLimiter
from .page.routes import ChatPage
from .responses import PRIVATE, JsonList, as_json
from .steps import Client
from .streams import REPLY_HEADER, TurnStream

log = logging.getLogger("turnproof")

REFUSALS = {ClientDisconnect: 400, NotFound: 404, Conflict: 409, Deleted: 410, TooLarge: 413}
AWAY = StoreError, Closed, TimeoutError
CHATS_IN_A_PAGE = 50
QUIET_MS = 3_600_000  # the most that `submit` takes
BEGUN_ANEW = "That chat has been deleted already. These messages are newer."
WHO_DECIDES = (
    "some tools need approval ({}), so say who may give it: may_decide=lambda caller, call: True"
    " lets callers approve their own calls, and False leaves that to your staff"
)


def chat_app(
    runtime: Runtime,
    *,
    authorize: Authorize | None,
    origins: Collection[str] = (),
    client: Client = "v7",
    if_busy: IfBusy = "queue",
    quiet_ms: int = 0,
    keep_alive_ms: int = 10_000,
    page: bool = False,
    tools: ChooseTools | None = None,
    list_to_anyone: bool = False,
    may_decide: MayDecide | None = None,
) -> Starlette:
    """Makes an ASGI app for `useChat`. Run alone it enters `runtime`; mounted, its host must.

    `authorize` takes the request and returns the caller's name, or None to refuse. Passing
    `authorize=None` lets anyone in. `origins` lists other sites whose pages may call, and `client`
    is the AI SDK's version. `if_busy` and `quiet_ms` are those of `Runtime.submit`.
    `tools` takes the caller and the request, and returns the names of the tools that a new turn
    may use. With `authorize=None`, chats are listed only if `list_to_anyone`.
    With `authorize`, a caller approves a call only if `may_decide(caller, call)` returns True.
    """
    _check_choice("client", client, get_args(Client))
    _check_choice("if_busy", if_busy, get_args(IfBusy))
    if type(keep_alive_ms) is not int or keep_alive_ms < 1:
        raise ValueError(f"keep_alive_ms must be a whole number, 1 or more, not {keep_alive_ms!r}")
    if type(quiet_ms) is not int or not 0 <= quiet_ms <= QUIET_MS:
        raise ValueError(f"quiet_ms must be a whole number, 0 to {QUIET_MS:,}, not {quiet_ms!r}")
    access, memory = Access(authorize, origins, tools, list_to_anyone, may_decide), MemoryLimiter()
    if authorize is not None and may_decide is None and runtime.tools_needing_approval:
        raise TypeError(WHO_DECIDES.format(", ".join(sorted(runtime.tools_needing_approval))))
    actions = Actions(runtime, access, if_busy, quiet_ms)
    reading = bodies.BodyReader(MemoryLimiter())
    chat = ChatRoutes(runtime, access, actions, reading, memory, client, keep_alive_ms)
    routes = [
        Route("/api/chat", chat.post, methods=["POST"]),
        Route("/api/chat", chat.chats),
        Route("/api/chat/{id}", chat.delete, methods=["DELETE"]),
        Route("/api/chat/{id}/follow", chat.follow),
        Route("/api/chat/{id}/stream", chat.resume),
        Route("/api/chat/{id}/cancel", chat.cancel, methods=["POST"]),
        Route("/api/chat/{id}/messages", chat.history),
        Route("/health", chat.health),
    ]
    if page:
        routes.append(Route("/api/chat/{id}/path", chat.path))
        routes += ChatPage(runtime, access, memory, keep_alive_ms).routes()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with runtime:
            yield

    sharing = Middleware(
        CORSMiddleware,
        allow_origins=list(origins),
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],
        allow_credentials=True,
        expose_headers=[REPLY_HEADER],
    )
    handlers: dict[Any, Any] = {kind: partial(_refuse, code) for kind, code in REFUSALS.items()}
    return Starlette(
        routes=routes,
        middleware=[sharing] if origins else [],
        exception_handlers=handlers | {Busy: _busy} | dict.fromkeys(AWAY, _unavailable),
        lifespan=lifespan,
    )


@dataclass(frozen=True)
class ChatRoutes:
    runtime: Runtime
    access: Access
    actions: Actions
    reading: bodies.BodyReader
    memory: MemoryLimiter
    client: Client
    keep_alive_ms: int

    async def post(self, request: Request) -> Response:
        caller = await self.access.caller(request)
        async with self.reading.read(request, caller, bodies.what_is_asked) as (chat_id, asked):
            name = conversation(caller, chat_id)
            if isinstance(asked, bodies.Decisions):
                turn, shown_steps = await self.actions.decide(name, caller, asked)
                return self._stream(request, caller, name, turn, shown_steps)
            tools, may_rewind = await self.access.tools(caller, request), bodies.may_rewind(request)
            turn = await self.actions.ask(name, caller, tools, asked, may_rewind)
            return self._stream(request, caller, name, turn)

    async def chats(self, request: Request) -> Response:
        prefix, limit = await self.access.prefix(request), bodies.limit(request) or CHATS_IN_A_PAGE
        after, own = request.query_params.get("after"), []
        size = min(limit, 10 * CHATS_IN_A_PAGE)
        while len(own) < limit:
            page = await self.runtime.conversations(prefix=prefix, limit=size, after=after)
            # The prefix of the caller `acme` also fits the chats of the caller `acme/ann`.
            own += (chat for chat in page if "/" not in chat.id.removeprefix(prefix))
            if len(page) < size:
                break
            after = page[-1].turn_id
        return as_json([messages.listed(chat, prefix) for chat in own[:limit]])

    async def delete(self, request: Request) -> Response:
        _, name = await self._asker(request)
        if (seen := request.query_params.get("lastSeenId")) and await self._is_anew(name, seen):
            raise Conflict(BEGUN_ANEW)
        return as_json({"deleted": await self.runtime.delete(name)})

    async def follow(self, request: Request) -> Response:
        caller, name = await self._asker(request)
        history = HistoryJson(self.runtime, self.memory, caller, name)
        still_allowed = partial(self.access.is_still, caller, request)
        return await HistoryStream(history, self.keep_alive_ms, still_allowed).open(request)

    async def resume(self, request: Request) -> Response:
        caller, name = await self._asker(request)
        turn_id = request.headers.get(REPLY_HEADER) or await self._at_work(name)
        turn = await self.runtime.exchange(name, turn_id=turn_id)
        if turn and messages.has_reply(turn):
            return self._stream(request, caller, name, turn)
        return Response(status_code=204, headers=PRIVATE)

    async def cancel(self, request: Request) -> Response:
        (caller, name), named = await self._asker(request), request.query_params.getlist("message")
        has_body = named and int(request.headers.get("content-length", 0))
        reading = self.reading.read(request, caller, bodies.how_far_read)
        async with reading if has_body else nullcontext({}) as read:
            return as_json({"cancelled": await self.actions.cancel(name, named, read)})

    async def history(self, request: Request) -> Response:
        caller, name = await self._asker(request)
        limit, before = bodies.limit(request), request.query_params.get("before")
        if before is not None:
            if not (newer := await turn_of(self.runtime, name, before)):
                raise HTTPException(400, "`before` must be the id of a message of this chat.")
            before = newer.turn_id
        turns = await self.runtime.outline(name, limit=limit, before=before)
        return JsonList(HistoryJson(self.runtime, self.memory, caller, name).pieces(turns))

    async def path(self, request: Request) -> Response:
        _, name = await self._asker(request)
        latest = await self.runtime.outline(name, limit=1)
        return as_json(await self.runtime.path(latest[0].turn_id) if latest else [])

    async def health(self, _: Request) -> Response:
        if await self.runtime.is_healthy():
            return as_json({"status": "ok"})
        return as_json({"status": "unavailable"}, 503)

    async def _at_work(self, name: str) -> str | None:
        """Returns the newest turn that has begun and waits for nobody, or else the next in line."""
        async with aclosing(self.runtime.follow_outline(name, limit=1)) as outlines:
            tail, next_in_line = await anext(outlines), None  # it holds all that have not ended
        for turn in reversed(tail):
            if turn.ended or not (found := await self.runtime.exchange(name, turn_id=turn.turn_id)):
                continue
            if found.status == "queued":
                next_in_line = turn.turn_id
            elif found.status != "waiting":
                return turn.turn_id
        return next_in_line

    async def _is_anew(self, name: str, last_seen: str) -> bool:
        has_turns = await self.runtime.outline(name, limit=1)
        return bool(has_turns) and not await turn_of(self.runtime, name, last_seen)

    async def _asker(self, request: Request) -> tuple[str | None, str]:
        """Returns the caller, and their conversation."""
        caller = await self.access.caller(request)
        return caller, conversation(caller, request.path_params["id"])

    def _stream(
        self, request: Request, caller: str | None, name: str, turn: Exchange, shown_steps: int = 0
    ) -> Response:
        still_allowed = partial(self.access.is_still, caller, request)
        options = self.client, self.keep_alive_ms, still_allowed
        room = self.memory.room_for(SMALL_BYTES, caller or name)
        return TurnStream(self.runtime, name, turn, shown_steps, *options, room)


async def _refuse(status: int, _: Request, error: Exception) -> Response:
    """Answers in plain text, which the client shows as its error's message."""
    return PlainTextResponse(str(error).encode(errors="replace"), status, PRIVATE)


async def _busy(request: Request, error: Exception) -> Response:
    if not (isinstance(error, Busy) and error.tenant):
        return await _refuse(REFUSALS[Conflict], request, error)
    text = "Too many of your messages are waiting. Send this again once some have been answered."
    return PlainTextResponse(text, 429, PRIVATE | {"retry-after": "1"})


async def _unavailable(_: Request, error: Exception) -> Response:
    log.error("cannot serve a request: %s", error)  # it may name a file or a host
    text = "The chat is unavailable for the moment. It is safe to send this again."
    return PlainTextResponse(text, 503, PRIVATE | {"retry-after": "1"})


def _check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
