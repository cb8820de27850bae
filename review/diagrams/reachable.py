"""An explored graph, folded to (turn state, incident state)."""

from collections import defaultdict
from typing import Any

import networkx as nx
from graphviz import Digraph

from ...checker.search import Graph
from ...model import Design, Turn
from ..unfolding import edges_from, model_of, states_in
from .chart import Arrow, Chart, States
from .panels import split, stacked
from .style import GREY, cell, table, text

KEY = (
    "Each node is the turn's state over the incident's.  Arrows name events; those that change"
    " neither state are left out.  An arrow from a dashed box leaves every state in it."
)


def reachable(design: Design, *runs: Graph[Any, Any]) -> Digraph:
    """Draws the reachable states of these graphs, each a search of one message."""
    folded, without_tools = nx.DiGraph(), set()
    start = design.turn_type()  # a search may have been stopped before its first step
    folded.add_node(_pair(start), ended=False, incident=start.incident)
    for run in sorted(runs, key=lambda run: bool(model_of(run).bounds.batches)):
        _fold(run, folded)
        if not model_of(run).bounds.batches:
            without_tools.update(folded)

    no_incident = design.incident.states[0]
    calm = {state for state, incident in folded.nodes(data="incident") if incident == no_incident}
    endings = [state for state, ended in folded.nodes(data="ended") if ended]
    main_path = [s for state in design.turn.main_path if (s := f"{state}\n{no_incident}") in folded]
    whole = Chart(
        "reachable", "With no incident", [*folded], endings, main_path, _arrows(folded, calm)
    )
    tools = States(folded).difference(without_tools, endings)
    asides = {
        "In an incident": States(folded) - calm - tools,
        "With tools, and no incident": tools & calm,
        "With tools, in an incident": tools - calm,
    }
    key = table([cell(" "), cell(text(KEY, GREY, width=110))])
    return stacked(split(whole, asides), label=key, labelloc="b")


def _fold(run: Graph[Any, Any], folded: "nx.DiGraph[str]") -> None:
    for node in range(len(run.edges)):
        before = states_in(run, node)[0].turn
        if before.ended and model_of(run).bounds.batches:  # a stand-in
            continue
        folded.add_node(_pair(before), ended=before.ended, incident=before.incident)
        for edge in edges_from(run, node):
            if (ends := (_pair(before), _pair(after := edge.after.turn)))[0] != ends[1]:
                folded.add_node(ends[1], ended=after.ended, incident=after.incident)
                folded.add_edge(*ends)
                folded.edges[ends].setdefault("events", set()).add(edge.action.name)


def _pair(turn: Turn) -> str:
    return f"{turn.state}\n{turn.incident}"


def _arrows(folded: "nx.DiGraph[str]", calm: set[str]) -> list[Arrow]:
    """Returns one arrow for the events that lead to a state from the same sources.

    What happens before an incident and what happens in one get an arrow each, to keep lines short.
    """
    sources = defaultdict(set)
    for source, dest, events in folded.edges(data="events"):
        for event in sorted(events):
            sources[dest, event, source in calm].add(source)
    events = defaultdict(list)
    for (dest, event, _), states in sources.items():
        events[States(states), dest].append(event)
    return [
        Arrow(states, dest, cell(text(", ".join(names), width=18)))
        for (states, dest), names in events.items()
    ]
