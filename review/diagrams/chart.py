"""Lays states and arrows out as a statechart.

One arrow for each source and row would be a thicket. So rows with the same ends share an arrow, its
label sits on it as a node, and states that are left by the same rows share a box.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import networkx as nx
from graphviz import Digraph

from .style import BLUE, FAINT, GREEN, GREY, INK, PAPER, TINT, cell, table, text

States = frozenset[str]


@dataclass(frozen=True)
class Arrow:
    sources: States
    dest: str
    label: str  # a cell
    colour: str = GREY


@dataclass
class Chart:
    name: str  # the start of every id
    title: str
    states: Sequence[str]  # the first is the initial one
    endings: Sequence[str]
    main_path: Sequence[str]
    arrows: Sequence[Arrow]
    inside: Mapping[str, Sequence[str]] = field(default_factory=dict)  # cells under a state's name
    ports: Collection[str] = ()  # in `states`, but only signposts; a "#" ends the text shown

    def __post_init__(self) -> None:
        self._boxes = _boxes(self.arrows)
        self._graph = nx.DiGraph((s, a.dest) for a in self.arrows for s in sorted(a.sources))
        self._graph.add_nodes_from(self.states)
        self._order = self._top_down()

    def draw(self, graph: Digraph) -> None:
        contents: dict[States | None, Digraph] = defaultdict(Digraph)
        edges = Digraph()
        for state in self._order:
            self._state(contents[self._around({state})], state)
        for number, bundle in enumerate(_bundles(self.arrows)):
            home = self._around({*bundle[0].sources, bundle[0].dest})
            self._arrow(contents[home], edges, f"{self.name}_arrow_{number}", bundle)
        for box in sorted(self._boxes, key=len):
            with contents[self._around(box, strictly=True)].subgraph(name=self._cluster(box)) as c:
                fill = PAPER if self._depth(box) % 2 == 0 else "white"
                c.attr(style="rounded,dashed,filled", color=FAINT, fillcolor=fill, label="")
                c.attr(margin="12")
                c.body += contents[box].body
        graph.body += contents[None].body + edges.body

    @property
    def top(self) -> list[str]:
        return [s for s in self.states if s == self.states[0] or not self._graph.in_degree(s)]

    @property
    def bottom(self) -> list[str]:
        return [state for state in self.states if not self._graph.out_degree(state)]

    def id(self, state: str) -> str:
        return f"{self.name}_state_{self.states.index(state)}"

    def _state(self, graph: Digraph, state: str) -> None:
        if state in self.ports:
            signpost = table([cell(text(state.partition("#")[0], INK, size=14, tag="I", width=24))])
            graph.node(
                self.id(state), signpost, shape="plain", style="", _attributes={"class": "port"}
            )
            return
        main, ending = state in self.main_path, state in self.endings
        colour = (GREEN if ending else BLUE) if main else GREY
        name = ("● " if state == self.states[0] else "") + state
        graph.node(
            self.id(state),
            table([cell(text(name, INK, size=16, tag="B")), *self.inside.get(state, ())]),
            _attributes={"class": "state"},
            color=colour,
            fillcolor=TINT[colour],
            peripheries="2" if ending else "1",
            penwidth="1.5",
            margin="0.12,0.04",
            group=self.name if main else "",
        )

    def _arrow(self, graph: Digraph, edges: Digraph, label: str, bundle: Sequence[Arrow]) -> None:
        sources, dest, colours = bundle[0].sources, bundle[0].dest, {a.colour for a in bundle}
        colour = colours.pop() if len(colours) == 1 else GREY
        main = next((a for a, b in pairwise(self.main_path) if a in sources and b == dest), None)
        bold = {"penwidth": "3", "weight": "50", "color": BLUE if colour == GREY else colour}
        plain = {"color": colour}
        graph.node(
            label,
            table((arrow.label for arrow in bundle), padding=3),
            color=FAINT if colour == GREY else colour,
            style="filled",
            fillcolor="white" if colour == GREY else TINT[colour],
            margin="0.07,0.02",
            height="0",
            group=self.name if main else "",
        )
        tails = self._tails(sources, dest)
        upward = all(self._order.index(state) > self._order.index(dest) for state, _ in tails)
        for state, box in tails:
            look = (bold if state == main else plain) | {"arrowsize": "0.6"}
            if upward:  # Graphviz draws downward, so these go in reversed
                edges.edge(
                    label,
                    self.id(state),
                    dir="both",
                    arrowtail="none",
                    arrowhead="dot",
                    lhead=box,
                    **look,
                )
            else:
                edges.edge(self.id(state), label, dir="back", arrowtail="dot", ltail=box, **look)
        if upward:
            edges.edge(self.id(dest), label, dir="back", **plain)
        else:
            edges.edge(label, self.id(dest), **(bold if main else plain))

    def _tails(self, sources: States, dest: str) -> list[tuple[str, str | None]]:
        """Where an arrow starts: at states, or at boxes, each by way of a state in it."""
        tails, left = [], set(sources)
        for box in sorted(self._boxes, key=len, reverse=True):
            if box <= left and dest not in box:
                left -= box
                tails.append((self._anchor(box, dest), self._cluster(box)))
        return tails + [(state, None) for state in self._order if state in left]

    def _anchor(self, box: States, dest: str) -> str:
        """What leads back into the box goes beside it, and the rest beneath."""
        members = [state for state in self._order if state in box]
        if any(self._graph.has_edge(dest, state) for state in box):
            return members[0]
        inner = self._graph.subgraph(box)
        depth = nx.single_source_shortest_path_length(inner, members[0])
        return max(members, key=lambda state: (state in self.main_path, depth.get(state, 0)))

    def _top_down(self) -> list[str]:
        """The main path, then the other states by their distance from the start, then endings."""
        far = nx.single_source_shortest_path_length(self._graph, self.states[0])
        others = sorted(self.states, key=lambda state: far.get(state, len(far)))
        if self.ports:  # a panel's states come in order already
            return list(self.states)
        return sorted(dict.fromkeys([*self.main_path, *others]), key=self.endings.__contains__)

    def _around(self, states: Iterable[str], strictly: bool = False) -> States | None:
        inner = States(states)
        around = (box for box in self._boxes if inner < box or (inner == box and not strictly))
        return min(around, key=len, default=None)

    def _depth(self, box: States) -> int:
        return sum(box < other for other in self._boxes)

    def _cluster(self, box: States) -> str:
        return f"cluster_{self.name}_box_{self._boxes.index(box)}"


def _bundles(arrows: Iterable[Arrow]) -> Iterable[list[Arrow]]:
    bundles = defaultdict(list)
    for arrow in arrows:
        bundles[arrow.sources, arrow.dest].append(arrow)
    return bundles.values()


def _boxes(arrows: Iterable[Arrow]) -> list[States]:
    """The sets of sources that save most lines, as long as they nest or stay apart."""
    uses = Counter(bundle[0].sources for bundle in _bundles(arrows))
    saved = Counter({box: count * (len(box) - 1) for box, count in uses.items()})
    boxes: list[States] = []
    for box, lines in saved.most_common():
        nests = all(box <= other or other <= box or box.isdisjoint(other) for other in boxes)
        if lines > 1 and nests:
            boxes.append(box)
    return boxes
