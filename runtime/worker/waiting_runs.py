"""The runs of tools that wait for their sub-agents in this worker. They hold no slot."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Container

from ..store.base import Store
from ..transcript.calls import StoredCall
from .tool_run import ToolRun

LOOK_EVERY_MS = 5_000
MOST_THAT_CAN_RERUN = 1_000


class WaitingRuns:
    def __init__(
        self, store: Store, busy: Container[str], spawn: Callable[..., asyncio.Task[None]]
    ) -> None:
        """`busy` has the turns that a job is working on."""
        self._store, self._busy, self._spawn = store, busy, spawn
        self._runs: dict[str, dict[str, ToolRun]] = defaultdict(dict)
        self._tidying: asyncio.Task[None] | None = None

    def __contains__(self, turn_id: object) -> bool:
        return turn_id in self._runs

    def keep(self, run: ToolRun) -> None:
        run.set_aside()
        self._runs[run.turn_id][run.key] = run
        self._tidying = self._tidying or self._spawn(self._tidy())
        run.task.add_done_callback(
            lambda _: self.get(run.turn_id, run.key) is run and self.take(run)
        )

    def get(self, turn_id: str, key: str) -> ToolRun | None:
        return self._runs.get(turn_id, {}).get(key)

    def take(self, run: ToolRun) -> None:
        del self._runs[run.turn_id][run.key]
        if not self._runs[run.turn_id]:
            del self._runs[run.turn_id]
        if not self._runs and self._tidying:
            self._tidying.cancel()
            self._tidying = None

    def cancel(self, run: ToolRun) -> None:
        self.take(run)
        run.task.cancel()

    def irreplaceable(self, turn_id: str) -> list[StoredCall]:
        """Returns the calls that no other worker could go on with."""
        return [run.call for run in self._of(turn_id) if run.rerun == "never"]

    def drop(self, *turn_ids: str) -> None:
        """Cancels the runs of these turns, or of all."""
        for run in self._of(*turn_ids or self._runs):
            self.cancel(run)

    def _of(self, *turn_ids: str) -> list[ToolRun]:
        return [run for turn_id in turn_ids for run in self._runs.get(turn_id, {}).values()]

    async def _tidy(self) -> None:
        """Drops the runs of turns that have ended elsewhere, and the oldest of too many."""
        while True:
            await asyncio.sleep(LOOK_EVERY_MS / 1000)
            idle = [turn_id for turn_id in self._runs if turn_id not in self._busy]
            rows = await self._store.keep_reading(lambda tx, idle=idle: tx.turns(idle))
            for turn_id in {*idle} - {row.id for row in rows if row.ended_at_ms is None}:
                self.drop(turn_id)
            spare = [
                r for r in self._of(*idle) if r.rerun != "never" and r.turn_id not in self._busy
            ]
            for run in spare[:-MOST_THAT_CAN_RERUN]:
                self.cancel(run)
