"""What a service embeds."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from contextlib import aclosing
from functools import partial
from types import TracebackType
from typing import Any, Literal, Self, TypeVar

from ..model import DEFAULT, Design, Policy
from . import extras, limits, own_events
from .admission import admit, handlers_of, setup_of
from .bridge import Bridge
from .commit import blame, commands, decisions, importing, submitting
from .commit.commit import Commit
from .commit.tenants import Tenant
from .errors import REJECTIONS, Closed, StoreError
from .hooks import EventLog, OptionalHook
from .node import Node
from .observer import Observer
from .own_threads import THREADS, THREADS_FOR_A_SLOT
from .read.history import History
from .read.lister import Lister
from .read.reader import Reader, Reply
from .store import store_at
from .store.base import Store
from .store.rows import TurnRow
from .store.transaction import EVERYTHING, Transaction
from .tools import Tool, by_name
from .values import (
    Attachment,
    ConversationInfo,
    Exchange,
    Frame,
    HistoryUpdate,
    Message,
    Recovery,
    Request,
    Send,
    TurnInfo,
    TurnOutline,
)
from .worker.service import Service

T = TypeVar("T")

FAILURE_MESSAGE = "The reply could not be finished. Please try again."
HEALTH_TIMEOUT_MS = 2_000


class Runtime:
    """Answers each submitted message with `respond`, through crashes, stalls and deploys.

    Entering the `async with` block starts the worker and recovers what is unfinished. Leaving it
    lets running turns finish for `drain_ms`, then hands them over at no cost to their budget. It
    waits longer for a call that is not idempotent.
    """

    def __init__(
        self,
        respond: Callable[[Request], Any],
        *,
        store: str | os.PathLike[str] | Store = "turns.db",
        policy: Policy | None = None,
        design: Design = DEFAULT,
        tools: Iterable[Tool | Callable[..., Any]] = (),
        on_outcome: Callable[[TurnInfo], Any] | None = None,
        on_recovery: Callable[[Recovery], Any] | None = None,
        on_event: Callable[[dict[str, Any]], Any] | None = None,
        failure_message: str | Callable[[str], str | None] = FAILURE_MESSAGE,
        concurrency: int = 1_024,
        drain_ms: int = 5_000,
        worker: bool = True,
        telemetry: Observer | None = None,
        if_impure: Literal["warn", "refuse"] = "refuse",
        history: int | None = None,
        show_reasoning: bool = False,
        duties: Mapping[str, Callable[[TurnInfo], Any]] | None = None,
        max_running_per_tenant: int | None = None,
        max_queued_per_tenant: int | None = None,
        on_waiting: Callable[[TurnInfo], Any] | None = None,
        hooks_in_threads: bool = False,
        max_threads: int | None = None,
    ) -> None:
        self._arguments = dict(locals())  # from which a blocking client makes its own
        del self._arguments["self"]
        if worker:
            limits.check_responder(respond)
        limits.check_hook("on_outcome", on_outcome)
        limits.check_hook("on_waiting", on_waiting)
        limits.check_hook("on_recovery", on_recovery)
        limits.check_hook("on_event", on_event)
        limits.check_failure_message(failure_message)
        limits.check_count("concurrency", concurrency, 1)
        limits.check_count("drain_ms", drain_ms, 0)
        if history is not None:
            limits.check_count("history", history, 0)
        if max_running_per_tenant is not None:
            limits.check_count("max_running_per_tenant", max_running_per_tenant, 1)
        if max_queued_per_tenant is not None:
            limits.check_count("max_queued_per_tenant", max_queued_per_tenant, 1)
        if max_threads is not None:
            limits.check_count("max_threads", max_threads, 1)
        if if_impure not in ("warn", "refuse"):
            raise ValueError(f"if_impure must be warn or refuse, not {if_impure!r}")
        self._if_impure = if_impure
        self._store, self._setup = store_at(store), setup_of(design, policy)
        self._events = EventLog(on_event, self._setup.policy, concurrency, hooks_in_threads)
        self._failure_message = (
            OptionalHook("failure_message", failure_message)
            if callable(failure_message)
            else failure_message
        )
        self._reader = Reader(design, self._explain)
        self._history = History(history)
        self._service = Service(
            respond=respond,
            tools=by_name(tools),
            on_outcome=on_outcome,
            on_waiting=on_waiting,
            on_recovery=on_recovery,
            duties=handlers_of(design, duties or {}, works=worker),
            policy=self._setup.policy,
            vocabulary=design.vocabulary,
            observer=telemetry or Observer(),
            store=self._store,
            reader=self._reader,
            history=self._history,
            show_reasoning=show_reasoning,
            max_running_per_tenant=max_running_per_tenant,
            hooks_in_threads=hooks_in_threads,
            max_threads=max_threads or max(THREADS, THREADS_FOR_A_SLOT * concurrency),
        )
        self._slots, self._drain_ms = concurrency if worker else 0, drain_ms
        self._most_queued = max_queued_per_tenant
        self._opened: Node | None = None
        self._opening = False

    async def __aenter__(self) -> Self:
        if self._opening or (self._opened and self._opened.is_open):
            raise RuntimeError("the runtime is already running")
        admit(self._setup.design, strictly=self._if_impure == "refuse")
        _ = self._setup.row  # it reads source files, which no transaction should wait for
        self._opening = True
        try:
            await self._store.open()
        finally:
            self._opening = False
        try:
            self._opened = Node(
                self._service, self._setup, self._events, self._slots, self._drain_ms
            )
        except BaseException:
            await self._store.close()
            raise
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        if self._opened and self._opened.pid == os.getpid():
            await self._opened.close(is_clean=kind in (None, SystemExit))

    @property
    def tools_needing_approval(self) -> frozenset[str]:
        """The names of those that are known to, before any has been called."""
        respond, tools = self._service.respond, self._service.tools.values()
        bridged = respond.tools_needing_approval if isinstance(respond, Bridge) else ()
        return frozenset((*bridged, *(tool.name for tool in tools if tool.needs_approval)))

    async def submit(
        self,
        conversation: str,
        text: str,
        *,
        key: str | None = None,
        context: Any = None,
        if_busy: Literal["queue", "supersede", "reject"] = "queue",
        replaces: str | None = None,
        rewind: bool = False,
        tools: Iterable[str] | None = None,
        attachments: Iterable[Attachment] = (),
        metadata: Any = None,
        tenant: str | None = None,
        follows: str | None = None,
    ) -> TurnInfo:
        """Accept a message. Once this returns it is committed, and will end visibly.

        The same `key` in a conversation returns the same turn, so use one wherever a client may
        send again. `replaces` names the latest turn, to regenerate or edit it; with `rewind`, any
        turn, which leaves the history with all after it. `tools` limits the turn to these names.
        When slots are short, tenants take turns. If the key or turn id that it `follows` has been
        deleted, the message is refused.
        """
        conversation = limits.check_name("conversation", conversation)
        text = limits.check_text("the message", text)
        if key is not None:
            key = limits.check_name("key", key)
        if tenant is not None:
            tenant = limits.check_name("tenant", tenant)
        if follows is not None:
            follows = limits.check_name("follows", follows)
        if if_busy not in ("queue", "supersede", "reject"):
            raise ValueError(f"if_busy must be queue, supersede or reject, not {if_busy!r:.80}")
        stored_context = limits.plain_json("context", context)
        more = extras.of_submission(attachments, metadata, tools)
        self._check_tools(more)
        asked = conversation, text, key, stored_context, more, if_busy, replaces, rewind
        new = submitting.Submission(
            *asked, tenant=Tenant(tenant, self._most_queued), follows=follows
        )

        def accept(commit: Commit) -> TurnInfo:
            row = submitting.submit(commit, new)
            if row.steps == 0 and (message := commit.messages.get(row.id)):
                reply = Reply(tenant=commit.tenants[row.id])
                return self._reader.info(row, commit.turn(row), reply, message.context)
            return self._changed(commit, row.id)

        return await self._node.committer.run(
            accept, conversation, grows=True, lock=new.tenant.lock
        )

    async def retry(
        self, turn_id: str, *, context: Any = None, tools: Iterable[str] | None = None
    ) -> TurnInfo:
        """A new turn in the place of a failed or cancelled one, which keeps its settled calls.

        Asking twice gives the same turn. Without a `context` or `tools`, it has the old one's.
        """
        stored_context = None if context is None else limits.plain_json("context", context)
        more = extras.of_submission((), None, tools)
        self._check_tools(more)
        old = await self._row(turn_id)
        stored = await self._read(lambda tx: tx.extras([old.id], extras.TENANT)[old.id])
        tenant = Tenant(stored.get(extras.TENANT), self._most_queued)

        def accept(commit: Commit) -> TurnInfo:
            new = submitting.retry(commit, old.id, stored_context, more, tenant)
            return self._changed(commit, new.id)

        run = self._node.committer.run
        return await run(accept, old.conversation, old.id, grows=True, lock=tenant.lock)

    async def import_history(self, conversation: str, messages: Iterable[Message]) -> list[str]:
        """Begin a conversation with messages from elsewhere. Returns the ids of their turns."""
        conversation = limits.check_name("conversation", conversation)
        turns = await asyncio.to_thread(importing.turns_of, list(messages))
        work = partial(importing.import_history, conversation=conversation, turns=turns)
        return await self._node.committer.run(work, conversation, grows=True)

    async def summarize(self, turn_id: str, text: str) -> None:
        """From now on the model gets `text` in the place of this turn and all before it."""
        if not (text := limits.check_text("the summary", text)).strip():
            raise ValueError("the summary must not be blank")
        await self._change_turn(turn_id, partial(commands.summarize, text=text))

    def follow(self, turn_id: str, after: int = 0) -> AsyncGenerator[Frame, None]:
        """The committed frames with `seq > after`, live and from any process, up to `end`."""
        turn_id = limits.check_turn_id(turn_id)
        limits.check_count("after", after, 0)
        return self._node.feeds.follow(turn_id, min(after, EVERYTHING))

    def follow_conversation(
        self, conversation: str, *, limit: int | None = None
    ) -> AsyncGenerator[HistoryUpdate, None]:
        """The history, and then each change to it, from any process and without end.

        `limit` keeps it to the last turns and those that have not ended. A slow reader gets
        several changes as one.
        """
        conversation = limits.check_name("conversation", conversation)
        if limit is not None:
            limits.check_count("limit", limit, 1)
        return self._node.watches.updates(conversation, limit)

    def follow_outline(
        self, conversation: str, *, limit: int | None = None
    ) -> AsyncGenerator[list[TurnOutline], None]:
        """Like `follow_conversation`, for a reader that fetches changed turns a few at a time."""
        conversation = limits.check_name("conversation", conversation)
        if limit is not None:
            limits.check_count("limit", limit, 1)
        return self._node.watches.outlines(conversation, limit)

    async def get(self, turn_id: str) -> TurnInfo:
        return await self._read(partial(self._reader.turn, turn_id=limits.check_turn_id(turn_id)))

    async def wait(self, turn_id: str) -> TurnInfo:
        """The turn, once it has ended."""
        async with aclosing(self.follow(turn_id, EVERYTHING)) as nothing:
            await anext(nothing, None)
        return await self.get(turn_id)

    async def cancel(self, turn_id: str, *, read: int | str | None = None) -> TurnInfo:
        """Store the user's cancel, which stops the model in whatever process it runs.

        `read` is how far the user had got: a frame's `seq`, or the text since the last calls. If a
        retry has replaced that text since, it comes back.
        """
        if isinstance(read, str):
            read = limits.check_text("read", read)
        elif read is not None:
            limits.check_count("read", read, 0)
        return await self._change_turn(turn_id, partial(commands.cancel, read=read))

    async def cancel_all(self, conversation: str) -> list[str]:
        """Cancel a conversation's unfinished turns at once. Returns their ids, newest first."""
        return await self._change_conversation(conversation, commands.cancel_all)

    async def decide(
        self, turn_id: str, key: str, approve: bool, *, reason: str | None = None
    ) -> TurnInfo:
        """Approve or deny one of the turn's `pending` calls, from any process.

        Repeating a decision is harmless. Contradicting one raises `Conflict`.
        """
        key = limits.check_text("key", key)
        return await self.decide_all(turn_id, {key: approve}, reasons={key: reason})

    async def decide_all(
        self,
        turn_id: str,
        approvals: Mapping[str, bool],
        *,
        reasons: Mapping[str, str | None] | None = None,
    ) -> TurnInfo:
        """Several decisions by their keys. If one raises, none is stored."""
        made = {
            limits.check_text("key", key): decisions.verdict(approve, (reasons or {}).get(key))
            for key, approve in approvals.items()
        }
        return await self._change_turn(turn_id, partial(decisions.decide, decisions=made))

    async def answer(
        self, turn_id: str, key: str, result: Any = None, *, error: str | None = None
    ) -> TurnInfo:
        """Give a pending call of a `client` tool its result, or its error. The first one counts."""
        made = {limits.check_text("key", key): decisions.answer(result, error)}
        return await self._change_turn(turn_id, partial(decisions.decide, decisions=made))

    async def send(
        self, turn_id: str, event: str, *, delay_ms: int = 0, text: str = ""
    ) -> TurnInfo:
        """Send one of the design's own events. Raises `Conflict` if the turn does not take it."""
        own = own_events.declared(self._setup.design.vocabulary, event, "service")
        if own.fenced:
            raise ValueError(f"{event} is fenced, so only its duty's handler can send it")
        fields = own_events.fields_of(Send(event, delay_ms, text))
        return await self._change_turn(turn_id, partial(commands.send, event=own, fields=fields))

    async def supersede_waiting(self, conversation: str) -> bool:
        """If a turn waits for a decision and a newer message waits for it, let that take over."""
        return await self._change_conversation(conversation, commands.supersede_waiting)

    async def messages(
        self, conversation: str, *, limit: int | None = None, before: str | None = None
    ) -> list[Message]:
        """The history, with the text so far of a turn that is still running.

        A page holds the last `limit` turns, of all or of those `before` the one with this id.
        """
        return await self._page(self._history.messages, conversation, limit, before)

    async def exchanges(
        self,
        conversation: str,
        *,
        limit: int | None = None,
        before: str | None = None,
        turn_ids: Iterable[str] | None = None,
    ) -> list[Exchange]:
        """The history for a client: with endings, and without what only the model may see.

        In the place of a page, `turn_ids` picks those that the conversation has.
        """
        if turn_ids is not None:
            if limit is not None or before is not None or isinstance(turn_ids, str):
                raise TypeError("turn_ids must be a list, and takes no limit and no before")
            name = limits.check_name("conversation", conversation)
            ids = list(filter(limits.could_be_turn_id, turn_ids))
            return await self._read(lambda tx: self._reader.exchanges_by_id(tx, name, ids))

        def read(tx: Transaction, name: str, before: int, limit: int | None) -> list[Exchange]:
            return self._reader.exchanges(tx, tx.history(name, 0, before, limit))

        return await self._page(read, conversation, limit, before)

    async def outline(
        self, conversation: str, *, limit: int | None = None, before: str | None = None
    ) -> list[TurnOutline]:
        """The turns of `exchanges` without their contents, which may be too large to hold."""

        def read(tx: Transaction, name: str, before: int, limit: int | None) -> list[TurnOutline]:
            return tx.outline(name, 0, before, limit)

        return await self._page(read, conversation, limit, before)

    async def exchange(
        self, conversation: str, *, key: str | None = None, turn_id: str | None = None
    ) -> Exchange | None:
        """The conversation's latest, or the one with this `key` or `turn_id`, if it has one."""
        conversation = limits.check_name("conversation", conversation)

        def read(tx: Transaction) -> list[Exchange]:
            if turn_id is not None:
                rows = tx.turns([turn_id]) if limits.could_be_turn_id(turn_id) else []
            elif key is not None:
                rows = tx.by_key(conversation, limits.check_text("key", key))
            else:
                rows = tx.latest([conversation])
            return self._reader.exchanges(tx, [r for r in rows if r.conversation == conversation])

        return next(iter(await self._read(read)), None)

    async def turns(
        self,
        *,
        status: str | None = None,
        prefix: str | None = None,
        limit: int = 50,
        after: str | None = None,
    ) -> list[TurnInfo]:
        """The newest turns with this status, of the conversations whose ids begin with `prefix`.

        For the next page, pass the last one's id as `after`, even if it has been deleted since.
        """
        return await self._read(Lister.checked(self._reader, status, prefix, limit, after).turns)

    async def conversations(
        self,
        *,
        status: str | None = None,
        prefix: str | None = None,
        limit: int = 50,
        after: str | None = None,
    ) -> list[ConversationInfo]:
        """Like `turns`, by each conversation's latest turn. `after` is the last one's `turn_id`."""
        lister = Lister.checked(self._reader, status, prefix, limit, after)
        return await self._read(lister.conversations)

    async def path(self, turn_id: str) -> list[dict[str, str]]:
        """The turn's way through its machine: each `event`, `transition` and new `state`."""
        return await self._read(partial(self._reader.path, turn_id=limits.check_turn_id(turn_id)))

    async def calls_set_aside(self) -> dict[str, str]:
        """The turns for which a hook kept killing its process, each with the name of that hook."""
        return await self._read(blame.calls_set_aside)

    async def put_back(self, turn_id: str) -> TurnInfo:
        """Have the call that was set aside made again. Raises `Conflict` if there is none."""
        turn_id, reader = limits.check_turn_id(turn_id), self._reader
        row = await self._read(lambda tx: reader.row(tx, turn_id, even_deleted=True))

        def put_back(commit: Commit) -> TurnInfo:
            blame.put_back(commit, turn_id)
            commit.flush()
            return reader.turn(commit.tx, turn_id, even_deleted=True)

        return await self._node.committer.run(put_back, row.conversation, turn_id)

    async def is_healthy(self) -> bool:
        """Whether it is open, the store answers, and no write is failing."""
        try:
            async with asyncio.timeout(HEALTH_TIMEOUT_MS / 1000):
                await self._read(lambda tx: tx.hooks())
            return not self._node.committer.failing
        except (Closed, StoreError, TimeoutError):
            return False

    async def delete(self, conversation: str) -> int:
        """Cancel a conversation's turns and erase all that is stored of them. Returns how many.

        Once it returns, none of their tools is running. If it raises, call it again.
        """
        return await self._node.deleter.delete(limits.check_name("conversation", conversation))

    async def delete_by_prefix(self, prefix: str) -> int:
        """`delete` every conversation whose id begins with `prefix`, which ends in a separator."""
        return await self._node.deleter.delete_by_prefix(limits.check_prefix(prefix))

    async def prune(self, older_than_ms: int) -> int:
        """Drop the frames and journals of turns that ended that long ago. The history stays."""
        limits.check_count("older_than_ms", older_than_ms, 0)
        age_ms, total = min(older_than_ms, EVERYTHING), 0
        while True:
            total += (pruned := await self._node.committer.run(lambda c: commands.prune(c, age_ms)))
            if pruned < commands.PRUNED_AT_ONCE:
                return total

    async def _read(self, work: Callable[[Transaction], T]) -> T:
        return await self._node.store.read(work)

    async def _row(self, turn_id: str) -> TurnRow:
        return await self._read(partial(self._reader.row, turn_id=limits.check_turn_id(turn_id)))

    async def _page(
        self, read: Callable[..., T], name: str, limit: int | None, before: str | None
    ) -> T:
        name = limits.check_name("conversation", name)
        before = None if before is None else limits.check_turn_id(before)
        if limit is not None:
            limits.check_count("limit", limit, 1)
        position_of = self._reader.position_of
        return await self._read(lambda tx: read(tx, name, position_of(tx, name, before), limit))

    async def _change_conversation(self, name: str, command: Callable[[Commit, str], T]) -> T:
        name = limits.check_name("conversation", name)
        return await self._node.committer.run(lambda commit: command(commit, name), name)

    async def _change_turn(self, turn_id: str, command: Callable[[Commit, str], None]) -> TurnInfo:
        row = await self._row(turn_id)
        return await self._node.committer.run(
            lambda commit: command(commit, row.id), row.conversation, row.id, then=self._changed
        )

    def _changed(self, commit: Commit, turn_id: str) -> TurnInfo:
        commit.flush()
        return self._reader.turn(commit.tx, turn_id)

    @property
    def _node(self) -> Node:
        if not (self._opened and self._opened.is_open):
            raise Closed("the runtime is not running: use `async with Runtime(...)`")
        if self._opened.pid != os.getpid():
            raise StoreError("the runtime was open when this process was forked; make another here")
        return self._opened

    def _check_tools(self, more: dict[str, str]) -> None:
        has_others = isinstance(self._service.respond, Bridge)
        if (known := self._service.tools) and extras.TOOLS in more and not has_others:
            for name in (name for name in json.loads(more[extras.TOOLS]) if name not in known):
                raise ValueError(f"there is no tool {name!r:.80}; the tools are {', '.join(known)}")

    def _explain(self, reason: str, cause: str) -> str:
        message = self._failure_message
        if not isinstance(message, str):
            message = message(reason, reason)
        if isinstance(message, str) and message != FAILURE_MESSAGE:
            return limits.plain_str(message)
        return REJECTIONS.get(cause, FAILURE_MESSAGE)
