"""Times `turnproof audit` against plain `json.loads` on logs built from the recordings.

    python benchmarks/audit.py [TURNS...] [--form lines|tail|array]

Both run as child processes, and the figures are their CPU time and peak memory. Needs Unix.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

RECORDINGS = Path(__file__).parents[1] / "tests/data/recordings"
FIVE_DAYS_MS = 5 * 24 * 3_600_000
TURNS_IN_FIVE_DAYS = 110_000
# The share of turns whose client left in the field report. Here each of them is an incident.
INCIDENT_SHARE = 0.22

AUDIT = "from turnproof.cli.main import main; main()"
JSON_LOADS = """
import json, sys
for line in open(sys.argv[1], encoding="utf-8"):
    json.loads(line)
"""


class Scenario(NamedTuple):
    events: list[dict]
    verdict: str | None


class Usage(NamedTuple):
    cpu_s: float
    peak_mb: float


def scenarios() -> Iterator[Scenario]:
    for name, expected in json.loads((RECORDINGS / "expected.json").read_text()).items():
        if not name.endswith(".tail.jsonl"):
            events = [json.loads(line) for line in (RECORDINGS / name).read_text().splitlines()]
            yield Scenario(events, expected["incident"] and expected["incident"]["verdict"])


def choose_turns(turns: int) -> list[Scenario]:
    faulty = [scenario for scenario in scenarios() if scenario.verdict]
    quiet = [scenario for scenario in scenarios() if not scenario.verdict]
    rng = random.Random(0)
    return [rng.choice(faulty if rng.random() < INCIDENT_SHARE else quiet) for _ in range(turns)]


def records(turns: list[Scenario], form: str) -> Iterator[dict]:
    """Each turn gets an instance and a time of its own, so that no two events are alike."""
    for number, turn in enumerate(turns):
        shift_ms = number * FIVE_DAYS_MS // TURNS_IN_FIVE_DAYS
        events = [
            {**event, "name": f"session-{number:028x}", "timestamp": event["timestamp"] + shift_ms}
            for event in turn.events
        ]
        if form == "tail":
            entries = [{"message": event, "channel": "agents:chat"} for event in events]
            yield {"outcome": "ok", "diagnosticsChannelEvents": entries, "logs": []}
        else:
            yield from events


def write_log(log: Path, turns: list[Scenario], form: str) -> None:
    encode = json.JSONEncoder(separators=(",", ":")).encode
    start, between, end = ("[", ",", "]\n") if form == "array" else ("", "\n", "\n")
    with log.open("w", encoding="utf-8") as file:
        for number, record in enumerate(records(turns, form)):
            file.write((between if number else start) + encode(record))
        file.write(end)


def measure(output: Path, code: str, *arguments: str) -> Usage:
    with output.open("w") as file:
        child = subprocess.Popen([sys.executable, "-c", code, *arguments], stdout=file)
        _, _, usage = os.wait4(child.pid, 0)
    maxrss_unit_bytes = 1 if sys.platform == "darwin" else 1024
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * maxrss_unit_bytes / 1e6)


def benchmark(count: int, form: str) -> str:
    turns = choose_turns(count)
    with TemporaryDirectory() as folder:
        log, output = Path(folder, "log"), Path(folder, "output")
        write_log(log, turns, form)
        size_mb = log.stat().st_size / 1e6
        baseline = measure(output, JSON_LOADS, str(log))
        audit = measure(output, AUDIT, "audit", "--json", str(log))
        result = json.loads(output.read_text())
    found = sorted(incident["verdict"] for incident in result["incidents"])
    assert found == sorted(turn.verdict for turn in turns if turn.verdict)
    assert result["events"] == sum(len(turn.events) for turn in turns)
    return (
        f"{count:,} turns as {form}: {size_mb:,.0f} MB, {result['events']:,} events,"
        f" {len(found):,} incidents; json.loads {baseline.cpu_s:.1f} s, audit {audit.cpu_s:.1f} s,"
        f" ratio {audit.cpu_s / baseline.cpu_s:.2f}, peak {audit.peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = [TURNS_IN_FIVE_DAYS, 10 * TURNS_IN_FIVE_DAYS]
    parser.add_argument("turns", nargs="*", type=int, default=sizes)
    parser.add_argument("--form", choices=["lines", "tail", "array"], default="lines")
    options = parser.parse_args()
    for count in options.turns:
        print(benchmark(count, options.form), flush=True)
