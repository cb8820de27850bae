"""The defaults for a state with `messages`: what goes into it, and what comes out as the answer."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages

from ..prompts.openai import chat_messages
from ..prompts.sendable import NO_REPLY
from ..values import Message, Request

NOT_RUN = "The turn ended before this call was made."


def split(request: Request) -> tuple[list[Message], Message]:
    """Returns the history before the turn, and the turn's message."""
    at = next(at for at, each in enumerate(request.messages) if each.turn_id == request.turn_id)
    return request.messages[:at], request.messages[at]


def messages_in(state: Any) -> list[BaseMessage]:
    return convert_to_messages(state.get("messages") or []) if isinstance(state, dict) else []


def new_messages(request: Request, seen: Container[object]) -> list[BaseMessage]:
    """Returns the user's message, after any history that the state lacks, such as an import."""
    history, question = split(request)
    start = max((at + 1 for at, each in enumerate(history) if each.turn_id in seen), default=0)
    missed = [each for each in history[start:] if each.turn_id or not seen]
    plain = chat_messages(replace(request, messages=[*missed, question], partial=""))
    return convert_to_messages(plain)


def closing_messages(known: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Providers refuse a history in which a call has no result, and some one with no reply."""
    owed = _results_owed(known)
    has_reply = not known or (isinstance(known[-1], AIMessage) and not owed)
    return [] if has_reply else [*owed, AIMessage(NO_REPLY)]


def marked(messages: list[BaseMessage], origin: str) -> list[BaseMessage]:
    """Gives the turn's input the ids by which `answer_in` knows it."""
    return [each.model_copy(update={"id": f"{origin}-{at}"}) for at, each in enumerate(messages)]


def answer_in(
    state: Any, known: Sequence[BaseMessage], origin: str, direct: Container[object]
) -> Any:
    """Returns the turn's last reply. A tool speaks only if it is one of those that are `direct`."""
    old, fresh = {message.id for message in known if message.id}, list[BaseMessage]()
    for message in reversed(messages_in(state)):
        if message.id in old or (message.id or "").startswith(origin):
            break
        fresh.append(message)
    for message in fresh:
        is_direct = isinstance(message, ToolMessage) and message.name in direct
        if isinstance(message, AIMessage) or is_direct:
            structured = state.get("structured_response")
            return str(message.text) if structured is None else structured
    return ""


def _results_owed(known: Sequence[BaseMessage]) -> list[ToolMessage]:
    answered = set()
    for message in reversed(known):
        if not isinstance(message, ToolMessage):
            calls = message.tool_calls if isinstance(message, AIMessage) else []
            owed = (call for call in calls if call["id"] not in answered)
            return [ToolMessage(NOT_RUN, tool_call_id=c["id"], status="error") for c in owed]
        answered.add(message.tool_call_id)
    return []
