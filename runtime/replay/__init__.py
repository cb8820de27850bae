"""Evidence that a store's turns took the checked path: every journal is stepped through again."""

from .replayer import Problem, Replay, Retaken, replay_store, replay_turn, verify_store

__all__ = ["Problem", "Replay", "Retaken", "replay_store", "replay_turn", "verify_store"]
