"""`turnproof demo`: the two faults that lose messages elsewhere, done to real worker processes."""

import asyncio
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ..runtime import Policy, Runtime
from ..runtime.replay import replay_turn, verify_store
from . import demo_worker
from .exits import FINDING, NO_VERDICT, OK
from .show import timeline

STALL_TIMEOUT_MS = 1_500
GIVE_UP_MS = 120_000
POLL_MS = 20


@click.command()
def demo() -> None:
    """Kill one worker, stall another, and watch both answers arrive.

    The workers, the signal and the store are real. The model is a script, so this needs no key
    and no network.
    """
    with TemporaryDirectory(prefix="turnproof-") as folder:
        try:
            answered = asyncio.run(_play(Path(folder, "turns.db")))
        except TimeoutError:
            click.echo(f"\nThe demo had not ended after {GIVE_UP_MS // 1000} s.", err=True)
            sys.exit(NO_VERDICT)
    sys.exit(OK if answered else FINDING)


async def _play(store: Path) -> bool:
    killed, stalled = demo_worker.ANSWERS
    client = Runtime(demo_worker.respond, store=store, worker=False)
    async with asyncio.timeout(GIVE_UP_MS / 1000), client:
        _heading("1. A worker is killed while its stream is open and empty")
        async with _worker(store, Policy().stall_timeout_ms) as first:
            turn_id = await _ask(client, store, killed, first)
            first.kill()
            await first.wait()
            _say("fault", f"process {first.pid} is killed; a new worker starts")
        async with _worker(store, STALL_TIMEOUT_MS) as second:
            answered = [await _listen(client, store, turn_id)]
            _heading("2. A model opens its stream and stalls")
            turn_id = await _ask(client, store, stalled, second)
            _say("fault", f"the model stays silent; the limit here is {STALL_TIMEOUT_MS:,} ms")
            answered.append(await _listen(client, store, turn_id))
    problems = await verify_store(store)
    click.echo(f"{sum(answered)} of {len(answered)} messages were answered.", nl=False)
    click.echo(f" {len(problems) or 'No'} journals differ from a replay of the checked machines.")
    return all(answered) and not problems


@asynccontextmanager
async def _worker(store: Path, stall_timeout_ms: int) -> AsyncIterator[Process]:
    command = sys.executable, "-m", demo_worker.__name__, store, str(stall_timeout_ms)
    # In a session of its own, so that Ctrl-C reaches the demo alone.
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, start_new_session=True)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def _ask(client: Runtime, store: Path, text: str, worker: Process) -> str:
    """Send a message, and return once its stream has opened."""
    turn = await client.submit("demo", text)
    _say("user", text)
    while not any(s.taken.turn.state == "open" for s in (await replay_turn(store, turn.id)).steps):
        await asyncio.sleep(POLL_MS / 1000)
    _say("worker", f"process {worker.pid} has opened the model's stream; no text is stored")
    return turn.id


async def _listen(client: Runtime, store: Path, turn_id: str) -> bool:
    """Show the reply as it arrives, then the journal. Returns whether there was an answer."""
    _say("assistant", "", nl=False)
    async for frame in client.follow(turn_id):
        click.echo("\n  (starting again) " if frame.kind == "reset" else frame.text, nl=False)
    click.echo("\n")
    for line in timeline((await replay_turn(store, turn_id)).steps):
        click.echo(f"  {line}")
    click.echo()
    turn = await client.get(turn_id)
    return turn.status == "completed" and bool(turn.text)


def _heading(text: str) -> None:
    click.secho(f"{text}\n", bold=True)


def _say(who: str, text: str, *, nl: bool = True) -> None:
    label = click.style(f"{who:<10}", fg="red" if who == "fault" else "cyan")
    click.echo(f"  {label} {text}", nl=nl)
