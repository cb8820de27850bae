"""The interface between the checker and whatever it checks.

A `Model` is a state machine to search. A `Subject` is what a user names: some models, the
properties to judge on them, and a `Prover` if z3 can follow it.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from .counterexample import Counterexample
from .result import Basis, Result
from .rules import Condition, Property, Rule


class StepLabel(Protocol):
    """The label of a step."""

    @property
    def fault(self) -> str:
        """Names the step's fault, or is "".

        Each minimal set of faults gets its own counterexample.
        """
        ...

    @property
    def discharges(self) -> Hashable:
        """Names the due work that the step does, if any. A fair run puts off none for ever."""
        ...


S = TypeVar("S", bound=Hashable)
A = TypeVar("A", bound=StepLabel)

Part = Hashable
"""A piece of a model that runs may or may not reach, such as a transition or a rule's `given`."""
Successor = tuple[A, S, tuple[Part, ...], tuple[Rule, ...]]
"""A step's action, the state after it, the transitions that fire, and the rules that it breaks."""


class ModelRun(NamedTuple, Generic[S, A]):
    start: S
    stem: Sequence[A]
    loop: Sequence[A] | None = None
    """For liveness: what then repeats for ever. If it is empty, the run just stops."""
    actor: int = 0


class Inconclusive(NamedTuple):
    """Says why there is no verdict."""

    why: str


UNFINISHED = Inconclusive("the search was stopped")
UNCONFIRMED = Inconclusive(
    "the search found a counterexample that did not reproduce on the real code"
)
Finding = Counterexample | Inconclusive


class RestartSearch(BaseException):
    """Raised when a model's abstraction proves too coarse.

    The search calls `refine` and restarts.
    """


class Model(ABC, Generic[S, A]):
    bounds: Any = ""
    """Its text says how much of the world the model takes in."""
    actors = 1
    """An `eventually` is promised to each of them."""
    finite_faults: frozenset[str] = frozenset()
    """No run has these again and again for ever."""
    strongly_fair: frozenset[Hashable] = frozenset()
    """Work that no fair run puts off for ever, even if it is due only now and then."""

    @abstractmethod
    def initial_states(self) -> Iterable[S]: ...

    @abstractmethod
    def successors(self, state: S) -> Iterable[Successor[A, S]]: ...

    def broken_in(self, state: S) -> Iterable[Rule]:
        return ()

    def is_transient(self, state: S) -> bool:
        """Returns whether a state is transient. A fair run leaves it, and no work is due in it."""
        return False

    def ask(self, rule: Rule, condition: Condition, state: S, actor: int) -> bool | None:
        """Evaluates a rule's goal or `given` in a state.

        Returns None if it does not apply there.
        """
        return condition(state)

    @abstractmethod
    def replay(self, rule: Rule, run: ModelRun[S, A], deadline: float) -> Counterexample | None:
        """Replays a run on the real code, and returns it if it breaks the rule there too."""

    def inspect(self, rules: Sequence[Rule], graph: Any) -> Mapping[Rule, Sequence[Finding]]:
        """Judges `graph` rules. One that needs states beyond those visited is `UNFINISHED`."""
        return {}

    def doubt(self, rule: Rule | None) -> str:
        """Says why the rule cannot be shown to hold or, given None, why the graph may be wrong."""
        return ""

    def reached(self) -> Collection[Part]:
        """Returns the parts that the steps have reached, besides the transitions that they name."""
        return ()

    def refine(self, restart: RestartSearch) -> None:
        raise restart

    def node_data(self, state: S) -> dict[str, Any]:
        """Returns a node's attributes in the graph that `explore` returns."""
        return {"state": state}

    def edge_data(self, action: A, fired: tuple[Part, ...]) -> dict[str, Any] | None:
        """Returns an edge's attributes in the graph that `explore` returns, or None to omit it."""
        return {"action": action, "transitions": fired}


class Proof(NamedTuple):
    status: Literal["proved", "refuted", "unknown"]
    story: Counterexample | None = None
    why: str = ""
    """If it is unknown."""
    is_partial: bool = False
    """It covers some steps only, and the rest is left to the search."""


PROVED = Proof("proved")


class Prover(ABC):
    """Asks z3 about runs of any length."""

    @abstractmethod
    def decide(self, rules: Sequence[Rule], broken: Collection[Rule]) -> Mapping[Rule, Proof]:
        """Tries to prove the `rules` that z3 supports. Those in `broken` have a counterexample."""

    @abstractmethod
    def reaches(self, parts: Collection[Part]) -> Mapping[Part, bool]:
        """Returns whether some run reaches each part, leaving out those that z3 cannot decide."""

    def work_ahead(self) -> None:  # noqa: B027
        """Does on several cores what the searches and the proofs would each do on one."""

    def easy_proofs(self, rules: Sequence[Rule]) -> Iterable[Rule]:
        """Returns the rules that are cheap to prove. This may run in another process."""
        return ()

    def accept(self, proved: Iterable[Rule]) -> None:  # noqa: B027
        """Records the result of `easy_proofs`, so that `decide` does not prove those again."""

    def exceeds(self, most_states: int) -> bool:
        """Estimates whether there are plainly more states than this. No verdict rests on it."""
        return False


M = TypeVar("M", bound=Model[Any, Any], covariant=True)


class Subject(ABC, Generic[M]):
    name: str
    models: Sequence[M]
    """The smallest comes first. Each is searched on its own."""
    properties: Sequence[Property]
    is_exact = True
    """Its one model is the real thing, so either a whole search or a proof settles a rule.
    Otherwise its models are small cases, and a rule must pass them all and z3 too."""
    main = 0
    """Which model `explore` gives."""
    parts: Mapping[Part, str] = {}
    """Those that are listed, by these names, if no run reaches them."""

    def checking(self) -> AbstractContextManager[object]:
        """Returns the context within which the user's code may run."""
        return nullcontext()

    def prover(self, graphs: Sequence[Any], deadline: float, fail_fast: bool) -> Prover | None:
        return None

    def extent(self, subject: Property, is_proved: bool, states: int) -> tuple[Basis, str]:
        """Returns the basis of a verdict that holds, and its wording."""
        if is_proved:
            return "proof", "proved for runs of any length"
        if any(rule.kind == "eventually" for rule in subject.rules):
            return "progress", f"holds in all {states:,} reachable states, given fairness"
        return "all_states", f"holds in all {states:,} reachable states"

    def annotate(self, result: Result[Any], graphs: Sequence[Any]) -> Result[Any]:
        """Adds what the verdicts assume, and any warnings."""
        return result
