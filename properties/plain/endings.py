"""What `final=True` promises and `transitions` does not enforce."""

from collections import defaultdict
from collections.abc import Iterator

import networkx as nx

from .faults import Doubt, Fault
from .outline import Configuration, Outline, Path, Row, active, lineage
from .reach import Reach
from .standin import Firing


class Endings:
    def __init__(self, outline: Outline) -> None:
        self._states = outline.states
        self.finals = {path for path, node in outline.states.items() if node.final}
        self._can_end = {around for path in self.finals for around in lineage(path)}

    def has_ended(self, configuration: Configuration) -> bool:
        """It is in a final state, and so is each parallel region that has one."""
        inside: dict[Path, list[Path]] = defaultdict(list)
        for path in active(configuration):
            if path in self._can_end:
                inside[path[:-1]].append(path)

        def is_done(path: Path) -> bool:
            return path in self.finals or (path in inside and all(map(is_done, inside[path])))

        return is_done(())

    def left(self, before: Configuration, firing: Firing) -> list[Path]:
        """The final states that this step leaves, and should not."""
        gone = active(before).keys() - active(firing.after).keys()
        return [
            path for path in sorted(gone & self.finals) if not self._may_go(path, before, firing)
        ]

    def _may_go(self, final: Path, before: Configuration, firing: Firing) -> bool:
        """A nested final state may end only its parent, which is then left as a whole."""
        around = (self._states[path] for path in lineage(final[:-1]))
        goes_on = any(each.slot == "on_final" for node in around for each in node.callbacks)
        return final[:-1] in firing.left and (goes_on or not self.has_ended(before))


def final_states_are_never_left(reach: Reach) -> Iterator[Fault | Doubt]:
    """No transition leads out of a state that is marked final."""
    outline, endings = reach.outline, Endings(reach.outline)
    told: set[tuple[Path, Row]] = set()
    for edge in reach.steps:
        for path in endings.left(reach.nodes[edge.source], edge.firing):
            moving = [row for row in edge.firing.taken if row.dest]
            row = next((row for row in moving if row.origin in lineage(path)), moving[-1])
            if (path, row) not in told:
                told.add((path, row))
                name, way = outline.spell(path), outline.describe(row)
                words = f"`{name}` is final, but `{way}` leaves it."
                yield Fault(words, edge.source, edge, about=(row,))
    if reach.stopped_by:
        yield Doubt(f"the search was stopped by {reach.stopped_by}")


def a_final_state_can_be_reached(reach: Reach) -> Iterator[Fault | Doubt]:
    """From wherever the machine gets to, some run leads to a final state."""
    if reach.stopped_by:
        yield Doubt(f"the search was stopped by {reach.stopped_by}")
        return
    outline, endings, end = reach.outline, Endings(reach.outline), -1
    graph = nx.DiGraph((edge.source, edge.target) for edge in reach.edges)
    graph.add_node(end)
    graph.add_edges_from((n, end) for n, at in enumerate(reach.nodes) if endings.has_ended(at))
    can_end = nx.ancestors(graph, end)
    told: set[Path] = set()
    for number, configuration in enumerate(reach.nodes):
        # Parallel regions would show one trap in every combination.
        if number not in can_end and not told.issuperset(configuration):
            told.update(configuration)
            name = outline.spell_all(configuration)
            words = f"No final state can be reached from `{name}`."
            if len(configuration) > 1:
                words = f"From `{name}`, no run brings every region to a final state."
            yield Fault(words, number, about=configuration)
