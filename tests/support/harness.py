"""Scripted models, and ways to look at a runtime. See also controlled.py and processes.py."""

import asyncio
import inspect
import os
import signal
from itertools import pairwise

from turnproof.runtime import Frame, Tool, ToolCall, current_call
from turnproof.runtime.commit.commit import MOST_FRAMES_LOST
from turnproof.runtime.transcript.text import fold

HANG = {"do": "hang"}
DIE = {"do": "die"}  # kills the process: for processes.py only
THAW = {"do": "thaw"}  # waits for SIGCONT: likewise
PATIENCE_S = 60


class Model:
    """A responder that plays one script for each call, and the last script ever after.

    In a script an int is a pause in milliseconds, an exception is raised, an `asyncio.Event` is
    waited for, a function is called with the request, and anything else is yielded.
    """

    def __init__(self, *scripts):
        self.scripts = scripts or (["Hello"],)
        self.requests = []
        self.running = 0

    @property
    def kinds(self):
        return [request.kind for request in self.requests]

    def __call__(self, request):
        self.requests.append(request)
        return self.play(self.scripts[: len(self.requests)][-1], request)

    async def play(self, script, request):
        self.running += 1
        try:
            for item in script:
                if item == HANG:
                    await hang()
                elif item == DIE:
                    os.kill(os.getpid(), signal.SIGKILL)
                elif item == THAW:
                    thawed = asyncio.Event()
                    asyncio.get_running_loop().add_signal_handler(signal.SIGCONT, thawed.set)
                    await thawed.wait()
                elif isinstance(item, int):
                    await asyncio.sleep(item / 1000)
                elif isinstance(item, BaseException):
                    raise item
                elif isinstance(item, asyncio.Event):
                    await item.wait()
                elif isinstance(item, dict) and "call" in item:
                    yield ToolCall(item["call"], item["arguments"])
                elif callable(item):
                    await settled(item(request))
                else:
                    yield item
        finally:
            self.running -= 1


def by_message(otherwise=None, **models):
    """A responder that picks a model by the text of the user's message."""
    return lambda request: models.get(question(request), otherwise)(request)


def question(request):
    return next(m.text for m in reversed(request.messages) if m.role == "user")


class Hook:
    """Records its calls, and answers as a script says: a value, an exception or `HANG`."""

    def __init__(self, *answers):
        self.answers = answers or (None,)
        self.calls = []

    async def __call__(self, argument):
        self.calls.append(argument)
        answer = self.answers[: len(self.calls)][-1]
        if answer == HANG:
            await hang()
        if isinstance(answer, BaseException):
            raise answer
        return answer


class Spy(Tool):
    """A tool that notes the key of each run in `runs`, and does what a `Hook` would."""

    def __init__(self, name, *answers, **options):
        hook = Hook(*answers or ("done",))
        self.runs, self.running = hook.calls, 0

        async def run(**_):
            self.running += 1
            try:
                answer = await hook(current_call().key)
                return await settled(answer()) if callable(answer) else answer
            finally:
                self.running -= 1

        super().__init__(run, name=name, **options)


def call(name, /, **arguments):
    """A tool call in a script, as plain JSON."""
    return {"call": name, "arguments": arguments}


def results(messages):
    """Each call's status and result, in a history that pairs every call with exactly one."""
    owed = []
    for message in messages:
        if message.role == "tool":
            asked = owed.pop(0)
            assert (message.call_id, message.name) == (asked.id, asked.name)
        else:
            assert owed == []
            owed = list(message.calls)
    assert owed == []
    return [(m.status, m.result) for m in messages if m.role == "tool"]


def statuses(messages):
    return [status for status, _ in results(messages)]


async def calls_reach(runtime, turn, *expected):
    """Wait until the turn's calls have these statuses."""

    async def there():
        now = await runtime.get(turn.id)
        return tuple(each.status for each in now.calls) == expected and now

    return await until(there)


async def hang(*_):
    await asyncio.Event().wait()


async def settled(value):
    return await value if inspect.isawaitable(value) else value


async def until(condition):
    """Wait for a function, plain or async, to return something true."""
    async with asyncio.timeout(PATIENCE_S):
        while not (result := await settled(condition())):
            await asyncio.sleep(0.01)
    return result


async def reaches(runtime, turn, **expected):
    """Wait until the stored turn has these values, as in `reaches(runtime, turn, text="Hel")`."""

    async def there():
        now = await runtime.get(turn.id)
        return all(getattr(now, name) == value for name, value in expected.items()) and now

    return await until(there)


async def ask(runtime, text="Hi", conversation="chat", **options):
    """Submit a message and wait for its ending."""
    return await runtime.wait((await runtime.submit(conversation, text, **options)).id)


async def frames_of(runtime, turn, after=0):
    return [frame async for frame in runtime.follow(turn.id, after)]


async def ending(runtime, turn):
    """A turn's status, reason and text once it has ended, checked against what a reader sees."""
    frames = await frames_of(runtime, turn)
    turn = await runtime.get(turn.id)
    leaps = [later.seq - frame.seq for frame, later in pairwise([Frame(0, ""), *frames])]
    assert all(leap == 1 or leap > MOST_FRAMES_LOST for leap in leaps)
    assert [frame for frame in frames if frame.kind == "end"] == frames[-1:]
    assert (frames[-1].status, frames[-1].reason) == (turn.status, turn.reason)
    assert fold(frames) == turn.text
    return turn.status, turn.reason, turn.text


def answered(text):
    return "completed", None, text


def pairs(messages):
    return [(message.role, message.text) for message in messages]


def recovery_events(events):
    prefix = "chat:recovery:"
    return [e["type"].removeprefix(prefix) for e in events if e["type"].startswith(prefix)]
