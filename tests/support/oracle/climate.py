"""What differs from run to run: the policy, and how the model and the workers behave."""

from dataclasses import dataclass, fields

from turnproof.model import Policy

FAILURES = ("crash", "stall", "out_of_memory", "transient_error", "finish")
POLICY_VALUES = {
    "max_attempts": (1, 3, 5, 10, 20),
    "max_recoveries": (0, 4, 12, 25, 50),
    "no_progress_timeout_ms": (10_000, 60_000, 300_000, 3_600_000, 86_400_000),
    "max_recovery_work": (2, 10, 1_000),
    "max_oom_retries": (0, 1, 3, 8),
    "max_free_restarts": (0, 1, 3, 20),
    "debounce_ms": (0, 1_000, 30_000),
    "stall_timeout_ms": (5_000, 30_000, 120_000),
    "retry_delay_ms": (0, 100, 500, 5_000),
    "max_steps": (1, 4, 12, 25),
}


@dataclass(frozen=True)
class Weather:
    """The numbers are chances: for each model call, or for `tool_trouble` each step of tools."""

    name: str
    failures: tuple[str, ...] = FAILURES
    failing: float = 0
    writing: float = 1
    asking: float = 0
    tool_trouble: float = 0


HEALED = Weather("healed")


def some_weather(random):
    one = (random.choice(FAILURES),)
    return random.choice(
        (
            Weather("healthy", asking=0.5),
            Weather("failing", one, failing=1, writing=0),
            Weather("failing", one, failing=1, writing=0),
            Weather("failing in every way", failing=1, writing=0.1),
            Weather("progress then failure", one, failing=1, writing=random.choice((0.3, 1))),
            Weather("tools", failing=0.15, writing=0.3, asking=0.95, tool_trouble=0.05),
            Weather("troubled tools", failing=0.5, writing=0.3, asking=0.9, tool_trouble=0.25),
            Weather("handovers", ("handover", "handover", *one), 0.9, 0.4, 0.8, 0.2),
            Weather("mixed", (*FAILURES, "handover"), 0.8, 0.4, 0.8, 0.1),
        )
    )


def some_policy(random, policy_type):
    """Each value is as often its default as not, since limits that are met early hide the rest."""
    values = {name: random.choice(choices) for name, choices in POLICY_VALUES.items()}
    for own in fields(policy_type)[len(fields(Policy)) :]:
        values[own.name] = _near(random, own.default)
    varied = {name: value for name, value in values.items() if random.random() < 0.5}
    return policy_type(**varied, continue_partial=random.random() < 0.5)


def spread(random, most):
    """From 0 to `most`, with every order of magnitude as likely as the next."""
    return int((most + 1) ** random.random()) if random.random() < 0.95 else 0


def _near(random, default):
    if isinstance(default, bool):
        return not default
    if isinstance(default, int):
        return random.choice((default // 3, default + 1, default * 2, default * 3))
    return default
