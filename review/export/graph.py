"""Exports a plain machine's reachable graph for other tools.

The steps are those that the search found. A tool that reads them witnesses no more than that a
forbidden one can be reached.
"""

from collections.abc import Iterator

from ...checker.checking import MAX_STATES, whole_graph
from ...checker.machine.final_states import FinalStates
from ...checker.machine.firing import Firing
from ...checker.machine.reachability import Reachability
from ...checker.machine.subject import MachineSubject
from ...model import DesignError
from .names import plain as identifier

RULES = ("no_trigger_crashes", "final_states_are_never_left")


def promela(machine: MachineSubject) -> str:
    reach = _reach(machine)
    names, starts = _names(reach), reach.graph.starts
    lines = [f"/* {identifier(machine.name)}, with each condition going either way. */"]
    lines += [f"bool {rule} = true;" for rule in RULES]
    lines += ["active proctype machine() {", "  if", *(f"  :: goto {names[n]}" for n in starts)]
    lines.append("  fi;")
    options: list[list[str]] = [[] for _ in names]
    for source, firing, target, broken in _steps(reach):
        asserts = "".join(f"{rule} = false; assert({rule}); " for rule in broken)
        told = f'printf("{identifier(firing.trigger)}\\n")'
        options[source].append(f"  :: {told}; {asserts}goto {names[target]}")
    for name, onward in zip(names, options, strict=True):
        lines += [f"{name}:", "  if", *(onward or ["  :: goto stop"]), "  fi;"]
    return "\n".join([*lines, "stop:", "  skip", "}"])


def smt2(machine: MachineSubject) -> str:
    reach = _reach(machine)
    names = _names(reach)
    lines = [f"; {identifier(machine.name)}: sat means that these hold: {', '.join(RULES)}"]
    lines += ["(set-logic HORN)", *(f"(declare-fun {name} () Bool)" for name in names)]
    lines += (f"(assert {name})" for name in names[: len(reach.outline.starts)])
    for source, firing, target, broken in _steps(reach):
        lines.append(
            f"(assert (=> {names[source]} {names[target]})) ; {identifier(firing.trigger)}"
        )
        lines += (f"(assert (=> {names[source]} false)) ; {rule}" for rule in broken)
    return "\n".join([*lines, "(check-sat)"])


def _reach(machine: MachineSubject) -> Reachability:
    if machine.settings:
        raise DesignError(
            f"this format would lose the data and the properties of {machine.name}:"
            " use --format graphml, or name the Spec's factory to export the machine alone"
        )
    return Reachability(whole_graph(machine, machine.models[0], MAX_STATES))


def _names(reach: Reachability) -> list[str]:
    spelt = map(reach.outline.spell_all, reach.nodes)
    return [f"s{number}_{identifier(name)[:60]}" for number, name in enumerate(spelt)]


def _steps(reach: Reachability) -> Iterator[tuple[int, Firing, int, list[str]]]:
    """Yields each step with the rules that it breaks."""
    endings = FinalStates(reach.outline)
    for source, before in enumerate(reach.nodes):
        for firing, target in reach.graph.steps(source):
            faults = zip(RULES, (firing.error, endings.left(before, firing)), strict=True)
            if firing.taken or firing.error:
                yield source, firing, target, [rule for rule, fault in faults if fault]
