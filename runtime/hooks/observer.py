"""What the runtime tells its telemetry. These do nothing; `telemetry.py` has the real ones."""

from ..commit.journal import StepTaken
from ..store.base import Store
from ..store.rows import TurnRow


class Span:
    def make_current(self) -> None:
        """Makes this the task's current span, so that a responder's or a tool's own spans nest."""

    def end(self, outcome: str, tokens: tuple[int, ...] = ()) -> None:
        """Only the first call counts."""


class Observer:
    def attempt(self, row: TurnRow, kind: str, respond: object) -> Span:
        return Span()

    def tool_call(self, row: TurnRow, name: str, key: str, call_id: str) -> Span:
        return Span()

    def committed(self, steps: list[StepTaken]) -> None: ...

    def hook_set_aside(self, hook: str) -> None: ...

    async def watch(self, store: Store) -> None:
        """Runs for as long as the runtime does."""
