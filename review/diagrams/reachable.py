"""An explored graph, folded to (turn state, incident state)."""

from collections import defaultdict
from collections.abc import Iterable

import networkx as nx
from graphviz import Digraph

from ...model import Design, Turn
from ...properties.explorer.graph import Exploration
from .chart import LAYOUT, Arrow, Chart, States
from .style import GREY, canvas, cell, table, text

KEY = (
    "Each node is the turn's state over the incident's.  Arrows name events; those that change"
    " neither state are left out.  An arrow from a dashed box leaves every state in it."
)


def reachable(design: Design, runs: Iterable[Exploration]) -> Digraph:
    """`runs` are searches of one message."""
    folded, no_incident = nx.DiGraph(), design.incident.states[0]
    for run in runs:
        turns = {node: run.states(node)[0].turn for node in run.graph}
        for turn in turns.values():
            folded.add_node(_pair(turn), ended=turn.ended, calm=turn.incident == no_incident)
        for source, dest, action in run.graph.edges(data="action"):
            if (edge := (_pair(turns[source]), _pair(turns[dest])))[0] != edge[1]:
                folded.add_edge(*edge)
                folded.edges[edge].setdefault("events", set()).add(action.name)

    endings = [state for state, ended in folded.nodes(data="ended") if ended]
    calm = (f"{state}\n{no_incident}" for state in design.turn.main_path)
    main_path = [state for state in calm if state in folded]
    graph = canvas(label=table([cell(text(KEY, GREY, size=12, width=110))]), labelloc="b", **LAYOUT)
    Chart("reachable", list(folded), endings, main_path, _arrows(folded)).draw(graph)
    return graph


def _pair(turn: Turn) -> str:
    return f"{turn.state}\n{turn.incident}"


def _arrows(folded: "nx.DiGraph[str]") -> list[Arrow]:
    """One arrow for the events that lead to a state from the same sources.

    What happens before an incident and what happens in one get an arrow each, to keep lines short.
    """
    sources = defaultdict(set)
    for source, dest, events in folded.edges(data="events"):
        for event in sorted(events):
            sources[dest, event, folded.nodes[source]["calm"]].add(source)
    events = defaultdict(list)
    for (dest, event, _), states in sources.items():
        events[States(states), dest].append(event)
    return [Arrow(*ends, cell(text(", ".join(names), width=18))) for ends, names in events.items()]
