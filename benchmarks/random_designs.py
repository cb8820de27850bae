"""The check against an oracle, on random designs. Exits 1 if it passed a faulty one.

Run: python benchmarks/random_designs.py --out FILE [--seeds 0-999] [--jobs N] [--sample N]
"""

import argparse
import gc
import json
import statistics
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from support import print_table

from turnproof.checker.checking import TIMEOUT_MS
from turnproof.model import Design, DesignError
from turnproof.properties import check

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))  # ahead of this file

from oracle import fault_in_running, fault_of, replays
from random_designs import edits_what_is_stored, generated, kinds, source

OUTCOMES = ("holds", "violated", "unknown", "refused", "crashed", "skipped")

Trial = dict[str, Any]


def trial(seed: int, timeout_ms: int, sample: int) -> Trial:
    with TemporaryDirectory() as folder:  # the check reads the design's source
        try:
            design = generated(seed, folder)
        except DesignError as error:  # what cannot be loaded can be neither checked nor run
            found = {"outcome": "refused", "error": str(error), "seconds": 0}
            return {"seed": seed, "kinds": kinds(seed), "fault": str(error), **found}
        fault = fault_of(design, seed) or fault_in_running(design)
        started = time.perf_counter()
        # A wrong pass takes a fault, and it is the designs without one that are slow to check.
        is_wanted = fault or seed % sample == 0
        found = checked(design, timeout_ms) if is_wanted else {"outcome": "skipped"}
        seconds = round(time.perf_counter() - started, 2)
    gc.collect()
    return {"seed": seed, "kinds": kinds(seed), "fault": fault, **found, "seconds": seconds}


def checked(design: Design, timeout_ms: int) -> Trial:
    try:
        result = check(design, timeout_ms=timeout_ms, fail_fast=True)
        stories = [story for verdict in result.verdicts for story in verdict.counterexamples]
        return {
            "outcome": result.outcome,
            "violated": [v.name for v in result.properties if v.outcome == "violated"],
            "unknown": sorted({v.why_open for v in result.verdicts if v.outcome == "unknown"}),
            "unhandled": len(result.unhandled),
            "stories": len(stories),
            "replays": all(replays(design, story) for story in stories),
        }
    except DesignError as error:
        return {"outcome": "refused", "error": str(error)}
    except Exception:
        return {"outcome": "crashed", "error": traceback.format_exc()}


def recorded(out: Path) -> dict[int, Trial]:
    lines = out.read_text().splitlines() if out.exists() else ()
    return {each["seed"]: each for each in map(json.loads, lines)}


def record(seeds: Iterable[int], out: Path, jobs: int, try_out: Callable[[int], Trial]) -> None:
    # Fresh processes now and then, since z3's terms are kept for as long as one lives.
    with get_context("spawn").Pool(jobs, maxtasksperchild=20) as pool, out.open("a") as file:
        for done in pool.imap_unordered(try_out, seeds):
            print(json.dumps(done), file=file, flush=True)


def report(trials: list[Trial]) -> bool:
    """Whether no faulty design passed."""
    counts = Counter((each["outcome"], bool(each["fault"])) for each in trials)
    rows = [(outcome, counts[outcome, True], counts[outcome, False]) for outcome in OUTCOMES]
    print_table(("Check", "Oracle saw a fault", "Oracle saw none"), *rows)
    wrong = [t["seed"] for t in trials if t["outcome"] == "holds" and t["fault"]]
    untrue = [t["seed"] for t in trials if not t.get("replays", True)]
    undecided = [t["seed"] for t in trials if t["outcome"] in ("unknown", "crashed")]
    seconds = [t["seconds"] for t in trials if t["outcome"] != "skipped"] or [0]
    print(f"\nDesigns: {len(trials):,}")
    print(f"Wrong passes: {listed(wrong)}")
    print(f"With a story that does not replay: {listed(untrue)}")
    print(f"Without a verdict: {len(undecided) / len(seconds):.1%}, or {listed(undecided)}")
    print(f"Violated, though the oracle saw nothing: {counts['violated', False]}")
    print(f"Seconds a check: median {statistics.median(seconds):.1f}, most {max(seconds):.1f}")
    return not wrong


def listed(seeds: list[int]) -> str:
    return f"{len(seeds)} (seeds {', '.join(map(str, seeds))})" if seeds else "0"


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    if not (seeds := range(int(first), int(last or first) + 1)):
        raise ValueError(text)
    return seeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--out", type=Path, help="gets a JSON line a design; its seeds are skipped")
    job.add_argument("--show", type=int, metavar="SEED", help="print that design's source")
    parser.add_argument("--seeds", type=seed_range, default="0-999", metavar="FIRST-LAST")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--timeout-ms", type=int, default=TIMEOUT_MS, help="for each check")
    parser.add_argument(
        "--sample", type=int, default=1, metavar="N", help="check one in N designs without a fault"
    )
    parser.add_argument("--report", action="store_true", help="only sum up what --out has")
    options = parser.parse_args()
    if options.sample < 1:
        parser.error("--sample must be at least 1")
    if options.show is not None:
        print(source(options.show), end="")
        return
    known = recorded(options.out)
    missing = [seed for seed in options.seeds if seed not in known]
    missing.sort(key=edits_what_is_stored, reverse=True)  # in case the run is cut short
    if not options.report:
        try_out = partial(trial, timeout_ms=options.timeout_ms, sample=options.sample)
        record(missing, options.out, options.jobs, try_out)
    trials = [each for seed, each in sorted(recorded(options.out).items()) if seed in options.seeds]
    if not trials:
        parser.error(f"{options.out} has none of those seeds")
    sys.exit(0 if report(trials) else 1)


if __name__ == "__main__":
    main()
