"""Draws a table as a diagram."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphviz import Digraph

from ...model import Transition
from ...model.table import ANY, Table
from ..diff.edits import MARKS, Edit
from .chart import Arrow, Chart, States
from .panels import split, stacked
from .style import AMBER, BLUE, GREEN, GREY, INK, RED, TINT, cell, table, text

KEY = (
    "● the start.  Bold line: the main path.  Double border: an ending.  ↻ stays in its state.\n"
    "An arrow from a dashed box leaves every state in it.  A label reads: name, events, [guards],"
    " reason.\nOf the rows for a state and an event, the first in the table whose guards pass is"
    " taken."
)
COLOURS = {"added": GREEN, "removed": RED, "changed": AMBER}


class DiagramRow(NamedTuple):
    """A transition as it is shown. A diff gives it a colour and a mark."""

    transition: Transition
    colour: str = GREY
    mark: str = ""


def marked(of: Table, edits: Mapping[str, Edit]) -> list[DiagramRow]:
    kinds = ((row, edit.kind if (edit := edits.get(row.name)) else "") for row in of.rows)
    return [DiagramRow(row, COLOURS.get(kind, GREY), MARKS.get(kind, "")) for row, kind in kinds]


def machine(of: Table, edits: Mapping[str, Edit] | None = None, base: str = "") -> Digraph:
    """Draws a table. `edits` are those since the design `base`, by the name of the row."""
    rows = marked(of, edits or {})
    marks = f"\nAgainst {base}:  + added,  ~ changed." if any(row.mark for row in rows) else ""
    key = cell(text(KEY + marks, GREY, width=110), colspan="4", align="left", balign="left")
    underneath = table([cell(" "), *footnotes(of, rows), key], padding=4)
    return stacked(charts(of, rows), label=underneath, labelloc="b")


def charts(of: Table, rows: Sequence[DiagramRow]) -> list[Chart]:
    """Returns a table's charts.

    A row that moves is an arrow, and any other is written in its state.
    """
    arrows, inside = [], defaultdict(list)
    for state, caption in of.captions:
        inside[state].append(cell(text(caption, GREY, tag="I", width=24)))
    for row in (row for row in rows if not _is_footnote(row.transition, of)):
        sources = row.transition.source
        dest = row.transition.dest or sources[0]
        if dest in sources:
            inside[dest].append(_label(row, stays=True))
        if moving := States(sources) - {dest}:
            arrows.append(Arrow(moving, dest, _label(row), row.colour))
    title = f"The {of.name} machine"
    whole = Chart(of.name, title, of.states, of.endings, of.main_path, arrows, inside)
    if of.name != "turn":
        return [whole]
    asides = {f"{title}: with tools": _tool_states(of), f"{title}: failing": States(["failed"])}
    return split(replace(whole, title=f"{title}: answering and recovering"), asides)


def footnotes(of: Table, rows: Sequence[DiagramRow]) -> list[str]:
    return [_footnote(row, of) for row in rows if _is_footnote(row.transition, of)]


def _is_footnote(row: Transition, of: Table) -> bool:
    is_standing = row in (*of.prepare, *of.finalize)
    return is_standing or row.refuses or (row.dest is None and len(row.source) > 1)


def _tool_states(of: Table) -> States:
    """Returns the states off the main path to which a request for tools takes a turn."""
    dests = States(row.dest for row in of.transitions if row.dest and row.on == ("call_tools",))
    return dests.difference(of.main_path, of.endings)


def guards(row: Transition) -> str:
    names = [guard.__name__ for guard in row.when] + [f"not {g.__name__}" for g in row.unless]
    return " and ".join(names)


def _label(row: DiagramRow, stays: bool = False) -> str:
    transition = row.transition
    lines = [_name(row, "↻ " if stays else ""), *_trigger(transition, width=30)]
    if transition.reason:
        lines.append(text(transition.reason, GREY, tag="I"))
    return cell("<BR/>".join(lines), **_fill(row))


def _footnote(row: DiagramRow, of: Table) -> str:
    what = "refused" if row.transition.refuses else "stays"
    where = f"{what} in {_states(row.transition.source, of)}"
    if row.transition in (*of.prepare, *of.finalize):
        when = "before any row from" if row.transition in of.prepare else "after any row into"
        does = ", ".join(update.__name__ for update in row.transition.do)
        where = f"{when} {_states(row.transition.source, of)}: {does}"
    events, *conditions = _trigger(row.transition, width=56)
    left = {"align": "left", "balign": "left", "valign": "top"}
    return (
        cell(_name(row), **left, **_fill(row))
        + cell(events, **left)
        + cell(" ".join(conditions) or " ", **left)
        + cell(text(where, GREY, width=36), **left)
    )


def _name(row: DiagramRow, prefix: str = "") -> str:
    colour = INK if row.colour == GREY else row.colour
    return text(f"{row.mark} {prefix}{row.transition.name}".strip(), colour, tag="B")


def _trigger(row: Transition, width: int) -> list[str]:
    events = text(f"on {', '.join(row.on).replace(ANY, 'any event')}", width=width)
    return (
        [events, text(f"[{guards(row)}]", BLUE, width=min(width, 30))] if guards(row) else [events]
    )


def _fill(row: DiagramRow) -> dict[str, str]:
    return {} if row.colour == GREY else {"bgcolor": TINT[row.colour]}


def _states(states: Iterable[str], of: Table) -> str:
    names = ["any state" if name == ANY else name for name in states]
    if set(of.endings) <= set(names):
        names = [*(name for name in names if name not in of.endings), "any ending"]
    return ", ".join(names)
