"""Puts roles in the one order that every provider accepts.

A server with OpenAI's API may have any chat template behind it, and does not say how strict that
is. So all get the strictest order: the user first, then by turns, and the assistant after a tool.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby, takewhile

from pydantic_ai import messages as ai

from ..prompts.sendable import NO_REPLY

OPENING = "(The conversation begins.)"


def alternating(messages: Iterable[ai.ModelMessage]) -> Iterator[ai.ModelMessage]:
    """Puts messages that `repair_messages` has merged into the strictest order of roles."""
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


def in_strict_order(prepared: list[ai.ModelMessage]) -> list[ai.ModelMessage]:
    """Keeps those notes, which may be an agent's own, but as the user's words."""

    def as_said(part: ai.ModelRequestPart) -> ai.ModelRequestPart:
        return ai.UserPromptPart(part.content) if isinstance(part, ai.SystemPromptPart) else part

    first, *rest = prepared
    if not isinstance(first, ai.ModelRequest):
        return prepared
    system = list(takewhile(lambda part: isinstance(part, ai.SystemPromptPart), first.parts))
    messages = [
        ai.ModelRequest(list(map(as_said, each.parts)))
        if isinstance(each, ai.ModelRequest)
        else each
        for each in (ai.ModelRequest(first.parts[len(system) :]), *rest)
    ]
    opening, *rest = alternating(ai.repair_messages(messages))
    assert isinstance(opening, ai.ModelRequest)
    return [ai.ModelRequest([*system, *opening.parts]), *rest]


def _joined(parts: list[ai.UserPromptPart]) -> ai.UserPromptPart:
    items = [i for p in parts for i in ([p.content] if isinstance(p.content, str) else p.content)]
    content: list[ai.UserContent] = []
    for is_text, run in groupby(items, lambda item: isinstance(item, str)):
        pieces = list(run)
        content += ["\n\n".join(map(str, pieces))] if is_text else pieces
    only_text = len(content) == 1 and isinstance(content[0], str)
    return ai.UserPromptPart(str(content[0]) if only_text else content)
