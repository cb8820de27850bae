"""The check against real runs, on random Specs of each feature. Exits 1 if any verdict is wrong.

Run: python benchmarks/random_specs.py [--seeds 600] [--first 0]
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from support import print_table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))  # ahead of this file

from random_specs.trials import Trial, trial  # pyright: ignore[reportMissingImports]
from random_specs.writing import FEATURES, Plan  # pyright: ignore[reportMissingImports]


def counts(each: Trial) -> dict[str, int]:
    return {
        "Specs": 1,
        "Oracle exhaustive": each.oracle.is_exhaustive,
        "Both hold": len(each.said("holds") - each.wrong_passes),
        "Both violated": len(each.said("violated") - each.unconfirmed),
        "Violated, beyond the oracle": len(each.unconfirmed - each.false_alarms),
        "No verdict": len(each.said("unknown")),
        "Wrong pass": len(each.wrong_passes),
        "False alarm": len(each.false_alarms),
    }


def report(trials: list[Trial]) -> bool:
    """Whether no verdict was wrong."""
    columns = list(counts(trials[0]))
    groups = {f.name: [t for t in trials if t.feature == f.name] for f in FEATURES}
    rows = [
        (name, *(f"{sum(counts(each)[column] for each in group):,}" for column in columns))
        for name, group in (groups | {"all": trials}).items()
    ]
    print_table(("Feature", *columns), *rows)
    wrong = {t.seed: sorted(t.wrong_passes) for t in trials if t.wrong_passes}
    false = {t.seed: sorted(t.false_alarms) for t in trials if t.false_alarms}
    print(f"\nWrong passes: {wrong or 'none'}\nFalse alarms: {false or 'none'}")
    print("Specs with a property that has no verdict, by the first reason:")
    reasons = Counter((t.feature, t.doubts[0]) for t in trials if t.doubts)
    for (feature, why), count in reasons.most_common():
        print(f"{count:6,}  {feature}: {why}")
    return not (wrong or false)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=600, help="how many")
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--show", type=int, metavar="SEED", help="print that model's source")
    options = parser.parse_args()
    if options.show is not None:
        print(Plan(options.show).source, end="")
        return
    with TemporaryDirectory() as folder:
        trials = [trial(options.first + number, folder) for number in range(options.seeds)]
    is_right = report(trials)
    print(f"Seconds of CPU: {time.process_time():.0f}")
    sys.exit(0 if is_right else 1)


if __name__ == "__main__":
    main()
