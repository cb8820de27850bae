"""Runs the checked machines durably: every accepted message ends in an answer or a visible error.

The shell decides nothing. It turns what happened into an event, calls `step`, commits the result
with its frames and a journal entry, and only then acts on it or shows it.
"""

from ..model import Policy
from .errors import Busy, Conflict, NotFound, StoreError, TooLarge, Transient
from .runtime import Runtime
from .tools import Tool, current_call
from .values import (
    CallInfo,
    Frame,
    Message,
    Reasoning,
    Recovery,
    Request,
    ToolCall,
    TurnInfo,
    Usage,
)

__all__ = [
    "Busy",
    "CallInfo",
    "Conflict",
    "Frame",
    "Message",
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
