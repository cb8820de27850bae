"""Acts on `CallModel`: turns what the responder does into events."""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterator
from contextlib import nullcontext
from dataclasses import astuple, replace
from operator import sub
from typing import Any

from ...model import Call
from .. import limits
from ..commit.commit import Claim
from ..design_setup import declared, fields_of
from ..errors import (
    DESCRIPTION_CHARACTERS,
    PASSING,
    REFUSED,
    REJECTIONS,
    Rejected,
    Transient,
    describe,
    gravest,
)
from ..hooks.calling import call
from ..logs import counted_log
from ..read.history import Prepared
from ..read.progress import NO_PROGRESS
from ..store.extras import CHECKPOINT, REASONING, SEPARATED, UNSTEERABLE, WINDOW
from ..store.rows import MessageRow
from ..store.transaction import Transaction
from ..text import to_json, well_formed
from ..tools.collector import CallCollector
from ..transcript.text import SEPARATOR, needs_separator
from ..values import (
    Checkpoint,
    Finish,
    Message,
    Output,
    Part,
    Reasoning,
    Request,
    Send,
    ToolCall,
    Usage,
)
from .call_tree import CallTree
from .job import Job, JobPool
from .outbox import NO_TOKENS, EventDraft, part_draft
from .service import responding
from .sub_agents import take_step

ITEMS_BETWEEN_PAUSES = 200  # a responder that never awaits must not hold the event loop
SOURCES = {"source-url": ("url",), "source-document": ("title", "mediaType")}
MOST_TOKENS = 2**40  # a wild count must not overflow its column, which would fail every write


class ModelJob(Job):
    def __init__(
        self,
        pool: JobPool,
        claim: Claim,
        kind: str,
        message: MessageRow | None,
    ) -> None:
        """`message` is given if it is at hand, which saves a first turn a read."""
        super().__init__(pool, claim)
        self._kind, self._message = kind, message
        self._loop = asyncio.get_running_loop()
        self._watchdog: asyncio.TimerHandle | None = None
        self._last_life = 0.0
        self._size = 0
        self._half_character = ""
        self._leading_blanks: list[str] | None = []
        """Held back until the reply has other text, since they are no answer."""
        self._finish_reason = "stop"
        self._output: Output | None = None
        self._prepared: Prepared | None = None
        self._so_far = NO_PROGRESS
        self._usage: tuple[int, ...] = NO_TOKENS
        self._extras: dict[str, str] = {}
        self._span = self.service.observer.attempt(self.row, kind, self.service.respond)

    async def run(self) -> None:
        self._span.make_current()
        try:
            request = await self._request()
            if self.turn.recoveries:
                request = replace(request, recoveries=self.turn.recoveries)
            self._size, self._last_life = len(request.partial), self._loop.time()
            self._leading_blanks = None if request.partial else []
            batch = self.turn.batches + 1
            steered, pending = self._prepared.others if self._prepared else ((), ())
            earlier = [*steered, *self._so_far.batches], pending
            self._collector = CallCollector(request.tools, self.row.id, batch, *earlier)
            self._watch()
            if self.turn.tokens < self.service.policy.max_tokens <= sum(self.row.tokens[:2]):
                # A call has spent the rest, which the turn learns of with this event.
                self._end("transient_error", excusable=True)
            elif self.service.on_request and (refusal := await self._refusal()):
                self._end("request_refused", note={"refusal": refusal})
            else:
                await self._consume(request)
        except asyncio.CancelledError as error:
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            self._end("transient_error", error)  # from inside the responder: no free handover
        except (SystemExit, KeyboardInterrupt) as error:
            self._end("crash", error)  # charged, or a turn that always exits would never end
            raise
        except GeneratorExit:
            raise  # the event loop is gone
        except BaseException as error:
            self._end_raised(error)

    def hand_over(self) -> None:
        self._end("handover")

    def on_cancelled(self) -> None:
        """A shutdown cancels a turn now and then. A responder that always does so must not loop."""
        self._span.end("handover", self._usage)
        self._end("transient_error", excusable=True)

    def stop(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        self._span.end("stopped")
        super().stop()

    async def _request(self) -> Request:
        row, message, tools = self.row, self._message, self.service.tools
        if message and row.position == 1 and not self.turn.batches:
            asked = [Message("user", message.text, turn_id=row.id)], json.loads(message.context)
            offered = tuple(tools.values())
            return Request(row.id, row.conversation, *asked, self._kind, "", offered, row.tenant)
        self._prepared = await self.read(self._prepare)
        self._so_far = self._prepared.progress
        if self._so_far.is_settled:
            self.progress = self._so_far
        return self._prepared.request

    async def _refusal(self) -> str | None:
        """Asks `on_request`. No request is made unless it answers, since it may guard a limit."""
        turn_id, hook = self.row.id, self.service.on_request
        assert hook
        turn = await self.read(lambda tx: self.service.reader.turn(tx, turn_id))
        in_thread = self.pool.hook_threads.reserve("on_request", turn_id, hook)
        async with in_thread if self.service.hooks_in_threads else nullcontext(hook) as runnable:
            returned, answer = await call("on_request", runnable, turn)
        if not returned:
            raise Transient("on_request has raised")
        if isinstance(answer, str):
            return well_formed(answer.replace("\0", ""))[:DESCRIPTION_CHARACTERS] or REFUSED
        return REFUSED if answer is False else None

    def _prepare(self, tx: Transaction) -> Prepared:
        steps = self.progress.caught_up(tx, self.row.id)
        return self.service.history.prepare(tx, self.row, self._kind, self.service.tools, steps)

    async def _consume(self, request: Request) -> None:
        respond = self._sub_agents if self.turn.delegated > 0 else self.service.respond
        async with responding(respond, request) as stream:
            self.outbox.send(EventDraft("open"), urgent=False)
            await self._drain(stream)

    def _sub_agents(self, request: Request) -> AsyncIterator[object]:
        return take_step(CallTree(self, self._so_far, request, to_json(request.context)))

    async def _drain(self, stream: AsyncIterator[object]) -> None:
        count = 0
        async for item in stream:
            if type(item) is str and item.isascii() and not self._half_character:  # the usual
                if self._counts(item):
                    self._show(item)
            elif not self.is_over:
                self._take(item)
            if self.is_over:
                return
            if (count := count + 1) % ITEMS_BETWEEN_PAUSES == 0:
                await asyncio.sleep(0)
        if self._half_character and not self.is_over:
            self._show("\N{REPLACEMENT CHARACTER}")
        if not self.is_over:
            self._end_step()

    def _end_step(self) -> None:
        if self._collector.kinds:
            if self._leading_blanks:
                self.outbox.send_text("".join(self._leading_blanks))
            asks = any(kind.needs_approval for kind in self._collector.kinds)
            notify = asks and self.service.on_waiting is not None
            self._end("call_tools", fields=self._collector.fields() | {"notify": notify})
            return
        if self._output is not None:
            if self._leading_blanks is not None:  # an answer is something that the user can see
                text = json.dumps(self._output.value, ensure_ascii=False)
                self._show(self._well_formed(text))
            self.outbox.send(part_draft("output", self._output.value))
        if self._finish_reason != "stop" and self._leading_blanks is None:
            self.outbox.send(part_draft("finish", self._finish_reason))
        if (blocks := self._collector.reasoning) and self._leading_blanks is None:
            self._extras[REASONING] = to_json([[block.text, block.metadata] for block in blocks])
        self._end("finish", fields={"earlier_text": self.progress.has_text})

    def _end_raised(self, error: BaseException) -> None:
        if isinstance(worst := gravest(error), Rejected):
            self._end_rejected(worst.kind, error)
        elif isinstance(worst, MemoryError):
            self._end("out_of_memory", error)
        else:
            self._end("transient_error" if isinstance(worst, PASSING) else "permanent_error", error)

    def _end_rejected(self, kind: str, error: BaseException) -> None:
        prepared = self._prepared
        if prepared and kind != "too_large" and self._size > len(prepared.request.partial):
            prepared = None  # the model had begun, so the request was not what was refused
        if window := prepared and prepared.prompt.window_after(kind):
            self._end("transient_error", error, note={WINDOW: window})
        else:
            blame = {"rejected": kind} if kind in REJECTIONS else {}
            self._end("permanent_error", error, note=blame)

    def _show(self, text: str) -> None:
        if not text:
            return
        if self._leading_blanks is None:
            self.outbox.send_text(text)
        elif text.strip():
            self._begin_text("".join([*self._leading_blanks, text]))
            self._leading_blanks = None
        else:
            self._leading_blanks.append(text)

    def _begin_text(self, text: str) -> None:
        """The note lets the model be sent its text as it wrote it."""
        steps, step = self.progress, len(self.progress.batches)
        separated = [each for each in steps.separated if each != step]  # an earlier attempt's
        if needs_separator(steps.last_character, text):
            text, separated = SEPARATOR + text, [*separated, step]
        if separated == steps.separated:
            self.outbox.send_text(text)
        else:
            self.outbox.send(
                EventDraft("chunk", {"text": text}, {SEPARATED: separated}), urgent=False
            )

    def _take(self, item: object) -> None:
        if isinstance(item, str):
            if self._counts(item):
                self._show(self._well_formed(limits.plain_str(item)))
        elif isinstance(item, Reasoning) and item.metadata is not None:
            self._counts(self._collector.add_reasoning(item))
        elif isinstance(item, Reasoning):
            if self._counts(item.text) and item.text and item.shown and self.service.show_reasoning:
                self.outbox.send_text(item.text, is_reasoning=True)
        elif isinstance(item, Part):
            if self._counts(item.type + _checked(item)):
                self.outbox.send(part_draft(item.type, item.data), urgent=False)
        elif isinstance(item, Send):
            event = declared(self.service.vocabulary, item.event, "worker")
            if self._counts(item.event + item.text):
                self.outbox.send(EventDraft(event.name, fields_of(item)))
        elif isinstance(item, Finish):
            self._finish_reason = limits.check_name("a finish reason", item.reason)
        elif isinstance(item, Output):
            self._output = Output(json.loads(limits.plain_json("the output", item.value)))
        elif isinstance(item, ToolCall):
            self._counts(self._collector.add_call(item))
            if len(self._collector.kinds) > limits.CALLS_IN_A_BATCH:
                self._end("reply_too_long")
        elif isinstance(item, Call) and self.turn.delegated > 0:
            self._collector.add_resumed(item)
        elif isinstance(item, Usage):
            before, self._usage = self._usage, tuple(map(_added, self._usage, astuple(item)))
            self.outbox.send_tokens(map(sub, self._usage, before))
        elif isinstance(item, Checkpoint):
            self._extras[CHECKPOINT] = limits.plain_json("a checkpoint", item.value)
            if not item.steerable:
                self._extras[UNSTEERABLE] = "true"
        else:
            raise TypeError(f"the responder yielded {type(item).__name__}; it must yield str")

    def _counts(self, content: str) -> bool:
        """Only content shows life: a provider's keep-alives would defeat the watchdog."""
        if content:
            self._last_life = self._loop.time()
            self._size += len(content)
            if self._size > limits.REPLY_CHARACTERS:
                self._end("reply_too_long")
        return not self.is_over

    def _well_formed(self, text: str) -> str:
        """Joins a surrogate pair that was split between chunks, and replaces a lone half."""
        if not text:
            return text
        text, self._half_character = self._half_character + text, ""
        if "\ud800" <= text[-1] <= "\udbff":
            text, self._half_character = text[:-1], text[-1]
        return well_formed(text)

    def _watch(self) -> None:
        # One timer that moves itself on is far cheaper than a timeout around each chunk.
        deadline = self._last_life + self.service.policy.stall_timeout_ms / 1000
        if self._loop.time() >= deadline:
            self._end("stall")
        elif not self.is_over:
            self._watchdog = self._loop.call_at(deadline, self._watch)

    def _end(
        self,
        event: str,
        error: BaseException | None = None,
        *,
        fields: dict[str, Any] | None = None,
        note: dict[str, Any] | None = None,
        excusable: bool = False,
    ) -> None:
        if self.is_over:
            return
        note = (note or {}) | self.outbox.take_tokens()
        if error is not None:
            level = logging.ERROR if event == "permanent_error" else logging.WARNING
            counted_log.log(level, "turn %s: %s", self.row.id, event, exc_info=error)
            note["error"] = describe(error := gravest(error))
        if isinstance(error, Transient) and error.retry_after_ms:
            note["retry_after_ms"] = round(min(max(0, error.retry_after_ms), limits.RETRY_AFTER_MS))
        self._span.end(event, self._usage)
        extras = self._extras if event in ("call_tools", "finish") else {}
        must_go_on = bool(self.effects_under_way)
        self.finish(EventDraft(event, fields or {}, note, excusable, extras, None, must_go_on))


def _added(total: int, count: int | None) -> int:
    return min(total + max(int(count or 0), 0), MOST_TOKENS)


def _checked(part: Part) -> str:
    """Returns the part's data as JSON, or raises for a part that no client could show."""
    if part.type in SOURCES:
        needs = SOURCES[part.type]
        if not (isinstance(part.data, dict) and all(type(part.data.get(n)) is str for n in needs)):
            raise ValueError(f"the data of a {part.type} part needs the text {' and '.join(needs)}")
    elif not re.fullmatch(r"data-[\w-]{1,64}", part.type, re.ASCII):
        raise ValueError(f"a part is a {', '.join(SOURCES)} or data-NAME, not {part.type!r:.80}")
    return limits.plain_json("a part", part.data)
