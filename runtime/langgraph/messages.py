"""The defaults for a state with `messages`: what goes into it, and what comes out as the answer."""

from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
)

from ..prompts.openai import chat_messages
from ..prompts.sendable import NO_REPLY
from ..values import Message, Request
from .log import MadeCall, digest, is_node

NOT_RUN = "The turn ended before this call was made."
NOT_KNOWN = "The turn ended here. This call may or may not have had its effect."
EARLIER = "(These calls were made for an earlier message.)"
LIBRARIES = "langchain", "langgraph"
IN_DOUBT = "turn "  # begins the ids of a turn's messages while that turn may still change


def split(request: Request) -> tuple[list[Message], Message]:
    """Returns the history before the turn, and the turn's message."""
    at = next(at for at, each in enumerate(request.messages) if each.turn_id == request.turn_id)
    return request.messages[:at], request.messages[at]


def messages_in(state: Any) -> list[BaseMessage]:
    return convert_to_messages(state.get("messages") or []) if isinstance(state, dict) else []


def missed_in(history: list[Message], seen: Container[object], *, is_new: bool) -> list[Message]:
    """Returns the history that a state lacks, such as an import."""
    start = max((at + 1 for at, each in enumerate(history) if each.turn_id in seen), default=0)
    return [each for each in history[start:] if each.turn_id or is_new]


def converted(messages: list[Message]) -> list[BaseMessage]:
    return convert_to_messages(chat_messages(Request("", "", messages)))


def joined(request: Request) -> Message:
    """Returns the user's message with those of the turns that it has taken over."""
    history, question = split(request)
    asked = [m for m in history if m.role == "user" and m.turn_id in request.steered] + [question]
    files = [file for each in asked for file in each.attachments]
    return replace(question, text="\n\n".join(each.text for each in asked), attachments=files)


def caught_up(
    known: list[Any], history: list[Message], missed: list[Message], doubted: Container[object]
) -> list[Any]:
    """Returns a state's messages with the `missed` ones, and with those in doubt made anew."""
    result, done = [], {each.turn_id for each in missed}
    for turn_id, messages in groupby(known, _turn_in_doubt):
        if turn_id is None:
            result += messages
        elif turn_id not in done:
            result += _retold([each for each in history if each.turn_id == turn_id], doubted)
            done.add(turn_id)
    for _, messages in groupby(missed, attrgetter("turn_id")):
        result += _retold(list(messages), doubted)
    return result


def _turn_in_doubt(message: Any) -> str | None:
    id = getattr(message, "id", None) or ""
    return id.split()[1] if id.startswith(IN_DOUBT) else None


def _retold(turn: list[Message], doubted: Container[object]) -> list[BaseMessage]:
    """A node that has finished is nothing that a model has asked for, so it is left out."""
    if not turn:
        return []
    turn_id, kept = turn[0].turn_id, list[Message]()
    nodes = {m.call_id for m in turn if m.status == "ok" and is_node(m.call_id or "")}
    for at, each in enumerate(turn):
        calls = [call for call in each.calls if call.id not in nodes]
        calls = [replace(c, id=digest(turn_id, at, n)[:9]) for n, c in enumerate(calls)]
        if each.call_id not in nodes and (calls or each.text or not each.calls):
            kept.append(replace(each, calls=calls))
    prefix = IN_DOUBT if turn_id in doubted else ""
    name = turn_id or digest([each.text for each in turn])
    told = converted([*kept, Message("user", "")])[:-1]  # which ends it with a reply
    return [each.model_copy(update={"id": f"{prefix}{name} {at}"}) for at, each in enumerate(told)]


def merges_messages(channel: Any, *, is_own: bool) -> bool:
    """With an input of the user's own, another reducer may not expect LangChain's messages."""
    reducer = getattr(channel, "operator", None) or getattr(channel, "reducer", None)
    return bool(reducer) and (not is_own or reducer.__module__.startswith(LIBRARIES))


def closing_messages(
    known: Sequence[BaseMessage], lost: Sequence[MadeCall] | None, origin: str
) -> list[BaseMessage]:
    """Returns what ends a history that was cut, with the calls that were made but are not in it.

    Providers refuse a history in which a call has no result, and some one with no reply.
    """
    history, left = list(known), list(lost or ())
    for call in _open_calls(known):
        told = NOT_KNOWN if lost is None else NOT_RUN
        if made := next((m for m in left if (m[0], m[1]) == (call["name"], call["args"])), None):
            left.remove(made)
            told = made[2]
        status = "success" if made else "error"
        history.append(ToolMessage(told, tool_call_id=call["id"], status=status))
    if left and (not history or isinstance(history[-1], AIMessage)):
        history.append(HumanMessage(EARLIER))
    for at, (name, arguments, told) in enumerate(left):
        call = {"name": name, "args": arguments, "id": digest(origin, at)[:9]}
        history += AIMessage("", tool_calls=[call]), ToolMessage(told, tool_call_id=call["id"])
    if history and not isinstance(history[-1], AIMessage):
        history.append(AIMessage(NO_REPLY))
    return history[len(known) :]


def marked(messages: list[BaseMessage], origin: str) -> list[BaseMessage]:
    """Gives the turn's input the ids by which `answer_in` knows it."""
    return [each.model_copy(update={"id": f"{origin}-{at}"}) for at, each in enumerate(messages)]


def answer_in(
    state: Any, known: Sequence[BaseMessage], origin: str, direct: Container[object]
) -> str:
    """Returns the turn's last reply. A tool speaks only if it is one of those that are `direct`."""
    old, fresh = {message.id for message in known if message.id}, list[BaseMessage]()
    for message in reversed(messages_in(state)):
        if message.id in old or (message.id or "").startswith(origin):
            break
        fresh.append(message)
    for message in fresh:
        is_direct = isinstance(message, ToolMessage) and message.name in direct
        if is_direct and getattr(message, "status", None) == "error":
            raise RuntimeError(f"{message.name} has failed, and an error's words are no answer")
        if isinstance(message, AIMessage) or is_direct:
            return str(message.text)
    return ""


def _open_calls(known: Sequence[BaseMessage]) -> list[Any]:
    answered = set()
    for message in reversed(known):
        if isinstance(message, AIMessage):
            calls = *message.tool_calls, *message.invalid_tool_calls
            return [call for call in calls if call["id"] not in answered]
        if not isinstance(message, ToolMessage):
            break
        answered.add(message.tool_call_id)
    return []
