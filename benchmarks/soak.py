"""The field report's load, with readers that leave, models that stall and workers that are killed.

Exits 1 if a message got no visible ending, any text was wrong or doubled, or the audit objects.
"""

import argparse
import asyncio
import random
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections import Counter
from contextlib import aclosing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import soak_worker
from support import STORE_HELP, print_table

from turnproof.cli.audit_store import StoreAudit
from turnproof.runtime import Runtime, StoreError
from turnproof.runtime.replay import replay_store

LEAVING_SHARE = 0.22
TURNS_IN_A_CONVERSATION = 4
SILENT_AFTER_S = 300
MUST_BE_ZERO = ("silent", "wrong or doubled text", "audit findings")


class Workers:
    def __init__(self, store: str) -> None:
        self._store, self._started = store, 0
        self._alive: list[Process] = []

    async def start(self) -> None:
        self._started += 1
        command = sys.executable, soak_worker.__file__, str(self._started)
        self._alive.append(
            new := await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
        )
        assert new.stdin and new.stdout
        new.stdin.write(f"{self._store}\n".encode())  # not an argument: it may hold a password
        if not await new.stdout.readline():
            raise RuntimeError("a worker did not start")

    async def kill_oldest(self) -> None:
        worker = self._alive.pop(0)
        worker.kill()
        await worker.wait()

    async def stop(self) -> None:
        for worker in self._alive:
            assert worker.stdin
            worker.stdin.close()
            await worker.wait()


class Soak:
    def __init__(self, client: Runtime, workers: Workers, options: argparse.Namespace) -> None:
        self._client, self._workers, self._options = client, workers, options
        self._name = uuid4().hex[:8]
        self._slots = asyncio.Semaphore(options.in_flight)
        self.counts: Counter[str] = Counter(dict.fromkeys(MUST_BE_ZERO, 0))

    async def run(self) -> None:
        turns, kills = self._options.turns, self._options.kills
        killing = None
        async with asyncio.TaskGroup() as tasks:
            for number in range(turns):
                await self._slots.acquire()
                tasks.create_task(self._converse(number))
                while self.counts["kills"] < min(kills, (number + 1) * (kills + 1) // turns):
                    if killing:
                        await killing  # the load waits, so that every kill falls inside it
                    self.counts["kills"] += 1
                    killing = tasks.create_task(self._replace_worker())

    async def _replace_worker(self) -> None:
        await self._workers.kill_oldest()
        await self._workers.start()

    async def _converse(self, number: int) -> None:
        turn_id, ending = await self._submit(number), "silent"
        with suppress(TimeoutError):
            async with asyncio.timeout(SILENT_AFTER_S):
                ending = await self._read(turn_id, number)
        self.counts[ending] += 1
        self._slots.release()

    async def _submit(self, number: int) -> str:
        conversation = f"{self._name}-{number // TURNS_IN_A_CONVERSATION}"
        while True:
            try:
                return (await self._client.submit(conversation, str(number), key=str(number))).id
            except StoreError:
                self.counts["submits sent again"] += 1

    async def _read(self, turn_id: str, number: int) -> str:
        """A reader that leaves stays away until the turn has ended, then resumes at its cursor."""
        reader = Reader(self._client, turn_id, "".join(soak_worker.pieces(str(number))))
        if random.Random(f"reader {number}").random() < LEAVING_SHARE:
            self.counts["readers that left"] += 1
            await reader.read(leaving=True)
            await self._client.wait(turn_id)
        await reader.read()
        turn = await self._client.get(turn_id)
        whole = turn.status != "completed" or reader.shown == reader.expected
        self.counts["wrong or doubled text"] += (
            reader.misled or reader.shown != turn.text or not whole
        )
        return f"{turn.status} ({turn.reason})" if turn.reason else turn.status


class Reader:
    def __init__(self, client: Runtime, turn_id: str, expected: str) -> None:
        self._client, self._turn_id, self._cursor = client, turn_id, 0
        self.expected, self.shown, self.misled = expected, "", False

    async def read(self, *, leaving: bool = False) -> None:
        async with aclosing(self._client.follow(self._turn_id, self._cursor)) as frames:
            async for frame in frames:
                kept = self.shown[: frame.keep] if frame.kind == "reset" else self.shown
                self._cursor, self.shown = frame.seq, kept + frame.text
                self.misled |= not self.expected.startswith(self.shown)
                if leaving and self.shown:
                    return


async def audit(store: str) -> Counter[str]:
    result, counts = StoreAudit(), Counter[str]()
    async for replay in replay_store(store):
        result.add(replay)
        events = (step.taken.event.name for step in replay.steps)
        counts.update(f"interruptions by {name}" for name in events if name in ("crash", "stall"))
    counts["audit findings"] = sum(map(len, result.problems.values()))
    counts["audit findings"] += sum(i.verdict in ("dropped", "open") for i in result.incidents)
    return counts


async def main(options: argparse.Namespace, store: str) -> bool:
    workers, started_s = Workers(store), time.perf_counter()
    async with Runtime(soak_worker.respond, store=store, worker=False) as client:
        soak = Soak(client, workers, options)
        try:
            for _ in range(options.workers):
                await workers.start()
            await soak.run()
        finally:
            await workers.stop()
    counts = {"turns": options.turns, "seconds": round(time.perf_counter() - started_s)}
    soak.counts.update(await audit(store))
    counts |= sorted(soak.counts.items(), key=lambda item: (item[0] in MUST_BE_ZERO, item[0]))
    print_table(["Soak", "Count"], *([name, f"{count:,}"] for name, count in counts.items()))
    return not any(counts[name] for name in MUST_BE_ZERO)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=110_000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--in-flight", type=int, default=400, help="unended turns at a time")
    parser.add_argument("--store", help=STORE_HELP)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        sys.exit(not asyncio.run(main(options, options.store or str(Path(folder, "turns.db")))))
