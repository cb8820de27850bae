"""Finds the models whose triggers may come, in what a Spec's factory gives."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from transitions import Machine

from ..machine.bindings import binding_of
from ..machine.discovery import find_machine, is_machine, machines_in, models_of
from ..machine.outline import Configuration, Outline, Path, StateNode
from .values import attributes_of


class Member(NamedTuple):
    name: str
    """Empty if it is the only one."""
    model: Any
    machine: Machine


def members_in(given: Any, factory: str) -> tuple[Any, list[Member]]:
    """Returns the object that properties are given, and the models that have triggers."""
    members = list(_members(given, ""))
    if not members:
        find_machine(lambda: given, factory)  # which says what is wrong
    members = list({(id(each.model), id(each.machine)): each for each in members}.values())
    models = list({id(each.model): each.model for each in members}.values())
    if len(members) == 1:
        return members[0].model if is_machine(given) else given, [members[0]._replace(name="")]
    names = [each.name or _name_of(each, len(models)) for each in members]
    counts, seen = Counter(names), Counter[str]()
    for at, name in enumerate(names):
        seen[name] += 1
        members[at] = members[at]._replace(name=f"{name}{seen[name]}" if counts[name] > 1 else name)
    is_only_a_machine = is_machine(given) and not any(given is model for model in models)
    return models if is_only_a_machine else given, members


def _members(value: Any, name: str, depth: int = 0) -> Iterator[Member]:
    machines = list(machines_in(value).values())
    if is_machine(value):  # which may be its own model, and a further machine's too
        machines += (each for each in _bound_to(value) if each is not value)
    own = [each for each in machines if any(model is value for model in models_of(each))]
    if own and not (is_machine(value) and len(value.models) > 1):
        yield from (Member(name, value, machine) for machine in own)
    elif machines:
        for machine in machines:
            yield from (Member(name, model, machine) for model in [*models_of(machine)] or [value])
    elif depth < 2 and not callable(value):
        held = value if isinstance(value, dict) else attributes_of(value)
        unnamed = value if isinstance(value, list | tuple) else ()
        for key, each in (*held.items(), *((name, each) for each in unnamed)):
            yield from _members(each, key if isinstance(key, str) else name, depth + 1)


def _bound_to(model: object) -> Iterator[Machine]:
    yield from (b.machine for b in map(binding_of, attributes_of(model).values()) if b)


def _name_of(member: Member, models: int) -> str:
    return member.machine.model_attribute if models == 1 else type(member.model).__name__.lower()


def side_by_side(members: Sequence[Member], outlines: Sequence[Outline]) -> Outline:
    """Returns one outline, in which each member is a parallel region."""
    if len(members) == 1:
        return outlines[0]
    states: dict[Path, StateNode] = {}
    rows, start = [], ()
    for (name, *_), outline in zip(members, outlines, strict=True):
        first = tuple(dict.fromkeys(path[0] for path in outline.starts[-1]))
        states[name,] = StateNode((name,), name, False, first, outline.callbacks, outline.machine)
        states |= {(name, *p): replace(n, path=(name, *p)) for p, n in outline.states.items()}
        for row in outline.rows:
            dest = row.dest and outline.target(row)
            rows.append(replace(row, scope=(name,), source=row.origin, dest=dest))
        start += within(name, outline.starts[-1])
    return replace(
        outlines[0], separator=".", states=states, rows=(*rows,), starts=(start,), callbacks=()
    )


def within(name: str, configuration: Configuration) -> Configuration:
    return tuple((name, *path) for path in configuration) if name else configuration
