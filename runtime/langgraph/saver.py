"""LangGraph's checkpointer for one run, which holds only the latest state."""

import zlib
from base64 import b64decode, b64encode
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple, empty_checkpoint
from langgraph.checkpoint.serde.base import SerializerProtocol

BEFORE_ANY_INPUT = -2  # LangGraph's superstep


def pack(serde: SerializerProtocol, value: Any) -> str:
    """Uses LangGraph's own encoding, which is MessagePack, and never pickle."""
    kind, data = serde.dumps_typed(value)
    return f"{kind}:{b64encode(zlib.compress(data)).decode()}"


def unpack(serde: SerializerProtocol, packed: str) -> Any:
    kind, _, data = packed.partition(":")
    return serde.loads_typed((kind, zlib.decompress(b64decode(data))))


class LatestSaver(BaseCheckpointSaver[int]):
    def __init__(self, serde: SerializerProtocol, state: str | None) -> None:
        super().__init__(serde=serde)
        # LangGraph may work on a shallow copy of its saver, so this list is changed in place.
        self._latest: list[Any] = unpack(serde, state) if state else []

    def packed(self) -> str:
        return pack(self.serde, self._latest)

    @property
    def superstep(self) -> int:
        """The last whole one."""
        return self._latest[1]["step"] if self._latest else -1

    def overwrite(self, channel: str, value: Any) -> None:
        """Triggers no node and takes no superstep, so that a turn's log still fits."""
        self._latest[:] = self._latest or (empty_checkpoint(), {"step": BEFORE_ANY_INPUT})
        self._latest[0]["channel_values"][channel] = value

    def version_of(self, channel: str) -> Any:
        return self._latest[0]["channel_versions"].get(channel) if self._latest else None

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if not self._latest:
            return None
        checkpoint, metadata = self._latest
        return CheckpointTuple(_pointing_at(checkpoint, config), checkpoint, metadata, None, [])

    async def aput(
        self, config: RunnableConfig, checkpoint: Any, metadata: Any, new_versions: Any
    ) -> RunnableConfig:
        # A `DeltaChannel` gives its value only when that has changed.
        before = self._latest[0]["channel_values"] if self._latest else {}
        kept = {name: value for name, value in before.items() if name not in new_versions}
        values = kept | checkpoint["channel_values"]
        self._latest[:] = checkpoint | {"channel_values": values}, metadata
        return _pointing_at(checkpoint, config)

    async def aput_writes(self, *_: Any, **__: Any) -> None:
        """The turn's log has the writes."""


def _pointing_at(checkpoint: Any, config: RunnableConfig) -> RunnableConfig:
    thread = config.get("configurable", {})["thread_id"]
    return {
        "configurable": {
            "thread_id": thread,
            "checkpoint_ns": "",
            "checkpoint_id": checkpoint["id"],
        }
    }
