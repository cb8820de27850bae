"""The allowlist: what a Spec's code may use, though the checker does not read it."""

import asyncio
import datetime
import time
from collections.abc import Collection
from types import BuiltinMethodType, FunctionType, ModuleType
from typing import Any

from ...vetting.purity import CLOCKS
from ...vetting.values import package_of
from .clock import WALL_CLOCKS, MonotonicClock
from .patches import Stub
from .timers import Timers

HARMLESS = {"datetime", "_datetime", "zoneinfo", "copy", "json", "heapq", "_heapq", "bisect"}
HARMLESS |= {"_bisect", "statistics", "string", "textwrap", "contextlib", "abc", "hashlib"}
HARMLESS |= {
    "_hashlib",
    "base64",
    "struct",
    "_struct",
    "ipaddress",
    "types",
    "urllib.parse",
    "html",
}
OF_ASYNCIO = (asyncio.iscoroutine, asyncio.iscoroutinefunction, asyncio.gather)
FILES = ("load", "dump", "chdir", "file_digest")
DJANGO_CLOCKS = ("django.utils.timezone",)
DJANGO_DATA = ("django.db.models.enums", "django.db.models.query_utils", "django.core.exceptions")


def is_followed(value: Any) -> bool:
    """Returns whether a value depends only on its arguments, or on the checker's clock."""
    if isinstance(value, Stub) or is_a_clock(value, CLOCKS):
        return True
    if isinstance(value, type) and issubclass(value, BaseException):
        return True
    if value is object.__setattr__:  # by which attrs sets a field
        return True
    if isinstance(value, ModuleType) or getattr(value, "__name__", "") in FILES:
        return False
    is_code = callable(value) and not HARMLESS.isdisjoint(
        [package_of(value), value.__module__ if type(value) is FunctionType else ""]
    )
    is_a_value = package_of(type(value)) in ("datetime", "zoneinfo", "ipaddress")
    return is_code or is_a_value or isinstance(value, BaseException) or _is_among(value, OF_ASYNCIO)


def is_a_clock(value: Any, names: Collection[str]) -> bool:
    """Returns whether a value tells the time.

    A date does so only in code that names such a method.
    """
    if isinstance(value, BuiltinMethodType) and value.__name__ in CLOCKS:
        value, names = value.__self__, CLOCKS
    if issubclass(value if isinstance(value, type) else type(value), datetime.date):
        return not CLOCKS.isdisjoint(names)
    is_djangos = getattr(value, "__module__", "") in DJANGO_CLOCKS
    return (
        isinstance(value, MonotonicClock | Timers)
        or is_djangos
        or _is_among(value, (*WALL_CLOCKS, time.strftime))
    )


def needs_a_database(name: str, value: Any) -> bool:
    """Returns whether a Django value may need a database.

    Only a model's fields are known not to.
    """
    module = str(getattr(value, "__module__", ""))
    is_data = module in (*DJANGO_CLOCKS, *DJANGO_DATA) or name in ("pk", "_state")
    return module.startswith("django.") and not is_data


def _is_among(value: object, known: Collection[object]) -> bool:
    return any(value is each for each in known)
