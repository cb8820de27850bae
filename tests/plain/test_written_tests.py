"""`--write-test` gives a test that fails on the real code, and passes once that is mended."""

import re
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

from turnproof.cli.main import main

SOURCE = """
import time
from transitions import Machine
from transitions.extensions import LockedMachine
from turnproof.properties import Spec, always, eventually

class Payout:
    def __init__(self):
        self.sent, self.saved, self.made = 0, "due", time.time()
        self.machine = Machine(self, ["due", "paid"], "due", ignore_invalid_triggers=True)
        self.machine.add_transition("pay", "due", "paid", "in_time", before="send", after="save")

    def in_time(self, note): return time.time() - self.made <= 60
    def call_bank(self): ...
    def save(self, note): self.saved = self.state
    def send(self, note):
        self.sent += 1
        self.sent_at = time.time()
        self.call_bank()

@always
def paid_once(p): return p.sent <= 1
@always
def paid_soon(p): return not p.sent or p.sent_at - p.made < 60
@eventually
def is_paid(p): return p.state == "paid"

def spec(*properties, **options):
    return Spec(Payout, properties, arguments={"pay": [('"; import os #',)]}, **options)

race = spec(paid_once, callers=2)
crash = spec(paid_once, crashes=1, restart=lambda p: p.machine.set_state(p.saved))
outage = spec(paid_once, outcomes={"call_bank": [None, TimeoutError]})
late = spec(paid_soon)
stuck = spec(is_paid)
"""
MENDS = {
    "race": ("= Machine(", "= LockedMachine("),
    "crash": ("self.sent += 1", "self.sent = 1"),
    "outage": ('before="send", after="save"', 'after=["save", "send"]'),
    "late": ("<= 60", "< 60"),
    "stuck": ('"in_time", ', ""),
}


def check(*arguments):
    return CliRunner().invoke(main, ["check", "--max-states", "300", *map(str, arguments)])


@pytest.mark.parametrize("name", MENDS)
def test_it_fails_until_the_code_is_mended(name, tmp_path):
    file, written = tmp_path / "pay outs.py", tmp_path / "tests/test_found.py"
    file.write_text(SOURCE)
    assert check(f"{file}:{name}", "--write-test", written).exit_code == 1
    [test] = (each for key, each in runpy.run_path(written).items() if key.startswith("test_"))
    with pytest.raises(AssertionError, match="paid"):
        test()
    file.write_text(SOURCE.replace(*MENDS[name]))
    test()


def test_no_file_is_overwritten_and_none_is_written_for_a_pass(tmp_path):
    (file := tmp_path / "payouts.py").write_text(SOURCE.replace(*MENDS["late"]))
    result = check(f"{file}:race", "--write-test", file)
    assert (result.exit_code, "exists already" in result.stderr) == (2, True)
    assert check(f"{file}:late", "--write-test", tmp_path / "test_it.py").exit_code == 0
    assert not (tmp_path / "test_it.py").exists()


def test_diff_shows_a_callback_whose_body_has_changed(tmp_path):
    (old := tmp_path / "old.py").write_text(SOURCE.replace(*MENDS["crash"]))
    (new := tmp_path / "new.py").write_text(SOURCE)
    for name in "late", "Payout":
        told = CliRunner().invoke(main, ["diff", f"{old}:{name}", f"{new}:{name}"]).stdout
        assert "the body of send" in told and "+    self.sent += 1" in told


def test_the_tutorial_shows_what_the_commands_print():
    root = Path(__file__).parents[2]
    page = (root / "docs/tutorial.md").read_text(encoding="utf-8")
    shown = re.findall(r"\$ turnproof check (\S+)\n(.*?)```", page, re.DOTALL)
    assert len(shown) == 5
    for name, output in shown:
        result = check(root / name)
        assert (result.exit_code, result.stdout.startswith(output)) == (bool(output), True)
