"""Acts on `CallModel`: turns what the responder does into events."""

import asyncio
import inspect
import json
import logging
from collections.abc import AsyncIterator
from typing import Any

from .. import limits
from ..commit.commit import Claim
from ..errors import Transient, describe
from ..store.rows import MessageRow
from ..values import Message, Reasoning, Request, ToolCall, Usage
from .call_collector import CallCollector
from .job import Crew, EventDraft, Job
from .service import Service

log = logging.getLogger("turnproof")

ITEMS_BETWEEN_PAUSES = 200  # a responder that never awaits must not hold the event loop
MOST_TOKENS = 2**40  # a wild count must not overflow its column, which would fail every write


class ModelJob(Job):
    def __init__(
        self, crew: Crew, service: Service, claim: Claim, kind: str, message: MessageRow | None
    ) -> None:
        """`message` is given if it is at hand, which saves a first turn a trip to the store."""
        super().__init__(crew, service, claim)
        self._kind, self._message = kind, message
        self._loop = asyncio.get_running_loop()
        self._watchdog: asyncio.TimerHandle | None = None
        self._last_life = 0.0
        self._size = 0
        self._half_character = ""
        self._tokens = [0, 0]
        self._collector = CallCollector(service.tools, self.row.id, self.turn.batches + 1)
        self._span = service.observer.attempt(self.row, kind)

    async def run(self) -> None:
        self._span.make_current()
        try:
            request = await self._request()
            self._size, self._last_life = len(request.partial), self._loop.time()
            self._watch()
            await self._consume(request)
        except asyncio.CancelledError as error:
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            self._end("transient_error", error)  # from inside the responder: no free handover
        except MemoryError as error:
            self._end("out_of_memory", error)
        except (Transient, TimeoutError, ConnectionError) as error:
            self._end("transient_error", error)
        except (SystemExit, KeyboardInterrupt) as error:
            self._end("crash", error)  # charged, or a turn that always exits would never end
            raise
        except GeneratorExit:
            raise  # the event loop is gone
        except BaseException as error:
            self._end("permanent_error", error)

    def leave(self) -> None:
        self._end("handover")

    def cut_short(self) -> None:
        """A shutdown cancels a turn now and then. A responder that always does so must not loop."""
        self._span.end("handover", self._usage)
        self._end("transient_error", excusable=True)

    def stop(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        self._span.end("stopped")
        super().stop()

    async def _request(self) -> Request:
        row, message = self.row, self._message
        tools = tuple(self.service.tools.values())
        if message and row.position == 1:
            question, context = [Message("user", message.text)], json.loads(message.context)
            return Request(row.id, row.conversation, question, context, self._kind, tools=tools)
        reader, has_steps = self.service.reader, self.turn.batches > 0
        return await self.read(lambda tx: reader.request(tx, row, self._kind, has_steps, tools))

    async def _consume(self, request: Request) -> None:
        stream: Any = self.service.respond(request)
        if inspect.isawaitable(stream):
            stream = await stream
        if not hasattr(stream, "__aiter__"):
            raise TypeError(f"the responder must return an async iterator, not {stream!r:.80}")
        self.send(EventDraft("open"), urgent=False)
        try:
            await self._drain(stream)
        finally:
            if close := getattr(stream, "aclose", None):
                await close()

    async def _drain(self, stream: AsyncIterator[object]) -> None:
        count = 0
        async for item in stream:
            if type(item) is str and item.isascii() and not self._half_character:  # the usual
                if self._counts(item) and item:
                    self.send_text(item)
            elif not self.over:
                self._take(item)
            if self.over:
                return
            if (count := count + 1) % ITEMS_BETWEEN_PAUSES == 0:
                await asyncio.sleep(0)
        if self._half_character and not self.over:
            self.send_text("\N{REPLACEMENT CHARACTER}")
        self._end("call_tools" if self._collector.calls else "finish")

    def _take(self, item: object) -> None:
        if isinstance(item, str):
            if self._counts(item) and (text := self._well_formed(limits.plain_str(item))):
                self.send_text(text)
        elif isinstance(item, Reasoning):
            self._counts(
                item.text if item.metadata is None else self._collector.add_reasoning(item)
            )
        elif isinstance(item, ToolCall):
            self._counts(self._collector.add_call(item))
            if len(self._collector.calls) > limits.CALLS_IN_A_BATCH:
                self._end("reply_too_long")
        elif isinstance(item, Usage):
            for at, count in enumerate((item.input_tokens, item.output_tokens)):
                self._tokens[at] = min(self._tokens[at] + max(int(count or 0), 0), MOST_TOKENS)
        else:
            raise TypeError(f"the responder yielded {type(item).__name__}; it must yield str")

    def _counts(self, content: str) -> bool:
        """Only content shows life: a provider's keep-alives would defeat the watchdog."""
        if content:
            self._last_life = self._loop.time()
            self._size += len(content)
            if self._size > limits.REPLY_CHARACTERS:
                self._end("reply_too_long")
        return not self.over

    def _well_formed(self, text: str) -> str:
        """Joins a surrogate pair that was split between chunks, and replaces a lone half."""
        if not text:
            return text
        text, self._half_character = self._half_character + text, ""
        if "\ud800" <= text[-1] <= "\udbff":
            text, self._half_character = text[:-1], text[-1]
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")

    def _watch(self) -> None:
        # One timer that moves itself on is far cheaper than a timeout around each chunk.
        deadline = self._last_life + self.service.policy.stall_timeout_ms / 1000
        if self._loop.time() >= deadline:
            self._end("stall")
        elif not self.over:
            self._watchdog = self._loop.call_at(deadline, self._watch)

    def _end(
        self, event: str, error: BaseException | None = None, *, excusable: bool = False
    ) -> None:
        if self.over:
            return
        note: dict[str, Any] = {"tokens": self._tokens} if any(self._tokens) else {}
        if error is not None:
            note["error"] = describe(error)
            level = logging.ERROR if event == "permanent_error" else logging.WARNING
            log.log(level, "turn %s: %s", self.row.id, event, exc_info=error)
        if isinstance(error, Transient) and error.retry_after_ms:
            note["retry_after_ms"] = round(min(max(0, error.retry_after_ms), limits.RETRY_AFTER_MS))
        self._span.end(event, self._usage)
        fields = self._collector.fields() if event == "call_tools" else {}
        self.finish(EventDraft(event, fields, note, excusable))

    @property
    def _usage(self) -> tuple[int, int]:
        return self._tokens[0], self._tokens[1]
