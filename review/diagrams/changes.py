"""Two designs in one picture: the machines that differ, with the edits in colour."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from graphviz import Digraph

from ...model import Design, Transition
from ...model.table import Table
from ..diff.edits import MARKS, Edit, transition_edits
from .chart import Chart
from .machines import COLOURS, DiagramRow, charts, footnotes, marked
from .panels import stacked
from .style import table


def changes(before: Design, after: Design, heading: Sequence[str]) -> Digraph:
    edits = {edit.name: edit for edit in transition_edits(before, after)}
    panels, notes = [], []
    for old, new in zip(before.tables, after.tables, strict=True):
        of, rows = _united(old, new), list(_rows(old, new, edits))
        panels += charts(of, rows)
        notes += footnotes(of, [row for row in rows if row.mark])
    edited = [panel for panel in panels if _has_colour(panel)]
    return stacked(edited or panels, label=table([*heading, *notes], 3), labelloc="t")


def _has_colour(chart: Chart) -> bool:
    own = (state for state in chart.states if state not in chart.signposts)
    inside = (label for state in own for label in chart.inside.get(state, ()))
    return any("BGCOLOR=" in label for label in (*inside, *(a.label for a in chart.arrows)))


def _united(old: Table, new: Table) -> Table:
    united = ("states", "prepare", "finalize")
    return replace(new, **{n: (*dict.fromkeys(getattr(new, n) + getattr(old, n)),) for n in united})


def _rows(old: Table, new: Table, edits: dict[str, Edit]) -> Iterator[DiagramRow]:
    """Yields the rows to draw. A row whose arrow moved is also drawn where it was."""
    ends = {row.name: _ends(row) for row in new.rows}
    yield from marked(new, edits)
    for row in old.rows:
        if ends.get(row.name) != _ends(row):
            yield DiagramRow(row, COLOURS["removed"], MARKS["removed"])


def _ends(row: Transition) -> tuple[set[str], str | None]:
    return set(row.source), row.dest
