"""The reachable graph, for Gephi, yEd or networkx."""

import networkx as nx

from ...checker.checking import MAX_STATES, collector_paused, explore
from ..ci import writable
from ..view import View

MOST_NODES = 50_000  # more than a viewer shows, and soon reached by a count that has no end


@collector_paused()
def graphml(view: View) -> str:
    explored = explore(view.subject, MOST_NODES if view.subject.is_exact else MAX_STATES)
    graph = nx.MultiDiGraph(name=view.subject.name)
    graph.add_nodes_from(
        (node, view.graphml_node(data)) for node, data in explored.nodes(data=True)
    )
    for number, (source, target, data) in enumerate(explored.edges(data=True)):
        # The key becomes the edge's id, which must be unique in the file.
        graph.add_edge(source, target, key=f"e{number}", **view.graphml_edge(data))
    return writable("\n".join(nx.generate_graphml(graph)))
