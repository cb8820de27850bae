"""The checks that need only the machine. A function's name and docstring are its property's."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..model import UNFINISHED, Inconclusive
from ..rules import Property, Rule
from .callbacks import callbacks_exist
from .final_states import a_final_state_can_be_reached, final_states_are_never_left
from .outline import Outline, Path, TransitionRow, lineage
from .reachability import Reachability, StructureFault, did_you_mean, some
from .shadowing import no_transition_is_shadowed
from .triggers import hidden_triggers, triggers_are_bound

Check = Callable[[Reachability], Iterator[StructureFault | Inconclusive]]


def structure_of(
    outline: Outline, *, can_crash: bool, machines: Sequence[Outline] = ()
) -> list[Property]:
    """Lists the structural properties that apply to one machine, or to several side by side."""
    checks: list[Check] = [states_exist, callbacks_exist]
    checks += [triggers_are_bound] if any(map(hidden_triggers, machines or [outline])) else []
    checks += [every_state_is_reachable, no_transition_is_shadowed]
    checks += [no_trigger_crashes] if can_crash else []
    if any(node.final for node in outline.states.values()):
        checks += [final_states_are_never_left, a_final_state_can_be_reached]
    return [Property.of(Rule("graph", check)) for check in checks]


def needs_no_run(rule: Rule | None) -> bool:
    return rule is not None and rule.holds in (states_exist, callbacks_exist, triggers_are_bound)


def states_exist(reach: Reachability) -> Iterator[StructureFault]:
    """Every source, destination and initial substate is a state."""
    outline = reach.outline
    taken_at = {row: edge.source for edge in reversed(reach.edges) for row in edge.firing.taken}
    naming: dict[tuple[str, Path], list[TransitionRow]] = defaultdict(list)
    for row in outline.rows:
        if row.origin not in outline.states:
            naming["source", row.origin].append(row)
        if row.dest and outline.target(row) not in outline.states:
            naming["destination", outline.target(row)].append(row)
    for (role, path), rows in naming.items():
        rows.sort(key=lambda row: taken_at.get(row, len(reach.nodes)))
        at = taken_at.get(rows[0])
        words = f"`{outline.spell(path)}` is not a state, but is the {role} of"
        words += f" {some(map(outline.describe, rows))}."
        words += "" if at is None else f" `{rows[0].trigger}()` would raise here."
        yield StructureFault(words, at, hint=partial(_near, path, outline), about=(*rows,))
    for path, node in outline.states.items():
        for name in (name for name in node.initial if (*path, name) not in outline.states):
            words = f"`{name}` is not a substate of `{outline.spell(path)}`, but is its `initial`."
            into = (at for row, at in taken_at.items() if outline.target(row) in lineage(path))
            yield StructureFault(words, min(into, default=None), about=(path,))


def _near(path: Path, outline: Outline) -> str:
    name, names = outline.spell(path), list(map(outline.spell, outline.states))
    if name in names:
        return f" In a hierarchical machine, `{outline.separator}` separates nested names."
    return did_you_mean(name, names)


def every_state_is_reachable(reach: Reachability) -> Iterator[StructureFault | Inconclusive]:
    """Some run from the start leads to each state."""
    outline = reach.outline
    reached, missed = reach.entered, [p for p in outline.states if p not in reach.entered]
    if missed and (why := reach.model.missing_steps()):
        yield Inconclusive(why)
        return
    if not reach.is_whole and not reach.model.ruled_out.issuperset(missed):
        missed = [path for path in missed if path in reach.model.ruled_out]
        yield UNFINISHED
    into: dict[Path, list[TransitionRow]] = defaultdict(list)
    for row in outline.rows:
        for path in set(lineage(outline.target(row))) - set(lineage(row.origin)):
            into[path].append(row)
    begun = {row for _, firing in reach.edges if not firing.error for row in firing.taken}
    for path in missed:
        why = "no transition leads to it"
        if cut_short := next((row for row in into[path] if row in begun), None):
            # A callback that always raises mostly stands for something outside that is missing.
            yield Inconclusive(
                f"`{outline.describe(cut_short)}` is taken, but something always cuts it short"
                f" before `{outline.spell(path)}`; if an outside call raises, give its `outcomes`"
            )
            continue
        if rows := into[path]:
            why = f"the way in is {some(map(outline.describe, rows))}, which no run takes"
        elif len(path) > 1 and path[:-1] not in reached:
            why = f"nor can `{outline.spell(path[:-1])}`"
        yield StructureFault(f"`{outline.spell(path)}` cannot be reached: {why}.", about=(path,))


def no_trigger_crashes(reach: Reachability) -> Iterator[StructureFault | Inconclusive]:
    """No trigger raises that has a transition from where the machine is."""
    outline, told = reach.outline, set[object]()
    for source, firing in reach.edges:
        rows = (firing.taken or firing.refused)[-1:]
        # `states_exist` tells of a destination that is no state.
        is_known = any(outline.target(row) not in outline.states for row in firing.taken)
        if firing.error and firing.guess and not is_known:
            at = outline.spell_all(reach.nodes[source])
            yield Inconclusive(f"in `{at}`, `{firing.trigger}()` {firing.error}, if {firing.guess}")
        elif firing.error and not is_known and (rows or firing.error) not in told:
            told.add(rows or firing.error)
            culprit = outline.describe(rows[0]) if rows else f"{firing.trigger}()"
            culprit = "it" if firing.trigger.startswith("(") else f"`{culprit}`"
            yield StructureFault(f"Here {culprit} {firing.error}", source, firing, about=rows)
    if not reach.is_whole:
        yield UNFINISHED
