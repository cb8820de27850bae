"""What the page shows of a turn at one moment."""

from dataclasses import fields

from ...model import Design, Turn
from ...properties.explorer.abstraction import LEAP_MS
from ...properties.language import State
from ..diagrams.style import token
from .content import Facts, Pairs


def facts(design: Design, s: State) -> Facts:
    """Returns every field to show, a design's own too, except clocks and the lease's number."""
    states = tuple(
        (table.name, state := getattr(record, table.attribute), token(state))
        for table in design.tables
        for record in (s.turn.calls if table is design.call else [s.turn])
    )
    hidden = {"lease", *(table.attribute for table in design.tables)}
    values = {name: value for name, value in _values(s.turn).items() if name not in hidden}
    record = {name: value for name, value in values.items() if type(value) in (str, bool)}
    record |= {"unanswered": s.unanswered, "continue_partial": s.policy.continue_partial}
    for number, call in enumerate(s.turn.calls, 1):
        record[f"call {number}"] = f"{call.state} ({call.reason})" if call.reason else call.state
    budget = {name: value for name, value in values.items() if type(value) is int}
    return Facts(states, shown(record), shown(budget))


def _values(turn: Turn) -> dict[str, object]:
    return {f.name: getattr(turn, f.name) for f in fields(turn) if not f.name.endswith("_at_ms")}


def shown(values: dict) -> Pairs:
    return tuple((name, _words(value)) for name, value in values.items())


def _words(value: str | int) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return "past any limit" if value >= LEAP_MS else f"{value:,}"
    return value or "none"
