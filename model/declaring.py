"""What a state or an event of a design's own does to its turn table and its record."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, get_args

from .events import CALL_EVENTS, DESIGN_ERROR, EVENTS
from .record import Turn
from .table import DesignError, Table, Transition
from .vocabulary import OwnEvent, OwnState, Role, Vocabulary

BUILT_IN_DUTIES = ("start", "review", "expire", "announce", "none")
UNENDED_ROWS = ("refuse_stale_write", "refuse_displacing", "cancel", "supersede")
# The rows that a new state joins, so that it is fenced, can be cancelled, and so on.
ROWS_OF_A_ROLE = {
    "held": (
        *(*UNENDED_ROWS, "refuse_free_restart", "refuse_cutting_in", "refuse_orphaning"),
        *("hand_over", "fail", "turn_down", "note_spending"),
    ),
    "timer": (
        *(*UNENDED_ROWS, "refuse_undue", "refuse_overtaking", "refuse_crowding"),
        *("refuse_spending", "overspend", "refuse_cutting_calls", "refuse_unread", "pass_on"),
    ),
    "outside": (*UNENDED_ROWS, "refuse_cutting_in"),
    "ending": ("refuse_undue", "deliver_outcome"),
}
CAPTIONS = {
    "held": "held by a worker",
    "timer": "waits on a timer",
    "outside": "waits on the service",
    "ending": "ends without an answer",
}


def with_state(table: Table, state: OwnState) -> Table:
    _check_name(state.name, "state", ("running", *table.states))
    if state.role not in ROWS_OF_A_ROLE:
        raise DesignError(f"{state.name}: the role must be one of {', '.join(get_args(Role))}")
    if state.duty:
        _check_name(state.duty, "duty", BUILT_IN_DUTIES)
    if state.duty and state.role != "outside":
        raise DesignError(f"{state.name}: only a state that waits on the outside has a duty")

    caption = CAPTIONS[state.role] + (f", which owes {state.duty}" if state.duty else "")

    def joined(row: Transition) -> Transition:
        joins = row.name in ROWS_OF_A_ROLE[state.role]
        return row.but(source=(*row.source, state.name)) if joins else row

    return replace(
        table,
        states=(*table.states, state.name),
        endings=(*table.endings, state.name) if state.role == "ending" else table.endings,
        transitions=tuple(map(joined, table.transitions)),
        captions=(*table.captions, (state.name, caption)),
    )


def with_event(table: Table, event: OwnEvent, known: Vocabulary) -> Table:
    taken = (*EVENTS, *CALL_EVENTS, DESIGN_ERROR, "leap", "new_message", "change_policy")
    _check_name(event.name, "event", (*taken, *(each.name for each in known.events)))
    if event.sender not in ("worker", "service"):
        raise DesignError(f"{event.name}: the sender must be worker or service")
    if event.sender == "worker" and (not event.fenced or event.assumed or event.during):
        raise DesignError(
            f"{event.name}: a worker's event is fenced, is not assumed to come, and may come"
            " during any model call"
        )
    if event.assumed and not event.during:
        raise DesignError(f"{event.name}: say `during` which states it is assumed to come")
    for name in event.during:
        if not (state := known.state(name)) or state.role != "outside":
            raise DesignError(f"{event.name}: declare {name!r} first, with the role outside")
        if event.fenced and not state.duty:
            raise DesignError(f"{event.name}: it is fenced, so {name} needs a duty to send it")
    if event.sender == "service" and event.fenced and not event.during:
        raise DesignError(f"{event.name}: it is fenced, so say `during` which state it is sent")

    def fencing(row: Transition) -> Transition:
        fences = event.fenced and row.name == "refuse_stale_write"
        return row.but(on=(*row.on, event.name)) if fences else row

    return replace(table, transitions=tuple(map(fencing, table.transitions)))


@cache
def with_vocabulary(turn_type: type[Turn], vocabulary: Vocabulary) -> type[Turn]:
    """Returns a record's class for which `ended` and `status` know of these states."""
    if turn_type.vocabulary == vocabulary:
        return turn_type
    if turn_type is not Turn and "vocabulary" in vars(turn_type):
        return with_vocabulary(turn_type.__bases__[0], vocabulary)
    members = {"vocabulary": vocabulary, "__module__": turn_type.__module__, "__slots__": ()}
    derived: Any = type(turn_type.__name__, (turn_type,), members)
    return dataclass(kw_only=True)(derived)


def _check_name(name: str, what: str, taken: tuple[str, ...]) -> None:
    """Journals, diagrams and exports all hold it as one word."""
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
        raise DesignError(f"a {what}'s name is ASCII letters, digits and _, not {name!r}")
    if name in taken:
        raise DesignError(f"there is a {what} named {name!r} already")
