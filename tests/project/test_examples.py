import re
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from turnproof.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name, cwd):
    done = subprocess.run(
        [sys.executable, EXAMPLES / name], cwd=cwd, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_own_store_recovers_a_crash_and_refuses_the_late_write(tmp_path):
    lines = run("own_store.py", tmp_path)
    assert lines[2].split() == ["crash", "->", "recovering"]
    assert "completed: Hello, world." in lines
    assert lines[-1] == "refused: a turn in state completed takes no chunk"


def test_the_check_finds_a_finish_that_races_a_steering_message():
    wrong, mended = (
        CliRunner().invoke(main, ["check", f"{EXAMPLES / 'steering.py'}:{name}"])
        for name in ("inbox", "mended")
    )
    assert (wrong.exit_code, mended.exit_code) == (1, 0)
    assert re.findall(r"\d\. (\w+)\(\)", wrong.output) == ["request", "steer", "finish"]
