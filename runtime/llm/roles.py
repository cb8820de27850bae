"""Puts roles in the one order that every provider accepts.

A server with OpenAI's API may have any chat template behind it, and does not say how strict that
is. So all get the strictest order: the user first, then by turns, and the assistant after a tool.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

from pydantic_ai import messages as ai

OPENING = "(The conversation begins.)"
NO_REPLY = "(The reply ended here.)"


def alternating(messages: Iterable[ai.ModelMessage]) -> Iterator[ai.ModelMessage]:
    """Of messages in which requests and responses take turns, as `repair_messages` leaves them."""
    for at, message in enumerate(messages):
        if isinstance(message, ai.ModelResponse):
            if at == 0:
                yield ai.ModelRequest([ai.UserPromptPart(OPENING)])
            yield message
            continue
        results = [part for part in message.parts if isinstance(part, ai.ToolReturnPart)]
        said = [part for part in message.parts if isinstance(part, ai.UserPromptPart)]
        if results:
            yield ai.ModelRequest(results)
        if results and said:
            yield ai.ModelResponse([ai.TextPart(NO_REPLY)])
        if said:
            yield ai.ModelRequest([_joined(said)])


def without_notes(prepared: Iterable[ai.ModelMessage]) -> Iterator[ai.ModelMessage]:
    """pydantic-ai puts messages of its own beside text such as `<system>`, and breaks the order."""
    for message in prepared:
        if isinstance(message, ai.ModelRequest):
            results = [part for part in message.parts if isinstance(part, ai.ToolReturnPart)]
            said = [part for part in message.parts if type(part) is ai.UserPromptPart]
            message = ai.ModelRequest(results or [_joined(said)])
        yield message


def _joined(parts: list[ai.UserPromptPart]) -> ai.UserPromptPart:
    items = [i for p in parts for i in ([p.content] if isinstance(p.content, str) else p.content)]
    content: list[ai.UserContent] = []
    for is_text, run in groupby(items, lambda item: isinstance(item, str)):
        pieces = list(run)
        content += ["\n\n".join(map(str, pieces))] if is_text else pieces
    only_text = len(content) == 1 and isinstance(content[0], str)
    return ai.UserPromptPart(str(content[0]) if only_text else content)
