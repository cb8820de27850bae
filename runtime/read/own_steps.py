"""What a running turn has done so far. Each job hands it to the next, which reads only the rest."""

from dataclasses import dataclass, field, replace
from typing import Any

from ...model.record import SETTLED
from .. import transcript
from ..extras import SEPARATED
from ..store.transaction import EVERYTHING, Transaction
from ..values import Frame, Message, to_json

Entry = dict[str, Any]
"""A call, as `transcript.record_of` has it."""


@dataclass(frozen=True)
class OwnSteps:
    seq: int = 0
    """Up to which the frames have been read."""
    messages: list[Message] = field(default_factory=list)
    calls: list[list[Entry]] = field(default_factory=list)
    """Step by step."""
    result_bytes: int = 0
    last_character: str = ""
    has_text: bool = False
    separated: list[int] = field(default_factory=list)
    partial: str = ""
    """The text after the last step, whether shown or held."""

    def caught_up(self, tx: Transaction, turn_id: str) -> "OwnSteps":
        frames = tx.frames_in([(turn_id, self.seq, EVERYTHING)])[turn_id]
        separated = tx.extras([turn_id], SEPARATED)[turn_id].get(SEPARATED, []) if frames else None
        now = replace(self, separated=self.separated if separated is None else separated)
        return now._with(frames, turn_id)

    @property
    def is_settled(self) -> bool:
        """Only then can it be caught up again, since nothing that it has read will change."""
        return not self.calls or all(call["status"] in SETTLED for call in self.calls[-1])

    def _with(self, frames: list[Frame], turn_id: str) -> "OwnSteps":
        records, (held, held_since) = transcript.record_of(frames), transcript.held_text(frames)
        steps = [transcript.step_of(record, for_model=True) for record in records]
        text = "".join(step.text for step in steps) + held
        results = (c.get(name) for r in records for c in r["calls"] for name in ("result", "memo"))
        calls = [*self.calls, *(record["calls"] for record in records)]
        written = transcript.steps_as_written(steps, self.separated, len(self.calls))
        partial = transcript.last_text(frames) + held_since
        return OwnSteps(
            seq=max((f.seq for f in frames if f.kind in ("step", "call")), default=self.seq),
            messages=[*self.messages, *transcript.messages_of(written, "", turn_id)],
            calls=calls,
            result_bytes=self.result_bytes + sum(len(to_json(r)) for r in results if r is not None),
            last_character=text[-1:] or self.last_character,
            has_text=self.has_text or bool(text.strip()),
            separated=self.separated,
            partial=transcript.as_written(partial, len(calls), self.separated),
        )
