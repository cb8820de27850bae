"""The machine of docs/tutorial.md: a payout that must be sent once."""

from typing import Any

from transitions import Machine, State
from transitions.extensions import LockedMachine

from turnproof.properties import Spec, always


class Payout:
    state: str

    def __init__(self, bank: Any = None, kind: type = Machine, key: str | None = None) -> None:
        self.bank, self.key = bank, key
        self.transfers, self.saved = [], "due"
        self.machine = kind(self, ["due", State("paid", final=True)], "due")
        self.machine.add_transition("pay", "due", "paid", before="send", after="save")

    def send(self) -> None:
        self.bank.transfer(100, key=self.key)
        if self.key is None or self.key not in self.transfers:  # as the bank keeps its books
            self.transfers.append(self.key)

    def save(self) -> None:
        self.saved = self.state


@always
def paid_once(payout: Payout) -> bool:
    """No payout is sent twice."""
    return len(payout.transfers) <= 1


def reload(payout: Payout) -> None:
    payout.machine.set_state(payout.saved)


BANK = {"bank.transfer": [None, ConnectionError]}
CRASH: dict[str, Any] = {"crashes": 1, "restart": reload}

alone = Spec(Payout, [paid_once], outcomes=BANK)
race = Spec(Payout, [paid_once], outcomes=BANK, callers=2)
crash = Spec(lambda: Payout(kind=LockedMachine), [paid_once], outcomes=BANK, callers=2, **CRASH)
mended = Spec(
    lambda: Payout(None, LockedMachine, "p1"), [paid_once], outcomes=BANK, callers=2, **CRASH
)
