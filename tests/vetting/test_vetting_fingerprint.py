"""A fingerprint changes with what a design does, and with nothing else."""

import os
import subprocess
import sys
from itertools import count

import pytest

from turnproof.properties import load_design
from turnproof.runtime.commit.journal import fingerprint
from turnproof.vetting.digest import function_digest

SOURCE = '''
from dataclasses import dataclass
from enum import Enum
from functools import cache, partial
from types import MappingProxyType
from turnproof.model import DEFAULT, Policy, Turn

LIMIT = 3
CAUSES = frozenset({"crash", "stall", "finish"})
UNUSED = 1

class Tier(Enum):
    FREE = 11

@dataclass(frozen=True, slots=True)
class Settings:
    most: int = 12
    spare: int = 13

    def twice(self):
        return 2 * self.most

@dataclass(frozen=True, kw_only=True)
class Mine(Policy):
    patience: int = 5

    def is_past(self, n):
        return n > self.patience

@dataclass(slots=True, kw_only=True)
class Record(Turn):
    credit: int = 14

    @property
    def worn(self):
        return self.crashes > 6

    def unused(self):
        return 15

def over(bound):
    def is_over(s):
        return s.turn.attempt > bound
    return is_over

low, high = over(4), over(8)
short, long = lambda s: s.turn.progress < 9, lambda s: s.turn.progress > 99
SETTINGS, CAPPED = Settings(most=7), partial(min, 16)
BY_KIND = MappingProxyType({"retry": low, "continue": high, "first": low})

@cache
def slack():
    return 17

def often(s, extra=0):
    return s.turn.recoveries > LIMIT + extra + slack()

def tired(s):
    """Enough."""
    def beyond(n: Settings, *, by: int = 1) -> bool:
        return CAPPED(n) > Tier.FREE.value + by + SETTINGS.twice()
    seen: bool = any(s.event.name == cause for cause in CAUSES)
    if f"{LIMIT:>{LIMIT}}é{'🫨'!r}" == "" or short(s) or long(s):
        return BY_KIND["first"](s)
    return often(s) and seen and beyond(Settings().spare, by=2) and s.turn.worn

def spend(s):
    s.turn.credit -= s.policy.is_past(s.turn.attempt)

design = DEFAULT.using(policy=Mine, turn=Record).replace("abort", when=tired, do=spend)
'''

BEHAVIOUR = [
    ("often(s) and", "often(s) or"),
    ("credit -=", "credit +="),
    ("recoveries >", "recoveries >="),
    ("LIMIT = 3", "LIMIT = 30"),
    ('"stall"', '"veto"'),
    ("extra=0", "extra=1"),
    ("by: int = 1", "by: int = 3"),
    ("by=2", "by=True"),
    ("over(4), over(8)", "over(8), over(4)"),
    ('"first": low', '"first": high'),
    ("progress > 99", "progress > 90"),
    ("return 17", "return 18"),
    ("min, 16", "max, 16"),
    ("FREE = 11", "FREE = 12"),
    ("most=7", "most=8"),
    ("spare: int = 13", "spare: int = 14"),
    ("2 * self.most", "3 * self.most"),
    ("n > self.patience", "n < self.patience"),
    ("crashes > 6", "crashes > 60"),
    ("credit: int = 14", "credit: int = 15"),
    ("patience: int = 5", "patience: int = 5\n    haste: int = 0"),
]
LOOKS = [
    ('"""Enough."""', "# Too much."),
    ("def often(s, extra=0):", '\n\ndef often(\n    s,\n    extra=0,\n):\n    """Is it?"""'),
    ("LIMIT + extra + slack()", "(\n        LIMIT + extra\n    ) + slack()"),
    ('"crash", "stall"', "'stall', 'crash'"),
    ("9, lambda", "9, \\\n    lambda"),
    ("UNUSED = 1", "UNUSED = 2"),
    ("return 15", "return 16"),
    ("patience: int = 5", "patience: int = 6"),  # a journal holds the policy's values
]
ANNOTATIONS = [("n: Settings", "n: Mine"), ("seen: bool", "seen"), ("tired(s)", "tired(s: Turn)")]


@pytest.fixture
def write(tmp_path):
    numbers = count()

    def write(source):
        (file := tmp_path / f"design_{next(numbers)}.py").write_text(source, encoding="utf-8")
        return file

    return write


@pytest.fixture
def from_file(write):
    return lambda source: load_design(f"{write(source)}:design")


def from_memory(source):
    scope = {"__name__": __name__}
    exec(compile(source, "<memory>", "exec"), scope)
    return scope["design"]


def both(load, before, after):
    assert SOURCE.count(before) == 1
    return [fingerprint(load(text)).split("-") for text in (SOURCE, SOURCE.replace(before, after))]


@pytest.mark.parametrize(("before", "after"), BEHAVIOUR)
def test_a_change_anywhere_behind_a_row_changes_the_second_part(from_file, before, after):
    for load in from_file, from_memory:
        (old_rows, old_code), (new_rows, new_code) = both(load, before, after)
        assert old_rows == new_rows
        assert old_code != new_code


@pytest.mark.parametrize(("before", "after"), LOOKS + ANNOTATIONS)
def test_looks_change_nothing(from_file, before, after):
    old, new = both(from_file, before, after)
    assert old == new


@pytest.mark.parametrize(("before", "after"), LOOKS)
def test_looks_change_nothing_without_the_source_either(before, after):
    old, new = both(from_memory, before, after)
    assert old == new


def test_every_python_gives_the_same_digest(from_file):
    """A new value here leaves every stored journal without its exact design."""
    design = from_file(SOURCE)
    [tired] = design.transition("abort").when
    assert function_digest(tired, [design.turn_type]) == "ca6de2c4368a"


@pytest.mark.parametrize("seed", ["1", "2"])
def test_another_process_gives_the_same_fingerprint(write, seed):
    name = f"{write(SOURCE)}:design"
    code = (
        "from turnproof.properties import load_design\n"
        "from turnproof.runtime.commit.journal import fingerprint\n"
        f"print(fingerprint(load_design({name!r})))"
    )
    environment = os.environ | {"PYTHONHASHSEED": seed}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == fingerprint(load_design(name))


@pytest.mark.parametrize(
    "edited", [SOURCE.replace("often(s) and", "often(s) or"), "", "def broken(:", "\0"]
)
def test_a_file_that_was_edited_since_is_not_taken_for_the_code_that_runs(write, edited):
    file = write(SOURCE)
    running = load_design(f"{file}:design")
    file.write_text(edited, encoding="utf-8")
    other = load_design(f"{write(SOURCE.replace('often(s) and', 'often(s) or'))}:design")
    assert fingerprint(running) != fingerprint(other)
    assert not fingerprint(running).endswith("unread")


@pytest.mark.parametrize("edited", [f"# Moved.\n{SOURCE}", SOURCE.replace("extra=0", "extra=1")])
def test_an_edit_that_leaves_the_code_alone_leaves_the_fingerprint(write, from_file, edited):
    file = write(SOURCE)
    running = load_design(f"{file}:design")
    file.write_text(edited, encoding="utf-8")
    assert fingerprint(running) == fingerprint(from_file(SOURCE))


def test_objects_that_can_change_bring_no_address_and_no_environment(from_file, monkeypatch):
    impure = "import os\nloop = [object(), os.environ]\nloop.append(loop)\nLIMIT = loop"
    source = SOURCE.replace("LIMIT = 3", impure)
    first = fingerprint(design := from_file(source))
    monkeypatch.setenv("ANOTHER", "1")
    assert first == fingerprint(from_file(source)) == fingerprint(design)
    assert not first.endswith("unread")
