"""The edits of the default design that no property notices, and why none should."""

HARMLESS = {
    "skip_batch: drop guard batch_settled": (
        "No step changes. `act` and `ask` have already taken every other batch. The guard is there"
        " for designs that narrow those two, so that the check asks them what the turn does then."
    ),
    "give_up: drop guard budget_exhausted": (
        "No step changes. A verdict leaves the incident scheduled or exhausted, and `back_off` has"
        " already taken the scheduled ones. The guard is there for designs that add a third"
        " outcome, so that the check asks them what the turn does then."
    ),
}
