"""Five classics as `transitions` machines. Each has as many states as others have published.

$ turnproof check examples/classics.py:three_managers    # 288 states
$ turnproof check examples/classics.py:die_hard          # the run that breaks it is the solution
$ turnproof check examples/classics.py:alternating_bit   # live, given strong fairness

A manifest is the manifest.json of that folder in github.com/tlaplus/Examples, under specifications.
"""

from itertools import product
from typing import Any

from transitions import Machine

from turnproof.properties import Spec, always, eventually


class TransactionCommit:
    """What a commit protocol must achieve, with no messages.

    34 states for three managers: TCommit in the manifest of transaction_commit.
    """

    def __init__(self, size: int = 3) -> None:
        self.managers = ["working"] * size
        self.machine = m = Machine(self, ["running"], "running", auto_transitions=False)
        m.add_transition("prepare", "running", None, "is_working", after="set_prepared")
        m.add_transition("commit", "running", None, "can_commit", after="set_committed")
        m.add_transition("abort", "running", None, "can_abort", after="set_aborted")

    def is_working(self, n: int) -> bool:
        return self.managers[n] == "working"

    def can_commit(self, n: int) -> bool:
        all_are_willing = all(each in ("prepared", "committed") for each in self.managers)
        return self.managers[n] == "prepared" and all_are_willing

    def can_abort(self, n: int) -> bool:
        return self.managers[n] in ("working", "prepared") and "committed" not in self.managers

    def set_prepared(self, n: int) -> None:
        self.managers[n] = "prepared"

    def set_committed(self, n: int) -> None:
        self.managers[n] = "committed"

    def set_aborted(self, n: int) -> None:
        self.managers[n] = "aborted"


class TwoPhaseCommit:
    """The machine is the coordinator. No message is lost, so its state is also what it has sent.

    288 states for three managers: TwoPhase in the manifest of transaction_commit.
    8,832 for five: the test in Stateright's examples/2pc.rs.
    50,816 for six: the closing comment of TwoPhase.tla, in that folder.
    """

    def __init__(self, size: int = 3) -> None:
        self.managers = ["working"] * size
        self.votes_sent: set[int] = set()
        self.votes_counted: set[int] = set()
        states = ["collecting", "committed", "aborted"]
        self.machine = m = Machine(self, states, "collecting", auto_transitions=False)
        m.add_transition("count_vote", "collecting", None, "vote_was_sent", after="count")
        m.add_transition("commit", "collecting", "committed", "is_unanimous")
        m.add_transition("abort", "collecting", "aborted")
        m.add_transition("prepare", "*", None, "is_working", after="send_vote")
        m.add_transition("refuse", "*", None, "is_working", after="set_aborted")
        m.add_transition("receive_commit", "committed", None, after="set_committed")
        m.add_transition("receive_abort", "aborted", None, after="set_aborted")

    def vote_was_sent(self, n: int) -> bool:
        return n in self.votes_sent

    def is_unanimous(self) -> bool:
        return len(self.votes_counted) == len(self.managers)

    def is_working(self, n: int) -> bool:
        return self.managers[n] == "working"

    def count(self, n: int) -> None:
        self.votes_counted.add(n)

    def send_vote(self, n: int) -> None:
        self.managers[n] = "prepared"
        self.votes_sent.add(n)

    def set_committed(self, n: int) -> None:
        self.managers[n] = "committed"

    def set_aborted(self, n: int) -> None:
        self.managers[n] = "aborted"


@always
def decisions_agree(model: Any) -> bool:
    """No manager commits while another aborts."""
    return not ("committed" in model.managers and "aborted" in model.managers)


def for_each_manager(size: int, *triggers: str) -> dict[str, list[tuple[int]]]:
    return {trigger: [(n,) for n in range(size)] for trigger in triggers}


def two_phase_commit(size: int) -> Spec:
    triggers = ("count_vote", "prepare", "refuse", "receive_commit", "receive_abort")
    arguments = for_each_manager(size, *triggers)
    return Spec(lambda: TwoPhaseCommit(size), [decisions_agree], arguments=arguments)


transaction_commit = Spec(
    TransactionCommit,
    [decisions_agree],
    arguments=for_each_manager(3, "prepare", "commit", "abort"),
)
three_managers = two_phase_commit(3)
five_managers = two_phase_commit(5)
six_managers = two_phase_commit(6)

GALLONS = {"small": 3, "big": 5}


class Jugs:
    """Measure four gallons with a jug of three and one of five.

    16 states: what TLC reports for Lamport's DieHard.tla when it checks TypeOK alone. The manifest
    of DieHard has no count, since TLC stops at the solution.
    """

    def __init__(self) -> None:
        self.water = {"small": 0, "big": 0}
        self.machine = m = Machine(self, ["trying"], "trying", auto_transitions=False)
        m.add_transition("fill", "trying", None, after="top_up")
        m.add_transition("empty", "trying", None, after="drain")
        m.add_transition("pour", "trying", None, after="transfer")

    def top_up(self, jug: str) -> None:
        self.water[jug] = GALLONS[jug]

    def drain(self, jug: str) -> None:
        self.water[jug] = 0

    def transfer(self, source: str, target: str) -> None:
        amount = min(self.water[source], GALLONS[target] - self.water[target])
        self.water[source] -= amount
        self.water[target] += amount


@always
def nothing_spills(jugs: Any) -> bool:
    """Each jug holds what it can."""
    return all(0 <= jugs.water[jug] <= most for jug, most in GALLONS.items())


@always
def never_four_gallons(jugs: Any) -> bool:
    """The puzzle has no solution."""
    return jugs.water["big"] != 4


EACH_JUG = [("small",), ("big",)]
die_hard = Spec(
    Jugs,
    [nothing_spills, never_four_gallons],
    arguments={"fill": EACH_JUG, "empty": EACH_JUG, "pour": [("small", "big"), ("big", "small")]},
)


class HourClock:
    """12 states: LiveHourClock in the manifest of SpecifyingSystems."""

    def __init__(self) -> None:
        self.hour = 1
        self.machine = Machine(self, ["running"], "running", auto_transitions=False)
        self.machine.add_transition("tick", "running", None, after="advance")

    def advance(self) -> None:
        self.hour = self.hour % 12 + 1


@eventually
def noon_comes(clock: Any) -> bool:
    """The clock shows twelve again and again."""
    return clock.hour == 12


hour_clock = Spec(HourClock, [noon_comes])

CAPACITY = 2
VALUES = ("a", "b")


class AlternatingBit:
    """Values cross a line that may lose any message. The machine is the sender.

    240 states for two values and queues of two: MCAlternatingBit in the manifest of
    SpecifyingSystems. That has eight initial states, which `reset` leads to here.
    """

    state: str

    def __init__(self) -> None:
        self.messages: list[tuple[int, str]] = []
        self.acks: list[int] = []
        self.sender_bit = self.receiver_bit = 0
        self.sent = self.received = "a"
        self.machine = m = Machine(self, ["ready", "waiting"], "ready", auto_transitions=False)
        m.add_transition("reset", "ready", None, "is_quiet", after="start_from")
        m.add_transition("send", "ready", "waiting", "message_fits", after="put_new")
        m.add_transition("resend", "waiting", None, "message_fits", after="put_message")
        m.add_transition("receive", "*", None, "has_message", after="take_message")
        m.add_transition("acknowledge", "*", None, "ack_fits", after="put_ack")
        m.add_transition("receive_ack", "*", "ready", "ack_is_current", after="drop_ack")
        m.add_transition("receive_ack", "*", "waiting", "has_ack", after="drop_ack")
        m.add_transition("lose_message", "*", None, "has_message", after="drop_message")
        m.add_transition("lose_ack", "*", None, "has_ack", after="drop_ack")

    def is_quiet(self, *_: object) -> bool:
        return not self.messages and not self.acks

    def message_fits(self, *_: object) -> bool:
        return len(self.messages) < CAPACITY

    def ack_fits(self) -> bool:
        return len(self.acks) < CAPACITY

    def has_message(self, place: int = 0) -> bool:
        return place < len(self.messages)

    def has_ack(self, place: int = 0) -> bool:
        return place < len(self.acks)

    def ack_is_current(self) -> bool:
        return self.acks[:1] == [self.sender_bit]

    def start_from(self, bit: int, sent: str, received: str) -> None:
        self.sender_bit = self.receiver_bit = bit
        self.sent, self.received = sent, received

    def put_new(self, value: str) -> None:
        self.sender_bit, self.sent = 1 - self.sender_bit, value
        self.put_message()

    def put_message(self) -> None:
        self.messages.append((self.sender_bit, self.sent))

    def take_message(self) -> None:
        self.receiver_bit, self.received = self.messages.pop(0)

    def put_ack(self) -> None:
        self.acks.append(self.receiver_bit)

    def drop_message(self, place: int) -> None:
        del self.messages[place]

    def drop_ack(self, place: int = 0) -> None:
        del self.acks[place]


def is_waiting(line: Any) -> bool:
    return line.state == "waiting"


@eventually(given=is_waiting)
def each_value_arrives(line: Any) -> bool:
    """What was sent is received, and the sender learns of it."""
    return line.state == "ready" and line.received == line.sent


def lossy_line(*strongly_fair: str) -> Spec:
    places = [(place,) for place in range(CAPACITY)]
    arguments = {
        "reset": list(product((0, 1), VALUES, VALUES)),
        "send": [(value,) for value in VALUES],
        "lose_message": places,
        "lose_ack": places,
    }
    return Spec(
        AlternatingBit, [each_value_arrives], arguments=arguments, strongly_fair=strongly_fair
    )


alternating_bit = lossy_line("receive", "receive_ack")
weakly_fair_alternating_bit = lossy_line()
