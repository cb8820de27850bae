"""Embeds `step` alone, over a store of its own.

The first worker dies on an open, empty stream. The second finds the turn from what is stored and
answers it, and the first one's late write is refused. Run: python examples/own_store.py
"""

import sqlite3
import time

from turnproof.model import CallModel, Effect, Event, Frame, Refused, Turn, step


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Store:
    def __init__(self) -> None:
        self.db = sqlite3.connect(":memory:", isolation_level=None)
        self.db.execute("CREATE TABLE turns (id TEXT PRIMARY KEY, record TEXT, reply TEXT)")

    def accept(self, turn_id: str) -> None:
        record = Turn(accepted_at_ms=now_ms()).to_json()
        self.db.execute("INSERT INTO turns VALUES (?, ?, '')", (turn_id, record))

    def load(self, turn_id: str) -> tuple[Turn, str]:
        query = "SELECT record, reply FROM turns WHERE id = ?"
        record, reply = self.db.execute(query, (turn_id,)).fetchone()
        return Turn.from_json(record), reply

    def apply(self, turn_id: str, event: Event) -> list[Effect]:
        """Load, step and save in one transaction. A refusal rolls it back."""
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            turn, reply = self.load(turn_id)
            turn, effects = step(turn, event, now_ms())
            for frame in (effect for effect in effects if isinstance(effect, Frame)):
                reply = "" if frame.kind == "reset" else reply + frame.text
            query = "UPDATE turns SET record = ?, reply = ? WHERE id = ?"
            self.db.execute(query, (turn.to_json(), reply, turn_id))
        print(f"{event.name:18} -> {turn.state}")
        return effects


def start_attempt(store: Store, turn_id: str) -> int:
    effects = store.apply(turn_id, Event("wake"))
    lease = next(effect.lease for effect in effects if isinstance(effect, CallModel))
    store.apply(turn_id, Event("open", lease=lease))
    return lease


def drive(store: Store, turn_id: str) -> None:
    """Do whatever the stored record asks for, until it asks for nothing."""
    while True:
        turn, reply = store.load(turn_id)
        if turn.leased:  # with several workers, first wait until its holder is known to be dead
            store.apply(turn_id, Event("crash", lease=turn.lease))
        elif turn.duty == "review":
            store.apply(turn_id, Event("allow", lease=turn.lease))
        elif turn.duty == "start":
            lease = start_attempt(store, turn_id)
            for text in ("Hello, ", "world."):  # your model call goes here
                store.apply(turn_id, Event("chunk", lease=lease, text=text))
            store.apply(turn_id, Event("finish", lease=lease))
        elif turn.duty == "announce":
            print(f"{turn.status}: {reply}")
            store.apply(turn_id, Event("outcome_delivered"))
        else:
            return


if __name__ == "__main__":
    store = Store()
    store.accept("turn-1")
    dead_workers_lease = start_attempt(store, "turn-1")
    drive(store, "turn-1")
    try:
        store.apply("turn-1", Event("chunk", lease=dead_workers_lease, text="Too late."))
    except Refused as refusal:
        print(f"refused: {refusal}")
