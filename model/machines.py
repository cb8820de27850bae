"""The default design, and the one function that changes a turn."""

from typing import TypeVar

from .design import Design
from .effects import Effect
from .events import Event
from .incident import INCIDENT
from .policy import Policy
from .record import Turn
from .table import Refused, Step
from .turn import TURN

TurnT = TypeVar("TurnT", bound=Turn)

DEFAULT = Design("default", incident=INCIDENT, turn=TURN)


def step(
    turn: TurnT, event: Event, now_ms: int, policy: Policy | None = None, design: Design = DEFAULT
) -> tuple[TurnT, list[Effect]]:
    """Return the turn after `event`, and what to do about it. `turn` itself never changes.

    The incident machine hears the event first, if it has a row for it. The turn machine must then
    take it. Otherwise this raises `Refused`.
    """
    if not design.turn.listens(turn, event.name):
        raise Refused(f"a turn in state {turn.state} takes no {event.name}")
    s = Step(turn, turn.copy(), event, policy or design.policy_type(), now_ms)
    for table in design.tables:
        if table.listens(s.turn, event.name):
            table.fire(s)
    return s.turn, s.effects
