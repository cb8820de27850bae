"""A run of the real machines whose events are chosen, but whose times and values are still open.

Counters stay plain numbers. The clock, the delays and the policy are unknown, and what the guards
have asked of them is collected until z3 picks values, with which the run is replayed.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ...checker.smt.merging import Merger, when_listed
from ...checker.smt.solving import Solver
from ...checker.smt.symbolic import Decisions, condition, lift, ways_through
from ...checker.smt.system import Place
from ...checker.smt.terms import (
    FALSE,
    TRUE,
    Term,
    choice,
    conjoin,
    constant,
    disjoin,
    negate,
    variable,
)
from ...model import Design, Event, Policy
from ...model.events import EVENTS, FATAL_ERRORS
from ..explorer import world
from ..explorer.replay import ConversationReplay, take
from ..explorer.world import Batch, Choices, TurnMove, WorldAction
from ..history import TurnHistory
from ..language import FAULTS, Change, State
from .calls import fired_by
from .records import symbol, unknown, values_of, variables_of
from .relation import ACCEPTED

SORTS = {name: var[2] for name, var in variables_of("event", Event).items()}
UNUSUAL = (
    *("lease", "batch", "delay_ms", "text"),
    *("blocked", "crowded", "grouped", "newer_message", "unasked", "if_waiting", "notify"),
    *("steered", "tokens"),
)


class StepUnknowns(NamedTuple):
    """The unknowns of one step."""

    now: Term
    wait: Term
    flag: Term
    fields: dict[str, Term]

    @classmethod
    def at(cls, depth: int, names: Sequence[str]) -> "StepUnknowns":
        fields = {name: ("var", f"{name}@{depth}", SORTS[name]) for name in names}
        now, wait = (variable(f"{name}@{depth}", int) for name in ("now", "wait"))
        return cls(now, wait, variable(f"continue_partial@{depth}", bool), fields)


class SymbolicRun(NamedTuple):
    design: Design
    state: State
    steps: tuple[tuple[TurnMove, StepUnknowns], ...] = ()
    facts: tuple[Term, ...] = ()
    change: Change | None = None
    """The latest step, unless it was refused."""
    decisions: Decisions = {}  # noqa: RUF012

    @classmethod
    def new(cls, design: Design) -> "SymbolicRun":
        turn, policy = design.turn_type(), unknown("policy", design.policy_type)
        turn.accepted_at_ms = symbol(ACCEPTED)
        return cls(design, State(turn, TurnHistory(), policy))

    @property
    def place(self) -> Place:
        return self.state.turn.state, self.state.turn.incident

    @property
    def fired(self) -> tuple[str, ...]:
        return fired_by(self.change.effects if self.change else ())

    def offered(self, batches: Sequence[Batch]) -> Iterator[tuple[TurnMove, Term, bool]]:
        """Yields each move, its condition, and whether an earlier turn is then ahead of it."""
        s = self.state
        for move, when in when_listed(lambda: world.every_move(s, False, batches)).items():
            yield move, when, False
        if not s.turn.ended:
            yield world.SUPERSEDE, TRUE, False
        if self.place[0] == "queued":
            yield world.move("wake", "repeated_wake", required=False), TRUE, True

    def continuations(
        self, move: TurnMove, when: Term = TRUE, blocked: bool = False
    ) -> Iterator["SymbolicRun"]:
        """Yields one longer run for each path through the step, feasible or not."""
        fixed = {"blocked": TRUE} if blocked else {}
        fixed |= (
            {"newer_message": TRUE}
            if move == world.SUPERSEDE or move.if_waiting or move.steered
            else {}
        )
        unknowns = StepUnknowns.at(len(self.steps), move.open_fields)
        return self._through(move, unknowns._replace(fields=unknowns.fields | fixed), when)

    def with_any_event(self, batch: Batch) -> Iterator["SymbolicRun"]:
        """Yields a longer run for every event and value, even one that the world never sends."""
        for name in self.design.events:
            fault = "permanent_error" if name in FATAL_ERRORS else name * (name in FAULTS)
            calls, own = batch if name == "call_tools" else (), name not in EVENTS
            move = TurnMove(name, "own_event" if own else fault, False, calls=calls, own=own)
            # A cancel's text is a fact about what was shown, so only the world offers one.
            free = [field for field in UNUSUAL if (name, field) != ("cancel", "text")]
            yield from self._through(move, StepUnknowns.at(len(self.steps), free), TRUE)

    def _through(
        self, move: TurnMove, unknowns: StepUnknowns, when: Term
    ) -> Iterator["SymbolicRun"]:
        turn, given = self.state.turn, _valid(move, unknowns)
        if not (move.required or self.design.turn.listens(turn, move.event)):
            return
        policy = unknown("policy", self.design.policy_type, continue_partial=symbol(unknowns.flag))
        s = State(turn, self.state.seen, policy)
        values = {name: symbol(term, SORTS[name]) for name, term in unknowns.fields.items()}

        def step() -> tuple[Change | None, State]:
            usual = move.to_event(turn, blocked=False, newer_message=False, by="2")
            change = take(self.design, s, replace(usual, **values), symbol(unknowns.now))
            return change, change.state_after if change else s

        facts = conjoin([when, condition(given), *self._timing(move, unknowns)])
        alike: dict[Hashable, list[tuple[Decisions, Change | None, State]]] = {}
        for decisions, (change, after) in ways_through(step, given):
            if change or move.required:
                alike.setdefault(change and _outline(change), []).append((decisions, change, after))
        for ways in alike.values():
            (_, change, after), merger = ways[0], Merger(decisions for decisions, _, _ in ways)
            if (new := conjoin([facts, merger.condition])) != FALSE:
                steps, known = (*self.steps, (move, unknowns)), given | merger.shared
                yield SymbolicRun(self.design, after, steps, (*self.facts, new), change, known)

    def _timing(self, move: TurnMove, unknowns: StepUnknowns) -> Iterator[Term]:
        last = self.steps[-1][1] if self.steps else None
        then, due = last.now if last else ACCEPTED, lift(self.state.turn.due_at_ms).term
        ready = choice(("<", then, due), due, then) if move.waits_for_timer else then
        yield from (
            ("==", unknowns.now, ("+", ready, unknowns.wait)),
            ("<=", constant(0), unknowns.now),
        )
        if move.early or (move.discharges and move.waits_for_timer):
            yield ("<", unknowns.now, due) if move.early else ("<=", due, unknowns.now)
        if last:  # a message, once it has come, stays
            yield disjoin([negate(last.fields["newer_message"]), unknowns.fields["newer_message"]])

    def chosen(self, solver: Solver) -> tuple[ConversationReplay, list[list[WorldAction]]]:
        """Returns a fresh replay and the actions of each step, with values as plain as can be."""
        solver.add(*self.facts)
        solver.prefer([*self._wishes()])
        solver.allows()
        limits = variables_of("policy", self.design.policy_type)
        flags = [unknowns.flag for _, unknowns in self.steps] or [limits["continue_partial"]]
        read = solver.values([*limits.values(), *flags, ACCEPTED])
        values = {name: read[var[1]] for name, var in limits.items()}
        policy = self.design.policy_type(**values | {"continue_partial": read[flags[0][1]]})
        replay = ConversationReplay(self.design, policy, alone=True, now_ms=read[ACCEPTED[1]])
        return replay, list(self._actions(solver, policy))

    def _wishes(self) -> Iterator[Term]:
        zero, steps = constant(0), [unknowns for _, unknowns in self.steps]
        usual = values_of("policy", self.design.policy_type())
        flag = usual.pop(variable("policy.continue_partial", bool))
        yield from (("<=", zero, step.wait) for step in steps)
        yield from (("==", one.flag, other.flag) for one, other in pairwise(steps))
        yield from (("==", var, value) for var, value in usual.items())
        yield from (("==", step.flag, flag) for step in steps[:1])
        for move, step in self.steps:
            plain = move.to_event(
                self.design.turn_type(), blocked=False, newer_message=False, by="2"
            )
            for name, term in step.fields.items():
                yield ("==", term, constant(getattr(plain, name)))
        yield ("==", ACCEPTED, zero)
        yield from (("==", step.wait, zero) for step in steps)

    def _actions(self, solver: Solver, policy: Policy) -> Iterator[list[WorldAction]]:
        flag, followed = policy.continue_partial, False
        for move, step in self.steps:
            read = solver.values(
                t for t in (step.wait, step.flag, *step.fields.values()) if t != TRUE
            )
            values = {name: term == TRUE or read[term[1]] for name, term in step.fields.items()}
            newer, before = values.pop("newer_message"), []
            if read[step.flag[1]] != flag:
                flag = not flag
                before.append(world.CHANGE_POLICY)
            choices = Choices(read[step.wait[1]], (*values.items(),))
            if move == world.SUPERSEDE:
                action = world.SUPERSEDING_MESSAGE._replace(choices=choices)
            else:
                before += [world.NEW_MESSAGE] if newer and not followed else []
                action = WorldAction(move.event, move.fault, 0, move, choices)
            followed = newer
            yield [*before, action]


def _outline(c: Change) -> Hashable:
    """Returns a key for a step.

    Paths with one key form one continuation, within which z3 chooses.
    """
    records = (*values_of("turn", c.after).values(), *values_of("seen", c.seen_after).values())
    return fired_by(c.effects), len(c.effects), records, c.seen_after.calls


def _valid(move: TurnMove, unknowns: StepUnknowns) -> Decisions:
    """Returns the constraints that `Event` puts on a move's values."""
    given = {}
    if "delay_ms" in unknowns.fields:
        given["<", unknowns.fields["delay_ms"], constant(0)] = False
    if move.event in ("chunk", "call_tools"):
        given["==", unknowns.fields["text"], constant("")] = False
    return given
