"""The stated limits on what comes in, and the checks that refuse anything past them."""

import inspect
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial, wraps
from itertools import chain, compress
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

from ..model.policy import LARGEST_VALUE
from .errors import NotFound, TooLarge
from .text import encode

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

MESSAGE_CHARACTERS = 4_000_000
REPLY_CHARACTERS = 4_000_000
NAME_BYTES = 1_024  # a conversation's id, or a key; together they must fit in one index entry
TURN_ID_CHARACTERS = 64  # ours have 32
JSON_CHARACTERS = 4_000_000  # without spaces, and with an escaped character counted as one
JSON_DEPTH = 100
CONVERTED_AT_ONCE = 64  # objects, each of which may become a copy of something large
QUEUED_TURNS = 10_000  # in one conversation
CALLS_IN_A_BATCH = 500
QUIET_MS = 3_600_000
SUB_AGENT_DEPTH, SUB_AGENTS_OF_A_CALL = 5, 64
PROGRESS_CHARACTERS = 10_000
RESULT_BYTES_IN_A_TURN = 64_000_000  # as JSON; an ended turn keeps them all in one column
ATTACHMENT_BYTES = 10_000_000  # of one message together
ATTACHMENTS = 100
REASON_CHARACTERS = 10_000
IMPORTED_MESSAGES = 100_000
# Of the earlier turns in one request. Both are more than a provider takes.
HISTORY_CHARACTERS, HISTORY_FILE_BYTES = 16_000_000, 32_000_000
RETRY_AFTER_MS = 3_600_000

ESCAPE = re.compile(r"\\(ud[89ab]..\\ud[c-f]..|u....|.)")

plain_str = str.__str__  # a subclass, such as an enum's member, may print as some other text


def check_text(what: str, text: object, limit: int = MESSAGE_CHARACTERS) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a str, not {type(text).__name__}")
    if len(text) > limit:
        raise TooLarge(f"{what} has {len(text):,} characters; the limit is {limit:,}")
    return plain_str(text)


def check_name(what: str, name: Any) -> str:
    if not (name := check_text(what, name)):
        raise ValueError(f"{what} must not be empty")
    if len(encode(name)) > NAME_BYTES:
        raise TooLarge(f"{what} is longer than the limit of {NAME_BYTES:,} bytes")
    return name


def check_names(what: str, names: Iterable[str]) -> list[str]:
    if isinstance(names, str):
        raise TypeError(f"{what} must be a list of names, not one string")
    return [check_name(f"a name in {what}", name) for name in names]


def check_prefix(what: str, prefix: Any) -> str:
    """A prefix by which turns are deleted or changed must end in a separator."""
    prefix = check_name(what, prefix)
    if prefix[-1].isalnum() or not prefix[-1].isascii():
        raise ValueError(
            f"the prefix {prefix!r:.80} would also match longer names, as user-1 does user-12."
            " End it with your separator, such as /"
        )
    return prefix


def check_turn_id(_: str, turn_id: Any) -> str:
    if not could_be_turn_id(turn_id):
        raise NotFound(f"there is no turn {plain_str(turn_id)!r:.80}")
    return plain_str(turn_id)


def could_be_turn_id(text: Any) -> bool:
    """Turn ids are hexadecimal. Anything else may not even be text that a database takes."""
    text = check_text("turn_id", text)
    return len(text) <= TURN_ID_CHARACTERS and text.isascii() and text.isalnum()


def check_count(what: str, value: object, least: int, most: int | None = None) -> int:
    if type(value) is not int or value < least:
        raise ValueError(f"{what} must be a whole number, {least} or more, not {value!r:.80}")
    if most is not None and value > most:
        raise ValueError(f"{what} must be at most {most:,}")
    return value


def check_flag(what: str, value: object) -> bool:
    if type(value) is not bool:
        raise TypeError(f"{what} must be True or False, not {value!r:.80}")
    return value


def check_choice(what: str, value: object, choices: tuple[str, ...]) -> object:
    if value not in choices:
        listed = f"{', '.join(choices[:-1])} or {choices[-1]}"
        raise ValueError(f"{what} must be {listed}, not {value!r:.80}")
    return value


def check_hook(what: str, hook: object) -> object:
    if not callable(hook):
        raise TypeError(f"{what} must be a function, not {type(hook).__name__}")
    if inspect.isgeneratorfunction(hook) or inspect.isasyncgenfunction(hook):
        raise TypeError(f"{what} must not yield: calling a generator would not run it")
    return hook


def check_responder(respond: object) -> None:
    """A mistake that was found only when a turn ran would fail every turn that is waiting."""
    if not callable(respond):
        raise TypeError(f"respond must be a function, not {type(respond).__name__}")
    if inspect.isgeneratorfunction(respond):
        raise TypeError("respond must be an async generator: write `async def`")
    try:
        with suppress(ValueError):  # compiled code may have no signature
            inspect.signature(respond, follow_wrapped=False).bind(None)
    except TypeError as error:
        raise TypeError(f"respond must take one argument, the request: {error}") from None


Text = Annotated[str, check_text]
Name = Annotated[str, check_name]
TurnId = Annotated[str, check_turn_id]
Flag = Annotated[bool, check_flag]
Count = Annotated[int, partial(check_count, least=0)]
Positive = Annotated[int, partial(check_count, least=1)]
Timeout = Annotated[int, partial(check_count, least=1, most=LARGEST_VALUE)]
Hook = Annotated[Callable[[T], Any], check_hook]


def checked(function: F) -> F:
    """Applies the check in each argument's annotation, such as `Name` or a `Literal`.

    pydantic's `validate_call` would refuse a lone surrogate, and wrap `TooLarge` in its own error.
    """
    parameters = inspect.signature(function).parameters
    checks = {name: _check_for(each.annotation) for name, each in parameters.items()}

    def check(name: str, value: Any) -> Any:
        return apply(name, value) if (apply := checks.get(name)) else value

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        given = (*map(check, parameters, arguments), *arguments[len(parameters) :])
        return function(*given, **{name: check(name, each) for name, each in keywords.items()})

    @wraps(function)
    async def call_async(*arguments: Any, **keywords: Any) -> Any:
        return await call(*arguments, **keywords)

    return cast(F, call_async if inspect.iscoroutinefunction(function) else call)


def _check_for(annotation: Any) -> Callable[[str, Any], Any] | None:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return partial(check_choice, choices=parts)
    if parts[1:] == (type(None),) and (check := _check_for(parts[0])):
        return lambda what, value: None if value is None else check(what, value)
    return parts[1] if origin is Annotated else None


def plain_json(what: str, value: object, convert: Callable[[Any], Any] | None = None) -> str:
    """Encodes `value`, and refuses what would not come back from the store as it is.

    With `convert`, that function stands in for other types, and NaN and Infinity become texts.
    """
    room = JSON_CHARACTERS + len('""') * isinstance(value, str)  # as much text as in a message
    dumps = partial(json.dumps, separators=(",", ":"))
    converted: dict[int, Any] = {}

    def convert_once(item: object) -> Any:
        if not convert:
            raise TypeError(f"Object of type {type(item).__name__} is not JSON serializable")
        if id(item) not in converted:
            converted[id(item)] = convert(item)
        return converted[id(item)]

    try:
        if _room_left(what, [value], room, convert_once) >= 0:
            encoded = dumps(value, allow_nan=bool(convert), default=convert_once)
            if len(encoded) <= room or len(ESCAPE.sub("x", encoded)) <= room:
                has_words = convert and ("NaN" in encoded or "Infinity" in encoded)
                return dumps(json.loads(encoded, parse_constant=str)) if has_words else encoded
    except TooLarge:
        raise
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{what} must be plain JSON: {error}") from None
    raise TooLarge(f"{what} is larger than the limit of {JSON_CHARACTERS:,} characters")


def _room_left(
    what: str, level: list[Any], room: int, convert: Callable[[Any], Any], start: int = 0
) -> int:
    """Measures level by level, since a small value that shares its parts can encode to any size.

    It counts too little, never too much. A container pays for one character of each of its items.
    """
    for depth in range(start, JSON_DEPTH):
        texts, whole, floats, lists, dicts, _, others = _by_kind(level)
        room -= sum(map(len, texts)) + len(texts) + 2 * len(floats)
        room -= max(0, sum(map(int.bit_length, whole)) // 4 - len(whole))
        room -= 2 * sum(map(len, lists)) + 4 * sum(map(len, dicts))
        for at in range(0, len(others), CONVERTED_AT_ONCE):
            if room >= 0:
                some = list(map(convert, others[at : at + CONVERTED_AT_ONCE]))
                room = _room_left(what, some, room, convert, depth)
        if room < 0 or not any(chain(lists, dicts)):
            return room
        if not all(map(str.__instancecheck__, keys := list(chain(*dicts)))):
            raise TypeError("JSON has only objects whose keys are strings")
        level = [*keys, *chain(*lists, *map(dict.values, dicts))]
    raise TooLarge(f"{what} is nested deeper than the limit of {JSON_DEPTH} levels")


def _by_kind(items: list[Any]) -> list[list[Any]]:
    """Sorts items by the first kind that they are of, and runs no Python for each of them."""
    types, groups = list(map(type, items)), []
    left = set(types)
    for kind in str, int, float, list | tuple, dict, type(None), object:
        left -= (found := {each for each in left if issubclass(each, kind)})
        groups.append(list(compress(items, map(found.__contains__, types))) if found else [])
    return groups
