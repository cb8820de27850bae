"""A plain `transitions` machine with data. No turn is involved.

$ turnproof check examples/orders.py:wrong    # a shipped order can be refunded twice
$ turnproof check examples/orders.py:right    # proved, though a cart has no largest total
"""

from transitions import Machine

from turnproof.properties import Spec, always, on_each_step


class Order:
    state: str

    def __init__(self) -> None:
        self.total = 0
        self.charged = 0
        self.refunded = 0
        self.machine = m = Machine(self, ["cart", "paid", "shipped", "refunded"], initial="cart")
        m.add_transition("add", "cart", None, after="add_to_total")
        m.add_transition("pay", "cart", "paid", ["has_items", "card_accepted"], after="charge")
        m.add_transition("ship", "paid", "shipped")
        m.add_transition("refund", ["paid", "shipped"], "refunded", after="pay_back")

    def has_items(self) -> bool:
        return self.total > 0

    def card_accepted(self) -> bool:
        raise NotImplementedError("this would ask the bank")

    def add_to_total(self, price: int) -> None:
        self.total += price

    def charge(self) -> None:
        self.charged += self.total

    def pay_back(self) -> None:
        self.refunded += self.total


def order_that_may_ship_late() -> Order:
    order = Order()
    order.machine.add_transition("ship", "refunded", "shipped")
    return order


@always
def refunds_are_covered(order: Order) -> bool:
    """No more is paid back than was charged."""
    return order.refunded <= order.charged


@on_each_step
def only_paying_charges(step) -> bool:  # noqa: ANN001
    """The card is charged by `pay` alone."""
    return step.event == "pay" or step.after.charged == step.before.charged


PROPERTIES = [refunds_are_covered, only_paying_charges]
PRICES = {"add": [(5,), (20,)]}

right = Spec(Order, PROPERTIES, arguments=PRICES, skip=["card_accepted"])
wrong = Spec(order_that_may_ship_late, PROPERTIES, arguments=PRICES, skip=["card_accepted"])
