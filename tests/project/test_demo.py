"""`turnproof demo`, as a user runs it."""

import os
import re
import subprocess
import sys

import pytest

from turnproof.cli.demo_worker import ANSWERS


def test_both_messages_are_answered_and_nothing_is_left_behind(tmp_path):
    result = subprocess.run(
        [sys.executable, "-c", "from turnproof.cli.main import main; main()", "demo"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        timeout=180,
    )
    assert (result.returncode, result.stderr) == (0, "")
    scenes = result.stdout.split("2. A model")
    causes = "its worker is found dead", "silent too long"
    for scene, cause, answer in zip(scenes, causes, ANSWERS.values(), strict=True):
        assert answer in scene
        assert re.search(f"the stream opens\n.*{cause}", scene)
    assert list(tmp_path.iterdir()) == []
    for pid in re.findall(r"process (\d+)", result.stdout):
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)
