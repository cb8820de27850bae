"""Runs the checked machines durably: every accepted message ends in an answer or a visible error.

The shell decides nothing. It turns what happened into an event, calls `step`, commits the result
with its frames and a journal entry, and only then acts on its effects or shows them.
docs/architecture.md has the map.
"""

from ..model import Policy
from .errors import Busy, Closed, Conflict, NotFound, StoreError, TooLarge, Transient
from .runtime import FAILURE_MESSAGE, Runtime
from .tools import Tool, current_call
from .values import (
    CallInfo,
    Exchange,
    Frame,
    Message,
    ModelStep,
    Reasoning,
    Recovery,
    Request,
    ToolCall,
    TurnInfo,
    Usage,
)

__all__ = [
    "FAILURE_MESSAGE",
    "Busy",
    "CallInfo",
    "Closed",
    "Conflict",
    "Exchange",
    "Frame",
    "Message",
    "ModelStep",
    "NotFound",
    "Policy",
    "Reasoning",
    "Recovery",
    "Request",
    "Runtime",
    "StoreError",
    "TooLarge",
    "Tool",
    "ToolCall",
    "Transient",
    "TurnInfo",
    "Usage",
    "current_call",
]
