"""A request's messages as the input that the SDK's own run would have reached."""

import inspect
from collections.abc import Iterator
from typing import Any

import agents
from agents import Agent, Handoff, HandoffInputData, RunContextWrapper, RunItem
from openai.types import responses

from ..prompts.openai import Json, items_of, sendable_messages
from ..values import Request
from .notes import NotedStep, noted_steps
from .team import Team, handoffs_of


async def model_input(team: Team, request: Request, context: RunContextWrapper) -> str | list[Any]:
    """The store keeps the whole history, so the filter of each handoff in it is applied again."""
    before: str | tuple[Any, ...] = ()  # what the latest turn began with
    since: tuple[RunItem, ...] = ()
    for step in noted_steps(sendable_messages(request)):
        if step.message.role != "assistant":
            is_bare = step.message.role == "user" and not (
                before or since or step.message.attachments
            )
            listed = *_listed(before, since), *items_of(step.message)
            before, since = step.message.text if is_bare else listed, ()
            continue
        new = tuple(_run_items(team, step))
        if handoff := _handoff_in(team, step):
            data = await _filtered(team, handoff, HandoffInputData(before, since, new, context))
            before, since = data.input_history, tuple(data.pre_handoff_items)
            new = data.new_items if data.input_items is None else data.input_items
        since += tuple(new)
    return before if isinstance(before, str) and not since else _listed(before, since)


def _listed(before: str | tuple[Any, ...], since: tuple[RunItem, ...]) -> list[Any]:
    first = [{"role": "user", "content": before}] if isinstance(before, str) else before
    return [*first, *(item.to_input_item() for item in since)]


async def _filtered(team: Team, handoff: Handoff, data: HandoffInputData) -> HandoffInputData:
    config, nests = team.config, handoff.nest_handoff_history
    if input_filter := handoff.input_filter or config.handoff_input_filter:
        return await result if inspect.isawaitable(result := input_filter(data)) else result
    if config.nest_handoff_history if nests is None else nests:
        return agents.nest_handoff_history(data, history_mapper=config.handoff_history_mapper)
    return data


def _handoff_in(team: Team, step: NotedStep) -> Handoff | None:
    """A step that was cut down for a refused request has lost its notes, but not its names."""
    made = {result.name for result in step.results if result.status == "ok"}
    sources = [team.named(step.note.agent)] if step.note.agent else team.members
    offered = (handoff for agent in sources for handoff in handoffs_of(agent))
    return next((handoff for handoff in offered if handoff.tool_name in made), None)


def _run_items(team: Team, step: NotedStep) -> Iterator[RunItem]:
    """The SDK gives the results of tools first, and that of the handoff last."""
    agent, transfer = team.named(step.note.agent), []
    handoffs = {handoff.tool_name for handoff in handoffs_of(agent)}
    for item in _response_items(step):
        if item.get("type") == "reasoning" and team.config.reasoning_item_id_policy == "omit":
            item.pop("id", None)
        yield _run_item(agent, item, handoffs)
    pairs = zip(step.results, step.result_notes, strict=True)
    for result, note in sorted(pairs, key=lambda pair: pair[0].name in handoffs):
        output = note.sent or result.text
        raw: Any = {"call_id": result.call_id, "output": output, "type": "function_call_output"}
        if note.handed_to:
            transfer = [agents.HandoffOutputItem(agent, raw, agent, team.named(note.handed_to))]
        else:
            yield agents.ToolCallOutputItem(agent, raw, result.result)
    yield from transfer


def _response_items(step: NotedStep) -> Iterator[Json]:
    """Yields the stored response, with calls that the provider will accept back."""
    plain = items_of(step.message)
    mended = (item for item in plain if item.get("type") == "function_call")
    calls = iter(step.message.calls)
    for item in step.note.items or plain:
        if item.get("type") == "function_call":
            sendable = next(mended)
            if "invalid" not in next(calls).arguments:  # so they go back as they were written
                sendable = sendable | {"arguments": item["arguments"] or "{}"}
            item = item | sendable
        yield dict(item)


def _run_item(agent: Agent, item: Json, handoffs: set[str]) -> RunItem:
    """Filters tell items apart by their classes."""
    match item.get("type"):
        case "function_call":
            call = responses.ResponseFunctionToolCall.construct(**item)
            kind = agents.HandoffCallItem if call.name in handoffs else agents.ToolCallItem
            return kind(agent, call)
        case "reasoning":
            return agents.ReasoningItem(agent, responses.ResponseReasoningItem.construct(**item))
        case "message":
            message = responses.ResponseOutputMessage.construct(**item)
            return agents.MessageOutputItem(agent, message)
        case None:
            return agents.MessageOutputItem(agent, item)  # pyright: ignore[reportArgumentType]
    return agents.ToolCallItem(agent, item)
