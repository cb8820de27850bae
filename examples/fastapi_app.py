"""The chat routes inside a FastAPI application. From this folder:

CHAT_USERS='{"a-token": "user-1"}' uvicorn fastapi_app:app --timeout-graceful-shutdown 1
"""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import fastapi

from turnproof.runtime import Request, Runtime
from turnproof.runtime.serve import chat_app

USERS: dict[str, str] = json.loads(os.environ["CHAT_USERS"])  # your sessions go here


async def authorize(request: fastapi.Request) -> str | None:
    return USERS.get(request.headers.get("authorization", "").removeprefix("Bearer "))


async def respond(request: Request) -> AsyncIterator[str]:
    yield f"{request.context['caller']} said:"
    for word in request.messages[-1].text.split():
        await asyncio.sleep(0.1)  # your model goes here
        yield f" {word}"


runtime = Runtime(respond, store="turns.db", drain_ms=1_000)


@asynccontextmanager
async def lifespan(_: fastapi.FastAPI) -> AsyncIterator[None]:
    async with runtime:  # a mounted app's own lifespan never runs
        yield


app = fastapi.FastAPI(lifespan=lifespan)


@app.get("/api/me")
async def me(request: fastapi.Request) -> str | None:
    return await authorize(request)


app.mount("/", chat_app(runtime, authorize=authorize))  # last, since it takes every other path
