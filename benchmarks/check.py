"""Time and peak memory of `turnproof check`. Run: python benchmarks/check.py [ARGUMENTS]"""

import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 3


def main() -> None:
    command = [Path(sys.executable).with_name("turnproof"), "check", "--json", *sys.argv[1:]]
    seconds, result = [], {}
    for _ in range(RUNS):
        started = time.perf_counter()
        result = json.loads(subprocess.run(command, capture_output=True).stdout)
        seconds.append(time.perf_counter() - started)
    for search in result["searches"]:
        print(f"{search['bounds']}: {search['states']:,} states, {search['edges']:,} edges")
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{result['outcome']}: median {statistics.median(seconds):.1f} s, peak {peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
