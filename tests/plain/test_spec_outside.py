"""`outcomes` stand in for outside calls, and the real ones never run."""

import os
import random
import socket

import pytest
from specs import outcome, steps, summary
from transitions import Machine
from transitions.extensions import AsyncMachine

from turnproof.model import DesignError
from turnproof.properties import Spec, always, check


class Declined(Exception):
    def __init__(self, code):
        self.code = code


class Client:
    def __init__(self):
        self.connection, self.calls = socket.socket, 0

    def charge(self):
        os.abort()


def charge():
    os.abort()


GATEWAY = Client()


class Order:
    def __init__(self, ask, client=Client):
        self.answer, self.client, self.ask = None, client and client(), ask
        self.machine = Machine(self, ["new", "asked"], "new")
        self.machine.add_transition("pay", "new", "asked", before="take")

    def take(self):
        self.answer = self.ask(self)

    def call_bank(self):
        os.abort()

    @property
    def is_online(self):
        os.abort()


WAYS = {
    "call_bank": lambda: Order(lambda m: m.call_bank()),
    "is_online": lambda: Order(lambda m: m.is_online),
    "client.charge": lambda: Order(lambda m: m.client.charge()),
    "client.cards.charge": lambda: Order(lambda m: m.client.cards.charge(), client=None),
    "charge": lambda: Order(lambda m: charge()),
    "GATEWAY.charge": lambda: Order(lambda m: GATEWAY.charge()),
    "random.random": lambda: Order(lambda m: random.random()),
}


@pytest.mark.parametrize("name", WAYS)
def test_each_listed_outcome_comes_and_no_other(name):
    factory, listed = WAYS[name], {name: ["yes", Declined, "no"]}
    real = random.random, charge, GATEWAY, dict(vars(Order)), dict(vars(Client))
    result = check(
        Spec(factory, [always(lambda m: m.answer in (None, "yes", "no"))], outcomes=listed)
    )
    assert (result.outcome, result.states) == ("holds", 3)
    told = steps(factory, lambda m: m.answer != "no", outcomes=listed)
    assert told == [f"pay() -> asked (answer='no')  [{name} gives 'no']"]
    assert real == (random.random, charge, GATEWAY, dict(vars(Order)), dict(vars(Client)))


def test_each_call_goes_its_own_way():
    def factory():
        return Order(lambda m: (m.call_bank(), m.call_bank()))

    assert (
        outcome(factory, lambda m: m.answer != (2, 1), outcomes={"call_bank": [1, 2]}) == "violated"
    )


def test_an_exception_that_nobody_listed_is_a_violation_with_its_path():
    def factory():
        return Order(lambda m: m.call_bank()["id"])

    spec = Spec(factory, outcomes={"call_bank": [{"id": 1}, TimeoutError("slow"), None]})
    (story,) = check(spec)["no_trigger_crashes"].counterexamples
    assert story.steps == ["pay() -> new  [call_bank gives None]"]
    assert "TypeError" in story.breaks


def test_a_listed_instance_is_raised_as_it_is():
    def ask(order):
        try:
            return order.call_bank()
        except Declined as error:
            return error.code

    listed = {"call_bank": [Declined(51)]}
    assert outcome(lambda: Order(ask), lambda m: m.answer != 51, outcomes=listed) == "violated"


def test_an_awaited_call_is_awaitable():
    class Async:
        def __init__(self):
            self.client, self.answer = None, None
            self.machine = AsyncMachine(
                self,
                ["on"],
                "on",
                [{"trigger": "pay", "source": "on", "dest": None, "after": "take"}],
            )

        async def take(self):
            self.answer = await self.client.charge(5, currency="EUR")

    assert outcome(Async, lambda m: m.answer != 2, outcomes={"client.charge": [1, 2]}) == "violated"


def test_another_method_of_a_replaced_client_gets_no_verdict():
    def factory():
        return Order(lambda m: (GATEWAY.charge(), GATEWAY.connection()))

    told = summary(factory, always(lambda m: True), outcomes={"GATEWAY.charge": [None]})
    assert "uses GATEWAY.connection, which `outcomes` must list too" in told


def test_another_client_of_the_same_class_is_not_really_called():
    def factory():
        order = Order(lambda m: (m.client.charge(), m.backup.charge()))
        order.backup = Client()
        return order

    assert outcome(factory, lambda m: True, outcomes={"client.charge": [None]}) == "unknown"
    both = {"client.charge": [1], "backup.charge": [2]}
    assert outcome(factory, lambda m: m.answer in (None, (1, 2)), outcomes=both) == "holds"


def test_a_method_that_changes_the_model_cannot_be_replaced():
    told = summary(WAYS["charge"], always(lambda m: m.answer is None), outcomes={"take": [None]})
    assert "sets answer, so it cannot be replaced" in told


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ({"call_bnak": [None]}, "did you mean 'call_bank'"),
        ({"client.chrage": [None]}, "did you mean 'client.charge'"),
        ({"call_bank": []}, "one or more results"),
        ({"call_bank": None}, "one or more results"),
        (["call_bank"], "must be a dict"),
    ],
)
def test_a_mistake_in_outcomes_is_named(outcomes, message):
    with pytest.raises(DesignError, match=message):
        check(Spec(WAYS["call_bank"], outcomes=outcomes))


def test_a_result_is_a_copy_unless_the_code_knows_it_by_name():
    def ask(order):
        order.call_bank()["seen"] += 1
        return order.call_bank(), order.is_online is GATEWAY

    listed = {"call_bank": [{"seen": 0}], "is_online": [GATEWAY]}
    told = summary(
        lambda: Order(ask),
        always(lambda m: m.answer in (None, ({"seen": 0}, True))),
        outcomes=listed,
    )
    assert told == "holds in all 2 reachable states"


class Harmless:
    def charge(self):
        return "real"


def bound_early():
    order = Order(lambda m: m.ways["card"](), client=Harmless)
    order.ways = {"card": order.client.charge}
    return order


def made_late():
    def ask(order):
        order.client = order.client or Harmless()
        return order.client.charge()

    return Order(ask, client=None)


@pytest.mark.parametrize("factory", [bound_early, made_late])
def test_the_real_method_does_not_run_however_the_code_comes_by_it(factory):
    listed = {"client.charge": ["listed"]}
    assert outcome(factory, lambda m: m.answer != "real", outcomes=listed) == "holds"
    assert outcome(factory, lambda m: m.answer != "listed", outcomes=listed) == "violated"
