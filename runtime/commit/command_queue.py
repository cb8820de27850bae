"""The commands that wait for the next transaction."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ..errors import Closed, Conflict, NotFound
from .commit import Commit

COMMANDS_AT_ONCE = 256
REFUSALS = (Conflict, NotFound, ValueError)  # these fail one command, and no other


@dataclass(slots=True)
class QueuedCommand:
    work: Callable[[Commit], Any]
    conversation: str | None = None
    """The only one that it may touch."""
    turn_id: str | None = None
    adds_a_turn: bool = False
    then: Callable[[Commit, str], Any] | None = None
    """Gives the result in place of `work`, once for all of a commit's commands about a turn."""
    lock: str | None = None
    """One more name that is locked, as the conversation is."""
    done: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    ran: bool = False
    result: Any = None
    error: BaseException | None = None

    def attempt(self, work: Callable[..., Any], *arguments: Any) -> None:
        try:
            self.ran, self.result = True, work(*arguments)
        except REFUSALS as error:
            self.ran, self.error = True, error

    def settle(self, error: BaseException | None) -> None:
        if not self.done.cancelled():
            self.done.set_exception(error) if error else self.done.set_result(self.result)


class CommandQueue:
    def __init__(self, wake: Callable[[], None]) -> None:
        self.wake = wake
        """Asks for a transaction."""
        self.waiting: deque[QueuedCommand] = deque()

    def run(self, work: Callable[[Commit], Any], *about: Any, **more: Any) -> asyncio.Future[Any]:
        """Takes the fields of a `QueuedCommand`. The future resolves once `work` is committed."""
        self.waiting.append(command := QueuedCommand(work, *about, **more))
        self.wake()
        return command.done

    def take(self) -> list[QueuedCommand]:
        commands: list[QueuedCommand] = []
        while self.waiting and len(commands) < COMMANDS_AT_ONCE:
            if not (command := self.waiting.popleft()).done.cancelled():
                commands.append(command)
        return commands

    def refuse_all(self) -> None:
        while self.waiting:
            self.waiting.popleft().settle(Closed("the runtime has been closed"))


def run_commands(commands: list[QueuedCommand], commit: Commit) -> None:
    """Runs as many as the commit has room for."""
    commit.begin_phase()
    for command in commands:
        if not commit.is_full:
            command.attempt(command.work, commit)
    once = cache(lambda then, turn_id: then(commit, turn_id))
    for command in commands:
        if command.then and command.ran and not command.error:
            command.attempt(once, command.then, command.turn_id)
