"""What a tool takes: a schema for the model, and the model's arguments as Python values.

Only a service with tools imports this, and with it pydantic.
"""

import inspect
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from types import SimpleNamespace
from typing import Any, cast, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from ..errors import ToolError

FAULTS_TOLD = 10


class Parameters:
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        # What a partial has fixed, such as whose account this is, is not the model's to choose.
        self._fixed = set(function.keywords) if isinstance(function, partial) else set()
        signature = inspect.signature(function)
        offered = [p for p in signature.parameters.values() if p.name not in self._fixed]
        if any(p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL) for p in offered):
            raise TypeError(f"the tool {name} must take all its arguments by keyword")
        try:
            self._adapter = _adapter(name, offered, underlying(function))
            self.schema: dict[str, Any] = self._adapter.json_schema(schema_generator=_Schema)
        except (PydanticUserError, NameError) as error:
            raise TypeError(f"the tool {name} has no JSON schema: {error}") from None
        self.defaults = {
            p.name: p.default
            for p in offered
            if p.default is not p.empty
            and not isinstance(p.default, FieldInfo)
            and p.name in self.schema["properties"]
        }

    def keywords(self, arguments: Any, encoded: str) -> dict[str, Any]:
        """Converts the arguments as their annotations want. The model reads any `ToolError`."""
        if not isinstance(arguments, dict):
            raise ToolError("Bad arguments. They must be a JSON object.")
        if fixed := sorted(self._fixed & arguments.keys()):
            raise ToolError(f"Bad arguments. {fixed[0]}: Unexpected keyword argument")
        try:
            values = self._validated(encoded)
        except ValidationError as error:
            faults = islice(_faults(error), FAULTS_TOLD)
            told = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in faults)
            raise ToolError(f"Bad arguments. {told}") from None
        left_out = self.defaults.keys() - arguments.keys()  # pydantic would pass copies of them
        for name in left_out:
            values.pop(name, None)
        return values

    def _validated(self, encoded: str) -> dict[str, Any]:
        """Validates as JSON, the only form in which a strict model takes a date or an object."""
        try:
            return self._adapter.validate_json(encoded)
        except ValidationError as error:
            only = next(_faults(error)) if error.error_count() == 1 else None
            if not only or (only["type"], only["loc"]) != ("json_invalid", []):
                raise
        # It holds half a surrogate pair, which pydantic's parser refuses.
        return self._adapter.validate_python(json.loads(encoded))


def underlying(function: Callable[..., Any]) -> Callable[..., Any]:
    """Returns the function or method whose body a call runs."""
    if isinstance(function, partial):
        return underlying(function.func)
    wraps_one = inspect.isroutine(function) or hasattr(function, "__wrapped__")
    return function if wraps_one else function.__call__


def _faults(error: ValidationError) -> Iterator[dict[str, Any]]:
    """Yields the faults one by one, since `errors` would make objects of millions."""
    listed, end = error.json(include_url=False, include_context=False, include_input=False), 0
    while listed[end] != "]":
        fault, end = json.JSONDecoder().raw_decode(listed, end + 1)
        yield fault


class _Schema(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012


def _adapter(
    name: str, offered: list[inspect.Parameter], source: Callable[..., Any]
) -> TypeAdapter[Any]:
    """Only the offered parameters' annotations are read: the others may name any type at all."""

    def keywords(**arguments: Any) -> dict[str, Any]:
        return arguments

    written = {p.name: p.annotation for p in offered if p.annotation is not p.empty}
    scope = getattr(inspect.unwrap(source), "__globals__", {})
    annotated = SimpleNamespace(__annotations__=written)
    keywords.__annotations__ = get_type_hints(annotated, scope, include_extras=True)
    keywords.__name__ = keywords.__qualname__ = name
    cast(Any, keywords).__signature__ = inspect.Signature(offered)
    return TypeAdapter(cast(Any, keywords))
