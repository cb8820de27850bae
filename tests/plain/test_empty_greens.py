"""Specs whose check would say nothing if it passed."""

import time
from enum import Enum

import pytest
from transitions import Machine, State

from turnproof.model import DesignError
from turnproof.properties import Spec, always, check, eventually, on_each_step

SIZES = {"small", "large"}


class Kiln:
    def __init__(self, *rows, states=("cold", "hot"), **options):
        self.heat, self.is_logged = 0, False
        rows = [dict(zip(("trigger", "source", "dest"), r[:3], strict=True), **r[3]) for r in rows]
        self.machine = Machine(self, list(states), states[0], rows, **options)

    def stoke(self):
        self.heat += 1

    def stoke_once(self):
        self.heat = 1

    def is_hot(self):
        return self.heat >= 3

    def is_cool(self):
        return self.heat < 3

    def is_wood(self, fuel="wood"):
        return fuel == "wood"

    def stoke_and_time(self):
        self.heat, self.stoked_at = 1, int(time.process_time())

    def look_at_the_clock(self):
        print(time.process_time())

    def log(self):
        self.is_logged = True

    def shrug(self):
        pass

    def pick_any(self):
        self.size = next(iter(SIZES))

    def pick_first(self):
        self.size = sorted(SIZES)[0]

    def count_oddly(self):
        self.__dict__["heat in °C"] = self._hidden = getattr(self, "_hidden", 0) % 3 + 1

    def stoke_and_relight(self):
        self.heat += 1
        if self.heat == 3000:
            self.to_cold()


def checked(rows, *properties, model=Kiln, skip=(), arguments=None, **options):
    spec = Spec(lambda: model(*rows, **options), properties, arguments=arguments or {}, skip=skip)
    return check(spec, max_states=5_000)


def failed(result):
    return {verdict.name for verdict in result.properties if verdict.outcome == "violated"}


def firing(**columns):
    return [("fire", "cold", "hot", columns)]


ENDING = ("cold", State("hot", final=True))


@pytest.mark.parametrize(("stoke", "holds"), [("stoke", True), ("stoke_once", False)])
def test_structure_is_checked_with_the_data_though_there_is_no_property(stoke, holds):
    feeding = ("feed", "cold", None, {"after": stoke, "conditions": "is_cool"})
    result = checked([feeding, *firing(conditions="is_hot")], states=ENDING)
    broken = {"every_state_is_reachable", "a_final_state_can_be_reached"}
    assert (result.outcome, failed(result)) == (("holds", set()) if holds else ("violated", broken))


def test_a_transition_that_the_data_never_lets_fire_is_listed():
    result = checked([*firing(), ("flare", "cold", "hot", {"conditions": "is_hot"})])
    assert result.outcome == "holds"
    assert ["flare" in name for name in result.unreached] == [True]


def test_a_callback_that_cannot_be_called_is_no_pass():
    assert checked(firing(before="log"), send_event=True).outcome != "holds"


def test_a_move_far_beyond_the_first_states_counts():
    rows = [*firing(), ("feed", "*", None, {"after": "stoke_and_relight"})]
    assert "final_states_are_never_left" in failed(checked(rows, states=ENDING))
    late = checked(rows[1:], states=("hot", "cold"))
    assert late["every_state_is_reachable"].outcome == "holds"


def test_a_given_that_is_never_true_fails():
    @eventually(given=lambda kiln: kiln.heat > 0)
    def it_gets_hot(kiln):
        return kiln.state == "hot"

    assert checked(firing(after="stoke"), it_gets_hot).outcome == "holds"
    assert failed(checked(firing(), it_gets_hot)) == {"it_gets_hot"}


class Heat(Enum):
    COLD = "cold"
    HOT = "hot"


@always
def is_not_hott(kiln):
    return kiln.state != "hott"


@always
def is_not_hot(kiln):
    return kiln.state != "hot"


@on_each_step
def is_not_fired(step):
    return step.event not in ("fier",)


def test_a_comparison_that_can_never_be_true_is_refused():
    with pytest.raises(DesignError, match=r"is_not_hott.*'hot'"):
        checked(firing(), is_not_hott)
    with pytest.raises(DesignError, match=r"is_not_fired.*'fire'"):
        checked(firing(), is_not_fired)
    with pytest.raises(DesignError, match="is_not_hot"):
        checked([("fire", Heat.COLD, Heat.HOT, {})], is_not_hot, states=[*Heat])


def test_an_argument_that_is_read_and_never_given_is_no_pass():
    rows = firing(conditions="is_wood")
    result = checked(rows)
    assert result.outcome == "unknown"
    assert "`fuel`, which the Spec never gives" in str(result)
    assert checked(rows, arguments={"fire": [()]}).outcome == "holds"


def test_fairness_assumes_nothing_of_which_arguments_come():
    @eventually
    def it_gets_hot(kiln):
        return kiln.state == "hot"

    def outcome(*fuels):
        arguments = {"fire": [(fuel,) for fuel in fuels]}
        return checked(firing(conditions="is_wood"), it_gets_hot, arguments=arguments).outcome

    assert (outcome("wood"), outcome("wood", "sand")) == ("holds", "violated")


def test_a_skipped_callback_may_raise():
    @always
    def heat_is_logged(kiln):
        return kiln.state == "cold" or kiln.is_logged

    def outcome(*after):
        options = {"skip": ["look_at_the_clock"], "on_exception": "shrug"}
        return checked(firing(after=after), heat_is_logged, **options).outcome

    assert outcome("log", "look_at_the_clock") == "holds"
    assert outcome("look_at_the_clock", "log") == "violated"


def test_a_skip_that_would_hide_a_write_is_neither_advised_nor_taken():
    @always
    def stays_cool(kiln):
        return kiln.heat == 0

    assert "skip=[" in str(checked(firing(after="look_at_the_clock"), stays_cool))
    assert "skip=[" not in str(checked(firing(after="stoke_and_time"), stays_cool))
    result = checked(firing(after="stoke_and_time"), stays_cool, skip=["stoke_and_time"])
    assert result["stays_cool"].outcome == "unknown"
    assert "sets heat" in result["stays_cool"].summary


def test_a_skip_that_fits_two_functions_is_refused():
    with pytest.raises(DesignError, match="<lambda>"):
        checked(firing(before=lambda: None, after=lambda: 1), skip=["<lambda>"])


def test_the_order_of_a_set_gives_no_verdict():
    assert checked(firing(after="pick_any")).outcome == "unknown"
    assert checked(firing(after="pick_first")).outcome == "holds"


def test_an_attribute_is_state_whatever_its_name():
    @always
    def stays_below_three(kiln):
        return getattr(kiln, "heat in °C", 0) < 3

    rows = [("fire", "*", "hot", {"after": "count_oddly"})]
    assert checked(rows, stays_below_three)["stays_below_three"].outcome != "holds"


def test_a_second_machine_is_not_passed_over():
    class Vented(Kiln):
        def __init__(self):
            super().__init__(*firing())
            Machine(self, ["shut"], "shut", [["vent", "shut", "opne"]], model_attribute="flue")

    with pytest.raises(DesignError, match="machines"):
        check(Vented)
    assert "states_exist" in failed(check(Spec(Vented)))


def test_a_state_behind_a_callback_that_always_raises_gets_no_verdict():
    def fail():
        raise OSError

    result = checked(firing(before=fail), on_exception="shrug")
    assert (result.outcome, failed(result)) == ("unknown", set())
    assert "always cuts it short before `hot`" in result["every_state_is_reachable"].summary
