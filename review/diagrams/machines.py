"""A table as a diagram."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphviz import Digraph

from ...model import Transition
from ...model.table import Table
from .chart import LAYOUT, Arrow, Chart, States
from .style import BLUE, GREY, INK, TINT, canvas, cell, table, text

KEY = (
    "● the start.  Bold line: the main path.  Double border: an ending.  ↻ stays in its state.\n"
    "An arrow from a dashed box leaves every state in it.  A label reads: name, events, [guards],"
    " reason.\nOf the rows for a state and an event, the first in the table whose guards pass is"
    " taken."
)


class Row(NamedTuple):
    """A transition as it is shown. A diff gives it a colour and a mark."""

    transition: Transition
    colour: str = GREY
    mark: str = ""


def machine(of: Table) -> Digraph:
    graph = canvas(**LAYOUT)
    key = cell(text(KEY, GREY, size=12, width=110), colspan="3", align="left", balign="left")
    draw_machine(graph, of, [Row(row) for row in of.transitions], key)
    return graph


def draw_machine(graph: Digraph, of: Table, rows: Sequence[Row], last_line: str) -> Chart:
    """Rows that move are arrows. One that stays is written in its state, or else underneath."""
    arrows, inside, underneath = [], defaultdict(list), []
    for row in rows:
        sources, dest = row.transition.source, row.transition.dest
        if row.transition.refuses or (dest is None and len(sources) > 1):
            underneath.append(row)
            continue
        dest = dest or sources[0]
        if dest in sources:
            inside[dest].append(_label(row, stays=True))
        if moving := States(sources) - {dest}:
            arrows.append(Arrow(moving, dest, _label(row), row.colour))
    chart = Chart(of.name, of.states, of.endings, of.main_path, arrows, inside)
    chart.draw(graph)
    footnotes = [_footnote(row, of) for row in underneath]
    graph.attr(label=table([cell(" "), *footnotes, last_line], padding=4), labelloc="b")
    return chart


def guards(row: Transition) -> str:
    names = [guard.__name__ for guard in row.when] + [f"not {g.__name__}" for g in row.unless]
    return " and ".join(names)


def _label(row: Row, stays: bool = False) -> str:
    transition = row.transition
    lines = [_name(row, "↻ " if stays else ""), *_trigger(transition, width=30)]
    if transition.reason:
        lines.append(text(transition.reason, GREY, tag="I"))
    return cell("<BR/>".join(lines), **_fill(row))


def _footnote(row: Row, of: Table) -> str:
    what = "refused" if row.transition.refuses else "stays"
    where = f"{what} in {_states(row.transition.source, of)}"
    left = {"align": "left", "balign": "left", "valign": "top"}
    return (
        cell(_name(row), **left, **_fill(row))
        + cell(" ".join(_trigger(row.transition, width=56)), **left)
        + cell(text(where, GREY, width=36), **left)
    )


def _name(row: Row, prefix: str = "") -> str:
    colour = INK if row.colour == GREY else row.colour
    return text(f"{row.mark} {prefix}{row.transition.name}".strip(), colour, tag="B")


def _trigger(row: Transition, width: int) -> list[str]:
    events = text(f"on {', '.join(row.on)}", width=width)
    return [events, text(f"[{guards(row)}]", BLUE, width=width)] if guards(row) else [events]


def _fill(row: Row) -> dict[str, str]:
    return {} if row.colour == GREY else {"bgcolor": TINT[row.colour]}


def _states(states: Iterable[str], of: Table) -> str:
    names = list(states)
    if set(of.endings) <= set(names):
        names = [*(name for name in names if name not in of.endings), "any ending"]
    return ", ".join(names)
