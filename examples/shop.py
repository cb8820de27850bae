"""What the agents in these examples share: a shop's tools, and a chat in the terminal."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import Any

import openai

from turnproof.runtime import Rejected, Request, Runtime, TurnInfo


def lookup(order: int) -> str:
    """Find an order."""
    return f"Order {order} arrived broken."


def refund(order: int) -> str:
    """Pay an order back."""
    print(f"(Order {order} is paid back.)", flush=True)
    return "Refunded."


def refusing(step: Callable[[Request], Any]) -> Callable[[Request], Any]:
    """Tells Turnproof what OpenAI has refused, so that one message cannot break its chat."""

    async def told(request: Request) -> AsyncIterator[Any]:
        try:
            async with aclosing(step(request)) as items:
                async for item in items:
                    yield item
        except openai.BadRequestError as error:
            is_long = error.code == "context_length_exceeded"
            raise Rejected("too_large" if is_long else "malformed") from error

    return told


async def converse(respond: Any) -> None:
    async def ask_a_person(turn: TurnInfo) -> None:
        for call in turn.pending:
            answer = await asyncio.to_thread(input, f"Allow {call.name} {call.arguments}? [y/n] ")
            await runtime.decide(turn.id, call.key, approve=answer == "y")

    async with Runtime(respond, store="turns.db", on_waiting=ask_a_person) as runtime:
        turn = await runtime.submit("chat-1", "Order 7 is broken. Refund it.", key="msg-1")
        print((await runtime.wait(turn.id)).text)
