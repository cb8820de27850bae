"""What becomes of a turn when its design refuses an event that it must take.

`turnproof check` fails such a design. Run regardless, it must not strand a message. These rows are
no part of any design, so that no edit can break them too.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from .call import CALL
from .events import DESIGN_ERROR
from .incident import INCIDENT, UNRESOLVED, report
from .table import Table, Transition
from .turn import END, TURN, owe_nothing, turn_has_ended
from .vocabulary import Vocabulary


class Tables(NamedTuple):
    incident: Table
    turn: Table
    call: Table


# fmt: off
@cache
def last_resort(words: Vocabulary) -> Tables:
    incident = (
        # A broken design can end a turn and leave its incident open. The ending keeps its reason.
        Transition("leave_incident", on=DESIGN_ERROR, source=UNRESOLVED, when=turn_has_ended),
        Transition("abandon_incident", on=DESIGN_ERROR, source=UNRESOLVED, dest="failed",
                   reason="design_error", do=report),
    )
    turn = (
        Transition("fail_stranded", on=DESIGN_ERROR, source=words.unended, dest="failed",
                   reason="design_error", do=END),
        Transition("settle_outcome", on=DESIGN_ERROR, source=words.endings, do=owe_nothing),
    )
    return Tables(
        replace(INCIDENT, transitions=incident),
        replace(TURN, states=(*words.unended, *words.endings), transitions=turn),
        CALL,
    )
# fmt: on
