"""The check against firing the real machine, on random ones. Exits 1 if any verdict is wrong.

Run: python benchmarks/random_machines.py [--seeds 5000] [--first 0]
"""

import argparse
import gc
import re
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from support import print_table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))  # ahead of this file

from random_machines.plans import Plan
from random_machines.trials import Trial, trial
from random_machines.writing import source

OUTCOMES = {
    "holds": "holds",
    "violated": "violated",
    "unknown": "no verdict",
    "refused": "refused",
}
ORACLE = {False: "Oracle: holds", True: "Oracle: broken", None: "Oracle cannot tell"}
KINDS = {False: "Plain", True: "Spec"}

Cell = tuple[bool, str, bool | None]


def table(heading: str, counts: Counter[Cell]) -> None:
    rows = [
        (f"{kind}, {words}", *(f"{counts[is_spec, outcome, said]:,}" for said in ORACLE))
        for is_spec, kind in KINDS.items()
        for outcome, words in OUTCOMES.items()
        if any(counts[is_spec, outcome, said] for said in ORACLE)
    ]
    print_table((heading, *ORACLE.values()), *rows)
    print()


def report(trials: list[Trial]) -> bool:
    """Whether no verdict was wrong."""
    table("Machines", Counter((t.is_spec, t.outcome, t.is_faulty) for t in trials))
    verdicts = ((t, name, outcome) for t in trials for name, outcome in t.verdicts.items())
    table("Properties", Counter((t.is_spec, says, t.faults.get(n)) for t, n, says in verdicts))
    wrong = [t.seed for t in trials if t.wrong_passes]
    false = [t.seed for t in trials if t.false_alarms]
    print(f"Wrong passes: {len(wrong)} {wrong or ''}")
    print(f"False alarms: {len(false)} {false or ''}")
    print("Machines with a property that has no verdict, by the first reason:")
    reasons = Counter(in_general(t.doubts[0]) for t in trials if t.doubts)
    for why, count in reasons.most_common():
        print(f"{count:6,}  {why}")
    return not (wrong or false)


def in_general(why: str) -> str:
    """Without the names that are a single machine's."""
    why = re.sub(r" \(\S+:\d+\)|(?<=raise \w{5}).*", "", why)
    why = re.sub(r"^(a trigger|\w+)(?= changes)", "X", why)
    return re.sub(r"`.*?`|\b(go|stop|turn|to_\w+|s\d+)\b", "X", why)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5_000, help="how many")
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--show", type=int, metavar="SEED", help="print that machine's source")
    options = parser.parse_args()
    if options.show is not None:
        print(source(Plan(options.show)), end="")
        return
    gc.set_threshold(50_000, 20, 20)  # Each machine leaves many cycles behind.
    with TemporaryDirectory() as folder:
        trials = [trial(options.first + number, folder) for number in range(options.seeds)]
    is_right = report(trials)
    print(f"Seconds of CPU: {time.process_time():.0f}")
    sys.exit(0 if is_right else 1)


if __name__ == "__main__":
    main()
