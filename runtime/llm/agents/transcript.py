"""A finished run's messages, which later turns give the agent just as a program of its own would.

They are the metadata of a `Reasoning` block of the answer:

    {"agent_run": 1, "steps": how many stored steps they stand for, "messages": pydantic-ai's JSON}

The user's message and the results that the store has are left out, and are filled in from each
request. So they are stored once, and are clipped when there is no room for them.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic_ai import messages as ai

from ...values import Message, Reasoning
from ..messages import as_value, result_of
from ..parts import answer_blocks, dump_messages, load_messages, memos_of

FORMAT, VERSION = "agent_run", 1
GIVEN = ai.SystemPromptPart, ai.UserPromptPart, ai.ToolReturnPart


def run_blocks(
    messages: Sequence[ai.ModelMessage], steps: int, stored: Sequence[Message]
) -> list[Reasoning]:
    first, *rest = messages
    if isinstance(first, ai.ModelRequest):
        first = replace(first, parts=[part for part in first.parts if not isinstance(part, GIVEN)])
    with suppress(ValueError):  # a hook may have added what is no JSON
        dumped, results = dump_messages([first, *rest] if first.parts else rest), _results(stored)
        for part in _returns(dumped):
            if part["tool_call_id"] in results and part["content"] == results[part["tool_call_id"]]:
                del part["content"]
        return answer_blocks({FORMAT: VERSION, "steps": steps, "messages": dumped})
    return []


def with_runs(messages: Sequence[Message]) -> list[Message | list[ai.ModelMessage]]:
    """Puts each finished run in the place of its steps and its answer."""
    history: list[Any] = []
    starts: list[int] = []
    for message in messages:
        if message.calls:
            starts.append(len(history))
        history.append(message)
        for memo in memos_of(message):
            if memo.get(FORMAT) == VERSION and memo["steps"] <= len(starts):
                start = starts[-memo["steps"]] if memo["steps"] else -1
                with suppress(ValueError):  # another release of pydantic-ai may not read them
                    history[start:], starts = [_filled(memo["messages"], history[start:])], []
    return history


def _filled(dumped: list[Any], stored: Sequence[Message]) -> list[ai.ModelMessage]:
    dumped = [each | {"parts": list(map(dict, each["parts"]))} for each in dumped]
    results = _results(stored)
    for part in _returns(dumped):
        part.setdefault("content", results.get(part["tool_call_id"]))
    return load_messages(dumped)


def _results(stored: Sequence[Message]) -> dict[str | None, Any]:
    return {each.call_id: as_value(result_of(each)) for each in stored if each.role == "tool"}


def _returns(dumped: list[Any]) -> list[dict[str, Any]]:
    return [p for each in dumped for p in each["parts"] if p["part_kind"] == "tool-return"]
