"""Splits a large chart into several small ones, one beneath the other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from graphviz import Digraph

from .chart import Chart, States
from .dot_writer import DotWriter
from .style import FAINT, canvas, cell, table, text


def split(chart: Chart, asides: Mapping[str, States]) -> list[Chart]:
    """Take each set of states out into a panel with that title.

    An arrow between two panels is drawn in the later one.
    """
    panels: list[Chart] = []
    for title, states in reversed([aside for aside in asides.items() if aside[1]]):
        name = f"{chart.name}_panel_{len(panels)}"
        panels.insert(0, _panel(replace(chart, name=name, title=title), states))
        rest = (replace(arrow, sources=arrow.sources - states) for arrow in chart.arrows)
        chart = replace(
            chart,
            states=[state for state in chart.states if state not in states],
            arrows=[arrow for arrow in rest if arrow.sources and arrow.dest not in states],
        )
    return [chart, *panels]


def _panel(chart: Chart, states: States) -> Chart:
    """Returns the part of a chart for these states, with references to ends that lie elsewhere."""
    arrows, entries, exits = [], {}, {}
    for arrow in chart.arrows:
        if within := arrow.sources & states:
            arrows.append(replace(arrow, sources=within))
            if arrow.dest not in states:
                exits[arrow.dest] = _signpost("to", [arrow.dest])
        outside = [state for state in chart.states if state in arrow.sources - states]
        if outside and arrow.dest in states:
            entries[entry := f"{outside} to {arrow.dest}"] = _signpost("from", outside)
            arrows.append(replace(arrow, sources=States([entry])))
    names = [*entries, *(state for state in chart.states if state in states), *exits]
    return replace(
        chart,
        states=names,
        endings=states.intersection(chart.endings),
        main_path=(),
        arrows=arrows,
        signposts=entries | exits,
    )


def _signpost(word: str, states: Sequence[str]) -> str:
    return f"{word} " + " or ".join(state.replace("\n", "/") for state in states)


def stacked(charts: Sequence[Chart], **attributes: str) -> Digraph:
    graph = canvas(compound="true", newrank="true", nodesep="0.2", ranksep="0.3", **attributes)
    for chart in charts:
        frame = Digraph(f"cluster_{chart.name}")
        title = table([cell(text(chart.title, size=18, tag="B", width=70))])
        frame.attr(label=title, labelloc="t", labeljust="l", color=FAINT, margin="14")
        DotWriter(chart).draw(frame)
        if len(charts) > 1:
            _add_rulers(frame, chart)
        graph.subgraph(frame)
    for upper, lower in pairwise(charts):
        graph.edge(f"{upper.name}_bottom", f"{lower.name}_top", style="invis", weight="100")
    return graph


def _add_rulers(frame: Digraph, chart: Chart) -> None:
    """Adds a wide invisible node at each end of a frame, as Graphviz cannot align frames."""
    top, bottom = f"{chart.name}_top", f"{chart.name}_bottom"
    for ruler in top, bottom:
        frame.node(ruler, "", style="invis", width="10.5", height="0")
    for state in chart.states:
        if state == chart.states[0] or not chart.graph.in_degree(state):
            frame.edge(top, chart.id(state), style="invis", weight="0")
        if not chart.graph.out_degree(state):
            frame.edge(chart.id(state), bottom, style="invis", weight="0")
