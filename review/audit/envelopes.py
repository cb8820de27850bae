"""What Cloudflare wraps events in. This is the only file that knows those fields.

An envelope yields events, and an `Unusable` for whatever may have hidden one.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from .events import RECOVERY_TYPE, Malformed, Unusable, is_event, is_recovery

Record = dict[str, Any]

_ROW_FIELDS = frozenset({"$metadata", "$workers", "$cloudflare"})
_TAIL_FIELDS = frozenset({"diagnosticsChannelEvents", "eventTimestamp", "logs"})
_LOGPUSH_FIELDS = frozenset({"Logs", "EventTimestampMs"})

# What Logpush and the Workers runtime print in place of the lines that they drop.
_CUT_MARK = re.compile(r"<<<Logpush: [\w ]{0,40}truncated>>>|^Log size limit exceeded: ")
_OBJECT_START = re.compile(r'\{\s*"')
_FOREIGN = "skipped JSON that is neither an event nor a record of Cloudflare's logs"
_MISSING = "events may be missing"
_decode = json.JSONDecoder().raw_decode


def is_from_workers_logs(record: Any) -> bool:
    return isinstance(record, dict) and (_has(record, _ROW_FIELDS) or _is_query_answer(record))


def unwrap(record: Any) -> Iterable[Any]:
    if is_event(record) and _ROW_FIELDS.isdisjoint(record):
        return (record,)
    if not isinstance(record, dict):
        return (Unusable(_FOREIGN),)
    if _has(record, _ROW_FIELDS):
        return _workers_logs_row(record)
    if _has(record, _TAIL_FIELDS):
        return _tail_item(record)
    if _has(record, _LOGPUSH_FIELDS):
        return _console(record, "Logs", "Message")
    if "channel" in record and "message" in record:
        return _channel_entry(record)
    return _query_answer(record["result"]) if _is_query_answer(record) else (Unusable(_FOREIGN),)


def _tail_item(item: Record) -> Iterator[Any]:
    entries = item.get("diagnosticsChannelEvents") or []
    if not isinstance(entries, list):
        yield Unusable("diagnosticsChannelEvents is not a list; skipped it")
        entries = []
    for entry in entries:
        if not isinstance(entry, dict):
            yield Unusable(_FOREIGN)
        elif is_event(entry.get("message")):
            yield entry["message"]
        else:
            yield from _channel_entry(entry)
    yield from _console(item, "logs", "message")
    if item.get("truncated") is True:
        yield Unusable(f"this Tail item is marked as truncated; {_MISSING}")
    if _get(item, "event", "type") == "overload":
        yield Unusable(f"the tail was overloaded and began to sample; {_MISSING}")


def _channel_entry(entry: Record) -> Iterator[Any]:
    channel, message = entry.get("channel"), entry.get("message")
    if is_event(message):
        yield message
    elif found := _printed(message):
        yield from found
    elif not isinstance(channel, str) or channel.startswith("agents"):
        yield Unusable(_FOREIGN)  # The agents' own channels carry nothing but events.


def _console(invocation: Record, field: str, arguments: str) -> Iterator[Any]:
    calls = invocation.get(field, [])
    for call in calls if isinstance(calls, list) else [calls]:
        yield from _printed(call.get(arguments, call) if isinstance(call, dict) else call)


def _workers_logs_row(row: Record) -> Iterator[Any]:
    """Reads a row. Its output is under `source`, or beside the `$` fields in a dashboard copy."""
    own_fields = {field: value for field, value in row.items() if field not in _ROW_FIELDS}
    yield from _printed([own_fields, _get(row, "$metadata", "message")])
    if any(_get(row, field, "truncated") is True for field in _ROW_FIELDS):
        yield Unusable(f"this Workers Logs row is marked as truncated; {_MISSING}")


def _is_query_answer(record: Record) -> bool:
    return "result" in record and isinstance(_get(record, "result", "events", "events"), list)


def _query_answer(result: Record) -> Iterator[Any]:
    rows, matches = result["events"]["events"], result["events"].get("count")
    for row in rows:
        yield from _workers_logs_row(row) if isinstance(row, dict) else [Unusable(_FOREIGN)]
    if isinstance(matches, int) and matches > len(rows):
        yield Unusable(f"this answer holds {len(rows):,} of {matches:,} rows; audit every page")
    if _get(result, "statistics", "abr_level") not in (None, 1):
        yield Unusable(f"this answer was sampled; {_MISSING}")


def _printed(arguments: Any) -> list[Any]:
    """Returns the events in one `console.log` call. All else is the application's own output."""
    pieces = list(_pieces(arguments))
    found = [piece for piece in pieces if not isinstance(piece, str)]
    prose = [piece for piece in pieces if isinstance(piece, str)]
    named = {name for text in prose for name in RECOVERY_TYPE.findall(text)}
    if named.difference(each["type"] for each in found if is_event(each)):
        found.append(Malformed("skipped a printed recovery event: print all of it, as JSON"))
    elif any('"agent"' in text and '"payload"' in text for text in prose):
        found.append(Unusable("skipped a printed event whose JSON is broken"))
    if any(map(_CUT_MARK.search, prose)):
        found.append(Unusable(f"Cloudflare truncated this invocation's output; {_MISSING}"))
    return found


def _pieces(value: Any) -> Iterator[Any]:
    """Yields the events in a printed value, however it is wrapped, and the text around them."""
    if isinstance(value, str):
        yield from _pieces_of_text(value)
    elif is_event(value) and (is_recovery(value) or {"agent", "timestamp"} <= value.keys()):
        yield value
    elif isinstance(value, dict) and "diagnosticsChannelEvents" in value:
        yield from _tail_item(value)  # A Tail Worker may print what it is given.
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _pieces(part)


def _pieces_of_text(text: str) -> Iterator[Any]:
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            value, end = _decode(text, start.start())
        except ValueError:
            break  # To try again at each later brace would take quadratic time.
        yield text[position : start.start()]
        yield from _pieces(value)
        position = end
    yield text[position:]


def _has(record: Record, fields: frozenset[str]) -> bool:
    return not record.keys().isdisjoint(fields)


def _get(value: Any, *path: str) -> Any:
    for field in path:
        value = value.get(field) if isinstance(value, dict) else None
    return value
