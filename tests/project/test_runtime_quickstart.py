import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, Path(__file__).parents[2] / "examples" / "quickstart.py"]


def test_the_quickstart_finishes_its_turn_after_a_kill(tmp_path):
    with subprocess.Popen(COMMAND, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as first:
        assert first.stdout.readline() == "status running\n"
        first.kill()
    lines = subprocess.check_output(COMMAND, cwd=tmp_path, text=True, timeout=120).splitlines()
    assert lines[-2:] == ["end completed", "You said: Hi"]
