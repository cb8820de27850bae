"""A small service with seeded users and troubles, in a run of `turnproof.testing`.

To add a feature, add what its model calls do to `ATTEMPTS`, what its users do to `Simulation.use`,
and what must be true in the end to `Simulation.judge`.
"""

import asyncio
import random
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from controlled import FaultyStore, client, pause
from harness import HANG, Model, by_message, ending, hang, results

from turnproof.runtime import Conflict, Policy, Runtime, Tool, ToolCall, Transient, current_call
from turnproof.runtime.replay import verify_store
from turnproof.runtime.transcript.text import fold
from turnproof.testing.run import Run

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
TOOLS = {"lookup": {"idempotent": True}, "charge": {}, "refund": {"needs_approval": True}}
TOOL_TIMEOUT_MS = 400  # longer than a stall
STEP_TEXT = "Wait. "


@dataclass
class Message:
    text: str
    conversation: str
    at_ms: int
    attempts: list[str]
    if_busy: str
    cancel_after_ms: int | None
    batches: list[list[ToolCall]]

    turn: object = None
    frames: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    def respond(self, request):
        self.requests.append(request)
        results(request.messages)
        asked = max(at for at, message in enumerate(request.messages) if message.role == "user")
        step = sum(bool(message.calls) for message in request.messages[asked:])
        words = [STEP_TEXT] if step < len(self.batches) else WORDS
        words = [word for word in words if word not in request.partial]
        calls = self.batches[step] if step < len(self.batches) else []
        # The calls come first, so that each trouble cuts a step that has asked for some.
        script = [*calls, *ATTEMPTS[self.attempts[: len(self.requests)][-1]](words)]
        return Model().play(script, request)

    @property
    def answer(self):
        return STEP_TEXT * len(self.batches) + "".join(WORDS)


def random_call(rng):
    arguments = {"ms": rng.choice((0, 5, 30)), "approve": rng.random() < 0.7}
    arguments["then"] = rng.choice(("return", "return", "return", "raise", "hang"))
    return ToolCall(rng.choice(list(TOOLS)), arguments, id="reused")


def random_message(rng, number, tools):
    troubles = [name for name in ATTEMPTS if name != "answer"]
    sizes = rng.choices((1, 2, 3), k=rng.choice((1, 1, 2))) if tools else ()
    return Message(
        text=f"m{number}",
        conversation=rng.choice("ab"),
        at_ms=rng.randrange(300),
        attempts=[
            *rng.choices(troubles + ["answer"] * 4 * tools, k=rng.choice((0, 1, 1, 2))),
            "answer",
        ],
        if_busy=rng.choice(("queue", "queue", "queue", "supersede")),
        cancel_after_ms=rng.randrange(200) if rng.random() < 0.2 else None,
        batches=[[random_call(rng) for _ in range(size)] for size in sizes],
    )


class Simulation:
    def __init__(self, store, seed, fault_at, *, messages, workers, tools=False):
        """`fault_at(n)` gives the fault of the nth commit, or None."""
        self.store, self.run = store, Run(self.new_process, store, fault_at, workers)
        rng = random.Random(seed)
        self.policy = Policy(
            max_attempts=4,
            max_recoveries=6,
            stall_timeout_ms=300,
            retry_delay_ms=20,
            continue_partial=rng.random() < 0.5,
        )
        self.concurrency = rng.choice((1, 2, 100))
        self.messages = [random_message(rng, number, tools) for number in range(messages)]
        self.tools = [
            Tool(partial(self.act, name), name=name, timeout_ms=TOOL_TIMEOUT_MS, **kind)
            for name, kind in TOOLS.items()
            if tools
        ]
        self.effects, self.approved, self.calls = Counter(), set(), []
        self.faults, self.outcomes, self.events = self.run.faults, [], []

    async def scenario(self):
        await asyncio.gather(*map(self.use, self.messages, count()))
        await self.run.come_to_rest()
        async with client(self.store) as witness:
            stored = await witness.turns()
            assert len(stored) == len(self.messages), "a message was stored twice, or not at all"
            for message in self.messages:
                await self.judge(witness, message)
        assert self.effects.keys() <= {call.key for call in self.calls}, "a cut step ran a tool"
        assert await verify_store(FaultyStore(self.store)) == []

    async def act(self, name, ms, then, approve):
        self.effects[key := current_call().key] += 1
        await (hang() if then == "hang" else pause(ms))
        if then == "raise":
            raise ValueError(name)
        return [key, self.effects[key]]

    def new_process(self, store):
        return Runtime(
            by_message(**{message.text: message.respond for message in self.messages}),
            store=store,
            policy=self.policy,
            tools=self.tools,
            concurrency=self.concurrency,
            on_event=self.events.append,
            on_outcome=self.outcomes.append,
            on_recovery=(lambda _: pause(5)) if self.concurrency > 1 else None,
        )

    async def use(self, m, number):
        insist = self.run.insist

        async def submit(process):
            return await process.submit(m.conversation, m.text, key=m.text, if_busy=m.if_busy)

        async def read(process):
            async for frame in process.follow(m.turn.id, m.frames[-1].seq if m.frames else 0):
                m.frames.append(frame)
                if frame.kind == "call" and frame.data["status"] == "awaiting_approval":
                    people.create_task(decide(frame.data["key"]))

        async def decide(key):
            steps = (frame.data["calls"] for frame in m.frames if frame.kind == "step")
            [call] = [call for calls in steps for call in calls if call["key"] == key]
            await pause(call["arguments"]["ms"] * 2)
            if approve := call["arguments"]["approve"]:
                self.approved.add(key)
            try:
                await insist(lambda process: process.decide(m.turn.id, key, approve), number)
            except Conflict as conflict:
                assert "its turn has ended" in str(conflict)

        async def cancel():
            if m.cancel_after_ms is not None:
                await pause(m.cancel_after_ms)
                await insist(lambda process: process.cancel(m.turn.id), number + 1)

        await pause(m.at_ms)
        m.turn = await insist(submit, number)
        async with asyncio.TaskGroup() as people:
            await asyncio.gather(insist(read, number + 1), cancel())

    async def judge(self, witness, m):
        status, reason, text = await ending(witness, m.turn)
        record = await witness.record(m.turn)
        assert [frame.seq for frame in m.frames] == list(range(1, len(m.frames) + 1))
        assert (fold(m.frames), m.frames[-1].status) == (text, status)
        assert m.answer.startswith(text), "text was doubled or mixed"
        assert {(t.status, t.text) for t in self.outcomes if t.id == m.turn.id} == {(status, text)}
        # A store error may cost one handover, and nothing else is free.
        errors = sum(fault.startswith("error") for fault in self.faults)
        recoveries = min(record.recoveries, self.policy.max_recoveries)
        assert len(m.requests) <= 1 + record.batches + recoveries + errors
        assert record.recoveries <= len(m.attempts) - 1 + len(self.faults) - errors
        if status == "completed":
            assert text == m.answer
        elif status == "cancelled":
            assert m.cancel_after_ms is not None
        elif status == "superseded":
            [successor] = [n for n in self.messages if n.turn.id == record.superseded_by]
            assert (successor.if_busy, successor.conversation) == ("supersede", m.conversation)
        elif reason == "model_error":
            assert "refuse" in m.attempts
        else:
            assert record.recoveries > self.policy.max_attempts, reason
        await self.judge_calls(witness, m)

    async def judge_calls(self, witness, m):
        turn = await witness.get(m.turn.id)
        self.calls += turn.calls
        results(await witness.messages(m.conversation))
        asked = [(call.name, call.arguments) for batch in m.batches for call in batch]
        made = [(call.name, call.arguments) for call in turn.calls]
        assert made == (asked if turn.status == "completed" else asked[: len(made)])
        for call in turn.calls:
            effects = self.effects[call.key]
            assert call.settled
            assert effects <= 1 or call.name == "lookup", "an effect was repeated"
            assert not effects or call.name != "refund" or call.key in self.approved
            if call.status == "ok":
                assert call.result == [call.key, effects], "it ran again after it had settled"
            elif call.status == "denied" or (call.reason == "turn_ended" and call.name != "lookup"):
                assert effects == 0
            elif call.reason == "interrupted" and turn.status == "completed":
                assert any(fault.startswith("crash") for fault in self.faults), "a result was lost"


def simulate(store, seed, fault_at, story, **size):
    """Run one simulation. A failure says how to run it again."""
    simulation = Simulation(store, seed, fault_at, **size)
    (run := simulation.run).play(simulation.scenario, seed)
    if error := run.error or (run.lost and AssertionError(run.lost)):
        error.add_note(f"seed {seed}, {story}\n{run.story}")
        raise error
    return run
