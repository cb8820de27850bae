"""Keeps several worker processes running, and tells them when to stop.

A worker reads one byte from a pipe for each signal that its supervisor gets. Signals would not do:
a worker cannot tell the supervisor's second from the one that systemd sends to every process.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..runtime.logs import log
from ..runtime.worker.signals import STOP_SIGNALS, supervised
from .exits import BAD_INPUT, FINDING, OK

RESTART_AFTER_MS = 1_000
POLL_MS = 50
TURNPROOF = sys.executable, "-P", "-c", "from turnproof.cli.main import main; main()"

hand_over_now = threading.Event()
"""Set in a worker whose supervisor has had a second signal."""


def supervise(arguments: Sequence[str], count: int) -> int:
    """Returns the exit status. A process that refuses its input at the first start stops all."""
    children: dict[subprocess.Popen[bytes], bool] = {}  # each with whether it is one of the first
    is_stopping, status = False, OK

    def start(is_first: bool) -> None:
        # Outside our group, neither a worker nor what its tools run hears a terminal's Ctrl-C.
        child = subprocess.Popen([*TURNPROOF, *arguments], stdin=subprocess.PIPE, process_group=0)
        children[child] = is_first
        if is_stopping:
            _tell_to_stop(child)

    def stop(*_: object) -> None:
        nonlocal is_stopping
        is_stopping = True
        for child in list(children):
            _tell_to_stop(child)

    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    for _ in range(count):
        start(is_first=True)
    while children:
        time.sleep(POLL_MS / 1000)
        for child in [child for child in children if child.poll() is not None]:
            is_first, ending = children.pop(child), (child.pid, child.returncode)
            if child.stdin:
                child.stdin.close()
            if is_first and child.returncode == BAD_INPUT:
                status = BAD_INPUT
                if not is_stopping:
                    stop()
            elif not is_stopping:
                log.error("process %d ended with status %d, and is replaced", *ending)
                time.sleep(RESTART_AFTER_MS / 1000)
                start(is_first=False)
            elif child.returncode not in (OK, -signal.SIGTERM):  # that kills only if no turn runs
                log.error("process %d ended with status %d during the stop", *ending)
                status = status or FINDING
    return status


def _tell_to_stop(child: subprocess.Popen[bytes]) -> None:
    if child.stdin:
        with suppress(OSError):  # it has just ended
            os.write(child.stdin.fileno(), b".")


def obey_supervisor() -> None:
    """Takes the pipe off standard input, where a tool's program could read from it."""
    pipe = os.dup(0)
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)
    supervised.set()
    threading.Thread(target=_obey, args=(pipe,), daemon=True).start()


def _obey(pipe: int) -> None:
    os.read(pipe, 1)  # the supervisor's death ends this too, but is never a second signal
    os.kill(os.getpid(), signal.SIGTERM)
    while os.read(pipe, 1):
        hand_over_now.set()
        os.kill(os.getpid(), signal.SIGTERM)
