"""A small service under seeded faults: workers that are restarted, and users who keep trying.

To add a feature, add what its model calls do to `ATTEMPTS`, what its users do to `Simulation.use`,
and what must be true in the end to `Simulation.judge`.
"""

import asyncio
import random
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

from controlled import FaultyStore, Process, client, controlled, pause
from harness import HANG, Model, by_message, ending, until

from turnproof.runtime import Policy, StoreError, Transient
from turnproof.runtime.replay import verify_store
from turnproof.runtime.values import fold

WORDS = ("One ", "two ", "three.")

# What a model call does, given the words that are still to be said.
ATTEMPTS = {
    "answer": lambda words: [part for word in words for part in (10, word)],
    "stall": lambda words: [HANG],
    "stall_later": lambda words: [*words[:1], HANG],
    "transient": lambda words: [Transient("busy", retry_after_ms=50)],
    "cut_off": lambda words: [*words[:2], 10, ConnectionError()],
    "out_of_memory": lambda words: [*words[:1], MemoryError()],
    "refuse": lambda words: [*words[:1], 10, ValueError("no")],
}


@dataclass
class Message:
    text: str
    conversation: str
    at_ms: int
    attempts: list[str]
    if_busy: str
    cancel_after_ms: int | None

    turn: object = None
    frames: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    def respond(self, request):
        self.requests.append(request)
        words = [word for word in WORDS if word not in request.partial]
        script = ATTEMPTS[self.attempts[: len(self.requests)][-1]](words)
        return Model().play(script, request)


def random_message(rng, number):
    troubles = [name for name in ATTEMPTS if name != "answer"]
    return Message(
        text=f"m{number}",
        conversation=rng.choice("ab"),
        at_ms=rng.randrange(300),
        attempts=[*rng.choices(troubles, k=rng.choice((0, 1, 1, 2))), "answer"],
        if_busy=rng.choice(("queue", "queue", "queue", "supersede")),
        cancel_after_ms=rng.randrange(200) if rng.random() < 0.2 else None,
    )


class Simulation:
    def __init__(self, store, seed, fault_at, *, messages, workers):
        """`fault_at(n)` gives the fault of the nth commit, or None."""
        self.store, self.fault_at, self.workers = store, fault_at, workers
        rng = random.Random(seed)
        self.policy = Policy(
            max_attempts=4,
            max_recoveries=6,
            stall_timeout_ms=300,
            retry_delay_ms=20,
            continue_partial=rng.random() < 0.5,
        )
        self.concurrency = rng.choice((1, 2, 100))
        self.messages = [random_message(rng, number) for number in range(messages)]
        self.commits, self.faults = 0, []
        self.outcomes, self.events = [], []
        self.processes = {}

    async def run(self):
        async with asyncio.TaskGroup() as group:
            supervisors = [group.create_task(self.supervise(n)) for n in range(self.workers)]
            await until(lambda: len(self.processes) == self.workers)
            await asyncio.gather(*map(self.use, self.messages, count()))
            self.fault_at = lambda _: None
            async with client(self.store) as witness:
                await until(lambda: self.is_quiet(witness))
                for message in self.messages:
                    await self.judge(witness, message)
            assert await verify_store(FaultyStore(self.store)) == []
            for supervisor in supervisors:
                supervisor.cancel()

    def fault(self):
        self.commits += 1
        if fault := self.fault_at(self.commits):
            self.faults.append(fault)
        return fault

    async def supervise(self, number):
        while True:
            process = Process(
                by_message(**{message.text: message.respond for message in self.messages}),
                self.store,
                policy=self.policy,
                concurrency=self.concurrency,
                on_event=self.events.append,
                on_outcome=self.outcomes.append,
                on_recovery=(lambda _: pause(5)) if self.concurrency > 1 else None,
            )
            process.store.fault = self.fault
            async with process:
                self.processes[number] = process
                await process.store.crashed.wait()
                await process.crash()

    async def insist(self, number, action):
        """Try until it works, as a browser does behind a load balancer."""
        while True:
            with suppress(StoreError, RuntimeError):
                return await action(self.processes[number % self.workers])
            number += 1
            await pause(50)

    async def use(self, m, number):
        async def submit(process):
            return await process.submit(m.conversation, m.text, key=m.text, if_busy=m.if_busy)

        async def read(process):
            async for frame in process.follow(m.turn.id, m.frames[-1].seq if m.frames else 0):
                m.frames.append(frame)

        async def cancel():
            if m.cancel_after_ms is not None:
                await pause(m.cancel_after_ms)
                await self.insist(number + 1, lambda process: process.cancel(m.turn.id))

        await pause(m.at_ms)
        m.turn = await self.insist(number, submit)
        await asyncio.gather(self.insist(number + 1, read), cancel())

    async def is_quiet(self, witness):
        rows = await witness.store.read(lambda tx: tx.page("", 1_000))
        assert len(rows) == len(self.messages), "a message was stored twice, or not at all"
        return all(row.ended_at_ms and not row.lane and not row.owner for row in rows)

    async def judge(self, witness, m):
        status, reason, text = await ending(witness, m.turn)
        record = await witness.record(m.turn)
        assert [frame.seq for frame in m.frames] == list(range(1, len(m.frames) + 1))
        assert (fold(m.frames), m.frames[-1].status) == (text, status)
        assert "".join(WORDS).startswith(text), "text was doubled or mixed"
        assert {(t.status, t.text) for t in self.outcomes if t.id == m.turn.id} == {(status, text)}
        # A store error may cost one handover, and nothing else is free.
        errors = sum(fault.startswith("error") for fault in self.faults)
        assert len(m.requests) <= 1 + min(record.recoveries, self.policy.max_recoveries) + errors
        assert record.recoveries <= len(m.attempts) - 1 + len(self.faults) - errors
        if status == "completed":
            assert text == "".join(WORDS)
        elif status == "cancelled":
            assert m.cancel_after_ms is not None
        elif status == "superseded":
            [successor] = [n for n in self.messages if n.turn.id == record.superseded_by]
            assert (successor.if_busy, successor.conversation) == ("supersede", m.conversation)
        elif reason == "model_error":
            assert "refuse" in m.attempts
        else:
            assert record.recoveries > self.policy.max_attempts, reason


def simulate(store, seed, fault_at, story, **size):
    """Run one simulation. A failure says how to run it again."""
    simulation = Simulation(store, seed, fault_at, **size)
    random.seed(seed)  # for the backoff's jitter
    try:
        controlled(simulation.run)()
    except BaseException as error:
        error.add_note(f"seed {seed}, {story}")
        raise
    return simulation
