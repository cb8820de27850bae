"""What a service embeds."""

import asyncio
import inspect
import json
import os
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from contextlib import aclosing
from functools import partial
from types import TracebackType
from typing import Annotated, Any, Literal, Self, TypeVar

from ..model import DEFAULT, Design, Policy
from . import limits
from .commit import commands, decisions, hook_crashes, importing, submitting
from .commit.commit import Commit
from .commit.tenants import queue_place
from .design_setup import declared, fields_of, handlers_of, setup_of, vet
from .errors import OUT_OF_TOKENS, REJECTIONS, Closed, StoreError
from .hooks.calling import OptionalHook
from .hooks.event_log import EventLog
from .hooks.observer import Observer
from .limits import Count, Hook, Name, Positive, Text, TurnId, checked
from .node import Node
from .read.history import History
from .read.lister import Lister
from .read.reader import Reader, Reply
from .store import extras, store_at
from .store.base import Store
from .store.rows import TurnRow
from .store.transaction import EVERYTHING, Transaction
from .threads import THREADS, THREADS_FOR_A_SLOT
from .tools.bridge import Bridge
from .tools.tool import Tool, by_name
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

    @checked
    def __init__(
        self,
        respond: Callable[[Request], Any],
        *,
        store: str | os.PathLike[str] | Store = "turns.db",
        policy: Policy | None = None,
        design: Design = DEFAULT,
        tools: Iterable[Tool | Callable[..., Any]] = (),
        on_outcome: Hook[TurnInfo] | None = None,
        on_recovery: Hook[Recovery] | None = None,
        on_event: Hook[dict[str, Any]] | None = None,
        failure_message: str | Callable[[str], str | None] = FAILURE_MESSAGE,
        concurrency: Positive = 1_024,
        drain_ms: Count = 5_000,
        worker: bool = True,
        telemetry: Observer | None = None,
        if_impure: Literal["warn", "refuse"] = "refuse",
        history: Count | None = None,
        show_reasoning: bool = False,
        duties: Mapping[str, Callable[[TurnInfo], Any]] | None = None,
        max_running_per_tenant: Positive | None = None,
        max_queued_per_tenant: Positive | None = None,
        on_waiting: Hook[TurnInfo] | None = None,
        on_request: Hook[TurnInfo] | None = None,
        hooks_in_threads: bool = False,
        max_threads: Positive | None = None,
    ) -> None:
        self._arguments = dict(locals())  # from which a blocking client makes its own
        del self._arguments["self"]
        if worker:
            limits.check_responder(respond)
        if not isinstance(failure_message, str):
            if not callable(failure_message) or inspect.iscoroutinefunction(failure_message):
                raise TypeError(
                    "failure_message must be a str, or a plain function that returns one"
                )
            limits.check_hook("failure_message", failure_message)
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
            on_request=on_request,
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
            concurrency=concurrency,
            max_threads=max_threads or max(THREADS, THREADS_FOR_A_SLOT * concurrency),
        )
        self._slots, self._drain_ms = concurrency if worker else 0, drain_ms
        self._most_queued = max_queued_per_tenant
        self._opened: Node | None = None
        self._opening = False

    async def __aenter__(self) -> Self:
        if self._opening or (self._opened and self._opened.is_open):
            raise RuntimeError("the runtime is already running")
        vet(self._setup.design, strictly=self._if_impure == "refuse")
        _ = self._setup.row  # it reads source files, which no transaction should wait for
        self._opening = True
        try:
            await self._store.open()
        finally:
            self._opening = False
        try:
            self._opened = Node(
                self._service, self._setup, self._events, bool(self._slots), self._drain_ms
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
        """Names the tools that are known to need approval before any has been called."""
        respond, tools = self._service.respond, self._service.tools.values()
        bridged = respond.tools_needing_approval if isinstance(respond, Bridge) else ()
        return frozenset((*bridged, *(tool.name for tool in tools if tool.needs_approval)))

    @checked
    async def submit(
        self,
        conversation: Name,
        text: Text,
        *,
        key: Name | None = None,
        context: Any = None,
        if_busy: Literal["queue", "steer", "supersede", "reject"] = "queue",
        quiet_ms: Count = 0,
        replaces: str | None = None,
        rewind: bool = False,
        tools: Iterable[str] | None = None,
        attachments: Iterable[Attachment] = (),
        metadata: Any = None,
        tenant: Name | None = None,
        follows: Name | None = None,
    ) -> TurnInfo:
        """Accept a message. Once this returns it is committed, and will end visibly.

        The same `key` in a conversation returns the same turn, so use one wherever a client may
        send again. `replaces` names the latest turn, to regenerate or edit it; with `rewind`, any
        turn, which leaves the history with all after it. `tools` limits the turn to these names.
        When slots are short, tenants take turns. If the key or turn id that it `follows` has been
        deleted, the message is refused. With `if_busy="steer"` it takes over from the turn ahead
        at that turn's next step. It does not start before `quiet_ms` have passed.
        """
        if quiet_ms > limits.QUIET_MS:
            raise ValueError(f"quiet_ms must be at most {limits.QUIET_MS:,}, not {quiet_ms:,}")
        stored_context = limits.plain_json("context", context)
        more = extras.of_submission(attachments, metadata, tools)
        self._check_tools(more)
        asked = conversation, text, key, stored_context, more, if_busy, replaces, rewind
        new = submitting.Submission(*asked, False, tenant, self._most_queued, follows, quiet_ms)

        def accept(commit: Commit) -> TurnInfo:
            row = submitting.submit(commit, new)
            if row.steps == 0 and (message := commit.plain_messages.get(row.id)):
                return self._reader.info(row, commit.turn(row), Reply(), message.context)
            return self._changed(commit, row.id)

        lock = queue_place(tenant, self._most_queued)
        return await self._node.run(accept, conversation, adds_a_turn=True, lock=lock)

    @checked
    async def retry(
        self, turn_id: TurnId, *, context: Any = None, tools: Iterable[str] | None = None
    ) -> TurnInfo:
        """Replaces a failed or cancelled turn by a new one, which keeps its settled calls.

        Asking twice gives the same turn. Without a `context` or `tools`, it has the old one's.
        """
        stored_context = None if context is None else limits.plain_json("context", context)
        more = extras.of_submission((), None, tools)
        self._check_tools(more)
        old = await self._row(turn_id)

        def accept(commit: Commit) -> TurnInfo:
            new = submitting.retry(commit, old.id, stored_context, more, self._most_queued)
            return self._changed(commit, new.id)

        lock = queue_place(old.tenant, self._most_queued)
        return await self._node.run(accept, old.conversation, old.id, adds_a_turn=True, lock=lock)

    @checked
    async def import_history(self, conversation: Name, messages: Iterable[Message]) -> list[str]:
        """Begin a conversation with messages from elsewhere. Returns the ids of their turns."""
        turns = await asyncio.to_thread(importing.turns_of, list(messages))
        work = partial(importing.import_history, conversation=conversation, turns=turns)
        return await self._node.run(work, conversation, adds_a_turn=True)

    @checked
    async def summarize(self, turn_id: TurnId, text: Text) -> None:
        """From now on the model gets `text` in the place of this turn and all before it."""
        if not text.strip():
            raise ValueError("the summary must not be blank")
        await self._change_turn(turn_id, partial(commands.summarize, text=text))

    @checked
    def follow(
        self, turn_id: TurnId, after: Count = 0, *, onward: bool = True
    ) -> AsyncGenerator[Frame, None]:
        """Yields the committed frames with `seq > after`, live and from any process, to `end`.

        Unless `onward` is false, it goes on into a turn that steers this one and takes over.
        """
        feeds = self._node.feeds
        return (feeds.follow_onward if onward else feeds.follow)(turn_id, min(after, EVERYTHING))

    @checked
    def follow_conversation(
        self, conversation: Name, *, limit: Positive | None = None
    ) -> AsyncGenerator[HistoryUpdate, None]:
        """Yields the history, and then each change to it, from any process and without end.

        `limit` keeps it to the last turns and those that have not ended. A slow reader gets
        several changes as one.
        """
        return self._node.conversation_feeds.updates(conversation, limit)

    @checked
    def follow_outline(
        self, conversation: Name, *, limit: Positive | None = None
    ) -> AsyncGenerator[list[TurnOutline], None]:
        """Yields each change as an outline, for a reader that fetches turns a few at a time."""
        return self._node.conversation_feeds.outlines(conversation, limit)

    @checked
    async def get(self, turn_id: TurnId) -> TurnInfo:
        return await self._read(partial(self._reader.turn, turn_id=turn_id))

    @checked
    async def wait(self, turn_id: TurnId) -> TurnInfo:
        """Returns the turn once it has ended or, if it was steered, the one that took over."""
        while True:
            async with aclosing(self.follow(turn_id, EVERYTHING, onward=False)) as nothing:
                await anext(nothing, None)
            if not (turn := await self.get(turn_id)).steered_by:
                return turn
            turn_id = turn.steered_by

    @checked
    async def cancel(self, turn_id: TurnId, *, read: int | str | None = None) -> TurnInfo:
        """Store the user's cancel, which stops the model in whatever process it runs.

        `read` is how far the user had got: a frame's `seq`, or the text since the last calls. If a
        retry has replaced that text since, it comes back.
        """
        if isinstance(read, str):
            read = limits.check_text("read", read)
        elif read is not None:
            limits.check_count("read", read, 0)
        return await self._change_turn(turn_id, partial(commands.cancel, read=read))

    @checked
    async def cancel_all(self, conversation: Name) -> list[str]:
        """Cancel a conversation's unfinished turns at once. Returns their ids, newest first."""
        return await self._change_conversation(conversation, commands.cancel_all)

    @checked
    async def decide(
        self,
        turn_id: TurnId,
        key: Text,
        approve: bool,
        *,
        reason: str | None = None,
        by: Name | None = None,
    ) -> TurnInfo:
        """Approve or deny one of the turn's `pending` calls, from any process.

        `by` says who. Repeating a decision is harmless. Contradicting one raises `Conflict`.
        """
        return await self.decide_all(turn_id, {key: approve}, reasons={key: reason}, by=by)

    @checked
    async def decide_all(
        self,
        turn_id: TurnId,
        approvals: Mapping[str, bool],
        *,
        reasons: Mapping[str, str | None] | None = None,
        by: Name | None = None,
    ) -> TurnInfo:
        """Several decisions by their keys. If one raises, none is stored."""
        made = {
            limits.check_text("key", key): decisions.verdict(approve, (reasons or {}).get(key), by)
            for key, approve in approvals.items()
        }
        return await self._change_turn(turn_id, partial(decisions.decide, decisions=made))

    @checked
    async def answer(
        self, turn_id: TurnId, key: Text, result: Any = None, *, error: Text | None = None
    ) -> TurnInfo:
        """Give a pending call of a `client` tool its result, or its error. The first one counts."""
        made = {key: decisions.answer(result, error)}
        return await self._change_turn(turn_id, partial(decisions.decide, decisions=made))

    @checked
    async def send(
        self, turn_id: TurnId, event: str, *, delay_ms: int = 0, text: Text = ""
    ) -> TurnInfo:
        """Send one of the design's own events. Raises `Conflict` if the turn does not take it."""
        own = declared(self._setup.design.vocabulary, event, "service")
        if own.fenced:
            raise ValueError(f"{event} is fenced, so only its duty's handler can send it")
        fields = fields_of(Send(event, delay_ms, text))
        return await self._change_turn(turn_id, partial(commands.send, event=own, fields=fields))

    @checked
    async def supersede_waiting(self, conversation: Name) -> bool:
        """If a turn waits for a decision and a newer message waits for it, let that take over."""
        return await self._change_conversation(conversation, commands.supersede_waiting)

    @checked
    async def messages(
        self, conversation: Name, *, limit: Positive | None = None, before: TurnId | None = None
    ) -> list[Message]:
        """The history, with the text so far of a turn that is still running.

        A page holds the last `limit` turns, of all or of those `before` the one with this id.
        """
        return await self._page(self._history.messages, conversation, limit, before)

    @checked
    async def exchanges(
        self,
        conversation: Name,
        *,
        limit: Positive | None = None,
        before: TurnId | None = None,
        turn_ids: Iterable[str] | None = None,
    ) -> list[Exchange]:
        """Returns the history for a client: with endings, and without what is the model's.

        In the place of a page, `turn_ids` picks those that the conversation has.
        """
        if turn_ids is not None:
            if limit is not None or before is not None or isinstance(turn_ids, str):
                raise TypeError("turn_ids must be a list, and takes no limit and no before")
            ids = list(filter(limits.could_be_turn_id, turn_ids))
            return await self._read(lambda tx: self._reader.exchanges_by_id(tx, conversation, ids))

        def read(tx: Transaction, name: str, before: int, limit: int | None) -> list[Exchange]:
            return self._reader.exchanges(tx, tx.history(name, before, limit))

        return await self._page(read, conversation, limit, before)

    @checked
    async def outline(
        self, conversation: Name, *, limit: Positive | None = None, before: TurnId | None = None
    ) -> list[TurnOutline]:
        """Returns the turns of `exchanges` without their contents, which may be too large."""
        return await self._page(Transaction.outline, conversation, limit, before)

    @checked
    async def exchange(
        self, conversation: Name, *, key: Text | None = None, turn_id: str | None = None
    ) -> Exchange | None:
        """Returns the conversation's latest turn, or that with this `key` or `turn_id`, if any."""

        def read(tx: Transaction) -> list[Exchange]:
            if turn_id is not None:
                rows = tx.turns([turn_id]) if limits.could_be_turn_id(turn_id) else []
            elif key is not None:
                rows = tx.by_key(conversation, key)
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
        """Lists the newest turns with this status, in conversations that begin with `prefix`.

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
        """Lists conversations by their latest turn. `after` is the last one's `turn_id`."""
        lister = Lister.checked(self._reader, status, prefix, limit, after)
        return await self._read(lister.conversations)

    @checked
    async def path(self, turn_id: TurnId) -> list[dict[str, str]]:
        """Returns the turn's way through its machine: each `event`, `transition` and `state`."""
        return await self._read(partial(self._reader.path, turn_id=turn_id))

    async def calls_set_aside(self) -> dict[str, str]:
        """Returns the turns for which a hook kept killing its process, with that hook's name."""
        return await self._read(hook_crashes.calls_set_aside)

    @checked
    async def put_back(self, turn_id: TurnId) -> TurnInfo:
        """Have the call that was set aside made again. Raises `Conflict` if there is none."""
        reader = self._reader
        row = await self._read(lambda tx: reader.row(tx, turn_id, even_deleted=True))

        def put_back(commit: Commit) -> TurnInfo:
            hook_crashes.put_back(commit, turn_id)
            commit.flush()
            return reader.turn(commit.tx, turn_id, even_deleted=True)

        return await self._node.run(put_back, row.conversation, turn_id)

    async def is_healthy(self) -> bool:
        """Returns whether it is open, the store answers, and no write is failing."""
        try:
            async with asyncio.timeout(HEALTH_TIMEOUT_MS / 1000):
                await self._read(lambda tx: tx.hooks())
            return not self._node.committer.failing
        except (Closed, StoreError, TimeoutError):
            return False

    @checked
    async def delete(self, conversation: Name) -> int:
        """Cancel a conversation's turns and erase all that is stored of them. Returns how many.

        Once it returns, none of their tools is running. If it raises, call it again.
        """
        return await self._node.deleter.delete(conversation)

    @checked
    async def delete_by_prefix(self, prefix: Annotated[str, limits.check_prefix]) -> int:
        """`delete` every conversation whose id begins with `prefix`, which ends in a separator."""
        return await self._node.deleter.delete_by_prefix(prefix)

    @checked
    async def prune(self, older_than_ms: Count) -> int:
        """Drop the frames and journals of turns that ended that long ago. The history stays."""
        age_ms, total = min(older_than_ms, EVERYTHING), 0
        while True:
            total += (pruned := await self._node.run(lambda c: commands.prune(c, age_ms)))
            if pruned < commands.PRUNED_AT_ONCE:
                return total

    async def _read(self, work: Callable[[Transaction], T]) -> T:
        return await self._node.store.read(work)

    async def _row(self, turn_id: str) -> TurnRow:
        return await self._read(partial(self._reader.row, turn_id=turn_id))

    async def _page(
        self, read: Callable[..., T], name: str, limit: int | None, before: str | None
    ) -> T:
        position_of = self._reader.position_of
        return await self._read(lambda tx: read(tx, name, position_of(tx, name, before), limit))

    async def _change_conversation(self, name: str, command: Callable[[Commit, str], T]) -> T:
        return await self._node.run(lambda commit: command(commit, name), name)

    async def _change_turn(self, turn_id: str, command: Callable[[Commit, str], None]) -> TurnInfo:
        row = await self._row(turn_id)
        return await self._node.run(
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
        if reason == "request_refused":  # the service has worded it
            return cause
        message = self._failure_message
        if not isinstance(message, str):
            message = message(reason, reason)
        if isinstance(message, str) and message != FAILURE_MESSAGE:
            return limits.plain_str(message)
        is_spent = reason == "max_tokens_exceeded"
        return OUT_OF_TOKENS if is_spent else REJECTIONS.get(cause, FAILURE_MESSAGE)
