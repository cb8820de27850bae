"""Time from an edit to a safety verdict, beside SPIN. Run: python benchmarks/spin.py [DESIGN]

Both sides start as new processes and search the same states, which this checks.
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

RUNS = 3
EXPLORE = """
import sys
from turnproof.checker.checking import MAX_STATES, whole_graph
from turnproof.properties import load_design
from turnproof.properties.explorer.bounds import exported_bounds
from turnproof.properties.subject import DesignSubject

design = load_design(sys.argv[1])
subject = DesignSubject(design, [exported_bounds(design)])
print(len(whole_graph(subject, subject.models[0], MAX_STATES).states), "states, stored")
"""


def main() -> None:
    design = sys.argv[1] if len(sys.argv) > 1 else "default"
    turnproof = Path(sys.executable).with_name("turnproof")
    seconds: dict[str, list[float]] = defaultdict(list)

    def timed(name: str, *command: str | Path, cwd: str | None = None) -> str:
        started = time.perf_counter()
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True)
        seconds[name].append(time.perf_counter() - started)
        return done.stdout

    counts = set()
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as folder:
            ours = timed("the explorer", sys.executable, "-c", EXPLORE, design)
            model = timed("export", turnproof, "export", design, "--format", "promela")
            Path(folder, "model.pml").write_text(model)
            theirs = timed("spin -run", "spin", "-run", "-c0", "model.pml", cwd=folder)
            timed("its search alone", "./pan", "-c0", cwd=folder)
        counts |= {re.findall(r"(\d+) states, stored", output)[0] for output in (ours, theirs)}
    if len(counts) > 1:
        sys.exit(f"the searches differ: {' and '.join(counts)} states")

    median = {name: statistics.median(times) for name, times in seconds.items()}
    print(f"{design}: {int(counts.pop()):,} states, medians of {RUNS} runs")
    for name, value in median.items():
        print(f"{name:17} {value:6.2f} s  {value / median['spin -run']:5.2f} x spin -run")


if __name__ == "__main__":
    main()
