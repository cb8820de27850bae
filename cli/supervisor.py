"""Keeps several processes running, and passes signals on to them."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

import click

from ..runtime.logs import log
from ..runtime.worker.signals import STOP_SIGNALS
from .exits import BadInput

RESTART_AFTER_MS = 1_000


def supervise(work: Callable[[], None], count: int) -> int:
    """Returns the exit status. A process that refuses its input at the first start stops all."""
    children: dict[BaseProcess, bool] = {}  # each with whether it is one of the first
    is_stopping, status = False, 0

    def start(is_first: bool) -> None:
        child = multiprocessing.get_context("spawn").Process(target=_child, args=(work,))
        child.start()
        children[child] = is_first
        if is_stopping:
            child.terminate()

    def stop(*_: object) -> None:
        nonlocal is_stopping
        is_stopping = True
        for child in list(children):
            child.terminate()

    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    for _ in range(count):
        start(is_first=True)
    while children:
        wait([child.sentinel for child in children])
        for child in [child for child in children if not child.is_alive()]:
            if children.pop(child) and child.exitcode == BadInput.exit_code and not is_stopping:
                status = BadInput.exit_code
                stop()
            if not is_stopping:
                log.error(
                    "process %d ended with status %d, and is replaced", child.pid, child.exitcode
                )
                time.sleep(RESTART_AFTER_MS / 1000)
                start(is_first=False)
    return status


def _child(work: Callable[[], None]) -> None:
    if hasattr(os, "setpgrp"):
        os.setpgrp()  # or it would hear Ctrl-C twice, and hand its turns over at once
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        work()
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)


def _stop_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
