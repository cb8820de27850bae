"""What a running turn has done so far. Each job hands it to the next, which reads only the rest."""

from dataclasses import dataclass, field

from ..store.extras import SEPARATED
from ..store.transaction import EVERYTHING, Transaction
from ..text import to_json
from ..transcript.calls import StoredCall
from ..transcript.steps import StoredStep, calls_in, messages_of, steps_of
from ..transcript.text import as_written, held_text, last_text
from ..values import Message


@dataclass(frozen=True)
class Progress:
    seq: int = 0
    """The frames have been read up to this one."""
    messages: list[Message] = field(default_factory=list)
    batches: list[list[StoredCall]] = field(default_factory=list)
    result_bytes: int = 0
    last_character: str = ""
    has_text: bool = False
    separated: list[int] = field(default_factory=list)
    partial: str = ""
    """The text after the last step, whether shown or held."""
    steps: list[StoredStep] = field(default_factory=list)
    """Those that were read last, among which are all that are not settled."""

    @property
    def is_settled(self) -> bool:
        """Only a settled one can be caught up again, since nothing that it has read will change."""
        return all(call.settled for call in calls_in(self.steps))

    def caught_up(self, tx: Transaction, turn_id: str) -> "Progress":
        frames = tx.frames_in([(turn_id, self.seq, EVERYTHING)])[turn_id]
        stored = tx.extras([turn_id] if frames else [], SEPARATED)[turn_id]
        separated = stored.get(SEPARATED, self.separated)
        steps, (held, held_since) = steps_of(None, frames), held_text(frames)
        text = "".join(step.text for step in steps) + held
        results = (r for call in calls_in(steps) for r in (call.result, call.memo) if r is not None)
        batches = [*self.batches, *(step.calls for step in steps)]
        return Progress(
            seq=max((f.seq for f in frames if f.kind in ("step", "call")), default=self.seq),
            messages=[*self.messages, *messages_of(steps, turn_id, separated, len(self.batches))],
            batches=batches,
            result_bytes=self.result_bytes + sum(len(to_json(result)) for result in results),
            last_character=text[-1:] or self.last_character,
            has_text=self.has_text or bool(text.strip()),
            separated=separated,
            steps=steps,
            partial=as_written(last_text(frames) + held_since, len(batches), separated),
        )


NO_PROGRESS = Progress()
