"""What must happen in the end.

Neither is enough alone. A skip is an ending too, so a design that drops messages passes the
first; and one that fails every turn passes everything but the second.
"""

from ..language import State, eventually


@eventually
def eventually_ends(s: State) -> bool:
    """Every turn ends, even if crashes, stalls and errors never stop."""
    return s.turn.ended


def budget_has_answered(s: State) -> bool:
    """The turn is unended, and no interruption of it still waits for the budget's verdict."""
    return not s.turn.ended and s.turn.incident != "detected"


@eventually(
    given=budget_has_answered, despite=("new_message", "handover", "repeated_wake", "stale_write")
)
def recovers_when_healed(s: State) -> bool:
    """Once the faults stop, a turn that still has budget is answered."""
    return s.turn.state == "completed" and s.seen.answered
