"""`turnproof worker`: a service's runtime with nothing around it."""

import asyncio
import inspect
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any

import click

from ..model import DesignError
from ..runtime import Runtime
from ..runtime.hooks.event_log import turns_log
from ..runtime.worker.signals import STOP_SIGNALS, echo_test
from .exits import BadInput
from .stores import reading, without_password
from .supervisor import hand_over_now, obey_supervisor, supervise
from .user_code import blamed_on, loaded

log = logging.getLogger("turnproof")


@click.command()
@click.argument("name", metavar="MODULE:RUNTIME")
@click.option("--quiet", is_flag=True, help="Log no line for each turn.")
@click.option(
    "--processes",
    type=click.IntRange(1, 256),
    default=1,
    show_default=True,
    help="Run so many worker processes, and replace any that dies.",
)
@click.option("--supervised", is_flag=True, hidden=True)
def worker(name: str, quiet: bool, processes: int, supervised: bool) -> None:
    """Run the turns that other processes submit.

    MODULE:RUNTIME or FILE.py:RUNTIME names a Runtime, or a function that returns one. SIGTERM or
    Ctrl-C lets running turns finish for its drain_ms, waits for calls with effects, and hands the
    rest over. A second one hands all over at once.
    """
    if supervised:
        obey_supervisor()
    if processes == 1:
        _run_worker(name, quiet)
    else:
        _set_up_logging(quiet)
        sys.exit(supervise(["worker", "--supervised", *["--quiet"] * quiet, "--", name], processes))


def _run_worker(name: str, quiet: bool) -> None:
    with loaded(name) as found:
        with blamed_on(name):
            found = found() if callable(found) else found
        _set_up_logging(quiet)
        asyncio.run(_work(name, found))


def _set_up_logging(quiet: bool) -> None:
    """Whatever the service's own code has set stays."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(log.level or logging.INFO)
    turns_log.setLevel(logging.WARNING if quiet else turns_log.level or log.level)


async def _work(name: str, found: Any) -> None:
    with blamed_on(name):
        runtime = await found if inspect.isawaitable(found) else found
    if not isinstance(runtime, Runtime):
        raise BadInput(f"{name} must be or return a Runtime, not {type(runtime).__name__}")
    if not runtime._slots:
        raise BadInput(f"{name} has worker=False, so it would run no turn")
    stop, is_echo = asyncio.Event(), echo_test()
    running = asyncio.create_task(_run(name, runtime, stop))

    def on_signal(received: signal.Signals) -> None:
        if hand_over_now.is_set() or (stop.is_set() and not is_echo(received)):
            log.info("%s again: handing turns over now", received.name)
            running.cancel()
        elif not stop.is_set():
            log.info("%s: running turns have %d ms to finish", received.name, runtime._drain_ms)
        stop.set()

    with _handling_signals(on_signal):
        await asyncio.wait([running])
    if not (stop.is_set() and running.cancelled()):
        running.result()
    log.info("the worker has stopped")


async def _run(name: str, runtime: Runtime, stop: asyncio.Event) -> None:
    store = str(runtime._arguments["store"])
    async with AsyncExitStack() as stack:
        try:
            with reading(store):
                await stack.enter_async_context(runtime)
        except (DesignError, OSError) as error:
            raise BadInput(str(error)) from None
        tools = ", ".join(runtime._service.tools) or "none"
        about = name, os.getpid(), without_password(store, store), runtime._slots, tools
        log.info("%s is working: pid %d, store %s, concurrency %d, tools: %s", *about)
        await stop.wait()


@contextmanager
def _handling_signals(on_signal: Callable[[signal.Signals], None]) -> Iterator[None]:
    loop = asyncio.get_running_loop()

    def handle(number: int, _: object) -> None:
        loop.call_soon_threadsafe(on_signal, signal.Signals(number))

    before = {number: signal.signal(number, handle) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
