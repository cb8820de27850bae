"""Policy files as people save them."""

from dataclasses import dataclass

import pytest

from turnproof.cli.exits import BadInput
from turnproof.cli.policies import MOST_BYTES, read_policy
from turnproof.model import Policy

CLEAN = (
    "# For the café's chat\nmax_attempts = 3\nstall_timeout_ms = 30_000\ncontinue_partial = true\n"
)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        file = tmp_path / "policy.toml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return save


@pytest.mark.parametrize(
    "text",
    [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.rstrip(), f"\n\n{CLEAN}\n"],
    ids=["clean", "byte-order mark", "CRLF", "no last newline", "blank lines"],
)
def test_a_file_gives_the_same_policy_however_it_was_saved(saved, text):
    expected = Policy(max_attempts=3, stall_timeout_ms=30_000, continue_partial=True)
    assert read_policy(saved(text)) == expected


def test_an_empty_file_is_the_default_policy(saved):
    assert read_policy(saved("")) == Policy()


def test_a_designs_own_values_are_read_for_that_design_only(saved):
    @dataclass(frozen=True, kw_only=True)
    class Ours(Policy):
        max_age_ms: int = 3_600_000

    assert read_policy(saved("max_age_ms = 5"), Ours) == Ours(max_age_ms=5)
    with pytest.raises(BadInput, match="unknown key 'max_age_ms'"):
        read_policy(saved("max_age_ms = 5"))


MISTAKES = {
    "unknown key 'max_attemps'; did you mean 'max_attempts'": "max_attemps = 3",
    "did you mean 'max_recoveries'": "MAX-RECOVERIES = 3",
    "unknown key 'zzz'; the keys are max_attempts, ": "zzz = 3",
    "max_attempts must be a whole number.*not '3'": 'max_attempts = "3"',
    "lease_ms must be a whole number.*not 1.5": "lease_ms = 1.5",
    "max_attempts must be a whole number from 1": "max_attempts = 0",
    "continue_partial must be true or false": 'continue_partial = "false"',
    "'policy' is a table; .* top level": "[policy]\nmax_attempts = 3",
    "not valid TOML.*line 2": "max_attempts = 3\ncontinue_partial = True",
    "not valid TOML.*overwrite": "max_attempts = 3\nmax_attempts = 4",
    "not UTF-8": CLEAN.encode("utf-16"),
    "nested too deeply": "max_attempts = " + "[" * 5_000,
    "at most 16,384 bytes": "#" * (MOST_BYTES + 1),
}


@pytest.mark.parametrize("complaint", MISTAKES)
def test_a_mistake_is_named_with_its_file(saved, complaint):
    with pytest.raises(BadInput, match=rf"policy\.toml: .*{complaint}"):
        read_policy(saved(MISTAKES[complaint]))


def test_a_file_that_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(BadInput, match=r"gone\.toml: No such file"):
        read_policy(tmp_path / "gone.toml")
