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

    def may_leave(self, final: Path, before: Configuration, firing: Firing) -> bool:
        """A nested final state may end only its parent, which is then left as a whole."""
        around = (self._states[path] for path in lineage(final[:-1]))
        goes_on = any(each.slot == "on_final" for node in around for each in node.callbacks)
        return final[:-1] in firing.left and (goes_on or not self.has_ended(before))


def final_states_are_never_left(reach: Reach) -> Iterator[Fault | Doubt]:
    """No transition leads out of a state that is marked final."""
    outline, endings = reach.outline, Endings(reach.outline)
    told: set[tuple[Path, Row]] = set()
    for edge in reach.steps:
        before, firing = reach.nodes[edge.source], edge.firing
        after = active(firing.after)
        for path in (path for path in active(before) if path in endings.finals):
            if path in after or endings.may_leave(path, before, firing):
                continue
            moving = [row for row in firing.taken if row.dest]
            row = next((row for row in moving if row.origin in lineage(path)), moving[-1])
            if (path, row) not in told:
                told.add((path, row))
                words = f"`{outline.spell(path)}` is final, but `{outline.describe(row)}` leaves it."
                yield Fault(words, edge.source, edge)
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
            yield Fault(words, number)
