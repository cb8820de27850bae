"""The edits of the default design that no property notices, and why none should."""

HARMLESS = {
    "skip_batch: drop guard batch_settled": (
        "No step changes. `act` and `ask` have already taken every other batch. The guard is there"
        " for designs that narrow those two, so that the check asks them what the turn does then."
    ),
    "keep_earlier_text: drop guard is_empty_second_try": (
        "No step changes. Every other `finish` that completes a turn has text already. The guard"
        " keeps the record true in a design that completes without any."
    ),
    "watch_batch: drop guard turn_has_ended": (
        "Only the record of a turn that ran out of steps changes, and nothing reads a notice or a"
        " timeout once a turn has ended. Stored journals replay to the record without them."
    ),
    "restart_timeout: drop guard has_timeout": (
        "Only `asked_at_ms` changes, and only while no call has a timeout, when nothing reads it."
    ),
    "give_up: drop guard budget_exhausted": (
        "No step changes. A verdict leaves the incident scheduled or exhausted, and `back_off` has"
        " already taken the scheduled ones. The guard is there for designs that add a third"
        " outcome, so that the check asks them what the turn does then."
    ),
}
