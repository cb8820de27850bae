"""The model that `turnproof serve` runs when given none: a script that misbehaves on request."""

import asyncio
import re
from collections.abc import AsyncIterator

from ..runtime import Policy, Request, Tool, ToolCall, Transient

WORD_MS = 40
POLICY = Policy(stall_timeout_ms=3_000, retry_delay_ms=1_500)  # at a pace that the eye can follow
ANSWER = """\
I am a script, and I misbehave on request. Put one of these words in a message:

stall: I go silent before my first word.
drop: my connection breaks halfway.
fail: I hit an error that no retry can mend.
refund: I call a tool that needs your approval.

Or, while I write, reload this page, or kill the server and start it again. Your message will \
still end in an answer or in an error that you can see."""


def refund(order: int) -> dict[str, object]:
    """Pretend to pay an order back."""
    return {"order": order, "refunded": True}


TOOLS = [Tool(refund, needs_approval=True)]


async def respond(request: Request) -> AsyncIterator[str | ToolCall]:
    last = request.messages[-1]
    words = set(re.findall(r"\w+", last.text.lower())) if last.role == "user" else set()
    faults = words if request.kind == "first" else words & {"fail"}
    if "stall" in faults:
        await asyncio.Event().wait()
    if last.role == "tool":
        text = "The refund is on its way." if last.status == "ok" else "I made no refund."
    else:
        text = "I can refund order 7, if you agree." if "refund" in words else ANSWER
    pieces = re.findall(r"\s*\S+", text.removeprefix(request.partial))
    for count, piece in enumerate(pieces):
        if count == len(pieces) // 2 and "drop" in faults:
            raise Transient("the script dropped its connection, as asked")
        if count == len(pieces) // 8 and "fail" in faults:
            raise ValueError("the script failed, as asked")
        await asyncio.sleep(WORD_MS / 1000)
        yield piece
    if "refund" in words:
        yield ToolCall("refund", {"order": 7})
