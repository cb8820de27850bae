"""Code of the user's that the table of transitions does not show."""

import gc
from functools import partial

import pytest
from specs import Counter, checked, counter
from transitions import Machine, State
from transitions.extensions import AsyncMachine, MachineFactory

from turnproof.properties import Spec, always, check


@always
def below_3(m):
    return m.n < 3


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("locked", [False, True])
def test_a_method_with_a_triggers_name_is_named_and_not_run(nested, locked):
    class Own(Counter):
        def tick(self):
            pytest.fail("it ran")

    kind = MachineFactory.get_predefined(nested=nested, locked=locked)
    result = check(Spec(counter(Own, kind=kind), [below_3]))
    (story,) = result["triggers_are_bound"].counterexamples
    assert story.breaks.startswith("`tick()` calls the model's own `Own.tick`")
    assert not check(counter(kind=kind)).warnings


class Waiting(Counter):
    async def bump(self):
        self.n += 1

    async def __call__(self): ...


@pytest.mark.parametrize("slot", ["conditions", "after"])
@pytest.mark.parametrize("target", ["bump", partial(Waiting.bump), Waiting([]), "asyncio.sleep"])
def test_an_async_callback_needs_an_async_machine(slot, target):
    rows = [{"trigger": "go", "source": "a", "dest": "b", slot: target}]
    (story,) = check(Waiting(rows))["callbacks_exist"].counterexamples
    assert "is `async def`" in story.breaks
    assert check(Waiting(rows, AsyncMachine))["callbacks_exist"].outcome == "holds"


def test_a_coroutine_that_is_never_awaited_passes_nothing(recwarn):
    result = check(Spec(counter(Waiting), [below_3]))
    gc.collect()
    assert "no verdict: bump gives a coroutine" in result["below_3"].summary
    assert not [each for each in recwarn if each.category is RuntimeWarning]


@pytest.mark.parametrize("at", [2, 5_000])
@pytest.mark.parametrize("passing", [False, True])
def test_the_structure_counts_the_moves_that_callbacks_made(at, passing):
    class Jumping:
        def __init__(self):
            self.n = 0
            states = ["a", State("b", on_enter=["end"] * passing), State("c", final=True)]
            rows = [{"trigger": "tick", "source": "a", "dest": None, "after": "bump"}]
            self.machine = Machine(self, states, "a", [*rows, ["end", "b", "c"]])

        def bump(self):
            self.n += 1
            if self.n == at:
                self.to_b()

    @always
    def stays(m):
        return m.state == "a"

    result = check(Spec(Jumping, [stays]))
    assert [v.name for v in result.verdicts if v.outcome != "holds"] == ["stays"]


@always
def not_negative(m):
    return m.n >= 0


def test_a_printed_number_is_proved():
    class Printing(Counter):
        def bump(self):
            self.n += 1
            print("count", self.n)

    assert checked(counter(Printing), not_negative).outcome == "holds"


@pytest.mark.parametrize("is_bounded", [False, True])
def test_a_higher_limit_is_advised_only_if_the_search_can_end(is_bounded):
    class Formatting(Counter):
        def bump(self):
            if not is_bounded or self.n < 50:
                self.n += 1
            print(f"count {self.n}")

    result = checked(counter(Formatting), not_negative)
    assert result.outcome == "unknown"
    assert ("--max-states" in result.headline) == is_bounded


def test_a_dict_gives_keyword_arguments():
    class Paying(Counter):
        def bump(self, times=1, *, amount=1):
            self.n += times * amount

    result = checked(counter(Paying), not_negative, arguments={"tick": [(2,), {"amount": 5}]})
    assert result.outcome == "holds"
    result = checked(counter(Paying), below_3, arguments={"tick": [(2,), {"amount": 5}]})
    assert result["below_3"].counterexamples[0].steps == ["tick(amount=5) -> a (n=5)"]
