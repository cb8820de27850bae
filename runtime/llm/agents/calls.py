"""One call of an agent's tool: how it is run, and how its stored outcome goes back to the agent.

pydantic-ai exports the type in which its durable engines record a call, but not the functions
that make and read it. This is the one module that imports those.
"""

from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from pydantic_ai import RunContext, ToolDenied
from pydantic_ai import exceptions as errors
from pydantic_ai import messages as ai
from pydantic_ai.durable_exec import JSON_CODEC, CallToolResult, durable_unit_scope
from pydantic_ai.durable_exec import _toolset as recording
from pydantic_ai.tool_manager import ToolManager

from ....model import Call
from ...errors import DESCRIPTION_CHARACTERS, without_exit
from ...tools.bridge import Outcome
from ...tools.lost_contact import leaves_doubt
from ...values import Message
from ..messages import as_value, result_of

NOUNS = {"unit_noun": "call", "container_noun": "turn"}
RETRIES = errors.ModelRetry, ValidationError
DEFERRALS = errors.ApprovalRequired, errors.CallDeferred
DEFERRED = "This call did not go ahead, since it has to wait for a person. It is made again."
Deferral = errors.ApprovalRequired | errors.CallDeferred


class _Unexpected(Exception):
    """Carries its cause past pydantic-ai, which would make a request to try again of it."""


async def examine(
    tools: ToolManager[Any], call: ai.ToolCallPart
) -> tuple[Outcome | Deferral | None, Any]:
    """Returns the outcome of a call that cannot run, or whom it has to wait for, and also its
    arguments as the tool would get them."""
    try:
        validated = await tools.validate_tool_call(call, wrap_validation_errors=False)
    except (*RETRIES, errors.ToolFailed) as error:
        return _outcome(await recording.record_tool_call_result(_raising(error))), None
    kind = validated.tool and validated.tool.tool_def.kind
    waits = {"unapproved": errors.ApprovalRequired(), "external": errors.CallDeferred()}
    # An MCP server fills in its defaults itself, so only its schema has them.
    schema = validated.tool.tool_def.parameters_json_schema if validated.tool else {}
    described = ((n, p) for n, p in schema.get("properties", {}).items() if isinstance(p, dict))
    defaults = {name: each["default"] for name, each in described if "default" in each}
    arguments = defaults | (validated.validated_args or {})
    return validated.deferral or waits.get(kind or ""), arguments


async def run(tools: ToolManager[Any], call: ai.ToolCallPart, kind: Call) -> Outcome:
    """Runs a call with the agent's validation and hooks. What it emits is only recorded."""
    assert tools.ctx
    ctx = replace(tools.ctx, tool_call_id=call.tool_call_id)
    with without_exit(), durable_unit_scope(), recording.guarding_run_context(ctx, **NOUNS):
        running = tools.handle_call(
            call, approved=kind.needs_approval, wrap_validation_errors=False
        )
        try:
            return _outcome(await recording.record_tool_call_result(_sorted_out(running, kind)))
        except _Unexpected as carrier:
            [error] = carrier.args
    raise error


async def answer(ctx: RunContext[Any], call: ai.ToolCallPart, message: Message) -> Any:
    """Returns what the agent gets for a settled call: a result, or an exception as a value."""
    if message.metadata is None:
        result = as_value(result_of(message))
        if message.status == "ok":
            return ai.ToolReturn(result)
        return (ToolDenied if message.status == "denied" else errors.ToolFailed)(str(result))
    recorded = JSON_CODEC.load(CallToolResult, message.metadata)
    ctx = replace(ctx, tool_call_id=call.tool_call_id)
    effects = recording.tool_call_side_effects(recorded)
    await recording.apply_unit_side_effects(ctx, effects, run_here=set())
    try:
        result = recording.unwrap_tool_call_result(recorded)
    except (*RETRIES, *DEFERRALS, errors.ToolFailed) as error:
        return error
    except errors.RunCancelled as error:  # of a nested agent
        return errors.ToolFailed(error.message)
    return result if isinstance(result, ai.ToolReturn) else ai.ToolReturn(result)


def _outcome(recorded: CallToolResult) -> Outcome:
    try:
        result = recording.unwrap_tool_call_result(recorded)
    except Exception as error:
        told = DEFERRED if isinstance(error, DEFERRALS) else str(error)[:DESCRIPTION_CHARACTERS]
        return Outcome(told, failed=True, memo=JSON_CODEC.dump(CallToolResult, recorded))
    with suppress(ValueError, TypeError):  # it has run, which the runtime says if it is not JSON
        memo = JSON_CODEC.dump(CallToolResult, recorded)
        value = result.return_value if isinstance(result, ai.ToolReturn) else result
        part = ai.ToolReturnPart("", value)
        if part.files:  # later turns and clients get their names
            return Outcome(part.model_response_str_and_user_content()[0], memo=memo)
        if isinstance(result, ai.ToolReturn):
            return Outcome(memo["result"]["return_value"], memo=memo)
        return Outcome(memo["result"], memo=memo if recorded.side_effects else None)
    return Outcome(result)


async def _raising(error: Exception) -> None:
    raise error


async def _sorted_out(running: Awaitable[Any], kind: Call) -> Any:
    try:
        result = await running
    except ValidationError as error:  # the arguments have passed, so it quotes the tool's own data
        raise _Unexpected(error) from None
    except (errors.ModelRetry, errors.ToolRetryError, errors.ToolFailed) as error:
        if not kind.idempotent and leaves_doubt(error):  # as after the agent's own `timeout`
            raise _Unexpected(error) from None
        if isinstance(error, errors.ToolRetryError):
            raise errors.ModelRetry(str(error.tool_retry.content)) from error
        raise
    if isinstance(result, ToolDenied):  # by the agent's own handler of deferred calls
        raise errors.ToolFailed(result.message)
    return result
