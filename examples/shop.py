"""What the agents in these examples share: a shop's tools, and a chat in the terminal."""

import asyncio
from typing import Any

from turnproof.runtime import Runtime, TurnInfo


def lookup(order: int) -> str:
    """Find an order."""
    return f"Order {order} arrived broken."


def refund(order: int) -> str:
    """Pay an order back."""
    print(f"(Order {order} is paid back.)", flush=True)
    return "Refunded."


async def converse(respond: Any) -> None:
    async def ask_a_person(turn: TurnInfo) -> None:
        for call in turn.pending:
            answer = await asyncio.to_thread(input, f"Allow {call.name} {call.arguments}? [y/n] ")
            await runtime.decide(turn.id, call.key, approve=answer == "y")

    async with Runtime(respond, store="turns.db", on_waiting=ask_a_person) as runtime:
        turn = await runtime.submit("chat-1", "Order 7 is broken. Refund it.", key="msg-1")
        print((await runtime.wait(turn.id)).text)
