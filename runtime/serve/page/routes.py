"""The page's files, and the two routes that only it uses."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from ... import Exchange, NotFound, Runtime
from .. import bodies
from ..access import Access, conversation, tag_of
from ..following import HistoryStream
from ..history import HistoryJson
from ..memory_limits import MemoryLimiter
from ..parts import Json
from ..responses import PRIVATE, as_json
from .view import PathStep, drawn, is_asking

FOLDER = Path(__file__).parent
FILES = {"/": "chat.html", "/chat.css": "chat.css", "/chat.js": "chat.js"}
MODULES = {file.stem: file for file in FOLDER.glob("chat/*.js")}
POLICY = (
    "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@dataclass(frozen=True)
class ChatPage:
    runtime: Runtime
    access: Access
    memory: MemoryLimiter
    keep_alive_ms: int

    def routes(self) -> list[Route]:
        return [
            *(Route(url, partial(_file, FOLDER / name)) for url, name in FILES.items()),
            Route("/chat/{module}.js", _module),
            Route("/chat/session", self.session),
            Route("/chat/view", self.view),
        ]

    async def session(self, request: Request) -> Response:
        caller = await self.access.caller(request)
        lists = caller is not None or self.access.list_to_anyone
        return as_json({"caller": tag_of(caller), "bodyBytes": bodies.BODY_BYTES, "lists": lists})

    async def view(self, request: Request) -> Response:
        """Follows a chat in HTML. The id is in the query, where a wrong one can be told why."""
        caller = await self.access.caller(request)
        name = conversation(caller, request.query_params.get("id", ""))
        history = HistoryJson(self.runtime, self.memory, caller, name, partial(self._draw, caller))
        still_allowed = partial(self.access.is_still, caller, request)
        return await HistoryStream(history, self.keep_alive_ms, still_allowed).open(request)

    async def _draw(
        self, caller: str | None, turns: list[Exchange], message_ids: list[str]
    ) -> list[list[Json]]:
        paths = [await self._path(turn) for turn in turns]
        asking = (c for turn in turns for step in turn.steps for c in step.calls if is_asking(c))
        theirs = {c.key for c in asking if await self.access.lets_decide(caller, c, approve=True)}
        draw = partial(drawn, decidable=theirs)
        return await run_in_threadpool(lambda: list(map(draw, turns, message_ids, paths)))

    async def _path(self, turn: Exchange) -> list[PathStep]:
        with suppress(NotFound):  # it has just been deleted
            return await self.runtime.path(turn.turn_id)
        return []


async def _file(file: Path, _: Request) -> Response:
    return FileResponse(file, headers=PRIVATE | {"content-security-policy": POLICY})


async def _module(request: Request) -> Response:
    if file := MODULES.get(request.path_params["module"]):
        return await _file(file, request)
    raise HTTPException(404)
