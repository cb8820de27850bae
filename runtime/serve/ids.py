"""A client's ids for its messages, as the keys of the turns that answer them."""

from .. import Exchange, Runtime

KEYLESS = "-user"  # after a turn's id, stands in for the id of a message submitted without a key


def replacement_key(message_id: str, replaced: str) -> str:
    """A turn is replaced once, however often that is asked. No message's id has a line break."""
    return f"{message_id}\n{replaced}"


def is_replacement(exchange: Exchange) -> bool:
    return "\n" in (exchange.key or "")


def message_id_of(exchange: Exchange) -> str:
    return (exchange.key or exchange.turn_id + KEYLESS).partition("\n")[0]


async def answering(runtime: Runtime, conversation: str, message_id: str) -> Exchange | None:
    """The turn that answers this message now, after any edits and regenerations."""
    found = await runtime.exchange(conversation, key=message_id)
    if not found and message_id.endswith(KEYLESS):
        found = await runtime.exchange(conversation, turn_id=message_id.removesuffix(KEYLESS))
    while found and found.replaced:
        key = replacement_key(message_id, found.turn_id)
        if not (newer := await runtime.exchange(conversation, key=key)):
            break
        found = newer
    return found
