"""A client's ids for its messages, as the keys of the turns that answer them."""

from collections.abc import AsyncIterator

from .. import Exchange, Runtime, TurnOutline

KEYLESS = "-user"  # after a turn's id, stands in for the id of a message submitted without a key


def replacement_key(message_id: str, replaced: str) -> str:
    """A turn is replaced once, however often that is asked. No message's id has a line break.

    `Runtime.retry` makes the same key, but with no id if the first turn had no key.
    """
    return f"{message_id}\n{replaced}"


def is_replacement(exchange: Exchange) -> bool:
    return "\n" in (exchange.key or "")


async def message_id_of(
    runtime: Runtime, conversation: str, exchange: Exchange | TurnOutline
) -> str:
    while True:
        message_id, _, replaced = (exchange.key or "").partition("\n")
        if message_id:
            return message_id
        if not (older := replaced and await runtime.exchange(conversation, turn_id=replaced)):
            return exchange.turn_id + KEYLESS
        exchange = older


async def answering(runtime: Runtime, conversation: str, message_id: str) -> Exchange | None:
    """Returns the turn that answers this message after any edits, regenerations and retries."""
    latest = None
    async for latest in versions(runtime, conversation, message_id):  # noqa: B007
        pass
    return latest


async def versions(runtime: Runtime, conversation: str, message_id: str) -> AsyncIterator[Exchange]:
    """All the turns that have answered it, oldest first."""
    found = await runtime.exchange(conversation, key=message_id)
    if not found and message_id.endswith(KEYLESS):
        found = await runtime.exchange(conversation, turn_id=message_id.removesuffix(KEYLESS))
    while found:
        yield found
        if not found.replaced:
            return
        named, nameless = (replacement_key(name, found.turn_id) for name in (message_id, ""))
        newer = await runtime.exchange(conversation, key=named)
        if not newer and message_id.endswith(KEYLESS):
            newer = await runtime.exchange(conversation, key=nameless)
        found = newer


async def turn_of(runtime: Runtime, conversation: str, message_id: str) -> Exchange | None:
    """Finds a turn by the id of either of its messages."""
    found = await runtime.exchange(conversation, turn_id=message_id)
    return found or await answering(runtime, conversation, message_id)
