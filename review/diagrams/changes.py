"""Two designs in one picture: the machines that differ, with the edits in colour."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from graphviz import Digraph

from ...model import Transition
from ...model.table import Table
from ..diff import Diff
from ..diff_edits import MARKS
from .chart import LAYOUT
from .machines import Row, draw_machine
from .style import AMBER, FAINT, GREEN, GREY, INK, RED, canvas, cell, table, text

COLOURS = {"added": GREEN, "removed": RED, "changed": AMBER}


def changes(diff: Diff) -> Digraph:
    kinds = {edit.name: edit.kind for edit in diff.transitions}
    machines = [
        (_united(old, new), list(_rows(old, new, kinds)))
        for old, new in zip(diff.old.tables, diff.new.tables, strict=True)
    ]
    edited = [(of, rows) for of, rows in machines if any(row.mark for row in rows)]
    graph, charts = canvas(label=_title(diff), labelloc="t", **LAYOUT), []
    for of, rows in edited or machines:
        frame = Digraph(f"cluster_{of.name}", graph_attr={"color": FAINT, "margin": "16"})
        caption = cell(text(f"The {of.name} machine", size=16, tag="B"), colspan="3")
        charts.append(draw_machine(frame, of, rows, caption))
        graph.subgraph(frame)
    for upper, lower in pairwise(charts):  # one beneath the other, to fit a pull request
        for ending in upper.endings:
            graph.edge(upper.id(ending), lower.id(lower.states[0]), style="invis")
    return graph


def _united(old: Table, new: Table) -> Table:
    return replace(new, states=tuple(dict.fromkeys((*new.states, *old.states))))


def _rows(old: Table, new: Table, kinds: dict[str, str]) -> Iterator[Row]:
    """A row whose arrow moved is drawn where it was, too. Unchanged refusals are left out."""
    ends = {row.name: _ends(row) for row in new.transitions}
    for row in new.transitions:
        if kind := kinds.get(row.name):
            yield Row(row, COLOURS[kind], MARKS[kind])
        elif not row.refuses:
            yield Row(row)
    for row in old.transitions:
        if ends.get(row.name) != _ends(row):
            yield Row(row, COLOURS["removed"], MARKS["removed"])


def _ends(row: Transition) -> tuple[set[str], str | None]:
    return set(row.source), row.dest


def _title(diff: Diff) -> str:
    key = "   ".join(text(f"{MARKS[kind]} {kind}", c, tag="B") for kind, c in COLOURS.items())
    colours = {"holds": GREEN, "violated": RED, "unknown": GREY}
    verdicts = (text(diff.change_of(v), colours[v.outcome], width=110) for v in diff.verdicts)
    headline = text(diff.headline, INK, size=18, tag="B", width=80)
    return table(map(cell, (headline, *verdicts, key)), padding=3)
