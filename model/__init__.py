"""The turn and its recovery as two state machines. Pure: no clock, I/O or randomness.

`step` is the whole interface: it takes a turn's record and an event, and returns the new record
with what to do about it. The rules are the tables in `turn.py` and `incident.py`.
"""

from .design import Design
from .effects import CallModel, Effect, Fired, Frame, Report, StopModel
from .events import Event
from .machines import DEFAULT, step
from .policy import Policy
from .record import Turn
from .table import DesignError, Refused, Step, Transition

__all__ = [
    "DEFAULT",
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
    "Step",
    "StopModel",
    "Transition",
    "Turn",
    "step",
]
