"""The checks that need only the machine. A function's name and docstring are its property's."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from .callbacks import callbacks_exist
from .endings import a_final_state_can_be_reached, final_states_are_never_left
from .faults import Doubt, Fault, did_you_mean, some
from .outline import Outline, Path, Row, lineage
from .reach import Reach
from .shadows import no_transition_is_shadowed

Check = Callable[[Reach], Iterator[Fault | Doubt]]


def checks_of(outline: Outline) -> Iterator[Check]:
    yield from (states_exist, callbacks_exist, every_state_is_reachable, no_transition_is_shadowed)
    if outline.separator:
        yield no_trigger_crashes
    if any(node.final for node in outline.states.values()):
        yield from (final_states_are_never_left, a_final_state_can_be_reached)


def states_exist(reach: Reach) -> Iterator[Fault]:
    """Every source, destination and initial substate is a state."""
    outline = reach.outline
    taken_at = {row: edge.source for edge in reversed(reach.edges) for row in edge.firing.taken}
    naming: dict[tuple[str, Path], list[Row]] = defaultdict(list)
    for row in outline.rows:
        if row.origin not in outline.states:
            naming["source", row.origin].append(row)
        if row.dest and outline.target(row) not in outline.states:
            naming["destination", outline.target(row)].append(row)
    for (role, path), rows in naming.items():
        rows.sort(key=lambda row: taken_at.get(row, len(reach.nodes)))
        at = taken_at.get(rows[0])
        words = f"`{outline.spell(path)}` is no state, but is the {role} of"
        words += f" {some(map(outline.describe, rows))}."
        words += "" if at is None else f" `{rows[0].trigger}()` would raise here."
        yield Fault(words, at, hint=partial(_near, path, outline), about=(*rows,))
    for path, node in outline.states.items():
        for name in (name for name in node.initial if (*path, name) not in outline.states):
            words = f"`{name}` is no substate of `{outline.spell(path)}`, but is its `initial`."
            into = (at for row, at in taken_at.items() if outline.target(row) in lineage(path))
            yield Fault(words, min(into, default=None), about=(path,))


def _near(path: Path, outline: Outline) -> str:
    name, names = outline.spell(path), list(map(outline.spell, outline.states))
    if name in names:
        return f" In a hierarchical machine, `{outline.separator}` separates nested names."
    return did_you_mean(name, names)


def every_state_is_reachable(reach: Reach) -> Iterator[Fault | Doubt]:
    """Some run from the start leads to each state."""
    outline = reach.outline
    # A step through parallel states can enter a state and leave it again.
    reached = {*reach.first_in, *(path for edge in reach.steps for path in edge.firing.entered)}
    missed = [path for path in outline.states if path not in reached]
    if missed and reach.stopped_by:
        yield Doubt(f"the search was stopped by {reach.stopped_by}")
        return
    into: dict[Path, list[Row]] = defaultdict(list)
    for row in outline.rows:
        for path in set(lineage(outline.target(row))) - set(lineage(row.origin)):
            into[path].append(row)
    for path in missed:
        why = "no transition leads to it"
        if rows := into[path]:
            why = f"the way in is {some(map(outline.describe, rows))}, which no run takes"
        elif len(path) > 1 and path[:-1] not in reached:
            why = f"nor can `{outline.spell(path[:-1])}`"
        yield Fault(f"`{outline.spell(path)}` cannot be reached: {why}.", about=(path,))


def no_trigger_crashes(reach: Reach) -> Iterator[Fault | Doubt]:
    """`transitions` can carry out each nested transition that it takes."""
    outline, told = reach.outline, set[Row]()
    for source, firing, _ in reach.edges:
        if firing.error and not told.issuperset(last := (firing.taken or firing.refused)[-1:]):
            told.update(last)
            if outline.target(last[0]) in outline.states:  # or `states_exist` has said so
                words = f"Here `{outline.describe(last[0])}` makes `transitions` raise"
                yield Fault(f"{words} {firing.error}", source, about=(*last,))
    if reach.stopped_by:
        yield Doubt(f"the search was stopped by {reach.stopped_by}")
