"""A large chart as several small ones, one beneath the other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from graphviz import Digraph

from .chart import Arrow, Chart, States
from .style import FAINT, canvas, cell, table, text


def split(chart: Chart, asides: Mapping[str, States]) -> list[Chart]:
    """Take each set of states out into a panel with that title. No arrow is lost."""
    taken = States().union(*asides.values())
    rest = [replace(arrow, sources=arrow.sources - taken) for arrow in chart.arrows]
    main = replace(
        chart,
        states=[state for state in chart.states if state not in taken],
        arrows=[arrow for arrow in rest if arrow.sources and arrow.dest not in taken],
    )
    panels = (
        _panel(replace(chart, name=f"{chart.name}_{number}", title=title), states)
        for number, (title, states) in enumerate(asides.items(), 1)
        if states
    )
    return [main, *panels]


def _panel(chart: Chart, states: States) -> Chart:
    arrows = [part for arrow in chart.arrows for part in _parts(arrow, chart, states)]
    entries = [name for arrow in arrows for name in arrow.sources - states]
    exits = [arrow.dest for arrow in arrows if arrow.dest not in states]
    names = dict.fromkeys([*entries, *(s for s in chart.states if s in states), *exits])
    return replace(chart, states=list(names), arrows=arrows, main_path=(), ports={*entries, *exits})


def _parts(arrow: Arrow, chart: Chart, states: States) -> Iterator[Arrow]:
    """What concerns these states of an arrow, with signposts for the ends that lie elsewhere."""
    within = arrow.sources & states
    outside = [state for state in chart.states if state in arrow.sources - states]
    if within:
        dest = arrow.dest if arrow.dest in states else _signpost("to", [arrow.dest])
        yield replace(arrow, sources=within, dest=dest)
    if outside and arrow.dest in states:
        yield replace(arrow, sources=States([f"{_signpost('from', outside)}#{arrow.dest}"]))


def _signpost(word: str, states: Sequence[str]) -> str:
    return f"{word} " + " or ".join(state.replace("\n", "/") for state in states)


def stacked(charts: Sequence[Chart], **attributes: str) -> Digraph:
    graph = canvas(compound="true", newrank="true", nodesep="0.25", ranksep="0.3", **attributes)
    for chart in charts:
        frame = Digraph(f"cluster_{chart.name}")
        title = table([cell(text(chart.title, size=18, tag="B", width=70))])
        frame.attr(label=title, labelloc="t", labeljust="l", color=FAINT, margin="14")
        chart.draw(frame)
        if len(charts) > 1:
            _add_rulers(frame, chart)
        graph.subgraph(frame)
    for upper, lower in pairwise(charts):
        graph.edge(f"{upper.name}_bottom", f"{lower.name}_top", style="invis", weight="100")
    return graph


def _add_rulers(frame: Digraph, chart: Chart) -> None:
    """Graphviz cannot stack or align frames, so each gets a wide unseen node at either end."""
    top, bottom = f"{chart.name}_top", f"{chart.name}_bottom"
    for ruler in top, bottom:
        frame.node(ruler, "", style="invis", width="11", height="0")
    for state in chart.top:
        frame.edge(top, chart.id(state), style="invis", weight="0")
    for state in chart.bottom:
        frame.edge(chart.id(state), bottom, style="invis", weight="0")
