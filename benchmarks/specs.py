"""Two-phase commit: `turnproof check`, beside a bare loop over the same machine, and beside SPIN.

Run: python benchmarks/specs.py [--managers N] [--runs N] [--alone]

Each starts as a new process, and all must find the same number of states.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from support import ROOT, print_table

SPEC = "from classics import two_phase_commit\nspec = two_phase_commit({size})\n"
LOOP = """
from classics import two_phase_commit

spec = two_phase_commit({size})
m = spec.factory()
events = m.machine.events
calls = [(events[name], each) for name in events for each in spec.arguments.get(name, [()])]


def saved():
    return m.state, tuple(m.managers), frozenset(m.votes_sent), frozenset(m.votes_counted)


states = [saved()]
seen = set(states)
for state, managers, sent, counted in states:
    for event, arguments in calls:
        if state in event.transitions:
            m.state, m.managers = state, list(managers)
            m.votes_sent, m.votes_counted = set(sent), set(counted)
            event.trigger(m, *arguments)
            if (after := saved()) not in seen:
                seen.add(after)
                states.append(after)
print(len(states), "states")
"""
OF_A_MANAGER = """
  :: d_step {{ state == 0 && sent[{n}] -> counted[{n}] = 1 }}
  :: d_step {{ manager[{n}] == 0 -> manager[{n}] = 1; sent[{n}] = 1 }}
  :: d_step {{ manager[{n}] == 0 || state == 2 -> manager[{n}] = 3 }}
  :: d_step {{ state == 1 -> manager[{n}] = 2 }}"""
PROMELA = """
byte state, manager[{size}];
bool sent[{size}], counted[{size}];
active proctype commit() {{
  do
  :: d_step {{ state == 0 && {all_counted} -> state = 1 }}
  :: d_step {{ state == 0 -> state = 2 }}
  :: d_step {{ ({committed}) && ({aborted}) -> assert(false) }}{steps}
  od
}}
"""


def promela(size: int) -> str:
    def joined(word: str, each: str) -> str:
        return word.join(each.format(n=n) for n in range(size))

    return PROMELA.format(
        size=size,
        all_counted=joined(" && ", "counted[{n}]"),
        committed=joined(" || ", "manager[{n}] == 2"),
        aborted=joined(" || ", "manager[{n}] == 3"),
        steps=joined("", OF_A_MANAGER),
    )


def timed(command: list[str], folder: str) -> tuple[float, float, int]:
    """Seconds, peak megabytes and states."""
    path = os.pathsep.join([str(ROOT / "examples"), os.environ.get("PYTHONPATH", "")])
    environment, started = os.environ | {"PYTHONPATH": path}, time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as child:
        output = child.stdout.read().decode() if child.stdout else ""
        *_, usage = os.wait4(child.pid, 0)
    states = re.findall(r"([\d,]+) states\b", output)[0].replace(",", "")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, int(states)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--managers", type=int, default=6)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave out the loop and SPIN")
    options = parser.parse_args()
    check = [str(Path(sys.executable).with_name("turnproof")), "check", "spec.py:spec"]
    commands = {"turnproof check": [*check, "--max-states", "100000000"]}
    if not options.alone:
        commands["The bare loop"] = [sys.executable, "-c", LOOP.format(size=options.managers)]
        commands["spin -run, compiling included"] = ["spin", "-run", "commit.pml"]
    with TemporaryDirectory() as folder:
        Path(folder, "spec.py").write_text(SPEC.format(size=options.managers))
        Path(folder, "commit.pml").write_text(promela(options.managers))
        runs = [[timed(each, folder) for each in commands.values()] for _ in range(options.runs)]
    if len(counts := {states for run in runs for *_, states in run}) > 1:
        sys.exit(f"the searches differ: {counts}")
    medians = [[*map(statistics.median, zip(*of, strict=True))] for of in zip(*runs, strict=True)]
    rows = (
        (name, f"{seconds:.1f} s", f"{medians[0][0] / seconds:.2f}", f"{megabytes:.0f} MB")
        for name, (seconds, megabytes, _) in zip(commands, medians, strict=True)
    )
    print_table((f"{counts.pop():,} states", "Time", "The check over it", "Peak memory"), *rows)


if __name__ == "__main__":
    main()
