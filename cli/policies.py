"""Reads a policy file: TOML with `Policy`'s fields as its top-level keys."""

import tomllib
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from ..model import Policy
from .exits import BadInput

PolicyT = TypeVar("PolicyT", bound=Policy)

MOST_BYTES = 16_384


def read_policy(file: Path, policy_type: type[PolicyT] = Policy) -> PolicyT:
    """Reads a file into a design's `policy_type`. A key that is left out takes its default."""
    values = _read_toml(file)
    known = [field.name for field in fields(policy_type)]
    for key, value in values.items():
        if isinstance(value, dict):
            raise BadInput(f"{file}: {key!r} is a table; a policy's keys stand at the top level")
        if key not in known:
            close = get_close_matches(key.lower(), known, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(known)}"
            raise BadInput(f"{file}: unknown key {key!r}; {hint}")
    try:
        return policy_type(**values)
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from error


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise BadInput(f"{file}: a policy file may hold at most {MOST_BYTES:,} bytes")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{file}: not UTF-8 text; save it with that encoding") from error
    except ValueError as error:
        raise BadInput(f"{file}: not valid TOML: {error}") from error
    except RecursionError as error:
        raise BadInput(f"{file}: nested too deeply; a policy's values are plain") from error
