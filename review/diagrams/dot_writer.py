"""Writes a chart as DOT. An arrow's label is a node on it, so that it belongs to no other.

Each line into a label has a head too. Without one, lines that meet there could be read either way.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from graphviz import Digraph

from .chart import Arrow, Chart, States
from .style import BLUE, FAINT, GREEN, GREY, PAPER, TINT, WHITE, cell, table, text, token

INTO_A_LABEL = {"dir": "both", "arrowsize": "0.7"}


def _start(box: States | None) -> str:
    """Only a box needs a dot, to show which of several borders the line leaves."""
    return "odot" if box else "none"


class DotWriter:
    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._in: dict[States | None, Digraph] = defaultdict(Digraph)  # the nodes of each box
        self._edges = Digraph()

    def draw(self, graph: Digraph) -> None:
        for state in self._chart.top_down:
            self._state(state)
        for number, bundle in enumerate(self._chart.bundles):
            self._arrow(f"{self._chart.name}_arrow_{number}", bundle)
        for box in self._chart.boxes:
            self._box(box)
        graph.body += self._in[None].body + self._edges.body

    def _state(self, state: str) -> None:
        chart = self._chart
        home = self._in[chart.box_around([state])]
        if signpost := chart.signposts.get(state):
            words = text(signpost, size=14, tag="I", width=18)
            home.node(chart.id(state), table([cell(words)]), shape="plain", style="")
            return
        main, ending = state in chart.main_path, state in chart.endings
        colour = (GREEN if ending else BLUE) if main else GREY
        name = text(("● " if state == chart.states[0] else "") + state, size=16, tag="B")
        home.node(
            chart.id(state),
            table([cell(name), *chart.inside.get(state, ())]),
            _attributes={"class": f"state {token(state)}"},  # for the review page to light up
            color=colour,
            fillcolor=TINT[colour],
            peripheries="2" if ending else "1",
            penwidth="1.5",
            margin="0.12,0.04",
            group=chart.name if main else "",
        )

    def _arrow(self, label: str, bundle: Sequence[Arrow]) -> None:
        chart, arrow = self._chart, bundle[0]
        colour = arrow.colour if all(each.colour == arrow.colour for each in bundle) else GREY
        steps = pairwise(chart.main_path)
        main = next((a for a, b in steps if a in arrow.sources and b == arrow.dest), None)
        self._in[chart.box_around([*arrow.sources, arrow.dest])].node(
            label,
            table((each.label for each in bundle), padding=3),
            _attributes={"class": " ".join(map(token, sorted(arrow.sources)))},
            color=FAINT if colour == GREY else colour,
            style="filled",
            fillcolor=WHITE if colour == GREY else TINT[colour],
            margin="0.07,0.02",
            height="0",
            group=chart.name if main else "",
        )
        plain = {"color": colour}
        bold = {"color": BLUE if colour == GREY else colour, "penwidth": "3", "weight": "50"}
        tails, height = chart.tails(arrow), chart.top_down.index
        if all(height(state) > height(arrow.dest) for state, _ in tails):
            # Graphviz draws downward, so what goes up is written in reverse.
            self._edges.edge(chart.id(arrow.dest), label, dir="back", **plain)
            for state, box in tails:
                ends = {"arrowhead": _start(box), "lhead": self._cluster(box)}
                self._edges.edge(label, chart.id(state), **INTO_A_LABEL, **ends, **plain)
            return
        drop = {"minlen": "2"} if arrow in chart.lowered else {}
        # The label of an edited row keeps to its ending, so that the page can show both at once.
        loose = {"weight": "0"} if colour != GREY and arrow.dest in chart.endings else {}
        for state, box in tails:
            tail = chart.id(state)
            if box and state != main and arrow.dest in chart.endings:
                tail = self._foot(box, tail, label)
            ends = INTO_A_LABEL | {"arrowtail": _start(box), "ltail": self._cluster(box)} | drop
            self._edges.edge(tail, label, **ends, **(bold if state == main else plain | loose))
        self._edges.edge(label, chart.id(arrow.dest), **(bold if main else plain | {"weight": "4"}))

    def _foot(self, box: States, beside: str, label: str) -> str:
        """Adds an invisible start for one arrow.

        From a shared one, arrows would leave as a single line.
        """
        foot = f"{label}_from_{self._chart.boxes.index(box)}"
        self._in[box].node(foot, shape="point", style="invis")
        self._edges.edge(beside, label, style="invis", weight="0")
        return foot

    def _box(self, box: States) -> None:
        outer = [other for other in self._chart.boxes if box < other]
        cluster = Digraph(self._cluster(box), body=self._in[box].body)
        fill = WHITE if len(outer) % 2 else PAPER
        cluster.attr(style="rounded,dashed,filled", color=FAINT, fillcolor=fill)
        cluster.attr(label="", margin="12")
        self._in[outer[0] if outer else None].subgraph(cluster)

    def _cluster(self, box: States | None) -> str:
        return f"cluster_{self._chart.name}_box_{self._chart.boxes.index(box)}" if box else ""
