"""Answer one message durably. Kill this mid-reply and run it again: the same turn is finished."""

import asyncio
from collections.abc import AsyncIterator

from turnproof.runtime import Request, Runtime


async def respond(request: Request) -> AsyncIterator[str]:
    for word in ("You ", "said: ", request.messages[-1].text):
        await asyncio.sleep(0.2)  # your model goes here
        yield word


async def main() -> None:
    async with Runtime(respond, store="turns.db") as runtime:
        turn = await runtime.submit("chat-1", "Hi", key="msg-1")
        async for frame in runtime.follow(turn.id):
            print(frame.kind, frame.text or frame.status or "", flush=True)
        print((await runtime.get(turn.id)).text)


asyncio.run(main())
