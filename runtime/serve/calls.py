"""A tool call as a part of a message, and as the chunks that build that part. No I/O."""

from collections.abc import Container, Iterator
from dataclasses import replace

from .. import INTERRUPTED_RESULT, CallInfo
from .parts import Json
from .steps import Client


def call_part(call: CallInfo) -> Json:
    part = {"type": f"tool-{call.name}"} | _about(call) | {"input": call.arguments}
    if call.parent:
        part["callProviderMetadata"] = _lineage(call)
    if call.client:
        return part | (_outcome(call) or {"state": "input-available"})
    if call.status == "awaiting_approval":
        return part | {"state": "approval-requested", "approval": {"id": call.key}}
    if call.approved or call.status == "denied":
        part |= {"state": "approval-responded", "approval": {"id": call.key} | _verdict(call)}
    return {"state": "input-available"} | part | _outcome(call)


class CallChunks:
    """Remembers which questions the client has on its screen."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._calls: dict[str, CallInfo] = {}
        self._asked: set[str] = set()

    def replay(self, calls: list[CallInfo], *, shown: bool = False) -> Iterator[Json]:
        """Yields a step's calls as they stand or, if they are `shown`, what may have changed."""
        self._calls |= {call.key: call for call in calls}
        if not shown:
            yield from map(_input, calls)
        for call in calls:
            if call.approved or call.status in ("awaiting_approval", "denied"):
                if shown:
                    self._asked.add(call.key)
                elif self._client == "v7":
                    yield from self._ask(call)
            yield from self._report(call)

    def replay_parents(
        self, calls: list[CallInfo], parents: Container[str | None]
    ) -> Iterator[Json]:
        """Before the last step that is shown, only a call with a sub-agent can have changed."""
        for call in (call for call in calls if call.key in parents):
            self._calls[call.key] = call
            yield from _outcome_chunks(call)

    def progress(self, data: Json) -> Iterator[Json]:
        call = replace(self._calls[data["key"]], progress=data["progress"])
        self._calls[call.key] = call
        yield from _outcome_chunks(call)

    def end(self) -> Iterator[Json]:
        """The end of a turn cuts off each call that still has a sub-agent."""
        for call in (call for call in self._calls.values() if call.status == "delegated"):
            cut_off = replace(call, status="unknown", result=INTERRUPTED_RESULT)
            yield from _outcome_chunks(cut_off)

    def change(self, data: Json) -> Iterator[Json]:
        """Yields the chunks for a `call` frame."""
        news = {name: data[name] for name in ("status", "reason", "result")}
        if data.get("decision_reason"):
            news["decision_reason"] = data["decision_reason"]
        call = self._calls[data["key"]] = replace(self._calls[data["key"]], **news)
        if call.settled or not call.client:  # until then a frame does not hold the answer
            yield from self._report(call)

    def _ask(self, call: CallInfo) -> Iterator[Json]:
        if not call.client and call.key not in self._asked:
            self._asked.add(call.key)
            yield {"type": "tool-approval-request", "toolCallId": call.key, "approvalId": call.key}

    def _report(self, call: CallInfo) -> Iterator[Json]:
        if call.status in ("awaiting_approval", "denied"):  # a denied part needs its `approval`
            yield from self._ask(call)
        if call.status != "awaiting_approval" and call.key in self._asked and not call.client:
            self._asked.remove(call.key)
            if self._client == "v7":
                yield {"type": "tool-approval-response", "approvalId": call.key} | _verdict(call)
            elif call.status != "denied":  # version 6 has no other way to withdraw the question
                yield _input(call)
        yield from _outcome_chunks(call)


def _outcome_chunks(call: CallInfo) -> Iterator[Json]:
    match _outcome(call):
        case {"state": "output-denied"}:
            yield {"type": "tool-output-denied", "toolCallId": call.key}
        case {"state": state, **fields}:
            yield {"type": f"tool-{state}"} | _about(call) | fields


def _lineage(call: CallInfo) -> Json:
    return {"turnproof": {"parent": call.parent}}


def _is_for_the_client(call: CallInfo) -> bool:
    return call.client and call.status == "awaiting_approval"


def _about(call: CallInfo) -> Json:
    """Without `providerExecuted` a client runs the tool, and posts its output after each stream.

    So a client's own tool has that mark too, as soon as its answer is stored.
    """
    return {"toolCallId": call.key} | (
        {} if _is_for_the_client(call) else {"providerExecuted": True}
    )


def _input(call: CallInfo) -> Json:
    fields = {"toolName": call.name, "input": call.arguments}
    if call.parent:
        fields["providerMetadata"] = _lineage(call)
    return {"type": "tool-input-available"} | _about(call) | fields


def _verdict(call: CallInfo) -> Json:
    verdict = {"approved": call.status != "denied"}
    return verdict | {"reason": call.decision_reason} if call.decision_reason else verdict


def _outcome(call: CallInfo) -> Json:
    if call.progress is not None and not call.settled:
        return {"state": "output-available", "output": call.progress, "preliminary": True}
    if _is_for_the_client(call) or not (call.settled or call.client):
        return {}
    if call.status == "denied" and not call.client:
        return {"state": "output-denied"}
    if call.status == "ok" or not (call.settled or call.reason):
        return {"state": "output-available", "output": call.result}
    return {"state": "output-error", "errorText": call.result}
