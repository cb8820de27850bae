"""Checks what `final=True` promises and `transitions` does not enforce."""

from collections import defaultdict
from collections.abc import Iterator

from ..model import UNFINISHED, Inconclusive
from .firing import CRASH, Firing
from .outline import Configuration, Outline, Path, active, lineage
from .reachability import Reachability, StructureFault


class FinalStates:
    def __init__(self, outline: Outline) -> None:
        self._outline, self._states = outline, outline.states
        self.finals = {path for path, node in outline.states.items() if node.final}
        self._can_end = {around for path in self.finals for around in lineage(path)}

    def has_ended(self, configuration: Configuration) -> bool:
        """Returns whether the machine, and each parallel region that can, is in a final state."""
        inside: dict[Path, list[Path]] = defaultdict(list)
        for path in active(configuration):
            if path in self._can_end:
                inside[path[:-1]].append(path)

        def is_done(path: Path) -> bool:
            return path in self.finals or (path in inside and all(map(is_done, inside[path])))

        return is_done(())

    def left(self, before: Configuration, firing: Firing) -> list[Path]:
        """Lists the final states that this step leaves, and should not."""
        if firing.fault == CRASH:  # it may have died before it saved
            return []
        gone = {*active(before), *firing.entered} - active(firing.after).keys()
        return [
            path for path in sorted(gone & self.finals) if not self._may_go(path, before, firing)
        ]

    def passes_through(self, firing: Firing) -> bool:
        """Returns whether a step enters a final state and leaves it, as through `on_final`."""
        return bool(self.finals.intersection(firing.entered).difference(active(firing.after)))

    def fault(self, final: Path, firing: Firing) -> StructureFault:
        moving = (row for row in firing.taken if row.dest and row.origin in lineage(final))
        row = next(moving, None) or next((row for row in firing.taken[::-1] if row.dest), None)
        way = f"`{self._outline.describe(row)}`" if row else f"a callback of `{firing.trigger}()`"
        words = f"`{self._outline.spell(final)}` is final, but {way} leaves it."
        return StructureFault(words, by=firing, about=(row or final,))

    def _may_go(self, final: Path, before: Configuration, firing: Firing) -> bool:
        """Returns whether a final state may be left.

        A nested final state may end only its parent, which is then left as a whole.
        """
        around = (self._states[path] for path in lineage(final[:-1]))
        goes_on = any(each.slot == "on_final" for node in around for each in node.callbacks)
        return final[:-1] in firing.left and (goes_on or not self.has_ended(before))


def final_states_are_never_left(reach: Reachability) -> Iterator[StructureFault | Inconclusive]:
    """No transition leads out of a state that is marked final."""
    endings, told = FinalStates(reach.outline), set[str]()
    for source, firing in reach.edges:
        for path in endings.left(reach.nodes[source], firing):
            if (fault := endings.fault(path, firing)).words not in told:
                told.add(fault.words)
                yield fault._replace(at=source)
    if why := reach.model.missing_steps():
        yield Inconclusive(why)
    if not reach.is_whole:
        yield UNFINISHED


def a_final_state_can_be_reached(reach: Reachability) -> Iterator[StructureFault | Inconclusive]:
    """From wherever the machine gets to, some run leads to a final state."""
    outline, endings, graph = reach.outline, FinalStates(reach.outline), reach.graph
    if why := reach.model.missing_steps():
        yield Inconclusive(why)
    if not reach.is_whole:
        yield UNFINISHED
    if why or not reach.is_true:
        return
    ended = set(filter(endings.has_ended, reach.nearest))
    # Any node that was not visited may lead on to an end.
    may_end = (n for n, at in enumerate(reach.nodes) if at in ended or n >= len(graph.edges))
    passing = {firing for _, firing in reach.edges if endings.passes_through(firing)}
    ahead = range(len(graph.edges) if passing else 0)
    one_step_off = (n for n in ahead if any(firing in passing for firing, _ in graph.steps(n)))
    can_end, told = graph.leading_to((*may_end, *one_step_off)), set[Path]()
    for node, configuration in enumerate(reach.nodes):
        # Parallel regions would show one trap in every combination.
        if node not in can_end and not told.issuperset(configuration):
            told.update(configuration)
            yield StructureFault(dead_end(outline, configuration), node, about=configuration)


def dead_end(outline: Outline, configuration: Configuration) -> str:
    name = outline.spell_all(configuration)
    if len(configuration) > 1:
        return f"From `{name}`, no run brings every region to a final state."
    return f"No final state can be reached from `{name}`."
