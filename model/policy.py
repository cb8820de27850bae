"""The limits that a service chooses."""

from dataclasses import dataclass, fields

LONGEST_BACKOFF_MS = 30_000
LARGEST_VALUE = 10 * 365 * 24 * 3_600_000  # ten years; the explorer waits longer than any limit
AT_LEAST_ONE = ("max_attempts", "max_steps", "stall_timeout_ms", "lease_ms")


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Every limit allows equality: `max_attempts=2` permits a second attempt and no third."""

    max_attempts: int = 10
    """Recoveries in a row without progress."""
    max_recoveries: int = 50
    """Recoveries in all. Nothing resets the count."""
    no_progress_timeout_ms: int = 300_000
    """Time spent on attempts and backoff since the last progress."""
    max_recovery_work: int = 1_000
    """Units of progress since the first interruption."""
    max_oom_retries: int = 3
    """Interruptions by `MemoryError`."""
    max_free_restarts: int = 20
    """Handovers that no deploy asked for. Further ones are interruptions."""
    debounce_ms: int = 0
    """Interruptions closer together than this count as one attempt."""
    stall_timeout_ms: int = 120_000
    """Model silence that counts as a stall, before the first chunk too."""
    retry_delay_ms: int = 500
    """The first backoff."""
    lease_ms: int = 15_000
    """How long a silent worker keeps its turns."""
    max_steps: int = 25
    """Model steps in one turn. The last must answer without tools."""
    max_tokens: int = 0
    """Tokens in and out, after which a turn makes no further request. With 0 there is no limit."""
    continue_partial: bool = False
    """Carry on from stored text, where the default is to start the reply again."""
    max_hold_ms: int = 0
    """How long a turn may wait out an outage of the provider. With 0, no turn is held."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value, least = getattr(self, field.name), int(field.name in AT_LEAST_ONE)
            if type(field.default) is bool and type(value) is not bool:
                raise ValueError(f"{field.name} must be true or false, not {value!r}")
            if type(field.default) is str and type(value) is not str:
                raise ValueError(f"{field.name} must be text, not {value!r}")
            if type(field.default) is int and not (
                type(value) is int and least <= value <= LARGEST_VALUE
            ):
                raise ValueError(
                    f"{field.name} must be a whole number from {least} to {LARGEST_VALUE:,},"
                    f" not {value!r}"
                )

    def backoff_ms(self, attempt: int, jitter: float = 1.0) -> int:
        """Returns the delay before `attempt`. A `jitter` of 0 to 1 picks half of it to all."""
        doublings = min(attempt - 1, LONGEST_BACKOFF_MS.bit_length())
        full = min(self.retry_delay_ms * 2**doublings, LONGEST_BACKOFF_MS)
        return round(full * (1 + jitter) / 2)
