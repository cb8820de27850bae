"""The parts of an open runtime: how they are wired, started and stopped."""

import asyncio
import os
from contextlib import suppress

from .commit.commit import Commit
from .commit.deleter import Deleter
from .commit.journal import Setup
from .committer import Committer
from .hooks.event_log import EventLog
from .logs import RepeatFilter
from .read.conversation_feeds import ConversationFeeds
from .read.feeds import Feeds
from .worker import signals
from .worker.service import Service
from .worker.worker import Worker

LISTEN_AGAIN_MS = 100
CLOSE_MS = 10_000


class Node:
    def __init__(
        self, service: Service, setup: Setup, events: EventLog, works: bool, drain_ms: int
    ) -> None:
        """The store is open already."""
        self.store, self._observer, self._events = service.store, service.observer, events
        self.feeds = Feeds(self.store, service.reader)
        self.conversation_feeds = ConversationFeeds(self.store, service.reader)
        self.committer = Committer(self.store, setup, self._publish, self._doubt)
        self.run = self.committer.commands.run
        self.deleter = Deleter(self.store, self.committer.commands)
        self.committer.worker = Worker(service, self.committer.commands) if works else None
        self._drain_ms = drain_ms
        self._is_leaving = False
        self._terminating: asyncio.Task[None] | None = None
        if self.committer.worker:
            self.committer.worker.sweep()
            signals.defer_sigterm(self._terminate)
        self.is_open, self.pid, self._repeats = True, os.getpid(), RepeatFilter()
        self._keep_listening()
        self._watcher = asyncio.create_task(self._observer.watch(self.store))

    async def close(self, *, is_clean: bool) -> None:
        try:
            await (self._terminating or self._leave(is_clean))
        finally:
            self.is_open, self.committer.worker = False, None
            self._events.cancel_calls()
            self._repeats.close()
            self._listener.cancel()
            self._watcher.cancel()
            self.deleter.close()
            self.committer.close()
            self.feeds.close()
            self.conversation_feeds.close()
            with suppress(TimeoutError):  # it closes behind a write, which may never return
                async with asyncio.timeout(CLOSE_MS / 1000):
                    await self.store.close()

    def _terminate(self) -> None:
        if not self._is_leaving:
            self._terminating = asyncio.create_task(self._leave(is_clean=True))

    async def _leave(self, is_clean: bool) -> None:
        self._is_leaving = True
        try:
            try:
                if self.committer.worker:
                    await self.committer.worker.leave(self._drain_ms if is_clean else None)
            finally:
                self.committer.worker = None  # or the listener could start it sweeping again
            await self._events.let_calls_end()
        finally:
            signals.allow_sigterm(self._terminate)

    def _keep_listening(self) -> None:
        """Starts again if it is cancelled: readers would miss what other processes write."""
        if self.is_open:
            loop = asyncio.get_running_loop()
            self._listener = loop.create_task(self._listen())
            self._listener.add_done_callback(
                lambda _: loop.call_later(LISTEN_AGAIN_MS / 1000, self._keep_listening)
            )

    async def _listen(self) -> None:
        async for _ in self.store.changes():
            if self.committer.worker:
                self.committer.worker.sweep()
            self.conversation_feeds.wake()
            await self.feeds.catch_up()

    def _doubt(self) -> None:
        self.feeds.distrust()
        self.conversation_feeds.wake()

    def _publish(self, commit: Commit) -> None:
        for turn_id, frames in commit.frames.items():
            if turn_id not in commit.deleted:
                self.feeds.publish(commit.row(turn_id), frames)
        if gone := commit.deleted | commit.emptied:
            self.feeds.distrust(*gone)
        self.conversation_feeds.wake()
        self._observer.committed(commit.steps)
        self._events.report(commit.steps, commit.now_ms)
