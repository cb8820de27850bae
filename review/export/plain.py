"""What a plain machine can reach, for other tools.

The steps are those that the search found. A tool that reads them witnesses no more than that a
forbidden one can be reached.
"""

from collections.abc import Iterator

import networkx as nx

from ...model import DesignError
from ...properties.checking import MAX_STATES
from ...properties.plain.checking import explore_plain, whole_reach
from ...properties.plain.endings import Endings
from ...properties.plain.reach import Edge, Reach
from ...properties.plain.subject import Plain
from ..ci import writable
from .names import plain as identifier

MOST_NODES = 50_000  # more than a viewer shows, and soon reached by a count that has no end


def graphml(machine: Plain) -> str:
    explored = explore_plain(machine, MOST_NODES)
    graph = nx.MultiDiGraph(name=machine.name)
    for node, data in explored.nodes(data=True):
        values = {f"model.{name}": _plain(value) for name, value in data.get("values", {}).items()}
        graph.add_node(node, label=data["state"], start=data.get("start", node == 0), **values)
    for number, (source, target, data) in enumerate(explored.edges(data=True)):
        if machine.spec:
            more = {"arguments": ", ".join(map(repr, data["arguments"]))}
        else:
            more = {"transitions": "; ".join(data["transitions"])}
        graph.add_edge(source, target, key=f"e{number}", label=data["trigger"], **more)
    return writable("\n".join(nx.generate_graphml(graph)))


def promela(machine: Plain) -> str:
    reach = _reach(machine)
    names, starts = _names(reach), range(len(reach.outline.starts))
    lines = [f"/* {identifier(machine.name)}, with each condition going either way. */"]
    lines += [f"bool {rule} = true;" for rule in RULES]
    lines += ["active proctype machine() {", "  if", *(f"  :: goto {names[n]}" for n in starts)]
    lines.append("  fi;")
    options: list[list[str]] = [[] for _ in names]
    for edge, broken in _steps(reach):
        asserts = "".join(f"{rule} = false; assert({rule}); " for rule in broken)
        told = f'printf("{identifier(edge.firing.trigger)}\\n")'
        options[edge.source].append(f"  :: {told}; {asserts}goto {names[edge.target]}")
    for name, onward in zip(names, options, strict=True):
        lines += [f"{name}:", "  if", *(onward or ["  :: goto stop"]), "  fi;"]
    return "\n".join([*lines, "stop:", "  skip", "}"])


def smt2(machine: Plain) -> str:
    reach = _reach(machine)
    names = _names(reach)
    lines = [f"; {identifier(machine.name)}: sat means that these hold: {', '.join(RULES)}"]
    lines += ["(set-logic HORN)", *(f"(declare-fun {name} () Bool)" for name in names)]
    lines += (f"(assert {name})" for name in names[: len(reach.outline.starts)])
    for edge, broken in _steps(reach):
        source, trigger = names[edge.source], identifier(edge.firing.trigger)
        lines.append(f"(assert (=> {source} {names[edge.target]})) ; {trigger}")
        lines += (f"(assert (=> {source} false)) ; {rule}" for rule in broken)
    return "\n".join([*lines, "(check-sat)"])


FORMATS = {"graphml": graphml, "smt2": smt2, "promela": promela}
RULES = ("no_trigger_crashes", "final_states_are_never_left")


def _plain(value: object) -> object:
    return value if type(value) in (int, bool) else str(value)


def _reach(machine: Plain) -> Reach:
    if machine.spec:
        raise DesignError(
            f"this format would lose the data and the properties of {machine.name}:"
            " use --format graphml, or name the Spec's factory to export the machine alone"
        )
    return whole_reach(machine.outline, MAX_STATES)


def _names(reach: Reach) -> list[str]:
    spelt = map(reach.outline.spell_all, reach.nodes)
    return [f"s{number}_{identifier(name)[:60]}" for number, name in enumerate(spelt)]


def _steps(reach: Reach) -> Iterator[tuple[Edge, list[str]]]:
    """Each with the rules that it breaks."""
    endings = Endings(reach.outline)
    for edge in (edge for edge in reach.edges if edge.firing.taken or edge.firing.error):
        faults = edge.firing.error, endings.left(reach.nodes[edge.source], edge.firing)
        yield edge, [rule for rule, fault in zip(RULES, faults, strict=True) if fault]
