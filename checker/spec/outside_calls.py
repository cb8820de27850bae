"""Stands in for the calls that a Spec lists `outcomes` for."""

import dis
import inspect
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from difflib import get_close_matches
from functools import reduce
from itertools import product
from types import FrameType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, cast

from ...model import DesignError
from ...vetting.reader import references
from ..machine.discovery import MISSING, stored
from .parts import is_library
from .patches import Patches, Stub, own_classes, running
from .values import is_ordinary, put_attribute


class OutsideCall(Stub):
    def __init__(
        self, name: str, outcomes: Sequence[Any], real: Any, named: dict[int, Any]
    ) -> None:
        """An outcome that the code has `named` is returned as it is, and any other as a copy."""
        self.name, self.real, self._named = name, real, named
        self.outcomes = {f"{name} {_spelt(each)}": each for each in outcomes}

    def __call__(self, *_: Any, **__: Any) -> Any:
        return self.called_by(sys._getframe(1))

    def called_by(self, frame: FrameType) -> Any:
        is_async = inspect.iscoroutinefunction(self.real) or _is_awaited(frame)
        return self._later() if is_async else self._now(can_pause=True)

    def value(self) -> Any:
        """Returns an outcome for a stubbed property."""
        return self._now(can_pause=True)

    async def _later(self) -> Any:
        if hooks := running.get():
            await hooks.wait_within(f"in {self.name}")
        return self._now(can_pause=False)

    def _now(self, can_pause: bool) -> Any:
        hooks = running.get()
        if not hooks or not hooks.is_in_a_step:  # the factory gets the first result
            return self._copy(next((o for o in self.outcomes.values() if not _is_error(o)), None))
        if can_pause:
            hooks.point_within(f"in {self.name}")
        outcome = self.outcomes[hooks.outcome(self.name, [*self.outcomes])]
        if not _is_error(outcome):
            return self._copy(outcome)
        raise hooks.injected(_raised(outcome))

    def _copy(self, result: Any) -> Any:
        with suppress(TypeError):  # it holds something like a socket
            return deepcopy(result, dict(self._named)) if is_ordinary(type(result)) else result
        return result


class ClientStub(Stub, SimpleNamespace):
    """Replaces a client that cannot be copied. It has only the methods that `outcomes` lists."""

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("__") and (hooks := running.get()):
            hooks.seen.unlisted = f"{self._way}.{name}"
        raise AttributeError(name)


class OutsideCalls:
    def __init__(self, outcomes: Mapping[str, Sequence[Any]], patches: Patches) -> None:
        self._outcomes, self._patches = outcomes, patches
        self.stubs: dict[str, list[OutsideCall]] = {name: [] for name in outcomes}
        self._known: set[str] = set()
        self._named: dict[int, Any] = {}
        self._methods: set[str] = set()
        """The names whose last part is a method of a class that the code knows."""

    def replace_in_code(self, functions: Sequence[FunctionType], classes: Iterable[type]) -> None:
        """Stubs methods and globals. This runs before the factory, which may bind or call them."""
        classes = list(classes)
        spaces = {id(f.__globals__): f.__globals__ for f in functions if not is_library(f)}
        if not self._outcomes:
            return
        known = [each for function in functions for each in references(function)]
        known += (each for cls in classes for each in vars(cls).items())
        self._known |= {name.partition(".")[0] for name, _ in known}
        self._named |= {id(value): value for _, value in known}
        for name in self._outcomes:
            head, *dots = name.split(".")
            for cls in (cls for cls in classes if not dots and hasattr(cls, name)):
                real = inspect.getattr_static(cls, name)
                if isinstance(real, property):
                    value = self._stub(name, real.fget).value
                    self._patches.add(cls, name, _Property(value))
                elif callable(real := getattr(real, "__func__", real)) and not isinstance(
                    real, OutsideCall
                ):
                    self._patches.add(cls, name, self._stub(name, real))
            for space in (space for space in spaces.values() if head in space):
                if (new := self._rebuilt(space[head], head, dots, name)) is not MISSING:
                    self._patches.add(space, head, new)

    def replace_methods(self, models: Sequence[Any], classes: Sequence[type]) -> None:
        """Stubs the methods that dotted names mean, as found by a trial run of the factory."""
        for name in (name for name in self._outcomes if "." in name):
            *dots, last = name.split(".")
            owners = [reduce(_member, dots, model) for model in models]
            kinds = [type(each) for each in owners if each is not MISSING and each is not None]
            if (
                any(each is None for each in owners) and len(dots) == 1
            ):  # a callback may make it later
                kinds += (cls for cls in classes if not any(isinstance(m, cls) for m in models))
            for cls in own_classes(kinds):
                if not callable(method := vars(cls).get(last)) or issubclass(cls, Stub):
                    continue
                if not isinstance(method, _Method):
                    method = type(last, (_Method,), {"__name__": last})(method)
                    self._patches.add(cls, last, method)
                method.stubs.append(self._stub(name, method.real))
                self._methods.add(name)

    def replace_in(self, models: Iterable[Any], shared: Mapping[int, Any]) -> None:
        """Stubs instance attributes, which exist only once a model has been made."""
        for model, name in ((model, name) for model in models for name in self._outcomes):
            owner, (*dots, last) = model, name.split(".")
            while dots and _is_own(inner := stored(owner, dots[0]), shared):
                owner, dots = inner, dots[1:]
            head, *rest = *dots, last
            self._known.update(dir(type(owner)), vars(owner) if hasattr(owner, "__dict__") else ())
            real, way = stored(owner, head, MISSING), name.removesuffix(".".join(["", *rest]))
            is_made_later = real is None and name in self._methods
            if isinstance(real, OutsideCall | _Property | _Method) or is_made_later:
                continue
            if (new := self._rebuilt(real, way, rest, name)) is not MISSING:
                put_attribute(owner, head, new)

    def check_names(self) -> None:
        for name in (name for name, stubs in self.stubs.items() if not stubs):
            *dots, last = name.split(".")
            near = [
                each for word in (last, name) for each in get_close_matches(word, self._known, 1)
            ]
            meant = ".".join([*dots, *near[:1]])
            hint = f"; did you mean {meant!r}?" * bool(near and meant != name)
            raise DesignError(
                f"`outcomes` names {name!r}, which the model's code does not have{hint}"
            )

    def _rebuilt(self, real: Any, way: str, dots: Sequence[str], name: str) -> Any:
        """Copies the objects on the path to a function, so that no other code gets the stub."""
        if real is MISSING:
            return MISSING
        if not dots:
            if isinstance(method := getattr(real, "__func__", None), _Method):
                real = method.real
            return self._stub(name, real) if real is None or callable(real) else MISSING
        is_unknown = real is None or (isinstance(real, ClientStub) and dots[0] not in vars(real))
        source = vars(real).get("_real") if isinstance(real, ClientStub) and is_unknown else real
        inner = None if source is None else getattr(source, dots[0], MISSING)
        if (inner := self._rebuilt(inner, f"{way}.{dots[0]}", dots[1:], name)) is MISSING:
            return MISSING
        if isinstance(real, ModuleType):
            vars(copy := ModuleType(real.__name__)).update(vars(real))
        else:
            copy = (
                ClientStub(**vars(real))
                if isinstance(real, ClientStub)
                else ClientStub(_way=way, _real=real)
            )
        vars(copy)[dots[0]] = inner
        return copy

    def _stub(self, name: str, real: Any) -> OutsideCall:
        # A callback that is no text goes by the name of its class.
        stub = type(name.rpartition(".")[2], (OutsideCall,), {})(
            name, self._outcomes[name], real, self._named
        )
        self.stubs[name].append(stub)
        return stub


class _Method(Stub):
    """A stub that is set on the class, so that no bound method or later object has the real one."""

    def __init__(self, real: Any) -> None:
        self.real, self.stubs = real, list[OutsideCall]()

    def __get__(self, owner: object, kind: type) -> Any:
        return self if owner is None else MethodType(self, owner)

    def __call__(self, owner: object = None, *args: Any, **named: Any) -> Any:
        if not (hooks := running.get()) or not hooks.is_in_a_step:
            return self.stubs[0].called_by(sys._getframe(1))
        for stub, model in product(self.stubs, hooks.models):
            dots = stub.name.split(".")[:-1]
            found = reduce(lambda holder, dot: getattr(holder, dot, None), dots, model)
            if owner is found or (isinstance(found, ClientStub) and found._real is owner):
                return stub.called_by(sys._getframe(1))
        hooks.seen.unlisted = f"{type(self).__name__} of a further {type(owner).__name__}"
        raise AttributeError(type(self).__name__)


def _member(holder: object, name: str) -> Any:
    return holder if holder is MISSING else stored(holder, name, MISSING)


class _Property(Stub):
    def __init__(self, value: Any) -> None:
        self._value = value

    def __get__(self, owner: object, kind: type) -> Any:
        return self if owner is None else self._value()


def _is_own(value: object, shared: Mapping[int, Any]) -> bool:
    """Returns whether an object is the user's own fake, which keeps its other methods and data."""
    kind = type(value)
    is_installed = "-packages" in getattr(sys.modules.get(kind.__module__), "__file__", "")
    is_plain = (
        is_ordinary(kind) and hasattr(value, "__dict__") and not isinstance(value, ClientStub)
    )
    return is_plain and id(value) not in shared and not is_installed


def _is_awaited(caller: Any) -> bool:
    """Reads the caller's bytecode for `await`, as the real function may be missing or sync."""
    if not caller.f_code.co_flags & inspect.CO_COROUTINE:
        return False
    later = (each for each in dis.get_instructions(caller.f_code) if each.offset > caller.f_lasti)
    return next(each.opname for each in later if "CALL" not in each.opname) == "GET_AWAITABLE"


def _is_error(outcome: object) -> bool:
    return issubclass(outcome if isinstance(outcome, type) else type(outcome), BaseException)


def _raised(outcome: Any) -> BaseException:
    if not isinstance(outcome, type):
        return outcome.with_traceback(None)
    try:
        return outcome()
    except TypeError:  # it needs arguments, which only an instance in the list could give
        return cast(Any, outcome).__new__(outcome)


def _spelt(outcome: Any) -> str:
    if isinstance(outcome, type) and _is_error(outcome):
        return f"raises {outcome.__name__}"
    return f"raises {outcome!r}" if _is_error(outcome) else f"gives {outcome!r}"
