"""Triggers that overlap, and a process that dies in the middle of one."""

import asyncio
import threading
import time
from types import MethodType

import pytest
from specs import checked, model_of, outcome, steps, summary
from transitions import Machine
from transitions.extensions import AsyncMachine, HierarchicalMachine, LockedMachine

from turnproof.model import DesignError
from turnproof.properties import Spec, always, check, eventually, explore, on_each_step


def work(self):
    self.runs += 1


def job(kind=Machine, slot="before", **options):
    row = {"source": "on", "dest": "taken", slot: work}
    options |= {"ignore_invalid_triggers": True}
    return model_of(("take", row), kind=kind, states=("on", "taken"), options=options, runs=0)


def runs_once(m):
    return m.runs <= 1


@pytest.mark.parametrize(
    ("kind", "slot", "options", "expected"),
    [
        (Machine, "before", {}, "violated"),
        (Machine, "after", {}, "violated"),
        (HierarchicalMachine, "before", {}, "violated"),
        (LockedMachine, "before", {}, "holds"),
        (LockedMachine, "before", {"machine_context": [threading.RLock]}, "holds"),
        (Machine, "before", {"queued": True}, "holds"),
        (AsyncMachine, "before", {}, "violated"),
        (AsyncMachine, "after", {}, "holds"),  # no other task runs before the state has changed
        (AsyncMachine, "before", {"queued": True}, "holds"),
        (AsyncMachine, "before", {"queued": "model"}, "holds"),
    ],
)
def test_two_callers_take_one_transition_unless_something_keeps_them_apart(
    kind, slot, options, expected
):
    def factory():
        made = {
            key: [value[0]()] if type(value) is list else value for key, value in options.items()
        }
        return job(kind, slot, **made)()

    assert outcome(factory, runs_once, callers=2) == expected
    assert outcome(factory, runs_once, callers=1) == "holds"


def test_an_async_machine_has_two_callers_unless_it_is_queued():
    assert outcome(job(AsyncMachine), runs_once) == "violated"
    assert (
        summary(job(AsyncMachine, queued=True), always(runs_once))
        == "holds in all 2 reachable states"
    )


def test_a_story_names_each_caller():
    assert [step.partition(" ->")[0] for step in steps(job(), runs_once, callers=2)] == [
        "caller 1: take()",
        "caller 2: take()",
        "caller 1: take() goes on",
        "caller 2: take() goes on",
    ]
    assert outcome(job(), lambda m: m.runs <= 2, callers=2) == "holds"
    assert outcome(job(), lambda m: m.runs <= 2, callers=3) == "violated"


def test_a_task_that_is_overtaken_is_cancelled():
    row = {"source": "on", "dest": "taken", "conditions": lambda m: True, "after": work}
    factory = model_of(("take", row), kind=AsyncMachine, states=("on", "taken"), runs=0)
    assert outcome(factory, runs_once) == "holds"

    class Patient(AsyncMachine):
        async def cancel_running_transitions(self, model, msg=None):
            pass

    patient = model_of(("take", row), kind=Patient, states=("on", "taken"), runs=0)
    assert outcome(patient, runs_once) == "violated"


class Account:
    def __init__(self, kind, is_locked):
        self.balance, self.paid_out = 1, 0
        self.lock = (asyncio.Lock if kind is AsyncMachine else threading.Lock)()
        self.machine = kind(self, ["on"], "on")
        name = ("pay_later" if kind is AsyncMachine else "pay_now") + "_locked" * is_locked
        self.machine.add_transition("withdraw", "on", None, prepare=name, conditions=lambda: False)

    def send(self): ...

    def pay_now(self):
        if left := self.balance:
            self.send()
            self.balance, self.paid_out = left - 1, self.paid_out + 1

    def pay_now_locked(self):
        with self.lock:
            self.pay_now()

    async def pay_later(self):
        if left := self.balance:
            await asyncio.sleep(1)
            self.balance, self.paid_out = left - 1, self.paid_out + 1

    async def pay_later_locked(self):
        async with self.lock:
            await self.pay_later()


@pytest.mark.parametrize("kind", [Machine, AsyncMachine])
@pytest.mark.parametrize(("is_locked", "expected"), [(False, "violated"), (True, "holds")])
def test_a_callback_keeps_its_locals_and_its_lock_while_it_waits(kind, is_locked, expected):
    options = {"callers": 2, "outcomes": {"send": [None]}}
    assert (
        outcome(lambda: Account(kind, is_locked), lambda m: m.paid_out <= 1, **options) == expected
    )


def test_another_caller_gets_into_a_queue_ahead_of_a_callbacks_trigger():
    factory = model_of(
        ("pay", {"source": "on", "dest": "paid", "after": "ship"}),
        ("cancel", {"source": "paid", "dest": "on"}),
        ("ship", {"source": "paid", "dest": "shipped"}),
        states=("on", "paid", "shipped"),
        options={"queued": True},
    )
    assert check(Spec(factory)).outcome == "holds"
    (story,) = check(Spec(factory, callers=2))["no_trigger_crashes"].counterexamples
    assert "another caller queues cancel()" in str(story)


def test_a_property_is_judged_between_callbacks_unless_one_caller_breaks_it_there():
    def enter(self):
        self.inside += 1

    def leave(self):
        self.inside -= 1

    factory = model_of(("visit", {"before": enter, "after": leave}), inside=0)
    assert outcome(factory, lambda m: m.inside <= 1, callers=2) == "violated"
    assert outcome(factory, lambda m: m.inside == 0, callers=2) == "holds"


def test_busy_callers_do_not_put_a_trigger_off_for_ever():
    rows = ("poll", {"after": lambda m: None}), ("end", {"dest": "done"})
    ends = eventually(lambda m: m.state == "done")
    assert outcome(model_of(*rows, states=("on", "done")), ends, callers=2) == "holds"
    assert outcome(model_of(rows[0], states=("on", "done")), ends, callers=2) == "violated"


def test_z3_proves_a_counter_with_two_callers():
    factory = model_of(("tick", {"after": work}), runs=0)
    told = summary(factory, always(lambda m: m.runs >= 0), callers=2)
    assert told == "proved for runs of any length, with 2 callers"


def payout(*order, kind=Machine):
    class Payout:
        def __init__(self):
            self.sent, self.saved = 0, "due"
            self.machine = kind(self, ["due", "paid"], "due")
            self.machine.add_transition("pay", "due", "paid", after=list(order))

        def send(self):
            self.sent += 1

        def save(self):
            self.saved = self.state

    return Payout


def reload(model):
    model.machine.set_state(model.saved)


@pytest.mark.parametrize("callers", [1, 2])
@pytest.mark.parametrize("kind", [LockedMachine, AsyncMachine])
def test_a_crash_repeats_or_loses_an_effect_whichever_comes_first(kind, callers):
    def outcomes(*order):
        tests = (lambda m: m.sent <= 1), (lambda m: m.state == "due" or m.sent > 0)
        options = {"crashes": 1, "restart": reload, "callers": callers}
        return [outcome(payout(*order, kind=kind), test, **options) for test in tests]

    assert outcomes("send", "save") == ["violated", "holds"]
    assert outcomes("save", "send") == ["holds", "violated"]


def test_there_are_as_many_crashes_as_the_spec_says():
    factory, at_most_twice = payout("send", "save"), always(lambda m: m.sent <= 2)
    assert summary(factory, at_most_twice, crashes=1, restart=reload).endswith("with 1 crash")
    (story,) = (
        checked(factory, at_most_twice, crashes=2, restart=reload).properties[0].counterexamples
    )
    assert story.steps[0] == "pay() -> due (sent=1)  [the process dies after send]"


def test_nothing_runs_as_the_process_dies():
    def tidy(self):
        self.is_tidy = True

    def factory():
        model = model_of(("go", {"before": lambda m: setattr(m, "is_tidy", False)}), is_tidy=True)()
        model.machine.finalize_event = lambda: tidy(model)
        return model

    assert outcome(factory, lambda m: m.is_tidy) == "holds"
    assert outcome(factory, lambda m: m.is_tidy, crashes=1, restart=lambda m: None) == "violated"


def test_a_strongly_fair_trigger_comes_though_it_is_possible_only_now_and_then():
    factory = model_of(
        ("flip", {"after": lambda m: setattr(m, "is_up", not m.is_up)}),
        ("catch", {"dest": "caught", "conditions": "is_up"}),
        states=("on", "caught"),
        is_up=False,
    )
    is_caught = eventually(lambda m: m.state == "caught")
    assert outcome(factory, is_caught) == "violated"
    assert outcome(factory, is_caught, strongly_fair=["catch"]) == "holds"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"callers": 0}, "`callers` must be a whole number from 1"),
        ({"crashes": 1}, "go together"),
        ({"restart": reload}, "go together"),
        ({"strongly_fair": ["tkae"]}, "did you mean 'take'"),
    ],
)
def test_a_mistake_in_an_option_is_named(options, message):
    with pytest.raises(DesignError, match=message):
        check(Spec(job(), **options))


def shop(step):
    class Shop:
        def __init__(self):
            self.stock, self.orders, self.sold = {"hat": 1}, [{"is_paid": False}], 0
            self.machine = Machine(self, ["on"], "on")
            self.machine.add_transition("go", "on", None, after=lambda: step(self))

    return Shop


def test_a_local_still_names_the_models_object_after_a_pause():
    def pay(self):
        order = self.orders[0]
        time.sleep(1)
        order["is_paid"], self.sold = True, 1

    def sell(self):
        stock = self.stock
        if stock["hat"] > 0:
            time.sleep(1)
            stock["hat"] -= 1
            self.sold += 1

    assert outcome(shop(sell), lambda m: m.sold + m.stock["hat"] == 1, callers=2) == "holds"
    assert outcome(shop(sell), lambda m: m.stock["hat"] >= 0, callers=2) == "violated"
    told = summary(
        shop(pay), always(lambda m: m.orders[0]["is_paid"] == m.sold), callers=2, max_states=500
    )
    assert "keeps hold of a part of `orders` while another caller changes that" in told


def test_a_method_of_a_nested_object_writes_to_it_after_a_pause():
    class Till:
        def __init__(self):
            self.cash = []

        def ring(self):
            time.sleep(1)
            self.cash[:] = [1]

    def sell(self):
        self.till.ring()
        self.sold = 1

    factory = model_of(("go", {"after": sell}), till=Till, sold=0)
    assert outcome(factory, lambda m: m.sold <= len(m.till.cash), callers=2) == "holds"


def test_the_awaited_callbacks_of_one_list_end_in_any_order_unless_they_only_sleep():
    def order_after(wait):
        async def first(self):
            await wait(self, 0.2)
            self.order += "a"

        async def second(self):
            await wait(self, 0.1)
            self.order += "b"

        def factory():
            model = model_of(kind=AsyncMachine, states=("on", "done"), order="", api=None)()
            both = [MethodType(each, model) for each in (first, second)]
            model.machine.add_transition("go", "on", "done", before=both)
            return model

        graph = explore(Spec(factory, outcomes={"api.call": [None]}, callers=1))
        return {data["values"]["order"] for _, data in graph.nodes(data=True)} - {""}

    async def call(model, _):
        await model.api.call()

    assert order_after(call) == {"ab", "ba"}
    assert order_after(lambda _, seconds: asyncio.sleep(seconds)) == {"ba"}


def test_a_cancelled_task_unwinds_before_the_other_goes_on():
    async def leaky(self):
        self.busy += 1
        await asyncio.sleep(1)
        self.busy -= 1

    async def tidy(self):
        self.busy += 1
        try:
            await asyncio.sleep(1)
        finally:
            self.busy -= 1

    def of(work):
        row = {"source": "on", "dest": "done", "before": work}
        return model_of(("go", row), kind=AsyncMachine, states=("on", "done"), busy=0)

    assert outcome(of(leaky), lambda m: m.busy < 2, max_states=300) == "violated"
    assert outcome(of(tidy), lambda m: m.busy < 2) == "holds"


def locking(**steps):
    rows = ((name, {"after": step}) for name, step in steps.items())
    return model_of(*rows, a=lambda: threading.Lock(), b=lambda: threading.Lock(), left=1)


def test_a_deadlock_is_a_crash():
    def forth(self):
        with self.a, self.b:
            pass

    def back(self):
        with self.b, self.a:
            pass

    def crashes(callers, **steps):
        verdict = check(Spec(locking(**steps), callers=callers))["no_trigger_crashes"]
        return {story.breaks.endswith("nobody will release") for story in verdict.counterexamples}

    assert crashes(2, forth=forth, back=back) == crashes(1, leak=lambda m: m.a.acquire()) == {True}
    assert crashes(1, forth=forth, back=back) == crashes(2, forth=forth, also=forth) == set()


def test_another_caller_runs_between_two_uses_of_a_lock():
    def sell(self):
        with self.a:
            is_left = self.left > 0
        with self.a:
            self.left -= is_left

    assert outcome(locking(sell=sell), lambda m: m.left >= 0, callers=2) == "violated"


def test_a_property_of_steps_is_judged_on_each_stretch_of_a_race():
    factory = model_of(
        ("pay", {"source": "on", "dest": "paid", "before": work}),
        ("cancel", {"source": "on", "dest": "gone"}),
        states=("on", "paid", "gone"),
        runs=0,
    )
    stays = on_each_step(lambda s: s.before.state != "gone" or s.after.state == "gone")
    pays = on_each_step(lambda s: s.event != "pay" or s.after.state == "paid")
    assert outcome(factory, stays, callers=2) == "violated"
    assert summary(factory, pays, callers=2, max_states=500).endswith("of triggers that run alone")
