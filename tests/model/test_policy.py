"""What `Policy` accepts, and its backoff."""

from dataclasses import asdict, dataclass, fields

import pytest

from turnproof.model import Policy

NUMBERS = [field.name for field in fields(Policy) if type(field.default) is int]


def test_the_defaults_are_the_documented_ones():
    documented = {
        "max_attempts": 10,
        "max_recoveries": 50,
        "no_progress_timeout_ms": 300_000,
        "max_recovery_work": 1_000,
        "max_oom_retries": 3,
        "debounce_ms": 0,
        "stall_timeout_ms": 120_000,
        "retry_delay_ms": 500,
        "lease_ms": 15_000,
        "continue_partial": False,
    }
    assert documented.items() <= asdict(Policy()).items()


@pytest.mark.parametrize("name", NUMBERS)
def test_a_number_that_makes_no_sense_is_refused_by_name(name):
    for value in (-1, 1.5, 2.0, float("inf"), "3", True, None, 10**15):
        with pytest.raises(ValueError, match=f"^{name} must be a whole number"):
            Policy(**{name: value})


@pytest.mark.parametrize("name", ["max_attempts", "max_steps", "stall_timeout_ms", "lease_ms"])
def test_zero_is_refused_where_nothing_could_work(name):
    with pytest.raises(ValueError, match=f"{name} must be a whole number from 1"):
        Policy(**{name: 0})
    assert getattr(Policy(**{name: 1}), name) == 1


@pytest.mark.parametrize("value", [1, "false", None])
def test_a_switch_takes_only_true_or_false(value):
    with pytest.raises(ValueError, match="continue_partial must be true or false"):
        Policy(continue_partial=value)


def test_a_value_that_a_design_adds_is_checked_too():
    @dataclass(frozen=True, kw_only=True)
    class Ours(Policy):
        max_age_ms: int = 3_600_000
        tier: str = "free"

    with pytest.raises(ValueError, match="max_age_ms must be a whole number"):
        Ours(max_age_ms="1h")
    with pytest.raises(ValueError, match="tier must be text"):
        Ours(tier=3)


def test_the_backoff_doubles_up_to_30_seconds_and_jitter_takes_off_up_to_half():
    policy = Policy()
    attempts = (1, 2, 3, 6, 7, 10**9)
    assert [policy.backoff_ms(n) for n in attempts] == [500, 1_000, 2_000, 16_000, 30_000, 30_000]
    assert [policy.backoff_ms(2, jitter) for jitter in (0, 0.5, 1)] == [500, 750, 1_000]
    assert Policy(retry_delay_ms=1).backoff_ms(99) == 30_000
    assert Policy(retry_delay_ms=0).backoff_ms(99) == 0
