"""Tries mutants on every core."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import redirect_stdout
from functools import cache
from multiprocessing.connection import Connection
from threading import Thread

from ..loading import load_design
from .mutants import Mutant, mutants
from .trial import MutantChecker, MutantResult


def trials(
    name: str, edits: Sequence[str], jobs: int | None
) -> Generator[tuple[str, MutantResult]]:
    """Yields results as they come.

    Each worker loads the design by name, as it cannot be pickled.
    """
    context = multiprocessing.get_context("spawn")  # z3 and the progress line have threads
    lifeline, held = context.Pipe(duplex=False)
    # `held` closes first, so leaving early does not wait for the trials that are left.
    with lifeline, ProcessPoolExecutor(jobs, context, _follow, (lifeline,)) as pool, held:
        futures = {pool.submit(_trial, name, edit): edit for edit in edits}
        for future in as_completed(futures):
            yield futures[future], future.result()


def _follow(lifeline: Connection) -> None:
    """Makes a worker exit when the command does, however that ends."""

    def leave() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=leave, daemon=True).start()


def _trial(name: str, edit: str) -> MutantResult:
    with redirect_stdout(sys.stderr):  # a print in a design's file must not spoil --json
        judge, by_edit = _prepared(name)
        return judge.trial(by_edit[edit])


@cache
def _prepared(name: str) -> tuple[MutantChecker, dict[str, Mutant]]:
    design = load_design(name)
    return MutantChecker(design), {mutant.edit: mutant for mutant in mutants(design)}
