"""States and arrows, arranged as a statechart.

One arrow for each source and row would be a thicket. So rows with the same ends share an arrow, and
states that are left by the same rows share a box.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import networkx as nx

from .style import GREY

States = frozenset[str]
MOST_ABREAST = 4  # labels, before a picture gets too wide to read on a page


@dataclass(frozen=True)
class Arrow:
    sources: States
    dest: str
    label: str  # a cell
    colour: str = GREY


@dataclass(frozen=True)
class Chart:
    name: str  # the start of every id
    title: str
    states: Sequence[str]  # the first is the initial one
    endings: Collection[str]
    main_path: Sequence[str]
    arrows: Sequence[Arrow]
    inside: Mapping[str, Sequence[str]] = field(default_factory=dict)  # cells under a state's name
    signposts: Mapping[str, str] = field(default_factory=dict)  # for states that lie elsewhere
    nests: Sequence[States] = ()  # boxes that are drawn whatever they save

    def id(self, state: str) -> str:
        return f"{self.name}_state_{self.states.index(state)}"

    @cached_property
    def graph(self) -> "nx.DiGraph[str]":
        graph = nx.DiGraph()
        graph.add_nodes_from(self.states)
        graph.add_edges_from(
            (s, arrow.dest) for arrow in self.arrows for s in sorted(arrow.sources)
        )
        return graph

    @cached_property
    def bundles(self) -> list[list[Arrow]]:
        bundles = defaultdict(list)
        for arrow in self.arrows:
            bundles[arrow.sources, arrow.dest].append(arrow)
        return list(bundles.values())

    @cached_property
    def boxes(self) -> list[States]:
        """Lists, smallest first, the nested or disjoint sets of sources that save most lines."""
        uses = Counter(bundle[0].sources for bundle in self.bundles)
        saved = Counter({box: count * (len(box) - 1) for box, count in uses.items()})
        boxes = list(self.nests)
        for box, lines in saved.most_common():
            fits = all(box < b or b < box or box.isdisjoint(b) for b in boxes)
            # Graphviz can fail on a box with an empty row ("trouble in init_rank").
            if lines > 1 and fits and nx.is_weakly_connected(self.graph.subgraph(box)):
                boxes.append(box)
        return sorted(boxes, key=len)

    @cached_property
    def top_down(self) -> list[str]:
        """Orders the states: the main path, others by distance from the start, then endings."""
        if self.signposts:  # such a chart has several starts, and comes in order
            return sorted(self.states, key=self.endings.__contains__)
        far = nx.single_source_shortest_path_length(self.graph, self.states[0])
        others = sorted(self.states, key=lambda state: far.get(state, len(far)))
        return sorted(dict.fromkeys([*self.main_path, *others]), key=self.endings.__contains__)

    @cached_property
    def lowered(self) -> list[Arrow]:
        """Lists the arrows whose labels go a row lower: every other one, given many exits."""
        exits = [b[0] for b in self.bundles if b[0].dest in self.signposts]
        return exits[1::2] if len(exits) > MOST_ABREAST else []

    def box_around(self, states: Iterable[str]) -> States | None:
        return next((box for box in self.boxes if box.issuperset(states)), None)

    def tails(self, arrow: Arrow) -> list[tuple[str, States | None]]:
        """Returns where an arrow starts: at states, or at boxes, each by way of a state in it."""
        tails, left = [], set(arrow.sources)
        for box in reversed(self.boxes):
            if box <= left and arrow.dest not in box:
                left -= box
                tails.append((self._anchor(box, arrow.dest), box))
        return tails + [(state, None) for state in self.top_down if state in left]

    def _anchor(self, box: States, dest: str) -> str:
        """Picks an arrow's state in a box, so what leads back goes beside it and the rest below."""
        members = [state for state in self.top_down if state in box]
        if any(self.graph.has_edge(dest, state) for state in box):
            return members[0]
        depth = nx.single_source_shortest_path_length(self.graph.subgraph(box), members[0])
        return max(members, key=lambda state: (state in self.main_path, depth.get(state, 0)))
