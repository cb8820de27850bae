"""All that is taken from the SDK beyond its public interface."""

import inspect
import json
from collections.abc import Awaitable, Callable
from types import FunctionType
from typing import Any

from agents import Agent, FunctionTool, Handoff, ItemHelpers, ModelBehaviorError, RunConfig
from agents.agent_tool_input import resolve_agent_tool_input
from agents.run import DEFAULT_MAX_TURNS
from agents.run_internal.guardrails import run_output_guardrails
from agents.run_internal.turn_preparation import get_handoffs, get_output_schema
from agents.run_internal.turn_resolution import check_for_final_output_from_tools
from agents.util._approvals import evaluate_function_tool_approval
from openai.types.responses import ResponseFunctionToolCall
from pydantic import ValidationError

__all__ = [
    "check_for_final_output_from_tools",
    "get_handoffs",
    "get_output_schema",
    "run_output_guardrails",
]

Invoke = Callable[[Any, str], Awaitable[Any]]


def target_of(handoff: Handoff) -> Any:
    """Returns None for one that `handoff()` did not make."""
    return handoff._agent_ref and handoff._agent_ref()


def has_callback(handoff: Handoff) -> bool:
    invoke, *_ = getattr(handoff.on_invoke_handoff, "args", [None])
    return _closure(invoke).get("on_handoff", True) is not None


def agent_behind(tool: object) -> Agent | None:
    """Returns the agent of a tool that `as_tool` made."""
    return getattr(tool, "_agent_instance", None)


def as_tool_arguments(tool: FunctionTool) -> dict[str, Any]:
    """Returns what `as_tool` was given, and what it made of that."""
    return _closure(_unguarded(tool))


def run_arguments(tool: FunctionTool, config: RunConfig) -> tuple[Agent, RunConfig, Any, int]:
    """Returns the agent, config, hooks and `max_turns` of the run that such a tool would start."""
    given = as_tool_arguments(tool)
    max_turns = given["max_turns"] or DEFAULT_MAX_TURNS
    return tool._agent_instance, given["run_config"] or config, given["hooks"], max_turns


async def sub_agent_input(tool: FunctionTool, arguments: str) -> tuple[Any, Any]:
    """Returns the input of the run that such a tool would start, and its `tool_input`."""
    given = as_tool_arguments(tool)
    adapter, is_structured = given["params_adapter"], given["should_capture_tool_input"]
    try:
        params = adapter.dump_python(adapter.validate_python(json.loads(arguments)), mode="json")
    except ValidationError as error:
        raise ModelBehaviorError(f"Invalid JSON input for tool {tool.name}") from error
    schema, builder = given["schema_info"] if is_structured else None, given["input_builder"]
    prompt = await resolve_agent_tool_input(
        params=params, schema_info=schema, input_builder=builder
    )
    return prompt, params if is_structured else None


def invoker_of(tool: FunctionTool, in_thread: Callable[..., Awaitable[Any]]) -> Invoke:
    """Returns an invoker that raises what the tool raises, and runs a plain one `in_thread`."""
    invoke = _unguarded(tool)
    if not (isinstance(invoke, FunctionType) and "run_sync_tool" in invoke.__code__.co_names):
        return invoke
    # The SDK has no setting for this, and uses the event loop's small pool of threads.
    names = invoke.__globals__ | {"run_sync_tool": in_thread}
    return FunctionType(invoke.__code__, names, closure=invoke.__closure__)


async def wants_approval(tool: FunctionTool, context: Any, call: ResponseFunctionToolCall) -> bool:
    verdict = await evaluate_function_tool_approval(tool, context, call.arguments, call.call_id)
    return verdict.outcome != "invoke"


def as_sent(tool: FunctionTool, call: ResponseFunctionToolCall, output: Any) -> Any:
    """Returns a tool's output as the SDK sends it to the model."""
    schema, adapter = tool.output_json_schema, tool._output_type_adapter
    item = ItemHelpers.tool_call_output_item(
        call, output, output_json_schema=schema, output_type_adapter=adapter
    )
    return item["output"]


def _unguarded(tool: FunctionTool) -> Invoke:
    return getattr(tool.on_invoke_tool, "_invoke_tool_impl", tool.on_invoke_tool)


def _closure(function: object) -> dict[str, Any]:
    return dict(inspect.getclosurevars(function).nonlocals) if inspect.isfunction(function) else {}
