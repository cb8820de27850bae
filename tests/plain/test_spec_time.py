"""The clock moves between steps, to each side of each deadline."""

import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from time import monotonic

import pytest
from specs import checked, model_of, outcome, steps, summary
from transitions import Machine
from transitions.extensions.asyncio import AsyncMachine, AsyncTimeout
from transitions.extensions.states import Timeout, add_state_features

from turnproof.properties import Spec, always, check, eventually, on_each_step

MINUTE = timedelta(minutes=1)
CLOCKS = {
    "time": (time.time, 60),
    "whole seconds": (lambda: int(time.time()), 60),
    "milliseconds": (lambda: time.time_ns() // 10**6, 60_000),
    "monotonic": (lambda: monotonic(), 60),
    "perf_counter": (lambda: time.perf_counter(), 60),
    "half a second": (time.time, 0.5),
    "now": (datetime.now, MINUTE),
    "utc": (lambda: datetime.now(UTC), MINUTE),
    "today": (date.today, timedelta(days=30)),
}


def offer(now, allows):
    def make(self):
        self.made = now()

    def take(self):
        self.taken = now()

    return model_of(
        ("make", {"source": "on", "dest": "open", "after": make}),
        (
            "take",
            {
                "source": "open",
                "dest": "taken",
                "conditions": lambda m: allows(now() - m.made),
                "after": take,
            },
        ),
        states=("on", "open", "taken"),
    )


@pytest.mark.parametrize(("now", "limit"), CLOCKS.values(), ids=CLOCKS)
def test_a_deadline_is_tried_to_the_very_moment(now, limit):
    def is_in_time(m):
        return m.state != "taken" or m.taken - m.made < limit

    assert outcome(offer(now, lambda age: age < limit), is_in_time) == "holds"
    assert outcome(offer(now, lambda age: age <= limit), is_in_time) == "violated"


def test_a_deadline_that_only_the_property_knows_is_tried():
    told = steps(
        offer(time.time, lambda _: True), lambda m: m.state != "taken" or m.taken - m.made <= 3600
    )
    assert told[1] == "1 h 1 s later -> open"


def test_a_narrow_window_is_found_and_the_verdict_names_its_edges():
    factory = offer(time.time, lambda age: 86_400 < age < 86_430)
    assert outcome(factory, lambda m: m.state != "taken") == "violated"
    result = check(Spec(factory))
    assert any("1 d, 1 d 30 s from one" in each for each in result.assumptions)
    assert result["no_trigger_crashes"].summary.endswith("with each side of each deadline")


def test_a_deadline_that_the_data_sets():
    def fail(self):
        self.tries += 1
        self.next_try = time.time() + 10 * 2**self.tries

    row = {"conditions": lambda m: m.tries < 3 and time.time() >= m.next_try, "after": fail}
    told = steps(model_of(("fail", row), tries=0, next_try=0), lambda m: m.tries < 3)
    assert [step.partition(" ->")[0] for step in told[1::2]] == ["20 s later", "40 s later"]


@pytest.mark.parametrize(("kept", "expected"), [(60, "holds"), (30, "violated")])
def test_times_in_a_collection(kept, expected):
    def has_room(self):
        return len([each for each in self.hits if time.time() - each < kept]) < 2

    def hit(self):
        self.hits = [*self.hits[-2:], time.time()]

    factory = model_of(("hit", {"conditions": has_room, "after": hit}), hits=list)
    assert outcome(factory, lambda m: len(m.hits) < 3 or m.hits[2] - m.hits[0] >= 60) == expected


def test_seconds_that_start_again_each_day_are_found_out():
    factory = offer(datetime.now, lambda age: age.seconds < 60)
    assert outcome(factory, lambda m: m.state != "taken" or m.taken - m.made < MINUTE) == "violated"


def test_time_stands_still_if_nothing_depends_on_it():
    def touch(self):
        self.at = datetime.now().isoformat()

    factory = model_of(("touch", {"after": touch}))
    assert summary(factory, always(lambda m: True)) == "holds in all 2 reachable states"


def test_a_clock_that_is_a_default_is_the_checkers_too():
    @dataclass
    class Lease:
        since: float = field(default_factory=time.monotonic)

        def is_over(self, clock=time.monotonic):
            return clock() - self.since > 5

    def factory():
        return Machine(Lease(), ["held", "over"], "held", [["end", "held", "over", "is_over"]])

    assert steps(factory, lambda m: m.state == "held")[0] == "5.1 s later -> held"
    assert time.monotonic is monotonic and abs(datetime.now().year - 2056) > 5


@pytest.mark.parametrize(
    ("allows", "why"),
    [
        (lambda _: datetime.now().hour < 9, "the date or the time of day"),
        (lambda _: datetime.now() < datetime(2030, 1, 1), "the date or the time of day"),
        (lambda age: age > 7 * 365 * 86_400, "more than four years off"),
        (lambda age: int(age) % 2 == 0, "from the elapsed time"),
    ],
)
def test_what_no_deadline_can_stand_for_gets_no_verdict(allows, why):
    assert why in summary(offer(time.time, allows), always(lambda m: True), max_states=500)


def test_time_passes_in_a_fair_run():
    @eventually
    def it_is_taken(m):
        return m.state == "taken"

    assert outcome(offer(time.time, lambda age: age > 60), it_is_taken) == "holds"
    assert outcome(offer(time.time, lambda age: age < 60), it_is_taken) == "violated"


@pytest.fixture(params=[(Machine, Timeout), (AsyncMachine, AsyncTimeout)], ids=["sync", "async"])
def ringing(request):
    base, feature = request.param
    kind = add_state_features(feature)(type("Timed", (base,), {}))

    def factory(source):
        states = "on", {"name": "ringing", "timeout": 30, "on_timeout": "miss"}, "talking", "missed"
        return model_of(
            ("dial", {"source": "on", "dest": "ringing"}),
            ("answer", {"source": "ringing", "dest": "talking"}),
            ("miss", {"source": source, "dest": "missed"}),
            kind=kind,
            states=states,
        )

    return factory


def test_a_timeout_fires_unless_its_state_is_left(ringing):
    @on_each_step
    def only_a_ring_is_missed(step):
        return step.event != "miss" or step.before.state == "ringing"

    threads = threading.active_count()
    assert check(Spec(ringing("ringing"), [only_a_ring_is_missed], callers=1)).outcome == "holds"
    (story,) = check(Spec(ringing("talking"), callers=1))["no_trigger_crashes"].counterexamples
    assert [step.partition(" ->")[0] for step in story.steps] == [
        "dial()",
        "30 s later",
        "a timer fires",
    ]
    assert threading.active_count() == threads


def test_the_shorter_of_two_timeouts_comes_first():
    kind = add_state_features(Timeout)(type("Timed", (Machine,), {}))

    class Egg:
        def __init__(self, seconds):
            self.is_done = False
            states = [{"name": "pot", "timeout": seconds, "on_timeout": "ring"}]
            self.machine = kind(self, states, "pot", [["stir", "pot", None]])
            self.to_pot()

        def ring(self):
            self.is_done = True

    def is_in_order(eggs):
        return eggs[0].is_done or not eggs[1].is_done

    assert outcome(lambda: (Egg(180), Egg(300)), is_in_order) == "holds"
    assert outcome(lambda: (Egg(300), Egg(180)), is_in_order) == "violated"
    assert checked(lambda: Egg(1), always(lambda egg: not egg.is_done)).outcome == "violated"


@pytest.mark.parametrize(("cancels", "expected"), [(True, "holds"), (False, "violated")])
def test_a_timer_of_the_models_own_fires_unless_it_is_cancelled(cancels, expected):
    class Door:
        def __init__(self):
            self.has_rung = False
            self.machine = Machine(self, ["shut", "open", "locked"], "shut")
            self.machine.add_transition("open", "shut", "open", after="watch")
            self.machine.add_transition(
                "lock", "open", "locked", after="relax" if cancels else None
            )

        def watch(self):
            self.timer = threading.Timer(20, self.ring, args=[True])
            self.timer.start()

        def relax(self):
            self.timer.cancel()

        def ring(self, loudly):
            self.has_rung = loudly and self.state == "locked"

    assert outcome(Door, lambda door: not door.has_rung) == expected


@pytest.mark.parametrize(
    "allows", [lambda age: age // 86_400 == 30, lambda age: abs(age - 100) < 5]
)
def test_a_window_that_looks_alike_from_both_sides_is_found(allows):
    assert outcome(offer(time.time, allows), lambda m: m.state != "taken") == "violated"


def test_a_sleep_moves_the_clock():
    def work(self):
        began = time.monotonic()
        while time.monotonic() < began + 3:
            time.sleep(1)
        self.is_late = time.time() > self.until

    def lease(seconds):
        start = {
            "source": "on",
            "dest": "held",
            "after": lambda m: setattr(m, "until", time.time() + seconds),
        }
        has_time = {
            "source": "held",
            "dest": "on",
            "conditions": lambda m: m.until - time.time() >= 2 + seconds // 10,
        }
        return model_of(
            ("take", start),
            ("work", has_time | {"after": work}),
            states=("on", "held"),
            is_late=False,
        )

    assert outcome(lease(5), lambda m: not m.is_late) == "violated"
    assert outcome(lease(10), lambda m: not m.is_late) == "holds"
    assert outcome(lease(10), lambda m: not m.is_late, callers=2, max_states=300) == "unknown"


def test_whole_seconds_beside_fractions_get_no_verdict():
    def make(self):
        self.made, self.ends = time.time(), int(time.time()) + 60

    def use(self):
        self.is_late = int(time.time()) <= self.ends and time.time() - self.made > 60

    factory = model_of(
        ("make", {"source": "on", "dest": "made", "after": make}),
        ("use", {"source": "made", "dest": "on", "after": use}),
        states=("on", "made"),
        is_late=False,
    )
    assert outcome(factory, lambda m: not m.is_late) == "unknown"
