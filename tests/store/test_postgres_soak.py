"""The short version of the fault run: real workers, real signals and a real crash of the server."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from cluster import PASSWORD, Missing, program

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "postgres_faults.py"


def test_every_turn_is_answered_once_through_every_kind_of_fault(pytestconfig):
    try:
        program("initdb")
    except Missing as missing:
        pytest.skip(f"needs PostgreSQL: {missing}")
    workers = 4 if pytestconfig.getoption("thorough") else 2
    load = f"--workers={workers}", f"--in-flight={6 * workers}"
    size = "--turns=200", "--rounds=1", "--lease-ms=2000", *load
    run = subprocess.run(
        [sys.executable, SCRIPT, *size], capture_output=True, text=True, timeout=600
    )
    assert run.returncode == 0, run.stdout + run.stderr
    rows = re.findall(r"\| (\w.*?) +\| +([\d,]+) \|", run.stdout)
    counts = {name: int(count.replace(",", "")) for name, count in rows}
    assert counts["completed"] == counts["turns"] >= 200
    assert sum(name.startswith("faults: ") for name in counts) == 7
    assert counts["interruptions by crash"] and counts["calls ok"]
    assert "cannot write" in run.stderr
    assert PASSWORD not in run.stderr and "Traceback" not in run.stderr
