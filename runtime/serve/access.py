"""Who is asking, from which page, and so which conversation a chat's id stands for."""

import hashlib
import inspect
import re
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from .. import CallInfo

MayDecide = Callable[[Any, CallInfo], Awaitable[bool] | bool]
Authorize = Callable[[Request], Awaitable[str | None] | str | None]
ToolNames = Collection[str] | None
ChooseTools = Callable[[str | None, Request], Awaitable[ToolNames] | ToolNames]

ID_CHARACTERS = 200
OTHER_SITE = (
    "Requests from another site's page are refused. If this is the site's own page behind a proxy,"
    " have the proxy pass the Host header on, or list the page's address in the server's origins."
)
EXPECTED_CALLER = "turnproof-caller"
ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/*\sA-Z]+")
# No other site can point these names at this server.
FIXED_HOST = re.compile(r"(([\w-]+\.)*localhost|\d+(\.\d+){3}|\[[\da-f:.]+\])(:\d+)?")


@dataclass(frozen=True)
class Access:
    authorize: Authorize | None
    origins: Collection[str]
    choose_tools: ChooseTools | None = None
    list_to_anyone: bool = False
    may_decide: MayDecide | None = None

    def __post_init__(self) -> None:
        if self.authorize is not None and not callable(self.authorize):
            raise TypeError("authorize must be a function, or None to let anyone in")
        if self.choose_tools is not None and not callable(self.choose_tools):
            raise TypeError("tools must be a function of the caller and the request, or None")
        if self.may_decide is not None and not callable(self.may_decide):
            raise TypeError("may_decide must be a function of the caller and the call, or None")
        if isinstance(self.origins, str):
            raise TypeError("origins must be a list, not one string")
        for origin in self.origins:
            if not ORIGIN.fullmatch(origin):
                raise ValueError(f"an origin looks like https://example.com, not {origin!r}")

    async def caller(self, request: Request) -> str | None:
        """The caller's name, or None where nobody is asked for one. Raises if they may not ask."""
        if not self._is_own_page(request):
            raise HTTPException(403, OTHER_SITE)
        if self.authorize is None:
            if not self._is_own_host(request):
                raise HTTPException(403, "This host name is not among the server's origins.")
            return None
        if not (name := await _ask(self.authorize, request)):
            raise HTTPException(401, "Sign in to use this chat.")
        if not isinstance(name, str):  # True, say, would make all callers one
            raise TypeError(f"authorize must return a str or None, not {type(name).__name__}")
        # What one person has left unsent in a browser must not go out in another's name.
        if request.headers.get(EXPECTED_CALLER) not in (None, tag_of(name)):
            raise HTTPException(401, "Somebody else has signed in. Reload the page.")
        return name

    async def is_still(self, caller: str | None, request: Request) -> bool:
        """Asks again who the caller is, since a stream must not outlast a sign-out."""
        with suppress(HTTPException):
            return await self.caller(request) == caller
        return False

    async def lets_decide(self, caller: str | None, call: CallInfo, *, approve: bool) -> bool:
        """Unasked, a caller may refuse a call, which does no more than their Stop would."""
        if self.may_decide is None:
            return self.authorize is None or not approve
        return await _ask(self.may_decide, caller, call) is True

    async def prefix(self, request: Request) -> str:
        """That of the conversations which the caller may list."""
        if (caller := await self.caller(request)) is not None:
            return f"{caller}/"
        if not self.list_to_anyone:  # an id is all that protects a chat here
            raise HTTPException(403, "This server has no sign-in, so it does not list its chats.")
        return ""

    async def tools(self, caller: str | None, request: Request) -> ToolNames:
        """Returns the tools that a new turn may use. None is no limit."""
        return await _ask(self.choose_tools, caller, request) if self.choose_tools else None

    def _is_own_page(self, request: Request) -> bool:
        """A page can set neither header, and a client that sends neither is no page."""
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        if origin in self.origins:
            return True
        if site is not None:  # unlike a comparison with Host, this holds behind a proxy
            return site in ("same-origin", "none")
        return origin is None or _host_of(origin) == request.headers.get("host")

    def _is_own_host(self, request: Request) -> bool:
        """By DNS rebinding another site becomes the same origin, though with no credentials."""
        host = request.headers.get("host", "").lower()
        own, _ = request.scope.get("server") or (None, None)
        return bool(FIXED_HOST.fullmatch(host)) or host in (own, *map(_host_of, self.origins))


def conversation(caller: str | None, chat_id: str) -> str:
    """Each caller has ids of their own. An id holds no slash, so no two pairs give one name."""
    check_id("The chat's id", chat_id)
    if "/" in chat_id or chat_id in (".", ".."):
        raise HTTPException(400, "The chat's id must fit in a URL's path: no slash, not . or ..")
    return chat_id if caller is None else "/".join((caller, chat_id))


def tag_of(caller: str | None) -> str:
    """Tells callers apart, and fits in a header whatever their names hold."""
    return hashlib.sha256(repr(caller).encode()).hexdigest()[:32]


def check_id(what: str, text: str) -> None:
    if not (0 < len(text) <= ID_CHARACTERS and text.isprintable()):
        raise HTTPException(400, f"{what} must be 1 to {ID_CHARACTERS} printable characters.")


async def _ask(function: Callable[..., Any], *arguments: Any) -> Any:
    if inspect.iscoroutinefunction(function):
        answer = function(*arguments)
    else:
        answer = await run_in_threadpool(function, *arguments)
    return await answer if inspect.isawaitable(answer) else answer


def _host_of(origin: str) -> str:
    return origin.partition("://")[2]
