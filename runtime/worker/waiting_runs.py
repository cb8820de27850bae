"""The runs of tools that wait for their sub-agents in this worker. They hold no slot."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Container

from ..store.base import Store
from ..transcript.calls import StoredCall
from .tool_run import ToolRun

IDLE_MS = 5_000


class WaitingRuns:
    def __init__(
        self, store: Store, busy: Container[str], spawn: Callable[..., asyncio.Task[None]]
    ) -> None:
        """`busy` has the turns that a job is working on."""
        self._store, self._busy, self._spawn = store, busy, spawn
        self._runs: dict[str, dict[str, tuple[ToolRun, asyncio.Task[None]]]] = defaultdict(dict)

    def keep(self, run: ToolRun) -> None:
        run.set_aside()
        self._runs[run.turn_id][run.key] = run, self._spawn(self._drop_when_idle(run))
        run.task.add_done_callback(
            lambda _: self.get(run.turn_id, run.key) is run and self.take(run)
        )

    def get(self, turn_id: str, key: str) -> ToolRun | None:
        found = self._runs.get(turn_id, {}).get(key)
        return found and found[0]

    def take(self, run: ToolRun) -> None:
        self._runs[run.turn_id].pop(run.key)[1].cancel()
        if not self._runs[run.turn_id]:
            del self._runs[run.turn_id]

    def irreplaceable(self, turn_id: str) -> list[StoredCall]:
        """Returns the calls that no other worker could go on with."""
        return [run.call for run, _ in self._runs.get(turn_id, {}).values() if run.rerun == "never"]

    def drop(self, *turn_ids: str) -> None:
        """Cancels the runs of these turns, or of all."""
        for turn_id in turn_ids or list(self._runs):
            for run, _ in list(self._runs.get(turn_id, {}).values()):
                self.take(run)
                run.task.cancel()

    async def _drop_when_idle(self, run: ToolRun) -> None:
        while run.turn_id in self._busy or (run.rerun == "never" and await self._goes_on(run)):
            await asyncio.sleep(IDLE_MS / 1000)
        self.take(run)
        run.task.cancel()

    async def _goes_on(self, run: ToolRun) -> bool:
        rows = await self._store.keep_reading(lambda tx: tx.turns([run.turn_id]))
        return any(row.ended_at_ms is None for row in rows)
