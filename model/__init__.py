"""The turn and its recovery as state machines. Pure: no clock, I/O or randomness.

`step` is the whole interface: it takes a turn's record and an event, and returns the new record
with what to do about it. The rules are the tables in `turn.py`, `incident.py` and `call.py`.
"""

from .design import Design
from .effects import CallModel, Effect, Fired, Frame, Report, RunBatch, RunTool, StopModel
from .events import Event
from .machines import DEFAULT, step
from .policy import Policy
from .record import Call, Turn
from .table import DesignError, Refused, Step, Transition

__all__ = [
    "DEFAULT",
    "Call",
    "CallModel",
    "Design",
    "DesignError",
    "Effect",
    "Event",
    "Fired",
    "Frame",
    "Policy",
    "Refused",
    "Report",
    "RunBatch",
    "RunTool",
    "Step",
    "StopModel",
    "Transition",
    "Turn",
    "step",
]
