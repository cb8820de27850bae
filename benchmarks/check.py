"""Time and peak memory of `turnproof check`, as a ratio to an earlier commit in the same run.

Run: python benchmarks/check.py [--against COMMIT] [--runs N] [-- ARGUMENTS OF CHECK]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from support import print_table, unpack

MAIN = "from turnproof.cli.main import main; main()"


class Timing(NamedTuple):
    seconds: float
    peak_mb: float
    result: dict[str, Any]


def timed(folder: Path, arguments: list[str]) -> Timing:
    command = [sys.executable, "-c", MAIN, "check", "--json", *arguments]
    environment, started = os.environ | {"PYTHONPATH": str(folder)}, time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as child:
        output = child.stdout.read() if child.stdout else b""
        *_, usage = os.wait4(child.pid, 0)
    return Timing(time.perf_counter() - started, usage.ru_maxrss / 1024, json.loads(output))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="ae1fdcc", metavar="COMMIT")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("arguments", nargs="*")
    options = parser.parse_args()
    timings: dict[str, list[Timing]] = {options.against: [], "HEAD": []}
    with TemporaryDirectory() as scratch:
        for commit in timings:
            unpack(commit, Path(scratch, commit))
        for _ in range(options.runs):
            for commit, taken in timings.items():
                taken.append(timed(Path(scratch, commit), options.arguments))

    for search in timings["HEAD"][0].result["searches"]:
        print(f"{search['bounds']}: {search['states']:,} states, {search['edges']:,} edges")
    seconds = {name: statistics.median(t.seconds for t in taken) for name, taken in timings.items()}
    rows = [
        (
            name,
            taken[0].result["outcome"],
            f"{seconds[name]:.1f}",
            f"{seconds[name] / seconds[options.against]:.2f}",
            f"{max(t.peak_mb for t in taken):,.0f}",
        )
        for name, taken in timings.items()
    ]
    print_table(("Commit", "Outcome", "Median s", "Ratio", "Peak MB"), *rows)


if __name__ == "__main__":
    main()
