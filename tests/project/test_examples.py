import subprocess
import sys
from pathlib import Path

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
