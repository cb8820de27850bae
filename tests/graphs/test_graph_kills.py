"""A graph with nodes, an agent and an interrupt, through a real SIGKILL at each effect."""

import asyncio
import json
import signal
import subprocess
import sys
from collections import Counter

import graph_workers
import pytest
from graph_support import asks, outcomes
from harness import PATIENCE_S, frames_of
from processes import Log
from provider import Provider
from provider_wires import Reply

from turnproof.runtime import Runtime
from turnproof.runtime.replay import verify_store
from turnproof.runtime.transcript.text import fold

EFFECTS = ["reserve", "index", "lookup", "refund", "mail"]
# The point after `reserve` is the one before `index`.
POINTS = [f"{when} {name}" for name in EFFECTS for when in ("before", "in", "after")]
POINTS.remove("after reserve")
LIKE_OTHERS = "before index", "after index", "before lookup", "after lookup", "before mail"
POINTS = [pytest.param(p, marks=[pytest.mark.thorough] * (p in LIKE_OTHERS)) for p in POINTS]


@pytest.fixture(scope="module")
def run_worker():
    def run(**settings):
        print(json.dumps(settings), file=parent.stdin, flush=True)
        return int(parent.stdout.readline())

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, graph_workers.__file__], **pipes) as parent:
        yield lambda **settings: asyncio.wait_for(asyncio.to_thread(run, **settings), PATIENCE_S)


@pytest.mark.parametrize("point", [*POINTS, "waiting for refund", "waiting for interrupt"])
async def test_a_kill_repeats_only_what_may_be_repeated(point, run_worker, tmp_path):
    store, log = str(tmp_path / "turns.db"), Log(tmp_path / "log")
    async with Provider("chat") as provider:
        provider.script += [Reply(asks("lookup", 7)), Reply(asks("refund", 7, "b")), Reply("Done.")]
        settings = {"url": provider.url, "store": store, "log": str(log.file), "kill_at": point}
        assert [await run_worker(**settings) for _ in range(2)] == [-signal.SIGKILL, 0]
    async with Runtime(None, store=store, worker=False) as client:
        turn = await client.submit("chat", "Refund it.", key="one")
        assert turn.text == fold(await frames_of(client, turn))

    when, *_, name = point.split()
    is_unknown = when in ("before", "in") and name not in graph_workers.SAFE
    is_stuck = is_unknown and name != "refund"  # a model can be told, but a graph cannot go on
    expected = Counter(EFFECTS[: EFFECTS.index(name) + 1] if is_stuck else EFFECTS)
    expected[name] += (when == "in" and not is_unknown) - (when == "before" and is_unknown)
    assert Counter(line["name"] for line in log.read("effect")) == expected
    assert [each for each in outcomes(turn) if each[1] != "ok"] == [(name, "unknown")] * is_unknown
    ending = ("failed", "") if is_stuck else ("completed", "Done. reserve index mail")
    assert ((turn.status, turn.text), provider.complaints) == (ending, [])
    assert await verify_store(store) == []
