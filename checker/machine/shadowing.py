"""Finds transitions that are never taken, and triggers that take none."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from ..model import UNFINISHED, Inconclusive
from .conditions import contradicts_itself, identity
from .discovery import stored
from .outline import Outline, Path, TransitionRow
from .overrides import why_unpredictable
from .reachability import Reachability, StructureFault, some


def no_transition_is_shadowed(reach: Reachability) -> Iterator[StructureFault | Inconclusive]:
    """Every transition from a reachable state can be taken: no other always comes first."""
    outline, (dead, _) = reach.outline, _never_taken(reach)
    if not dead or why_unpredictable(outline):
        return
    if outline.separator and not reach.is_whole:  # it may yet be taken beside another substate
        yield UNFINISHED
        return
    winners: dict[tuple[int | None, str], list[TransitionRow]] = defaultdict(list)
    for source, firing in reach.possible:
        winners[source, firing.trigger] += (
            firing.taken[:1] if not outline.separator else firing.taken
        )
    for row in dead:
        at = reach.first_in[row.origin]
        first = winners[at, row.trigger]
        if contradicts_itself(row):
            why = "its conditions contradict each other."
        elif any(other.automatic for other in first):
            why = f"`auto_transitions` adds a `{row.trigger}` that comes first."
        elif first:
            why = f"it is shadowed by {some(map(outline.describe, first))}."
        else:
            why = "its conditions are never true there."
        yield StructureFault(f"`{outline.describe(row)}` is never taken: {why}", at, about=(row,))


def warnings(reach: Reachability) -> Iterator[str]:
    outline = reach.outline
    silent: dict[str, list[TransitionRow]] = defaultdict(list)
    for _, firing in reach.possible:
        if firing.refused and not firing.taken:
            silent[firing.trigger] += firing.refused
    says = "True" if stored(outline.machine, "_queued") else "False"  # a queue hides the answer
    for trigger, rows in silent.items():
        yield (
            f"`{trigger}()` can do nothing and return {says} silently, in"
            f" {some(outline.spell(row.origin) for row in rows)}:"
            f" it needs {some(row.guard for row in rows)}."
        )
    overridden: dict[str, list[str]] = defaultdict(list)
    for row in _never_taken(reach)[1] if reach.is_whole else []:
        overridden[row.trigger].append(outline.spell(row.origin))
    for trigger, states in overridden.items():
        yield f"`{trigger}` from `*` is never taken in {some(states)}: another comes first."


def _never_taken(reach: Reachability) -> tuple[list[TransitionRow], list[TransitionRow]]:
    """Returns the untaken rows: the errors, and those of a `*` that is taken from other states."""
    firings = [firing for _, firing in (*reach.edges, *reach.possible)]
    taken = {row for firing in firings for row in firing.taken}
    tried = {firing.trigger for firing in firings}  # which one that is not bound never is
    fallbacks = {
        row for rows in _wildcards(reach.outline) if not taken.isdisjoint(rows) for row in rows
    }
    dead = [
        row
        for row in reach.outline.rows
        if row not in taken
        and row.origin in reach.first_in
        and row.trigger in tried
        and not row.automatic
    ]
    return [r for r in dead if r not in fallbacks], [r for r in dead if r in fallbacks]


def _wildcards(outline: Outline) -> Iterator[list[TransitionRow]]:
    """Finds `*` transitions, which `transitions` stores only as the same row from every state."""
    alike: dict[tuple[Path, Hashable], list[TransitionRow]] = defaultdict(list)
    seen: Counter[Hashable] = Counter()
    for row in outline.rows:
        code = tuple((each.slot, identity(each)) for each in (*row.conditions, *row.callbacks))
        for dest in (row.dest, "=") if row.dest == row.source else (row.dest,):
            seen[key := (row.origin, row.trigger, dest, code)] += 1
            alike[row.scope, (key[1:], seen[key])].append(row)
    children = Counter(path[:-1] for path in outline.states)
    for (scope, _), rows in alike.items():
        if sum(len(r.source) == 1 and r.origin in outline.states for r in rows) == children[scope]:
            yield rows
