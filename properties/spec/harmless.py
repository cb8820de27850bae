"""The edits of the default design that no property notices, and why none should."""

HARMLESS = {
    "ask: drop guard decision_missing": (
        "No step changes. Each call of a new batch is ready to run or waits for approval, and `act`"
        " has already taken the batches with one that is ready. The guard is there for designs"
        " that settle calls at once, so that the check asks them what the turn does then."
    ),
    "give_up: drop guard budget_exhausted": (
        "No step changes. A verdict leaves the incident scheduled or exhausted, and `back_off` has"
        " already taken the scheduled ones. The guard is there for designs that add a third"
        " outcome, so that the check asks them what the turn does then."
    ),
}
