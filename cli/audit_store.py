"""`turnproof audit STORE`: replay every journal, and judge the incidents as if from a log."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..model import Design
from ..review.audit import Audit, Incident, as_json, as_text, printable
from ..review.audit.events import is_recovery, recovery_step
from ..review.audit.incidents import judge
from ..runtime.hooks.event_log import log_events
from ..runtime.replay import Problem, Replay, replay_store
from .exits import FINDING, NO_VERDICT, OK
from .stores import designs_at_hand, reading

PROBLEMS_SHOWN = 100
ADVICE = {"tampered": "", "unverified": " Name their design with --design FILE.py:NAME."}


@dataclass
class StoreAudit:
    turns: int = 0
    pruned: int = 0
    events: int = 0
    incidents: list[Incident] = field(default_factory=list)
    problems: dict[str, list[Problem]] = field(default_factory=lambda: {k: [] for k in ADVICE})

    def add(self, replay: Replay) -> None:
        self.turns += 1
        if replay.problem:
            self.problems[replay.problem.kind].append(replay.problem)
        elif replay.stored.row and replay.stored.row.pruned:
            self.pruned += 1
        events = [
            event
            for entry, taken, setup in replay.steps
            for event in log_events(taken, entry.at_ms, setup.policy)
        ]
        self.events += len(events)
        if steps := [recovery_step(event) for event in events if is_recovery(event)]:
            self.incidents.append(judge(steps[0][0], (step for _, step in steps)))

    @property
    def exit_status(self) -> int:
        if self.problems["tampered"] or self._verdicts().dropped:
            return FINDING
        return NO_VERDICT if self.problems["unverified"] else OK

    def as_json(self) -> str:
        report = json.loads(as_json(self._verdicts()))
        report |= {"turns": self.turns, "pruned": self.pruned}
        for kind, problems in self.problems.items():
            report[kind] = [{"turn": found.turn, "problem": found.what} for found in problems]
        return json.dumps(report)

    def as_text(self) -> str:
        return "\n".join([as_text(self._verdicts()), "", *self._replay_lines()])

    def _verdicts(self) -> Audit:
        self.incidents.sort(key=lambda incident: (incident.steps[0].at_ms, incident.key))
        return Audit(self.events, self.incidents)

    def _replay_lines(self) -> Iterator[str]:
        counts = {kind: len(problems) for kind, problems in self.problems.items()}
        counts = {"replayed": self.turns - self.pruned - sum(counts.values()), **counts}
        counts["pruned"] = self.pruned
        yield "Turns: " + ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
        for kind, problems in self.problems.items():
            if problems:
                yield f"\nThese turns are {kind}.{ADVICE[kind]}\n"
            for problem in problems[:PROBLEMS_SHOWN]:
                yield printable(f"  {problem.turn}: {problem.what}")
            if len(problems) > PROBLEMS_SHOWN:
                yield f"  and {len(problems) - PROBLEMS_SHOWN:,} more, which --json lists"


def audit_store(location: str, design_names: Sequence[str]) -> StoreAudit:
    designs = designs_at_hand(design_names)
    with reading(location):
        return asyncio.run(_audit(location, designs))


async def _audit(location: str, designs: Sequence[Design]) -> StoreAudit:
    audit = StoreAudit()
    async for replay in replay_store(location, designs):
        audit.add(replay)
    return audit
