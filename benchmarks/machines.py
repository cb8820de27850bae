"""Whether the time to check a plain machine grows in proportion to its size."""

import argparse
import time
from functools import partial
from random import Random

from support import print_table
from transitions import Machine
from transitions.extensions import HierarchicalMachine

from turnproof.properties import check

TRIGGERS = 5  # each with a guarded transition and a fallback, so ten transitions a state
GROUP = 10


class Model:
    ready = True

    def log(self) -> None: ...


def build(size: int, nested: bool = False, faulty: bool = False) -> Machine:
    """A chain with random ways back. If `faulty`, every state is a trap with a misspelt way out."""
    rng = Random(size)
    if nested:
        children = [f"s{number}" for number in range(GROUP - 1)]
        states = [{"name": f"g{n}", "children": children} for n in range(size // GROUP)]
        names = [g["name"] + child for g in states for child in ("", *(f"_{c}" for c in children))]
    else:
        states = names = [f"s{number}" for number in range(size)]
    kind = HierarchicalMachine if nested else Machine
    end = {"name": "end", "final": True}
    machine = kind(Model(), [*states, end], initial=names[0], auto_transitions=False)
    for number, (name, onward) in enumerate(zip(names, [*names[1:], "end"], strict=True)):
        for trigger in range(TRIGGERS):
            back = names[rng.randint(0, number)]
            dest = onward if trigger == 0 else back
            if faulty and (trigger == 1 or dest == "end"):
                dest = f"{name}x"
            machine.add_transition(f"t{trigger}", name, dest, conditions="ready", after="log")
            machine.add_transition(f"t{trigger}", name, back)
    return machine


def seconds(machine: Machine, expected: str) -> float:
    started_s = time.process_time()
    result = check(machine)
    assert result.outcome == expected and str(result), result.headline
    return time.process_time() - started_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 250, 500, 1000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    kinds = {
        "Flat": (build, "holds"),
        "Hierarchical": (partial(build, nested=True), "holds"),
        "Flat, two faults a state": (partial(build, faulty=True), "violated"),
    }
    rows = []
    for size in options.sizes:
        transitions, cells = size * TRIGGERS * 2, []
        for builder, expected in kinds.values():
            machine = builder(size)
            best_s = min(seconds(machine, expected) for _ in range(options.runs))
            cells.append(f"{best_s:.2f} s ({best_s / transitions * 1e6:.0f} µs)")
        rows.append((f"{size:,}", f"{transitions:,}", *cells))
    print_table(("States", "Transitions", *kinds), *rows)


if __name__ == "__main__":
    main()
